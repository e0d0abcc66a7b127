//! Runs a launch with the checks on, and leaves out what the user has chosen to accept.

use gcnsim_launch::{Finding, FindingKind};
use gcnsim_reference::Mode;
use gcnsim_sim::checks;

use crate::error::Result;
use crate::launch::{Job, Run};

pub struct Checked {
    pub run: Run,
    /// For each finding of `run`, the dispatch that it is of.
    pub dispatch_of: Vec<usize>,
    pub suppressed: usize,
}

pub fn options(job: &Job) -> checks::Options {
    let chosen = &job.request.check;
    checks::Options {
        kinds: FindingKind::ALL.iter().copied().filter(|&kind| chosen.seeks(kind)).collect(),
        strict_lanes: chosen.strict_lanes,
        strict_writes: chosen.strict_writes,
        atomic_lines: job.program.as_ir().map(|ir| ir.atomic_lines()),
        ..checks::Options::default()
    }
}

pub fn check(job: &mut Job) -> Result<Checked> {
    let (device, options, overrun) = (job.device()?, options(job), variable_overrun(job)?);
    let mut found = Vec::new();
    let mut run = job.run(|dispatch, buffers| {
        let outcome = checks::run(&device, dispatch, buffers, &options)?;
        found.push(outcome.findings.clone());
        Ok(outcome)
    })?;
    if let Some((dispatch, finding)) = overrun
        && let Some(known) = found.get_mut(dispatch)
    {
        // It names the variable, and is the cause of whatever the same line is blamed for.
        known.retain(|other| other.kind != finding.kind || other.sites[0].source != finding.sites[0].source);
        known.insert(0, finding);
    }
    let all = found
        .into_iter()
        .enumerate()
        .flat_map(|(dispatch, findings)| findings.into_iter().map(move |finding| (dispatch, finding)));
    let (accepted, kept): (Vec<_>, Vec<_>) = all.partition(|(_, finding)| job.request.check.accepts(finding));
    let dispatch_of;
    (dispatch_of, run.outcome.findings) = kept.into_iter().unzip();
    Ok(Checked { run, dispatch_of, suppressed: accepted.len() })
}

/// Machine code has only addresses. An access that strays from one LDS variable into the next shows only in the IR.
fn variable_overrun(job: &Job) -> Result<Option<(usize, Finding)>> {
    if job.program.as_ir().is_none() || !job.request.check.seeks(FindingKind::LdsOutOfBounds) {
        return Ok(None);
    }
    let code = job.program.code()?;
    let has_neighbours = |dispatch| {
        gcnsim_launch::abi::prepare(&code, dispatch, &job.memory.buffers)
            .is_ok_and(|launch| launch.lds_regions.len() > 1)
    };
    if !job.dispatches.iter().any(has_neighbours) {
        return Ok(None);
    }
    let (mut interpreter, mut buffers) =
        (job.program.interpreter("`check`", Mode::Run)?, job.memory.buffers.try_clone()?);
    for (index, dispatch) in job.dispatches.iter().enumerate() {
        let unwatched = gcnsim_launch::Dispatch {
            dumps: Vec::new(),
            presets: Vec::new(),
            progress: Default::default(),
            ..dispatch.clone()
        };
        let outcome = interpreter.run(&unwatched, &mut buffers).map_err(|error| job.program.source.blame(error))?;
        if let Some(finding) = outcome.findings.into_iter().next() {
            return Ok(
                (finding.kind == FindingKind::LdsOutOfBounds && !finding.sites.is_empty()).then_some((index, finding))
            );
        }
    }
    Ok(None)
}
