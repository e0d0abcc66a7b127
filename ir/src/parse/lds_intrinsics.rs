//! The intrinsics on LDS that are shorthand for plain accesses, written out.

use gcnsim_isa::{Diagnostic, Result};

use crate::*;

fn lane_index(b: &mut Builder) -> Value {
    let all = b.i32(u32::MAX);
    let zero = b.i32(0);
    let low = b.intrinsic(Intrinsic::MbcntLo, Type::I32, &[all, zero]);
    b.intrinsic(Intrinsic::MbcntHi, Type::I32, &[all, low])
}

fn first_lane(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    b.intrinsic(Intrinsic::ReadFirstLane, ty, &[value])
}

/// A load straight to LDS, from a pointer or else by the intrinsic `buffer`. Each lane has a dword, or four.
pub(super) fn load_to_lds(b: &mut Builder, buffer: Option<Intrinsic>, args: &[Value]) -> Result<Op> {
    let unfit =
        || Diagnostic::new("a load to LDS takes a pointer to LDS, a size of 1, 2, 4, 12 or 16, and a constant offset");
    let &[source, target, size, ref address @ .., offset, cache_bits] = args else { return Err(unfit()) };
    let bytes = b.as_int(size).filter(|bytes| matches!(bytes, 1 | 2 | 4 | 12 | 16)).ok_or_else(unfit)? as u32;
    let offset = b.as_signed(offset).filter(|_| b.ty(target) == Type::PTR_LDS).ok_or_else(unfit)?;
    let ty = if bytes > 4 { b.types.vector(Type::I32, bytes / 4) } else { b.types.int(8 * bytes) };
    let loaded = match (buffer, address) {
        (None, []) => {
            let pointer = b.ptr_add_imm(source, offset as i64);
            b.load(ty, pointer, 1)
        }
        (Some(intrinsic), &[ref index @ .., lane_offset, scalar_offset]) => {
            let lane_offset = b.binary_imm(BinOp::Add, lane_offset, offset);
            b.intrinsic(intrinsic, ty, &[&[source], index, &[lane_offset, scalar_offset, cache_bits]].concat())
        }
        _ => return Err(unfit()),
    };
    let value = if bytes > 4 { loaded } else { b.resize(loaded, Type::I32, false) };
    let lane = lane_index(b);
    let place = b.binary_imm(BinOp::Shl, lane, if bytes > 4 { 4 } else { 2 });
    let place = b.binary_imm(BinOp::Add, place, offset);
    let base = first_lane(b, target);
    Ok(Op::Store { value, pointer: b.ptr_add(base, place), align: 4, atomic: None })
}

/// `ds.append` or `ds.consume`: each lane counts one, and all get what the first found.
pub(super) fn count_lanes(b: &mut Builder, op: RmwOp, pointer: Value) -> Op {
    let pointer = first_lane(b, pointer);
    let value = b.i32(1);
    let atomic = Atomic { ordering: Ordering::Monotonic, scope: Scope::Agent };
    let old = b.push(Op::AtomicRmw { op, pointer, value, align: 4, atomic }, Type::I32);
    Op::Intrinsic { intrinsic: Intrinsic::ReadFirstLane, args: vec![old] }
}
