//! A quick proof that a launch has no race, which threads can share.
//!
//! Most launches give each byte one owner from barrier to barrier, or only read it, or only change it by atomics. The
//! sieve proves that in at most four bytes for each byte of the pages that are touched. Where it cannot, the engine runs
//! the launch again, with a history of the accesses to the contested pages. Only that makes findings.

mod claims;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use self::claims::{PAGE_BYTES, Team, Use};
use self::claims::{Page, TICKETS};

/// Each by its region and its number there.
pub type Pages = BTreeSet<(usize, usize)>;

/// How races are sought, from the quickest way to the surest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Search {
    /// A region that is only read for a while is taken for an input, and a write to it ends the run.
    Hasty,
    Careful,
    /// These pages have a history too. A contest for any other ends the run.
    Beside(Arc<Pages>),
    /// There is no sieve.
    History,
}

/// Its items are made in chunks, when one is first needed.
struct Sparse<T> {
    chunks: Box<[OnceLock<Box<[T]>>]>,
    count: usize,
}

impl<T: Default> Sparse<T> {
    const CHUNK: usize = 128;

    fn new(count: usize) -> Self {
        Sparse { chunks: (0..count.div_ceil(Self::CHUNK)).map(|_| OnceLock::new()).collect(), count }
    }

    #[inline]
    fn get(&self, index: usize) -> Option<&T> {
        let fresh = || (0..self.count.min(Self::CHUNK)).map(|_| T::default()).collect();
        self.chunks.get(index / Self::CHUNK)?.get_or_init(fresh).get(index % Self::CHUNK)
    }
}

/// One allocation.
pub struct Region {
    number: usize,
    pages: Sparse<Mutex<Page>>,
    /// The reads so far, up to [`INPUT`], or else [`WRITTEN`].
    reads: AtomicU32,
}

/// After so many reads and no write, a hasty sieve records no more of them.
const INPUT: u32 = 256;
const WRITTEN: u32 = u32::MAX;

pub struct Sieve {
    regions: Sparse<OnceLock<Box<Region>>>,
    next_ticket: AtomicU64,
    search: Search,
    contested: Mutex<Pages>,
    is_contested: AtomicBool,
    /// What must be done instead.
    failure: OnceLock<Search>,
}

impl Sieve {
    pub fn new(regions: usize, search: Search) -> Sieve {
        let regions = Sparse::new(regions);
        Sieve {
            regions,
            next_ticket: 0.into(),
            search,
            contested: Mutex::default(),
            is_contested: false.into(),
            failure: OnceLock::new(),
        }
    }

    /// Whether the rest of the run is of no use.
    #[inline]
    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// None if the run so far has settled it.
    pub fn next_search(&self) -> Option<Search> {
        let contested = self.contested.lock().unwrap_or_else(PoisonError::into_inner);
        self.failure
            .get()
            .cloned()
            .or_else(|| (!contested.is_empty()).then(|| Search::Beside(contested.clone().into())))
    }

    #[inline]
    pub fn is_contested(&self) -> bool {
        self.has_failed() || self.is_contested.load(Relaxed)
    }

    #[cold]
    pub fn give_up(&self) {
        self.failure.get_or_init(|| Search::History);
    }

    #[cold]
    pub fn contest(&self, page: (usize, usize)) {
        self.is_contested.store(true, Relaxed);
        match &self.search {
            Search::Beside(recorded) if recorded.contains(&page) => {}
            Search::Beside(_) => self.give_up(),
            _ => drop(self.contested.lock().unwrap_or_else(PoisonError::into_inner).insert(page)),
        }
    }

    #[inline]
    pub fn has_history(&self) -> bool {
        matches!(self.search, Search::Beside(_))
    }

    /// Whether an access to these bytes goes in the history.
    pub fn is_recorded(&self, region: usize, bytes: Range<usize>) -> bool {
        let Search::Beside(recorded) = &self.search else { return false };
        let pages = (region, bytes.start / PAGE_BYTES)..(region, bytes.end.div_ceil(PAGE_BYTES));
        recorded.range(pages).next().is_some()
    }

    /// Whether it has given out half of its tickets. At the last it gives up.
    pub fn is_worn(&self) -> bool {
        self.next_ticket.load(Relaxed) > u64::from(TICKETS / 2)
    }

    /// A region, unless this use of it need not be recorded.
    #[inline]
    pub fn region(&self, number: usize, how: Use, bytes: impl FnOnce() -> usize) -> Option<&Region> {
        let fresh = || Box::new(Region { number, pages: Sparse::new(bytes().div_ceil(PAGE_BYTES)), reads: 0.into() });
        let region = self.regions.get(number)?.get_or_init(fresh);
        if !matches!(self.search, Search::Hasty) || region.reads.load(Relaxed) == WRITTEN {
            return Some(region);
        }
        if how == Use::Read {
            let count = region.reads.fetch_update(Relaxed, Relaxed, |reads| (reads < INPUT).then(|| reads + 1));
            return (count != Err(INPUT)).then_some(region);
        }
        if region.reads.swap(WRITTEN, Relaxed) == INPUT {
            self.failure.get_or_init(|| Search::Careful);
        }
        Some(region)
    }

    /// Records accesses, each of some bytes by a member. Before any thread writes a page, `save` gets its offset.
    #[inline(always)]
    pub fn claim(
        &self,
        region: &Region,
        team: &mut Team,
        how: Use,
        accesses: impl IntoIterator<Item = (Range<usize>, u32)>,
        mut save: impl FnMut(usize),
    ) {
        if team.tickets.is_empty() {
            self.issue_tickets(team);
        }
        let mut held: Option<(usize, MutexGuard<Page>)> = None;
        for (mut bytes, member) in accesses {
            while !bytes.is_empty() {
                let base = bytes.start - bytes.start % PAGE_BYTES;
                held.take_if(|(known, _)| *known != base);
                let (_, page) = match &mut held {
                    Some(held) => held,
                    None => {
                        // Beyond the last page, the access faults.
                        let Some(page) = region.pages.get(base / PAGE_BYTES) else { break };
                        let mut page = page.lock().unwrap_or_else(PoisonError::into_inner);
                        if how != Use::Read && !std::mem::replace(&mut page.is_written, true) {
                            save(base);
                        }
                        held.insert((base, page))
                    }
                };
                let end = bytes.end.min(base + PAGE_BYTES);
                if page.claim(bytes.start - base..end - base, team, member, how).is_none()
                    && !std::mem::replace(&mut page.is_contested, true)
                {
                    self.contest((region.number, base / PAGE_BYTES));
                }
                bytes.start = end;
            }
        }
    }

    /// As [`claim`](Self::claim), for many accesses of one size, each at an offset.
    #[inline(always)]
    pub fn claim_each(
        &self,
        region: &Region,
        team: &mut Team,
        how: Use,
        size: usize,
        accesses: impl Iterator<Item = (usize, u32)>,
    ) {
        if team.tickets.is_empty() {
            self.issue_tickets(team);
        }
        let mut accesses = accesses.peekable();
        while let Some(&(offset, member)) = accesses.peek() {
            let number = offset / PAGE_BYTES;
            let page = region.pages.get(number).map(|page| page.lock().unwrap_or_else(PoisonError::into_inner));
            if !page.is_some_and(|mut page| page.claim_quickly(number * PAGE_BYTES, size, &mut accesses, team, how)) {
                self.claim(region, team, how, [(offset..offset + size, member)], drop);
                accesses.next();
            }
        }
    }

    fn issue_tickets(&self, team: &mut Team) {
        let mut first = self.next_ticket.fetch_add(team.members.into(), Relaxed);
        if first + u64::from(team.members) > TICKETS.into() {
            self.give_up();
            first = 0;
        }
        team.tickets = first as u32..first as u32 + team.members;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Clone, Debug)]
    struct Access {
        team: usize,
        member: u32,
        follows_barrier: bool,
        how: Use,
        bytes: Range<usize>,
    }

    fn next_search(accesses: &[Access], search: Search) -> Option<Search> {
        let sieve = Sieve::new(1, search);
        let mut teams = [Team::new(2), Team::new(2)];
        for access in accesses {
            if access.follows_barrier {
                teams[access.team].pass_barrier();
            }
            if let Some(region) = sieve.region(0, access.how, || 2 * PAGE_BYTES) {
                let one = [(access.bytes.start, access.member)].into_iter();
                sieve.claim_each(region, &mut teams[access.team], access.how, access.bytes.len(), one);
            }
        }
        sieve.next_search()
    }

    fn has_race(accesses: &[Access]) -> bool {
        let pairs = (0..accesses.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        pairs.into_iter().any(|(earlier, later)| {
            let (a, b) = (&accesses[earlier], &accesses[later]);
            let has_barrier = accesses[earlier + 1..=later].iter().any(|it| it.team == a.team && it.follows_barrier);
            let is_ordered = a.team == b.team && (a.member == b.member || has_barrier);
            let meet = a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end;
            meet && !is_ordered && (a.how != b.how || a.how == Use::Write)
        })
    }

    fn accesses(uses: Vec<Use>) -> impl Strategy<Value = Vec<Access>> {
        let place = (PAGE_BYTES - 6..PAGE_BYTES + 6, prop::sample::select(vec![1, 2, 4, 8]));
        let access = (0..2usize, 0..2u32, any::<bool>(), prop::sample::select(uses), place).prop_map(
            |(team, member, follows_barrier, how, (start, size))| Access {
                team,
                member,
                follows_barrier,
                how,
                bytes: start..start + size,
            },
        );
        prop::collection::vec(access, 2..7)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_race_passes(accesses in accesses(vec![Use::Read, Use::Write, Use::Atomic])) {
            prop_assert!(next_search(&accesses, Search::Careful).is_some() || !has_race(&accesses));
        }

        #[test]
        fn of_plain_accesses_only_races_are_doubted(accesses in accesses(vec![Use::Read, Use::Write])) {
            prop_assert_eq!(next_search(&accesses, Search::Careful).is_some(), has_race(&accesses));
        }
    }

    #[test]
    fn a_write_after_unrecorded_reads_is_doubted() {
        let access = |how| Access { team: 0, member: 0, follows_barrier: false, how, bytes: 0..4 };
        let accesses = [vec![access(Use::Read); 1000], vec![access(Use::Write)]].concat();
        assert_eq!(next_search(&accesses, Search::Hasty), Some(Search::Careful));
        assert_eq!(next_search(&accesses, Search::Careful), None);
    }

    #[test]
    fn a_history_must_cover_every_contested_page() {
        let bytes = PAGE_BYTES..PAGE_BYTES + 4;
        let race = [0, 1].map(|team| Access {
            team,
            member: 0,
            follows_barrier: false,
            how: Use::Write,
            bytes: bytes.clone(),
        });
        let beside = |page| Search::Beside(Pages::from([(0, page)]).into());
        assert_eq!(next_search(&race, Search::Hasty), Some(beside(1)));
        assert_eq!(next_search(&race, beside(1)), None);
        assert_eq!(next_search(&race, beside(0)), Some(Search::History));
    }
}
