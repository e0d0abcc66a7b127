//! Runs a job on the timed engine: once for the counts, and again to learn what conflicts cost.

use crate::launch::Run;
use gcnsim_isa::{Flags, Format};
use gcnsim_launch::{AddressSpace, Dispatch};
use gcnsim_sim::timing::{
    IgnoredConflicts, InstructionTally, LdsTally, Model, Overrides, Resources, Tally, Timeline, Timing,
};
use gcnsim_sim::{Device, Program, RunOptions};

type Result<T> = gcnsim_isa::Result<T>;

/// For all dispatches together. It keeps the file to a size that Perfetto's page opens.
const MAX_SPANS: usize = 250_000;

pub(super) struct Experiment<'a> {
    pub device: &'a Device,
    pub dispatches: &'a [Dispatch],
    pub overrides: &'a Overrides,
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
}

/// The accesses of some instructions, or only those of them that fall in one variable.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Accesses {
    pub instructions: Vec<u32>,
    pub variable: Option<String>,
}

impl Experiment<'_> {
    pub fn measure(&self, buffers: &mut AddressSpace, with_timeline: bool) -> Result<Measurement> {
        let device = self.device;
        let mut instructions = vec![InstructionTally::default(); device.program().positions()];
        let mut dispatches = Vec::new();
        let mut room = MAX_SPANS;
        let run = Run::of(self.dispatches, buffers, |dispatch, buffers| {
            let launch = device.launch(dispatch, buffers, &RunOptions::default())?;
            let model = Model::new(&launch, self.overrides);
            let recorder = || (Tally::new(&launch), with_timeline.then(|| Timeline::with_limit(room)));
            let run = model.run(&launch.attach(buffers), recorder, || None::<()>)?;
            let (tallies, timelines): (Vec<_>, Vec<_>) = run.recorders.into_iter().unzip();
            for tally in tallies {
                instructions.iter_mut().zip(tally.instructions).for_each(|(sum, part)| sum.merge(part));
            }
            let is_used = |timeline: &Timeline| !timeline.spans.is_empty() || timeline.cut_at.is_some();
            let timeline = timelines.into_iter().flatten().find(is_used).unwrap_or_default();
            room -= timeline.spans.len();
            dispatches.push(DispatchMeasurement {
                kernel: dispatch.kernel.clone(),
                timing: run.timing,
                resources: launch.prepared().into(),
                busy_units: model.busy_units(),
                timeline,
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
            let model = Model::new(&launch, self.overrides).ignoring(relief);
            let run = model.run(&launch.attach(buffers), || (), || None::<()>)?;
            cycles += run.timing.cycles;
            Ok(run.outcome)
        })?;
        Ok(cycles)
    }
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
