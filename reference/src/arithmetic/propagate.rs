//! What is open about a result, given what is open about the operands.
//!
//! Poison spreads as the IR says. Floats go by [intervals](super::intervals). Unknown bits are followed one by one through
//! logic, shifts and casts, so that a bit-field beside uninitialised ones is exact; any other operation makes its whole
//! result unknown.

use gcnsim_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};

use super::intervals::{self, bounds_of};
use super::{Answer, Bfloat, Compute, Flaw, Freedom, Operation, Undefined};
use crate::bounds::{Bounds, Nan};
use crate::value::{Cause, Definedness, Place, Scalar, Tag, ones, signed};

pub(super) fn result(
    compute: &Compute,
    operands: [Scalar; 3],
    answer: Answer,
    place: Place,
) -> Result<Scalar, Undefined> {
    let [a, b, c] = operands;
    let is_exact = a.is_exact() && b.is_exact() && c.is_exact();
    let poison = operands.iter().map(|operand| operand.state).find(|state| state.is_poison());
    if is_division(compute.operation) && division_is_undefined(compute, a, b, answer) {
        return Err(Undefined);
    }
    let state = match compute.operation {
        Operation::Copy => a.state,
        Operation::Select if a.is_exact() => (if a.bits != 0 { b } else { c }).state,
        Operation::Select => selected(compute, operands),
        Operation::Freeze => frozen(a, compute.width),
        Operation::PoisonUnless if b.is_exact() && b.bits != 0 => a.state,
        _ if let Some(poison) = poison => poison,
        _ if compute.floats.operands > 0 && answer.flaw == Flaw::Poison => Definedness::Poison(place),
        _ if compute.floats.operands > 0
            && (!is_exact || compute.latitude.freedom != Freedom::None)
            && let Some(state) = intervals::evaluate(compute, operands, answer) =>
        {
            state
        }
        Operation::Bfloat(Bfloat::FromFloat)
            if let Definedness::Float(bounds) = a.state
                && let Some(ends) = bounds.end_bits()
                && ends.iter().all(|&end| compute.evaluate(end.into(), 0, 0) == answer) =>
        {
            of_flaw(compute, a, answer.flaw, place)
        }
        _ if is_exact => of_flaw(compute, a, answer.flaw, place),
        _ if let Some(scalar) = with_address(compute, a, b, answer.bits) => return Ok(scalar),
        _ => from_open_operands(compute, operands, place),
    };
    Ok(Scalar { bits: answer.bits, state })
}

fn of_flaw(compute: &Compute, a: Scalar, flaw: Flaw, place: Place) -> Definedness {
    match flaw {
        Flaw::None => Definedness::Exact,
        Flaw::AnyNan => Definedness::Float(Bounds { nan: Nan::Any, ..Bounds::empty(compute.width) }),
        Flaw::Unspecified if compute.operation == Operation::Cast(CastOp::PtrToInt) => {
            Definedness::Address(Tag::of(a.bits))
        }
        Flaw::Unspecified | Flaw::Undefined => Definedness::unspecified(ones(compute.width), Cause::Choice),
        Flaw::Poison => Definedness::Poison(place),
    }
}

fn is_division(operation: Operation) -> bool {
    matches!(operation, Operation::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem))
}

/// `undef` may be any value at each use, so it is the worst.
fn division_is_undefined(compute: &Compute, a: Scalar, b: Scalar, answer: Answer) -> bool {
    let is_signed = matches!(compute.operation, Operation::Binary(BinOp::SDiv | BinOp::SRem));
    let can_be = |value: Scalar, bits: u128| match value.state {
        Definedness::Exact => value.bits == bits,
        state if state.is_poison() || matches!(state.cause(), Some(Cause::Undef(_))) => {
            (value.bits ^ bits) & !state.unknown(compute.width) == 0
        }
        _ => false,
    };
    match a.is_exact() && b.is_exact() {
        true => answer.flaw == Flaw::Undefined,
        false => can_be(b, 0) || is_signed && can_be(b, ones(compute.width)) && can_be(a, 1 << (compute.width - 1)),
    }
}

fn frozen(value: Scalar, width: u32) -> Definedness {
    match value.state {
        Definedness::Poison(_) => Definedness::unspecified(ones(width), Cause::Choice),
        state
            if let Some(cause) = state.cause()
                && matches!(state, Definedness::MaybePoison(_) | Definedness::Unspecified { .. }) =>
        {
            Definedness::unspecified(
                state.unknown(width),
                if matches!(cause, Cause::Undef(_)) { Cause::Choice } else { cause },
            )
        }
        state => state,
    }
}

fn selected(compute: &Compute, [condition, first, second]: [Scalar; 3]) -> Definedness {
    match condition.state {
        state @ (Definedness::Poison(_) | Definedness::MaybePoison(_)) => state,
        state => {
            let (own, other) = if condition.bits != 0 { (first, second) } else { (second, first) };
            join(own, other, compute.width, compute.floats.result, state.cause().unwrap_or(Cause::Choice)).state
        }
    }
}

/// `own`, with room for `other`, where `cause` leaves open which of them it is.
pub fn join(own: Scalar, other: Scalar, width: u32, is_float: bool, cause: Cause) -> Scalar {
    let states = [own.state, other.state];
    let is_float = is_float || states.iter().any(|state| matches!(state, Definedness::Float(_)));
    let causes = states.iter().filter_map(|state| state.cause()).fold(cause, Cause::max);
    let state = match () {
        () if own == other => own.state,
        () if states.iter().any(|state| matches!(state, Definedness::Poison(_) | Definedness::MaybePoison(_))) => {
            Definedness::MaybePoison(causes)
        }
        () if is_float
            && cause == Cause::Unbounded
            && matches!(width, 16 | 32 | 64)
            && let Some((first, second)) = bounds_of(own, width).zip(bounds_of(other, width)) =>
        {
            Definedness::Float(first.hull(second))
        }
        // Pointers into different variables differ above their addresses.
        () if (own.bits ^ other.bits) & !ones(width) != 0 => Definedness::unspecified(ones(width), causes),
        () => Definedness::unspecified(
            (own.bits ^ other.bits) | own.state.unknown(width) | other.state.unknown(width),
            causes,
        ),
    };
    Scalar { bits: own.bits, state }
}

/// Distances within a variable are known even where its address is not.
fn with_address(compute: &Compute, a: Scalar, b: Scalar, bits: u128) -> Option<Scalar> {
    use Definedness::{Address, Exact};
    let state = match (compute.operation, a.state, b.state) {
        (Operation::Cast(CastOp::IntToPtr), Address(tag), _) => return Some(Scalar::exact(tag.at(bits as u64))),
        (Operation::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), address @ Address(_), _)
            if compute.width >= 32 =>
        {
            address
        }
        (Operation::Binary(BinOp::Add | BinOp::Sub), address @ Address(_), Exact)
        | (Operation::Binary(BinOp::Add), Exact, address @ Address(_)) => address,
        (Operation::Binary(BinOp::Sub) | Operation::ICmp(_), Address(left), Address(right)) if left == right => Exact,
        _ => return None,
    };
    Some(Scalar { bits, state })
}

fn from_open_operands(compute: &Compute, operands: [Scalar; 3], place: Place) -> Definedness {
    let [a, b, _] = operands;
    let unknown = unknown_bits(compute, a, b);
    let cause = match operands.iter().filter_map(|operand| operand.state.cause()).max().unwrap_or(Cause::Choice) {
        // Padding is only ever moved and masked, so this is a use of a value that nothing set.
        Cause::Undef(Place::LITERAL) if compute.floats.operands > 0 || is_arithmetic(compute.operation) => {
            Cause::Undef(place)
        }
        cause => cause,
    };
    let is_suspect = operands.iter().any(|operand| matches!(operand.state, Definedness::MaybePoison(_)));
    if is_suspect || may_make_poison(compute, a, b) {
        return Definedness::MaybePoison(cause);
    }
    Definedness::unspecified(unknown.unwrap_or(u128::MAX) & ones(compute.width), cause)
}

fn is_arithmetic(operation: Operation) -> bool {
    matches!(operation, Operation::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul)) || is_division(operation)
}

/// The least value that a scalar's unknown bits allow, and the greatest, as unsigned after `bias` is flipped.
fn extremes(value: Scalar, width: u32, bias: u128) -> [u128; 2] {
    let unknown = value.state.unknown(width);
    let bits = (value.bits & ones(width)) ^ bias;
    [bits & !unknown, bits | unknown]
}

/// Whether some choice of the unknown bits breaks a promise.
fn may_make_poison(compute: &Compute, a: Scalar, b: Scalar) -> bool {
    use Intrinsic::*;
    let Compute { operation, from, flags, .. } = *compute;
    let is_shift = matches!(
        operation,
        Operation::Binary(BinOp::Shl | BinOp::LShr | BinOp::AShr) | Operation::Intrinsic(SShlSat | UShlSat)
    );
    let breaks_at_an_end = |bias: u128| {
        let [firsts, seconds] = [a, b].map(|value| extremes(value, from, bias).map(|bits| bits ^ bias));
        firsts.iter().any(|&x| seconds.iter().any(|&y| compute.evaluate(x, y, y).flaw == Flaw::Poison))
    };
    match operation {
        Operation::PoisonUnless | Operation::Exclude | Operation::Cast(CastOp::FpToSi | CastOp::FpToUi) => true,
        _ if is_shift && extremes(b, from, 0)[1] >= from.into() => true,
        Operation::Intrinsic(Abs | Ctlz | Cttz) => {
            b.bits != 0 && (breaks_at_an_end(0) || breaks_at_an_end(1 << (from - 1)))
        }
        _ if flags.has(Flags::EXACT) => true,
        _ if flags.has_any(Flags::NUW | Flags::NSW | Flags::DISJOINT | Flags::NNEG | Flags::SAMESIGN) => {
            breaks_at_an_end(0) || breaks_at_an_end(1 << (from - 1))
        }
        _ => false,
    }
}

/// None where all may be.
fn unknown_bits(compute: &Compute, a: Scalar, b: Scalar) -> Option<u128> {
    let from = compute.from;
    let left = a.state.unknown(from);
    let right = b.state.unknown(from);
    let shift = (right == 0 && b.bits < from.into()).then_some(b.bits as u32);
    let sign = 1 << (from - 1);
    Some(match compute.operation {
        Operation::Binary(BinOp::And) => (left | right) & (a.bits | left) & (b.bits | right),
        Operation::Binary(BinOp::Or) => (left | right) & (!a.bits | left) & (!b.bits | right),
        Operation::Binary(BinOp::Xor) => left | right,
        Operation::Binary(op @ (BinOp::Add | BinOp::Sub)) => {
            let [first, second] = [a, b].map(|value| extremes(value, from, 0));
            let ends = match op {
                BinOp::Add => [first[0].wrapping_add(second[0]), first[1].wrapping_add(second[1])],
                _ => [first[0].wrapping_sub(second[1]), first[1].wrapping_sub(second[0])],
            };
            // Carries reach no higher than where the least result and the greatest part.
            let reach =
                if from == 128 { u128::MAX } else { u128::MAX.unbounded_shr((ends[0] ^ ends[1]).leading_zeros()) };
            reach & u128::MAX.unbounded_shl((left | right).trailing_zeros())
        }
        Operation::Binary(BinOp::Mul) if a.is_exact() && a.bits == 0 || b.is_exact() && b.bits == 0 => 0,
        Operation::Binary(BinOp::Mul) => u128::MAX.unbounded_shl((left | right).trailing_zeros()),
        Operation::Binary(BinOp::Shl) => left << shift?,
        Operation::Binary(BinOp::LShr) => left >> shift?,
        Operation::Binary(BinOp::AShr) => (signed(left, from) >> shift?) as u128,
        Operation::Binary(BinOp::URem) if right == 0 && b.bits.is_power_of_two() => left & (b.bits - 1),
        Operation::Cast(CastOp::Trunc | CastOp::ZExt) => left,
        Operation::Cast(CastOp::SExt) => signed(left, from) as u128,
        Operation::ICmp(IntPredicate::Eq | IntPredicate::Ne) if (a.bits ^ b.bits) & !(left | right) != 0 => 0,
        Operation::ICmp(IntPredicate::Eq | IntPredicate::Ne) => return None,
        Operation::ICmp(predicate) => {
            let bias = if predicate.is_signed() { sign } else { 0 };
            let [first, second] = [a, b].map(|value| extremes(value, from, bias).map(|bits| bits ^ bias));
            compute.evaluate(first[0], second[1], 0).bits ^ compute.evaluate(first[1], second[0], 0).bits
        }
        Operation::FNeg => left,
        Operation::Loosen => left | sign,
        Operation::Intrinsic(Intrinsic::Fabs) => left & !sign,
        Operation::Intrinsic(Intrinsic::Copysign) => (left & !sign) | (right & sign),
        _ => return None,
    })
}
