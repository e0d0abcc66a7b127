//! The clock of one compute unit. It knows wavefronts only as slots, and holds none of their registers.
//!
//! Wavefronts are served in the order in which they become ready. Every unit that they share is a first-come
//! first-served queue, so all the times of an instruction are known as it issues: it is one event, however long it
//! takes, and idle cycles cost nothing.
//!
//! A [`Block`] is one event too. It takes its whole share of each port at once, and starts late enough to end no
//! sooner than any of those shares. So a lone wavefront and a busy port are exact, and what lies between is smoothed.

use std::ops::Range;

use gcnsim_isa::{Counters, WAVE_LANES, Waitcnt};
use serde::Serialize;

use super::backing::Backing;
use super::coalesce::Lanes;
use super::costs::{BLOCK_PORTS, Block, Effect, IssueCost, PORTS, Port, TURN, whole_turns};
use super::counters::{Counter, InFlight};
use super::memory_hierarchy::{Direction, LdsUnit, MemoryHierarchy, Queue, Traffic};
use super::occupancy::{Occupancy, SIMDS};
use super::parameters::Parameters;
use super::ready_queue::{ReadyQueue, SLOTS};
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
pub struct IgnoredConflicts {
    /// Sorted indices in the program.
    pub instructions: Vec<u32>,
    /// If given, only accesses whose first active lane has its address here.
    pub addresses: Option<Range<u32>>,
}

impl IgnoredConflicts {
    #[inline]
    fn covers(&self, instruction: u32, access: &Access) -> bool {
        let holds = |range: &Range<u32>| access.first_address().is_some_and(|address| range.contains(&address));
        self.instructions.binary_search(&instruction).is_ok() && self.addresses.as_ref().is_none_or(holds)
    }
}

/// A memory instruction that has its issue cycle, and gathers what its accesses cost while it executes.
pub struct Issue<'a> {
    pub slot: usize,
    pub cycle: u64,
    instruction: u32,
    cost: &'a IssueCost,
    lds: Option<banks::Cost>,
    /// The lanes and cost of its last LDS access.
    last_part: Option<(u64, banks::Cost)>,
    /// When a memory access leaves the registers, and when it is done.
    memory: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
struct WaveClock {
    /// Where its spans have reached. It is always on a turn of its SIMD.
    time: u64,
    /// One wavefront's LDS operations finish in order.
    lds_done: u64,
    group: u32,
    wave: u8,
    /// Instructions that remain of a block that has its ports.
    reserved: u32,
    /// The barrier that it waits at.
    barrier: Option<u32>,
    lgkm: Counter<16>,
    exp: Counter<8>,
    vm: Counter<64>,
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
    ready_queue: ReadyQueue,
    waves: Vec<WaveClock>,
    /// For each slot, what [`locate`](Self::locate) gives. It is apart so that it stays in the host's cache.
    seats: [(u8, u8); SLOTS],
    groups: Vec<GroupClock>,
    waves_per_group: usize,
    ports: [[Queue; PORTS]; SIMDS],
    launcher: Queue,
    lds: LdsUnit,
    memo: Memo,
    memory: MemoryHierarchy,
    banks: Banks,
    counter_limits: Waitcnt,
    taken_branch_cycles: u32,
    wave_launch_cycles: u32,
    export_cycles: u32,
    lds_totals: LdsTotals,
    last_end: u64,
}

/// The first turn of a slot's SIMD at or after `cycle`.
#[inline(always)]
fn on_turn(slot: usize, cycle: u64) -> u64 {
    cycle + (slot as u64).wrapping_sub(cycle) % u64::from(TURN)
}

impl WaveClock {
    /// Moves on to `end`, unless it is past that already.
    #[inline(always)]
    fn spend(
        &mut self,
        recorder: &mut impl Recorder,
        at: (usize, u32),
        activity: Activity,
        cause: Option<u32>,
        end: u64,
    ) {
        if end > self.time {
            let slot = at.0 as u8;
            let instruction = at.1;
            let group = self.group;
            let wave = self.wave;
            recorder.span(Span { slot, group, wave, instruction, activity, cause, start: self.time, end });
        }
        self.time = self.time.max(end);
    }

    /// Waits until the counters are down to `counts`.
    #[inline(always)]
    fn wait(&mut self, recorder: &mut impl Recorder, at: (usize, u32), counts: Waitcnt) {
        let later = |a: InFlight, b: InFlight| if a.done > b.done { a } else { b };
        let last =
            later(later(*self.vm.awaited(counts.vm), *self.lgkm.awaited(counts.lgkm)), *self.exp.awaited(counts.exp));
        self.await_operation(recorder, at, last);
    }

    #[inline(always)]
    fn await_operation(&mut self, recorder: &mut impl Recorder, at: (usize, u32), operation: InFlight) {
        self.spend(recorder, at, operation.wait, Some(operation.instruction), on_turn(at.0, operation.done));
    }
}

impl Pipeline {
    /// `counter_limits` are the largest counts of `s_waitcnt`.
    pub fn new(parameters: &Parameters, occupancy: Occupancy, busy_units: u32, counter_limits: Waitcnt) -> Self {
        let groups = occupancy.groups_per_unit as usize;
        let waves_per_group = occupancy.waves_per_group as usize;
        Pipeline {
            ready_queue: ReadyQueue::default(),
            waves: vec![WaveClock::default(); groups * waves_per_group],
            seats: std::array::from_fn(|slot| ((slot / waves_per_group) as u8, (slot % waves_per_group) as u8)),
            groups: vec![GroupClock::default(); groups],
            waves_per_group,
            ports: Default::default(),
            launcher: Queue::default(),
            lds: LdsUnit::new(parameters),
            memo: Memo::default(),
            memory: MemoryHierarchy::new(parameters, busy_units),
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
        self.ready_queue.first()
    }

    /// The next wavefront's cycle, or once all have ended, the end of the last.
    pub fn cycle(&self) -> u64 {
        self.next().map_or(self.last_end, |(cycle, _)| cycle)
    }

    /// The place of a slot's workgroup on the unit, and the wavefront's number in it.
    #[inline]
    pub fn locate(&self, slot: usize) -> (usize, usize) {
        let (group_slot, wave) = self.seats[slot];
        (group_slot.into(), wave.into())
    }

    #[inline]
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

    pub fn backing(&mut self) -> &mut Backing {
        self.memory.backing()
    }

    /// What a wavefront's counters still count as its next instruction issues, the first to be done first.
    pub fn in_flight(&self, slot: usize) -> Vec<InFlight> {
        let wave = &self.waves[slot];
        let mut all: Vec<_> =
            wave.vm.pending(wave.time).chain(wave.lgkm.pending(wave.time)).chain(wave.exp.pending(wave.time)).collect();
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
            wave.group = group;
            wave.wave = number as u8;
            self.ready_queue.schedule(slot, wave.time);
        }
    }

    /// Takes a workgroup's wavefronts off the unit where they stand.
    pub fn abandon_group(&mut self, group_slot: usize) {
        self.last_end = self.last_end.max(self.cycle());
        self.slots(group_slot).for_each(|slot| self.ready_queue.remove(slot));
    }

    /// Puts the wavefront in line for its next instruction.
    #[inline(always)]
    pub fn requeue(&mut self, slot: usize) {
        self.ready_queue.schedule(slot, self.waves[slot].time);
    }

    /// The instructions that remain of the block that the wavefront is in.
    #[inline(always)]
    pub fn reserved(&self, slot: usize) -> u32 {
        self.waves[slot].reserved
    }

    /// Takes the ports for the block that the wavefront stands before, and waits for them.
    #[inline(always)]
    pub fn reserve(&mut self, slot: usize, instruction: u32, block: &Block, recorder: &mut impl Recorder) {
        let wave = &mut self.waves[slot];
        let ports = &mut self.ports[slot % SIMDS];
        let mut end = wave.time + u64::from(block.cycles);
        for (port, cycles) in ports[..BLOCK_PORTS].iter_mut().zip(block.demand) {
            end = end.max(port.finish_if_any(wave.time, cycles));
        }
        wave.reserved = block.len;
        wave.spend(recorder, (slot, instruction), Activity::UnitBusy, None, end - u64::from(block.cycles));
    }

    /// Times instructions of the reserved block, the last of which may have `jumped`.
    #[inline(always)]
    pub fn pass<R: Recorder>(
        &mut self,
        slot: usize,
        mut instructions: Range<u32>,
        costs: &[IssueCost],
        jumped: bool,
        recorder: &mut R,
    ) {
        let wave = &mut self.waves[slot];
        wave.reserved -= instructions.end - instructions.start;
        if !R::WANTS_SPANS && wave.reserved == 0 {
            wave.time += u64::from(costs[instructions.start as usize].block.lead_cycles);
            instructions.start = instructions.end - 1;
        }
        for instruction in instructions.clone() {
            let cost = &costs[instruction as usize];
            let at = (slot, instruction);
            let is_taken = jumped && instruction + 1 == instructions.end;
            let executed = wave.time + u64::from(if is_taken { self.taken_branch_cycles } else { cost.cycles });
            wave.spend(recorder, at, Activity::Executing, None, executed);
            if let Effect::Wait(counts) = cost.effect {
                wave.wait(recorder, at, counts);
            }
            wave.spend(recorder, at, Activity::Dependency, None, executed + u64::from(cost.delay));
        }
    }

    /// Issues a memory or matrix instruction of the wavefront that [`next`](Self::next) names. Its accesses follow, and then
    /// [`retire`](Self::retire).
    #[inline(always)]
    pub fn issue<'a>(&mut self, slot: usize, instruction: u32, cost: &'a IssueCost) -> Issue<'a> {
        let ports = &mut self.ports[slot % SIMDS];
        let ready = self.waves[slot].time;
        let cycle = match cost.effect {
            // It costs the vector port a turn, but does not queue behind other wavefronts' whole blocks there.
            Effect::Matrix(cycles) => {
                ports[Port::Vector as usize].serve(ready, TURN);
                ports[Port::Matrix as usize].serve(ready, cycles)
            }
            _ => ports[cost.port as usize].serve(ready, TURN),
        };
        Issue { slot, cycle, instruction, cost, lds: None, last_part: None, memory: None }
    }

    /// The active lanes must be inside the LDS.
    #[inline]
    pub fn access_lds(
        &mut self,
        issue: &mut Issue,
        (exec, addresses): (u64, &[u32; WAVE_LANES]),
        ignored: &IgnoredConflicts,
        recorder: &mut impl Recorder,
    ) {
        let access = Access { banks: self.banks, shape: issue.cost.shape, exec, addresses };
        let mut cost = match issue.last_part {
            Some((lanes, cost)) if issue.cost.is_pair && lanes == exec => cost,
            // The addresses of an atomic are seldom regular, and counting them is no slower than comparing them.
            _ if access.shape.kind == banks::Kind::Atomic => access.cost(),
            _ => self.memo.cost(&access),
        };
        issue.last_part = Some((exec, cost));
        if ignored.covers(issue.instruction, &access) {
            cost = banks::Cost { cycles: cost.cycles - cost.conflict_cycles, conflict_cycles: 0, degree: 1 };
        }
        recorder.lds(issue.instruction, &access, cost);
        *issue.lds.get_or_insert_default() += cost;
    }

    #[inline]
    pub fn access_scalar(&mut self, issue: &mut Issue, address: u64, bytes: u32) {
        issue.memory = Some((issue.cycle, self.memory.scalar(issue.cycle, address, bytes)));
    }

    /// The addresses are the low and high halves, and what to add to all.
    #[inline]
    pub fn access_vector(
        &mut self,
        issue: &mut Issue,
        exec: u64,
        (low, high, base): (&[u32; WAVE_LANES], &[u32; WAVE_LANES], u64),
        bytes: u32,
    ) {
        let direction = issue.cost.direction;
        let lanes = Lanes { exec, low, high, base, bytes: bytes.clamp(1, 16), atomic: direction == Direction::Atomic };
        let (sent, done) = self.memory.vector(issue.cycle, &lanes, direction);
        issue.memory = Some((sent, done.max(issue.memory.map_or(0, |(_, earlier)| earlier))));
    }

    /// Raises the counters of a memory instruction, and works out when the wavefront is ready again. Tells whether
    /// that is its very next turn.
    #[inline(always)]
    pub fn retire(&mut self, issue: &mut Issue, recorder: &mut impl Recorder) -> bool {
        if issue.lds.is_none() && issue.memory.is_none() {
            self.access_nothing(issue, recorder);
        }
        let Issue { slot, cycle, instruction, cost, .. } = *issue;
        let wave = &mut self.waves[slot];
        let at = (slot, instruction);
        let next_turn = wave.time + u64::from(TURN);
        let executed = cycle + u64::from(cost.cycles);
        wave.spend(recorder, at, Activity::UnitBusy, None, cycle);
        wave.spend(recorder, at, Activity::Executing, None, executed);
        let mut sent = cycle + u64::from(self.export_cycles);
        let mut operation = InFlight { instruction, done: 0, wait: Activity::Export };
        if let Some(lds) = issue.lds {
            self.lds_totals.instructions += 1;
            self.lds_totals.cycles += u64::from(lds.cycles);
            self.lds_totals.conflict_cycles += u64::from(lds.conflict_cycles);
            wave.lds_done = wave.lds_done.max(self.lds.access(cycle, slot % SIMDS, cost.shape, lds));
            operation.done = wave.lds_done;
            operation.wait = Activity::Lds;
        }
        if let Some(memory) = issue.memory {
            let wait =
                if cost.effect == Effect::ScalarMemory { Activity::ScalarMemory } else { Activity::VectorMemory };
            sent = memory.0;
            operation.done = operation.done.max(memory.1);
            operation.wait = wait;
        }
        // A full counter holds the wavefront until it has room again.
        if cost.counters.contains(Counters::VM) {
            wave.vm.add_in_order(operation);
            wave.await_operation(recorder, at, *wave.vm.awaited(self.counter_limits.vm));
        }
        if cost.counters.contains(Counters::LGKM) {
            wave.lgkm.add(operation);
            wave.await_operation(recorder, at, *wave.lgkm.awaited(self.counter_limits.lgkm));
        }
        if cost.counters.contains(Counters::EXP) {
            wave.exp.add_in_order(InFlight { done: sent, ..operation });
            wave.await_operation(recorder, at, *wave.exp.awaited(self.counter_limits.exp));
        }
        wave.spend(recorder, at, Activity::Dependency, None, executed + u64::from(cost.delay));
        wave.time == next_turn
    }

    /// An instruction with no lanes or no addresses still takes its path.
    #[inline(never)]
    fn access_nothing(&mut self, issue: &mut Issue, recorder: &mut impl Recorder) {
        const NOWHERE: &[u32; WAVE_LANES] = &[0; _];
        match issue.cost.effect {
            Effect::Lds => {
                let parts = 0..issue.cost.shape.parts;
                parts.for_each(|_| self.access_lds(issue, (0, NOWHERE), &IgnoredConflicts::default(), recorder));
            }
            Effect::ScalarMemory => self.access_scalar(issue, 0, 0),
            Effect::VectorMemory => self.access_vector(issue, 0, (NOWHERE, NOWHERE, 0), 4),
            _ => {}
        }
    }

    /// The wavefront waits at a barrier. Tells whether that opens it.
    pub fn arrive(&mut self, slot: usize, instruction: u32, recorder: &mut impl Recorder) -> bool {
        let wave = &mut self.waves[slot];
        wave.barrier = Some(instruction);
        self.groups[usize::from(self.seats[slot].0)].at_barrier += 1;
        self.withdraw(slot, recorder)
    }

    /// The wavefront ends, once what it has in flight is done. Tells whether that opens a barrier.
    pub fn end(&mut self, slot: usize, instruction: u32, recorder: &mut impl Recorder) -> bool {
        self.groups[usize::from(self.seats[slot].0)].running -= 1;
        let opened = self.withdraw(slot, recorder);
        let wave = &mut self.waves[slot];
        wave.wait(recorder, (slot, instruction), Waitcnt { vm: 0, exp: 0, lgkm: 0 });
        let group = &mut self.groups[usize::from(self.seats[slot].0)];
        group.ended = group.ended.max(wave.time);
        self.last_end = self.last_end.max(wave.time);
        opened
    }

    #[inline]
    pub fn has_ended(&self, group_slot: usize) -> bool {
        self.groups[group_slot].running == 0
    }

    /// Takes a wavefront off the ready queue, and opens the barrier if all that still run are at it.
    fn withdraw(&mut self, slot: usize, recorder: &mut impl Recorder) -> bool {
        self.ready_queue.remove(slot);
        let group_slot = self.locate(slot).0;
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
                self.ready_queue.schedule(slot, wave.time);
            }
        }
        true
    }
}
