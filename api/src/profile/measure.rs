//! Runs a job on the timed engine: once for the counts, and again to learn what conflicts cost.

use std::num::NonZero;

use gcnsim_isa::{Flags, Format};
use gcnsim_launch::{AddressSpace, Dispatch};
use gcnsim_sim::timing::{
    self, IgnoredConflicts, InstructionTally, LdsTally, Model, Overrides, Recorder, Resources, Tally, Timeline, Timing,
};
use gcnsim_sim::{Device, Launch, Program, RunOptions};
use serde::Serialize;

use crate::launch::Run;

type Result<T> = gcnsim_isa::Result<T>;

/// For all dispatches together. It keeps the file to a size that Perfetto's page opens.
const MAX_SPANS: usize = 250_000;

pub(super) struct Experiment<'a> {
    pub device: &'a Device,
    pub dispatches: &'a [Dispatch],
    pub overrides: &'a Overrides,
    pub sample: Option<NonZero<u32>>,
}

pub struct Measurement {
    pub run: Run,
    /// By index in the program, over all dispatches.
    pub instructions: Vec<InstructionTally>,
    pub dispatches: Vec<DispatchMeasurement>,
}

pub struct DispatchMeasurement {
    pub kernel: String,
    pub timing: Timing,
    pub resources: Resources,
    pub busy_units: u32,
    pub timeline: Timeline,
    pub sample: Option<Sampled>,
}

/// How many workgroups were timed, and how many the grid has.
#[derive(Clone, Copy, Serialize)]
pub struct Sampled {
    pub groups: u32,
    pub of: u32,
}

/// The accesses of some instructions, or only those of them that fall in one variable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Accesses {
    pub instructions: Vec<u32>,
    pub variable: Option<String>,
}

impl Experiment<'_> {
    fn model(&self, launch: &Launch) -> Model {
        let whole = Model::new(launch, self.overrides);
        if let Some(most) = self.sample { whole.sampling(launch, most.get()) } else { whole }
    }

    pub fn measure(&self, buffers: &mut AddressSpace, with_timeline: bool) -> Result<Measurement> {
        let device = self.device;
        let mut instructions = vec![InstructionTally::default(); device.program().positions()];
        let mut dispatches = Vec::new();
        let mut room = MAX_SPANS;
        let run = Run::of(self.dispatches, buffers, |dispatch, buffers| {
            let launch = device.launch(dispatch, buffers, &RunOptions::default())?;
            let model = self.model(&launch);
            let recorder = || (Tally::new(&launch), with_timeline.then(|| Timeline::with_limit(room)));
            let run = time(device, &launch, &model, buffers, recorder)?;
            let (tallies, timelines): (Vec<_>, Vec<_>) = run.recorders.into_iter().unzip();
            let mut own = vec![InstructionTally::default(); instructions.len()];
            for tally in tallies {
                own.iter_mut().zip(tally.instructions).for_each(|(sum, part)| sum.merge(part));
            }
            if let Some(sample) = model.sample() {
                own.iter_mut().flat_map(InstructionTally::counts_mut).for_each(|count| sample.scale(count));
            }
            instructions.iter_mut().zip(own).for_each(|(sum, part)| sum.merge(part));
            let is_used = |timeline: &Timeline| !timeline.spans.is_empty() || timeline.cut_at.is_some();
            let timeline = timelines.into_iter().flatten().find(is_used).unwrap_or_default();
            room -= timeline.spans.len();
            dispatches.push(DispatchMeasurement {
                kernel: dispatch.kernel.clone(),
                timing: run.timing,
                resources: launch.prepared().into(),
                busy_units: model.busy_units(),
                timeline,
                sample: model.sample().map(|sample| Sampled { groups: sample.groups, of: sample.of }),
            });
            device.collect_printed(run.outcome)
        })?;
        Ok(Measurement { run, instructions, dispatches })
    }

    /// The cycles of the job, were these accesses free of conflicts. The global variables are left as they were.
    pub fn cycles_without_conflicts(&self, mut buffers: AddressSpace, accesses: &Accesses) -> Result<u64> {
        let device = self.device.clone();
        let mut cycles = 0;
        Run::of(self.dispatches, &mut buffers, |dispatch, buffers| {
            let launch = device.launch(dispatch, buffers, &RunOptions::default())?;
            let addresses = accesses.variable.as_ref().map(|name| {
                let region = launch.prepared().lds_regions.iter().find(|region| region.name == *name);
                region.map_or(0..0, |region| region.offset..region.offset.saturating_add(region.size))
            });
            let relief = IgnoredConflicts { instructions: accesses.instructions.clone(), addresses };
            let model = self.model(&launch).ignoring(relief);
            let run = time(&device, &launch, &model, buffers, || ())?;
            cycles += run.timing.cycles;
            Ok(run.outcome)
        })?;
        Ok(cycles)
    }
}

/// A sample runs on copies, so that the outcome and the memory are always those of the whole grid.
fn time<R: Recorder + Send>(
    device: &Device,
    launch: &Launch,
    model: &Model,
    buffers: &mut AddressSpace,
    recorder: impl Fn() -> R + Sync,
) -> Result<timing::Run<R, ()>> {
    if model.sample().is_none() {
        return model.run(&launch.attach(buffers), recorder, || None);
    }
    let options = RunOptions::default();
    let apart = Dispatch { progress: launch.dispatch().progress.uncounted(), ..launch.dispatch().clone() };
    let mut copy = buffers.try_clone()?;
    let sampled = model.run(&device.clone().launch(&apart, &copy, &options)?.attach(&mut copy), recorder, || None)?;
    Ok(timing::Run { outcome: device.run(launch.dispatch(), buffers, &options)?, ..sampled })
}

impl Measurement {
    pub fn total(&self) -> Option<Timing> {
        self.dispatches.iter().map(|dispatch| dispatch.timing).reduce(|mut total, next| {
            total.add_after(&next);
            total
        })
    }
}

/// If not, there will be no second run, and the buffers need no copy.
pub(super) fn uses_lds(program: &Program) -> bool {
    let may_reach_lds = |format| matches!(format, Format::Ds | Format::Flat);
    program
        .instructions()
        .any(|decoded| may_reach_lds(decoded.instruction.info().format()) || decoded.instruction.has(Flags::LDS))
}

pub(super) fn variable_name(lds: &LdsTally) -> Option<&str> {
    lds.variable.as_ref().map(|variable| variable.name.as_str())
}
