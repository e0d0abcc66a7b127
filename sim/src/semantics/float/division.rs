//! The helpers around a Newton-Raphson division.
//!
//! `div_scale` moves operands away from both ends of the exponent range, `div_fmas` makes the last correction and
//! moves the quotient back in the same rounding, and `div_fixup` supplies the special cases. Together with a
//! reciprocal and a few fused steps they give the exactly rounded quotient.

use super::{Float, Mode};

/// The exponent by which operands are scaled.
fn scale_step<F: Float>() -> i32 {
    if F::FRACTION_BITS == 52 { 128 } else { 64 }
}

/// The exponents by which to scale the denominator and the numerator.
fn scales<F: Float>(denominator: F, numerator: F) -> (i32, i32) {
    let step = scale_step::<F>();
    let min_normal = F::from_raw(F::MIN_NORMAL).widen();
    let tiny_reciprocal = denominator.widen().abs() * min_normal > 1.0;
    let tiny_quotient = (numerator.widen() / denominator.widen()).abs() <= min_normal;
    match () {
        () if numerator.exponent() - denominator.exponent() >= (F::BIAS + 1) / 4 * 3 => (step, 0),
        () if denominator.is_denormal() => (step, step),
        () if tiny_reciprocal && tiny_quotient => (-step, 0),
        () if tiny_reciprocal => (-step, -step),
        () if tiny_quotient => (0, step),
        () if numerator.exponent() <= F::FRACTION_BITS as i32 + 1 => (step, step),
        () => (0, 0),
    }
}

impl Mode {
    /// Whether both operands are so far from the ends of the range that `div_scale` does nothing.
    #[inline(always)]
    pub fn needs_no_scaling<F: Float>(denominator: F, numerator: F) -> bool {
        let is_moderate = |value: F| (value.exponent() - F::BIAS).abs() < (F::BIAS + 1) / 8 * 3;
        is_moderate(denominator) & is_moderate(numerator)
    }

    /// `value`, which is one of the two operands, scaled; and whether the quotient has to be scaled back.
    pub fn div_scale<F: Float>(self, value: F, denominator: F, numerator: F) -> (F, bool) {
        let [value, denominator, numerator] = [value, denominator, numerator].map(|operand| self.input(operand));
        if denominator.is_zero() || numerator.is_zero() {
            return (F::invalid(), false);
        }
        let (below, above) = scales(denominator, numerator);
        let scale = match () {
            () if below == above || value == denominator => below,
            () if value == numerator => above,
            () => 0,
        };
        (self.ldexp(value, scale), below != above)
    }

    /// The addend is the quotient so far, and its size tells which way it was scaled.
    pub fn div_fmas<F: Float>(self, a: F, b: F, c: F, scaled: bool) -> F {
        let mode = self.keeping_denormals();
        let scale = if c.exponent() > F::BIAS { scale_step::<F>() } else { -scale_step::<F>() };
        self.output(if scaled {
            mode.operate([a, b, c], |_| mode.scaled_fma(a, b, c, scale))
        } else {
            mode.fma(a, b, c)
        })
    }

    pub fn div_fixup<F: Float>(self, quotient: F, denominator: F, numerator: F) -> F {
        let [quotient, below, above] = [quotient, denominator, numerator].map(|operand| self.input(operand));
        let signed = |magnitude| F::from_raw(below.sign() ^ above.sign() | magnitude);
        let beyond_range = |exponent| self.ldexp(signed(F::power_of_two(0).raw()), exponent);
        match () {
            () if above.is_nan() => above.quieted(),
            () if below.is_nan() => below.quieted(),
            () if below.is_zero() && above.is_zero() || below.is_infinite() && above.is_infinite() => F::invalid(),
            () if below.is_zero() || above.is_infinite() => signed(F::INFINITY),
            () if below.is_infinite() || above.is_zero() => signed(0),
            () if above.exponent() - below.exponent() < -F::BIAS - F::FRACTION_BITS as i32 => beyond_range(i32::MIN),
            () if !quotient.is_finite() => beyond_range(i32::MAX),
            () => self.output(signed(quotient.magnitude())),
        }
    }
}
