//! What a check has found so far, and the reads that a later finding may have to name.

use std::collections::hash_map::Entry;

use gcnsim_launch::{Finding, FindingKind, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::Place;

/// Past so many distinct findings, only the known ones are counted.
const MAX_FINDINGS: usize = 1000;

/// What makes two findings one: the kind, and the instructions in either order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    kind: FindingKind,
    places: [Place; 2],
}

impl Key {
    pub fn new(kind: FindingKind, first: Place, second: Place) -> Key {
        Key { kind, places: [first.min(second), first.max(second)] }
    }

    pub fn at(kind: FindingKind, place: Place) -> Key {
        Key::new(kind, place, place)
    }
}

/// The first read of unset bytes by some instruction.
#[derive(Clone)]
pub struct Origin {
    pub site: Site,
    pub is_lds: bool,
}

#[derive(Default)]
pub struct Findings {
    found: Vec<(Key, Finding)>,
    positions: FxHashMap<Key, usize>,
    /// For a race that is none if its read seeds a compare-and-swap: that read.
    suspects: FxHashMap<Key, Place>,
    pub seeds: FxHashSet<Place>,
    pub origins: FxHashMap<Place, Origin>,
}

impl Findings {
    /// Counts a finding that is known. False if it is new, and there is room for it.
    pub fn repeat(&mut self, key: Key) -> bool {
        let known = self.positions.get(&key).map(|&position| self.found[position].1.count += 1);
        known.is_some() || self.found.len() >= MAX_FINDINGS
    }

    pub fn add(&mut self, key: Key, finding: Finding) {
        match self.positions.entry(key) {
            Entry::Occupied(known) => self.found[*known.get()].1.count += finding.count,
            Entry::Vacant(new) => {
                new.insert(self.found.len());
                self.found.push((key, finding));
            }
        }
    }

    pub fn add_suspect(&mut self, key: Key, finding: Finding, read: Place) {
        self.suspects.insert(key, read);
        self.add(key, finding);
    }

    pub fn merge(&mut self, other: Findings) {
        other.found.into_iter().for_each(|(key, finding)| self.add(key, finding));
        self.suspects.extend(other.suspects);
        self.seeds.extend(other.seeds);
    }

    /// In the order in which they were met. A read that races is told as the race alone, whatever it gave.
    pub fn into_list(mut self, ignored: &[FindingKind]) -> Vec<Finding> {
        use FindingKind::{GlobalRace, LdsRace, LdsUninitialized};
        self.found.retain(|(key, _)| !ignored.contains(&key.kind));
        self.found.retain(|(key, _)| self.suspects.get(key).is_none_or(|read| !self.seeds.contains(read)));
        let races = self.found.iter().filter(|(key, _)| matches!(key.kind, LdsRace | GlobalRace));
        let racing: FxHashSet<Place> = races.flat_map(|(key, _)| key.places).collect();
        self.found.retain(|(key, _)| key.kind != LdsUninitialized || !racing.contains(&key.places[0]));
        self.found.into_iter().map(|(_, finding)| finding).collect()
    }
}
