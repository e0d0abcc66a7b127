//! Which wavefront is ready first: a tournament tree, whose updates take a fixed few steps and no branches.

const SLOT_BITS: u32 = 6;
pub const SLOTS: usize = 1 << SLOT_BITS;
const ABSENT: u64 = u64::MAX;

/// Each node holds the least of its leaves, as a cycle above a slot number. Node 1 is the root.
#[derive(Clone, Debug)]
pub struct ReadyQueue([u64; 2 * SLOTS]);

impl Default for ReadyQueue {
    fn default() -> Self {
        ReadyQueue([ABSENT; 2 * SLOTS])
    }
}

impl ReadyQueue {
    /// The earliest cycle and its slot; of equals, the lowest slot.
    #[inline(always)]
    pub fn first(&self) -> Option<(u64, usize)> {
        let root = self.0[1];
        (root != ABSENT).then_some((root >> SLOT_BITS, root as usize % SLOTS))
    }

    #[inline(always)]
    pub fn schedule(&mut self, slot: usize, cycle: u64) {
        self.set(slot, (cycle << SLOT_BITS) | slot as u64);
    }

    #[inline(always)]
    pub fn remove(&mut self, slot: usize) {
        self.set(slot, ABSENT);
    }

    #[inline(always)]
    fn set(&mut self, slot: usize, mut key: u64) {
        let mut node = SLOTS + slot % SLOTS;
        for _ in 0..SLOT_BITS {
            self.0[node] = key;
            key = key.min(self.0[node ^ 1]);
            node /= 2;
        }
        self.0[1] = key;
    }
}
