//! The clock of one compute unit. It knows wavefronts only as slots, and holds none of their registers.
//!
//! Wavefronts are served in the order in which they become ready. Every unit that they share is a first-come
//! first-served queue, so all the times of an instruction are known as it issues: it is one event, however long it
//! takes, and idle cycles cost nothing. A wavefront keeps an ALU for a run of instructions that need only that one.

use std::ops::Range;

use gcnsim_isa::{Counters, WAVE_LANES, Waitcnt};
use serde::Serialize;

use super::agenda::Agenda;
use super::coalesce::Lanes;
use super::costs::{Effect, IssueCost, PORTS, Port, TURN, whole_turns};
use super::counters::{Counter, InFlight};
use super::occupancy::{Occupancy, SIMDS};
use super::parameters::Parameters;
use super::paths::{Direction, Lds, Memory, Queue, Traffic};
use super::record::{Activity, Recorder, Span};
use crate::banks::{self, Access, Banks, Memo};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct LdsTotals {
    pub instructions: u64,
    /// Of the banks, conflicts included.
    pub cycles: u64,
    pub conflict_cycles: u64,
}

/// LDS accesses that are timed as though they had no conflicts, to learn what their conflicts cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Relief {
    /// Sorted indices in the program.
    pub instructions: Vec<u32>,
    /// If given, only accesses whose first active lane has its address here.
    pub addresses: Option<Range<u32>>,
}

impl Relief {
    fn covers(&self, instruction: u32, access: &Access) -> bool {
        let holds = |range: &Range<u32>| access.first_address().is_some_and(|address| range.contains(&address));
        self.instructions.binary_search(&instruction).is_ok() && self.addresses.as_ref().is_none_or(holds)
    }
}

/// An instruction that has its issue cycle, and gathers what its accesses cost while it executes.
pub struct Issue<'a> {
    pub slot: usize,
    pub cycle: u64,
    instruction: u32,
    cost: &'a IssueCost,
    lds: Option<banks::Cost>,
    /// When a memory access leaves the registers, and when it is done.
    memory: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default)]
struct WaveClock {
    /// Where its spans have reached. It is always on a turn of its SIMD.
    time: u64,
    group: u32,
    group_slot: usize,
    wave: u8,
    holds_port: bool,
    /// The barrier that it waits at.
    barrier: Option<u32>,
    vm: Counter,
    lgkm: Counter,
    exp: Counter,
    /// One wavefront's LDS operations finish in order.
    lds_done: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct GroupClock {
    running: u32,
    at_barrier: u32,
    /// The latest arrival at the barrier, and the latest end of a wavefront.
    arrived: u64,
    ended: u64,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    agenda: Agenda,
    waves: Vec<WaveClock>,
    groups: Vec<GroupClock>,
    waves_per_group: usize,
    ports: [[Queue; PORTS]; SIMDS],
    launcher: Queue,
    lds: Lds,
    memo: Memo,
    memory: Memory,
    banks: Banks,
    counter_limits: Waitcnt,
    taken_branch_cycles: u32,
    wave_launch_cycles: u32,
    export_cycles: u32,
    lds_totals: LdsTotals,
    last_end: u64,
}

/// The first turn of a slot's SIMD at or after `cycle`.
fn on_turn(slot: usize, cycle: u64) -> u64 {
    cycle + (slot as u64).wrapping_sub(cycle) % u64::from(TURN)
}

impl WaveClock {
    /// Moves on to `end`, unless it is past that already.
    #[inline]
    fn spend(
        &mut self,
        recorder: &mut impl Recorder,
        at: (usize, u32),
        activity: Activity,
        cause: Option<u32>,
        end: u64,
    ) {
        if end > self.time {
            let (slot, instruction, group, wave) = (at.0 as u8, at.1, self.group, self.wave);
            recorder.span(Span { slot, group, wave, instruction, activity, cause, start: self.time, end });
            self.time = end;
        }
    }

    /// Waits for the last of these operations to be done.
    fn wait(&mut self, recorder: &mut impl Recorder, at: (usize, u32), operations: [Option<InFlight>; 3]) {
        if let Some(last) = operations.into_iter().flatten().max_by_key(|operation| operation.done) {
            self.spend(recorder, at, last.wait, Some(last.instruction), on_turn(at.0, last.done));
        }
    }

    fn awaited(&self, counts: Waitcnt) -> [Option<InFlight>; 3] {
        [self.vm.awaited(counts.vm), self.lgkm.awaited(counts.lgkm), self.exp.awaited(counts.exp)]
    }
}

impl Pipeline {
    /// `counter_limits` are the largest counts of `s_waitcnt`.
    pub fn new(parameters: &Parameters, occupancy: Occupancy, busy_units: u32, counter_limits: Waitcnt) -> Self {
        let (groups, waves_per_group) = (occupancy.groups_per_unit as usize, occupancy.waves_per_group as usize);
        Pipeline {
            agenda: Agenda::default(),
            waves: vec![WaveClock::default(); groups * waves_per_group],
            groups: vec![GroupClock::default(); groups],
            waves_per_group,
            ports: Default::default(),
            launcher: Queue::default(),
            lds: Lds::new(parameters),
            memo: Memo::default(),
            memory: Memory::new(parameters, busy_units),
            banks: parameters.banks(),
            counter_limits,
            taken_branch_cycles: whole_turns(parameters.taken_branch_cycles),
            wave_launch_cycles: parameters.wave_launch_cycles,
            export_cycles: parameters.export_cycles,
            lds_totals: LdsTotals::default(),
            last_end: 0,
        }
    }

    /// The cycle at which the next wavefront is ready, and its slot.
    #[inline]
    pub fn next(&self) -> Option<(u64, usize)> {
        self.agenda.first()
    }

    /// The next wavefront's cycle, or once all have ended, the end of the last.
    pub fn cycle(&self) -> u64 {
        self.next().map_or(self.last_end, |(cycle, _)| cycle)
    }

    /// The place of a slot's workgroup on the unit, and the wavefront's number in it.
    #[inline]
    pub fn locate(&self, slot: usize) -> (usize, usize) {
        (self.waves[slot].group_slot, self.waves[slot].wave.into())
    }

    pub fn slots(&self, group_slot: usize) -> Range<usize> {
        group_slot * self.waves_per_group..(group_slot + 1) * self.waves_per_group
    }

    pub fn ready_at(&self, slot: usize) -> u64 {
        self.waves[slot].time
    }

    pub fn lds_totals(&self) -> LdsTotals {
        self.lds_totals
    }

    pub fn traffic(&self) -> Traffic {
        self.memory.traffic()
    }

    /// What a wavefront's counters still count as its next instruction issues, the first to be done first.
    pub fn in_flight(&self, slot: usize) -> Vec<InFlight> {
        let wave = &self.waves[slot];
        let mut all: Vec<_> =
            [&wave.vm, &wave.lgkm, &wave.exp].into_iter().flat_map(|c| c.pending(wave.time)).collect();
        all.sort_by_key(|operation| operation.done);
        all.dedup();
        all
    }

    /// Starts a workgroup in the place of one that has ended.
    pub fn start_group(&mut self, group_slot: usize, group: u32, waves: usize) {
        let vacated = self.groups[group_slot].ended;
        self.groups[group_slot] = GroupClock { running: waves as u32, ..GroupClock::default() };
        for (number, slot) in self.slots(group_slot).take(waves).enumerate() {
            let wave = &mut self.waves[slot];
            wave.time = on_turn(slot, self.launcher.serve(vacated, self.wave_launch_cycles));
            (wave.group, wave.group_slot, wave.wave, wave.barrier) = (group, group_slot, number as u8, None);
            [&mut wave.vm, &mut wave.lgkm, &mut wave.exp].into_iter().for_each(Counter::clear);
            self.agenda.schedule(slot, wave.time);
        }
    }

    /// Takes a workgroup's wavefronts off the unit where they stand.
    pub fn abandon_group(&mut self, group_slot: usize) {
        self.last_end = self.last_end.max(self.cycle());
        self.slots(group_slot).for_each(|slot| self.agenda.remove(slot));
    }

    /// If not, the instruction's times depend on no other wavefront, and it need not wait for its place on the agenda.
    #[inline]
    pub fn needs_port(&self, slot: usize, cost: &IssueCost) -> bool {
        cost.port != Port::None && !self.waves[slot].holds_port
    }

    /// Puts the wavefront in line for its next instruction.
    #[inline]
    pub fn requeue(&mut self, slot: usize) {
        self.agenda.schedule(slot, self.waves[slot].time);
    }

    /// Issues the next instruction of the wavefront that [`next`](Self::next) names. Its accesses follow, and then
    /// [`retire`](Self::retire).
    #[inline]
    pub fn issue<'a>(&mut self, slot: usize, instruction: u32, cost: &'a IssueCost) -> Issue<'a> {
        let mut cycle = self.waves[slot].time;
        if self.needs_port(slot, cost) {
            cycle = self.ports[slot % SIMDS][cost.port as usize].serve(cycle, cost.port_cycles);
        }
        self.waves[slot].holds_port = cost.keeps_port;
        Issue { slot, cycle, instruction, cost, lds: None, memory: None }
    }

    pub fn access_lds(
        &mut self,
        issue: &mut Issue,
        (exec, addresses): (u64, &[u32; WAVE_LANES]),
        relief: &Relief,
        recorder: &mut impl Recorder,
    ) {
        let access = Access { banks: self.banks, shape: issue.cost.shape, exec, addresses };
        // The addresses of an atomic are seldom regular, and counting them is no slower than comparing them.
        let mut cost = if access.shape.kind == banks::Kind::Atomic { access.cost() } else { self.memo.cost(&access) };
        if relief.covers(issue.instruction, &access) {
            cost = banks::Cost { cycles: cost.cycles - cost.conflict_cycles, conflict_cycles: 0, degree: 1 };
        }
        recorder.lds(issue.instruction, &access, cost);
        *issue.lds.get_or_insert_default() += cost;
    }

    pub fn access_scalar(&mut self, issue: &mut Issue, address: u64, bytes: u32) {
        issue.memory = Some((issue.cycle, self.memory.scalar(issue.cycle, address, bytes)));
    }

    pub fn access_vector(&mut self, issue: &mut Issue, exec: u64, addresses: &[u64; WAVE_LANES], bytes: u32) {
        let direction = issue.cost.direction;
        let lanes = Lanes { exec, addresses, bytes: bytes.clamp(1, 16), atomic: direction == Direction::Atomic };
        let (sent, done) = self.memory.vector(issue.cycle, &lanes, direction);
        issue.memory = Some((sent, done.max(issue.memory.map_or(0, |(_, earlier)| earlier))));
    }

    /// Works out when the wavefront is ready again. [`requeue`](Self::requeue), a barrier or an end follows.
    #[inline]
    pub fn retire(&mut self, issue: &mut Issue, jumped: bool, recorder: &mut impl Recorder) {
        let (cost, at) = (issue.cost, (issue.slot, issue.instruction));
        let wave = &mut self.waves[issue.slot];
        let executed = issue.cycle + u64::from(if jumped { self.taken_branch_cycles } else { cost.cycles });
        wave.spend(recorder, at, Activity::UnitBusy, None, issue.cycle);
        wave.spend(recorder, at, Activity::Executing, None, executed);
        match cost.effect {
            Effect::None => {}
            Effect::Wait(counts) => wave.wait(recorder, at, wave.awaited(counts)),
            _ => {
                let overflowing = self.count(issue, recorder);
                self.waves[issue.slot].wait(recorder, at, overflowing);
            }
        }
        let wave = &mut self.waves[issue.slot];
        wave.spend(recorder, at, Activity::Dependency, None, executed + u64::from(cost.delay));
    }

    /// Raises the counters of a memory instruction. Gives what must be done before each has room again.
    fn count(&mut self, issue: &mut Issue, recorder: &mut impl Recorder) -> [Option<InFlight>; 3] {
        // An instruction with no lanes or no addresses still takes its path.
        match issue.cost.effect {
            Effect::Lds if issue.lds.is_none() => {
                (0..issue.cost.shape.parts)
                    .for_each(|_| self.access_lds(issue, (0, &[0; _]), &Relief::default(), recorder));
            }
            Effect::ScalarMemory if issue.memory.is_none() => self.access_scalar(issue, 0, 0),
            Effect::VectorMemory if issue.memory.is_none() && issue.lds.is_none() => {
                self.access_vector(issue, 0, &[0; _], 4);
            }
            _ => {}
        }
        let Issue { slot, cycle, instruction, cost, .. } = *issue;
        let wave = &mut self.waves[slot];
        let (mut sent, mut operation) =
            (cycle + u64::from(self.export_cycles), InFlight { instruction, done: 0, wait: Activity::Export });
        if let Some(lds) = issue.lds {
            self.lds_totals.instructions += 1;
            self.lds_totals.cycles += u64::from(lds.cycles);
            self.lds_totals.conflict_cycles += u64::from(lds.conflict_cycles);
            wave.lds_done = wave.lds_done.max(self.lds.access(cycle, slot % SIMDS, cost.shape, lds));
            (operation.done, operation.wait) = (wave.lds_done, Activity::Lds);
        }
        if let Some(memory) = issue.memory {
            let wait =
                if cost.effect == Effect::ScalarMemory { Activity::ScalarMemory } else { Activity::VectorMemory };
            (sent, operation.done, operation.wait) = (memory.0, operation.done.max(memory.1), wait);
        }
        let in_order = |counter: &Counter, done: u64| InFlight { done: done.max(counter.last_done()), ..operation };
        let (vm, exp) = (in_order(&wave.vm, operation.done), in_order(&wave.exp, sent));
        let limits = self.counter_limits;
        [
            cost.counters.contains(Counters::VM).then(|| wave.vm.add(vm, limits.vm)).flatten(),
            cost.counters.contains(Counters::LGKM).then(|| wave.lgkm.add(operation, limits.lgkm)).flatten(),
            cost.counters.contains(Counters::EXP).then(|| wave.exp.add(exp, limits.exp)).flatten(),
        ]
    }

    /// The wavefront waits at a barrier. Tells whether that opens it.
    pub fn arrive(&mut self, slot: usize, instruction: u32, recorder: &mut impl Recorder) -> bool {
        let wave = &mut self.waves[slot];
        wave.barrier = Some(instruction);
        self.groups[wave.group_slot].at_barrier += 1;
        self.withdraw(slot, recorder)
    }

    /// The wavefront ends, once what it has in flight is done. Tells whether that opens a barrier.
    pub fn end(&mut self, slot: usize, instruction: u32, recorder: &mut impl Recorder) -> bool {
        self.groups[self.waves[slot].group_slot].running -= 1;
        let opened = self.withdraw(slot, recorder);
        let wave = &mut self.waves[slot];
        wave.wait(recorder, (slot, instruction), wave.awaited(Waitcnt { vm: 0, exp: 0, lgkm: 0 }));
        let group = &mut self.groups[wave.group_slot];
        group.ended = group.ended.max(wave.time);
        self.last_end = self.last_end.max(wave.time);
        opened
    }

    pub fn has_ended(&self, group_slot: usize) -> bool {
        self.groups[group_slot].running == 0
    }

    /// Takes a wavefront off the agenda, and opens the barrier if all that still run are at it.
    fn withdraw(&mut self, slot: usize, recorder: &mut impl Recorder) -> bool {
        self.agenda.remove(slot);
        let group_slot = self.waves[slot].group_slot;
        let group = &mut self.groups[group_slot];
        group.arrived = group.arrived.max(self.waves[slot].time);
        if group.at_barrier == 0 || group.at_barrier < group.running {
            return false;
        }
        group.at_barrier = 0;
        let opens = group.arrived;
        for slot in self.slots(group_slot) {
            let wave = &mut self.waves[slot];
            if let Some(instruction) = wave.barrier.take() {
                wave.spend(recorder, (slot, instruction), Activity::Barrier, None, on_turn(slot, opens));
                self.agenda.schedule(slot, wave.time);
            }
        }
        true
    }
}
