//! Runs a launch with the checks on, and leaves out what the user has chosen to accept.

use gcnsim_launch::{Finding, FindingKind, Site};
use gcnsim_reference::Mode;
use gcnsim_sim::checks;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::launch::{Job, Run, Written};

/// The `[check]` table of a launch file, and the flags that add to it.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize, Serialize)]
#[command(next_help_heading = "Checks")]
#[serde(default, deny_unknown_fields)]
pub struct CheckPlan {
    /// Look only for these kinds of finding. A fault that ends the run is still reported
    #[arg(long, value_name = "KIND,..", value_delimiter = ',')]
    pub only: Vec<Written<FindingKind>>,
    /// Accept these kinds of finding
    #[arg(long, value_name = "KIND,..", value_delimiter = ',')]
    pub allow: Vec<Written<FindingKind>>,
    /// Let the lanes of one wavefront race with each other, although the hardware runs them in lockstep
    #[arg(long)]
    pub strict_lanes: bool,
    /// Count writes of one and the same value as a race
    #[arg(long)]
    pub strict_writes: bool,
    #[arg(skip)]
    pub suppress: Vec<Suppression>,
}

/// Accepts the findings of one kind that match all that it names.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    kind: Written<FindingKind>,
    /// `FILE:LINE`, or a pc in hex.
    at: Option<String>,
    variable: Option<String>,
    /// For the next reader.
    reason: Option<String>,
}

impl Suppression {
    fn covers(&self, finding: &Finding) -> bool {
        let is_at = |site: &Site, at: &str| {
            let line = site.source.as_ref().map(ToString::to_string).unwrap_or_default();
            line.strip_suffix(at).is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
                || site.pc.is_some_and(|pc| format!("{pc:#x}") == at)
        };
        self.kind.value == finding.kind
            && self.at.as_ref().is_none_or(|at| finding.sites.iter().any(|site| is_at(site, at)))
            && (self.variable.is_none() || finding.sites.iter().any(|site| site.variable == self.variable))
    }
}

impl CheckPlan {
    pub fn override_with(&mut self, flags: CheckPlan) {
        if !flags.only.is_empty() {
            self.allow.retain(|allowed| !flags.only.contains(allowed));
            self.only = flags.only;
        }
        self.allow.extend(flags.allow);
        self.strict_lanes |= flags.strict_lanes;
        self.strict_writes |= flags.strict_writes;
    }

    fn allows(&self, kind: FindingKind) -> bool {
        self.allow.iter().any(|allowed| allowed.value == kind)
    }

    fn seeks(&self, kind: FindingKind) -> bool {
        !self.allows(kind) && (self.only.is_empty() || self.only.iter().any(|only| only.value == kind))
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        self.allows(finding.kind) || self.suppress.iter().any(|suppression| suppression.covers(finding))
    }
}

pub struct Checked {
    pub run: Run,
    /// For each finding of `run`, the dispatch that it is of.
    pub dispatch_of: Vec<usize>,
    pub suppressed: usize,
}

pub fn options(job: &Job) -> checks::Options {
    let plan = &job.plan.check;
    checks::Options {
        kinds: FindingKind::ALL.iter().copied().filter(|&kind| plan.seeks(kind)).collect(),
        strict_lanes: plan.strict_lanes,
        strict_writes: plan.strict_writes,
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
    let (accepted, kept): (Vec<_>, Vec<_>) = all.partition(|(_, finding)| job.plan.check.accepts(finding));
    let dispatch_of;
    (dispatch_of, run.outcome.findings) = kept.into_iter().unzip();
    Ok(Checked { run, dispatch_of, suppressed: accepted.len() })
}

/// Machine code has only addresses. An access that strays from one LDS variable into the next shows only in the IR.
fn variable_overrun(job: &Job) -> Result<Option<(usize, Finding)>> {
    if job.program.as_ir().is_none() || !job.plan.check.seeks(FindingKind::LdsOutOfBounds) {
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
