//! `gcnsim verify`.

use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::{Job, JobRequest, VerifyOptions};
use gcnsim_api::text::printable;
use gcnsim_api::verify::{self, Compiler, Culprit, Verdict, Verification, conclusion};
use gcnsim_campaign::{BugReport, bisect};
use serde::Serialize;

use super::Status;
use super::options::{LaunchOptions, debug_command};
use super::progress::Watch;
use super::report::Report;
use super::results::ResultOptions;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim verify example:reduce
  gcnsim verify k.ll --against llc --llc-arg=-O0 --mcpu fiji --global 64 --arg 'u32[64]=random'
  gcnsim verify k.toml --against llc --bisect --out reports
  gcnsim verify before.ll --against after.ll --global 64 --arg 'u32[64]=random'
  gcnsim verify k.ll --against k.hsaco --global 64 --arg 'u32[64]=random'")]
pub(super) struct Verify {
    #[command(flatten)]
    judged: JudgedFlags,
    /// For a mismatch, name the first pass of llc after which it is there
    #[arg(long)]
    bisect: bool,
    /// Reduce a mismatch, and save it in this folder with a report in Markdown
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    results: ResultOptions,
}

#[derive(clap::Args)]
pub(super) struct JudgedFlags {
    /// The compiler to judge: `llc`, or whatever made this code object, assembly or optimised IR [default: gcnsim's own]
    #[arg(long, value_name = "llc|CODE")]
    against: Option<PathBuf>,
    /// The llc to use [default: the newest `llc` or `llc-NN` on PATH]
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
    /// A flag for llc, such as -O0 or -global-isel
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    llc_arg: Vec<String>,
}

impl JudgedFlags {
    pub fn is_given(&self) -> bool {
        self.against.is_some() || self.llc.is_some() || !self.llc_arg.is_empty()
    }

    /// They go over those of a launch file.
    pub fn compiler(self, request: &mut JobRequest) -> Result<Compiler> {
        request.verify.override_with(VerifyOptions { against: self.against, llc: self.llc, llc_args: self.llc_arg })?;
        Compiler::of(request)
    }
}

/// The flags with which `debug` runs the same code.
fn words_of(options: &VerifyOptions) -> Vec<String> {
    let paths = [("--against", &options.against), ("--llc", &options.llc)];
    let paths = paths.into_iter().filter_map(|(flag, path)| Some(format!("{flag}={}", path.as_ref()?.display())));
    paths.chain(options.llc_args.iter().map(|word| format!("--llc-arg={word}"))).collect()
}

#[derive(Serialize)]
struct Keys<'a> {
    #[serde(flatten)]
    verification: &'a Verification,
    /// There only with `--bisect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    culprit: Option<Option<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<PathBuf>,
}

impl Verify {
    pub fn run(self) -> Result<Status> {
        let (mut request, threads) = self.launch.request()?;
        let compiler = self.judged.compiler(&mut request)?;
        if self.bisect && !matches!(compiler, Compiler::Llc(_)) {
            return Err(Error::new("--bisect is for the passes of an llc").help("give --against llc"));
        }
        let mut job = Job::open(request, threads)?;
        let results = self.results.attach(&mut job)?;
        let mut verification = {
            let _watch = Watch::start(&job.dispatches, 2);
            verify::verify(&job, &compiler)?
        };
        let flags = words_of(&job.request.verify);
        let located =
            verification.run.outcome.findings.iter().zip(&verification.dispatch_of).map_while(|(finding, dispatch)| {
                Some(debug_command(&flags, Some((*dispatch)?).filter(|_| job.dispatches.len() > 1), finding))
            });
        let commands: Vec<String> = located.collect();
        let mut text =
            commands.first().map(|it| printable(&format!("see it: {it}\n")).into_owned()).unwrap_or_default();
        text += &conclusion(&verification, &job, &compiler);
        let culprit = if self.bisect { bisect(&job, &compiler, &verification)? } else { None };
        text.extend(
            culprit.iter().map(|culprit| format!("the pass at fault is {}\n", printable(&culprit.to_string()))),
        );
        let mut saved = None;
        if let Some(folder) = self.out.filter(|_| verification.verdict == Verdict::Mismatch) {
            let stem = job.request.program.file_stem().unwrap_or_default().to_string_lossy();
            let launch = BugReport { folder, reduces: true, bisects: true }.save(&job, &stem, &|| false)?.launch;
            text += &printable(&format!("the report is {}\n", launch.with_extension("md").display()));
            saved = Some(launch);
        }
        job.memory.buffers = std::mem::take(&mut verification.buffers);
        let report = Report { text: Some(text), commands, ..Report::new(std::mem::take(&mut verification.run)) };
        let culprit = self.bisect.then(|| culprit.as_ref().and_then(Culprit::name));
        let status = results.finish(&job, report, &Keys { verification: &verification, culprit, saved })?;
        let is_judged = matches!(verification.verdict, Verdict::Match | Verdict::Mismatch);
        Ok(if is_judged { status } else { Status::CannotJudge })
    }
}
