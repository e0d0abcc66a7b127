//! Turns `getelementptr` into additions of bytes, with the constant last, and pointer casts into ones of equal width.

use gcnsim_ir::*;

use crate::utils::bits::from_dwords;
use crate::utils::emit::Emit;

pub(super) fn expand(e: &Emit, inst: &Inst) -> Option<Value> {
    match inst.op {
        Op::Gep { source, base, ref indices } => {
            let index_type = e.space(base)?.index_type();
            let is_legal = source == Type::I8 && matches!(indices[..], [index] if e.ty(index) == index_type);
            if is_legal {
                return None;
            }
            let offset = e.raw().gep_offset(source, indices)?;
            // Taking the constant last may step outside the object on the way, unless no step goes down.
            let is_variable = |index: &Value| e.as_int(*index).is_none();
            let before_variables = &indices[..indices.iter().rposition(is_variable).unwrap_or(0)];
            let in_order = before_variables.iter().all(|&index| e.as_int(index).is_none_or(|number| number == 0));
            let flags = if in_order || inst.flags.has(Flags::NUW) { inst.flags } else { Flags::NONE };
            let scaled = offset.scaled.into_iter().map(|(index, stride)| {
                let lhs = e.resize_signed(index, index_type);
                let rhs = e.constant(index_type, stride);
                e.push(Op::Binary { op: BinOp::Mul, lhs, rhs }, index_type, flags & Flags::NUW)
            });
            let steps = scaled.chain([e.constant(index_type, offset.constant)]);
            Some(steps.fold(base, |base, step| {
                e.push(Op::Gep { source: Type::I8, base, indices: vec![step] }, inst.ty, flags)
            }))
        }
        Op::Cast { op: CastOp::PtrToInt, value } if e.bits(value) != e.type_bits(inst.ty) => {
            Some(e.resize(e.to_bits(value), inst.ty))
        }
        Op::Cast { op: CastOp::IntToPtr, value } if e.bits(value) != e.type_bits(inst.ty) => {
            Some(e.bits_as(e.resize(value, e.int_type(e.type_bits(inst.ty))), inst.ty))
        }
        Op::Intrinsic { intrinsic: Intrinsic::PtrMask, ref args } => {
            let address = e.resize(e.to_bits(args[0]), e.space(args[0])?.index_type());
            let cleared = e.and(address, e.resize(e.not(args[1]), e.ty(address)));
            Some(e.offset(args[0], e.neg(cleared)))
        }
        Op::Intrinsic { intrinsic: Intrinsic::MakeBufferRsrc, ref args } => {
            let base = e.resize(e.to_bits(args[0]), Type::I64);
            let second = e.or(e.and(e.high(base), 0xffff), e.shl(e.low(args[1]), 16));
            let descriptor = from_dwords(e, &[e.low(base), second, e.low(args[2]), args[3]], Type::PTR_BUFFER_RESOURCE);
            Some(e.cast(CastOp::AddrSpaceCast, descriptor, inst.ty))
        }
        _ => None,
    }
}
