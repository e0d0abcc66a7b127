//! From a verified module to legal IR.

mod call_graph;
mod constant_expressions;
mod emit;
mod function_pointers;
mod inline;
pub mod lds;
mod legalise;
mod optimise;
mod prune;
mod runtime;
mod stack;

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{Module, Target};
use gcnsim_isa::Result;

use lds::Strategy;
pub use legalise::legalise;
pub use prune::retain_entry_points;

/// The module after LDS layout, and that layout.
pub fn lay_out(module: &Module, target: &Target, strategy: Strategy) -> Result<(Module, Layout)> {
    lds::check_initializers(module)?;
    let mut module = module.clone();
    runtime::run(&mut module);
    prune::run(&mut module);
    stack::run(&mut module);
    constant_expressions::run(&mut module);
    inline::run(&mut module);
    prune::run(&mut module);
    let layout = lds::run(&mut module, target, strategy)?;
    Ok((module, layout))
}
