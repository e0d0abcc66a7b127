//! Interpolation over the dispatch's one primitive, whose attributes the launch gives.

use gcnsim_isa::{Op, Op::*};

use super::Meaning;
use super::lanewise::one_by_one;
use crate::semantics::float::{Half, Mode};
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::wave::Wave;

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    let interpolates = matches!(
        op,
        VInterpP1F32
            | VInterpP2F32
            | VInterpMovF32
            | VInterpP1llF16
            | VInterpP1lvF16
            | VInterpP2F16
            | VInterpP2LegacyF16
    );
    interpolates.then_some(|_| interpolate)
}

fn interpolate(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let index = (op.instruction().imm / 4) as u8;
    let channel = (op.instruction().imm % 4) as u8;
    let Some([p0, p10, p20]) = context.environment.attribute(index, channel) else {
        return context.stop(FaultCause::MissingAttribute { index, channel });
    };
    let mode = Mode(wave.mode);
    // The 16-bit forms find their parameters stored as halves.
    let stored = |parameter: f32| Half::from_f32(parameter).to_f32();
    match op.instruction().op {
        VInterpP1F32 => one_by_one(wave, op, mode, |m, (i,): (f32,)| m.fma(p10, i, p0)),
        VInterpP2F32 => one_by_one(wave, op, mode, |m, (j, (), sum): (f32, (), f32)| m.fma(p20, j, sum)),
        VInterpMovF32 => one_by_one(wave, op, mode, |_, (which,): (u32,)| [p10, p20, p0][which.min(2) as usize]),
        VInterpP1llF16 => one_by_one(wave, op, mode, |m, (i,): (f32,)| m.fma(stored(p10), i, stored(p0))),
        VInterpP1lvF16 => {
            one_by_one(wave, op, mode, |m, (i, (), p0): (f32, (), Half)| m.fma(stored(p10), i, m.convert(p0)))
        }
        _ => one_by_one(wave, op, mode, |m, (j, (), sum): (f32, (), f32)| {
            m.convert::<f32, Half>(m.fma(stored(p20), j, sum))
        }),
    }
}
