//! The counts of a run by instruction, source line and LDS variable. Field names are the keys of `profile --json`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use gcnsim_object::demangle;
use gcnsim_sim::Program;
use gcnsim_sim::banks::Kind;
use gcnsim_sim::timing::{Activity, InstructionTally, LdsTally, LdsTotals, Limit, Resources, Timing, Traffic};
use serde::Serialize;

use super::access_lines::AccessLines;
use super::advice::Advice;
use super::measure::{Accesses, Measurement, Sampled, variable_name};

#[derive(Serialize)]
pub struct Profile {
    pub cycles: u64,
    pub occupancy: u32,
    pub occupancy_limit: Limit,
    pub lds: LdsTotals,
    pub cache_lines: Traffic,
    /// Were no access to conflict.
    pub saved_cycles: Option<i64>,
    pub activity: BTreeMap<Activity, u64>,
    pub dispatches: Vec<DispatchRow>,
    /// These three have the most conflict cycles first, then the most cycles.
    pub instructions: Vec<InstructionRow>,
    pub lines: Vec<LineRow>,
    pub variables: Vec<VariableRow>,
    /// On the worst variable, and on the others that matter.
    pub advice: Option<Advice>,
    pub further_advice: Vec<Advice>,
}

#[derive(Serialize)]
pub struct DispatchRow {
    pub kernel: String,
    pub cycles: u64,
    pub compute_units: u32,
    pub occupancy: u32,
    pub occupancy_limit: Limit,
    #[serde(flatten)]
    pub resources: Resources,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<Sampled>,
}

/// What every kind of row has.
#[derive(Clone, Default, Serialize)]
pub struct Counts {
    pub hits: u64,
    /// That wavefronts spent here, summed over all of them.
    pub cycles: u64,
    pub activity: BTreeMap<Activity, u64>,
    pub lds_cycles: u64,
    pub conflict_cycles: u64,
    pub degree: Option<u32>,
    /// By how much the whole run would be shorter without these conflicts. None where that was not measured.
    pub saved_cycles: Option<i64>,
    /// The instructions that conflict, by index in the program.
    #[serde(skip)]
    conflicting: Vec<u32>,
}

#[derive(Serialize)]
pub struct InstructionRow {
    pub pc: u64,
    pub text: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub variable: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    /// The longest first.
    pub waited_for: Vec<Wait>,
}

#[derive(Serialize)]
pub struct Wait {
    pub pc: u64,
    pub cycles: u64,
}

#[derive(Serialize)]
pub struct LineRow {
    pub file: String,
    pub line: u32,
    /// That of its instruction with the most conflict cycles.
    pub variable: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub struct VariableRow {
    /// None for all the LDS that the code object has no name for.
    pub name: Option<String>,
    pub bytes: Option<u32>,
    pub lds_cycles: u64,
    pub conflict_cycles: u64,
    pub degree: u32,
    pub saved_cycles: Option<i64>,
    #[serde(skip)]
    accesses: Accesses,
}

impl Counts {
    fn of(index: u32, tally: &InstructionTally) -> Counts {
        let conflict_cycles = tally.lds.iter().map(|lds| lds.conflict_cycles).sum();
        Counts {
            hits: tally.hits,
            cycles: tally.cycles.iter().sum(),
            activity: Activity::ALL.into_iter().zip(tally.cycles).filter(|&(_, cycles)| cycles > 0).collect(),
            lds_cycles: tally.lds.iter().map(|lds| lds.cycles).sum(),
            conflict_cycles,
            degree: tally.lds.iter().map(|lds| lds.worst.cost.degree).max(),
            saved_cycles: (conflict_cycles == 0).then_some(0),
            conflicting: Vec::from_iter((conflict_cycles > 0).then_some(index)),
        }
    }

    fn sum<'a>(parts: impl IntoIterator<Item = &'a Counts>) -> Counts {
        let mut sum = Counts::default();
        for part in parts {
            sum.hits += part.hits;
            sum.cycles += part.cycles;
            part.activity.iter().for_each(|(&activity, cycles)| *sum.activity.entry(activity).or_default() += cycles);
            sum.lds_cycles += part.lds_cycles;
            sum.conflict_cycles += part.conflict_cycles;
            sum.degree = sum.degree.max(part.degree);
            sum.conflicting.extend(&part.conflicting);
        }
        sum.conflicting.sort_unstable();
        Counts { saved_cycles: (sum.conflict_cycles == 0).then_some(0), ..sum }
    }

    fn rank(&self) -> Reverse<(u64, u64)> {
        Reverse((self.conflict_cycles, self.cycles))
    }

    fn question(&mut self) -> (Accesses, &mut Option<i64>) {
        (Accesses { instructions: self.conflicting.clone(), variable: None }, &mut self.saved_cycles)
    }
}

impl Profile {
    pub(super) fn new(
        program: &Program,
        measurement: &Measurement,
        total: Timing,
        lines: Option<&AccessLines>,
    ) -> Profile {
        let instructions = instruction_rows(program, &measurement.instructions, lines);
        let all = Counts::sum(instructions.iter().map(|row| &row.counts));
        let dispatches = measurement.dispatches.iter().map(|dispatch| DispatchRow {
            kernel: dispatch.kernel.clone(),
            cycles: dispatch.timing.cycles,
            compute_units: dispatch.busy_units,
            occupancy: dispatch.timing.occupancy.waves_per_simd,
            occupancy_limit: dispatch.timing.occupancy.limit,
            resources: dispatch.resources,
            sample: dispatch.sample,
        });
        let variables = variable_rows(&measurement.instructions);
        Profile {
            cycles: total.cycles,
            occupancy: total.occupancy.waves_per_simd,
            occupancy_limit: total.occupancy.limit,
            lds: total.lds,
            cache_lines: total.traffic,
            saved_cycles: all.saved_cycles,
            activity: all.activity,
            dispatches: dispatches.collect(),
            lines: line_rows(&instructions),
            advice: None,
            further_advice: Vec::new(),
            instructions,
            variables,
        }
    }

    /// Fills in the cycles saved by all conflicts, and by the `worst` of the variables, lines and instructions.
    /// `cycles_without` is asked once for each distinct set of accesses.
    pub(super) fn measure_savings<E>(
        &mut self,
        worst: usize,
        mut cycles_without: impl FnMut(&Accesses) -> Result<u64, E>,
    ) -> Result<(), E> {
        let everything = Counts::sum(self.instructions.iter().map(|row| &row.counts)).question().0;
        let questions = std::iter::once((everything, &mut self.saved_cycles))
            .chain(self.variables.iter_mut().take(worst).map(|row| (row.accesses.clone(), &mut row.saved_cycles)))
            .chain(self.lines.iter_mut().take(worst).map(|row| row.counts.question()))
            .chain(self.instructions.iter_mut().take(worst).map(|row| row.counts.question()));
        let mut answers = BTreeMap::new();
        for (accesses, saved) in questions.filter(|(_, saved)| saved.is_none()) {
            let cycles = answers.get(&accesses).copied().map_or_else(|| cycles_without(&accesses), Ok)?;
            answers.insert(accesses, cycles);
            *saved = Some(self.cycles as i64 - cycles as i64);
        }
        Ok(())
    }
}

fn instruction_rows(
    program: &Program,
    tallies: &[InstructionTally],
    lines: Option<&AccessLines>,
) -> Vec<InstructionRow> {
    let object = program.object();
    let mut listed: HashMap<u64, String> = object.instructions().into_iter().map(|line| (line.pc, line.text)).collect();
    let row = |decoded: &gcnsim_sim::Decoded| {
        let tally = &tallies[decoded.index as usize];
        let mut source = object.line_at(decoded.pc);
        if let (Some(lines), [lds]) = (lines, &tally.lds[..])
            && let Some(variable) = variable_name(lds)
        {
            source = lines.correct(source, variable, lds.worst.shape.kind != Kind::Read);
        }
        let waits = tally.waits.iter().filter_map(|&(cause, cycles)| Some(Wait { pc: program.get(cause)?.pc, cycles }));
        let mut waited_for: Vec<Wait> = waits.collect();
        waited_for.sort_by_key(|wait| (Reverse(wait.cycles), wait.pc));
        let named = tally.lds.iter().filter_map(|lds| Some((lds.conflict_cycles, lds.cycles, variable_name(lds)?)));
        let text = || decoded.instruction.display(program.processor()).to_string();
        InstructionRow {
            pc: decoded.pc,
            text: listed.remove(&decoded.pc).unwrap_or_else(text),
            line: source.as_ref().map(|source| source.line),
            file: source.map(|source| source.file),
            variable: named.max().map(|(.., name)| name.into()),
            counts: Counts::of(decoded.index, tally),
            waited_for,
        }
    };
    let executed = program.instructions().filter(|decoded| tallies[decoded.index as usize].hits > 0);
    let mut rows: Vec<_> = executed.map(row).collect();
    rows.sort_by_key(|row| (row.counts.rank(), row.pc));
    rows
}

fn line_rows(instructions: &[InstructionRow]) -> Vec<LineRow> {
    let mut by_line = BTreeMap::<_, Vec<&InstructionRow>>::new();
    for row in instructions {
        if let Some(place) = row.file.as_ref().zip(row.line) {
            by_line.entry(place).or_default().push(row);
        }
    }
    let row = |((file, line), rows): ((&String, u32), Vec<&InstructionRow>)| LineRow {
        file: file.clone(),
        line,
        variable: rows.iter().find_map(|row| row.variable.clone()),
        counts: Counts::sum(rows.iter().map(|row| &row.counts)),
    };
    let mut rows: Vec<_> = by_line.into_iter().map(row).collect();
    rows.sort_by_key(|row| row.counts.rank());
    rows
}

fn variable_rows(tallies: &[InstructionTally]) -> Vec<VariableRow> {
    let mut by_name = BTreeMap::<_, Vec<(u32, &LdsTally)>>::new();
    for (index, tally) in (0..).zip(tallies) {
        // With no active lane, or through the crossbar, an instruction reaches no variable.
        for lds in tally.lds.iter().filter(|lds| lds.worst.exec != 0) {
            by_name.entry(variable_name(lds)).or_default().push((index, lds));
        }
    }
    let row = |(name, parts): (Option<&str>, Vec<(u32, &LdsTally)>)| {
        let mut instructions: Vec<u32> =
            parts.iter().filter(|part| part.1.conflict_cycles > 0).map(|part| part.0).collect();
        instructions.dedup();
        let elsewhere = |lds: &LdsTally| lds.conflict_cycles > 0 && variable_name(lds) != name;
        let is_shared = instructions.iter().any(|&index| tallies[index as usize].lds.iter().any(elsewhere));
        VariableRow {
            name: name.map(String::from),
            bytes: parts.iter().filter_map(|part| Some(part.1.variable.as_ref()?.size)).max(),
            lds_cycles: parts.iter().map(|part| part.1.cycles).sum(),
            conflict_cycles: parts.iter().map(|part| part.1.conflict_cycles).sum(),
            degree: parts.iter().map(|part| part.1.worst.cost.degree).fold(1, u32::max),
            saved_cycles: instructions.is_empty().then_some(0),
            accesses: Accesses { instructions, variable: name.filter(|_| is_shared).map(String::from) },
        }
    };
    let mut rows: Vec<_> = by_name.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.conflict_cycles, row.lds_cycles)));
    rows
}

/// A variable's name for people.
pub fn shown_name(name: Option<&str>) -> String {
    name.map_or("(unnamed)".into(), |name| demangle(name).to_string())
}

/// A source line by its file's name alone.
pub fn short_place(file: &str, line: u32) -> String {
    format!("{}:{line}", Path::new(file).file_name().map_or(file.into(), |name| name.to_string_lossy()))
}
