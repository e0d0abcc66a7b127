//! Where a job's cycles go, which accesses conflict, and what that costs.

mod access_lines;
mod advice;
mod baseline;
pub mod html;
mod measure;
mod summary;
pub mod text;
pub mod timeline;

use std::num::NonZero;

use gcnsim_sim::timing::Parameter;
use serde::Serialize;

use self::access_lines::AccessLines;
use self::advice::Adviser;
pub use self::advice::{Advice, Edit, EditedLine, Measured};
pub use self::baseline::{Baseline, Change, Comparison};
use self::measure::Experiment;
pub use self::measure::{DispatchMeasurement, Measurement, Sampled};
pub use self::summary::{Counts, InstructionRow, LineRow, Profile, VariableRow, short_place, shown_name};
use crate::error::{Error, Result};
use crate::launch::Job;

#[derive(Clone, Copy, Debug)]
pub struct ProfileRequest {
    /// For so many of the worst variables, lines and instructions, the job runs again without their conflicts.
    pub what_if: usize,
    pub with_timeline: bool,
    /// Unless `what_if` is 0, edits are tried on copies.
    pub advises: bool,
    /// About so many workgroups of a larger grid are timed. The fast engine then runs all of them, for the results.
    pub sample: Option<NonZero<u32>>,
}

impl Default for ProfileRequest {
    fn default() -> Self {
        ProfileRequest { what_if: 3, with_timeline: false, advises: true, sample: None }
    }
}

/// The keys of the JSON report: the profile, and what else was asked for.
#[derive(Serialize)]
pub struct ProfileReport<'a> {
    #[serde(flatten)]
    pub profile: &'a Profile,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Vec<Parameter>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    /// Null for a timeline that is whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline_cut_at: Option<Option<u64>>,
    /// A sentence for each threshold that the profile is beyond.
    pub exceeded: Vec<String>,
}

impl<'a> ProfileReport<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        ProfileReport { profile, parameters: None, baseline: None, timeline_cut_at: None, exceeded: Vec::new() }
    }
}

/// Memory ends as after one run: the others are on copies.
pub fn profile(job: &mut Job, request: ProfileRequest) -> Result<(Profile, Measurement)> {
    let device = job.device()?;
    let may_run_again = request.what_if > 0 && measure::uses_lds(device.program());
    let before = may_run_again
        .then(|| Ok::<_, Error>((device.as_ref().clone(), job.with_program(job.program.clone())?)))
        .transpose()?;
    let may_try_edits = job.variables_are_initial() && request.sample.is_none();
    let blame = |error| job.program.source.blame(error);

    let experiment = Experiment {
        device: &device,
        dispatches: &job.dispatches,
        overrides: &job.request.timing,
        sample: request.sample,
    };
    let mut measurement = experiment.measure(&mut job.memory.buffers, request.with_timeline).map_err(blame)?;
    let total = measurement.total().ok_or_else(|| Error::new("the launch has no dispatch"))?;
    measurement.run.maker = job.maker;
    let lines = (total.lds.conflict_cycles > 0).then(|| AccessLines::of(&job.program)).flatten();
    let mut profile = Profile::new(device.program(), &measurement, total, lines.as_ref());
    if let Some((device, before)) = &before
        && measurement.run.outcome.findings.is_empty()
    {
        let again = Experiment { device, ..experiment };
        let cycles_without =
            |accesses: &_| again.cycles_without_conflicts(before.memory.buffers.try_clone()?, accesses);
        profile.measure_savings(request.what_if, cycles_without).map_err(blame)?;
    }
    if request.advises {
        let before =
            before.as_ref().map(|(_, before)| before).filter(|_| may_try_edits && !measurement.run.is_cut_short());
        let mut advice = Adviser { job, before, measurement: &measurement, edited: None, best: total.into() }
            .advise(&profile)
            .into_iter();
        (profile.advice, profile.further_advice) = (advice.next(), advice.collect());
    }
    Ok((profile, measurement))
}
