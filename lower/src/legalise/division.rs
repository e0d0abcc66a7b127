//! Integer division, which the chip lacks: by a constant it is a multiplication, else an estimate that is corrected.

use gcnsim_ir::IntPredicate::*;
use gcnsim_ir::*;

use super::integers::{product_high, signed_product_high};
use crate::utils::emit::Emit;

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    use BinOp::{SDiv, SRem, UDiv, URem};
    let Op::Binary { op: op @ (UDiv | SDiv | URem | SRem), lhs, rhs } = inst.op else { return None };
    let signed = matches!(op, SDiv | SRem);
    let wide = e.int_type(e.bits(lhs).next_power_of_two().max(32));
    let known = if signed { e.raw().as_signed(rhs).map(i128::unsigned_abs) } else { e.as_int(rhs) };
    let [x, y] = [lhs, rhs].map(|value| e.extend(value, wide, signed));
    let constant = e.raw().as_signed(rhs).filter(|divisor| divisor.unsigned_abs() > 1);
    if signed
        && e.type_bits(wide) <= 64
        && let Some(divisor) = constant
    {
        let quotient = signed_by_constant(e, x, divisor.unsigned_abs());
        let result = match op {
            SDiv if divisor < 0 => e.neg(quotient),
            SDiv => quotient,
            _ => e.sub(x, e.mul(quotient, divisor.unsigned_abs())),
        };
        return Some(e.resize(result, inst.ty));
    }
    let [x_sign, y_sign] = [x, y].map(|value| if signed { e.sign_mask(value) } else { e.like(value, 0) });
    let x = e.negate_if(x, x_sign);
    let y = e.negate_if(y, y_sign);
    let (quotient, remainder) = match (known, wide) {
        (Some(divisor), _) if divisor.is_power_of_two() => (e.lshr(x, divisor.ilog2()), e.and(x, divisor - 1)),
        (Some(divisor @ 1..), Type::I32 | Type::I64) => {
            let quotient = by_constant(e, x, divisor);
            (quotient, e.sub(x, e.mul(quotient, divisor)))
        }
        (_, Type::I32) => by_dword(e, x, y),
        (_, Type::I64) => by_qword(e, x, y),
        _ => bit_by_bit(e, x, y),
    };
    let result = match op {
        UDiv | SDiv => e.negate_if(quotient, e.xor(x_sign, y_sign)),
        _ => e.negate_if(remainder, x_sign),
    };
    Some(e.resize(result, inst.ty))
}

/// Granlund and Montgomery's method. The divisor is no power of two.
fn by_constant(e: &Emit, x: Value, divisor: u128) -> Value {
    let bits = e.bits(x);
    let shift = divisor.ilog2();
    let scale = 1u128 << (bits + shift);
    let factor = scale.div_ceil(divisor);
    if factor * divisor - scale <= 1 << shift {
        return e.lshr(product_high(e, x, e.like(x, factor)), shift);
    }
    // The factor needs one bit more than a word has; that bit's share is added apart.
    let factor = (((2 << shift) - divisor) << bits) / divisor + 1;
    let partial = product_high(e, x, e.like(x, factor));
    e.lshr(e.add(e.lshr(e.sub(x, partial), 1), partial), shift)
}

/// The same for a signed dividend, rounding towards zero. The divisor is at least 2.
fn signed_by_constant(e: &Emit, x: Value, divisor: u128) -> Value {
    let bits = e.bits(x);
    let shift = divisor.ilog2();
    if divisor.is_power_of_two() {
        return e.ashr(e.add(x, e.lshr(e.sign_mask(x), bits - shift)), shift);
    }
    // The factor has its top bit set, so as a signed number it is 2^bits too small; adding `x` makes that good.
    let factor = e.like(x, (1u128 << (bits + shift)) / divisor + 1);
    let floor = e.ashr(e.add(signed_product_high(e, x, factor), x), shift);
    e.sub(floor, e.sign_mask(x))
}

/// Takes the divisor off once more, if it fits.
fn correct(e: &Emit, (quotient, remainder): (Value, Value), y: Value) -> (Value, Value) {
    let fits = e.icmp(Uge, remainder, y);
    (e.select(fits, e.add(quotient, 1), quotient), e.select(fits, e.sub(remainder, y), remainder))
}

/// Rodeheffer's method: a float reciprocal that errs low and one Newton step leave the quotient at most 2 short.
fn by_dword(e: &Emit, x: Value, y: Value) -> (Value, Value) {
    let reciprocal = e.call(Intrinsic::Rcp, &[e.cast(CastOp::UiToFp, y, Type::FLOAT)]);
    let inverse = e.cast(CastOp::FpToUi, e.fmul(reciprocal, 2f64.powi(32) - 512.0), Type::I32);
    let inverse = e.add(inverse, product_high(e, inverse, e.mul(e.neg(y), inverse)));
    let quotient = product_high(e, x, inverse);
    correct(e, correct(e, (quotient, e.sub(x, e.mul(quotient, y))), y), y)
}

/// Four roundings cannot make up the 2^-50 by which the reciprocal is low, so each estimate is low, by under 2^-49 of
/// itself and its fraction. The second one divides what the first left, and leaves the quotient at most 1 short.
fn by_qword(e: &Emit, x: Value, y: Value) -> (Value, Value) {
    let double = |value| e.cast(CastOp::UiToFp, value, Type::DOUBLE);
    let inverse = e.binary(BinOp::FDiv, e.constant(Type::DOUBLE, 1.0 - 2f64.powi(-50)), double(y));
    let estimate = |value, ty| e.resize(e.cast(CastOp::FpToUi, e.fmul(double(value), inverse), ty), Type::I64);
    let first = estimate(x, Type::I64);
    let left = e.sub(x, e.mul(first, y));
    let second = estimate(left, Type::I32);
    correct(e, (e.add(first, second), e.sub(left, e.mul(second, y))), y)
}

/// The quotient's bits enter the word that the dividend's bits leave.
fn bit_by_bit(e: &Emit, x: Value, y: Value) -> (Value, Value) {
    let bits = e.bits(x);
    let [quotient, remainder, _] = e.repeat([x, e.like(x, 0), e.i32(bits)], |[word, remainder, left]| {
        let remainder = e.or(e.shl(remainder, 1), e.lshr(word, bits - 1));
        let (word, remainder) = correct(e, (e.shl(word, 1), remainder), y);
        let left = e.sub(left, 1);
        ([word, remainder, left], e.icmp(Ne, left, 0))
    });
    (quotient, remainder)
}
