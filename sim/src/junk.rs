//! What fresh registers, LDS and scratch hold: zeros, or junk that depends only on a seed and the place.

use crate::lanes::Lanes;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fill(pub Option<u64>);

/// The finaliser of SplitMix64.
fn mix(seed: u64, index: u64) -> u64 {
    let state = seed.wrapping_add((index + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

impl Fill {
    /// The fill of one part.
    #[inline]
    pub fn of(self, part: u32) -> Fill {
        Fill(self.0.map(|seed| mix(seed, part.into())))
    }

    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.0.map_or(0, |seed| mix(seed, index as u64) as u32)
    }

    /// Fills `words`, the first of which has index `first`.
    #[inline(always)]
    pub fn write(self, words: &mut [u32], first: usize) {
        match self.0 {
            None => words.fill(0),
            Some(_) => self.write_junk(words, first),
        }
    }

    #[inline(never)]
    fn write_junk(self, words: &mut [u32], first: usize) {
        words.iter_mut().zip(first..).for_each(|(word, index)| *word = self.word(index));
    }

    #[inline(always)]
    pub fn write_rows(self, rows: &mut [Lanes]) {
        for (row, index) in rows.iter_mut().zip(0..) {
            self.of(index).write(&mut row.0, 0);
        }
    }
}
