//! From legal IR to machine code. [`allocated`] and [`compile_function`] list the passes in order; `docs/compiler.md` gives the ideas.

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{FuncId, Module, Target};
use gcnsim_isa::{Kernel, LdsVariable, Result, Unit};
use rayon::prelude::*;

use crate::finish::resources::{self, Resources};
use crate::finish::{data, emit, frame, hazards, jumps, waits};
use crate::lds::{self, Strategy};
use crate::mir::{self, cluster, constants, dead_code, form_ds2};
use crate::prepare::{constant_expressions, inline, prune, runtime, stack};
use crate::select::{self, plan::Plan, signature};
use crate::{legalise, regalloc};

#[derive(Clone, Debug)]
pub struct Compiled {
    pub unit: Unit,
    pub layout: Layout,
}

/// The kernels and shaders of a module with their parameters, without compiling them.
pub fn entry_points(module: &Module, target: &Target) -> Result<Vec<Kernel>> {
    module.entry_points().into_iter().map(|id| signature::describe(module, &module[id], target.os)).collect()
}

pub fn compile(module: &Module, target: &Target, strategy: Strategy) -> Result<Compiled> {
    let (mut module, layout) = run_through_lds_layout(module, target, strategy)?;
    legalise::legalise(&mut module, target)?;
    let mut unit = generate(&module, target)?;
    for function in &mut unit.functions {
        if let (Some(kernel), Some(frame)) = (&mut function.entry, layout.frame(&function.name)) {
            kernel.descriptor.lds_bytes = frame.lds_bytes;
            let variables = frame.variables.iter();
            kernel.lds_variables =
                variables.map(|v| LdsVariable { name: v.name.clone(), offset: v.offset, size: v.size }).collect();
        }
    }
    Ok(Compiled { unit, layout })
}

fn generate(module: &Module, target: &Target) -> Result<Unit> {
    let plan = Plan::new(module, target);
    let ids = module.definitions();
    let compile = |&id: &FuncId| compile_function(&plan, id).map_err(|error| error.or_at(module[id].origin.span));
    // Collected whole, so that the first error does not depend on which thread is quicker.
    let results: Vec<_> = ids.par_iter().map(compile).collect();
    let (mut functions, resources): (Vec<_>, Vec<_>) = results.into_iter().collect::<Result<_>>()?;
    resources::declare(&plan, &ids, &resources, &mut functions)?;
    Ok(Unit {
        version: plan.version,
        files: module.files.values().cloned().collect(),
        functions,
        variables: data::variables(module)?,
        ..Unit::new(target.processor, target.os)
    })
}

/// Code with its registers allocated, by the first attempt that suits: spilling VGPRs is worse than doing without the
/// passes that spend registers, and needs private memory to be set up.
fn allocated(plan: &Plan, id: FuncId) -> Result<(mir::Function, Option<Kernel>, regalloc::Used)> {
    let cpu = plan.target.processor;
    let (mut stack, mut roomy) = (plan.needs[id].stack, true);
    loop {
        let (mut code, entry) = select::run(plan, id, stack)?;
        dead_code::remove(&mut code);
        form_ds2::run(&mut code, cpu);
        if roomy {
            cluster::run(&mut code);
            constants::hoist(&mut code);
        }
        regalloc::hold_unread_results(&mut code);
        let may_spill = stack && !roomy;
        match regalloc::run(&mut code, cpu, plan.vgpr_budget(id), stack, may_spill)? {
            Some(used) => return Ok((code, entry, used)),
            None if roomy => roomy = false,
            None => stack = true,
        }
    }
}

fn compile_function(plan: &Plan, id: FuncId) -> Result<(gcnsim_isa::Function, Resources)> {
    let (cpu, func) = (plan.target.processor, &plan.module[id]);
    let (mut code, entry, used) = allocated(plan, id)?;
    let resources = frame::complete(&mut code, cpu, &used, func.is_entry());
    jumps::shorten(&mut code);
    waits::insert(&mut code, cpu);
    hazards::insert(&mut code, cpu, func.is_entry());
    let body = emit::items(plan.module, cpu, &code)?;
    Ok((gcnsim_isa::Function { name: func.name.clone(), entry, body }, resources))
}

/// The module after LDS layout, and that layout.
pub fn run_through_lds_layout(module: &Module, target: &Target, strategy: Strategy) -> Result<(Module, Layout)> {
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
