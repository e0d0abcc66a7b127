//! Exports go nowhere. An observer sees them all, and the dispatch's first wavefront keeps its own.

use gcnsim_isa::export_target_name;
use gcnsim_launch::Export;

use crate::host::simd::Portable;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::observer::View;
use crate::state::wave::Wave;

/// Far more than any shader has targets, and a bound on what an endless loop can record.
const MAX_EXPORTS: usize = 4096;

pub(super) fn export(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let is_first_wave = wave.group == 0 && wave.index == 0;
    if !is_first_wave && context.observer.is_none() {
        return Flow::Next;
    } else if wave.exports.len() == MAX_EXPORTS {
        return context.stop(FaultCause::Unsupported(format!("a wavefront's exports exceed limit {MAX_EXPORTS}")));
    }
    let instruction = op.instruction();
    let channel = |n: usize| (!instruction.src[n].is_none()).then(|| op.src[n].copy::<Portable>(wave, 0).to_vec());
    let target = export_target_name(instruction.imm).unwrap_or_else(|| format!("invalid_target_{}", instruction.imm));
    let export = Export { target, exec: wave.exec(), values: std::array::from_fn(channel) };
    if let Some(observer) = &mut context.observer {
        observer
            .export(&View { environment: context.environment, wave, lds: context.lds, decoded: &op.decoded }, &export);
    }
    if is_first_wave {
        wave.exports.push(export);
    }
    Flow::Next
}
