//! Runs a job on one of the three engines. Only a fault that ends the run is a finding.

use gcnsim_launch::FindingKind;
use gcnsim_sim::RunOptions;
use gcnsim_sim::timing::{Model, Timing};

use crate::error::{Error, Result};
use crate::launch::{Job, Run};
use crate::trace::Trace;

/// Runs the machine code.
pub fn fast(job: &mut Job, trace: Option<&Trace>) -> Result<Run> {
    let device = job.device()?;
    let options = RunOptions::default();
    job.run(|dispatch, buffers| match trace {
        None => device.run(dispatch, buffers, &options),
        Some(trace) => {
            device.run_observed(dispatch, buffers, &options, || trace.observer()).map(|(outcome, _)| outcome)
        }
    })
}

/// Runs the machine code, and counts the cycles of all dispatches together.
pub fn timed(job: &mut Job, trace: Option<&Trace>) -> Result<(Run, Timing)> {
    let device = job.device()?;
    let overrides = job.request.timing.clone();
    let mut total = None::<Timing>;
    let run = job.run(|dispatch, buffers| {
        let launch = device.launch(dispatch, buffers, &RunOptions::default())?;
        let run = Model::new(&launch, &overrides).run(&launch.attach(buffers), || (), || trace.map(Trace::observer))?;
        match &mut total {
            Some(total) => total.add_after(&run.timing),
            None => total = Some(run.timing),
        }
        Ok(run.outcome)
    })?;
    Ok((run, total.ok_or_else(|| Error::new("the launch has no dispatch"))?))
}

/// Interprets the IR without compiling it.
pub fn reference(job: &mut Job) -> Result<Run> {
    if job.dispatches.iter().any(|dispatch| !dispatch.dumps.is_empty() || !dispatch.presets.is_empty()) {
        return Err(Error::new("the launch sets or dumps registers, and the reference engine has none"));
    }
    let program = job.program.clone();
    let mut interpreter = program.interpreter("the reference engine", Default::default())?;
    let mut run = job.run(|dispatch, buffers| interpreter.run(dispatch, buffers))?;
    run.maker = None;
    for finding in run.outcome.findings.iter_mut().filter(|finding| finding.kind == FindingKind::LdsOutOfBounds) {
        finding.kind = FindingKind::MemoryFault;
    }
    Ok(run)
}
