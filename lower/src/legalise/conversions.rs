//! Conversions between numbers, each rounded once, in terms of those between dwords, floats and doubles.

use gcnsim_ir::CastOp::*;
use gcnsim_ir::*;

use super::integers::leading_zeros;
use crate::utils::bits::{Parts, from_dwords};
use crate::utils::emit::{Emit, low_mask};

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    let to = inst.ty;
    match inst.op {
        Op::Cast { op, value } => match (op, e.ty(value), to) {
            (FpExt, Type::HALF, Type::DOUBLE) | (FpToSi | FpToUi, Type::HALF, _) => {
                Some(e.cast(op, e.cast(FpExt, value, Type::FLOAT), to))
            }
            (FpTrunc, Type::DOUBLE, Type::HALF) => Some(e.cast(FpTrunc, round_to_odd(e, value), to)),
            // An integer that a float must round is beyond every half.
            (SiToFp | UiToFp, _, Type::HALF) => Some(e.cast(FpTrunc, e.cast(op, value, Type::FLOAT), to)),
            (SiToFp | UiToFp, from, _) if from != Type::I32 => Some(to_float(e, value, to, op == SiToFp)),
            (FpToSi | FpToUi, ..) if to != Type::I32 => Some(to_integer(e, value, to, op == FpToSi)),
            _ => None,
        },
        Op::Intrinsic { intrinsic, ref args } => match intrinsic {
            Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => {
                Some(saturate(e, args[0], to, intrinsic == Intrinsic::FpToSiSat))
            }
            Intrinsic::LRound | Intrinsic::LLRound => Some(e.cast(FpToSi, e.call(Intrinsic::Round, args), to)),
            Intrinsic::LRint | Intrinsic::LLRint => Some(e.cast(FpToSi, e.call(Intrinsic::Rint, args), to)),
            _ => None,
        },
        _ => None,
    }
}

/// The float next to a double whose last bit is set, unless one equals it. Rounding that again is as good as once.
pub(super) fn round_to_odd(e: &Emit, double: Value) -> Value {
    let nearest = e.cast(FpTrunc, double, Type::FLOAT);
    let back = e.cast(FpExt, nearest, Type::DOUBLE);
    let bits = e.to_bits(nearest);
    let overshot = e.fcmp(FloatPredicate::Ogt, e.fabs(back), e.fabs(double));
    let inexact = e.fcmp(FloatPredicate::One, back, double);
    e.bits_as(e.or(e.sub(bits, e.low(overshot)), e.low(inexact)), Type::FLOAT)
}

fn to_float(e: &Emit, value: Value, to: Type, signed: bool) -> Value {
    let op = if signed { SiToFp } else { UiToFp };
    let bits = e.bits(value).next_power_of_two().max(32);
    let value = e.extend(value, e.int_type(bits), signed);
    if bits == 32 {
        return e.cast(op, value, to);
    }
    if bits == 64 && to == Type::DOUBLE {
        return e.fma(e.cast(op, e.high(value), to), 2f64.powi(32), e.cast(UiToFp, e.low(value), to));
    }
    if signed {
        let magnitude = to_float(e, e.negate_if(value, e.sign_mask(value)), to, false);
        return e.select(e.icmp(IntPredicate::Slt, value, 0), e.fneg(magnitude), magnitude);
    }
    // The leading bits are converted; of the rest it only matters whether any is set.
    let kept = e.int_type(e.type_bits(to));
    let dropped = bits - e.type_bits(to);
    let shift = leading_zeros(e, e.resize(e.lshr(value, e.type_bits(to)), e.int_type(dropped)));
    let normal = e.shl(value, e.resize(shift, e.ty(value)));
    let sticky = e.icmp(IntPredicate::Ne, e.resize(normal, e.int_type(dropped)), 0);
    let leading = e.or(e.resize(e.lshr(normal, dropped), kept), e.resize(sticky, kept));
    e.call(Intrinsic::Ldexp, &[e.cast(UiToFp, leading, to), e.sub(e.i32(dropped), e.low(shift))])
}

/// Takes off one dword at a time, from the top. Every step is exact.
fn to_integer(e: &Emit, value: Value, to: Type, signed: bool) -> Value {
    let bits = e.type_bits(to);
    if bits < 32 {
        return e.resize(e.cast(FpToSi, value, Type::I32), to);
    }
    let mut rest = if signed { e.fabs(value) } else { value };
    let mut dwords = Parts::new();
    for index in (1..bits.div_ceil(32)).rev() {
        let weight = 2f64.powi(32 * index as i32);
        if weight > if e.ty(value) == Type::FLOAT { f32::MAX.into() } else { f64::MAX } {
            dwords.insert(0, e.i32(0));
            continue;
        }
        let dword = e.cast(FpToUi, e.fmul(rest, weight.recip()), Type::I32);
        rest = e.fma(e.cast(UiToFp, dword, e.ty(value)), -weight, rest);
        dwords.insert(0, dword);
    }
    dwords.insert(0, e.cast(FpToUi, rest, Type::I32));
    let magnitude = from_dwords(e, &dwords, to);
    if signed { e.negate_if(magnitude, e.resize_signed(e.sign_mask(e.to_bits(value)), to)) } else { magnitude }
}

fn saturate(e: &Emit, value: Value, to: Type, signed: bool) -> Value {
    let value = if e.ty(value) == Type::HALF { e.cast(FpExt, value, Type::FLOAT) } else { value };
    let magnitude_bits = e.type_bits(to) - u32::from(signed);
    let bound = 2f64.powi(magnitude_bits as i32);
    let largest = low_mask(magnitude_bits);
    let plain = e.cast(if signed { FpToSi } else { FpToUi }, value, to);
    let capped = e.unless(plain, e.fcmp(FloatPredicate::Oge, value, bound), largest);
    if !signed {
        return e.unless(capped, e.fcmp(FloatPredicate::Ult, value, 0.0), 0);
    }
    let capped = e.unless(capped, e.fcmp(FloatPredicate::Olt, value, -bound), !largest);
    e.unless(capped, e.fcmp(FloatPredicate::Uno, value, value), 0)
}
