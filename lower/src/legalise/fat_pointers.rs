//! A buffer fat pointer is a descriptor and an offset, and an access through it is a raw buffer access.

use gcnsim_ir::Intrinsic::*;
use gcnsim_ir::*;
use smallvec::smallvec;

use super::split::{self, Scheme};
use crate::utils::bits::{Parts, dwords};
use crate::utils::emit::{Emit, contains};

struct FatPointers;

/// In the cache bits of a buffer intrinsic.
const GLC: u32 = 1;
const VOLATILE: u32 = 1 << 31;

pub fn run(module: &mut Module, func: FuncId) {
    let is_fat = |value| module.type_of(&module[func], value) == Type::PTR_BUFFER_FAT;
    if contains(&module[func], |inst| inst.ty == Type::PTR_BUFFER_FAT || inst.op.operands().into_iter().any(is_fat)) {
        split::run::<FatPointers>(module, func);
    }
}

fn take_bits_apart(e: &Emit, bits: Value) -> Parts {
    let bits = e.resize(bits, e.int_type(160));
    smallvec![e.bits_as(e.resize(e.lshr(bits, 32), Type::I128), Type::PTR_BUFFER_RESOURCE), e.low(bits)]
}

fn as_bits(e: &Emit, parts: &[Value]) -> Value {
    let [descriptor, offset] = [e.to_bits(parts[0]), parts[1]].map(|part| e.resize(part, e.int_type(160)));
    e.or(e.shl(descriptor, 32), offset)
}

fn atomic_intrinsic(op: RmwOp) -> Option<Intrinsic> {
    let wanted = BufferAccess { kind: BufferKind::Atomic(op), ..BufferAccess::PLAIN_LOAD };
    Intrinsic::ALL.iter().copied().find(|intrinsic| intrinsic.buffer_access() == Some(wanted))
}

fn access(e: &Emit, inst: &Inst, pointer: &[Value]) -> Option<Value> {
    let descriptor = e.vector(&dwords(e, pointer[0]));
    let call = |intrinsic, ty, data: &[Value], atomic: Option<Atomic>| {
        let fence = |applies: fn(Ordering) -> bool, ordering| {
            if let Some(atomic) = atomic.filter(|atomic| applies(atomic.ordering)) {
                e.op(Op::Fence(Atomic { ordering, ..atomic }), Type::VOID);
            }
        };
        let is_ordered = atomic.is_some() || inst.flags.has(Flags::VOLATILE);
        let cache_bits = e.i32(if is_ordered { GLC | VOLATILE } else { 0 });
        fence(Ordering::releases, Ordering::Release);
        let result = e.call_as(intrinsic, ty, &[data, &[descriptor, pointer[1], e.i32(0), cache_bits]].concat());
        fence(Ordering::acquires, Ordering::Acquire);
        result
    };
    Some(match inst.op {
        Op::Load { atomic, .. } => call(RawBufferLoad, inst.ty, &[], atomic),
        Op::Store { value, atomic, .. } => call(RawBufferStore, Type::VOID, &[value], atomic),
        Op::AtomicRmw { op, value, atomic, .. } => call(atomic_intrinsic(op)?, inst.ty, &[value], Some(atomic)),
        Op::CmpXchg { expected, new, atomic, .. } => {
            let old = call(RawBufferAtomicCmpSwap, e.ty(new), &[new, expected], Some(atomic));
            e.structure(inst.ty, &[old, e.icmp(IntPredicate::Eq, old, expected)])
        }
        _ => return None,
    })
}

impl Scheme for FatPointers {
    fn splits(_: &Types, ty: Type) -> bool {
        ty == Type::PTR_BUFFER_FAT
    }

    fn take_apart(e: &Emit, value: Value) -> Parts {
        if let Value::Const(_) = value {
            let null = e.raw().zero(Type::PTR_BUFFER_RESOURCE);
            return smallvec![null, e.i32(0)];
        }
        take_bits_apart(e, e.to_bits(value))
    }

    fn put_together(e: &Emit, ty: Type, parts: &[Value]) -> Value {
        e.bits_as(as_bits(e, parts), ty)
    }

    fn lower(e: &Emit, values: &split::Values<Self>, inst: &Inst) -> Option<Parts> {
        let fat = |value| values.splits(e, e.ty(value)).then(|| values.parts(e, value));
        let gives_fat = values.splits(e, inst.ty);
        Some(match inst.op {
            Op::Cast { op: CastOp::AddrSpaceCast, value } if gives_fat => match e.ty(value) {
                Type::PTR_BUFFER_RESOURCE => smallvec![value, e.i32(0)],
                _ => Self::take_apart(e, Some(value).filter(|value| matches!(value, Value::Const(_)))?),
            },
            Op::Cast { op: CastOp::IntToPtr, value } if gives_fat => take_bits_apart(e, value),
            Op::Cast { op: CastOp::Bitcast, value } => fat(value)?,
            Op::Cast { op: CastOp::PtrToInt, value } => smallvec![e.resize(as_bits(e, &fat(value)?), inst.ty)],
            Op::Gep { base, ref indices, .. } => {
                let parts = fat(base)?;
                smallvec![parts[0], e.add(parts[1], indices[0])]
            }
            Op::ICmp { predicate, lhs, rhs } => {
                smallvec![e.icmp(predicate, as_bits(e, &fat(lhs)?), as_bits(e, &fat(rhs)?))]
            }
            _ => smallvec![access(e, inst, &fat(inst.op.pointer()?)?)?],
        })
    }
}
