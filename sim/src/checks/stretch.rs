//! Consecutive instructions that only compute. Nearly always, a few tests show that no check has anything to say of any.

use super::allocation::RegisterCounts;
use super::facts::{InstructionFacts, RegisterSet};
use crate::state::numbering::{EXEC, FIRST_VGPR};

const LONGEST: usize = 64;

/// The first read of a register from before the stretch, or its first write.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    /// The instruction's, counted from the start.
    pub place: u8,
    pub number: u16,
}

/// All its vector instructions have one EXEC, only its last may branch, and none can be a hazard to a later one.
#[derive(Clone, Default)]
pub(super) struct Stretch {
    pub length: u8,
    pub uses: RegisterSet,
    pub reads: Vec<Touch>,
    pub writes: Vec<Touch>,
    pub registers: RegisterCounts,
    /// The rules of hazards that it can end, and the places of the instructions that can start one.
    pub seconds: u64,
    pub firsts: Vec<u8>,
}

impl Stretch {
    /// From the first of `program`.
    pub fn at(program: &[InstructionFacts]) -> Stretch {
        let mut stretch = Stretch::default();
        let mut written = RegisterSet::default();
        let mut started = 0;
        for (facts, place) in program.iter().take(LONGEST).zip(0..) {
            let has_new_lanes = written.has(EXEC) || written.has(EXEC + 1);
            let has_vgprs = facts.inputs.iter().chain(&facts.outputs).any(|&number| number >= FIRST_VGPR);
            if !facts.only_computes || (has_new_lanes && has_vgprs) || facts.hazards.second & started != 0 {
                break;
            }
            let kept = if facts.instruction.reads_dst() { &facts.outputs[..] } else { &[] };
            for &number in facts.inputs.iter().chain(kept).filter(|&&number| !written.has(number)) {
                if stretch.reads.iter().all(|read| read.number != number) {
                    stretch.reads.push(Touch { place, number });
                }
            }
            let fresh = facts.outputs.iter().filter(|&&number| !written.has(number));
            stretch.writes.extend(fresh.map(|&number| Touch { place, number }));
            written.add(&facts.writes);
            stretch.uses.add(&facts.uses);
            stretch.registers = stretch.registers.max(facts.registers);
            stretch.seconds |= facts.hazards.second;
            stretch.firsts.extend((facts.hazards.first != 0).then_some(place));
            started |= facts.hazards.first;
            stretch.length += 1;
            if facts.instruction.branch_target(0).is_some() {
                break;
            }
        }
        stretch
    }
}
