//! The types of a buffer's elements: how they are read from text, shown and compared.

use std::fmt;
use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Minifloat, Rounding};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    /// A bfloat or a float of 8 bits, for which NumPy has no type.
    Narrow(Minifloat),
}

/// A value of such a type travels as its bits, in the low end of a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub class: Class,
    pub bytes: usize,
}

const NAMES: [&str; 11] = ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"];
const NARROW: [(&str, Minifloat, usize); 5] = [
    ("bf16", Minifloat::BF16, 2),
    ("f8e4m3", Minifloat::E4M3, 1),
    ("f8e5m2", Minifloat::E5M2, 1),
    ("f8e4m3fnuz", Minifloat::E4M3_FNUZ, 1),
    ("f8e5m2fnuz", Minifloat::E5M2_FNUZ, 1),
];

impl Element {
    pub const U8: Element = Element { class: Class::Unsigned, bytes: 1 };
    pub const U32: Element = Element { class: Class::Unsigned, bytes: 4 };

    pub fn bits(self) -> u32 {
        8 * self.bytes as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::Narrow(_))
    }

    /// The bits of each element of `data`.
    pub fn values(self, data: &[u8]) -> impl Iterator<Item = u64> {
        data.chunks(self.bytes).map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// Sets each element of `data` to the bits that `value` gives for its index.
    pub fn fill(self, data: &mut [u8], value: impl Fn(u64) -> u64) {
        fn fill<const N: usize>(data: &mut [u8], value: impl Fn(u64) -> u64) {
            for (element, index) in data.as_chunks_mut::<N>().0.iter_mut().zip(0..) {
                element.copy_from_slice(&value(index).to_le_bytes()[..N]);
            }
        }
        match self.bytes {
            1 => fill::<1>(data, value),
            2 => fill::<2>(data, value),
            4 => fill::<4>(data, value),
            _ => fill::<8>(data, value),
        }
    }

    /// The nearest value of a float type.
    #[inline]
    pub fn round(self, value: f64) -> u64 {
        match self.bytes {
            _ if let Class::Narrow(format) = self.class => format.encode(value, Rounding::NearestEven, false).into(),
            2 => half_nearest(value).to_bits().into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn widen(self, bits: u64) -> f64 {
        match self.bytes {
            _ if let Class::Narrow(format) = self.class => format.decode(bits as u32),
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn signed(self, bits: u64) -> i64 {
        (bits as i64) << (64 - self.bits()) >> (64 - self.bits())
    }

    pub fn parse(self, text: &str) -> Result<u64, String> {
        let bits = if self.is_float() { self.parse_float(text) } else { self.parse_integer(text) };
        bits.ok_or_else(|| format!("`{text}` is not a value of type {self}"))
    }

    /// A finite number that is too large for the type is refused.
    fn parse_float(self, text: &str) -> Option<u64> {
        // Straight to f32, as going through f64 would round twice.
        let bits =
            if self.bytes == 4 { text.parse::<f32>().ok()?.to_bits().into() } else { self.round(text.parse().ok()?) };
        let word = if self.widen(bits).is_nan() { "nan" } else { "inf" };
        (self.widen(bits).is_finite() || text.to_ascii_lowercase().contains(word)).then_some(bits)
    }

    /// Hex may spell the bits of a negative value.
    fn parse_integer(self, text: &str) -> Option<u64> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let magnitude = u64::from_str_radix(hex.unwrap_or(digits), if hex.is_some() { 16 } else { 10 }).ok()?;
        let value = sign * i128::from(magnitude);
        let span = 1i128 << self.bits();
        let range = match self.class {
            Class::Signed if hex.is_some() => -span / 2..span,
            Class::Signed => -span / 2..span / 2,
            _ => 0..span,
        };
        range.contains(&value).then_some(value.rem_euclid(span) as u64)
    }

    pub fn show(self, bits: u64) -> String {
        match (self.class, self.bytes) {
            (Class::Signed, _) => self.signed(bits).to_string(),
            (Class::Unsigned, _) => bits.to_string(),
            (Class::Float, 8) => format!("{:?}", self.widen(bits)),
            _ => format!("{:?}", self.widen(bits) as f32),
        }
    }

    /// The value and its bits, which tell apart what looks alike.
    pub fn show_exactly(self, bits: u64) -> String {
        format!("{} ({bits:#0width$x})", self.show(bits), width = 2 + 2 * self.bytes)
    }

    /// Whether two floats are at most `ulp` representable values apart, or both NaN. Integers must be equal.
    pub fn within(self, a: u64, b: u64, ulp: u64) -> bool {
        if !self.is_float() {
            return a == b;
        }
        let x = self.widen(a);
        let y = self.widen(b);
        if !(x.is_finite() && y.is_finite()) {
            return x == y || (x.is_nan() && y.is_nan());
        }
        let sign = 1 << (self.bits() - 1);
        let rank = |bits: u64| if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits ^ sign) };
        rank(a).abs_diff(rank(b)) <= ulp.into()
    }
}

/// `f16::from_f64` may go through `f32` and so round twice; rounding to odd first makes that harmless.
fn half_nearest(value: f64) -> f16 {
    const DROPPED: u64 = (1 << 29) - 1;
    let bits = value.to_bits();
    let sticky = u64::from(bits & DROPPED != 0) << 29;
    f16::from_f32(f64::from_bits(bits & !DROPPED | sticky) as f32)
}

impl FromStr for Element {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        if let Some(&(_, format, bytes)) = NARROW.iter().find(|narrow| narrow.0 == name) {
            return Ok(Element { class: Class::Narrow(format), bytes });
        }
        let bits = name.get(1..).and_then(|bits| bits.parse::<usize>().ok()).filter(|_| NAMES.contains(&name));
        let unknown = || {
            let all = [&NAMES[..], &NARROW.map(|narrow| narrow.0)].concat().join(", ");
            Diagnostic::new(format!("unknown type `{name}`")).help(format!("the types are {all}"))
        };
        let class = match name.bytes().next() {
            Some(b'i') => Class::Signed,
            Some(b'u') => Class::Unsigned,
            _ => Class::Float,
        };
        Ok(Element { class, bytes: bits.ok_or_else(unknown)? / 8 })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let letter = match self.class {
            Class::Signed => 'i',
            Class::Unsigned => 'u',
            Class::Float => 'f',
            Class::Narrow(format) => {
                return f.write_str(NARROW.iter().find(|it| it.1 == format).map_or("?", |it| it.0));
            }
        };
        write!(f, "{letter}{}", self.bits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, text: &str) -> Option<u64> {
        name.parse::<Element>().unwrap().parse(text).ok()
    }

    #[test]
    fn integers_must_fit() {
        assert_eq!(parse("i8", "-128"), Some(0x80));
        assert_eq!(parse("i8", "0xff"), Some(0xff));
        assert_eq!(parse("u64", "18446744073709551615"), Some(u64::MAX));
        for (name, text) in [("i8", "128"), ("i8", "-129"), ("u8", "-1"), ("u8", "0x100"), ("i32", "1.5"), ("i32", "")]
        {
            assert_eq!(parse(name, text), None, "{name}:{text}");
        }
    }

    #[test]
    fn floats_round_once() {
        assert_eq!(parse("f32", "1.00000005960464477540"), Some(0x3f80_0001));
        assert_eq!(parse("f16", "1.00048828126"), Some(0x3c01));
        assert_eq!(parse("f16", "-inf"), Some(0xfc00));
        assert_eq!(parse("f16", "70000"), None);
        assert_eq!(parse("bf16", "1.00390626"), Some(0x3f81));
        assert_eq!(
            ["448", "500", "inf", "nan"].map(|text| parse("f8e4m3", text)),
            [Some(0x7e), None, None, Some(0x7f)]
        );
        assert_eq!(parse("f8e4m3fnuz", "-240"), Some(0xff));
    }

    #[test]
    fn distance_in_ulp_crosses_zero_but_not_infinity() {
        let float: Element = "f32".parse().unwrap();
        assert!(float.within(0x8000_0001, 1, 2) && !float.within(0x8000_0001, 1, 1));
        assert!(!float.within(0x7f7f_ffff, 0x7f80_0000, 5));
        assert!(float.within(0x7fc0_0000, 0xffc0_0001, 0));
    }
}
