//! On gfx6 the condition that `v_div_scale_f64` writes is wrong, in ways that nobody has published. Compilers work it
//! out afresh. An instruction that takes it as a lane mask stops the run.

use gcnsim_isa::{Features, Flow, Implicit, Instruction, Op, Processor, Register, Type};

use crate::semantics::micro_op::{Handler, MicroOp};
use crate::state::fault::FaultCause;

/// No division is longer.
const REACH: usize = 256;

pub(crate) fn refuse_unusable_conditions(processor: Processor, ops: &mut [MicroOp]) {
    if processor.has(Features::USABLE_DIV_SCALE_CONDITION_OUTPUT) {
        return;
    }
    for index in 0..ops.len() {
        if ops[index].instruction().op == Op::VDivScaleF64 {
            refuse_readers(ops, index);
        }
    }
}

/// Follows the condition and its copies along the path that takes no branch.
fn refuse_readers(ops: &mut [MicroOp], writer: usize) {
    const REFUSE: Handler = |_, _, context| {
        context.stop(FaultCause::Unsupported(
            "it reads the condition of `v_div_scale_f64`, which is unusable on gfx6".into(),
        ))
    };
    let mut holders: Vec<Register> = ops[writer].instruction().sdst.register().into_iter().collect();
    let mut position = ops[writer].next;
    for _ in 0..REACH {
        let op = &mut ops[position as usize];
        if holders.is_empty() || !op.is_instruction {
            return;
        }
        let instruction = *op.instruction();
        if lane_masks(&instruction).any(|mask| holders.contains(&mask)) {
            op.handler = REFUSE;
        }
        let is_copy =
            instruction.op == Op::SMovB64 && instruction.src[0].register().is_some_and(|from| holders.contains(&from));
        holders.retain(|holder| !instruction.writes().iter().any(|written| written.overlaps(*holder)));
        if is_copy {
            holders.extend(instruction.dst.register());
        }
        if !matches!(instruction.info().flow, Flow::Next | Flow::Conditional) {
            return;
        }
        position = op.next;
    }
}

fn lane_masks(instruction: &Instruction) -> impl Iterator<Item = Register> {
    let row = instruction.info();
    let named = instruction.src.into_iter().zip(row.src).filter(|(_, ty)| *ty == Some(Type::Mask));
    named.filter_map(|(source, _)| source.register()).chain(row.reads.contains(Implicit::VCC).then_some(Register::VCC))
}
