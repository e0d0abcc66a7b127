//! A program as the step function runs it: a micro-operation for each position, with the quickest handler that suits it.

use std::sync::Arc;

use gcnsim_isa::{self as isa, Op};
use gcnsim_object::CodeObject;

use super::fast_path;
use crate::host::prefetch::PREFETCHERS;
use crate::host::simd::SimdLevel;
use crate::semantics;
use crate::semantics::micro_op::{Handler, MicroOp, defer};
use crate::state::program::{END, Node, Program};

#[derive(Debug)]
pub(super) struct Executable {
    pub program: Arc<Program>,
    /// By position.
    pub ops: Vec<MicroOp>,
    pub simd: SimdLevel,
}

impl Executable {
    pub fn new(object: Arc<CodeObject>, simd: SimdLevel) -> Executable {
        let program = Program::new(object);
        let mut ops: Vec<MicroOp> = program.nodes.iter().map(|node| translate(program.object(), simd, node)).collect();
        semantics::refuse_unusable_conditions(program.processor(), &mut ops);
        for op in &mut ops {
            op.unobserved = unobserved_handler(op);
        }
        for (op, prefetcher) in ops.iter_mut().filter(|op| op.is_global_fast_path).zip((0..PREFETCHERS).cycle()) {
            op.prefetcher = prefetcher;
        }
        Executable { program: Arc::new(program), ops, simd }
    }
}

fn translate(object: &CodeObject, simd: SimdLevel, node: &Node) -> MicroOp {
    let mut op = semantics::translate(object, simd, node.decoded);
    op.is_instruction = node.is_instruction;
    op.next = node.next;
    op.target = node.target;
    if simd != SimdLevel::Plain {
        fast_path::install(object.processor, simd, &mut op);
    }
    op
}

/// The unobserved loop takes the next instruction to be the next in the list, and never ends a wavefront by itself.
fn unobserved_handler(op: &MicroOp) -> Option<Handler> {
    let instruction = op.instruction();
    let leaves = op.target == END && instruction.branch_target(0).is_some();
    let falls_through = op.next == op.decoded.index + 1;
    let stays_in_line = !leaves && (falls_through || instruction.info().flow == isa::Flow::End);
    if !op.is_instruction || !stays_in_line || semantics::needs_single_step(op) {
        Some(defer)
    } else if matches!(instruction.op, Op::SWaitcnt | Op::SNop) {
        None
    } else {
        Some(op.handler)
    }
}
