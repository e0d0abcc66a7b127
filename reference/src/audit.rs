//! Which instructions have accessed each word, for an audit of the promises about aliasing.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::contract::Roots;
use crate::memory::Home;
use crate::value::{Place, Tag};

/// Whose memory it is: for LDS also the workgroup, and for an alloca also the wavefront and its tag.
pub type Owner = (Home, u32, usize, Tag);

/// The latest access to a word by one instruction.
#[derive(Clone, Default)]
pub struct Visit {
    pub place: Place,
    pub writes: bool,
    /// It goes through a pointer to constant memory.
    pub is_constant: bool,
    /// For each call under way that has `noalias` parameters, those of them that the pointer is based on.
    pub noalias: SmallVec<[(u64, Roots); 1]>,
    /// A bit for each byte of the word.
    pub bytes: u8,
    pub time: u64,
}

#[derive(Default)]
pub struct Audit {
    words: FxHashMap<(Owner, usize), Vec<Visit>>,
    now: u64,
}

/// Each word that a range touches, with a bit for each of its bytes that is in the range.
fn words(range: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    (range.start / 4..range.end.div_ceil(4))
        .map(move |word| (word, (0..4).map(|byte| u8::from(range.contains(&(4 * word + byte))) << byte).sum()))
}

impl Audit {
    pub fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    /// Gives the earlier accesses to the same bytes, where one of the two writes.
    pub fn record(&mut self, owner: Owner, range: Range<usize>, visit: &Visit) -> Vec<Visit> {
        let time = self.tick();
        let mut met = Vec::new();
        for (word, bytes) in words(range) {
            let visits = self.words.entry((owner, word)).or_default();
            met.extend(visits.iter().filter(|it| it.bytes & bytes != 0 && (it.writes || visit.writes)).cloned());
            visits.retain(|it| (it.place, it.writes, it.bytes) != (visit.place, visit.writes, bytes));
            visits.push(Visit { bytes, time, ..visit.clone() });
        }
        met
    }

    /// Whether, of the accesses after a time, the first to each byte writes.
    pub fn is_written_first(&self, owner: Owner, range: Range<usize>, since: u64) -> bool {
        range.into_iter().all(|byte| {
            let mut visits = self.words.get(&(owner, byte / 4)).into_iter().flatten();
            visits.find(|it| it.time > since && (it.bytes >> (byte % 4)) & 1 != 0).is_some_and(|it| it.writes)
        })
    }
}
