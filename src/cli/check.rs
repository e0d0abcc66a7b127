//! `gcnsim check`.

use std::path::PathBuf;

use gcnsim_api::check::{self, Checked};
use gcnsim_api::error::Result;
use gcnsim_api::report::{check_totals, distinct, finding_text, sarif};
use gcnsim_api::text::{counted, printable};
use serde::Serialize;

use super::Status;
use super::check_flags::CheckFlags;
use super::options::{CompilerFlag, LaunchOptions, debug_command};
use super::progress::Watch;
use super::report::Report;
use super::results::ResultOptions;

/// As many as fit a screen.
const SHOWN_FINDINGS: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "\
Kinds: lds-race, global-race, lds-uninitialized, lds-out-of-bounds, uninitialized-register, missing-waitcnt, hazard,
barrier-divergence, global-uninitialized, undefined-behavior, memory-fault, trap, step-limit

Examples:
  gcnsim check -- ./app
  gcnsim check example:race
  gcnsim check k.hsaco --global 1024 --local 256 --arg 'f32[1024]=random' --allow global-race --sarif k.sarif")]
pub(super) struct Check {
    #[command(flatten)]
    checks: CheckFlags,
    /// Show at most this many findings; 0 for all [default: 4 in text, all in JSON and SARIF]
    #[arg(long, value_name = "N")]
    max_findings: Option<usize>,
    /// Also write the findings as SARIF, which code hosts and editors show beside the source
    #[arg(long, value_name = "PATH")]
    sarif: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    compiler: CompilerFlag,
    #[command(flatten)]
    results: ResultOptions,
}

/// The findings that the report does not list.
#[derive(Serialize)]
struct Unlisted {
    findings_omitted: usize,
    findings_suppressed: usize,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let mut job = self.compiler.apply(self.launch.job()?)?;
        job.request.check.override_with(self.checks.into());
        let mut results = self.results.attach(&mut job)?;
        self.sarif.iter().try_for_each(|path| results.outputs.claim(path))?;
        let mut checked = {
            let _watch = Watch::start(&job.dispatches, if job.program.as_ir().is_some() { 2 } else { 1 });
            check::check(&mut job)?
        };
        let cap = self.max_findings.map(|cap| if cap == 0 { usize::MAX } else { cap });
        let command = |(finding, &dispatch)| {
            debug_command(&self.compiler.words(), (job.dispatches.len() > 1).then_some(dispatch), finding)
        };
        let commands: Vec<String> =
            checked.run.outcome.findings.iter().zip(&checked.dispatch_of).map(command).collect();
        let total = commands.len();
        let mut text = findings_text(&checked, &commands, cap.unwrap_or(SHOWN_FINDINGS));
        let mut report = Report::new(std::mem::take(&mut checked.run));
        text += &(check_totals(&report.run, checked.suppressed) + "\n");
        let findings = &mut report.run.outcome.findings;
        findings.truncate(cap.unwrap_or(total));
        if let Some(path) = &self.sarif {
            sarif::Log::new(findings, &job.request.program).save(path)?;
        }
        let unlisted = Unlisted { findings_omitted: total - findings.len(), findings_suppressed: checked.suppressed };
        results.finish(&job, Report { text: Some(text), described: findings.len(), commands, ..report }, &unlisted)
    }
}

fn findings_text(checked: &Checked, commands: &[String], cap: usize) -> String {
    let groups = distinct(&checked.run.outcome.findings);
    let mut text = String::new();
    for (index, finding) in groups.iter().take(cap) {
        text += &finding_text(finding);
        text += &printable(&format!("  see it: {}\n", commands[*index]));
    }
    if groups.len() > cap {
        text +=
            &format!("... and {} (--max-findings 0 shows all)\n", counted((groups.len() - cap) as u64, "other place"));
    }
    text
}
