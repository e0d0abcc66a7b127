//! Lays out LDS: gives each entry point a frame that holds what it can reach, and each function a way to find its
//! variables in whichever frame it runs. Kernels and shaders are treated alike.
//!
//! Afterwards every LDS variable that code names has a fixed address, and every entry point has `"amdgpu-lds-size"`.

mod allocas;
mod bind;
mod pack;
mod plan;
mod strategy;

use gcnsim_ir::lds::Layout;
use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

pub use self::bind::KERNEL_ID_ATTRIBUTE;
pub use self::strategy::Strategy;
use crate::utils::call_graph::{CallGraph, Symbol};

/// Refuses what no layout can give a meaning: LDS with an initial value, and an initial value with an LDS address.
pub fn check_initializers(module: &Module) -> Result<()> {
    let graph = CallGraph::new(module);
    for (id, global) in module.live_globals() {
        let Some(initializer) = global.initializer else { continue };
        if global.space == Space::LDS && !matches!(module.constants[initializer], Constant::Undef | Constant::Poison) {
            let message = format!("unsupported initializer for the LDS variable `{}`", global.name);
            let help = "nothing fills LDS before a workgroup starts: write `poison`, and store the value";
            return Err(Diagnostic::at(global.origin.span, message).help(help));
        }
        for &symbol in &graph.initializers[id] {
            if let Symbol::Global(named) = symbol
                && module[named].space == Space::LDS
                && module[named].absolute_address.is_none()
            {
                let name = &global.name;
                let variable = &module[named].name;
                let message = format!("the initializer of `{name}` holds the address of the LDS variable `{variable}`");
                let help = "that address differs between kernels: store it at run time";
                return Err(Diagnostic::at(global.origin.span, message).help(help));
            }
        }
    }
    Ok(())
}

pub fn lay_out(module: &mut Module, target: &Target, strategy: Strategy) -> Result<Layout> {
    let mut plans = plan::frames(module, strategy)?;
    for plan in &mut plans {
        let bytes = plan.bytes;
        let limit = target.processor.lds_limit();
        let processor = target.processor;
        if bytes > limit.into() {
            let func = &module[plan.entry];
            let message = format!("local memory ({bytes}) exceeds limit ({limit}) of {processor} in `{}`", func.name);
            return Err(Diagnostic::at(func.origin.span, message));
        }
        allocas::move_to_lds(module, target, plan);
    }
    let kernels = plans.iter().map(|plan| plan.describe(module)).collect();
    bind::run(module, &plans, strategy);
    Ok(Layout { kernels })
}
