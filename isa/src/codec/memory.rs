//! The fields of DS, the flat formats, buffers, images and exports.

use super::operands::{Kinds, Slot, Slot::*};
use super::wire::Wire;
use crate::{
    Access, Action, Features, Flags, Format, Generation::*, Immediate, Instruction, Op, Operand, Register, Result,
};
use crate::{Traits, export_target_name};

/// In the field of a flat instruction's scalar base: there is none.
const NO_BASE: u32 = 0x7f;

impl Instruction {
    /// The first of its data registers, where a scalar, buffer or image atomic with `glc` returns the old value.
    pub(crate) fn returned_in_data(&self) -> Option<Operand> {
        let Action::Atomic(atomic) = self.info().access?.action else { return None };
        if !self.has(Flags::GLC) {
            return None;
        }
        let data = self[Slot::DATA].register()?;
        let is_halved = atomic.is_binary() && !self.has(Flags::TFE);
        Some(Register { count: if is_halved { data.count.div_ceil(2) } else { data.count }, ..data }.into())
    }
}

impl Wire<'_> {
    pub fn data_share(&mut self) -> Result<()> {
        let is_global =
            self.read.op != Op::DsNop && self.flag(if self.cpu.generation < Gfx8 { 17 } else { 16 }, Flags::GDS);
        if self.row.is(Traits::GDS_ONLY) && !is_global {
            return Err(self.error("needs `gds`"));
        }
        let has_gds = !self.cpu.has(Features::GFX90A_INSTS);
        if is_global && !has_gds && !self.row.is(Traits::GDS_ONLY) {
            return Err(self.error(format_args!("cannot have `gds` on {}", self.cpu)));
        }
        if self.row.immediate != Immediate::None {
            self.unsigned_immediate(0, 16)?;
        }
        // These have their data in place of an address.
        let has_address = !self.row.is(Traits::GDS_ONLY);
        let data = [(Src(0), 32), (Src(1), 40), (Src(2), 48), (Dst, 56)];
        let data = &data[usize::from(has_address)..];
        let has_data = data.iter().any(|&(slot, _)| self.dwords(slot).is_some());
        let file = if has_data { self.data_file(25, &[Src(usize::from(has_address)), Dst]) } else { Kinds::VGPR };
        if has_address {
            self.vgprs(Src(0), 32, self.dwords(Src(0)))?;
        }
        data.iter().try_for_each(|&(slot, low)| self.vector_registers(slot, low, self.dwords(slot), file))?;
        match self.read.src[0].register() {
            Some(data) if !has_address && !has_gds && data.first % 2 == 1 => {
                Err(self.error(format_args!("takes an even register on {}, not `{data}`", self.cpu)))
            }
            _ => Ok(()),
        }
    }

    /// Whether these operands are VGPRs or AGPRs, where a bit says so.
    fn data_file(&mut self, at: u32, slots: &[Slot]) -> Kinds {
        if self.cpu.has(Features::GFX90A_INSTS) { self.file_bit(at, slots) } else { Kinds::VGPR }
    }

    pub fn has_nv(&self) -> bool {
        self.cpu.generation >= Gfx9 && !self.cpu.has(Features::GFX90A_INSTS)
    }

    /// `glc`, and the bit for the system's scope where there is one.
    fn scope(&mut self, glc: u32, scc: u32) -> Result<bool> {
        let is_set = self.flag(glc, Flags::GLC);
        let adds_floats =
            matches!(self.row.access, Some(Access { action: Action::Atomic(atomic), .. }) if atomic.adds_floats());
        if self.cpu.has(Features::GFX90A_INSTS) {
            self.flag(scc, Flags::SCC);
        } else if is_set && adds_floats {
            return Err(self.error(format_args!("returns nothing on {}", self.cpu)));
        }
        Ok(is_set)
    }

    fn is_atomic(&self) -> bool {
        matches!(self.row.access, Some(Access { action: Action::Atomic(_), .. }))
    }

    /// Whether it is a load that can go to LDS in place of a register.
    fn can_load_to_lds(&self) -> bool {
        let Some(Access { action: Action::Load, bytes, half: None, components: ..=1, .. }) = self.row.access else {
            return false;
        };
        bytes <= 4 || bytes >= 12 && self.cpu.has(Features::GFX950_INSTS)
    }

    pub fn return_in_data(&mut self) -> Result<()> {
        if let Some(returned) = self.read.returned_in_data() {
            self.read.dst = returned;
            if self.is_writing && self.given.dst != returned {
                return Err(self.mismatch(Dst, &format!("`{returned}`"), self.given.dst));
            }
        }
        Ok(())
    }

    pub fn flat(&mut self, format: Format) -> Result<()> {
        let is_gfx9 = self.cpu.generation >= Gfx9;
        let returns = self.scope(16, 25)? || !self.is_atomic();
        self.flag(17, Flags::SLC);
        self.ignore(48, 7);
        let mut address = self.dwords(Slot::ADDRESS);
        let mut to_lds = false;
        if self.has_nv() {
            self.flag(55, Flags::NV);
        }
        if format != Format::Flat {
            self.signed_immediate(0, 13)?;
            let is_architected = self.cpu.has(Features::ARCHITECTED_FLAT_SCRATCH);
            to_lds =
                self.row.is(Traits::LDS_ONLY) || !is_architected && self.can_load_to_lds() && self.flag(13, Flags::LDS);
            self.read.modifiers.flags.set(Flags::LDS, to_lds);
            if !self.given[Slot::BASE].is_none() || self.field(48, 7, NO_BASE) != NO_BASE {
                self.operand(Slot::BASE, 48, 7, Kinds::SGPR)?;
                address = (format == Format::Global).then_some(1);
            }
            if format == Format::Scratch && is_architected {
                address = self.bit(13, !self.given[Slot::ADDRESS].is_none()).then_some(1);
            }
        } else if is_gfx9 {
            self.unsigned_immediate(0, 12)?;
        }
        if self.is_writing && self.is_atomic() && returns == self.given.dst.is_none() {
            return Err(self.error("has a destination exactly when it has `glc`"));
        }
        self.vgprs(Slot::ADDRESS, 32, address)?;
        let file = if to_lds { Kinds::VGPR } else { self.data_file(55, &[Slot::DATA, Dst]) };
        self.vector_registers(Slot::DATA, 40, self.dwords(Slot::DATA), file)?;
        self.vector_registers(Dst, 56, if returns && !to_lds { self.dwords(Dst) } else { None }, file)
    }

    pub fn buffer(&mut self, format: Format) -> Result<()> {
        self.ignore(32, 21);
        self.ignore(56, 8);
        let Some(access) = self.row.access else {
            if self.cpu.has(Features::GFX940_INSTS) {
                return self.scope(14, 15).map(drop);
            } else if self.read.op == Op::BufferWbl2 {
                // LLVM's code sets the bits of a later chip's scope.
                self.ignore(14, 2);
            }
            return Ok(());
        };
        let is_old = self.cpu.generation < Gfx8;
        self.unsigned_immediate(0, 12)?;
        self.scope(14, if format == Format::Mtbuf { 53 } else { 15 })?;
        self.flag(if is_old || format == Format::Mtbuf { 54 } else { 17 }, Flags::SLC);
        self.sgprs(Slot::BASE, 48, 5, Some(4))?;
        self.operand(Slot::SOFFSET, 56, 8, Kinds::SCALAR)?;
        if self.read.op == Op::BufferStoreLdsDword {
            return if self.flag(16, Flags::LDS) { Ok(()) } else { Err(self.error("needs `lds`")) };
        }
        let mut address = u8::from(self.flag(12, Flags::OFFEN)) + u8::from(self.flag(13, Flags::IDXEN));
        if is_old && self.flag(15, Flags::ADDR64) {
            if address > 0 {
                return Err(self.error("cannot have `addr64` with `offen` or `idxen`"));
            }
            address = 2;
        }
        if address == 0 && !self.given[Slot::ADDRESS].is_none() {
            return Err(self.mismatch(Slot::ADDRESS, "`off`, without `offen` or `idxen`,", self.given[Slot::ADDRESS]));
        }
        self.vgprs(Slot::ADDRESS, 32, (address > 0).then_some(address))?;
        if format == Format::Mtbuf {
            self.read.modifiers.dfmt = self.field(19, 4, self.given.modifiers.dfmt.into()) as u8;
            self.read.modifiers.nfmt = self.field(23, 3, self.given.modifiers.nfmt.into()) as u8;
        } else if self.can_load_to_lds() && self.flag(16, Flags::LDS) {
            return Ok(());
        }
        let slot = if access.action == Action::Load { Dst } else { Slot::DATA };
        let file = self.data_file(55, &[slot]);
        let status = u8::from(!self.is_atomic() && !self.cpu.has(Features::GFX90A_INSTS) && self.flag(55, Flags::TFE));
        let is_packed = access.half.is_some() && self.cpu.has(Features::PACKED_D16);
        let dwords = self.dwords(slot).map(|dwords| status + if is_packed { dwords.div_ceil(2) } else { dwords });
        self.vector_registers(slot, 40, dwords, file)?;
        self.return_in_data()
    }

    pub fn image(&mut self) -> Result<()> {
        let dmask = self.field(8, 4, self.given.modifiers.dmask.into());
        self.read.modifiers.dmask = dmask as u8;
        let size = if self.cpu.generation >= Gfx9 { Flags::A16 } else { Flags::R128 };
        for (at, flag) in [(12, Flags::UNORM), (14, Flags::DA), (15, size), (17, Flags::LWE), (25, Flags::SLC)] {
            self.flag(at, flag);
        }
        self.scope(13, 7)?;
        if !self.cpu.has(Features::GFX90A_INSTS) {
            self.flag(16, Flags::TFE);
        }
        let is_d16 = self.cpu.generation >= Gfx8 && !self.is_atomic() && self.flag(63, Flags::D16);
        let channels = if self.row.is(Traits::GATHER) { 4 } else { dmask.count_ones().max(1) as u8 };
        if self.row.is(Traits::GATHER) && dmask.count_ones() != 1 {
            return Err(self.error("needs one bit set in `dmask`"));
        }
        if self.is_atomic() && !matches!(dmask, 1 | 3 | 15) {
            return Err(self.error("needs a `dmask` of 0x1, 0x3 or 0xf"));
        }
        let dwords = if is_d16 && self.cpu.has(Features::PACKED_D16) { channels.div_ceil(2) } else { channels };
        let slot = if self.dwords(Slot::DATA).is_some() { Slot::DATA } else { Dst };
        let file = self.data_file(16, &[slot]);
        self.vector_registers(slot, 40, Some(dwords + u8::from(self.read.has(Flags::TFE))), file)?;
        self.return_in_data()?;
        // The words do not say how long the address is.
        let address = self.given[Slot::ADDRESS].register().map(|address| address.count.min(16));
        self.vgprs(Slot::ADDRESS, 32, address.or(self.dwords(Slot::ADDRESS)))?;
        self.sgprs(Slot::BASE, 48, 5, self.dwords(Slot::BASE))?;
        self.sgprs(Src(3), 53, 5, self.dwords(Src(3)))
    }

    pub fn export(&mut self) -> Result<()> {
        self.ignore(32, 32);
        self.unsigned_immediate(4, 6)?;
        if export_target_name(self.read.imm).is_none() {
            return Err(self.error(format_args!("has the reserved target {}", self.read.imm)));
        }
        let is_compressed = self.flag(10, Flags::COMPR);
        self.flag(11, Flags::DONE);
        self.flag(12, Flags::VM);
        let is_on = [0, 1, 2, 3].map(|channel| self.bit(channel as u32, !self.given.src[channel].is_none()));
        for (channel, is_on) in is_on.into_iter().enumerate() {
            if is_compressed && channel % 2 == 1 {
                self.read.src[channel] = self.read.src[channel - 1];
            } else if is_on {
                self.vgprs(Src(channel), 32 + channel as u32 * if is_compressed { 4 } else { 8 }, Some(1))?;
            }
        }
        Ok(())
    }
}
