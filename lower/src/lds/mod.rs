//! Lays out LDS: gives each entry point a frame that holds what it can reach, and each function a way to find its
//! variables in whichever frame it runs. Kernels and shaders are treated alike.
//!
//! Afterwards every LDS variable that code names has a fixed address, and every entry point has `"amdgpu-lds-size"`.

mod allocas;
mod bind;
mod pack;
mod plan;

use std::fmt;
use std::str::FromStr;

use gcnsim_ir::lds::Layout;
use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use crate::utils::call_graph::{CallGraph, Symbol};

/// The attribute that gives an entry point's static LDS. Bytes that the input claims with it are left alone.
pub const SIZE_ATTRIBUTE: &str = "amdgpu-lds-size";
/// The attribute that gives an entry point's row in the table of addresses.
pub const KERNEL_ID_ATTRIBUTE: &str = "amdgpu-lds-kernel-id";

/// How a function, which several entry points may call, finds a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// A constant address wherever that costs no bytes, and the table elsewhere.
    #[default]
    Hybrid,
    /// One block at address 0 holds all such variables, in every entry point that reaches one of them.
    Module,
    /// A constant table has a row of addresses for each entry point.
    Table,
    /// The address in the only entry point that reaches it.
    Kernel,
}

impl Strategy {
    pub const ALL: [Strategy; 4] = [Strategy::Hybrid, Strategy::Module, Strategy::Table, Strategy::Kernel];

    pub fn name(self) -> &'static str {
        match self {
            Strategy::Hybrid => "hybrid",
            Strategy::Module => "module",
            Strategy::Table => "table",
            Strategy::Kernel => "kernel",
        }
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Strategy {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Strategy::ALL.into_iter().find(|strategy| strategy.name() == text).ok_or_else(|| {
            Diagnostic::new(format!("unknown LDS strategy `{text}`"))
                .help("the strategies are hybrid, module, table and kernel")
        })
    }
}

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
                let (name, variable) = (&global.name, &module[named].name);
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
        let (bytes, limit, processor) = (plan.bytes, target.processor.lds_limit(), target.processor);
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
