//! Hand-overs through atomics.
//!
//! Machine code does not record memory orders, but it shows what the hardware needs for one. An access comes before
//! another wavefront's if its own wavefront then made an atomic, the other read that word later, and the other's access
//! *depends* on what it read: by its address, or through a branch. Between workgroups a store must also have been
//! waited for before the atomic, and a cached load must follow an invalidation. From gfx942 on each die has an L2 of
//! its own, so a cached store must also have been written back.
//!
//! Clocks are vectors over words, not over wavefronts, of which there may be millions. The first words each get a
//! component, and later ones share those by a hash. Two that collide may hide a race, and never invent one.

use gcnsim_isa::{Action, Flags, Flow, Op, Waitcnt};
use rustc_hash::FxHashMap;

use super::history::{Class, Record};
use crate::checks::Execution;
use crate::checks::facts::RegisterSet;
use crate::host::lanes::lanes_of;
use crate::state::numbering::{EXEC, FIRST_VGPR, numbers};
use crate::state::observer::{MemoryAccess, Space};

/// A prime, so that words a power of two apart spread over all of them.
const COMPONENTS: usize = 61;

/// A set of components.
#[derive(Clone, Copy)]
pub(super) struct Words(u64);

/// For each component, the time of the newest release that is known.
#[derive(Clone, Copy)]
struct Clock([u64; COMPONENTS]);

impl Default for Clock {
    fn default() -> Self {
        Clock([0; COMPONENTS])
    }
}

impl Clock {
    fn join(&mut self, other: &Clock) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Acquired {
    seen: Clock,
    /// What had been seen at the last invalidation of the cache: only then do plain loads see new data.
    fresh: Clock,
}

impl Acquired {
    fn join(&mut self, other: &Acquired) {
        self.seen.join(&other.seen);
        self.fresh.join(&other.fresh);
    }
}

/// What one wavefront has acquired.
#[derive(Clone, Default)]
pub(super) struct Acquirer {
    /// What has decided a branch, and so holds for all that the wavefront does from here on.
    settled: Acquired,
    /// With what it has only read, which holds for an access whose address depends on it.
    pending: Acquired,
    pub is_pending: bool,
    /// The registers that depend on what is pending, and the lanes that read it.
    dependent: RegisterSet,
    lanes: u64,
    /// Whether a dependent value has been stored, so that any load may bring it back.
    is_stored: bool,
    /// Of the instruction under way.
    has_dependent_address: bool,
    /// When it last waited for all its stores.
    pub drained: u64,
    /// The time before its first store that may still lie in its own die's L2.
    dirty_since: Option<u64>,
}

impl Acquirer {
    pub fn issue(&mut self, step: &Execution, now: u64) {
        let instruction = &step.facts.instruction;
        match instruction.op {
            Op::SWaitcnt if Waitcnt::from_imm(step.view.environment.processor, instruction.imm).vm == 0 => {
                self.drained = self.written_back(now)
            }
            Op::BufferWbl2 if instruction.has(Flags::SCC) => self.dirty_since = None,
            Op::BufferInv if !instruction.has(Flags::SCC) => {}
            Op::BufferWbinvl1 | Op::BufferWbinvl1Vol | Op::BufferInv => {
                self.settled.fresh = self.settled.seen;
                self.pending.fresh = self.pending.seen;
            }
            _ if self.is_pending => self.follow(step),
            _ => {}
        }
    }

    pub fn store_in_l2(&mut self, time: u64) {
        self.dirty_since.get_or_insert(time - 1);
    }

    /// Of the stores up to `time`, those up to this have left its die.
    fn written_back(&self, time: u64) -> u64 {
        self.dirty_since.map_or(time, |dirty| dirty.min(time))
    }

    fn follow(&mut self, step: &Execution) {
        let facts = step.facts;
        let instruction = &facts.instruction;
        let has_any = |numbers: &[u16]| numbers.iter().any(|&number| self.dependent.has(number));
        let mut depends = has_any(&facts.inputs) || (instruction.reads_dst() && has_any(&facts.outputs));
        if let Some(action) = facts.action() {
            let places = (0..instruction.src.len()).filter(|&place| !facts.holds_data(place));
            let address = places.filter_map(|place| instruction.src[place].register());
            self.has_dependent_address = depends && has_any(&numbers(step.view.environment.processor, address));
            self.is_stored |= depends && action != Action::Load && !self.has_dependent_address;
            depends |= self.is_stored;
        }
        if depends && (instruction.info().flow != Flow::Next || facts.writes.has(EXEC)) {
            return self.settle();
        }
        let writes_all_lanes = self.lanes & !step.exec == 0;
        for &number in &facts.outputs {
            if depends || number < FIRST_VGPR || writes_all_lanes {
                self.dependent.set(number, depends);
            }
        }
    }

    fn settle(&mut self) {
        self.settled = self.pending;
        self.is_pending = false;
        self.is_stored = false;
        self.has_dependent_address = false;
        self.dependent = RegisterSet::default();
        self.lanes = 0;
    }

    /// What holds for the instruction under way.
    pub fn acquired(&self) -> &Acquired {
        if self.has_dependent_address { &self.pending } else { &self.settled }
    }

    /// What one wavefront has settled, or has stored for the others to act on, holds for all after a barrier.
    pub fn meet_at_barrier(all: &mut [Acquirer], now: u64) {
        let mut common = Acquired::default();
        for wave in all.iter() {
            common.join(if wave.is_stored { &wave.pending } else { &wave.settled });
        }
        let dirty_since = all.iter().filter_map(|wave| wave.dirty_since).min();
        for wave in all {
            wave.settled.join(&common);
            wave.pending.join(&common);
            wave.dirty_since = dirty_since;
            wave.drained = wave.written_back(now);
        }
    }
}

/// The newest release of a component by one wavefront, or by a whole workgroup.
#[derive(Clone, Copy, Default)]
struct Release {
    time: u64,
    /// Stores up to this time had reached the other workgroups.
    drained: u64,
}

/// All that has been released.
#[derive(Default)]
pub(super) struct Releases {
    /// The words that came first, by index in their memory. Each workgroup has an LDS of its own.
    components: FxHashMap<(Option<u32>, u64), u64>,
    /// By component: what whoever reads it learns. Empty until the first release.
    carried: Vec<Clock>,
    /// By workgroup, wavefront and component. No wavefront stands for all that came before a barrier.
    by_author: FxHashMap<(u32, Option<u8>, u8), Release>,
    /// By workgroup: all that it has read, for a store that turns out to have been a release.
    known: FxHashMap<u32, Clock>,
}

impl Releases {
    pub fn words(&mut self, access: &MemoryAccess, group: u32) -> Words {
        let owner = (access.space == Space::Lds).then_some(group);
        let components = lanes_of(access.lanes).map(|lane| self.component(owner, access.address(lane) / 4));
        Words(components.fold(0, |words, component| words | (1 << component)))
    }

    fn component(&mut self, owner: Option<u32>, word: u64) -> u64 {
        let next = self.components.len();
        if next < COMPONENTS {
            return *self.components.entry((owner, word)).or_insert(next as u64);
        }
        let salt = owner.map_or(0, |group| 30 + 7 * u64::from(group));
        self.components.get(&(owner, word)).copied().unwrap_or((word + salt) % COMPONENTS as u64)
    }

    /// `drained` and `barrier` are the last times at which the wavefront had waited for its stores, and for the others.
    fn offer(&mut self, words: Words, author: &Record, drained: u64, barrier: u64, knowledge: &Clock) {
        self.carried.resize_with(COMPONENTS, Clock::default);
        for component in lanes_of(words.0) {
            let carried = &mut self.carried[component];
            carried.join(knowledge);
            carried.0[component] = carried.0[component].max(author.time);
            for (wave, time, drained) in
                [(Some(author.wave), author.time, drained), (None, barrier, barrier.min(drained))]
            {
                let known = self.by_author.entry((author.group, wave, component as u8)).or_default();
                *known = Release { time: time.max(known.time), drained: drained.max(known.drained) };
            }
        }
    }

    pub fn release(&mut self, words: Words, space: Space, author: &Record, wave: &Acquirer, barrier: u64) {
        let drained = if space == Space::Lds { author.time } else { wave.drained };
        self.offer(words, author, drained, barrier, &wave.pending.seen);
    }

    /// A plain store that is polled was a release all along.
    pub fn release_store(&mut self, words: Words, store: &Record) {
        let knowledge = self.known.get(&store.group).copied().unwrap_or_default();
        let drained = store.time - u64::from(store.undrained);
        self.offer(words, store, drained, drained, &knowledge);
    }

    pub fn acquire(&mut self, words: Words, step: &Execution, wave: &mut Acquirer) {
        for carried in lanes_of(words.0).filter_map(|component| self.carried.get(component)) {
            wave.pending.seen.join(carried);
        }
        self.known.entry(step.view.wave.group()).or_default().join(&wave.pending.seen);
        wave.is_pending = true;
        wave.lanes |= step.exec;
        step.facts.outputs.iter().for_each(|&number| wave.dependent.set(number, true));
    }

    /// Whether `earlier` was handed over to an access of workgroup `group`.
    pub fn hand_over(&self, earlier: &Record, group: u32, is_cached: bool, acquired: &Acquired) -> bool {
        let is_remote = earlier.group != group;
        let clock = if is_remote && is_cached { &acquired.fresh } else { &acquired.seen };
        let must_drain = is_remote && earlier.class != Class::Read;
        let covers = |release: &Release| {
            earlier.time == release.time || earlier.time <= if must_drain { release.drained } else { release.time }
        };
        (0..COMPONENTS).filter(|&component| earlier.time <= clock.0[component]).any(|component| {
            let release_by = |wave| self.by_author.get(&(earlier.group, wave, component as u8));
            [Some(earlier.wave), None].into_iter().filter_map(release_by).any(covers)
        })
    }
}
