//! On gfx6 the condition that `v_div_scale_f64` writes is wrong, in ways that nobody has published. Compilers work it
//! out afresh. An instruction that takes it as a lane mask stops the run.

use std::collections::VecDeque;

use gcnsim_isa::{Features, Flow, Implicit, Instruction, Op, Processor, Register, Type};
use rustc_hash::FxHashSet;

use crate::semantics::micro_op::{Handler, MicroOp};
use crate::state::fault::FaultCause;

/// The instructions that are followed from each writer. No division is longer.
const REACH: usize = 256;

const REFUSE: Handler = |_, _, context| {
    context
        .stop(FaultCause::Unsupported("it reads the condition of `v_div_scale_f64`, which is unusable on gfx6".into()))
};

pub(crate) fn refuse_unusable_conditions(processor: Processor, ops: &mut [MicroOp]) {
    if processor.has(Features::USABLE_DIV_SCALE_CONDITION_OUTPUT) {
        return;
    }
    for index in 0..ops.len() {
        let writer = ops[index].instruction();
        if writer.op == Op::VDivScaleF64
            && let Some(condition) = writer.sdst.register()
        {
            refuse_readers(ops, ops[index].next, condition);
        }
    }
}

/// Follows the condition and its copies along every path from `start`.
fn refuse_readers(ops: &mut [MicroOp], start: u32, condition: Register) {
    let mut open = VecDeque::from([(start, condition)]);
    let mut seen = FxHashSet::default();
    while seen.len() < REACH
        && let Some((position, holder)) = open.pop_front()
    {
        let op = &mut ops[position as usize];
        if !op.is_instruction || !seen.insert((position, holder)) {
            continue;
        }
        let instruction = *op.instruction();
        if lane_masks(&instruction).any(|mask| mask == holder) {
            op.handler = REFUSE;
        }
        if instruction.op == Op::SMovB64 && instruction.src[0].register() == Some(holder) {
            open.extend(instruction.dst.register().map(|copy| (op.next, copy)));
        }
        if instruction.writes().iter().any(|written| written.overlaps(holder)) {
            continue;
        }
        if instruction.branch_target(0).is_some() {
            open.push_back((op.target, holder));
        }
        if matches!(instruction.info().flow, Flow::Next | Flow::Conditional) {
            open.push_back((op.next, holder));
        }
    }
}

fn lane_masks(instruction: &Instruction) -> impl Iterator<Item = Register> {
    let row = instruction.info();
    let named = instruction.src.into_iter().zip(row.src).filter(|(_, ty)| *ty == Some(Type::Mask));
    named.filter_map(|(source, _)| source.register()).chain(row.reads.contains(Implicit::VCC).then_some(Register::VCC))
}
