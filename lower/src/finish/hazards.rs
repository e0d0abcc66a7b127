//! Inserts `s_nop` where the hardware does not interlock. Only hazards between instructions that selection makes are
//! listed; `docs/hardware.md` and `docs/cdna.md` have them all. The results of matrix instructions are for `products`.

use gcnsim_ir::{Origin, SecondaryMap};
use gcnsim_isa::{Cost, Encoding, Features, Flags, Format, Instruction, Op, Processor, Register, Registers, Traits};
use smallvec::SmallVec;

use crate::mir::{Bank, BlockId, Function, Inst, Kind};

/// An earlier instruction that must be some wait states away.
enum Cause {
    VectorWrite(Registers),
    ScalarWrite(Registers),
    SetRegister,
    /// A store of more than 64 bits from any of these.
    WideStore(Registers),
    /// A write by a vector instruction of some kind.
    WriteBy(fn(&Instruction) -> bool, Registers),
}

pub(super) fn wait_states(asm: &Instruction) -> u32 {
    if asm.op == Op::SNop { asm.imm as u32 % 8 + 1 } else { 1 }
}

pub(super) fn nops(states: u32, origin: Origin) -> impl Iterator<Item = Inst> {
    (0..states).step_by(8).map(move |done| Inst::new(Op::SNop).imm((states - done).min(8) as i32 - 1).at(origin))
}

pub(super) fn overlap(a: &[Register], b: &[Register]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.overlaps(*b)))
}

impl Cause {
    fn is(&self, asm: &Instruction) -> bool {
        let format = asm.info().format();
        match self {
            Cause::VectorWrite(registers) => format.is_valu() && overlap(&asm.writes(), registers),
            Cause::ScalarWrite(registers) => format.is_salu() && overlap(&asm.writes(), registers),
            Cause::WriteBy(is_kind, registers) => format.is_valu() && is_kind(asm) && overlap(&asm.writes(), registers),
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
        causes.push((Cause::WriteBy(|it| it.info().format() == Format::Vintrp, named(true)), 1));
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
        causes.push((Cause::WideStore(asm.writes()), 1 + u32::from(cpu.has(Features::GFX940_INSTS))));
    }
    if cpu.has(Features::MAI_INSTS) {
        cdna_causes(asm, cpu, &mut causes);
    }
    causes
}

fn cdna_causes(asm: &Instruction, cpu: Processor, causes: &mut SmallVec<[(Cause, u32); 2]>) {
    let row = asm.info();
    let read =
        |vector: bool| -> Registers { asm.reads(cpu).into_iter().filter(|it| it.is_vector() == vector).collect() };
    let used = || -> Registers { read(true).into_iter().chain(asm.writes()).collect() };
    let exec = || Registers::from_slice(&[Register::EXEC]);
    let is_unified = cpu.has(Features::GFX90A_INSTS);
    if row.matrix.is_some() || row.is(Traits::MOVES_ACCUMULATOR) && !is_unified {
        let is_plain = |it: &Instruction| it.info().matrix.is_none();
        causes.extend([(Cause::WriteBy(is_plain, read(true)), 3), (Cause::VectorWrite(exec()), 4)]);
    }
    if is_unified {
        causes.push((Cause::WriteBy(|it| it.info().is(Traits::DOT), used()), 3));
    } else if row.access.is_some() || row.format() == Format::Ds {
        causes.push((Cause::WriteBy(|it| it.op == Op::VAccvgprReadB32, read(true)), 2));
    }
    if !cpu.has(Features::GFX940_INSTS) || !row.format().is_valu() {
        return;
    }
    let is_late = |it: &Instruction| {
        let is_partial =
            it.modifiers.op_sel != 0 || it.info().conversion.is_some() || matches!(it.encoding, Encoding::Sdwa(_));
        is_partial
            || it.info().cost == Cost::Transcendental
            || matches!(it.op, Op::VRcpF64 | Op::VRsqF64 | Op::VSqrtF64)
    };
    causes.extend([(Cause::WriteBy(is_late, used()), 1), (Cause::VectorWrite(read(false)), 2)]);
    if matches!(asm.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32 | Op::VWritelaneB32) || row.is(Traits::SWAPS) {
        let states = 1 + u32::from(row.is(Traits::SWAPS));
        causes.extend([(Cause::VectorWrite(read(true)), states), (Cause::VectorWrite(exec()), 4)]);
    }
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
            states = states.saturating_sub(wait_states(&inst.asm));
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
            if !is_inside_assembly {
                out.extend(nops(states, inst.notes.origin));
            }
            out.push(inst.clone());
        }
        code.blocks[block].insts = out;
    }
}
