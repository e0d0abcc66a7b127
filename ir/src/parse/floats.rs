//! Float literals, as LLVM 22 writes them and as later versions do.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use crate::Type;

/// The bits of a literal, or None if it is not a value of the type.
pub fn bits(text: &str, ty: Type) -> Option<u64> {
    match ty {
        Type::HALF => text.strip_prefix("0xH").map_or_else(|| read::<Half>(text), hexadecimal::<Half>),
        Type::BFLOAT => text.strip_prefix("0xR").map_or_else(|| read::<BFloat>(text), hexadecimal::<BFloat>),
        Type::FLOAT => read::<Single>(text),
        _ => read::<Double>(text),
    }
}

fn hexadecimal<F: Float>(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok().filter(|&bits| u128::from(bits) >> F::BITS == 0)
}

fn read<F: Float>(text: &str) -> Option<u64>
where
    Double: FloatConvert<F>,
{
    if let Some(digits) = text.strip_prefix("f0x") {
        return hexadecimal::<F>(digits).filter(|_| 4 * digits.len() == F::BITS);
    }
    if let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains('.')) {
        return narrow::<F>(hexadecimal::<Double>(digits)?);
    }
    let sign = u64::from(text.starts_with('-')) << (F::BITS - 1);
    let infinity = sign | F::INFINITY.to_bits() as u64;
    let quiet = 1 << (F::PRECISION - 2);
    let payload = |digits: &str| hexadecimal::<F>(digits.strip_suffix(')')?).filter(|&payload| payload < quiet);
    match text.trim_start_matches(['+', '-']) {
        "inf" => Some(infinity),
        "qnan" => Some(infinity | quiet),
        name if let Some(digits) = name.strip_prefix("nan(0x") => Some(infinity | quiet | payload(digits)?),
        name if let Some(digits) = name.strip_prefix("snan(0x") => {
            payload(digits).filter(|&payload| payload != 0).map(|payload| infinity | payload)
        }
        _ => {
            let rounded = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
            let is_lost = rounded.status.contains(Status::INEXACT) && !rounded.value.is_finite_non_zero();
            (!is_lost).then_some(rounded.value.to_bits() as u64)
        }
    }
}

/// The bits of a double in a format, if nothing is lost. A signalling NaN stays one.
fn narrow<To: Float>(bits: u64) -> Option<u64>
where
    Double: FloatConvert<To>,
{
    if f64::from_bits(bits).is_nan() {
        let dropped = Double::PRECISION - To::PRECISION;
        let payload = (bits & ((1 << 52) - 1)) >> dropped;
        let narrowed = (bits >> 63 << (To::BITS - 1)) | To::INFINITY.to_bits() as u64 | payload;
        return (bits.trailing_zeros() as usize >= dropped).then_some(narrowed);
    }
    let mut loses = false;
    let narrowed: To = Double::from_bits(bits.into()).convert(&mut loses).value;
    (!loses).then_some(narrowed.to_bits() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read() {
        for (text, ty, expected) in [
            ("f0x3FB8AA3B", Type::FLOAT, Some(0x3fb8_aa3b)),
            ("f0x3c00", Type::FLOAT, None),
            ("1.000000e-01", Type::FLOAT, Some(0x3dcc_cccd)),
            ("1.0e39", Type::FLOAT, None),
            ("1.0e-9", Type::HALF, None),
            ("-0x1.8p1", Type::HALF, Some(0xc200)),
            ("0x3FB999999999999A", Type::FLOAT, None),
            ("0xH3C00", Type::HALF, Some(0x3c00)),
            ("-inf", Type::HALF, Some(0xfc00)),
            ("+qnan", Type::DOUBLE, Some(0x7ff8 << 48)),
            ("-nan(0x5)", Type::FLOAT, Some(0xffc0_0005)),
            ("+snan(0x1)", Type::FLOAT, Some(0x7f80_0001)),
            ("+snan(0x0)", Type::FLOAT, None),
        ] {
            assert_eq!(bits(text, ty), expected, "{text}");
        }
    }
}
