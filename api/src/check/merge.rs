//! Makes one finding of each bug, whether the source, the machine or both have shown it.

use std::collections::BTreeSet;

use gcnsim_isa::SourceLine;
use gcnsim_launch::FindingKind::*;
use gcnsim_launch::services::HEAP_NAME;
use gcnsim_launch::{Finding, FindingKind};

use super::source::Judged;

fn lines(finding: &Finding) -> BTreeSet<&SourceLine> {
    finding.sites.iter().filter_map(|site| site.source.as_ref()).collect()
}

/// Kinds that two models may give to one bug.
fn family(kind: FindingKind) -> FindingKind {
    match kind {
        LdsUninitialized => UninitializedRegister,
        MemoryFault => UndefinedBehavior,
        other => other,
    }
}

fn are_related(machine: &Finding, source: &Finding) -> bool {
    let own = lines(machine);
    let other = lines(source);
    // In a library's code the machine knows no line.
    family(machine.kind) == family(source.kind)
        && (own.is_empty() || matches!(source.kind, Trap | StepLimit) || !own.is_disjoint(&other))
}

fn is_race(finding: &Finding) -> bool {
    matches!(finding.kind, LdsRace | GlobalRace)
}

/// The machine's view has the instructions, by which the debugger finds the place. The source's has the variables.
fn combine(mut source: Finding, mut machine: Finding) -> Finding {
    let is_better_told = is_race(&source) || matches!(source.kind, BarrierDivergence | Trap | StepLimit);
    if is_better_told && lines(&machine) == lines(&source) {
        for site in machine.sites.iter_mut().filter(|site| site.variable.is_none()) {
            (site.variable, site.offset) = (source.sites[0].variable.clone(), source.sites[0].offset);
        }
        return machine;
    }
    for site in &mut source.sites {
        if let Some(index) = machine.sites.iter().position(|other| other.source == site.source) {
            let other = machine.sites.remove(index);
            site.pc = other.pc;
            site.instruction = other.instruction;
            site.step = other.step.filter(|_| (other.group, other.wave) == (site.group, site.wave));
        }
    }
    source
}

/// Several instructions of one line make one finding.
fn by_lines(findings: Vec<Finding>) -> Vec<Finding> {
    let mut joined: Vec<Finding> = Vec::new();
    for finding in findings {
        let variable = |finding: &Finding| finding.sites.first().and_then(|site| site.variable.clone());
        let is_same = |known: &&mut Finding| {
            let is_at_same_place = match family(finding.kind) {
                UninitializedRegister => {
                    known.sites.first().map(|site| &site.source) == finding.sites.first().map(|site| &site.source)
                }
                _ => lines(known) == lines(&finding),
            };
            known.kind == finding.kind && is_at_same_place && variable(known) == variable(&finding)
        };
        match joined.iter_mut().find(is_same) {
            Some(known) => known.count += finding.count,
            None => joined.push(finding),
        }
    }
    joined
}

pub(super) fn findings(judged: Judged, mut machine: Vec<Finding>) -> Vec<Finding> {
    let source = by_lines(judged.findings);
    let mut merged = Vec::new();
    for finding in &source {
        let is_same =
            |other: &Finding| are_related(other, finding) && (!is_race(finding) || lines(other) == lines(finding));
        merged.push(match machine.iter().position(is_same) {
            Some(index) => combine(finding.clone(), machine.remove(index)),
            None => finding.clone(),
        });
    }
    // Machine code only suggests memory orders and padding, where the source states them.
    let is_overruled = |finding: &Finding| match finding.kind {
        // The reference does not watch the heap.
        GlobalRace if finding.sites.iter().any(|site| site.variable.as_deref() == Some(HEAP_NAME)) => false,
        LdsRace | GlobalRace | LdsUninitialized => judged.is_complete,
        UninitializedRegister => judged.is_complete && (judged.is_source || !source.is_empty()),
        // Lanes that miss one barrier often meet another.
        BarrierDivergence => judged.is_complete && source.iter().any(|other| other.kind == BarrierDivergence),
        _ => false,
    };
    machine.retain(|finding| !is_overruled(finding) && !source.iter().any(|other| are_related(finding, other)));
    merged.extend(machine);
    merged
}
