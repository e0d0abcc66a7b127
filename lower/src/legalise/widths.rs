//! Holds every integer in an `i32`, an `i64` or several `i64`. The bits above its width are junk until a user needs them.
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
            let constant = e.raw().as_constant(value).cloned();
            let word = |index: u32| match &constant {
                Some(Constant::Wide(words)) => words[index as usize].into(),
                Some(Constant::Int(number)) => number >> (64 * index),
                _ => 0u128,
            };
            return (0..bits.div_ceil(64)).map(|index| e.constant(word_type(bits), word(index))).collect();
        }
        if bits <= 64 {
            return smallvec![e.resize(value, word_type(bits))];
        }
        let count = 2 * bits.div_ceil(64);
        let vector = e.raw().types.vector(Type::I32, count);
        let dwords = e.cast(CastOp::Bitcast, e.resize(e.to_bits(value), e.int_type(32 * count)), vector);
        (0..count).step_by(2).map(|first| e.pair(e.element(dwords, first), e.element(dwords, first + 1))).collect()
    }

    fn put_together(e: &Emit, ty: Type, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return e.resize(only, ty);
        }
        let dwords: Parts = parts.iter().flat_map(|&part| [e.low(part), e.high(part)]).collect();
        let whole = e.cast(CastOp::Bitcast, e.vector(&dwords), e.int_type(32 * dwords.len() as u32));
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
                Some(if a.len() == 1 { smallvec![e.binary(op, a[0], b[0])] } else { wide_binary(e, op, &a, &b) })
            }
            Op::ICmp { predicate, lhs, rhs } if splits(lhs) => {
                let [a, b] = [lhs, rhs].map(|side| clean(e, values, side, predicate.is_signed()));
                Some(smallvec![compare(e, predicate, &a, &b)])
            }
            Op::Cast { op: op @ (Trunc | ZExt | SExt | PtrToInt | IntToPtr), value }
                if (splits(value) || values.splits(e, inst.ty))
                    && ![e.ty(value), inst.ty].contains(&Type::PTR_BUFFER_FAT) =>
            {
                let bits = e.type_bits(inst.ty);
                let signed = op == SExt;
                let from = if op == Trunc { values.parts(e, value) } else { clean(e, values, value, signed) };
                let low = e.extend(from[0], if bits == 1 { Type::I1 } else { word_type(bits) }, signed);
                let top = if from.len() == 1 { low } else { from[from.len() - 1] };
                let beyond = || if signed { e.sign_mask(top) } else { e.like(top, 0) };
                let higher =
                    (1..bits.div_ceil(64) as usize).map(|index| from.get(index).copied().unwrap_or_else(beyond));
                Some([low].into_iter().chain(higher).collect())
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
    let last = a.len() - 1;
    let order = |index: usize| e.icmp(if index == last { predicate } else { unsigned }, a[index], b[index]);
    match predicate {
        Eq | Ne if last > 0 => {
            e.icmp(predicate, (1..=last).fold(e.xor(a[0], b[0]), |all, index| e.or(all, e.xor(a[index], b[index]))), 0)
        }
        _ => (1..=last).fold(order(0), |lower, index| e.select(e.icmp(Eq, a[index], b[index]), lower, order(index))),
    }
}

/// A sum, or a difference.
fn carrying(e: &Emit, op: BinOp, a: &[Value], b: &[Value]) -> Parts {
    let step = |x, y| {
        let result = e.binary(op, x, y);
        (result, if op == BinOp::Add { e.icmp(Ult, result, x) } else { e.icmp(Ult, x, y) })
    };
    let mut carry = None;
    let word = |(&x, &y): (&Value, &Value)| {
        let (mut result, mut overflow) = step(x, y);
        if let Some(carry) = carry {
            let second;
            (result, second) = step(result, e.resize(carry, Type::I64));
            overflow = e.or(overflow, second);
        }
        carry = Some(overflow);
        result
    };
    a.iter().zip(b).map(word).collect()
}

fn wide_binary(e: &Emit, op: BinOp, a: &[Value], b: &[Value]) -> Parts {
    match op {
        BinOp::Add | BinOp::Sub => carrying(e, op, a, b),
        BinOp::Mul => {
            let mut sum: Parts = a.iter().map(|&word| e.mul(word, b[0])).collect();
            let mut add_from = |first: usize, term: &dyn Fn(Value) -> Value| {
                let terms: Parts = a[..a.len() - first].iter().map(|&word| term(word)).collect();
                let total = carrying(e, BinOp::Add, &sum[first..], &terms);
                sum[first..].copy_from_slice(&total);
            };
            for index in 1..a.len() {
                add_from(index, &|word| super::integers::product_high(e, word, b[index - 1]));
                add_from(index, &|word| e.mul(word, b[index]));
            }
            sum
        }
        BinOp::Shl | BinOp::LShr | BinOp::AShr => wide_shift(e, op, a, b[0]),
        _ => a.iter().zip(b).map(|(&x, &y)| e.binary(op, x, y)).collect(),
    }
}

/// First by whole words, one bit of the amount at a time, and then within them.
fn wide_shift(e: &Emit, op: BinOp, words: &[Value], amount: Value) -> Parts {
    let fill = if op == BinOp::AShr { e.sign_mask(words[words.len() - 1]) } else { e.like(words[0], 0) };
    let from = |words: &[Value], index: usize, distance: usize| {
        let source = if op == BinOp::Shl { index.checked_sub(distance) } else { Some(index + distance) };
        source.and_then(|source| words.get(source).copied()).unwrap_or(fill)
    };
    let known = e.as_int(amount);
    let amount = e.low(amount);
    let mut words = Parts::from(words);
    for distance in (0..words.len().next_power_of_two().ilog2()).map(|bit| 1usize << bit) {
        let is_set = e.icmp(Ne, e.and(amount, 64 * distance as u32), 0);
        let moved = |index: usize| match known {
            Some(amount) => from(&words, index, (amount as usize / 64) & distance),
            None => e.select(is_set, from(&words, index, distance), words[index]),
        };
        words = (0..words.len()).map(moved).collect();
    }
    if known.is_some_and(|amount| amount % 64 == 0) {
        return words;
    }
    let [within, rest] = [amount, e.not(amount)].map(|count| e.resize(e.and(count, 63), Type::I64));
    let (along, back) = if op == BinOp::Shl { (BinOp::Shl, BinOp::LShr) } else { (BinOp::LShr, BinOp::Shl) };
    // What crosses between words moves in two steps, as 64 is no valid amount.
    let crossing = |index: usize| e.binary(back, e.binary(back, from(&words, index, 1), 1), rest);
    (0..words.len()).map(|index| e.or(e.binary(along, words[index], within), crossing(index))).collect()
}
