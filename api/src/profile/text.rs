//! A profile for people: totals, then bank conflicts and their cure, then where the wavefronts' time went.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use gcnsim_object::demangle;
use gcnsim_sim::timing::{Activity, Parameter, Resources};

use super::{
    Advice, Change, Comparison, Counts, DispatchMeasurement, Edit, InstructionRow, LineRow, Measured, Measurement,
    Profile, Sampled, short_place, shown_name,
};
use crate::program::Loaded;
use crate::report::style::{BOLD, paint};
use crate::report::table::{percent, table};
use crate::text::{counted, printable};

const SOURCE_WIDTH: usize = 72;

pub struct Page<'a> {
    pub profile: &'a Profile,
    pub program: &'a Loaded,
    /// The most rows in a table.
    pub top: usize,
    /// Every executed instruction in the order of addresses, in place of the slowest.
    pub listing: bool,
}

impl Page<'_> {
    pub fn render(&self, measurement: &Measurement) -> String {
        [
            self.totals(measurement),
            self.conflicts(),
            self.activities(),
            self.lines(),
            self.instructions(),
            missing_sources(self.profile, self.program),
        ]
        .concat()
    }

    fn totals(&self, measurement: &Measurement) -> String {
        let mut text: String = measurement.dispatches.iter().map(occupancy).collect();
        let Profile { cycles, lds, cache_lines: lines, .. } = self.profile;
        if measurement.dispatches.len() > 1 {
            text += &format!("{}: {}\n", paint(BOLD, "in all"), counted(*cycles, "cycle"));
        }
        let levels = [("L1", lines.l1_hits, lines.l1_misses), ("L2", lines.l2_hits, lines.l2_misses)];
        for (level, hits, misses) in levels.into_iter().filter(|level| level.1 + level.2 > 0) {
            let count = counted(hits + misses, "line");
            let share = percent(hits as f64, hits + misses);
            text += &format!("  {level}: {count} asked for, {share} hits\n");
        }
        if lds.instructions > 0 {
            let conflicts = match lds.conflict_cycles {
                0 => "no bank conflicts".into(),
                cycles => format!("{cycles} of them from bank conflicts"),
            };
            text +=
                &format!("  LDS: {} in {} cycles, {conflicts}\n", counted(lds.instructions, "instruction"), lds.cycles);
        }
        text
    }

    fn conflicts(&self) -> String {
        let profile = self.profile;
        if profile.lds.conflict_cycles == 0 {
            return String::new();
        }
        let cost = |conflicts: u64, degree: Option<u32>, saved: Option<i64>| {
            let saved = saved.map(|saved| format!("{saved} ({})", percent(saved as f64, profile.cycles)));
            vec![conflicts.to_string(), format!("{}-way", degree.unwrap_or(1)), saved.unwrap_or_default()]
        };
        let counts = |counts: &Counts| cost(counts.conflict_cycles, counts.degree, counts.saved_cycles);
        let variable = |name: &Option<String>| name.as_deref().map(|name| shown_name(Some(name))).unwrap_or_default();
        let section = |title, heads: &[&str], rows: Vec<Vec<String>>| {
            table(
                title,
                &[&["conflict cycles", "worst", "would save"], heads].concat(),
                3,
                rows.into_iter().take(self.top),
            )
        };
        let lines = profile.lines.iter().filter(|row| row.counts.conflict_cycles > 0).take(self.top);
        let lines = lines.map(|row| {
            [counts(&row.counts), vec![line_place(row), variable(&row.variable), self.source(row)]].concat()
        });
        let instructions = profile.instructions.iter().filter(|row| row.counts.conflict_cycles > 0).map(|row| {
            let cells = vec![format!("{:#x}", row.pc), place(row), variable(&row.variable), row.text.clone()];
            [counts(&row.counts), cells].concat()
        });
        let is_named = profile.variables.iter().any(|row| row.name.is_some());
        let variables = profile.variables.iter().filter(|row| is_named && row.conflict_cycles > 0).map(|row| {
            let cells =
                vec![shown_name(row.name.as_deref()), row.bytes.map(|bytes| bytes.to_string()).unwrap_or_default()];
            [cost(row.conflict_cycles, Some(row.degree), row.saved_cycles), cells].concat()
        });
        let saved = profile.saved_cycles.map(|saved| {
            let cycles = profile.cycles as i64 - saved;
            let share = percent(saved.abs() as f64, profile.cycles);
            match saved {
                1.. => format!("Without any conflict the run would take {cycles} cycles, {share} fewer.\n"),
                _ => format!("The conflicts hide behind other work: without them the run takes {cycles} cycles.\n"),
            }
        });
        [
            section("Bank conflicts by source line", &["line", "variable", "source"], lines.collect()),
            section(
                "Bank conflicts by instruction",
                &["pc", "line", "variable", "instruction"],
                instructions.collect(),
            ),
            section("Bank conflicts by variable", &["variable", "bytes"], variables.collect()),
            format!("\n{}{}", saved.unwrap_or_default(), advice(profile)),
        ]
        .concat()
    }

    /// The line's text, if its file can be had.
    fn source(&self, row: &LineRow) -> String {
        let text = self.program.source_text(&row.file).unwrap_or_default();
        let line = text.lines().nth((row.line as usize).wrapping_sub(1)).unwrap_or_default();
        line.trim().chars().take(SOURCE_WIDTH).collect()
    }

    fn wave_cycles(&self) -> u64 {
        self.profile.activity.values().sum()
    }

    fn activities(&self) -> String {
        let mut activities: Vec<_> = self.profile.activity.iter().collect();
        activities.sort_by_key(|&(_, cycles)| Reverse(cycles));
        let row = |(activity, &cycles): (&Activity, &u64)| {
            vec![cycles.to_string(), percent(cycles as f64, self.wave_cycles()), activity.name().into()]
        };
        table("Time of all wavefronts together", &["cycles", "share", "activity"], 2, activities.into_iter().map(row))
    }

    fn time(&self, counts: &Counts) -> Vec<String> {
        let mostly =
            counts.activity.iter().max_by_key(|&(_, cycles)| cycles).map_or("", |(activity, _)| activity.name());
        let share = percent(counts.cycles as f64, self.wave_cycles());
        vec![counts.cycles.to_string(), share, counts.hits.to_string(), mostly.into()]
    }

    fn lines(&self) -> String {
        let mut lines: Vec<_> = self.profile.lines.iter().collect();
        lines.sort_by_key(|row| Reverse(row.counts.cycles));
        let row = |row: &LineRow| [self.time(&row.counts), vec![line_place(row), self.source(row)]].concat();
        let heads = ["cycles", "share", "hits", "mostly", "line", "source"];
        table("Time by source line", &heads, 3, lines.into_iter().take(self.top).map(row))
    }

    fn instructions(&self) -> String {
        let mut rows: Vec<_> = self.profile.instructions.iter().collect();
        let by_pc: HashMap<u64, &InstructionRow> = rows.iter().map(|&row| (row.pc, row)).collect();
        rows.sort_by_key(|row| (Reverse(if self.listing { 0 } else { row.counts.cycles }), row.pc));
        let row = |row: &InstructionRow| {
            let awaited = row.waited_for.first().and_then(|wait| by_pc.get(&wait.pc)).map(|load| {
                let mnemonic = load.text.split_whitespace().next().unwrap_or_default();
                format!("  ; waits for {mnemonic} at {:#x} {}", load.pc, place(load))
            });
            let text = row.text.clone() + &awaited.unwrap_or_default();
            [self.time(&row.counts), vec![format!("{:#x}", row.pc), place(row), text]].concat()
        };
        let shown = rows.into_iter().take(if self.listing { usize::MAX } else { self.top });
        table(
            "Time by instruction",
            &["cycles", "share", "hits", "mostly", "pc", "line", "instruction"],
            3,
            shown.map(row),
        )
    }
}

pub fn parameters(parameters: &[Parameter]) -> String {
    let row = |&Parameter { name, value, basis, meaning }| {
        vec![value.to_string(), basis.to_string(), name.into(), meaning.into()]
    };
    table("Parameters", &["value", "basis", "name", "meaning"], 1, parameters.iter().map(row))
}

pub fn comparison(comparison: &Comparison, top: usize) -> String {
    let section = |title, head, changes: &[Change], rows: usize| {
        let row = |&Change { ref name, before, after }| {
            let change = match before {
                _ if before == after => "same".into(),
                0 => "new".into(),
                _ => format!("{:+.1}%", 100.0 * (after as f64 / before as f64 - 1.0)),
            };
            vec![before.to_string(), after.to_string(), change, name.clone()]
        };
        table(title, &["baseline", "now", "change", head], 3, changes.iter().take(rows).map(row))
    };
    section("Against the baseline", "total", &comparison.totals, usize::MAX)
        + &section("Conflict cycles against the baseline", "variable", &comparison.variables, top)
        + &section("Time against the baseline", "line", &comparison.lines, top)
}

pub(super) fn occupancy(dispatch: &DispatchMeasurement) -> String {
    let name = paint(BOLD, &demangle(&dispatch.kernel));
    let cycles = counted(dispatch.timing.cycles, "cycle");
    let units = counted(dispatch.busy_units.into(), "compute unit");
    let sample = dispatch
        .sample
        .map(|Sampled { groups, of }| format!("  estimated from a sample of {groups} of its {of} workgroups\n"));
    let Resources { vgprs, sgprs, lds_bytes, group_items } = dispatch.resources;
    format!(
        "{name}: {cycles} on {units}\n{}  occupancy: {} ({vgprs} VGPRs, {sgprs} SGPRs, {lds_bytes} bytes of LDS, workgroups of {group_items})\n",
        sample.unwrap_or_default(),
        dispatch.timing.occupancy
    )
}

pub(super) fn missing_sources(profile: &Profile, program: &Loaded) -> String {
    let files: BTreeSet<&String> = profile.lines.iter().map(|row| &row.file).collect();
    let missing = files.into_iter().filter(|file| program.source_text(file).is_none());
    missing
        .map(|file| format!("{} cannot be found, so its lines have only their numbers.\n", printable(file)))
        .collect()
}

pub(super) fn advice(profile: &Profile) -> String {
    profile.advice.iter().chain(&profile.further_advice).map(advice_on).collect()
}

fn advice_on(advice: &Advice) -> String {
    let name = advice.variable.as_deref().map_or("the LDS".into(), |name| format!("`{}`", printable(&demangle(name))));
    let Advice { rows, columns, element, bytes, .. } = advice;
    let mut text = String::new();
    if let Some(Edit { file, lines, measured }) = &advice.edit {
        text += &printable(&format!(
            "For {name}, put {} in {file}:\n",
            if lines.len() == 1 { "this line" } else { "these lines" }
        ));
        text.extend(lines.iter().map(|it| format!("  {:>4} | {}\n", it.line, paint(BOLD, &it.text))));
        text += &match measured {
            Some(Measured { cycles, conflict_cycles, occupancy }) => format!(
                "Tried on a copy: the same results in {cycles} cycles, with {conflict_cycles} conflict cycles, at {} per SIMD.\n",
                counted((*occupancy).into(), "wavefront")
            ),
            None => "It has not been tried.\n".into(),
        };
    } else if let Some(index) = advice.index.as_ref().filter(|_| !advice.was_tried) {
        let result = if advice.conflict_free { "no" } else { "fewer" };
        text += &format!(
            "Taking {name} as {} of {columns} {element}-byte elements, the index {index} would have {result} conflicts, in {bytes} bytes.\n",
            counted((*rows).into(), "row")
        );
        text.extend(advice.command.iter().map(|command| format!("The search:\n  {command}\n")));
    }
    text.extend(advice.reason.iter().map(|reason| format!("For {name}, {reason}.\n")));
    text
}

fn place(row: &InstructionRow) -> String {
    row.file.as_ref().zip(row.line).map(|(file, line)| short_place(file, line)).unwrap_or_default()
}

fn line_place(row: &LineRow) -> String {
    short_place(&row.file, row.line)
}
