//! A profile as a page.

use std::collections::{BTreeSet, HashMap};

use gcnsim_object::demangle;
use gcnsim_sim::Program;
use gcnsim_sim::banks::{Access, Banks};
use gcnsim_sim::timing::Activity;

use super::text::{advice, missing_sources, occupancy};
use super::{Measurement, Profile, shown_name};
use crate::program::Loaded;
use crate::report::page::{Page, Row, phases};
use crate::report::style::plain;
use crate::report::{finding_text, totals};

/// They keep the page small and quick.
const MAX_PICTURES: usize = 400;
const MAX_SPANS: usize = 60_000;

pub fn page(profile: &Profile, measurement: &Measurement, source: &Loaded, program: &Program) -> Page {
    let banks = Banks::of(program.processor());
    let mut pictures = 0;
    let row = |row: &super::InstructionRow| {
        let tallies =
            program.at(row.pc).map_or(&[][..], |decoded| &measurement.instructions[decoded.index as usize].lds);
        let worst =
            tallies.iter().map(|lds| &lds.worst).filter(|it| it.exec != 0).max_by_key(|it| it.cost.conflict_cycles);
        pictures += usize::from(worst.is_some());
        let access = worst.map(|it| Access { banks, shape: it.shape, exec: it.exec, addresses: &it.addresses });
        Row {
            pc: Some(row.pc),
            text: row.text.clone(),
            file: row.file.clone(),
            line: row.line,
            variable: row.variable.as_deref().map(|name| shown_name(Some(name))),
            cycles: row.counts.cycles,
            conflicts: row.counts.conflict_cycles,
            phases: access.filter(|_| pictures <= MAX_PICTURES).as_ref().map(phases).unwrap_or_default(),
        }
    };
    let mut rows: Vec<Row> = profile.instructions.iter().map(row).collect();
    rows.sort_by_key(|row| row.pc);
    let places: HashMap<Option<u64>, usize> = rows.iter().enumerate().map(|(index, row)| (row.pc, index)).collect();

    let mut spans = Vec::new();
    let mut start = 0;
    for dispatch in &measurement.dispatches {
        spans.extend(dispatch.timeline.spans.iter().filter_map(|span| {
            let row = *places.get(&Some(program.get(span.instruction)?.pc))?;
            Some((span.slot, start + span.start, start + span.end, span.activity as usize, row))
        }));
        start += dispatch.timing.cycles;
    }
    spans.sort_by_key(|span| span.1);
    let cut = spans
        .get(MAX_SPANS)
        .map(|span| span.1)
        .into_iter()
        .chain(super::timeline::cut_at(&measurement.dispatches))
        .min();
    spans.truncate(MAX_SPANS);

    let files: BTreeSet<&String> = rows.iter().filter_map(|row| row.file.as_ref()).collect();
    let lines = |file: &String| {
        Some((file.clone(), source.source_text(file)?.lines().map(|it| it.replace('\t', "    ")).collect()))
    };
    let kernels: BTreeSet<String> = measurement.dispatches.iter().map(|it| demangle(&it.kernel).to_string()).collect();
    let mut figures = vec![
        ("cycles", profile.cycles.to_string()),
        ("conflict cycles", format!("{} of {} in LDS", profile.lds.conflict_cycles, profile.lds.cycles)),
        ("wavefronts per SIMD", profile.occupancy.to_string()),
    ];
    figures.extend(measurement.run.maker.map(|maker| ("compiler", maker.name().into())));
    let cut = cut.map(|cycle| format!("The timeline ends at cycle {cycle}.\n")).unwrap_or_default();
    let notes = [
        ("Findings", measurement.run.outcome.findings.iter().map(finding_text).collect()),
        ("Advice", advice(profile)),
        ("Occupancy", measurement.dispatches.iter().map(occupancy).collect()),
        ("Run", format!("{}{cut}{}", missing_sources(profile, source), totals(&measurement.run))),
    ];
    Page {
        title: format!("{} on {}", Vec::from_iter(kernels).join(", "), program.processor()),
        figures,
        notes: notes
            .into_iter()
            .filter(|note| !note.1.is_empty())
            .map(|(heading, text)| (heading, plain(text.trim())))
            .collect(),
        sources: files.into_iter().filter_map(lines).collect(),
        activities: Activity::ALL.map(Activity::name).into(),
        rows,
        spans,
    }
}
