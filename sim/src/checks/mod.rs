//! The checks: observers of a run that turn what they see into findings. `docs/checks.md` states what each promises.
//!
//! Each check is one file and knows no other. [`Checker`] hands every event to those that are on.

mod alignment;
mod allocation;
mod barriers;
mod bounds;
mod facts;
mod findings;
mod footprint;
mod hazards;
mod live;
mod races;
mod uninitialized;
mod unwritten;
mod waits;

use std::collections::BTreeSet;
use std::sync::Arc;

use gcnsim_isa::{Op, Result, SourceLine};
use gcnsim_launch::{AddressSpace, Dispatch, FindingKind, Outcome};
use gcnsim_object::address_map::SERVICES;

use self::allocation::RegisterCounts;
use self::facts::InstructionFacts;
use self::findings::{Findings, Spot};
use self::footprint::Footprints;
pub use self::live::LiveChecks;
pub use self::unwritten::{FreshBuffers, WrittenBytes};
use crate::engine::device::Device;
use crate::engine::launch::RunOptions;
use crate::host::lanes::lanes_of;
use crate::host::simd::vectorised;
use crate::state::environment::Environment;
use crate::state::observer::{MemoryAccess, Observer, Space, View};
use crate::state::program::Program;
use crate::state::wave::Wave;
use crate::state::workgroup::Workgroup;

#[derive(Clone, Debug)]
pub struct Options {
    /// What to look for. A fault that ends the run is reported in any case.
    pub kinds: Vec<FindingKind>,
    /// The lanes of one wavefront can race with each other.
    pub strict_lanes: bool,
    /// Writes of one and the same value race too.
    pub strict_writes: bool,
    /// Machine code does not mark atomic loads and stores, so where the source is not known they are inferred.
    pub atomic_lines: Option<AtomicLines>,
    /// An aligned LDS read may end out of bounds, as it does where a compiler has widened it.
    pub widened_reads: bool,
    pub fresh_buffers: FreshBuffers,
    pub run: RunOptions,
}

/// The source lines that have an atomic load, and those that have an atomic store.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AtomicLines {
    pub loads: BTreeSet<SourceLine>,
    pub stores: BTreeSet<SourceLine>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            kinds: FindingKind::ALL.into(),
            strict_lanes: false,
            strict_writes: false,
            atomic_lines: None,
            widened_reads: false,
            fresh_buffers: FreshBuffers::default(),
            run: RunOptions::default(),
        }
    }
}

impl Options {
    /// The checks that judge a compiler, whose input is known to be sound.
    pub fn for_compiled_code(junk: u64) -> Self {
        let kinds = vec![
            FindingKind::MissingWaitcnt,
            FindingKind::Hazard,
            FindingKind::LdsOutOfBounds,
            FindingKind::RegisterOutOfRange,
        ];
        Options {
            kinds,
            widened_reads: true,
            run: RunOptions { junk: Some(junk), ..RunOptions::default() },
            ..Options::default()
        }
    }

    fn wants(&self, kinds: &[FindingKind]) -> bool {
        kinds.iter().any(|kind| self.kinds.contains(kind))
    }
}

/// Runs a dispatch on the fast engine with the checks on.
pub fn run(device: &Device, dispatch: &Dispatch, buffers: &mut AddressSpace, options: &Options) -> Result<Outcome> {
    let setup = Setup::new(device.program(), options);
    // Which pair of accesses to global memory is found depends on the order of the workgroups.
    let dispatch = Dispatch { threads: if setup.history.is_some() { 1 } else { dispatch.threads }, ..dispatch.clone() };
    let (mut outcome, checkers) = device.run_observed(&dispatch, buffers, &options.run, || Checker::new(&setup))?;
    let mut findings = Findings::default();
    checkers.into_iter().for_each(|checker| findings.merge(checker.findings));
    if !findings.is_empty() {
        let launch = device.launch(&dispatch, buffers, &options.run)?;
        outcome.findings.splice(0..0, findings.resolve(&launch, buffers));
    }
    Ok(outcome)
}

/// What the checkers of one dispatch share.
struct Setup {
    facts: Arc<Vec<InstructionFacts>>,
    options: Options,
    /// That of global memory, if its races are wanted.
    history: Option<races::SharedHistory>,
    atomics: races::Atomics,
}

impl Setup {
    fn new(program: &Program, options: &Options) -> Self {
        let facts = InstructionFacts::of_program(program, options);
        let history = options.wants(&[FindingKind::GlobalRace]).then(races::SharedHistory::default);
        Setup { atomics: races::Atomics::of(&facts), facts, options: options.clone(), history }
    }
}

/// One instruction of one wavefront, just before it takes effect.
struct Execution<'a> {
    view: &'a View<'a>,
    facts: &'a InstructionFacts,
    exec: u64,
    wave: usize,
}

impl<'a> Execution<'a> {
    fn new(view: &'a View<'a>, facts: &'a InstructionFacts) -> Self {
        Execution { view, facts, exec: view.wave.exec(), wave: view.wave.index() as usize }
    }

    fn spot(&self, role: &'static str) -> Spot {
        spot_of(self.view.wave, role)
    }
}

fn spot_of(wave: &Wave, role: &'static str) -> Spot {
    let pc = wave.pc() as u32;
    let step = Some(wave.steps());
    Spot { role, pc, group: wave.group(), wave: wave.index(), step, lane: None, address: None }
}

struct Checker {
    /// By [`Decoded::index`](crate::state::program::Decoded::index).
    facts: Arc<Vec<InstructionFacts>>,
    /// Those of the current instruction, where an index has moved its operands.
    displaced: Option<Box<InstructionFacts>>,
    footprints: Footprints,
    findings: Findings,
    allocated: RegisterCounts,
    checks_alignment: bool,
    bounds: Option<bounds::Bounds>,
    fresh_buffers: FreshBuffers,
    barriers: Option<barriers::Arrivals>,
    hazards: Option<hazards::Hazards>,
    waits: Option<waits::Waits>,
    uninitialized: Option<uninitialized::Uninitialized>,
    races: Option<races::Races>,
}

impl Checker {
    fn new(Setup { facts, options, history, atomics }: &Setup) -> Self {
        use FindingKind::*;
        Checker {
            facts: facts.clone(),
            displaced: None,
            footprints: Footprints::default(),
            findings: Findings::new(&options.kinds),
            allocated: RegisterCounts::default(),
            checks_alignment: options.wants(&[MemoryFault]),
            bounds: options.wants(&[LdsOutOfBounds]).then(|| bounds::Bounds::new(options)),
            fresh_buffers: options.fresh_buffers.clone(),
            barriers: options.wants(&[BarrierDivergence]).then(Default::default),
            hazards: options.wants(&[Hazard]).then(Default::default),
            waits: options.wants(&[MissingWaitcnt, Hazard]).then(Default::default),
            uninitialized: options.wants(&[UninitializedRegister, LdsUninitialized]).then(Default::default),
            races: options.wants(&races::KINDS).then(|| races::Races::new(options, *atomics, history.clone())),
        }
    }

    #[inline(always)]
    fn examine(&mut self, view: &View, access: &MemoryAccess) {
        let step = Execution::new(view, &self.facts[view.decoded.index as usize]);
        let findings = &mut self.findings;
        if matches!(access.space, Space::Global | Space::Scalar) && !self.fresh_buffers.is_empty() {
            unwritten::access(&self.fresh_buffers, &step, access, findings);
        }
        match (access.space, &self.bounds) {
            (Space::Lds, Some(check)) => check.access(&step, access, findings),
            (Space::Scratch, _) if access.out_of_range != 0 => {
                allocation::report_refused_private(&step, access, findings)
            }
            _ => {}
        }
        if self.checks_alignment && step.facts.dropped_bits != 0 {
            alignment::access(&step, access, findings);
        }
        if let Some(check) = &mut self.waits {
            check.access(&step, access, findings);
        }
        let is_traced = match access.space {
            Space::Lds => self.races.is_some() || self.uninitialized.is_some(),
            // The host takes part there, and its accesses are not seen.
            Space::Global if lanes_of(access.lanes).all(|lane| u64::from(access.high[lane]) == SERVICES >> 32) => false,
            _ => self.races.as_ref().is_some_and(|check| check.watches(access)),
        };
        let footprint = if is_traced { self.footprints.trace(access) } else { Default::default() };
        if let Some(check) = &mut self.uninitialized {
            check.access(&step, access, footprint, findings);
        }
        if is_traced && let Some(check) = &mut self.races {
            check.access(&step, access, footprint, findings);
        }
    }
}

impl Observer for Checker {
    fn start_group(&mut self, environment: &Environment, group: &Workgroup) {
        self.allocated = RegisterCounts::allocated(environment);
        self.barriers.iter_mut().for_each(|check| check.start(group));
        self.hazards.iter_mut().for_each(|check| check.start(group));
        self.waits.iter_mut().for_each(|check| check.start(environment, group));
        self.uninitialized.iter_mut().for_each(|check| check.start(environment, group));
        self.races.iter_mut().for_each(|check| check.start(group));
    }

    fn before(&mut self, view: &View) {
        let facts = &self.facts[view.decoded.index as usize];
        self.displaced = facts.displaced(view);
        let step = Execution::new(view, self.displaced.as_deref().unwrap_or(facts));
        let findings = &mut self.findings;
        self.allocated.admit(facts.registers, &step, findings);
        if let Some(check) = &mut self.hazards {
            check.issue(&step, &self.facts, findings);
        }
        if let Some(check) = &mut self.waits {
            check.issue(&step, findings);
        }
        if let Some(check) = &mut self.uninitialized {
            check.issue(&step, findings);
        }
        if let Some(check) = &mut self.races {
            check.issue(&step);
        }
        if facts.instruction.op == Op::SBarrier
            && let Some(check) = &mut self.barriers
        {
            check.arrive(&step);
        }
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        vectorised(
            #[inline(always)]
            || self.examine(view, access),
        );
    }

    fn release_barrier(&mut self, _: &Environment, group: &Workgroup) {
        self.barriers.iter_mut().for_each(|check| check.release(group, &mut self.findings));
        self.waits.iter_mut().for_each(|check| check.release_barrier(group));
        self.races.iter_mut().for_each(|check| check.release_barrier());
    }
}
