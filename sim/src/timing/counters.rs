//! A wavefront's three wait counters, as the lists of the operations that they count.

use super::record::Activity;

/// A memory operation that a wait counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InFlight {
    /// The instruction's index in the program.
    pub instruction: u32,
    /// The cycle at which it stops being counted.
    pub done: u64,
    /// What a wavefront that waits for it is doing.
    pub wait: Activity,
}

/// A ring of the latest operations, sorted by when they are done. Some may be done already. `N` is a power of two
/// above the counter's limit.
#[derive(Clone, Debug)]
pub struct Counter<const N: usize> {
    last: usize,
    ring: [InFlight; N],
}

impl<const N: usize> Default for Counter<N> {
    fn default() -> Self {
        Counter { last: 0, ring: [InFlight { instruction: 0, done: 0, wait: Activity::Lds }; N] }
    }
}

impl<const N: usize> Counter<N> {
    #[inline(always)]
    pub fn add(&mut self, operation: InFlight) {
        self.last = self.last.wrapping_add(1);
        let mut later = 0;
        while later < N as u8 - 1 && self.awaited(later + 1).done > operation.done {
            self.ring[self.last.wrapping_sub(later.into()) % N] = *self.awaited(later + 1);
            later += 1;
        }
        self.ring[self.last.wrapping_sub(later.into()) % N] = operation;
    }

    /// As [`add`](Self::add), for an operation that is done no sooner than those before it.
    #[inline(always)]
    pub fn add_in_order(&mut self, operation: InFlight) {
        let done = operation.done.max(self.awaited(0).done);
        self.last = self.last.wrapping_add(1);
        self.ring[self.last % N] = InFlight { done, ..operation };
    }

    /// The operation whose end brings the count down to `count`.
    #[inline(always)]
    pub fn awaited(&self, count: u8) -> &InFlight {
        &self.ring[self.last.wrapping_sub(count.into()) % N]
    }

    pub fn pending(&self, now: u64) -> impl Iterator<Item = InFlight> {
        (0..N as u8).rev().map(|count| *self.awaited(count)).filter(move |operation| operation.done > now)
    }
}
