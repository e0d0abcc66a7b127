//! What each instruction of a program costs to issue, worked out once so that the scheduler only looks it up.

use gcnsim_isa::{Action, Addressing, Cost, Counters, Flow, Format, Instruction, Op, Processor, Type, Waitcnt};

use super::memory_hierarchy::Direction;
use super::occupancy::SIMDS;
use super::parameters::Parameters;
use crate::banks::Shape;
use crate::state::program::{END, Program};

/// A SIMD has the scheduler's attention once in this many cycles.
pub const TURN: u32 = SIMDS as u32;
const SLEEP_CYCLES: u32 = 64;
/// A block grows no further once it takes this long.
const LONGEST_BLOCK: u32 = 64;

/// In one turn, each of these takes an instruction from one wavefront of the SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    Vector,
    Scalar,
    Branch,
    Lds,
    VectorMemory,
    Export,
    Matrix,
    /// Any number of wavefronts can wait or do nothing at once.
    None,
}

pub const PORTS: usize = Port::None as usize;
/// The first few are all that a block needs.
pub const BLOCK_PORTS: usize = Port::Lds as usize;

/// Instructions that run in a straight line and touch only the wavefront's own registers. Only the last can be a
/// branch, a wait or a barrier. The block of the second instruction is the rest of the first's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// 0 for an instruction of memory or of the matrix unit.
    pub len: u32,
    /// Until its last instruction issues, for a lone wavefront.
    pub lead_cycles: u32,
    /// Until that one has issued too.
    pub cycles: u32,
    /// The cycles for which it needs each port.
    pub demand: [u32; BLOCK_PORTS],
}

/// What an instruction does to the wait counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Wait(Waitcnt),
    Lds,
    ScalarMemory,
    VectorMemory,
    Export,
    /// None, but it keeps the matrix unit for these cycles.
    Matrix(u32),
}

/// All cycles are whole turns.
#[derive(Clone, Copy, Debug)]
pub struct IssueCost {
    pub port: Port,
    pub block: Block,
    /// It starts a block that ends no wavefront, and so need not keep its place among other wavefronts' events.
    pub may_follow: bool,
    /// Until this wavefront can go on.
    pub cycles: u32,
    /// Further cycles before what follows can use a result.
    pub delay: u32,
    pub effect: Effect,
    pub counters: Counters,
    pub direction: Direction,
    /// Should it reach the LDS.
    pub shape: Shape,
    /// Its second access is its first, moved by whole elements.
    pub is_pair: bool,
}

pub fn whole_turns(cycles: u32) -> u32 {
    cycles.next_multiple_of(TURN)
}

/// One cost for each position in the program.
pub fn issue_costs(program: &Program, parameters: &Parameters) -> Vec<IssueCost> {
    let mut costs: Vec<_> =
        program.nodes.iter().map(|node| cost_of(program.processor(), parameters, &node.decoded.instruction)).collect();
    // The instruction at a position and the one after it, if the first always goes on to the second.
    let pair = |index: usize| {
        let this = program.get(index as u32)?;
        let next = program.get(index as u32 + 1)?;
        let flows_on = this.instruction.info().flow == Flow::Next && this.instruction.op != Op::SBarrier;
        (flows_on && program.nodes[index].next == next.index).then_some((&this.instruction, &next.instruction))
    };
    // Results that arrive late hold up straight-line code only; a taken branch is slower than any of them.
    let mut scalar_wait = 0;
    let mut matrix_wait = 0;
    for (index, cost) in costs.iter_mut().enumerate() {
        let Some((this, next)) = pair(index) else {
            scalar_wait = 0;
            matrix_wait = 0;
            continue;
        };
        if holds_scalar_unit(this.op) {
            scalar_wait = whole_turns(parameters.scalar_after_vector_cycles);
        }
        scalar_wait = scalar_wait.saturating_sub(cost.cycles);
        if let Effect::Matrix(cycles) = cost.effect {
            matrix_wait = cycles + whole_turns(parameters.packed_after_matrix_cycles);
        }
        matrix_wait = matrix_wait.saturating_sub(cost.cycles);
        match next.info().cost {
            _ if next.info().dst == Some(Type::F32x2) && next.op.is_packed() => {
                cost.delay = std::mem::take(&mut matrix_wait)
            }
            Cost::Salu | Cost::SaluSlow => cost.delay = std::mem::take(&mut scalar_wait),
            Cost::Branch if decides(program.processor(), this, next) => cost.delay = TURN,
            _ => {}
        }
    }
    for (index, node) in program.nodes.iter().enumerate().rev() {
        let rest = pair(index).map(|_| costs[index + 1]).filter(|next| next.may_follow);
        let this = &mut costs[index];
        let instruction = &node.decoded.instruction;
        let may_end = instruction.info().flow == Flow::End
            || node.next == END
            || node.target == END && instruction.branch_target(0).is_some();
        this.may_follow = this.block.len > 0 && !may_end;
        if let Some(rest) = rest.filter(|rest| this.effect == Effect::None && rest.block.cycles < LONGEST_BLOCK) {
            let own = this.cycles + this.delay;
            this.block = Block {
                len: 1 + rest.block.len,
                lead_cycles: own + rest.block.lead_cycles,
                cycles: own + rest.block.cycles,
                demand: std::array::from_fn(|port| this.block.demand[port] + rest.block.demand[port]),
            };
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
        Cost::Matrix => {
            let product = instruction.product(processor);
            let cycles = whole_turns(product.map_or(1, |product| product.passes) * parameters.matrix_pass_cycles);
            match product.is_some_and(|product| product.is_xdl) {
                true => (Port::Matrix, TURN, Effect::Matrix(cycles)),
                false => (Port::Vector, cycles, Effect::None),
            }
        }
        vector => (Port::Vector, vector_cycles(parameters, vector), Effect::None),
    };
    let direction = match row.access.map(|access| access.action) {
        Some(Action::Store) => Direction::Store,
        Some(Action::Atomic(_)) => Direction::Atomic,
        _ if instruction.passes_own_cache(processor) && row.format() != Format::Smem => Direction::CoherentLoad,
        _ => Direction::Load,
    };
    let cycles = whole_turns(cycles);
    let port_cycles = if port == Port::Vector { cycles } else { TURN };
    let demand = std::array::from_fn(|index| if index == port as usize { port_cycles } else { 0 });
    let len = matches!(effect, Effect::None | Effect::Wait(_)).into();
    IssueCost {
        port,
        block: Block { len, lead_cycles: 0, cycles, demand },
        may_follow: false,
        cycles,
        delay: 0,
        effect,
        counters: instruction.counters(processor),
        direction,
        shape: Shape::of(instruction.op),
        is_pair: row.access.is_some_and(|access| matches!(access.addressing, Addressing::Pair { .. })),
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
