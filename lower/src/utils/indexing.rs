//! Dwords that are chosen at run time, as the one form of such a choice that is legal: an index into a vector of `i32`.
//! Only selection knows whether the index is uniform, and so whether it can number a register.

use gcnsim_ir::*;

use super::bits::Parts;
use super::emit::Emit;

/// The longest run of registers that is indexed.
pub const MOST_INDEXED: usize = 32;

pub fn pick(e: &Emit, dwords: &[Value], index: Value) -> Value {
    match *dwords {
        [only] => only,
        _ => e.op(Op::ExtractElement { vector: e.vector(dwords), index }, Type::I32),
    }
}

pub fn replace(e: &Emit, dwords: &[Value], element: Value, index: Value) -> Parts {
    if dwords.len() == 1 {
        return Parts::from_elem(element, 1);
    }
    let vector = e.vector(dwords);
    let changed = e.op(Op::InsertElement { vector, element, index }, e.ty(vector));
    (0..dwords.len() as u32).map(|at| e.element(changed, at)).collect()
}
