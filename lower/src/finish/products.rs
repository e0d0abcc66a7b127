//! Waits for the results of matrix instructions, which the hardware does not. None is in flight where a block ends.

use gcnsim_isa::{Element, Instruction, Op, Processor, Register};

use super::hazards::{nops, overlap, wait_states};
use crate::mir::{Function, Inst, Kind};

/// A product in flight, and the wait states that have passed since it.
struct Pending {
    asm: Instruction,
    passes: u32,
    passed: u32,
}

impl Pending {
    fn is_double(&self) -> bool {
        self.asm.info().matrix.is_some_and(|matrix| matrix.a == Element::F64)
    }

    /// The most that any chip asks for.
    fn latency(&self) -> u32 {
        if self.is_double() { (2 * self.passes + 3).min(20) } else { self.passes + 4 }
    }

    fn needed_by(&self, next: &Instruction, cpu: Processor) -> u32 {
        let result: Vec<Register> = self.asm.dst.register().into_iter().collect();
        let factors: Vec<Register> = next.src[..2].iter().filter_map(|source| source.register()).collect();
        let adds_in_place = next.src[2] == next.dst || next.info().is(gcnsim_isa::Traits::READS_DST);
        let continues = next.op == self.asm.op && next.dst == self.asm.dst && adds_in_place;
        let extras = next.src[2..].iter().filter(|&&source| source != next.dst).filter_map(|source| source.register());
        if continues && !overlap(&factors, &result) && !overlap(&Vec::from_iter(extras), &result) {
            return if self.passes == 2 || self.passes == 4 && self.is_double() { self.passes } else { 0 };
        }
        let addend: Vec<Register> = self.asm.src[2].register().into_iter().chain(result.iter().copied()).collect();
        match next.op {
            _ if overlap(&next.reads(cpu), &result) || overlap(&next.writes(), &addend) => self.latency(),
            Op::VFmaF64 | Op::VFmacF64 if self.is_double() => 2,
            _ => 0,
        }
    }
}

pub fn await_results(code: &mut Function, cpu: Processor) {
    for block in
        code.blocks.values_mut().filter(|block| block.insts.iter().any(|inst| inst.asm.info().matrix.is_some()))
    {
        let mut pending: Vec<Pending> = Vec::new();
        let mut out: Vec<Inst> = Vec::with_capacity(block.insts.len());
        let mut wait = |out: &mut Vec<Inst>, next: Option<Inst>| {
            let is_assembly = |inst: Option<&Inst>| inst.is_some_and(|inst| inst.kind == Kind::Verbatim);
            let needed = |product: &Pending| match &next {
                _ if is_assembly(next.as_ref()) && is_assembly(out.last()) => 0,
                Some(next) if matches!(next.kind, Kind::Plain | Kind::Address(_)) => product.needed_by(&next.asm, cpu),
                _ => product.latency(),
            };
            let lacking =
                pending.iter().map(|product| needed(product).saturating_sub(product.passed)).max().unwrap_or(0);
            let origin = next.as_ref().or(out.last()).map(|inst| inst.notes.origin).unwrap_or_default();
            out.extend(nops(lacking, origin));
            let passing = lacking + next.as_ref().map_or(0, |next| wait_states(&next.asm));
            pending.iter_mut().for_each(|product| product.passed += passing);
            pending.retain(|product| product.passed < product.latency());
            let started = next.as_ref().and_then(|next| Some((next.asm, next.asm.product(cpu)?.passes)));
            pending.extend(started.map(|(asm, passes)| Pending { asm, passes, passed: 0 }));
            out.extend(next);
        };
        std::mem::take(&mut block.insts).into_iter().for_each(|inst| wait(&mut out, Some(inst)));
        if out.last().is_none_or(|last| last.asm.op != Op::SEndpgm) {
            wait(&mut out, None);
        }
        block.insts = out;
    }
}
