//! Expands each indexed move into the instructions that set the index, make the move and undo the mode.

use gcnsim_isa::Op::*;
use gcnsim_isa::{Features, Instruction, Operand, Processor, Register};

use crate::mir::{Function, Inst, Kind, Notes};

/// The modes of `s_set_gpr_idx_on`.
const INDEX_SRC0: i32 = 1;
const INDEX_DST: i32 = 8;

pub fn expand(code: &mut Function, cpu: Processor) {
    for block in code.blocks.values_mut().filter(|block| block.insts.iter().any(|inst| inst.kind == Kind::Indexed)) {
        let mut out = Vec::with_capacity(block.insts.len());
        for inst in std::mem::take(&mut block.insts) {
            if inst.kind == Kind::Indexed { push_expansion(&inst, cpu, &mut out) } else { out.push(inst) }
        }
        block.insts = out;
    }
}

fn push_expansion(inst: &Inst, cpu: Processor, out: &mut Vec<Inst>) {
    let Instruction { op, dst, src: [source, index, ..], .. } = inst.asm;
    let first = |run: Operand| run.register().map_or(run, |run| Register { count: 1, ..run }.into());
    let mov = |op| Inst::new(op).dst(first(dst)).src(0, first(source)).noted(inst.notes);
    let is_store = first(dst) != dst;
    let relative = match (op, is_store) {
        (SMovB32, false) => SMovrelsB32,
        (SMovB32, true) => SMovreldB32,
        (_, false) => VMovrelsB32,
        (_, true) => VMovreldB32,
    };
    if relative.exists_on(cpu) {
        out.push(Inst::new(SMovB32).dst(Register::M0).src(0, index).noted(inst.notes));
        out.extend(cpu.has(Features::READ_M0_MOVREL_INTERP_HAZARD).then(|| Inst::new(SNop).noted(inst.notes)));
        out.push(mov(relative));
    } else {
        let mode = if is_store { INDEX_DST } else { INDEX_SRC0 };
        out.push(Inst::new(SSetGprIdxOn).src(0, index).imm(mode).noted(inst.notes));
        out.push(mov(VMovB32));
        // What the registers held before the move is no longer there.
        out.push(Inst::new(SSetGprIdxOff).noted(Notes { held: [None; 2], ..inst.notes }));
    }
}
