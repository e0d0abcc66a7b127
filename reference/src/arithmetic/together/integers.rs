//! Integers of up to 64 bits, and pointers. A narrow one is shifted to the top of its word where its sign matters.

use gcnsim_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};

use super::{Word, Work};
use crate::arithmetic::{Compute, Operation};
use crate::value::Mask;

macro_rules! of_one_width {
    ($name:ident, $unsigned:ty, $signed:ty, $wide_unsigned:ty, $wide_signed:ty) => {
        fn $name(compute: &Compute, work: Work) -> Mask {
            type U = $unsigned;
            type S = $signed;
            let Compute { from: width, flags, .. } = *compute;
            let pad = U::BITS - width;
            let all = U::MAX >> pad;
            let top = move |bits: U| (bits << pad) as S;
            let extended = move |bits: U| top(bits) >> pad;
            let [nuw, nsw, exact] = [Flags::NUW, Flags::NSW, Flags::EXACT].map(|flag| flags.has(flag));
            let count_of = move |bits: U| (bits as u32 % U::BITS, bits >= U::from(width));
            match compute.operation {
                Operation::Binary(BinOp::Add) => work.binary(move |a: U, b: U| {
                    let sum = a.wrapping_add(b) & all;
                    (sum, (nuw & (sum < a)) | (nsw & (top((a ^ sum) & (b ^ sum)) < 0)))
                }),
                Operation::Binary(BinOp::Sub) => work.binary(move |a: U, b: U| {
                    let difference = a.wrapping_sub(b) & all;
                    (difference, (nuw & (a < b)) | (nsw & (top((a ^ b) & (a ^ difference)) < 0)))
                }),
                Operation::Binary(BinOp::Mul) if !nuw && !nsw => {
                    work.binary(move |a: U, b: U| (a.wrapping_mul(b) & all, false))
                }
                Operation::Binary(BinOp::Mul) => work.binary(move |a: U, b: U| {
                    let product = a.wrapping_mul(b) & all;
                    let unsigned =
                        <$wide_unsigned>::from(a) * <$wide_unsigned>::from(b) != <$wide_unsigned>::from(product);
                    let whole = <$wide_signed>::from(extended(a)) * <$wide_signed>::from(extended(b));
                    (product, (nuw & unsigned) | (nsw & (whole != <$wide_signed>::from(extended(product)))))
                }),
                Operation::Binary(BinOp::And) => work.binary(|a: U, b: U| (a & b, false)),
                Operation::Binary(BinOp::Xor) => work.binary(|a: U, b: U| (a ^ b, false)),
                Operation::Binary(BinOp::Or) => {
                    let is_disjoint = flags.has(Flags::DISJOINT);
                    work.binary(move |a: U, b: U| (a | b, is_disjoint & (a & b != 0)))
                }
                Operation::Binary(BinOp::Shl) => work.binary(move |a: U, b: U| {
                    let (count, is_too_far) = count_of(b);
                    let bits = (a << count) & all;
                    (bits, is_too_far | (nuw & (bits >> count != a)) | (nsw & (extended(bits) >> count != extended(a))))
                }),
                Operation::Binary(BinOp::LShr) => work.binary(move |a: U, b: U| {
                    let (count, is_too_far) = count_of(b);
                    (a >> count, is_too_far | (exact & (a >> count << count != a)))
                }),
                Operation::Binary(BinOp::AShr) => work.binary(move |a: U, b: U| {
                    let (count, is_too_far) = count_of(b);
                    ((extended(a) >> count) as U & all, is_too_far | (exact & (a >> count << count != a)))
                }),
                // Where neither is negative, the signed operations are the unsigned ones.
                Operation::Binary(op @ (BinOp::UDiv | BinOp::URem | BinOp::SDiv | BinOp::SRem)) => {
                    let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
                    let gives_quotient = matches!(op, BinOp::UDiv | BinOp::SDiv);
                    work.binary(move |a: U, b: U| {
                        let (quotient, remainder) = (a / b.max(1), a % b.max(1));
                        let is_unusual = (b == 0) | (is_signed & (top(a | b) < 0)) | (exact & (remainder != 0));
                        (if gives_quotient { quotient } else { remainder }, is_unusual)
                    })
                }
                Operation::ICmp(predicate) => {
                    use IntPredicate::*;
                    let bias = U::from(predicate.is_signed()) << (width - 1);
                    let if_less = matches!(predicate, Ne | Ult | Ule | Slt | Sle);
                    let if_equal = matches!(predicate, Eq | Ule | Uge | Sle | Sge);
                    let if_greater = matches!(predicate, Ne | Ugt | Uge | Sgt | Sge);
                    let is_same_sign = flags.has(Flags::SAMESIGN);
                    work.binary(move |a: U, b: U| {
                        let (x, y) = ((a ^ bias) & all, (b ^ bias) & all);
                        let holds = ((x < y) & if_less) | ((x == y) & if_equal) | ((x > y) & if_greater);
                        (holds, is_same_sign & (top(a ^ b) < 0))
                    })
                }
                Operation::Intrinsic(it @ (Intrinsic::SMax | Intrinsic::SMin | Intrinsic::UMax | Intrinsic::UMin)) => {
                    let bias = U::from(matches!(it, Intrinsic::SMax | Intrinsic::SMin)) << (width - 1);
                    let order = if matches!(it, Intrinsic::SMax | Intrinsic::UMax) { bias } else { !bias };
                    work.binary(move |a: U, b: U| ((a ^ order).max(b ^ order) ^ order, false))
                }
                Operation::Intrinsic(Intrinsic::Abs) => {
                    work.unary(move |a: U| (extended(a).unsigned_abs(), top(a) == S::MIN))
                }
                Operation::Intrinsic(Intrinsic::Ctpop) => work.unary(|a: U| (a.count_ones(), false)),
                Operation::Intrinsic(Intrinsic::Ctlz) => work.unary(move |a: U| ((a << pad).leading_zeros(), a == 0)),
                Operation::Intrinsic(Intrinsic::Fshl) if pad == 0 => work.ternary(|a: U, b: U, count: u32| {
                    ((a << (count % U::BITS)) | (b >> 1 >> (!count % U::BITS)), false)
                }),
                Operation::Intrinsic(Intrinsic::Fshr) if pad == 0 => work.ternary(|a: U, b: U, count: u32| {
                    ((a << 1 << (!count % U::BITS)) | (b >> (count % U::BITS)), false)
                }),
                _ => work.one_by_one(compute),
            }
        }
    };
}

of_one_width!(narrow, u32, i32, u64, i64);
of_one_width!(wide, u64, i64, u128, i128);

#[inline(always)]
fn signed(bits: u64, width: u32) -> i64 {
    let sign = 1 << (width - 1);
    (bits ^ sign).wrapping_sub(sign) as i64
}

fn resize<From: Word, To: Word>(compute: &Compute, op: CastOp, work: Work) -> Mask {
    let Compute { from, width, flags, .. } = *compute;
    let all = u64::MAX >> (64 - width);
    let sign = u64::from(op == CastOp::SExt) << (from - 1);
    let resized = move |a: From| (a.raw() ^ sign).wrapping_sub(sign) & all;
    let [nuw, nsw, nneg] = [Flags::NUW, Flags::NSW, Flags::NNEG].map(|flag| flags.has(flag));
    if !(nuw || nsw || nneg) {
        return work.unary(move |a| (To::from_raw(resized(a)), false));
    }
    work.unary(move |a: From| {
        let (bits, number) = (resized(a), signed(a.raw(), from));
        (
            To::from_raw(bits),
            (nuw & (bits != a.raw())) | (nsw & (signed(bits, width) != number)) | (nneg & (number < 0)),
        )
    })
}

fn offset<Index: Word, Address: Word>(index_width: u32, scale: u32, work: Work) -> Mask {
    Work { keeps_tag: true, ..work }.binary(move |address: Address, index: Index| {
        let bytes = (signed(index.raw(), index_width) as u64).wrapping_mul(scale.into());
        (Address::from_raw(address.raw().wrapping_add(bytes)), false)
    })
}

pub(super) fn compute(compute: &Compute, work: Work) -> Mask {
    let Compute { from, width, .. } = *compute;
    match (compute.operation, from > 32, width > 32) {
        (Operation::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)), is_wide, gives_wide) => {
            match (is_wide, gives_wide) {
                (false, false) => resize::<u32, u32>(compute, op, work),
                (false, true) => resize::<u32, u64>(compute, op, work),
                (true, false) => resize::<u64, u32>(compute, op, work),
                (true, true) => resize::<u64, u64>(compute, op, work),
            }
        }
        (Operation::Offset(scale), false, _) if width == 32 => offset::<u32, u32>(from, scale, work),
        (Operation::Offset(scale), true, _) if width == 32 => offset::<u64, u32>(from, scale, work),
        (Operation::Offset(scale), false, _) if width == 64 => offset::<u32, u64>(from, scale, work),
        (Operation::Offset(scale), true, _) if width == 64 => offset::<u64, u64>(from, scale, work),
        (_, false, _) => narrow(compute, work),
        (_, true, _) => wide(compute, work),
    }
}
