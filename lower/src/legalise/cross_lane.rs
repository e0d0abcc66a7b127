//! Moves and reductions between lanes go dword by dword, and comparisons across lanes are ballots.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;

use crate::utils::bits::{Parts, dwords, from_dwords};
use crate::utils::emit::{Emit, low_mask};

/// LLVM's number for the first integer predicate.
const FIRST_INT_PREDICATE: u128 = 32;

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    let Op::Intrinsic { intrinsic, ref args } = inst.op else { return None };
    let ballot = |condition: Option<Value>| {
        condition.map_or_else(|| e.constant(inst.ty, 0), |condition| e.call_as(Ballot, inst.ty, &[condition]))
    };
    let data: &[usize] = match intrinsic {
        AmdICmp => {
            let predicate = IntPredicate::ALL.get(e.as_int(args[2])?.wrapping_sub(FIRST_INT_PREDICATE) as usize);
            return Some(ballot(predicate.map(|&predicate| e.icmp(predicate, args[0], args[1]))));
        }
        AmdFCmp => {
            let predicate = FloatPredicate::ALL.get(e.as_int(args[2])? as usize);
            return Some(ballot(predicate.map(|&predicate| e.fcmp(predicate, args[0], args[1]))));
        }
        Ballot if inst.ty != Type::I64 => return Some(e.resize(e.call_as(Ballot, Type::I64, args), inst.ty)),
        _ if inst.ty == Type::I64 && (WaveReduceUMin..=WaveReduceXor).contains(&intrinsic) => {
            return Some(reduce_qword(e, intrinsic, args[0], args[1]));
        }
        ReadFirstLane | ReadLane | Wqm | SoftWqm | StrictWwm | StrictWqm => &[0],
        WriteLane => &[0, 2],
        UpdateDpp | SetInactive => &[0, 1],
        _ => return None,
    };
    if inst.ty == Type::I32 {
        return None;
    }
    let data: Vec<_> = data.iter().map(|&position| (position, dwords(e, args[position]))).collect();
    let one_dword = |index: usize| {
        let mut args = args.clone();
        data.iter().for_each(|(position, dwords)| args[*position] = dwords[index]);
        e.call_as(intrinsic, Type::I32, &args)
    };
    Some(from_dwords(e, &(0..data[0].1.len()).map(one_dword).collect::<Parts>(), inst.ty))
}

fn reduce_qword(e: &Emit, intrinsic: Intrinsic, value: Value, strategy: Value) -> Value {
    /// The sum of 64 fields of this width fits a dword.
    const FIELD: u32 = 22;
    let reduce = |intrinsic, dword| e.call(intrinsic, &[dword, strategy]);
    let low = e.low(value);
    let high = e.high(value);
    let (unsigned, neutral) = match intrinsic {
        WaveReduceAdd => {
            let field = |start| e.and(e.low(e.lshr(value, start)), low_mask(FIELD));
            let sum = |start| e.shl(e.resize(reduce(intrinsic, field(start)), Type::I64), start);
            return e.add(e.add(sum(0), sum(FIELD)), sum(2 * FIELD));
        }
        WaveReduceUMin | WaveReduceMin => (WaveReduceUMin, u32::MAX),
        WaveReduceUMax | WaveReduceMax => (WaveReduceUMax, 0),
        _ => return e.pair(reduce(intrinsic, low), reduce(intrinsic, high)),
    };
    let best = reduce(intrinsic, high);
    e.pair(reduce(unsigned, e.select(e.icmp(IntPredicate::Eq, high, best), low, neutral)), best)
}
