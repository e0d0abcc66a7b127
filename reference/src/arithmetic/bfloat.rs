//! Rounding to `bfloat`.

use gcnsim_ir::Flags;

use super::{Answer, Compute, Flaw, Freedom};
use crate::value::signed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bfloat {
    /// From a `float` or a `double`.
    FromFloat,
    FromSigned,
    FromUnsigned,
    /// Of three floats that bfloats hold.
    Fma,
}

/// `value` is no NaN. `rest` has the sign of what a double could not hold of it.
pub(super) fn round(value: f64, rest: f64) -> u128 {
    let unit = libm::scalbn(1.0, libm::ilogb(value).clamp(-126, 128) - 7);
    let units = value / unit;
    let whole = match (units - units.floor() == 0.5, rest) {
        (true, rest) if rest > 0.0 => units.ceil(),
        (true, rest) if rest < 0.0 => units.floor(),
        _ => units.round_ties_even(),
    };
    (((whole * unit).copysign(value) as f32).to_bits() >> 16).into()
}

fn from_integer(magnitude: u128, is_negative: bool) -> u128 {
    let dropped = (128 - magnitude.leading_zeros()).saturating_sub(32);
    let sticky = u128::from(magnitude & ((1 << dropped) - 1) != 0);
    let value = libm::scalbn(((magnitude >> dropped) | sticky) as f64, dropped as i32);
    round(if is_negative { -value } else { value }, 0.0)
}

pub(super) fn evaluate(how: Bfloat, compute: &Compute, [a, b, c]: [u128; 3]) -> Answer {
    let single = compute.mode.format(32);
    let number = signed(a, compute.from);
    let (value, rest, nan) = match how {
        Bfloat::FromSigned => return from_integer(number.unsigned_abs(), number < 0).into(),
        Bfloat::FromUnsigned => {
            return Answer::from(from_integer(a, false))
                .with(Flaw::Poison, compute.flags.has(Flags::NNEG) && number < 0);
        }
        Bfloat::FromFloat => {
            let format = compute.mode.format(compute.from).keeping_denormals();
            (format.value(a), 0.0, format.convert(single, a))
        }
        Bfloat::Fma => {
            let product = single.value(a) * single.value(b);
            let addend = single.value(c);
            let sum = product + addend;
            // Where the sum is inexact and on a tie, the addend is all that was lost.
            (sum, if sum == product { addend } else { 0.0 }, single.nan(&[a, b, c]))
        }
    };
    let is_foreign = compute.latitude.freedom != Freedom::None;
    let bits = if value.is_nan() { nan >> 16 } else { round(value, rest) };
    let is_tiny = value != 0.0 && value.abs() < f32::MIN_POSITIVE.into();
    let flushes = single.flush.inputs || single.flush.outputs;
    let is_float_itself = how == Bfloat::FromFloat && compute.from == 32;
    let is_open = (value.is_nan() && (is_foreign || how == Bfloat::Fma))
        || (is_tiny && flushes && (is_foreign || !is_float_itself))
        || (is_foreign && value == 0.0 && compute.flags.has(Flags::NSZ));
    let is_excluded = (compute.flags.has(Flags::NNAN) && value.is_nan())
        || (compute.flags.has(Flags::NINF) && bits & 0x7fff == 0x7f80);
    Answer::from(bits).with(Flaw::Unspecified, is_open).with(Flaw::Poison, is_excluded)
}
