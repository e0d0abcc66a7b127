//! The rules that replace an instruction by something simpler.

use gcnsim_ir::BinOp::*;
use gcnsim_ir::CastOp::*;
use gcnsim_ir::*;

use super::simplify::Simplifier;
use crate::utils::emit::low_mask;

const PLAIN: Flags = Flags::NONE;
/// How far back a sign extension is looked for.
const SIGN_DEPTH: u32 = 3;

fn signed(number: u128, bits: u32) -> i128 {
    (number << (128 - bits)) as i128 >> (128 - bits)
}

fn evaluate(op: BinOp, a: u128, b: u128, bits: u32) -> Option<u128> {
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        URem => a.checked_rem(b)?,
        SDiv => signed(a, bits).checked_div(signed(b, bits))? as u128,
        SRem => signed(a, bits).checked_rem(signed(b, bits))? as u128,
        Shl | LShr | AShr if b >= bits.into() => 0,
        Shl => a << b,
        LShr => a >> b,
        AShr => (signed(a, bits) >> b) as u128,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

fn holds(predicate: IntPredicate, order: std::cmp::Ordering) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

impl Simplifier<'_> {
    pub fn fold(&mut self, inst: &Inst) -> Option<Value> {
        let is_scalar = self.b.types.vector_len(inst.ty).is_none();
        // Numbers here have 128 bits. A wider one is folded once it has been split.
        let is_wide = |ty| self.b.types.bits(self.b.types.scalar(ty)) > 128 && !self.b.types.is_aggregate(ty);
        let has_wide = is_wide(inst.ty) || inst.op.operands().first().is_some_and(|&first| is_wide(self.b.ty(first)));
        match inst.op {
            _ if has_wide => None,
            Op::Binary { op, lhs, rhs } if self.b.types.int_bits(inst.ty).is_some() => {
                self.fold_binary(op, lhs, rhs, inst.flags)
            }
            Op::ICmp { predicate, lhs, rhs } if is_scalar => self.fold_compare(predicate, lhs, rhs),
            Op::Cast { op, value } => self.fold_cast(op, value, inst.ty),
            Op::Select { condition, if_true, if_false } => self.fold_select(condition, if_true, if_false),
            Op::Freeze(value @ Value::Const(_)) if is_scalar && !self.b.types.is_aggregate(inst.ty) => Some(value),
            Op::Gep { source, base, ref indices } if self.b.ty(base) == inst.ty => {
                self.fold_gep(source, base, indices, inst.flags)
            }
            Op::ExtractElement { vector, index } => self.member_of(vector, self.b.as_int(index)?.try_into().ok()?),
            Op::ExtractValue { aggregate, ref indices } if let [index] = indices[..] => {
                self.member_of(aggregate, index)
            }
            Op::Intrinsic { intrinsic, ref args } if inst.ty == Type::I32 => self.fold_intrinsic(intrinsic, args),
            _ => None,
        }
    }

    fn number(&mut self, ty: Type, number: u128) -> Option<Value> {
        Some(self.b.int(ty, number as i128))
    }

    fn fold_binary(&mut self, op: BinOp, lhs: Value, rhs: Value, flags: Flags) -> Option<Value> {
        let ty = self.b.ty(lhs);
        let bits = self.bits(lhs);
        let unsigned = [(AShr, LShr), (SDiv, UDiv), (SRem, URem)].into_iter().find(|pair| pair.0 == op);
        match (self.b.as_int(lhs), self.b.as_int(rhs)) {
            (Some(a), Some(b)) => return self.number(ty, evaluate(op, a, b, bits)?),
            (Some(0), _) if matches!(op, Shl | LShr | AShr) => return Some(lhs),
            (_, Some(constant)) if let Some(value) = self.fold_with_constant(op, lhs, constant, flags) => {
                return Some(value);
            }
            _ => {}
        }
        match op {
            And | Or if lhs == rhs => Some(lhs),
            Sub | Xor if lhs == rhs => self.number(ty, 0),
            Or if let (Some((And, a, first)), Some((And, b, second))) =
                (self.with_constant(lhs), self.with_constant(rhs))
                && a == b =>
            {
                Some(self.binary_imm(And, a, first | second, PLAIN))
            }
            _ if let Some((_, op)) = unsigned
                && self.is_non_negative(lhs)
                && self.is_non_negative(rhs) =>
            {
                Some(self.binary(op, lhs, rhs, flags))
            }
            UDiv | URem if ty == Type::I64 && self.possible(lhs) | self.possible(rhs) <= u32::MAX.into() => {
                let [lhs, rhs] = [lhs, rhs].map(|value| self.cast(Trunc, value, Type::I32));
                let narrow = self.binary(op, lhs, rhs, PLAIN);
                Some(self.cast(ZExt, narrow, ty))
            }
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: BinOp, lhs: Value, constant: u128, flags: Flags) -> Option<Value> {
        let ty = self.b.ty(lhs);
        let bits = self.bits(lhs);
        let all = low_mask(bits);
        let possible = if bits <= 64 { self.possible(lhs).into() } else { all };
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if constant == 0 => return Some(lhs),
            Mul | And if constant == 0 => return self.number(ty, 0),
            Shl | LShr | AShr if constant >= bits.into() => return self.number(ty, 0),
            Or if constant == all => return self.number(ty, all),
            And if possible & !constant == 0 => return Some(lhs),
            Sub => return Some(self.binary_imm(Add, lhs, constant.wrapping_neg(), PLAIN)),
            Mul if constant.is_power_of_two() => {
                return Some(self.binary_imm(Shl, lhs, constant.ilog2().into(), flags & Flags::NUW));
            }
            LShr if constant == 32
                && let Some([_, high]) = self.halves(lhs) =>
            {
                return Some(self.cast(ZExt, high, ty));
            }
            _ => {}
        }
        let (inner, source, first) = self.with_constant(lhs)?;
        let (op, constant, flags) = match (inner, op) {
            (Add, Add) => (op, first.wrapping_add(constant), flags & self.flags_of(lhs) & Flags::NUW),
            (Mul, Mul) | (And, And) | (Or, Or) | (Xor, Xor) => (op, evaluate(op, first, constant, bits)?, PLAIN),
            (Shl, Shl) | (LShr, LShr) => (op, first + constant, flags & self.flags_of(lhs) & Flags::NUW),
            (AShr, AShr) => (op, (first + constant).min(u128::from(bits) - 1), PLAIN),
            (Shl, LShr) if first == constant => (And, all >> constant, PLAIN),
            (LShr, Shl) if first == constant => (And, all << constant, PLAIN),
            _ => return None,
        };
        Some(self.binary_imm(op, source, constant, flags))
    }

    fn fold_compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Option<Value> {
        let bits = self.bits(lhs);
        let order = match (self.b.as_int(lhs), self.b.as_int(rhs)) {
            _ if lhs == rhs => Some(std::cmp::Ordering::Equal),
            (Some(a), Some(b)) if predicate.is_signed() => Some(signed(a, bits).cmp(&signed(b, bits))),
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            (_, Some(b)) if bits <= 64 && b > self.possible(lhs).into() && !predicate.is_signed() => {
                Some(std::cmp::Ordering::Less)
            }
            _ => None,
        };
        if let Some(order) = order {
            return Some(self.b.bool(holds(predicate, order)));
        }
        if let (Some((ZExt | SExt, flag)), Some(0)) = (self.cast_of(lhs), self.b.as_int(rhs))
            && self.b.ty(flag) == Type::I1
            && matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
        {
            return Some(self.binary_imm(Xor, flag, (predicate == IntPredicate::Eq).into(), PLAIN));
        }
        let largest = if predicate.is_signed() { i32::MAX as u64 } else { u32::MAX.into() };
        (self.b.ty(lhs) == Type::I64 && self.possible(lhs) | self.possible(rhs) <= largest).then(|| {
            let [lhs, rhs] = [lhs, rhs].map(|value| self.cast(Trunc, value, Type::I32));
            self.build(Op::ICmp { predicate, lhs, rhs }, Type::I1, PLAIN)
        })
    }

    fn fold_select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
        match self.b.as_int(condition) {
            Some(0) => return Some(if_false),
            Some(_) => return Some(if_true),
            None if if_true == if_false || self.is_undefined(if_false) || self.is_undefined(condition) => {
                return Some(if_true);
            }
            None if self.is_undefined(if_true) => return Some(if_false),
            None => {}
        }
        let (Xor, opposite, 1) = self.with_constant(condition)? else { return None };
        Some(self.build(
            Op::Select { condition: opposite, if_true: if_false, if_false: if_true },
            self.b.ty(if_true),
            PLAIN,
        ))
    }

    /// The dwords that an `i64` was put together from.
    fn halves(&mut self, value: Value) -> Option<[Value; 2]> {
        let (Bitcast, vector) = self.cast_of(value)? else { return None };
        let is_pair = self.b.ty(value) == Type::I64 && self.b.types.scalar(self.b.ty(vector)) == Type::I32;
        is_pair.then(|| Some([self.member_of(vector, 0)?, self.member_of(vector, 1)?]))?
    }

    fn join(&mut self, low: Value, high: Value) -> Option<Value> {
        match (self.b.as_int(low), self.b.as_int(high)) {
            (Some(low), Some(high)) => self.number(Type::I64, high << 32 | low),
            (_, Some(0)) => Some(self.cast(ZExt, low, Type::I64)),
            _ => {
                let ((Trunc, whole), (Trunc, shifted)) = (self.cast_of(low)?, self.cast_of(high)?) else { return None };
                (self.b.ty(whole) == Type::I64 && self.with_constant(shifted)? == (LShr, whole, 32)).then_some(whole)
            }
        }
    }

    fn fold_cast(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let from = self.b.ty(value);
        let bits = self.b.types.bits(to) as u32;
        if from == to {
            return Some(value);
        }
        if self.b.types.vector_len(to).is_some() {
            return None;
        }
        let constant =
            self.b.as_constant(value).filter(|constant| !matches!(constant, Constant::Aggregate(_))).cloned();
        match (op, constant.as_ref()) {
            (Trunc | ZExt | Bitcast, Some(&Constant::Int(number))) => return self.number(to, number),
            (Bitcast, Some(&Constant::Float(number))) => return self.number(to, number.into()),
            (SExt, Some(&Constant::Int(number))) => return self.number(to, signed(number, self.bits(value)) as u128),
            (PtrToInt, Some(Constant::Zero)) => return self.number(to, 0),
            (UiToFp, Some(&Constant::Int(number))) if from == Type::I32 && to != Type::HALF => {
                return Some(self.b.float(to, number as f64));
            }
            (SExt, _) if self.is_non_negative(value) => return Some(self.cast(ZExt, value, to)),
            (Bitcast, _) if to == Type::I64 && self.b.types.scalar(from) == Type::I32 => {
                let low = self.member_of(value, 0)?;
                let high = self.member_of(value, 1)?;
                return self.join(low, high);
            }
            (Trunc, _)
                if bits <= 32
                    && let Some([low, _]) = self.halves(value) =>
            {
                return Some(self.cast(Trunc, low, to));
            }
            _ => {}
        }
        let (inner, source) = self.cast_of(value)?;
        let is_round_trip = self.b.ty(source) == to;
        Some(match (inner, op) {
            (ZExt, ZExt) | (SExt, SExt) | (Trunc, Trunc) if self.is_direct(source, to) => self.cast(op, source, to),
            (ZExt | SExt, Trunc) if is_round_trip || self.is_direct(source, to) => {
                self.cast(if self.bits(source) > bits { Trunc } else { inner }, source, to)
            }
            (Trunc, ZExt) if is_round_trip && matches!(to, Type::I32 | Type::I64) => {
                self.binary_imm(And, source, low_mask(self.bits(value)), PLAIN)
            }
            (Trunc, SExt) if is_round_trip && self.is_sign_extended(source, self.bits(value), SIGN_DEPTH) => source,
            (Bitcast, Bitcast) if is_round_trip => source,
            (PtrToInt, IntToPtr) | (IntToPtr, PtrToInt) if is_round_trip && self.bits(value) == bits => source,
            _ => return None,
        })
    }

    /// Whether one cast between these integers is as legal as two.
    fn is_direct(&self, source: Value, to: Type) -> bool {
        let is_word = |ty| matches!(ty, Type::I32 | Type::I64);
        let is_plain = |ty| is_word(ty) || matches!(ty, Type::I1 | Type::I8 | Type::I16);
        let from = self.b.ty(source);
        is_word(from) && is_plain(to) || is_plain(from) && is_word(to)
    }

    /// A member of a vector or aggregate that was built or is constant.
    fn member_of(&mut self, mut whole: Value, wanted: u32) -> Option<Value> {
        loop {
            let (index, element, rest) = match (whole, self.op_of(whole)) {
                (Value::Const(id), _) => {
                    let Module { constants, types, .. } = &mut *self.b.module;
                    return constants.member(types, id, wanted.into()).map(Value::Const);
                }
                (_, Some(&Op::InsertElement { vector, element, index })) => (self.b.as_int(index)?, element, vector),
                (_, Some(&Op::InsertValue { aggregate, element, ref indices })) if indices.len() == 1 => {
                    (indices[0].into(), element, aggregate)
                }
                _ => return None,
            };
            if index == wanted.into() {
                return Some(element);
            }
            whole = rest;
        }
    }

    fn fold_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
        let numbers = args.iter().map(|&arg| Some(self.b.as_int(arg)? as u32)).collect::<Option<Vec<_>>>()?;
        let result = match (intrinsic, &numbers[..]) {
            (Intrinsic::UMin, &[a, b]) => a.min(b),
            (Intrinsic::UMax, &[a, b]) => a.max(b),
            (Intrinsic::SMin, &[a, b]) => (a as i32).min(b as i32) as u32,
            (Intrinsic::SMax, &[a, b]) => (a as i32).max(b as i32) as u32,
            (Intrinsic::Ctpop, &[a]) => a.count_ones(),
            (Intrinsic::Ctlz, &[a, _]) => a.leading_zeros(),
            (Intrinsic::Cttz, &[a, _]) => a.trailing_zeros(),
            _ => return None,
        };
        Some(self.b.i32(result))
    }
}
