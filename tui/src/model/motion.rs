//! Moving through the run: forwards to a goal, and backwards by replaying one stretch between checkpoints at a time.

use std::ops::ControlFlow;

use gcnsim_isa::{Diagnostic, Op, Result, WAVE_LANES};
use gcnsim_launch::FindingKind;
use gcnsim_sim::{Decoded, Fault, Machine, MemoryAccess, View, WaveState};

use super::goal::{Goal, GoalMonitor};
use super::recording::{Event, Halt, Monitor, OnProgress, Recording};
use super::run_state::{Policy, RunState, WaveId};
use super::stops::{Cause, Hit, Stop, StopMonitor, Trigger};
use super::{Debugger, Place};

/// The most instructions that the checks run ahead.
const LOOKAHEAD: u64 = 1 << 18;

/// Why a command stopped where it did.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrival {
    Goal,
    Hit(Hit),
    /// An index in [`Debugger::findings`].
    Finding(usize),
    Fault(Fault),
    Start,
    End,
    Interrupted,
}

/// Who last wrote a place.
#[derive(Clone, Debug, PartialEq)]
pub enum Writer {
    /// With the time just after the instruction.
    Wave {
        time: u64,
        wave: WaveId,
        pc: u64,
        lanes: u64,
    },
    User {
        time: u64,
    },
    Nobody,
}

/// Goes through a stretch without stopping, and remembers the last hit before `limit`.
struct LastHitMonitor<'a> {
    stop_monitor: StopMonitor<'a>,
    limit: u64,
    last: Option<Hit>,
}

impl LastHitMonitor<'_> {
    fn note(&mut self) -> bool {
        self.last = self.stop_monitor.hit.take().filter(|hit| hit.time < self.limit).or(self.last.take());
        false
    }
}

impl Monitor for LastHitMonitor<'_> {
    fn before(&mut self, machine: &Machine, state: &RunState) -> bool {
        self.stop_monitor.before(machine, state) && self.note()
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        self.stop_monitor.access(view, access);
    }

    fn executed(&mut self, view: &View) {
        self.stop_monitor.executed(view);
    }

    fn after(&mut self, state: &RunState, wave: WaveId, decoded: &Decoded) -> bool {
        self.stop_monitor.after(state, wave, decoded) && self.note()
    }
}

/// Remembers the last time at which a test of the state held.
struct Latest<F> {
    test: F,
    time: Option<u64>,
}

impl<F: Fn(&RunState) -> bool> Monitor for Latest<F> {
    fn before(&mut self, _: &Machine, state: &RunState) -> bool {
        if (self.test)(state) {
            self.time = Some(state.time);
        }
        false
    }
}

/// Stops when a workgroup's barrier opens, or it ends.
struct PhaseEnd(u32);

impl Monitor for PhaseEnd {
    fn after(&mut self, state: &RunState, wave: WaveId, decoded: &Decoded) -> bool {
        let has_opened = || state.wave(wave).is_some_and(|wave| wave.state() == WaveState::Running);
        state.group(self.0).is_none_or(|group| group.has_ended())
            || wave.group == self.0 && decoded.instruction.op == Op::SBarrier && has_opened()
    }
}

/// Replays the past from the present back to `earliest`, a stretch at a time, until the monitor `has_found` something.
/// The run is left anywhere.
fn search_back<M: Monitor>(
    recording: &mut Recording,
    earliest: u64,
    monitor: &mut M,
    has_found: impl Fn(&M) -> bool,
    on_progress: OnProgress,
) -> ControlFlow<()> {
    let mut end = recording.state().time;
    while end > earliest && !has_found(monitor) {
        let start = recording.stretch_before(end);
        recording.seek(start);
        loop {
            match recording.play(end, monitor, on_progress) {
                Halt::Found => {}
                Halt::Interrupted => return ControlFlow::Break(()),
                _ => break,
            }
        }
        end = start;
    }
    ControlFlow::Continue(())
}

impl Debugger {
    fn seek(&mut self, time: u64, wave: Option<WaveId>) {
        self.recording.seek(time);
        self.focus(wave.unwrap_or(self.state().turn()));
    }

    fn focus(&mut self, wave: WaveId) {
        self.selected = if self.state().wave(wave).is_some() { wave } else { self.state().turn() };
    }

    /// Goes to a time that the run has reached before, and selects the wavefront that runs next.
    pub fn travel(&mut self, time: u64) -> Result<()> {
        if time > self.frontier() {
            return Err(Diagnostic::new(format!("the run has only come as far as time {}", self.frontier())));
        }
        self.seek(time, None);
        Ok(())
    }

    /// Starts afresh, with the same breakpoints and watchpoints.
    pub fn restart(&mut self) {
        self.recording.erase();
        (self.selected, self.departures, self.fault) = Default::default();
    }

    /// Selects a wavefront. Its workgroup starts if it has not; if it is gone, the run goes back to just before it ended.
    pub fn select(&mut self, id: WaveId, on_progress: OnProgress) -> Result<Arrival> {
        let grid = self.launch().prepared().grid;
        if id.group >= grid.group_count() {
            let message = format!("there is no workgroup {}: they run from 0 to {}", id.group, grid.group_count() - 1);
            return Err(Diagnostic::new(message));
        }
        let waves = grid.group_size(grid.group_id(id.group)).iter().product::<u32>().div_ceil(WAVE_LANES as u32);
        if id.wave >= waves {
            return Err(Diagnostic::new(format!("there is no wavefront {id}: the last is {}.{}", id.group, waves - 1)));
        }
        if !self.state().has_started(id.group) {
            self.record(Event::StartGroup(id.group));
        } else if self.state().group(id.group).is_none() {
            let dispatch = self.state().dispatch;
            let is_running = |state: &RunState| state.dispatch == dispatch && state.turn().group == id.group;
            if self.rewind_to(is_running, on_progress).is_none() {
                return Ok(Arrival::Interrupted);
            }
        }
        self.focus(id);
        Ok(Arrival::Goal)
    }

    /// Goes back to the last time at which `test` held, and gives that. If interrupted, it stays where it is.
    fn rewind_to(&mut self, test: impl Fn(&RunState) -> bool, on_progress: OnProgress) -> Option<u64> {
        let now = self.state().time;
        let mut latest = Latest { test, time: None };
        let search = search_back(&mut self.recording, 0, &mut latest, |latest| latest.time.is_some(), on_progress);
        let time = search.continue_value().map(|()| latest.time.unwrap_or(0));
        self.seek(time.unwrap_or(now), Some(self.selected));
        time
    }

    /// Runs to a goal, or to a breakpoint or watchpoint on the way if it `heeds_stops`.
    pub fn run(&mut self, goal: Goal, heeds_stops: bool, on_progress: OnProgress) -> Result<Arrival> {
        let id = self.selected;
        let start = self.state().time;
        if goal.is_personal() && self.wave().state() == WaveState::Ended
            || matches!(goal, Goal::Rounds(_)) && self.group().has_ended()
        {
            return Ok(Arrival::Goal);
        } else if matches!(goal, Goal::Lines { .. }) && self.code.object.source_files().is_empty() {
            return Err(Diagnostic::new("the program has no line table").help("`step` goes by instructions"));
        }
        let object = self.code.object.clone();
        let stops = if heeds_stops { self.stops.clone() } else { Vec::new() };
        let policy = goal.policy(id);
        let names = self.names.clone();
        let mut goal_monitor =
            GoalMonitor::new(goal, StopMonitor::new(&stops, &names, self.lane), &object, self.state(), id);
        let stays = self.state().turn() == id;
        self.departures.insert(start);
        let arrival = loop {
            // The findings that the checks have made already do not come again as the run passes them.
            let is_ahead = |time: u64| time > start || time == start && !stays;
            let due = (goal_monitor.goal == Goal::Finding).then(|| self.recording.findings()).into_iter().flatten();
            let due = due.enumerate().find(|(_, found)| is_ahead(found.time)).map(|(index, found)| (index, found.time));
            if let Some((index, time)) = due.filter(|&(_, time)| time <= self.state().time) {
                self.seek(time, None);
                return Ok(Arrival::Finding(index));
            }
            let until = self.steer(policy).min(due.map_or(u64::MAX, |(_, time)| time));
            if !self.recording.catch_up(on_progress) {
                break Arrival::Interrupted;
            }
            match self.recording.play(until, &mut goal_monitor, on_progress) {
                Halt::Found if goal_monitor.goal == Goal::Finding => self.look_for_race(goal_monitor.last_group),
                Halt::Reached | Halt::Found => {}
                Halt::Monitor => break goal_monitor.stop_monitor.hit.take().map_or(Arrival::Goal, Arrival::Hit),
                Halt::Ended => break Arrival::End,
                Halt::Interrupted => break Arrival::Interrupted,
                Halt::Fault(fault) => {
                    self.fault = Some((self.state().time, (*fault).clone()));
                    break Arrival::Fault(*fault);
                }
            }
        };
        match (&arrival, &goal_monitor.goal) {
            (Arrival::Hit(hit), _) => self.show_hit(hit),
            (Arrival::Goal, &Goal::Instruction(number))
                if self.state().wave(id).is_none_or(|wave| wave.steps() > number) =>
            {
                self.seek(self.state().time - 1, Some(id));
            }
            (Arrival::Goal, Goal::Conflict) => self.seek(self.state().time - 1, None),
            (Arrival::Goal, Goal::Dispatch(_)) | (Arrival::Fault(_), _) => self.focus(self.state().turn()),
            (Arrival::Interrupted, goal) if !goal.is_personal() => self.focus(self.state().turn()),
            _ => self.focus(id),
        }
        Ok(arrival)
    }

    /// A read of unwritten LDS may turn out to race with a later write, which is the better finding. So the checks
    /// see the workgroup up to its next barrier before the run stops at one.
    fn look_for_race(&mut self, group: u32) {
        let now = self.state().time;
        if self.recording.findings().last().is_some_and(|found| found.finding.kind == FindingKind::LdsUninitialized) {
            let until = now + LOOKAHEAD;
            let on_progress = &mut |_| ControlFlow::Continue(());
            while self.recording.play(until, &mut PhaseEnd(group), on_progress) == Halt::Found {}
            self.recording.seek(now);
        }
    }

    /// Makes the run follow `policy`, and tells up to what time it is sure to. The recorded future is kept for as long
    /// as it does what is wanted.
    fn steer(&mut self, policy: Policy) -> u64 {
        let state = self.state();
        let frontier = self.frontier();
        if state.time < frontier {
            let turn = state.turn();
            let at_barrier = |id| state.wave(id).is_some_and(|wave| wave.state() == WaveState::AtBarrier);
            let agrees = match policy {
                Policy::Free(_) => return frontier,
                Policy::Only(id) => turn == id || turn.group == id.group && at_barrier(id),
                Policy::Together(_) => state.policy == policy,
            };
            if agrees {
                return state.time + 1;
            }
        }
        let resumes =
            |id: WaveId| state.turn() != id && state.wave(id).is_some_and(|wave| wave.state() == WaveState::Running);
        if state.policy != policy || matches!(policy, Policy::Only(id) if resumes(id)) {
            self.record(Event::Policy(policy));
        }
        u64::MAX
    }

    fn show_hit(&mut self, hit: &Hit) {
        self.focus(hit.wave);
        match &hit.cause {
            Cause::Break(Ok(lane)) => self.lane = *lane,
            Cause::Watch(write) if write.lanes != 0 => self.lane = write.lanes.ilog2() as usize,
            _ => {}
        }
    }

    /// Undoes the selected wavefront's last instructions, and all that others have done since the first of them.
    pub fn step_back(&mut self, count: u64, on_progress: OnProgress) -> Arrival {
        let id = self.selected;
        let dispatch = self.state().dispatch;
        let steps = self.wave().steps();
        if steps == 0 {
            return Arrival::Start;
        }
        let target = steps.saturating_sub(count);
        let is_about_to = move |steps| {
            move |state: &RunState| {
                state.dispatch == dispatch
                    && state.turn() == id
                    && state.next().is_some_and(|wave| wave.steps() == steps)
            }
        };
        let Some(before) = self.rewind_to(is_about_to(target), on_progress) else { return Arrival::Interrupted };
        // Others may have run since its instruction before that, to open a barrier. That is undone too, as far back
        // as where the user last stood.
        if target > 0 && self.code.follows_barrier(self.wave().pc()) {
            let stood = self.departures.range(..=before).next_back().copied().unwrap_or(0);
            let Some(earlier) = self.rewind_to(is_about_to(target - 1), on_progress) else {
                return Arrival::Interrupted;
            };
            self.seek(stood.max(earlier + 1), Some(id));
        }
        if count > steps { Arrival::Start } else { Arrival::Goal }
    }

    /// The last hit before `limit`, looking back to `earliest`. The run is left anywhere.
    fn last_hit(
        &mut self,
        stops: &[Stop],
        (earliest, limit): (u64, u64),
        on_progress: OnProgress,
    ) -> ControlFlow<(), Option<Hit>> {
        let mut sweep =
            LastHitMonitor { stop_monitor: StopMonitor::new(stops, &self.names, self.lane), limit, last: None };
        search_back(&mut self.recording, earliest, &mut sweep, |sweep| sweep.last.is_some(), on_progress)?;
        ControlFlow::Continue(sweep.last)
    }

    /// Goes back to where a breakpoint or watchpoint last would have stopped the run.
    pub fn run_back(&mut self, on_progress: OnProgress) -> Arrival {
        let stops = self.stops.clone();
        let now = self.state().time;
        let earliest = if stops.is_empty() { now } else { 0 };
        match self.last_hit(&stops, (earliest, now), on_progress) {
            ControlFlow::Continue(Some(hit)) => {
                self.recording.seek(hit.time);
                self.show_hit(&hit);
                Arrival::Hit(hit)
            }
            ControlFlow::Continue(None) => {
                self.seek(0, Some(self.selected));
                Arrival::Start
            }
            ControlFlow::Break(()) => {
                self.focus(self.state().turn());
                Arrival::Interrupted
            }
        }
    }

    /// None if the search was interrupted. The run stays where it is.
    pub fn writer(&mut self, place: Place, on_progress: OnProgress) -> Option<Writer> {
        let now = self.state().time;
        let dispatch = self.state().dispatch;
        let born = if matches!(place, Place::Memory(..)) { 0 } else { self.state().start };
        let edited =
            self.recording.events().iter().rev().take_while(|(time, _)| *time >= born).find_map(|(time, event)| {
                matches!(event, Event::Edit(edit) if edit.place.overlaps(place)).then_some(*time)
            });
        let stop = Stop { number: 0, text: String::new(), trigger: Trigger::Watch { place, dispatch } };
        let hit = self.last_hit(&[stop], (edited.unwrap_or(born), u64::MAX), on_progress);
        self.recording.seek(now);
        Some(match (hit.continue_value()?, edited) {
            (Some(Hit { time, wave, cause: Cause::Watch(write), .. }), _) if Some(time) > edited => {
                Writer::Wave { time, wave, pc: write.pc, lanes: write.lanes }
            }
            (_, Some(time)) => Writer::User { time },
            (_, None) => Writer::Nobody,
        })
    }

    /// Goes to the start of a dispatch, forwards or backwards.
    pub fn go_to_dispatch(&mut self, index: usize, on_progress: OnProgress) -> Result<Arrival> {
        if index >= self.dispatches() {
            return Err(Diagnostic::new(format!(
                "there is no dispatch {index}: they run from 0 to {}",
                self.dispatches() - 1
            )));
        }
        while self.state().dispatch > index && self.state().start > 0 {
            self.recording.seek(self.state().start - 1);
        }
        if self.state().dispatch < index {
            return self.run(Goal::Dispatch(index), false, on_progress);
        }
        self.seek(self.state().start, None);
        Ok(Arrival::Goal)
    }
}
