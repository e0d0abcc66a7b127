//! What all workgroups share besides memory: GDS, global wave sync and the order of `ds_ordered_count`.

use std::collections::BTreeMap;

pub(crate) const GDS_BYTES: u32 = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct GlobalShare {
    /// Empty until it is used.
    gds: Vec<u32>,
    pub resources: BTreeMap<u32, Resource>,
    /// The workgroup and wavefront whose turn it is to count.
    pub turn: (u32, u32),
}

/// A semaphore or a barrier.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Resource {
    pub count: u32,
    /// How often it has released all its waiters.
    pub releases: u64,
}

impl GlobalShare {
    pub(crate) fn words(&mut self) -> &mut Vec<u32> {
        self.gds.resize(GDS_BYTES as usize / 4, 0);
        &mut self.gds
    }
}
