//! Floating point as the hardware does it, with the same bits on every host.
//!
//! [`Mode`]'s methods are the meaning of the float opcodes: they flush, round in any direction and choose NaN bits.
//! The host's own arithmetic is trusted only for results that are not NaN, rounded to nearest.

pub(crate) mod approximate;
mod arithmetic;
mod division;
mod half;
pub(crate) mod host;

use std::ops::{Add, Mul, Sub};

use rustc_apfloat::{FloatConvert, ieee};

pub(crate) use self::arithmetic::{FP16_OVERFLOW_CLAMP, Mode};
pub(crate) use self::half::{Half, from_bfloat, to_bfloat};
use crate::host::lanes::{Lane, LaneShape, Precision};

pub(crate) trait Float:
    Lane + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const FRACTION_BITS: u32;
    const EXPONENT_BITS: u32;
    const SIGN: u64 = 1 << (Self::FRACTION_BITS + Self::EXPONENT_BITS);
    const MIN_NORMAL: u64 = 1 << Self::FRACTION_BITS;
    const INFINITY: u64 = Self::SIGN - Self::MIN_NORMAL;
    const QUIET: u64 = Self::MIN_NORMAL / 2;
    const BIAS: i32 = (1 << (Self::EXPONENT_BITS - 1)) - 1;

    /// The same format in software, for directed rounding.
    type Soft: FloatConvert<ieee::Quad>;

    /// Exact, but for a NaN's payload.
    fn widen(self) -> f64;
    fn nearest(value: f64) -> Self;
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn narrow_soft(value: ieee::Quad, round: rustc_apfloat::Round) -> Self::Soft;

    /// The result of an invalid operation.
    #[inline(always)]
    fn invalid() -> Self {
        Self::from_raw(Self::SIGN | Self::INFINITY | Self::QUIET)
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::from_raw(0)
    }

    /// `exponent` must be that of a normal number.
    #[inline(always)]
    fn power_of_two(exponent: i32) -> Self {
        Self::from_raw((exponent.wrapping_add(Self::BIAS) as u64) << Self::FRACTION_BITS)
    }

    #[inline(always)]
    fn magnitude(self) -> u64 {
        self.raw() & (Self::SIGN - 1)
    }

    #[inline(always)]
    fn sign(self) -> u64 {
        self.raw() & Self::SIGN
    }

    /// The biased exponent field.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.magnitude() >> Self::FRACTION_BITS) as i32
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.magnitude() == 0
    }

    #[inline(always)]
    fn is_infinite(self) -> bool {
        self.magnitude() == Self::INFINITY
    }

    #[inline(always)]
    fn is_finite(self) -> bool {
        self.magnitude() < Self::INFINITY
    }

    #[inline(always)]
    fn is_signalling(self) -> bool {
        self.is_nan() && self.raw() & Self::QUIET == 0
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | Self::QUIET)
    }

    /// The number of its bit in the mask of `v_cmp_class`.
    #[inline(always)]
    fn class(self) -> u32 {
        let magnitude = self.magnitude();
        let rank = u32::from(magnitude != 0) + u32::from(magnitude >= Self::MIN_NORMAL) + u32::from(self.is_infinite());
        match (self.is_nan(), self.sign() != 0) {
            (true, _) => u32::from(magnitude & Self::QUIET != 0),
            (false, true) => 5 - rank,
            (false, false) => 6 + rank,
        }
    }
}

macro_rules! float_lanes {
    ($($type:ident as $bits:ty: $shape:ident $precision:ident,)*) => {$(
        impl Lane for $type {
            const SHAPE: LaneShape = LaneShape::$shape;
            const PRECISION: Option<Precision> = Some(Precision::$precision);

            #[inline(always)]
            fn from_raw(raw: u64) -> Self {
                $type::from_bits(raw as $bits)
            }

            #[inline(always)]
            fn raw(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $type::is_nan(self)
            }

            #[inline(always)]
            fn is_denormal(self) -> bool {
                (self.magnitude() as $bits).wrapping_sub(1) < Self::MIN_NORMAL as $bits - 1
            }

            #[inline(always)]
            fn flushed(self) -> Self {
                if (self.magnitude() as $bits) < Self::MIN_NORMAL as $bits { Self::from_raw(self.sign()) } else { self }
            }
        }
    )*};
}

float_lanes! {
    Half as u16: Narrow DoubleOrHalf,
    f32 as u32: Narrow Single,
    f64 as u64: Wide DoubleOrHalf,
}

macro_rules! host_floats {
    ($($type:ty: $soft:ty, $fraction:literal, $exponent:literal;)*) => {$(
        impl Float for $type {
            const FRACTION_BITS: u32 = $fraction;
            const EXPONENT_BITS: u32 = $exponent;
            type Soft = $soft;

            #[inline(always)]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $type
            }

            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }

            fn narrow_soft(value: ieee::Quad, round: rustc_apfloat::Round) -> $soft {
                value.convert_r(round, &mut false).value
            }
        }
    )*};
}

host_floats! {
    f32: ieee::Single, 23, 8;
    f64: ieee::Double, 52, 11;
}
