//! Moves: within a lane, between lanes and scalars, and relative to M0.

use gcnsim_isa::{Flags, Op, Op::*, Traits, WAVE_LANES};

use super::Meaning;
use crate::host::lanes::{Lanes, first_lane};
use crate::host::simd::Portable;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::semantics::nothing;
use crate::state::wave::Wave;

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    Some(match op {
        VNop | VClrexcp => |_| nothing,
        VMovB32 | VAccvgprReadB32 | VAccvgprWriteB32 | VAccvgprMovB32 | VPkMovB32 => simd!(|a: u32| a),
        VMovB64 => simd!(|a: u64| a),
        VPermlane16SwapB32 | VPermlane32SwapB32 => |_| swap_lanes,
        VCndmaskB32 => simd!(|a: u32, b: u32, condition: bool| if condition { b } else { a }),
        VReadfirstlaneB32 => |_| |wave, op, _| read_lane(wave, op, first_lane(wave.exec())),
        VReadlaneB32 => |_| |wave, op, _| read_lane(wave, op, selected_lane(wave, op)),
        VWritelaneB32 => |_| write_lane,
        VMovreldB32 | VMovrelsB32 | VMovrelsdB32 => routine!(|wave, op| {
            let row = op.instruction().info();
            let distance = |traits| if row.is(traits) { wave.m0().min(256) as u16 } else { 0 };
            let mut source = op.src[0];
            let dst = op.dst + distance(Traits::RELATIVE_DST);
            source.row += distance(Traits::RELATIVE_SRC);
            wave.write_row::<S>(dst, &source.copy::<S>(wave, 0), wave.exec());
            Flow::Next
        }),
        VSwapB32 => |_| swap,
        _ => return None,
    })
}

fn selected_lane(wave: &Wave, op: &MicroOp) -> usize {
    op.src[1].dword(wave, 0) as usize % WAVE_LANES
}

fn read_lane(wave: &mut Wave, op: &MicroOp, lane: usize) -> Flow {
    wave.set_scalar(op.sdst, op.src[0].lane(wave, 0, lane));
    Flow::Next
}

fn write_lane(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let value = op.src[0].dword(wave, 0);
    let lane = selected_lane(wave, op);
    if let Some(row) = wave.rows.get_mut(usize::from(op.dst)) {
        row[lane] = value;
    }
    Flow::Next
}

fn swap(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let source = op.src[0].copy::<Portable>(wave, 0);
    let old = *wave.row(op.dst);
    wave.write_row::<Portable>(op.dst, &source, wave.exec());
    wave.write_row::<Portable>(op.src[0].row, &old, wave.exec());
    Flow::Next
}

/// How far apart the lanes are that a swap trades, and those of them whose first register takes part.
pub(crate) fn swapped_lanes(op: Op) -> (usize, u64) {
    if op == VPermlane16SwapB32 { (16, 0xffff_0000_ffff_0000) } else { (32, 0xffff_ffff_0000_0000) }
}

/// As in DPP, a lane whose partner is inactive is not written, or with `bound_ctrl` gets zero.
fn swap_lanes(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let (distance, upper) = swapped_lanes(op.instruction().op);
    let exec = wave.exec();
    let partners = ((exec & upper) >> distance) | ((exec & !upper) << distance);
    let readable = if op.has(Flags::FETCH_INACTIVE) { u64::MAX } else { partners };
    let written = exec & if op.has(Flags::BOUND_CTRL) { u64::MAX } else { readable };
    let across = |row: u16| Lanes::from_fn(|lane| wave.row(row)[lane ^ distance] * ((readable >> lane) as u32 & 1));
    let [first, second] = [across(op.src[0].row), across(op.dst)];
    wave.write_row::<Portable>(op.dst, &first, written & upper);
    wave.write_row::<Portable>(op.src[0].row, &second, written & !upper);
    Flow::Next
}
