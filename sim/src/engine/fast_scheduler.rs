//! The fast scheduler.
//!
//! A thread claims batches of workgroups and runs one group at a time, its wavefronts in turn, which keeps one
//! group's registers in the host's cache. A group that seems to wait for another gets company: further groups become
//! resident and take turns with it, so that a spin-wait makes progress. The oldest group keeps a fixed share of the
//! turns, so that an endless loop meets its step limit soon however many are resident.
//!
//! That share, or a thread that the host holds up, must not bring a waiting group to its limit. So a thread stalls
//! when its oldest group has used half of its steps, and one thread then gives equal turns to all that the chip holds.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::{Result, WAVE_LANES};
use gcnsim_launch::Outcome;

use crate::engine::lowest_fault::LowestFault;
use crate::engine::machine::Machine;
use crate::engine::replay::{TraceCache, TraceRef};
use crate::engine::residency::resident_groups;
use crate::host::thread_pool;
use crate::state::observer::{MaybeObserver, Observer};
use crate::state::wave::{Wave, WaveState};
use crate::state::workgroup::Workgroup;

/// Instructions in a wavefront's turn.
const QUANTUM: u64 = 4096;
/// A group that has shown no sign of waiting gets company after each this many turns.
const PATIENCE: u32 = 1024;
/// Turns that younger groups take for each of the oldest's.
const YOUNGER_TURNS: usize = 4;
/// The shortest of the equal turns, and the instructions that they may take in all with no group finishing.
const LEAST_QUANTUM: u64 = 16;
const EQUAL_TURN_STEPS: u64 = 1 << 26;
const MAX_BATCH: u64 = 64;
/// Waking other threads takes about as long as this many instructions, or as starting this many wavefronts.
const SOLO_STEPS: u64 = 4096;
const SOLO_WAVES: u64 = 256;

/// What the threads of a dispatch share.
struct Shared<'a, O> {
    machine: &'a Machine<'a>,
    observer: &'a (dyn Fn() -> Option<O> + Sync),
    threads: usize,
    max_steps: u64,
    quantum: u64,
    unclaimed: AtomicU64,
    fault: LowestFault,
}

struct Resident<O> {
    group: Workgroup,
    observer: Option<O>,
    /// The trace of its first round, until that has been run.
    trace_ref: Option<TraceRef>,
    /// A group stalls its thread only once.
    has_stalled: bool,
}

struct Worker<'a, O> {
    shared: &'a Shared<'a, O>,
    claimed: Range<u32>,
    traces: TraceCache<'a>,
    /// In order of turn.
    younger: VecDeque<Box<Resident<O>>>,
    /// Storage and observers that finished groups have left.
    spare: Vec<Box<Resident<O>>>,
    capacity: usize,
    /// Whether a turn since the last admission showed a sign of waiting.
    polled: bool,
    finished: u64,
    steps: u64,
    first_wave: Option<Wave>,
}

pub(crate) fn run<O: Observer + Send>(
    machine: &Machine,
    observer: &(dyn Fn() -> Option<O> + Sync),
) -> Result<(Outcome, Vec<O>)> {
    let dispatch = machine.dispatch();
    let shared = Shared {
        machine,
        observer,
        threads: dispatch.threads.clamp(1, machine.grid().group_count() as usize),
        max_steps: dispatch.max_steps,
        quantum: (dispatch.max_steps / 8).clamp(LEAST_QUANTUM, QUANTUM),
        unclaimed: AtomicU64::new(0),
        fault: LowestFault::default(),
    };
    let mut workers = start(&shared);
    while workers.iter().any(|worker| !worker.younger.is_empty()) {
        take_equal_turns(&shared, &mut workers);
        let waiting = Mutex::new(workers);
        let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).pop().expect("one for each thread");
        workers = thread_pool::run(shared.threads, || next().work());
    }
    let mut outcome = Outcome::default();
    let mut observers = Vec::new();
    let mut steps = 0;
    for worker in workers {
        steps += worker.steps;
        observers.extend(worker.spare.into_iter().filter_map(|resident| resident.observer));
        if let Some(wave) = &worker.first_wave {
            machine.launch().report_first_wave(wave, &mut outcome);
        }
    }
    outcome.wave_instructions = Some(steps);
    Ok((shared.fault.conclude(outcome)?, observers))
}

/// A small grid starts on the calling thread, and wakes no other if it is soon done.
fn start<'a, O: Observer + Send>(shared: &'a Shared<'a, O>) -> Vec<Worker<'a, O>> {
    let grid = shared.machine.grid();
    let waves = u64::from(grid.group_count()) * u64::from(grid.group_items()).div_ceil(WAVE_LANES as u64);
    if shared.threads == 1 || waves > SOLO_WAVES {
        return thread_pool::run(shared.threads, || Worker::new(shared).work());
    }
    let mut first = Worker::new(shared);
    if first.finish_quickly() {
        return vec![first];
    }
    let first = Mutex::new(Some(first));
    thread_pool::run(shared.threads, || {
        let begun = first.lock().unwrap_or_else(PoisonError::into_inner).take();
        begun.unwrap_or_else(|| Worker::new(shared)).work()
    })
}

/// Runs as many groups as the chip holds, in step, until those that stalled their threads have ended or seem endless.
fn take_equal_turns<O: Observer>(shared: &Shared<O>, workers: &mut [Worker<O>]) {
    let waves = u64::from(shared.machine.grid().group_items()).div_ceil(WAVE_LANES as u64);
    let resident = |workers: &[Worker<O>]| workers.iter().map(|worker| worker.younger.len() as u64).sum::<u64>();
    let mut fruitless_steps = 0;
    let mut quantum = QUANTUM;
    while fruitless_steps < EQUAL_TURN_STEPS
        && workers.iter().flat_map(|worker| &worker.younger).any(|resident| resident.has_stalled)
    {
        workers.iter_mut().for_each(|worker| worker.admit(usize::MAX));
        let groups = resident(workers);
        // Each group may wait for the next, so that only one finishes in a round.
        quantum = (shared.max_steps / (8 * groups)).clamp(LEAST_QUANTUM, quantum);
        for worker in workers.iter_mut() {
            worker.rotate_younger(usize::MAX, quantum);
        }
        fruitless_steps = if resident(workers) < groups { 0 } else { fruitless_steps + groups * waves * quantum };
    }
}

fn as_dyn<O: Observer>(observer: &mut Option<O>) -> MaybeObserver<'_, '_> {
    observer.as_mut().map(|observer| observer as _)
}

impl<'a, O: Observer> Worker<'a, O> {
    fn new(shared: &'a Shared<'a, O>) -> Self {
        Worker {
            shared,
            claimed: 0..0,
            traces: TraceCache::new(shared.machine, shared.threads),
            younger: VecDeque::new(),
            spare: Vec::new(),
            capacity: resident_groups(shared.machine.prepared()).div_ceil(shared.threads).max(2),
            polled: false,
            finished: 0,
            steps: 0,
            first_wave: None,
        }
    }

    /// Runs groups for as long as each ends in one turn and little has been done. Tells whether none is left.
    fn finish_quickly(&mut self) -> bool {
        while self.steps < SOLO_STEPS {
            let Some(mut resident) = self.start_next() else { return true };
            if self.take_turn(&mut resident, self.shared.quantum) {
                self.younger.push_front(resident);
                return false;
            }
            self.retire(resident);
        }
        false
    }

    fn work(mut self) -> Self {
        while let Some(mut oldest) = self.take_oldest() {
            let mut turns = 0u32;
            let mut rotated = 0;
            while self.take_turn(&mut oldest, self.shared.quantum) {
                if !oldest.has_stalled && oldest.group.waves.iter().any(|wave| wave.steps > self.shared.max_steps / 2) {
                    oldest.has_stalled = true;
                    self.younger.push_front(oldest);
                    return self;
                }
                turns = turns.wrapping_add(1);
                rotated += self.rotate_younger(YOUNGER_TURNS, self.shared.quantum);
                if rotated >= self.younger.len() && std::mem::take(&mut self.polled) {
                    rotated = 0;
                    self.admit(self.younger.len() + 1);
                } else if turns.is_multiple_of(PATIENCE) {
                    self.admit(1);
                }
            }
            self.retire(oldest);
            self.replay_whole_groups();
        }
        self
    }

    /// Taking turns would be much of the cost of a short kernel.
    fn replay_whole_groups(&mut self) {
        let first = self.claimed.start;
        let is_free = self.younger.is_empty() && !self.shared.fault.cancels(first);
        let Some(storage) = self.spare.last_mut().filter(|_| is_free) else { return };
        let (steps, fault) = self.traces.run_whole_groups(&mut self.claimed, &mut storage.group);
        self.steps += steps;
        self.finished += u64::from(self.claimed.start - first);
        if let Some(fault) = fault {
            self.shared.fault.report(self.claimed.start, *fault);
            self.claimed.start += 1;
        }
    }

    fn take_oldest(&mut self) -> Option<Box<Resident<O>>> {
        match (0..self.younger.len()).min_by_key(|&place| self.younger[place].group.index) {
            Some(place) => self.younger.remove(place),
            None => self.start_next(),
        }
    }

    /// Tells how many turns were taken.
    fn rotate_younger(&mut self, most_turns: usize, quantum: u64) -> usize {
        let turns = self.younger.len().min(most_turns);
        for _ in 0..turns {
            let Some(mut resident) = self.younger.pop_front() else { break };
            if self.take_turn(&mut resident, quantum) {
                self.younger.push_back(resident)
            } else {
                self.retire(resident)
            }
        }
        turns
    }

    fn admit(&mut self, count: usize) {
        for _ in 0..count {
            // No other thread can start what this one has claimed.
            if self.younger.len() >= self.capacity && self.claimed.is_empty() {
                return;
            }
            let Some(resident) = self.start_next() else {
                // What it waits for is on another thread, which may be waiting for this core.
                return std::thread::yield_now();
            };
            self.younger.push_front(resident);
        }
    }

    /// Batches shrink towards the end of the grid, so that the threads finish together.
    fn claim(&mut self) {
        let Shared { machine, unclaimed, threads, .. } = self.shared;
        machine.dispatch().progress.add_finished_groups(std::mem::take(&mut self.finished));
        let groups = u64::from(machine.grid().group_count());
        let left = groups.saturating_sub(unclaimed.load(Ordering::Relaxed));
        let batch = (left / (32 * *threads as u64)).clamp(1, MAX_BATCH);
        let first = unclaimed.fetch_add(batch, Ordering::Relaxed);
        self.claimed = first.min(groups) as u32..(first + batch).min(groups) as u32;
    }

    fn start_next(&mut self) -> Option<Box<Resident<O>>> {
        if self.claimed.is_empty() {
            self.claim();
        }
        let Shared { machine, fault, observer, .. } = self.shared;
        let index = self.claimed.next().filter(|&index| !fault.cancels(index))?;
        let fresh = || {
            Box::new(Resident {
                group: machine.empty_group(),
                observer: observer(),
                trace_ref: None,
                has_stalled: false,
            })
        };
        let mut resident = self.spare.pop().unwrap_or_else(fresh);
        resident.has_stalled = false;
        resident.trace_ref = if resident.observer.is_none() { self.traces.find(index) } else { None };
        match resident.trace_ref {
            Some(trace_ref) => machine.recycle_group(&mut resident.group, index, trace_ref.waves),
            None => machine.restart_group(&mut resident.group, index, as_dyn(&mut resident.observer)),
        }
        Some(resident)
    }

    /// Runs a group until one of its wavefronts has had a quantum. Tells whether it has more to do.
    fn take_turn(&mut self, resident: &mut Resident<O>, quantum: u64) -> bool {
        let Resident { group, observer, trace_ref, .. } = resident;
        let Shared { machine, fault, .. } = self.shared;
        fault.heed(&machine.dispatch().progress);
        if observer.as_ref().is_some_and(O::abandons_run) {
            fault.cancel_all();
        }
        if fault.cancels(group.index) {
            return false;
        }
        let mut longest = 0;
        while longest < quantum {
            let round = match trace_ref.take() {
                Some(trace_ref) => self.traces.run_round(trace_ref, group, quantum),
                None => machine.run_round(group, quantum, as_dyn(observer)),
            };
            match round {
                Ok(round) => {
                    longest += round.longest;
                    self.polled |= round.polled;
                }
                Err(cause) => {
                    fault.report(group.index, *cause);
                    return false;
                }
            }
            if !machine.release_barrier(group, as_dyn(observer)) && group.has_ended() {
                machine.end_group(group, as_dyn(observer));
                self.finished += 1;
                return false;
            }
        }
        true
    }

    fn retire(&mut self, resident: Box<Resident<O>>) {
        self.steps += resident.group.steps();
        if resident.group.index == 0 {
            self.first_wave = resident.group.waves.first().filter(|wave| wave.state == WaveState::Ended).cloned();
        }
        self.spare.push(resident);
    }
}
