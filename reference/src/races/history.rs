//! The accesses that a later one may conflict with, for every word, or byte, that is accessed.
//!
//! Of many accesses of one kind that nothing orders, two are kept: those farthest apart. Any work-item is as far from
//! one of them as they are from each other, so they stand for all, and a finding can name a real pair.

use std::ops::Range;
use std::sync::Mutex;

use gcnsim_isa::WAVE_LANES;
use smallvec::SmallVec;

use super::{Clock, Conflict, Distance, Effect, Manner, Record, lock};

const PAGE_BYTES: usize = 1024;

pub type Conflicts = SmallVec<[Conflict; 2]>;

#[derive(Clone, Default)]
struct Witnesses {
    records: SmallVec<[Record; 2]>,
    /// The lanes of the last writer's wavefront that wrote the same value, so that each may read it back.
    agreed: u64,
}

/// Most words are touched by one work-item, and take little room.
#[derive(Clone, Default)]
enum Cell {
    #[default]
    Untouched,
    One(Record),
    Several(Box<Witnesses>),
}

/// One access, with what says how it is ordered.
struct Visit<'v> {
    access: Record,
    clock: &'v Clock<'v>,
    is_local: bool,
}

fn lane_bit(record: &Record) -> u64 {
    1 << (usize::from(record.item) % WAVE_LANES)
}

impl Visit<'_> {
    #[inline]
    fn follows(&self, earlier: &Record) -> bool {
        self.clock.surely_orders(earlier, &self.access, self.is_local)
    }

    /// Whether all that would conflict with an earlier access, which this one follows, will conflict with this one.
    #[inline]
    fn replaces(&self, earlier: &Record) -> bool {
        let is_as_exposed = !self.access.manner.is_atomic() || earlier.manner.is_atomic();
        is_as_exposed && (self.access.effect == Effect::Write || earlier.effect != Effect::Write)
    }

    #[inline]
    fn cell(&self, cell: &mut Cell, conflicts: &mut Conflicts) {
        match cell {
            Cell::Untouched => *cell = Cell::One(self.access),
            Cell::One(earlier) if self.follows(earlier) && self.replaces(earlier) => *earlier = self.access,
            Cell::One(earlier) => {
                let mut witnesses = Witnesses { records: SmallVec::from_slice(&[*earlier]), agreed: 0 };
                self.add_to(&mut witnesses, conflicts);
                *cell = Cell::Several(Box::new(witnesses));
            }
            Cell::Several(witnesses) => self.add_to(witnesses, conflicts),
        }
    }

    fn add_to(&self, witnesses: &mut Witnesses, conflicts: &mut Conflicts) {
        let mut access = self.access;
        let writes = access.effect == Effect::Write;
        let Witnesses { records, agreed } = witnesses;
        records.retain(|earlier| {
            if self.follows(earlier) {
                return !self.replaces(earlier);
            }
            let is_near = earlier.distance(&self.access) <= Distance::Lanes;
            let is_plain_write = earlier.effect == Effect::Write && !earlier.manner.is_atomic();
            if is_plain_write && self.access.effect == Effect::Rewrite && !access.manner.is_atomic() {
                // The later of two equal writes takes the place of the first, whose author may read either.
                *agreed = lane_bit(&access) | if is_near { *agreed | lane_bit(earlier) } else { 0 };
                earlier.effect = Effect::Rewrite;
                access.effect = Effect::Write;
                return true;
            }
            let wrote_it_too = is_plain_write && !writes && is_near && *agreed & lane_bit(&access) != 0;
            if (writes || earlier.effect == Effect::Write) && !wrote_it_too {
                let relation = self.clock.relation(earlier, &self.access, self.is_local);
                conflicts.extend(relation.map(|relation| Conflict { earlier: *earlier, relation }));
            }
            // One plain write is witness enough.
            !(writes && is_plain_write && !access.manner.is_atomic())
        });
        if writes {
            *agreed = 0;
        }
        records.push(access);
        thin(records, &access);
        if access.effect != self.access.effect {
            thin(records, &self.access);
        }
    }
}

/// Leaves two of the records that are of the same kind as `like`.
fn thin(records: &mut SmallVec<[Record; 2]>, like: &Record) {
    let kind =
        |record: &Record| (record.effect == Effect::Write, record.manner.is_atomic(), record.manner == Manner::Async);
    let mut alike = (0..records.len()).filter(|&index| kind(&records[index]) == kind(like));
    if let (Some(first), Some(second), Some(third)) = (alike.next(), alike.next(), alike.next()) {
        let is_farther = records[first].distance(&records[third]) >= records[first].distance(&records[second]);
        records.remove(if is_farther { second } else { third });
    }
}

/// The accesses to one piece of memory. A page has no cells, then one for each word, and one for each byte once a part
/// of a word is accessed.
#[derive(Default)]
pub struct History {
    pages: Vec<Mutex<Vec<Cell>>>,
    is_local: bool,
}

impl History {
    pub fn global(size: usize) -> History {
        History { pages: (0..size.div_ceil(PAGE_BYTES)).map(|_| Mutex::default()).collect(), is_local: false }
    }

    pub fn local(size: usize) -> History {
        History { is_local: true, ..History::global(size) }
    }

    pub fn clear(&mut self) {
        self.pages.iter().for_each(|page| lock(page).clear());
    }

    #[inline]
    pub fn record(&self, bytes: Range<usize>, clock: &Clock, access: Record) -> Conflicts {
        let visit = Visit { access, clock, is_local: self.is_local };
        let mut conflicts = Conflicts::new();
        for page in bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES) {
            let base = page * PAGE_BYTES;
            let start = bytes.start.saturating_sub(base);
            let end = (bytes.end - base).min(PAGE_BYTES);
            let mut cells = lock(&self.pages[page]);
            if cells.is_empty() {
                cells.resize(PAGE_BYTES / 4, Cell::default());
            }
            if !(start | end).is_multiple_of(4) && cells.len() < PAGE_BYTES {
                *cells = cells.iter().flat_map(|cell| std::iter::repeat_n(cell, 4)).cloned().collect();
            }
            let touched = if cells.len() < PAGE_BYTES { start / 4..end / 4 } else { start..end };
            for cell in &mut cells[touched] {
                visit.cell(cell, &mut conflicts);
                // The words of one access mostly meet the same instructions.
                conflicts.dedup_by_key(|conflict| (conflict.earlier.place, conflict.relation));
            }
        }
        conflicts
    }
}
