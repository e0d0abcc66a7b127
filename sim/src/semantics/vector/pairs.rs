//! Operations on pairs of dwords: `v_pk_*_f32`, each of which is a plain operation done twice, and `v_pk_mov_b32`.

use gcnsim_isa::{Flags, Op};

use super::modifiers::RESULT_ROW;
use crate::host::lanes::Lanes;
use crate::host::simd::Simd;
use crate::semantics::float::Mode;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::wave::Wave;

/// `op.general` takes its sources from the spare rows, and leaves its result in one.
pub(super) struct Twice;

impl Routine for Twice {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let instruction = op.instruction();
        let modifiers = instruction.modifiers;
        let (sources, dst) = op.operand_modifiers.named();
        let mut results = [Lanes::ZERO; 2];
        for (half, (selects, negations)) in
            [(modifiers.op_sel, modifiers.neg), (modifiers.op_sel_hi, modifiers.neg_hi)].into_iter().enumerate()
        {
            if instruction.op == Op::VPkMovB32 {
                results[half] = sources[half].copy::<S>(wave, (modifiers.op_sel >> half) & 1);
                continue;
            }
            for (place, source) in sources.iter().enumerate().take(3) {
                let sign = u32::from((negations >> place) & 1) << 31;
                wave.rows[2 * place] = source.copy::<S>(wave, (selects >> place) & 1).apply(|value| value ^ sign);
            }
            (op.general)(wave, op, context);
            results[half] = *wave.row(RESULT_ROW);
            if op.has(Flags::CLAMP) {
                results[half] = results[half].apply(|value| Mode(wave.mode).clamp(f32::from_bits(value)).to_bits());
            }
        }
        wave.write_row::<S>(dst, &results[0], wave.exec());
        wave.write_row::<S>(dst + 1, &results[1], wave.exec());
        Flow::Next
    }
}
