//! The fields of the vector ALU formats: VOP1, VOP2 and VOPC with their SDWA and DPP words, VOP3, VOP3P and VINTRP.

use smallvec::SmallVec;

use super::opcode::{DPP, SDWA};
use super::operands::{FIRST_VGPR, Kinds, Slot::*, Takes};
use super::wire::Wire;
use crate::{Dpp, DppControl, Encoding, Flags, Format, Generation::*, Immediate, Implicit, Omod, Op, Operand};
use crate::{Features, Register, Result, Sdwa, Select, Special, Traits, Type, Unused};

impl Op {
    /// Which source of `v_madmk` or `v_madak` is always the literal.
    pub(crate) fn literal_source(self) -> Option<usize> {
        match self {
            Op::VMadmkF32 | Op::VMadmkF16 | Op::VFmamkF32 => Some(1),
            Op::VMadakF32 | Op::VMadakF16 | Op::VFmaakF32 => Some(2),
            _ => None,
        }
    }

    /// Whether gfx9's VOP3 gives it `op_sel` and `clamp`. LLVM gives both to the aligning shifts, too.
    pub(crate) fn lists_op_sel(self) -> bool {
        let row = self.info();
        let picks_parts =
            row.format() == Format::Vop3 && row.conversion.is_some_and(|conversion| conversion.count <= 2);
        row.is(Traits::OP_SEL) || picks_parts || matches!(self, Op::VAlignbitB32 | Op::VAlignbyteB32)
    }

    /// Whether bits 2 and 3 of `op_sel` are the byte of `dst` that it writes.
    pub(crate) fn writes_byte(self) -> bool {
        self.info().conversion.is_some_and(|conversion| conversion.result_bits() == 8)
    }

    /// Whether SDWA can put its result in a part of `dst`.
    pub(crate) fn has_dst_sel(self) -> bool {
        self.info().dst.is_some() && self.info().conversion.is_none()
    }

    /// Whether a source takes `neg` and `abs`.
    pub(crate) fn has_float_source(self, index: usize) -> bool {
        self.info().src[index].is_some_and(|ty| ty.is_float() || self == Op::VCndmaskB32 && ty != Type::Mask)
    }
}

impl Wire<'_> {
    pub fn vector_alu(&mut self, format: Format) -> Result<()> {
        match format {
            _ if self.row.is(Traits::MOVES_ACCUMULATOR) => self.accumulator_move(),
            _ if let Some(matrix) = self.row.matrix => self.matrix(matrix),
            Format::Vintrp => self.short_interpolation(),
            Format::Vop3 => self.vop3(),
            Format::Vop3p => self.vop3p(),
            _ => self.short(format),
        }?;
        let is_reversed = || self.row.src[1].is_some() && self.row.name.contains("rev_");
        if self.read.src[0] == Special::LdsDirect.into() && is_reversed() {
            return Err(self.error("reverses its sources, and so cannot read `src_lds_direct`"));
        }
        self.check_constant_bus()
    }

    fn destination(&mut self, low: u32) -> Result<()> {
        if self.row.is(Traits::SCALAR_DST) {
            self.operand(Dst, low, 8, Kinds::SCALAR_REGISTER)
        } else {
            self.vgprs(Dst, low, self.dwords(Dst))
        }
    }

    /// What a source may be where its field has all 9 bits.
    fn source_kinds(&self, index: usize) -> Kinds {
        let lds = if index == 0 && self.dwords(Src(0)) == Some(1) { Kinds::LDS_DIRECT } else { Kinds::empty() };
        match (self.read.op, index, self.row.src[index]) {
            _ if self.row.is(Traits::SWAPS) => Kinds::VGPR,
            (_, _, Some(ty)) if ty.dwords() > 2 => Kinds::VGPR,
            (_, _, Some(Type::Mask)) => Kinds::SCALAR_REGISTER,
            (Op::VReadlaneB32, 1, _) | (Op::VWritelaneB32, ..) => Kinds::SCALAR | lds,
            _ if self.row.is(Traits::REGISTER_SRC) => Kinds::VGPR | lds,
            _ => Kinds::VGPR | Kinds::SCALAR | lds,
        }
    }

    fn short(&mut self, format: Format) -> Result<()> {
        if format != Format::Vopc {
            self.destination(17)?;
        }
        if self.row.src[2] == Some(Type::Mask) {
            self.vcc(Src(2))?;
        }
        match self.read.encoding {
            Encoding::Sdwa(given) => return self.sdwa(format, given),
            Encoding::Dpp(given) => self.dpp(given)?,
            _ => {
                let kinds = self.source_kinds(0);
                self.operand(Src(0), 0, 9, if kinds.contains(Kinds::INLINE) { kinds | Kinds::LITERAL } else { kinds })?;
            }
        }
        if self.row.sdst {
            self.vcc(Sdst)?;
        }
        match self.read.op.literal_source() {
            Some(index) => {
                self.vgprs(Src(3 - index), 9, Some(1))?;
                self.literal(Src(index))
            }
            None if format == Format::Vop1 => Ok(()),
            None if self.source_kinds(1).contains(Kinds::VGPR) => self.vgprs(Src(1), 9, self.dwords(Src(1))),
            None => self.operand(Src(1), 9, 8, Kinds::SCALAR),
        }
    }

    fn sdwa(&mut self, format: Format, given: Sdwa) -> Result<()> {
        let is_gfx9 = self.cpu.generation >= Gfx9;
        let mut sdwa = Sdwa::default();
        self.field(0, 9, SDWA);
        self.ignore(32, 13);
        self.ignore(48, 3);
        self.ignore(56, 3);
        if format == Format::Vopc && is_gfx9 {
            if self.bit(47, self.given.sdst != Register::VCC.into()) {
                self.operand(Sdst, 40, 7, Kinds::SGPR)?;
            } else {
                self.ignore(40, 7);
                self.vcc(Sdst)?;
            }
        } else {
            self.flag(45, Flags::CLAMP);
            if self.row.sdst {
                self.vcc(Sdst)?;
            }
        }
        if self.row.conversion.is_some() {
            self.field(40, 3, Select::Dword as u32);
            self.output_multiplier(46)?;
        } else if self.row.dst.is_some() {
            sdwa.dst = self.choice(40, "dst_sel", &Select::ALL, given.dst)?;
            sdwa.unused = self.choice(43, "dst_unused", &Unused::ALL, given.unused)?;
            if is_gfx9 {
                self.output_multiplier(46)?;
            }
        }
        for (index, (low, byte)) in [(32, 48), (9, 56)].into_iter().enumerate().take(self.row.source_count()) {
            let kinds = if is_gfx9 { Kinds::VGPR | Kinds::SCALAR } else { Kinds::VGPR };
            self.coded(Src(index), Takes(kinds, 1), |wire, number| {
                let is_scalar = is_gfx9 && wire.bit(byte + 7, number < FIRST_VGPR);
                wire.field(low, 8, number) + if is_scalar { 0 } else { FIRST_VGPR }
            })?;
            sdwa.src[index] = self.choice(byte, "src_sel", &Select::ALL, given.src[index])?;
            if !self.row.src[index].is_some_and(Type::is_float) {
                self.source_bit(byte + 3, |modifiers| &mut modifiers.sext, index);
            }
            self.neg_and_abs(index, byte + 4, Some(byte + 5));
        }
        self.read.encoding = Encoding::Sdwa(sdwa);
        Ok(())
    }

    fn dpp(&mut self, given: Dpp) -> Result<()> {
        self.field(0, 9, DPP);
        let bits = if self.is_writing { given.control.bits().unwrap_or(0x100) } else { 0 };
        let bits = self.field(40, 9, bits);
        let control = DppControl::from_bits(bits).filter(|control| control.exists_on(self.cpu));
        if self.dwords(Src(0)) == Some(2) && !matches!(control, Some(DppControl::RowNewBcast(_))) {
            return Err(self.error("has 64 bits, and so no DPP control but `row_newbcast`"));
        }
        self.read.encoding = Encoding::Dpp(Dpp {
            control: control.ok_or_else(|| self.error(format_args!("has the reserved DPP control {bits:#x}")))?,
            bound_ctrl: self.bit(51, given.bound_ctrl),
            bank_mask: self.field(56, 4, given.bank_mask.into()) as u8,
            row_mask: self.field(60, 4, given.row_mask.into()) as u8,
        });
        self.neg_and_abs(0, 52, Some(53));
        self.neg_and_abs(1, 54, Some(55));
        self.vgprs(Src(0), 32, self.dwords(Src(0)))
    }

    fn neg_and_abs(&mut self, index: usize, neg: u32, abs: Option<u32>) {
        if self.read.op.has_float_source(index) {
            self.source_bit(neg, |modifiers| &mut modifiers.neg, index);
            if let Some(abs) = abs {
                self.source_bit(abs, |modifiers| &mut modifiers.abs, index);
            }
        }
    }

    fn has_floats(&self) -> bool {
        self.row.src.iter().chain([&self.row.dst]).flatten().any(|ty| ty.is_float())
    }

    fn output_multiplier(&mut self, low: u32) -> Result<()> {
        if self.has_floats() && self.row.dst.is_some() {
            self.read.modifiers.omod = self.choice(low, "omod", &Omod::ALL, self.given.modifiers.omod)?;
        }
        Ok(())
    }

    fn vop3(&mut self) -> Result<()> {
        self.ignore(32, 27);
        // With two results, the lane mask lies where the others have `abs` and `op_sel`.
        let has_two_results = self.row.sdst && self.row.dst.is_some();
        if self.row.sdst && !has_two_results {
            self.operand(Sdst, 0, 8, Kinds::SCALAR_REGISTER)?;
        } else {
            self.destination(0)?;
        }
        if has_two_results {
            self.operand(Sdst, 8, 7, Kinds::SGPR)?;
        }
        let has_op_sel = self.cpu.generation >= Gfx9 && self.read.op.lists_op_sel();
        let has_output_modifiers = self.row.conversion.is_none() || self.row.format() == Format::Vop1;
        if self.row.is(Traits::TRUTH_TABLE) {
            self.immediate_within(0..=255)?;
            let table = self.given.imm as u32;
            self.read.imm = (self.field(61, 3, table)
                | (self.field(8, 3, table >> 3) << 3)
                | (self.field(59, 2, table >> 6) << 6)) as i32;
        } else if self.row.is(Traits::SWAPS) {
            self.flag(11, Flags::FETCH_INACTIVE);
            self.flag(12, Flags::BOUND_CTRL);
        } else if !has_output_modifiers {
        } else if self.cpu.generation >= Gfx8 && (self.has_floats() || self.row.is(Traits::SATURATES) || has_op_sel) {
            self.flag(15, Flags::CLAMP);
        } else if self.has_floats() && !has_two_results {
            self.flag(11, Flags::CLAMP);
        }
        if has_output_modifiers {
            self.output_multiplier(59)?;
        }
        let interpolates = self.row.immediate == Immediate::Attribute;
        if interpolates {
            self.attribute()?;
        }
        for index in (0..3).filter(|&index| self.row.src[index].is_some()) {
            let place = if interpolates { index.max(1) } else { index } as u32;
            match self.read.op {
                Op::VInterpMovF32 => self.number(Src(0), 41, 9, 3)?,
                _ if interpolates => {
                    self.operand(Src(index), 32 + 9 * place, 9, Kinds::VGPR | Kinds::SCALAR_REGISTER)?
                }
                _ => self.operand(Src(index), 32 + 9 * place, 9, self.source_kinds(index))?,
            }
            self.neg_and_abs(index, 61 + place, (!has_two_results).then_some(8 + place));
            if has_op_sel {
                self.source_bit(11 + place, |modifiers| &mut modifiers.op_sel, index);
            }
        }
        if self.read.op.writes_byte() {
            self.source_bit(13, |modifiers| &mut modifiers.op_sel, 2);
        }
        if has_op_sel {
            self.source_bit(14, |modifiers| &mut modifiers.op_sel, 3);
        }
        Ok(())
    }

    /// In VOP3, the attribute takes the field of the first source.
    fn attribute(&mut self) -> Result<()> {
        self.immediate_within(0..=255)?;
        let given = self.given.imm as u32;
        self.read.imm = ((self.field(32, 6, given >> 2) << 2) | self.field(38, 2, given)) as i32;
        if self.row.format() == Format::Vop3 {
            self.flag(40, Flags::HIGH);
        }
        Ok(())
    }

    fn vop3p(&mut self) -> Result<()> {
        self.destination(0)?;
        let loads_scales = self.read.op == Op::VMfmaLdScaleB32;
        if !loads_scales {
            self.flag(15, Flags::CLAMP);
        }
        for (index, (place, op_sel_hi)) in (0..).zip([59, 60, 14]).enumerate() {
            self.operand(Src(index), 32 + 9 * place, 9, self.source_kinds(index))?;
            let Some(ty) = self.row.src[index] else {
                // LLVM sets the unused `op_sel_hi`.
                self.bit(op_sel_hi, true);
                continue;
            };
            if !loads_scales {
                self.source_bit(61 + place, |modifiers| &mut modifiers.neg, index);
                match ty {
                    Type::Mix => self.source_bit(8 + place, |modifiers| &mut modifiers.abs, index),
                    _ => self.source_bit(8 + place, |modifiers| &mut modifiers.neg_hi, index),
                }
            }
            if self.row.is(Traits::DOT) && self.cpu.has(Features::GFX940_INSTS) {
                // The halves stay where they are.
                self.bit(op_sel_hi, true);
                self.read.modifiers.op_sel_hi |= 1 << index;
                continue;
            }
            self.source_bit(11 + place, |modifiers| &mut modifiers.op_sel, index);
            self.source_bit(op_sel_hi, |modifiers| &mut modifiers.op_sel_hi, index);
        }
        Ok(())
    }

    fn short_interpolation(&mut self) -> Result<()> {
        self.destination(18)?;
        self.unsigned_immediate(8, 8)?;
        if self.read.op == Op::VInterpMovF32 { self.number(Src(0), 0, 8, 3) } else { self.vgprs(Src(0), 0, Some(1)) }
    }

    fn check_constant_bus(&self) -> Result<()> {
        let implicit = [(Implicit::VCC, Register::VCC), (Implicit::M0, Register::M0)];
        let implicit = implicit.into_iter().filter(|&(state, _)| self.row.reads.contains(state));
        let mut values: SmallVec<[Operand; 6]> = implicit.map(|(_, register)| register.into()).collect();
        values.extend(self.read.src.into_iter().filter(|source| source.uses_constant_bus()));
        // A lane number in M0 has a path of its own.
        if self.read.op == Op::VWritelaneB32 && self.read.src[1] == Register::M0.into() {
            return Ok(());
        }
        let Some(second) = values.iter().find(|&&value| value != values[0]) else { return Ok(()) };
        let error =
            self.error(format_args!("reads `{}` and `{second}`, but the constant bus carries one value", values[0]));
        Err(error.help("copy one of them to a VGPR first"))
    }
}
