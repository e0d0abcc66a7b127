//! Collects what the checks see: one finding for each kind and pair of instructions, with a count.

use std::collections::{BTreeMap, BTreeSet};

use gcnsim_launch::services::{HEAP_NAME, offset_in_heap};
use gcnsim_launch::{Buffer, BufferId, Finding, FindingKind, Site};
use gcnsim_object::address_map::SLOT_BYTES;

use crate::engine::launch::Launch;
use crate::state::observer::Space;

/// A [`Site`] before its names are looked up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub role: &'static str,
    pub pc: u32,
    pub group: u32,
    pub wave: u32,
    pub step: Option<u64>,
    pub lane: Option<u32>,
    pub address: Option<Address>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Address {
    Lds(u32),
    Global(u64),
}

impl Address {
    /// None in a memory that has no variables to name.
    pub fn of(space: Space, address: u64) -> Option<Address> {
        match space {
            Space::Lds => Some(Address::Lds(address as u32)),
            Space::Global | Space::Scalar => Some(Address::Global(address)),
            Space::Gds | Space::Scratch => None,
        }
    }
}

impl Spot {
    /// An earlier instruction of the same wavefront.
    pub fn at(self, pc: u32) -> Self {
        Spot { pc, step: None, ..self }
    }

    pub fn in_lane(self, lane: usize) -> Self {
        Spot { lane: Some(lane as u32), ..self }
    }

    pub fn touching(self, address: Address) -> Self {
        Spot { address: Some(address), ..self }
    }
}

struct Entry {
    /// The workgroup, then the order of discovery, which is the same at any thread count.
    order: (u32, usize),
    message: String,
    spots: Vec<Spot>,
    count: u64,
}

#[derive(Default)]
pub(super) struct Findings {
    entries: BTreeMap<(FindingKind, u32, u32), Entry>,
    wanted: Vec<FindingKind>,
    /// All reports so far, repeats included.
    reports: usize,
    pinned: usize,
    /// The reads that have been seen to give a compare-and-swap its first guess. Their races are none.
    pub seeds: BTreeSet<u32>,
}

impl Findings {
    pub fn new(wanted: &[FindingKind]) -> Self {
        Findings { wanted: wanted.into(), ..Findings::default() }
    }

    /// The first and the last of `spots` are the pair.
    #[cold]
    pub fn report(&mut self, kind: FindingKind, spots: &[Spot], message: impl FnOnce() -> String) {
        let (Some(first), Some(last), true) = (spots.first(), spots.last(), self.wanted.contains(&kind)) else {
            return;
        };
        self.reports += 1;
        let key = (kind, first.pc.min(last.pc), first.pc.max(last.pc));
        let order = (first.group, self.reports);
        match self.entries.get_mut(&key) {
            Some(known) if known.order < order => known.count += 1,
            _ => self.add(key, Entry { order, message: message(), spots: spots.into(), count: 1 }),
        }
    }

    fn add(&mut self, key: (FindingKind, u32, u32), mut entry: Entry) {
        if let Some(known) = self.entries.remove(&key) {
            let count = known.count + entry.count;
            entry = Entry { count, ..std::cmp::min_by_key(known, entry, |entry| entry.order) };
        }
        self.entries.insert(key, entry);
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Numbers the new entries, ahead of all later reports, so that none of those replaces them. Gives the count of all.
    #[inline]
    pub fn pin(&mut self) -> usize {
        if self.pinned < self.entries.len() {
            let mut entries: Vec<_> = self.entries.values_mut().collect();
            entries.sort_by_key(|entry| entry.order);
            entries.iter_mut().zip(0..).for_each(|(entry, number)| entry.order = (0, number));
            self.pinned = entries.len();
        }
        self.pinned
    }

    pub fn merge(&mut self, other: Findings) {
        self.seeds.extend(other.seeds);
        other.entries.into_iter().for_each(|(key, entry)| self.add(key, entry));
    }

    pub fn resolve(&self, launch: &Launch, buffers: &[Buffer]) -> Vec<Finding> {
        self.resolve_in_order(launch, buffers).into_iter().map(|(_, finding)| finding).collect()
    }

    /// A read that races may also come before the write it was meant to see. That is one bug, and the race names it.
    pub fn resolve_in_order(&self, launch: &Launch, buffers: &[Buffer]) -> Vec<(usize, Finding)> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.retain(|((kind, a, b), _)| {
            let is_race = matches!(kind, FindingKind::LdsRace | FindingKind::GlobalRace);
            !(is_race && (self.seeds.contains(a) || self.seeds.contains(b)))
        });
        let lds_races = entries.iter().filter(|((kind, ..), _)| *kind == FindingKind::LdsRace);
        let racing: BTreeSet<u32> = lds_races.flat_map(|&(&(_, a, b), _)| [a, b]).collect();
        entries.retain(|((kind, ..), entry)| {
            *kind != FindingKind::LdsUninitialized || !racing.contains(&entry.spots[0].pc)
        });
        entries.sort_by_key(|(_, entry)| entry.order);
        let finding = |(&(kind, ..), entry): (&(FindingKind, u32, u32), &Entry)| {
            let sites = entry.spots.iter().map(|spot| site(spot, launch, buffers)).collect();
            (entry.order.1, Finding { count: entry.count, ..Finding::new(kind, &entry.message, sites) })
        };
        entries.into_iter().map(finding).collect()
    }
}

fn site(spot: &Spot, launch: &Launch, buffers: &[Buffer]) -> Site {
    let (variable, offset) = spot.address.map(|address| name(address, launch, buffers)).unzip();
    let place = launch.program().site(spot.role, spot.pc.into(), spot.group, spot.wave);
    Site { step: spot.step, lane: spot.lane, variable, offset, ..place }
}

/// The variable or buffer at an address, and the offset in it.
fn name(address: Address, launch: &Launch, buffers: &[Buffer]) -> (String, u64) {
    match address {
        Address::Lds(address) => {
            let regions = &launch.prepared().lds_regions;
            let inside =
                regions.iter().find(|region| address.checked_sub(region.offset).is_some_and(|at| at < region.size));
            // What lies past the end has most likely overrun the last variable.
            let is_past_end = (launch.prepared().lds_bytes..1 << 31).contains(&address);
            let holder = if is_past_end { regions.iter().max_by_key(|region| region.offset) } else { inside };
            holder.map_or(("LDS".into(), address.into()), |region| {
                (region.name.clone(), (address - region.offset).into())
            })
        }
        Address::Global(address) if let Some(offset) = offset_in_heap(address) => (HEAP_NAME.into(), offset),
        Address::Global(address) => {
            let object = launch.program().object();
            let offset = address % SLOT_BYTES;
            let symbol = if address - offset == object.base { object.symbol_at(offset) } else { None };
            let buffer = BufferId::at(address).and_then(|(id, _)| Some((buffers.get(id.0)?.name.clone(), offset)));
            buffer
                .or(symbol.map(|symbol| (symbol.name.clone(), offset - symbol.address)))
                .unwrap_or(("memory".into(), address))
        }
    }
}
