//! One instruction. An operand has the same role in every encoding and on every processor:
//!
//! | family | `dst` | `src[0]` | `src[1]` | `src[2]` | `src[3]` | `imm` |
//! | --- | --- | --- | --- | --- | --- | --- |
//! | scalar ALU | result | source | source | | | SOPK's and SOPP's constant |
//! | vector ALU | result | source | source | source, or lane mask in | | |
//! | matrix | D | A | B | C, or sparse indices | scales of A; those of B follow | |
//! | interpolation | result | i or j | | what an f16 form adds | | attribute and channel |
//! | SMEM | loaded | | data | base or descriptor | SGPR offset or none | byte offset |
//! | DS | loaded | address | data | second data | | offset, or two |
//! | FLAT, global, scratch | loaded | address or none | data | scalar base or none | | byte offset |
//! | MUBUF, MTBUF | loaded | address or none | data | descriptor | scalar offset | byte offset |
//! | MIMG | loaded | address | data | descriptor | sampler | |
//! | EXP | | channel or none | channel | channel | channel | target |
//!
//! - A compare's result and a carry out are in `sdst`, a carry in and the condition of `v_cndmask` in `src[2]`, also
//!   where the encoding can only mean VCC.
//! - `v_madmk` and `v_madak` have their literal among the sources, so both are `src[0] * src[1] + src[2]`.
//!   `v_mac` has two sources and adds `dst`. `s_cmpk` and `s_setreg` have their register or literal in `src[0]`.
//! - An atomic returns the old value exactly when it has a `dst`. Outside DS it then has `glc` too, and in SMEM, MUBUF
//!   and MIMG `dst` starts at the first register of the data.
//! - `ds_swizzle_b32` and `ds_gws_*` have their value in `src[0]`. `v_interp_mov_f32` has an [`Operand::Integer`]
//!   there: 0 for P10, 1 for P20, 2 for P0.

mod effects;
mod image;
mod modifiers;
mod operand;
mod product;
mod register;
mod sync_role;

pub use self::effects::Registers;
pub use self::image::{AddressField, AddressPart, Dimension};
pub use self::modifiers::*;
pub use self::operand::{InlineFloat, Operand, Special};
pub use self::product::{Product, Seat};
pub use self::register::{Register, RegisterFile};
pub use self::sync_role::SyncRole;
use crate::{Features, Format, Immediate, Op, Processor, Row, SOURCES, Traits, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub encoding: Encoding,
    pub dst: Operand,
    /// The lane mask that a vector operation writes.
    pub sdst: Operand,
    // Not `SOURCES`: rustc 1.95 crashes on a named length in `..self` inside a closure.
    pub src: [Operand; 5],
    /// Its meaning is the row's [`Immediate`].
    pub imm: i32,
    pub modifiers: Modifiers,
}

/// Which of a vector ALU operation's forms is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Not a vector ALU operation, so there is no choice.
    Fixed,
    /// VOP1, VOP2, VOPC or VINTRP.
    E32,
    /// VOP3 or VOP3P.
    E64,
    Sdwa(Sdwa),
    Dpp(Dpp),
}

impl Op {
    /// Whether its sources have two halves each, for `op_sel` and `op_sel_hi` to pick and `neg_lo` and `neg_hi` to negate.
    pub fn is_packed(self) -> bool {
        let row = self.info();
        let is_whole = row.src[0] == Some(Type::Mix) || row.matrix.is_some() || row.is(Traits::MOVES_ACCUMULATOR);
        row.format() == Format::Vop3p && !is_whole
    }
}

impl Instruction {
    /// Places in `src` of the operands of memory instructions.
    pub const ADDRESS: usize = 0;
    pub const DATA: usize = 1;
    pub const DATA2: usize = 2;
    pub const BASE: usize = 2;
    pub const SOFFSET: usize = 3;

    /// An instruction with no operands yet, to be completed with the `with_` methods and then, if it is a vector ALU
    /// one, [`Instruction::shortest`]. Packed sources start with their usual `op_sel_hi`.
    pub fn new(op: Op) -> Instruction {
        let row = op.info();
        let op_sel_hi = if op.is_packed() { (1 << row.source_count()) - 1 } else { 0 };
        let flags = if row.is(Traits::LDS_ONLY) { Flags::LDS } else { Flags::empty() };
        Instruction {
            op,
            encoding: if row.format().is_valu() { Encoding::E64 } else { Encoding::Fixed },
            dst: Operand::None,
            sdst: Operand::None,
            src: [Operand::None; SOURCES],
            imm: 0,
            modifiers: Modifiers { op_sel_hi, flags, ..Modifiers::default() },
        }
    }

    #[must_use]
    pub fn with_dst(self, dst: impl Into<Operand>) -> Instruction {
        Instruction { dst: dst.into(), ..self }
    }

    #[must_use]
    pub fn with_sdst(self, sdst: impl Into<Operand>) -> Instruction {
        Instruction { sdst: sdst.into(), ..self }
    }

    #[must_use]
    pub fn with_src(mut self, index: usize, source: impl Into<Operand>) -> Instruction {
        self.src[index] = source.into();
        self
    }

    /// Sets the first sources.
    #[must_use]
    pub fn with_sources(mut self, sources: &[Operand]) -> Instruction {
        self.src[..sources.len()].copy_from_slice(sources);
        self
    }

    #[must_use]
    pub fn with_imm(self, imm: i32) -> Instruction {
        Instruction { imm, ..self }
    }

    /// Sets the two offsets of a paired DS access.
    #[must_use]
    pub fn with_offsets(self, first: u8, second: u8) -> Instruction {
        self.with_imm(u16::from_le_bytes([first, second]).into())
    }

    #[must_use]
    pub fn with_flags(mut self, flags: Flags) -> Instruction {
        self.modifiers.flags |= flags;
        self
    }

    #[inline]
    pub fn info(&self) -> &'static Row {
        self.op.info()
    }

    #[inline]
    pub fn has(&self, flags: Flags) -> bool {
        self.modifiers.flags.contains(flags)
    }

    /// The immediate offset of a scalar memory instruction that counts it in dwords.
    pub(crate) fn dword_offset(&self) -> u32 {
        (u32::from(self.modifiers.offset_high) << 30) | (self.imm as u32 / 4)
    }

    pub(crate) fn set_dword_offset(&mut self, dwords: u32) {
        self.imm = (dwords << 2) as i32;
        self.modifiers.offset_high = (dwords >> 30) as u8;
    }

    /// The immediate offset of a scalar memory instruction, in bytes.
    pub fn scalar_offset(&self, cpu: Processor) -> i64 {
        if cpu.has(Features::SMEM_BYTE_OFFSET) { self.imm.into() } else { 4 * i64::from(self.dword_offset()) }
    }

    /// `offset0` and `offset1` of a DS instruction.
    pub fn offsets(&self) -> [u8; 2] {
        (self.imm as u16).to_le_bytes()
    }

    /// The row's type of a source, with [`Type::Mix`] resolved.
    pub fn source_type(&self, index: usize) -> Option<Type> {
        self.info().src[index].map(|ty| match ty {
            Type::Mix if (self.modifiers.op_sel_hi >> index) & 1 != 0 => Type::F16,
            Type::Mix => Type::F32,
            _ => ty,
        })
    }

    /// The bits of a source that is a constant, before modifiers.
    pub fn constant(&self, index: usize) -> Option<u64> {
        self.src[index].bits(self.source_type(index)?)
    }

    /// Its literal, which if it has one is its last dword.
    pub fn literal(&self) -> Option<u32> {
        self.src.iter().find_map(|source| match source {
            Operand::Literal(word) => Some(*word),
            _ => None,
        })
    }

    /// Where a direct branch or call at `pc` goes.
    pub fn branch_target(&self, pc: u64) -> Option<u64> {
        (self.info().immediate == Immediate::Branch).then(|| pc.wrapping_add_signed(4 + 4 * i64::from(self.imm)))
    }
}
