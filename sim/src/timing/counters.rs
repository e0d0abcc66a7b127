//! A wavefront's three wait counters, as the lists of the operations that they count.

use std::collections::VecDeque;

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

/// The latest operations, sorted by when they are done. Some may be done already.
#[derive(Clone, Debug, Default)]
pub struct Counter(VecDeque<InFlight>);

impl Counter {
    /// Counts an operation. If that makes more than `limit`, gives the one to wait for before going on.
    pub fn add(&mut self, operation: InFlight, limit: u8) -> Option<InFlight> {
        match self.0.back() {
            Some(last) if last.done > operation.done => {
                self.0.insert(self.0.partition_point(|earlier| earlier.done <= operation.done), operation);
            }
            _ => self.0.push_back(operation),
        }
        if self.0.len() > limit.into() { self.0.pop_front() } else { None }
    }

    /// The operation whose end brings the count down to `count`.
    pub fn awaited(&self, count: u8) -> Option<InFlight> {
        self.0.get(self.0.len().wrapping_sub(1 + usize::from(count))).copied()
    }

    pub fn last_done(&self) -> u64 {
        self.0.back().map_or(0, |last| last.done)
    }

    pub fn pending(&self, now: u64) -> impl Iterator<Item = InFlight> {
        self.0.iter().copied().filter(move |operation| operation.done > now)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
