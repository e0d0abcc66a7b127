//! Loads, stores and atomics.
//!
//! Each format works out its lanes' addresses and hands them to a [`Transfer`](transfer::Transfer), which tells the
//! observer and moves the data, whichever memory that is in.

mod atomic;
mod buffer;
mod cross_lane;
mod descriptor;
mod flat;
mod format;
mod global;
mod image;
mod lds;
mod local;
mod scalar;
mod sync;
mod transfer;
mod transpose;

use gcnsim_isa::{Format, Op, Op::*, Processor};

pub(super) use self::cross_lane::receivers;
pub(crate) use self::descriptor::Descriptor;
pub(crate) use self::global::scatter_narrow;
pub(crate) use self::image::with_whole_address;
pub(crate) use self::lds::Window;
pub(super) use self::lds::read_lds_direct;
pub(crate) use self::scalar::loads_launch_data;
pub(crate) use self::transfer::{Targets, Transfer};
pub(crate) use self::transpose::transposed_from;
use super::nothing;
use crate::host::simd::SimdLevel;
use crate::semantics::micro_op::{Flow, Handler, MicroOp};
use crate::state::fault::FaultCause;

type Attempt = Result<(), Box<FaultCause>>;

pub(super) fn translate(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    let instruction = *op.instruction();
    let row = instruction.info();
    if row.access.is_none() {
        return without_access(instruction.op, simd);
    }
    op.polls = instruction.sync_role().is_some();
    Some(match row.format() {
        Format::Smem => scalar::handler(processor, simd, op),
        Format::Ds => lds::handler(simd, op)?,
        Format::Mubuf | Format::Mtbuf => buffer::handler(simd, op),
        Format::Mimg => image::execute,
        _ => flat::handler(simd, op),
    })
}

fn without_access(op: Op, simd: SimdLevel) -> Option<Handler> {
    Some(match op {
        SMemtime | SMemrealtime => |wave, op, _| {
            wave.set_pair(op.sdst, wave.clock.unwrap_or(wave.steps * 4));
            Flow::Next
        },
        // Memory is always coherent, so these only hint that the wavefront is waiting for another.
        BufferWbinvl1 | BufferWbinvl1Vol | BufferInv | BufferInvl2 | SDcacheInv | SDcacheInvVol => |_, _, context| {
            context.polled = true;
            Flow::Next
        },
        BufferWbl2 => nothing,
        SDcacheWb | SDcacheWbVol | SDcacheDiscard | SDcacheDiscardX2 | SAtcProbe | SAtcProbeBuffer | DsNop => nothing,
        DsAppend | DsConsume => lds::count_lanes,
        _ => return cross_lane::handler(op, simd).or_else(|| sync::handler(op)),
    })
}
