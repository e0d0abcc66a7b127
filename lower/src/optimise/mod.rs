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
mod queries;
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
