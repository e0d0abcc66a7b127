//! The fields of the scalar formats: SOP1, SOP2, SOPC, SOPK, SOPP, and scalar memory.

use super::operands::{Kinds, LITERAL, Slot, Slot::*};
use super::wire::Wire;
use crate::{Addressing, Flags, Format, Generation::*, Immediate, Op, Result, Traits};

impl Wire<'_> {
    pub fn scalar_alu(&mut self, format: Format) -> Result<()> {
        let any = Kinds::SCALAR | Kinds::LITERAL;
        match format {
            Format::Sopp => return self.scalar_constant(),
            Format::Sopk => return self.with_constant(),
            Format::Sopc => {}
            _ => self.operand(Dst, 16, 7, Kinds::SGPR)?,
        }
        self.operand(Src(0), 0, 8, if self.row.is(Traits::REGISTER_SRC) { Kinds::SCALAR_REGISTER } else { any })?;
        match format {
            Format::Sop1 => Ok(()),
            _ if self.row.immediate == Immediate::IndexMode => self.unsigned_immediate(8, 4),
            _ => self.operand(Src(1), 8, 8, any),
        }
    }

    fn with_constant(&mut self) -> Result<()> {
        if self.read.op == Op::SSetregImm32B32 {
            self.ignore(16, 7);
            self.literal(Src(0))?;
        } else {
            self.operand(if self.row.dst.is_some() { Dst } else { Src(0) }, 16, 7, Kinds::SGPR)?;
        }
        self.scalar_constant()
    }

    fn scalar_constant(&mut self) -> Result<()> {
        match self.row.immediate {
            Immediate::None => {
                self.ignore(0, 16);
                Ok(())
            }
            Immediate::Signed | Immediate::Branch => self.signed_immediate(0, 16),
            Immediate::IndexMode => self.unsigned_immediate(0, 4),
            _ => self.unsigned_immediate(0, 16),
        }
    }

    pub fn scalar_memory(&mut self) -> Result<()> {
        if self.cpu.generation < Gfx8 {
            self.operand(Dst, 15, 7, Kinds::SGPR)?;
            self.sgprs(Slot::BASE, 9, 6, self.dwords(Slot::BASE))?;
            return self.dword_offset();
        }
        self.ignore(32, 21);
        if self.row.access.is_some() {
            self.flag(16, Flags::GLC);
            if self.has_nv() {
                self.flag(15, Flags::NV);
            }
        }
        match (self.row.access, self.dwords(Slot::DATA)) {
            (None, Some(_)) => self.number(Slot::DATA, 6, 7, 128)?,
            (Some(_), Some(_)) => self.operand(Slot::DATA, 6, 7, Kinds::SGPR)?,
            (_, None) => self.operand(Dst, 6, 7, Kinds::SGPR)?,
        }
        self.return_in_data()?;
        self.sgprs(Slot::BASE, 0, 6, self.dwords(Slot::BASE))?;
        self.byte_offset()
    }

    /// Before gfx8: a register, or dwords in 8 bits, or on gfx7 dwords in a literal.
    fn dword_offset(&mut self) -> Result<()> {
        if self.row.immediate == Immediate::None {
            self.ignore(0, 9);
            return Ok(());
        }
        let dwords = self.given.dword_offset();
        let has_register = !self.given[Slot::SOFFSET].is_none();
        if self.cpu.generation == Gfx6 {
            self.immediate_within(0..=4 * 255)?;
        }
        let is_long = self.cpu.generation == Gfx7 && (dwords > 255 || self.given.has(Flags::EXPLICIT_OFFSET));
        let dwords = if self.bit(8, !has_register && !is_long) {
            self.field(0, 8, dwords)
        } else if self.cpu.generation == Gfx7 && !has_register && self.field(0, 8, LITERAL) == LITERAL {
            let dwords = self.field(32, 32, dwords);
            self.read.modifiers.flags.set(Flags::EXPLICIT_OFFSET, dwords <= 255);
            dwords
        } else {
            return self.operand(Slot::SOFFSET, 0, 8, Kinds::SCALAR_REGISTER);
        };
        self.read.set_dword_offset(dwords);
        Ok(())
    }

    /// From gfx8 on: a register or bytes, and on gfx9 both.
    fn byte_offset(&mut self) -> Result<()> {
        if self.row.immediate == Immediate::None {
            self.ignore(17, 1);
            return Ok(());
        }
        let is_gfx9 = self.cpu.generation >= Gfx9;
        let has_register = !self.given[Slot::SOFFSET].is_none();
        let has_both = is_gfx9 && has_register && (self.given.imm != 0 || self.given.has(Flags::EXPLICIT_OFFSET));
        let has_immediate = self.bit(17, has_both || !has_register);
        let has_own_field = is_gfx9 && self.bit(14, has_both);
        if is_gfx9 {
            self.ignore(57, 7);
        }
        if has_own_field || !has_immediate {
            self.operand(Slot::SOFFSET, if has_own_field { 57 } else { 32 }, 7, Kinds::SGPR)?;
        }
        if has_immediate {
            let is_buffer = self.read.op == Op::SAtcProbeBuffer
                || self.row.access.is_some_and(|access| access.addressing == Addressing::ScalarBuffer);
            if is_gfx9 && !is_buffer {
                self.signed_immediate(32, 21)?
            } else {
                self.unsigned_immediate(32, 20)?
            }
            self.read.modifiers.flags.set(Flags::EXPLICIT_OFFSET, has_own_field && self.read.imm == 0);
        }
        Ok(())
    }
}
