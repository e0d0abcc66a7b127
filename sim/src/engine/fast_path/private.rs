//! The fast path for private memory.

use gcnsim_isa::{Action, Instruction, WAVE_LANES};

use crate::host::lanes::Lanes;
use crate::host::simd::Simd;
use crate::semantics::memory::Descriptor;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::wave::Wave;

/// A dword of private memory that has been touched before: a spill, or an element of an array.
pub(super) struct PrivateDword;

impl PrivateDword {
    #[inline(always)]
    fn indices<S: Simd>(wave: &Wave, op: &MicroOp, context: &Context) -> Option<Lanes> {
        let descriptor = Descriptor::read(wave, &op.src[Instruction::BASE]);
        let first =
            descriptor.private_dword(context.environment.features, op.src[Instruction::SOFFSET].dword(wave, 0))?;
        let last_row = (wave.scratch.len() as u32).checked_sub(first + WAVE_LANES as u32)? / WAVE_LANES as u32;
        let offsets = op.src[Instruction::ADDRESS].copy::<S>(wave, 0);
        // A negative register makes the row too large, since only the general handler knows what comes of it.
        let rows = offsets
            .apply(|offset| offset.wrapping_add_signed(op.instruction().imm).rotate_right(2) | (offset & (1 << 31)));
        let indices = Lanes::from_fn(|lane| (rows[lane] << WAVE_LANES.ilog2()).wrapping_add(first + lane as u32));
        (!S::any_above(&rows, last_row, wave.exec()) && context.observer.is_none()).then_some(indices)
    }
}

impl Routine for PrivateDword {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let Some(indices) = PrivateDword::indices::<S>(wave, op, context) else {
            return (op.general)(wave, op, context);
        };
        let exec = wave.exec();
        if op.access.action == Action::Load {
            let values = S::gather(&wave.scratch, &indices, exec);
            wave.write_row::<S>(op.dst, &values, exec);
        } else {
            let values = op.src[Instruction::DATA].copy::<S>(wave, 0);
            S::scatter(&mut wave.scratch, &indices, &values, exec);
        }
        Flow::Next
    }
}
