//! Video and raster operations: sums of absolute differences, averages of bytes, and screen partitions.

use gcnsim_isa::{Flags, Op, Op::*};

use super::Meaning;
use crate::host::lanes::{Lanes, join};
use crate::host::simd::Portable;
use crate::semantics::field;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::wave::Wave;

/// Which of four shader engines a small rectangle touches: a digit for each entry of the hardware's table, in order.
const SCREEN_PARTITIONS: [u64; 16] = [
    0x137f5fff7fffffff,
    0xf26efafffbffffff,
    0xdf4cff5fffdfffff,
    0x9bf8fffafffeffff,
    0xffff4cdf6fffefff,
    0xfffff89bf99ffdff,
    0xffff7f13ff9fffbf,
    0xffff6ef26ff6fff7,
    0xbfffffff23bfafff,
    0xf7fffffff19df5ff,
    0xffefffffef8cffaf,
    0xfffdffff67f4fff5,
    0x9fffdfffffff8cef,
    0xf66ffefffffff467,
    0xff6fff7fffffbf23,
    0x9ff9fffbffff9df1,
];

/// Over the parts of `bits` bits.
fn distance(a: u32, b: u32, bits: u32) -> u32 {
    (0..32 / bits).map(|part| field(a, part * bits, bits).abs_diff(field(b, part * bits, bits))).sum()
}

/// Bytes that are zero in `reference` do not count.
fn masked_distance(a: u32, reference: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    pairs.filter(|&(_, reference)| reference != 0).map(|(a, reference)| u32::from(a.abs_diff(reference))).sum()
}

/// The distances at four places, a byte apart, each added to 16 bits of `sums`.
fn sliding(a: u64, sums: u64, distance: impl Fn(u32) -> u32, add: fn(u16, u16) -> u16) -> u64 {
    let sum = |place: u32| add((sums >> (16 * place)) as u16, distance((a >> (8 * place)) as u32) as u16);
    (0..4).map(|place| u64::from(sum(place)) << (16 * place)).sum()
}

fn average_bytes(a: u32, b: u32, round_up: u32) -> u32 {
    let average = |first| (field(a, first, 8) + field(b, first, 8) + field(round_up, first, 1)) / 2;
    [0, 8, 16, 24].into_iter().map(|first| average(first) << first).sum()
}

macro_rules! sums_of_distances {
    ($op:ident, $add:ident) => {
        Some(match $op {
            VSadU8 => per_lane!(|a: u32, b: u32, c: u32| c.$add(distance(a, b, 8))),
            VSadHiU8 => per_lane!(|a: u32, b: u32, c: u32| c.$add(distance(a, b, 8) << 16)),
            VSadU16 => per_lane!(|a: u32, b: u32, c: u32| c.$add(distance(a, b, 16))),
            VSadU32 => per_lane!(|a: u32, b: u32, c: u32| c.$add(a.abs_diff(b))),
            VMsadU8 => per_lane!(|a: u32, b: u32, c: u32| c.$add(masked_distance(a, b))),
            VQsadPkU16U8 => per_lane!(|a: u64, b: u32, c: u64| sliding(a, c, |a| distance(a, b, 8), u16::$add)),
            VMqsadPkU16U8 => per_lane!(|a: u64, b: u32, c: u64| sliding(a, c, |a| masked_distance(a, b), u16::$add)),
            _ => return None,
        })
    };
}

pub(super) fn meaning(op: Op) -> Option<Meaning> {
    match op {
        VLerpU8 => Some(per_lane!(|a: u32, b: u32, c: u32| average_bytes(a, b, c))),
        VScreenPartition4seB32 => {
            Some(per_lane!(|a: u32| (SCREEN_PARTITIONS[a as usize / 16 % 16] << (a % 16 * 4) >> 60) as u32))
        }
        VMqsadU32U8 => Some(|_| sliding_into_dwords),
        _ => sums_of_distances!(op, wrapping_add),
    }
}

pub(super) fn saturating(op: Op) -> Option<Meaning> {
    sums_of_distances!(op, saturating_add)
}

/// The only vector operation with operands of 128 bits.
fn sliding_into_dwords(wave: &mut Wave, op: &MicroOp, _: &mut Context) -> Flow {
    let add = if op.has(Flags::CLAMP) { u32::saturating_add } else { u32::wrapping_add };
    let sums = [0, 1, 2, 3].map(|place: u8| {
        Lanes::from_fn(|lane| {
            let read = |source: usize, dword| op.src[source].lane(wave, dword, lane);
            let bytes = (join(read(0, 0), read(0, 1)) >> (8 * place)) as u32;
            add(read(2, place), masked_distance(bytes, read(1, 0)))
        })
    });
    for (row, sum) in (op.dst..).zip(&sums) {
        wave.write_row::<Portable>(row, sum, wave.exec());
    }
    Flow::Next
}
