//! What is open about a result, given what is open about the operands.
//!
//! Poison spreads as the IR says. Unknown bits are followed one by one through logic, shifts and casts, so that a
//! bit-field beside uninitialised ones is exact; any other operation makes its whole result unknown.

use gcnsim_ir::{BinOp, CastOp, IntPredicate, Intrinsic};

use super::{Answer, Compute, Flaw, Operation, Undefined};
use crate::value::{Doubt, Place, Scalar, Tag, ones, signed};

pub(super) fn settle(
    compute: &Compute,
    operands: [Scalar; 3],
    answer: Answer,
    place: Place,
) -> Result<Scalar, Undefined> {
    let ([a, b, c], all) = (operands, Doubt::Unspecified(ones(compute.width)));
    let own = match answer.flaw {
        Flaw::Undefined if b.is_exact() && (b.bits == 0 || a.is_exact()) => return Err(Undefined),
        Flaw::None => Doubt::None,
        Flaw::AnyNan => Doubt::AnyNan,
        Flaw::AnySign => Doubt::Unspecified(1 << (compute.width - 1)),
        Flaw::Unspecified if compute.operation == Operation::Cast(CastOp::PtrToInt) => Doubt::Address(Tag::of(a.bits)),
        Flaw::Unspecified | Flaw::Undefined => all,
        Flaw::Poison => Doubt::Poison(place),
    };
    let poison = operands.iter().map(|operand| operand.doubt).find(|doubt| doubt.is_poison());
    let doubt = match compute.operation {
        _ if a.is_exact() && b.is_exact() && c.is_exact() => own,
        Operation::Copy => a.doubt,
        Operation::Freeze if poison.is_some() => all,
        Operation::Freeze => a.doubt,
        Operation::Select if a.is_exact() || b == c && poison.is_none() => (if a.bits != 0 { b } else { c }).doubt,
        Operation::Select if !a.doubt.is_poison() => all,
        Operation::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem) if b.doubt.is_poison() => {
            return Err(Undefined);
        }
        _ if let Some(poison) = poison => poison,
        _ if let Some(scalar) = with_address(compute, a, b, answer.bits) => return Ok(scalar),
        _ if let Some(doubt) = with_any_nan(compute, operands, answer.bits) => {
            if own == Doubt::None {
                doubt
            } else {
                own
            }
        }
        _ => Doubt::unspecified(unknown_bits(compute, a, b).unwrap_or(u128::MAX) & ones(compute.width)),
    };
    Ok(Scalar { bits: answer.bits, doubt })
}

/// Distances within a variable are known even where its address is not.
fn with_address(compute: &Compute, a: Scalar, b: Scalar, bits: u128) -> Option<Scalar> {
    let doubt = match (compute.operation, a.doubt, b.doubt) {
        (Operation::Cast(CastOp::IntToPtr), Doubt::Address(tag), _) => return Some(Scalar::exact(tag.at(bits as u64))),
        (Operation::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc), address @ Doubt::Address(_), _)
            if compute.width >= 32 =>
        {
            address
        }
        (Operation::Binary(BinOp::Add | BinOp::Sub), address @ Doubt::Address(_), Doubt::None)
        | (Operation::Binary(BinOp::Add), Doubt::None, address @ Doubt::Address(_)) => address,
        (Operation::Binary(BinOp::Sub) | Operation::ICmp(_), Doubt::Address(left), Doubt::Address(right))
            if left == right =>
        {
            Doubt::None
        }
        _ => return None,
    };
    Some(Scalar { bits, doubt })
}

/// For the operations to which one NaN is as good as another.
fn with_any_nan(compute: &Compute, operands: [Scalar; 3], bits: u128) -> Option<Doubt> {
    use Intrinsic::*;
    if operands.iter().any(|operand| !matches!(operand.doubt, Doubt::None | Doubt::AnyNan)) {
        return None;
    }
    let gives_float = match compute.operation {
        Operation::Binary(op) if op.is_float() => true,
        Operation::FNeg | Operation::Loosen | Operation::Exclude | Operation::Cast(CastOp::FpExt | CastOp::FpTrunc) => {
            true
        }
        Operation::Either => compute.from >= 16,
        Operation::FCmp(_)
        | Operation::Cast(CastOp::FpToSi | CastOp::FpToUi)
        | Operation::Intrinsic(FpToSiSat | FpToUiSat) => false,
        Operation::Intrinsic(IsFpClass | Class) if operands[1].is_exact() && matches!(operands[1].bits & 3, 0 | 3) => {
            false
        }
        Operation::Intrinsic(Copysign | Ldexp) if !operands[1].is_exact() => return None,
        Operation::Intrinsic(Fabs | Copysign | Canonicalize | Sqrt | Fma) => true,
        Operation::Intrinsic(intrinsic)
            if (Floor..=RoundEven).contains(&intrinsic) || (MinNum..=Ldexp).contains(&intrinsic) =>
        {
            true
        }
        _ => return None,
    };
    Some(if gives_float && compute.mode.format(compute.width).is_nan(bits) { Doubt::AnyNan } else { Doubt::None })
}

/// None where all may be.
fn unknown_bits(compute: &Compute, a: Scalar, b: Scalar) -> Option<u128> {
    let from = compute.from;
    let (left, right) = (a.doubt.unknown(from), b.doubt.unknown(from));
    let shift = (right == 0 && b.bits < from.into()).then_some(b.bits as u32);
    let sign = 1 << (from - 1);
    Some(match compute.operation {
        Operation::Binary(BinOp::And) => (left | right) & (a.bits | left) & (b.bits | right),
        Operation::Binary(BinOp::Or) => (left | right) & (!a.bits | left) & (!b.bits | right),
        Operation::Binary(BinOp::Xor) => left | right,
        Operation::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul) => {
            u128::MAX.unbounded_shl((left | right).trailing_zeros())
        }
        Operation::Binary(BinOp::Shl) => left << shift?,
        Operation::Binary(BinOp::LShr) => left >> shift?,
        Operation::Binary(BinOp::AShr) => (signed(left, from) >> shift?) as u128,
        Operation::Binary(BinOp::URem) if right == 0 && b.bits.is_power_of_two() => left & (b.bits - 1),
        Operation::Cast(CastOp::Trunc | CastOp::ZExt) => left,
        Operation::Cast(CastOp::SExt) => signed(left, from) as u128,
        Operation::ICmp(IntPredicate::Eq | IntPredicate::Ne) if (a.bits ^ b.bits) & !(left | right) != 0 => 0,
        Operation::FNeg => left,
        Operation::Intrinsic(Intrinsic::Fabs) => left & !sign,
        Operation::Intrinsic(Intrinsic::Copysign) => left & !sign | right & sign,
        _ => return None,
    })
}
