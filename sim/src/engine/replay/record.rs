//! Recording a trace, by running the lead's wavefronts without touching memory.
//!
//! An instruction whose result can be known executes on the lead's registers, and leaves no step. Any other becomes a
//! step, after steps that give it the deferred registers that it reads.

use gcnsim_isa::{Action, Addressing, Encoding, Flags, Format, Immediate, Instruction, Op::*, Traits, WAVE_LANES};
use rustc_hash::FxHashMap;

use super::Trace;
use super::affine::AffineRange;
use super::facts::{FIXED, RegisterFacts, Slope};
use super::region::Region;
use super::rules::Operands;
use super::trace::{AffineValue, TraceStep, WaveTrace};
use crate::engine::fast_path::global;
use crate::engine::machine::Machine;
use crate::host::lanes::{ALL_LANES, Lanes, first_lane, has_lane, lanes_of};
use crate::host::simd::Portable;
use crate::semantics;
use crate::semantics::micro_op::MicroOp;
use crate::state::numbering::{EXEC, FIRST_VGPR, Numbers, SCC, numbers};
use crate::state::wave::{SPARE_ROWS, Wave, WaveState, slot};
use crate::state::workgroup::Workgroup;

/// Instructions in a wavefront's trace. A loop that goes on longer is better off as a loop, in the host's cache.
const MAX_INSTRUCTIONS: u64 = 320;

struct TraceBuilder<'a> {
    machine: &'a Machine<'a>,
    lead: Workgroup,
    region: Region,
    patterns: FxHashMap<Lanes, u32>,
    /// The wavefront that is being recorded.
    number: usize,
    facts: RegisterFacts,
    steps: Vec<TraceStep<'a>>,
}

pub(super) fn record<'a>(machine: &'a Machine<'a>, index: u32) -> Trace<'a> {
    let mut builder = TraceBuilder {
        machine,
        lead: machine.start_group(index, None),
        region: Region::around(machine.grid().group_id(index), machine.grid()),
        patterns: FxHashMap::default(),
        number: 0,
        facts: RegisterFacts::AT_START,
        steps: Vec::new(),
    };
    let waves = (0..builder.lead.waves.len()).map(|number| builder.record_wave(number)).collect();
    let mut patterns = vec![Lanes::ZERO; builder.patterns.len()];
    builder.patterns.into_iter().for_each(|(pattern, index)| patterns[index as usize] = pattern);
    Trace { region: builder.region, waves, patterns }
}

/// Whether it uses only the registers that it lists, and of the vector ones only each active lane's own.
fn is_recordable(op: &MicroOp) -> bool {
    let instruction = op.instruction();
    let row = op.instruction().info();
    if !op.is_instruction || op.reads_flags || row.traits.intersects(Traits::RELATIVE_SRC | Traits::RELATIVE_DST) {
        return false;
    }
    match op.format {
        Format::Sopp => is_control(op) || matches!(instruction.op, SWaitcnt | SNop),
        format if format.is_salu() => semantics::is_scalar_arithmetic(op),
        format if format.is_valu() => {
            !matches!(instruction.encoding, Encoding::Dpp(_))
                && !matches!(instruction.op, VReadlaneB32 | VWritelaneB32)
                && !row.is(Traits::SWAPS)
                && row.immediate != Immediate::Attribute
                && row.matrix.is_none()
        }
        Format::Mimg => false,
        _ => {
            let is_plain = row.access.is_some_and(|access| {
                let is_addressed = matches!(access.addressing, Addressing::Plain | Addressing::Pair { .. });
                is_addressed && access.components == 0 && (op.format != Format::Smem || access.action == Action::Load)
            });
            is_plain && !instruction.modifiers.flags.intersects(Flags::GDS | Flags::LDS | Flags::TFE)
        }
    }
}

fn is_control(op: &MicroOp) -> bool {
    matches!(
        op.instruction().op,
        SEndpgm | SBranch | SCbranchScc0 | SCbranchScc1 | SCbranchVccz | SCbranchVccnz | SCbranchExecz | SCbranchExecnz
    )
}

impl<'a> TraceBuilder<'a> {
    fn wave(&self) -> &Wave {
        &self.lead.waves[self.number]
    }

    fn operands<'b>(&'b mut self, op: &'b MicroOp) -> Operands<'b> {
        Operands { region: &mut self.region, facts: &self.facts, wave: &self.lead.waves[self.number], op }
    }

    /// Those that an instruction reads or writes of a register.
    fn lanes(&self, number: u16) -> u64 {
        if number < FIRST_VGPR { ALL_LANES } else { self.wave().exec() }
    }

    fn record_wave(&mut self, number: usize) -> WaveTrace<'a> {
        self.number = number;
        self.facts = RegisterFacts::AT_START;
        let prepared = self.machine.prepared();
        let groups = self.machine.grid().groups();
        for code in 0..slot::REGISTERS as u16 {
            if let Some(axis) = prepared.group_id_axis(code).filter(|&axis| groups[axis] > 1) {
                self.facts.of(code).slope[axis] = 1;
            }
        }
        let limit = MAX_INSTRUCTIONS.min(self.machine.dispatch().max_steps);
        while self.wave().state == WaveState::Running && self.wave().steps < limit && self.advance().is_some() {}
        if self.wave().state != WaveState::Ended {
            self.materialize_all();
        }
        let &Wave { steps: instructions, position, pc, state, .. } = self.wave();
        WaveTrace { steps: std::mem::take(&mut self.steps), instructions, position, pc, state }
    }

    /// None if the trace must end before the next instruction.
    fn advance(&mut self) -> Option<()> {
        let cpu = self.machine.processor;
        let op = &self.machine.ops[self.wave().position as usize];
        let instruction = op.instruction();
        let merged = if op.operand_modifiers.merges() { instruction.dst.register() } else { None };
        let reads = numbers(cpu, instruction.reads(cpu).into_iter().chain(merged));
        let writes = numbers(cpu, instruction.writes());
        let exists = |&number: &u16| match number {
            FIRST_VGPR.. => usize::from(number - FIRST_VGPR) < self.wave().vgprs().len(),
            _ => number == SCC || usize::from(number) < slot::REGISTERS,
        };
        let knows_lanes = self.facts.is_fixed(EXEC, ALL_LANES) && self.facts.is_fixed(EXEC + 1, ALL_LANES);
        let reads_idle_lane = instruction.op == VReadfirstlaneB32 && self.wave().exec() == 0;
        if !knows_lanes || !is_recordable(op) || !reads.iter().chain(&writes).all(exists) || reads_idle_lane {
            return None;
        }
        let is_fixed = reads.iter().all(|&number| self.facts.is_fixed(number, self.lanes(number)));
        let computes = instruction.info().access.is_none();
        if is_fixed && (computes || semantics::loads_launch_data(self.wave(), op)) {
            return self.perform(&writes, [FIXED; 2]);
        } else if is_control(op) {
            return None;
        } else if let Some(result) = computes.then(|| self.operands(op).result()).flatten() {
            return self.perform(&writes, result.map(|dword| dword.slope.map(|slope| slope as u32)));
        }
        self.leave_for_replay(op, &reads, &writes);
        Some(())
    }

    /// Executes the next instruction on the lead. All that it writes but `dst` is the same in every workgroup.
    fn perform(&mut self, writes: &Numbers, slopes: [Slope; 2]) -> Option<()> {
        let exec = self.wave().exec();
        if let crate::engine::machine::Step::Fault(_) = self.machine.step(&mut self.lead, self.number, None) {
            return None;
        }
        for (&number, slope) in writes.iter().zip(slopes.into_iter().chain(std::iter::repeat(FIXED))) {
            let lanes = if number < FIRST_VGPR { ALL_LANES } else { exec };
            if self.facts.of(number).slope != slope {
                // A register has one slope, so the inactive lanes cannot stay known.
                self.facts.of(number).deferred &= !lanes;
                self.materialize(number);
                self.facts.of(number).known = 0;
            }
            let fact = self.facts.of(number);
            fact.known |= lanes;
            fact.deferred |= lanes;
            fact.slope = slope;
        }
        Some(())
    }

    fn leave_for_replay(&mut self, op: &'a MicroOp, reads: &Numbers, writes: &Numbers) {
        let step = self.fast_path_access(op);
        let data = op.instruction().src[Instruction::DATA].register();
        let needed = if step.is_some() { &numbers(self.machine.processor, data) } else { reads };
        for number in [EXEC, EXEC + 1].into_iter().chain(needed.iter().copied()) {
            if self.facts.of(number).deferred & self.lanes(number) != 0 {
                self.materialize(number);
            }
        }
        self.steps.push(step.unwrap_or(TraceStep::Execute { op, before: self.wave().steps as u32 }));
        for &number in writes {
            let lanes = self.lanes(number);
            let fact = self.facts.of(number);
            fact.known &= !lanes;
            fact.deferred &= !lanes;
        }
        self.machine.skip(&mut self.lead.waves[self.number], op);
    }

    /// A step that needs no address, for an access that the region keeps aligned and inside its allocation.
    fn fast_path_access(&mut self, op: &'a MicroOp) -> Option<TraceStep<'a>> {
        let bytes = u32::from(op.access.bytes);
        let exec = self.wave().exec();
        let slope = op.is_global_fast_path.then(|| self.operands(op).address_slope())??;
        let unit = i128::from(global::unit(bytes));
        let slope = slope.iter().all(|slope| slope % unit == 0).then(|| slope.map(|slope| slope / unit))?;
        let size = (bytes, op.access.action == Action::Store);
        let global::Located { words, indices, last, run, .. } =
            global::locate::<Portable>(self.wave(), op, self.machine.memory(), size)?;
        let active = || lanes_of(exec).map(|lane| i128::from(indices[lane]));
        let (least, greatest) = match run {
            Some(first) => (first as i128, (first + global::last_of_run(bytes)) as i128),
            None => (active().min()?, active().max()?),
        };
        self.region.confine(AffineRange { least, greatest, slope }, (0, last.into()))?;
        let slope = slope.map(|slope| slope as u32);
        if let Some(first) = run {
            return Some(TraceStep::Run { op, words, first: AffineValue { value: first as u32, slope } });
        }
        let (pattern, offset) = self.pattern(&indices, exec, slope);
        let is_run = |quarter: &[u32]| quarter.is_sorted_by(|a, b| a + 1 == *b);
        let has_dwords = bytes == 4 || bytes > 4 && op.access.action == Action::Load;
        Some(match has_dwords && exec == ALL_LANES && indices.chunks(global::QUARTER_LANES).all(is_run) {
            true => TraceStep::Quarters { op, words, pattern, offset },
            false => TraceStep::Scattered { op, words, pattern, offset },
        })
    }

    fn intern(&mut self, pattern: Lanes) -> u32 {
        let next = self.patterns.len() as u32;
        *self.patterns.entry(pattern).or_insert(next)
    }

    /// The first lane's value goes in the offset, so that rows share a few patterns.
    fn pattern(&mut self, values: &Lanes, lanes: u64, slope: Slope) -> (u32, AffineValue) {
        let value = values[first_lane(lanes)];
        let relative = |lane| if has_lane(lanes, lane) { values[lane].wrapping_sub(value) } else { 0 };
        (self.intern(Lanes::from_fn(relative)), AffineValue { value, slope })
    }

    /// Adds a step that puts the deferred lanes of a register in it.
    fn materialize(&mut self, number: u16) {
        let lanes = std::mem::take(&mut self.facts.of(number).deferred);
        let slope = self.facts.of(number).slope;
        let step = match number {
            _ if lanes == 0 => return,
            SCC => TraceStep::Scc(self.wave().scc),
            FIRST_VGPR.. => {
                let row = number - FIRST_VGPR + SPARE_ROWS;
                let (pattern, offset) = self.pattern(&{ *self.wave().row(row) }, lanes, slope);
                TraceStep::Row { row, lanes, pattern, offset }
            }
            _ if slope == FIXED && self.facts.is_fixed(number ^ 1, ALL_LANES) => {
                self.facts.of(number ^ 1).deferred = 0;
                TraceStep::Pair { slot: number as u8 & !1, value: self.wave().pair(number as u8 & !1) }
            }
            _ => TraceStep::Scalar {
                slot: number as u8,
                value: AffineValue { value: self.wave().scalar(number as u8), slope },
            },
        };
        self.steps.push(step);
    }

    /// Leaves the wavefront as though it had executed every instruction.
    fn materialize_all(&mut self) {
        for first in (0..slot::REGISTERS).step_by(WAVE_LANES) {
            let number = |place: usize| (first + place) as u16;
            let fixed = (0..WAVE_LANES).filter(|&place| self.facts.is_fixed(number(place), ALL_LANES));
            let mask = fixed.fold(0, |mask, place| mask | (1 << place));
            lanes_of(mask).for_each(|place| self.facts.of(number(place)).deferred = 0);
            let pattern = self.intern(Lanes::from_fn(|place| self.wave().sgprs()[first + place]));
            self.steps.push(TraceStep::Scalars { first: first as u8, mask, pattern });
        }
        let vgprs = FIRST_VGPR..FIRST_VGPR + self.wave().vgprs().len() as u16;
        (0..slot::REGISTERS as u16).chain([SCC]).chain(vgprs).for_each(|number| self.materialize(number));
    }
}
