//! Data-parallel primitives: which lane each lane reads, and which lanes are written.

use gcnsim_isa::{Dpp, DppControl, DppControl::*, WAVE_LANES};

use crate::host::lanes::{Lanes, has_lane};
use crate::host::simd::{Portable, Simd};
use crate::semantics::Shuffled;

/// A source that is no lane.
const NONE: u8 = WAVE_LANES as u8;

#[derive(Clone, Copy, Debug)]
pub(in crate::semantics) struct Shuffle {
    sources: [u8; WAVE_LANES],
    enabled: u64,
    reads_zero: bool,
}

fn source(control: DppControl, lane: u8) -> Option<u8> {
    let row = lane & !15;
    let place = lane & 15;
    match control {
        QuadPerm(lanes) => Some(lane & !3 | (lanes >> (lane % 4 * 2)) & 3),
        RowShl(count) => (place + count < 16).then_some(lane + count),
        RowShr(count) => place.checked_sub(count).map(|place| row + place),
        RowRor(count) => Some(row + place.wrapping_sub(count) % 16),
        WaveShl => (lane < 63).then_some(lane + 1),
        WaveRol => Some((lane + 1) % 64),
        WaveShr => lane.checked_sub(1),
        WaveRor => Some((lane + 63) % 64),
        RowMirror => Some(lane ^ 15),
        RowHalfMirror => Some(lane ^ 7),
        RowBcast15 => row.checked_sub(1),
        RowBcast31 => (lane > 31).then_some(31),
        RowNewBcast(source) => Some(row + source),
    }
}

impl Shuffle {
    pub fn new(dpp: Dpp) -> Shuffle {
        let is_enabled =
            |&lane: &usize| has_lane(dpp.row_mask.into(), lane / 16) && has_lane(dpp.bank_mask.into(), lane / 4 % 4);
        Shuffle {
            sources: std::array::from_fn(|lane| source(dpp.control, lane as u8).unwrap_or(NONE)),
            enabled: (0..WAVE_LANES).filter(is_enabled).map(|lane| 1 << lane).sum(),
            reads_zero: dpp.bound_ctrl,
        }
    }

    /// Where the values of the lanes `from` go.
    pub fn follow(&self, from: u64, exec: u64) -> Shuffled {
        let marks = Lanes::from_fn(|lane| has_lane(from, lane).into());
        let (read, written) = self.apply::<Portable>(&marks, 0, exec);
        Shuffled { receivers: Portable::mask(|lane| read[lane] != 0), written }
    }

    /// What each lane reads, and the lanes that go on to execute. A lane whose source is missing or inactive reads `absent`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, values: &Lanes, absent: u32, exec: u64) -> (Lanes, u64) {
        let sources = Lanes::from_fn(|lane| self.sources[lane].into());
        let has_source = S::mask(|lane| exec.unbounded_shr(sources[lane]) & 1 != 0);
        let executing = exec & self.enabled & if self.reads_zero { exec } else { has_source };
        let mut read = Lanes::splat(absent);
        S::blend(&mut read, &S::permute(values, &sources), has_source);
        (read, executing)
    }
}
