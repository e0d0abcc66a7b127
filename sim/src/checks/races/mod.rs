//! `lds-race` and `global-race`: two accesses to a byte, at least one a write, that nothing puts in order.
//!
//! Every access is stamped with the time of the run and compared with the [`history`] of its bytes. The test is
//! whether the program *forces* an order, so it does not matter which wavefront happened to run first.
//!
//! Handing data over through a flag is modelled with that one clock instead of one for each wavefront: an access is
//! ordered before another if its wavefront has released since, and the other's has acquired something no older.
//! That never invents a race, and may miss one between wavefronts that also synchronise about something else.

mod history;
mod synchronizing;

use std::sync::{Arc, Mutex, PoisonError};

use gcnsim_isa::{Action, Flags};
use gcnsim_launch::FindingKind;
use gcnsim_object::address_map::{DRIVER_DATA, SLOT_BITS};
use rustc_hash::FxHashMap;

use self::history::{Class, LdsLine, Line, Lines, Record};
pub(super) use self::synchronizing::mark_synchronizing;
use super::facts::Facts;
use super::findings::{Address, Findings, Spot};
use super::footprint::{Footprint, LINE_BYTES, Piece, pieces_of_lane};
use super::{Options, Step};
use crate::{AccessKind, MemoryAccess, Space, Workgroup, lanes_of};

pub(super) const KINDS: [FindingKind; 2] = [FindingKind::LdsRace, FindingKind::GlobalRace];
const MAX_WAVES: usize = 16;

pub(super) type SharedHistory = Arc<Mutex<History>>;

#[derive(Default)]
pub(super) struct History {
    clock: u64,
    global: Lines,
    /// By workgroup.
    releases: FxHashMap<u32, Released>,
}

/// The times up to which a workgroup's accesses have been offered to others.
#[derive(Default)]
struct Released {
    waves: [u64; MAX_WAVES],
    /// The last barrier before any release.
    all: u64,
}

/// The times of the newest releases that a wavefront has seen.
#[derive(Clone, Copy, Default)]
struct Acquired {
    /// Through LDS or global memory.
    anywhere: u64,
    global: u64,
    /// Through global memory, before it last invalidated the cache: only then do plain loads see new data.
    fresh: u64,
}

pub(super) struct Races {
    history: SharedHistory,
    watches_global: bool,
    may_acquire: bool,
    strict_lanes: bool,
    strict_writes: bool,
    lds: Vec<LdsLine>,
    /// The time of the last barrier, or of the workgroup's start.
    barrier: u64,
    acquired: [Acquired; MAX_WAVES],
}

impl Races {
    pub fn new(options: &Options, may_acquire: bool, history: Option<SharedHistory>) -> Self {
        Races {
            may_acquire,
            watches_global: history.is_some(),
            history: history.unwrap_or_default(),
            strict_lanes: options.strict_lanes,
            strict_writes: options.strict_writes,
            lds: Vec::new(),
            barrier: 0,
            acquired: Default::default(),
        }
    }

    pub fn start(&mut self, group: &Workgroup) {
        self.lds.resize_with(group.lds.bytes().len().div_ceil(LINE_BYTES as usize), Default::default);
        self.acquired = Default::default();
        self.release_barrier();
    }

    pub fn release_barrier(&mut self) {
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        history.clock += 1;
        self.barrier = history.clock;
        let newest = |time: fn(&Acquired) -> u64| self.acquired.iter().map(time).max().unwrap_or(0);
        if newest(|seen| seen.anywhere) != 0 {
            let (anywhere, global, fresh) =
                (newest(|seen| seen.anywhere), newest(|seen| seen.global), newest(|seen| seen.fresh));
            self.acquired.fill(Acquired { anywhere, global, fresh });
        }
    }

    pub fn invalidate(&mut self, step: &Step) {
        self.acquired[step.wave].fresh = self.acquired[step.wave].global;
    }

    /// Whether an access outside LDS can race. Nothing writes the kernel's arguments.
    pub fn watches(&self, access: &MemoryAccess) -> bool {
        match access.space {
            Space::Global => self.watches_global,
            Space::Scalar => self.watches_global && access.address(0) >> SLOT_BITS != DRIVER_DATA >> SLOT_BITS,
            Space::Lds | Space::Gds | Space::Scratch => false,
        }
    }

    pub fn access(&mut self, step: &Step, access: &MemoryAccess, footprint: Footprint, findings: &mut Findings) {
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        let History { clock, global, releases } = &mut *history;
        *clock += 1;
        let (facts, is_lds) = (step.facts, access.space == Space::Lds);
        let class = match (access.kind, facts.synchronizes) {
            (AccessKind::Read, false) => Class::Read,
            (AccessKind::Write, false) => Class::Write,
            (AccessKind::Atomic, false) | (AccessKind::Write, true) => Class::Atomic,
            (AccessKind::Atomic, true) => Class::Exchange,
            (AccessKind::Read, true) => Class::Poll,
        };
        let (group, wave, width) = (step.view.wave.group(), step.wave as u8, access.bytes as u8);
        let own = Record { time: *clock, pc: facts.pc, group, wave, class, width, ..Record::default() };
        let acquires = self.may_acquire && acquires(facts);
        // A merged record keeps its older time, which would mislead whoever acquires it.
        let mergeable_after = if self.may_acquire && class != Class::Read { *clock - 1 } else { self.barrier };
        let is_simple = !self.may_acquire && !self.strict_lanes;
        let mut judge = Judge {
            step,
            access,
            releases,
            barrier: self.barrier,
            acquired: &mut self.acquired[step.wave],
            strict_writes: self.strict_writes,
            is_reported: false,
        };
        let mut visit = |piece: Piece, lane: Option<usize>| {
            let own = Record { bytes: piece.bytes, lanes: piece.lanes, lane: lane.map(|lane| lane as u8), ..own };
            let line = match is_lds {
                true => {
                    self.lds.get_mut(piece.line as usize).and_then(|line| line.admit(&own, self.barrier, is_simple))
                }
                false => global.line(piece.line),
            };
            let Some(line) = line else { return };
            if acquires {
                judge.acquire(line, &own);
            }
            if class != Class::Poll {
                judge.compare(line, &own, piece.line, findings);
                line.add(own, mergeable_after, |earlier| judge.precedes(earlier, &own));
            }
        };
        if self.strict_lanes {
            lanes_of(access.lanes).for_each(|lane| pieces_of_lane(access, lane, |piece| visit(piece, Some(lane))));
        } else {
            for piece in footprint.pieces() {
                visit(piece, None);
            }
        }
        if self.may_acquire && matches!(class, Class::Atomic | Class::Exchange) {
            releases.entry(group).or_default().release(&own, self.barrier);
        }
    }
}

/// Whether it returns what another wavefront may have released.
pub(super) fn acquires(facts: &Facts) -> bool {
    let is_atomic = || facts.instruction.info().access.is_some_and(|access| matches!(access.action, Action::Atomic(_)));
    !facts.outputs.is_empty() && (facts.synchronizes || is_atomic())
}

impl Released {
    fn release(&mut self, record: &Record, barrier: u64) {
        let wave = &mut self.waves[usize::from(record.wave)];
        (*wave, self.all) = (record.time.max(*wave), barrier.max(self.all));
    }
}

/// One access, and all that decides what comes before it.
struct Judge<'a> {
    step: &'a Step<'a>,
    access: &'a MemoryAccess<'a>,
    releases: &'a mut FxHashMap<u32, Released>,
    barrier: u64,
    acquired: &'a mut Acquired,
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
        earlier.time <= self.acquired.anywhere && self.is_handed_over(earlier, own)
    }

    fn is_handed_over(&self, earlier: &Record, own: &Record) -> bool {
        let is_cached = own.class == Class::Read && !self.step.facts.instruction.has(Flags::GLC);
        let seen = match earlier.group == own.group {
            true => self.acquired.anywhere,
            false if is_cached => self.acquired.fresh,
            false => self.acquired.global,
        };
        let released =
            self.releases.get(&earlier.group).map(|group| group.all.max(group.waves[usize::from(earlier.wave)]));
        earlier.time <= seen.min(released.unwrap_or(0))
    }

    /// Learns what the writers of these bytes knew. A plain store that is polled was a release all along.
    fn acquire(&mut self, line: &Line, own: &Record) {
        for earlier in line.meeting(own.bytes).filter(|earlier| earlier.class != Class::Read) {
            if earlier.class == Class::Write {
                if own.class == Class::Atomic {
                    continue;
                }
                self.releases.entry(earlier.group).or_default().release(earlier, earlier.time);
            }
            self.acquired.anywhere = self.acquired.anywhere.max(earlier.time);
            if self.access.space != Space::Lds {
                self.acquired.global = self.acquired.global.max(earlier.time);
            }
        }
    }

    #[inline]
    fn compare(&mut self, line: &Line, own: &Record, index: u64, findings: &mut Findings) {
        for earlier in line.meeting(own.bytes) {
            if own.class.conflicts_with(earlier.class) && !self.is_reported && !self.precedes(earlier, own) {
                self.report(earlier, own, index * LINE_BYTES, findings);
            }
        }
    }

    #[cold]
    fn report(&mut self, earlier: &Record, own: &Record, line: u64, findings: &mut Findings) {
        let (step, access) = (self.step, self.access);
        let both_write = (earlier.class, own.class) == (Class::Write, Class::Write);
        let is_contested = |address: u64| {
            address
                .checked_sub(line)
                .is_some_and(|byte| byte < LINE_BYTES && (earlier.bytes & own.bytes) >> byte & 1 != 0)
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
        if let Some(lane) = earlier.lane.map(usize::from).filter(|_| earlier.time == own.time) {
            return self.access.byte(lane, address.wrapping_sub(self.access.address(lane)) as usize);
        }
        if self.access.space == Space::Lds {
            return self.step.view.lds.bytes().get(address as usize).copied();
        }
        let mut byte = [0];
        self.step.view.machine.memory().read(address, &mut byte).then_some(byte[0])
    }
}
