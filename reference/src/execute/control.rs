//! Branches, and the ends of lanes.

use gcnsim_launch::FindingKind;

use super::{Executor, Pause};
use crate::report::Stop;
use crate::routine::{Demand, Step};
use crate::value::Mask;

impl Executor<'_, '_> {
    pub(super) fn edge(&mut self, step: &Step, value: Option<u128>, length: u32) {
        let left = self.frame.in_block;
        self.frame.active = match value {
            Some(value) => self.slot(step.operands[0]).holding(left, value) | self.frame.forks.undecided,
            None => {
                self.frame.forks.undecided = 0;
                left
            }
        };
        if self.frame.active == 0 {
            self.frame.next += length as usize;
        }
    }

    pub(super) fn goto(&mut self, block: usize) -> Result<Option<Pause>, Stop> {
        let active = self.frame.active;
        self.probe_branch(block);
        if self.wave.state.forked != 0 {
            self.follow_forks(block)?;
        } else if active == self.frame.in_function {
            return self.enter(block, active);
        }
        self.wave.state.has_diverged = true;
        self.wave.waiting[self.frame.first_block + block] |= active;
        self.frame.in_block &= !active | self.frame.forks.undecided;
        if self.frame.in_block == 0 { self.leave_block() } else { Ok(None) }
    }

    fn enter(&mut self, block: usize, lanes: Mask) -> Result<Option<Pause>, Stop> {
        let frame = &mut self.frame;
        frame.block = block;
        frame.next = frame.routine.blocks[block].steps.start;
        frame.active = lanes;
        frame.in_block = lanes;
        let instructions = frame.routine.blocks[block].instructions;
        self.wave.state.instructions += instructions;
        if self.wave.state.forked & lanes != 0 {
            self.close_forks(instructions)?;
        }
        self.check_steps()?;
        Ok((self.wave.state.instructions > self.wave.state.turn_ends).then_some(Pause::Turn))
    }

    pub(super) fn check_steps(&self) -> Result<(), Stop> {
        let limit = self.launch.dispatch.max_steps;
        if self.wave.state.instructions <= limit {
            return Ok(());
        }
        let message = format!("a wavefront has not ended after {limit} IR instructions");
        Err(self.halt(FindingKind::StepLimit, self.first_lane(), message))
    }

    /// Goes on to the next lanes that wait, here or in a caller.
    pub(super) fn leave_block(&mut self) -> Result<Option<Pause>, Stop> {
        while self.frame.in_function == 0 {
            let Some(caller) = self.wave.frames.pop() else { return Ok(Some(Pause::End)) };
            self.wave.waiting.truncate(self.frame.first_block);
            self.wave.stack.unwind(self.frame.allocas);
            self.frame = caller;
            if self.frame.in_block != 0 {
                self.frame.next -= usize::from(self.frame.calling != 0);
                return Ok(None);
            }
        }
        let waiting = &mut self.wave.waiting[self.frame.first_block..];
        let blocks = self.frame.routine.blocks.iter().enumerate().skip(self.frame.block);
        let mut candidates = blocks.flat_map(|(index, block)| block.closes.iter().copied().chain([index + 1]));
        let block =
            candidates.find(|&block| waiting[block] != 0).expect("lanes that have not returned wait at a block");
        let lanes = std::mem::take(&mut waiting[block]);
        self.enter(block, lanes)
    }

    pub(super) fn kill(&mut self, step: &Step) -> Result<Option<Pause>, Stop> {
        self.refuse_forks(self.frame.active)?;
        self.demand(step.operands[0], Demand::Condition)?;
        let spared = !self.slot(step.operands[0]).select(self.frame.active, |bits| bits == 0);
        for frame in self.wave.frames.iter_mut().chain([&mut self.frame]) {
            frame.active &= spared;
            frame.in_block &= spared;
            frame.in_function &= spared;
        }
        if self.frame.active == 0 { self.leave_block() } else { Ok(None) }
    }

    /// Comes before whatever depends on which lanes take it together.
    pub(super) fn converge(&mut self) -> Result<(), Stop> {
        self.refuse_forks(Mask::MAX)?;
        if self.launch.is_foreign() && self.wave.state.has_diverged && self.frame.may_stay_apart() {
            self.give_up(self.first_lane(), || "lanes that parted in a loop need not have met again here".into());
        }
        Ok(())
    }
}
