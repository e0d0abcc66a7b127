//! Happens-before. Time is a counter in each workgroup that synchronisation advances.
//!
//! Barriers order accesses for certain. A release and an acquire order them in this run only, and are matched by the
//! address of their atomic. Where that would take a chain of several addresses, any release will do: it may hide a race,
//! but raises no false alarm.

use std::sync::Mutex;

use gcnsim_ir::{Atomic, FencedSpaces, Scope};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Distance, Effect, Manner, Record, Relation, lock};
use crate::value::Place;

const MAX_WAVES: usize = 16;
/// Stands for every address.
const ANYWHERE: u64 = u64::MAX;

/// One thing for LDS, and one for global memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Spaces<T> {
    local: T,
    global: T,
}

impl<T: Copy> Spaces<T> {
    fn of(&self, is_local: bool) -> T {
        if is_local { self.local } else { self.global }
    }

    fn set(&mut self, spaces: FencedSpaces, value: T) {
        if spaces.local {
            self.local = value;
        }
        if spaces.global {
            self.global = value;
        }
    }
}

/// The flat addresses of some atomics.
#[derive(Clone, Default)]
struct Addresses(SmallVec<[u64; 4]>);

impl Addresses {
    const MAX: usize = 64;

    fn insert(&mut self, address: u64) {
        if self.0.len() == Self::MAX {
            self.0 = SmallVec::from_slice(&[ANYWHERE]);
        }
        if !self.0.contains(&address) && !self.0.contains(&ANYWHERE) {
            self.0.push(address);
        }
    }

    fn extend(&mut self, other: &Addresses) {
        other.0.iter().for_each(|&address| self.insert(address));
    }
}

/// What has been acquired at the scope of the workgroup, and at that of the agent.
#[derive(Clone, Default)]
struct Acquired {
    within: Addresses,
    across: Addresses,
}

/// The times before which a wavefront has released its accesses.
#[derive(Clone, Copy, Default, PartialEq)]
struct Release {
    within: Spaces<u32>,
    across: u32,
    /// Those of the whole workgroup before this barrier go with `across`.
    barrier: u32,
}

#[derive(Clone, Default)]
struct WaveClock {
    /// When its lanes last synchronised with each other.
    joined: Spaces<u32>,
    release: Release,
    /// The atomics that an acquire would synchronise with.
    read: Addresses,
    acquired: Acquired,
    /// By its release fences since the last barrier.
    fenced: Option<FencedSpaces>,
}

type ByWave = SmallVec<[(usize, Release); 1]>;

#[derive(Default)]
pub struct Releases {
    /// By address and workgroup.
    by_group: FxHashMap<(u64, u32), ByWave>,
    /// Addresses that pass on what was acquired at another.
    chained: FxHashSet<u64>,
}

pub type Published = Mutex<Releases>;

pub struct Clock<'a> {
    group: u32,
    now: u32,
    barrier: Spaces<u32>,
    waves: [WaveClock; MAX_WAVES],
    /// By any wavefront before the last barrier.
    acquired: Acquired,
    /// The time of each asynchronous copy, and the wavefronts that have waited for it.
    copies: Vec<(u32, u16)>,
    /// Whether only a barrier orders the lanes of a wavefront.
    is_strict: bool,
    is_alone: bool,
    published: &'a Published,
}

impl<'a> Clock<'a> {
    pub fn new(group: u32, items: usize, is_strict: bool, published: &'a Published) -> Self {
        Clock {
            group,
            now: 0,
            barrier: Spaces::default(),
            waves: Default::default(),
            acquired: Acquired::default(),
            copies: Vec::new(),
            is_strict,
            is_alone: items == 1,
            published,
        }
    }

    pub fn record(&self, item: usize, place: Place, manner: Manner, effect: Effect) -> Record {
        Record { group: self.group, item: item as u16, place, manner, effect, time: self.now }
    }

    pub fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    /// What a barrier with no flags of its own orders: what the fences before it name, and with none, everything.
    pub fn take_fenced(&mut self, wave: usize) -> FencedSpaces {
        self.waves[wave].fenced.take().unwrap_or(FencedSpaces::ALL)
    }

    pub fn pass_barrier(&mut self, spaces: FencedSpaces) {
        let now = self.tick();
        self.barrier.set(spaces, now);
        for wave in &self.waves {
            self.acquired.within.extend(&wave.acquired.within);
            if spaces.global {
                self.acquired.across.extend(&wave.acquired.across);
            }
        }
    }

    pub fn join_lanes(&mut self, wave: usize, spaces: FencedSpaces) {
        let now = self.tick();
        self.waves[wave].joined.set(spaces, now);
    }

    pub fn fence(&mut self, wave: usize, atomic: Atomic, spaces: FencedSpaces) {
        if atomic.ordering.releases() && atomic.scope >= Scope::Workgroup {
            let earlier = self.waves[wave].fenced.unwrap_or(spaces);
            let both = FencedSpaces { local: earlier.local || spaces.local, global: earlier.global || spaces.global };
            self.waves[wave].fenced = Some(both);
        }
        self.release(wave, atomic, spaces);
        self.acquire(wave, atomic, spaces);
    }

    /// Comes before an atomic write, or is half of a fence.
    pub fn release(&mut self, wave: usize, Atomic { ordering, scope }: Atomic, spaces: FencedSpaces) {
        if !ordering.releases() || scope == Scope::SingleThread {
            return;
        }
        self.join_lanes(wave, spaces);
        let release = &mut self.waves[wave].release;
        if scope >= Scope::Workgroup {
            release.within.set(spaces, self.now);
        }
        if scope >= Scope::Agent && spaces.global {
            release.across = self.now;
            release.barrier = self.barrier.global;
        }
    }

    /// Comes after an atomic read, or is half of a fence.
    pub fn acquire(&mut self, wave: usize, Atomic { ordering, scope }: Atomic, spaces: FencedSpaces) {
        if !ordering.acquires() || scope == Scope::SingleThread {
            return;
        }
        self.join_lanes(wave, spaces);
        let WaveClock { read, acquired, .. } = &mut self.waves[wave];
        if scope >= Scope::Workgroup {
            acquired.within.extend(read);
        }
        if scope >= Scope::Agent && spaces.global {
            acquired.across.extend(read);
        }
    }

    pub fn atomic_read(&mut self, wave: usize, address: u64) {
        self.waves[wave].read.insert(address);
    }

    pub fn atomic_write(&mut self, wave: usize, address: u64) {
        let WaveClock { release, acquired, .. } = &self.waves[wave];
        // The fences of a barrier release nothing that the barrier does not.
        let adds = |is_local| release.within.of(is_local) > self.barrier.of(is_local);
        if release.across == 0 && !adds(true) && !adds(false) {
            return;
        }
        let mut published = lock(self.published);
        if [acquired, &self.acquired].iter().flat_map(|acquired| &acquired.within.0).any(|&other| other != address) {
            published.chained.insert(address);
        }
        for address in [address, ANYWHERE] {
            let releases = published.by_group.entry((address, self.group)).or_default();
            releases.retain(|(earlier, _)| *earlier != wave);
            releases.push((wave, *release));
        }
    }

    /// The next accesses are those of a new asynchronous copy, whose number this gives.
    pub fn start_copy(&mut self) -> usize {
        let now = self.tick();
        self.copies.push((now, 0));
        self.copies.len() - 1
    }

    pub fn wait_for_copy(&mut self, wave: usize, copy: usize) {
        self.copies[copy].1 |= 1 << wave;
    }

    #[inline]
    pub(super) fn surely_orders(&self, earlier: &Record, later: &Record, is_local: bool) -> bool {
        match earlier.distance(later) {
            Distance::Groups => false,
            _ if earlier.manner == Manner::Async => self.is_awaited(earlier, later),
            Distance::Same if later.manner != Manner::Async || self.is_alone => true,
            _ if earlier.time < self.barrier.of(is_local) => true,
            Distance::Lanes if !self.is_strict && later.manner != Manner::Async => {
                // Lanes run in step, and a compiler keeps accesses in order unless they are plain.
                let keep_order = earlier.manner != Manner::Plain && later.manner != Manner::Plain;
                earlier.time < if keep_order { later.time } else { self.waves[later.wave()].joined.of(is_local) }
            }
            _ => false,
        }
    }

    fn is_awaited(&self, copy: &Record, later: &Record) -> bool {
        let found = self.copies.binary_search_by_key(&copy.time, |&(time, _)| time);
        let is_same_copy = later.manner == Manner::Async && later.time == copy.time;
        is_same_copy || found.is_ok_and(|index| (self.copies[index].1 >> later.wave()) & 1 != 0)
    }

    fn atomics_order(&self, earlier: &Record, later: &Record, is_local: bool) -> bool {
        let is_across = earlier.group != later.group;
        let sources = [&self.waves[later.wave()].acquired, &self.acquired];
        let mut addresses =
            sources.iter().flat_map(|it| if is_across { &it.across.0 } else { &it.within.0 }).peekable();
        if addresses.peek().is_none() || earlier.manner == Manner::Async {
            return false;
        }
        let published = lock(self.published);
        addresses.any(|&address| {
            let is_chain = address == ANYWHERE || published.chained.contains(&address);
            let releases = published.by_group.get(&(if is_chain { ANYWHERE } else { address }, earlier.group));
            releases.into_iter().flatten().any(|&(wave, release)| {
                let own = if is_across && !is_chain { release.across } else { release.within.of(is_local) };
                wave == earlier.wave() && earlier.time < own || is_across && earlier.time < release.barrier
            })
        })
    }

    /// For two accesses that nothing surely orders, and of which one writes. None if their order cannot show.
    pub(super) fn relation(&self, earlier: &Record, later: &Record, is_local: bool) -> Option<Relation> {
        let [writer, other] = if earlier.effect == Effect::Write { [earlier, later] } else { [later, earlier] };
        let is_ordered = || self.atomics_order(earlier, later, is_local);
        Some(match (writer.manner, other.manner) {
            (Manner::Atomic { scope: first, commutes }, Manner::Atomic { scope: second, commutes: other }) => {
                match first.min(second) < earlier.distance(later).scope() && !is_ordered() {
                    true => Relation::OutOfScope,
                    false if commutes.is_some() && commutes == other => return None,
                    false => Relation::Unordered,
                }
            }
            (Manner::Atomic { .. }, Manner::Polling) => Relation::Unordered,
            _ if is_ordered() => Relation::Unordered,
            (Manner::Atomic { .. }, _) if other.effect == Effect::Read => Relation::RaceUnlessSeed(other.place),
            _ => Relation::Race,
        })
    }
}
