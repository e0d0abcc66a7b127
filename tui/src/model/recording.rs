//! A run that can go back and forth. Time counts the instructions executed.
//!
//! All that is recorded is what the user did and when. Any earlier state is a checkpoint plus a replay. The state at a
//! time includes the events of that time, and an event in the past discards the future.
//!
//! The checks cannot go back, so they see each instruction once, when the run first reaches it. If that future is
//! discarded they start again, and catch up before the run goes on.

use std::ops::ControlFlow;

use gcnsim_isa::Result;
use gcnsim_launch::{AddressSpace, Buffer, Dispatch, Finding};
use gcnsim_sim::checks::{self, LiveChecks};
use gcnsim_sim::{AccessKind, Decoded, Device, Fault, Launch, Machine, MemoryAccess, Observer, Space, Step, View};

use super::checkpoints::Checkpoints;
use super::pages::{Journal, PAGE_BYTES};
use super::place::Edit;
use super::run_state::{Checks, Policy, RunState, WaveId};

/// Instructions between calls of a [`OnProgress`].
const PROGRESS_INTERVAL: u64 = 2048;

/// Hears of a long operation, with the time that it has reached, and may cut it short.
pub type OnProgress<'a> = &'a mut dyn FnMut(u64) -> ControlFlow<()>;

#[derive(Clone, Debug)]
pub enum Event {
    Policy(Policy),
    StartGroup(u32),
    Edit(Edit),
}

/// Follows the run, and says where to stop.
#[allow(unused_variables)]
pub trait Monitor {
    /// Whether to stop in this state, before its next instruction.
    fn before(&mut self, machine: &Machine, state: &RunState) -> bool {
        false
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {}

    /// Sees the wavefront that has just executed an instruction.
    fn executed(&mut self, view: &View) {}

    /// Whether to stop now that this wavefront has executed this instruction.
    fn after(&mut self, state: &RunState, wave: WaveId, decoded: &Decoded) -> bool {
        false
    }
}

impl Monitor for () {}

#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// The time asked for has come.
    Reached,
    Monitor,
    Ended,
    /// The next instruction cannot be executed.
    Fault(Box<Fault>),
    /// The checks have found something new in the last instruction.
    Found,
    Interrupted,
}

/// A finding, with the time just before the instruction that gave it away.
#[derive(Clone, Debug)]
pub struct Found {
    pub time: u64,
    pub finding: Finding,
}

pub struct Recording {
    pub launches: Vec<Launch>,
    pub buffers: AddressSpace,
    pub journal: Journal,
    tape: Tape,
    options: checks::Options,
}

/// The part of a recording that changes while a [`Machine`] borrows the rest.
struct Tape {
    state: RunState,
    events: Vec<(u64, Event)>,
    applied: usize,
    checkpoints: Checkpoints,
    /// The latest time that the run has reached.
    frontier: u64,
    dispatches: usize,
    checks: LiveChecks,
    checks_dispatch: usize,
    /// The checks have seen the instructions before this time, and these many events.
    checked: (u64, usize),
    /// When each finding of `checks` was made.
    found_at: Vec<u64>,
    earlier_findings: Vec<Found>,
}

/// Passes what an instruction does on to all who follow it.
struct Probe<'a, M> {
    journal: &'a mut Journal,
    monitor: &'a mut M,
    checks: Option<&'a mut (dyn Observer + 'static)>,
}

impl<M: Monitor> Observer for Probe<'_, M> {
    fn before(&mut self, view: &View) {
        self.checks.iter_mut().for_each(|checks| checks.before(view));
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        self.checks.iter_mut().for_each(|checks| checks.access(view, access));
        self.monitor.access(view, access);
        if access.kind != AccessKind::Read && matches!(access.space, Space::Global | Space::Scalar) {
            let mut last = None;
            for address in gcnsim_sim::lanes_of(access.lanes).map(|lane| access.address(lane)) {
                for page in [address, address.wrapping_add(u64::from(access.bytes) - 1)].map(|at| at - at % PAGE_BYTES)
                {
                    if last.replace(page) != Some(page) {
                        self.journal.touch(view.environment.memory(), page);
                    }
                }
            }
        }
    }

    fn after(&mut self, view: &View) {
        self.checks.iter_mut().for_each(|checks| checks.after(view));
        self.monitor.executed(view);
    }
}

impl Recording {
    /// There must be a dispatch. History is kept under `cap` bytes, as far as the state's own size allows.
    pub fn new(
        device: &Device,
        dispatches: &[Dispatch],
        mut buffers: AddressSpace,
        options: checks::Options,
        cap: usize,
    ) -> Result<Self> {
        let launches = dispatches.iter().map(|dispatch| device.launch(dispatch, &buffers, &options.run));
        let launches = launches.collect::<Result<Vec<_>>>()?;
        let mut journal = Journal::new(&buffers);
        let mut tape = Tape {
            state: RunState::new(0, 0),
            events: Vec::new(),
            applied: 0,
            checkpoints: Checkpoints::new(cap),
            frontier: 0,
            checks: LiveChecks::new(device.program(), &options),
            dispatches: launches.len(),
            checks_dispatch: 0,
            checked: (0, 0),
            found_at: Vec::new(),
            earlier_findings: Vec::new(),
        };
        let machine = launches[0].attach(&mut buffers);
        tape.state.turn_to_next_group(&machine, false, &mut Some(&mut tape.checks));
        tape.checkpoints.pass(&machine, &tape.state, 0, &mut journal);
        Ok(Recording { launches, buffers, journal, tape, options })
    }

    pub fn state(&self) -> &RunState {
        &self.tape.state
    }

    pub fn launch(&self) -> &Launch {
        &self.launches[self.tape.state.dispatch]
    }

    /// The machine, for looking at. A change made through it would be lost to history.
    pub fn inspect<T>(&mut self, look: impl FnOnce(&Machine, &RunState) -> T) -> T {
        look(&self.launches[self.tape.state.dispatch].attach(&mut self.buffers), &self.tape.state)
    }

    pub fn frontier(&self) -> u64 {
        self.tape.frontier
    }

    /// Those that have happened by now.
    pub fn events(&self) -> &[(u64, Event)] {
        &self.tape.events[..self.tape.applied]
    }

    pub fn history_bytes(&self) -> usize {
        self.tape.checkpoints.bytes() + self.journal.bytes() + size_of_val(&self.tape.events[..])
    }

    /// All that the checks have found, in order of time, also after the present.
    pub fn findings(&self) -> Vec<Found> {
        let launch = &self.launches[self.tape.checks_dispatch];
        [self.tape.earlier_findings.clone(), self.tape.own_findings(launch, &self.buffers)].concat()
    }

    /// Makes something happen now, in place of the recorded future.
    pub fn record(&mut self, event: Event) {
        let tape = &mut self.tape;
        let time = tape.state.time;
        tape.events.truncate(tape.applied);
        tape.checkpoints.drop_future();
        tape.frontier = time;
        tape.events.push((time, event));
        if tape.checked > (time, tape.applied) {
            self.restart_checks();
        }
        self.tape.apply_events(&self.launches[self.tape.state.dispatch].attach(&mut self.buffers), &mut self.journal);
    }

    /// Goes back to the start, and forgets all that has happened.
    pub fn erase(&mut self) {
        self.tape.events.clear();
        self.restore(0);
        self.tape.checkpoints.drop_future();
        self.tape.frontier = 0;
        self.restart_checks();
    }

    fn restart_checks(&mut self) {
        let tape = &mut self.tape;
        tape.checks = LiveChecks::new(self.launches[0].program(), &self.options);
        (tape.checks_dispatch, tape.checked, tape.found_at, tape.earlier_findings) = Default::default();
        RunState::new(0, 0).turn_to_next_group(
            &self.launches[0].attach(&mut self.buffers),
            false,
            &mut Some(&mut tape.checks),
        );
    }

    /// The start of the stretch between checkpoints that ends at `time`, which is not 0.
    pub fn stretch_before(&self, time: u64) -> u64 {
        self.tape.checkpoints.time_before(time - 1)
    }

    /// Goes to a time up to the frontier. It costs at most a replay from one checkpoint to the next.
    pub fn seek(&mut self, time: u64) {
        if !(self.tape.checkpoints.time_before(time)..=time).contains(&self.tape.state.time) {
            self.restore(time);
        }
        while self.play(time, &mut (), &mut |_| ControlFlow::Continue(())) == Halt::Found {}
    }

    fn restore(&mut self, time: u64) {
        let tape = &mut self.tape;
        let machine = self.launches[0].attach(&mut self.buffers);
        let shared;
        (tape.state, shared, tape.applied) = tape.checkpoints.restore(time, &machine, &mut self.journal);
        self.launches[tape.state.dispatch].restore(shared);
        tape.apply_events(&self.launches[tape.state.dispatch].attach(&mut self.buffers), &mut self.journal);
    }

    /// Lets the checks see the run up to the present. False if that was interrupted.
    pub fn catch_up(&mut self, on_progress: OnProgress) -> bool {
        let now = (self.tape.state.time, self.tape.applied);
        if self.tape.checked < now {
            self.restore(self.tape.checked.0);
            while self.play(now.0, &mut (), on_progress) == Halt::Found {}
            self.seek(now.0);
        }
        self.tape.checked >= now
    }

    /// Runs forwards, through the recorded future and then beyond it.
    pub fn play(&mut self, until: u64, monitor: &mut impl Monitor, on_progress: OnProgress) -> Halt {
        loop {
            let machine = self.launches[self.tape.state.dispatch].attach(&mut self.buffers);
            let halt = self.tape.play(&machine, &mut self.journal, until, monitor, on_progress);
            let moved_on = self.start_next_dispatch();
            match halt {
                Halt::Ended if moved_on => {}
                Halt::Fault(_) => {
                    // Some lanes of the instruction may have had their effect.
                    let now = self.tape.state.time;
                    self.restore(now);
                    self.seek(now);
                    return halt;
                }
                _ => return halt,
            }
        }
    }

    /// Starts the next dispatch if the present one has ended, and tells whether it did.
    fn start_next_dispatch(&mut self) -> bool {
        let index = self.tape.state.dispatch + 1;
        let tape = &mut self.tape;
        if tape.state.next().is_some() {
            return false;
        }
        let Some(launch) = self.launches.get(index) else { return false };
        let time = tape.state.time;
        let is_new = tape.checked == (time, tape.applied) && tape.checks_dispatch < index;
        if is_new {
            let findings = tape.own_findings(&self.launches[index - 1], &self.buffers);
            tape.earlier_findings.extend(findings);
            tape.checks = LiveChecks::new(launch.program(), &self.options);
            tape.checks_dispatch = index;
            tape.found_at.clear();
        }
        launch.clear_gds();
        let machine = launch.attach(&mut self.buffers);
        tape.state = RunState::new(time, index);
        tape.state.turn_to_next_group(&machine, false, &mut is_new.then_some(&mut tape.checks));
        tape.apply_events(&machine, &mut self.journal);
        true
    }
}

impl Tape {
    fn own_findings(&self, launch: &Launch, buffers: &[Buffer]) -> Vec<Found> {
        let findings = self.checks.findings(launch, buffers).into_iter();
        findings.map(|(ordinal, finding)| Found { time: self.found_at[ordinal], finding }).collect()
    }

    fn apply_events(&mut self, machine: &Machine, journal: &mut Journal) {
        while let Some((_, event)) = self.events.get(self.applied).filter(|(time, _)| *time == self.state.time) {
            let is_new = self.checked == (self.state.time, self.applied);
            match event {
                Event::Policy(policy) => self.state.set_policy(*policy),
                Event::StartGroup(index) => {
                    self.state.start_group(machine, *index, &mut is_new.then_some(&mut self.checks))
                }
                Event::Edit(edit) => edit.apply(machine, &mut self.state, journal),
            }
            self.applied += 1;
            self.checked.1 += usize::from(is_new);
        }
    }

    /// Plays within one dispatch.
    fn play(
        &mut self,
        machine: &Machine,
        journal: &mut Journal,
        until: u64,
        monitor: &mut impl Monitor,
        on_progress: OnProgress,
    ) -> Halt {
        let is_last = self.state.dispatch + 1 == self.dispatches;
        loop {
            let time = self.state.time;
            let Some(wave) = self.state.next() else { return Halt::Ended };
            let id = WaveId::of(wave);
            let decoded = machine.next_instruction(wave);
            if time >= self.checkpoints.due() {
                self.checkpoints.pass(machine, &self.state, self.applied, journal);
            }
            if time >= until {
                return Halt::Reached;
            } else if monitor.before(machine, &self.state) {
                return Halt::Monitor;
            } else if time % PROGRESS_INTERVAL == PROGRESS_INTERVAL - 1 && on_progress(time).is_break() {
                return Halt::Interrupted;
            }
            let is_new = self.checked == (time, self.applied);
            let mut checks: Checks = is_new.then_some(&mut self.checks);
            let mut probe = Probe { journal, monitor, checks: checks.as_mut().map(|checks| checks.observer(id.group)) };
            let step =
                self.state.group_mut(id.group).map(|group| machine.step(group, id.wave as usize, Some(&mut probe)));
            let decoded = match (step, decoded) {
                (Some(Step::Fault(fault)), _) => {
                    self.note_findings(time);
                    return Halt::Fault(fault);
                }
                (_, Some(decoded)) => decoded,
                (_, None) => return Halt::Ended,
            };
            self.state.follow_calls(id, decoded);
            self.state.retire(machine, decoded, &mut checks);
            self.frontier = self.frontier.max(time + 1);
            self.checked.0 += u64::from(is_new);
            let is_finding = is_new && self.note_findings(time);
            if is_last || self.state.next().is_some() {
                self.apply_events(machine, journal);
            }
            if monitor.after(&self.state, id, decoded) {
                return Halt::Monitor;
            } else if is_finding {
                return Halt::Found;
            }
        }
    }

    /// Tells whether there are new ones.
    fn note_findings(&mut self, time: u64) -> bool {
        let known = self.found_at.len();
        self.found_at.resize(self.checks.discoveries(), time);
        self.found_at.len() > known
    }
}
