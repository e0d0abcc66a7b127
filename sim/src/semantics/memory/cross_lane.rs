//! DS instructions that move data between lanes and touch no memory. An inactive lane gives zero.

use gcnsim_isa::{Features, Op, WAVE_LANES};

use crate::host::lanes::{Lanes, has_lane, lanes_of};
use crate::host::simd::{Portable, Simd, SimdLevel};
use crate::semantics::field;
use crate::semantics::micro_op::{Context, Flow, Handler, MicroOp};
use crate::semantics::routine::Routine;
use crate::state::wave::Wave;

pub(super) fn handler(op: Op, simd: SimdLevel) -> Option<Handler> {
    match op {
        Op::DsSwizzleB32 | Op::DsBpermuteB32 => Some(simd.handler::<Pull>()),
        Op::DsPermuteB32 => Some(push),
        _ => None,
    }
}

/// A permutation within each four lanes, or AND, OR and XOR masks on a lane's number within each 32.
#[inline(always)]
fn swizzled(pattern: u32, lane: u32) -> u32 {
    if pattern & 0x8000 != 0 {
        lane & !3 | field(pattern, lane % 4 * 2, 2)
    } else {
        (lane & (field(pattern, 0, 5) | 32) | field(pattern, 5, 5)) ^ field(pattern, 10, 5)
    }
}

/// A rotation of each 32 lanes, or a pattern of a Fourier transform. Masked bits of a lane's number stay.
fn rotated_or_reversed(pattern: u32, lane: u32) -> u32 {
    let mask = field(pattern, 0, 5);
    let place = lane % 32;
    let source = if pattern >= 0xe000 {
        (place.reverse_bits() >> 27 >> mask.count_ones()) | place & mask
    } else {
        let count = field(pattern, 5, 5);
        let rotated = if field(pattern, 10, 1) == 0 { place + count } else { place.wrapping_sub(count) };
        place & mask | rotated & !mask
    };
    (lane & 32) | (source % 32)
}

#[inline(always)]
fn addressed_lanes<S: Simd>(wave: &Wave, op: &MicroOp) -> Lanes {
    let offset = op.instruction().imm;
    op.src[0].copy::<S>(wave, 0).apply(|address| address.wrapping_add_signed(offset) / 4 % WAVE_LANES as u32)
}

#[inline(always)]
fn pulled_lanes<S: Simd>(wave: &Wave, op: &MicroOp, features: Features) -> Lanes {
    let pattern = op.instruction().imm as u32 & 0xffff;
    if op.instruction().op == Op::DsBpermuteB32 {
        addressed_lanes::<S>(wave, op)
    } else if pattern >= 0xc000 && features.contains(Features::DS_SWIZZLE_ROTATE_FFT) {
        Lanes::INDICES.apply(|lane| rotated_or_reversed(pattern, lane))
    } else {
        Lanes::INDICES.apply(|lane| swizzled(pattern, lane))
    }
}

/// The lanes that get their value from one of `from`.
pub(in crate::semantics) fn receivers(wave: &Wave, op: &MicroOp, features: Features, from: u64) -> u64 {
    if op.instruction().op != Op::DsPermuteB32 {
        let sources = pulled_lanes::<Portable>(wave, op, features);
        return Portable::mask(|lane| has_lane(from, sources[lane] as usize));
    }
    let destinations = addressed_lanes::<Portable>(wave, op);
    lanes_of(wave.exec()).fold(0, |receivers, lane| {
        let destination = 1 << destinations[lane];
        if has_lane(from, lane) { receivers | destination } else { receivers & !destination }
    })
}

struct Pull;

impl Routine for Pull {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let exec = wave.exec();
        let data = usize::from(op.instruction().op == Op::DsBpermuteB32);
        let sources = pulled_lanes::<S>(wave, op, context.environment.features);
        let mut offered = Lanes::ZERO;
        S::blend(&mut offered, &op.src[data].copy::<S>(wave, 0), exec);
        wave.write_row::<S>(op.dst, &S::permute(&offered, &sources), exec);
        Flow::Next
    }
}

/// Of the lanes that write to one lane, the highest wins.
fn push(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let destinations = addressed_lanes::<Portable>(wave, op);
    let mut received = Lanes::ZERO;
    for lane in lanes_of(wave.exec()) {
        received[destinations[lane] as usize] = op.src[1].lane(wave, 0, lane);
    }
    wave.write_row::<Portable>(op.dst, &received, wave.exec());
    Flow::Next
}
