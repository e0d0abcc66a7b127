//! Which instructions synchronise although they need not look it.
//!
//! An atomic load or store compiles to a plain one. A load counts as atomic if it bypasses the cache, as those of
//! device scope do. Beyond that the source's lines say which they are, and in a bare code object a loop that polls.

use std::collections::BTreeSet;

use gcnsim_isa::{Action, Flags, Op, SourceLine};

use crate::checks::Options;
use crate::checks::facts::InstructionFacts;
use crate::state::program::Program;

/// No loop that only polls is longer.
const LONGEST_POLL: usize = 48;

pub(in crate::checks) fn mark_synchronizing(all: &mut [InstructionFacts], program: &Program, options: &Options) {
    for index in 0..all.len() {
        let facts = &all[index];
        let instruction = &all[index].instruction;
        let Some(access) = instruction.info().access else { continue };
        let bypasses_cache =
            instruction.modifiers.flags.intersects(Flags::GLC | Flags::SCC) && !instruction.has(Flags::SLC);
        let is_among = |lines: &BTreeSet<SourceLine>| {
            program.object().line_at(facts.pc.into()).is_some_and(|line| lines.contains(&line))
        };
        all[index].synchronizes = match (access.action, &options.atomic_lines) {
            (Action::Atomic(_), _) => polls(all, index),
            (Action::Load, None) => bypasses_cache || polls(all, index),
            (Action::Load, Some(lines)) => bypasses_cache || is_among(&lines.loads),
            (Action::Store, None) => false,
            (Action::Store, Some(lines)) => is_among(&lines.stores),
        };
    }
}

/// Whether it is the only access of a short loop that leaves its address alone. A compiler would have hoisted a plain one.
fn polls(all: &[InstructionFacts], index: usize) -> bool {
    let (load, Some(body)) = (&all[index], innermost_loop(all, index)) else { return false };
    let others = || body.iter().filter(|other| other.pc != load.pc);
    let changes = |number: &u16| body.iter().any(|facts| facts.writes.has(*number));
    let sets_constant = |facts: &InstructionFacts| {
        matches!(facts.instruction.op, Op::VMovB32 | Op::SMovB32) && !facts.inputs.iter().any(changes)
    };
    let is_steady = |number: &u16| {
        let mut setters = others().filter(|other| other.writes.has(*number)).peekable();
        (setters.peek().is_some() || !load.writes.has(*number)) && setters.all(sets_constant)
    };
    !load.outputs.is_empty()
        && load.inputs.iter().all(is_steady)
        && others().all(|other| other.instruction.op != Op::SBarrier && other.instruction.info().access.is_none())
}

fn innermost_loop(all: &[InstructionFacts], index: usize) -> Option<&[InstructionFacts]> {
    (index..all.len().min(index + LONGEST_POLL)).find_map(|last| {
        let target = all[last].instruction.branch_target(all[last].pc.into())?;
        let first = (index.saturating_sub(LONGEST_POLL)..=index).find(|&first| u64::from(all[first].pc) == target)?;
        Some(&all[first..=last])
    })
}
