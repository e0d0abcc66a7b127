//! From any IR to the little that the code generator selects, which [`validate`] describes.

mod addresses;
mod atomics;
mod block_memory;
mod conversions;
mod cross_lane;
mod division;
mod floats;
mod integers;
mod maths;
mod scalarise;
mod split;
mod support;
mod switches;
mod validate;
mod widths;

use gcnsim_ir::*;
use gcnsim_isa::{Generation, Result};

use crate::optimise::{address_spaces, clean_up, hoist, merge_accesses, private_arrays, promote};
use crate::utils::emit::expand;

/// Each round frees the variables whose addresses were held in those of the round before.
const PROMOTION_ROUNDS: usize = 8;

/// Leaves only what the code generator selects. LDS must be laid out.
pub fn legalise(module: &mut Module, target: &Target) -> Result<()> {
    let functions = module.definitions();
    for &func in &functions {
        support::check(module, func)?;
        switches::run(module, func);
        free_variables(module, func);
    }
    let in_flat = address_spaces::cast_to_flat(module);
    for &func in &functions {
        if target.generation() == Generation::Gfx6 && !in_flat.lds && !in_flat.private {
            address_spaces::assume_global(module, func);
        }
        expand(module, func, block_memory::expand);
        while expand(module, func, |e, inst| atomics::expand(e, inst, target)) {}
        if in_flat.private {
            atomics::guard_flat(module, func);
        }
        scalarise::run(module, func);
        expand(module, func, addresses::expand);
        clean_up(module, func);
        expand_operations(module, func, target);
        widths::run(module, func);
        clean_up(module, func);
        if private_arrays::run(module, func) {
            promote::run(module, func);
            clean_up(module, func);
        }
        merge_accesses::run(module, func);
        hoist::run(module, func);
        clean_up(module, func);
        if cfg!(debug_assertions) {
            validate::run(module, func, target)?;
        }
    }
    Ok(())
}

fn free_variables(module: &mut Module, func: FuncId) {
    expand(module, func, |e, inst| {
        use Intrinsic::{Assume, LifetimeEnd, LifetimeStart};
        matches!(inst.op, Op::Intrinsic { intrinsic: LifetimeStart | LifetimeEnd | Assume, .. }).then(|| e.nothing())
    });
    for _ in 0..PROMOTION_ROUNDS {
        address_spaces::infer(module, func);
        clean_up(module, func);
        if !promote::run(module, func) {
            break;
        }
    }
}

/// An expansion may use any scalar operation that is simpler than its own, so this repeats until none is left.
fn expand_operations(module: &mut Module, func: FuncId, target: &Target) {
    let mut changed = false;
    while expand(module, func, |e, inst| {
        integers::expand(e, inst)
            .or_else(|| division::expand(e, inst))
            .or_else(|| conversions::expand(e, inst))
            .or_else(|| cross_lane::expand(e, inst))
            .or_else(|| floats::expand(e, inst, target))
            .or_else(|| maths::expand(e, inst, target))
    }) {
        changed = true;
    }
    if changed {
        clean_up(module, func);
    }
}
