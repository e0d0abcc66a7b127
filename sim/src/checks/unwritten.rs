//! `global-uninitialized`: a read of a buffer's bytes that neither the host nor a kernel has written.
//!
//! A read of which some byte is set passes, as compilers widen loads and copy padding.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use gcnsim_launch::{BufferId, FindingKind};
use zerocopy::FromZeros;

use super::Execution;
use super::findings::{Address, Findings};
use crate::host::lanes::lanes_of;
use crate::state::observer::{AccessKind, MemoryAccess};

/// A bit for each byte of a buffer.
#[derive(Debug)]
pub struct WrittenBytes(Vec<AtomicU64>);

/// The buffers that started with no contents.
pub type FreshBuffers = Arc<HashMap<BufferId, Arc<WrittenBytes>>>;

impl WrittenBytes {
    pub fn none_of(bytes: usize) -> Option<Self> {
        AtomicU64::new_vec_zeroed(bytes.div_ceil(64)).ok().map(WrittenBytes)
    }

    fn words(&self, range: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
        (range.start / 64..range.end.div_ceil(64)).map_while(move |index| {
            let below = |end: usize| ((1u128 << end.saturating_sub(64 * index).min(64)) - 1) as u64;
            Some((self.0.get(index)?, below(range.end) & !below(range.start)))
        })
    }

    pub fn set(&self, range: Range<usize>, is_written: bool) {
        for (word, mask) in
            self.words(range).filter(|(word, mask)| word.load(Relaxed) & mask != if is_written { *mask } else { 0 })
        {
            word.fetch_update(Relaxed, Relaxed, |bits| Some(if is_written { bits | mask } else { bits & !mask })).ok();
        }
    }

    pub fn any(&self, range: Range<usize>) -> bool {
        self.words(range).any(|(word, mask)| word.load(Relaxed) & mask != 0)
    }

    /// The runs of unwritten bytes.
    pub fn gaps(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let mut gaps: Vec<Range<usize>> = Vec::new();
        for ((word, mask), index) in self.words(range.clone()).zip(range.start / 64..) {
            let mut unset = !word.load(Relaxed) & mask;
            while unset != 0 {
                let first = unset.trailing_zeros();
                let count = (unset >> first).trailing_ones();
                unset &= !((((1u128 << count) - 1) as u64) << first);
                let start = 64 * index + first as usize;
                match gaps.last_mut().filter(|last| last.end == start) {
                    Some(last) => last.end += count as usize,
                    None => gaps.push(start..start + count as usize),
                }
            }
        }
        gaps
    }
}

pub(super) fn access(fresh: &FreshBuffers, step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
    let mut last = None;
    let mut is_reported = false;
    for lane in lanes_of(access.lanes) {
        let Some((id, offset)) = BufferId::at(access.address(lane)) else { continue };
        last = last.filter(|&(known, _)| known == id).or_else(|| Some((id, fresh.get(&id))));
        let Some((_, Some(written))) = last else { continue };
        let range = offset as usize..offset as usize + access.bytes as usize;
        let is_inside = || step.view.environment.memory().load(access.address(lane), 1).is_some();
        if access.kind != AccessKind::Write && !is_reported && !written.any(range.clone()) && is_inside() {
            is_reported = true;
            let spot = step.spot(access.kind.name()).in_lane(lane).touching(Address::Global(access.address(lane)));
            let message = || format!("read of {} bytes of device memory that nothing has written", access.bytes);
            findings.report(FindingKind::GlobalUninitialized, &[spot], message);
        }
        if access.kind != AccessKind::Read {
            written.set(range, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_join_across_words() {
        let written = WrittenBytes::none_of(300).unwrap();
        written.set(3..200, true);
        written.set(60..130, false);
        assert_eq!(written.gaps(1..260), [1..3, 60..130, 200..260]);
        assert!(written.any(129..131) && !written.any(60..130));
    }
}
