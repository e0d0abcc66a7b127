//! Takes a wavefront through its steps.
//!
//! Each block has a mask of the lanes that wait at it. Blocks run in order, and a cycle repeats while lanes wait at its
//! header, so lanes that part ways meet again as early as they can.

mod access;
mod control;
mod cross_lane;
mod pointers;

use gcnsim_ir::{Constant, InstId, Intrinsic, Op};
use gcnsim_isa::{Result, WAVE_LANES};
use gcnsim_launch::{Export, Finding, FindingKind, Site};
use gcnsim_object::address_map::SHARED_APERTURE;

use self::control::Frame;
use self::pointers::Stack;
use super::arithmetic::Compute;
use super::launch::{Home, Launch};
use super::memory::{Mark, Storage};
use super::races::{Clock, History};
use super::routine::{Action, Demand, Identity, Operand, Routine, Step};
use super::value::{Doubt, Mask, Place, Scalar, Slot, first_lane, lanes};
use super::{Inconclusive, Stop};

/// The workgroup that a thread is running.
pub struct Group<'a> {
    launch: &'a Launch<'a>,
    index: u32,
    id: [u32; 3],
    size: [u32; 3],
    lds: Storage,
    lds_history: History,
    /// Whether lanes are added to fill the last quad.
    has_helpers: bool,
    pub clock: Clock<'a>,
    pub inconclusive: Option<Inconclusive>,
    pub exports: Vec<Export>,
}

impl<'a> Group<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Result<Self> {
        let (entry, size) = (&launch.module[launch.entry], launch.whole_lds.size as usize);
        let is_wqm = |id: InstId| matches!(entry[id].op, Op::Intrinsic { intrinsic: Intrinsic::Wqm, .. });
        Ok(Group {
            launch,
            index: 0,
            id: [0; 3],
            size: [0; 3],
            lds: Storage::zeroed(size)?,
            lds_history: History::new(size),
            has_helpers: entry.inst_ids().any(is_wqm),
            clock: Clock::new(0, &launch.published),
            inconclusive: launch.broken_noalias(),
            exports: Vec::new(),
        })
    }

    pub fn start(&mut self, index: u32) {
        let (launch, module) = (self.launch, self.launch.module);
        (self.index, self.id) = (index, launch.dispatch.grid.group_id(index));
        self.size = launch.dispatch.grid.group_size(self.id);
        self.clock = Clock::new(index, &launch.published);
        self.lds_history.clear();
        self.lds.memory().fill(0..self.lds.size(), 0, launch.fresh_mark());
        for (global, variable) in module.globals.values().zip(&launch.variables).filter(|_| launch.verifies()) {
            if let Some(variable) = variable.as_ref().filter(|variable| variable.home == Home::Lds)
                && global.absolute_address.is_none()
                && global.initializer.is_some_and(|id| module.constants[id] == Constant::Poison)
            {
                let start = (variable.address - SHARED_APERTURE) as usize;
                self.lds.memory().fill(start..start + variable.size as usize, 0, Mark::POISON);
            }
        }
    }

    pub fn items(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }
}

#[derive(Default)]
pub struct Wave<'a> {
    number: usize,
    /// Those of all frames.
    slots: Vec<Slot>,
    /// For each block of each frame, the lanes that wait at it.
    waiting: Vec<Mask>,
    frames: Vec<Frame<'a>>,
    stack: Stack,
    instructions: u64,
    /// Lanes that only feed their quad: they change no memory.
    helpers: Mask,
    /// Lanes that were elsewhere when others took a barrier.
    missed_barrier: Mask,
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

    pub fn started(mut self, group: &Group<'a>, number: usize) -> Result<Self> {
        let items = (group.items() - number * WAVE_LANES).min(WAVE_LANES);
        let lanes = if group.has_helpers { items.next_multiple_of(4) } else { items };
        let mask = |count| Mask::MAX >> (WAVE_LANES - count);
        (self.number, self.instructions, self.missed_barrier) = (number, 0, 0);
        self.helpers = mask(lanes) & !mask(items);
        self.stack.reset(lanes);
        let frame = self.new_frame(group.launch.routine(group.launch.entry)?, 0, mask(lanes))?;
        self.frames.push(frame);
        Ok(self)
    }

    pub fn resume(&mut self, group: &mut Group<'a>) -> Result<Pause, Stop> {
        let Some(frame) = self.frames.pop() else { return Ok(Pause::End) };
        let mut executor = Executor { launch: group.launch, group, wave: self, frame, place: Place::default() };
        let pause = executor.run()?;
        let frame = executor.frame;
        if matches!(pause, Pause::End) {
            self.waiting.clear();
        } else {
            self.frames.push(frame);
        }
        Ok(pause)
    }
}

/// A wavefront while it runs, with its innermost frame.
struct Executor<'e, 'a> {
    launch: &'a Launch<'a>,
    group: &'e mut Group<'a>,
    wave: &'e mut Wave<'a>,
    frame: Frame<'a>,
    /// Of the step being taken.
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
    let (below, above) = (&*below, &*above);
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
        self.frame.turn_ends = self.wave.instructions.saturating_add(control::TURN_INSTRUCTIONS);
        loop {
            let step = &self.frame.routine.steps[self.frame.next];
            self.frame.next += 1;
            self.place = step.place;
            if let Some(pause) = self.take(step)? {
                return Ok(pause);
            }
        }
    }

    #[inline]
    fn take(&mut self, step: &'a Step) -> Result<Option<Pause>, Stop> {
        match step.action {
            Action::Compute(ref compute) => self.compute(step, compute)?,
            Action::Identify(identity) => self.identify(step, identity),
            Action::CrossLane(intrinsic, width) => self.cross_lanes(step, intrinsic, width)?,
            Action::Demand(demand) => self.demand(step.operands[0], demand)?,
            Action::Alloca { size, align } => self.alloca(step, size, align)?,
            Action::Forget(space) => self.forget(step, space),
            Action::Confine(space, flags) => self.confine(step, space, flags),
            Action::Load(ref access) => self.load(step, access)?,
            Action::Store(ref access) => self.store(step, access)?,
            Action::Modify { ref access, op, is_used } => self.modify(step, access, Some(op), is_used)?,
            Action::CompareExchange(ref access) => self.modify(step, access, None, true)?,
            Action::Copy { to, from, may_overlap } => self.copy(step, to, from, may_overlap)?,
            Action::Fill(space) => self.fill(step, space)?,
            Action::BufferAddress { form, size } => self.buffer_address(step, form, size)?,
            Action::Fence(atomic) => self.group.clock.fence(self.wave.number, atomic),
            Action::WaveBarrier => self.group.clock.join_lanes(self.wave.number),
            Action::Barrier => return self.barrier().map(Some),
            Action::Export => self.export(step),
            Action::Kill => return self.kill(step),
            Action::Call(ref signature) => self.call(step, signature)?,
            Action::Return => return self.return_values(step),
            Action::Edge { value, length } => self.edge(step, value, length),
            Action::Goto(block) => return self.goto(block),
            Action::Trap => return Err(self.fault(FindingKind::Trap, self.first_lane(), "the program trapped".into())),
            Action::Unreachable => return Err(self.undefined(self.first_lane(), "`unreachable` was reached".into())),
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
        &mut self.wave.slots[self.frame.base + step.results[0] as usize]
    }

    fn compute(&mut self, step: &Step, compute: &Compute) -> Result<(), Stop> {
        let Frame { routine, base, active, .. } = self.frame;
        let (output, read) = split(&mut self.wave.slots, routine, base + step.results[0] as usize, base);
        let last = step.operands.len() - 1;
        let inputs = [read(step.operands[0]), read(step.operands[last.min(1)]), read(step.operands[last])];
        drop(read);
        let Err(lane) = compute.on_lanes(active, inputs, output, step.place) else { return Ok(()) };
        let [dividend, divisor, _] = inputs.map(|slot| slot.get(lane));
        Err(match divisor.doubt {
            Doubt::Poison(origin) => self.poisoned(lane, "a division by poison", origin),
            _ if divisor.bits == 0 => self.undefined(lane, "a division by zero".into()),
            _ if let Doubt::Poison(origin) = dividend.doubt => {
                self.poisoned(lane, "a division of poison by -1", origin)
            }
            _ => self.undefined(lane, "a signed division overflows".into()),
        })
    }

    fn identify(&mut self, step: &Step, identity: Identity) {
        let (active, helpers, first) = (self.frame.active, self.wave.helpers, self.item(0) as u32);
        let ([width, height, _], id) = (self.group.size, self.group.id);
        let output = self.output(step);
        if let Identity::Group(axis) = identity {
            return output.fill(active, Scalar::exact(id[axis].into()));
        }
        for lane in lanes(active) {
            let index = first + lane as u32;
            let value = match identity {
                Identity::Item(0) => index % width,
                Identity::Item(1) => index / width % height,
                Identity::Item(_) => index / (width * height),
                Identity::Lane => lane as u32,
                Identity::Live => u32::from(helpers >> lane & 1 == 0),
                Identity::Index | Identity::Group(_) => index,
            };
            output.set(lane, Scalar::exact(value.into()));
        }
    }

    fn demand(&mut self, operand: Operand, demand: Demand) -> Result<(), Stop> {
        for lane in lanes(self.frame.active & self.slot(operand).doubtful) {
            let value = self.slot(operand).get(lane);
            match (demand, value.doubt) {
                (Demand::NoUndef, Doubt::Poison(origin)) => {
                    return Err(self.poisoned(lane, "poison is passed as `noundef`", origin));
                }
                (Demand::NoUndef, _) => {}
                _ => drop(self.known(value, lane, "a condition")?),
            }
        }
        let slot = self.slot(operand);
        let checked = if demand == Demand::Assumption { self.frame.active & !slot.doubtful } else { 0 };
        match lanes(slot.select(checked, |bits| bits == 0)).next() {
            Some(lane) => Err(self.undefined(lane, "an assumption is false".into())),
            None => Ok(()),
        }
    }

    /// The bits of a value that decides what happens next.
    #[inline]
    fn known(&mut self, value: Scalar, lane: usize, what: &str) -> Result<u128, Stop> {
        match value.doubt {
            Doubt::None => {}
            Doubt::Poison(origin) => return Err(self.poisoned(lane, &format!("{what} is poison"), origin)),
            _ => self.give_up(lane, || format!("{what} depends on a value that the IR leaves unspecified")),
        }
        Ok(value.bits)
    }

    fn export(&mut self, step: &Step) {
        let active = self.frame.active & !self.wave.helpers;
        if (self.group.index, self.wave.number) != (0, 0) || active == 0 {
            return;
        }
        let [target, channels] = [0, 1].map(|position| self.input(step, position, 0).bits);
        let values = std::array::from_fn(|channel| {
            let bits = self.slot(step.operands[2 + channel]).bits.iter().enumerate();
            let values = bits.map(|(lane, &bits)| if active >> lane & 1 == 0 { 0 } else { bits as u32 });
            (channels >> channel & 1 != 0).then(|| values.collect())
        });
        let target = match target {
            0..8 => format!("mrt{target}"),
            8 => "mrtz".into(),
            9 => "null".into(),
            12..16 => format!("pos{}", target - 12),
            32..64 => format!("param{}", target - 32),
            _ => format!("invalid_target_{target}"),
        };
        self.group.exports.push(Export { target, exec: active, values });
    }

    fn site(&self, role: &str, lane: usize) -> Site {
        self.launch.site(role, self.place, self.group.index, self.item(lane))
    }

    #[cold]
    fn fault(&self, kind: FindingKind, lane: usize, message: String) -> Stop {
        Stop::Finding(Box::new(Finding::new(kind, message, vec![self.site("executed", lane)])))
    }

    fn undefined(&self, lane: usize, message: String) -> Stop {
        self.fault(FindingKind::UndefinedBehavior, lane, message)
    }

    #[cold]
    fn poisoned(&self, lane: usize, message: &str, origin: Place) -> Stop {
        let mut finding = Finding::new(FindingKind::UndefinedBehavior, message, vec![self.site("executed", lane)]);
        if origin == Place::default() {
            finding.message += ", from a `poison` constant or from LDS that nothing has written";
        } else {
            finding.sites.push(self.launch.site("made poison", origin, self.group.index, self.item(lane)));
        }
        Stop::Finding(Box::new(finding))
    }

    /// Notes that a difference from this run will prove nothing.
    #[cold]
    fn give_up(&mut self, lane: usize, message: impl FnOnce() -> String) {
        if self.launch.verifies() && self.group.inconclusive.is_none() {
            self.group.inconclusive = Some(Inconclusive { message: message(), site: self.site("executed", lane) });
        }
    }
}
