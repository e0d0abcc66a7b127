//! A run and its findings in words.

use std::collections::BTreeMap;

use gcnsim_launch::{Finding, Site};

use super::style::{BAD, paint};
use crate::launch::Run;
use crate::text::{counted, printable};

/// Such as `1024 wavefront instructions in 0.001 s, 1 finding`.
pub fn totals(run: &Run) -> String {
    let work =
        run.outcome.wave_instructions.map_or("interpreted".into(), |count| counted(count, "wavefront instruction"));
    let findings = match run.outcome.findings.len() as u64 {
        0 => String::new(),
        count => format!(", {}", counted(count, "finding")),
    };
    let whose = run.maker.map(|maker| format!("{}'s code: ", maker.name())).unwrap_or_default();
    format!("{whose}{work} in {:.3} s{findings}", run.seconds)
}

/// Only `check` may say that there are no findings.
pub fn check_totals(run: &Run, suppressed: usize) -> String {
    let clean = if run.outcome.findings.is_empty() { ", no findings" } else { "" };
    let suppressed = if suppressed > 0 { format!(", {suppressed} suppressed") } else { String::new() };
    format!("{}{clean}{suppressed}", totals(run))
}

/// Unrolling gives one bug many pairs of instructions, so those of the same source lines are made one. Each comes with
/// the index of the first.
pub fn distinct(findings: &[Finding]) -> Vec<(usize, Finding)> {
    let mut alike = BTreeMap::new();
    for (index, finding) in findings.iter().enumerate() {
        let mut lines: Vec<_> = finding.sites.iter().map(|site| site.source.clone().ok_or(site.pc)).collect();
        lines.sort();
        let first =
            alike.entry((finding.kind, lines)).or_insert_with(|| (index, Finding { count: 0, ..finding.clone() }));
        first.1.count += finding.count;
    }
    let mut distinct: Vec<_> = alike.into_values().collect();
    distinct.sort_by_key(|&(index, _)| index);
    distinct
}

pub fn finding_text(finding: &Finding) -> String {
    format!("{}: {}", paint(BAD, finding.kind.name()), details(finding))
}

/// The message, and two lines for each site.
pub fn details(finding: &Finding) -> String {
    let times = if finding.count > 1 { format!(" ({} times)", finding.count) } else { String::new() };
    let width = finding.sites.iter().map(|site| site.role.len()).max().unwrap_or(0);
    let site =
        |site: &Site| format!("  {:width$}  {}\n  {:width$}  {}\n", site.role, place(site), "", who_and_what(site));
    printable(&format!("{}{times}\n{}", finding.message, finding.sites.iter().map(site).collect::<String>())).into()
}

fn place(site: &Site) -> String {
    let source = site.source.as_ref().map(ToString::to_string);
    let pc = site.pc.map(|pc| format!("{pc:#x}"));
    [source, pc, Some(site.instruction.clone())].into_iter().flatten().collect::<Vec<_>>().join("  ")
}

pub(super) fn who_and_what(site: &Site) -> String {
    let data = site.variable.as_ref().map(|variable| match site.offset {
        Some(offset) => format!("byte {offset} of {variable}"),
        None => variable.clone(),
    });
    let wave = format!("workgroup {}, wavefront {}", site.group, site.wave);
    let lane = site.lane.map(|lane| format!("lane {lane}"));
    [Some(wave), lane, data].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
