//! What each instruction of a program costs to issue, worked out once so that the scheduler only looks it up.

use gcnsim_isa::{Action, Cost, Counters, Flags, Flow, Format, Instruction, Op, Processor, Waitcnt};

use super::occupancy::SIMDS;
use super::parameters::Parameters;
use super::paths::Direction;
use crate::Program;
use crate::banks::Shape;

/// A SIMD has the scheduler's attention once in this many cycles.
pub const TURN: u32 = SIMDS as u32;
const SLEEP_CYCLES: u32 = 64;
/// A wavefront keeps a port for a run of instructions, but no longer than this.
const LONGEST_HOLD: u32 = 256;

/// In one turn, each of these takes an instruction from one wavefront of the SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    Vector,
    Scalar,
    Branch,
    Lds,
    VectorMemory,
    Export,
    /// Any number of wavefronts can wait or do nothing at once.
    None,
}

pub const PORTS: usize = Port::None as usize + 1;

/// What an instruction does to the wait counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Wait(Waitcnt),
    Lds,
    ScalarMemory,
    VectorMemory,
    Export,
}

/// All cycles are whole turns.
#[derive(Clone, Copy, Debug)]
pub struct IssueCost {
    pub port: Port,
    /// Until another wavefront can use the port: after this instruction and those for which it keeps the port.
    pub port_cycles: u32,
    /// The next instruction follows at once, on the same port.
    pub keeps_port: bool,
    /// How many instructions from here on run in a straight line and touch only the wavefront's own registers.
    pub private_run: u32,
    /// Until this wavefront can go on.
    pub cycles: u32,
    /// Further cycles before what follows can use a result.
    pub delay: u32,
    pub effect: Effect,
    pub counters: Counters,
    pub direction: Direction,
    /// Should it reach the LDS.
    pub shape: Shape,
}

pub fn whole_turns(cycles: u32) -> u32 {
    cycles.next_multiple_of(TURN)
}

/// One cost for each position in the program.
pub fn issue_costs(program: &Program, parameters: &Parameters) -> Vec<IssueCost> {
    let mut costs: Vec<_> =
        program.ops.iter().map(|op| cost_of(program.processor(), parameters, op.instruction())).collect();
    // The instruction at a position and the one after it, if the first always goes on to the second.
    let pair = |index: usize| {
        let (this, next) = (program.get(index as u32)?, program.get(index as u32 + 1)?);
        let flows_on = this.instruction.info().flow == Flow::Next && this.instruction.op != Op::SBarrier;
        (flows_on && program.ops[index].next == next.index).then_some((&this.instruction, &next.instruction))
    };
    // Results that arrive late hold up straight-line code only; a taken branch is slower than any of them.
    let mut scalar_wait = 0;
    for (index, cost) in costs.iter_mut().enumerate() {
        let Some((this, next)) = pair(index) else {
            scalar_wait = 0;
            continue;
        };
        if holds_scalar_unit(this.op) {
            scalar_wait = whole_turns(parameters.scalar_after_vector_cycles);
        }
        scalar_wait = scalar_wait.saturating_sub(cost.cycles);
        match next.info().cost {
            Cost::Salu | Cost::SaluSlow => cost.delay = std::mem::take(&mut scalar_wait),
            Cost::Branch if decides(program.processor(), this, next) => cost.delay = TURN,
            _ => {}
        }
    }
    for index in (0..costs.len()).rev().filter(|&index| pair(index).is_some()) {
        let (next, this) = (costs[index + 1], &mut costs[index]);
        if this.private_run > 0 {
            this.private_run += next.private_run;
            let is_seamless = this.port == next.port && this.port_cycles == this.cycles + this.delay;
            this.keeps_port = is_seamless && next.private_run > 0 && next.port_cycles < LONGEST_HOLD;
            this.port_cycles += if this.keeps_port { next.port_cycles } else { 0 };
        }
    }
    costs
}

/// Integer additions, which may write a carry, and lane reads.
fn holds_scalar_unit(op: Op) -> bool {
    use Op::*;
    matches!(op, VAddCoU32 | VSubCoU32 | VSubrevCoU32 | VAddcCoU32 | VSubbCoU32 | VSubbrevCoU32)
        || matches!(op, VReadlaneB32 | VReadfirstlaneB32)
}

fn decides(processor: Processor, writer: &Instruction, branch: &Instruction) -> bool {
    let tested = branch.reads(processor);
    branch.info().flow == Flow::Conditional
        && writer.writes().iter().any(|written| tested.iter().any(|read| read.file == written.file))
}

fn cost_of(processor: Processor, parameters: &Parameters, instruction: &Instruction) -> IssueCost {
    let row = instruction.info();
    let (port, cycles, effect) = match row.cost {
        Cost::Salu => (Port::Scalar, TURN, Effect::None),
        Cost::SaluSlow => (Port::Scalar, 2 * TURN, Effect::None),
        Cost::Branch => (Port::Branch, TURN, Effect::None),
        Cost::Message => (Port::Branch, TURN, Effect::ScalarMemory),
        Cost::ScalarMemory => (Port::Scalar, row.dst.map_or(1, |dst| dst.dwords().into()), Effect::ScalarMemory),
        Cost::Lds => (Port::Lds, TURN, Effect::Lds),
        Cost::VectorMemory => (Port::VectorMemory, TURN, Effect::VectorMemory),
        Cost::Export => (Port::Export, TURN, Effect::Export),
        Cost::Internal => match (instruction.op, instruction.imm as u32) {
            (Op::SWaitcnt, _) => (Port::None, TURN, Effect::Wait(Waitcnt::from_imm(processor, instruction.imm))),
            (Op::SNop, count) => (Port::None, TURN * (count % 16 + 1), Effect::None),
            (Op::SSleep, count) => (Port::None, TURN.max(SLEEP_CYCLES * (count % 128)), Effect::None),
            _ => (Port::None, TURN, Effect::None),
        },
        vector => (Port::Vector, vector_cycles(parameters, vector), Effect::None),
    };
    let direction = match row.access.map(|access| access.action) {
        Some(Action::Store) => Direction::Store,
        Some(Action::Atomic(_)) => Direction::Atomic,
        _ if instruction.has(Flags::GLC) && row.format() != Format::Smem => Direction::CoherentLoad,
        _ => Direction::Load,
    };
    let cycles = whole_turns(cycles);
    let port_cycles = match port {
        Port::Vector => cycles,
        Port::None => 0,
        _ => TURN,
    };
    let (counters, shape) = (instruction.counters(processor), Shape::of(instruction.op));
    let private_run = matches!(effect, Effect::None | Effect::Wait(_)).into();
    IssueCost {
        port,
        port_cycles,
        keeps_port: false,
        private_run,
        cycles,
        delay: 0,
        effect,
        counters,
        direction,
        shape,
    }
}

fn vector_cycles(parameters: &Parameters, class: Cost) -> u32 {
    match class {
        Cost::ValuHalf => 2 * parameters.valu_cycles,
        Cost::ValuQuarter => parameters.quarter_rate_cycles,
        Cost::Fma32 => parameters.fma_f32_cycles,
        Cost::Mul32 => parameters.multiply_i32_cycles,
        Cost::Convert => parameters.convert_cycles,
        Cost::Transcendental => parameters.transcendental_cycles,
        Cost::Add64 => parameters.f64_add_cycles,
        Cost::Mul64 => parameters.f64_multiply_cycles,
        _ => parameters.valu_cycles,
    }
}
