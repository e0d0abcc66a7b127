//! What a survey found. Users store it as JSON, so a key keeps its name and meaning for good.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gcnsim_api::error::{Error, Result};
use serde::{Deserialize, Serialize};

use super::harness;
use crate::shard::Shard;

/// How many words of a cause tell it from another.
const CAUSE_WORDS: usize = 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Judgement {
    Match,
    Mismatch,
    Inconclusive,
    Undefined,
    #[default]
    Refused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kernel,
    Shader,
    #[default]
    Function,
}

/// One function, for one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Row {
    pub file: String,
    pub name: String,
    pub kind: Kind,
    pub mcpu: String,
    pub mtriple: String,
    /// Those of its `RUN:` line.
    pub llc_args: Vec<String>,
    pub verdict: Judgement,
    pub cause: Option<String>,
    /// More about a refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub bytes_checked: u64,
    pub saved: Option<PathBuf>,
    pub culprit: Option<String>,
    /// A mismatch that the baseline has too.
    pub known: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SurveyReport {
    pub functions: Vec<Row>,
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub shards: Vec<Shard>,
    #[serde(default)]
    pub seconds: f64,
    #[serde(default)]
    pub interrupted: bool,
}

pub(super) type Identity<'a> = (&'a str, &'a str, &'a str, &'a str, &'a [String]);

impl Row {
    pub(super) fn identity(&self) -> Identity<'_> {
        (self.file.trim_start_matches("./"), &self.name, &self.mcpu, &self.mtriple, &self.llc_args)
    }

    pub(super) fn entry_point(&self) -> String {
        if self.kind == Kind::Function { harness::name_for(&self.name) } else { self.name.clone() }
    }

    pub(super) fn refused(&self, cause: &str, detail: Option<String>) -> Row {
        Row { verdict: Judgement::Refused, cause: Some(cause.into()), detail, ..self.clone() }
    }

    pub fn is_new_mismatch(&self) -> bool {
        self.verdict == Judgement::Mismatch && !self.known
    }

    /// Such as `add.ll @f (gfx803 -O0)`.
    pub fn title(&self) -> String {
        let flags: String = self.llc_args.iter().map(|flag| format!(" {flag}")).collect();
        format!("{} @{} ({}{flags})", self.file, self.name, self.mcpu)
    }

    /// Its cause without the names and numbers that would split one cause into many.
    pub fn general_cause(&self) -> String {
        let cause = self.cause.as_deref().unwrap_or_default();
        if cause.starts_with("mismatch:") {
            return "a wrong result".into();
        }
        let cause = cause.split(" (in function").next().unwrap_or(cause);
        let general = |word: &'_ str| match word {
            _ if let Some(name) = word.strip_prefix("`llvm.") => {
                let stem = name
                    .trim_end_matches('`')
                    .split('.')
                    .take_while(|part| !part.ends_with(|c: char| c.is_ascii_digit()));
                format!("`llvm.{}`", stem.collect::<Vec<_>>().join("."))
            }
            _ if word.contains(|c: char| c.is_ascii_digit() || "`'@%/".contains(c)) => "_".into(),
            _ => word.to_owned(),
        };
        cause.split_whitespace().take(CAUSE_WORDS).map(general).collect::<Vec<_>>().join(" ")
    }
}

impl SurveyReport {
    pub fn count(&self, verdict: Judgement) -> usize {
        self.functions.iter().filter(|row| row.verdict == verdict).count()
    }

    /// The functions that `llc` does not refuse.
    pub fn compiled(&self) -> usize {
        self.functions.iter().filter(|row| row.cause.as_deref() != Some("llc")).count()
    }

    /// How many functions of a verdict give each key, the commonest first.
    pub fn tally(&self, verdict: Judgement, key: impl Fn(&Row) -> Option<String>) -> Vec<(String, usize)> {
        let mut counts = BTreeMap::new();
        for key in self.functions.iter().filter(|row| row.verdict == verdict && !row.known).filter_map(key) {
            *counts.entry(key).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }

    pub(super) fn mismatches(&self) -> BTreeSet<Identity<'_>> {
        self.functions.iter().filter(|row| row.verdict == Judgement::Mismatch).map(Row::identity).collect()
    }

    /// Marks the mismatches that the baseline has too.
    pub fn compare_with(&mut self, baseline: &SurveyReport) {
        let known = baseline.mismatches();
        for row in self.functions.iter_mut().filter(|row| row.verdict == Judgement::Mismatch) {
            row.known = known.contains(&row.identity());
        }
    }

    /// One report from those of all shards, each with its file's name.
    pub fn merge(reports: Vec<(String, SurveyReport)>) -> Result<SurveyReport> {
        let mut whole =
            SurveyReport { seed: reports.first().map_or(0, |(_, first)| first.seed), ..SurveyReport::default() };
        for (name, report) in reports {
            if report.seed != whole.seed {
                return Err(Error::new(format!("{name} is the report of a survey with another seed")));
            }
            Shard::join(&mut whole.shards, &name, &report.shards)?;
            whole.functions.extend(report.functions);
            whole.seconds += report.seconds;
            whole.interrupted |= report.interrupted;
        }
        Shard::check_whole(&mut whole.shards)?;
        whole.functions.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(whole)
    }
}
