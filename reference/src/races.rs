//! Finds races from the last write and the reads since, which are kept for every word, or byte, that is accessed.
//!
//! Time is a counter in each workgroup that synchronisation advances. Barriers order accesses for certain. Ordering by
//! atomics is judged coarsely, without regard to their addresses: it never raises a false alarm, and since it may hide
//! a race, a run that relies on it is inconclusive.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnsim_ir::{Atomic, RmwOp, Scope};
use gcnsim_isa::WAVE_LANES;
use rustc_hash::FxHashMap;

use super::value::Place;

const PAGE_BYTES: usize = 1024;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Plain,
    Volatile,
    /// An atomic whose place among others may show.
    Atomic,
    CompareExchange,
    /// An atomic whose result is unused, and which gives the same in any order with its like.
    Commuting(RmwOp),
}

impl Manner {
    pub fn of_modification(op: RmwOp, is_used: bool) -> Manner {
        use RmwOp::*;
        match op {
            Add | Sub if !is_used => Manner::Commuting(Add),
            And | Or | Xor | Max | Min | UMax | UMin | USubSat | FMax | FMin | FMaximum | FMinimum if !is_used => {
                Manner::Commuting(op)
            }
            _ => Manner::Atomic,
        }
    }

    fn is_atomic(self) -> bool {
        !matches!(self, Manner::Plain | Manner::Volatile)
    }
}

/// How far apart work-items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Same,
    Lanes,
    Waves,
    Groups,
}

/// An access, or several that nothing orders, of which it names the first.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub group: u32,
    /// The work-item's index in its workgroup.
    pub item: u16,
    pub place: Place,
    pub manner: Manner,
    time: u32,
    spread: Distance,
}

impl Record {
    pub fn distance(&self, other: &Record) -> Distance {
        self.spread.max(match () {
            () if self.group != other.group => Distance::Groups,
            () if self.item / WAVE_LANES as u16 != other.item / WAVE_LANES as u16 => Distance::Waves,
            () if self.item != other.item => Distance::Lanes,
            () => Distance::Same,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// A write of what is there already.
    Rewrite,
}

#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub earlier: Record,
    pub earlier_wrote: bool,
    /// Otherwise the two may come in either order, and the result may show which.
    pub is_race: bool,
}

/// What a workgroup has done to order its accesses with those of others, within one scope.
#[derive(Clone, Copy, Default)]
struct Handshake {
    released: u32,
    /// The last release that an atomic write has followed.
    published: u32,
    /// Whether an acquire has followed an atomic read.
    acquired: bool,
}

/// For each workgroup, the time up to which it has published its accesses to the others.
pub type Published = Mutex<FxHashMap<u32, u32>>;

pub struct Clock<'a> {
    group: u32,
    now: u32,
    barrier: u32,
    /// When the lanes of each wavefront last synchronised with each other.
    waves: [u32; 16],
    has_read: bool,
    within: Handshake,
    across: Handshake,
    published: &'a Published,
}

impl<'a> Clock<'a> {
    pub fn new(group: u32, published: &'a Published) -> Self {
        let none = Handshake::default();
        Clock { group, now: 0, barrier: 0, waves: [0; 16], has_read: false, within: none, across: none, published }
    }

    pub fn record(&self, item: usize, place: Place, manner: Manner) -> Record {
        Record { group: self.group, item: item as u16, place, manner, time: self.now, spread: Distance::Same }
    }

    pub fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub fn join_lanes(&mut self, wave: usize) {
        self.waves[wave] = self.tick();
    }

    pub fn fence(&mut self, wave: usize, Atomic { ordering, scope }: Atomic) {
        if scope == Scope::SingleThread || !ordering.acquires() && !ordering.releases() {
            return;
        }
        self.join_lanes(wave);
        for (handshake, least) in [(&mut self.within, Scope::Workgroup), (&mut self.across, Scope::Agent)] {
            handshake.acquired |= scope >= least && ordering.acquires() && self.has_read;
            if scope >= least && ordering.releases() {
                handshake.released = self.now;
            }
        }
    }

    /// Called before an atomic instruction takes effect.
    pub fn atomic(&mut self, wave: usize, atomic: Atomic, reads: bool, writes: bool) {
        self.tick();
        self.has_read |= reads;
        self.fence(wave, atomic);
        if writes {
            self.within.published = self.within.released;
            if std::mem::replace(&mut self.across.published, self.across.released) != self.across.released {
                lock(self.published).insert(self.group, self.across.released);
            }
        }
    }

    #[inline]
    fn surely_orders(&self, earlier: &Record, later: &Record) -> bool {
        match earlier.distance(later) {
            Distance::Same => true,
            Distance::Groups => false,
            _ if earlier.time < self.barrier => true,
            Distance::Waves => false,
            // Lanes run in step, and a compiler keeps accesses in order unless they are plain.
            Distance::Lanes => {
                let keep_order = earlier.manner != Manner::Plain && later.manner != Manner::Plain;
                earlier.time < if keep_order { later.time } else { self.waves[usize::from(later.item) / WAVE_LANES] }
            }
        }
    }

    fn atomics_may_order(&self, earlier: &Record, later: &Record) -> bool {
        if earlier.distance(later) < Distance::Groups {
            return self.within.acquired && earlier.time < self.within.published;
        }
        let is_published = || lock(self.published).get(&earlier.group).is_some_and(|&time| earlier.time < time);
        self.across.acquired && (earlier.spread == Distance::Groups || is_published())
    }

    /// For two accesses that nothing surely orders, and of which one writes.
    fn judge(&self, earlier: Record, earlier_wrote: bool, later: &Record, later_writes: bool) -> Option<Conflict> {
        let (writer, other) = if earlier_wrote { (&earlier, later) } else { (later, &earlier) };
        // A loop of compare-and-exchange starts from a plain read, whose value does not matter.
        let is_guess = !(earlier_wrote && later_writes)
            && (writer.manner == Manner::CompareExchange
                || writer.manner.is_atomic() && other.manner == Manner::Volatile);
        let is_race = match (earlier.manner, later.manner) {
            (Manner::Commuting(first), Manner::Commuting(second)) if first == second => return None,
            (first, second) if first.is_atomic() && second.is_atomic() => false,
            _ => !is_guess && !self.atomics_may_order(&earlier, later),
        };
        Some(Conflict { earlier, earlier_wrote, is_race })
    }

    /// One record that stands for both.
    #[inline]
    fn merge(&self, earlier: Option<Record>, later: Record) -> Record {
        match earlier.filter(|earlier| !self.surely_orders(earlier, &later)) {
            None => later,
            Some(earlier) => {
                let manner = if earlier.manner.is_atomic() || later.manner == Manner::Plain {
                    later.manner
                } else {
                    earlier.manner
                };
                Record { spread: earlier.distance(&later), time: later.time, manner, ..earlier }
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Option<Record>,
    reads: Option<Record>,
    /// The wavefront whose lanes all made the last write, with one value, so that each may read it back.
    is_agreed: bool,
}

impl Cell {
    #[inline]
    fn record(&mut self, clock: &Clock, access: Record, effect: Effect) -> Option<Conflict> {
        let unordered = |earlier: &Record| !clock.surely_orders(earlier, &access);
        let write = self.write.filter(unordered);
        if effect == Effect::Write {
            let with_write = write.and_then(|write| clock.judge(write, true, &access, true));
            let with_reads = self.reads.filter(unordered).and_then(|reads| clock.judge(reads, false, &access, true));
            self.write = Some(if access.manner.is_atomic() { clock.merge(write, access) } else { access });
            self.is_agreed = false;
            return with_write.into_iter().chain(with_reads).max_by_key(|conflict| conflict.is_race);
        }
        // A rewrite matters, as a read does, only if the value changes around it.
        self.reads = Some(clock.merge(self.reads, access));
        let write = write?;
        if effect == Effect::Rewrite && !write.manner.is_atomic() {
            self.reads = Some(clock.merge(self.reads, write));
            (self.write, self.is_agreed) = (Some(access), true);
            return None;
        }
        let wrote_it_too = self.is_agreed && write.distance(&access) <= Distance::Lanes;
        clock.judge(write, true, &access, false).filter(|_| !wrote_it_too)
    }
}

/// The accesses to one piece of memory. A page has no cells, then one for each word, and one for each byte once a part
/// of a word is accessed.
#[derive(Default)]
pub struct History(Vec<Mutex<Vec<Cell>>>);

impl History {
    pub fn new(size: usize) -> History {
        History((0..size.div_ceil(PAGE_BYTES)).map(|_| Mutex::default()).collect())
    }

    pub fn clear(&mut self) {
        self.0.iter().for_each(|page| lock(page).clear());
    }

    /// Gives the gravest conflict with an earlier access.
    pub fn record(&self, bytes: Range<usize>, clock: &Clock, access: Record, effect: Effect) -> Option<Conflict> {
        let mut worst: Option<Conflict> = None;
        for page in bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES) {
            let base = page * PAGE_BYTES;
            let (start, end) = (bytes.start.saturating_sub(base), (bytes.end - base).min(PAGE_BYTES));
            let mut cells = lock(&self.0[page]);
            if cells.is_empty() {
                cells.resize(PAGE_BYTES / 4, Cell::default());
            }
            if (start | end) % 4 != 0 && cells.len() < PAGE_BYTES {
                *cells = cells.iter().flat_map(|&cell| [cell; 4]).collect();
            }
            let touched = if cells.len() < PAGE_BYTES { start / 4..end / 4 } else { start..end };
            for cell in &mut cells[touched] {
                let conflict = cell.record(clock, access, effect);
                worst = worst.filter(|worst| worst.is_race).or(conflict).or(worst);
            }
        }
        worst
    }
}
