//! Where a job's cycles go, which accesses conflict, and what that costs.

mod advice;
mod baseline;
mod measure;
mod summary;
pub mod text;
pub mod timeline;

use std::num::NonZero;

use gcnsim_sim::timing::Parameter;
use serde::Serialize;

pub use self::advice::Advice;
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
    /// About so many workgroups of a larger grid are timed. The fast engine then runs all of them, for the results.
    pub sample: Option<NonZero<u32>>,
}

impl Default for ProfileRequest {
    fn default() -> Self {
        ProfileRequest { what_if: 3, with_timeline: false, sample: None }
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
    let before = if may_run_again { Some((device.as_ref().clone(), job.memory.buffers.try_clone()?)) } else { None };
    let blame = |error| job.program.source.blame(error);

    let experiment = Experiment {
        device: &device,
        dispatches: &job.dispatches,
        overrides: &job.request.timing,
        sample: request.sample,
    };
    let measurement = experiment.measure(&mut job.memory.buffers, request.with_timeline).map_err(blame)?;
    let total = measurement.total().ok_or_else(|| Error::new("the launch has no dispatch"))?;
    let mut profile = Profile::new(device.program(), &measurement, total);
    if let Some((device, buffers)) = &before
        && measurement.run.outcome.findings.is_empty()
    {
        let again = Experiment { device, ..experiment };
        let cycles_without = |accesses: &_| again.cycles_without_conflicts(buffers.try_clone()?, accesses);
        profile.measure_savings(request.what_if, cycles_without).map_err(blame)?;
    }
    Ok((profile, measurement))
}
