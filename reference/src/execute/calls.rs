//! Calls and returns, and the promises that a function makes about all that happens in between.

use gcnsim_ir::{Convention, Function, ModRef, ParamAttrs};
use gcnsim_isa::Diagnostic;

use super::forks::Forks;
use super::pointers::Extent;
use super::{Executor, Pause, Wave, split};
use crate::arithmetic::join;
use crate::contract::{Contract, Input, Roots};
use crate::memory::Home;
use crate::reach::fits;
use crate::report::Stop;
use crate::routine::{Call, Routine, Step};
use crate::slot::Slot;
use crate::translate;
use crate::value::{Cause, Mask, Place, first_lane, lanes};

const MAX_CALL_DEPTH: usize = 4096;
/// Of one wavefront, where each takes a kibibyte.
const MAX_SLOTS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub routine: &'a Routine,
    /// None in the entry point.
    call: Option<&'a Call>,
    /// The function's promises, and those of the call.
    pub contract: Contract,
    /// Tells it from other calls, for an audit. An entry point's is 0 in every wavefront.
    pub activation: u64,
    /// In a library, the call that led there.
    pub blamed: Option<Place>,
    /// Its first slot.
    pub base: usize,
    /// Its first entry in [`Wave::waiting`].
    pub first_block: usize,
    /// How many allocas were live when it was called.
    pub allocas: usize,
    pub block: usize,
    pub next: usize,
    /// The lanes that take the next step.
    pub active: Mask,
    /// Those that have not left the block.
    pub in_block: Mask,
    /// Those that have not returned.
    pub in_function: Mask,
    /// Those that have still to make the call that is under way, to another function.
    pub calling: Mask,
    pub forks: Forks,
    is_called_in_cycle: bool,
    is_called_apart: bool,
}

impl Frame<'_> {
    pub fn is_in_cycle(&self) -> bool {
        self.is_called_in_cycle || self.routine.blocks[self.block].is_in_cycle
    }

    pub fn may_stay_apart(&self) -> bool {
        self.is_called_apart || self.routine.blocks[self.block].may_stay_apart
    }
}

impl<'a> Wave<'a> {
    pub(super) fn new_frame(&mut self, routine: &'a Routine, base: usize, lanes: Mask) -> Result<Frame<'a>, Stop> {
        if base + routine.slots > MAX_SLOTS {
            return Err(Diagnostic::new(format!("the number of live values exceeds limit {MAX_SLOTS}")).into());
        }
        self.slots.resize_with(self.slots.len().max(base + routine.slots), Slot::default);
        let first_block = self.waiting.len();
        self.waiting.resize(first_block + routine.blocks.len(), 0);
        self.state.instructions += routine.blocks[0].instructions;
        Ok(Frame {
            routine,
            call: None,
            contract: routine.contract,
            activation: 0,
            blamed: None,
            base,
            first_block,
            allocas: self.stack.depth(),
            block: 0,
            next: 0,
            active: lanes,
            in_block: lanes,
            in_function: lanes,
            calling: 0,
            forks: Forks::inheriting(self.state.forked & lanes),
            is_called_in_cycle: false,
            is_called_apart: false,
        })
    }
}

/// Whether caller and callee may disagree on where an argument lies. A direct call takes the callee's word.
fn is_passed_otherwise(call: &Call, callee: &Function) -> bool {
    let passing = |attrs: ParamAttrs| [attrs.inreg, attrs.zeroext, attrs.signext, attrs.byval.is_some()];
    callee.params.iter().enumerate().any(|(index, param)| {
        let given = passing(call.attrs.get(index).copied().unwrap_or_default());
        given.into_iter().zip(passing(param.attrs)).any(|(given, taken)| given != taken && (given || !call.is_direct))
    })
}

impl<'a> Executor<'_, 'a> {
    /// The innermost first.
    pub(super) fn frames(&self) -> impl Iterator<Item = &Frame<'a>> {
        [&self.frame].into_iter().chain(self.wave.frames.iter().rev())
    }

    pub(super) fn call(&mut self, step: &Step, call: &'a Call) -> Result<(), Stop> {
        let callers = if self.frame.calling == 0 { self.frame.active } else { self.frame.calling };
        for lane in lanes(callers & self.slot(step.operands[0]).inexact) {
            self.decided(self.input(step, 0, lane), lane, "a callee")?;
        }
        let lane = first_lane(callers);
        let address = self.input(step, 0, lane).bits as u64;
        let lanes = self.slot(step.operands[0]).select(callers, |bits| bits as u64 == address);
        self.frame.calling = callers & !lanes;
        let routine = self.callee(address, call, lane)?;
        let caller = self.frame;
        let callee = Frame {
            call: Some(call),
            contract: routine.contract.and(call.contract),
            activation: self.audit_time(),
            blamed: (routine.is_library && self.launch.checks()).then_some(self.place),
            is_called_in_cycle: caller.is_in_cycle(),
            is_called_apart: caller.may_stay_apart(),
            ..self.wave.new_frame(routine, caller.base + caller.routine.slots, lanes)?
        };
        for (index, &argument) in step.operands[1..].iter().enumerate() {
            let (parameter, read) = split(&mut self.wave.slots, caller.routine, callee.base + index, caller.base);
            parameter.copy_from(read(argument), lanes);
        }
        self.wave.frames.push(caller);
        self.frame = callee;
        self.check_steps()
    }

    fn callee(&mut self, address: u64, call: &Call, lane: usize) -> Result<&'a Routine, Stop> {
        let Some(id) = self.launch.function_at(address) else {
            return Err(self.halt_undefined(lane, format!("a call to {address:#x}, where there is no function")));
        };
        let func = &self.launch.module[id];
        let name = &func.name;
        if !func.has_body() || func.variadic {
            let why = if func.has_body() { "takes variable arguments" } else { "is not defined in this module" };
            return Err(self.unsupported(format!("unsupported call to `{name}`, which {why}")));
        }
        if !fits(func, &call.signature) || func.convention.is_entry() {
            return Err(self.halt_undefined(lane, format!("this call does not fit the type of `{name}`")));
        }
        if self.wave.frames.len() >= MAX_CALL_DEPTH {
            return Err(self.stack_overflow(lane, format!("the depth of calls exceeds limit {MAX_CALL_DEPTH}")));
        }
        let routine = translate::routine(self.launch, id)?;
        if !self.launch.holds_promises() {
            return Ok(routine);
        }
        // Old front ends mark a call of what was once a kernel with the kernel's convention.
        let is_same = |convention: Convention| convention == func.convention || convention.is_entry();
        if !is_same(call.convention) {
            let given = call.convention.name();
            let own = func.convention.name();
            self.undefined(lane, || format!("`{name}` has the convention `{own}`, and is called with `{given}`"))?;
        }
        if routine.contract.norecurse && self.frames().any(|frame| std::ptr::eq(frame.routine, routine)) {
            self.undefined(lane, || format!("`{name}` is `norecurse`, and has called itself"))?;
        }
        if is_passed_otherwise(call, func) {
            self.give_up(lane, || format!("a call and `{name}` differ in how an argument is passed"));
        }
        Ok(routine)
    }

    pub(super) fn return_values(&mut self, step: &Step) -> Result<Option<Pause>, Stop> {
        let Frame { routine, base, active, forks, .. } = self.frame;
        if self.frame.contract.noreturn {
            self.undefined(self.first_lane(), || "a `noreturn` function returns".into())?;
        }
        match self.wave.frames.last() {
            None => self.return_to_launch(step)?,
            Some(caller) => {
                let results = caller.routine.steps[caller.next - 1].results.iter().zip(&step.operands);
                for ((&result, &value), shape) in results.zip(&routine.results) {
                    let (result, read) = split(&mut self.wave.slots, routine, caller.base + result as usize, base);
                    for lane in lanes(active & forks.returned) {
                        result.set(
                            lane,
                            join(result.get(lane), read(value).get(lane), shape.width, false, Cause::Unbounded),
                        );
                    }
                    result.copy_from(read(value), active & !forks.returned);
                }
            }
        }
        let mut gone = active;
        if self.wave.state.forked & active != 0 {
            gone &= !self.waiting_at(0..routine.blocks.len());
            self.frame.forks.returned |= active;
            self.wave.state.forked &= !gone | forks.inherited;
        }
        self.frame.in_function &= !gone;
        self.leave_block()
    }

    pub(super) fn use_input(&mut self, input: Input) -> Result<(), Stop> {
        if self.launch.is_foreign() && self.frames().any(|frame| frame.routine.is_graphics) {
            self.give_up(self.first_lane(), || "graphics code uses an input that only a kernel is sure to get".into());
        }
        let forgoes =
            |frame: &Frame| frame.contract.forgoes(input) && (frame.call.is_some() || !input.is_always_given());
        if !self.frames().any(forgoes) {
            return Ok(());
        }
        self.undefined(self.first_lane(), || format!("a function breaks its promise \"{}\"", input.attribute()))
    }

    /// Each frame that can see an access to `home`, with what the pointer is based on there.
    pub(super) fn roots_by_frame(&self, mut roots: Roots, home: Home) -> impl Iterator<Item = (&Frame<'a>, Roots)> {
        self.frames().map_while(move |frame| {
            let is_own = matches!(home, Home::Private(index) if index >= frame.allocas);
            let here = Some(roots).filter(|&roots| roots != Roots::NONE && !is_own)?;
            roots = frame.call.map_or(Roots::NONE, |call| call.roots_in_caller(here));
            Some((frame, here))
        })
    }

    /// Holds an access to the `memory(..)`, `readonly` and the like of the functions under way.
    pub(super) fn keep_contracts(
        &mut self,
        lane: usize,
        roots: Roots,
        extent: &Extent,
        needs: ModRef,
    ) -> Result<(), Stop> {
        if extent.is_constant {
            return Ok(());
        }
        let permits = |allowed: ModRef| allowed & needs == needs;
        // What a function reads of its own writes does not count as reading.
        let forbids = |allowed: ModRef| !allowed.writes && !permits(allowed);
        let mut is_broken = false;
        let mut is_doubtful = false;
        for (frame, roots) in self.roots_by_frame(roots, extent.home) {
            is_broken |= frame.contract.allowed(roots).all(forbids);
            is_doubtful |= !frame.contract.allowed(roots).all(permits);
        }
        let access = if needs.writes { "write" } else { "read" };
        if is_broken {
            return self
                .undefined(lane, || format!("a function promises, by `memory(..)` or the like, not to {access} this"));
        }
        if is_doubtful {
            self.give_up(lane, || {
                format!("a function may have promised, by `memory(..)` or the like, not to {access} this")
            });
        }
        Ok(())
    }

    /// Comes before whatever may synchronise with another work-item.
    pub(super) fn synchronize(&mut self) {
        if self.launch.verifies() && self.frames().any(|frame| frame.contract.nosync) {
            self.give_up(self.first_lane(), || "a `nosync` function synchronises".into());
        }
    }
}
