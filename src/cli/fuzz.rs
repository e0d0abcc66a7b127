//! `gcnsim fuzz`.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::files;
use gcnsim_api::text::{counted, printable};
use gcnsim_api::toolchain::Llc;
use gcnsim_campaign::{
    self, Campaign, Feature, Features, Group, Identity, Judge, Mutes, Programs, Progress, Report, Shard,
};
use gcnsim_isa::{Op, Processor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use strum::{EnumMessage, VariantArray};

use super::Status;
use super::campaigns::{catch_interrupt, make_folder, read_report, try_folder};
use super::output::{self, BAD, BOLD, GOOD, paint};

const DEFAULT_CASES: u64 = 1000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim fuzz --cases 10000
  gcnsim fuzz --against llc --llc-arg=-global-isel --time 600 --mcpu gfx900
  gcnsim fuzz --cases 1000000 --shard 3/64 --json > shard-3.json
  gcnsim fuzz --merge shard-*.json --junit fuzz.xml")]
pub(crate) struct Fuzz {
    #[command(flatten)]
    options: Options,
    /// Run nothing, and add up the --json reports of all shards
    #[arg(long, value_name = "REPORT", num_args = 1.., conflicts_with = "Options")]
    merge: Vec<PathBuf>,
    /// Also write the report as JUnit XML
    #[arg(long, value_name = "PATH")]
    junit: Option<PathBuf>,
    /// Write one JSON object to standard output
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Options {
    /// Chooses the programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to run, in all shards together [default: 1000, or no limit with --time]
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Start no case after this long; a shrink under way finishes
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Run one of N equal parts of the cases; I counts from 0 or from 1
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// The processors to choose among [default: all]
    #[arg(long, value_name = "CPU", value_delimiter = ',')]
    mcpu: Vec<String>,
    /// Leave these out of the programs
    #[arg(long, value_name = "FEATURE", value_delimiter = ',', value_parser = feature())]
    without: Vec<Feature>,
    /// Test an llc as well as our own compiler
    #[arg(long, value_name = "llc", value_parser = ["llc"], hide_possible_values = true)]
    against: Option<String>,
    /// The llc to test [default: the newest on PATH]
    #[arg(long, value_name = "PATH", requires = "against")]
    llc: Option<PathBuf>,
    /// A flag for llc, such as -O0 or -global-isel; repeatable
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, requires = "against")]
    llc_arg: Vec<String>,
    /// Name the pass of llc at fault in each group of failures
    #[arg(long, requires = "against")]
    bisect: bool,
    /// Where shrunk failures are saved, each as NAME.ll, NAME.toml and the report NAME.md
    #[arg(long, value_name = "DIR", default_value = "fuzz-failures")]
    out: PathBuf,
    /// Count, but neither save nor fail on, the failures whose signature has all these words; repeatable
    #[arg(long, value_name = "WORDS")]
    mute: Vec<String>,
    /// A file with the words of one --mute on each line; # starts a comment
    #[arg(long, value_name = "PATH")]
    mute_file: Option<PathBuf>,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Host threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn feature() -> impl TypedValueParser<Value = Feature> {
    let value = |feature: &Feature| match feature.get_documentation() {
        Some(help) => PossibleValue::new(feature.name()).help(help),
        None => PossibleValue::new(feature.name()),
    };
    PossibleValuesParser::new(Feature::VARIANTS.iter().map(value)).try_map(|name| name.parse::<Feature>())
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map_err(|_| "this is not a number of seconds")?;
    Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string())
}

impl Fuzz {
    pub fn run(self) -> Result<Status> {
        if let Some(path) = &self.junit {
            let inputs: Vec<_> = self.merge.iter().chain(&self.options.mute_file).cloned().collect();
            // The report may be asked for in the folder of failures, which is made on demand.
            if files::folder_of(path) == self.options.out {
                make_folder(&self.options.out)?;
            }
            files::check_output(path, &inputs)?;
        }
        let shards =
            self.merge.iter().map(|path| read_report::<Report>(path, "fuzz", "merge")).collect::<Result<Vec<_>>>()?;
        let cut_short = shards.iter().filter(|(_, shard)| shard.is_incomplete());
        let cut_short: Vec<_> = cut_short.map(|(name, _)| name.clone()).collect();
        let report = if shards.is_empty() { self.options.run()? } else { Report::merge(shards)? };
        if let Some(path) = &self.junit {
            files::write_with(path, |out| gcnsim_campaign::write_junit(&report, out))?;
        }
        if self.json { output::print_json(&report) } else { output::print_styled(&summary(&report)) }?;
        if report.failures > 0 {
            return Ok(Status::Finding);
        }
        if !cut_short.is_empty() {
            let error = Error::new(format!("this is no pass, as shards were interrupted: {}", cut_short.join(", ")));
            return Err(error.help("run them again; to stop a shard in time, give it --time"));
        }
        if report.is_incomplete() {
            return Err(Error::new("this is no pass, as the campaign was interrupted"));
        }
        if report.is_hollow() {
            return Err(Error::new("this is no pass, as the campaign compared nothing"));
        }
        Ok(Status::Clean)
    }
}

impl Options {
    fn mutes(&self) -> Result<Mutes> {
        let mut mutes = self.mute.clone();
        if let Some(path) = &self.mute_file {
            let source = Source::from_utf8(&path.to_string_lossy(), &files::read(path)?)?;
            mutes.extend(source.text.lines().filter_map(|line| line.split('#').next()).map(String::from));
        }
        Ok(Mutes(mutes))
    }

    fn left_out(&self) -> Vec<Feature> {
        let spellings = ["global-isel", "global-isel=1", "global-isel=true"];
        let global_isel = self.llc_arg.iter().any(|flag| spellings.contains(&flag.trim_start_matches('-')));
        let is_out =
            |it: &Feature| self.without.contains(it) || global_isel && Feature::BEYOND_GLOBAL_ISEL.contains(it);
        Feature::VARIANTS.iter().copied().filter(is_out).collect()
    }

    fn run(&self) -> Result<Report> {
        let named = self.mcpu.iter().map(|name| Processor::from_name(name)).collect::<Result<Vec<_>, _>>()?;
        let processors: Vec<_> = Processor::all().filter(|it| named.is_empty() || named.contains(it)).collect();
        let llc = self.against.as_ref().map(|_| Llc::find(self.llc.as_deref(), &self.llc_arg)).transpose()?;
        let without = self.left_out();
        let identity = Identity {
            version: env!("CARGO_PKG_VERSION").into(),
            seed: self.seed,
            cases: self.cases.or(self.time.is_none().then_some(DEFAULT_CASES)),
            processors: processors.iter().map(Processor::to_string).collect(),
            without: without.iter().map(|feature| feature.name().into()).collect(),
            llc_args: llc.as_ref().map(|llc| llc.arguments.clone()),
        };
        let campaign = Campaign {
            programs: Programs { processors, features: Features::ALL.without(without), portable: llc.is_some() },
            judge: Judge { llc },
            seed: self.seed,
            cases: identity.cases,
            time: self.time,
            shard: self.shard,
            threads: self.threads.map_or(0, usize::from),
            mutes: self.mutes()?,
            fail_fast: self.fail_fast,
            folder: self.out.clone(),
            bisects: self.bisect,
        };
        try_folder(&self.out, self.shard.of > 1)?;
        Ok(Report { campaign: identity, ..campaign.run(&Bar::new(&campaign), catch_interrupt()?)? })
    }
}

/// Shows in thousandths whichever of the cases and the time is nearer its end. It is drawn on a terminal only.
struct Bar {
    bar: ProgressBar,
    cases: Option<u64>,
    time: Option<Duration>,
    start: Instant,
}

impl Bar {
    fn new(campaign: &Campaign) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {msg}, {elapsed}");
        let bar = ProgressBar::new(1000).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let cases = campaign.cases.map(|cases| campaign.shard.share_of(cases));
        Bar { bar: bar.with_finish(ProgressFinish::AndClear), cases, time: campaign.time, start: Instant::now() }
    }
}

impl Progress for Bar {
    fn advanced(&self, report: &Report) {
        let of_cases = self.cases.map_or(0.0, |cases| report.cases as f64 / cases as f64);
        let of_time = self.time.map_or(0.0, |time| self.start.elapsed().div_duration_f64(time));
        self.bar.set_position((of_cases.max(of_time).min(1.0) * 1000.0) as u64);
        self.bar.set_message(format!("{}, {}", counted(report.cases, "case"), counted(report.failures, "failure")));
    }

    fn found(&self, group: &Group) {
        self.bar.suspend(|| output::print_note(&format!("case {}: {}\n", group.cases[0], group.signature)));
    }
}

fn summary(report: &Report) -> String {
    let mut text = String::new();
    for group in &report.groups {
        let (style, muted) = if group.muted { (BOLD, ", muted") } else { (BAD, "") };
        let _ = writeln!(text, "{} ({}{muted})", paint(style, &group.signature), counted(group.count, "case"));
        if let Some(command) = report.command(group) {
            let size = counted(group.instructions as u64, "instruction");
            let about =
                format!("{}\nodd one out: {}; {size} for {}\n{command}", group.message, group.odd_one_out, group.mcpu);
            text.extend(printable(&about).lines().map(|line| format!("  {line}\n")));
        }
    }
    if report.not_shrunk > 0 {
        let _ = writeln!(text, "{} of the kinds above not shrunk", counted(report.not_shrunk, "more failure"));
    }
    let mut by_pass = std::collections::BTreeMap::<_, Vec<_>>::new();
    for group in &report.groups {
        group.culprit.iter().for_each(|pass| by_pass.entry(pass).or_default().push(group));
    }
    for (pass, groups) in by_pass {
        let _ = writeln!(text, "pass {}:", paint(BOLD, pass));
        text.extend(groups.iter().map(|group| format!("  {}\n", printable(&group.signature))));
    }
    text += &reach(report);
    let groups = report.groups.iter().filter(|group| !group.muted).count() as u64;
    let verdict = match report.failures {
        0 if report.is_incomplete() || report.is_hollow() => "no failure so far".into(),
        0 => paint(GOOD, "no failure"),
        failures => paint(BAD, &format!("{} in {}", counted(failures, "failure"), counted(groups, "group"))),
    };
    let others = [(report.muted, "muted"), (report.inconclusive, "inconclusive")];
    let others: String = others.iter().filter(|it| it.0 > 0).map(|(count, word)| format!(", {count} {word}")).collect();
    let interrupted = if report.interrupted { " (interrupted)" } else { "" };
    text + &format!("{} in {:.1} s{interrupted}: {verdict}{others}\n", counted(report.cases, "case"), report.seconds)
}

fn reach(report: &Report) -> String {
    let reached = &report.reached;
    let missed: Vec<_> =
        gcnsim_campaign::construct_names().filter(|name| !reached.constructs.contains_key(*name)).collect();
    let but = match missed.len() {
        1..=6 => format!(" (not {})", missed.join(", ")),
        _ => String::new(),
    };
    format!(
        "reached {} of {} constructs{but}, {} of {} opcodes and {}\ncompared {}, skipped {}\n",
        reached.constructs.len(),
        gcnsim_campaign::construct_names().count(),
        reached.opcodes.len(),
        Op::all().count(),
        counted(reached.processors.len() as u64, "processor"),
        counted(report.bytes_compared, "byte"),
        report.bytes_skipped,
    )
}
