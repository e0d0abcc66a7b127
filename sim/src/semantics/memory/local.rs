//! Transfers to memory that no other thread can touch meanwhile: LDS, GDS and scratch. Every lane is in range.

use gcnsim_isa::{Action, Atomic};
use zerocopy::IntoBytes;

use super::atomic::combine;
use super::transfer::{Targets, Transfer, dword_indices};
use crate::host::lanes::{Lanes, join, lanes_of};
use crate::host::simd::Simd;
use crate::semantics::float::Mode;

#[inline(always)]
pub(super) fn perform<S: Simd>(
    transfer: Transfer,
    targets: &Targets,
    words: &mut [u32],
    rows: &mut [Lanes],
    mode: Mode,
) {
    let is_aligned = transfer.misaligned::<S>(targets) == 0;
    match transfer.action {
        Action::Load if is_aligned => transfer.load_dwords::<S>(
            rows,
            targets,
            #[inline(always)]
            |indices| S::gather(words, indices, targets.lanes),
        ),
        Action::Store if is_aligned && transfer.bytes >= 4 => {
            for dword in 0..transfer.dwords() {
                let values = &rows[usize::from(transfer.from + dword)];
                S::scatter(words, &dword_indices(targets.low, dword), values, targets.lanes);
            }
        }
        Action::Load => load_bytes(transfer, targets, words.as_bytes(), rows),
        Action::Store => store_bytes(transfer, targets, words.as_mut_bytes(), rows),
        Action::Atomic(atomic) => update(transfer, atomic, targets, words, rows, mode),
    }
}

fn load_bytes(transfer: Transfer, targets: &Targets, memory: &[u8], rows: &mut [Lanes]) {
    for lane in lanes_of(targets.lanes) {
        let bytes = &memory[targets.low[lane] as usize..][..transfer.bytes as usize];
        for (dword, bytes) in (0..).zip(bytes.chunks(4)) {
            transfer.deliver(
                rows,
                dword,
                lane,
                bytes.iter().rev().fold(0, |value, &byte| (value << 8) | u32::from(byte)),
            );
        }
    }
}

fn store_bytes(transfer: Transfer, targets: &Targets, memory: &mut [u8], rows: &[Lanes]) {
    for index in 0..transfer.bytes as usize {
        let row = &rows[usize::from(transfer.from) + index / 4];
        for lane in lanes_of(targets.lanes) {
            memory[targets.low[lane] as usize + index] = (row[lane] >> (index % 4 * 8)) as u8;
        }
    }
}

#[inline(always)]
fn update_dwords(
    transfer: Transfer,
    targets: &Targets,
    words: &mut [u32],
    rows: &mut [Lanes],
    change: impl Fn(u32, u32) -> u32,
) {
    for lane in lanes_of(targets.lanes) {
        let word = &mut words[targets.low[lane] as usize / 4];
        let old = std::mem::replace(word, change(*word, rows[usize::from(transfer.from)][lane]));
        transfer.deliver(rows, 0, lane, old);
    }
}

/// Lane by lane, lowest first.
fn update(transfer: Transfer, atomic: Atomic, targets: &Targets, words: &mut [u32], rows: &mut [Lanes], mode: Mode) {
    // With the operation a constant, its loop is a few instructions.
    macro_rules! common {
        ($($name:ident)*) => {
            match (atomic, transfer.bytes) {
                $((Atomic::$name, 4) => {
                    return update_dwords(transfer, targets, words, rows, |old, data| {
                        combine(Atomic::$name, 4, mode, old.into(), [data.into(), 0]) as u32
                    });
                })*
                _ => {}
            }
        };
    }
    common!(Swap Add Sub SignedMin SignedMax UnsignedMin UnsignedMax And Or Xor);
    for lane in lanes_of(targets.lanes) {
        let place = &mut words[targets.low[lane] as usize / 4..][..transfer.dwords().into()];
        let old = join(place[0], place.get(1).copied().unwrap_or(0));
        let new = combine(atomic, transfer.bytes, mode, old, [0, 1].map(|which| transfer.operand(rows, which, lane)));
        place.iter_mut().zip([new as u32, (new >> 32) as u32]).for_each(|(word, dword)| *word = dword);
        transfer.deliver_old_value(rows, lane, old);
    }
}
