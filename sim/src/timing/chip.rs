//! The whole chip, in parts that share no timing state, so that threads can run them in any order.
//!
//! A part is one compute unit, or all those that share an L2. The units of a part take turns on one thread, and are
//! kept within a short time of each other. If the kernel can learn what another workgroup has done, the whole chip is
//! one part, so that a spin-wait ends, and takes the same cycles in every run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use gcnsim_isa::{Flow, Result, SyncRole};
use gcnsim_launch::Outcome;

use super::backing::Backing;
use super::costs::Effect;
use super::record::Recorder;
use super::unit::ComputeUnit;
use super::{Model, Timing};
use crate::engine::launch::Launch;
use crate::engine::lowest_fault::LowestFault;
use crate::engine::machine::Machine;
use crate::host::thread_pool;
use crate::state::observer::Observer;

/// Turns between looks at the other units' faults.
const SLICE: u32 = 1 << 14;
/// The cycles by which a unit may lead the others.
const WINDOW: u64 = 1024;
/// The same where they share an L2. A line that the leader asks for comes this much too late for the others, at worst.
const SHARING_WINDOW: u64 = 128;
/// After this many instructions in which no workgroup ends, the oldest unit runs as many more by itself, so that an
/// endless wait meets its step limit without every resident wavefront having to come as far.
const PATIENCE: u64 = 1 << 26;

/// What one thread has run.
struct Worker<'a, R, O> {
    machine: &'a Machine<'a>,
    model: &'a Model,
    fault: &'a LowestFault,
    recorder: R,
    observer: Option<O>,
    timing: Timing,
    outcome: Outcome,
    steps: u64,
}

/// A finished run, with the recorders and observers of its threads.
pub struct Run<R, O> {
    pub outcome: Outcome,
    pub timing: Timing,
    pub recorders: Vec<R>,
    pub observers: Vec<O>,
}

impl Model {
    /// Runs the whole dispatch. Each thread has one recorder, and may have an observer, which sees workgroups
    /// interleaved.
    pub fn run<R: Recorder + Send, O: Observer + Send>(
        &self,
        machine: &Machine,
        recorder: impl Fn() -> R + Sync,
        observer: impl Fn() -> Option<O> + Sync,
    ) -> Result<Run<R, O>> {
        let fault = LowestFault::default();
        let unclaimed = AtomicU32::new(0);
        let parts = if self.listens_to_other_groups(machine.launch()) { 1 } else { self.busy_l2s() };
        let threads = machine.dispatch().threads.clamp(1, parts as usize);
        let workers = thread_pool::run(threads, || {
            let timing = Timing::new(self);
            let outcome = Outcome::default();
            let recorder = recorder();
            let observer = observer();
            let mut worker =
                Worker { machine, model: self, fault: &fault, recorder, observer, timing, outcome, steps: 0 };
            worker.run_parts(parts, &unclaimed);
            (worker.outcome, worker.steps, worker.timing, worker.recorder, worker.observer)
        });
        let mut run =
            Run { outcome: Outcome::default(), timing: Timing::new(self), recorders: vec![], observers: vec![] };
        for (outcome, steps, timing, recorder, observer) in workers {
            *run.outcome.wave_instructions.get_or_insert(0) += steps;
            run.outcome.registers.extend(outcome.registers);
            run.outcome.exports.extend(outcome.exports);
            run.timing.add_beside(timing.cycles, timing.lds, timing.traffic);
            run.recorders.push(recorder);
            run.observers.extend(observer);
        }
        self.sample.iter().for_each(|sample| sample.extend(&mut run.timing));
        run.outcome = fault.conclude(run.outcome)?;
        Ok(run)
    }

    /// Unit `u` uses number `u % busy_l2s`.
    pub(super) fn busy_l2s(&self) -> u32 {
        if self.parameters.shared_l2s == 0 { self.busy_units } else { self.parameters.shared_l2s.min(self.busy_units) }
    }

    /// Whether the kernel can reach an instruction that lets it see another compute unit's writes.
    pub(super) fn listens_to_other_groups(&self, launch: &Launch) -> bool {
        let program = launch.program();
        let is_listener = |index: u32| {
            self.costs[index as usize].effect != Effect::None
                && program.get(index).is_some_and(|decoded| decoded.instruction.sync_role() == Some(SyncRole::Listen))
        };
        let mut seen = vec![false; program.positions()];
        let mut open: Vec<u32> = program.position_of(launch.prepared().entry).into_iter().collect();
        while let Some(index) = open.pop() {
            if std::mem::replace(&mut seen[index as usize], true) {
                continue;
            }
            let Some(decoded) = program.get(index) else { continue };
            let node = &program.nodes[index as usize];
            let flow = decoded.instruction.info().flow;
            if decoded.instruction.branch_target(decoded.pc).is_some() {
                open.push(node.target);
            } else if !matches!(flow, Flow::Next | Flow::End) {
                return (0..program.positions() as u32).any(is_listener);
            } else if is_listener(index) {
                return true;
            }
            open.extend((flow != Flow::End).then_some(node.next));
        }
        false
    }
}

impl<R: Recorder, O: Observer> Worker<'_, R, O> {
    fn start(&mut self, index: u32) -> (u32, ComputeUnit) {
        (index, ComputeUnit::new(self.machine, self.model, index, self.observer.as_mut().map(|observer| observer as _)))
    }

    fn run_parts(&mut self, parts: u32, unclaimed: &AtomicU32) {
        let indices = std::iter::repeat_with(|| unclaimed.fetch_add(1, Ordering::Relaxed));
        let fault = self.fault;
        for part in indices.take_while(|&part| part < parts && !fault.cancels(part)) {
            let mut units: Vec<_> =
                (part..self.model.busy_units).step_by(parts as usize).map(|it| self.start(it)).collect();
            match &mut units[..] {
                [only] => {
                    while only.1.next().is_some() {
                        self.run_slice(only, u64::MAX);
                    }
                }
                several => self.run_in_step(several),
            }
            units.iter().for_each(|(_, unit)| self.finish(unit));
        }
    }

    fn run_in_step(&mut self, units: &mut [(u32, ComputeUnit)]) {
        let l2s = self.model.busy_l2s();
        let is_shared = l2s < self.model.busy_units;
        let mut backings: BTreeMap<u32, Backing> = BTreeMap::new();
        for (index, _) in units.iter().filter(|_| is_shared) {
            let die = || (index % l2s..self.model.busy_units).step_by(l2s as usize);
            let timed = || die().filter(|&unit| self.model.end_of_share(unit, u32::MAX) > 0).count() as u64;
            let backing = || Backing::of_die(&self.model.parameters, l2s, timed(), die().count() as u64);
            backings.entry(index % l2s).or_insert_with(backing);
        }
        let mut fruitless = 0;
        while let Some(now) = units.iter().filter_map(|(_, unit)| unit.next()).map(|turn| turn.cycle).min() {
            backings.values_mut().for_each(|backing| backing.forget_before(now));
            let until = now + if is_shared { SHARING_WINDOW } else { WINDOW };
            for unit in units.iter_mut() {
                let (steps, finished) = self.run_slice_on(backings.get_mut(&(unit.0 % l2s)), unit, until);
                fruitless = if finished > 0 { 0 } else { fruitless + steps };
            }
            if fruitless > PATIENCE
                && let Some(oldest) = units.iter_mut().find(|(_, unit)| unit.next().is_some())
            {
                let until = oldest.1.steps() + std::mem::take(&mut fruitless);
                while oldest.1.next().is_some() && oldest.1.steps() < until {
                    self.run_slice_on(backings.get_mut(&(oldest.0 % l2s)), oldest, u64::MAX);
                }
            }
        }
    }

    /// Lends the unit a shared L2 in place of its own.
    fn run_slice_on(&mut self, shared: Option<&mut Backing>, unit: &mut (u32, ComputeUnit), until: u64) -> (u64, u64) {
        let Some(shared) = shared else { return self.run_slice(unit, until) };
        std::mem::swap(shared, unit.1.backing());
        let progress = self.run_slice(unit, until);
        std::mem::swap(shared, unit.1.backing());
        progress
    }

    /// Tells how many instructions it executed, and how many workgroups ended.
    fn run_slice(&mut self, (index, unit): &mut (u32, ComputeUnit), until: u64) -> (u64, u64) {
        let before = (unit.steps(), unit.finished_groups());
        self.recorder.enter_unit(*index);
        let observer = self.observer.as_mut().map(|observer| observer as _);
        if let Err((group, fault)) = unit.run(self.machine, self.model, (until, SLICE), &mut self.recorder, observer) {
            self.fault.report(group, *fault);
        }
        self.fault.heed(&self.machine.dispatch().progress);
        unit.cancel_from(self.fault.group());
        let finished = unit.finished_groups() - before.1;
        self.machine.dispatch().progress.add_finished_groups(finished);
        (unit.steps() - before.0, finished)
    }

    fn finish(&mut self, unit: &ComputeUnit) {
        self.steps += unit.steps();
        self.timing.add_beside(unit.cycle(), unit.lds_totals(), unit.traffic());
        if let Some(wave) = unit.first_wave() {
            self.machine.launch().report_first_wave(wave, &mut self.outcome);
        }
    }
}
