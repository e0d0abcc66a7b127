//! Advice on each variable whose conflicts matter: a better layout, as an edit of the source that has been tried.

mod array;
mod command;
mod search;

use gcnsim_ir::TypeKind;
use gcnsim_isa::SourceLine;
use gcnsim_object::debug::source_name;
use gcnsim_sim::banks::Kind;
use gcnsim_sim::banks::tile::Tile;
use gcnsim_sim::timing::{LdsTally, Timing};
use serde::Serialize;

pub use self::array::EditedLine;
use self::array::{Array, changed_lines};
use self::search::{Accesses, Candidate, family};
use super::measure::{Measurement, variable_name};
use super::summary::Profile;
use crate::launch::Job;
use crate::program::Loaded;
use crate::{run, verify};

/// A variable matters from this share of the conflict cycles on, in percent.
const MATTERS: u64 = 2;
const MAX_VARIABLES: usize = 4;
/// For each variable, and of each kind of layout.
const MAX_TRIALS: usize = 6;
const TRIALS_OF_A_KIND: usize = 3;

#[derive(Serialize)]
pub struct Advice {
    pub variable: Option<String>,
    /// The array's shape, from the source where that is known.
    pub rows: u32,
    pub columns: u32,
    pub element: u32,
    /// The best layout's index in elements, if it beats the present one, and its size.
    pub index: Option<String>,
    pub bytes: u32,
    /// Whether that leaves the accesses that were seen with no conflict.
    pub conflict_free: bool,
    /// The `lds --tile` command for the accesses that have a fixed stride.
    pub command: Option<String>,
    pub edit: Option<Edit>,
    /// Why there is no edit, or why it leaves conflicts.
    pub reason: Option<String>,
    /// Whether edits were measured. If none is advised then, neither is `index`.
    pub was_tried: bool,
}

/// It follows the edits of the variables before it.
#[derive(Serialize)]
pub struct Edit {
    pub file: String,
    pub lines: Vec<EditedLine>,
    /// None where the edit could not be tried.
    pub measured: Option<Measured>,
}

/// Of the whole job, whose results were the same.
#[derive(Clone, Copy, Serialize)]
pub struct Measured {
    pub cycles: u64,
    pub conflict_cycles: u64,
    pub occupancy: u32,
}

impl From<Timing> for Measured {
    fn from(timing: Timing) -> Self {
        Measured {
            cycles: timing.cycles,
            conflict_cycles: timing.lds.conflict_cycles,
            occupancy: timing.occupancy.waves_per_simd,
        }
    }
}

pub(super) struct Adviser<'a> {
    /// As it is after its run.
    pub job: &'a Job,
    /// As it was before, if edits may be tried.
    pub before: Option<&'a Job>,
    pub measurement: &'a Measurement,
    /// What the edits so far have made of a file, and of the run.
    pub edited: Option<(String, String)>,
    pub best: Measured,
}

/// The lengths of an array's dimensions, and the bytes of an element.
fn declared_shape(program: &Loaded, variable: &str) -> Option<(Vec<u64>, u64)> {
    let program = program.source_ir().ok()??;
    let module = &program.as_ir()?.module;
    let mut ty = module.globals.values().find(|global| global.name == variable)?.ty;
    let mut dimensions = Vec::new();
    while let TypeKind::Array { element, .. } = module.types[ty] {
        dimensions.push(module.types.member_count(ty));
        ty = element;
    }
    Some((dimensions, module.types.size(ty)))
}

impl Adviser<'_> {
    pub fn advise(mut self, profile: &Profile) -> Vec<Advice> {
        let matters = |cycles: u64| cycles > 0 && 100 * cycles >= MATTERS * profile.lds.conflict_cycles;
        let variables = profile.variables.iter().filter(|row| matters(row.conflict_cycles)).take(MAX_VARIABLES);
        let advise = |row: &super::VariableRow| {
            let mut own = profile.instructions.iter().filter(|it| it.variable == row.name);
            let place = own.find_map(|it| Some(SourceLine { file: it.file.clone()?, line: it.line? }));
            self.on(row.name.as_deref(), row.conflict_cycles, place)
        };
        variables.filter_map(advise).collect()
    }

    fn on(&mut self, variable: Option<&str>, conflict_cycles: u64, place: Option<SourceLine>) -> Option<Advice> {
        let program = &self.job.program;
        let processor = program.processor();
        let all = self.measurement.instructions.iter().flat_map(|instruction| &instruction.lds);
        let mut tallies: Vec<&LdsTally> =
            all.filter(|lds| variable_name(lds) == variable && lds.worst.exec != 0).collect();
        tallies.sort_by_key(|lds| std::cmp::Reverse(lds.conflict_cycles));
        let resources =
            self.measurement.dispatches.iter().map(|dispatch| dispatch.resources).max_by_key(|it| it.lds_bytes)?;
        let bytes = tallies.first()?.variable.as_ref().map_or(resources.lds_bytes, |at| at.size);
        let narrowest = tallies.iter().map(|lds| lds.worst.shape.alignment()).min()?;

        let text = place.as_ref().and_then(|place| match &self.edited {
            Some((file, text)) if *file == place.file => Some(text.clone()),
            _ => program.source_text(&place.file).map(|text| text.to_string()),
        });
        let array = (|| Array::find(text.as_ref()?, &source_name(variable?), place.as_ref()?.line))();
        let shape = variable.and_then(|variable| declared_shape(program, variable));
        let is_usable = |element: u64| element.is_power_of_two() && element <= 16;
        let (columns, element) = match &shape {
            Some((dimensions, element)) if is_usable(*element) => (
                dimensions.last().filter(|&&it| it > 0).map_or(bytes / *element as u32, |&it| it as u32),
                *element as u32,
            ),
            _ if array.as_ref().is_some_and(|array| array.rank() == 1) => (bytes / narrowest, narrowest),
            _ => (command::pitch(&tallies[0].worst).unwrap_or(bytes) / narrowest, narrowest),
        };
        let limit = processor.lds_limit().saturating_sub(resources.lds_bytes.saturating_sub(bytes));
        let tile =
            Tile::new(bytes.div_ceil((columns * element).max(1)), columns, element, processor.lds_limit()).ok()?;
        let seen = tallies.iter().flat_map(|lds| {
            let start = lds.variable.as_ref().map_or(0, |at| at.offset);
            let worst = lds.patterns.is_empty().then_some((start, &lds.worst, 1));
            lds.patterns.iter().map(move |pattern| (start, &pattern.sample, pattern.count)).chain(worst)
        });
        let accesses = Accesses::new(processor, tile, seen);
        let better = accesses.better(limit);
        let best = better.first().copied().unwrap_or(accesses.now());
        let mut advice = Advice {
            variable: variable.map(String::from),
            rows: tile.rows,
            columns,
            element,
            index: better.first().map(|best| best.layout.index_expression(tile)),
            bytes: best.bytes,
            conflict_free: best.conflict_cycles == 0 && !better.is_empty(),
            command: command::search_command(processor, tile, resources.group_items, &tallies),
            edit: None,
            reason: None,
            was_tried: false,
        };
        let left = 100 * best.conflict_cycles / accesses.now().conflict_cycles.max(1);
        let cause = match tallies[0].worst.shape.kind {
            Kind::Atomic => "lanes update the same elements, which takes a cycle each in any layout",
            _ => "its accesses have strides that no one padding or swizzle suits",
        };
        if better.is_empty() {
            advice.reason = Some(format!("no padding or swizzle does better: {cause}"));
            return Some(advice);
        }
        let is_described = shape.as_ref().is_none_or(|(dimensions, element)| {
            is_usable(*element) && array.as_ref().is_some_and(|array| array.rank() == dimensions.len())
        });
        let (Some(array), Some(text), Some(place), true) = (&array, &text, &place, is_described) else {
            advice.reason =
                Some("no edit is given, as the source does not show it as an array of plain elements".into());
            return Some(advice);
        };
        let mut kinds = [0; 6];
        let edits = better.iter().filter(|it| {
            kinds[usize::from(family(it.layout))] += 1;
            kinds[usize::from(family(it.layout))] <= TRIALS_OF_A_KIND
        });
        let mut edits: Vec<_> = edits.filter_map(|it| Some((*it, array.rewritten(tile, it.layout)?))).collect();
        // Of those that leave a tenth at most, a new declaration is the simplest, and costs no instruction.
        let cures = |it: &Candidate| 10 * it.conflict_cycles <= accesses.now().conflict_cycles;
        edits.sort_by_key(|(it, _)| !(cures(it) && family(it.layout) == 1));
        edits.truncate(MAX_TRIALS);
        advice.was_tried =
            !edits.is_empty() && self.before.is_some_and(|before| before.program.is_main_source(&place.file));
        match self.choose(edits, &place.file, conflict_cycles) {
            Ok((new, measured)) => {
                let removed = measured.map(|it| self.best.conflict_cycles - it.conflict_cycles);
                advice.reason = match removed {
                    _ if left > 10 => Some(format!("the best layout leaves {left}% of its conflicts: {cause}")),
                    Some(removed) if 10 * removed < 9 * conflict_cycles => {
                        Some("the edits that would remove more were slower, or the compiler undid them".into())
                    }
                    _ => None,
                };
                advice.edit = Some(Edit { file: place.file.clone(), lines: changed_lines(text, &new), measured });
                self.best = measured.unwrap_or(self.best);
                self.edited = Some((place.file.clone(), new));
            }
            Err(reason) => advice.reason = Some(reason),
        }
        Some(advice)
    }

    /// The error says why none is advised.
    fn choose(
        &self,
        edits: Vec<(Candidate, String)>,
        file: &str,
        conflict_cycles: u64,
    ) -> Result<(String, Option<Measured>), String> {
        let no_edit =
            "no edit is given, as the array is reached through a pointer, or no better layout can be written there";
        let first = edits.first().ok_or(no_edit)?.1.clone();
        let Some(before) = self.before.filter(|before| before.program.is_main_source(file)) else {
            return Ok((first, None));
        };
        let cures =
            |it: &Measured| 10 * self.best.conflict_cycles.saturating_sub(it.conflict_cycles) >= 9 * conflict_cycles;
        let mut tried: Vec<(String, Measured)> = Vec::new();
        for (_, text) in edits {
            let measured = self.measure(before, &text).filter(|it| it.conflict_cycles < self.best.conflict_cycles);
            tried.extend(measured.map(|measured| (text, measured)));
            if measured.is_some_and(|it| cures(&it) && it.cycles <= self.best.cycles) {
                break;
            }
        }
        let best = tried.into_iter().min_by_key(|(_, it)| (it.cycles > self.best.cycles, !cures(it), it.cycles));
        match best {
            Some((text, measured)) if measured.cycles <= self.best.cycles => Ok((text, Some(measured))),
            Some((_, it)) => {
                Err(format!("no edit is advised: the best that was tried takes {} cycles, which is slower", it.cycles))
            }
            None => Err("no edit is advised: those that were tried changed the results, or removed no conflict".into()),
        }
    }

    /// None unless the edited source compiles, and gives the same results.
    fn measure(&self, before: &Job, text: &str) -> Option<Measured> {
        let mut trial = before.with_program(before.program.edited(text).ok()?).ok()?;
        trial.dispatches.iter_mut().for_each(|dispatch| dispatch.progress = dispatch.progress.uncounted());
        verify::choose_maker(&mut trial, self.job.maker?).ok()?;
        let (run, timing) = run::timed(&mut trial, None).ok()?;
        let is_same = trial.memory.buffers == self.job.memory.buffers
            && run.outcome.printed == self.measurement.run.outcome.printed;
        (is_same && run.outcome.findings.is_empty()).then(|| timing.into())
    }
}
