//! Fences, barriers, and OpenCL's functions that a whole workgroup must call together and with the same arguments.

use gcnsim_ir::{Atomic, FencedSpaces, ModRef, Scope, Space};
use gcnsim_launch::{Finding, FindingKind};

use super::copies::Transfer;
use super::{Executor, Group, Pause};
use crate::contract::Roots;
use crate::findings::Key;
use crate::races::Manner;
use crate::report::Stop;
use crate::routine::{AsyncCopy, Members, Span, Step};
use crate::value::Shape;
use crate::value::{Place, Scalar, Tag, first_lane, lanes, ones};

/// One call, as the first wavefront to reach it made it.
struct Collective {
    what: &'static str,
    place: Place,
    item: usize,
    /// Where each caller is.
    path: Vec<usize>,
    arguments: Vec<u128>,
    waves: usize,
    /// Of a copy.
    event: u128,
}

/// An asynchronous copy, by the clock's number for it.
struct Started {
    event: u128,
    place: Place,
    is_awaited: bool,
}

#[derive(Default)]
pub struct Collectives {
    /// Since the last barrier.
    calls: Vec<Collective>,
    copies: Vec<Started>,
}

/// From `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE`.
fn fenced_by(flags: u128) -> FencedSpaces {
    FencedSpaces { local: flags & 1 != 0, global: flags & 2 != 0 }
}

fn span(space: Space) -> Span {
    Span { space, align: 1, roots: Roots::NONE }
}

impl Group<'_> {
    fn divergence(&self, call: &Collective, cause: &str, other: Option<(Place, usize)>) -> Stop {
        if self.is_derailed {
            return Stop::Abandon;
        }
        let sites = [Some((call.place, call.item)), other].into_iter().flatten();
        let sites = sites.map(|(place, item)| self.launch.site("reached", place, self.index, item)).collect();
        Stop::Finding(Box::new(Finding::new(FindingKind::BarrierDivergence, format!("{} {cause}", call.what), sites)))
    }

    /// No wavefront can go on before the others.
    pub(super) fn close_collectives(&mut self) -> Result<(), Stop> {
        if let Some(call) = self.collectives.calls.iter().find(|call| call.waves < self.waves()) {
            return Err(self.divergence(call, "is not reached by every wavefront of the workgroup", None));
        }
        self.collectives.calls.clear();
        Ok(())
    }

    pub(super) fn close_copies(&mut self) {
        for copy in self.collectives.copies.iter().filter(|copy| !copy.is_awaited && !self.is_derailed) {
            let kind = FindingKind::UndefinedBehavior;
            let site = self.launch.site("started", copy.place, self.index, 0);
            let message = "the kernel ends without waiting for an asynchronous copy";
            self.report.findings.add(Key::at(kind, copy.place), Finding::new(kind, message, vec![site]));
        }
    }
}

impl Executor<'_, '_> {
    pub(super) fn fence(&mut self, step: &Step, atomic: Atomic) {
        if atomic.scope != Scope::SingleThread {
            self.synchronize();
        }
        let spaces = fenced_by(self.input(step, 0, self.first_lane()).bits);
        self.group.clock.fence(self.wave.number, atomic, spaces);
    }

    pub(super) fn wave_barrier(&mut self) {
        self.group.clock.join_lanes(self.wave.number, FencedSpaces::ALL);
    }

    /// Lanes may leave for good before a barrier. If they come to another, the count depends on the compiler.
    pub(super) fn barrier(&mut self) -> Result<Pause, Stop> {
        self.converge()?;
        self.synchronize();
        let late = self.frame.active & self.wave.state.missed_barrier;
        if late != 0 && self.launch.verifies() {
            return Err(
                self.halt_undefined(first_lane(late), "the lanes of one wavefront reach different barriers".into())
            );
        }
        self.wave.state.missed_barrier |= !self.frame.active;
        let spaces = self.group.clock.take_fenced(self.wave.number);
        Ok(self.wait(spaces))
    }

    pub(super) fn group_barrier(&mut self, step: &Step) -> Result<Pause, Stop> {
        if !self.launch.options.ignored.contains(&FindingKind::BarrierDivergence) {
            self.join_call("a barrier", step)?;
        }
        let flags = self.input(step, 0, self.first_lane()).bits;
        self.group.clock.take_fenced(self.wave.number);
        Ok(self.wait(fenced_by(flags)))
    }

    fn wait(&mut self, spaces: FencedSpaces) -> Pause {
        self.group.fenced.local &= spaces.local;
        self.group.fenced.global &= spaces.global;
        self.wave.state.collectives = 0;
        self.wave.reads.clear();
        Pause::Barrier
    }

    fn arguments(&mut self, step: &Step, lane: usize) -> Result<Vec<u128>, Stop> {
        (0..step.operands.len())
            .map(|position| self.decided(self.input(step, position, lane), lane, "an argument"))
            .collect()
    }

    fn join_call(&mut self, what: &'static str, step: &Step) -> Result<(usize, Vec<u128>), Stop> {
        let is_uniform = step.operands.iter().all(|&operand| self.slot(operand).is_uniform(self.frame.active));
        self.join_collective(what, is_uniform, |this, lane| this.arguments(step, lane))
    }

    /// Gives the call's index, and its arguments.
    fn join_collective(
        &mut self,
        what: &'static str,
        is_uniform: bool,
        arguments: impl Fn(&mut Self, usize) -> Result<Vec<u128>, Stop>,
    ) -> Result<(usize, Vec<u128>), Stop> {
        let active = self.frame.active;
        let own = Collective {
            what,
            place: self.place,
            item: self.item(self.first_lane()),
            path: self.frames().map(|frame| frame.next).collect(),
            arguments: arguments(self, self.first_lane())?,
            waves: 1,
            event: 0,
        };
        if active != self.wave.state.lanes {
            return Err(self.group.divergence(&own, "is reached by only some lanes of a wavefront", None));
        }
        const DIFFERS: &str = "has arguments that differ between work-items";
        for lane in lanes(if is_uniform { 0 } else { active }).skip(1) {
            if arguments(self, lane)? != own.arguments {
                return Err(self.group.divergence(&own, DIFFERS, Some((self.place, self.item(lane)))));
            }
        }
        let index = self.wave.state.collectives;
        self.wave.state.collectives += 1;
        let given = own.arguments.clone();
        match self.group.collectives.calls.get(index) {
            None => self.group.collectives.calls.push(own),
            Some(first) if (first.place, &first.path) != (own.place, &own.path) => {
                let cause = "is reached by one wavefront, while another is elsewhere";
                return Err(self.group.divergence(first, cause, Some((own.place, own.item))));
            }
            Some(first) if first.arguments != own.arguments => {
                return Err(self.group.divergence(first, DIFFERS, Some((own.place, own.item))));
            }
            Some(_) => self.group.collectives.calls[index].waves += 1,
        }
        Ok((index, given))
    }

    /// The first wavefront to arrive does it all. What comes too early or too late then shows as a race.
    pub(super) fn async_copy(&mut self, step: &Step, copy: AsyncCopy) -> Result<(), Stop> {
        let (index, arguments) = self.join_call("an asynchronous copy", step)?;
        if self.group.collectives.calls[index].waves == 1 {
            let number = self.group.clock.start_copy();
            let Collectives { calls, copies } = &mut self.group.collectives;
            let shared = Some(arguments[4]).filter(|&event| copies.iter().any(|copy| copy.event == event));
            calls[index].event = shared.unwrap_or(number as u128 + 1);
            copies.push(Started { event: calls[index].event, place: self.place, is_awaited: false });
            self.copy_elements(copy, &arguments)?;
            self.group.clock.tick();
        }
        let event = Scalar::exact(self.group.collectives.calls[index].event);
        let active = self.frame.active;
        self.output(step).fill(active, event);
        Ok(())
    }

    fn copy_elements(&mut self, copy: AsyncCopy, arguments: &[u128]) -> Result<(), Stop> {
        let lane = self.first_lane();
        let size = copy.element as usize;
        // The stride is that of the side in global memory.
        let element = |pointer: u128, space: Space, index: u64| {
            let stride = if space == Space::LDS { 1 } else { arguments[3] as u64 };
            let address = (pointer as u64).wrapping_add(index.wrapping_mul(stride).wrapping_mul(copy.element));
            Scalar::exact(Tag::of(pointer).at(address & ones(space.pointer_bits()) as u64))
        };
        for index in 0..arguments[2] as u64 {
            let from = element(arguments[1], copy.from, index);
            let from = self.locate_bytes(from, span(copy.from), size as u128, lane, ModRef::READ)?;
            let to = element(arguments[0], copy.to, index);
            let to = self.locate_bytes(to, span(copy.to), size as u128, lane, ModRef::WRITE)?;
            if let Some(to) = to {
                self.transfer(Transfer { to, from, size, lane, manner: Manner::Async }, &Members::default())?;
            }
            if to.is_none() || (from.is_none() && copy.from == Space::LDS) {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn wait_for_events(&mut self, step: &Step, space: Space, event_bits: u32) -> Result<(), Stop> {
        let events = |this: &mut Self, lane: usize| {
            let count = this.decided(this.input(step, 0, lane), lane, "a count of events")? as i32;
            let shape = Shape::integer(event_bits);
            let count = count.max(0) as usize;
            let size = (count * shape.size()) as u128;
            let list = this.input(step, 1, lane);
            let at = if count == 0 { None } else { this.locate_bytes(list, span(space), size, lane, ModRef::READ)? };
            let Some(at) = at else { return Ok(Vec::new()) };
            Ok((0..count)
                .map(|index| this.memory(at.home).load(at.offset + index * shape.size(), shape).bits)
                .collect())
        };
        for event in self.join_collective("`wait_group_events`", false, events)?.1 {
            let copies = self.group.collectives.copies.iter_mut().enumerate();
            let mut is_valid = false;
            for (number, copy) in copies.filter(|(_, copy)| copy.event == event) {
                copy.is_awaited = true;
                is_valid = true;
                self.group.clock.wait_for_copy(self.wave.number, number);
            }
            if !is_valid {
                self.undefined(self.first_lane(), || "`wait_group_events` is given an event of no copy".into())?;
            }
        }
        Ok(())
    }
}
