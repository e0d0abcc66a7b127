//! The plain accesses that belong to a compare-and-swap or a lock, although nothing in their encoding says so.

use gcnsim_isa::{Action, Atomic};
use rustc_hash::FxHashMap;

use crate::checks::Execution;
use crate::checks::findings::Findings;
use crate::host::lanes::{Lanes, lanes_of};
use crate::state::observer::{AccessKind, MemoryAccess, Space};

/// One wavefront's.
#[derive(Default)]
pub(super) struct Idioms {
    /// By pc: the latest read of each instruction since the last barrier.
    reads: FxHashMap<u32, Read>,
    /// The words that it has swapped, with the value that it expected if it compared.
    locks: FxHashMap<(Space, u64), Option<u32>>,
}

struct Read {
    time: u64,
    space: Space,
    lanes: u64,
    bytes: u32,
    low: Lanes,
    high: u32,
}

impl Read {
    fn covers(&self, access: &MemoryAccess, lane: usize) -> bool {
        let own_lane = if self.space == Space::Scalar { 0 } else { lane };
        (self.space == Space::Lds) == (access.space == Space::Lds)
            && self.high == access.high[lane]
            && (self.lanes >> own_lane) & 1 != 0
            && access.low[lane].wrapping_sub(self.low[own_lane]) < self.bytes
    }
}

impl Idioms {
    pub fn start(&mut self) {
        self.locks.clear();
    }

    pub fn release_barrier(&mut self) {
        self.reads.clear();
    }

    /// Tells whether the access is a store that gives a lock back.
    pub fn observe(&mut self, step: &Execution, access: &MemoryAccess, time: u64, findings: &mut Findings) -> bool {
        let Some(first) = lanes_of(access.lanes).next() else { return false };
        let &MemoryAccess { space, lanes, bytes, .. } = access;
        let value = |lane: usize| access.data.first().map(|row| row[lane]);
        match (access.kind, step.facts.action()) {
            (AccessKind::Read, _) => {
                self.reads.insert(
                    step.facts.pc,
                    Read { time, space, lanes, bytes, low: *access.low, high: access.high[first] },
                );
            }
            (AccessKind::Write, _) if !self.locks.is_empty() => {
                let unlocks = |&lane: &usize| {
                    let expected = self.locks.remove(&(space, access.address(lane)));
                    expected.is_some_and(|expected| expected.is_none() || expected == value(lane))
                };
                return lanes_of(lanes).filter(unlocks).count() == lanes.count_ones() as usize;
            }
            (_, Some(Action::Atomic(Atomic::Swap))) => {
                self.locks.extend(lanes_of(lanes).map(|lane| ((space, access.address(lane)), None)));
            }
            (_, Some(Action::Atomic(Atomic::CompareSwap))) => {
                self.locks.extend(lanes_of(lanes).map(|lane| ((space, access.address(lane)), value(lane))));
                // The swap checks what the last read of its word saw, so a stale value there does no harm.
                let of_this_word = self.reads.extract_if(|_, read| read.covers(access, first));
                findings.seeds.extend(of_this_word.max_by_key(|(_, read)| read.time).map(|(pc, _)| pc));
            }
            _ => {}
        }
        false
    }
}
