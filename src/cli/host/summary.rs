//! Adds up what a host program's launches gave. Each bug is shown once, as soon as it is found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use gcnsim_api::text::{counted, printable};
use gcnsim_runtime::{Cost, Entry, Found, Mode, Settings};
use serde::Serialize;
use serde_json::Value;

use crate::cli::Status;
use crate::cli::output::{BAD, BOLD, GOOD, paint, print_styled_note};

pub(super) struct Summary<'a> {
    settings: &'a Settings,
    max_findings: usize,
    launches: u64,
    chosen: u64,
    suppressed: usize,
    /// By kind, kernel and place.
    bugs: BTreeMap<(String, Option<String>, String), Bug>,
    errors: BTreeSet<String>,
    notes: BTreeSet<String>,
    kernels: BTreeMap<String, Total>,
    dispatches: Vec<Dispatch>,
}

/// Field names here and below are keys of the JSON report.
#[derive(Serialize)]
struct Bug {
    kind: String,
    message: String,
    /// None for a fault of the host.
    kernel: Option<String>,
    /// The first in which it showed.
    launch: Option<u64>,
    count: u64,
}

#[derive(Default, Serialize)]
struct Total {
    launches: u64,
    cycles: u64,
    conflict_cycles: u64,
    /// Its longest launch.
    #[serde(skip)]
    longest: Cost,
}

#[derive(Serialize)]
struct Dispatch {
    kernel: String,
    launch: u64,
    #[serde(flatten)]
    report: Value,
}

#[derive(Serialize)]
pub(super) struct Report<'a> {
    exit_status: u8,
    launches: u64,
    findings: Vec<&'a Bug>,
    errors: &'a BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    kernels: &'a BTreeMap<String, Total>,
    dispatches: &'a [Dispatch],
}

fn launches(count: u64) -> String {
    format!("{count} launch{}", if count == 1 { "" } else { "es" })
}

impl<'a> Summary<'a> {
    /// `max_findings` is 0 for all.
    pub fn new(settings: &'a Settings, max_findings: usize) -> Self {
        let (bugs, errors, notes, kernels, dispatches) = Default::default();
        Summary {
            settings,
            max_findings,
            launches: 0,
            chosen: 0,
            suppressed: 0,
            bugs,
            errors,
            notes,
            kernels,
            dispatches,
        }
    }

    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Launch { kernel, launch, is_chosen, findings, suppressed, cost, report } => {
                self.launches += 1;
                self.chosen += u64::from(is_chosen);
                self.suppressed += suppressed;
                findings.into_iter().for_each(|found| self.add_bug(found, Some((&kernel, launch))));
                if let Some(cost) = cost {
                    let total = self.kernels.entry(kernel.clone()).or_default();
                    total.launches += 1;
                    total.cycles += cost.cycles;
                    total.conflict_cycles += cost.conflict_cycles;
                    if cost.cycles > total.longest.cycles {
                        total.longest = cost;
                    }
                }
                self.dispatches.extend(report.map(|report| Dispatch { kernel, launch, report }));
            }
            Entry::Fault(found) => self.add_bug(found, None),
            Entry::Error(text) if self.errors.insert(text.clone()) => {
                print_styled_note(&format!("gcnsim: {}: {}\n", paint(BAD, "error"), printable(&text)));
            }
            Entry::Note(text) if self.notes.insert(text.clone()) => {
                print_styled_note(&format!("gcnsim: {}\n", printable(&text)))
            }
            Entry::Error(_) | Entry::Note(_) | Entry::Stopped(_) => {}
        }
    }

    fn add_bug(&mut self, found: Found, launch: Option<(&String, u64)>) {
        let kernel = launch.map(|(kernel, _)| kernel.clone());
        let is_shown = self.max_findings == 0 || self.bugs.len() < self.max_findings;
        let bug = self.bugs.entry((found.kind.clone(), kernel.clone(), found.place)).or_insert_with(|| {
            if is_shown {
                let whose =
                    launch.map_or("the host program".into(), |(kernel, number)| format!("`{kernel}`, launch {number}"));
                let details = found.text.strip_prefix(&found.kind).unwrap_or(&found.text);
                print_styled_note(&format!(
                    "gcnsim: in {}\n{}{}",
                    printable(&whose),
                    paint(BAD, &found.kind),
                    printable(details)
                ));
            }
            Bug { kind: found.kind, message: found.message, kernel, launch: launch.map(|(_, number)| number), count: 0 }
        });
        bug.count += found.count;
    }

    fn table(&self) -> String {
        let all: u64 = self.kernels.values().map(|total| total.cycles).sum();
        let mut rows = Vec::from_iter(&self.kernels);
        rows.sort_by_key(|(_, total)| std::cmp::Reverse(total.cycles));
        let mut text =
            paint(BOLD, "        cycles   share  launches   conflicts  waves/SIMD  kernel, and its worst line") + "\n";
        for (kernel, Total { launches, cycles, conflict_cycles, longest }) in rows {
            let share = 100.0 * *cycles as f64 / all.max(1) as f64;
            let name =
                printable(&format!("{kernel}  {}", longest.worst_line.as_deref().unwrap_or_default())).into_owned();
            let _ = writeln!(
                text,
                "{cycles:14}  {share:5.1}%  {launches:8}  {conflict_cycles:10}  {:10}  {}",
                longest.occupancy,
                name.trim_end()
            );
        }
        text
    }

    /// A plain run does not report each launch, and has no use for a choice.
    fn has_chosen_none(&self) -> bool {
        self.launches > 0 && self.chosen == 0 && (self.settings.mode != Mode::Run || self.settings.capture.is_some())
    }

    pub fn conclusion(&self) -> String {
        let Settings { mode, capture, .. } = self.settings;
        let findings = paint(BAD, &counted(self.bugs.len() as u64, "finding"));
        let others = if self.bugs.is_empty() { String::new() } else { format!(", {findings}") };
        let text = match mode {
            _ if self.launches == 0 => {
                let unchecked = if *mode == Mode::Check { ", so no kernel was checked" } else { "" };
                format!("{}{unchecked}{others}", paint(BOLD, "the program launched no kernel on the simulator"))
            }
            _ if self.has_chosen_none() => {
                format!(
                    "{} of its {}{others}",
                    paint(BOLD, "--kernel and --launch match none"),
                    launches(self.launches)
                )
            }
            Mode::Check => {
                let verdict = match (self.bugs.is_empty(), self.errors.is_empty()) {
                    (true, true) => paint(GOOD, "no findings"),
                    (true, false) => "no findings, but not all could be run".into(),
                    (false, _) => findings,
                };
                let part = if self.chosen < self.launches { format!("{} of ", self.chosen) } else { String::new() };
                let suppressed =
                    if self.suppressed > 0 { format!(", {} suppressed", self.suppressed) } else { String::new() };
                format!("checked {part}{}: {verdict}{suppressed}", launches(self.launches))
            }
            Mode::Profile | Mode::Timed => return self.table(),
            Mode::Run | Mode::Debug => match capture {
                Some(folder) => {
                    format!("captured {} in {}", launches(self.chosen), printable(&folder.to_string_lossy()))
                }
                None => return String::new(),
            },
        };
        format!("gcnsim: {text}\n")
    }

    /// Where the program itself has succeeded.
    pub fn status(&self) -> Status {
        match (self.bugs.is_empty(), self.errors.is_empty() && !self.has_chosen_none()) {
            (false, _) => Status::Finding,
            (true, false) => Status::Unusable,
            (true, true) => Status::Clean,
        }
    }

    pub fn report(&self, exit_status: u8) -> Report<'_> {
        let Summary { launches, errors, kernels, dispatches, .. } = self;
        Report { exit_status, launches: *launches, findings: self.bugs.values().collect(), errors, kernels, dispatches }
    }
}
