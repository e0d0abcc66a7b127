//! Fast paths in the host's own arithmetic, without branches, so that they vectorise.
//!
//! Each gives the bits of its meaning in [`Mode`] when that rounds to nearest, or else a NaN, which sends the
//! instruction to the meaning itself.

use std::f64::consts::{LN_2, LOG2_E, TAU};

use super::{Float, Mode};

#[inline(always)]
pub(crate) fn nan_if<F: Float>(condition: bool, value: F) -> F {
    if condition { F::invalid() } else { value }
}

/// Equal numbers have the same bits, but for the sign of a zero.
#[inline(always)]
pub(crate) fn min<F: Float>(a: F, b: F) -> F {
    let one_way = if a < b { a } else { b };
    let other_way = if b < a { b } else { a };
    F::from_raw(one_way.raw() | other_way.raw())
}

#[inline(always)]
pub(crate) fn max<F: Float>(a: F, b: F) -> F {
    let negated = |value: F| F::from_raw(value.raw() ^ F::SIGN);
    negated(min(negated(a), negated(b)))
}

#[inline(always)]
pub(crate) fn med3<F: Float>(a: F, b: F, c: F) -> F {
    max(min(a, b), min(max(a, b), c))
}

/// The fraction, rounded toward zero. Only that of a number between -1 and 0 can be inexact.
#[inline(always)]
pub(crate) fn truncated_fract(value: f32) -> f32 {
    let floor = value.floor();
    let nearest = value - floor;
    // Where it is inexact it lies in [0.5, 1], and so this sum is exact.
    let is_too_large = nearest + floor > value;
    nan_if(nearest == 1.0, f32::from_bits(nearest.to_bits().wrapping_sub(is_too_large.into())))
}

#[inline(always)]
pub(crate) fn ldexp<F: Float>(value: F, exponent: i32) -> F {
    let limited = exponent.clamp(1 - F::BIAS, F::BIAS);
    nan_if(limited != exponent, value * F::power_of_two(limited))
}

#[inline(always)]
pub(crate) fn significand(value: f32) -> f32 {
    let scaled = f32::from_bits(value.to_bits() & 0x807f_ffff | 0.5f32.to_bits());
    if value == 0.0 { value } else { nan_if(!value.is_normal(), scaled) }
}

/// An integer cannot be a NaN, so this one is right for every value.
#[inline(always)]
pub(crate) fn exponent(value: f32) -> i32 {
    let wide = ((value.widen().to_bits() >> 52) & 0x7ff) as i32;
    if wide == 0 || wide == 0x7ff { 0 } else { wide - 1022 }
}

#[inline(always)]
pub(crate) fn div_scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    (nan_if(!Mode::needs_no_scaling(denominator, numerator), value), false)
}

#[inline(always)]
pub(crate) fn div_fixup<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let is_ordinary = Mode::needs_no_scaling(denominator, numerator) & quotient.is_finite();
    nan_if(!is_ordinary, F::from_raw(denominator.sign() ^ numerator.sign() | quotient.magnitude()))
}

/// The whole part of the magnitude, saturated; 0 for a NaN. Rust's own cast does not vectorise.
#[inline(always)]
fn whole_part(value: f32) -> u32 {
    let digits = (value.to_bits() << 8) | (1 << 31);
    match 158 - value.exponent() {
        _ if value.is_nan() => 0,
        ..0 => u32::MAX,
        shift => digits.unbounded_shr(shift as u32),
    }
}

#[inline(always)]
pub(crate) fn to_u32(value: f32) -> u32 {
    if value.is_sign_negative() { 0 } else { whole_part(value) }
}

#[inline(always)]
pub(crate) fn to_i32(value: f32) -> i32 {
    let whole = whole_part(value);
    (if value.is_sign_negative() { whole.min(1 << 31).wrapping_neg() } else { whole.min(i32::MAX as u32) }) as i32
}

/// The `f32` nearest to a value that is known to 44 bits, unless that is too close to a tie to tell.
#[inline(always)]
fn decided(estimate: f64) -> f32 {
    const TIE: u32 = 1 << 28;
    const DOUBT: u32 = 1 << 9;
    let lost = estimate.to_bits() as u32 % (2 * TIE);
    nan_if(lost.wrapping_sub(TIE - DOUBT) < 2 * DOUBT, estimate as f32)
}

#[inline(always)]
fn is_positive_normal(value: f32) -> bool {
    (f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits()).contains(&value.to_bits())
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    let mut index = N - 1;
    while index > 0 {
        index -= 1;
        sum = sum * x + coefficients[index];
    }
    sum
}

/// The coefficients `ratio^k / (first + k * step)!`.
const fn taylor<const N: usize>(first: usize, step: usize, ratio: f64) -> [f64; N] {
    let mut coefficients = [1.0; N];
    let mut k = 1;
    while k < N {
        let mut coefficient = coefficients[k - 1] * ratio;
        let mut factor = first + (k - 1) * step;
        while factor < first + k * step {
            factor += 1;
            coefficient /= factor as f64;
        }
        coefficients[k] = coefficient;
        k += 1;
    }
    coefficients
}

#[inline(always)]
pub(crate) fn reciprocal_root(value: f32) -> f32 {
    // Halving the exponent gives 5 bits, two Newton steps 17, and one step of third order in `f64` the rest.
    let step = |root: f32| root * (1.5 - 0.5 * (value * root * root));
    let root = step(step(f32::from_bits(0x5f37_5a86 - (value.magnitude() as u32 >> 1)))).widen();
    let error = 1.0 - value.widen() * root * root;
    let result = decided(root + root * error * (0.5 + 0.375 * error));
    if value == 0.0 { f32::INFINITY.copysign(value) } else { nan_if(!is_positive_normal(value), result) }
}

/// A result that would be denormal is flushed anyway, unless it rounds up to the smallest normal, which none does.
#[inline(always)]
pub(crate) fn exp2(value: f32) -> f32 {
    /// Adding it rounds to an integer, which is then the low bits of the sum.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let x = value.clamp(-200.0, 200.0).widen();
    let shifted = x + ROUNDER;
    let power = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let estimate = polynomial(x - (shifted - ROUNDER), const { taylor::<13>(0, 1, LN_2) }) * power;
    if value < -127.0 { 0.0 } else { decided(estimate) }
}

#[inline(always)]
pub(crate) fn log2(value: f32) -> f32 {
    const SERIES: [f64; 10] = {
        let mut series = [0.0; 10];
        let mut k = 0;
        while k < series.len() {
            series[k] = 2.0 * LOG2_E / (2 * k + 1) as f64;
            k += 1;
        }
        series
    };
    // The significand is taken between the square roots of a half and of two.
    let exponent = value.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let significand = f32::from_bits(value.to_bits().wrapping_sub((exponent << 23) as u32)).widen();
    let s = (significand - 1.0) / (significand + 1.0);
    let estimate = f64::from(exponent) + s * polynomial(s * s, SERIES);
    nan_if(!is_positive_normal(value), decided(estimate))
}

/// Of an angle of at most a quarter turn.
#[inline(always)]
fn small_sine(turns: f64) -> f32 {
    let x = TAU * turns;
    decided(x * polynomial(x * x, const { taylor::<10>(1, 2, -1.0) }))
}

/// Where generations differ, or the result may be denormal.
#[inline(always)]
fn is_awkward_angle(turns: f32) -> bool {
    (turns.abs() > 256.0) | turns.is_subnormal()
}

#[inline(always)]
pub(crate) fn sine(turns: f32) -> f32 {
    nan_if(is_awkward_angle(turns), small_sine(super::approximate::folded_for_sine(turns.widen())))
}

#[inline(always)]
pub(crate) fn cosine(turns: f32) -> f32 {
    nan_if(is_awkward_angle(turns), small_sine(super::approximate::folded_for_cosine(turns.widen())))
}

#[cfg(test)]
mod tests {
    use super::super::approximate;
    use super::*;
    use crate::host::lanes::Lane;

    #[test]
    fn approximations_give_the_exact_bits_and_seldom_decline() {
        type Pair = (fn(f32) -> f32, fn(f64) -> f64);
        let pairs: [Pair; 6] = [
            (reciprocal_root, approximate::reciprocal_root),
            (f32::sqrt, f64::sqrt),
            (exp2, libm::exp2),
            (log2, libm::log2),
            (sine, approximate::sine),
            (cosine, approximate::cosine),
        ];
        for (place, (fast_path, meaning)) in pairs.into_iter().enumerate() {
            let mut declined = 0;
            for value in (0..=u32::MAX).step_by(65_521).chain((0x3c00_0000..0x4380_0000).step_by(2039)) {
                let value = f32::from_bits(value).flushed();
                let quick = fast_path(value).flushed();
                let exact = Mode(0).through_f64(value, meaning);
                assert!(quick.is_nan() || quick.to_bits() == exact.to_bits(), "function {place} of {value:e}");
                declined += u32::from(quick.is_nan() && (1e-30..256.0).contains(&value));
            }
            assert!(declined < 20, "function {place} declined {declined} ordinary values");
        }
    }
}
