//! One compute unit: its share of the grid, the workgroups that it holds, and their clock. A clone is a snapshot.
//!
//! Instructions that touch only a wavefront's own registers mean the same whenever they execute, so [`ComputeUnit::run`]
//! executes a block of them at once. [`ComputeUnit::step`] takes them one by one, to the same cycles.

use gcnsim_isa::Waitcnt;
use gcnsim_launch::{Export, abi};
use gcnsim_object::address_map::SCRATCH;

use super::Model;
use super::backing::Backing;
use super::counters::InFlight;
use super::memory_hierarchy::Traffic;
use super::pipeline::{IgnoredConflicts, Issue, LdsTotals, Pipeline};
use super::record::Recorder;
use crate::engine::machine::Machine;
use crate::semantics::micro_op::{Context, Flow};
use crate::state::fault::Fault;
use crate::state::observer::{MaybeObserver, MemoryAccess, Observer, Space, View};
use crate::state::wave::{Wave, WaveState};
use crate::state::workgroup::Workgroup;

#[derive(Clone, Debug)]
pub struct ComputeUnit {
    pipeline: Pipeline,
    groups: Vec<Workgroup>,
    /// The next workgroup of its share, and the first that is not to run.
    next_group: u64,
    end_group: u32,
    finished_groups: u64,
    steps: u64,
    first_wave: Option<Wave>,
}

/// The wavefront that a unit steps next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    /// When it is ready.
    pub cycle: u64,
    /// An index in [`ComputeUnit::groups`].
    pub place: usize,
    pub wave: usize,
}

/// A fault, and the index of its workgroup in the grid.
pub type GroupFault = (u32, Box<Fault>);

impl ComputeUnit {
    /// ComputeUnit `index` of [`Model::busy_units`], with its first workgroups started.
    pub fn new(machine: &Machine, model: &Model, index: u32, mut observer: MaybeObserver) -> ComputeUnit {
        let limits = Waitcnt::none(machine.program().processor());
        let places = model.occupancy.groups_per_unit as usize;
        let mut unit = ComputeUnit {
            pipeline: Pipeline::new(&model.parameters, model.occupancy, model.busy_units, limits),
            groups: Vec::new(),
            next_group: index.into(),
            end_group: model.end_of_share(index, machine.grid().group_count()),
            finished_groups: 0,
            steps: 0,
            first_wave: None,
        };
        (0..places).for_each(|place| unit.start_group(machine, model, place, observer.as_deref_mut()));
        unit
    }

    /// The workgroups that it holds. One that has ended stays until another takes its place.
    pub fn groups(&self) -> &[Workgroup] {
        &self.groups
    }

    /// For changing registers and LDS, but not a wavefront's position.
    pub fn groups_mut(&mut self) -> &mut [Workgroup] {
        &mut self.groups
    }

    /// None once all its workgroups have ended.
    pub fn next(&self) -> Option<Turn> {
        let (cycle, slot) = self.pipeline.next()?;
        let (place, wave) = self.pipeline.locate(slot);
        Some(Turn { cycle, place, wave })
    }

    /// That of the next turn, or once there is none, the end of the last wavefront.
    pub fn cycle(&self) -> u64 {
        self.pipeline.cycle()
    }

    /// The cycle at which a wavefront is ready for its next instruction, or reached its barrier or its end.
    pub fn ready_at(&self, place: usize, wave: usize) -> u64 {
        self.pipeline.ready_at(self.pipeline.slots(place).start + wave)
    }

    /// What a wavefront's counters still count when it is next ready, the first to be done first.
    pub fn in_flight(&self, place: usize, wave: usize) -> Vec<InFlight> {
        self.pipeline.in_flight(self.pipeline.slots(place).start + wave)
    }

    pub fn lds_totals(&self) -> LdsTotals {
        self.pipeline.lds_totals()
    }

    pub fn traffic(&self) -> Traffic {
        self.pipeline.traffic()
    }

    pub(super) fn backing(&mut self) -> &mut Backing {
        self.pipeline.backing()
    }

    /// Instructions executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn finished_groups(&self) -> u64 {
        self.finished_groups
    }

    /// The dispatch's first wavefront, once its workgroup has ended here.
    pub fn first_wave(&self) -> Option<&Wave> {
        self.first_wave.as_ref()
    }

    /// Drops every workgroup from `first` on, started or not.
    pub fn cancel_from(&mut self, first: u32) {
        self.end_group = self.end_group.min(first);
        for (place, _) in self.groups.iter().enumerate().filter(|(_, group)| group.index() >= first) {
            self.pipeline.abandon_group(place);
        }
    }

    /// Executes one instruction of the wavefront that [`next`](Self::next) names, then opens a barrier or starts a
    /// workgroup if that is due. The observer sees the unit's workgroups interleaved. After a fault the wavefront is
    /// still next.
    pub fn step(
        &mut self,
        machine: &Machine,
        model: &Model,
        recorder: &mut impl Recorder,
        observer: MaybeObserver,
    ) -> Result<(), GroupFault> {
        let Some((_, slot)) = self.pipeline.next() else { return Ok(()) };
        self.take_turn::<false>(machine, model, slot, recorder, observer)
    }

    /// Runs until the cycle `until`, or for about `turns` turns.
    pub fn run(
        &mut self,
        machine: &Machine,
        model: &Model,
        (until, turns): (u64, u32),
        recorder: &mut impl Recorder,
        mut observer: MaybeObserver,
    ) -> Result<(), GroupFault> {
        for _ in 0..turns {
            let Some((_, slot)) = self.pipeline.next().filter(|&(cycle, _)| cycle < until) else { break };
            match observer.as_deref_mut() {
                None => self.take_turn::<true>(machine, model, slot, recorder, None)?,
                observer => self.take_turn::<false>(machine, model, slot, recorder, observer)?,
            }
        }
        Ok(())
    }

    /// With `RUNS_AHEAD`, the wavefront goes on for as long as no other can affect it.
    #[inline(always)]
    fn take_turn<const RUNS_AHEAD: bool>(
        &mut self,
        machine: &Machine,
        model: &Model,
        slot: usize,
        recorder: &mut impl Recorder,
        mut observer: MaybeObserver,
    ) -> Result<(), GroupFault> {
        let pipeline = &mut self.pipeline;
        let costs = &model.costs[..];
        let (place, number) = pipeline.locate(slot);
        let Workgroup { waves, lds, index } = &mut self.groups[place];
        let wave = &mut waves[number];
        let first_step = wave.steps;
        let mut cost = &costs[wave.position as usize];
        if cost.block.len > 0 && pipeline.reserved(slot) == 0 {
            pipeline.reserve(slot, wave.position, &cost.block, recorder);
        }
        let (fault, last) = loop {
            let position = wave.position;
            let (fault, last, is_prompt) = if cost.block.len == 0 {
                let mut issue = pipeline.issue(slot, position, cost);
                wave.clock = Some(issue.cycle);
                let ignored = &model.ignored;
                let other = observer.as_deref_mut();
                let mut accesses = Accesses { pipeline, issue: &mut issue, ignored, recorder, other };
                let context = &mut Context::new(machine, lds, Some(&mut accesses));
                let flow = if RUNS_AHEAD {
                    machine.single_step::<false>(wave, context)
                } else {
                    machine.single_step::<true>(wave, context)
                };
                let fault = (flow == Flow::Stop).then(|| machine.fault(wave, context));
                let is_prompt = fault.is_none() && pipeline.retire(&mut issue, recorder);
                (fault, position, is_prompt)
            } else {
                let before = wave.steps;
                let context = &mut Context::new(machine, lds, observer.as_deref_mut());
                let flow = match RUNS_AHEAD {
                    true => machine.run_block(wave, pipeline.reserved(slot).into(), context),
                    false => machine.single_step::<true>(wave, context),
                };
                let end = position + (wave.steps - before) as u32;
                let jumped = matches!(flow, Flow::Branch | Flow::Jump) && wave.state == WaveState::Running;
                pipeline.pass(slot, position..end, costs, jumped, recorder);
                ((flow == Flow::Stop).then(|| machine.fault(wave, context)), end.wrapping_sub(1), false)
            };
            if fault.is_some() || wave.state != WaveState::Running {
                break (fault, last);
            }
            cost = &costs[wave.position as usize];
            let follows = cost.may_follow && (is_prompt || cost.block.demand == [0; _]);
            if follows && pipeline.reserved(slot) == 0 {
                pipeline.reserve(slot, wave.position, &cost.block, recorder);
            }
            if !(RUNS_AHEAD && follows) {
                break (None, last);
            }
        };
        self.steps += wave.steps - first_step;
        match (fault, wave.state) {
            (Some(fault), _) => return Err((*index, fault)),
            (None, WaveState::Running) => pipeline.requeue(slot),
            (None, state) => self.stop_wave(machine, model, (slot, last), state, recorder, observer),
        }
        Ok(())
    }

    #[inline(never)]
    fn stop_wave(
        &mut self,
        machine: &Machine,
        model: &Model,
        (slot, position): (usize, u32),
        state: WaveState,
        recorder: &mut impl Recorder,
        mut observer: MaybeObserver,
    ) {
        let place = self.pipeline.locate(slot).0;
        let group = &mut self.groups[place];
        let opens = match state {
            WaveState::AtBarrier => self.pipeline.arrive(slot, position, recorder),
            _ => self.pipeline.end(slot, position, recorder),
        };
        if opens {
            machine.release_barrier(group, observer);
        } else if self.pipeline.has_ended(place) {
            machine.end_group(group, observer.as_deref_mut());
            if group.index() == 0 {
                self.first_wave = group.waves.first().cloned();
            }
            self.finished_groups += 1;
            self.start_group(machine, model, place, observer);
        }
    }

    /// Starts the next workgroup of its share, if there is one.
    fn start_group(&mut self, machine: &Machine, model: &Model, place: usize, mut observer: MaybeObserver) {
        while self.next_group < self.end_group.into() {
            let index = self.next_group as u32;
            self.next_group += u64::from(model.busy_units);
            match self.groups.get_mut(place) {
                Some(group) => machine.restart_group(group, index, observer.as_deref_mut()),
                None => self.groups.push(machine.start_group(index, observer.as_deref_mut())),
            }
            let waves = &self.groups[place].waves;
            // Only an empty fragment has ended already.
            if waves[0].state() != WaveState::Ended {
                return self.pipeline.start_group(place, index, waves.len());
            }
            self.first_wave = self.first_wave.take().or_else(|| (index == 0).then(|| waves[0].clone()));
        }
    }
}

/// Times the accesses of one instruction, and passes all that it sees on to another observer.
struct Accesses<'a, 'b, 'c, R> {
    pipeline: &'a mut Pipeline,
    issue: &'a mut Issue<'b>,
    ignored: &'a IgnoredConflicts,
    recorder: &'a mut R,
    other: MaybeObserver<'a, 'c>,
}

impl<R: Recorder> Observer for Accesses<'_, '_, '_, R> {
    fn before(&mut self, view: &View) {
        self.other.iter_mut().for_each(|other| other.before(view));
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        self.other.iter_mut().for_each(|other| other.access(view, access));
        match access.space {
            Space::Lds => {
                self.pipeline.access_lds(self.issue, (access.lanes, &access.low.0), self.ignored, self.recorder)
            }
            Space::Gds => {}
            Space::Scalar => self.pipeline.access_scalar(self.issue, access.address(0), access.bytes),
            Space::Global | Space::Scratch => {
                // Wavefronts that are resident together have private memory at different addresses.
                let own_scratch = SCRATCH + self.issue.slot as u64 * u64::from(abi::MAX_SCRATCH_BYTES) * 64;
                let base = if access.space == Space::Scratch { own_scratch } else { 0 };
                self.pipeline.access_vector(self.issue, access.lanes, (access.low, access.high, base), access.bytes);
            }
        }
    }

    fn export(&mut self, view: &View, export: &Export) {
        self.other.iter_mut().for_each(|other| other.export(view, export));
    }

    fn after(&mut self, view: &View) {
        self.other.iter_mut().for_each(|other| other.after(view));
    }
}
