//! `gcnsim run`.

use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::Job;
use gcnsim_launch::{AddressSpace, Dispatch, FindingKind};
use gcnsim_reference::Mode;
use gcnsim_sim::RunOptions;
use gcnsim_sim::timing::{Model, Timing};

use super::Status;
use super::options::LaunchOptions;
use super::progress::Watch;
use super::report::Report;
use super::results::ResultOptions;
use super::trace::Trace;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim run example:reduce --print sums
  gcnsim run saxpy.cl --global 1024 --arg 'f32[1024]' --arg 'f32[1024]=iota' --arg f32:2 --arg u32:1024 --save 0=y.npy
  gcnsim run shader.bin --mcpu gfx700 --set v1=lane --dump v2")]
pub(super) struct Run {
    #[arg(long, value_enum, default_value_t = Engine::Fast)]
    engine: Engine,
    /// Write a JSON line for each instruction executed, with what it wrote
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    results: ResultOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Engine {
    /// Runs the machine code
    Fast,
    /// Runs the machine code and counts cycles
    Timed,
    /// Interprets the IR without compiling it
    Reference,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let mut job = self.launch.job()?;
        let mut results = self.results.attach(&mut job)?;
        if self.trace.is_some() && self.engine == Engine::Reference {
            return Err(Error::new("--trace lists machine instructions, and the reference engine runs none"));
        }
        let trace = self.trace.map(|path| Trace::create(&path, &mut results.outputs, &mut job)).transpose()?;
        let watch = Watch::start(&job.dispatches, 1);
        let report = match self.engine {
            Engine::Fast => fast(&mut job, trace.as_ref()),
            Engine::Timed => timed(&mut job, trace.as_ref()),
            Engine::Reference => reference(&mut job),
        }?;
        drop(watch);
        trace.map(Trace::finish).transpose()?;
        results.finish(&job, report)
    }
}

fn fast(job: &mut Job, trace: Option<&Trace>) -> Result<Report> {
    let (device, options) = (job.device()?, RunOptions::default());
    let engine = |dispatch: &Dispatch, buffers: &mut AddressSpace| match trace {
        None => device.run(dispatch, buffers, &options),
        Some(trace) => {
            device.run_observed(dispatch, buffers, &options, || trace.observer()).map(|(outcome, _)| outcome)
        }
    };
    job.run(engine).map(Report::new)
}

fn timed(job: &mut Job, trace: Option<&Trace>) -> Result<Report> {
    let (device, overrides, mut total) = (job.device()?, job.plan.timing.clone(), None::<Timing>);
    let run = job.run(|dispatch, buffers| {
        let launch = device.launch(dispatch, buffers, &RunOptions::default())?;
        let run = Model::new(&launch, &overrides).run(&launch.attach(buffers), || (), || trace.map(Trace::observer))?;
        match &mut total {
            Some(total) => total.add_after(&run.timing),
            None => total = Some(run.timing),
        }
        Ok(run.outcome)
    })?;
    let mut report = Report::new(run);
    total.iter().for_each(|timing| report.add_timing(timing));
    Ok(report)
}

fn reference(job: &mut Job) -> Result<Report> {
    if job.dispatches.iter().any(|dispatch| !dispatch.dumps.is_empty() || !dispatch.presets.is_empty()) {
        return Err(Error::new("--set and --dump name registers, and the reference engine has none"));
    }
    let program = job.program.clone();
    let mut interpreter = program.interpreter("the reference engine", Mode::Run)?;
    let mut run = job.run(|dispatch, buffers| interpreter.run(dispatch, buffers))?;
    for finding in run.outcome.findings.iter_mut().filter(|finding| finding.kind == FindingKind::LdsOutOfBounds) {
        finding.kind = FindingKind::MemoryFault;
    }
    Ok(Report::new(run))
}
