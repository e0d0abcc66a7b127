//! A lane whose condition no interval decides takes every edge of the branch.
//!
//! It then waits at several blocks at once. Where its paths meet, a phi allows the values of both; until then, a store
//! allows what was there before. So only what hangs on the comparison becomes open.

use std::sync::atomic::Ordering::Relaxed;

use super::Executor;
use crate::arithmetic::join;
use crate::report::Stop;
use crate::routine::{Incoming, Step};
use crate::value::{Cause, Definedness, Mask, Scalar, lanes};

/// A loop whose end is never decided has to be given up.
const MAX_FORKED_INSTRUCTIONS: u64 = 1 << 20;

/// Of one frame.
#[derive(Clone, Copy, Default)]
pub struct Forks {
    /// Lanes that take every edge out of this block.
    pub undecided: Mask,
    /// Those that the caller had forked.
    pub inherited: Mask,
    /// Those that have returned on one path.
    pub returned: Mask,
    /// Those that have gone round a cycle on one path after they left it on another.
    blurred: Mask,
}

impl Forks {
    pub fn inheriting(inherited: Mask) -> Forks {
        Forks { inherited, ..Forks::default() }
    }
}

impl Executor<'_, '_> {
    /// False if the condition is not merely undecided.
    pub(super) fn fork(&mut self, lane: usize, condition: Scalar) -> bool {
        if !self.launch.may_fork || !matches!(condition.state, Definedness::Unspecified { cause: Cause::Unbounded, .. })
        {
            return false;
        }
        self.frame.forks.undecided |= 1 << lane;
        self.wave.state.forked |= 1 << lane;
        self.launch.has_forked.store(true, Relaxed);
        true
    }

    pub(super) fn is_forked(&self, lane: usize) -> bool {
        (self.wave.state.forked >> lane) & 1 != 0
    }

    /// Comes before what cannot be both done and left undone.
    pub(super) fn refuse_forks(&self, lanes: Mask) -> Result<(), Stop> {
        if self.wave.state.forked & lanes == 0 { Ok(()) } else { Err(Stop::Unforkable) }
    }

    /// The lanes that wait at some of this frame's blocks.
    pub(super) fn waiting_at(&self, blocks: std::ops::Range<usize>) -> Mask {
        self.wave.waiting[self.frame.first_block..][blocks].iter().fold(0, |all, mask| all | mask)
    }

    /// The active lanes are about to wait at `target`.
    pub(super) fn follow_forks(&mut self, target: usize) -> Result<(), Stop> {
        let forked = self.wave.state.forked & self.frame.active;
        if forked == 0 || target > self.frame.block {
            return Ok(());
        }
        // The header's phis have their next values now, and the other path would still need the old ones.
        let blocks = &self.frame.routine.blocks;
        let last = blocks.iter().position(|block| block.closes.contains(&target)).unwrap_or(target);
        self.refuse_forks(forked & (self.frame.forks.undecided | self.waiting_at(target..last + 1)))?;
        self.frame.forks.blurred |= forked & self.waiting_at(0..blocks.len());
        Ok(())
    }

    /// The active lanes have entered a block. Those that are nowhere else are on one path again.
    pub(super) fn close_forks(&mut self, instructions: u64) -> Result<(), Stop> {
        let Forks { inherited, returned, .. } = self.frame.forks;
        let elsewhere = inherited | returned | self.waiting_at(0..self.frame.routine.blocks.len());
        let state = &mut self.wave.state;
        state.forked &= !self.frame.active | elsewhere;
        state.forked_instructions += if state.forked & self.frame.active == 0 { 0 } else { instructions };
        if state.forked_instructions > MAX_FORKED_INSTRUCTIONS { Err(Stop::Unforkable) } else { Ok(()) }
    }

    pub(super) fn phi(&mut self, step: &Step, incoming: Incoming) {
        let arrived = self.frame.active & self.wave.waiting[self.frame.first_block + incoming.block];
        for lane in lanes(arrived) {
            let new = self.input(step, 0, lane);
            let output = self.output(step);
            output.set(lane, join(output.get(lane), new, incoming.width, incoming.is_float, Cause::Unbounded));
        }
        self.hand_on(step, self.frame.active & !arrived);
    }

    pub(super) fn escape(&mut self, step: &Step, width: u32) {
        self.hand_on(step, self.frame.active);
        for lane in lanes(self.frame.active & self.frame.forks.blurred) {
            let value = self.input(step, 0, lane);
            let open = Scalar::open(value.bits, width, Cause::Unbounded);
            self.output(step).set(lane, join(open, value, width, false, Cause::Unbounded));
        }
    }
}
