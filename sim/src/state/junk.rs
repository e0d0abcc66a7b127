//! What fresh registers, LDS and scratch hold: zeros, or junk that depends only on a seed and the place.

use gcnsim_isa::split_mix;

use crate::host::lanes::Lanes;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fill(pub Option<u64>);

impl Fill {
    /// The fill of one part.
    #[inline]
    pub fn of(self, part: u32) -> Fill {
        Fill(self.0.map(|seed| split_mix(seed, part.into())))
    }

    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.0.map_or(0, |seed| split_mix(seed, index as u64) as u32)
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
