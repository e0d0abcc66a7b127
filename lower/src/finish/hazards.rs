//! Inserts `s_nop` where the hardware does not interlock. Only hazards between instructions that selection makes are
//! listed; `docs/hardware.md` has them all.

use gcnsim_ir::SecondaryMap;
use gcnsim_isa::{Encoding, Features, Flags, Format, Instruction, Op, Processor, Register, Registers};
use smallvec::SmallVec;

use crate::mir::{Bank, BlockId, Function, Inst, Kind};

/// An earlier instruction that must be some wait states away.
enum Cause {
    VectorWrite(Registers),
    ScalarWrite(Registers),
    SetRegister,
    /// A store of more than 64 bits from any of these.
    WideStore(Registers),
    Interpolation(Registers),
}

fn overlap(a: &[Register], b: &[Register]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.overlaps(*b)))
}

impl Cause {
    fn is(&self, asm: &Instruction) -> bool {
        let format = asm.info().format();
        match self {
            Cause::VectorWrite(registers) => format.is_valu() && overlap(&asm.writes(), registers),
            Cause::ScalarWrite(registers) => format.is_salu() && overlap(&asm.writes(), registers),
            Cause::Interpolation(registers) => format == Format::Vintrp && overlap(&asm.writes(), registers),
            Cause::SetRegister => matches!(asm.op, Op::SSetregB32 | Op::SSetregImm32B32),
            Cause::WideStore(registers) => {
                let data = asm.src[Instruction::DATA].register().filter(|data| data.count > 2);
                format.is_vector_memory() && overlap(data.as_slice(), registers)
            }
        }
    }
}

fn causes(asm: &Instruction, cpu: Processor) -> SmallVec<[(Cause, u32); 2]> {
    let format = asm.info().format();
    let named =
        |vector: bool| asm.src.iter().filter_map(|s| s.register()).filter(|r| r.is_vector() == vector).collect();
    let only = |register| Registers::from_slice(&[register]);
    let mut causes = SmallVec::new();
    match asm.op {
        Op::SGetregB32 | Op::SSetregB32 | Op::SSetregImm32B32 => causes.push((Cause::SetRegister, 2)),
        Op::VDivFmasF32 | Op::VDivFmasF64 => causes.push((Cause::VectorWrite(only(Register::VCC)), 4)),
        Op::SSendmsg | Op::SSendmsghalt => causes.push((Cause::ScalarWrite(only(Register::M0)), 1)),
        Op::VReadlaneB32 | Op::VWritelaneB32 => {
            causes.extend(asm.src[1].register().map(|lane| (Cause::VectorWrite(only(lane)), 4)));
        }
        _ => {}
    }
    if cpu.has(Features::INTERP_READLANE_HAZARD) && matches!(asm.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32) {
        causes.push((Cause::Interpolation(named(true)), 1));
    }
    if matches!(asm.encoding, Encoding::Dpp(_)) {
        causes.extend([(Cause::VectorWrite(asm.reads(cpu)), 2), (Cause::VectorWrite(only(Register::EXEC)), 5)]);
    }
    match format {
        Format::Smem if cpu.has(Features::SMRD_READ_VALU_DEF_HAZARD) => {
            causes.push((Cause::VectorWrite(named(false)), 4));
            let has_descriptor = asm.src[Instruction::BASE].register().is_some_and(|base| base.count == 4);
            if has_descriptor {
                causes.push((Cause::ScalarWrite(named(false)), 4));
            }
        }
        Format::Ds if asm.has(Flags::GDS) => causes.push((Cause::ScalarWrite(only(Register::M0)), 1)),
        Format::Vintrp if cpu.has(Features::READ_M0_MOVREL_INTERP_HAZARD) => {
            causes.push((Cause::ScalarWrite(only(Register::M0)), 1))
        }
        _ if format.is_vector_memory() && cpu.has(Features::VMEM_READ_SGPR_VALU_DEF_HAZARD) => {
            let registers: Registers = named(false);
            causes.extend((!registers.is_empty()).then_some((Cause::VectorWrite(registers), 5)));
        }
        _ => {}
    }
    if format.is_valu() && cpu.has(Features::WIDE_STORE_HAZARD) {
        causes.extend(asm.dst.register().map(|dst| (Cause::WideStore(only(dst)), 1)));
    }
    causes
}

/// With XNACK, a run of memory instructions of one kind may be replayed whole, so none may overwrite what one reads.
fn breaks_replay<'a>(latest_first: impl Iterator<Item = &'a Inst>, asm: &Instruction, cpu: Processor) -> bool {
    let kind = |asm: &Instruction| (asm.info().format() == Format::Smem, asm.info().format().is_vector_memory());
    if !cpu.has(Features::XNACK) || kind(asm) == (false, false) {
        return false;
    }
    const LONGEST_RUN: usize = 32;
    let run = latest_first.map(|inst| &inst.asm).take_while(|other| kind(other) == kind(asm));
    let mut reads = asm.reads(cpu);
    let mut writes = asm.writes();
    let mut length = 0;
    for other in run {
        reads.extend(other.reads(cpu));
        writes.extend(other.writes());
        length += 1;
    }
    length > 0 && (length >= LONGEST_RUN || overlap(&reads, &writes))
}

struct Search<'a> {
    code: &'a Function,
    predecessors: &'a SecondaryMap<BlockId, SmallVec<[BlockId; 2]>>,
    is_entry: bool,
}

impl Search<'_> {
    /// The instructions that lead into `block` with no jump between, the latest first.
    fn fallen_through(&self, block: BlockId) -> impl Iterator<Item = &Inst> {
        let above = |&block: &BlockId| {
            let falls = |from: &BlockId| from.following() == block && self.code.blocks[*from].branch.is_none();
            self.predecessors[block].iter().copied().find(falls)
        };
        std::iter::successors(above(&block), above).flat_map(|block| self.code.blocks[block].insts.iter().rev())
    }

    /// How many of `states` wait states are lacking after `insts`, which are the start of `block`. What ran in another
    /// function is taken to be the cause.
    fn lacking(&self, block: BlockId, insts: &[Inst], cause: &Cause, mut states: u32) -> u32 {
        for inst in insts.iter().rev() {
            if states == 0 || cause.is(&inst.asm) {
                return states;
            }
            states = states.saturating_sub(if inst.asm.op == Op::SNop { inst.asm.imm as u32 % 8 + 1 } else { 1 });
            if inst.kind == Kind::Call {
                return states;
            }
        }
        if states == 0 || (block == Function::ENTRY && !self.is_entry) {
            return states.saturating_sub(1);
        }
        let through = |&from: &BlockId| {
            let source = &self.code.blocks[from];
            let jumps = source.branch.is_some() || from.following() != block;
            self.lacking(from, &source.insts, cause, states - u32::from(jumps))
        };
        self.predecessors[block].iter().map(through).max().unwrap_or(0)
    }
}

pub fn insert(code: &mut Function, cpu: Processor, is_entry: bool) {
    let predecessors = code.predecessors(Bank::Scalar);
    for block in code.blocks.keys() {
        let search = Search { code, predecessors: &predecessors, is_entry };
        let mut out = Vec::with_capacity(code.blocks[block].insts.len());
        for inst in &code.blocks[block].insts {
            let causes = causes(&inst.asm, cpu);
            let lacking = causes.iter().map(|(cause, states)| search.lacking(block, &out, cause, *states));
            let earlier = out.iter().rev().chain(search.fallen_through(block));
            let states = lacking.fold(u32::from(breaks_replay(earlier, &inst.asm, cpu)), u32::max);
            let is_inside_assembly =
                inst.kind == Kind::Verbatim && out.last().is_some_and(|it: &Inst| it.kind == Kind::Verbatim);
            if states > 0 && !is_inside_assembly {
                out.push(Inst::new(Op::SNop).imm(states as i32 - 1).at(inst.notes.origin));
            }
            out.push(inst.clone());
        }
        code.blocks[block].insts = out;
    }
}
