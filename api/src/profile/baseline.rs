//! An earlier `profile --json`, and what has changed since.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Result, Source};
use crate::files;
use gcnsim_isa::Diagnostic;
use serde::{Deserialize, Serialize};

use super::summary::{Profile, short_place, shown_name};
use crate::launch::Maker;
use crate::report::SCHEMA;

/// Only keys that every release writes. Unknown ones are passed over, since later releases add some.
#[derive(Deserialize)]
pub struct Baseline {
    schema: u32,
    /// Where it names none, it is ours.
    pub compiler: Option<Maker>,
    pub cycles: u64,
    wave_instructions: u64,
    occupancy: u64,
    lds: Lds,
    findings: Vec<serde::de::IgnoredAny>,
    variables: Vec<Variable>,
    lines: Vec<Line>,
}

#[derive(Deserialize)]
struct Lds {
    cycles: u64,
    conflict_cycles: u64,
}

#[derive(Deserialize)]
struct Variable {
    name: Option<String>,
    conflict_cycles: u64,
}

#[derive(Deserialize)]
struct Line {
    file: String,
    line: u32,
    cycles: u64,
}

#[derive(Serialize)]
pub struct Change {
    pub name: String,
    pub before: u64,
    pub after: u64,
}

/// Variables and lines that have not changed are left out. The largest change comes first.
#[derive(Serialize)]
pub struct Comparison {
    pub totals: Vec<Change>,
    /// Conflict cycles.
    pub variables: Vec<Change>,
    /// Cycles of all wavefronts together.
    pub lines: Vec<Change>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let source = Source::from_utf8(&path.to_string_lossy(), &files::read(path)?)?;
        let refuse = |cause: String| {
            source.blame(Diagnostic::new(cause).help("a baseline is the output of `gcnsim profile --json`"))
        };
        let baseline: Baseline = serde_json::from_str(&source.text).map_err(|error| refuse(error.to_string()))?;
        if baseline.schema != SCHEMA {
            return Err(refuse(format!("its schema is {}, and this release reads {SCHEMA}", baseline.schema)));
        } else if !baseline.findings.is_empty() {
            return Err(refuse("its run had findings, so its cycles may not be those of the whole job".into()));
        }
        Ok(baseline)
    }

    pub fn compare(&self, profile: &Profile, wave_instructions: u64) -> Comparison {
        let totals = [
            ("cycles", self.cycles, profile.cycles),
            ("wave_instructions", self.wave_instructions, wave_instructions),
            ("occupancy", self.occupancy, profile.occupancy.into()),
            ("lds.cycles", self.lds.cycles, profile.lds.cycles),
            ("lds.conflict_cycles", self.lds.conflict_cycles, profile.lds.conflict_cycles),
        ];
        Comparison {
            totals: totals.map(|(name, before, after)| Change { name: name.into(), before, after }).into(),
            variables: changes(
                self.variables.iter().map(|row| (shown_name(row.name.as_deref()), row.conflict_cycles)),
                profile.variables.iter().map(|row| (shown_name(row.name.as_deref()), row.conflict_cycles)),
            ),
            // By file name alone, since a baseline may come from another checkout.
            lines: changes(
                self.lines.iter().map(|row| (short_place(&row.file, row.line), row.cycles)),
                profile.lines.iter().map(|row| (short_place(&row.file, row.line), row.counts.cycles)),
            ),
        }
    }
}

fn changes(before: impl Iterator<Item = (String, u64)>, after: impl Iterator<Item = (String, u64)>) -> Vec<Change> {
    let mut sums = BTreeMap::<String, [u64; 2]>::new();
    for (side, (name, count)) in before.map(|row| (0, row)).chain(after.map(|row| (1, row))) {
        let sum = &mut sums.entry(name).or_default()[side];
        *sum = sum.saturating_add(count);
    }
    let mut changes: Vec<_> = sums.into_iter().map(|(name, [before, after])| Change { name, before, after }).collect();
    changes.retain(|change| change.before != change.after);
    changes.sort_by_key(|change| std::cmp::Reverse(change.before.abs_diff(change.after)));
    changes
}
