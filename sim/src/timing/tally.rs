//! A profile's raw counts: for each instruction, where its cycles went and what its LDS accesses cost.

use std::hash::BuildHasher;

use gcnsim_isa::WAVE_LANES;
use gcnsim_object::LdsVariable;
use rustc_hash::FxBuildHasher;

use super::record::{Activity, Recorder, Span};
use crate::banks::{self, Access, Shape};
use crate::engine::launch::Launch;

/// For each instruction and variable.
const MAX_PATTERNS: usize = 256;

#[derive(Clone, Debug)]
pub struct Tally {
    /// By index in the program.
    pub instructions: Vec<InstructionTally>,
    regions: Vec<LdsVariable>,
    unit: u32,
}

/// Cycles are summed over wavefronts.
#[derive(Clone, Debug, Default)]
pub struct InstructionTally {
    pub hits: u64,
    /// By [`Activity`].
    pub cycles: [u64; Activity::ALL.len()],
    /// The instructions that it waited for last, and for how long.
    pub waits: Vec<(u32, u64)>,
    pub lds: Vec<LdsTally>,
}

/// The accesses of one instruction whose first active lane is in one variable.
#[derive(Clone, Debug)]
pub struct LdsTally {
    /// None where the code object does not name what is there.
    pub variable: Option<LdsVariable>,
    pub cycles: u64,
    pub conflict_cycles: u64,
    pub worst: Sample,
    /// The first distinct accesses of the first compute unit.
    pub patterns: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub sample: Sample,
    pub count: u64,
    hash: u64,
}

/// One access of one wavefront.
#[derive(Clone, Debug)]
pub struct Sample {
    pub shape: Shape,
    pub exec: u64,
    pub addresses: Box<[u32; WAVE_LANES]>,
    pub cost: banks::Cost,
    unit: u32,
}

impl Sample {
    /// The greatest is kept, and of equals the first, which makes the choice the same at any thread count.
    fn rank(cost: banks::Cost, exec: u64, unit: u32) -> (u32, bool, u32) {
        (cost.conflict_cycles, exec == u64::MAX, !unit)
    }

    fn is_below(&self, cost: banks::Cost, exec: u64, unit: u32) -> bool {
        Sample::rank(self.cost, self.exec, self.unit) < Sample::rank(cost, exec, unit)
    }
}

impl Tally {
    pub fn new(launch: &Launch) -> Tally {
        let instructions = vec![InstructionTally::default(); launch.program().positions()];
        Tally { instructions, regions: launch.prepared().lds_regions.clone(), unit: 0 }
    }
}

impl InstructionTally {
    pub fn merge(&mut self, other: InstructionTally) {
        self.hits += other.hits;
        self.cycles.iter_mut().zip(other.cycles).for_each(|(sum, cycles)| *sum += cycles);
        other.waits.into_iter().for_each(|(cause, cycles)| self.add_wait(cause, cycles));
        for other in other.lds {
            let Some(own) = self.lds.iter_mut().find(|own| own.variable == other.variable) else {
                self.lds.push(other);
                continue;
            };
            own.cycles += other.cycles;
            own.patterns.extend(other.patterns);
            own.conflict_cycles += other.conflict_cycles;
            if own.worst.is_below(other.worst.cost, other.worst.exec, other.worst.unit) {
                own.worst = other.worst;
            }
        }
    }

    /// Every sum in it.
    pub fn counts_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        let waits = self.waits.iter_mut().map(|wait| &mut wait.1);
        let lds = self.lds.iter_mut().flat_map(|lds| [&mut lds.cycles, &mut lds.conflict_cycles]);
        [&mut self.hits].into_iter().chain(&mut self.cycles).chain(waits).chain(lds)
    }

    fn add_wait(&mut self, cause: u32, cycles: u64) {
        match self.waits.iter_mut().find(|wait| wait.0 == cause) {
            Some(wait) => wait.1 += cycles,
            None => self.waits.push((cause, cycles)),
        }
    }
}

impl Recorder for Tally {
    fn enter_unit(&mut self, unit: u32) {
        self.unit = unit;
    }

    #[inline]
    fn span(&mut self, span: Span) {
        let tally = &mut self.instructions[span.instruction as usize];
        let cycles = span.end - span.start;
        tally.hits += u64::from(span.activity == Activity::Executing);
        tally.cycles[span.activity as usize] += cycles;
        if let Some(cause) = span.cause {
            tally.add_wait(cause, cycles);
        }
    }

    fn lds(&mut self, instruction: u32, access: &Access, cost: banks::Cost) {
        let Access { shape, exec, addresses, .. } = *access;
        let first = access.first_address();
        let holds = |region: &&LdsVariable| first.is_some_and(|at| at.wrapping_sub(region.offset) < region.size);
        let variable = self.regions.iter().find(holds);
        let sample = || Sample { shape, exec, addresses: Box::new(*addresses), cost, unit: self.unit };
        let tallies = &mut self.instructions[instruction as usize].lds;
        let place = variable.map(|variable| variable.offset);
        let known = tallies.iter().position(|tally| tally.variable.as_ref().map(|known| known.offset) == place);
        let index = known.unwrap_or_else(|| {
            tallies.push(LdsTally {
                variable: variable.cloned(),
                cycles: 0,
                conflict_cycles: 0,
                worst: sample(),
                patterns: Vec::new(),
            });
            tallies.len() - 1
        });
        let tally = &mut tallies[index];
        tally.cycles += u64::from(cost.cycles);
        tally.conflict_cycles += u64::from(cost.conflict_cycles);
        if self.unit == 0 {
            let hash = FxBuildHasher.hash_one((exec, addresses));
            match tally.patterns.iter().position(|pattern| pattern.hash == hash) {
                Some(known) => tally.patterns[known].count += 1,
                None if tally.patterns.len() < MAX_PATTERNS => {
                    tally.patterns.push(Pattern { sample: sample(), count: 1, hash })
                }
                None => {}
            }
        }
        if tally.worst.is_below(cost, exec, self.unit) {
            tally.worst = sample();
        }
    }
}
