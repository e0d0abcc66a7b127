//! The exactly defined float operations, under the MODE register.

use rustc_apfloat::{Float as _, FloatConvert, Round, Status, ieee::Quad};

use super::Float;
use crate::host::lanes::{Lane, Precision};

/// The float fields of MODE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode(pub u32);

const ROUNDING: u32 = 0xf;
const DENORMALS: u32 = 0xf0;
const DX10_CLAMP: u32 = 1 << 8;
const IEEE: u32 = 1 << 9;
pub(crate) const FP16_OVERFLOW_CLAMP: u32 = 1 << 23;

fn quad<F: Float>(value: F) -> Quad {
    F::Soft::from_bits(value.raw().into()).convert(&mut false).value
}

/// Of several NaNs the largest wins, so that the order of the operands never matters.
pub(super) fn nan_among<F: Float>(operands: &[F]) -> Option<F> {
    operands.iter().filter(|value| value.is_nan()).map(|nan| nan.quieted().raw()).max().map(F::from_raw)
}

impl Mode {
    /// `bits` of the two-bit field for `T` that is `base` bits into the register; none for an integer.
    #[inline(always)]
    fn field<T: Lane>(base: u32, bits: u32) -> u32 {
        match T::PRECISION {
            None => 0,
            Some(Precision::Single) => bits << base,
            Some(Precision::DoubleOrHalf) => bits << (base + 2),
        }
    }

    #[inline(always)]
    pub fn flushes_input<T: Lane>(self) -> bool {
        !self.0 & Mode::field::<T>(4, 1) != 0
    }

    #[inline(always)]
    pub fn flushes_output<T: Lane>(self) -> bool {
        !self.0 & Mode::field::<T>(4, 2) != 0
    }

    /// Whether results are rounded as the host rounds them, and any doubles or halves keep their denormals.
    #[inline(always)]
    pub fn suits_host(self, has_doubles_or_halves: bool) -> bool {
        let kept = if has_doubles_or_halves { Mode::field::<f64>(4, 3) } else { 0 };
        self.0 & (ROUNDING | FP16_OVERFLOW_CLAMP | kept) == kept
    }

    fn rounding<F: Float>(self) -> Round {
        match (self.0 & Mode::field::<F>(0, 3)) / Mode::field::<F>(0, 1) {
            0 => Round::NearestTiesToEven,
            1 => Round::TowardPositive,
            2 => Round::TowardNegative,
            _ => Round::TowardZero,
        }
    }

    #[inline(always)]
    pub fn flushing(self) -> Mode {
        Mode(self.0 & !DENORMALS)
    }

    #[inline(always)]
    pub fn keeping_denormals(self) -> Mode {
        Mode(self.0 | DENORMALS)
    }

    #[inline(always)]
    pub fn keeping_input_denormals(self) -> Mode {
        Mode(self.0 | Mode::field::<f32>(4, 1))
    }

    /// What float atomics in global memory go by on CDNA, whatever MODE says.
    pub fn in_memory(self, keeps_single_denormals: bool) -> Mode {
        let kept = self.keeping_denormals().0 & !FP16_OVERFLOW_CLAMP;
        Mode(if keeps_single_denormals { kept } else { kept & !Mode::field::<f32>(4, 3) })
    }

    pub fn to_nearest(self) -> Mode {
        Mode(self.0 & !ROUNDING)
    }

    pub fn rounding_all_as_f32(self) -> Mode {
        Mode((self.0 & !ROUNDING) | ((self.0 & 3) * 0b101))
    }

    pub fn toward_zero(self) -> Mode {
        Mode(self.0 | ROUNDING)
    }

    #[inline(always)]
    pub fn is_ieee(self) -> bool {
        self.0 & IEEE != 0
    }

    #[inline(always)]
    pub fn input<T: Lane>(self, value: T) -> T {
        if self.flushes_input::<T>() { value.flushed() } else { value }
    }

    #[inline(always)]
    pub fn output<T: Lane>(self, value: T) -> T {
        if self.flushes_output::<T>() { value.flushed() } else { value }
    }

    /// What every arithmetic operation shares: flushing on both sides, and the bits of a NaN.
    pub(super) fn operate<F: Float, const N: usize>(self, operands: [F; N], f: impl FnOnce([F; N]) -> F) -> F {
        // From finite operands, only the poles at zero give a true infinity.
        let is_exactly_infinite = || {
            operands.iter().any(|value| value.is_infinite())
                || operands.iter().all(|&value| self.input(value).is_zero())
        };
        nan_among(&operands).unwrap_or_else(|| match f(operands.map(|value| self.input(value))) {
            result if result.is_nan() => F::invalid(),
            result if result.is_infinite() && !is_exactly_infinite() => self.overflow(result),
            result => self.output(result),
        })
    }

    /// gfx9 can make a half that overflows the largest finite one.
    fn overflow<F: Float>(self, infinity: F) -> F {
        let clamps = F::FRACTION_BITS == 10 && self.0 & FP16_OVERFLOW_CLAMP != 0;
        F::from_raw(infinity.raw() - u64::from(clamps))
    }

    /// `(a * b + c) * 2^scale`, rounded once.
    pub(super) fn scaled_fma<F: Float>(self, a: F, b: F, c: F, scale: i32) -> F {
        let round = self.rounding::<F>();
        let sum = quad(a).mul_add_r(quad(b), quad(c), Round::TowardZero);
        let sum = match sum.value {
            // An exact zero takes its sign from the direction of rounding.
            zero if zero.is_zero() => quad(a).mul_r(quad(b), round).value.add_r(quad(c), round).value,
            value => Quad::from_bits(value.to_bits() | u128::from(sum.status.contains(Status::INEXACT))),
        };
        F::from_raw(F::narrow_soft(sum.scalbn(scale), round).to_bits() as u64)
    }

    fn is_directed<F: Float>(self) -> bool {
        self.rounding::<F>() != Round::NearestTiesToEven
    }

    pub fn add<F: Float>(self, a: F, b: F) -> F {
        self.add_times(a, F::power_of_two(0), b)
    }

    pub fn sub<F: Float>(self, a: F, b: F) -> F {
        self.add_times(a, F::nearest(-1.0), b)
    }

    fn add_times<F: Float>(self, a: F, unit: F, b: F) -> F {
        self.operate(
            [a, b],
            |[a, b]| if self.is_directed::<F>() { self.scaled_fma(unit, b, a, 0) } else { a + unit * b },
        )
    }

    pub fn mul<F: Float>(self, a: F, b: F) -> F {
        self.operate([a, b], |[a, b]| {
            let zero = F::from_raw(a.sign() ^ b.sign());
            if self.is_directed::<F>() { self.scaled_fma(a, b, zero, 0) } else { a * b }
        })
    }

    /// Direct3D 9's product: zero times anything is zero.
    pub fn mul_legacy(self, a: f32, b: f32) -> f32 {
        if self.input(a) == 0.0 || self.input(b) == 0.0 { 0.0 } else { self.mul(a, b) }
    }

    pub fn fma<F: Float>(self, a: F, b: F, c: F) -> F {
        self.operate(
            [a, b, c],
            |[a, b, c]| if self.is_directed::<F>() { self.scaled_fma(a, b, c, 0) } else { a.fused(b, c) },
        )
    }

    /// A product and a sum, each rounded.
    pub fn mad<F: Float>(self, a: F, b: F, c: F) -> F {
        nan_among(&[a, b, c]).unwrap_or_else(|| self.add(self.mul(a, b), c))
    }

    pub fn ldexp<F: Float>(self, value: F, exponent: i32) -> F {
        let one = F::power_of_two(0);
        self.operate([value], |[x]| self.scaled_fma(x, one, F::from_raw(x.sign()), exponent.clamp(-4096, 4096)))
    }

    /// An operation whose result is exact, or that always rounds to nearest.
    pub fn through_f64<F: Float>(self, value: F, f: fn(f64) -> f64) -> F {
        self.operate([value], |[value]| F::nearest(f(value.widen())))
    }

    /// Always below 1.
    pub fn fract<F: Float>(self, value: F) -> F {
        let fraction = self.sub(value, self.through_f64(value, f64::floor));
        let one = F::power_of_two(0);
        if fraction == one { F::from_raw(one.raw() - 1) } else { fraction }
    }

    /// The significand in [0.5, 1), and its exponent; 0 for a zero, an infinity or a NaN.
    pub fn frexp<F: Float>(self, value: F) -> (F, i32) {
        let exponent = if value.is_finite() { libm::frexp(self.input(value).widen()).1 } else { 0 };
        (self.through_f64(value, |x| libm::frexp(x).0), exponent)
    }

    /// A number in another format.
    pub fn round<F: Float>(self, value: f64) -> F {
        let rounded = match self.rounding::<F>() {
            Round::NearestTiesToEven => F::nearest(value),
            round => F::from_raw(F::narrow_soft(quad(value), round).to_bits() as u64),
        };
        if rounded.is_infinite() && value.is_finite() { self.overflow(rounded) } else { self.output(rounded) }
    }

    pub fn round_to_integer(self, value: f32) -> f32 {
        let value = self.input(value);
        match self.rounding::<f32>() {
            Round::TowardPositive => value.ceil(),
            Round::TowardNegative => value.floor(),
            Round::TowardZero => value.trunc(),
            _ => value.round_ties_even(),
        }
    }

    /// A NaN keeps its sign and the top of its payload.
    pub fn convert<From: Float, To: Float>(self, value: From) -> To {
        if !value.is_nan() {
            return self.round(self.input(value).widen());
        }
        let payload = value.raw() << (64 - From::FRACTION_BITS) >> (64 - To::FRACTION_BITS);
        To::from_raw(if value.sign() == 0 { 0 } else { To::SIGN } | To::INFINITY | payload).quieted()
    }

    pub fn min<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, |a, b| a < b || a == b && a.sign() != 0)
    }

    pub fn max<F: Float>(self, a: F, b: F) -> F {
        self.choose(a, b, |a, b| b < a || a == b && a.sign() == 0)
    }

    /// In IEEE mode the first signalling NaN wins, quieted. Otherwise a NaN loses, and of two the first does.
    fn choose<F: Float>(self, a: F, b: F, prefers_first: fn(F, F) -> bool) -> F {
        let [a, b] = [a, b].map(|value| self.input(value));
        match [a, b].into_iter().find(|value| value.is_signalling()) {
            Some(nan) if self.is_ieee() => nan.quieted(),
            _ if !a.is_nan() && (b.is_nan() || prefers_first(a, b)) => self.output(a),
            _ => self.output(b),
        }
    }

    pub fn min3<F: Float>(self, a: F, b: F, c: F) -> F {
        self.min(self.min(a, b), c)
    }

    pub fn max3<F: Float>(self, a: F, b: F, c: F) -> F {
        self.max(self.max(a, b), c)
    }

    /// IEEE's `minimum` or `maximum` of three, in which a NaN wins.
    pub fn unless_nan<F: Float>(self, operands: [F; 3], choose: fn(Mode, F, F, F) -> F) -> F {
        let first_nan = operands.into_iter().find(|value| value.is_nan());
        first_nan.map_or_else(|| choose(self, operands[0], operands[1], operands[2]), F::quieted)
    }

    pub fn med3<F: Float>(self, a: F, b: F, c: F) -> F {
        match nan_among(&[a, b, c]) {
            Some(_) => self.min3(a, b, c),
            None => self.max(self.min(a, b), self.min(self.max(a, b), c)),
        }
    }

    /// The clamp modifier: into [0, 1].
    #[inline(always)]
    pub fn clamp<F: Float>(self, value: F) -> F {
        let one = F::power_of_two(0);
        match () {
            () if value.is_nan() && self.0 & DX10_CLAMP == 0 => value,
            () if one < value => one,
            () if F::zero() < value => value,
            () => F::zero(),
        }
    }
}
