//! What depends on which lanes are active: cross-lane intrinsics, loops over lanes, and whole-quad mode.

use gcnsim_ir::{FloatPredicate, IntPredicate, Intrinsic, Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Dpp, DppControl, Encoding, Features, Instruction, Predicate, Register, Result};

use super::arithmetic::Shift;
use super::builder::{ONES, Pair, Part, Part::Const, Parts, ZERO, any_vector, pair, parts_of, wide};
use super::selector::{Selector, unsupported};
use crate::mir::{Bank, BlockId, Inst, Role, Slice};

const EXEC: Register = Register::EXEC;

/// The scalar operation of a reduction over the wavefront, and the value that it starts from.
fn reduction(intrinsic: Intrinsic) -> Option<(gcnsim_isa::Op, u32)> {
    Some(match intrinsic {
        Intrinsic::WaveReduceUMin => (SMinU32, u32::MAX),
        Intrinsic::WaveReduceUMax => (SMaxU32, 0),
        Intrinsic::WaveReduceMin => (SMinI32, i32::MAX as u32),
        Intrinsic::WaveReduceMax => (SMaxI32, i32::MIN as u32),
        Intrinsic::WaveReduceAdd => (SAddI32, 0),
        Intrinsic::WaveReduceAnd => (SAndB32, u32::MAX),
        Intrinsic::WaveReduceOr => (SOrB32, 0),
        Intrinsic::WaveReduceXor => (SXorB32, 0),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn saved_exec(&mut self) -> Slice {
        let saved = self.b.fresh(Bank::Scalar, 2);
        self.b.push(Inst::new(SMovB64).dst(saved).src(0, EXEC));
        saved
    }

    /// Narrows EXEC to a mask, and gives what it was.
    fn narrow_exec(&mut self, mask: Pair) -> Slice {
        let mask = self.b.scalar_arg(&mask);
        let saved = self.b.fresh(Bank::Scalar, 2);
        self.b.push(Inst::new(SAndSaveexecB64).dst(saved).src(0, mask));
        saved
    }

    /// Appends an instruction that helper lanes must not execute.
    pub(super) fn push_for_live_lanes(&mut self, inst: Inst) {
        let saved = self.live.map(|live| self.narrow_exec(live));
        self.b.push(inst);
        saved.into_iter().for_each(|saved| self.b.push(Inst::new(SMovB64).dst(EXEC).src(0, saved)));
    }

    /// Starts a block that the wavefront and its lanes repeat.
    fn start_loop(&mut self) -> BlockId {
        let head = self.b.label();
        self.b.continue_in(head);
        self.b.block().lane_successors.push(head);
        head
    }

    fn end_loop(&mut self, branch: gcnsim_isa::Op, head: BlockId) {
        let after = self.b.label();
        self.b.block().branch = Some((branch, head));
        self.b.continue_in(after);
    }

    /// Runs `body`, which needs some values in SGPRs, once for each combination of them that active lanes have. It
    /// gets their parts, and must give constants or VGPRs.
    pub(super) fn for_each_distinct(
        &mut self,
        values: &[Value],
        body: impl FnOnce(&mut Self, &[Part]) -> Result<Parts>,
    ) -> Result<Parts> {
        let parts: Parts = values.iter().flat_map(|&value| self.value(value)).collect();
        if !any_vector(&parts) || values.iter().all(|&value| self.is_uniform(value)) {
            return body(self, &parts);
        }
        let all = self.saved_exec();
        let head = self.start_loop();
        let first: Parts = parts.iter().map(|&part| self.first_lane(part)).collect();
        let mut same = [ONES; 2];
        for (&own, &first) in parts.iter().zip(&first).filter(|(own, _)| own.is_vector()) {
            let equal = self.b.compare(Predicate::Eq, false, &[first], &[own]);
            same = self.b.mask_logic(SAndB64, same, equal);
        }
        let left = self.narrow_exec(same);
        let served = self.b.label();
        self.b.continue_in(served);
        let result = body(self, &first)?;
        self.b.push(Inst::new(SXorB64).dst(EXEC).src(0, EXEC).src(1, left));
        self.end_loop(SCbranchExecnz, head);
        self.b.push(Inst::new(SMovB64).dst(EXEC).src(0, all));
        Ok(result)
    }

    pub(super) fn first_lane(&mut self, part: Part) -> Part {
        let first = if part.is_vector() { Part::Cell(self.b.sgprs(&[part])) } else { part };
        self.b.bounded(first, self.b.bound(part).into())
    }

    fn read_lane(&mut self, part: Part, lane: Part) -> Part {
        let Part::Cell(source @ Slice { bank: Bank::Vector, .. }) = part else { return part };
        let lane = self.b.scalar_arg(&[lane.constant().map_or(lane, |lane| Const(lane % 64))]);
        self.b.define(Bank::Scalar, 1, Inst::new(VReadlaneB32).src(0, source).src(1, lane))[0]
    }

    /// Combines the active lanes one by one.
    pub(super) fn reduce(&mut self, op: gcnsim_isa::Op, start: u32, part: Part) -> Part {
        let total = self.b.copied(Bank::Scalar, &[Const(start)]);
        let left = self.saved_exec();
        let head = self.start_loop();
        let lane = self.b.scalar(SFf1I32B64, &[&parts_of(left)])[0];
        let value = self.read_lane(part, lane);
        let step = self.b.scalar_inst(op, &[&parts_of(total), &[value]]);
        self.b.push(step.dst(total));
        let bit = self.b.shift64(Shift::Left, wide(1), lane);
        let clear = self.b.scalar_inst(SAndn2B64, &[&parts_of(left), &bit]);
        self.b.push(clear.dst(left));
        self.end_loop(SCbranchScc1, head);
        Part::Cell(self.b.copied(Bank::Scalar, &parts_of(total)))
    }

    fn ballot(&mut self, mask: Pair, ty: Type) -> Parts {
        let mask = self.b.mask_logic(SAndB64, mask, self.live.unwrap_or([ONES; 2]));
        self.b.active(mask).into_iter().take(self.width(ty)).collect()
    }

    /// Maps each dword of some values of one type.
    fn map_dwords(&mut self, values: &[Value], mut map: impl FnMut(&mut Self, &[Part]) -> Part) -> Parts {
        let ty = self.ty(values[0]);
        let mut packed = Vec::new();
        for &value in values {
            let parts = self.value(value);
            packed.push(self.pack(ty, &parts));
        }
        let dwords: Parts =
            (0..packed[0].len()).map(|at| map(self, &packed.iter().map(|own| own[at]).collect::<Parts>())).collect();
        self.unpack(ty, &dwords)
    }

    fn update_dpp(&mut self, args: &[Value]) -> Result<Parts> {
        let [control, row_mask, bank_mask, bound_ctrl] = [2, 3, 4, 5].map(|at| self.immediate(args[at]));
        let known = DppControl::from_bits(control).filter(|control| control.exists_on(self.b.cpu));
        let (Some(control), true) = (known, self.b.has(Features::DPP)) else {
            return unsupported(format!("this DPP control on {}", self.b.cpu));
        };
        let dpp = Dpp {
            control,
            row_mask: row_mask as u8 & 15,
            bank_mask: bank_mask as u8 & 15,
            bound_ctrl: bound_ctrl != 0,
        };
        Ok(self.map_dwords(&args[..2], |s, parts| {
            let source = s.b.vgprs(&parts[1..]);
            let result = s.b.copied(Bank::Vector, &parts[..1]);
            let moved = Inst::from(Instruction { encoding: Encoding::Dpp(dpp), ..Instruction::new(VMovB32) });
            s.b.push(moved.dst(result).src(0, source).with(Role::Reads, result));
            Part::Cell(result)
        }))
    }

    fn permute(&mut self, op: gcnsim_isa::Op, args: &[Value], pattern: u32) -> Parts {
        let mut inst = Inst::new(op).imm((pattern & 0xffff) as i32);
        for (index, &arg) in args.iter().enumerate() {
            let parts = self.value(arg);
            inst = inst.src(index, self.b.vgprs(&parts));
        }
        self.b.define(Bank::Vector, 1, inst)
    }

    /// None for an intrinsic of another kind.
    pub(super) fn lane_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Result<Option<Parts>> {
        const FIRST_INTEGER_PREDICATE: u32 = 32;
        Ok(Some(match intrinsic {
            Intrinsic::Ballot => {
                let mask = self.pair(args[0]);
                self.ballot(mask, ty)
            }
            Intrinsic::AmdICmp | Intrinsic::AmdFCmp => {
                let number = self.immediate(args[2]);
                let integer = IntPredicate::ALL.get(number.wrapping_sub(FIRST_INTEGER_PREDICATE) as usize);
                let mask = match (intrinsic, integer, FloatPredicate::ALL.get(number as usize)) {
                    (Intrinsic::AmdICmp, Some(&predicate), _) => self.integer_compare(predicate, args[0], args[1])?,
                    (Intrinsic::AmdFCmp, _, Some(&predicate)) => self.float_compare(predicate, args[0], args[1])?,
                    _ => [ZERO; 2],
                };
                self.ballot(mask, ty)
            }
            Intrinsic::InverseBallot => {
                self.extended(args[0], 2, false).into_iter().map(|part| self.first_lane(part)).collect()
            }
            Intrinsic::WqmVote => {
                let mask = self.pair(args[0]);
                let mask = self.b.active(mask);
                self.b.scalar(SWqmB64, &[&mask])
            }
            Intrinsic::PsLive => self.live.unwrap_or([ONES; 2])[..].into(),
            Intrinsic::Wqm if !self.func.is_entry() => {
                return unsupported("`llvm.amdgcn.wqm` in a function that is called");
            }
            Intrinsic::Wqm | Intrinsic::SoftWqm | Intrinsic::SetInactive => self.value(args[0]),
            Intrinsic::StrictWwm | Intrinsic::StrictWqm => self.whole_wave(intrinsic, args[0])?,
            Intrinsic::ReadFirstLane => self.map_dwords(args, |s, parts| s.first_lane(parts[0])),
            Intrinsic::ReadLane => {
                let lane = self.dword(args[1]);
                self.map_dwords(&args[..1], |s, parts| s.read_lane(parts[0], lane))
            }
            // `v_writelane_b32` ignores EXEC, and an inactive lane may keep something else in the register.
            Intrinsic::WriteLane => {
                let lane = self.dword(args[1]);
                let lane = self.first_lane(lane);
                let mask = pair(&self.b.scalar(SLshlB64, &[&wide(1), &[lane]]));
                self.map_dwords(&[args[0], args[2]], |s, parts| {
                    let written = s.first_lane(parts[0]);
                    s.b.blend(mask, written, parts[1])
                })
            }
            Intrinsic::UpdateDpp => self.update_dpp(args)?,
            Intrinsic::DsSwizzle => self.permute(DsSwizzleB32, &args[..1], self.immediate(args[1])),
            Intrinsic::DsPermute => self.permute(DsPermuteB32, args, 0),
            Intrinsic::DsBpermute => self.permute(DsBpermuteB32, args, 0),
            _ if ty == Type::I32
                && let Some((op, start)) = reduction(intrinsic) =>
            {
                self.map_dwords(&args[..1], |s, parts| s.reduce(op, start, parts[0]))
            }
            _ => return Ok(None),
        }))
    }
}
