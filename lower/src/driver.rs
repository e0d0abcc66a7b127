//! Runs the passes of `pipeline`. IR passes run in turn; the machine passes take each function alone, on all cores.

use std::fmt::Display;

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{FuncId, Module, Target};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::debug::DebugInfo;
use gcnsim_object::{CodeObject, Kernel, LdsVariable, Unit};
use rayon::prelude::*;

use crate::finish::resources::{self, Resources};
use crate::finish::variables::{self, Spots};
use crate::finish::{data, emit};
use crate::lds::Strategy;
use crate::mir::verify::{Form, Violation};
use crate::pipeline::{Attempt, FunctionState, LDS_LAYOUT, MachineState, ModuleState, PASSES, Pass, Run};
use crate::regalloc::checker;
use crate::select::plan::ModulePlan;
use crate::select::signature;
use crate::{legalise, mir};

#[derive(Clone, Debug)]
pub struct Compiled {
    pub unit: Unit,
    pub layout: Layout,
    /// Where the module has variables: they, and the spots of each function.
    variables: Option<(DebugInfo, Vec<(String, Spots)>)>,
}

impl Compiled {
    /// `object` is the unit, loaded.
    pub fn debug_info(&self, object: &CodeObject) -> DebugInfo {
        self.variables.as_ref().map(|(info, spots)| variables::place(info.clone(), spots, object)).unwrap_or_default()
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    /// The input asks for what the compiler or the processor lacks.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// The compiler's own checks found a fault of the compiler.
    #[error("the pass `{pass}` left wrong code: {explanation}")]
    Bug { pass: &'static str, explanation: String },
}

impl From<CompileError> for Diagnostic {
    fn from(error: CompileError) -> Diagnostic {
        match error {
            CompileError::Refused(diagnostic) => diagnostic,
            CompileError::Bug { .. } => Diagnostic::new(format!("internal error: {error}")),
        }
    }
}

/// What is done after each pass.
#[derive(Clone, Debug)]
pub struct Instrumentation {
    /// Runs the verifier of the IR or the machine IR, and the checker of the register allocation.
    pub verify: bool,
    /// The names of the passes whose result is printed.
    pub print_after: Vec<&'static str>,
}

impl Default for Instrumentation {
    fn default() -> Self {
        Instrumentation { verify: cfg!(debug_assertions), print_after: Vec::new() }
    }
}

/// The kernels and shaders of a module with their parameters, without compiling them.
pub fn entry_points(module: &Module, target: &Target) -> Result<Vec<Kernel>> {
    module.entry_points().into_iter().map(|id| signature::describe(module, &module[id], target.os)).collect()
}

pub fn compile(module: &Module, target: &Target, strategy: Strategy) -> Result<Compiled> {
    Ok(compile_instrumented(module, target, strategy, &Instrumentation::default(), &mut String::new())?)
}

/// Compiles with every check on.
pub fn compile_verified(module: &Module, target: &Target, strategy: Strategy) -> Result<Compiled, CompileError> {
    let instrumentation = Instrumentation { verify: true, print_after: Vec::new() };
    compile_instrumented(module, target, strategy, &instrumentation, &mut String::new())
}

/// Appends what is printed to `dumps`, up to and including a pass that is found to be wrong.
pub fn compile_instrumented(
    module: &Module,
    target: &Target,
    strategy: Strategy,
    instrumentation: &Instrumentation,
    dumps: &mut String,
) -> Result<Compiled, CompileError> {
    let mut driver = Driver { instrumentation, dumps };
    let (ir_passes, machine_passes) = PASSES.split_at(PASSES.partition_point(|it| !matches!(it.run, Run::Machine(..))));
    let ModuleState { module, layout, .. } = driver.run_ir_passes(ir_passes, module, target, strategy)?;
    if let Some(last) = ir_passes.last() {
        for id in module.definitions() {
            driver.verify(last, || legalise::check_legal(&module, id, target).map_err(explain))?;
        }
    }
    let (mut unit, spots) = driver.generate(machine_passes, &module, target)?;
    for function in &mut unit.functions {
        if let (Some(kernel), Some(frame)) = (&mut function.entry, layout.frame(&function.name)) {
            kernel.descriptor.lds_bytes = frame.lds_bytes;
            let variables = frame.variables.iter();
            kernel.lds_variables =
                variables.map(|v| LdsVariable { name: v.name.clone(), offset: v.offset, size: v.size }).collect();
        }
    }
    Ok(Compiled { unit, layout, variables: module.variables.map(|variables| (variables.info, spots)) })
}

/// Runs the passes up to and including the LDS layout, and gives the module as that leaves it.
pub fn run_through_lds_layout(module: &Module, target: &Target, strategy: Strategy) -> Result<(Module, Layout)> {
    let before = PASSES.iter().take_while(|pass| pass.name != LDS_LAYOUT.name).count();
    let mut driver = Driver { instrumentation: &Instrumentation::default(), dumps: &mut String::new() };
    let state = driver.run_ir_passes(&PASSES[..=before], module, target, strategy)?;
    Ok((state.module, state.layout))
}

fn explain(error: Diagnostic) -> String {
    match error.help {
        Some(place) => format!("{}, {place}", error.message),
        None => error.message,
    }
}

struct Driver<'a> {
    instrumentation: &'a Instrumentation,
    dumps: &'a mut String,
}

impl Driver<'_> {
    fn print(&mut self, pass: &Pass, code: impl Display) {
        if self.instrumentation.print_after.contains(&pass.name) {
            *self.dumps += &format!("; *** After {} ***\n{}\n\n", pass.name, code.to_string().trim_end());
        }
    }

    fn verify(&self, pass: &Pass, check: impl FnOnce() -> Result<(), String>) -> Result<(), CompileError> {
        if !self.instrumentation.verify {
            return Ok(());
        }
        check().map_err(|explanation| CompileError::Bug { pass: pass.name, explanation })
    }

    fn run_ir_passes<'t>(
        &mut self,
        passes: &[Pass],
        module: &Module,
        target: &'t Target,
        strategy: Strategy,
    ) -> Result<ModuleState<'t>, CompileError> {
        let module = module.clone();
        let mut state = ModuleState { module, target, strategy, layout: Layout::default(), in_flat: <_>::default() };
        // As in LLVM, a function goes through a whole run of function passes before the next function starts.
        for group in passes.chunk_by(|a, b| matches!((a.run, b.run), (Run::Function(_), Run::Function(_)))) {
            if let [pass @ Pass { run: Run::Module(run), .. }] = group {
                run(&mut state)?;
                self.print(pass, &state.module);
                self.verify(pass, || gcnsim_ir::verify(&state.module).map_err(explain))?;
                continue;
            }
            for id in state.module.definitions() {
                let in_flat = state.in_flat;
                let function = FunctionState { module: &mut state.module, id, target, in_flat, has_expanded: false };
                self.run_function_passes(group, function)?;
            }
        }
        Ok(state)
    }

    fn run_function_passes(&mut self, passes: &[Pass], mut state: FunctionState) -> Result<(), CompileError> {
        for pass in passes {
            let Run::Function(run) = pass.run else { unreachable!("`{}` stands among function passes", pass.name) };
            run(&mut state)?;
            self.print(pass, state.module.display_function(state.id));
            self.verify(pass, || gcnsim_ir::verify_function(state.module, state.id).map_err(explain))?;
        }
        Ok(())
    }

    fn generate(
        &mut self,
        passes: &[Pass],
        module: &Module,
        target: &Target,
    ) -> Result<(Unit, Vec<(String, Spots)>), CompileError> {
        let plan = ModulePlan::new(module, target);
        let ids = module.definitions();
        let instrumentation = self.instrumentation;
        let compile = |&id: &FuncId| {
            let mut dumps = String::new();
            let result = Driver { instrumentation, dumps: &mut dumps }.compile_function(passes, &plan, id);
            (dumps, result)
        };
        // Collected whole, so that neither the dumps nor the first error depend on which thread is quicker.
        let all = || ids.par_iter().map(compile).collect();
        // rayon's global pool has no threads in the child of a `fork`.
        let own_pool = || rayon::ThreadPoolBuilder::new().build().ok();
        let results: Vec<_> = match rayon::current_thread_index() {
            Some(_) => all(),
            None if ids.len() > 1
                && let Some(pool) = own_pool() =>
            {
                pool.install(all)
            }
            None => ids.iter().map(compile).collect(),
        };
        let mut functions = Vec::new();
        let mut resources = Vec::new();
        let mut all_spots = Vec::new();
        for (&id, (dumps, result)) in ids.iter().zip(results) {
            *self.dumps += &dumps;
            let (function, own, spots) = result.map_err(|error| match error {
                CompileError::Refused(refusal) => refusal.or_at(module[id].origin.span).into(),
                bug => bug,
            })?;
            all_spots.push((function.name.clone(), spots));
            functions.push(function);
            resources.push(own);
        }
        resources::declare(&plan, &ids, &resources, &mut functions)?;
        let unit = Unit {
            version: plan.version,
            files: module.files.values().cloned().collect(),
            functions,
            variables: data::variables(module)?,
            printf_formats: module.printf_formats.clone(),
            ..Unit::new(target.processor, target.os)
        };
        Ok((unit, all_spots))
    }

    fn compile_function(
        &mut self,
        passes: &[Pass],
        plan: &ModulePlan,
        id: FuncId,
    ) -> Result<(gcnsim_object::Function, Resources, Spots), CompileError> {
        let mut attempt = Attempt { spends_registers: true, has_stack: plan.needs[id].stack };
        loop {
            let mut state = MachineState::new(plan, id, attempt);
            self.run_machine_passes(passes, &mut state)?;
            if let Some(retry) = state.retry {
                attempt = retry;
                self.dumps.clear();
                continue;
            }
            let body = emit::items(plan.module, state.processor(), &state.code)?;
            let name = plan.module[id].name.clone();
            let spots =
                plan.module.variables.as_ref().map(|all| variables::spots(all, &state.code, state.entry.is_some()));
            return Ok((
                gcnsim_object::Function { name, entry: state.entry, body },
                state.resources,
                spots.unwrap_or_default(),
            ));
        }
    }

    fn run_machine_passes(&mut self, passes: &[Pass], state: &mut MachineState) -> Result<(), CompileError> {
        let module = state.plan.module;
        let func = &module[state.id];
        let cpu = state.processor();
        for (index, pass) in passes.iter().enumerate() {
            let Run::Machine(form, run) = pass.run else { unreachable!("`{}` stands among machine passes", pass.name) };
            let unallocated = (self.instrumentation.verify && form == Form::Allocated).then(|| state.code.clone());
            run(state)?;
            if state.retry.is_some() {
                break;
            }
            self.print(pass, mir::print::function(module, cpu, &func.name, &state.code));
            if !self.instrumentation.verify {
                continue;
            }
            let bug = |what: String| CompileError::Bug {
                pass: pass.name,
                explanation: format!("{what}, in `{}`", func.name),
            };
            match mir::verify::function(module, cpu, &state.code, form) {
                Ok(()) => {}
                // Selection passes an intrinsic's immediates on as they are, and leaves their limits to the encoder.
                Err(Violation::Unencodable(refusal)) if index == 0 => return Err(refusal.into()),
                Err(violation) => return Err(bug(violation.to_string())),
            }
            if let Some(before) = &unallocated {
                let allocation = checker::Allocation {
                    module,
                    cpu,
                    before,
                    after: &state.code,
                    used: state.used,
                    vgpr_budget: state.plan.vgpr_budget(state.id),
                    is_entry: func.is_entry(),
                };
                allocation.check().map_err(bug)?;
            }
        }
        Ok(())
    }
}
