//! `lds-race` and `global-race`: two accesses to a byte, at least one a write, that nothing puts in order.
//!
//! Every access is stamped with the time of the run and compared with the [`history`] of its bytes. The test is
//! whether the program *forces* an order, so it does not matter which wavefront happened to run first.
//!
//! Barriers and a wavefront's own order do that, and so do hand-overs through atomics: see [`ordering`].

mod history;
mod idioms;
mod lanes;
mod ordering;
mod sifting;
mod synchronizing;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gcnsim_isa::{Action, Atomic, Features, Flags, Format};
use gcnsim_launch::FindingKind;
use gcnsim_launch::sieve::Team;
use gcnsim_object::address_map::{DRIVER_DATA, SLOT_BITS};

use self::history::{Class, LdsLine, Line, Lines, Record};
use self::idioms::Idioms;
use self::ordering::{Acquired, Acquirer, Releases};
pub(super) use self::sifting::Sifting;
pub(super) use self::synchronizing::mark_synchronizing;
use super::facts::InstructionFacts;
use super::findings::{Address, Findings, Spot};
use super::footprint::{Footprint, LINE_BYTES, Piece, pieces_of_lane};
use super::{Execution, Options};
use crate::host::lanes::lanes_of;
use crate::state::observer::{AccessKind, MemoryAccess, Space};
use crate::state::workgroup::Workgroup;

pub(super) const KINDS: [FindingKind; 2] = [FindingKind::LdsRace, FindingKind::GlobalRace];

/// What stands between global memory and its races.
#[derive(Clone)]
pub(super) struct Global {
    pub sifting: Option<Arc<Sifting>>,
    /// Which pair of accesses is found depends on the order of the workgroups, so this is for one thread.
    pub history: Option<Arc<Mutex<History>>>,
}

impl Global {
    #[inline]
    fn history(&self) -> Option<MutexGuard<'_, History>> {
        Some(self.history.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Default)]
pub(super) struct History {
    clock: u64,
    global: Lines,
    releases: Releases,
}

/// What a program has at all. Most have neither, and pay for neither.
#[derive(Clone, Copy)]
pub(super) struct Atomics {
    acquires: bool,
    swaps: bool,
    /// A workgroup can learn what another has done, so that their order may show.
    pub cross_groups: bool,
}

impl Atomics {
    pub fn of(program: &[InstructionFacts]) -> Atomics {
        let swaps = |facts: &InstructionFacts| {
            matches!(facts.action(), Some(Action::Atomic(Atomic::Swap | Atomic::CompareSwap)))
        };
        let crosses = |facts: &InstructionFacts| {
            acquires(facts) && (facts.format != Format::Ds || facts.instruction.has(Flags::GDS))
        };
        Atomics {
            acquires: program.iter().any(acquires),
            swaps: program.iter().any(swaps),
            cross_groups: program.iter().any(crosses),
        }
    }
}

/// Whether it returns what another wavefront may have released.
fn acquires(facts: &InstructionFacts) -> bool {
    !facts.outputs.is_empty() && (facts.synchronizes || matches!(facts.action(), Some(Action::Atomic(_))))
}

pub(super) struct Races {
    global: Global,
    /// Unless all workgroups share one.
    own_history: History,
    team: Team,
    atomics: Atomics,
    strict_lanes: bool,
    strict_writes: bool,
    lds: Vec<LdsLine>,
    /// The time of the last barrier, or of the workgroup's start.
    barrier: u64,
    /// The time of that or of its last access.
    now: u64,
    /// By wavefront, and empty in a program that has no use for them.
    acquirers: Vec<Acquirer>,
    idioms: Vec<Idioms>,
}

impl Races {
    pub fn new(options: &Options, atomics: Atomics, global: Global) -> Self {
        Races {
            atomics,
            global,
            own_history: History::default(),
            team: Team::default(),
            strict_lanes: options.strict_lanes,
            strict_writes: options.strict_writes,
            lds: Vec::new(),
            barrier: 0,
            now: 0,
            acquirers: Vec::new(),
            idioms: Vec::new(),
        }
    }

    pub fn start(&mut self, group: &Workgroup) {
        self.lds.resize_with(group.lds.bytes().len().div_ceil(LINE_BYTES as usize), Default::default);
        if self.atomics.acquires {
            self.acquirers.clear();
            self.acquirers.resize_with(group.waves.len(), Acquirer::default);
        }
        if self.atomics.swaps {
            self.idioms.resize_with(group.waves.len(), Idioms::default);
            self.idioms.iter_mut().for_each(Idioms::start);
        }
        if let Some(sifting) = &self.global.sifting {
            self.team = sifting.team(group.waves.len());
        }
        self.release_barrier();
    }

    pub fn release_barrier(&mut self) {
        self.team.pass_barrier();
        let mut shared = self.global.history();
        let history = shared.as_deref_mut().unwrap_or(&mut self.own_history);
        history.clock += 1;
        self.barrier = history.clock;
        self.now = history.clock;
        if self.atomics.acquires {
            Acquirer::meet_at_barrier(&mut self.acquirers, self.now);
        }
        self.idioms.iter_mut().for_each(Idioms::release_barrier);
    }

    #[inline]
    pub fn issue(&mut self, step: &Execution) {
        if let Some(acquirer) = self.acquirers.get_mut(step.wave) {
            acquirer.issue(step, self.now);
        }
    }

    /// Whether an access outside LDS can race. Nothing writes the kernel's arguments.
    pub fn watches(&self, access: &MemoryAccess) -> bool {
        let watches_global = self.global.sifting.is_some() || self.global.history.is_some();
        match access.space {
            Space::Global => watches_global,
            Space::Scalar => watches_global && access.address(0) >> SLOT_BITS != DRIVER_DATA >> SLOT_BITS,
            Space::Lds | Space::Gds | Space::Scratch => false,
        }
    }

    /// Gives false if the access needs a footprint.
    #[inline(always)]
    pub fn sift(&mut self, step: &Execution, access: &MemoryAccess) -> bool {
        let Some(sifting) = &self.global.sifting else { return false };
        sifting.access(step, access, &mut self.team);
        self.global.history.is_none()
    }

    pub fn has_failed(&self) -> bool {
        self.global.sifting.as_ref().is_some_and(|sifting| sifting.sieve.has_failed())
    }

    /// Whether it need not see instructions that only compute.
    #[inline]
    pub fn is_idle(&self, wave: usize) -> bool {
        self.acquirers.get(wave).is_none_or(|acquirer| !acquirer.is_pending)
    }

    pub fn access(&mut self, step: &Execution, access: &MemoryAccess, footprint: Footprint, findings: &mut Findings) {
        let mut shared = self.global.history();
        let is_recorded = access.space == Space::Lds || shared.is_some();
        let history = shared.as_deref_mut().unwrap_or(&mut self.own_history);
        let History { clock, global, releases } = history;
        *clock += 1;
        self.now = *clock;
        let facts = step.facts;
        let is_lds = access.space == Space::Lds;
        let unlocks =
            self.idioms.get_mut(step.wave).is_some_and(|idioms| idioms.observe(step, access, *clock, findings));
        let class = if unlocks { Class::Atomic } else { classify(facts, access) };
        if class == Class::Read && self.atomics.swaps && findings.seeds.contains(&facts.pc) {
            return;
        }
        if class == Class::Write && !self.strict_lanes {
            lanes::judge_store(step, access, self.strict_writes, findings);
        }

        let has_many_l2s = step.view.environment.has(Features::GFX940_INSTS);
        if has_many_l2s
            && !is_lds
            && access.kind == AccessKind::Write
            && !facts.instruction.has(Flags::SCC)
            && let Some(acquirer) = self.acquirers.get_mut(step.wave)
        {
            acquirer.store_in_l2(*clock);
        }
        let acquirer = self.acquirers.get(step.wave);
        let undrained = match acquirer {
            Some(acquirer) if !is_lds => u16::try_from(*clock - acquirer.drained).unwrap_or(0),
            _ => 0,
        };
        let own = Record {
            time: *clock,
            pc: facts.pc,
            group: step.view.wave.group(),
            wave: step.wave as u8,
            class,
            width: access.bytes as u8,
            undrained,
            ..Record::default()
        };
        // A merged record keeps its older time, which would mislead whoever acquires it.
        let mergeable_after = if self.atomics.acquires && class != Class::Read { *clock - 1 } else { self.barrier };
        let is_simple = !self.atomics.acquires && !self.strict_lanes;
        let mut judge = Judge {
            step,
            access,
            releases,
            barrier: self.barrier,
            acquired: acquirer.map(Acquirer::acquired),
            strict_writes: self.strict_writes,
            is_reported: false,
        };
        let mut visit = |piece: Piece, lane: Option<usize>| {
            let own = Record { bytes: piece.bytes, lanes: piece.lanes, lane: lane.map(|lane| lane as u8), ..own };
            let line = if is_lds {
                self.lds.get_mut(piece.line as usize).and_then(|line| line.admit(&own, self.barrier, is_simple))
            } else if self.global.sifting.as_ref().is_none_or(|it| it.is_recorded(piece.line.wrapping_mul(LINE_BYTES)))
            {
                global.line(piece.line)
            } else {
                None
            };
            let Some(line) = line else { return };
            if matches!(class, Class::Poll | Class::Exchange) {
                for store in line.meeting(own.bytes).filter(|earlier| earlier.class == Class::Write) {
                    let words = judge.releases.words(access, own.group);
                    judge.releases.release_store(words, store);
                }
            } else {
                judge.compare(line, &own, piece.line, findings);
                line.add(own, mergeable_after, |earlier| judge.precedes(earlier, &own));
            }
        };
        if self.strict_lanes && is_recorded {
            lanes_of(access.lanes).for_each(|lane| pieces_of_lane(access, lane, |piece| visit(piece, Some(lane))));
        } else {
            for piece in footprint.pieces() {
                visit(piece, None);
            }
        }

        if !matches!(class, Class::Read | Class::Write)
            && let Some(acquirer) = self.acquirers.get_mut(step.wave)
        {
            let words = releases.words(access, own.group);
            if acquires(facts) {
                releases.acquire(words, step, acquirer);
            }
            if class != Class::Poll {
                releases.release(words, access.space, &own, acquirer, self.barrier);
            }
        }
    }
}

fn classify(facts: &InstructionFacts, access: &MemoryAccess) -> Class {
    // A loop that takes tickets is not waiting for its word to change.
    let counts = || {
        let is_sum =
            matches!(facts.action(), Some(Action::Atomic(Atomic::Add | Atomic::Sub | Atomic::Inc | Atomic::Dec)));
        is_sum && access.data.iter().any(|row| lanes_of(access.lanes).any(|lane| row[lane] != 0))
    };
    match (access.kind, facts.synchronizes) {
        (AccessKind::Read, false) => Class::Read,
        (AccessKind::Read, true) => Class::Poll,
        (AccessKind::Write, false) => Class::Write,
        (AccessKind::Atomic, true) if !counts() => Class::Exchange,
        (AccessKind::Atomic, _) | (AccessKind::Write, true) => Class::Atomic,
    }
}

/// One access, and all that decides what comes before it.
struct Judge<'a> {
    step: &'a Execution<'a>,
    access: &'a MemoryAccess<'a>,
    releases: &'a mut Releases,
    barrier: u64,
    acquired: Option<&'a Acquired>,
    strict_writes: bool,
    /// An access counts once, however many lines it races in.
    is_reported: bool,
}

impl Judge<'_> {
    #[inline]
    fn precedes(&self, earlier: &Record, own: &Record) -> bool {
        let is_neighbour = earlier.group == own.group;
        if is_neighbour && (earlier.time < self.barrier || (earlier.wave, earlier.lane) == (own.wave, own.lane)) {
            return true;
        }
        self.acquired.is_some_and(|acquired| {
            let is_cached = own.class == Class::Read
                && !self.step.facts.instruction.passes_own_cache(self.step.view.environment.processor);
            self.releases.hand_over(earlier, own.group, is_cached, acquired)
        })
    }

    #[inline]
    fn compare(&mut self, line: &Line, own: &Record, index: u64, findings: &mut Findings) {
        for earlier in line.meeting(own.bytes) {
            if own.class.conflicts_with(earlier.class)
                && !self.is_reported
                && !self.precedes(earlier, own)
                && !findings.seeds.contains(&earlier.pc)
            {
                self.report(earlier, own, index * LINE_BYTES, findings);
            }
        }
    }

    #[cold]
    fn report(&mut self, earlier: &Record, own: &Record, line: u64, findings: &mut Findings) {
        let Judge { step, access, .. } = *self;
        let both_write = (earlier.class, own.class) == (Class::Write, Class::Write);
        let is_contested = |address: u64| {
            address
                .checked_sub(line)
                .is_some_and(|byte| byte < LINE_BYTES && ((earlier.bytes & own.bytes) >> byte) & 1 != 0)
        };
        let is_harmless = |lane: usize, address: u64| {
            let new = access.byte(lane, (address - access.address(lane)) as usize);
            both_write && !self.strict_writes && new.is_some() && new == self.stored(earlier, own, address)
        };
        let lanes = lanes_of(own.lane.map_or(access.lanes, |lane| 1 << lane));
        let mut bytes = lanes
            .flat_map(|lane| (0..access.bytes.into()).map(move |byte| (lane, access.address(lane).wrapping_add(byte))));
        let Some((lane, address)) = bytes.find(|&(lane, address)| is_contested(address) && !is_harmless(lane, address))
        else {
            return;
        };
        let (kind, place) = match access.space {
            Space::Lds => (FindingKind::LdsRace, Address::Lds(address as u32)),
            _ => (FindingKind::GlobalRace, Address::Global(address)),
        };
        let spot = step.spot(own.class.name()).in_lane(lane).touching(place);
        let other = Spot {
            role: earlier.class.name(),
            group: earlier.group,
            wave: earlier.wave.into(),
            lane: earlier.lanes.lane_at(address - line, earlier.width.into()),
            ..spot.at(earlier.pc)
        };
        self.is_reported = true;
        findings.report(kind, &[spot, other], || {
            let cause = match (earlier.group == own.group, earlier.wave == own.wave) {
                (false, _) => "two workgroups, which nothing puts in order",
                (true, false) => "two wavefronts, with no barrier between them",
                (true, true) => "two lanes, with no barrier between them",
            };
            format!("{}-{} race between {cause}", other.role, spot.role)
        });
    }

    /// The byte that an earlier write left, which for another lane of this very access is not yet in memory.
    fn stored(&self, earlier: &Record, own: &Record, address: u64) -> Option<u8> {
        if earlier.time == own.time
            && let Some(lane) = earlier.lane.map(usize::from)
        {
            return self.access.byte(lane, address.wrapping_sub(self.access.address(lane)) as usize);
        }
        if self.access.space == Space::Lds {
            return self.step.view.lds.bytes().get(address as usize).copied();
        }
        let mut byte = [0];
        self.step.view.environment.memory().read(address, &mut byte).then_some(byte[0])
    }
}
