//! One element of a matrix product: how each chip adds its terms, in integers. `docs/cdna.md` has the rules.

use gcnsim_ir::BinOp;
use gcnsim_isa::{Element, Features};
use num_bigint::BigInt;

use super::FloatMode;
use super::narrow::Narrow;

/// An element of A or B.
#[derive(Clone, Copy, Debug, Default)]
pub struct Factor {
    code: u64,
    value: f64,
    exponent: i32,
}

impl Factor {
    /// `scale` is a biased exponent.
    pub fn new(element: Element, code: u64, scale: u8, mode: FloatMode) -> Factor {
        let code = if element == Element::Xf32 { code >> 13 << 13 } else { code };
        if matches!(element, Element::F64 | Element::F32 | Element::I8) {
            return Factor { code, ..Factor::default() };
        }
        let format = Narrow::of(element, mode.features);
        let shift = i32::from(scale) - 127;
        let value = if scale == u8::MAX { f64::NAN } else { libm::scalbn(format.value(code), shift) };
        Factor { code, value, exponent: format.exponent(code) + shift }
    }

    fn flushed(self) -> f64 {
        if self.value.abs() < libm::scalbn(1.0, self.exponent) { 0.0 * self.value } else { self.value }
    }
}

pub type Term = [Factor; 2];

fn product([a, b]: &Term) -> f64 {
    a.value * b.value
}

/// The bits of D from those of C. A lane holds `per_lane` elements of A.
pub fn dot(element: Element, per_lane: usize, terms: &[Term], c: u64, mode: FloatMode) -> u64 {
    let format = mode.format(if element == Element::F64 { 64 } else { 32 });
    let start = f32::from_bits(c as u32);
    let d = match element {
        Element::I8 => {
            let products = terms.iter().map(|[a, b]| i32::from(a.code as i8) * i32::from(b.code as i8));
            return u64::from(products.fold(c as i32, i32::wrapping_add) as u32);
        }
        Element::F32 | Element::F64 => {
            let format = if element == Element::F64 { format.keeping_denormals() } else { format };
            terms.iter().fold(c.into(), |sum, [a, b]| format.fma(a.code.into(), b.code.into(), sum))
        }
        _ if !mode.features.contains(Features::GFX90A_INSTS) => {
            terms.chunks(per_lane).fold(start, exactly).to_bits().into()
        }
        _ if !mode.features.contains(Features::GFX940_INSTS) => {
            let format = format.flushing(true);
            let add = |a, b| format.binary(BinOp::FAdd, a, b);
            let rounded = |[a, b]: &Term| u128::from(((a.flushed() * b.flushed()) as f32).to_bits());
            let pair = |two: &[Term]| add(rounded(&two[0]), rounded(&two[1]));
            terms.chunks(per_lane).filter_map(|group| group.chunks(2).map(pair).reduce(add)).fold(c.into(), add)
        }
        _ => {
            let group = 128 / element.bits().max(8);
            terms.chunks(group).fold(start, |sum, group| aligned(element, sum, group)).to_bits().into()
        }
    };
    (if format.is_nan(d) { format.invalid() } else { d }) as u64
}

fn exactly(c: f32, terms: &[Term]) -> f32 {
    /// Every product is a whole number of these powers of two.
    const UNIT: i32 = -320;
    let parts = || terms.iter().map(product).chain([c.into()]);
    let whole = |part: f64| {
        let (digits, exponent) = libm::frexp(part);
        BigInt::from(libm::scalbn(digits, 24) as i64) << (exponent - 24 - UNIT)
    };
    let rough = parts().reduce(|a, b| a + b).unwrap_or(0.0);
    if !rough.is_finite() || parts().all(|part| part == 0.0) {
        return rough as f32;
    }
    let sum: BigInt = parts().map(whole).sum();
    let dropped = sum.bits().saturating_sub(48);
    let sticky = sum.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let digits = i64::try_from(sum >> dropped).unwrap_or(0) | i64::from(sticky);
    libm::scalbn(digits as f64, dropped as i32 + UNIT) as f32
}

/// A number of 2^-24ths of a power of two.
#[derive(Clone, Copy)]
struct Cut {
    units: i64,
    exponent: i32,
}

impl Cut {
    const NOTHING: i32 = -1000;

    fn of<'a>(terms: impl Iterator<Item = &'a Term> + Clone) -> Cut {
        let terms = terms.filter(|term| product(term) != 0.0);
        let exponent = terms.clone().map(|[a, b]| a.exponent + b.exponent).max().unwrap_or(Cut::NOTHING);
        Cut { units: terms.map(|term| libm::scalbn(product(term), 24 - exponent) as i64).sum(), exponent }
    }

    /// Rounded down to `fraction` bits below another power of two.
    fn at(self, exponent: i32, fraction: i32) -> i64 {
        (self.units << (fraction - 24)) >> (exponent - self.exponent).min(63)
    }
}

fn aligned(element: Element, c: f32, terms: &[Term]) -> f32 {
    let is_small = element.bits() <= 8;
    let limit = if is_small { f64::INFINITY } else { libm::scalbn(1.0, 128) };
    let special = |part: f64| if part.abs() < limit { 0.0 } else { part * f64::INFINITY };
    let rough = terms.iter().map(|term| special(product(term))).sum::<f64>() + special(c.into());
    if rough != 0.0 {
        return rough as f32;
    }
    let products = if is_small {
        let [even, odd] = [0, 1].map(|first| Cut::of(terms[first..].iter().step_by(2)));
        let exponent = even.exponent.max(odd.exponent);
        Cut { units: even.at(exponent, 24) + odd.at(exponent, 24), exponent }
    } else {
        Cut::of(terms.iter())
    };
    let own = if c == 0.0 { Cut::NOTHING } else { libm::ilogbf(c).max(-126) };
    let addend = Cut { units: libm::scalbn(c.into(), 24 - own) as i64, exponent: own };
    let exponent = own.max(products.exponent);
    let kept = if is_small && own < exponent - 25 { 0 } else { addend.at(exponent, 24) };
    let total = products.at(exponent, 32) + (kept << 8);
    let dropped = 32u32.saturating_sub(total.unsigned_abs().leading_zeros());
    libm::scalbn((total >> dropped << dropped) as f64, exponent - 32) as f32
}
