//! Intrinsics, as far as they are more than one operation on each element.

use gcnsim_ir::{Intrinsic::*, *};
use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};
use gcnsim_launch::abi::{DISPATCH_PACKET_ADDRESS, KERNARG_ADDRESS, QUEUE_ADDRESS};

use super::instructions::one;
use super::{Parts, Translator, unsupported};
use crate::arithmetic::{Compute, Floats, Operation};
use crate::contract::Input;
use crate::routine::{Action, ActiveLanes, Demand, Identity, Operand};
use crate::value::Scalar;

impl Translator<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        ty: Type,
        flags: Flags,
        is_used: bool,
    ) -> Result<Parts> {
        if let Some(input) = Input::of(intrinsic)
            && self.launch.holds_promises()
        {
            self.act(Action::Use(input), &[]);
        }
        if let Some(value) = self.launch_value(intrinsic) {
            return Ok(one(value));
        }
        if intrinsic.buffer_access().is_some() || intrinsic == SBufferLoad {
            return self.buffer_access(intrinsic, args, ty, is_used);
        }
        let mut operands = self.promised_arguments(args)?;
        let operation = Operation::Intrinsic(intrinsic);
        match intrinsic {
            StrictWwm => self.whole_wave(args[0], ActiveLanes::All, ty),
            StrictWqm => self.whole_wave(args[0], ActiveLanes::WholeQuads, ty),
            SetInactive => Ok(operands.swap_remove(0)),
            DsReadTr8 | DsReadTr16 => self.transposing_read(intrinsic, args[0], ty),
            Permlane16Swap | Permlane32Swap => Ok(self.swap_lanes(intrinsic, &operands)),
            SSetReg => self.set_register(args, &operands[1]),
            _ if intrinsic.has_side_effects() => self.effect(intrinsic, args, &operands),
            _ if intrinsic.is_convergent() => self.cross_lane(intrinsic, args, &operands, ty),
            _ if (ReduceAdd..=ReduceFMinimum).contains(&intrinsic) => self.reduce(intrinsic, &operands, ty, flags),
            Wqm | SoftWqm | ArithmeticFence => Ok(operands.swap_remove(0)),
            AddrSpaceCastNonNull => {
                let from = self.space(self.type_of(args[0]));
                let to = self.space(ty);
                operands[0].iter().map(|&pointer| self.cast_space(pointer, from, to, false)).collect()
            }
            _ if self.module.types.is_aggregate(ty) => {
                let member = |index| self.module.types.member_at(ty, &[index]).unwrap_or(Type::VOID);
                let first = member(0);
                let second = member(1);
                let mut parts = self.uniformly_on(operation, args, &operands, first, flags)?;
                parts.extend(self.uniformly_on(Operation::Second(intrinsic), args, &operands, second, flags)?);
                Ok(parts)
            }
            Ldexp | Powi => {
                let width = self.width(args[1])?;
                operands[1] = operands[1].iter().map(|&exponent| self.exponent(exponent, width)).collect();
                self.uniformly_on(operation, args, &operands, ty, flags)
            }
            MbcntLo | MbcntHi => {
                operands.push(one(self.produce(Action::Identify(Identity::Lane), &[])));
                self.uniformly_on(operation, args, &operands, ty, flags)
            }
            DivFmas => {
                let scaled = self.uniformly_on(Operation::Second(DivFmas), args, &operands[..3], ty, flags)?;
                let plain = self.uniformly_on(operation, args, &operands[..3], ty, flags)?;
                let width = self.shape(ty)?.width;
                Ok(self.elementwise(&[operands.swap_remove(3), scaled, plain], |this, all| {
                    this.apply(Operation::Select, width, all)
                }))
            }
            CvtPkRtz | CvtPkNormI16 | CvtPkNormU16 | CvtPkI16 | CvtPkU16 => self.uniformly_on(
                operation,
                &args[..1],
                &[[operands[0][0], operands[1][0]].as_slice().into()],
                ty,
                flags,
            ),
            SDot2 | UDot2 | SDot4 | UDot4 | SDot8 | UDot8 => {
                let widths = self.widths(self.type_of(args[0]))?;
                let [a, b] = [0, 1].map(|side| self.repack(&operands[side], &widths, &[32])[0]);
                let flags = if self.module.as_int(args[3]) == Some(1) { Flags::NSW } else { Flags::NONE };
                Ok(one(self.compute(Compute { flags, ..Compute::new(operation, 32) }, &[a, b, operands[2][0]])))
            }
            MakeBufferRsrc if matches!(ty, Type::PTR_BUFFER_RESOURCE | Type::PTR_BUFFER_FAT) => {
                let address = Compute::new(Operation::Cast(CastOp::PtrToInt), self.width(args[0])?).giving(48);
                let fields = [
                    self.compute(address, &operands[0]),
                    operands[1][0],
                    self.resize(operands[2][0], 64, 32, false),
                    operands[3][0],
                ];
                let mut parts = self.repack(&fields, &[48, 16, 32, 32], &[128]);
                if ty == Type::PTR_BUFFER_FAT {
                    parts.insert(0, self.number(0u8));
                }
                Ok(parts)
            }
            MakeBufferRsrc => Err(unsupported(format!("type `{}`", self.module.types.display(ty)))),
            InterpP1 | InterpP2 | InterpMov => self.interpolate(intrinsic, args, &operands).map(one),
            _ => self.uniformly_on(operation, args, &operands, ty, flags),
        }
    }

    /// For the intrinsics that have no operand.
    fn launch_value(&mut self, intrinsic: Intrinsic) -> Option<Operand> {
        let identity = match intrinsic {
            WorkitemIdX | WorkitemIdY | WorkitemIdZ => Identity::Item(intrinsic as usize - WorkitemIdX as usize),
            WorkgroupIdX | WorkgroupIdY | WorkgroupIdZ => Identity::Group(intrinsic as usize - WorkgroupIdX as usize),
            PsLive => Identity::Live,
            _ => return self.launch_constant_value(intrinsic).map(|value| self.constant(value)),
        };
        Some(self.produce(Action::Identify(identity), &[]))
    }

    fn launch_constant_value(&self, intrinsic: Intrinsic) -> Option<Scalar> {
        let exact = |value: u64| Scalar::exact(value.into());
        Some(match intrinsic {
            DispatchPtr => exact(DISPATCH_PACKET_ADDRESS),
            QueuePtr => exact(QUEUE_ADDRESS),
            KernargSegmentPtr => exact(KERNARG_ADDRESS),
            ImplicitArgPtr => exact(self.launch.hidden_arguments),
            DispatchId => exact(0),
            WavefrontSize => exact(WAVE_LANES as u64),
            GroupStaticSize => self.launch.static_lds,
            LdsKernelId => {
                let id = self.module[self.launch.entry].attributes.get("amdgpu-lds-kernel-id");
                id.and_then(|id| id.parse::<u32>().ok()).map_or(Scalar::unspecified(0, 32), |id| exact(id.into()))
            }
            ReadCycleCounter | SMemTime | SMemRealTime | SGetPc => Scalar::unspecified(0, 64),
            SGetReg => Scalar::unspecified(0, 32),
            _ => return None,
        })
    }

    /// As an `i32`, saturated.
    fn exponent(&mut self, mut exponent: Operand, width: u32) -> Operand {
        if width <= 32 {
            return self.resize(exponent, width, 32, true);
        }
        for (bound, limit) in [(SMin, i32::MAX), (SMax, i32::MIN)] {
            let limit = self.number(limit as u32);
            let operands = [exponent, self.resize(limit, 32, width, true)];
            exponent = self.apply(Operation::Intrinsic(bound), width, &operands);
        }
        self.resize(exponent, width, 32, true)
    }

    fn effect(&mut self, intrinsic: Intrinsic, args: &[Value], operands: &[Parts]) -> Result<Parts> {
        let mut flat: Parts = operands.iter().flatten().copied().collect();
        let action = match intrinsic {
            Memcpy | Memmove | Memset => self.memory_intrinsic(intrinsic, args)?,
            LifetimeStart | LifetimeEnd => {
                Action::Lifetime { space: self.space(self.type_of(args[0])), starts: intrinsic == LifetimeStart }
            }
            Assume => {
                if self.launch.holds_promises() {
                    self.notes().bundles.iter().try_for_each(|bundle| self.assume_bundle(bundle))?;
                }
                Action::Demand(Demand::Assumption)
            }
            Trap => Action::Trap,
            SSleep => Action::Sleep,
            SBarrier => Action::Barrier,
            WaveBarrier => Action::WaveBarrier,
            Kill => Action::Kill,
            EndPgm => {
                flat.push(self.number(0u8));
                Action::Kill
            }
            Export | ExportCompr => {
                let widths = self.widths(self.type_of(args[2]))?;
                let count = if intrinsic == Export { 4 } else { 2 };
                flat.truncate(2);
                // The two halves of a register are exported together.
                if intrinsic == ExportCompr {
                    let mask = self.module.as_int(args[1]).unwrap_or(0);
                    flat[1] = self.number(3 * ((mask | (mask >> 1)) & 0b0101));
                }
                for channel in 0..4 {
                    flat.push(self.repack(&operands[2 + channel * count / 4], &widths, &[32])[0]);
                }
                Action::Export
            }
            SSendMsgHalt => return self.refuse(format!("intrinsic `llvm.{}`", intrinsic.name()), Type::VOID),
            // The rest speak of time and caches, which the IR's meaning does not have.
            _ => return Ok(Parts::new()),
        };
        Ok(self.act(action, &flat))
    }

    fn cross_lane(&mut self, intrinsic: Intrinsic, args: &[Value], operands: &[Parts], ty: Type) -> Result<Parts> {
        let width = self.shape(ty)?.width;
        if !matches!(intrinsic, AmdICmp | AmdFCmp) {
            return Ok(self
                .elementwise(operands, |this, operands| this.produce(Action::CrossLane(intrinsic, width), operands)));
        }
        let number = self.module.as_int(args[2]).unwrap_or(0) as usize;
        let comparison = match intrinsic {
            AmdICmp => IntPredicate::ALL.get(number.wrapping_sub(32)).copied().map(Operation::ICmp),
            _ => FloatPredicate::ALL.get(number).copied().map(Operation::FCmp),
        };
        let Some(comparison) = comparison else { return Ok(one(self.poison(self.place))) };
        let votes = self.uniformly(comparison, &args[..2], Type::I1, Flags::NONE)?;
        Ok(one(self.produce(Action::CrossLane(Ballot, width), &votes[..1])))
    }

    /// In order, from the start value where there is one.
    fn reduce(&mut self, intrinsic: Intrinsic, operands: &[Parts], ty: Type, flags: Flags) -> Result<Parts> {
        let operation = match intrinsic {
            ReduceAdd => Operation::Binary(BinOp::Add),
            ReduceMul => Operation::Binary(BinOp::Mul),
            ReduceAnd => Operation::Binary(BinOp::And),
            ReduceOr => Operation::Binary(BinOp::Or),
            ReduceXor => Operation::Binary(BinOp::Xor),
            ReduceFAdd => Operation::Binary(BinOp::FAdd),
            ReduceFMul => Operation::Binary(BinOp::FMul),
            ReduceSMax => Operation::Intrinsic(SMax),
            ReduceSMin => Operation::Intrinsic(SMin),
            ReduceUMax => Operation::Intrinsic(UMax),
            ReduceUMin => Operation::Intrinsic(UMin),
            ReduceFMax => Operation::Intrinsic(MaxNum),
            ReduceFMin => Operation::Intrinsic(MinNum),
            ReduceFMaximum => Operation::Intrinsic(Maximum),
            _ => Operation::Intrinsic(Minimum),
        };
        if self.is_bfloat(ty) {
            let mut all = operands.iter().flatten().copied();
            let first = all.next().into_iter().collect();
            return all.try_fold(first, |sum: Parts, next| {
                self.on_bfloats(operation, &[ty; 3], &[sum[0], next], flags).map(one)
            });
        }
        let compute = Compute { flags, ..self.launch.compute(operation, self.shape(ty)?.width) };
        let on_floats = self.with_latitude(compute, Floats::all(2), &[]);
        let combine = |a, b| match intrinsic >= ReduceFAdd {
            true => self.float_operation(on_floats, &[a, b]),
            false => self.compute(compute, &[a, b]),
        };
        Ok(operands.iter().flatten().copied().reduce(combine).into_iter().collect())
    }

    fn interpolate(&mut self, intrinsic: Intrinsic, args: &[Value], operands: &[Parts]) -> Result<Operand> {
        let immediate = |position: usize| self.module.as_int(args[position]).unwrap_or(0);
        let channel = immediate(args.len() - 3);
        let index = immediate(args.len() - 2);
        let which = immediate(0);
        let mut attributes = self.launch.dispatch.attributes.iter().rev();
        let Some(attribute) = attributes.find(|given| (given.index.into(), given.channel.into()) == (index, channel))
        else {
            let channel = char::from(b"xyzw"[channel as usize % 4]);
            return Err(Diagnostic::new(format!("the launch has no --attribute {index}.{channel}=P0,P10,P20")));
        };
        let [p0, p10, p20] = attribute.parameters.map(|parameter| self.number(parameter.to_bits()));
        let fma = self.with_latitude(self.launch.compute(Operation::Intrinsic(Fma), 32), Floats::all(3), &[]);
        Ok(match intrinsic {
            InterpP1 => self.float_operation(fma, &[p10, operands[0][0], p0]),
            InterpP2 => self.float_operation(fma, &[p20, operands[1][0], operands[0][0]]),
            _ => [p10, p20, p0][which.min(2) as usize],
        })
    }
}
