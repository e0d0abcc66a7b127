//! Branches, calls, barriers and the ends of lanes.

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::FindingKind;

use super::{Executor, Pause, Wave, split};
use crate::Stop;
use crate::lds::fits;
use crate::routine::{Demand, Routine, Step};
use crate::value::{Mask, Slot, lanes};

pub const TURN_INSTRUCTIONS: u64 = 20_000;
const MAX_CALL_DEPTH: usize = 4096;
/// Of one wavefront, where each takes a kibibyte.
const MAX_SLOTS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub routine: &'a Routine,
    /// Its first slot.
    pub base: usize,
    /// Its first entry in [`Wave::waiting`].
    first_block: usize,
    /// How many allocas were live when it was called.
    allocas: usize,
    block: usize,
    pub next: usize,
    /// The lanes that take the next step.
    pub active: Mask,
    /// Those that have not left the block.
    in_block: Mask,
    /// Those that have not returned.
    in_function: Mask,
    /// Those that have still to make the call that is under way, to another function.
    calling: Mask,
    pub turn_ends: u64,
}

impl<'a> Wave<'a> {
    pub(super) fn new_frame(&mut self, routine: &'a Routine, base: usize, lanes: Mask) -> Result<Frame<'a>> {
        if base + routine.slots > MAX_SLOTS {
            return Err(Diagnostic::new(format!("the number of live values exceeds limit {MAX_SLOTS}")));
        }
        self.slots.resize_with(self.slots.len().max(base + routine.slots), Slot::default);
        let first_block = self.waiting.len();
        self.waiting.resize(first_block + routine.blocks.len(), 0);
        self.instructions += routine.blocks[0].instructions;
        Ok(Frame {
            routine,
            base,
            first_block,
            allocas: self.stack.depth(),
            block: 0,
            next: 0,
            active: lanes,
            in_block: lanes,
            in_function: lanes,
            calling: 0,
            turn_ends: 0,
        })
    }
}

fn copy(to: &mut Slot, from: &Slot, mask: Mask) {
    match lanes(mask).next() {
        Some(lane) if from.is_uniform(mask) => to.fill(mask, from.get(lane)),
        _ => lanes(mask).for_each(|lane| to.set(lane, from.get(lane))),
    }
}

impl<'a> Executor<'_, 'a> {
    pub(super) fn edge(&mut self, step: &Step, value: Option<u128>, length: u32) {
        let left = self.frame.in_block;
        self.frame.active = value.map_or(left, |value| self.slot(step.operands[0]).select(left, |bits| bits == value));
        if self.frame.active == 0 {
            self.frame.next += length as usize;
        }
    }

    pub(super) fn goto(&mut self, block: usize) -> Result<Option<Pause>, Stop> {
        if self.frame.active == self.frame.in_function {
            return self.enter(block, self.frame.active);
        }
        self.wave.waiting[self.frame.first_block + block] |= self.frame.active;
        self.frame.in_block &= !self.frame.active;
        if self.frame.in_block == 0 { self.leave_block() } else { Ok(None) }
    }

    fn enter(&mut self, block: usize, lanes: Mask) -> Result<Option<Pause>, Stop> {
        let frame = &mut self.frame;
        (frame.block, frame.next) = (block, frame.routine.blocks[block].steps.start);
        (frame.active, frame.in_block) = (lanes, lanes);
        self.wave.instructions += frame.routine.blocks[block].instructions;
        self.check_steps()?;
        Ok((self.wave.instructions > self.frame.turn_ends).then_some(Pause::Turn))
    }

    fn check_steps(&self) -> Result<(), Stop> {
        let limit = self.launch.dispatch.max_steps;
        if self.wave.instructions <= limit {
            return Ok(());
        }
        let message = format!("a wavefront has not ended after {limit} IR instructions");
        Err(self.fault(FindingKind::StepLimit, self.first_lane(), message))
    }

    /// Goes on to the next lanes that wait, here or in a caller.
    fn leave_block(&mut self) -> Result<Option<Pause>, Stop> {
        while self.frame.in_function == 0 {
            let Some(caller) = self.wave.frames.pop() else { return Ok(Some(Pause::End)) };
            self.wave.waiting.truncate(self.frame.first_block);
            self.wave.stack.unwind(self.frame.allocas);
            self.frame = Frame { turn_ends: self.frame.turn_ends, ..caller };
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

    pub(super) fn call(&mut self, step: &Step, signature: &[gcnsim_ir::Type]) -> Result<(), Stop> {
        let callers = if self.frame.calling == 0 { self.frame.active } else { self.frame.calling };
        for lane in lanes(callers & self.slot(step.operands[0]).doubtful) {
            self.known(self.input(step, 0, lane), lane, "a callee")?;
        }
        let lane = callers.trailing_zeros() as usize;
        let address = self.input(step, 0, lane).bits as u64;
        let lanes = self.slot(step.operands[0]).select(callers, |bits| bits as u64 == address);
        self.frame.calling = callers & !lanes;
        let routine = self.callee(address, signature, lane)?;
        let Frame { base, routine: caller, turn_ends, .. } = self.frame;
        let callee = self.wave.new_frame(routine, base + caller.slots, lanes)?;
        for (index, &argument) in step.operands[1..].iter().enumerate() {
            let (parameter, read) = split(&mut self.wave.slots, caller, callee.base + index, base);
            copy(parameter, read(argument), lanes);
        }
        self.wave.frames.push(std::mem::replace(&mut self.frame, Frame { turn_ends, ..callee }));
        self.check_steps()
    }

    fn callee(&self, address: u64, signature: &[gcnsim_ir::Type], lane: usize) -> Result<&'a Routine, Stop> {
        let Some(id) = self.launch.function_at(address) else {
            return Err(self.undefined(lane, format!("a call to {address:#x}, where there is no function")));
        };
        let func = &self.launch.module[id];
        if !func.has_body() || func.variadic {
            let why = if func.has_body() { "takes variable arguments" } else { "is not defined in this module" };
            return Err(self.unsupported(format!("unsupported call to `{}`, which {why}", func.name)));
        }
        if !fits(func, signature) || func.convention.is_entry() {
            return Err(self.undefined(lane, format!("this call does not fit the type of `{}`", func.name)));
        }
        if self.wave.frames.len() >= MAX_CALL_DEPTH {
            return Err(self.stack_overflow(lane, format!("the depth of calls exceeds limit {MAX_CALL_DEPTH}")));
        }
        Ok(self.launch.routine(id)?)
    }

    pub(super) fn unsupported(&self, message: String) -> Stop {
        let span =
            self.launch.instruction_at(self.place).map(|(func, inst)| self.launch.module[func][inst].origin.span);
        Diagnostic { span, ..Diagnostic::new(message) }.into()
    }

    pub(super) fn return_values(&mut self, step: &Step) -> Result<Option<Pause>, Stop> {
        let Frame { routine, base, active, .. } = self.frame;
        if let Some(caller) = self.wave.frames.last() {
            for (&result, &value) in caller.routine.steps[caller.next - 1].results.iter().zip(&step.operands) {
                let (result, read) = split(&mut self.wave.slots, routine, caller.base + result as usize, base);
                copy(result, read(value), active);
            }
        }
        self.frame.in_function &= !active;
        self.leave_block()
    }

    pub(super) fn kill(&mut self, step: &Step) -> Result<Option<Pause>, Stop> {
        self.demand(step.operands[0], Demand::Condition)?;
        let spared = !self.slot(step.operands[0]).select(self.frame.active, |bits| bits == 0);
        for frame in self.wave.frames.iter_mut().chain([&mut self.frame]) {
            frame.active &= spared;
            frame.in_block &= spared;
            frame.in_function &= spared;
        }
        if self.frame.active == 0 { self.leave_block() } else { Ok(None) }
    }

    /// Lanes may leave for good before a barrier. If they come to another, the count depends on the compiler.
    pub(super) fn barrier(&mut self) -> Result<Pause, Stop> {
        let late = self.frame.active & self.wave.missed_barrier;
        if let Some(lane) = lanes(late).next().filter(|_| self.launch.verifies()) {
            return Err(self.undefined(lane, "the lanes of one wavefront reach different barriers".into()));
        }
        self.wave.missed_barrier |= !self.frame.active;
        Ok(Pause::Barrier)
    }
}
