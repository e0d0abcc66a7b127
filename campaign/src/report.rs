//! What a campaign found. Reports add up, which is how those of threads and of shards become one.
//!
//! Users store these as JSON, so a key keeps its name and meaning for good; see `docs/campaigns.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::text::shell_line;
use gcnsim_isa::Processor;
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use super::unobserved::FastPath;

/// A group lists this many of its cases, so that memory stays flat.
const LISTED_CASES: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub cases: u64,
    /// The cases that failed in a way that is not muted.
    pub failures: u64,
    /// The cases that failed only in ways that are.
    pub muted: u64,
    /// Failures that were only counted, as many of their kind had been shrunk.
    pub not_shrunk: u64,
    /// The cases that could not be judged.
    pub inconclusive: u64,
    pub seconds: f64,
    pub interrupted: bool,
    pub campaign: Identity,
    pub shards: Vec<Shard>,
    pub bytes_compared: u64,
    pub bytes_skipped: u64,
    /// The workgroups that ran as a replay of another. The reports of 0.1.0 lack it.
    #[serde(default)]
    pub replayed_groups: u64,
    /// In order of signature.
    pub groups: Vec<Group>,
    pub reached: Reached,
}

/// All that decides which program a case's number stands for, and how it is judged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub version: String,
    pub seed: u64,
    /// The limit on all shards together.
    pub cases: Option<u64>,
    pub processors: Vec<String>,
    pub without: Vec<String>,
    /// The flags of the `llc` that took part, if one did.
    pub llc_args: Option<Vec<String>>,
}

/// Failures that look alike once they are shrunk.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// The odd one out, the kind of finding, and then the operations left or the compiler's complaint.
    pub signature: String,
    pub odd_one_out: String,
    pub kind: String,
    pub muted: bool,
    pub count: u64,
    /// The lowest case numbers.
    pub cases: Vec<u64>,
    /// This and what follows describe the first of those cases.
    pub message: String,
    pub mcpu: String,
    pub instructions: usize,
    /// The launch file, unless the group is muted.
    pub saved: Option<PathBuf>,
    /// What `verify` must be given besides, where a launch file alone is not trusted to start that `llc`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verify_flags: Vec<String>,
    /// The pass of `llc` at fault, if that was sought and found.
    #[serde(default)]
    pub culprit: Option<String>,
}

/// How many cases had each construct, opcode and processor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reached {
    pub constructs: BTreeMap<String, u64>,
    pub opcodes: BTreeMap<String, u64>,
    pub processors: BTreeMap<String, u64>,
}

pub(super) fn count<'a>(counts: &mut BTreeMap<String, u64>, names: impl IntoIterator<Item = &'a str>) {
    for name in names.into_iter().collect::<BTreeSet<_>>() {
        match counts.get_mut(name) {
            Some(count) => *count += 1,
            None => drop(counts.insert(name.into(), 1)),
        }
    }
}

impl Identity {
    /// The command that runs this one case.
    fn command(&self, case: u64) -> String {
        let cases = case.saturating_add(1);
        let mut options = vec![
            ("--seed", self.seed.to_string()),
            ("--cases", cases.to_string()),
            ("--shard", format!("{case}/{cases}")),
        ];
        if self.processors.len() < Processor::all().count() {
            options.push(("--mcpu", self.processors.join(",")));
        }
        if !self.without.is_empty() {
            options.push(("--without", self.without.join(",")));
        }
        if let Some(flags) = &self.llc_args {
            options.push(("--against", "llc".into()));
            options.extend(flags.iter().map(|flag| ("--llc-arg", flag.clone())));
        }
        shell_line(["gcnsim", "fuzz"].into_iter().chain(options.iter().flat_map(|(name, value)| [*name, value])))
    }
}

impl Report {
    /// The command that shows a group's failure again.
    pub fn command(&self, group: &Group) -> Option<String> {
        let saved = group.saved.as_ref()?;
        // `verify` takes no fast path.
        if FastPath::ALL.iter().any(|path| path.name() == group.odd_one_out) {
            return Some(self.campaign.command(*group.cases.first()?));
        }
        let flags = group.verify_flags.iter().map(String::as_str);
        Some(shell_line(["gcnsim", "verify", &saved.to_string_lossy()].into_iter().chain(flags)))
    }

    /// Whether a signal kept cases from being run, so that a lack of failures is no pass.
    pub fn is_incomplete(&self) -> bool {
        let share = |cases| self.shards.iter().map(|shard| shard.share_of(cases)).fold(0, u64::saturating_add);
        self.interrupted && self.campaign.cases.is_none_or(|cases| self.cases < share(cases))
    }

    /// Whether all shards together compared nothing, so that a lack of failures is no pass. One shard of several may.
    pub fn is_hollow(&self) -> bool {
        let is_whole = self.shards.iter().all(|shard| shard.of as usize == self.shards.len());
        is_whole && self.bytes_compared == 0 && self.failures == 0 && self.muted == 0
    }

    pub fn group(&self, signature: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.signature == signature)
    }

    /// Gives the launch file that no longer stands for its group, if there is one.
    pub fn add_group(&mut self, mut group: Group) -> Option<PathBuf> {
        match self.groups.binary_search_by(|known| known.signature.cmp(&group.signature)) {
            Err(index) => {
                self.groups.insert(index, group);
                None
            }
            Ok(index) => {
                let known = &mut self.groups[index];
                if group.cases < known.cases {
                    std::mem::swap(known, &mut group);
                }
                known.count = known.count.saturating_add(group.count);
                known.cases.extend(group.cases);
                known.cases.sort_unstable();
                known.cases.dedup();
                known.cases.truncate(LISTED_CASES);
                group.saved.filter(|saved| Some(saved) != known.saved.as_ref())
            }
        }
    }

    /// One report from those of all the shards of a campaign, each with its file's name.
    pub fn merge(reports: Vec<(String, Report)>) -> Result<Report> {
        let mut reports = reports.into_iter();
        let (first, mut whole) = reports.next().ok_or_else(|| Error::new("there is no report to merge"))?;
        let total = whole.shards.first().map_or(1, |shard| shard.of);
        for (name, report) in reports {
            if report.campaign != whole.campaign || report.shards.iter().any(|shard| shard.of != total) {
                let error = Error::new(format!("{name} and {first} are reports of different campaigns"));
                return Err(
                    error.help("shards share a version of gcnsim, their number, and all flags that choose cases")
                );
            }
            Shard::join(&mut whole.shards, &name, &report.shards)?;
            whole.add(report);
        }
        Shard::check_whole(&mut whole.shards).map(|()| whole)
    }

    fn add(&mut self, other: Report) {
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.cases, other.cases);
        add(&mut self.failures, other.failures);
        add(&mut self.muted, other.muted);
        add(&mut self.not_shrunk, other.not_shrunk);
        add(&mut self.inconclusive, other.inconclusive);
        add(&mut self.bytes_compared, other.bytes_compared);
        add(&mut self.bytes_skipped, other.bytes_skipped);
        add(&mut self.replayed_groups, other.replayed_groups);
        self.seconds += other.seconds;
        self.interrupted |= other.interrupted;
        let Reached { constructs, opcodes, processors } = &mut self.reached;
        let theirs = [other.reached.constructs, other.reached.opcodes, other.reached.processors];
        for (ours, theirs) in [constructs, opcodes, processors].into_iter().zip(theirs) {
            theirs.into_iter().for_each(|(name, count)| add(ours.entry(name).or_default(), count));
        }
        for group in other.groups {
            self.add_group(group);
        }
    }
}
