//! Passes that make code cheaper. The legaliser's expansions are written plainly and rely on these to tidy them.
//!
//! None makes legal code illegal, changes a float result, or moves an operation that depends on the active lanes.

pub mod address_spaces;
mod branches;
mod dead_code;
mod fold;
pub mod hoist;
mod known_bits;
pub mod merge_accesses;
mod offsets;
mod private_arrays;
mod promote;
mod simplify;
mod variables;

use gcnsim_ir::*;

/// A folded branch can make more constants, and those more folded branches; this bounds the rounds.
const ROUNDS: usize = 4;
/// Each round frees the variables whose addresses were held in those of the round before.
const PROMOTION_ROUNDS: usize = 8;

pub fn promote_allocas(module: &mut Module, func: FuncId) {
    for _ in 0..PROMOTION_ROUNDS {
        address_spaces::infer(module, func);
        clean_up(module, func);
        if !promote::run(module, func) {
            break;
        }
    }
}

/// The code must be legal.
pub fn promote_arrays(module: &mut Module, func: FuncId) {
    if private_arrays::run(module, func) {
        promote::run(module, func);
        clean_up(module, func);
    }
}

pub fn clean_up(module: &mut Module, func: FuncId) {
    for _ in 0..ROUNDS {
        simplify::run(module, func);
        if !branches::fold(module, func) {
            break;
        }
    }
    dead_code::run(&mut module[func]);
    branches::merge_blocks(&mut module[func]);
}

/// The reachable blocks, each directly followed by those that it dominates.
fn dominator_preorder(func: &Function, dominators: &Dominators) -> Vec<BlockId> {
    let (mut order, mut stack) = (Vec::new(), vec![func.entry_block()]);
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(dominators.children(block).iter().rev());
    }
    order
}

fn as_inst(value: Value) -> Option<InstId> {
    if let Value::Inst(id) = value { Some(id) } else { None }
}

/// Whether equal operands give a work-item an equal result, wherever it stands.
fn is_repeatable(module: &Module, func: &Function, inst: &Inst) -> bool {
    match inst.op {
        _ if inst.has_side_effects() => false,
        Op::Load { pointer, .. } => module.type_of(func, pointer) == Type::PTR_CONSTANT,
        Op::Intrinsic { intrinsic, .. } => intrinsic.is_pure(),
        Op::Phi(_) | Op::Alloca { .. } => false,
        _ => true,
    }
}
