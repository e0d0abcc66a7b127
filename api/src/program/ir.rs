//! A parsed module with its target, and its code once that is needed.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{FuncId, Module, Op, Target};
use gcnsim_isa::{Processor, Result};
use gcnsim_lower::{Compiled, Strategy};
use gcnsim_object::{CodeObject, Kernel};
use gcnsim_sim::checks::AtomicLines;

use super::constructors;
use super::entry_points::{self, EntryPoints};
use super::options::LoadOptions;
use crate::error::Source;

pub struct Ir {
    pub module: Module,
    pub target: Target,
    pub strategy: Strategy,
    /// Only the signatures.
    pub(super) kernels: Vec<Kernel>,
    code: OnceLock<Result<Arc<CodeObject>>>,
}

impl Ir {
    pub(super) fn parse(source: &Source, options: &LoadOptions) -> Result<Self> {
        let processor = options.mcpu.as_deref().map(Processor::from_name).transpose()?;
        let strategy = options.lds_strategy.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        let parse = if options.clang.with_variables { gcnsim_ir::parse_with_variables } else { gcnsim_ir::parse };
        let mut module = parse(&source.text)?;
        default_to_own_lines(&mut module, &source.name);
        constructors::gather(&mut module)?;
        if let EntryPoints::Only(names) = &options.entry_points {
            let named = |id: FuncId| Kernel { name: module[id].name.clone(), ..Kernel::default() };
            let all: Vec<Kernel> = module.entry_points().into_iter().map(named).collect();
            let chosen = names.iter().map(|name| Ok(entry_points::choose(&all, name.as_deref())?.name.as_str()));
            retain(&mut module, &chosen.collect::<Result<Vec<_>>>()?);
        }
        let target = Target::resolve(&module, processor, options.mtriple.as_deref())?;
        Ir::new(module, target, strategy)
    }

    fn new(module: Module, target: Target, strategy: Strategy) -> Result<Self> {
        let kernels = gcnsim_lower::entry_points(&module, &target)?;
        Ok(Ir { module, target, strategy, kernels, code: OnceLock::new() })
    }

    /// The part of it that these entry points can reach.
    pub(super) fn part(&self, entry_points: &[&str]) -> Result<Self> {
        let mut module = self.module.clone();
        retain(&mut module, entry_points);
        Ir::new(module, self.target, self.strategy)
    }

    /// The functions that are declared and have no body, other than those that a compiler supplies.
    pub(super) fn undefined_functions(&self) -> Vec<&str> {
        let declared = self.module.functions.values().filter(|function| !function.removed && !function.has_body());
        let names = declared.map(|function| function.name.as_str());
        names.filter(|name| !name.starts_with("llvm.") && *name != "printf" && !name.starts_with("__cxa_")).collect()
    }

    pub fn has_writable_globals(&self) -> bool {
        self.module.live_globals().any(|(_, global)| !global.is_constant && global.space != gcnsim_ir::Space::LDS)
    }

    pub fn lay_out(&self) -> Result<(Module, Layout)> {
        gcnsim_lower::run_through_lds_layout(&self.module, &self.target, self.strategy)
    }

    pub fn compile(&self) -> Result<Compiled> {
        gcnsim_lower::compile(&self.module, &self.target, self.strategy)
    }

    pub fn code(&self) -> Result<Arc<CodeObject>> {
        self.code.get_or_init(|| CodeObject::parse(&self.compile()?.unit.to_object()?, None).map(Arc::new)).clone()
    }

    pub fn atomic_lines(&self) -> AtomicLines {
        let mut lines = AtomicLines::default();
        for inst in self.module.functions.values().flat_map(|function| function.insts.values()) {
            match inst.op {
                Op::Load { atomic: Some(_), .. } => lines.loads.extend(self.module.source_line(inst.origin)),
                Op::Store { atomic: Some(_), .. } => lines.stores.extend(self.module.source_line(inst.origin)),
                _ => {}
            }
        }
        lines
    }
}

/// The constructors run before any entry point, so they stay.
fn retain(module: &mut Module, entry_points: &[&str]) {
    let names: BTreeSet<&str> = entry_points.iter().copied().chain([constructors::KERNEL]).collect();
    let mut kept = module.entry_points();
    kept.retain(|&id| names.contains(module[id].name.as_str()));
    gcnsim_lower::retain_entry_points(module, &kept);
}

/// IR without debug information is its own source.
fn default_to_own_lines(module: &mut Module, name: &str) {
    if module.files.is_empty() {
        let file = module.files.push(name.into());
        for inst in module.functions.values_mut().flat_map(|function| function.insts.values_mut()) {
            inst.origin.source = (inst.origin.line != 0).then_some((file, inst.origin.line));
        }
    }
}
