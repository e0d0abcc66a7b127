//! The float formats of at most 32 bits, to and from `f64`, which holds all their values exactly.

use crate::{Element, Features, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Minifloat {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    specials: Specials,
    /// The code of the largest finite number.
    largest: u32,
    /// The magnitude of an infinity, and the code of a NaN that is no magnitude above the largest. Or else all ones.
    infinity: u32,
    lone_nan: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The top exponent has the infinities and NaNs.
    Ieee,
    /// The largest magnitude is a NaN.
    LastIsNan,
    /// What would be -0 is the one NaN.
    SignIsNan,
    None,
}

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    NearestEven,
    /// This fraction of the last place, over 2^32, is added to the magnitude, and the sum is cut.
    Stochastic(u32),
}

impl Element {
    /// `None` for integers and `f64`.
    pub fn format(self, cpu: Processor) -> Option<Minifloat> {
        let is_ocp = cpu.has(Features::OCP_FP8);
        Some(match self {
            Element::F32 | Element::Xf32 => Minifloat::new(8, 23, 127, Specials::Ieee),
            Element::F16 => Minifloat::new(5, 10, 15, Specials::Ieee),
            Element::Bf16 => Minifloat::BF16,
            Element::Fp8 if is_ocp => Minifloat::E4M3,
            Element::Bf8 if is_ocp => Minifloat::E5M2,
            Element::Fp8 => Minifloat::E4M3_FNUZ,
            Element::Bf8 => Minifloat::E5M2_FNUZ,
            Element::Fp6 => Minifloat::new(2, 3, 1, Specials::None),
            Element::Bf6 => Minifloat::new(3, 2, 3, Specials::None),
            Element::Fp4 => Minifloat::new(2, 1, 1, Specials::None),
            Element::F64 | Element::I8 | Element::I32 => return None,
        })
    }
}

/// `exponent` must be that of a normal `f64`.
#[inline(always)]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits((exponent.wrapping_add(1023) as u64) << 52)
}

impl Minifloat {
    pub const BF16: Minifloat = Minifloat::new(8, 7, 127, Specials::Ieee);
    pub const E4M3: Minifloat = Minifloat::new(4, 3, 7, Specials::LastIsNan);
    pub const E5M2: Minifloat = Minifloat::new(5, 2, 15, Specials::Ieee);
    pub const E4M3_FNUZ: Minifloat = Minifloat::new(4, 3, 8, Specials::SignIsNan);
    pub const E5M2_FNUZ: Minifloat = Minifloat::new(5, 2, 16, Specials::SignIsNan);

    const fn new(exponent_bits: u32, fraction_bits: u32, bias: i32, specials: Specials) -> Minifloat {
        let sign = 1 << (exponent_bits + fraction_bits);
        let (largest, infinity, lone_nan) = match specials {
            Specials::Ieee => (sign - (1 << fraction_bits) - 1, sign - (1 << fraction_bits), u32::MAX),
            Specials::LastIsNan => (sign - 2, u32::MAX, u32::MAX),
            Specials::SignIsNan => (sign - 1, u32::MAX, sign),
            Specials::None => (sign - 1, u32::MAX, u32::MAX),
        };
        Minifloat { exponent_bits, fraction_bits, bias, specials, largest, infinity, lone_nan }
    }

    #[inline(always)]
    fn sign(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline(always)]
    pub fn is_finite(self, code: u32) -> bool {
        (code & (self.sign() - 1) <= self.largest) & (code & (self.sign() | (self.sign() - 1)) != self.lone_nan)
    }

    /// A finite number's magnitude as an integer and a power of two, and whether it is negative.
    #[inline(always)]
    pub fn parts(self, code: u32) -> (i32, i32, bool) {
        let hidden = 1 << self.fraction_bits;
        let magnitude = code & (self.sign() - 1);
        let significand = magnitude & (hidden - 1) | magnitude.min(hidden) & hidden;
        (significand as i32, self.exponent(code) - self.fraction_bits as i32, code & self.sign() != 0)
    }

    /// That of a denormal is the least normal number's. Bits above the format's are ignored.
    #[inline(always)]
    pub fn exponent(self, code: u32) -> i32 {
        (((code & (self.sign() - 1)) >> self.fraction_bits) as i32).max(1) - self.bias
    }

    /// Bits above the format's are ignored. It has no branches, so that a loop over lanes vectorises.
    #[inline(always)]
    pub fn decode(self, code: u32) -> f64 {
        let (significand, exponent, is_negative) = self.parts(code);
        let finite = (f64::from(significand) * power_of_two(exponent)).to_bits();
        let special = if code & (self.sign() - 1) == self.infinity { f64::INFINITY } else { f64::NAN }.to_bits();
        f64::from_bits(if self.is_finite(code) { finite } else { special } | (u64::from(is_negative) << 63))
    }

    /// What is too large becomes the largest number if it `saturates` or the format has nothing else; otherwise an
    /// infinity, or where there is none a NaN.
    pub fn encode(self, value: f64, rounding: Rounding, saturates: bool) -> u32 {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        let (overflow, nan) = match self.specials {
            Specials::Ieee => (sign | (self.largest + 1), sign | (self.largest + 1) | (1 << (self.fraction_bits - 1))),
            Specials::LastIsNan => (sign | (self.sign() - 1), sign | (self.sign() - 1)),
            Specials::SignIsNan => (self.sign(), self.sign()),
            Specials::None => (sign | self.largest, sign | self.largest),
        };
        if value.is_nan() {
            return nan;
        }
        let least = 1 - self.bias;
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least, 512);
        let units = value.abs() * power_of_two(self.fraction_bits as i32 - exponent);
        let rounded = match rounding {
            Rounding::NearestEven => units.round_ties_even(),
            Rounding::Stochastic(seed) => {
                units.floor() + f64::from(units.fract() >= 1.0 - f64::from(seed) * power_of_two(-32))
            }
        };
        // A carry out of the fraction raises the exponent.
        match (((exponent - least) as u64) << self.fraction_bits).saturating_add(rounded as u64) {
            0 if self.specials == Specials::SignIsNan => 0,
            magnitude if magnitude <= self.largest.into() => sign | magnitude as u32,
            _ if saturates => sign | self.largest,
            _ => overflow,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_published_range_and_every_code_comes_back() {
        let [old, new] = [Processor::GFX942, Processor::GFX950];
        for (element, cpu, least, largest) in [
            (Element::Fp8, old, power_of_two(-10), 240.0),
            (Element::Bf8, old, power_of_two(-17), 57344.0),
            (Element::Fp8, new, power_of_two(-9), 448.0),
            (Element::Bf8, new, power_of_two(-16), 57344.0),
            (Element::Fp6, new, 0.125, 7.5),
            (Element::Bf6, new, 0.0625, 28.0),
            (Element::Fp4, new, 0.5, 6.0),
            (Element::F16, new, power_of_two(-24), 65504.0),
        ] {
            let format = element.format(cpu).unwrap();
            assert_eq!((format.decode(1), format.decode(format.largest)), (least, largest), "{element:?}");
            for code in (0..1 << element.bits()).filter(|&code| !format.decode(code).is_nan()) {
                assert_eq!(format.encode(format.decode(code), Rounding::NearestEven, false), code, "{element:?}");
            }
        }
    }

    #[test]
    fn ties_go_to_even_and_overflow_goes_by_the_format() {
        let nearest = |format: Minifloat, value, saturates| format.encode(value, Rounding::NearestEven, saturates);
        assert_eq!([1.0625, 1.1875, 464.0].map(|value| nearest(Minifloat::E4M3, value, false)), [0x38, 0x3a, 0x7e]);
        assert_eq!([false, true].map(|saturates| nearest(Minifloat::E4M3, -465.0, saturates)), [0xff, 0xfe]);
        assert_eq!([false, true].map(|saturates| nearest(Minifloat::E5M2, 1e6, saturates)), [0x7c, 0x7b]);
        assert_eq!([1e6, -1e-9].map(|value| nearest(Minifloat::E4M3_FNUZ, value, false)), [0x80, 0]);
        let seeded = |seed| Minifloat::E4M3.encode(1.03125, Rounding::Stochastic(seed), false);
        assert_eq!([seeded(0xbfff_ffff), seeded(0xc000_0000)], [0x38, 0x39]);
    }
}
