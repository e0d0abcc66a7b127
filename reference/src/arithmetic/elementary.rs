//! Exponentials, logarithms, sines and powers, whose accuracy the IR leaves open.
//!
//! The float policy fixes their bits: each is a short formula around the hardware's own approximation, which is taken
//! to be correctly rounded. Halves go through floats. For doubles the policy has nothing, so they are unspecified.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};
use std::ops::{Add, Mul, Neg, Sub};

use gcnsim_ir::{BinOp, Intrinsic, Intrinsic::*};
use gcnsim_isa::Generation;

use super::float::Format;
use super::{Answer, Compute, Flaw, Operation};

/// A float whose every operation rounds and flushes as an instruction would.
#[derive(Clone, Copy)]
struct Single<'c> {
    bits: u128,
    compute: &'c Compute,
}

impl Single<'_> {
    fn format(self) -> Format {
        self.compute.mode.format(32)
    }

    fn value(self) -> f64 {
        self.format().value(self.bits)
    }

    fn number(self, value: f64) -> Self {
        Single { bits: (value as f32).to_bits().into(), ..self }
    }

    fn apply(self, operation: Operation, b: u128, c: u128) -> Self {
        let compute = Compute { operation, from: 32, width: 32, ..*self.compute };
        Single { bits: compute.evaluate(self.bits, b, c).bits, ..self }
    }

    fn call(self, intrinsic: Intrinsic) -> Self {
        self.apply(Operation::Intrinsic(intrinsic), 0, 0)
    }

    fn call_with(self, intrinsic: Intrinsic, other: Self) -> Self {
        self.apply(Operation::Intrinsic(intrinsic), other.bits, 0)
    }

    /// The product with a constant: the nearest float, and what that misses.
    fn long_product(self, factor: f64) -> (Self, Self) {
        let (head, fma) = (self.number(factor), Operation::Intrinsic(Fma));
        let (product, tail) = (self * head, self.number(factor - head.value()));
        (product, self.apply(fma, tail.bits, self.apply(fma, head.bits, (-product).bits).bits))
    }

    fn exponential(self, log2_of_base: f64) -> Self {
        if self.value().is_nan() {
            return self + self;
        }
        let (product, missed) = self.number(self.value().clamp(-200.0, 200.0)).long_product(log2_of_base);
        let whole = product.call(Rint);
        let fraction = (product - whole + missed).call(AmdExp2);
        Single { bits: self.format().ldexp(fraction.bits, whole.value() as i32), ..self }
    }

    fn logarithm(self, log_of_2: f64) -> Self {
        let binary = self.call(Log2);
        let (product, missed) = binary.long_product(log_of_2);
        if binary.value().is_finite() { product + missed } else { binary }
    }

    fn power(self, exponent: Self) -> Self {
        let (x, y) = (self.value(), exponent.value());
        let magnitude = exponent.call_with(FMulLegacy, self.call(Fabs).call(Log2)).call(Exp2);
        match () {
            () if x < 0.0 && x.is_finite() && y.trunc() != y => Single { bits: self.format().invalid(), ..self },
            () if (y % 2.0).abs() == 1.0 => magnitude.call_with(Copysign, self),
            () => magnitude,
        }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl $trait for Single<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Operation::Binary(BinOp::$op), other.bits, 0)
            }
        }
    )*};
}
operators!(Add add FAdd, Sub sub FSub, Mul mul FMul,);

impl Neg for Single<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Operation::FNeg, 0, 0)
    }
}

pub(super) fn intrinsic(intrinsic: Intrinsic, compute: &Compute, a: u128, b: u128) -> Option<Answer> {
    if !(Exp..=Powi).contains(&intrinsic) && intrinsic != FDivFast {
        return None;
    }
    let (format, single) = (compute.mode.format(compute.from), compute.mode.format(32));
    let widen = |bits| if format.width == 16 { format.convert(single, bits) } else { bits };
    let bits = match (intrinsic, format.width) {
        (Powi, 64) => return Some(integer_power(format, a, b as i32).into()),
        (_, 64) => return Some(Answer { bits: on_doubles(intrinsic, format, a, b), flaw: Flaw::Unspecified }),
        (Powi, _) => integer_power(single, widen(a), b as i32),
        _ => on_floats(intrinsic, Single { bits: widen(a), compute }, Single { bits: widen(b), compute }).bits,
    };
    Some(if format.width == 16 { single.convert(format, bits) } else { bits }.into())
}

fn on_floats<'c>(intrinsic: Intrinsic, x: Single<'c>, y: Single<'c>) -> Single<'c> {
    let two_to = |exponent| x.number(libm::scalbn(1.0, exponent));
    match intrinsic {
        // The hardware's operations flush denormals, so those are scaled into range.
        Exp2 => {
            let shift = if x.value() < -126.0 { 64 } else { 0 };
            (x + x.number(shift.into())).call(AmdExp2) * two_to(-shift)
        }
        Log2 => {
            let shift = if x.value() < f32::MIN_POSITIVE.into() { 32 } else { 0 };
            (x * two_to(shift)).call(AmdLog) - x.number(shift.into())
        }
        Exp => x.exponential(LOG2_E),
        Exp10 => x.exponential(LOG2_10),
        Log => x.logarithm(LN_2),
        Log10 => x.logarithm(LOG10_2),
        Sin | Cos => {
            let turns = x * x.number(TAU.recip());
            let turns = if x.compute.mode.generation < Generation::Gfx9 { turns.call(Fract) } else { turns };
            turns.call(if intrinsic == Sin { AmdSin } else { AmdCos })
        }
        FDivFast => {
            let scale = two_to(if y.value().abs() > two_to(96).value() { -32 } else { 0 });
            scale * (x * (y * scale).call(Rcp))
        }
        _ => x.power(y),
    }
}

fn on_doubles(intrinsic: Intrinsic, format: Format, a: u128, b: u128) -> u128 {
    format.operate([a, b], |[x, y]| match intrinsic {
        Exp => libm::exp(x),
        Exp2 => libm::exp2(x),
        Exp10 => libm::exp10(x),
        Log => libm::log(x),
        Log2 => libm::log2(x),
        Log10 => libm::log10(x),
        Sin => libm::sin(x),
        Cos => libm::cos(x),
        _ => libm::pow(x, y),
    })
}

/// By squaring, from the exponent's lowest bit.
fn integer_power(format: Format, base: u128, exponent: i32) -> u128 {
    let (mut product, mut square) = (format.round(1.0), base);
    for bit in 0..u32::BITS - exponent.unsigned_abs().leading_zeros() {
        if exponent.unsigned_abs() >> bit & 1 != 0 {
            product = format.binary(BinOp::FMul, product, square);
        }
        square = format.binary(BinOp::FMul, square, square);
    }
    if exponent < 0 { format.binary(BinOp::FDiv, format.round(1.0), product) } else { product }
}
