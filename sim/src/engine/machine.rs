//! The step function, which every scheduler drives.
//!
//! An instruction takes effect at issue, loads included. [`Machine::step`] executes one; [`Machine::run_wave`]
//! executes many to the same effect, and without an observer does so in a loop that only calls handlers.

use std::ops::Deref;

use gcnsim_launch::AddressSpace;

use crate::engine::launch::Launch;
use crate::host::simd::{Simd, SimdLevel, Task};
use crate::semantics;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::environment::Environment;
use crate::state::fault::{Fault, FaultCause};
use crate::state::observer::{MaybeObserver, View};
use crate::state::program::{Decoded, END};
use crate::state::wave::{Wave, WaveState};
use crate::state::workgroup::{Lds, Workgroup};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// The wavefront can go on, with the instruction that follows.
    Next,
    /// It can go on, elsewhere.
    Branched,
    /// It waits for [`Machine::release_barrier`].
    Barrier,
    Ended,
    /// It stands at the instruction that faulted, some of whose lanes may have reached memory.
    Fault(Box<Fault>),
}

/// How a turn of each of a workgroup's wavefronts went.
pub(crate) struct Round {
    /// The most instructions that one of them executed.
    pub longest: u64,
    /// Whether any may be waiting for another workgroup.
    pub polled: bool,
}

/// Executes the wavefronts of an [`Environment`], whose methods it shows as its own. Threads share it, and each steps
/// workgroups of its own.
pub struct Machine<'a> {
    environment: Environment<'a>,
    launch: &'a Launch,
    pub(super) ops: &'a [MicroOp],
    pub(super) simd: SimdLevel,
    max_steps: u64,
    entry: u32,
}

impl<'a> Deref for Machine<'a> {
    type Target = Environment<'a>;

    #[inline(always)]
    fn deref(&self) -> &Environment<'a> {
        &self.environment
    }
}

impl Launch {
    /// `buffers` must be those that the launch was checked with. It is cheap, so a debugger can attach anew for each
    /// command.
    pub fn attach<'a>(&'a self, buffers: &'a mut AddressSpace) -> Machine<'a> {
        let prepared = self.prepared();
        let is_empty = prepared.end == Some(prepared.entry);
        Machine {
            environment: self.environment(buffers),
            launch: self,
            ops: &self.executable.ops,
            simd: self.executable.simd,
            max_steps: self.dispatch().max_steps,
            entry: if is_empty { END } else { self.program().position_of(prepared.entry).unwrap_or(END) },
        }
    }
}

impl<'a> Machine<'a> {
    pub fn launch(&self) -> &'a Launch {
        self.launch
    }

    /// The workgroup with this index in the grid, before its first instruction.
    pub fn start_group(&self, index: u32, observer: MaybeObserver) -> Workgroup {
        let mut group = self.empty_group();
        self.restart_group(&mut group, index, observer);
        group
    }

    pub(crate) fn empty_group(&self) -> Workgroup {
        let lds = Lds::new(self.prepared().lds_bytes.next_multiple_of(self.processor.lds_granule()));
        Workgroup { waves: Vec::new(), lds, index: 0 }
    }

    /// As [`start_group`](Self::start_group), in the storage of an earlier group of this launch.
    pub fn restart_group(&self, group: &mut Workgroup, index: u32, observer: MaybeObserver) {
        self.simd.perform(Restart { machine: self, group, index });
        if let Some(observer) = observer {
            observer.start_group(self, group);
        }
    }

    /// Starts a workgroup, but for its wavefronts' registers and positions.
    #[inline(always)]
    pub(crate) fn recycle_group(&self, group: &mut Workgroup, index: u32, waves: usize) {
        let prepared = self.prepared();
        group.index = index;
        if group.lds.size > 0 {
            self.fill.of(index).of(u32::MAX).write(&mut group.lds.words[..group.lds.size as usize / 4], 0);
        }
        for (range, buffer) in &prepared.lds_copies {
            let is_read = self.memory().read(buffer.address(), &mut group.lds.bytes_mut()[range.clone()]);
            debug_assert!(is_read, "a copy has its buffer's size");
        }
        group.waves.resize_with(waves, || Wave::new(prepared.vector_rows()));
        for (wave, number) in group.waves.iter_mut().zip(0..) {
            wave.recycle(index, number, prepared.mode);
        }
    }

    /// The scheduler calls this when every wavefront has ended.
    #[inline]
    pub fn end_group(&self, group: &Workgroup, observer: MaybeObserver) {
        for (range, buffer) in &self.prepared().lds_copies {
            let is_written = self.memory().write(buffer.address(), &group.lds.bytes()[range.clone()]);
            debug_assert!(is_written, "a copy has its buffer's size");
        }
        if let Some(observer) = observer {
            observer.end_group(self, group);
        }
    }

    /// What a running or waiting wavefront executes next, unless it stands where there is no instruction.
    #[inline]
    pub fn next_instruction(&self, wave: &Wave) -> Option<&'a Decoded> {
        if wave.state == WaveState::Ended { None } else { self.program().get(wave.position) }
    }

    /// Makes the instruction at `pc` the next, if there is one.
    #[must_use]
    pub fn set_pc(&self, wave: &mut Wave, pc: u64) -> bool {
        self.program().at(pc).map(|decoded| self.move_to(wave, decoded.index)).is_some()
    }

    /// Executes one instruction of a running wavefront. Of any other it only reports the state.
    #[inline]
    pub fn step(&self, group: &mut Workgroup, wave: usize, observer: MaybeObserver) -> Step {
        self.run_wave(group, wave, 1, observer)
    }

    /// Steps a wavefront until it stops running, or `budget` times.
    #[inline]
    pub fn run_wave(&self, group: &mut Workgroup, wave: usize, budget: u64, observer: MaybeObserver) -> Step {
        let wave = &mut group.waves[wave];
        let mut context = Context::new(self, &mut group.lds, observer);
        match (self.take_turn(wave, wave.steps.saturating_add(budget), &mut context), wave.state) {
            (Flow::Stop, _) => Step::Fault(self.fault(wave, &mut context)),
            (_, WaveState::Ended) => Step::Ended,
            (_, WaveState::AtBarrier) => Step::Barrier,
            (Flow::Next, WaveState::Running) => Step::Next,
            (_, WaveState::Running) => Step::Branched,
        }
    }

    /// Lets the wavefronts at a barrier go on, if none is still running. Tells whether it did.
    #[inline]
    pub fn release_barrier(&self, group: &mut Workgroup, observer: MaybeObserver) -> bool {
        if group.waves.iter().any(|wave| wave.state == WaveState::Running) || group.has_ended() {
            return false;
        }
        if let Some(observer) = observer {
            observer.release_barrier(self, group);
        }
        for wave in group.waves.iter_mut().filter(|wave| wave.state == WaveState::AtBarrier) {
            wave.state = WaveState::Running;
        }
        true
    }

    /// Gives each running wavefront a turn of at most `budget` instructions.
    #[inline(always)]
    pub(crate) fn run_round(
        &self,
        group: &mut Workgroup,
        budget: u64,
        observer: MaybeObserver,
    ) -> Result<Round, Box<Fault>> {
        self.run_round_after(group, budget, observer, |_, _| Flow::Next)
    }

    /// As [`run_round`](Self::run_round), where `opening` does the first of each turn's instructions.
    #[inline(always)]
    pub(crate) fn run_round_after(
        &self,
        group: &mut Workgroup,
        budget: u64,
        observer: MaybeObserver,
        opening: impl Fn(&mut Wave, &mut Context) -> Flow,
    ) -> Result<Round, Box<Fault>> {
        let mut context = Context::new(self, &mut group.lds, observer);
        let mut longest = 0;
        for wave in &mut group.waves {
            let before = wave.steps;
            if opening(wave, &mut context) == Flow::Stop
                || self.take_turn(wave, before.saturating_add(budget), &mut context) == Flow::Stop
            {
                return Err(self.fault(wave, &mut context));
            }
            longest = longest.max(wave.steps - before);
        }
        Ok(Round { longest, polled: context.polled })
    }

    /// Runs a wavefront `until` it has executed so many instructions in all.
    #[inline(always)]
    fn take_turn(&self, wave: &mut Wave, until: u64, context: &mut Context) -> Flow {
        let mut flow = Flow::Next;
        while wave.state == WaveState::Running && wave.steps < until && flow != Flow::Stop {
            let room = until.min(self.max_steps).saturating_sub(wave.steps);
            let unseen = match &mut context.observer {
                _ if room <= 1 || semantics::has_operand_mode(wave) => 0,
                None => room,
                Some(observer) => {
                    let op = &self.ops[wave.position as usize];
                    let view = View { environment: self, wave, lds: context.lds, decoded: &op.decoded };
                    if op.is_instruction && self.simd != SimdLevel::Plain { observer.vouch(&view, room) } else { 0 }
                }
            };
            flow = if unseen > 0 { self.run_unobserved(wave, unseen, context) } else { Flow::Defer };
            if flow == Flow::Defer {
                flow = self.single_step::<true>(wave, context);
            }
        }
        flow
    }

    /// Executes so many instructions of a running wavefront, of which only the last may branch or stop it, unless one
    /// faults. No observer may be present.
    #[inline(always)]
    pub(crate) fn run_block(&self, wave: &mut Wave, instructions: u64, context: &mut Context) -> Flow {
        let until = wave.steps + instructions;
        let is_plain = until <= self.max_steps && !semantics::has_operand_mode(wave);
        match if is_plain { self.run_unobserved(wave, instructions, context) } else { Flow::Defer } {
            Flow::Defer => self.take_rare_turn(wave, until, context),
            flow => flow,
        }
    }

    #[cold]
    #[inline(never)]
    fn take_rare_turn(&self, wave: &mut Wave, until: u64, context: &mut Context) -> Flow {
        self.take_turn(wave, until, context)
    }

    /// Why a wavefront has stopped.
    #[cold]
    pub(crate) fn fault(&self, wave: &Wave, context: &mut Context) -> Box<Fault> {
        Box::new(self.explain(context.stop.take().map_or(FaultCause::NoInstruction, |stop| *stop), wave))
    }

    /// Executes at most `room` instructions. Between branches it walks along the program, so that
    /// the host never waits to learn which is next, and counts them by the distance.
    #[inline(always)]
    fn run_unobserved(&self, wave: &mut Wave, room: u64, context: &mut Context) -> Flow {
        let mut left = room.min(u32::MAX.into()) as usize;
        let mut position = wave.position as usize;
        let allowed = left;
        let flow = 'run: loop {
            let ahead = &self.ops[position..];
            for op in &ahead[..left.min(ahead.len())] {
                let Some(handler) = op.unobserved else { continue };
                let flow = handler(wave, op, context);
                if flow != Flow::Next {
                    left -= op.decoded.index as usize - position;
                    position = op.decoded.index as usize;
                    // The caller learns of a branch that is its last instruction.
                    if flow != Flow::Branch || left == 1 {
                        break 'run Some(flow);
                    }
                    left -= 1;
                    position = op.target as usize;
                    continue 'run;
                }
            }
            position += left;
            left = 0;
            break None;
        };
        let op = &self.ops[position];
        wave.position = position as u32;
        wave.pc = op.decoded.pc;
        wave.steps += (allowed - left) as u64;
        flow.map_or(Flow::Next, |flow| self.retire(wave, op, flow, context))
    }

    /// Unless it `ANNOUNCES`, the observer sees only accesses.
    #[inline(always)]
    pub(crate) fn single_step<const ANNOUNCES: bool>(&self, wave: &mut Wave, context: &mut Context) -> Flow {
        let op = &self.ops[wave.position as usize];
        if !op.is_instruction {
            return context.stop(FaultCause::NoInstruction);
        } else if wave.steps >= self.max_steps {
            return context.stop(FaultCause::StepLimit);
        }
        if ANNOUNCES && let Some(observer) = &mut context.observer {
            observer.before(&View { environment: self, wave, lds: context.lds, decoded: &op.decoded });
        }
        let flow = match op.reads_flags || semantics::has_operand_mode(wave) {
            true => semantics::execute_with_dynamic_operands(wave, op, context),
            false => (op.handler)(wave, op, context),
        };
        if self.retire(wave, op, flow, context) != Flow::Stop
            && ANNOUNCES
            && let Some(observer) = &mut context.observer
        {
            observer.after(&View { environment: self, wave, lds: context.lds, decoded: &op.decoded });
        }
        flow
    }

    /// Counts an instruction that has been executed, and moves the wavefront on.
    #[inline(always)]
    fn retire(&self, wave: &mut Wave, op: &MicroOp, flow: Flow, context: &Context) -> Flow {
        let position = match flow {
            Flow::Stop | Flow::Defer => return flow,
            Flow::Next => op.next,
            Flow::Branch => op.target,
            Flow::Jump => context.destination,
            Flow::End => END,
            Flow::Barrier => {
                wave.state = WaveState::AtBarrier;
                op.next
            }
        };
        wave.steps += 1;
        self.move_to(wave, position);
        flow
    }

    /// Counts an instruction that does not branch, without executing it.
    pub(crate) fn skip(&self, wave: &mut Wave, op: &MicroOp) {
        wave.steps += 1;
        self.move_to(wave, op.next);
    }

    #[inline(always)]
    fn move_to(&self, wave: &mut Wave, position: u32) {
        wave.position = position;
        match position {
            END => wave.state = WaveState::Ended,
            _ => wave.pc = self.ops[position as usize].decoded.pc,
        }
    }
}

struct Restart<'a> {
    machine: &'a Machine<'a>,
    group: &'a mut Workgroup,
    index: u32,
}

impl Task for Restart<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self) {
        let Restart { machine, group, index } = self;
        let prepared = machine.prepared();
        let id = machine.grid().group_id(index);
        machine.recycle_group(group, index, prepared.waves_in_group(id) as usize);
        for wave in &mut group.waves {
            wave.fill_registers(machine.fill);
            prepared.start_wave(id, wave.index, wave);
            machine.move_to(wave, machine.entry);
        }
    }
}
