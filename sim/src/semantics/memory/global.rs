//! Transfers to global memory. Lanes that are aligned and all in one allocation are checked and moved together.

use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_isa::Action;

use super::Attempt;
use super::atomic::combine;
use super::transfer::{Targets, Transfer, dword_indices};
use crate::host::lanes::{Lanes, first_lane, join, lanes_of};
use crate::host::simd::{Simd, store_part};
use crate::semantics::float::Mode;
use crate::state::fault::FaultCause;
use crate::state::memory::Memory;
use crate::state::observer::Space;

#[inline(always)]
pub(super) fn perform<S: Simd>(
    transfer: Transfer,
    targets: &Targets,
    memory: &Memory,
    rows: &mut [Lanes],
    mode: Mode,
    is_coherent: bool,
) -> Attempt {
    let &Targets { lanes, low, high, .. } = targets;
    let page = high[first_lane(lanes)];
    let Some((words, last)) = memory.page(page, transfer.bytes, transfer.action != Action::Load) else {
        return lane_by_lane(transfer, targets, memory, rows, mode);
    };
    let strays = S::mask(|lane| (high[lane] != page) | (low[lane] > last)) & lanes | transfer.misaligned::<S>(targets);
    match transfer.action {
        // An atomic load of 64 bits must not be torn.
        Action::Load if strays == 0 && !(is_coherent && transfer.bytes == 8) => transfer.load_dwords::<S>(
            rows,
            targets,
            #[inline(always)]
            |indices| S::gather_shared(words, indices, lanes),
        ),
        Action::Store if strays == 0 && transfer.bytes == 4 => {
            S::scatter_shared(words, &dword_indices(low, 0), &rows[usize::from(transfer.from)], lanes);
        }
        Action::Store if strays == 0 && transfer.bytes == 8 && S::mask(|lane| low[lane] % 8 != 0) & lanes == 0 => {
            for lane in lanes_of(lanes) {
                words[low[lane] as usize / 8].store(transfer.operand(rows, 0, lane), Ordering::Release);
            }
        }
        Action::Store if strays == 0 && transfer.bytes == 1 => {
            scatter_narrow::<1>(words, low, &rows[usize::from(transfer.from)], lanes)
        }
        Action::Store if strays == 0 && transfer.bytes == 2 => {
            scatter_narrow::<2>(words, low, &rows[usize::from(transfer.from)], lanes)
        }
        _ => return lane_by_lane(transfer, targets, memory, rows, mode),
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn scatter_narrow<const BYTES: usize>(words: &[AtomicU64], addresses: &Lanes, data: &Lanes, lanes: u64) {
    for (lane, address) in lanes_of(lanes).map(|lane| (lane, addresses[lane] as usize)) {
        store_part(&words[address / 8], address % 8, BYTES, data[lane].into());
    }
}

fn lane_by_lane(transfer: Transfer, targets: &Targets, memory: &Memory, rows: &mut [Lanes], mode: Mode) -> Attempt {
    let bytes = transfer.bytes as usize;
    for lane in lanes_of(targets.lanes) {
        let address = join(targets.low[lane], targets.high[lane]);
        let named_lane = (targets.space == Space::Global).then_some(lane);
        let Some(place) = memory.place(address, bytes, transfer.action != Action::Load) else {
            return Err(Box::new(FaultCause::Memory { kind: transfer.kind(), address, bytes, lane: named_lane }));
        };
        // Eight bytes at a time, so that an aligned 64-bit access is never torn.
        let pieces = (0..bytes).step_by(8).map(|skip| (skip, (skip / 4) as u16, (bytes - skip).min(8)));
        match transfer.action {
            Action::Load => pieces.for_each(|(skip, dword, size)| {
                let piece = Transfer { bytes: size as u32, into: transfer.into + dword, ..transfer };
                piece.deliver_old_value(rows, lane, place.load(skip, size));
            }),
            Action::Store => pieces.for_each(|(skip, dword, size)| {
                let piece = Transfer { bytes: size as u32, from: transfer.from + dword, ..transfer };
                place.store(skip, size, piece.operand(rows, 0, lane));
            }),
            Action::Atomic(_) if !address.is_multiple_of(bytes as u64) => {
                return Err(Box::new(FaultCause::Misaligned { address, bytes, lane: named_lane }));
            }
            Action::Atomic(atomic) => {
                let operands = [transfer.operand(rows, 0, lane), transfer.operand(rows, 1, lane)];
                let old = place.update(
                    bytes,
                    memory.is_shared,
                    #[inline(always)]
                    |old| combine(atomic, transfer.bytes, mode, old, operands),
                );
                transfer.deliver_old_value(rows, lane, old);
            }
        }
    }
    Ok(())
}
