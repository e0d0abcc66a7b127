//! An instruction's text, spelt as LLVM spells it.

use std::fmt::{self, Display, Formatter};

use super::{WrittenOperand, constants::Number, immediates, named, places};
use crate::codec::Slot;
use crate::{Encoding, Flags, Format, Generation, Immediate, InlineFloat, Instruction, Op, Operand, Processor, Type};

impl Instruction {
    pub fn display(&self, cpu: Processor) -> impl Display + use<> {
        Text { cpu, instruction: *self, symbol: None }
    }

    /// The text with `symbol` in place of the branch offset or the literal.
    pub fn display_with<'a>(&self, cpu: Processor, symbol: &'a str) -> impl Display + use<'a> {
        Text { cpu, instruction: *self, symbol: Some(symbol) }
    }

    /// What follows the mnemonic to tell this encoding from the operation's others.
    pub(crate) fn suffix(&self, cpu: Processor) -> &'static str {
        let row = self.info();
        let is_bare = row.src[0].is_none();
        match self.encoding {
            Encoding::E32 if !is_bare && self.op.has_encoding(cpu, Encoding::E64) => "_e32",
            Encoding::E64 if self.op.has_encoding(cpu, Encoding::E32) => "_e64",
            Encoding::Sdwa(_) if row.format() != Format::Vopc || cpu.generation >= Generation::Gfx9 => "_sdwa",
            Encoding::Dpp(_) if !is_bare => "_dpp",
            _ => "",
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Operand::None => f.write_str("off"),
            Operand::Register(register) => register.fmt(f),
            Operand::Integer(value) => value.fmt(f),
            Operand::Float(float) => write!(f, "{:?}", float.value() as f32),
            Operand::Literal(word) => write!(f, "{word:#x}"),
            Operand::Special(special) => f.write_str(special.name()),
        }
    }
}

struct Text<'a> {
    cpu: Processor,
    instruction: Instruction,
    symbol: Option<&'a str>,
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if f.width().is_some() { f.pad(&fmt::from_fn(|f| self.write(f)).to_string()) } else { self.write(f) }
    }
}

impl Text<'_> {
    fn write(&self, f: &mut Formatter) -> fmt::Result {
        let Text { cpu, ref instruction, .. } = *self;
        write!(f, "{}{}", instruction.op.mnemonic(cpu), instruction.suffix(cpu))?;
        if instruction.op == Op::SEndpgm && instruction.imm == 0 {
            return Ok(());
        }
        let without_comma = if instruction.op == Op::Exp { 2 } else { 1 };
        for (index, place) in places(instruction.op, instruction.modifiers.flags).into_iter().enumerate() {
            f.write_str(if index < without_comma { " " } else { ", " })?;
            match place {
                WrittenOperand::Operand(Slot::Src(index)) => self.modified_source(f, index),
                WrittenOperand::Operand(slot) => instruction[slot].fmt(f),
                WrittenOperand::Immediate => self.immediate(f),
                WrittenOperand::Offset => self.scalar_offset(f),
            }?;
        }
        named::print(f, cpu, instruction)
    }

    fn modified_source(&self, f: &mut Formatter, index: usize) -> fmt::Result {
        let Instruction { op, modifiers, src, .. } = self.instruction;
        let [neg, abs, sext] = [modifiers.neg, modifiers.abs, modifiers.sext].map(|mask| (mask >> index) & 1 != 0);
        let neg = neg && !op.is_packed();
        // `-1` is another constant than a negated 1.
        let is_spelt_out = neg && !abs && src[index].bits(Type::B32).is_some();
        let wrappers =
            [(is_spelt_out, "neg(", ")"), (neg && !is_spelt_out, "-", ""), (abs, "|", "|"), (sext, "sext(", ")")];
        let wrappers = wrappers.iter().filter(|wrapper| wrapper.0);
        wrappers.clone().try_for_each(|wrapper| f.write_str(wrapper.1))?;
        self.source(f, index)?;
        wrappers.rev().try_for_each(|wrapper| f.write_str(wrapper.2))
    }

    fn source(&self, f: &mut Formatter, index: usize) -> fmt::Result {
        let Instruction { op, src, .. } = self.instruction;
        let ty = op.info().src[index].unwrap_or(Type::B32);
        let read_back = |value: i64| Number::Integer(value).operand(self.cpu, ty).ok();
        match src[index] {
            Operand::Integer(value @ 0..3) if op == Op::VInterpMovF32 => {
                f.write_str(immediates::PARAMETERS[value as usize])
            }
            Operand::Integer(value @ 65..) => write!(f, "{value:#x}"),
            Operand::Float(float @ InlineFloat::InverseTau) if ty.has_wide_constants() => {
                write!(f, "{:.17}", float.value())
            }
            Operand::Literal(_) if let Some(symbol) = self.symbol => f.write_str(symbol),
            Operand::Literal(word) if op == Op::SSetregImm32B32 => Operand::dword(self.cpu, word).fmt(f),
            literal @ Operand::Literal(word) if op.literal_source() != Some(index) => {
                if read_back(word.into()) == Some(literal) {
                    literal.fmt(f)
                } else if read_back((word as i32).into()) == Some(literal) {
                    write!(f, "{}", word as i32)
                } else {
                    write!(f, "lit({literal})")
                }
            }
            operand => operand.fmt(f),
        }
    }

    fn immediate(&self, f: &mut Formatter) -> fmt::Result {
        let row = self.instruction.info();
        let imm = self.instruction.imm;
        match row.immediate {
            Immediate::Branch if let Some(symbol) = self.symbol => f.write_str(symbol),
            Immediate::Branch => write!(f, "{}", imm as u16),
            Immediate::Unsigned if self.instruction.op == Op::SEndpgm => write!(f, "{imm}"),
            Immediate::Signed | Immediate::Unsigned if row.format() == Format::Sopk || imm > 64 => {
                write!(f, "{:#x}", imm as u16)
            }
            kind => immediates::print(f, self.cpu, kind, imm),
        }
    }

    fn scalar_offset(&self, f: &mut Formatter) -> fmt::Result {
        let register = self.instruction[Slot::SOFFSET];
        let imm = self.instruction.imm;
        let is_explicit = self.instruction.has(Flags::EXPLICIT_OFFSET);
        let number = match self.cpu.generation {
            Generation::Gfx6 | Generation::Gfx7 => format!("{:#x}", self.instruction.dword_offset()),
            _ => format!("{}{:#x}", if imm < 0 { "-" } else { "" }, imm.unsigned_abs()),
        };
        match register {
            Operand::None if is_explicit => write!(f, "lit({number})"),
            Operand::None => f.write_str(&number),
            _ if imm != 0 || is_explicit => write!(f, "{register} offset:{number}"),
            _ => register.fmt(f),
        }
    }
}
