//! Exponentials, logarithms, sines and powers: the true value, from a library in double precision, rounded.
//!
//! No compiler's formula is known here. [`accuracy`](super::accuracy) says how near each must come.

use gcnsim_ir::Intrinsic::{self, *};

use super::{Answer, Compute};

pub(super) fn intrinsic(intrinsic: Intrinsic, compute: &Compute, a: u128, b: u128) -> Option<Answer> {
    let format = compute.mode.format(compute.from);
    let unary = |f: fn(f64) -> f64| format.operate([a], |[x]| f(x));
    let bits = match intrinsic {
        Exp => unary(libm::exp),
        Exp2 => unary(libm::exp2),
        Exp10 => unary(libm::exp10),
        Log => unary(libm::log),
        Log2 => unary(libm::log2),
        Log10 => unary(libm::log10),
        Sin => unary(libm::sin),
        Cos => unary(libm::cos),
        Pow => format.operate([a, b], |[x, y]| libm::pow(x, y)),
        Powi => format.operate([a], |[x]| libm::pow(x, (b as i32).into())),
        FDivFast => format.operate([a, b], |[x, y]| x / y),
        _ => return None,
    };
    Some(bits.into())
}
