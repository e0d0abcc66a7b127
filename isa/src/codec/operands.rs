//! Operand numbers, and what each field may hold.

use std::ops::{Index, IndexMut};

use super::wire::Wire;
use crate::{Diagnostic, Features, Format, InlineFloat, Instruction, Op, Operand, Register, Result, Special, Type};

pub(super) const FIRST_VGPR: u32 = 256;
pub(super) const LITERAL: u32 = 255;
const FIRST_AGPR: u32 = 512;
const ZERO: i32 = 128;
const MINUS_ONE: i32 = 193;
const FIRST_FLOAT: u32 = 240;

/// The place of an operand in an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Dst,
    Sdst,
    Src(usize),
}

impl Slot {
    pub const ALL: [Slot; 7] =
        [Slot::Dst, Slot::Sdst, Slot::Src(0), Slot::Src(1), Slot::Src(2), Slot::Src(3), Slot::Src(4)];
    pub const ADDRESS: Slot = Slot::Src(Instruction::ADDRESS);
    pub const DATA: Slot = Slot::Src(Instruction::DATA);
    pub const BASE: Slot = Slot::Src(Instruction::BASE);
    pub const SOFFSET: Slot = Slot::Src(Instruction::SOFFSET);
}

impl Index<Slot> for Instruction {
    type Output = Operand;

    fn index(&self, slot: Slot) -> &Operand {
        match slot {
            Slot::Dst => &self.dst,
            Slot::Sdst => &self.sdst,
            Slot::Src(index) => &self.src[index],
        }
    }
}

impl IndexMut<Slot> for Instruction {
    fn index_mut(&mut self, slot: Slot) -> &mut Operand {
        match slot {
            Slot::Dst => &mut self.dst,
            Slot::Sdst => &mut self.sdst,
            Slot::Src(index) => &mut self.src[index],
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Kinds: u8 {
        const VGPR = 1 << 0;
        const SGPR = 1 << 1;
        const INLINE = 1 << 2;
        const LITERAL = 1 << 3;
        const SPECIAL = 1 << 4;
        const LDS_DIRECT = 1 << 5;
        /// In place of VGPRs: no field has room for both.
        const AGPR = 1 << 6;
        const SCALAR_REGISTER = Self::SGPR.bits() | Self::SPECIAL.bits();
        const SCALAR = Self::SCALAR_REGISTER.bits() | Self::INLINE.bits();
    }
}

/// What a field takes: these kinds of operand, and if it is a register, so many dwords.
#[derive(Clone, Copy)]
pub(super) struct Takes(pub Kinds, pub u8);

impl Takes {
    fn allows(self, operand: Operand) -> bool {
        let kind = match operand {
            Operand::None => return false,
            Operand::Register(register) if register.count != self.1 => return false,
            _ if operand.is_agpr() => Kinds::AGPR,
            _ if operand.is_vgpr() => Kinds::VGPR,
            Operand::Register(_) => Kinds::SGPR,
            Operand::Integer(_) | Operand::Float(_) => Kinds::INLINE,
            Operand::Literal(_) => Kinds::LITERAL,
            Operand::Special(Special::LdsDirect) => Kinds::LDS_DIRECT,
            Operand::Special(_) => Kinds::SPECIAL,
        };
        self.0.contains(kind)
    }

    fn describe(self) -> String {
        let registers = |file| if self.1 == 1 { format!("one {file}") } else { format!("{} {file}s", self.1) };
        let constant = if self.0.contains(Kinds::LITERAL) { "a constant" } else { "an inline constant" };
        let all = [
            (Kinds::VGPR, registers("VGPR")),
            (Kinds::AGPR, registers("AGPR")),
            (Kinds::SGPR, registers("SGPR")),
            (Kinds::INLINE, constant.into()),
        ];
        let names: Vec<_> = all.into_iter().filter(|(kind, _)| self.0.contains(*kind)).map(|(_, name)| name).collect();
        if names.is_empty() { "a literal".into() } else { names.join(" or ") }
    }
}

impl Wire<'_> {
    pub fn name_of(&self, slot: Slot) -> String {
        let format = self.row.format();
        let is_memory = format.is_vector_memory() || matches!(format, Format::Smem | Format::Ds);
        let name = match (slot, format) {
            (Slot::Dst, _) => "destination",
            (Slot::Sdst, _) => "lane mask result",
            (Slot::Src(index), _) if !is_memory => return format!("source {index}"),
            (Slot::ADDRESS, _) => "address",
            (Slot::DATA, _) => "data",
            (Slot::BASE, Format::Ds) => "second data",
            (Slot::BASE, Format::Mubuf | Format::Mtbuf | Format::Mimg) => "descriptor",
            (Slot::BASE, _) => "base",
            (_, Format::Mimg) => "sampler",
            _ => "scalar offset",
        };
        format!("its {name}")
    }

    /// The size of an operand, as the row has it.
    pub fn dwords(&self, slot: Slot) -> Option<u8> {
        match slot {
            Slot::Dst => self.row.dst,
            Slot::Sdst => self.row.sdst.then_some(Type::Mask),
            Slot::Src(index) => self.row.src[index],
        }
        .map(Type::dwords)
    }

    /// A field that holds a whole operand number; it is ignored if the row has no such operand.
    pub fn operand(&mut self, slot: Slot, low: u32, width: u32, kinds: Kinds) -> Result<()> {
        let Some(dwords) = self.dwords(slot) else {
            self.ignore(low, width);
            return Ok(());
        };
        self.sized_operand(slot, low, width, kinds, dwords)
    }

    pub fn sized_operand(&mut self, slot: Slot, low: u32, width: u32, kinds: Kinds, dwords: u8) -> Result<()> {
        self.coded(slot, Takes(kinds, dwords), |wire, number| wire.field(low, width, number))
    }

    /// A field of 8 bits that counts from v0; it is ignored if there is no size.
    pub fn vgprs(&mut self, slot: Slot, low: u32, dwords: Option<u8>) -> Result<()> {
        self.vector_registers(slot, low, dwords, Kinds::VGPR)
    }

    /// The same for VGPRs or for AGPRs.
    pub fn vector_registers(&mut self, slot: Slot, low: u32, dwords: Option<u8>, file: Kinds) -> Result<()> {
        let Some(dwords) = dwords else {
            self.ignore(low, 8);
            return Ok(());
        };
        self.coded(slot, Takes(file, dwords), |wire, number| FIRST_VGPR + wire.field(low, 8, number))
    }

    /// A field that holds the top `width` bits of a scalar register's number.
    pub fn sgprs(&mut self, slot: Slot, low: u32, width: u32, dwords: Option<u8>) -> Result<()> {
        let Some(dwords) = dwords else {
            self.ignore(low, width);
            return Ok(());
        };
        let shift = 7 - width;
        self.coded(slot, Takes(Kinds::SGPR, dwords), |wire, number| wire.field(low, width, number >> shift) << shift)
    }

    /// An operand that is always the literal.
    pub fn literal(&mut self, slot: Slot) -> Result<()> {
        self.coded(slot, Takes(Kinds::LITERAL, 1), |_, _| LITERAL)
    }

    /// A lane mask that has no field.
    pub fn vcc(&mut self, slot: Slot) -> Result<()> {
        self.read[slot] = Register::VCC.into();
        if self.is_writing && self.given[slot] != self.read[slot] {
            return Err(self.mismatch(slot, "`vcc`", self.given[slot]));
        }
        Ok(())
    }

    /// A field that holds a plain number below `end`, kept as an [`Operand::Integer`].
    pub fn number(&mut self, slot: Slot, low: u32, width: u32, end: u32) -> Result<()> {
        let given = if let Operand::Integer(value) = self.given[slot] { value as u32 } else { end };
        let value = self.field(low, width, given);
        self.read[slot] = Operand::Integer(value as i8);
        if value >= end || self.is_writing && given >= end {
            return Err(self.error(format_args!("takes a number below {end} as {}", self.name_of(slot))));
        }
        Ok(())
    }

    /// An operand whose number `carry` takes to its field and back.
    pub fn coded(&mut self, slot: Slot, takes: Takes, carry: impl FnOnce(&mut Self, u32) -> u32) -> Result<()> {
        let number = if self.is_writing { self.number_of(slot, takes)? } else { 0 };
        let moved = if takes.0.contains(Kinds::AGPR) { FIRST_AGPR - FIRST_VGPR } else { 0 };
        let number = match carry(self, if number >= FIRST_AGPR { number - moved } else { number }) {
            vector @ FIRST_VGPR.. => vector + moved,
            number => number,
        };
        let operand = if number == LITERAL && takes.0.contains(Kinds::LITERAL) {
            let given = if let Operand::Literal(word) = self.given[slot] { word } else { 0 };
            if self.is_writing && self.read.literal().is_some_and(|first| first != given) {
                return Err(self.error("has two different literals, and room for one"));
            }
            Operand::Literal(self.field(32, 32, given))
        } else {
            self.numbered(number, takes.1).ok_or_else(|| {
                let name = self.name_of(slot);
                let wanted = takes.describe();
                self.error(format_args!("takes {wanted} as {name}, which operand number {number} is not"))
            })?
        };
        self.read[slot] = operand;
        self.check(slot, takes, operand)
    }

    fn numbered(&self, number: u32, dwords: u8) -> Option<Operand> {
        match number {
            0..128 | FIRST_VGPR.. => Register::from_number(self.cpu, number as u16, dwords).map(Operand::Register),
            128..=192 => Some(Operand::Integer((number as i32 - ZERO) as i8)),
            193..=208 => Some(Operand::Integer((MINUS_ONE - 1 - number as i32) as i8)),
            FIRST_FLOAT..=248 => Some(InlineFloat::ALL[(number - FIRST_FLOAT) as usize])
                .filter(|float| float.exists_on(self.cpu))
                .map(Operand::Float),
            _ => (Special::ALL.into_iter())
                .find(|&special| special as u32 == number && special.exists_on(self.cpu))
                .map(Operand::Special),
        }
    }

    fn number_of(&self, slot: Slot, takes: Takes) -> Result<u32> {
        let operand = self.given[slot];
        self.check(slot, takes, operand)?;
        let number = match operand {
            Operand::Register(register) => register.number(self.cpu).map(u32::from),
            Operand::Integer(value @ 0..=64) => Some((ZERO + i32::from(value)) as u32),
            Operand::Integer(value @ -16..0) => Some((MINUS_ONE - 1 - i32::from(value)) as u32),
            Operand::Float(float) => float.exists_on(self.cpu).then_some(FIRST_FLOAT + float as u32),
            Operand::Special(special) => special.exists_on(self.cpu).then_some(special as u32),
            Operand::Literal(_) => Some(LITERAL),
            Operand::Integer(_) | Operand::None => None,
        };
        number.ok_or_else(|| Diagnostic::new(format!("{} has no operand `{operand}`", self.cpu)))
    }

    fn check(&self, slot: Slot, takes: Takes, operand: Operand) -> Result<()> {
        if !takes.allows(operand) {
            return Err(self.mismatch(slot, &takes.describe(), operand));
        }
        let Some(register @ Register { first, count: count @ 2.., .. }) = operand.register() else { return Ok(()) };
        let (kind, alignment) = match register.is_vector() {
            true if !self.cpu.has(Features::GFX90A_INSTS) || self.read.op == Op::DsReadB96TrB6 => return Ok(()),
            true => ("vector", 2),
            false => ("scalar", if count == 2 { 2 } else { 4 }),
        };
        if first % alignment == 0 {
            return Ok(());
        }
        let rule = format!("{count} {kind} registers start at a multiple of {alignment} on {}", self.cpu);
        Err(Diagnostic::new(format!("`{register}` is misaligned: {rule}")))
    }

    #[cold]
    pub fn mismatch(&self, slot: Slot, wanted: &str, found: Operand) -> Diagnostic {
        let literal = if found.is_literal() { "the literal " } else { "" };
        self.error(format_args!("takes {wanted} as {}, not {literal}`{found}`", self.name_of(slot)))
    }
}
