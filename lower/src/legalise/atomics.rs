//! Atomics that the chip lacks become loops around a dword or qword `cmpxchg`; private ones become plain accesses.

use gcnsim_ir::IntPredicate::*;
use gcnsim_ir::*;

use crate::utils::emit::{self, Emit, low_mask};

pub(super) fn expand(e: &Emit, inst: &Inst, target: &Target) -> Option<Value> {
    let pointer = inst.op.pointer()?;
    if e.space(pointer) == Some(Space::PRIVATE) {
        return unshared(e, inst, pointer);
    }
    match inst.op {
        Op::AtomicRmw { op, .. } if is_native(op, inst.ty, e.ty(pointer), target) => None,
        Op::AtomicRmw { op: RmwOp::Xchg, value, align, atomic, .. } if e.ty(e.to_bits(value)) != inst.ty => {
            let value = e.to_bits(value);
            let swap = Op::AtomicRmw { op: RmwOp::Xchg, pointer, value, align, atomic };
            Some(e.bits_as(e.push(swap, e.ty(value), inst.flags), inst.ty))
        }
        Op::AtomicRmw { op, value, align, atomic, .. } => {
            Some(update(e, inst, inst.ty, (pointer, align, atomic), |old| apply(e, op, old, value)))
        }
        Op::CmpXchg { expected, new, align, atomic, .. } if e.bits(new) < 32 => {
            let exchange = |old| e.select(e.icmp(Eq, old, expected), new, old);
            let old = update(e, inst, e.ty(new), (pointer, align, atomic), exchange);
            Some(e.structure(inst.ty, &[old, e.icmp(Eq, old, expected)]))
        }
        Op::CmpXchg { expected, new, align, atomic, failure, .. } if e.space(new).is_some() => {
            let exchange =
                Op::CmpXchg { pointer, expected: e.to_bits(expected), new: e.to_bits(new), align, atomic, failure };
            let (old, done) = compare_exchange(e, exchange, e.int_type(e.bits(new)), inst.flags);
            Some(e.structure(inst.ty, &[e.bits_as(old, e.ty(new)), done]))
        }
        _ => None,
    }
}

pub(super) fn is_native(op: RmwOp, ty: Type, pointer: Type, target: &Target) -> bool {
    match op {
        RmwOp::FAdd => {
            ty == Type::FLOAT && pointer == Type::PTR_LDS && gcnsim_isa::Op::DsAddF32.exists_on(target.processor)
        }
        RmwOp::Nand | RmwOp::USubCond | RmwOp::USubSat => false,
        _ => matches!(ty, Type::I32 | Type::I64),
    }
}

/// The hardware's flat atomics do not work on scratch, so those that may point there ask first.
pub(super) fn guard_flat(module: &mut Module, func: FuncId) {
    emit::expand(module, func, |e, inst| {
        let (Op::AtomicRmw { pointer, .. } | Op::CmpXchg { pointer, .. }) = inst.op else { return None };
        let private = || {
            let pointer = e.cast(CastOp::AddrSpaceCast, pointer, Type::PTR_PRIVATE);
            unshared(e, inst, pointer).expect("an atomic has a plain form")
        };
        let shared = || e.push(inst.op.clone(), inst.ty, inst.flags);
        let is_private = || e.call_as(Intrinsic::IsPrivate, Type::I1, &[pointer]);
        (e.ty(pointer) == Type::PTR_FLAT).then(|| e.either(is_private(), private, shared))
    });
}

/// The same access, to memory that no other work-item sees.
fn unshared(e: &Emit, inst: &Inst, pointer: Value) -> Option<Value> {
    let flags = inst.flags & Flags::VOLATILE;
    match inst.op {
        Op::Load { align, atomic: Some(_), .. } => Some(e.load(inst.ty, pointer, align, flags)),
        Op::Store { value, align, atomic: Some(_), .. } => {
            e.store(value, pointer, align, flags);
            Some(e.nothing())
        }
        Op::AtomicRmw { op, value, align, .. } => {
            let old = e.load(inst.ty, pointer, align, flags);
            e.store(apply(e, op, old, value), pointer, align, flags);
            Some(old)
        }
        Op::CmpXchg { expected, new, align, .. } => {
            let old = e.load(e.ty(new), pointer, align, flags);
            let equal = e.icmp(Eq, old, expected);
            e.store(e.select(equal, new, old), pointer, align, flags);
            Some(e.structure(inst.ty, &[old, equal]))
        }
        _ => None,
    }
}

fn apply(e: &Emit, op: RmwOp, old: Value, value: Value) -> Value {
    let call = |intrinsic| e.call2(intrinsic, old, value);
    match op {
        RmwOp::Xchg => value,
        RmwOp::Add => e.add(old, value),
        RmwOp::Sub => e.sub(old, value),
        RmwOp::And => e.and(old, value),
        RmwOp::Nand => e.not(e.and(old, value)),
        RmwOp::Or => e.or(old, value),
        RmwOp::Xor => e.xor(old, value),
        RmwOp::Max => call(Intrinsic::SMax),
        RmwOp::Min => call(Intrinsic::SMin),
        RmwOp::UMax => call(Intrinsic::UMax),
        RmwOp::UMin => call(Intrinsic::UMin),
        RmwOp::UIncWrap => e.unless(e.add(old, 1), e.icmp(Uge, old, value), 0),
        RmwOp::UDecWrap => e.unless(e.sub(old, 1), e.or(e.icmp(Eq, old, 0), e.icmp(Ugt, old, value)), value),
        RmwOp::USubCond => e.select(e.icmp(Uge, old, value), e.sub(old, value), old),
        RmwOp::USubSat => call(Intrinsic::USubSat),
        RmwOp::FAdd => e.fadd(old, value),
        RmwOp::FSub => e.fsub(old, value),
        RmwOp::FMax => call(Intrinsic::MaxNum),
        RmwOp::FMin => call(Intrinsic::MinNum),
        RmwOp::FMaximum => call(Intrinsic::Maximum),
        RmwOp::FMinimum => call(Intrinsic::Minimum),
    }
}

fn compare_exchange(e: &Emit, exchange: Op, ty: Type, flags: Flags) -> (Value, Value) {
    let pair = e.raw().types.structure(&[ty, Type::I1]);
    let result = e.push(exchange, pair, flags & Flags::VOLATILE);
    (e.member(result, 0), e.member(result, 1))
}

/// Replaces a value by `change` of it, atomically, and gives the old one. A narrow one is a field of its dword.
fn update(e: &Emit, inst: &Inst, ty: Type, access: (Value, u32, Atomic), change: impl FnOnce(Value) -> Value) -> Value {
    let (mut pointer, align, atomic) = access;
    let bits = e.type_bits(ty);
    let field = e.int_type(bits);
    let word = e.int_type(bits.max(32));
    let mut shift = e.constant(word, 0);
    if align < 4 {
        let address = e.resize(e.to_bits(pointer), e.space(pointer).map_or(Type::I64, Space::index_type));
        let misalignment = e.and(address, 3);
        pointer = e.offset(pointer, e.neg(misalignment));
        shift = e.shl(e.low(misalignment), 3);
    }
    let align = align.max(4);
    let extract = |whole| e.bits_as(e.resize(e.lshr(whole, shift), field), ty);
    let others = e.not(e.shl(e.constant(word, low_mask(bits)), shift));
    let relaxed = Atomic { ordering: Ordering::Monotonic, ..atomic };
    let first = e.op(Op::Load { pointer, align, atomic: Some(relaxed) }, word);
    let [old] = e.repeat([first], |[expected]| {
        let changed = e.shl(e.resize(e.to_bits(change(extract(expected))), word), shift);
        let new = e.or(e.and(expected, others), changed);
        let exchange = Op::CmpXchg { pointer, expected, new, align, atomic, failure: Ordering::Monotonic };
        let (found, done) = compare_exchange(e, exchange, word, inst.flags);
        ([found], e.not(done))
    });
    extract(old)
}
