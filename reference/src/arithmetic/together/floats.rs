//! Floats and doubles. The host's NaNs are never used, so a lane that makes one is unusual.

use gcnsim_ir::{BinOp, CastOp, Intrinsic};

use super::{Word, Work};
use crate::arithmetic::{Compute, Operation};
use crate::value::Mask;

macro_rules! of_one_width {
    ($name:ident, $float:ty, $bits:ty, $other:ty) => {
        fn $name(compute: &Compute, work: Work) -> Mask {
            type F = $float;
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            let flush = compute.mode.format(<$bits>::BITS).flush;
            let flushed = |flushes: bool| {
                let kept = if flushes { SIGN } else { <$bits>::MAX };
                move |x: F| if x.to_bits() & F::INFINITY.to_bits() == 0 { F::from_bits(x.to_bits() & kept) } else { x }
            };
            let input = flushed(flush.inputs);
            let output = flushed(flush.outputs);
            let result = move |x: F| (output(x), x.is_nan());
            // Where it takes and gives normal numbers, no mode matters.
            let rounded = |a: F, value: f64| (value as F, !(a.is_normal() & (value as F).is_normal()));
            let wide = |a: F| f64::from(a);
            match compute.operation {
                Operation::Binary(BinOp::FAdd) => work.binary(move |a, b| result(input(a) + input(b))),
                Operation::Binary(BinOp::FSub) => work.binary(move |a, b| result(input(a) - input(b))),
                Operation::Binary(BinOp::FMul) => work.binary(move |a, b| result(input(a) * input(b))),
                Operation::Binary(BinOp::FDiv) => work.binary(move |a, b| result(input(a) / input(b))),
                Operation::FNeg => work.unary(|a: $bits| (a ^ SIGN, false)),
                Operation::FCmp(predicate) => {
                    let [if_equal, if_greater, if_less] = [1, 2, 4].map(|bit| predicate as u8 & bit != 0);
                    work.binary(move |a, b| {
                        let (x, y) = (input(a), input(b));
                        (((x == y) & if_equal) | ((x > y) & if_greater) | ((x < y) & if_less), x.is_nan() | y.is_nan())
                    })
                }
                Operation::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)) if compute.width == 32 => {
                    let least = if op == CastOp::FpToSi { -2e9 } else { 0.0 };
                    work.unary(move |a: F| (a as i32 as u32, !(least..2e9).contains(&a)))
                }
                Operation::Cast(CastOp::FpExt | CastOp::FpTrunc) if compute.width == 8 * size_of::<$other>() as u32 => {
                    work.unary(|a: F| (a as $other, !((a as f32).is_normal() | (a == 0.0))))
                }
                Operation::Intrinsic(intrinsic) => match intrinsic {
                    Intrinsic::Fma | Intrinsic::FMulAdd => {
                        work.ternary(move |a, b, c| result(input(a).mul_add(input(b), input(c))))
                    }
                    Intrinsic::Fabs => work.unary(|a: $bits| (a & !SIGN, false)),
                    Intrinsic::Copysign => work.binary(|a: $bits, b: $bits| ((a & !SIGN) | (b & SIGN), false)),
                    Intrinsic::Sqrt => work.unary(move |a| result(input(a).sqrt())),
                    Intrinsic::Rcp => work.unary(move |a| rounded(a, wide(a).recip())),
                    Intrinsic::Rsq => work.unary(move |a| rounded(a, wide(a).sqrt().recip())),
                    Intrinsic::AmdSqrt => work.unary(move |a| rounded(a, wide(a).sqrt())),
                    Intrinsic::Exp2 | Intrinsic::AmdExp2 => work.unary(move |a| rounded(a, libm::exp2(wide(a)))),
                    Intrinsic::Log2 | Intrinsic::AmdLog => work.unary(move |a| rounded(a, libm::log2(wide(a)))),
                    Intrinsic::Ldexp => work.binary(move |a: F, exponent: u32| {
                        let biased = exponent.wrapping_add(1023);
                        let (value, is_unusual) = rounded(a, wide(a) * f64::from_bits(u64::from(biased) << 52));
                        (value, is_unusual | !(1..2047).contains(&biased))
                    }),
                    Intrinsic::IsFpClass | Intrinsic::Class => work.binary(|a: F, classes: u32| {
                        (classes & if a < 0.0 { 1 << 3 } else { 1 << 8 } != 0, !a.is_normal())
                    }),
                    Intrinsic::Floor => work.unary(move |a| result(input(a).floor())),
                    Intrinsic::Trunc => work.unary(move |a| result(input(a).trunc())),
                    Intrinsic::Rint | Intrinsic::RoundEven => work.unary(move |a| result(input(a).round_ties_even())),
                    Intrinsic::MinNum | Intrinsic::MaxNum => {
                        let is_max = intrinsic == Intrinsic::MaxNum;
                        work.binary(move |a, b| {
                            let (x, y) = (input(a), input(b));
                            let are_both_zeros = (x == y) & (x.raw() != y.raw());
                            (if (x > y) == is_max { x } else { y }, x.is_nan() | y.is_nan() | are_both_zeros)
                        })
                    }
                    _ => work.one_by_one(compute),
                },
                _ => work.one_by_one(compute),
            }
        }
    };
}

of_one_width!(singles, f32, u32, f64);
of_one_width!(doubles, f64, u64, f32);

pub(super) fn compute(compute: &Compute, work: Work) -> Mask {
    match (compute.operation, compute.from) {
        // What is not negative means the same with a sign and without.
        (Operation::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), from @ ..=32) if matches!(compute.width, 32 | 64) => {
            let pad = if op == CastOp::UiToFp && !compute.flags.has(gcnsim_ir::Flags::NNEG) { 0 } else { 32 - from };
            match compute.width {
                32 => work.unary(move |a: u32| (a as i32 as f32, ((a << pad) as i32) < 0)),
                _ => work.unary(move |a: u32| (f64::from(a as i32), ((a << pad) as i32) < 0)),
            }
        }
        (_, 32) => singles(compute, work),
        (_, 64) => doubles(compute, work),
        _ => work.one_by_one(compute),
    }
}
