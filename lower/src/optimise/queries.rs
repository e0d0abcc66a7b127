//! What several passes ask about the code.

use gcnsim_ir::*;

/// The reachable blocks, each directly followed by those that it dominates.
pub fn dominator_preorder(func: &Function, dominators: &Dominators) -> Vec<BlockId> {
    let mut order = Vec::new();
    let mut stack = vec![func.entry_block()];
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(dominators.children(block).iter().rev());
    }
    order
}

pub fn as_inst(value: Value) -> Option<InstId> {
    if let Value::Inst(id) = value { Some(id) } else { None }
}

/// Whether equal operands give a work-item an equal result, wherever it stands.
pub fn is_repeatable(module: &Module, func: &Function, inst: &Inst) -> bool {
    match inst.op {
        _ if inst.has_side_effects() => false,
        Op::Load { pointer, .. } => module.type_of(func, pointer) == Type::PTR_CONSTANT,
        Op::Intrinsic { intrinsic, .. } => intrinsic.is_pure(),
        Op::Phi(_) | Op::Alloca { .. } => false,
        _ => true,
    }
}
