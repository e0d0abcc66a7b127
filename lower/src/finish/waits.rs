//! Inserts `s_waitcnt` before each use of a register that a memory operation may still write or read.
//!
//! The state is the set of such registers, each with how many operations of its counter have certainly been issued
//! since. Where that counter's operations finish in order, so many may stay in flight.

use std::collections::BTreeSet;

use gcnsim_ir::PrimaryMap;
use gcnsim_isa::{Counters, Format, Instruction, Op, Processor, Register, Waitcnt};

use crate::mir::{Block, BlockId, Function, Inst, Kind};

const COUNTERS: [Counters; 3] = [Counters::VM, Counters::LGKM, Counters::EXP];
const VM: usize = 0;
const LGKM: usize = 1;
const EXP: usize = 2;

/// For each counter, how many operations may stay in flight.
type WaitCounts = [Option<u8>; 3];

#[derive(Clone, Default, PartialEq, Eq)]
struct Counter {
    /// Sorted by register.
    pending: Vec<(Register, u8)>,
    busy: bool,
    /// Some operation in flight may overtake others.
    unordered: bool,
}

impl Counter {
    fn note(&mut self, register: Register, age: u8) {
        match self.pending.binary_search_by_key(&register, |entry| entry.0) {
            Ok(at) => self.pending[at].1 = self.pending[at].1.min(age),
            Err(at) => self.pending.insert(at, (register, age)),
        }
    }

    fn limit_for(&self, registers: &[Register]) -> Option<u8> {
        let hit = self.pending.iter().filter(|(pending, _)| registers.iter().any(|other| other.overlaps(*pending)));
        hit.map(|&(_, age)| if self.unordered { 0 } else { age }).min()
    }

    fn wait(&mut self, limit: u8) {
        match limit {
            0 => *self = Counter::default(),
            _ => self.pending.retain(|&(_, age)| self.unordered || age < limit),
        }
    }

    fn merge(&mut self, other: &Counter) {
        other.pending.iter().for_each(|&(register, age)| self.note(register, age));
        self.busy |= other.busy;
        self.unordered |= other.unordered;
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Scoreboard([Counter; 3]);

impl Scoreboard {
    fn limits(&self, inst: &Inst, cpu: Processor) -> WaitCounts {
        if let Kind::Drain(drained) = inst.kind {
            return [VM, LGKM, EXP].map(|at| (drained.contains(COUNTERS[at]) && self.0[at].busy).then_some(0));
        }
        if self.0.iter().all(|counter| counter.pending.is_empty()) {
            return [None; 3];
        }
        let mut touched = inst.asm.reads(cpu);
        let written = inst.asm.writes();
        touched.extend_from_slice(&written);
        [self.0[VM].limit_for(&touched), self.0[LGKM].limit_for(&touched), self.0[EXP].limit_for(&written)]
    }

    fn issue(&mut self, asm: &Instruction, cpu: Processor) {
        let raised = asm.counters(cpu);
        let format = asm.info().format();
        let most = Waitcnt::none(cpu);
        for (at, most) in [(VM, most.vm), (LGKM, most.lgkm), (EXP, most.exp)] {
            if !raised.contains(COUNTERS[at]) {
                continue;
            }
            let counter = &mut self.0[at];
            counter.busy = true;
            counter.unordered |= at == EXP || matches!(format, Format::Flat | Format::Smem | Format::Sopp);
            // The largest count waits for nothing.
            counter.pending.iter_mut().for_each(|(_, age)| *age = (*age + 1).min(most - 1));
            let held = match (at, format) {
                (EXP, Format::Exp) => asm.src.into_iter().chain([Register::EXEC.into()]).collect(),
                (EXP, Format::Ds) => asm.src.into(),
                (EXP, _) => vec![asm.src[Instruction::DATA]],
                _ => vec![asm.dst],
            };
            held.into_iter().filter_map(|operand| operand.register()).for_each(|register| counter.note(register, 0));
        }
    }

    /// Passes through a block, and calls `emit` with each instruction and the wait that it needs.
    fn run(&mut self, block: &Block, cpu: Processor, mut emit: impl FnMut(&Inst, WaitCounts)) {
        for inst in &block.insts {
            // Inline assembly does its own waiting.
            if inst.kind == Kind::Verbatim {
                emit(inst, [None; 3]);
                continue;
            }
            let limits = self.limits(inst, cpu);
            self.0.iter_mut().zip(limits).for_each(|(counter, limit)| limit.into_iter().for_each(|n| counter.wait(n)));
            self.issue(&inst.asm, cpu);
            emit(inst, limits);
        }
    }
}

pub fn insert(code: &mut Function, cpu: Processor) {
    let mut entering: PrimaryMap<BlockId, Scoreboard> = code.blocks.keys().map(|_| Scoreboard::default()).collect();
    let mut work: BTreeSet<BlockId> = code.blocks.keys().collect();
    while let Some(id) = work.pop_first() {
        let mut state = entering[id].clone();
        state.run(&code.blocks[id], cpu, |_, _| {});
        for target in code.blocks[id].wave_successors() {
            let before = entering[target].clone();
            entering[target].0.iter_mut().zip(&state.0).for_each(|(counter, other)| counter.merge(other));
            work.extend((entering[target] != before).then_some(target));
        }
    }
    for (block, state) in code.blocks.values_mut().zip(entering.values_mut()) {
        let mut out: Vec<Inst> = Vec::with_capacity(block.insts.len());
        state.run(block, cpu, |inst, limits| {
            if limits != [None; 3] {
                let earlier = out.pop_if(|last| last.asm.op == Op::SWaitcnt && last.kind != Kind::Verbatim);
                let earlier = earlier.map_or(Waitcnt::none(cpu), |wait| Waitcnt::from_imm(cpu, wait.asm.imm));
                let [vm, lgkm, exp] = limits.map(|limit| limit.unwrap_or(u8::MAX));
                let wait = Waitcnt { vm: vm.min(earlier.vm), lgkm: lgkm.min(earlier.lgkm), exp: exp.min(earlier.exp) };
                out.push(Inst::new(Op::SWaitcnt).imm(wait.imm(cpu)).at(inst.notes.origin));
            }
            if !matches!(inst.kind, Kind::Drain(_)) {
                out.push(inst.clone());
            }
        });
        block.insts = out;
    }
}
