//! `gcnsim survey`.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::files;
use gcnsim_api::text::{counted, printable};
use gcnsim_api::toolchain::Llc;
use gcnsim_campaign::{
    BugReport, Judgement, Row, Shard, Survey, SurveyProgress, SurveyReport, ir_files, write_survey_junit,
};
use gcnsim_isa::Processor;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Status;
use super::campaigns::{catch_interrupt, make_folder, read_report, try_folder};
use super::output::{self, BAD, BOLD, GOOD, paint};

/// For each verdict.
const SHOWN_CAUSES: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim survey llvm/test/CodeGen/AMDGPU --llc before/bin/llc --json > before.json
  gcnsim survey llvm/test/CodeGen/AMDGPU --llc build/bin/llc --baseline before.json --reduce --bisect
  gcnsim survey --merge shard-*.json --junit survey.xml")]
pub(super) struct Command {
    #[command(flatten)]
    options: Options,
    /// Run nothing, and add up the --json reports of all shards
    #[arg(long, value_name = "REPORT", num_args = 1.., conflicts_with = "Options")]
    merge: Vec<PathBuf>,
    /// Report only the mismatches that this earlier --json report lacks
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "PATH")]
    junit: Option<PathBuf>,
    /// Write one JSON object to standard output
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Options {
    /// .ll files, and folders to search for them
    #[arg(value_name = "FILE_OR_DIR", required_unless_present = "merge")]
    paths: Vec<PathBuf>,
    /// Judge an llc [default: gcnsim's own compiler, unless --llc or --llc-arg is given]
    #[arg(long, value_name = "llc", value_parser = ["llc"], hide_possible_values = true)]
    against: Option<String>,
    /// The llc to judge [default: the newest on PATH]
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
    /// A flag for llc, beside those of the RUN: lines; repeatable
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    llc_arg: Vec<String>,
    /// How long llc may take before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    llc_timeout: u32,
    /// The processor, in place of the targets and flags of the RUN: lines
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where each mismatch is saved: NAME.ll, NAME.toml with its buffers, and the report NAME.md
    #[arg(long, value_name = "DIR", default_value = "survey-failures")]
    out: PathBuf,
    /// Take out of each mismatch all that it does not need
    #[arg(long)]
    reduce: bool,
    /// Name the pass of llc at fault in each mismatch
    #[arg(long)]
    bisect: bool,
    /// Take one of N parts of the files; I counts from 0 or from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Host threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl Command {
    pub fn run(self) -> Result<Status> {
        let files = if self.merge.is_empty() { ir_files(&self.options.paths)? } else { Vec::new() };
        if let Some(path) = &self.junit {
            if files::folder_of(path) == self.options.out {
                make_folder(&self.options.out)?;
            }
            files::check_output(path, &Vec::from_iter(files.iter().chain(&self.merge).chain(&self.baseline).cloned()))?;
        }
        let baseline = self.baseline.as_ref().map(|path| read_report::<SurveyReport>(path, "survey", "compare with"));
        let baseline = baseline.transpose()?.map(|(_, report)| report);
        let report = if self.merge.is_empty() {
            self.options.run(files, baseline)?
        } else {
            let shards = self.merge.iter().map(|path| read_report(path, "survey", "merge"));
            let mut whole = SurveyReport::merge(shards.collect::<Result<_>>()?)?;
            baseline.iter().for_each(|baseline| whole.compare_with(baseline));
            whole
        };
        if let Some(path) = &self.junit {
            files::write_with(path, |out| write_survey_junit(&report, out))?;
        }
        if self.json { output::print_json(&report) } else { output::print_styled(&summary(&report)) }?;
        match report.functions.iter().any(Row::is_new_mismatch) {
            true => Ok(Status::Finding),
            false if report.interrupted => Err(Error::new("this is no pass, as the survey was interrupted")),
            false => Ok(Status::Clean),
        }
    }
}

impl Options {
    fn run(self, files: Vec<PathBuf>, baseline: Option<SurveyReport>) -> Result<SurveyReport> {
        let uses_llc = self.against.is_some() || self.llc.is_some() || !self.llc_arg.is_empty();
        if self.bisect && !uses_llc {
            return Err(Error::new("--bisect is for the passes of an llc").help("give --against llc"));
        }
        let time_limit = Duration::from_secs(self.llc_timeout.into());
        let llc = uses_llc.then(|| Llc::find(self.llc.as_deref(), &self.llc_arg)).transpose()?;
        try_folder(&self.out, self.shard.of > 1)?;
        let survey = Survey {
            files,
            llc: llc.map(|llc| Llc { time_limit, ..llc }),
            processor: self.mcpu.as_deref().map(Processor::from_name).transpose()?,
            seed: self.seed,
            shard: self.shard,
            threads: self.threads.map_or(0, usize::from),
            baseline,
            bug_report: BugReport { folder: self.out, reduces: self.reduce, bisects: self.bisect },
        };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {elapsed}");
        let bar = ProgressBar::new(survey.own_files().len() as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        survey.run(&Bar(bar.with_finish(ProgressFinish::AndClear)), catch_interrupt()?)
    }
}

struct Bar(ProgressBar);

impl SurveyProgress for Bar {
    fn finished_file(&self) {
        self.0.inc(1);
    }

    fn found(&self, mismatch: &Row) {
        self.0.suspend(|| output::print_note(&format!("mismatch: {}\n", mismatch.title())));
    }
}

fn table(title: &str, counts: &[(String, usize)], most: usize) -> String {
    let mut text = if counts.is_empty() { String::new() } else { format!("{}\n", paint(BOLD, title)) };
    text.extend(counts.iter().take(most).map(|(cause, count)| format!("{count:7}  {}\n", printable(cause))));
    let others: usize = counts.iter().skip(most).map(|(_, count)| count).sum();
    text.extend((others > 0).then(|| format!("{others:7}  others\n")));
    text
}

fn summary(report: &SurveyReport) -> String {
    use Judgement::*;
    let mut text = String::new();
    for row in report.functions.iter().filter(|row| row.is_new_mismatch()) {
        let _ = writeln!(text, "{}: {}", paint(BAD, "mismatch"), printable(&row.title()));
        let pass = row.culprit.as_ref().map(|pass| format!("pass: {pass}"));
        let saved = row.saved.as_ref().map(|path| format!("report: {}", path.with_extension("md").display()));
        text.extend(row.cause.iter().chain(&pass).chain(&saved).map(|line| format!("  {}\n", printable(line))));
    }
    for verdict in [Refused, Undefined, Inconclusive, Mismatch] {
        text += &table(
            &format!("{verdict}, by cause"),
            &report.tally(verdict, |row| Some(row.general_cause())),
            SHOWN_CAUSES,
        );
    }
    text += &table("mismatch, by pass", &report.tally(Mismatch, |row| row.culprit.clone()), usize::MAX);
    let counts = [Match, Mismatch, Inconclusive, Undefined, Refused]
        .map(|verdict| format!("{} {verdict}", report.count(verdict)));
    let interrupted = if report.interrupted { " (interrupted)" } else { "" };
    let _ = writeln!(
        text,
        "{} in {:.1} s{interrupted}: {}",
        counted(report.functions.len() as u64, "function"),
        report.seconds,
        counts.join(", ")
    );
    let judged = report.count(Match) + report.count(Mismatch);
    let known = report.functions.iter().filter(|row| row.known).count();
    let verdict = match report.count(Mismatch) - known {
        0 if judged == 0 => paint(BOLD, "nothing was checked"),
        0 => paint(GOOD, if known > 0 { "no new mismatch" } else { "no mismatch" }),
        new => paint(
            BAD,
            &format!("{new} {}mismatch{}", if known > 0 { "new " } else { "" }, if new > 1 { "es" } else { "" }),
        ),
    };
    let share = 100.0 * judged as f64 / report.compiled().max(1) as f64;
    text + &format!("judged {judged} of the {} that compile ({share:.1}%): {verdict}\n", report.compiled())
}
