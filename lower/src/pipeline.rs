//! Every pass, in order. `driver` runs the list, and can verify and print the code after each.

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{FuncId, Module, Target};
use gcnsim_isa::{Features, Processor, Result};
use gcnsim_object::Kernel;

use crate::finish::resources::Resources;
use crate::finish::{assembly, frame, hazards, indexing, jumps, products, waits};
use crate::lds::{self, Strategy};
use crate::mir::verify::Form;
use crate::mir::{self, cluster, constants, dead_code, form_ds2};
use crate::optimise::address_spaces::{self, InFlat};
use crate::optimise::{self, hoist, merge_accesses};
use crate::prepare::{self, constant_expressions, gds, inline, prune, runtime, stack, unoptimised};
use crate::select::plan::ModulePlan;
use crate::{legalise, regalloc, select};

/// In order. A name stands more than once where a pass is repeated.
pub static PASSES: &[Pass] = &[
    // Prepare, and lay out LDS.
    module("check-initializers", "refuses LDS in or with an initial value", |m| lds::check_initializers(&m.module)),
    module("define-runtime", "defines the functions that C++ leaves to its runtime", |m| m.apply(runtime::run)),
    PRUNE,
    module("keep-variables", "keeps the variables of `optnone` functions in memory", |m| m.apply(unoptimised::run)),
    module("gather-allocas", "moves allocas to the entry block, and copies byval arguments", |m| m.apply(stack::run)),
    module("expand-constants", "makes instructions of constant expressions", |m| m.apply(constant_expressions::run)),
    module("inline", "inlines direct calls, callees first", |m| m.apply(inline::run)),
    PRUNE,
    module("gds-layout", "gives each GDS variable its address", |m| gds::lay_out(&mut m.module)),
    LDS_LAYOUT,
    // Legalise and optimise.
    function("drop-blank-asm", "removes inline assembly that has no instruction", |f| {
        prepare::assembly::drop_blank(f.module, f.id)
    }),
    function("check-support", "refuses what no later pass can express", |f| legalise::check_support(f.module, f.id)),
    function("expand-switches", "makes branches of switches", |f| f.apply(legalise::expand_switches)),
    function("drop-hints", "removes lifetimes and assumptions", |f| f.apply(legalise::drop_hints)),
    function("promote-allocas", "infers address spaces, and keeps variables in registers", |f| {
        f.apply(optimise::promote_allocas)
    }),
    module("find-flat-casts", "finds which memories flat pointers can reach", |m| {
        m.in_flat = address_spaces::cast_to_flat(&m.module);
        Ok(())
    }),
    function("flat-to-global", "without flat instructions, takes flat pointers as global", |f| {
        if !f.target.processor.has(Features::FLAT_ADDRESS_SPACE) && !f.in_flat.lds && !f.in_flat.private {
            address_spaces::assume_global(f.module, f.id);
        }
        Ok(())
    }),
    function("expand-memcpy", "expands memcpy, memmove and memset", |f| f.apply(legalise::expand_block_memory)),
    function("expand-atomics", "leaves only the atomics that the processor has", |f| {
        legalise::expand_atomics(f.module, f.id, f.target, f.in_flat.private);
        Ok(())
    }),
    function("scalarise", "takes vectors and aggregates apart, down to 16-bit pairs from gfx9", |f| {
        legalise::scalarise(f.module, f.id, f.target);
        Ok(())
    }),
    function("expand-bfloats", "computes bfloats as floats", |f| f.apply(legalise::expand_bfloats)),
    function("expand-addresses", "makes byte offsets of getelementptr", |f| f.apply(legalise::expand_addresses)),
    function("split-fat-pointers", "makes buffer accesses of those through fat pointers", |f| {
        f.apply(legalise::split_fat_pointers)
    }),
    CLEAN_UP,
    function("expand-operations", "expands the operations that the processor lacks", |f| {
        f.has_expanded = legalise::expand_operations(f.module, f.id, f.target);
        Ok(())
    }),
    function(CLEAN_UP.name, CLEAN_UP.about, |f| if f.has_expanded { f.apply(optimise::clean_up) } else { Ok(()) }),
    function("legalise-widths", "leaves only integers of 1, 32 and 64 bits", |f| f.apply(legalise::legalise_widths)),
    CLEAN_UP,
    function("promote-arrays", "keeps small private arrays in registers", |f| f.apply(optimise::promote_arrays)),
    function("merge-accesses", "joins loads and stores of adjacent bytes", |f| f.apply(merge_accesses::run)),
    function("hoist", "moves what a loop does not change out of it", |f| f.apply(hoist::run)),
    CLEAN_UP,
    // Machine IR.
    machine("select", "selects instructions, and lowers control flow to masks", Form::Virtual, |m| {
        (m.code, m.entry) = select::run(m.plan, m.id, m.attempt.has_stack)?;
        Ok(())
    }),
    machine("dead-code", "drops what selection made and nothing used", Form::Virtual, |m| m.apply(dead_code::remove)),
    machine("form-ds2", "makes ds_read2, ds_write2 and their st64 forms", Form::Virtual, |m| {
        form_ds2::run(&mut m.code, m.plan.target.processor);
        Ok(())
    }),
    machine("cluster-loads", "moves loads together, so that their latencies overlap", Form::Virtual, |m| {
        m.apply_if_registers_allow(cluster::run)
    }),
    machine("hoist-constants", "sets the constants of loops once", Form::Virtual, |m| {
        m.apply_if_registers_allow(constants::hoist)
    }),
    machine("hold-loads", "keeps a load's registers until its first use", Form::Virtual, |m| {
        m.apply(regalloc::hold_unread_results)
    }),
    machine("regalloc", "allocates registers, and spills", Form::Allocated, |m| m.allocate()),
    machine("frame", "saves registers, and expands spills, calls and returns", Form::Expanded, |m| {
        m.resources = frame::complete(&mut m.code, m.plan.target.processor, &m.used, m.entry.is_some());
        Ok(())
    }),
    machine("expand-asm", "puts in the instructions of inline assembly", Form::Expanded, |m| m.apply(assembly::expand)),
    machine("shorten-jumps", "leads jumps past empty blocks", Form::Expanded, |m| m.apply(jumps::shorten)),
    machine("insert-waits", "inserts s_waitcnt", Form::Final, |m| {
        waits::insert(&mut m.code, m.plan.target.processor);
        Ok(())
    }),
    machine("insert-nops", "inserts s_nop where the hardware does not interlock", Form::Final, |m| {
        products::await_results(&mut m.code, m.plan.target.processor);
        hazards::insert(&mut m.code, m.plan.target.processor, m.entry.is_some());
        Ok(())
    }),
    machine("expand-indexing", "makes v_movrel, s_movrel or GPR indexing of indexed moves", Form::Final, |m| {
        indexing::expand(&mut m.code, m.plan.target.processor);
        Ok(())
    }),
];

const PRUNE: Pass = module("prune", "removes what no entry point can reach", |m| m.apply(prune::run));
const CLEAN_UP: Pass =
    function("clean-up", "folds, shares equal values and removes dead code", |f| f.apply(optimise::clean_up));
pub(crate) const LDS_LAYOUT: Pass = module("lds-layout", "gives each LDS variable its address", |m| {
    m.layout = lds::lay_out(&mut m.module, m.target, m.strategy)?;
    Ok(())
});

pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    pub(crate) run: Run,
}

#[derive(Clone, Copy)]
pub(crate) enum Run {
    Module(fn(&mut ModuleState) -> Result<()>),
    Function(fn(&mut FunctionState) -> Result<()>),
    /// With the form that it leaves the code in.
    Machine(Form, fn(&mut MachineState) -> Result<()>),
}

const fn module(name: &'static str, about: &'static str, run: fn(&mut ModuleState) -> Result<()>) -> Pass {
    Pass { name, about, run: Run::Module(run) }
}

const fn function(name: &'static str, about: &'static str, run: fn(&mut FunctionState) -> Result<()>) -> Pass {
    Pass { name, about, run: Run::Function(run) }
}

const fn machine(
    name: &'static str,
    about: &'static str,
    form: Form,
    run: fn(&mut MachineState) -> Result<()>,
) -> Pass {
    Pass { name, about, run: Run::Machine(form, run) }
}

pub(crate) struct ModuleState<'a> {
    pub module: Module,
    pub target: &'a Target,
    pub strategy: Strategy,
    pub layout: Layout,
    pub in_flat: InFlat,
}

impl ModuleState<'_> {
    fn apply(&mut self, pass: fn(&mut Module)) -> Result<()> {
        pass(&mut self.module);
        Ok(())
    }
}

pub(crate) struct FunctionState<'a> {
    pub module: &'a mut Module,
    pub id: FuncId,
    pub target: &'a Target,
    pub in_flat: InFlat,
    /// Whether `expand-operations` has changed anything.
    pub has_expanded: bool,
}

impl FunctionState<'_> {
    fn apply(&mut self, pass: fn(&mut Module, FuncId)) -> Result<()> {
        pass(self.module, self.id);
        Ok(())
    }
}

/// How one run of the machine passes may use registers. Spilling VGPRs is worse than doing without the passes that spend
/// registers, and needs private memory to be set up, so those are tried in that order.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    pub spends_registers: bool,
    pub has_stack: bool,
}

pub(crate) struct MachineState<'a> {
    pub plan: &'a ModulePlan<'a>,
    pub id: FuncId,
    pub attempt: Attempt,
    /// Set where the registers did not suffice: the machine passes must start again, in this way.
    pub retry: Option<Attempt>,
    pub code: mir::Function,
    pub entry: Option<Kernel>,
    pub used: mir::Used,
    pub resources: Resources,
}

impl<'a> MachineState<'a> {
    pub fn new(plan: &'a ModulePlan<'a>, id: FuncId, attempt: Attempt) -> Self {
        MachineState {
            plan,
            id,
            attempt,
            retry: None,
            code: mir::Function::default(),
            entry: None,
            used: mir::Used::default(),
            resources: Resources::default(),
        }
    }

    pub fn processor(&self) -> Processor {
        self.plan.target.processor
    }

    fn apply(&mut self, pass: fn(&mut mir::Function)) -> Result<()> {
        pass(&mut self.code);
        Ok(())
    }

    fn apply_if_registers_allow(&mut self, pass: fn(&mut mir::Function)) -> Result<()> {
        if self.attempt.spends_registers { self.apply(pass) } else { Ok(()) }
    }

    fn allocate(&mut self) -> Result<()> {
        let Attempt { spends_registers, has_stack } = self.attempt;
        let limits = regalloc::Limits {
            cpu: self.processor(),
            vgprs: self.plan.vgpr_budget(self.id),
            has_stack,
            may_spill_vgprs: has_stack && !spends_registers,
        };
        match regalloc::run(&mut self.code, &limits)? {
            Some(used) => self.used = used,
            None => self.retry = Some(Attempt { spends_registers: false, has_stack: has_stack || !spends_registers }),
        }
        Ok(())
    }
}
