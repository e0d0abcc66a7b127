//! Holds every integer in an `i32`, an `i64` or two `i64`. The bits above its width are junk until a user needs them.
//!
//! A buffer descriptor counts as an `i128`.

use gcnsim_ir::IntPredicate::*;
use gcnsim_ir::*;
use smallvec::smallvec;

use super::split::{self, Scheme};
use crate::utils::bits::Parts;
use crate::utils::emit::{Emit, low_mask};

struct Words;
type Values = split::Values<Words>;

pub fn run(module: &mut Module, func: FuncId) {
    split::run::<Words>(module, func);
}

fn word_type(bits: u32) -> Type {
    if bits <= 32 { Type::I32 } else { Type::I64 }
}

impl Scheme for Words {
    fn splits(types: &Types, ty: Type) -> bool {
        ty == Type::PTR_BUFFER_RESOURCE || types.int_bits(ty).is_some_and(|bits| !matches!(bits, 1 | 32 | 64))
    }

    fn take_apart(e: &Emit, value: Value) -> Parts {
        let bits = e.bits(value);
        if let Value::Const(_) = value {
            let number = e.as_int(value).unwrap_or(0);
            return (0..bits).step_by(64).map(|start| e.constant(word_type(bits), number >> start)).collect();
        }
        if bits <= 64 {
            return smallvec![e.resize(value, word_type(bits))];
        }
        let quad = e.raw().types.vector(Type::I32, 4);
        let dwords = e.cast(CastOp::Bitcast, e.resize(e.to_bits(value), Type::I128), quad);
        [0, 2].into_iter().map(|first| e.pair(e.element(dwords, first), e.element(dwords, first + 1))).collect()
    }

    fn put_together(e: &Emit, ty: Type, parts: &[Value]) -> Value {
        let [low, high] = *parts else { return e.resize(parts[0], ty) };
        let whole =
            e.cast(CastOp::Bitcast, e.vector(&[e.low(low), e.high(low), e.low(high), e.high(high)]), Type::I128);
        e.bits_as(e.resize(whole, e.int_type(e.type_bits(ty))), ty)
    }

    fn lower(e: &Emit, values: &Values, inst: &Inst) -> Option<Parts> {
        use CastOp::{IntToPtr, PtrToInt, SExt, Trunc, ZExt};
        let splits = |value| values.splits(e, e.ty(value));
        match inst.op {
            Op::Binary { op, lhs, rhs } if splits(lhs) => {
                let (a, b) = match op {
                    BinOp::Shl => (values.parts(e, lhs), clean(e, values, rhs, false)),
                    BinOp::LShr | BinOp::AShr => {
                        (clean(e, values, lhs, op == BinOp::AShr), clean(e, values, rhs, false))
                    }
                    _ => (values.parts(e, lhs), values.parts(e, rhs)),
                };
                Some(match (&a[..], &b[..]) {
                    (&[a_low, a_high], &[b_low, b_high]) => {
                        wide_binary(e, op, [a_low, a_high], [b_low, b_high])[..].into()
                    }
                    _ => smallvec![e.binary(op, a[0], b[0])],
                })
            }
            Op::ICmp { predicate, lhs, rhs } if splits(lhs) => {
                let [a, b] = [lhs, rhs].map(|side| clean(e, values, side, predicate.is_signed()));
                Some(smallvec![compare(e, predicate, &a, &b)])
            }
            Op::Cast { op: op @ (Trunc | ZExt | SExt | PtrToInt | IntToPtr), value }
                if splits(value) || values.splits(e, inst.ty) =>
            {
                let bits = e.type_bits(inst.ty);
                let signed = op == SExt;
                let from = if op == Trunc { values.parts(e, value) } else { clean(e, values, value, signed) };
                let low = e.extend(from[0], if bits == 1 { Type::I1 } else { word_type(bits) }, signed);
                let high =
                    || from.get(1).copied().unwrap_or_else(|| if signed { e.sign_mask(low) } else { e.like(low, 0) });
                Some(if bits > 64 { smallvec![low, high()] } else { smallvec![low] })
            }
            _ => None,
        }
    }
}

/// A value's parts, with the junk replaced by zeros or by its sign.
fn clean(e: &Emit, values: &Values, value: Value, signed: bool) -> Parts {
    let mut parts = values.parts(e, value);
    let last = parts.len() - 1;
    let top = parts[last];
    let bits = e.bits(value) - 64 * last as u32;
    let junk = e.bits(top) - bits;
    parts[last] = match bits {
        _ if junk == 0 => top,
        _ if !signed => e.and(top, low_mask(bits)),
        8 | 16 if last == 0 => e.resize_signed(e.resize(top, e.int_type(bits)), Type::I32),
        _ => e.ashr(e.shl(top, junk), junk),
    };
    parts
}

fn compare(e: &Emit, predicate: IntPredicate, a: &[Value], b: &[Value]) -> Value {
    let unsigned = match predicate {
        Sgt => Ugt,
        Sge => Uge,
        Slt => Ult,
        Sle => Ule,
        other => other,
    };
    match predicate {
        _ if a.len() == 1 => e.icmp(predicate, a[0], b[0]),
        Eq | Ne => e.icmp(predicate, e.or(e.xor(a[0], b[0]), e.xor(a[1], b[1])), 0),
        _ => e.select(e.icmp(Eq, a[1], b[1]), e.icmp(unsigned, a[0], b[0]), e.icmp(predicate, a[1], b[1])),
    }
}

fn wide_binary(e: &Emit, op: BinOp, a: [Value; 2], b: [Value; 2]) -> [Value; 2] {
    let carry = |below, above| e.resize(e.icmp(Ult, below, above), Type::I64);
    match op {
        BinOp::Add => {
            let low = e.add(a[0], b[0]);
            [low, e.add(e.add(a[1], b[1]), carry(low, a[0]))]
        }
        BinOp::Sub => [e.sub(a[0], b[0]), e.sub(e.sub(a[1], b[1]), carry(a[0], b[0]))],
        BinOp::Mul => {
            let crossed = e.add(e.mul(a[0], b[1]), e.mul(a[1], b[0]));
            [e.mul(a[0], b[0]), e.add(super::integers::product_high(e, a[0], b[0]), crossed)]
        }
        BinOp::Shl | BinOp::LShr | BinOp::AShr => wide_shift(e, op, a, e.low(b[0])),
        _ => [e.binary(op, a[0], b[0]), e.binary(op, a[1], b[1])],
    }
}

fn wide_shift(e: &Emit, op: BinOp, [low, high]: [Value; 2], amount: Value) -> [Value; 2] {
    let is_far = e.icmp(Uge, amount, 64);
    let [within, rest] = [amount, e.not(amount)].map(|count| e.resize(e.and(count, 63), Type::I64));
    // What crosses between the halves moves in two steps, as 64 is no valid amount.
    if op == BinOp::Shl {
        let moved = e.shl(low, within);
        let crossing = e.lshr(e.lshr(low, 1), rest);
        return [e.unless(moved, is_far, 0), e.select(is_far, moved, e.or(e.shl(high, within), crossing))];
    }
    let moved = e.binary(op, high, within);
    let crossing = e.shl(e.shl(high, 1), rest);
    let fill = if op == BinOp::AShr { e.sign_mask(high) } else { e.like(high, 0) };
    [e.select(is_far, moved, e.or(e.lshr(low, within), crossing)), e.select(is_far, fill, moved)]
}
