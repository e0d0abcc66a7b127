//! The checks: observers of a run that turn what they see into findings. `docs/checks.md` states what each promises.
//!
//! Each check is one file and knows no other. [`Checker`] hands every event to those that are on.

mod alignment;
mod allocation;
mod attempts;
mod barriers;
mod bounds;
mod facts;
mod findings;
mod footprint;
mod hazards;
mod live;
mod races;
mod stretch;
mod uninitialized;
mod unwritten;
mod waits;

use std::collections::BTreeSet;
use std::sync::Arc;

use gcnsim_isa::{Op, SourceLine};
use gcnsim_launch::FindingKind;
use gcnsim_launch::host::vectorised;

use self::allocation::RegisterCounts;
pub use self::attempts::run;
use self::facts::{Displaced, InstructionFacts};
use self::findings::{Findings, Spot};
use self::footprint::Footprints;
pub use self::live::LiveChecks;
pub use self::unwritten::{FreshBuffers, WrittenBytes};
use crate::engine::launch::RunOptions;
use crate::host::lanes::lanes_of;
use crate::state::environment::Environment;
use crate::state::observer::{AccessKind, MemoryAccess, Observer, Space, View};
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

/// What the checkers of one dispatch share.
struct Setup {
    facts: Arc<Vec<InstructionFacts>>,
    options: Options,
    global: races::Global,
    atomics: races::Atomics,
}

impl Setup {
    fn new(program: &Program, options: &Options) -> Self {
        let facts = InstructionFacts::of_program(program, options);
        let global =
            races::Global { sifting: None, history: options.wants(&[FindingKind::GlobalRace]).then(Arc::default) };
        Setup { atomics: races::Atomics::of(&facts), facts, options: options.clone(), global }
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
    displaced: Displaced,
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
    fn new(Setup { facts, options, global, atomics }: &Setup) -> Self {
        use FindingKind::*;
        Checker {
            facts: facts.clone(),
            displaced: Displaced::default(),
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
            races: options.wants(&races::KINDS).then(|| races::Races::new(options, *atomics, global.clone())),
        }
    }

    #[inline(always)]
    fn examine(&mut self, view: &View, access: &MemoryAccess) {
        let step = Execution::new(view, &self.facts[view.decoded.index as usize]);
        let findings = &mut self.findings;
        let is_atomic = step.facts.synchronizes || !matches!(access.kind, AccessKind::Read | AccessKind::Write);
        let is_watched = |lane| view.environment.memory().is_watched(access.address(lane), is_atomic);
        let is_traced = match access.space {
            Space::Lds => self.races.is_some() || self.uninitialized.is_some(),
            Space::Global if !lanes_of(access.lanes).any(is_watched) => false,
            _ => self.races.as_ref().is_some_and(|check| check.watches(access)),
        };
        // This comes first, as it keeps what the next check is about to change.
        let is_sifted = is_traced
            && access.space != Space::Lds
            && self.races.as_mut().is_some_and(|check| check.sift(&step, access));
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
        let footprint = if is_traced && !is_sifted { self.footprints.trace(access) } else { Default::default() };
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

    fn vouch(&mut self, view: &View, most: u64) -> u64 {
        let rest = &self.facts[view.decoded.index as usize..];
        if !rest[0].only_computes {
            return 0;
        }
        let stretch = rest[0].stretch.get_or_init(|| Box::new(stretch::Stretch::at(rest)));
        let step = Execution::new(view, &rest[0]);
        let is_unwatched = self.allocated.covers(stretch.registers)
            && self.races.as_ref().is_none_or(|check| check.is_idle(step.wave))
            && self.waits.as_ref().is_none_or(|check| check.is_clear_of(step.wave, &stretch.uses))
            && self.hazards.as_ref().is_none_or(|check| check.is_clear_of(&step, &self.facts, stretch.seconds));
        let mut length = if is_unwatched { most.min(stretch.length.into()) as u8 } else { 0 };
        if let Some(check) = self.uninitialized.as_mut().filter(|_| length > 0) {
            length = check.pass(&step, stretch, length);
        }
        if let Some(check) = self.hazards.as_mut().filter(|_| length > 0) {
            check.pass(&step, stretch, length);
        }
        length.into()
    }

    fn before(&mut self, view: &View) {
        let facts = &self.facts[view.decoded.index as usize];
        let step = Execution::new(view, self.displaced.of(facts, view));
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

    fn abandons_run(&self) -> bool {
        self.races.as_ref().is_some_and(races::Races::has_failed)
    }
}
