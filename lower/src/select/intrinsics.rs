//! Intrinsics. Those on integers, floats, lanes and buffers are passed on; the rest are here.

use gcnsim_ir::{InstId, Intrinsic as I, Space, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Counters, Features, Flags, Op, Operand, Predicate, Register, Result, WAVE_LANES, export_target_name};

use super::builder::{ONES, Part, Part::Const, Parts, Source, parts_of};
use super::plan::Input;
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, Inst, Kind, Role};

/// The trap numbers that HSA gives to `llvm.trap` and `llvm.debugtrap`.
const TRAP: i32 = 2;
const DEBUG_TRAP: i32 = 3;

/// The vector instruction that takes an intrinsic's operands as they are, and gives one dword.
fn direct(intrinsic: I) -> Option<Op> {
    Some(match intrinsic {
        I::MbcntLo => VMbcntLoU32B32,
        I::MbcntHi => VMbcntHiU32B32,
        I::CvtPkRtz => VCvtPkrtzF16F32,
        I::CvtPkNormI16 => VCvtPknormI16F32,
        I::CvtPkNormU16 => VCvtPknormU16F32,
        I::CvtPkI16 => VCvtPkI16I32,
        I::CvtPkU16 => VCvtPkU16U32,
        I::CvtPkU8F32 => VCvtPkU8F32,
        I::MulI24 => VMulI32I24,
        I::MulU24 => VMulU32U24,
        I::MulHiI24 => VMulHiI32I24,
        I::MulHiU24 => VMulHiU32U24,
        I::Ubfe => VBfeU32,
        I::Sbfe => VBfeI32,
        I::Perm => VPermB32,
        I::AlignByte => VAlignbyteB32,
        I::Lerp => VLerpU8,
        I::SadU8 => VSadU8,
        I::SadHiU8 => VSadHiU8,
        I::SadU16 => VSadU16,
        I::MsadU8 => VMsadU8,
        I::SDot2 => VDot2I32I16,
        I::UDot2 => VDot2U32U16,
        I::SDot4 => VDot4I32I8,
        I::UDot4 => VDot4U32U8,
        I::SDot8 => VDot8I32I4,
        I::UDot8 => VDot8U32U4,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, id: InstId, intrinsic: I, args: &[Value]) -> Result<Parts> {
        let ty = self.func[id].ty;
        if let Some(input) = Input::of(intrinsic) {
            return Ok(self.inputs[&input].clone());
        }
        if let Some(buffer) = intrinsic.buffer_access() {
            return self.buffer(id, buffer, args);
        }
        if let Some(op) = direct(intrinsic) {
            return self.direct(op, args, ty);
        }
        if let Some(parts) = self.lane_intrinsic(intrinsic, args, ty)? {
            return Ok(parts);
        }
        if let Some(parts) = self.float_intrinsic(intrinsic, args)? {
            return Ok(parts);
        }
        if let Some(part) = self.integer_intrinsic(intrinsic, args) {
            return Ok(Parts::from_elem(part, 1));
        }
        match intrinsic {
            I::WavefrontSize => Ok(Parts::from_elem(Const(WAVE_LANES as u32), 1)),
            I::IsShared | I::IsPrivate => {
                let high = self.pair(args[0])[1];
                let aperture = self.aperture(if intrinsic == I::IsShared { Space::LDS } else { Space::PRIVATE });
                Ok(self.b.compare(Predicate::Eq, false, &[high], &[aperture])[..].into())
            }
            I::AddrSpaceCastNonNull => self.space_cast(args[0], ty, false),
            I::SBufferLoad => self.scalar_buffer_load(id, args),
            I::DsReadTr8 | I::DsReadTr16 => self.transposing_read(id, intrinsic, args[0]),
            I::Permlane16Swap | I::Permlane32Swap => Ok(self.swap_lanes(intrinsic, args)),
            I::SSetReg => self.set_register(args),
            I::InterpP1 | I::InterpP2 | I::InterpMov => self.interpolate(intrinsic, args),
            I::ReadCycleCounter | I::SMemTime => Ok(self.b.define(Bank::Scalar, 2, Inst::new(SMemtime).ordered())),
            I::SGetPc => Ok(self.b.define(Bank::Scalar, 2, Inst::new(SGetpcB64))),
            I::SGetReg => {
                let read = Inst::new(SGetregB32).imm((self.immediate(args[0]) & 0xffff) as i32);
                Ok(self.b.define(Bank::Scalar, 1, read.ordered()))
            }
            I::SMemRealTime => Ok(self.b.define(Bank::Scalar, 2, Inst::new(SMemrealtime).ordered())),
            _ => self.action(intrinsic, args, ty).map(|()| Parts::new()),
        }
    }

    fn direct(&mut self, op: Op, args: &[Value], ty: Type) -> Result<Parts> {
        let (operands, clamp) = args.split_at(op.info().source_count());
        let mut sources: Vec<Source> = Vec::new();
        for &operand in operands {
            let parts = self.value(operand);
            let [dword] = self.pack(self.ty(operand), &parts)[..] else { return self.unsupported_on(op.name(), ty) };
            // What a constant gives to the high half of a packed source differs between chips.
            let is_packed = self.module.types.vector_len(self.ty(operand)).is_some();
            sources.push(if is_packed { Part::Cell(self.b.vgprs(&[dword])) } else { dword }.into());
        }
        let mut inst = self.b.vector_inst(op, &sources);
        inst.asm.modifiers.flags.set(Flags::CLAMP, clamp.iter().any(|&flag| self.immediate(flag) != 0));
        let mut dwords = self.b.complete(inst);
        match (op, ty) {
            (VMulI32I24, Type::I64) => dwords.extend(self.b.vector(VMulHiI32I24, &sources)),
            (VMulU32U24, Type::I64) => dwords.extend(self.b.vector(VMulHiU32U24, &sources)),
            (VMbcntLoU32B32 | VMbcntHiU32B32, _) => {
                self.b.bounded(dwords[0], u64::from(self.b.bound(sources[1].parts[0])) + 32);
            }
            _ if self.module.types.bits(ty) > 32 => return self.unsupported_on(op.name(), ty),
            _ => {}
        }
        Ok(self.unpack(ty, &dwords))
    }

    /// The intrinsics that give nothing.
    fn action(&mut self, intrinsic: I, args: &[Value], ty: Type) -> Result<()> {
        let with_immediate = |op| Inst::new(op).imm((self.immediate(args[0]) & 0xffff) as i32);
        let inst = match intrinsic {
            I::Kill | I::EndPgm | I::Assume | I::LifetimeStart | I::LifetimeEnd => return Ok(()),
            I::Export | I::ExportCompr => return self.export(intrinsic == I::ExportCompr, args),
            I::SSendMsg | I::SSendMsgHalt => {
                let message = with_immediate(if intrinsic == I::SSendMsg { SSendmsg } else { SSendmsghalt });
                self.with_m0(args[1], message);
                return Ok(());
            }
            I::SBarrier => {
                self.b.push(Inst::pseudo(Kind::Drain(Counters::VM | Counters::LGKM)));
                Inst::new(SBarrier)
            }
            I::WaveBarrier => Inst::pseudo(Kind::Drain(Counters::empty())),
            I::Trap => Inst::new(STrap).imm(TRAP),
            I::DebugTrap => Inst::new(STrap).imm(DEBUG_TRAP),

            I::SSleep => with_immediate(SSleep),
            I::SNop => with_immediate(SNop),
            I::SSetPrio => with_immediate(SSetprio),
            I::SWaitcnt => with_immediate(SWaitcnt),
            I::SDcacheInv => Inst::new(SDcacheInv),
            I::BufferWbinvl1Vol if BufferWbinvl1Vol.exists_on(self.b.cpu) => Inst::new(BufferWbinvl1Vol),
            I::BufferWbinvl1 | I::BufferWbinvl1Vol => Inst::new(BufferWbinvl1),
            _ => {
                return self.unsupported_on(
                    format!("llvm.{}", intrinsic.name()),
                    args.first().map_or(ty, |&arg| self.ty(arg)),
                );
            }
        };
        self.b.push(inst.ordered());
        Ok(())
    }

    pub(super) fn set_m0(&mut self, value: Part) {
        let mov = self.b.scalar_inst(SMovB32, &[&[value]]);
        self.b.push(mov.dst(Register::M0));
    }

    /// Before gfx9, M0 limits LDS addresses, so it goes back to no limit.
    fn with_m0(&mut self, value: Value, inst: Inst) {
        let value = self.dword(value);
        self.set_m0(value);
        self.b.push(inst);
        self.restore_m0();
    }

    pub(super) fn restore_m0(&mut self) {
        if self.b.has(Features::LDS_REQUIRES_M0_INIT) && (self.plan.needs[self.id].lds || !self.func.is_entry()) {
            self.set_m0(ONES);
        }
    }

    fn interpolate(&mut self, intrinsic: I, args: &[Value]) -> Result<Parts> {
        let &[.., source, channel, attribute, m0] = args else { return unsupported("this interpolation") };
        let channel = self.immediate(channel);
        let attribute = self.immediate(attribute);
        if channel > 3 || attribute > 63 || intrinsic == I::InterpMov && self.immediate(source) > 2 {
            return unsupported(format!("interpolating channel {channel} of attribute {attribute}, or that parameter"));
        }
        let parts = self.value(source);
        let (inst, result) = match intrinsic {
            I::InterpMov => (Inst::new(VInterpMovF32).src(0, Operand::Integer(self.immediate(source) as i8)), None),
            I::InterpP1 => (Inst::new(VInterpP1F32).src(0, self.b.vgprs(&parts)), None),
            _ => {
                let first = self.value(args[0]);
                let sum = self.b.copied(Bank::Vector, &first);
                (Inst::new(VInterpP2F32).src(0, self.b.vgprs(&parts)).with(Role::Reads, sum), Some(sum))
            }
        };
        let result = result.unwrap_or_else(|| self.b.fresh(Bank::Vector, 1));
        let keeps_source = intrinsic == I::InterpP1 && self.b.cpu.has(Features::LDS_BANK_COUNT_16);
        let kept = if keeps_source { inst.get(Role::Src(0)) } else { None };
        self.with_m0(m0, inst.dst(result).imm((4 * attribute + channel) as i32));
        // With 16 banks it runs in two passes, and the second still needs the source.
        kept.into_iter().for_each(|source| self.b.push(Inst::pseudo(Kind::Marker).with(Role::Reads, source)));
        Ok(parts_of(result))
    }

    fn export(&mut self, compressed: bool, args: &[Value]) -> Result<()> {
        let target = self.immediate(args[0]) as i32;
        let channels = self.immediate(args[1]);
        if export_target_name(target).is_none() || self.module.types.bits(self.ty(args[2])) > 32 {
            return self.unsupported_on(format!("an export to target {target}"), self.ty(args[2]));
        }
        let mut inst = Inst::new(Exp).imm(target);
        inst.asm.modifiers.flags.set(Flags::COMPR, compressed);
        inst.asm.modifiers.flags.set(Flags::DONE, self.immediate(args[args.len() - 2]) != 0);
        inst.asm.modifiers.flags.set(Flags::VM, self.immediate(args[args.len() - 1]) != 0);
        // The two halves of a compressed register are enabled together.
        let shift = usize::from(compressed);
        let is_enabled = |channel: usize| {
            let first = (channel >> shift) << shift;
            (channels >> first) & (if compressed { 3 } else { 1 }) != 0
        };
        for channel in (0..4).filter(|&channel| is_enabled(channel)) {
            let value = args[2 + (channel >> shift)];
            let parts = self.value(value);
            let dword = self.pack(self.ty(value), &parts);
            inst = inst.src(channel, self.b.vgprs(&dword));
        }
        self.push_for_live_lanes(inst);
        Ok(())
    }
}
