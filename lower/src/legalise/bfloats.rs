//! `bfloat` is computed as `float`, whose high half it is, and rounded with integer arithmetic.

use gcnsim_ir::CastOp::*;
use gcnsim_ir::*;

use super::conversions::round_to_odd;
use super::integers::leading_zeros;
use crate::utils::bits::Parts;
use crate::utils::emit::Emit;

fn widen(e: &Emit, value: Value) -> Value {
    match e.ty(value) {
        Type::BFLOAT => e.bits_as(e.shl(e.low(e.to_bits(value)), 16), Type::FLOAT),
        _ => value,
    }
}

fn high_half(e: &Emit, bits: Value) -> Value {
    e.bits_as(e.resize(e.lshr(bits, 16), Type::I16), Type::BFLOAT)
}

fn narrow(e: &Emit, value: Value) -> Value {
    const QUIET: u32 = 1 << 22;
    let float = if e.ty(value) == Type::DOUBLE { round_to_odd(e, value) } else { value };
    let bits = e.to_bits(float);
    let rounded = e.add(e.add(bits, 0x7fff), e.and(e.lshr(bits, 16), 1));
    high_half(e, e.select(e.fcmp(FloatPredicate::Uno, float, float), e.or(bits, QUIET), rounded))
}

/// Keeps the leading 24 bits, of which the last says whether any after them is set.
fn from_integer(e: &Emit, value: Value, signed: bool) -> Value {
    let bits = e.bits(value).max(32);
    let value = e.extend(value, e.int_type(bits), signed);
    let sign = if signed { e.sign_mask(value) } else { e.like(value, 0) };
    let magnitude = e.negate_if(value, sign);
    let dropped = e.call2(Intrinsic::USubSat, e.like(value, bits - 24), leading_zeros(e, magnitude));
    let leading = e.lshr(magnitude, dropped);
    let sticky = e.icmp(IntPredicate::Ne, e.shl(leading, dropped), magnitude);
    let float = e.cast(UiToFp, e.or(e.low(leading), e.low(sticky)), Type::FLOAT);
    let float = e.call(Intrinsic::Ldexp, &[float, e.low(dropped)]);
    narrow(e, e.bits_as(e.or(e.to_bits(float), e.shl(e.low(sign), 31)), Type::FLOAT))
}

/// A double holds the product, and the sum too once an addend far below the product is moved up to where it still
/// only breaks a tie.
fn fused(e: &Emit, args: &[Value]) -> Value {
    let [a, b, c] = [0, 1, 2].map(|index| e.cast(FpExt, widen(e, args[index]), Type::DOUBLE));
    let product = e.fmul(a, b);
    let least = e.fmul(e.fabs(product), 2f64.powi(-30));
    let is_finite = e.fcmp(FloatPredicate::One, least, f64::INFINITY);
    let is_far = e.and(e.fcmp(FloatPredicate::Olt, e.fabs(c), least), e.fcmp(FloatPredicate::One, c, 0.0));
    let addend = e.unless(c, e.and(is_far, is_finite), e.call(Intrinsic::Copysign, &[least, c]));
    narrow(e, e.fadd(product, addend))
}

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    use Intrinsic::*;
    let first = *inst.op.operands().first()?;
    if inst.ty != Type::BFLOAT && e.ty(first) != Type::BFLOAT {
        return None;
    }
    let in_floats = |ty: Type| {
        let mut op = inst.op.clone();
        op.map_operands(|operand| widen(e, operand));
        e.push(op, ty, inst.flags)
    };
    Some(match inst.op {
        Op::Cast { op: FpExt, value } => e.cast(FpExt, widen(e, value), inst.ty),
        Op::Cast { op: FpTrunc, value } => narrow(e, value),
        Op::Cast { op: op @ (SiToFp | UiToFp), value } => from_integer(e, value, op == SiToFp),
        Op::Cast { op: FpToSi | FpToUi, .. } | Op::FCmp { .. } => in_floats(inst.ty),
        Op::Binary { .. } => narrow(e, in_floats(Type::FLOAT)),
        Op::FNeg(_) | Op::Intrinsic { intrinsic: Fabs | Copysign, .. } => {
            high_half(e, e.to_bits(in_floats(Type::FLOAT)))
        }
        Op::Intrinsic { intrinsic: ArithmeticFence, .. } => first,
        Op::Intrinsic { intrinsic: Fma | FMulAdd, ref args } => fused(e, args),
        Op::Intrinsic { intrinsic: intrinsic @ (Frexp | Modf), .. } => {
            let second = if intrinsic == Modf { Type::FLOAT } else { e.raw().types.member_at(inst.ty, &[1])? };
            let ty = e.raw().types.structure(&[Type::FLOAT, second]);
            let pair = in_floats(ty);
            let members = [0, 1].map(|index| e.member(pair, index));
            let members = members.into_iter().map(|it| if e.ty(it) == Type::FLOAT { narrow(e, it) } else { it });
            e.structure(inst.ty, &members.collect::<Parts>())
        }
        Op::Intrinsic { intrinsic, .. } if intrinsic.is_elementwise() => match inst.ty {
            Type::BFLOAT => narrow(e, in_floats(Type::FLOAT)),
            ty => in_floats(ty),
        },
        _ => return None,
    })
}
