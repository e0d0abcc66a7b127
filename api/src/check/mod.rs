//! Runs a launch with the checks on, and leaves out what the user has chosen to accept.

mod merge;
mod source;

use std::time::Instant;

use gcnsim_launch::FindingKind::{self, MemoryFault, StepLimit, Trap, UndefinedBehavior};
use gcnsim_sim::checks;

use self::source::SourceCheck;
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
        fresh_buffers: job.memory.fresh.clone(),
        ..checks::Options::default()
    }
}

pub fn check(job: &mut Job) -> Result<Checked> {
    let device = job.device()?;
    let options = options(job);
    let source = SourceCheck::prepare(job, &device)?;
    let mut outcomes = Vec::new();
    let mut run = job.run(|dispatch, buffers| {
        let outcome = device.collect_printed(checks::run(&device, dispatch, buffers, &options)?)?;
        outcomes.push(outcome.clone());
        Ok(outcome)
    })?;
    let start = Instant::now();
    let mut judged = source.map_or(Ok(Vec::new()), |source| source.run(job, &outcomes))?.into_iter();
    run.seconds += start.elapsed().as_secs_f64();
    let last = outcomes.len().saturating_sub(1);
    let all = outcomes.into_iter().enumerate().flat_map(|(dispatch, outcome)| {
        let findings = merge::findings(judged.next().unwrap_or_default(), outcome.findings);
        findings.into_iter().map(move |finding| (dispatch, finding))
    });
    // What has ended the run cannot be accepted, as the rest went unchecked.
    let may_have_ended = |kind| matches!(kind, MemoryFault | UndefinedBehavior | Trap | StepLimit);
    let (accepted, kept): (Vec<_>, Vec<_>) = all.partition(|(dispatch, finding)| {
        job.request.check.accepts(finding) && !(run.was_cut_short && *dispatch == last && may_have_ended(finding.kind))
    });
    let dispatch_of;
    (dispatch_of, run.outcome.findings) = kept.into_iter().unzip();
    Ok(Checked { run, dispatch_of, suppressed: accepted.len() })
}
