//! Which parts of a wavefront's registers hold a value that nothing wrote, and where each came from.

use crate::checks::facts::RegisterSet;
use crate::numbering::{FIRST_VGPR, REGISTERS};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Source {
    /// It is still where the wavefront found it.
    #[default]
    Unread,
    Register(u16),
    Lds {
        address: u32,
        lane: u8,
    },
    Private,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Taint {
    /// Of a VGPR the lanes, of any other register the bits.
    pub bits: u64,
    /// The instruction that read `source`.
    pub pc: u32,
    pub source: Source,
    /// Only some bytes of each lane, which an instruction that picks bytes may leave behind.
    pub is_partial: bool,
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
        Taint { is_partial: false, ..self.with(if self.bits == 0 { 0 } else { bits }) }
    }

    #[inline]
    pub fn or(self, other: Taint) -> Taint {
        if self.bits == 0 { other } else { self.with(self.bits | other.bits) }
    }
}

/// Starting a wavefront touches only the two sets.
pub(super) struct Registers {
    tainted: RegisterSet,
    /// Those whose entry in `table` counts. Any other that is tainted has never been written.
    listed: RegisterSet,
    table: Box<[Taint; REGISTERS]>,
    /// For each dword of private memory up to the last one written.
    pub scratch: Vec<Taint>,
}

impl Default for Registers {
    fn default() -> Self {
        let table = Box::new([Taint::default(); REGISTERS]);
        Registers { tainted: RegisterSet::default(), listed: RegisterSet::default(), table, scratch: Vec::new() }
    }
}

pub(super) const DWORD: u64 = u32::MAX as u64;

impl Registers {
    pub fn reset(&mut self, unset: RegisterSet) {
        (self.tainted, self.listed) = (unset, RegisterSet::default());
        self.scratch.clear();
    }

    #[inline]
    pub fn tainted(&self) -> &RegisterSet {
        &self.tainted
    }

    #[inline]
    fn get(&self, number: u16) -> Taint {
        match (self.tainted.has(number), self.listed.has(number)) {
            (false, _) => Taint::default(),
            (true, true) => self.table[usize::from(number) % REGISTERS],
            (true, false) => Taint::default().with(if number >= FIRST_VGPR { u64::MAX } else { DWORD }),
        }
    }

    /// As the instruction at `pc` reads it.
    #[inline]
    pub fn read(&self, number: u16, pc: u32) -> Taint {
        let taint = self.get(number);
        if taint.source == Source::Unread { Taint { pc, source: Source::Register(number), ..taint } } else { taint }
    }

    /// A pair of scalar registers as 64 bits.
    pub fn read_pair(&self, number: u16, pc: u32) -> Taint {
        let high = self.read(number + 1, pc);
        self.read(number, pc).or(high.with(high.bits << 32))
    }

    /// Changes only `lanes` of a VGPR.
    #[inline]
    pub fn write(&mut self, number: u16, lanes: u64, taint: Taint) {
        let taint = match number >= FIRST_VGPR {
            true if lanes == u64::MAX => taint,
            true => taint.within(lanes).or(self.get(number).within(!lanes)),
            false => taint.within(DWORD),
        };
        self.tainted.set(number, taint.bits != 0);
        if taint.bits != 0 {
            self.listed.set(number, true);
            self.table[usize::from(number) % REGISTERS] = taint;
        }
    }

    pub fn write_pair(&mut self, number: u16, taint: Taint) {
        self.write(number, 0, taint);
        self.write(number + 1, 0, taint.with(taint.bits >> 32));
    }
}
