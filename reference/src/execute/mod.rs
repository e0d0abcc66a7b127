//! Takes a wavefront through its steps.
//!
//! Each block has a mask of the lanes that wait at it. Blocks run in order, and a cycle repeats while lanes wait at its
//! header, so lanes that part ways meet again as early as they can.

mod access;
mod addresses;
mod aliasing;
mod assembly;
mod buffers;
mod calls;
mod collectives;
mod conflicts;
mod control;
mod copies;
mod cross_lane;
mod elements;
mod faults;
mod forks;
mod group;
mod matrices;
mod outputs;
mod pointers;
mod probing;
mod stack;
mod textures;
mod together;
mod wide;

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::{FindingKind, services};
use rustc_hash::FxHashMap;

use self::calls::Frame;
pub use self::group::Group;
use self::pointers::Location;
use self::stack::Stack;
use crate::arithmetic::Compute;
use crate::launch::Launch;
use crate::report::Stop;
use crate::routine::{Action, Identity, Operand, Routine, Step};
use crate::services::HostMemory;
use crate::slot::{Row, Slot};
use crate::translate;
use crate::value::{Cause, Mask, Place, Scalar, first_lane};

const TURN_INSTRUCTIONS: u64 = 20_000;

#[derive(Default)]
pub struct Wave<'a> {
    number: usize,
    /// Those of all frames.
    slots: Vec<Slot>,
    /// For each block of each frame, the lanes that wait at it.
    waiting: Vec<Mask>,
    frames: Vec<Frame<'a>>,
    stack: Stack,
    /// The latest plain read of each place by each lane, which may turn out to seed a compare-and-swap.
    reads: FxHashMap<(usize, Location), Place>,
    state: WaveState,
}

/// What starts afresh with each wavefront.
#[derive(Default)]
struct WaveState {
    instructions: u64,
    turn_ends: u64,
    /// Its work-items.
    lanes: Mask,
    /// Lanes that only feed their quad: they change no memory.
    helpers: Mask,
    /// Lanes that were elsewhere when others took a barrier.
    missed_barrier: Mask,
    /// Lanes whose path hangs on a fault that has been reported, so that what they do next says nothing.
    derailed: Mask,
    /// Lanes that are on both sides of an undecided branch.
    forked: Mask,
    forked_instructions: u64,
    /// In whole-wave mode, the lanes that were active before it.
    own_lanes: Mask,
    has_diverged: bool,
    clamps_overflow: bool,
    /// In this turn it has read global memory in a way that another workgroup could answer.
    has_polled: bool,
    /// How many it has taken since the last barrier.
    collectives: usize,
}

pub enum Pause {
    /// The others must have a turn, as this wavefront may be waiting for one of them.
    Turn,
    Barrier,
    End,
}

impl<'a> Wave<'a> {
    pub fn number(&self) -> usize {
        self.number
    }

    pub fn started(mut self, group: &Group<'a>, number: usize) -> Result<Self, Stop> {
        let items = (group.items() - number * WAVE_LANES).min(WAVE_LANES);
        let lanes = if group.has_helpers { items.next_multiple_of(4) } else { items };
        let mask = |count| Mask::MAX >> (WAVE_LANES - count);
        self.number = number;
        self.state = WaveState { lanes: mask(items), helpers: mask(lanes) & !mask(items), ..WaveState::default() };
        self.stack.reset(lanes);
        self.reads.clear();
        self.waiting.clear();
        let frame = self.new_frame(translate::routine(group.launch, group.launch.entry)?, 0, mask(lanes))?;
        self.frames.push(frame);
        Ok(self)
    }

    pub fn resume(&mut self, group: &mut Group<'a>) -> Result<Pause, Stop> {
        let Some(frame) = self.frames.pop() else { return Ok(Pause::End) };
        let turn = TURN_INSTRUCTIONS.min(group.launch.dispatch.max_steps / 8);
        self.state.turn_ends = self.state.instructions.saturating_add(turn);
        self.state.has_polled = false;
        let mut executor = Executor { launch: group.launch, group, wave: self, frame, place: Place::default() };
        let pause = executor.run()?;
        let frame = executor.frame;
        if !matches!(pause, Pause::End) {
            self.frames.push(frame);
        }
        group.note_pause(&pause, self.state.has_polled);
        Ok(pause)
    }
}

/// A wavefront while it runs, with its innermost frame.
struct Executor<'e, 'a> {
    launch: &'a Launch<'a>,
    group: &'e mut Group<'a>,
    wave: &'e mut Wave<'a>,
    frame: Frame<'a>,
    /// Of the step being taken or, in a library, of the call that led there.
    place: Place,
}

/// A slot to write, and a way to read any other.
fn split<'s>(
    slots: &'s mut [Slot],
    routine: &'s Routine,
    result: usize,
    base: usize,
) -> (&'s mut Slot, impl Fn(Operand) -> &'s Slot) {
    let (below, rest) = slots.split_at_mut(result);
    let (output, above) = rest.split_at_mut(1);
    let below = &*below;
    let above = &*above;
    let read = move |operand| match operand {
        Operand::Constant(index) => &routine.constants[index as usize],
        Operand::Slot(slot) => {
            below.get(base + slot as usize).unwrap_or_else(|| &above[base + slot as usize - result - 1])
        }
    };
    (&mut output[0], read)
}

impl<'a> Executor<'_, 'a> {
    fn run(&mut self) -> Result<Pause, Stop> {
        loop {
            let step = &self.frame.routine.steps[self.frame.next];
            self.frame.next += 1;
            self.place = self.frame.blamed.unwrap_or(step.place);
            // The commonest steps do not pay for the large frame of `take`.
            let pause = match step.action {
                Action::Compute(ref compute) => self.compute(step, compute).map(|()| None),
                Action::Load(ref access) => self.load(step, access).map(|()| None),
                Action::Store(ref access) => self.store(step, access).map(|()| None),
                Action::Goto(block) => self.goto(block),
                _ => self.take(step),
            };
            if let Some(pause) = pause? {
                return Ok(pause);
            }
        }
    }

    #[inline(never)]
    fn take(&mut self, step: &'a Step) -> Result<Option<Pause>, Stop> {
        match step.action {
            Action::Compute(ref compute) => self.compute(step, compute)?,
            Action::Extract(width) => self.extract(step, width),
            Action::Insert(width) => self.insert(step, width),
            Action::Wide(ref compute) => self.compute_wide(step, compute)?,
            Action::MachineCode(ref code) => self.machine_code(step, code)?,
            Action::Multiply(ref multiply) => self.multiply(step, multiply)?,
            Action::Convert(conversion) => self.convert(step, conversion),
            Action::ClampOverflow => self.clamp_overflow(step)?,
            Action::Activate(lanes) => self.activate(lanes)?,
            Action::SetInactive => self.set_inactive(step),
            Action::Identify(identity) => self.identify(step, identity),
            Action::CrossLane(intrinsic, width) => self.cross_lanes(step, intrinsic, width)?,
            Action::Demand(demand) => self.demand(step.operands[0], demand)?,
            Action::Dereferenceable(space, or_null) => self.dereferenceable(step, space, or_null)?,
            Action::Separate(spaces) => self.separate(step, spaces)?,
            Action::Initialized(space, ref bytes) => self.audit_initialized(step, space, bytes),
            Action::Use(input) => self.use_input(input)?,
            Action::GiveUp(ref reason) => self.give_up(self.first_lane(), || reason.clone()),
            Action::Undefined(ref cause) => self.undefined(self.first_lane(), || cause.clone())?,
            Action::Alloca { size, align, is_live } => self.alloca(step, size, align, is_live)?,
            Action::Lifetime { space, starts } => self.lifetime(step, space, starts),
            Action::Confine(ref confinement) => self.confine(step, confinement),
            Action::Subscript { space, width, length } => self.subscript(step, space, width, length)?,
            Action::ReadVariable(alloca) => self.read_variable(step, alloca),
            Action::Load(ref access) => self.load(step, access)?,
            Action::Store(ref access) => self.store(step, access)?,
            Action::Modify { ref access, op, is_used, is_bfloat } => {
                self.modify(step, access, Some(op), is_used, is_bfloat)?
            }
            Action::CompareExchange(ref access) => self.modify(step, access, None, true, false)?,
            Action::Copy { to, from, may_overlap, ref members } => self.copy(step, to, from, may_overlap, members)?,
            Action::Fill(span) => self.fill(step, span)?,
            Action::BufferAddress { form, size, is_atomic } => self.buffer_address(step, form, size, is_atomic)?,
            Action::TypedBuffer(buffer) => self.typed_buffer(step, buffer)?,
            Action::Image(ref image) => self.image(step, image)?,
            Action::Fence(atomic) => self.fence(step, atomic),
            Action::Sleep => services::serve(&HostMemory(&self.launch.image.host.storage, &self.launch.atomic_locks))?,
            Action::WaveBarrier => self.wave_barrier(),
            Action::Barrier => return self.barrier().map(Some),
            Action::GroupBarrier => return self.group_barrier(step).map(Some),
            Action::AsyncCopy(copy) => self.async_copy(step, copy)?,
            Action::WaitForEvents { space, event_bits } => self.wait_for_events(step, space, event_bits)?,
            Action::Export => self.export(step)?,
            Action::Kill => return self.kill(step),
            Action::Call(ref call) => self.call(step, call)?,
            Action::Return => return self.return_values(step),
            Action::Edge { value, length } => self.edge(step, value, length),
            Action::Phi(incoming) => self.phi(step, incoming),
            Action::Escape(width) => self.escape(step, width),
            Action::Goto(block) => return self.goto(block),
            Action::Trap => return Err(self.halt(FindingKind::Trap, self.first_lane(), "the program trapped".into())),
            Action::Unreachable => {
                return Err(self.halt_undefined(self.first_lane(), "`unreachable` was reached".into()));
            }
            Action::Unsupported(ref error) => return Err(Stop::Error(error.clone())),
        }
        Ok(None)
    }

    fn first_lane(&self) -> usize {
        first_lane(self.frame.active)
    }

    fn item(&self, lane: usize) -> usize {
        self.wave.number * WAVE_LANES + lane
    }

    #[inline]
    fn slot(&self, operand: Operand) -> &Slot {
        match operand {
            Operand::Slot(slot) => &self.wave.slots[self.frame.base + slot as usize],
            Operand::Constant(index) => &self.frame.routine.constants[index as usize],
        }
    }

    #[inline]
    fn input(&self, step: &Step, position: usize, lane: usize) -> Scalar {
        self.slot(step.operands[position]).get(lane)
    }

    #[inline]
    fn output(&mut self, step: &Step) -> &mut Slot {
        self.result(step, 0)
    }

    #[inline]
    fn result(&mut self, step: &Step, position: usize) -> &mut Slot {
        &mut self.wave.slots[self.frame.base + step.results[position] as usize]
    }

    /// Makes the first operand the result, in some lanes.
    #[inline]
    fn hand_on(&mut self, step: &Step, mask: Mask) {
        self.copy_operand(step.operands[0], step.results[0], mask);
    }

    #[inline]
    fn copy_operand(&mut self, from: Operand, to: u32, mask: Mask) {
        let Frame { routine, base, .. } = self.frame;
        let (output, read) = split(&mut self.wave.slots, routine, base + to as usize, base);
        output.copy_from(read(from), mask);
    }

    #[inline(always)]
    fn compute(&mut self, step: &Step, compute: &Compute) -> Result<(), Stop> {
        let Frame { routine, base, mut active, .. } = self.frame;
        while active != 0 {
            let (output, read) = split(&mut self.wave.slots, routine, base + step.results[0] as usize, base);
            let last = step.operands.len() - 1;
            let inputs = [read(step.operands[0]), read(step.operands[last.min(1)]), read(step.operands[last])];
            drop(read);
            let Err(lane) = compute.on_lanes(active, inputs, output, self.place) else { break };
            output.set(lane, Scalar::open(0, compute.width, Cause::Fault));
            let [dividend, divisor, _] = inputs.map(|slot| slot.get(lane));
            self.bad_division(lane, dividend, divisor)?;
            active &= !(1 << lane);
        }
        Ok(())
    }

    #[inline(never)]
    fn identify(&mut self, step: &Step, identity: Identity) {
        let active = self.frame.active;
        let helpers = self.wave.state.helpers;
        let first = self.item(0) as u32;
        let [width, height, _] = self.group.size;
        let id = self.group.id;
        let output = self.output(step);
        let index = |lane: usize| first + lane as u32;
        let row = match identity {
            Identity::Group(axis) => return output.fill(active, Scalar::exact(id[axis].into())),
            Identity::Item(0) if width.is_power_of_two() => Row::from_fn(|lane| index(lane) & (width - 1)),
            Identity::Item(0) => Row::from_fn(|lane| index(lane) % width),
            Identity::Item(1) if height == 1 => return output.fill(active, Scalar::exact(0)),
            Identity::Item(1) => Row::from_fn(|lane| index(lane) / width % height),
            Identity::Item(_) => Row::from_fn(|lane| index(lane) / (width * height)),
            Identity::Lane => Row::from_fn(|lane| lane as u32),
            Identity::Live => Row::from_fn(|lane| u32::from((helpers >> lane) & 1 == 0)),
            Identity::Index => Row::from_fn(index),
        };
        output.set_rows(active, [Some(&row), None, None, None]);
    }
}
