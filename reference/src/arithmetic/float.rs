//! Halves, floats and doubles, held as their bits.
//!
//! Arithmetic is done in `f64` and rounded once more. A double has more than twice the digits of a float, so that gives
//! the correctly rounded sum, product, quotient and root. The host's NaNs are never used.

use gcnsim_ir::{BinOp, CastOp, Flags, FloatPredicate, Flush, Intrinsic};
use gcnsim_isa::Features;
use half::f16;

use super::{Answer, Compute, Flaw};
use crate::bounds::Encoding;
use crate::value::{ones, signed};

#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub width: u32,
    pub flush: Flush,
}

/// To a half's precision, in the direction that `whole` rounds to an integer.
pub(super) fn round_to_half(value: f64, whole: fn(f64) -> f64) -> f64 {
    let unit = libm::scalbn(1.0, libm::ilogb(value).clamp(-14, 16) - 10);
    whole(value / unit) * unit
}

impl Format {
    #[inline(always)]
    pub fn fraction_bits(self) -> u32 {
        Encoding(self.width as u8).fraction_bits()
    }

    #[inline(always)]
    pub fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    #[inline(always)]
    pub fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction_bits())
    }

    fn quiet(self) -> u128 {
        1 << (self.fraction_bits() - 1)
    }

    pub fn invalid(self) -> u128 {
        self.sign() | self.infinity() | self.quiet()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        bits & !self.sign() > self.infinity()
    }

    /// The biased exponent.
    #[inline(always)]
    pub fn exponent(self, bits: u128) -> i32 {
        ((bits & self.infinity()) >> self.fraction_bits()) as i32
    }

    pub fn flushing(self, flushes: bool) -> Format {
        Format { flush: Flush { inputs: flushes, outputs: flushes }, ..self }
    }

    pub fn keeping_denormals(self) -> Format {
        self.flushing(false)
    }

    #[inline(always)]
    fn flushed(self, bits: u128, flushes: bool) -> u128 {
        if flushes && bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    #[inline(always)]
    pub fn input(self, bits: u128) -> u128 {
        self.flushed(bits, self.flush.inputs)
    }

    #[inline(always)]
    pub fn value(self, bits: u128) -> f64 {
        Encoding(self.width as u8).value(self.input(bits) as u64)
    }

    /// `value` is no NaN.
    #[inline(always)]
    pub fn round(self, value: f64) -> u128 {
        let bits = match self.width {
            16 => f16::from_f64(round_to_half(value, f64::round_ties_even)).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits().into(),
        };
        self.flushed(bits, self.flush.outputs)
    }

    /// Of several NaNs, the one whose quieted bits are largest.
    #[cold]
    pub fn nan(self, operands: &[u128]) -> u128 {
        let nans = operands.iter().filter(|&&bits| self.is_nan(bits));
        nans.map(|bits| bits | self.quiet()).max().unwrap_or(self.invalid())
    }

    #[inline(always)]
    pub fn operate<const N: usize>(self, operands: [u128; N], f: impl FnOnce([f64; N]) -> f64) -> u128 {
        let mut values = [0.0; N];
        for (value, bits) in values.iter_mut().zip(operands) {
            *value = self.value(bits);
        }
        let result = f(values);
        if result.is_nan() { self.nan(&operands) } else { self.round(result) }
    }

    #[inline(always)]
    pub fn binary(self, op: BinOp, a: u128, b: u128) -> u128 {
        match op {
            BinOp::FAdd => self.operate([a, b], |[x, y]| x + y),
            // The hardware can only add doubles, so a NaN that is subtracted changes its sign.
            BinOp::FSub if self.width == 64 => self.operate([a, b ^ self.sign()], |[x, y]| x + y),
            BinOp::FSub => self.operate([a, b], |[x, y]| x - y),
            BinOp::FMul => self.operate([a, b], |[x, y]| x * y),
            BinOp::FDiv if self.is_nan(a) => self.nan(&[a]),
            BinOp::FDiv => self.operate([a, b], |[x, y]| x / y),
            _ => self.operate([a, b], |[x, y]| libm::fmod(x, y)),
        }
    }

    /// With halves, a sum that a double cannot hold is never near a tie.
    #[inline(always)]
    pub fn fma(self, a: u128, b: u128, c: u128) -> u128 {
        self.operate([a, b, c], |[x, y, z]| match self.width {
            32 => (x as f32).mul_add(y as f32, z as f32).into(),
            _ => x.mul_add(y, z),
        })
    }

    #[inline(always)]
    pub fn compare(self, predicate: FloatPredicate, a: u128, b: u128) -> bool {
        let x = self.value(a);
        let y = self.value(b);
        let relation = u8::from(x == y) | u8::from(x > y) << 1 | u8::from(x < y) << 2;
        predicate as u8 & if relation == 0 { 8 } else { relation } != 0
    }

    /// A number beats a NaN, unless that signals and `heeds_signals`. Minus zero is below plus zero.
    pub fn extreme(self, is_max: bool, heeds_signals: bool, a: u128, b: u128) -> u128 {
        let signals = |bits| heeds_signals && self.is_nan(bits) && bits & self.quiet() == 0;
        match (self.is_nan(a), self.is_nan(b)) {
            (false, false) if self.value(a).total_cmp(&self.value(b)).is_gt() == is_max => self.input(a),
            (false, true) if !signals(b) => self.input(a),
            (_, false) if !signals(a) => self.input(b),
            _ => self.nan(&[a, b]),
        }
    }

    pub fn ldexp(self, a: u128, exponent: i32) -> u128 {
        self.operate([a], |[x]| libm::scalbn(x, exponent))
    }

    pub fn frexp(self, a: u128) -> (u128, i32) {
        let value = self.value(a);
        (self.operate([a], |[x]| libm::frexp(x).0), if value.is_finite() { libm::frexp(value).1 } else { 0 })
    }

    /// Its bit in the mask of `is.fpclass`.
    pub fn class(self, a: u128) -> u128 {
        let magnitude = a & !self.sign();
        let rank = [1, 1 << self.fraction_bits(), self.infinity()].iter().filter(|&&least| magnitude >= least).count();
        1 << match (self.is_nan(a), a == magnitude) {
            (true, _) => usize::from(a & self.quiet() != 0),
            (false, true) => 6 + rank,
            (false, false) => 5 - rank,
        }
    }

    /// A NaN keeps its sign and the top of its payload.
    pub fn convert(self, to: Format, a: u128) -> u128 {
        if !self.is_nan(a) {
            return to.round(self.value(a));
        }
        let payload = (a & ones(self.fraction_bits())) << to.fraction_bits() >> self.fraction_bits();
        a >> (self.width - 1) << (to.width - 1) | to.infinity() | to.quiet() | payload
    }
}

/// A whole number, saturated, with `flaw` if it does not fit. A NaN gives 0.
fn to_integer(whole: f64, width: u32, is_signed: bool, flaw: Flaw) -> Answer {
    let limit = libm::scalbn(1.0, (width - u32::from(is_signed)) as i32);
    let bits = match ones(width) {
        mask if is_signed => (whole as i128).clamp(!((mask >> 1) as i128), (mask >> 1) as i128) as u128 & mask,
        mask => (whole as u128).min(mask),
    };
    Answer::from(bits).with(flaw, !(if is_signed { -limit } else { 0.0 }..limit).contains(&whole))
}

pub(super) fn convert(op: CastOp, compute: &Compute, a: u128) -> Answer {
    let from = compute.mode.format(compute.from);
    let to = compute.mode.format(compute.width);
    match op {
        CastOp::FpToSi | CastOp::FpToUi => {
            to_integer(from.value(a).trunc(), to.width, op == CastOp::FpToSi, Flaw::Poison)
        }
        CastOp::SiToFp | CastOp::UiToFp => {
            let number = signed(a, from.width);
            let is_negative = op == CastOp::SiToFp && number < 0;
            let magnitude = if is_negative { number.unsigned_abs() } else { a };
            // What a double cannot hold exactly is far beyond the largest half.
            let rounded = to.round(if to.width == 32 { (magnitude as f32).into() } else { magnitude as f64 });
            Answer::from(if is_negative { rounded | to.sign() } else { rounded })
                .with(Flaw::Poison, compute.flags.has(Flags::NNEG) && number < 0)
        }
        _ => from.convert(to, a).into(),
    }
}

pub(super) fn intrinsic(intrinsic: Intrinsic, compute: &Compute, [a, b, c]: [u128; 3]) -> Option<Answer> {
    use Intrinsic::*;
    let format = compute.mode.format(compute.from);
    let unary = |f: fn(f64) -> f64| format.operate([a], |[x]| f(x));
    let integer =
        |f: fn(f64) -> f64, is_signed, flaw| Some(to_integer(f(format.value(a)), compute.width, is_signed, flaw));
    let bits = match intrinsic {
        Fabs => a & !format.sign(),
        Copysign => a & !format.sign() | b & format.sign(),
        Canonicalize => unary(|x| x),
        Sqrt => unary(f64::sqrt),
        Fma | FMulAdd => format.fma(a, b, c),
        Floor => unary(f64::floor),
        Ceil => unary(f64::ceil),
        Trunc => unary(f64::trunc),
        Rint | NearbyInt | RoundEven => unary(f64::round_ties_even),
        Round => unary(f64::round),
        LRound | LLRound => return integer(f64::round, true, Flaw::Unspecified),
        LRint | LLRint => return integer(f64::round_ties_even, true, Flaw::Unspecified),
        FpToSiSat | FpToUiSat => return integer(f64::trunc, intrinsic == FpToSiSat, Flaw::None),
        // Which NaN the hardware gives goes by the order of the operands, which a compiler may swap.
        MinNum | MaxNum | MinimumNum | MaximumNum | Minimum | Maximum if format.is_nan(a) && format.is_nan(b) => {
            return Some(Answer { bits: format.nan(&[a, b]), flaw: Flaw::AnyNan });
        }
        MinNum | MaxNum => format.extreme(intrinsic == MaxNum, compute.mode.ieee, a, b),
        Minimum | Maximum if format.is_nan(a) || format.is_nan(b) => format.nan(&[a, b]),
        Minimum | Maximum | MinimumNum | MaximumNum => {
            format.extreme(matches!(intrinsic, Maximum | MaximumNum), false, a, b)
        }
        Ldexp => format.ldexp(a, b as i32),
        FrexpMant if compute.mode.features.contains(Features::FRACT_BUG) && format.value(a).is_infinite() => {
            format.invalid()
        }
        Frexp | FrexpMant => format.frexp(a).0,
        Modf => unary(|x| if x.is_infinite() { 0.0 } else { x - x.trunc() }.copysign(x)),
        IsFpClass | Class => (format.class(a) & b != 0).into(),
        _ => return None,
    };
    Some(bits.into())
}
