//! How each chip adds a row's products to C. `docs/cdna.md` has the rules and their sources.
//!
//! Products are exact in `f64`, and so are the cut sums. Each rule is one loop over the `N` columns, with a group of
//! products unrolled inside it: other forms do not vectorise.

use gcnsim_isa::{Seat, power_of_two};

use super::elements::Elements;
use crate::host::lanes::Lane;
use crate::semantics::float::{Float, Mode};

/// Stands for the exponent of a zero, which never decides an alignment.
pub(super) const ZERO_EXPONENT: i32 = -4000;
/// Below that of any product, and high enough to scale by.
const LEAST_EXPONENT: i32 = -600;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Integers,
    FusedDoubles,
    FusedSingles(Mode),
    /// gfx908: so many products and C are summed exactly, and rounded once.
    Exact {
        group: usize,
    },
    /// gfx90a: so many products are summed in pairs, flushing at each step.
    Pairwise {
        group: usize,
    },
    /// From gfx942 on: so many products are cut to the largest. One of 2^128 or more is infinite.
    Aligned {
        group: usize,
    },
    /// The same for elements of 8 bits or fewer, in groups of 16 whose even and odd products are cut apart.
    AlignedApart,
}

/// An element of A, and the row of B that it multiplies.
#[derive(Clone, Copy)]
pub(super) struct Term<'a, const N: usize> {
    pub a: f64,
    pub a_exponent: i32,
    b: &'a [f64; N],
    b_exponents: &'a [i32; N],
}

impl<'a, const N: usize> Term<'a, N> {
    /// With no element of A yet.
    #[inline(always)]
    pub fn of(b: &'a Elements, Seat { lane, element }: Seat) -> Self {
        let b_exponents = &b[element].exponents.as_chunks().0[lane / N];
        Term { a: 0.0, a_exponent: 0, b: &b[element].values.as_chunks().0[lane / N], b_exponents }
    }

    #[inline(always)]
    fn product(&self, column: usize) -> f64 {
        self.a * self.b[column]
    }
}

/// As `std::array::from_fn`, in the form that vectorises.
#[inline(always)]
fn columns<T: Copy + Default, const N: usize>(mut value: impl FnMut(usize) -> T) -> [T; N] {
    let mut all = [T::default(); N];
    let mut column = 0;
    while column < N {
        all[column] = value(column);
        column += 1;
    }
    all
}

#[inline(always)]
pub(super) fn tidy<F: Float>(value: F) -> F {
    if value.is_nan() { F::invalid() } else { value }
}

#[inline(always)]
pub(super) fn fused_doubles<const N: usize>(terms: &[Term<N>], column: usize, mut sum: f64) -> f64 {
    for term in terms {
        sum = term.a.mul_add(term.b[column], sum);
    }
    tidy(sum)
}

/// From a row of C to that of D, for results of 32 bits.
#[inline(always)]
pub(super) fn add<const N: usize>(rule: Rule, terms: &[Term<N>], row: &mut [u32; N]) {
    let mut sums: [f32; N] = columns(|at| f32::from_bits(row[at]));
    match rule {
        Rule::Integers | Rule::FusedDoubles => {
            for term in terms {
                *row = columns(|at| row[at].wrapping_add(small_integer(term.product(at))));
            }
            return;
        }
        Rule::FusedSingles(mode) => {
            sums = columns(|at| mode.input(sums[at]));
            for term in terms {
                sums = columns(|at| mode.output((term.a as f32).mul_add(term.b[at] as f32, sums[at])));
            }
        }
        Rule::Exact { group: 2 } => exactly::<N, 2>(terms, &mut sums),
        Rule::Exact { .. } => exactly::<N, 4>(terms, &mut sums),
        Rule::Pairwise { group: 2 } => pairwise::<N, 2>(terms, &mut sums),
        Rule::Pairwise { .. } => pairwise::<N, 4>(terms, &mut sums),
        Rule::Aligned { group: 4 } => aligned::<N, 4>(terms, &mut sums),
        Rule::Aligned { .. } => aligned::<N, 8>(terms, &mut sums),
        Rule::AlignedApart => aligned_apart(terms, &mut sums),
    }
    *row = columns(|at| tidy(sums[at]).to_bits());
}

/// An integer below 2^31 in magnitude is the low bits of this sum.
#[inline(always)]
fn small_integer(value: f64) -> u32 {
    (value + 1.5 * power_of_two(52)).to_bits() as u32
}

#[inline(always)]
fn pairwise<const N: usize, const GROUP: usize>(terms: &[Term<N>], sums: &mut [f32; N]) {
    for &group in terms.as_chunks::<GROUP>().0 {
        for (at, sum) in sums.iter_mut().enumerate() {
            let mut products = pair(&group[..2], at);
            if GROUP == 4 {
                products = (products + pair(&group[2..], at)).flushed();
            }
            *sum = (sum.flushed() + products).flushed();
        }
    }
}

#[inline(always)]
fn pair<const N: usize>(terms: &[Term<N>], column: usize) -> f32 {
    ((terms[0].product(column) as f32).flushed() + (terms[1].product(column) as f32).flushed()).flushed()
}

#[inline(always)]
fn aligned<const N: usize, const GROUP: usize>(terms: &[Term<N>], sums: &mut [f32; N]) {
    for &group in terms.as_chunks::<GROUP>().0 {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = accumulate::<false>(cut::<N, GROUP, true>(&group, at), *sum);
        }
    }
}

#[inline(always)]
fn aligned_apart<const N: usize>(terms: &[Term<N>], sums: &mut [f32; N]) {
    for group in terms.as_chunks::<16>().0 {
        let evens = std::array::from_fn(|k| group[2 * k]);
        let odds = std::array::from_fn(|k| group[2 * k + 1]);
        for (at, sum) in sums.iter_mut().enumerate() {
            let even = cut::<N, 8, false>(&evens, at);
            let odd = cut::<N, 8, false>(&odds, at);
            let exponent = even.exponent.max(odd.exponent);
            *sum = accumulate::<true>(Cut { units: even.units_at(exponent) + odd.units_at(exponent), exponent }, *sum);
        }
    }
}

/// A sum in units of 2^-24 of the largest product's power of two.
#[derive(Clone, Copy)]
struct Cut {
    units: f64,
    exponent: i32,
}

impl Cut {
    #[inline(always)]
    fn units_at(self, exponent: i32) -> f64 {
        (self.units * power_of_two(self.exponent.wrapping_sub(exponent).max(-64))).floor()
    }
}

#[inline(always)]
fn cut<const N: usize, const GROUP: usize, const OVERFLOWS: bool>(terms: &[Term<N>; GROUP], column: usize) -> Cut {
    let mut exponent = LEAST_EXPONENT;
    for term in terms {
        exponent = exponent.max(term.a_exponent.wrapping_add(term.b_exponents[column]));
    }
    let scale = power_of_two(24 - exponent);
    let mut units = 0.0;
    for term in terms {
        let product = term.product(column);
        let is_infinite = OVERFLOWS && product.abs() >= power_of_two(128);
        units += (product * if is_infinite { f64::INFINITY } else { scale }).trunc();
    }
    Cut { units, exponent }
}

/// The products' sum keeps 32 bits below the larger exponent and C 24, and the total 31 below its own, all rounding down.
#[inline(always)]
fn accumulate<const DROPS_SMALL: bool>(cut: Cut, c: f32) -> f32 {
    const LOST: u64 = (1 << 21) - 1;
    let own = if c == 0.0 { LEAST_EXPONENT } else { c.exponent().max(1) - 127 };
    let exponent = own.max(cut.exponent);
    let is_dropped = DROPS_SMALL && (own < exponent - 25) & (own < 128);
    let c = if is_dropped { 0.0 } else { (f64::from(c) * power_of_two(24 - exponent)).floor() };
    let products = (cut.units * power_of_two(8 + cut.exponent - exponent)).floor();
    let total = (products + 256.0 * c + 0.0).to_bits();
    let total = f64::from_bits(total.wrapping_add((total as i64 >> 63) as u64 & LOST) & !LOST);
    (total * power_of_two(exponent - 32)) as f32
}

/// The rounded sum, and what it lacks.
#[inline(always)]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

#[inline(always)]
fn exactly<const N: usize, const GROUP: usize>(terms: &[Term<N>], sums: &mut [f32; N]) {
    for &group in terms.as_chunks::<GROUP>().0 {
        let mut totals = [0.0; N];
        let mut errors = [0.0; N];
        let mut is_inexact = false;
        for at in 0..N {
            totals[at] = sums[at].into();
            for term in &group {
                let (sum, error) = two_sum(totals[at], term.product(at));
                totals[at] = sum;
                errors[at] += error.abs();
            }
            is_inexact |= errors[at] > 0.0;
        }
        for at in (0..N).take_while(|_| is_inexact).filter(|&at| errors[at] > 0.0) {
            totals[at] = rounded_to_odd(group.iter().map(|term| term.product(at)).chain([sums[at].into()]).collect());
        }
        *sums = columns(|at| totals[at] as f32);
    }
}

/// The sum of finite numbers, with its last bit set if it is inexact, so that rounding it again does no harm.
#[cold]
fn rounded_to_odd(mut parts: smallvec::SmallVec<[f64; 5]>) -> f64 {
    let last = parts.len() - 1;
    while (0..last).any(|at| parts[at] + parts[at + 1] != parts[at + 1]) {
        for at in 0..last {
            (parts[at + 1], parts[at]) = two_sum(parts[at + 1], parts[at]);
        }
    }
    match (parts[last], parts[last - 1]) {
        (sum, rest) if rest == 0.0 || sum.to_bits() & 1 == 1 => sum,
        (sum, rest) if rest > 0.0 => sum.next_up(),
        (sum, _) => sum.next_down(),
    }
}
