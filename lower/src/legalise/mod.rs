//! From any IR to the little that the code generator selects, which `validate` describes. Nothing here
//! optimises: the expansions are written plainly.

mod addresses;
mod atomics;
mod bfloats;
mod block_memory;
mod conversions;
mod cross_lane;
mod division;
mod elements;
mod fat_pointers;
mod floats;
mod integers;
mod maths;
mod pairs;
mod scalarise;
mod split;
mod support;
mod switches;
mod validate;
mod widths;

use gcnsim_ir::*;

pub use self::fat_pointers::run as split_fat_pointers;
pub use self::pairs::packed_instruction;
pub use self::scalarise::run as scalarise;
pub use self::support::check as check_support;
pub use self::switches::run as expand_switches;
pub use self::validate::run as check_legal;
pub use self::widths::run as legalise_widths;
use crate::utils::emit::expand;

pub fn drop_hints(module: &mut Module, func: FuncId) {
    expand(module, func, |e, inst| {
        use Intrinsic::{Assume, LifetimeEnd, LifetimeStart};
        matches!(inst.op, Op::Intrinsic { intrinsic: LifetimeStart | LifetimeEnd | Assume, .. }).then(|| e.nothing())
    });
}

pub fn expand_block_memory(module: &mut Module, func: FuncId) {
    expand(module, func, block_memory::expand);
}

pub fn expand_atomics(module: &mut Module, func: FuncId, target: &Target, flat_may_be_private: bool) {
    while expand(module, func, |e, inst| atomics::expand(e, inst, target)) {}
    if flat_may_be_private {
        atomics::guard_flat(module, func);
    }
}

pub fn expand_bfloats(module: &mut Module, func: FuncId) {
    expand(module, func, bfloats::expand);
}

pub fn expand_addresses(module: &mut Module, func: FuncId) {
    expand(module, func, addresses::expand);
}

/// An expansion may use any scalar operation that is simpler than its own, so this repeats until none is left. Says
/// whether there was any.
pub fn expand_operations(module: &mut Module, func: FuncId, target: &Target) -> bool {
    let mut changed = false;
    while expand(module, func, |e, inst| {
        if packed_instruction(&e.raw().types, inst).is_some() {
            return None;
        }
        integers::expand(e, inst)
            .or_else(|| division::expand(e, inst))
            .or_else(|| conversions::expand(e, inst))
            .or_else(|| cross_lane::expand(e, inst))
            .or_else(|| floats::expand(e, inst, target))
            .or_else(|| maths::expand(e, inst, target))
    }) {
        changed = true;
    }
    changed
}
