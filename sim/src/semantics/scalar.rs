//! Scalar arithmetic. A `bool` argument is SCC, and so is a `bool` beside the result.

use gcnsim_isa::Op::*;
use gcnsim_isa::{Compare, Format, Number, Op, Predicate, Traits};

use super::operands::{Arguments, Results};
use super::{field, found, signed_field};
use crate::host::lanes::{Lane, LaneShape};
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp, Source};
use crate::state::wave::{Wave, slot};

#[inline(always)]
fn apply<I: Arguments, O: Results>(wave: &mut Wave, op: &MicroOp, function: impl Fn(I) -> O) -> Flow {
    let read = |place: usize| match I::SHAPES[place] {
        LaneShape::Narrow => op.src[place].dword(wave, 0).into(),
        LaneShape::Wide => op.src[place].qword(wave),
        LaneShape::Bit => wave.scc.into(),
        LaneShape::Absent | LaneShape::Index => 0,
    };
    let (value, flag) = function(I::from_raw([read(0), read(1), read(2), read(3)])).parts();
    match O::Value::SHAPE {
        LaneShape::Narrow => wave.set_scalar(op.sdst, value.raw() as u32),
        LaneShape::Wide => wave.set_pair(op.sdst, value.raw()),
        _ => {}
    }
    if O::HAS_FLAG {
        wave.scc = flag;
    }
    Flow::Next
}

macro_rules! scalar {
    (|$($name:ident: $type:ty),*| $body:expr) => {
        |wave, op, _| apply(wave, op, |($($name,)*): ($($type,)*)| $body)
    };
}

/// SCC tells whether the result is not zero.
macro_rules! tested {
    (|$($name:ident: $type:ty),*| $body:expr) => {
        scalar!(|$($name: $type),*| {
            let result = $body;
            (result, result != 0)
        })
    };
}

/// Only SCC is written.
macro_rules! condition {
    (|$($name:ident: $type:ty),*| $body:expr) => { scalar!(|$($name: $type),*| ((), $body)) };
}

/// Sets EXEC and SCC. The destination gets the old EXEC, or with `new` the new one.
macro_rules! with_exec {
    ($saved:ident, |$a:ident, $exec:ident| $body:expr) => {
        |wave, op, _| {
            let $a = op.src[0].qword(wave);
            let $exec = wave.exec();
            let new = $body;
            wave.set_pair(op.sdst, with_exec!(@$saved $exec, new));
            wave.set_pair(slot::EXEC, new);
            wave.scc = new != 0;
            Flow::Next
        }
    };
    (@old $old:ident, $new:ident) => { $old };
    (@new $old:ident, $new:ident) => { $new };
}

pub(super) fn translate(op: &mut MicroOp) -> Option<Handler> {
    let instruction = *op.instruction();
    let row = instruction.info();
    let mut next = row.source_count();
    if row.format() == Format::Sopk && (row.compare.is_some() || row.dst.is_some()) {
        op.src[next] = Source::constant((instruction.imm as u32).into());
        next += 1;
    }
    if row.is(Traits::READS_DST) {
        op.src[next] = Source::scalar(op.sdst);
    }
    match row.compare {
        Some(compare) => comparison(compare),
        None => [moves, arithmetic, logic, bits, masks].into_iter().find_map(|group| group(instruction.op)),
    }
}

fn comparison(compare: Compare) -> Option<Handler> {
    fn of<T: Lane + Ord>(predicate: Predicate) -> Option<Handler> {
        Some(match predicate {
            Predicate::Eq => condition!(|a: T, b: T| a == b),
            Predicate::Lg => condition!(|a: T, b: T| a != b),
            Predicate::Lt => condition!(|a: T, b: T| a < b),
            Predicate::Le => condition!(|a: T, b: T| a <= b),
            Predicate::Gt => condition!(|a: T, b: T| a > b),
            Predicate::Ge => condition!(|a: T, b: T| a >= b),
            _ => return None,
        })
    }
    match (compare.number, compare.bits) {
        (Number::Signed, _) => of::<i32>(compare.predicate),
        (_, 32) => of::<u32>(compare.predicate),
        _ => of::<u64>(compare.predicate),
    }
}

fn moves(op: Op) -> Option<Handler> {
    Some(match op {
        SMovB32 | SMovkI32 => scalar!(|a: u32| a),
        SMovB64 | SGetpcB64 => scalar!(|a: u64| a),
        SCselectB32 | SCmovB32 | SCmovkI32 => scalar!(|a: u32, b: u32, scc: bool| if scc { a } else { b }),
        SCselectB64 | SCmovB64 => scalar!(|a: u64, b: u64, scc: bool| if scc { a } else { b }),
        SMovrelsB32 => move_relative::<1, true>,
        SMovrelsB64 => move_relative::<2, true>,
        SMovreldB32 => move_relative::<1, false>,
        SMovreldB64 => move_relative::<2, false>,
        SSextI32I8 => scalar!(|a: u32| i32::from(a as i8)),
        SSextI32I16 => scalar!(|a: i16| i32::from(a)),
        SPackLlB32B16 => scalar!(|a: u16, b: u16| [a, b]),
        SPackLhB32B16 => scalar!(|a: u16, b: [u16; 2]| [a, b[1]]),
        SPackHhB32B16 => scalar!(|a: [u16; 2], b: [u16; 2]| [a[1], b[1]]),
        _ => return None,
    })
}

/// A source past the registers reads `s0`, and a result there is dropped.
fn move_relative<const DWORDS: u8, const SOURCE: bool>(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let moved = |first: u8| {
        let slot = u8::try_from(wave.m0()).ok()?.checked_add(first)?;
        (usize::from(slot) + usize::from(DWORDS) <= slot::REGISTERS).then_some(slot)
    };
    let (value, to) = match SOURCE {
        true => (wave.pair(moved(op.src[0].slot).unwrap_or(0)), op.sdst),
        false => (op.src[0].qword(wave), moved(op.sdst).unwrap_or(slot::DISCARD)),
    };
    match DWORDS {
        1 => wave.set_scalar(to, value as u32),
        _ => wave.set_pair(to, value),
    }
    Flow::Next
}

fn shift_and_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << shift) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

fn arithmetic(op: Op) -> Option<Handler> {
    Some(match op {
        SAddU32 => scalar!(|a: u32, b: u32| a.overflowing_add(b)),
        SSubU32 => scalar!(|a: u32, b: u32| a.overflowing_sub(b)),
        SAddI32 | SAddkI32 => scalar!(|a: i32, b: i32| a.overflowing_add(b)),
        SSubI32 => scalar!(|a: i32, b: i32| a.overflowing_sub(b)),
        SAddcU32 => scalar!(|a: u32, b: u32, scc: bool| a.carrying_add(b, scc)),
        SSubbU32 => scalar!(|a: u32, b: u32, scc: bool| a.borrowing_sub(b, scc)),
        SMinI32 => scalar!(|a: i32, b: i32| (a.min(b), a < b)),
        SMinU32 => scalar!(|a: u32, b: u32| (a.min(b), a < b)),
        SMaxI32 => scalar!(|a: i32, b: i32| (a.max(b), a > b)),
        SMaxU32 => scalar!(|a: u32, b: u32| (a.max(b), a > b)),
        SMulI32 | SMulkI32 => scalar!(|a: u32, b: u32| a.wrapping_mul(b)),
        SMulHiU32 => scalar!(|a: u32, b: u32| a.carrying_mul(b, 0).1),
        SMulHiI32 => scalar!(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        SAbsI32 => tested!(|a: i32| a.wrapping_abs()),
        SAbsdiffI32 => tested!(|a: i32, b: i32| a.wrapping_sub(b).wrapping_abs()),
        SLshl1AddU32 => scalar!(|a: u32, b: u32| shift_and_add(a, 1, b)),
        SLshl2AddU32 => scalar!(|a: u32, b: u32| shift_and_add(a, 2, b)),
        SLshl3AddU32 => scalar!(|a: u32, b: u32| shift_and_add(a, 3, b)),
        SLshl4AddU32 => scalar!(|a: u32, b: u32| shift_and_add(a, 4, b)),
        _ => return None,
    })
}

fn logic(op: Op) -> Option<Handler> {
    macro_rules! three_forms {
        ($($narrow:ident $wide:ident $saveexec:ident |$a:ident, $b:ident| $body:expr;)*) => {
            match op {
                $(
                    $narrow => tested!(|$a: u32, $b: u32| $body),
                    $wide => tested!(|$a: u64, $b: u64| $body),
                    $saveexec => with_exec!(old, |$a, $b| $body),
                )*
                SNotB32 => tested!(|a: u32| !a),
                SNotB64 => tested!(|a: u64| !a),
                SAndn1SaveexecB64 => with_exec!(old, |a, exec| !a & exec),
                SOrn1SaveexecB64 => with_exec!(old, |a, exec| !a | exec),
                SAndn1WrexecB64 => with_exec!(new, |a, exec| !a & exec),
                SAndn2WrexecB64 => with_exec!(new, |a, exec| a & !exec),
                _ => return None,
            }
        };
    }
    Some(three_forms! {
        SAndB32 SAndB64 SAndSaveexecB64 |a, b| a & b;
        SOrB32 SOrB64 SOrSaveexecB64 |a, b| a | b;
        SXorB32 SXorB64 SXorSaveexecB64 |a, b| a ^ b;
        SAndn2B32 SAndn2B64 SAndn2SaveexecB64 |a, b| a & !b;
        SOrn2B32 SOrn2B64 SOrn2SaveexecB64 |a, b| a | !b;
        SNandB32 SNandB64 SNandSaveexecB64 |a, b| !(a & b);
        SNorB32 SNorB64 SNorSaveexecB64 |a, b| !(a | b);
        SXnorB32 SXnorB64 SXnorSaveexecB64 |a, b| !(a ^ b);
    })
}

fn bits(op: Op) -> Option<Handler> {
    Some(match op {
        SLshlB32 => tested!(|a: u32, b: u32| a.wrapping_shl(b)),
        SLshlB64 => tested!(|a: u64, b: u32| a.wrapping_shl(b)),
        SLshrB32 => tested!(|a: u32, b: u32| a.wrapping_shr(b)),
        SLshrB64 => tested!(|a: u64, b: u32| a.wrapping_shr(b)),
        SAshrI32 => tested!(|a: i32, b: u32| a.wrapping_shr(b)),
        SAshrI64 => tested!(|a: i64, b: u32| a.wrapping_shr(b)),
        SBfmB32 => scalar!(|a: u32, b: u32| (1u32.wrapping_shl(a) - 1).wrapping_shl(b)),
        SBfmB64 => scalar!(|a: u32, b: u32| (1u64.wrapping_shl(a) - 1).wrapping_shl(b)),
        SBfeU32 => tested!(|a: u32, b: u32| field(a, b % 32, field(b, 16, 7))),
        SBfeI32 => tested!(|a: i32, b: u32| signed_field(a, b % 32, field(b, 16, 7))),
        SBfeU64 => tested!(|a: u64, b: u32| a.wrapping_shr(b) & !u64::MAX.unbounded_shl(field(b, 16, 7))),
        SBfeI64 => tested!(|a: i64, b: u32| {
            let unused = 64u32.saturating_sub(field(b, 16, 7));
            a.wrapping_shr(b).unbounded_shl(unused).unbounded_shr(unused)
        }),
        SBrevB32 => scalar!(|a: u32| a.reverse_bits()),
        SBrevB64 => scalar!(|a: u64| a.reverse_bits()),
        SBcnt0I32B32 => tested!(|a: u32| a.count_zeros()),
        SBcnt0I32B64 => tested!(|a: u64| a.count_zeros()),
        SBcnt1I32B32 => tested!(|a: u32| a.count_ones()),
        SBcnt1I32B64 => tested!(|a: u64| a.count_ones()),
        SFf0I32B32 => scalar!(|a: u32| found(a.trailing_ones(), 32)),
        SFf0I32B64 => scalar!(|a: u64| found(a.trailing_ones(), 64)),
        SFf1I32B32 => scalar!(|a: u32| found(a.trailing_zeros(), 32)),
        SFf1I32B64 => scalar!(|a: u64| found(a.trailing_zeros(), 64)),
        SFlbitI32B32 => scalar!(|a: u32| found(a.leading_zeros(), 32)),
        SFlbitI32B64 => scalar!(|a: u64| found(a.leading_zeros(), 64)),
        SFlbitI32 => scalar!(|a: i32| found((a ^ (a >> 31)).leading_zeros(), 32)),
        SFlbitI32I64 => scalar!(|a: i64| found((a ^ (a >> 63)).leading_zeros(), 64)),
        SBitset0B32 => scalar!(|bit: u32, old: u32| old & !1u32.wrapping_shl(bit)),
        SBitset0B64 => scalar!(|bit: u32, old: u64| old & !1u64.wrapping_shl(bit)),
        SBitset1B32 => scalar!(|bit: u32, old: u32| old | 1u32.wrapping_shl(bit)),
        SBitset1B64 => scalar!(|bit: u32, old: u64| old | 1u64.wrapping_shl(bit)),
        SBitcmp0B32 => condition!(|a: u32, bit: u32| a.wrapping_shr(bit) & 1 == 0),
        SBitcmp0B64 => condition!(|a: u64, bit: u32| a.wrapping_shr(bit) & 1 == 0),
        SBitcmp1B32 => condition!(|a: u32, bit: u32| a.wrapping_shr(bit) & 1 != 0),
        SBitcmp1B64 => condition!(|a: u64, bit: u32| a.wrapping_shr(bit) & 1 != 0),
        _ => return None,
    })
}

/// A bit for each group of four that has any.
fn quads(mask: u64) -> u64 {
    (0..16).map(|quad| u64::from((mask >> (4 * quad)) & 15 != 0) << quad).sum()
}

/// Each bit `times` over.
fn replicate(mask: u64, times: u32) -> u64 {
    (0..64 / times).map(|bit| (((mask >> bit) & 1) * ((1 << times) - 1)) << (times * bit)).sum()
}

fn masks(op: Op) -> Option<Handler> {
    Some(match op {
        SWqmB32 => tested!(|a: u32| replicate(quads(a.into()), 4) as u32),
        SWqmB64 => tested!(|a: u64| replicate(quads(a), 4)),
        SQuadmaskB32 => tested!(|a: u32| quads(a.into()) as u32),
        SQuadmaskB64 => tested!(|a: u64| quads(a)),
        SBitreplicateB64B32 => scalar!(|a: u32| replicate(a.into(), 2)),
        _ => return None,
    })
}
