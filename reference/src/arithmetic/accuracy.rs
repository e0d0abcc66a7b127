//! How far from the true result a compiler's may be. `docs/reference.md` has this table, with its sources.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::{BinOp, CastOp, Flags, Intrinsic};
use gcnsim_isa::Features;

use super::{Compute, Freedom, Operation};
use crate::bounds::Encoding;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Error {
    None,
    Within { ulps: f64, absolute: f64 },
    Any,
}

fn ulps(ulps: f64) -> Error {
    Error::Within { ulps, absolute: 0.0 }
}

/// Whether no compiler, not even ours, is held to one result.
pub fn is_approximate(intrinsic: Intrinsic) -> bool {
    (Exp..=Powi).contains(&intrinsic) || matches!(intrinsic, FDivFast | Fract)
}

/// `result` is the true one, rounded.
pub(super) fn error(compute: &Compute, [a, b, _]: [u128; 3], result: u128) -> Error {
    let Compute { operation, latitude, .. } = *compute;
    let flags = match latitude.freedom {
        Freedom::None => return Error::None,
        Freedom::Approximations => Flags::NONE,
        Freedom::All => compute.flags,
    };
    let format = compute.mode.format(compute.from);
    let x = format.value(a);
    let y = format.value(b);
    let value = compute.mode.format(compute.width).value(result);
    let epsilon = 1.0 / Encoding(compute.from as u8).least_normal() as f64;
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    let is_approximated = flags.has(Flags::AFN);
    let is_foreign = latitude.freedom == Freedom::All;
    // What grows with the exponent, as that is rounded before it is raised.
    let scaled = |base: f64, factor: f64| ulps(base + factor * libm::log2(value.abs()).abs().min(1100.0));
    let error = match operation {
        Operation::Binary(BinOp::FAdd | BinOp::FSub) | Operation::Intrinsic(Fma | FMulAdd)
            if latitude.is_reassociated =>
        {
            let terms = if matches!(operation, Operation::Binary(_)) { x.abs() + y.abs() } else { (x * y).abs() };
            return if terms.is_finite() {
                Error::Within { ulps: 2.0, absolute: terms * epsilon }
            } else {
                Error::None
            };
        }
        // Newton's steps without scaling make a NaN of what is not a normal number, and lose the sign of a zero.
        Operation::Binary(BinOp::FDiv) if is_approximated && compute.from == 64 => {
            let is_tame = y.is_normal() && y.recip().is_normal() && value.is_finite();
            return if is_tame { Error::Within { ulps: 3.0, absolute: f64::from_bits(1) } } else { Error::Any };
        }
        Operation::Binary(BinOp::FDiv) if is_approximated || flags.has(Flags::ARCP) => {
            ulps(f64::from(latitude.ulps).max(1.5) + 1.5)
        }
        Operation::Binary(BinOp::FRem) if is_approximated || latitude.is_reassociated => return Error::Any,
        Operation::Intrinsic(Sqrt) if is_approximated => ulps(f64::from(latitude.ulps).max(2.0)),
        Operation::Intrinsic(Exp | Exp10) if is_approximated => scaled(3.0, 2.0),
        Operation::Intrinsic(Exp | Exp2 | Exp10 | Log | Log2 | Log10) => ulps(f64::from(latitude.ulps).max(3.0)),
        Operation::Intrinsic(Sin | Cos) if x.is_finite() => {
            return Error::Within { ulps: 2.0, absolute: (4.0 + 2.0 * x.abs()) * epsilon };
        }
        // LLVM raises 2 to y log x, whatever the sign of x.
        Operation::Intrinsic(Pow) if is_foreign && !(x > 0.0 && x.is_finite() && y.is_finite()) => return Error::Any,
        Operation::Intrinsic(Pow) => scaled(16.0, 4.0),
        Operation::Intrinsic(Powi) => {
            let is_tame = |value: f64| {
                (format.value(format.round(value)).abs() * epsilon).is_normal()
                    && !Encoding(compute.from as u8).is_denormal(format.round(value) as u64)
            };
            let is_tame = is_tame(value) && is_tame(value.recip()) && (x > 0.0 || !is_foreign);
            return if is_tame { scaled(16.0 + f64::from((b as i32).unsigned_abs()), 4.0) } else { Error::Any };
        }
        Operation::Intrinsic(FDivFast) if y.abs() > 2f64.powi(126) && y.is_finite() => return Error::Any,
        Operation::Intrinsic(FDivFast) => ulps(2.5),
        Operation::Intrinsic(Fract)
            if x < 0.0 && compute.mode.features.contains(Features::FRACT_ROUNDS_TOWARD_ZERO) =>
        {
            ulps(0.5)
        }
        // Nothing says how a NaN is clamped, and LLVM makes the largest number of it from gfx8 on.
        Operation::Intrinsic(RsqClamp) if is_foreign && value.is_nan() => return Error::Any,
        Operation::Intrinsic(Rcp | Rsq | RsqClamp | AmdSqrt | AmdExp2 | AmdLog) => ulps(1.0),
        Operation::Intrinsic(AmdSin | AmdCos) if x.is_finite() => {
            return Error::Within { ulps: 1.0, absolute: epsilon };
        }
        _ if latitude.is_reassociated => ulps(f64::from(latitude.ulps).max(2.0)),
        _ if latitude.ulps > 0.0 => ulps(latitude.ulps.into()),
        _ => Error::None,
    };
    // A zero or an infinity that comes of one is no approximation.
    let is_forced = is_special(value) && (is_special(x) || compute.floats.operands > 1 && is_special(y));
    if is_forced { Error::None } else { error }
}

/// The steps from a rounded result to its neighbours between which the true one lies. A fused operation sees that.
pub(super) fn rounding_directions(compute: &Compute, [a, b, _]: [u128; 3], result: u128) -> impl Iterator<Item = i64> {
    let format = compute.mode.format(compute.from);
    let x = format.value(a);
    let y = format.value(b);
    let rounded = compute.mode.format(compute.width).keeping_denormals().value(result);
    let of_sum = |x: f64, y: f64| {
        let sum = x + y;
        let part = sum - x;
        (sum - rounded) + ((x - (sum - part)) + (y - part))
    };
    let excess = match compute.operation {
        _ if !x.is_finite() || !y.is_finite() => 0.0,
        Operation::Binary(BinOp::FDiv) if y == 0.0 => 0.0,
        _ if rounded.is_infinite() => -rounded,
        Operation::Binary(BinOp::FAdd) => of_sum(x, y),
        Operation::Binary(BinOp::FSub) => of_sum(x, -y),
        // Here the excess of a double underflows.
        _ if x != 0.0 && y != 0.0 && rounded.abs().min(x.abs()) < 1e-290 => f64::NAN,
        Operation::Binary(BinOp::FMul) => x.mul_add(y, -rounded),
        Operation::Binary(BinOp::FDiv) => (-rounded).mul_add(y, x) * y.signum(),
        Operation::Intrinsic(Sqrt | AmdSqrt) => (-rounded).mul_add(rounded, x),
        Operation::Cast(CastOp::FpTrunc) => x - rounded,
        _ => 0.0,
    };
    [(-1, excess < 0.0), (1, excess > 0.0)].into_iter().filter(move |step| step.1 || excess.is_nan()).map(|step| step.0)
}
