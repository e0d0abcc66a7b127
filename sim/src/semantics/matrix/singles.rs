//! The aligned rules of [`super::sums`] in 32-bit arithmetic, which does twice as many columns at a time. It gives the
//! same bits, and takes dense products whose elements are all finite and of moderate size.
//!
//! A saturating `as i32` does not vectorise, and makes Triton's matrix product several times slower. Hence the one
//! unchecked conversion, whose bound [`Singles::push`] checks.

#![allow(unsafe_code)]

use gcnsim_isa::{Minifloat, Processor, Product, Seat, WAVE_LANES};
use smallvec::SmallVec;

use super::elements::Codes;
use super::sums::{Rule, ZERO_EXPONENT, tidy};
use crate::host::lanes::Lanes;

/// Within it, every product and every scale is a normal `f32`.
const EXPONENT_LIMIT: i32 = 46;
/// Below that of any product that is not zero.
const NO_EXPONENT: i32 = -2 * EXPONENT_LIMIT - 1;

/// One element of each lane. Each value's magnitude is below 2^(exponent + 1).
#[repr(C, align(64))]
struct Narrowed {
    values: [f32; WAVE_LANES],
    exponents: [i32; WAVE_LANES],
}

#[derive(Default)]
struct Singles(SmallVec<[Narrowed; 32]>);

impl Singles {
    /// Whether all the elements are moderate.
    #[inline(always)]
    fn push(&mut self, format: Option<Minifloat>, elements: &Codes) -> bool {
        let Some(format) = format else { return false };
        for codes in elements {
            let mut narrowed = Narrowed { values: [0.0; _], exponents: [0; _] };
            let mut misfits = 0;
            for lane in 0..WAVE_LANES {
                let (significand, scale, is_negative) = format.parts(codes[lane]);
                let exponent = format.exponent(codes[lane]);
                let is_moderate = (significand == 0) | (exponent.abs() <= EXPONENT_LIMIT);
                misfits |= u32::from(!(is_moderate & format.is_finite(codes[lane])));
                let signed = if is_negative { -significand } else { significand };
                narrowed.values[lane] = signed as f32 * power_of_two(scale.max(-126));
                narrowed.exponents[lane] = if significand == 0 { ZERO_EXPONENT } else { exponent };
            }
            if misfits != 0 {
                return false;
            }
            self.0.push(narrowed);
        }
        true
    }

    /// A column of A, or a row of B.
    #[inline(always)]
    fn line<const N: usize>(&self, Seat { lane, element }: Seat) -> Line<'_, N> {
        let Narrowed { values, exponents } = &self.0[element];
        Line { values: &values.as_chunks().0[lane / N], exponents: &exponents.as_chunks().0[lane / N] }
    }
}

#[derive(Clone, Copy)]
struct Line<'a, const N: usize> {
    values: &'a [f32; N],
    exponents: &'a [i32; N],
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits((exponent.wrapping_add(127) as u32) << 23)
}

/// From C to D, unless the rule or the elements are not for this module.
#[inline(always)]
pub(super) fn multiply<const N: usize>(
    product: Product,
    (cpu, rule): (Processor, Rule),
    codes: &[Codes; 2],
    d: &mut [Lanes],
) -> bool {
    let mut a = Singles::default();
    let mut b = Singles::default();
    if !(matches!(rule, Rule::Aligned { .. } | Rule::AlignedApart)
        && a.push(product.matrix.a.format(cpu), &codes[0])
        && b.push(product.matrix.b.format(cpu), &codes[1]))
    {
        return false;
    }
    match rule {
        Rule::Aligned { group: 4 } => groups::<N, 4, false>(product, [&a, &b], d),
        Rule::Aligned { .. } => groups::<N, 8, false>(product, [&a, &b], d),
        _ => groups::<N, 8, true>(product, [&a, &b], d),
    }
    true
}

#[inline(always)]
fn groups<const N: usize, const GROUP: usize, const APART: bool>(product: Product, ab: [&Singles; 2], d: &mut [Lanes]) {
    let step = if APART { 2 } else { 1 };
    for block in 0..product.matrix.blocks {
        for first in (0..product.matrix.depth).step_by(GROUP * step) {
            let even = Group::<N, GROUP>::of(product, ab, block, first, step);
            let odd = if APART { Group::of(product, ab, block, first + 1, step) } else { even };
            for row in 0..N {
                let Seat { lane, element } = product.d(block, row, 0);
                let place = &mut d[element].0.as_chunks_mut::<N>().0[lane / N];
                let mut sums = *place;
                for (column, sum) in sums.iter_mut().enumerate() {
                    let mut cut = even.cut(row, column);
                    if APART {
                        cut = cut.plus(odd.cut(row, column));
                    }
                    *sum = cut.accumulate::<APART>(f32::from_bits(*sum)).to_bits();
                }
                *place = sums;
            }
        }
    }
}

/// The columns of A and the rows of B whose products are cut together.
#[derive(Clone, Copy)]
struct Group<'a, const N: usize, const GROUP: usize>([[Line<'a, N>; 2]; GROUP]);

impl<'a, const N: usize, const GROUP: usize> Group<'a, N, GROUP> {
    #[inline(always)]
    fn of(product: Product, [a, b]: [&'a Singles; 2], block: usize, first: usize, step: usize) -> Self {
        let mut lines = [[Line { values: &[0.0; N], exponents: &[0; N] }; 2]; GROUP];
        for (index, pair) in lines.iter_mut().enumerate() {
            let k = first + index * step;
            *pair = [a.line(product.unmoved(0, block, 0, k)), b.line(product.unmoved(1, block, 0, k))];
        }
        Group(lines)
    }

    #[inline(always)]
    fn cut(&self, row: usize, column: usize) -> Cut {
        let mut exponent = NO_EXPONENT;
        for [a, b] in &self.0 {
            exponent = exponent.max(a.exponents[row].wrapping_add(b.exponents[column]));
        }
        let scale = power_of_two(24 - exponent);
        let mut units = 0i32;
        for [a, b] in &self.0 {
            // SAFETY: the product is zero or below 2^(exponent + 2), so the scaled one is finite and below 2^26.
            units = units.wrapping_add(unsafe { (a.values[row] * b.values[column] * scale).to_int_unchecked() });
        }
        Cut { units, exponent }
    }
}

/// A sum in units of 2^(exponent - 24), of magnitude at most 2^30.
#[derive(Clone, Copy)]
struct Cut {
    units: i32,
    exponent: i32,
}

#[inline(always)]
fn floored(value: i32, shift: i32) -> i32 {
    value >> (shift as u32).min(31)
}

impl Cut {
    #[inline(always)]
    fn plus(self, other: Cut) -> Cut {
        let exponent = self.exponent.max(other.exponent);
        let units = floored(self.units, exponent - self.exponent) + floored(other.units, exponent - other.exponent);
        Cut { units, exponent }
    }

    /// The total has up to 39 bits: `whole` units, and eight bits below them.
    #[inline(always)]
    fn accumulate<const DROPS_SMALL: bool>(self, c: f32) -> f32 {
        let bits = c.to_bits() as i32;
        let biased = ((bits >> 23) & 0xff).max(1);
        let own = biased - 127;
        let exponent = own.max(self.exponent);
        let significand = ((bits & i32::MAX) - ((biased - 1) << 23)) << 1;
        let c_units = floored(if bits < 0 { -significand } else { significand }, exponent - own);
        let c_units = if DROPS_SMALL && exponent - own > 25 { 0 } else { c_units };
        let shift = exponent - self.exponent;
        let whole = c_units.wrapping_add(floored(self.units, shift));
        let fraction = floored(self.units << (8 - shift).max(0), (shift - 8).max(0)) & 0xff;
        // As many low bits as the total has above 32.
        let mut lost = (whole ^ (whole >> 31)) >> 24;
        lost |= lost >> 1;
        lost |= lost >> 2;
        lost |= lost >> 4;
        let low = (((whole & 0xff) << 8) | fraction) & !lost;
        let total = ((whole >> 8) as f32 * 65536.0 + low as f32) * power_of_two(exponent - 32);
        if (self.exponent == NO_EXPONENT) | (biased == 0xff) { tidy(c + 0.0) } else { total }
    }
}
