//! Instructions whose operands are known only when they run: under `s_set_gpr_idx_on` or VSKIP, or because one of
//! them is a flag or `lds_direct`. The unobserved loop leaves them to the single-step path.

use gcnsim_isa::{Format, Op};

use super::{field, memory};
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::wave::{Wave, slot};

/// Bits of MODE.
pub(crate) const INDEXING: u32 = 1 << 27;
pub(super) const SKIPPING: u32 = 1 << 28;

#[inline(always)]
pub(crate) fn has_operand_mode(wave: &Wave) -> bool {
    wave.mode & (INDEXING | SKIPPING) != 0
}

/// What reads a flag, what may turn either mode on, and what reads the count of instructions, which the unobserved loop keeps to itself.
pub(crate) fn needs_single_step(op: &MicroOp) -> bool {
    use Op::*;
    op.reads_flags
        || matches!(
            op.instruction().op,
            SSetGprIdxOn | SSetvskip | SSetregB32 | SSetregImm32B32 | SMemtime | SMemrealtime
        )
}

pub(crate) fn execute_with_dynamic_operands(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let format = op.format;
    if wave.mode & SKIPPING != 0 && !format.is_salu() && format != Format::Smem {
        return Flow::Next;
    }
    if op.reads_flags {
        wave.set_pair(slot::VCCZ, (wave.vcc() == 0).into());
        wave.set_pair(slot::EXECZ, (wave.exec() == 0).into());
        wave.set_pair(slot::SCC, wave.scc.into());
        if op.instruction().src.contains(&gcnsim_isa::Special::LdsDirect.into()) {
            match memory::read_lds_direct(wave, op, context) {
                Ok(value) => wave.set_pair(slot::LDS_DIRECT, value.into()),
                Err(stop) => return context.stop(*stop),
            }
        }
    }
    if wave.mode & INDEXING != 0 && format.is_valu() {
        return (op.handler)(wave, &indexed(op, wave.m0()), context);
    }
    (op.handler)(wave, op, context)
}

fn indexed(op: &MicroOp, m0: u32) -> MicroOp {
    let distance = |operand: u32| (field(m0, 12 + operand, 1) * field(m0, 0, 8)) as u16;
    // What `v_mac` adds is its destination.
    let third = if op.instruction().src[2].is_none() { 3 } else { 2 };
    op.moved([0, 1, third].map(distance), distance(3))
}
