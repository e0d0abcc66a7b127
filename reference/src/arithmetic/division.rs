//! The intrinsics with which libraries build an exact division and an exact reduction of angles.

use std::sync::LazyLock;

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::float::Format;

fn bias(format: Format) -> i32 {
    format.exponent(format.infinity()) / 2
}

/// The power of two by which operands are moved away from the ends of the range.
fn step(format: Format) -> i32 {
    2 * format.width as i32
}

/// One of the two operands, scaled; and whether the quotient will have to be scaled back.
pub(super) fn scale(format: Format, numerator: u128, denominator: u128, of_numerator: bool) -> (u128, bool) {
    let above = format.value(numerator);
    let below = format.value(denominator);
    let step = step(format);
    if above == 0.0 || below == 0.0 {
        return (format.invalid(), false);
    }
    let least_normal = format.value(1 << format.fraction_bits());
    let quotient_vanishes = (above / below).abs() <= least_normal;
    let reciprocal_vanishes = below.abs() * least_normal > 1.0;
    let (of_above, of_below) = match (quotient_vanishes, reciprocal_vanishes) {
        _ if format.exponent(numerator) - format.exponent(denominator) >= (bias(format) + 1) * 3 / 4 => (0, step),
        _ if format.exponent(denominator) == 0 => (step, step),
        (true, true) => (0, -step),
        (false, true) => (-step, -step),
        (true, false) => (step, 0),
        _ if format.exponent(numerator) <= format.fraction_bits() as i32 + 1 => (step, step),
        _ => (0, 0),
    };
    let (operand, exponent) = if of_numerator { (numerator, of_above) } else { (denominator, of_below) };
    (format.ldexp(operand, exponent), of_above != of_below)
}

/// `a * b + c`, scaled back in the direction that the size of `c` shows, and rounded once.
pub(super) fn scaled_fma(format: Format, a: u128, b: u128, c: u128) -> u128 {
    let exponent = if format.exponent(c) > bias(format) { step(format) } else { -step(format) };
    let quad = |bits| -> Quad {
        Double::from_bits(format.flushing(false).value(bits).to_bits().into()).convert(&mut false).value
    };
    // Truncating and marking the last bit keeps what the second rounding needs.
    let sum = quad(a).mul_add_r(quad(b), quad(c), Round::TowardZero);
    let scaled =
        Quad::from_bits(sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT))).scalbn(exponent);
    match format.width {
        _ if scaled.is_nan() => format.nan(&[a, b, c]),
        32 => format
            .round(f32::from_bits(FloatConvert::<Single>::convert(scaled, &mut false).value.to_bits() as u32).into()),
        _ => format.round(f64::from_bits(FloatConvert::<Double>::convert(scaled, &mut false).value.to_bits() as u64)),
    }
}

/// The quotient as it was worked out, unless the operands make it a special case.
pub(super) fn fix_up(format: Format, quotient: u128, denominator: u128, numerator: u128) -> u128 {
    let above = format.value(numerator);
    let below = format.value(denominator);
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    if is_special(above) || is_special(below) {
        return format.binary(gcnsim_ir::BinOp::FDiv, numerator, denominator);
    }
    let magnitude = match format.value(quotient).abs() {
        _ if format.exponent(denominator) - format.exponent(numerator)
            > bias(format) + format.fraction_bits() as i32 =>
        {
            0.0
        }
        magnitude if magnitude.is_nan() => f64::INFINITY,
        magnitude => magnitude,
    };
    format.round(magnitude) | (numerator ^ denominator) & format.sign()
}

/// The fraction bits of 2/pi that the hardware holds.
static TWO_OVER_PI: LazyLock<Vec<bool>> = LazyLock::new(|| {
    // Fixed point, highest word first. pi/2 = 1 + 1/3 (1 + 2/5 (1 + 3/7 (...))), and each term adds a bit.
    let mut half_pi = [0u64; 42];
    for term in (1..32 * half_pi.len() as u64).rev() {
        let mut carry = 0;
        let mut rest = 0;
        for word in half_pi.iter_mut().rev() {
            (*word, carry) = ((*word * term + carry) % (1 << 32), (*word * term + carry) >> 32);
        }
        for word in &mut half_pi {
            (*word, rest) = ((rest << 32 | *word) / (2 * term + 1), (rest << 32 | *word) % (2 * term + 1));
        }
        half_pi[0] += 1;
    }
    let mut remainder = [0u64; 42];
    remainder[0] = 1;
    let mut next_bit = || {
        let combine = |remainder: &mut [u64; 42], f: &dyn Fn(usize, i64) -> i64| {
            remainder.iter_mut().enumerate().rev().fold(0, |carry, (index, word)| {
                let sum = f(index, *word as i64) + carry;
                *word = u64::from(sum as u32);
                sum >> 32
            });
        };
        combine(&mut remainder, &|_, word| 2 * word);
        let bit = remainder >= half_pi;
        combine(&mut remainder, &|index, word| word - i64::from(bit) * half_pi[index] as i64);
        bit
    };
    (0..1201).map(|_| next_bit()).collect()
});

/// `trig.preop`: 53 bits of 2/pi, at their own weight, from where they begin to matter for this angle.
pub(super) fn two_over_pi(format: Format, angle: u128, segment: u32) -> u128 {
    let exponent = format.exponent(angle);
    let first = 53 * (segment % 32) as i32 + (exponent - 1077).max(0);
    let weight = |index: i32| -index - 1 + if exponent >= 1968 { 128 } else { 0 };
    let set =
        (first..first + 53).filter(|&index| TWO_OVER_PI.get(index as usize) == Some(&true) && weight(index) >= -1074);
    format.round(set.fold(0.0, |sum, index| sum + libm::scalbn(1.0, weight(index))))
}
