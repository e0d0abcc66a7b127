//! The float formats of CDNA's matrices and conversions, from their definitions: a code's value, and a search for it.

use gcnsim_isa::{Element, Features};

#[derive(Clone, Copy, Debug)]
pub struct Narrow {
    bits: u32,
    fraction: u32,
    bias: i32,
    /// The magnitude of the largest finite number, as a code.
    largest: u64,
    has_infinity: bool,
    /// Its only NaN is where -0 would be.
    has_one_zero: bool,
}

impl Narrow {
    /// Not for `f64` and integers.
    pub fn of(element: Element, features: Features) -> Narrow {
        let is_ocp = features.contains(Features::OCP_FP8);
        let (fraction, bias, largest) = match element {
            Element::F16 => (10, 15, 0x7bff),
            Element::Bf16 => (7, 127, 0x7f7f),
            Element::Fp8 if is_ocp => (3, 7, 0x7e),
            Element::Bf8 if is_ocp => (2, 15, 0x7b),
            Element::Fp8 => (3, 8, 0x7f),
            Element::Bf8 => (2, 16, 0x7f),
            Element::Fp6 => (3, 1, 0x1f),
            Element::Bf6 => (2, 3, 0x1f),
            Element::Fp4 => (1, 1, 7),
            _ => (23, 127, 0x7f7f_ffff),
        };
        let bits = element.bits() as u32;
        let has_infinity = bits > 8 || element == Element::Bf8 && is_ocp;
        Narrow { bits, fraction, bias, largest, has_infinity, has_one_zero: bits == 8 && !is_ocp }
    }

    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// A denormal has that of the least normal number.
    pub fn exponent(self, code: u64) -> i32 {
        ((code % self.sign()) >> self.fraction).max(1) as i32 - self.bias
    }

    /// As though the format went on past its largest number.
    fn magnitude(self, code: u64) -> f64 {
        let one = 1 << self.fraction;
        let digits = if code < one { code } else { one + code % one };
        libm::scalbn(digits as f64, (code >> self.fraction).max(1) as i32 - self.bias - self.fraction as i32)
    }

    pub fn value(self, code: u64) -> f64 {
        let size = match code % self.sign() {
            0 if self.has_one_zero && code != 0 => f64::NAN,
            finite if finite <= self.largest => self.magnitude(finite),
            next if self.has_infinity && next == self.largest + 1 => f64::INFINITY,
            _ => f64::NAN,
        };
        size.copysign(if code & self.sign() == 0 { 1.0 } else { -1.0 })
    }

    /// To the nearest, ties to even; with a seed, up if that share of 2^32 of a step takes it to the next.
    pub fn code(self, value: f64, seed: Option<u32>, saturates: bool) -> u64 {
        let size = value.abs();
        let try_bit =
            |code: u64, bit: u32| if self.magnitude(code | (1 << bit)) <= size { code | (1 << bit) } else { code };
        let below = (0..self.bits).rev().fold(0, try_bit);
        let share = (size - self.magnitude(below)) / (self.magnitude(below + 1) - self.magnitude(below));
        let goes_up = match seed {
            Some(seed) => share >= 1.0 - libm::scalbn(seed.into(), -32),
            None => share > 0.5 || share == 0.5 && below % 2 == 1,
        };
        let magnitude = match below + u64::from(goes_up) {
            finite if finite <= self.largest && size.is_finite() => finite,
            _ if self.bits < 8 || saturates && !size.is_nan() => self.largest,
            _ if self.has_one_zero => return self.sign(),
            _ if self.has_infinity && size.is_nan() => self.largest + 1 + (1 << (self.fraction - 1)),
            _ => self.largest + 1,
        };
        let is_negative = value.is_sign_negative() && !(self.has_one_zero && magnitude == 0);
        magnitude | if is_negative { self.sign() } else { 0 }
    }
}
