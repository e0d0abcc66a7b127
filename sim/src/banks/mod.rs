//! The LDS bank model: a pure function of the chip, the kind of access, the lane mask and the addresses.
//!
//! An access runs in phases, each of which serves a fixed group of lanes. A phase takes as many cycles as its busiest
//! bank has requests, and at least one. Lanes that name one dword share a request, except in an atomic.
//! [`Access::cost`] counts, and [`Access::phases`] gives the same as a picture. [`tile`] searches for layouts.

mod mnemonic;
mod shape;
#[cfg(test)]
mod tests;
pub mod tile;

use std::ops::AddAssign;

use gcnsim_isa::{Processor, WAVE_LANES};
use gcnsim_launch::host::vectorised;
use serde::Serialize;

pub use self::mnemonic::lds_op;
pub use self::shape::{Kind, Shape};
pub use crate::host::lanes::lanes_of;

/// The largest LDS of any chip.
const LDS_BYTES: u32 = 160 << 10;
/// That of most. Addresses below it take quicker paths.
const USUAL_BYTES: u32 = 64 << 10;
const BANK_BYTES: u32 = 4;
const MAX_BANKS: usize = 64;

/// The lanes that a wide read serves together, in the first half of a wavefront.
const WIDE_READ_PHASES: [u64; 4] = [0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000];
const WIDE_READ_PHASES_OF_64_BANKS: [u64; 2] = [0x0ff0_f00f, 0xf00f_0ff0];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Banks {
    Sixteen = 16,
    ThirtyTwo = 32,
    SixtyFour = 64,
}

impl Banks {
    pub fn of(processor: Processor) -> Banks {
        Banks::with_count(processor.lds.banks).unwrap_or(Banks::ThirtyTwo)
    }

    pub fn with_count(count: u32) -> Option<Banks> {
        [Banks::Sixteen, Banks::ThirtyTwo, Banks::SixtyFour].into_iter().find(|banks| banks.count() == count)
    }

    /// Those that an access sees. Only plain reads of a power of two of bytes tell 64 apart.
    #[inline(always)]
    pub fn serving(self, shape: Shape) -> Banks {
        let is_plain_read = shape.kind == Kind::Read && shape.parts == 1 && shape.bytes.is_power_of_two();
        if self == Banks::SixtyFour && !is_plain_read { Banks::ThirtyTwo } else { self }
    }

    pub fn count(self) -> u32 {
        self as u32
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    /// Cycles of the banks for one wavefront.
    pub cycles: u32,
    /// Those beyond one for each phase.
    pub conflict_cycles: u32,
    /// The cycles of the slowest phase; 1 means no conflict.
    pub degree: u32,
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Cost) {
        self.cycles += other.cycles;
        self.conflict_cycles += other.conflict_cycles;
        self.degree = self.degree.max(other.degree);
    }
}

/// One element for each active lane. A `read2` or `write2` is two of these in turn.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    pub banks: Banks,
    pub shape: Shape,
    pub exec: u64,
    /// In bytes, with the instruction's offset added. A lane beyond any LDS asks for nothing.
    pub addresses: &'a [u32; WAVE_LANES],
}

/// One cycle of one bank.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// Of the dword, in bytes.
    pub address: u32,
    pub lanes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phase {
    /// The lanes that it serves, active or not.
    pub lanes: u64,
    /// What each bank is asked for.
    pub banks: Vec<Vec<Request>>,
}

impl Phase {
    pub fn cycles(&self) -> u32 {
        self.banks.iter().map(Vec::len).fold(1, usize::max) as u32
    }
}

impl Access<'_> {
    pub fn cost(&self) -> Cost {
        let mut cost = Cost::default();
        for lanes in self.phase_lanes() {
            let cycles = self.busiest_bank(lanes).max(1);
            cost += Cost { cycles, conflict_cycles: cycles - 1, degree: cycles };
        }
        cost
    }

    /// That of the first active lane.
    #[inline]
    pub fn first_address(&self) -> Option<u32> {
        self.addresses.get(self.exec.trailing_zeros() as usize).copied()
    }

    pub fn phases(&self) -> Vec<Phase> {
        let phase = |lanes| {
            let mut banks = vec![Vec::<Request>::new(); self.bank_count() as usize];
            self.for_each_dword(lanes, |lane, dword| {
                let bank = &mut banks[(dword % self.bank_count()) as usize];
                let address = dword * BANK_BYTES;
                match bank.iter_mut().find(|request| request.address == address && self.shape.kind != Kind::Atomic) {
                    Some(shared) => shared.lanes |= 1 << lane,
                    None => bank.push(Request { address, lanes: 1 << lane }),
                }
            });
            Phase { lanes, banks }
        };
        self.phase_lanes().map(phase).collect()
    }

    #[inline(always)]
    fn bank_count(&self) -> u32 {
        self.banks.serving(self.shape).count()
    }

    /// A phase has as many lanes as could fill the banks once.
    fn phase_lanes(&self) -> impl Iterator<Item = u64> {
        let width = self.bank_count() / self.shape.slot_dwords();
        let is_wide_read = self.shape.kind == Kind::Read && self.shape.bytes > 8;
        (0..WAVE_LANES as u32 / width).map(move |phase| match (is_wide_read, width) {
            (true, 8) => WIDE_READ_PHASES[phase as usize % 4] << (phase / 4 * 32),
            (true, 16) => WIDE_READ_PHASES_OF_64_BANKS[phase as usize % 2] << (phase / 2 * 32),
            _ => (u64::MAX >> (64 - width)) << (phase * width),
        })
    }

    #[inline(always)]
    fn for_each_dword(&self, lanes: u64, mut visit: impl FnMut(usize, u32)) {
        let storing = if self.shape.kind == Kind::Crossbar { 0 } else { self.exec };
        // The usual phase: half a wavefront, with one whole dword for each lane.
        let first = lanes.trailing_zeros() as usize;
        if self.shape.bytes == BANK_BYTES
            && lanes & storing == u64::from(u32::MAX) << first
            && let Some(half) = self.addresses[first..].first_chunk::<{ WAVE_LANES / 2 }>()
            && half.iter().fold(0, |bits, address| bits | address) & !(USUAL_BYTES - BANK_BYTES) == 0
        {
            return (first..).zip(half).for_each(|(lane, address)| visit(lane, address / BANK_BYTES));
        }
        for lane in lanes_of(lanes & storing) {
            let address = self.addresses[lane];
            if address <= LDS_BYTES - self.shape.bytes {
                for dword in address / BANK_BYTES..(address + self.shape.bytes).div_ceil(BANK_BYTES) {
                    visit(lane, dword);
                }
            }
        }
    }

    fn busiest_bank(&self, lanes: u64) -> u32 {
        let mut requests = [0u8; MAX_BANKS];
        let mask = self.bank_count() - 1;
        // Dwords that only ascend are all different.
        let mut next = 0;
        let mut ascends = true;
        let mut bits = 0;
        self.for_each_dword(lanes, |_, dword| {
            requests[(dword & mask) as usize % MAX_BANKS] += 1;
            ascends &= dword >= next;
            next = dword + 1;
            bits |= dword;
        });
        if !ascends && self.shape.kind != Kind::Atomic {
            const BYTES_PER_WORD: usize = (BANK_BYTES * u32::BITS) as usize;
            requests = match bits < USUAL_BYTES / BANK_BYTES {
                true => self.distinct_dwords(lanes, &mut [0; USUAL_BYTES as usize / BYTES_PER_WORD]),
                false => self.distinct_dwords(lanes, &mut [0; LDS_BYTES as usize / BYTES_PER_WORD]),
            };
        }
        requests.into_iter().fold(0, u8::max).into()
    }

    /// Of each bank. `seen` has a bit for each dword.
    #[inline(always)]
    fn distinct_dwords(&self, lanes: u64, seen: &mut [u32]) -> [u8; MAX_BANKS] {
        let mut requests = [0u8; MAX_BANKS];
        let mask = self.bank_count() - 1;
        self.for_each_dword(lanes, |_, dword| {
            let word = &mut seen[(dword / u32::BITS) as usize];
            let bit = 1 << (dword % u32::BITS);
            requests[(dword & mask) as usize % MAX_BANKS] += u8::from(*word & bit == 0);
            *word |= bit;
        });
        requests
    }
}

/// Remembers the costs of recent patterns. Moving every address by the same number of dwords only rotates the banks,
/// so most accesses of a kernel repeat a few patterns, and one comparison of the lanes replaces the count.
#[derive(Clone, Debug)]
pub(crate) struct Memo([Option<Box<Pattern>>; 1 << MEMO_BITS]);

const MEMO_BITS: u32 = 8;

#[derive(Clone, Debug)]
#[repr(C, align(64))]
struct Pattern {
    /// From the dword of the first active lane.
    offsets: [u32; WAVE_LANES],
    key: (Banks, Kind, u32, u64),
    cost: Cost,
}

impl Default for Memo {
    fn default() -> Self {
        Memo([const { None }; _])
    }
}

impl Memo {
    /// The active lanes must be inside the LDS, whose end a move would otherwise cut other lanes off at.
    pub fn cost(&mut self, access: &Access) -> Cost {
        vectorised(
            #[inline(always)]
            || self.look_up(access),
        )
    }

    #[inline(always)]
    fn look_up(&mut self, access: &Access) -> Cost {
        let Access { banks, shape, exec, addresses } = *access;
        let origin = access.first_address().unwrap_or(0) & !(BANK_BYTES - 1);
        let offset = |lane: usize| addresses[lane].wrapping_sub(origin);
        let key = (banks.serving(shape), shape.kind, shape.bytes, exec);
        let seed = exec ^ u64::from(shape.bytes + shape.kind as u32 * 32);
        let samples =
            [1, 2, 4, 8, 16, 63].into_iter().fold(seed, |hash, lane| hash.rotate_left(11) ^ u64::from(offset(lane)));
        let slot = &mut self.0[(samples.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - MEMO_BITS)) as usize];
        let differs =
            |known: &Pattern| (0..WAVE_LANES).fold(0, |bits, lane| bits | (known.offsets[lane] ^ offset(lane))) != 0;
        match slot {
            Some(known) if known.key == key && !differs(known) => known.cost,
            _ => Memo::learn(slot, Pattern { offsets: std::array::from_fn(offset), key, cost: access.cost() }),
        }
    }

    fn learn(slot: &mut Option<Box<Pattern>>, pattern: Pattern) -> Cost {
        let cost = pattern.cost;
        match slot {
            Some(known) => **known = pattern,
            None => *slot = Some(Box::new(pattern)),
        }
        cost
    }
}
