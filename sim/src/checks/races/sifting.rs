//! Global memory's accesses, through the [`Sieve`] in place of a history. What they overwrite is kept for a second run.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::BufferId;
use gcnsim_launch::sieve::{PAGE_BYTES, Search, Sieve, Team, Use};
use gcnsim_object::address_map::{IMAGES, SLOT_BITS, SLOT_BYTES};

use crate::checks::{Execution, FreshBuffers};
use crate::host::lanes::{ALL_LANES, first_lane, lanes_of};
use crate::state::memory::Memory;
use crate::state::observer::{AccessKind, MemoryAccess};

/// A page as it was before the dispatch.
struct Original {
    address: u64,
    length: usize,
    /// None if they were all zero.
    bytes: Option<Box<[u8]>>,
    unwritten: Vec<Range<usize>>,
}

pub(in crate::checks) struct Sifting {
    pub sieve: Sieve,
    strict_lanes: bool,
    fresh: FreshBuffers,
    originals: Mutex<Vec<Original>>,
}

fn size_of_allocation(memory: &Memory, start: u64) -> usize {
    memory.nearest(start).map_or(0, |allocation| allocation.bytes as usize)
}

impl Sifting {
    pub fn new(search: Search, strict_lanes: bool, fresh: FreshBuffers) -> Self {
        let sieve = Sieve::new((IMAGES.end() >> SLOT_BITS) as usize, search);
        Sifting { sieve, strict_lanes, fresh, originals: Mutex::default() }
    }

    pub fn is_recorded(&self, address: u64) -> bool {
        let offset = (address % SLOT_BYTES) as usize;
        self.sieve.is_recorded((address >> SLOT_BITS) as usize, offset..offset + 1)
    }

    pub fn team(&self, waves: usize) -> Team {
        Team::new((waves * if self.strict_lanes { WAVE_LANES } else { 1 }) as u32)
    }

    #[inline(always)]
    pub fn access(&self, step: &Execution, access: &MemoryAccess, team: &mut Team) {
        let mut left = access.lanes;
        while left != 0 {
            let high = access.high[first_lane(left)];
            let is_elsewhere = |lane: usize| access.high[lane] != high;
            let others = match (0..WAVE_LANES).fold(false, |any, lane| any | is_elsewhere(lane)) {
                true => lanes_of(left).fold(0, |others, lane| others | (u64::from(is_elsewhere(lane)) << lane)),
                false => 0,
            };
            self.access_near(step, access, left & !others, team);
            left = others;
        }
    }

    /// The lanes have one high half.
    #[inline(always)]
    fn access_near(&self, step: &Execution, access: &MemoryAccess, lanes: u64, team: &mut Team) {
        let how = match (access.kind, step.facts.synchronizes) {
            (AccessKind::Read, false) => Use::Read,
            (AccessKind::Write, false) => Use::Write,
            _ => Use::Atomic,
        };
        let memory = step.view.environment.memory();
        let page = u64::from(access.high[first_lane(lanes)]) << 32;
        let start = page - page % SLOT_BYTES;
        let Some(region) = self.sieve.region((page >> SLOT_BITS) as usize, how, || size_of_allocation(memory, start))
        else {
            return;
        };
        let save = |offset| self.save(memory, start, offset);
        let bytes = |lane: usize, count: usize| {
            let first = (page - start) as usize + access.low[lane] as usize;
            first..first + count * access.bytes as usize
        };
        let wave = step.wave as u32;
        let follows = |lane: usize| access.low[lane] == access.low[0].wrapping_add(lane as u32 * access.bytes);
        if self.strict_lanes {
            let accesses = lanes_of(lanes).map(|lane| (bytes(lane, 1), wave * WAVE_LANES as u32 + lane as u32));
            self.sieve.claim(region, team, how, accesses, save);
        } else if lanes == ALL_LANES
            && access.low[0] < 1 << 31
            && (0..WAVE_LANES).fold(true, |all, lane| all & follows(lane))
        {
            self.sieve.claim(region, team, how, [(bytes(0, WAVE_LANES), wave)], save);
        } else {
            // Neighbours mostly follow each other, and then count as one.
            let mut each = lanes_of(lanes).map(|lane| bytes(lane, 1)).peekable();
            let runs = std::iter::from_fn(|| {
                let mut run = each.next()?;
                while let Some(next) = each.next_if(|next| (run.start..=run.end).contains(&next.start)) {
                    run.end = run.end.max(next.end);
                }
                Some((run, wave))
            });
            self.sieve.claim(region, team, how, runs, save);
        }
    }

    #[cold]
    fn save(&self, memory: &Memory, start: u64, offset: usize) {
        let length = size_of_allocation(memory, start).saturating_sub(offset).min(PAGE_BYTES);
        let address = start + offset as u64;
        let bytes = &mut [0; PAGE_BYTES][..length];
        if !memory.read(address, bytes) {
            return;
        }
        let written = BufferId::at(start).and_then(|(id, _)| self.fresh.get(&id));
        let original = Original {
            address,
            length,
            bytes: (bytes.iter().fold(0, |any, byte| any | byte) != 0).then(|| Box::from(&*bytes)),
            unwritten: written.map(|written| written.gaps(offset..offset + length)).unwrap_or_default(),
        };
        self.originals.lock().unwrap_or_else(PoisonError::into_inner).push(original);
    }

    /// Takes back all that the dispatch has written.
    pub fn undo(&self, memory: &Memory) {
        for original in self.originals.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let old = original.bytes.as_deref().unwrap_or(&[0; PAGE_BYTES][..original.length]);
            let now = &mut [0; PAGE_BYTES][..original.length];
            // A write that faulted may have been to memory that the host cannot write either.
            if memory.read(original.address, now) && now != old {
                let is_written = memory.write(original.address, old);
                debug_assert!(is_written, "it has just been read");
            }
            if let Some(written) = BufferId::at(original.address).and_then(|(id, _)| self.fresh.get(&id)) {
                original.unwritten.into_iter().for_each(|gap| written.set(gap, false));
            }
        }
    }
}
