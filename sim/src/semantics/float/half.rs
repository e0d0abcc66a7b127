//! Half precision and bfloat16, in forms that vectorise.
//!
//! A sum or product is rounded to `f32` and then again. That is harmless, as `f32` has twice the digits and two more.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Sub};

use rustc_apfloat::{FloatConvert, Round, ieee};

use super::Float;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Half(u16);

/// How many more fraction bits an `f32` has.
const EXTRA_BITS: u32 = 13;
const REBIAS: u32 = (127 - 15) << 23;

impl Half {
    #[inline(always)]
    pub fn from_bits(bits: u16) -> Self {
        Half(bits)
    }

    #[inline(always)]
    pub fn to_bits(self) -> u16 {
        self.0
    }

    #[inline(always)]
    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > 0x7c00
    }

    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        let sign = u32::from(self.0 & 0x8000) << 16;
        let magnitude = u32::from(self.0 & 0x7fff);
        let bits = if magnitude < 0x400 {
            (magnitude as i32 as f32 * f32::power_of_two(-24)).to_bits()
        } else {
            (magnitude << EXTRA_BITS) + if magnitude < 0x7c00 { REBIAS } else { 2 * REBIAS }
        };
        f32::from_bits(sign | bits)
    }

    /// Rounds to nearest even, and drops a NaN's payload.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        let magnitude = value.abs();
        let bits = if magnitude < f32::power_of_two(-14) {
            // The last place of 0.5 is that of a denormal half, so the addition does the rounding.
            (magnitude + 0.5).to_bits() - 0.5f32.to_bits()
        } else {
            let odd = (magnitude.to_bits() >> EXTRA_BITS) & 1;
            let rounded = (magnitude.to_bits() - REBIAS + 0xfff + odd) >> EXTRA_BITS;
            if value.is_nan() { 0x7e00 } else { rounded.min(0x7c00) }
        };
        Half(((value.to_bits() >> 16) & 0x8000 | bits) as u16)
    }
}

#[inline(always)]
pub(crate) fn from_bfloat(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

/// Rounds to nearest even. A NaN is quieted.
#[inline(always)]
pub(crate) fn to_bfloat(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = if value.is_nan() { bits | (1 << 22) } else { bits.wrapping_add(0x7fff + ((bits >> 16) & 1)) };
    (rounded >> 16) as u16
}

impl Float for Half {
    const FRACTION_BITS: u32 = 10;
    const EXPONENT_BITS: u32 = 5;
    type Soft = ieee::Half;

    #[inline(always)]
    fn widen(self) -> f64 {
        self.to_f32().into()
    }

    /// The digits that an `f32` has no room for become one sticky bit, so that only the last step rounds.
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        const LOST: u64 = (1 << 29) - 1;
        let bits = value.to_bits();
        Half::from_f32(f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32)
    }

    /// The `f64` sum is inexact only where the product is too small to bring it near a tie, or where it overflows.
    #[inline(always)]
    fn fused(self, factor: Self, addend: Self) -> Self {
        Half::nearest(self.widen() * factor.widen() + addend.widen())
    }

    fn narrow_soft(value: ieee::Quad, round: Round) -> ieee::Half {
        value.convert_r(round, &mut false).value
    }
}

impl PartialEq for Half {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for Half {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }

    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        self.to_f32() < other.to_f32()
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        self.to_f32() <= other.to_f32()
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident,)*) => {$(
        impl $trait for Half {
            type Output = Half;

            #[inline(always)]
            fn $method(self, other: Half) -> Half {
                Half::from_f32(self.to_f32().$method(other.to_f32()))
            }
        }
    )*};
}

operators! {
    Add add,
    Sub sub,
    Mul mul,
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::Float as _;

    use super::*;

    fn soft_nearest(value: f64) -> u16 {
        let half: ieee::Half = ieee::Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        half.to_bits() as u16
    }

    #[test]
    fn every_half_widens_exactly_and_every_tie_rounds_to_even() {
        for bits in (0..0x7c00).chain(0x8000..0xfc00) {
            let value = Half(bits).widen();
            let next = Half(bits + 1).widen();
            assert_eq!((soft_nearest(value), Half::nearest(value).0), (bits, bits));
            let tie = if next.is_infinite() { 65520f64.copysign(value) } else { (value + next) / 2.0 };
            for near in [tie.next_down(), tie, tie.next_up()] {
                assert_eq!(Half::nearest(near).0, soft_nearest(near), "{near:e}");
            }
        }
    }
}
