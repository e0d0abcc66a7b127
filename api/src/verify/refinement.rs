//! Judges an optimisation of IR: all that the new IR may do, the old one must allow.

use std::ops::Range;

use gcnsim_launch::{BufferId, Dispatch, Finding, FindingKind};
use gcnsim_reference::{ByteState, Output};

use super::compare::{Expectation, Tally};
use super::results::{Comparison, hexadecimal};
use super::{EXPANSION, Expected, Verdict, Verification, too_little_checked};
use crate::error::{Error, Result};
use crate::program::Loaded;

type States = [(Range<usize>, ByteState)];

#[derive(Default)]
struct Refinement {
    tally: Tally,
    faults: Vec<String>,
    doubt: Option<String>,
}

fn state_at(states: &States, offset: usize) -> Option<ByteState> {
    let next = states.get(states.partition_point(|(range, _)| range.end <= offset));
    next.filter(|(range, _)| range.contains(&offset)).map(|(_, state)| *state)
}

impl Refinement {
    fn add(&mut self, subject: &str, before: &Expectation, bytes: &[u8], states: &States) {
        let place = |offset: usize| format!("{subject}, index {}", offset / before.element.bytes);
        let offsets = states.iter().flat_map(|(range, state)| range.clone().map(move |offset| (offset, *state)));
        for (offset, state) in offsets {
            let change = match (state_at(&before.inexact, offset), state) {
                (Some(ByteState::Poison), _) => continue,
                // The old IR may have been poison there too, for all that the reference can tell.
                (Some(ByteState::Unbounded | ByteState::MaybePoison), ByteState::Poison) => "poison",
                (_, ByteState::Poison) => {
                    return self.faults.push(format!("{}: the new IR gives poison", place(offset)));
                }
                (None, ByteState::Float(bounds)) if bounds.ends().is_some_and(|[low, high]| low != high) => {
                    let fault = "the old IR fixes the value, and the new one only bounds it";
                    return self.faults.push(format!("{}: {fault}", place(offset)));
                }
                (None, _) => "a value that it leaves open",
                (Some(_), _) => continue,
            };
            self.doubt.get_or_insert_with(|| format!("{}: the new IR gives {change}", place(offset)));
        }
        if let Some(wrong) = before.compare(bytes) {
            let values = wrong.values.replace("the IR", "the old IR").replace("the compiled program", "the new IR");
            let fault = format!("{}: {values}", place(wrong.offset));
            if wrong.is_firm { self.faults.push(fault) } else { self.doubt = Some(fault) }
        }
    }

    fn add_results(&mut self, before: &Expected, after: &Expected) {
        let job = before.job;
        for (index, (old, new)) in before.buffers.iter().zip(after.buffers.iter()).enumerate() {
            let id = BufferId(index);
            let [region, other] = [before, after].map(|side| side.interpreter.buffer(id, old.bytes().len()));
            let element = job.memory.formats[index].element;
            let expectation = Expectation { bytes: old.bytes(), inexact: region.inexact(), element };
            expectation.tally(&mut self.tally, |range| region.count_written(range));
            self.add(&job.describe(id), &expectation, new.bytes(), &other.inexact());
        }
        let others = after.interpreter.variables();
        // An optimiser may do as it likes with a variable that no other module can see.
        for old in before.interpreter.variables().iter().filter(|old| !old.global.linkage.is_local()) {
            let subject = format!("the variable `{}`", old.global.name);
            let expectation = Expectation { bytes: &old.bytes, inexact: old.region.inexact(), element: hexadecimal(1) };
            match others.iter().find(|new| new.global.name == old.global.name && new.bytes.len() == old.bytes.len()) {
                Some(new) => {
                    expectation.tally(&mut self.tally, |range| old.region.count_written(range));
                    self.add(&subject, &expectation, &new.bytes, &new.region.inexact());
                }
                None if old.region.count_written(0..old.bytes.len()) == 0 => {}
                None => self.faults.push(format!("the new IR lacks {subject}")),
            }
        }
        self.add_outputs(before.interpreter.outputs(), after.interpreter.outputs());
        let mut text = Comparison { tally: self.tally, differences: Vec::new() };
        text.add_text(&before.run.outcome.printed, &after.run.outcome.printed, before.interpreter.is_text_exact());
        self.tally = text.tally;
        self.faults.extend(text.differences.iter().map(|difference| difference.summary()));
    }

    fn add_outputs(&mut self, before: &[Output], after: &[Output]) {
        let key = |output: &Output| (output.dispatch, output.group, output.wave, output.lane, output.sink.clone());
        let [before, after] = [before, after].map(|outputs| {
            let mut sorted = outputs.to_vec();
            sorted.sort_by_key(key);
            sorted
        });
        let shape = |output: &Output| (key(output), output.bytes().len());
        if !before.iter().map(shape).eq(after.iter().map(shape)) {
            return self.faults.push("the lanes do not export or return the same things".into());
        }
        let known = self.faults.len();
        for (old, new) in before.iter().zip(&after) {
            let bytes = old.bytes();
            let expectation = Expectation { bytes: &bytes, inexact: old.inexact(), element: hexadecimal(bytes.len()) };
            expectation.tally(&mut self.tally, |range| range.len() as u64);
            self.add(&format!("an output of lane {}", old.lane), &expectation, &new.bytes(), &new.inexact());
        }
        self.faults.truncate(known + 1);
    }
}

impl Expected<'_> {
    pub(super) fn refined_by(&self, program: &Loaded) -> Result<Verification> {
        for name in self.job.dispatches.iter().map(|dispatch| Some(dispatch.kernel.as_str())) {
            let sizes = |program: &Loaded| -> Result<Vec<u32>> {
                Ok(program.entry_point(name)?.parameters.iter().flatten().map(|parameter| parameter.size).collect())
            };
            if sizes(program)? != sizes(&self.job.program)? {
                return Err(Error::new(format!(
                    "the two programs give `{}` other parameters",
                    name.unwrap_or_default()
                )));
            }
        }
        let job = self.job.with_program(program.clone())?;
        let longer = |it: &Dispatch| Dispatch { max_steps: it.max_steps.saturating_mul(EXPANSION), ..it.clone() };
        let after = Expected::with(&job, self.options.clone(), &Vec::from_iter(job.dispatches.iter().map(longer)))?;
        let mut refinement = Refinement::default();
        let mut findings = after.run.outcome.findings.clone();
        for finding in &mut findings {
            finding.kind = FindingKind::Mismatch;
            finding.message.insert_str(0, "only in the new IR: ");
        }
        let mut reason = None;
        if findings.is_empty() {
            refinement.add_results(self, &after);
            findings.extend(refinement.faults.drain(..).map(|it| Finding::new(FindingKind::Mismatch, it, Vec::new())));
            reason = after.interpreter.inconclusive().cloned();
        }
        let Refinement { tally, doubt, .. } = refinement;
        let (verdict, doubt) = if findings.is_empty() {
            let doubt = doubt.or_else(|| too_little_checked(&tally));
            (if doubt.is_some() { Verdict::Inconclusive } else { Verdict::Match }, doubt)
        } else if let Some(reason) = self.reason_to_differ()?.or(reason) {
            findings.clear();
            (Verdict::Inconclusive, Some(format!("the results differ, but that proves nothing: {}", reason.message)))
        } else {
            (Verdict::Mismatch, None)
        };
        Ok(Verification { tally, doubt, ..after.unjudged(verdict, findings)? })
    }
}
