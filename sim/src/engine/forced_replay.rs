//! The switch that lets tests and campaigns reach the replay with small grids.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Makes the fast engine replay wherever it can, however few workgroups there are, and counts how often it did.
/// Replay never runs under an observer, with junk, or at [`SimdLevel::Plain`](crate::SimdLevel::Plain).
#[derive(Clone, Debug, Default)]
pub struct ForcedReplay(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    groups: AtomicU64,
    shifted_groups: AtomicU64,
}

impl ForcedReplay {
    /// The workgroups that were replayed, over all the dispatches that had this or a clone.
    pub fn groups(&self) -> u64 {
        self.0.groups.load(Ordering::Relaxed)
    }

    /// Those of them that replayed what was recorded for another workgroup.
    pub fn shifted_groups(&self) -> u64 {
        self.0.shifted_groups.load(Ordering::Relaxed)
    }

    pub(super) fn count_group(&self, is_shifted: bool) {
        self.0.groups.fetch_add(1, Ordering::Relaxed);
        self.0.shifted_groups.fetch_add(is_shifted.into(), Ordering::Relaxed);
    }
}
