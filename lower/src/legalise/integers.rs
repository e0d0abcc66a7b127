//! Integer intrinsics of any width, in terms of plain arithmetic at that width and of the dword ones that the chip has.

use gcnsim_ir::IntPredicate::*;
use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;

use crate::utils::bits::{Parts, dwords, from_dwords};
use crate::utils::emit::Emit;

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    match inst.op {
        Op::Binary { op, lhs, rhs } if inst.ty == Type::I1 => match op {
            BinOp::And | BinOp::Or | BinOp::Xor => None,
            BinOp::Add | BinOp::Sub => Some(e.xor(lhs, rhs)),
            BinOp::Mul => Some(e.and(lhs, rhs)),
            BinOp::URem | BinOp::SRem => Some(e.like(lhs, 0)),
            // The only valid amount is 0, and the only valid divisor has its bit set.
            _ => Some(lhs),
        },
        Op::ICmp { predicate, lhs, rhs } if e.ty(lhs) == Type::I1 => Some(match predicate {
            Eq => e.not(e.xor(lhs, rhs)),
            Ne => e.xor(lhs, rhs),
            Ugt | Slt => e.and(lhs, e.not(rhs)),
            Uge | Sle => e.or(lhs, e.not(rhs)),
            Ult | Sgt => e.and(e.not(lhs), rhs),
            Ule | Sge => e.or(e.not(lhs), rhs),
        }),
        Op::Intrinsic { intrinsic: WavefrontSize, .. } => Some(e.i32(64)),
        Op::Intrinsic {
            intrinsic: Abs | SMax | SMin | UMax | UMin | Ctpop | Ctlz | Cttz | Bitreverse | Fshr, ..
        } if inst.ty == Type::I32 => None,
        Op::Intrinsic { intrinsic, ref args } => match args[..] {
            [a] => unary(e, intrinsic, a),
            [a, b] => unary(e, intrinsic, a).or_else(|| binary(e, intrinsic, a, b, inst.ty)),
            [a, b, amount] if matches!(intrinsic, Fshl | Fshr) => {
                Some(funnel_shift(e, intrinsic == Fshl, a, b, amount))
            }
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn leading_zeros(e: &Emit, value: Value) -> Value {
    e.call(Ctlz, &[value, e.constant(Type::I1, 0)])
}

fn unary(e: &Emit, intrinsic: Intrinsic, value: Value) -> Option<Value> {
    let ty = e.ty(value);
    let bits = e.bits(value);
    let padded = bits.next_multiple_of(32);
    // Counts from the last dword that is offered to it.
    let count = |intrinsic, far_to_near: Parts| {
        let own = |dword| e.call(intrinsic, &[dword, e.constant(Type::I1, 0)]);
        let nearer = |beyond, &dword| e.select(e.icmp(Eq, dword, 0), e.add(beyond, 32), own(dword));
        far_to_near[1..].iter().fold(own(far_to_near[0]), nearer)
    };
    let reversed = |each: &dyn Fn(Value) -> Value| {
        let dwords: Parts = dwords(e, value).into_iter().rev().map(each).collect();
        e.resize(e.lshr(from_dwords(e, &dwords, e.int_type(padded)), padded - bits), ty)
    };
    Some(match intrinsic {
        Abs if bits < 32 => e.resize(e.call(Abs, &[e.resize_signed(value, Type::I32), e.constant(Type::I1, 0)]), ty),
        Abs => e.negate_if(value, e.sign_mask(value)),
        Ctpop => {
            e.resize(dwords(e, value).into_iter().map(|dword| e.call(Ctpop, &[dword])).reduce(|a, b| e.add(a, b))?, ty)
        }
        Ctlz => e.resize(e.sub(count(Ctlz, dwords(e, value)), padded - bits), ty),
        Cttz => {
            let stopped =
                e.or(e.resize(value, e.int_type(padded)), e.not(e.resize(e.like(value, -1), e.int_type(padded))));
            e.resize(count(Cttz, dwords(e, stopped).into_iter().rev().collect()), ty)
        }
        Bitreverse => reversed(&|dword| e.call(Bitreverse, &[dword])),
        Bswap => reversed(&|dword| {
            let rotated = |amount| e.call(Fshr, &[dword, dword, e.i32(amount)]);
            e.or(e.and(rotated(8), 0xff00_ff00u32), e.and(rotated(24), 0x00ff_00ff))
        }),
        _ => return None,
    })
}

fn binary(e: &Emit, intrinsic: Intrinsic, a: Value, b: Value, result: Type) -> Option<Value> {
    let bits = e.bits(a);
    let extreme = |predicate: IntPredicate| {
        let wide = |value| e.extend(value, Type::I32, predicate.is_signed());
        if bits < 32 {
            e.resize(e.call2(intrinsic, wide(a), wide(b)), result)
        } else {
            e.select(e.icmp(predicate, a, b), a, b)
        }
    };
    let order = |less, greater| e.unless(e.resize(e.icmp(greater, a, b), result), e.icmp(less, a, b), -1);
    let signed_sum = || (e.add(a, b), e.xor(e.icmp(Slt, b, 0), e.icmp(Slt, e.add(a, b), a)));
    let signed_difference = || (e.sub(a, b), e.xor(e.icmp(Sgt, b, 0), e.icmp(Slt, e.sub(a, b), a)));
    let largest = || if bits == 1 { e.like(a, 0) } else { e.lshr(e.like(a, -1), 1) };
    // A signed sum, difference or shift that overflows does so on the side of its first operand.
    let saturate = |(value, overflow)| e.unless(value, overflow, e.xor(e.sign_mask(a), largest()));
    let flagged = |(value, overflow)| e.structure(result, &[value, overflow]);
    Some(match intrinsic {
        SMax => extreme(Sgt),
        SMin => extreme(Slt),
        UMax => extreme(Ugt),
        UMin => extreme(Ult),
        SCmp => order(Slt, Sgt),
        UCmp => order(Ult, Ugt),
        UAddSat => e.add(e.call2(UMin, a, e.not(b)), b),
        USubSat => e.sub(e.call2(UMax, a, b), b),
        SAddSat => saturate(signed_sum()),
        SSubSat => saturate(signed_difference()),
        SShlSat => saturate((e.shl(a, b), e.icmp(Ne, e.ashr(e.shl(a, b), b), a))),
        UShlSat => e.unless(e.shl(a, b), e.icmp(Ne, e.lshr(e.shl(a, b), b), a), -1),
        SAddWithOverflow => flagged(signed_sum()),
        SSubWithOverflow => flagged(signed_difference()),
        UAddWithOverflow => flagged((e.add(a, b), e.icmp(Ult, e.add(a, b), a))),
        USubWithOverflow => flagged((e.sub(a, b), e.icmp(Ult, a, b))),
        SMulWithOverflow | UMulWithOverflow => {
            flagged((e.mul(a, b), product_overflows(e, a, b, intrinsic == SMulWithOverflow)))
        }
        _ => return None,
    })
}

/// The high half of the unsigned product of two integers whose width is a power of two, from 32.
pub(super) fn product_high(e: &Emit, a: Value, b: Value) -> Value {
    let ty = e.ty(a);
    let half = e.bits(a) / 2;
    if ty == Type::I32 {
        return e.high(e.mul(e.resize(a, Type::I64), e.resize(b, Type::I64)));
    }
    let low = |value| e.resize(e.resize(value, e.int_type(half)), ty);
    let high = |value| low(e.lshr(value, half));
    let first = e.add(e.mul(high(a), low(b)), high(e.mul(low(a), low(b))));
    let second = e.add(e.mul(low(a), high(b)), low(first));
    e.add(e.add(e.mul(high(a), high(b)), high(first)), high(second))
}

pub(super) fn signed_product_high(e: &Emit, a: Value, b: Value) -> Value {
    if e.ty(a) == Type::I32 {
        return e.high(e.mul(e.resize_signed(a, Type::I64), e.resize_signed(b, Type::I64)));
    }
    e.sub(product_high(e, a, b), e.add(e.and(e.sign_mask(a), b), e.and(e.sign_mask(b), a)))
}

fn product_overflows(e: &Emit, a: Value, b: Value, signed: bool) -> Value {
    let ty = e.ty(a);
    let wide = e.int_type(e.bits(a).next_power_of_two().max(32));
    let [a, b] = [a, b].map(|value| e.extend(value, wide, signed));
    let low = e.mul(a, b);
    let high = if signed { e.xor(signed_product_high(e, a, b), e.sign_mask(low)) } else { product_high(e, a, b) };
    e.or(e.icmp(Ne, high, 0), e.icmp(Ne, e.extend(e.resize(low, ty), wide, signed), low))
}

fn funnel_shift(e: &Emit, left: bool, high: Value, low: Value, amount: Value) -> Value {
    let bits = e.bits(high);
    let known = e.as_int(amount).map(|amount| (amount % u128::from(bits)) as u32);
    if bits == 1 || known == Some(0) {
        return if left { high } else { low };
    }
    if bits == 32 {
        return match known {
            Some(amount) => e.call(Fshr, &[high, low, e.i32(32 - amount)]),
            None => e.call(Fshr, &[e.lshr(high, 1), e.call(Fshr, &[high, low, e.i32(1)]), e.not(amount)]),
        };
    }
    if let Some(amount) = known {
        let up = if left { amount } else { bits - amount };
        return e.or(e.shl(high, up), e.lshr(low, bits - up));
    }
    let amount = if bits.is_power_of_two() { e.and(amount, bits - 1) } else { e.binary(BinOp::URem, amount, bits) };
    let rest = e.sub(e.like(amount, bits - 1), amount);
    if left {
        e.or(e.shl(high, amount), e.lshr(e.lshr(low, 1), rest))
    } else {
        e.or(e.shl(e.shl(high, 1), rest), e.lshr(low, amount))
    }
}
