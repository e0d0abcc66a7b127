//! Which parts of a wavefront's registers hold a value that nothing wrote, and where each came from.

use rustc_hash::FxHashMap;

use crate::checks::facts::RegisterSet;
use crate::state::numbering::{FIRST_VGPR, REGISTERS};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    Register(u16),
    Lds {
        address: u32,
        lane: u8,
    },
    #[default]
    Private,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Taint {
    /// Of a VGPR the lanes, of any other register the bits.
    pub bits: u64,
    /// The instruction that read `source`.
    pub pc: u32,
    pub source: Origin,
    /// A bit for each byte that was written after all, in some lane. An instruction may pick just those.
    pub set_bytes: u8,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    /// It has only been moved.
    #[default]
    Copied,
    /// As that, from where a struct would have padding. Storing it is no fault.
    Padding,
    Computed,
}

impl Taint {
    #[inline]
    pub fn with(self, bits: u64) -> Taint {
        Taint { bits, ..self }
    }

    #[inline]
    pub fn within(self, bits: u64) -> Taint {
        self.with(self.bits & bits)
    }

    /// All of `bits` if it has any at all.
    #[inline]
    pub fn spread(self, bits: u64) -> Taint {
        Taint { set_bytes: 0, ..self.with(if self.bits == 0 { 0 } else { bits }) }
    }

    pub fn is_partial(self) -> bool {
        self.set_bytes != 0
    }

    /// What a result gets that is made of just these bytes: nothing, unless none of them was written.
    pub fn picking(self, bytes: u8) -> Taint {
        if self.set_bytes & bytes == 0 && bytes != 0 { Taint { set_bytes: 0, ..self } } else { Taint::default() }
    }

    pub fn computed(self) -> Taint {
        Taint { set_bytes: 0, form: Form::Computed, ..self }
    }

    #[inline]
    pub fn or(self, other: Taint) -> Taint {
        if self.bits == 0 { other } else { self.with(self.bits | other.bits) }
    }
}

/// The part of a register that has never been written stays apart, so that it does not lend its origin to a value.
#[derive(Clone, Copy, Default)]
struct Entry {
    value: Taint,
    unwritten: u64,
}

/// A dword of private memory.
#[derive(Clone, Copy)]
pub(super) struct PrivateDword {
    pub value: Taint,
    /// For each byte, the lanes that have never written it.
    pub unwritten: [u64; 4],
}

/// Starting a wavefront touches only the two sets.
pub(super) struct Registers {
    tainted: RegisterSet,
    /// Those whose entry in `table` counts. Any other that is tainted has never been written.
    listed: RegisterSet,
    table: Box<[Entry; REGISTERS]>,
    /// Up to the last one written.
    pub scratch: Vec<PrivateDword>,
    /// By VGPR and lane: the scalars spilled there with only some bits set, as a lane mask may have.
    spills: FxHashMap<(u16, u8), Taint>,
    /// The lanes that have held one.
    spill_lanes: u64,
}

impl Default for Registers {
    fn default() -> Self {
        let table = Box::new([Entry::default(); REGISTERS]);
        Registers {
            tainted: RegisterSet::default(),
            listed: RegisterSet::default(),
            table,
            scratch: Vec::new(),
            spills: FxHashMap::default(),
            spill_lanes: 0,
        }
    }
}

pub(super) const DWORD: u64 = u32::MAX as u64;

impl Registers {
    pub fn reset(&mut self, unset: RegisterSet) {
        self.tainted = unset;
        self.listed = RegisterSet::default();
        self.scratch.clear();
        self.spills.clear();
        self.spill_lanes = 0;
    }

    #[inline]
    pub fn tainted(&self) -> &RegisterSet {
        &self.tainted
    }

    #[inline]
    fn get(&self, number: u16) -> Entry {
        match (self.tainted.has(number), self.listed.has(number)) {
            (false, _) => Entry::default(),
            (true, true) => self.table[usize::from(number)],
            (true, false) => {
                Entry { value: Taint::default(), unwritten: if number >= FIRST_VGPR { u64::MAX } else { DWORD } }
            }
        }
    }

    /// All of a scalar register, or these lanes of a vector one.
    #[inline(always)]
    pub fn is_set(&self, number: u16, lanes: u64) -> bool {
        let entry = &self.table[usize::from(number)];
        let unset = if self.listed.has(number) { entry.value.bits | entry.unwritten } else { u64::MAX };
        !self.tainted.has(number) || (number >= FIRST_VGPR && unset & lanes == 0)
    }

    /// Makes [`is_set`](Self::is_set) hold.
    #[inline(always)]
    pub fn settle(&mut self, number: u16, lanes: u64) {
        if number < FIRST_VGPR || lanes == u64::MAX {
            self.tainted.set(number, false);
        } else if !self.is_set(number, lanes) {
            self.write(number, lanes, Taint::default());
        }
    }

    /// As the instruction at `pc` reads it.
    #[inline]
    pub fn read(&self, number: u16, pc: u32) -> Taint {
        self.read_lanes(number, u64::MAX, pc)
    }

    #[inline]
    pub fn read_lanes(&self, number: u16, lanes: u64, pc: u32) -> Taint {
        let Entry { value, unwritten } = self.get(number);
        value.within(lanes).or(Taint {
            bits: unwritten & lanes,
            pc,
            source: Origin::Register(number),
            ..Taint::default()
        })
    }

    /// A pair of scalar registers as 64 bits.
    pub fn read_pair(&self, number: u16, pc: u32) -> Taint {
        let high = self.read(number + 1, pc);
        self.read(number, pc).or(high.with(high.bits << 32))
    }

    /// Changes only `lanes` of a VGPR.
    #[inline]
    pub fn write(&mut self, number: u16, lanes: u64, taint: Taint) {
        let entry = if number < FIRST_VGPR {
            Entry { value: taint.within(DWORD), unwritten: 0 }
        } else if lanes == u64::MAX {
            Entry { value: taint, unwritten: 0 }
        } else {
            let old = self.get(number);
            Entry { value: taint.within(lanes).or(old.value.within(!lanes)), unwritten: old.unwritten & !lanes }
        };
        let is_tainted = (entry.value.bits | entry.unwritten) != 0;
        self.tainted.set(number, is_tainted);
        if is_tainted {
            self.listed.set(number, true);
            self.table[usize::from(number)] = entry;
        }
    }

    /// Puts the bits of a scalar in one lane of a VGPR.
    pub fn spill(&mut self, number: u16, lane: u8, scalar: Taint) {
        self.write(number, 1 << lane, scalar.spread(1 << lane));
        if scalar.bits == 0 || scalar.bits == DWORD {
            self.spills.remove(&(number, lane));
        } else {
            self.spills.insert((number, lane), scalar);
            self.spill_lanes |= 1 << lane;
        }
    }

    /// The bits of a scalar that comes from one lane of a VGPR.
    pub fn reload(&self, number: u16, lane: u8, pc: u32) -> Taint {
        let taint = self.read_lanes(number, 1 << lane, pc);
        if taint.bits == 0 || taint.is_partial() {
            Taint::default()
        } else if (self.spill_lanes >> lane) & 1 != 0 {
            // Without an entry it may be a copy of a spill, whose idle bits must do no harm.
            self.spills.get(&(number, lane)).copied().unwrap_or_default()
        } else {
            taint.spread(DWORD)
        }
    }

    pub fn write_pair(&mut self, number: u16, taint: Taint) {
        self.write(number, 0, taint);
        self.write(number + 1, 0, taint.with(taint.bits >> 32));
    }
}
