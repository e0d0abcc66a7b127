//! Integers of 1 to 128 bits, held zero-extended.

use gcnsim_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic, RmwOp};

use super::{Answer, Compute, Flaw};
use crate::value::{Tag, ones, signed};

/// Whether the exact sum, difference or product differs from the wrapped one: as unsigned, and as signed.
#[inline(always)]
fn wraps(op: BinOp, width: u32, a: u128, b: u128, result: u128) -> (bool, bool) {
    let is_negative = |bits: u128| bits >> (width - 1) & 1 != 0;
    let x = signed(a, width);
    let y = signed(b, width);
    match op {
        BinOp::Add => (result < a, is_negative((a ^ result) & (b ^ result))),
        BinOp::Sub => (a < b, is_negative((a ^ b) & (a ^ result))),
        _ if width <= 64 => (a * b != result, x * y != signed(result, width)),
        _ => (a.checked_mul(b) != Some(result), x.checked_mul(y) != Some(signed(result, width))),
    }
}

#[inline(always)]
pub(super) fn binary(op: BinOp, width: u32, flags: Flags, a: u128, b: u128) -> Answer {
    let mask = ones(width);
    let a = a & mask;
    let b = b & mask;
    let breaks = |(unsigned, signed): (bool, bool)| flags.has(Flags::NUW) & unsigned | flags.has(Flags::NSW) & signed;
    let wrapping = |result: u128| (result & mask, breaks(wraps(op, width, a, b, result & mask)));
    let (bits, is_poison) = match op {
        BinOp::Add => wrapping(a.wrapping_add(b)),
        BinOp::Sub => wrapping(a.wrapping_sub(b)),
        BinOp::Mul => wrapping(a.wrapping_mul(b)),
        BinOp::And => (a & b, false),
        BinOp::Or => (a | b, flags.has(Flags::DISJOINT) && a & b != 0),
        BinOp::Xor => (a ^ b, false),
        BinOp::Shl | BinOp::LShr | BinOp::AShr => {
            // Too large a shift is poison, for which the hardware's result is as good a value as any.
            let count = b as u32 & (width.next_power_of_two() - 1);
            let (bits, is_poison) = if op == BinOp::Shl {
                let bits = a << count & mask;
                (bits, breaks((bits >> count != a, signed(bits, width) >> count != signed(a, width))))
            } else {
                let bits = if op == BinOp::LShr { a >> count } else { (signed(a, width) >> count) as u128 & mask };
                (bits, flags.has(Flags::EXACT) && a.trailing_zeros() < count)
            };
            (bits, is_poison || b >= width.into())
        }
        _ => return divide(op, width, flags, a, b),
    };
    Answer::from(bits).with(Flaw::Poison, is_poison)
}

fn divide(op: BinOp, width: u32, flags: Flags, a: u128, b: u128) -> Answer {
    let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
    if b == 0 || is_signed && a == 1 << (width - 1) && b == ones(width) {
        return Answer { bits: 0, flaw: Flaw::Undefined };
    }
    let quotient = if is_signed { (signed(a, width) / signed(b, width)) as u128 } else { a / b };
    let remainder = a.wrapping_sub(quotient.wrapping_mul(b)) & ones(width);
    let bits = if matches!(op, BinOp::UDiv | BinOp::SDiv) { quotient & ones(width) } else { remainder };
    Answer::from(bits).with(Flaw::Poison, flags.has(Flags::EXACT) && remainder != 0)
}

#[inline(always)]
pub(super) fn compare(predicate: IntPredicate, width: u32, flags: Flags, a: u128, b: u128) -> Answer {
    use IntPredicate::*;
    let bias = u128::from(predicate.is_signed()) << (width - 1);
    let x = (a ^ bias) & ones(width);
    let y = (b ^ bias) & ones(width);
    let holds = (x < y) & matches!(predicate, Ne | Ult | Ule | Slt | Sle)
        | (x == y) & matches!(predicate, Eq | Ule | Uge | Sle | Sge)
        | (x > y) & matches!(predicate, Ne | Ugt | Uge | Sgt | Sge);
    Answer::from(holds).with(Flaw::Poison, flags.has(Flags::SAMESIGN) && (x ^ y) >> (width - 1) != 0)
}

#[inline(always)]
pub(super) fn resize(op: CastOp, from: u32, to: u32, flags: Flags, a: u128) -> Answer {
    let bits = if op == CastOp::SExt { signed(a, from) as u128 } else { a } & ones(to);
    let is_poison = flags.has(Flags::NUW) && bits != a
        || flags.has(Flags::NSW) && signed(bits, to) != signed(a, from)
        || flags.has(Flags::NNEG) && signed(a, from) < 0;
    Answer::from(bits).with(Flaw::Poison, is_poison)
}

/// The flag of an intrinsic such as `sadd.with.overflow`.
pub(super) fn overflows(intrinsic: Intrinsic, width: u32, a: u128, b: u128) -> bool {
    let (op, flag) = checked(intrinsic).unwrap_or((BinOp::Add, Flags::NONE));
    binary(op, width, flag, a, b).flaw != Flaw::None
}

/// The instruction behind an intrinsic that detects overflow or saturates, and the flag that forbids that overflow.
fn checked(intrinsic: Intrinsic) -> Option<(BinOp, Flags)> {
    use Intrinsic::*;
    Some(match intrinsic {
        SAddWithOverflow | SAddSat => (BinOp::Add, Flags::NSW),
        UAddWithOverflow | UAddSat => (BinOp::Add, Flags::NUW),
        SSubWithOverflow | SSubSat => (BinOp::Sub, Flags::NSW),
        USubWithOverflow | USubSat => (BinOp::Sub, Flags::NUW),
        SMulWithOverflow => (BinOp::Mul, Flags::NSW),
        UMulWithOverflow => (BinOp::Mul, Flags::NUW),
        SShlSat => (BinOp::Shl, Flags::NSW),
        UShlSat => (BinOp::Shl, Flags::NUW),
        _ => return None,
    })
}

pub(super) fn intrinsic(intrinsic: Intrinsic, compute: &Compute, [a, b, c]: [u128; 3]) -> Option<Answer> {
    use Intrinsic::*;
    let width = compute.from;
    let x = signed(a, width);
    let y = signed(b, width);
    let lowest = 1u128 << (width - 1);
    let bits = match intrinsic {
        Abs => x.unsigned_abs(),
        SMax => x.max(y) as u128,
        SMin => x.min(y) as u128,
        UMax => a.max(b),
        UMin => a.min(b),
        SCmp => x.cmp(&y) as i128 as u128,
        UCmp => a.cmp(&b) as i128 as u128,
        Ctpop => a.count_ones().into(),
        Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Cttz => a.trailing_zeros().min(width).into(),
        Bswap => a.swap_bytes() >> (128 - width),
        Bitreverse => a.reverse_bits() >> (128 - width),
        Fshl | Fshr => {
            let count = (c % u128::from(width)) as u32;
            let left = if intrinsic == Fshl { count } else { width - count };
            a.unbounded_shl(left) | b.unbounded_shr(width - left)
        }
        PtrMask => return Some(Tag::of(a).at((a & b) as u64).into()),
        _ => {
            let (op, flag) = checked(intrinsic)?;
            let wrapped = binary(op, width, flag, a, b);
            match intrinsic {
                _ if wrapped.flaw == Flaw::None || intrinsic > UShlSat => wrapped.bits,
                USubSat => 0,
                UAddSat | UShlSat => u128::MAX,
                _ => lowest - u128::from(x >= 0),
            }
        }
    };
    let is_poison = match intrinsic {
        Abs => b != 0 && a == lowest,
        Ctlz | Cttz => b != 0 && a == 0,
        SShlSat | UShlSat => b >= width.into(),
        _ => false,
    };
    Some(Answer::from(bits & ones(compute.width)).with(Flaw::Poison, is_poison))
}

pub(super) fn atomic(op: RmwOp, width: u32, old: u128, value: u128) -> u128 {
    match op {
        RmwOp::Nand => !(old & value) & ones(width),
        RmwOp::UIncWrap if old >= value => 0,
        RmwOp::UIncWrap => old + 1,
        RmwOp::UDecWrap if old != 0 && old <= value => old - 1,
        RmwOp::USubCond => old.checked_sub(value).unwrap_or(old),
        _ => value,
    }
}
