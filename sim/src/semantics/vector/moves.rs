//! Moves: within a lane, between lanes and scalars, and relative to M0.

use gcnsim_isa::{Op, Op::*, Traits, WAVE_LANES};

use super::Meaning;
use crate::host::lanes::first_lane;
use crate::host::simd::Portable;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::semantics::nothing;
use crate::state::wave::Wave;

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    Some(match op {
        VNop | VClrexcp => |_| nothing,
        VMovB32 => simd!(|a: u32| a),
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
