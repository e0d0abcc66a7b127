//! `ds_read_b64_tr_*`: each lane fetches 8 bytes, and then each row of 16 lanes trades elements.

use crate::host::lanes::{ALL_LANES, Lanes, join};
use crate::host::simd::Portable;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::wave::Wave;

/// The lane that fetched element `element` of `lane`, and which of its elements that was. Each has `bits` bits.
pub(crate) fn transposed_from(bits: u8, lane: usize, element: usize) -> (usize, usize) {
    let count = 64 / usize::from(bits);
    (lane / 16 * 16 + 16 * element / count + lane % 16 / count, lane % count)
}

pub(super) fn read<const BITS: u8>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    if wave.exec() != ALL_LANES {
        return context
            .stop(FaultCause::Unsupported("a transposing read has no defined meaning unless all lanes run".into()));
    }
    let flow = (op.general)(wave, op, context);
    let fetched = [*wave.row(op.dst), *wave.row(op.dst + 1)];
    let bits = usize::from(BITS);
    for dword in 0..2 {
        let row = Lanes::from_fn(|lane| {
            (0..32 / bits).fold(0, |packed, place| {
                let (from, element) = transposed_from(BITS, lane, dword * 32 / bits + place);
                let value = (join(fetched[0][from], fetched[1][from]) >> (element * bits)) as u32 & ((1 << bits) - 1);
                packed | (value << (place * bits))
            })
        });
        wave.write_row::<Portable>(op.dst + dword as u16, &row, ALL_LANES);
    }
    flow
}
