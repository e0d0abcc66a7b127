//! Takes vectors and aggregates apart into scalars, and memory accesses into legal pieces.

use gcnsim_ir::*;
use gcnsim_isa::Op::VPkAddF16;
use smallvec::smallvec;

use super::elements::{pick, replace};
use super::pairs::{self, packed_instruction};
use super::split::{self, Scheme};
use super::validate::is_register_type;
use crate::utils::bits::{self, Parts, pack, pieces, unpack};
use crate::utils::emit::{Emit, align_at};

/// With `PACKS`, the operations that have a packed instruction stay.
struct Scalars<const PACKS: bool>;
type Values<const PACKS: bool> = split::Values<Scalars<PACKS>>;

pub fn run(module: &mut Module, func: FuncId, target: &Target) {
    if VPkAddF16.exists_on(target.processor) {
        pairs::run(module, func);
        split::run::<Scalars<true>>(module, func);
    } else {
        split::run::<Scalars<false>>(module, func);
    }
}

fn vector_len(e: &Emit, ty: Type) -> Option<u32> {
    e.raw().types.vector_len(ty)
}

/// The type and byte offset of each member.
fn members(e: &Emit, ty: Type) -> Vec<(Type, u64)> {
    let types = &e.raw().types;
    (0..types.member_count(ty)).filter_map(|index| types.member(ty, index)).collect()
}

fn scalar_count(types: &Types, ty: Type) -> usize {
    match types[ty] {
        TypeKind::Vector { len, .. } => len as usize,
        TypeKind::Array { len: 0, .. } => 0,
        TypeKind::Array { element, len } => len as usize * scalar_count(types, element),
        TypeKind::Struct { ref fields, .. } => fields.iter().map(|&field| scalar_count(types, field)).sum(),
        _ => 1,
    }
}

/// Which of an aggregate's scalars belong to the member at `indices`.
fn span_of(types: &Types, mut ty: Type, indices: &[u32]) -> std::ops::Range<usize> {
    let mut start = 0;
    for &index in indices {
        let member = |index: u32| types.member_at(ty, &[index]).expect("the aggregate has this member");
        start += (0..index).map(|before| scalar_count(types, member(before))).sum::<usize>();
        ty = member(index);
    }
    start..start + scalar_count(types, ty)
}

impl<const PACKS: bool> Scheme for Scalars<PACKS> {
    fn splits(types: &Types, ty: Type) -> bool {
        types.is_aggregate(ty) || types.vector_len(ty).is_some()
    }

    fn take_apart(e: &Emit, value: Value) -> Parts {
        let ty = e.ty(value);
        if !Self::splits(&e.raw().types, ty) {
            return smallvec![value];
        }
        let member = |index: u32| match value {
            Value::Const(id) => {
                let Module { constants, types, .. } = &mut *e.raw().module;
                constants.member(types, id, index.into()).expect("constant expressions are instructions by now").into()
            }
            _ if vector_len(e, ty).is_some() => e.element(value, index),
            _ => e.member(value, index),
        };
        let count = e.raw().types.member_count(ty) as u32;
        (0..count).flat_map(|index| Self::take_apart(e, member(index))).collect()
    }

    fn put_together(e: &Emit, ty: Type, mut parts: &[Value]) -> Value {
        if vector_len(e, ty).is_some() {
            return e.vector(parts);
        }
        if !e.raw().types.is_aggregate(ty) {
            return parts[0];
        }
        let member = |(member, _)| {
            let own;
            (own, parts) = parts.split_at(scalar_count(&e.raw().types, member));
            Self::put_together(e, member, own)
        };
        e.structure(ty, &members(e, ty).into_iter().map(member).collect::<Parts>())
    }

    fn lower(e: &Emit, values: &Values<PACKS>, inst: &Inst) -> Option<Parts> {
        let parts = |value| values.parts(e, value);
        let is_vector = |value| vector_len(e, e.ty(value)).is_some();
        let is_packed = PACKS && packed_instruction(&e.raw().types, inst).is_some();
        Some(match inst.op {
            _ if is_packed => on_pairs(e, values, inst),
            Op::Load { pointer, align, atomic } if !is_legal_access(e, inst.ty, align) => {
                Access { e, pointer, align, atomic, flags: inst.flags }.load(inst.ty, 0)
            }
            Op::Store { value, pointer, align, atomic } if !is_legal_access(e, e.ty(value), align) => {
                Access { e, pointer, align, atomic, flags: inst.flags }.store(e.ty(value), 0, &parts(value));
                Parts::new()
            }
            Op::ExtractValue { aggregate, ref indices } => {
                let ty = e.ty(aggregate);
                let span = span_of(&e.raw().types, ty, indices);
                parts(aggregate)[span].into()
            }
            Op::InsertValue { aggregate, element, ref indices } => {
                let mut all = parts(aggregate);
                let new = parts(element);
                all[span_of(&e.raw().types, inst.ty, indices)].copy_from_slice(&new);
                all
            }
            Op::ExtractElement { vector, index } => smallvec![pick(e, &parts(vector), index)],
            Op::InsertElement { vector, element, index } => replace(e, parts(vector), element, index),
            Op::ShuffleVector { lhs, rhs, ref mask } => {
                let both = [parts(lhs), parts(rhs)].concat();
                let ty = e.ty(both[0]);
                mask.iter()
                    .map(|index| index.map_or_else(|| e.raw().poison(ty), |index| both[index as usize]))
                    .collect()
            }
            Op::Cast { op: CastOp::Bitcast, value } if vector_len(e, e.ty(value)) != vector_len(e, inst.ty) => {
                unpack(e, &pack(e, &parts(value)), inst.ty)
            }
            Op::Intrinsic { intrinsic, ref args }
                if let Some(parts) = whole_intrinsic(e, values, inst, intrinsic, args) =>
            {
                parts
            }
            Op::Intrinsic { intrinsic, .. } if intrinsic.buffer_access().is_some() => return None,
            Op::Call { .. } | Op::Ret(_) | Op::Image { .. } | Op::Machine { .. } | Op::InlineAsm { .. } => return None,
            _ => {
                let model = inst.op.operands().into_iter().find(|&operand| is_vector(operand))?;
                elementwise(e, values, inst, vector_len(e, e.ty(model))?)
            }
        })
    }
}

fn elementwise<const PACKS: bool>(e: &Emit, values: &Values<PACKS>, inst: &Inst, len: u32) -> Parts {
    let operands: Vec<_> = inst.op.operands().into_iter().map(|operand| values.parts(e, operand)).collect();
    let element = |index: u32, ty: Type| {
        let mut op = inst.op.clone();
        let mut scalars = operands.iter().map(|parts| parts[(index as usize).min(parts.len() - 1)]);
        op.map_operands(|whole| scalars.next().unwrap_or(whole));
        match op {
            Op::Cast { op, value } if e.ty(value) == ty => e.cast(op, value, ty),
            _ => e.push(op, ty, inst.flags),
        }
    };
    let scalar = |ty| e.raw().types.scalar(ty);
    if vector_len(e, inst.ty).is_some() {
        return (0..len).map(|index| element(index, scalar(inst.ty))).collect();
    }
    let fields: Vec<_> = members(e, inst.ty).into_iter().map(|(field, _)| scalar(field)).collect();
    let ty = e.raw().types.structure(&fields);
    let results: Parts = (0..len).map(|index| element(index, ty)).collect();
    (0..fields.len() as u32).flat_map(|field| results.iter().map(move |&result| e.member(result, field))).collect()
}

/// The operation as it is, with each pair as one dword, so that it folds with what made it and what uses it.
fn on_pairs<const PACKS: bool>(e: &Emit, values: &Values<PACKS>, inst: &Inst) -> Parts {
    let mut op = inst.op.clone();
    op.map_operands(|operand| match vector_len(e, e.ty(operand)) {
        Some(_) => e.cast(CastOp::Bitcast, pack(e, &values.parts(e, operand))[0], e.ty(operand)),
        None => operand,
    });
    let result = e.op(op, inst.ty);
    match vector_len(e, inst.ty) {
        Some(_) => unpack(e, &[e.cast(CastOp::Bitcast, result, Type::I32)], inst.ty),
        None => smallvec![result],
    }
}

/// The intrinsics that take a vector as a whole.
fn whole_intrinsic<const PACKS: bool>(
    e: &Emit,
    values: &Values<PACKS>,
    inst: &Inst,
    intrinsic: Intrinsic,
    args: &[Value],
) -> Option<Parts> {
    use Intrinsic::*;
    let scalars = || args.iter().flat_map(|&arg| values.parts(e, arg));
    let fold = |op| scalars().reduce(|all, next| e.binary(op, all, next));
    let fold_with = |intrinsic| scalars().reduce(|all, next| e.call2(intrinsic, all, next));
    let reduced = match intrinsic {
        ReduceAdd => fold(BinOp::Add),
        ReduceMul => fold(BinOp::Mul),
        ReduceAnd => fold(BinOp::And),
        ReduceOr => fold(BinOp::Or),
        ReduceXor => fold(BinOp::Xor),
        ReduceFAdd => fold(BinOp::FAdd),
        ReduceFMul => fold(BinOp::FMul),
        ReduceSMax => fold_with(SMax),
        ReduceSMin => fold_with(SMin),
        ReduceUMax => fold_with(UMax),
        ReduceUMin => fold_with(UMin),
        ReduceFMax => fold_with(MaxNum),
        ReduceFMin => fold_with(MinNum),
        ReduceFMaximum => fold_with(Maximum),
        ReduceFMinimum => fold_with(Minimum),
        CvtPkRtz | CvtPkNormI16 | CvtPkNormU16 | CvtPkI16 | CvtPkU16 | SDot2 | UDot2 | ExportCompr => {
            return Some(on_pairs(e, values, inst));
        }
        _ => return buffer_access(e, values, inst, intrinsic, args),
    };
    reduced.map(|value| smallvec![value])
}

fn buffer_access<const PACKS: bool>(
    e: &Emit,
    values: &Values<PACKS>,
    inst: &Inst,
    intrinsic: Intrinsic,
    args: &[Value],
) -> Option<Parts> {
    let is_scalar_load = intrinsic == Intrinsic::SBufferLoad;
    let access = if is_scalar_load { BufferAccess::PLAIN_LOAD } else { intrinsic.buffer_access()? };
    if access.format.is_some() || access.kind == BufferKind::Atomic(RmwOp::FAdd) {
        return None;
    }
    let data = &args[..access.descriptor()];
    let descriptor = e.vector(&values.parts(e, args[access.descriptor()]));
    let call = |ty: Type, data: &[Value], offset: u32| {
        let mut rest = args[data.len() + 1..].to_vec();
        rest[usize::from(access.indexed)] = e.add(rest[usize::from(access.indexed)], offset);
        e.call_as(intrinsic, ty, &[data, &[descriptor], &rest].concat())
    };
    Some(match access.kind {
        BufferKind::Load => {
            let pieces = pieces(e, inst.ty, 4, if is_scalar_load { 64 } else { 16 });
            bits::read(e, inst.ty, &pieces, |piece| call(piece.ty, &[], piece.offset))
        }
        BufferKind::Store => {
            bits::write(e, &values.parts(e, data[0]), &pieces(e, e.ty(data[0]), 4, 16), |piece, value| {
                call(Type::VOID, &[value], piece.offset);
            });
            Parts::new()
        }
        BufferKind::Atomic(_) | BufferKind::CmpSwap => {
            let ty = e.int_type(e.type_bits(inst.ty));
            let data: Parts = data.iter().map(|&value| unpack(e, &pack(e, &values.parts(e, value)), ty)[0]).collect();
            unpack(e, &bits::dwords(e, call(ty, &data, 0)), inst.ty)
        }
    })
}

fn is_legal_access(e: &Emit, ty: Type, align: u32) -> bool {
    let is_legal = matches!(ty, Type::I8 | Type::I16) || ty != Type::I1 && is_register_type(ty);
    is_legal && align >= (e.type_bits(ty) / 8).min(4)
}

struct Access<'e, 'a, 'm> {
    e: &'e Emit<'a, 'm>,
    pointer: Value,
    align: u32,
    atomic: Option<Atomic>,
    flags: Flags,
}

impl Access<'_, '_, '_> {
    /// The bytes of one access do not wrap around.
    fn address(&self, offset: u64) -> Value {
        let index = self.e.constant(self.e.space(self.pointer).map_or(Type::I64, Space::index_type), offset);
        let step = Op::Gep { source: Type::I8, base: self.pointer, indices: vec![index] };
        self.e.push(step, self.e.ty(self.pointer), Flags::INBOUNDS | Flags::NUW)
    }

    /// Padding is not touched, and elements too loosely aligned to share an access need not be packed.
    fn goes_by_members(&self, ty: Type, align: u32) -> bool {
        let types = &self.e.raw().types;
        types.is_aggregate(ty)
            || types.vector_len(ty).is_some() && align < 4 && types.bits(types.scalar(ty)) == 8 * u64::from(align)
    }

    fn load(&self, ty: Type, offset: u64) -> Parts {
        let Access { e, atomic, flags, .. } = *self;
        let align = align_at(self.align, offset);
        let load = |ty, offset, align| e.push(Op::Load { pointer: self.address(offset), align, atomic }, ty, flags);
        if is_legal_access(e, ty, align) {
            return smallvec![load(ty, offset, align)];
        }
        if self.goes_by_members(ty, align) {
            return members(e, ty).into_iter().flat_map(|(member, at)| self.load(member, offset + at)).collect();
        }
        bits::read(e, ty, &pieces(e, ty, align, 64), |piece| {
            load(piece.ty, offset + u64::from(piece.offset), piece.align)
        })
    }

    fn store(&self, ty: Type, offset: u64, mut scalars: &[Value]) {
        let Access { e, atomic, flags, .. } = *self;
        let align = align_at(self.align, offset);
        let store = |value, offset, align| {
            e.push(Op::Store { value, pointer: self.address(offset), align, atomic }, Type::VOID, flags);
        };
        if is_legal_access(e, ty, align) {
            store(scalars[0], offset, align);
        } else if self.goes_by_members(ty, align) {
            for (member, at) in members(e, ty) {
                let own;
                (own, scalars) = scalars.split_at(scalar_count(&e.raw().types, member));
                self.store(member, offset + at, own);
            }
        } else {
            let pieces = pieces(e, ty, align, 16);
            bits::write(e, scalars, &pieces, |piece, value| {
                store(value, offset + u64::from(piece.offset), piece.align)
            });
        }
    }
}
