//! Records accesses to shared memory, and says what it means when two of them meet.

use std::sync::atomic::Ordering::Relaxed;

use gcnsim_ir::Scope;
use gcnsim_launch::sieve::Use;
use gcnsim_launch::{Finding, FindingKind, Site};

use super::faults::quoted;
use super::pointers::Location;
use super::{Executor, Group};
use crate::findings::Key;
use crate::memory::Home;
use crate::races::{Conflict, Distance, Effect, Manner, Record, Relation};
use crate::report::Stop;
use crate::value::{Mask, Tag, lanes};

/// A seed is read just before its loop, so old reads can be forgotten.
const MAX_POSSIBLE_SEEDS: usize = 1 << 14;

/// What stands for it among the launch's contested pages. With any history, all of LDS has one.
const ALL_LDS: (usize, usize) = (usize::MAX, 0);

fn region_of(home: Home) -> usize {
    if let Home::Buffer(index) = home { 1 + index } else { 0 }
}

impl Executor<'_, '_> {
    #[inline]
    pub(super) fn is_watched(&self, home: Home) -> bool {
        self.launch.is_watching() && !matches!(home, Home::Driver | Home::Services | Home::Private(_))
    }

    pub(super) fn effect_of_write(&self, changes_nothing: bool) -> Effect {
        if changes_nothing && !self.launch.options.strict_writes { Effect::Rewrite } else { Effect::Write }
    }

    /// Records an access to memory that [is watched](Self::is_watched).
    #[inline]
    pub(super) fn watch(
        &mut self,
        at: Location,
        size: usize,
        lane: usize,
        manner: Manner,
        effect: Effect,
    ) -> Result<(), Stop> {
        if self.is_derailed(lane) {
            return Ok(());
        }
        if let Some(sieve) = &self.launch.sieve
            && !(sieve.has_history() && at.home == Home::Lds)
        {
            if manner == Manner::Async {
                sieve.give_up();
            }
            let bytes = at.offset..at.offset + size;
            self.sift(at.home, self.use_of(at.home == Home::Lds, manner, effect), size, [(at.offset, lane)])?;
            if !sieve.is_recorded(region_of(at.home), bytes) {
                return Ok(());
            }
        }
        let history = match at.home {
            Home::Buffer(index) => &self.launch.buffers[index].history,
            Home::Lds => &self.group.lds_history,
            _ => &self.launch.image_history,
        };
        let access = self.group.clock.record(self.item(lane), self.place, manner, effect);
        let conflicts = history.record(at.offset..at.offset + size, &self.group.clock, access);
        conflicts.into_iter().try_for_each(|conflict| self.conflict(at, lane, access, conflict))
    }

    /// An atomic that must not meet every other counts as a write, which meets nothing.
    pub(super) fn use_of(&self, is_local: bool, manner: Manner, effect: Effect) -> Use {
        let Manner::Atomic { scope, commutes } = manner else {
            return if effect == Effect::Read { Use::Read } else { Use::Write };
        };
        let is_like_all = |op| *self.launch.commuting.get_or_init(|| op) == op;
        let is_in_scope = scope >= if is_local { Scope::Workgroup } else { Scope::Agent };
        if is_in_scope && (self.launch.checks() || commutes.is_some_and(is_like_all)) {
            Use::Atomic
        } else {
            Use::Write
        }
    }

    /// Puts accesses, each at an offset by a lane, through the sieve.
    #[inline]
    pub(super) fn sift(
        &mut self,
        home: Home,
        how: Use,
        size: usize,
        accesses: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<(), Stop> {
        let Some(global) = &self.launch.sieve else { return Ok(()) };
        let bytes = self.memory(home).bytes.len();
        let first = self.item(0);
        let Group { lds_sieve, lds_team, team, .. } = &mut *self.group;
        let (sieve, team) = if home == Home::Lds { (&*lds_sieve, lds_team) } else { (global, team) };
        if let Some(region) = sieve.region(region_of(home), how, || bytes) {
            let accesses = accesses.into_iter().map(|(offset, lane)| (offset, (first + lane) as u32));
            sieve.claim_each(region, team, how, size, accesses);
        }
        if home == Home::Lds && sieve.is_contested() {
            global.contest(ALL_LDS);
        }
        if global.has_failed() { Err(Stop::Abandon) } else { Ok(()) }
    }

    pub(super) fn note_possible_seed(&mut self, at: Location, readers: Mask) {
        if self.wave.reads.len() > MAX_POSSIBLE_SEEDS {
            self.wave.reads.clear();
        }
        self.wave.reads.extend(lanes(readers).map(|lane| ((lane, at), self.place)));
    }

    /// A lane is about to compare and swap.
    pub(super) fn note_seed(&mut self, at: Location, lane: usize) {
        self.group.report.findings.seeds.extend(self.wave.reads.remove(&(lane, at)));
    }

    fn conflict(&mut self, at: Location, lane: usize, access: Record, conflict: Conflict) -> Result<(), Stop> {
        let Conflict { earlier, relation } = conflict;
        if earlier.group != access.group && !self.launch.groups_interact.load(Relaxed) {
            self.launch.groups_interact.store(true, Relaxed);
        }
        let kind = match at.home {
            _ if !self.launch.checks() => FindingKind::UndefinedBehavior,
            Home::Lds => FindingKind::LdsRace,
            _ => FindingKind::GlobalRace,
        };
        let key = Key::new(kind, access.place, earlier.place);
        let finding = |this: &Self| this.race(kind, at, lane, access, conflict);
        match relation {
            Relation::OutOfScope if self.launch.checks() => return self.report(lane, key, finding),
            Relation::Unordered | Relation::OutOfScope => {}
            Relation::RaceUnlessSeed(read) if self.launch.has_cmpxchg => {
                if !self.group.report.findings.repeat(key) {
                    let finding = finding(self);
                    self.group.report.findings.add_suspect(key, finding, read);
                }
            }
            Relation::RaceUnlessSeed(_) | Relation::Race => return self.report(lane, key, finding),
        }
        self.give_up(lane, || "the result may depend on the order of atomic operations".into());
        Ok(())
    }

    #[cold]
    fn race(&self, kind: FindingKind, at: Location, lane: usize, access: Record, conflict: Conflict) -> Finding {
        let Conflict { earlier, relation } = conflict;
        let role = |record: Record| match record.manner {
            Manner::Atomic { .. } => "atomic",
            _ if record.effect == Effect::Read => "read",
            _ => "write",
        };
        let later = self.site_at(role(access), lane, Tag::NONE, self.address_of(at));
        let other = self.launch.site(role(earlier), earlier.place, earlier.group, earlier.item.into());
        let other = Site { variable: later.variable.clone(), offset: later.offset, ..other };
        let memory = if at.home == Home::Lds { "LDS" } else { "global memory" };
        let whom = match earlier.distance(&access) {
            Distance::Groups if relation == Relation::OutOfScope => {
                "another workgroup, outside the atomics' scope".into()
            }
            _ if relation == Relation::OutOfScope => "a work-item outside the atomics' scope".into(),
            Distance::Groups => "another workgroup".into(),
            _ if earlier.manner == Manner::Async => "an asynchronous copy that has not been waited for".into(),
            _ if access.manner == Manner::Async => "a work-item, with no barrier before the asynchronous copy".into(),
            Distance::Waves => format!("another wavefront, with no barrier for {memory} between them"),
            _ => "another lane, with no fence or barrier between them".to_owned(),
        };
        let name = later.variable.as_deref().map_or(memory.to_owned(), quoted);
        let message = format!("{}-{} race on {name} with {whom}", other.role, later.role);
        Finding::new(kind, message, vec![later, other])
    }
}
