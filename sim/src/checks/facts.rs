//! What the checks need to know of each instruction, worked out once.

use std::sync::{Arc, OnceLock, PoisonError};

use bitvec::BitArr;
use gcnsim_isa::{Action, Encoding, Format, Immediate, Instruction, Op, Operand, Processor, Register, Traits};
use rustc_hash::FxHashMap;

use super::allocation::RegisterCounts;
use super::stretch::Stretch;
use super::{AtomicLines, Options, alignment, hazards, races, uninitialized, waits};
use crate::semantics::micro_op::MicroOp;
use crate::semantics::{self, INDEXING};
use crate::state::numbering::{EXEC, Numbers, REGISTERS, numbers};
use crate::state::observer::View;
use crate::state::program::Program;

pub(super) fn register(cpu: Processor, number: u16) -> Register {
    Register::from_number(cpu, number, 1).unwrap_or(Register::SCC)
}

#[derive(Clone, Copy, Default)]
pub(super) struct RegisterSet(BitArr!(for REGISTERS, in u64));

impl RegisterSet {
    pub fn all() -> Self {
        RegisterSet(!RegisterSet::default().0)
    }

    pub fn of(numbers: &[u16]) -> Self {
        let mut set = RegisterSet::default();
        numbers.iter().for_each(|&number| set.set(number, true));
        set
    }

    pub fn add(&mut self, other: &RegisterSet) {
        self.0.data.iter_mut().zip(other.0.data).for_each(|(own, other)| *own |= other);
    }

    #[inline]
    pub fn has(&self, number: u16) -> bool {
        (self.0.data[usize::from(number) / 64] >> (number % 64)) & 1 != 0
    }

    #[inline]
    pub fn set(&mut self, number: u16, is_member: bool) {
        let word = &mut self.0.data[usize::from(number) / 64];
        *word = *word & !(1 << (number % 64)) | (u64::from(is_member) << (number % 64));
    }

    #[inline]
    pub fn meets(&self, other: &RegisterSet) -> bool {
        self.0.data.iter().zip(&other.0.data).fold(0, |common, (own, other)| common | own & other) != 0
    }
}

#[derive(Clone)]
pub(super) struct InstructionFacts {
    pub pc: u32,
    pub instruction: Instruction,
    /// Without the old value of `dst`, and without EXEC unless an operand names it.
    pub inputs: Numbers,
    pub outputs: Numbers,
    /// All that it reads or writes.
    pub uses: RegisterSet,
    pub writes: RegisterSet,
    /// Whether a lane may use another's registers, whatever EXEC says.
    pub crosses_lanes: bool,
    pub format: Format,
    /// It is arithmetic in each lane's own registers, or a plain branch, and may be part of a [`Stretch`].
    pub only_computes: bool,
    /// The one that starts here.
    pub stretch: OnceLock<Box<Stretch>>,
    is_relative: bool,
    pub registers: RegisterCounts,
    pub hazards: hazards::Roles,
    pub queues: waits::Queues,
    pub transfer: uninitialized::Propagation,
    pub dropped_bits: u32,
    pub synchronizes: bool,
}

/// With the options that they depend on.
struct KnownFacts {
    facts: Arc<Vec<InstructionFacts>>,
    has_races: bool,
    atomic_lines: Option<AtomicLines>,
}

impl InstructionFacts {
    /// By [`Decoded::index`](crate::state::program::Decoded::index).
    pub fn of_program(program: &Program, options: &Options) -> Arc<Vec<InstructionFacts>> {
        let has_races = options.wants(&races::KINDS);
        let mut last = program.analysis.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last.as_ref().and_then(|last| last.downcast_ref::<KnownFacts>());
        if let Some(known) = known.filter(|it| it.has_races == has_races && it.atomic_lines == options.atomic_lines) {
            return known.facts.clone();
        }
        let facts = Arc::new(Self::work_out(program, options));
        *last =
            Some(Box::new(KnownFacts { facts: facts.clone(), has_races, atomic_lines: options.atomic_lines.clone() }));
        facts
    }

    fn work_out(program: &Program, options: &Options) -> Vec<InstructionFacts> {
        let cpu = program.processor();
        let at = |index| {
            program.get(index as u32).map_or((0, Instruction::new(Op::SNop)), |found| (found.pc, found.instruction))
        };
        let size_at = |index| program.get(index).map_or(0, |decoded| u64::from(decoded.size));
        let mut all: Vec<InstructionFacts> = (0..program.positions())
            .map(at)
            .map(|(pc, instruction)| InstructionFacts::new(cpu, pc as u32, instruction))
            .collect();
        for (facts, index) in all.iter_mut().zip(0..) {
            let goes_on = program.get(index + 1).is_some_and(|next| next.pc == u64::from(facts.pc) + size_at(index));
            facts.only_computes =
                goes_on && program.get(index).is_some_and(|&decoded| facts.is_arithmetic(&MicroOp::new(cpu, decoded)));
        }
        hazards::Roles::find_firsts(cpu, all.iter_mut().map(|facts| (&facts.instruction, &mut facts.hazards)));
        if options.wants(&races::KINDS) {
            races::mark_synchronizing(&mut all, program, options);
        }
        all
    }

    fn new(cpu: Processor, pc: u32, instruction: Instruction) -> Self {
        let row = instruction.info();
        let outputs = numbers(cpu, instruction.writes());
        let named = numbers(cpu, instruction.src.iter().filter_map(|source| source.register()));
        let mut inputs = numbers(cpu, instruction.with_dst(Operand::None).reads(cpu));
        let mut uses = RegisterSet::of(&inputs);
        let writes = RegisterSet::of(&outputs);
        uses.add(&writes);
        inputs.retain(|number| *number & !1 != EXEC || named.contains(number));
        InstructionFacts {
            pc,
            instruction,
            inputs,
            outputs,
            uses,
            writes,
            crosses_lanes: matches!(instruction.encoding, Encoding::Dpp(_))
                || matches!(instruction.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32 | Op::VWritelaneB32)
                || row.matrix.is_some()
                || row.is(Traits::SWAPS | Traits::CROSS_LANE),
            format: row.format(),
            only_computes: false,
            stretch: OnceLock::new(),
            is_relative: row.traits.intersects(Traits::RELATIVE_SRC | Traits::RELATIVE_DST),
            registers: RegisterCounts::needed_by(&instruction),
            hazards: hazards::Roles::of(cpu, &instruction),
            queues: waits::Queues::of(cpu, &instruction),
            transfer: uninitialized::Propagation::of(&instruction),
            dropped_bits: alignment::dropped_bits(cpu, &instruction),
            synchronizes: false,
        }
    }

    fn is_arithmetic(&self, op: &MicroOp) -> bool {
        let is_branch = self.format == Format::Sopp && self.instruction.branch_target(0).is_some();
        let is_vector = self.format.is_valu() && self.instruction.info().immediate != Immediate::Attribute;
        (is_branch || is_vector || semantics::is_scalar_arithmetic(op))
            && !(self.crosses_lanes || self.is_relative || semantics::needs_single_step(op))
    }

    /// The operands that a memory instruction stores or combines with memory, as opposed to those of its address.
    pub fn holds_data(&self, place: usize) -> bool {
        place == Instruction::DATA || (place == Instruction::DATA2 && self.format == Format::Ds)
    }

    pub fn action(&self) -> Option<Action> {
        self.instruction.info().access.map(|access| access.action)
    }

    #[cold]
    fn displace(&self, view: &View) -> InstructionFacts {
        let cpu = view.environment.program().processor();
        let m0 = view.wave.m0();
        let mut instruction = self.instruction;
        let row = instruction.info();
        let (places, distance) = match self.is_relative {
            true => (u32::from(row.is(Traits::RELATIVE_SRC)) | (u32::from(row.is(Traits::RELATIVE_DST)) << 3), m0),
            false => (if row.format().is_valu() { m0 >> 12 } else { 0 }, m0 & 0xff),
        };
        for (place, operand) in instruction.src.iter_mut().take(3).chain([&mut instruction.dst]).enumerate() {
            let moves = |register: &Register| (places >> place) & 1 != 0 && (self.is_relative || register.is_vector());
            if let Some(register) = operand.register().filter(moves) {
                let number = register.number(cpu).and_then(|number| number.checked_add(distance.try_into().ok()?));
                let moved = number.and_then(|number| Register::from_number(cpu, number, register.count));
                *operand = moved.filter(|moved| moved.file == register.file).map_or(Operand::None, Operand::from);
            }
        }
        InstructionFacts { hazards: self.hazards, ..InstructionFacts::new(cpu, self.pc, instruction) }
    }
}

/// The facts of instructions as they execute, where their operands depend on M0 or on a descriptor.
#[derive(Default)]
pub(super) struct Displaced {
    by_index_and_m0: FxHashMap<(u32, u32), InstructionFacts>,
    image: Option<InstructionFacts>,
}

impl Displaced {
    const MOST: usize = 4096;

    #[inline]
    pub fn of<'a>(&'a mut self, facts: &'a InstructionFacts, view: &View) -> &'a InstructionFacts {
        let cpu = view.environment.processor;
        if facts.format == Format::Mimg
            && let Some(whole) = semantics::memory::with_whole_address(view.wave, &facts.instruction, cpu)
        {
            let whole = InstructionFacts::new(cpu, facts.pc, whole);
            return self.image.insert(InstructionFacts { registers: facts.registers, ..whole });
        }
        if !(facts.is_relative || (view.wave.mode & INDEXING != 0 && facts.format.is_valu())) {
            return facts;
        }
        if self.by_index_and_m0.len() == Self::MOST {
            self.by_index_and_m0.clear();
        }
        self.by_index_and_m0.entry((view.decoded.index, view.wave.m0())).or_insert_with(|| facts.displace(view))
    }
}
