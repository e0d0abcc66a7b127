//! One launch, from its request to its report as JSON and as text.

use std::num::NonZero;
use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::{CheckOptions, DispatchRequest, Job, JobRequest, MAX_THREADS, Maker, Run, VerifyOptions};
use gcnsim_api::profile::text::Page;
use gcnsim_api::profile::{self, ProfileReport, ProfileRequest};
use gcnsim_api::program::Loaded;
use gcnsim_api::report::{RunReport, Versioned, check_totals, distinct, finding_text, style, totals};
use gcnsim_api::verify::{self, Compiler};
use gcnsim_api::{check, run};
use gcnsim_launch::Progress;
use pyo3::prelude::*;
use serde::Serialize;

use crate::arguments::{self, Given, Region};

const TABLE_ROWS: usize = 10;

#[derive(FromPyObject)]
pub struct Request {
    kernel: String,
    mode: Mode,
    regions: Vec<Region>,
    arguments: Vec<Option<Given>>,
    global_size: Option<Vec<u32>>,
    groups: Option<Vec<u32>>,
    local_size: Option<Vec<u32>>,
    global_offset: Option<Vec<u64>>,
    dynamic_lds: u32,
    max_steps: Option<u64>,
    threads: Option<NonZero<usize>>,
}

#[derive(FromPyObject)]
enum Mode {
    Check { allow: Vec<String>, only: Vec<String>, strict_lanes: bool, strict_writes: bool },
    Verify { against: Option<PathBuf>, llc_args: Vec<String> },
    Profile { sample: Option<NonZero<u32>>, what_if: usize, is_trial: bool },
    Run(#[allow(dead_code, reason = "it only tells the modes apart")] String),
}

/// The report as JSON, the index, count and words of each distinct finding, and the words that follow those.
pub type Answer = (String, Vec<(usize, u64, String)>, String);

impl Request {
    pub fn is_profile(&self) -> bool {
        matches!(self.mode, Mode::Profile { .. })
    }
}

/// A program with its global variables, which outlive a launch.
pub struct Module {
    job: Job,
    /// As a launch file had them.
    checks: CheckOptions,
    is_constructed: bool,
}

/// However a launch ends, its arrays are given back.
struct Loan<'a>(&'a mut Job);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.0.memory.buffers.clear_buffers();
        self.0.memory.formats.clear();
    }
}

impl Module {
    pub fn new(request: JobRequest, loaded: &Loaded, maker: Option<Maker>) -> Result<Module> {
        let checks = request.check.clone();
        let usable = if maker == Some(Maker::Llvm) { loaded.clone() } else { loaded.without_failing_entry_points() };
        let mut job = Job::empty(request, usable);
        maker.map_or(Ok(()), |maker| verify::choose_maker(&mut job, maker))?;
        Ok(Module { job, checks, is_constructed: false })
    }

    /// The same program from LLVM, if it is source, and has no variable whose value the two would have to share.
    pub fn as_it_ships(&self) -> Result<Option<Module>> {
        let program = &self.job.program;
        let is_stateless = program.as_ir().is_some_and(|ir| !ir.has_writable_globals());
        let request = JobRequest { check: self.checks.clone(), ..self.job.request.clone() };
        (is_stateless && program.translation_unit().is_some())
            .then(|| Module::new(request, program, Some(Maker::Llvm)))
            .transpose()
    }

    pub fn launch(&mut self, request: Request, progress: &Progress) -> Result<Answer> {
        let loan = Loan(&mut self.job);
        let job = &mut *loan.0;
        request.regions.iter().try_for_each(|region| region.lend_to(&mut job.memory))?;
        job.request.dispatches = vec![DispatchRequest {
            kernel: Some(request.kernel),
            global: request.global_size,
            groups: request.groups,
            local: request.local_size,
            offset: request.global_offset,
            dynamic_lds: Some(request.dynamic_lds),
            args: request.arguments.iter().map(arguments::spec).collect::<Result<_>>()?,
            ..DispatchRequest::default()
        }];
        job.request.max_steps = request.max_steps;
        job.request.check = self.checks.clone();
        let threads = request.threads.or(std::thread::available_parallelism().ok());
        job.resolve_dispatches(threads.map_or(1, NonZero::get).min(MAX_THREADS))?;
        let starts_afresh = matches!(request.mode, Mode::Verify { .. } | Mode::Profile { is_trial: true, .. });
        if starts_afresh || !self.is_constructed {
            job.construct_first()?;
        }
        job.dispatches.iter_mut().for_each(|dispatch| dispatch.progress = progress.clone());
        let answer = request.mode.carry_out(job);
        self.is_constructed |= !starts_afresh && (answer.is_ok() || !job.variables_are_initial());
        answer
    }
}

impl Mode {
    fn carry_out(self, job: &mut Job) -> Result<Answer> {
        match self {
            Mode::Run(_) => {
                let run = run::fast(job, None)?;
                answer(&run, (), &totals(&run))
            }
            Mode::Check { allow, only, strict_lanes, strict_writes } => {
                let kinds = |names: Vec<String>| names.iter().map(|name| name.parse()).collect::<Result<_>>();
                let own = CheckOptions {
                    allow: kinds(allow)?,
                    only: kinds(only)?,
                    strict_lanes,
                    strict_writes,
                    suppress: vec![],
                };
                job.request.check.override_with(own);
                let checked = check::check(job)?;
                answer(&checked.run, (), &check_totals(&checked.run, checked.suppressed))
            }
            Mode::Verify { against, llc_args } => {
                let mut request =
                    JobRequest { verify: VerifyOptions { against, llc: None, llc_args }, ..job.request.clone() };
                let compiler = Compiler::of(&mut request)?;
                let verification = verify::verify(job, &compiler)?;
                job.memory.buffers.clone_from_slice(&verification.buffers);
                answer(&verification.run, &verification, &verify::conclusion(&verification, job, &compiler))
            }
            Mode::Profile { is_trial: true, sample, what_if } => {
                Mode::Profile { is_trial: false, sample, what_if }.carry_out(&mut job.try_clone()?)
            }
            Mode::Profile { sample, what_if, .. } => {
                let (profile, measurement) = profile::profile(
                    job,
                    ProfileRequest { what_if, sample, advises: what_if > 0, ..ProfileRequest::default() },
                )?;
                let page = Page { profile: &profile, program: &job.program, top: TABLE_ROWS, listing: false };
                let text = format!("{}\n{}", page.render(&measurement), totals(&measurement.run));
                answer(&measurement.run, ProfileReport::new(&profile), &text)
            }
        }
    }
}

fn answer(run: &Run, keys: impl Serialize, text: &str) -> Result<Answer> {
    let plain = |styled: &str| style::plain(styled.trim_end());
    let json = serde_json::to_string(&Versioned::new(RunReport::new(run, keys)));
    let findings = distinct(&run.outcome.findings).into_iter();
    let findings = findings.map(|(index, finding)| (index, finding.count, plain(&finding_text(&finding))));
    Ok((json.map_err(|error| Error::new(format!("cannot make a report: {error}")))?, findings.collect(), plain(text)))
}
