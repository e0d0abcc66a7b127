//! The state of a run outside global memory, and the scheduler that picks its next wavefront.
//!
//! The choice is a pure function of this state, so a run is repeated by repeating the user's few interventions.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use gcnsim_isa::Flow;
use gcnsim_sim::checks::LiveChecks;
use gcnsim_sim::{Decoded, Machine, Observer, Wave, WaveState, Workgroup, resident_groups};

/// Instructions in a wavefront's turn.
const WAVE_QUANTUM: u32 = 4096;
/// Instructions in a workgroup's turn if it may be waiting for another, and if it shows no sign of that.
const POLLING_QUANTUM: u32 = 1 << 15;
const PATIENT_QUANTUM: u32 = 1 << 25;

/// A workgroup's index in the grid, and a wavefront's in the workgroup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveId {
    pub group: u32,
    pub wave: u32,
}

impl WaveId {
    pub fn of(wave: &Wave) -> Self {
        WaveId { group: wave.group(), wave: wave.index() }
    }
}

impl fmt::Display for WaveId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}.{}", self.group, self.wave))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Every wavefront has its turns; this one goes first, and again after each barrier.
    Free(WaveId),
    /// Others run only to open a barrier for this one.
    Only(WaveId),
    /// The wavefronts of this workgroup execute one instruction each in turn.
    Together(u32),
}

impl Policy {
    fn favourite(self) -> WaveId {
        match self {
            Policy::Free(id) | Policy::Only(id) => id,
            Policy::Together(group) => WaveId { group, wave: 0 },
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunState {
    /// Instructions executed, in all dispatches.
    pub time: u64,
    pub dispatch: usize,
    /// The time at which that dispatch began.
    pub start: u64,
    pub policy: Policy,
    /// In order of index. Of those that have ended, only the favourite's and the latest stay.
    groups: Vec<Arc<Workgroup>>,
    /// Every workgroup below this has started, and so have those in `early`.
    unstarted: u32,
    early: BTreeSet<u32>,
    /// The wavefront that runs next, unless all have ended.
    turn: WaveId,
    wave_used: u32,
    group_used: u32,
    polled: bool,
    /// By workgroup and wavefront, the outermost first. No entry is empty.
    calls: BTreeMap<(u32, u32), Vec<Call>>,
}

/// A call that has not returned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub pc: u64,
    pub exec: u64,
}

/// The checks, while they follow the run.
pub type Checks<'a> = Option<&'a mut LiveChecks>;

fn observer<'a>(checks: &'a mut Checks, group: u32) -> Option<&'a mut (dyn Observer + 'static)> {
    checks.as_mut().map(|checks| checks.observer(group))
}

impl RunState {
    /// Before any workgroup has started.
    pub fn new(time: u64, dispatch: usize) -> Self {
        RunState {
            time,
            dispatch,
            start: time,
            policy: Policy::Free(WaveId::default()),
            groups: Vec::new(),
            unstarted: 0,
            early: BTreeSet::new(),
            turn: WaveId::default(),
            wave_used: 0,
            group_used: 0,
            polled: false,
            calls: BTreeMap::new(),
        }
    }

    pub fn groups(&self) -> &[Arc<Workgroup>] {
        &self.groups
    }

    fn place_of(&self, group: u32) -> Option<usize> {
        self.groups.binary_search_by_key(&group, |group| group.index()).ok()
    }

    pub fn group(&self, index: u32) -> Option<&Workgroup> {
        Some(&self.groups[self.place_of(index)?])
    }

    pub fn group_mut(&mut self, index: u32) -> Option<&mut Workgroup> {
        self.place_of(index).map(|place| Arc::make_mut(&mut self.groups[place]))
    }

    pub fn wave(&self, id: WaveId) -> Option<&Wave> {
        self.group(id.group)?.waves.get(id.wave as usize)
    }

    pub fn calls(&self, id: WaveId) -> &[Call] {
        self.calls.get(&(id.group, id.wave)).map_or(&[], Vec::as_slice)
    }

    /// After a wavefront has executed the instruction.
    pub fn follow_calls(&mut self, id: WaveId, decoded: &Decoded) {
        /// Of either kind of call.
        const CALL_BYTES: u64 = 4;
        let flow = decoded.instruction.info().flow;
        let Some((pc, exec)) = self.wave(id).filter(|_| flow != Flow::Next).map(|wave| (wave.pc(), wave.exec())) else {
            return;
        };
        let key = (id.group, id.wave);
        let mut calls = self.calls.remove(&key).unwrap_or_default();
        match flow {
            Flow::Call => calls.push(Call { pc: decoded.pc, exec }),
            Flow::Indirect => drop(calls.pop_if(|call| call.pc + CALL_BYTES == pc)),
            Flow::End => calls.clear(),
            _ => {}
        }
        self.calls.extend((!calls.is_empty()).then_some((key, calls)));
    }

    pub fn has_started(&self, group: u32) -> bool {
        group < self.unstarted || self.early.contains(&group)
    }

    pub fn ended_groups(&self) -> u32 {
        self.unstarted + self.early.len() as u32 - self.live_groups().count() as u32
    }

    fn live_groups(&self) -> impl Iterator<Item = &Workgroup> {
        self.groups.iter().map(|group| &**group).filter(|group| !group.has_ended())
    }

    /// The wavefront that executes the next instruction; none once the dispatch has ended.
    pub fn next(&self) -> Option<&Wave> {
        self.wave(self.turn).filter(|wave| wave.state() == WaveState::Running)
    }

    /// The wavefront that was last given a turn, which is resident.
    pub fn turn(&self) -> WaveId {
        self.turn
    }

    pub fn start_group(&mut self, machine: &Machine, index: u32, checks: &mut Checks) {
        let kept = self.policy.favourite().group;
        self.groups.retain(|group| !group.has_ended() || group.index() == kept);
        let group = machine.start_group(index, observer(checks, index));
        self.groups.insert(self.groups.partition_point(|group| group.index() < index), Arc::new(group));
        if self.group(self.turn.group).is_none() {
            self.turn = WaveId { group: index, wave: 0 };
        }
        self.early.insert(index);
        while self.early.remove(&self.unstarted) {
            self.unstarted += 1;
        }
    }

    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
        self.give_turn(policy.favourite().group, policy.favourite().wave);
        self.group_used = 0;
        self.polled = false;
    }

    /// Gives the turn to the first running wavefront of a workgroup from `first` on, if it has one.
    fn give_turn(&mut self, group: u32, first: u32) -> bool {
        let waves = self.group(group).map_or(&[][..], |group| &group.waves);
        let running = || waves.iter().filter(|wave| wave.state() == WaveState::Running).map(Wave::index);
        let Some(wave) = running().find(|&wave| wave >= first).or_else(|| running().next()) else { return false };
        self.turn = WaveId { group, wave };
        self.wave_used = 0;
        true
    }

    /// Counts an instruction of the wavefront whose turn it is, and passes the turn on if that is due.
    pub fn retire(&mut self, machine: &Machine, decoded: &Decoded, checks: &mut Checks) {
        self.polled |= decoded.instruction.sync_role().is_some();
        self.time += 1;
        self.wave_used = self.wave_used.saturating_add(1);
        self.group_used = self.group_used.saturating_add(1);
        let turn = self.turn;
        let is_running = self.next().is_some();
        let keeps_turn = match self.policy {
            Policy::Only(id) if id == turn => true,
            Policy::Together(group) if group == turn.group => false,
            _ => self.wave_used < WAVE_QUANTUM,
        };
        if is_running && keeps_turn {
            return;
        }
        let mut first = turn.wave + 1;
        if !is_running && let Some(group) = self.group_mut(turn.group) {
            if machine.release_barrier(group, observer(checks, turn.group)) {
                first = self.first_wave(turn.group);
            } else if group.has_ended() {
                machine.end_group(group, None);
                checks.iter_mut().for_each(|checks| checks.end_group(machine, group));
            }
        }
        let is_held = !matches!(self.policy, Policy::Free(_)) && self.policy.favourite().group == turn.group;
        let is_over = !is_held && self.group_used >= if self.polled { POLLING_QUANTUM } else { PATIENT_QUANTUM };
        if is_over || !self.give_turn(turn.group, first) {
            self.turn_to_next_group(machine, is_over, checks);
        }
    }

    fn first_wave(&self, group: u32) -> u32 {
        Some(self.policy.favourite()).filter(|favourite| favourite.group == group).map_or(0, |favourite| favourite.wave)
    }

    /// Where the resident workgroups all seem to wait, as many more join them, so that a spin-wait ends.
    pub fn turn_to_next_group(&mut self, machine: &Machine, is_waiting: bool, checks: &mut Checks) {
        let later =
            |state: &RunState| state.live_groups().map(Workgroup::index).find(|&index| index > state.turn.group);
        if is_waiting && later(self).is_none() {
            let live = self.live_groups().count();
            for _ in 0..live.min(resident_groups(machine.prepared()).saturating_sub(live)) {
                self.start_next_group(machine, checks);
            }
        }
        // Only an empty fragment starts workgroups that have ended already, and then all of them have.
        if self.live_groups().next().is_none() {
            self.start_next_group(machine, checks);
        }
        if let Some(group) = later(self).or_else(|| self.live_groups().map(Workgroup::index).next()) {
            self.give_turn(group, self.first_wave(group));
        }
        self.group_used = 0;
        self.polled = false;
    }

    fn start_next_group(&mut self, machine: &Machine, checks: &mut Checks) {
        if self.unstarted < machine.grid().group_count() {
            self.start_group(machine, self.unstarted, checks);
        }
    }
}
