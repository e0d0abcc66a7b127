//! Float operations on [`Bounds`].
//!
//! Between an interval's ends and its zeros nearly every operation is monotonic in each operand, and so is rounding.
//! The results at those points therefore enclose all others, and no rounding needs directing.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::{BinOp, CastOp, Flags, Flush};
use smallvec::SmallVec;

use super::accuracy::{self, Error};
use super::{Answer, Compute, Flaw, Freedom, Operation};
use crate::bounds::{Bounds, Encoding, Nan};
use crate::value::{Cause, Definedness, Scalar, ones};

type Points = SmallVec<[u128; 4]>;

/// The floats that a scalar may be, unless that is nearly any.
pub fn bounds_of(scalar: Scalar, width: u32) -> Option<Bounds> {
    let bits = scalar.bits as u64;
    match scalar.state {
        Definedness::Exact => Some(Bounds::of(width, bits)),
        Definedness::Float(bounds) if bounds.width() == width => Some(bounds),
        // Libraries take a float apart as an integer, which keeps its leading bits.
        Definedness::Unspecified { bits: unknown, cause: Cause::Unbounded } if unknown >> (width - 1) == 0 => {
            let mut bounds = Bounds::of(width, bits & !unknown as u64);
            bounds.include(bits | unknown as u64);
            Some(bounds).filter(|bounds| !bounds.may_be_nan())
        }
        _ => None,
    }
}

impl From<Bounds> for Definedness {
    fn from(bounds: Bounds) -> Self {
        let is_one_number = bounds.low == bounds.high && !bounds.may_be_nan() && bounds.is_firm;
        if is_one_number { Definedness::Exact } else { Definedness::Float(bounds) }
    }
}

/// The members at which a result can be extreme, or change its class.
fn points(bounds: &Bounds) -> Points {
    let encoding = bounds.encoding;
    let normal = encoding.least_normal() as i64;
    let mut points = Points::new();
    if bounds.low <= bounds.high {
        points.push(encoding.at_rank(bounds.low).into());
    }
    if bounds.low < bounds.high {
        points.push(encoding.at_rank(bounds.high).into());
        let inner = [!normal, -2, -1, 0, 1, normal].into_iter().filter(|&rank| bounds.low < rank && rank < bounds.high);
        points.extend(inner.map(|rank| u128::from(encoding.at_rank(rank))));
    }
    if bounds.nan >= Nan::Quiet {
        points.extend([0, encoding.sign()].map(|sign| u128::from(sign | encoding.infinity() | encoding.quiet())));
    }
    if bounds.nan == Nan::Any {
        points.push((encoding.infinity() | 1).into());
    }
    points
}

/// What the results so far allow.
struct Hull {
    floats: Bounds,
    /// Of an integer: the bits that differ from the reference's own result.
    differing: u128,
    is_unbounded: bool,
    may_be_poison: bool,
}

/// None if an operand is open in a way that no interval describes. `own` is the result for the operands' bits.
pub(super) fn evaluate(compute: &Compute, operands: [Scalar; 3], own: Answer) -> Option<Definedness> {
    let Compute { from, floats, latitude, .. } = *compute;
    let ignores_zero_signs = latitude.freedom == Freedom::All && compute.flags.has(Flags::NSZ);
    let mut ranges = [Bounds::empty(from); 3];
    let mut choices: [Points; 3] = operands.map(|operand| Points::from_slice(&[operand.bits]));
    for (index, &operand) in operands.iter().enumerate().take(floats.arity.into()) {
        if index >= floats.operands.into() {
            operand.is_exact().then_some(())?;
            continue;
        }
        ranges[index] = bounds_of(operand, from)?;
        if ignores_zero_signs {
            ranges[index] = ranges[index].with_either_zero();
        }
        if !operand.is_exact() || ranges[index].low < ranges[index].high {
            choices[index] = points(&ranges[index]);
        }
    }
    let is_one_point = choices.iter().all(|points| points.len() == 1) && operands.iter().all(Scalar::is_exact);
    if is_one_point && only_moves_bits(compute.operation) && !ignores_zero_signs {
        return None;
    }
    let nothing = Bounds::empty(if floats.result { compute.width } else { from });
    let mut hull = Hull { floats: nothing, differing: 0, is_unbounded: false, may_be_poison: false };
    let Some(spread) = spread(compute, &ranges) else { return Some(unbounded(compute)) };
    for &a in &choices[0] {
        let same = [a];
        for &b in if latitude.is_square { &same[..] } else { &choices[1] } {
            for &c in &choices[2] {
                hull.add_point(compute, [a, b, c], own.bits, spread);
            }
        }
    }
    let common = ranges[0].low.max(ranges[1].low);
    if matches!(compute.operation, Operation::FCmp(_)) && common <= ranges[0].high.min(ranges[1].high) {
        hull.add_point(compute, [ranges[0].encoding.at_rank(common).into(); 3], own.bits, 0.0);
    }
    let is_firm = ranges.iter().all(|range| range.is_firm) && !latitude.is_reassociated;
    Some(match hull {
        Hull { may_be_poison: true, .. } => Definedness::MaybePoison(Cause::Unbounded),
        Hull { is_unbounded: true, .. } => unbounded(compute),
        _ if !floats.result && !is_firm => unbounded(compute),
        Hull { differing, .. } if !floats.result => {
            Definedness::unspecified(u128::MAX.unbounded_shr(differing.leading_zeros()), Cause::Unbounded)
        }
        _ if is_one_point && only_moves_bits(compute.operation) && hull.floats.may_be_nan() => return None,
        Hull { mut floats, .. } => {
            floats.include(own.bits as u64);
            floats.is_firm = is_firm;
            if ignores_zero_signs { floats.with_either_zero() } else { floats }.into()
        }
    })
}

fn unbounded(compute: &Compute) -> Definedness {
    Definedness::unspecified(ones(compute.width), Cause::Unbounded)
}

/// These leave a NaN's payload and a denormal alone.
fn only_moves_bits(operation: Operation) -> bool {
    matches!(
        operation,
        Operation::FNeg
            | Operation::Exclude
            | Operation::Loosen
            | Operation::Intrinsic(Fabs | Copysign | IsFpClass | Class)
    )
}

/// How far a result may lie from that at the nearest of the [`points`]. None if the points say nothing.
fn spread(compute: &Compute, ranges: &[Bounds; 3]) -> Option<f64> {
    let is_wide = |range: &Bounds| range.low < range.high && (range.low, range.high) != (-1, 0);
    let (Operation::Intrinsic(intrinsic) | Operation::Second(intrinsic)) = compute.operation else {
        return (compute.operation != Operation::Binary(BinOp::FRem) || !ranges.iter().any(is_wide)).then_some(0.0);
    };
    if !ranges.iter().any(is_wide) {
        return Some(0.0);
    }
    let [low, high] =
        [ranges[0].low, ranges[0].high].map(|rank| ranges[0].encoding.value(ranges[0].encoding.at_rank(rank)));
    let is_monotonic = match intrinsic {
        Sin | Cos => return Some(high - low).filter(|spread| spread.is_finite()),
        AmdSin | AmdCos => return (low > -256.0 && high < 256.0).then_some((high - low) * std::f64::consts::TAU),
        Frexp | FrexpMant => libm::frexp(low).1 == libm::frexp(high).1 && low * high > 0.0,
        Fract => low.floor() == high.floor(),
        Modf => low.trunc() == high.trunc(),
        Pow => low > 0.0,
        DivScale | TrigPreop | CubeId | CubeMa | CubeSc | CubeTc => false,
        // Its scale turns on the size of the addend.
        DivFmas => compute.operation == Operation::Intrinsic(DivFmas) || !is_wide(&ranges[2]),
        CvtPkU8F32 => false,
        _ => true,
    };
    is_monotonic.then_some(0.0)
}

impl Hull {
    /// Adds every result that is allowed for exact operands.
    fn add_point(&mut self, compute: &Compute, point: [u128; 3], own: u128, spread: f64) {
        let encoding = Encoding(compute.from as u8);
        let inputs = &point[..compute.floats.operands.into()];
        let is_free = compute.latitude.freedom == Freedom::All && !only_moves_bits(compute.operation);
        let is_optional = compute.latitude.flushing_is_optional;
        if !is_free && !is_optional {
            return self.add_results(compute, point, own, spread, false);
        }
        // An output need never be flushed. An input must be, unless it is handed on as it is.
        let flushes_input = compute.mode.format(compute.from).flush.inputs;
        let may_flush = is_optional && !compute.latitude.keeps_result
            || compute.floats.result && compute.mode.format(compute.width).flush.outputs;
        let flushing = |inputs| Compute { mode: compute.mode.flushing(Flush { inputs, outputs: false }), ..*compute };
        self.add_results(&flushing(flushes_input), point, own, spread, may_flush);
        if !inputs.iter().any(|&bits| encoding.is_denormal(bits as u64)) {
            return;
        }
        let other = flushing(!flushes_input);
        let is_handed_on = flushes_input
            && compute.floats.result
            && compute.operation != Operation::Intrinsic(Canonicalize)
            && encoding.is_denormal(other.evaluate(point[0], point[1], point[2]).bits as u64);
        if is_optional || is_handed_on {
            self.add_results(&other, point, own, spread, may_flush);
        }
    }

    fn add_results(&mut self, compute: &Compute, point: [u128; 3], own: u128, spread: f64, may_flush: bool) {
        let [a, b, c] = point;
        let answer = compute.evaluate(a, b, c);
        self.may_be_poison |= answer.flaw == Flaw::Poison;
        self.is_unbounded |= answer.flaw == Flaw::Unspecified;
        if !compute.floats.result {
            self.differing |= answer.bits ^ own;
            return;
        }
        let mut found = Bounds::empty(compute.width);
        let encoding = found.encoding;
        let error = accuracy::error(compute, point, answer.bits);
        for bits in alternatives(compute, point, may_flush).into_iter().flatten().chain([answer.bits]) {
            match error {
                Error::Any => self.is_unbounded = true,
                _ if encoding.nan(bits as u64) != Nan::None => found.nan = nan_from(compute, point),
                Error::None if spread == 0.0 => found.include(bits as u64),
                Error::None => widen(&mut found, compute, bits, 0.0, spread),
                Error::Within { ulps, absolute } => widen(&mut found, compute, bits, ulps, absolute + spread),
            }
        }
        if compute.latitude.is_unrounded && !found.may_be_nan() {
            let rank = encoding.rank(answer.bits as u64);
            accuracy::rounding_directions(compute, point, answer.bits).for_each(|step| found.include_rank(rank + step));
        }
        let normal = encoding.least_normal() as i64;
        // Hardware may flush what only rounding makes normal.
        if may_flush && (1..=normal).contains(&found.low) {
            found.low = 0;
        }
        if may_flush && (1..=normal).contains(&!found.high) {
            found.high = -1;
        }
        self.floats = self.floats.hull(found);
    }
}

/// A signalling NaN may pass through any operation but `canonicalize`, and none is ever made.
fn nan_from(compute: &Compute, point: [u128; 3]) -> Nan {
    let encoding = Encoding(compute.from as u8);
    let signals = point[..compute.floats.operands.into()].iter().any(|&bits| encoding.nan(bits as u64) == Nan::Any);
    let quiets =
        compute.operation == Operation::Intrinsic(Canonicalize) && compute.latitude.reads_memory && compute.mode.ieee;
    if signals && !quiets { Nan::Any } else { Nan::Quiet }
}

/// The results of the other ways in which a compiler may do the operation.
fn alternatives(compute: &Compute, [a, b, c]: [u128; 3], may_flush: bool) -> [Option<u128>; 2] {
    if compute.latitude.freedom != Freedom::All {
        return [None; 2];
    }
    let format = compute.mode.format(compute.from);
    let flushing = format.flushing(true);
    match compute.operation {
        Operation::Intrinsic(FMulAdd) => {
            let unfused = |format: super::Format| format.binary(BinOp::FAdd, format.binary(BinOp::FMul, a, b), c);
            let through_floats = || {
                let single = compute.mode.format(32);
                let [a, b, c] = [a, b, c].map(|bits| format.convert(single, bits));
                single.convert(format, single.fma(a, b, c))
            };
            let third = if may_flush { Some(unfused(flushing)) } else { (format.width == 16).then(through_floats) };
            [Some(unfused(format.keeping_denormals())), third]
        }
        // A signalling NaN may count as a quiet one, or not.
        Operation::Intrinsic(extreme @ (MinNum | MaxNum)) => {
            [true, false].map(|heeds_signals| Some(format.extreme(extreme == MaxNum, heeds_signals, a, b)))
        }
        Operation::Binary(BinOp::FDiv) if compute.flags.has_any(Flags::ARCP | Flags::AFN) => {
            let by_reciprocal = |through: super::Format| {
                format.binary(BinOp::FMul, a, through.binary(BinOp::FDiv, format.round(1.0), b))
            };
            [Some(by_reciprocal(format)), may_flush.then(|| by_reciprocal(flushing))]
        }
        Operation::Cast(CastOp::FpTrunc) if compute.flags.has(Flags::AFN) && compute.from == 64 => {
            let single = compute.mode.format(32);
            [Some(single.convert(compute.mode.format(compute.width), format.convert(single, a))), None]
        }
        _ => [None; 2],
    }
}

/// Includes all that lies within an error of a rounded result. The half unit is what that rounding may have cost.
fn widen(bounds: &mut Bounds, compute: &Compute, bits: u128, ulps: f64, absolute: f64) {
    let format = compute.mode.format(compute.width).keeping_denormals();
    let encoding = bounds.encoding;
    let magnitude = encoding.magnitude(bits as u64).min(encoding.infinity() - 1);
    let size = encoding.value(magnitude);
    let exponent_only = magnitude & encoding.infinity();
    let unit = encoding.value(exponent_only + 1) - encoding.value(exponent_only);
    let reach = (ulps + 0.5) * unit + absolute;
    let value = size.copysign(format.value(bits));
    bounds.include(bits as u64);
    for end in [value - reach, value + reach] {
        // An error that is relative changes no sign.
        let end = if absolute == 0.0 && end * value.signum() < 0.0 { 0f64.copysign(value) } else { end };
        bounds.include(format.round(if end.is_nan() { value } else { end }) as u64);
    }
}
