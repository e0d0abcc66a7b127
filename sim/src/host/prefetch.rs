//! Fetching into the host's cache what a global access will soon want. It changes no result.
//!
//! An instruction's addresses mostly move by one distance each time, whether round a loop or from one workgroup to the
//! next in the same storage. The host's own prefetcher misses that, as it sees one load for all instructions.

use std::sync::atomic::AtomicU64;

use crate::host::simd::prefetch;

/// Instructions that are followed at once.
pub(crate) const PREFETCHERS: u8 = 16;
/// How many executions ahead it fetches.
const LEAD: u32 = 2;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StridePrefetcher {
    last: u32,
    stride: u32,
}

impl StridePrefetcher {
    /// Takes the byte offsets of an access's cache lines, or of some of them.
    #[inline(always)]
    pub fn follow<const N: usize>(&mut self, words: &[AtomicU64], lines: [u32; N]) {
        let stride = lines[0].wrapping_sub(std::mem::replace(&mut self.last, lines[0]));
        if std::mem::replace(&mut self.stride, stride) == stride {
            lines.into_iter().for_each(|line| prefetch(words, line.wrapping_add(stride.wrapping_mul(LEAD))));
        }
    }
}
