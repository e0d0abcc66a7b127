//! CDNA's intrinsics: matrix products, conversions of narrow floats, transposing reads and swaps of lanes.
//!
//! A product writes every lane. So it adds in VGPRs only where no lane waits elsewhere, and otherwise in the first
//! AGPRs, which hold nothing from one instruction of the IR to the next.

use gcnsim_ir::{InstId, Intrinsic, MachineIntrinsic, OperandRole, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Access, Action, Addressing, Conversion, Features, Flags, MatrixKind, Register, Result};

use super::arithmetic::Shift;
use super::builder::{Part, Part::Const, Parts, Source, parts_of};
use super::memory::access;
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, Inst, Role};

impl Selector<'_> {
    fn dwords(&mut self, value: Value) -> Parts {
        let parts = self.value(value);
        self.pack(self.ty(value), &parts)
    }

    pub(super) fn write_agpr(&mut self, agpr: Register, part: Part) {
        let source = self.b.vgprs(&[part]);
        self.b.push(Inst::new(VAccvgprWriteB32).dst(agpr).src(0, source).ordered());
    }

    pub(super) fn read_agpr(&mut self, agpr: Register) -> Part {
        self.b.define(Bank::Vector, 1, Inst::new(VAccvgprReadB32).src(0, agpr).ordered())[0]
    }

    pub(super) fn machine_intrinsic(&mut self, intrinsic: MachineIntrinsic, args: &[Value], ty: Type) -> Result<Parts> {
        if !intrinsic.op().exists_on(self.b.cpu) {
            return unsupported(format!("{} has no `{}`", self.b.cpu, intrinsic.op().name()));
        }
        let dwords = match intrinsic.op().info().conversion {
            Some(conversion) => self.conversion(intrinsic, conversion, args),
            None => self.product(intrinsic, args)?,
        };
        Ok(self.unpack(ty, &dwords))
    }

    fn product(&mut self, intrinsic: MachineIntrinsic, args: &[Value]) -> Result<Parts> {
        let mut inst = Inst::new(intrinsic.op());
        let operands = || intrinsic.roles().zip(args.iter().copied());
        let is_scaled = intrinsic.kind() == Some(MatrixKind::Scaled);
        for (role, value) in operands() {
            let number = self.immediate(value) as u8;
            let modifiers = &mut inst.asm.modifiers;
            match role {
                OperandRole::Cbsz => modifiers.cbsz = number,
                OperandRole::Abid => modifiers.abid = number,
                OperandRole::Blgp => modifiers.blgp = number,
                OperandRole::ScaleByte(source) if is_scaled => {
                    modifiers.op_sel |= (number & 1) << source;
                    modifiers.op_sel_hi = modifiers.op_sel_hi & !(1 << source) | (number >> 1) << source;
                }
                _ => {}
            }
        }
        let Some(matrix) = inst.asm.matrix() else { return unsupported("these formats of a product") };
        let is_sparse = matrix.kind == MatrixKind::Sparse;
        for (role, value) in operands() {
            let (source, count) = match role {
                OperandRole::Source(side @ 0..2) => (side, matrix.dwords()[side].into()),
                OperandRole::Source(source) if is_sparse || is_scaled && source > 2 => (source, 1),
                _ => continue,
            };
            let dwords = self.dwords(value);
            inst = inst.src(source, self.b.vgprs(&dwords[..count]));
        }
        let addend = self.dwords(args[2]);
        if self.has_all_lanes && self.b.has(Features::GFX90A_INSTS) {
            let sum = self.b.copied(Bank::Vector, &addend);
            self.b.push(inst.dst(sum).with(if is_sparse { Role::Reads } else { Role::Src(2) }, sum));
            return Ok(parts_of(sum));
        }
        let sum = Register::agprs(0, addend.len() as u8);
        sum.dwords().zip(addend).for_each(|(agpr, part)| self.write_agpr(agpr, part));
        self.b.push(if is_sparse { inst } else { inst.src(2, sum) }.dst(sum).ordered());
        Ok(sum.dwords().map(|agpr| self.read_agpr(agpr)).collect())
    }

    fn conversion(&mut self, intrinsic: MachineIntrinsic, conversion: Conversion, args: &[Value]) -> Parts {
        let mut sources: Vec<Source> = Vec::new();
        let mut old = None;
        let mut op_sel = 0;
        for (role, &value) in intrinsic.roles().zip(args) {
            let part = self.immediate(value);
            match role {
                OperandRole::Old => old = Some(self.dwords(value)),
                OperandRole::ResultPart => op_sel = (part * conversion.result_bits() as u32 / 2) as u8,
                OperandRole::SourcePart => {
                    let moved =
                        self.b.shift(Shift::Right, sources[0].parts[0], Const(part * conversion.input_bits() as u32));
                    sources[0] = moved.into();
                }
                _ => sources.push(self.dwords(value)[..].into()),
            }
        }
        let mut inst = Inst::new(intrinsic.op());
        inst.asm.modifiers.op_sel = op_sel;
        for (index, source) in sources.iter().enumerate() {
            inst = inst.src(index, self.b.vgprs(&source.parts));
        }
        let Some(old) = old else {
            let read: Vec<_> = inst.read().collect();
            let result = self.b.complete(inst);
            // A wide conversion takes several passes, and must not overwrite what the later ones read.
            self.b.push(
                read.into_iter().fold(Inst::pseudo(crate::mir::Kind::Marker), |it, read| it.with(Role::Reads, read)),
            );
            return result;
        };
        let result = self.b.copied(Bank::Vector, &old);
        self.b.push(inst.dst(result).with(Role::Reads, result));
        parts_of(result)
    }

    pub(super) fn transposing_read(&mut self, id: InstId, intrinsic: Intrinsic, pointer: Value) -> Result<Parts> {
        let ty = self.func[id].ty;
        if self.module.types.bits(ty) != 64 {
            return self.unsupported_on("a transposing read", ty);
        }
        let bits = if intrinsic == Intrinsic::DsReadTr8 { 8 } else { 16 };
        let at = self.locate(pointer, 0)?;
        let read = Access { addressing: Addressing::Transposed { bits }, ..access(Action::Load, 8) };
        let dwords = self.access(at, read, &[], true, self.notes(id, pointer, true))?;
        Ok(self.unpack(ty, &dwords))
    }

    /// The instruction writes its source too, which the allocator is told by way of fixed registers.
    pub(super) fn swap_lanes(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Parts {
        let values = [self.dword(args[0]), self.dword(args[1])];
        let both = self.b.pinned(Bank::Vector, 2, 0);
        self.b.assign(both, &values);
        let op = if intrinsic == Intrinsic::Permlane16Swap { VPermlane16SwapB32 } else { VPermlane32SwapB32 };
        let mut inst = Inst::new(op).dst(both.part(0, 1)).src(0, both.part(1, 1));
        inst.asm.modifiers.flags.set(Flags::FETCH_INACTIVE, self.immediate(args[2]) != 0);
        inst.asm.modifiers.flags.set(Flags::BOUND_CTRL, self.immediate(args[3]) != 0);
        self.b.push(inst.with(Role::Reads, both).with(Role::Writes, both.part(1, 1)));
        both.singles().map(|one| Part::Cell(self.b.copied(Bank::Vector, &parts_of(one)))).collect()
    }

    /// Any other field would change what the rest of the IR means.
    pub(super) fn set_register(&mut self, args: &[Value]) -> Result<Parts> {
        if self.immediate(args[0]) != Intrinsic::OVERFLOW_CLAMP_FIELD || !self.b.has(Features::FP16_OVERFLOW) {
            return unsupported("`llvm.amdgcn.s.setreg` of anything but FP16_OVFL");
        }
        let value = self.dword(args[1]);
        let value = self.b.sgprs(&[value]);
        self.b.push(Inst::new(SSetregB32).src(0, value).imm(Intrinsic::OVERFLOW_CLAMP_FIELD as i32).ordered());
        self.b.forget_results();
        Ok(Parts::new())
    }
}
