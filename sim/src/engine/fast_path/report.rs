//! What an observer sees of an access that takes a fast path.

use crate::host::lanes::Lanes;
use crate::host::simd::Simd;
use crate::semantics::memory::{Targets, Transfer};
use crate::semantics::micro_op::{Context, MicroOp};
use crate::state::observer::Space;
use crate::state::wave::Wave;

/// Tells the observer of the access whose data is in row `from`. `low` holds the low half of each lane's address.
#[inline(always)]
pub(super) fn report<S: Simd>(
    (space, page): (Space, u32),
    low: Lanes,
    from: u16,
    wave: &Wave,
    op: &MicroOp,
    context: &mut Context,
) {
    S::outlined(
        #[inline(always)]
        || {
            let low = &low;
            let high = &Lanes::splat(page);
            let transfer = Transfer { action: op.access.action, bytes: op.access.bytes.into(), from, into: op.dst };
            transfer.report(&Targets { space, lanes: wave.exec(), out_of_range: 0, low, high }, wave, op, context);
        },
    );
}
