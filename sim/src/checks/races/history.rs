//! Who has touched each byte.
//!
//! A record is forgotten once a later one would race with all that it would. Of the accesses of one class that are in
//! no order, a byte keeps the first and the newest. So the history grows with the bytes touched, not the accesses.

use gcnsim_object::address_map::{IMAGES, SLOT_BYTES};
use smallvec::SmallVec;

use crate::checks::footprint::{LINE_BYTES, LaneMap};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Class {
    #[default]
    Read,
    Write,
    Atomic,
    /// An atomic that waits for its word to change, which a store that looks plain may do. It leaves no record.
    Exchange,
    /// An atomic load. Nor does this.
    Poll,
}

impl Class {
    #[inline]
    pub fn conflicts_with(self, other: Class) -> bool {
        use Class::*;
        matches!((self, other), (Write, Read | Write | Atomic) | (Read, Write | Atomic) | (Atomic, Read | Write))
    }

    pub fn name(self) -> &'static str {
        match self {
            Class::Read | Class::Poll => "read",
            Class::Write => "write",
            Class::Atomic | Class::Exchange => "atomic",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub bytes: u64,
    pub time: u64,
    pub lanes: LaneMap,
    pub pc: u32,
    pub group: u32,
    pub wave: u8,
    /// Only where lanes count as independent.
    pub lane: Option<u8>,
    pub class: Class,
    /// The bytes that each lane touched.
    pub width: u8,
    /// How long before it the wavefront last waited for all its stores, or 0 if that is very long.
    pub undrained: u16,
}

#[derive(Default)]
pub(super) struct Line(SmallVec<[Record; 1]>);

impl Line {
    #[inline]
    pub fn meeting(&self, bytes: u64) -> impl Iterator<Item = &Record> {
        self.0.iter().filter(move |record| record.bytes & bytes != 0)
    }

    /// The new record joins one of the same instruction and wavefront that is later than `mergeable_after`.
    #[inline]
    pub fn add(&mut self, mut new: Record, mergeable_after: u64, precedes: impl Fn(&Record) -> bool) {
        // The bytes that have a first record, and those whose first is of the new one's workgroup.
        let mut kept = 0;
        let mut kept_here = 0;
        let mut has_empty = false;
        let mut twin = None;
        let author = |record: &Record| (record.pc, record.group, record.wave, record.lane);
        for (place, record) in self.0.iter_mut().enumerate() {
            if author(record) == author(&new) && record.time > mergeable_after {
                twin = Some(place);
            } else if record.bytes & new.bytes == 0 {
                continue;
            } else if (record.class == new.class || new.class == Class::Write) && precedes(record) {
                record.bytes &= !new.bytes;
            } else if record.class == new.class {
                if record.group != new.group {
                    // Another workgroup's access says more than a second one of the first's.
                    new.bytes &= !(record.bytes & kept_here);
                }
                record.bytes &= !(kept & new.bytes);
                kept_here |= if record.group == new.group { record.bytes & !kept } else { 0 };
                kept |= record.bytes;
            }
            has_empty |= record.bytes == 0;
        }
        if let Some(twin) = twin.map(|place| &mut self.0[place]) {
            twin.lanes.adopt(&new.lanes, new.bytes & !twin.bytes);
            twin.bytes |= std::mem::take(&mut new.bytes);
        }
        if has_empty {
            self.0.retain(|record| record.bytes != 0);
        }
        if new.bytes != 0 {
            self.0.push(new);
        }
    }
}

/// A line of LDS, with a summary that settles most accesses without a search.
#[derive(Default)]
pub(super) struct LdsLine {
    /// The barrier that the records come after.
    since: u64,
    wave: u8,
    /// By class: the bytes that `wave` has touched in its present turn, and those touched before that.
    recent: [u64; 3],
    earlier: [u64; 3],
    line: Line,
}

/// Past this many, records are merged.
const LOOSE_RECORDS: usize = 64;

impl LdsLine {
    /// Gives the records if `new` is still to be compared with them and added. `is_simple` says that only barriers
    /// and wavefronts order accesses.
    #[inline(always)]
    pub fn admit(&mut self, new: &Record, barrier: u64, is_simple: bool) -> Option<&mut Line> {
        if self.since != barrier {
            self.since = barrier;
            self.wave = new.wave;
            self.recent = [0; 3];
            self.earlier = [0; 3];
            self.line.0.clear();
        } else if self.wave != new.wave {
            self.earlier = std::array::from_fn(|class| self.earlier[class] | self.recent[class]);
            self.wave = new.wave;
            self.recent = [0; 3];
        }
        let [reads, writes, atomics] = self.earlier;
        let contested = match new.class {
            Class::Read if is_simple => writes | atomics,
            Class::Write if is_simple => reads | writes | atomics,
            Class::Atomic if is_simple => reads | writes,
            _ => return Some(&mut self.line),
        };
        let recent = &mut self.recent[new.class as usize];
        let fresh = new.bytes & !*recent;
        *recent |= fresh;
        if contested & new.bytes != 0 || fresh != 0 && self.line.0.len() >= LOOSE_RECORDS {
            return Some(&mut self.line);
        }
        if fresh != 0 {
            self.line.0.push(Record { bytes: fresh, ..*new });
        }
        None
    }
}

const PAGE_LINES: usize = 64;

/// Global memory's lines, by slot of the address space and page.
#[derive(Default)]
pub(super) struct Lines(Vec<Vec<Option<Box<[Line; PAGE_LINES]>>>>);

impl Lines {
    /// None beyond the last slot, where an access faults.
    #[inline]
    pub fn line(&mut self, index: u64) -> Option<&mut Line> {
        const SLOT_LINES: u64 = SLOT_BYTES / LINE_BYTES;
        let slot = index / SLOT_LINES;
        let line = (index % SLOT_LINES) as usize;
        if slot >= IMAGES.end() / SLOT_BYTES {
            return None;
        }
        let pages = grown(&mut self.0, slot as usize);
        let page =
            grown(pages, line / PAGE_LINES).get_or_insert_with(|| Box::new(std::array::from_fn(|_| Line::default())));
        Some(&mut page[line % PAGE_LINES])
    }
}

#[inline]
fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}
