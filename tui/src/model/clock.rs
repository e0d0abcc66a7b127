//! Cycles, from a timed run on the side.
//!
//! The user steps wavefronts in any order, which has no timing. So the compute unit that holds the workgroup runs again
//! on the timed engine, and the two runs meet by a wavefront's count of instructions. Only the instructions near the
//! present are kept.

use std::ops::{ControlFlow, Range};

use gcnsim_launch::AddressSpace;
use gcnsim_sim::timing::{Activity, ComputeUnit, InFlight, Model, Overrides, Recorder, Span};
use gcnsim_sim::{Device, Launch, RunOptions, Wave, WaveState, Workgroup};

/// Instructions of each wavefront that are kept before and after the present one.
const REACH: u64 = 2048;
const SLICE: u32 = 1024;

/// A wavefront as it is ready for one instruction.
#[derive(Clone, Debug)]
pub struct Moment {
    position: u32,
    pub cycle: u64,
    pub in_flight: Vec<InFlight>,
}

#[derive(Clone, Debug, Default)]
pub struct WaveClock {
    /// The steps that `moments` is to cover.
    steps: Range<u64>,
    moments: Vec<Moment>,
    /// What it did from the first of those moments on.
    pub spans: Vec<Span>,
    /// Its count of instructions, once it has ended.
    total: Option<u64>,
}

impl WaveClock {
    /// None if the timed run has not come here: a change or a race has led this run another way.
    pub fn moment(&self, wave: &Wave) -> Option<Moment> {
        if wave.state() == WaveState::Ended {
            if self.total != Some(wave.steps()) {
                return None;
            }
            let cycle = self.spans.last()?.end;
            return Some(Moment { position: wave.position(), cycle, in_flight: Vec::new() });
        }
        let moment = self.moments.get(wave.steps().checked_sub(self.steps.start)? as usize)?;
        (moment.position == wave.position()).then(|| moment.clone())
    }

    /// The wait for memory that the wavefront's next instruction holds it in.
    pub fn wait(&self, wave: &Wave) -> Option<&Span> {
        let moment = self.moment(wave)?;
        let next = self.moments.get((wave.steps() + 1 - self.steps.start) as usize)?.cycle;
        let own = self.spans[self.spans.partition_point(|span| span.start < moment.cycle)..].iter();
        own.take_while(|span| span.start < next).find(|span| span.cause.is_some() && span.activity != Activity::Barrier)
    }
}

pub struct Clock {
    dispatch: usize,
    group: u32,
    pub waves: Vec<WaveClock>,
    /// Until the timed run has come far enough.
    work: Option<Work>,
}

struct Work {
    overrides: Overrides,
    buffers: AddressSpace,
    /// Those still to run, the next one last. The first is timed, and the others make its input.
    launches: Vec<Launch>,
    unit: Option<(Model, ComputeUnit, u32)>,
}

struct Spans<'a> {
    group: Option<u32>,
    waves: &'a mut [WaveClock],
}

impl Recorder for Spans<'_> {
    fn span(&mut self, span: Span) {
        if Some(span.group) == self.group
            && let Some(wave) = self.waves.get_mut(usize::from(span.wave))
            && (1..=wave.steps.end - wave.steps.start).contains(&(wave.moments.len() as u64))
        {
            wave.spans.push(span);
        }
    }
}

impl Clock {
    /// `device` and `buffers` are as they were before the first of `launches`, and `group` is of the last.
    pub fn new(
        device: &Device,
        overrides: &Overrides,
        launches: &[Launch],
        buffers: AddressSpace,
        group: &Workgroup,
    ) -> Self {
        let device = device.clone();
        let again =
            launches.iter().rev().map(|launch| device.launch(launch.dispatch(), &buffers, &RunOptions::default()));
        let work = again.collect::<Result<_, _>>().ok().map(|launches| Work {
            overrides: overrides.clone(),
            buffers,
            launches,
            unit: None,
        });
        let near = |wave: &Wave| WaveClock {
            steps: wave.steps().saturating_sub(REACH)..wave.steps() + REACH,
            ..WaveClock::default()
        };
        Clock {
            dispatch: launches.len() - 1,
            group: group.index(),
            waves: group.waves.iter().map(near).collect(),
            work,
        }
    }

    pub fn covers(&self, dispatch: usize, group: &Workgroup) -> bool {
        let holds =
            |(clock, wave): (&WaveClock, &Wave)| (clock.steps.start..clock.steps.end - 1).contains(&wave.steps());
        (self.dispatch, self.group) == (dispatch, group.index()) && self.waves.iter().zip(&group.waves).all(holds)
    }

    pub fn is_ready(&self) -> bool {
        self.work.is_none()
    }

    /// Does a little of the timed run.
    pub fn advance(&mut self) {
        if self.work.as_mut().is_some_and(|work| work.advance(self.group, &mut self.waves).is_break()) {
            self.work = None;
        }
    }
}

impl Work {
    fn advance(&mut self, group: u32, waves: &mut [WaveClock]) -> ControlFlow<()> {
        let Some(launch) = self.launches.last() else { return ControlFlow::Break(()) };
        let machine = launch.attach(&mut self.buffers);
        let is_timed = self.launches.len() == 1;
        let (model, unit, index) = self.unit.get_or_insert_with(|| {
            let model = Model::new(launch, &self.overrides);
            let index = if is_timed { group % model.busy_units() } else { 0 };
            let unit = ComputeUnit::new(&machine, &model, index, None);
            (model, unit, index)
        });
        for _ in 0..SLICE {
            let Some(turn) = unit.next() else { break };
            let wave = &unit.groups()[turn.place].waves[turn.wave];
            let own = if is_timed && wave.group() == group { waves.get_mut(turn.wave) } else { None };
            let is_own = own.is_some();
            let steps = wave.steps();
            if let Some(clock) = own.filter(|clock| (clock.steps.start..=clock.steps.end).contains(&steps)) {
                let position = wave.position();
                let in_flight = unit.in_flight(turn.place, turn.wave);
                clock.moments.push(Moment { position, cycle: turn.cycle, in_flight });
            }
            if unit.step(&machine, model, &mut Spans { group: is_timed.then_some(group), waves }, None).is_err() {
                return ControlFlow::Break(());
            }
            if is_own {
                let wave = unit.groups()[turn.place].waves.get(turn.wave).filter(|wave| wave.group() == group);
                waves[turn.wave].total = wave.is_none_or(|wave| wave.state() == WaveState::Ended).then_some(steps + 1);
                let is_done = |clock: &WaveClock| {
                    clock.total.is_some() || clock.moments.len() as u64 > clock.steps.end - clock.steps.start
                };
                if waves.iter().all(is_done) {
                    return ControlFlow::Break(());
                }
            }
        }
        if unit.next().is_none() {
            *index += 1;
            if is_timed || *index == model.busy_units() {
                self.launches.pop();
                self.unit = None;
            } else {
                *unit = ComputeUnit::new(&machine, model, *index, None);
            }
        }
        ControlFlow::Continue(())
    }
}
