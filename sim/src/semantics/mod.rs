//! What each instruction means.
//!
//! [`translate`] gives an instruction its handler, once, when the program is loaded. Each family has a file, in which
//! an opcode is a function on plain values; operands, lanes, modifiers and reports to observers are shared plumbing.

mod control;
mod div_scale_bug;
mod export;
pub(crate) mod float;
mod forms;
mod gpr_indexing;
mod hardware_registers;
mod matrix;
pub(crate) mod memory;
pub(crate) mod micro_op;
mod operands;
pub(crate) mod routine;
mod scalar;
mod vector;

use gcnsim_isa::{Encoding, Format, Instruction, Op, Processor};
use gcnsim_object::CodeObject;

pub(crate) use self::div_scale_bug::refuse_unusable_conditions;
use self::forms::undefined_form;
pub(crate) use self::gpr_indexing::{INDEXING, execute_with_dynamic_operands, has_operand_mode, needs_single_step};
pub(crate) use self::memory::loads_launch_data;
pub(crate) use self::vector::{reversed, swapped_lanes};
use crate::host::simd::SimdLevel;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp, Source};
use crate::state::fault::FaultCause;
use crate::state::program::Decoded;
use crate::state::wave::Wave;

pub(crate) fn translate(object: &CodeObject, simd: SimdLevel, decoded: Decoded) -> MicroOp {
    let mut op = MicroOp::new(object.processor, decoded);
    op.keeps_other_half = !object.sram_ecc;
    if decoded.instruction.op == Op::SGetpcB64 {
        op.src[0] = Source::constant(object.base + decoded.pc + 4);
    }
    op.handler = match meaning(object.processor, simd, &mut op) {
        Some(handler) if undefined_form(&decoded.instruction).is_none() => handler,
        _ => unsupported,
    };
    op
}

/// It may also rearrange the operands to suit the handler.
fn meaning(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    match op.format {
        Format::Exp => Some(export::export),
        format if format.is_salu() => {
            let opcode = op.instruction().op;
            scalar::translate(op).or_else(|| control::handler(opcode)).or_else(|| hardware_registers::handler(opcode))
        }
        _ if let Some(matrix) = op.instruction().info().matrix => Some(matrix::handler(simd, matrix)),
        format if format.is_valu() => vector::translate(processor, simd, op),
        _ => memory::translate(processor, simd, op),
    }
}

/// Whether the simulator can execute an operation of this processor. One that it cannot stops the run by name.
pub fn is_supported(processor: Processor, op: Op) -> bool {
    let decoded = Decoded { instruction: Instruction::new(op), pc: 0, index: 0, size: 4 };
    meaning(processor, SimdLevel::Portable, &mut MicroOp::new(processor, decoded)).is_some()
}

/// What an instruction that moves values between lanes is about to do with those of some lanes.
pub(crate) struct Shuffled {
    pub receivers: u64,
    pub written: u64,
}

pub(crate) fn shuffled(wave: &Wave, decoded: &Decoded, processor: Processor, from: u64) -> Shuffled {
    let exec = wave.exec();
    if let Encoding::Dpp(dpp) = decoded.instruction.encoding {
        return vector::Shuffle::new(dpp).follow(from, exec);
    }
    let op = MicroOp::new(processor, *decoded);
    Shuffled { receivers: memory::receivers(wave, &op, processor.features, from & exec), written: exec }
}

/// Whether it is a scalar operation on registers alone, as opposed to a branch or a change of mode.
pub(crate) fn is_scalar_arithmetic(op: &MicroOp) -> bool {
    op.format.is_salu() && scalar::translate(&mut { *op }).is_some()
}

fn unsupported(_: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    context.stop(FaultCause::Unsupported(undefined_form(op.instruction()).unwrap_or("it is not simulated").into()))
}

fn nothing(_: &mut Wave, _: &MicroOp, _: &mut Context) -> Flow {
    Flow::Next
}

/// `width` bits of a word, from bit `first` up.
#[inline(always)]
fn field(word: u32, first: u32, width: u32) -> u32 {
    (word >> first) & !u32::MAX.unbounded_shl(width)
}

/// A field that runs past the top bit ends there, and takes its sign from it.
#[inline(always)]
fn signed_field(word: i32, first: u32, width: u32) -> i32 {
    let unused = 32u32.saturating_sub(width);
    (word >> first).unbounded_shl(unused).unbounded_shr(unused)
}

/// The result of a search for a bit: all ones if it ran through the whole `width`.
#[inline(always)]
fn found(position: u32, width: u32) -> u32 {
    if position == width { u32::MAX } else { position }
}
