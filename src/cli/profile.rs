//! `gcnsim profile`: where a kernel's cycles go, which accesses conflict, and what that costs.

use std::num::NonZero;
use std::path::PathBuf;

use gcnsim_api::error::Result;
use gcnsim_api::files;
use gcnsim_api::launch::Maker;
use gcnsim_api::profile::text::{self, Page};
use gcnsim_api::profile::{self, Baseline, Profile, ProfileReport, ProfileRequest, html, timeline};
use gcnsim_api::report::totals;
use gcnsim_sim::timing::Parameters;

use super::options::{CompilerFlag, LaunchOptions};
use super::output::{BAD, paint};
use super::report::Report;
use super::results::{ResultOptions, may_write};
use super::{Status, progress};

const AFTER_HELP: &str = "\
Examples:
  gcnsim profile example:conflict
  gcnsim profile launch.toml --json > before.json
  gcnsim profile launch.toml --baseline before.json --max-slowdown 2 --max-conflicts 0";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Command {
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    compiler: CompilerFlag,
    #[command(flatten)]
    results: ResultOptions,
    #[command(flatten)]
    options: ProfileOptions,
    #[command(flatten)]
    thresholds: Thresholds,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Profile")]
struct ProfileOptions {
    /// The most rows in each table
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Show every executed instruction, in the order of addresses
    #[arg(long)]
    listing: bool,
    /// Run again without the conflicts of each of the N worst variables, lines and instructions; 0 never runs again, and tries no edit
    #[arg(long, value_name = "N", default_value_t = ProfileRequest::default().what_if)]
    what_if: usize,
    /// Time only about so many workgroups of a larger grid, and estimate the whole from them
    #[arg(long, value_name = "N")]
    sample: Option<NonZero<u32>>,
    /// Show the timing model's parameters for this chip
    #[arg(long)]
    parameters: bool,
    /// Compare with an earlier `profile --json`
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Write the wavefronts of the first compute unit as a JSON trace, for Perfetto
    #[arg(long, value_name = "PATH")]
    timeline: Option<PathBuf>,
    /// Write one page with the source, the instructions, their banks, the timeline and the advice
    #[arg(long, value_name = "PATH")]
    html: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds (exit status 1 beyond any)")]
struct Thresholds {
    /// The most cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// The most LDS conflict cycles
    #[arg(long, value_name = "N")]
    max_conflicts: Option<u64>,
    /// The most cycles beyond the baseline's, in percent
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percentage)]
    max_slowdown: Option<f64>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("write a number from 0 up, such as 2.5")
}

impl Thresholds {
    fn exceeded(&self, profile: &Profile, baseline: Option<&Baseline>) -> Vec<String> {
        let slowest = |(percent, baseline): (f64, &Baseline)| {
            baseline.cycles.saturating_add((baseline.cycles as f64 * percent / 100.0) as u64)
        };
        let limits = [
            ("--max-cycles", "cycles", profile.cycles, self.max_cycles),
            ("--max-conflicts", "conflict cycles", profile.lds.conflict_cycles, self.max_conflicts),
            ("--max-slowdown", "cycles", profile.cycles, self.max_slowdown.zip(baseline).map(slowest)),
        ];
        let complaint = |(flag, noun, count, limit): (&str, &str, u64, Option<u64>)| {
            limit.filter(|&limit| count > limit).map(|limit| format!("{count} {noun}, and {flag} allows {limit}"))
        };
        limits.into_iter().filter_map(complaint).collect()
    }
}

impl Command {
    pub fn run(self) -> Result<Status> {
        let Command { launch, mut compiler, results, options, thresholds } = self;
        let baseline = options.baseline.as_deref().map(Baseline::read).transpose()?;
        let job = launch.job()?;
        let usual = match &baseline {
            Some(baseline) => baseline.compiler.filter(|_| job.program.as_ir().is_some()),
            None => job.program.translation_unit().map(|_| Maker::Llvm),
        };
        compiler.compiler = compiler.compiler.or(usual);
        let mut job = compiler.apply(job)?;
        let mut results = results.attach_with_inputs(&mut job, options.baseline.as_slice())?;
        options.timeline.iter().chain(&options.html).try_for_each(|path| results.outputs.claim(path))?;
        let request = ProfileRequest {
            what_if: options.what_if,
            with_timeline: options.timeline.is_some() || options.html.is_some(),
            advises: true,
            sample: options.sample,
        };
        let (profile, measurement) = {
            let _watch = progress::Watch::start(&job.dispatches, 1);
            profile::profile(&mut job, request)?
        };
        let device = job.device()?;

        let mut report = Report::new(measurement.run.clone());
        let mut text = Page { profile: &profile, program: &job.program, top: options.top, listing: options.listing }
            .render(&measurement);
        let mut keys = ProfileReport::new(&profile);
        if options.parameters {
            let parameters = Parameters::table(device.program().processor(), &job.request.timing);
            text += &text::parameters(&parameters);
            keys.parameters = Some(parameters);
        }
        if let Some(baseline) = &baseline {
            let comparison = baseline.compare(&profile, report.run.outcome.wave_instructions.unwrap_or(0));
            text += &text::comparison(&comparison, options.top);
            keys.baseline = Some(comparison);
        }
        text += &format!("\n{}\n", totals(&report.run));
        if let Some(path) = &options.timeline
            && may_write(path, &report.run)
        {
            files::write_with(path, |out| timeline::write(out, device.program(), &measurement.dispatches))?;
            let cut = timeline::cut_at(&measurement.dispatches);
            text.extend(cut.map(|cycle| format!("The timeline is full at cycle {cycle}, and ends there.\n")));
            keys.timeline_cut_at = Some(cut);
        }
        if let Some(path) = &options.html
            && may_write(path, &report.run)
        {
            files::write(path, html::page(&profile, &measurement, &job.program, device.program()).html().as_bytes())?;
        }
        let exceeded = thresholds.exceeded(&profile, baseline.as_ref());
        text.extend(exceeded.iter().map(|message| format!("{}: {message}\n", paint(BAD, "over threshold"))));
        keys.exceeded = exceeded;
        report.text = Some(text);
        let status = results.finish(&job, report, &keys)?;
        Ok(if keys.exceeded.is_empty() { status } else { Status::Finding })
    }
}
