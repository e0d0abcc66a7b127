//! Loads, stores and atomics.
//!
//! Each format works out its lanes' addresses and hands them to a [`Transfer`](transfer::Transfer), which tells the
//! observer and moves the data, whichever memory that is in.

mod atomic;
mod buffer;
mod cross_lane;
mod descriptor;
pub(crate) mod direct;
mod flat;
mod format;
mod global;
mod lds;
mod local;
mod scalar;
mod short_cuts;
mod sync;
mod transfer;

use gcnsim_isa::{Flags, Format, Op, Op::*, Processor};

pub(super) use self::cross_lane::receivers;
pub(super) use self::lds::read_lds_direct;
pub(crate) use self::scalar::loads_launch_data;
pub(crate) use self::short_cuts::LdsPlan;
pub(crate) use self::sync::GlobalShare;
use super::nothing;
use crate::SimdLevel;
use crate::fault::Stop;
use crate::micro::{Handler, MicroOp};

type Attempt = Result<(), Box<Stop>>;

pub(super) fn translate(processor: Processor, simd: SimdLevel, op: &mut MicroOp) -> Option<Handler> {
    let instruction = *op.instruction();
    let row = instruction.info();
    if row.access.is_none() {
        return without_access(instruction.op, simd);
    }
    // A wavefront that waits for another must look past its own cache.
    op.polls = instruction.has(Flags::GLC) || instruction.has(Flags::GDS);
    let general = match row.format() {
        Format::Smem => return Some(scalar::handler(processor, simd, op)),
        Format::Ds => lds::handler(simd, op),
        Format::Mubuf | Format::Mtbuf => buffer::handler(simd, op),
        _ => flat::handler(simd, op),
    };
    Some(if simd == SimdLevel::Plain { general } else { short_cuts::around(general, processor, simd, op) })
}

fn without_access(op: Op, simd: SimdLevel) -> Option<Handler> {
    Some(match op {
        SMemtime | SMemrealtime => |wave, op, _| {
            wave.set_pair(op.sdst, wave.clock.unwrap_or(wave.steps * 4));
            crate::micro::Flow::Next
        },
        // Memory is always coherent, so these only hint that the wavefront is waiting for another.
        BufferWbinvl1 | BufferWbinvl1Vol | SDcacheInv | SDcacheInvVol => |_, _, context| {
            context.polled = true;
            crate::micro::Flow::Next
        },
        SDcacheWb | SDcacheWbVol | SDcacheDiscard | SDcacheDiscardX2 | SAtcProbe | SAtcProbeBuffer | DsNop => nothing,
        DsAppend | DsConsume => lds::count_lanes,
        _ => return cross_lane::handler(op, simd).or_else(|| sync::handler(op)),
    })
}
