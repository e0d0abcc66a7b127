//! How an instruction passes on what is uninitialised in its sources.
//!
//! By default any such input spoils the whole result. The exceptions are the ways in which compilers leave part of a
//! value undefined on purpose: the idle bits of a lane mask, half of a pair, the side of a select that is not taken.

use gcnsim_isa::{
    DataFlow, Encoding, Flow, Format, Implicit, Instruction, Logic, Op, Operand, Processor, Register, Traits, Type,
};

use super::memory::Transit;
use super::registers::{DWORD, Registers, Taint};
use super::report;
use crate::checks::Execution;
use crate::checks::findings::Findings;
use crate::semantics;
use crate::state::numbering::{EXEC, FIRST_VGPR, SCC, VCC, numbers};

#[derive(Clone, Copy)]
enum Rule {
    Alu(DataFlow),
    /// Lanes take values from other lanes.
    Shuffle,
    /// Two registers trade some of their lanes.
    SwapLanes,
    Matrix,
    Memory,
    Export,
    Branch,
}

#[derive(Clone, Copy)]
pub(in crate::checks) struct Propagation {
    rule: Rule,
    /// The old value of `dst` is an operand.
    accumulates: bool,
    /// It may ignore some bytes of a source.
    picks_bytes: bool,
    /// Such as `x ^ x`, which is a way to write zero.
    cancels: bool,
}

impl Propagation {
    pub fn of(instruction: &Instruction) -> Self {
        let row = instruction.info();
        let is_narrow = row
            .src
            .iter()
            .flatten()
            .any(|ty| ty.bits() == 16 || matches!(ty, Type::B16x2 | Type::F16x2 | Type::Bf16x2 | Type::Mix));
        let is_sdwa = matches!(instruction.encoding, Encoding::Sdwa(_));
        let rule = if row.access.is_some() {
            Rule::Memory
        } else if row.matrix.is_some() {
            Rule::Matrix
        } else if row.is(Traits::CROSS_LANE | Traits::SWAPS) {
            Rule::SwapLanes
        } else if row.is(Traits::CROSS_LANE) || matches!(instruction.encoding, Encoding::Dpp(_)) {
            Rule::Shuffle
        } else if row.flow != Flow::Next {
            Rule::Branch
        } else if row.format() == Format::Exp {
            Rule::Export
        } else {
            Rule::Alu(row.data_flow)
        };
        Propagation {
            rule,
            accumulates: row.is(Traits::ACCUMULATES),
            picks_bytes: row.is(Traits::PICKS_BYTES) || is_narrow || is_sdwa,
            cancels: row.is(Traits::CANCELS) && instruction.src[0] == instruction.src[1],
        }
    }
}

/// The bytes of a vector source that reach the result, where the instruction alone tells.
fn picked_bytes(instruction: &Instruction, source: Register) -> Option<u8> {
    let bytes_of =
        |bits: u32| (0..4).filter(|byte| (bits >> (8 * byte)) & 0xff != 0).fold(0, |all, byte| all | (1 << byte));
    let field = |first: u32, width: u32| !u32::MAX.unbounded_shl(width) << first;
    let constant = |place: usize| instruction.constant(place).map(|value| value as u32);
    let place = instruction.src.iter().position(|operand| operand.register() == Some(source))?;
    let bits = match (instruction.encoding, instruction.op, place) {
        (Encoding::Sdwa(sdwa), ..) => {
            let (first, width) = sdwa.src.get(place)?.field();
            field(first, width)
        }
        (_, Op::VAndB32, 0 | 1) => constant(1 - place)?,
        (_, Op::VLshrrevB32 | Op::VAshrrevI32, 1) => u32::MAX.wrapping_shl(constant(0)?),
        (_, Op::VLshlrevB32, 1) => u32::MAX.wrapping_shr(constant(0)?),
        (_, Op::VBfeU32 | Op::VBfeI32, 0) => field(constant(1)? % 32, constant(2)? % 32),
        (_, Op::VCvtF32Ubyte0, _) => field(0, 8),
        (_, Op::VCvtF32Ubyte1, _) => field(8, 8),
        (_, Op::VCvtF32Ubyte2, _) => field(16, 8),
        (_, Op::VCvtF32Ubyte3, _) => field(24, 8),
        _ if instruction.info().src[place]?.bits() == 16 => {
            field(16 * u32::from((instruction.modifiers.op_sel >> place) & 1), 16)
        }
        _ => return None,
    };
    Some(bytes_of(bits))
}

/// One instruction's view of its operands.
struct Operands<'a> {
    step: &'a Execution<'a>,
    registers: &'a mut Registers,
    cpu: Processor,
}

#[inline(always)]
pub(super) fn apply(step: &Execution, registers: &mut Registers, transit: &mut Transit, findings: &mut Findings) {
    let facts = step.facts;
    let lanes = if facts.crosses_lanes { u64::MAX } else { step.exec };
    let is_clean = |&number: &u16| registers.is_set(number, lanes);
    if matches!(facts.transfer.rule, Rule::Matrix) && facts.inputs.iter().all(is_clean) && !facts.transfer.accumulates {
        return facts.outputs.iter().for_each(|&number| registers.write(number, u64::MAX, Taint::default()));
    }
    let reads_first_lane = facts.instruction.op == Op::VReadfirstlaneB32 && step.exec != 0;
    if (reads_first_lane || !(facts.transfer.accumulates || facts.crosses_lanes))
        && facts.inputs.iter().all(|&number| registers.is_set(number, step.exec))
    {
        return facts.outputs.iter().for_each(|&number| registers.settle(number, step.exec));
    }
    apply_in_full(step, registers, transit, findings);
}

#[inline(never)]
fn apply_in_full(step: &Execution, registers: &mut Registers, transit: &mut Transit, findings: &mut Findings) {
    let facts = step.facts;
    let mut operands = Operands { step, registers, cpu: step.view.environment.program().processor() };
    operands.propagate(transit, findings);
    let exec = registers.read_pair(EXEC, facts.pc);
    if exec.bits != 0 {
        report(step, exec, Some(exec.bits), "decides which lanes run", findings);
        registers.write_pair(EXEC, Taint::default());
    }
}

impl Operands<'_> {
    fn propagate(&mut self, transit: &mut Transit, findings: &mut Findings) {
        let step = self.step;
        let facts = self.step.facts;
        let exec = self.step.exec;
        let instruction = &facts.instruction;
        let is_scalar = facts.format.is_salu();
        let mut sink = |taint: Taint, lanes: Option<u64>, consequence| {
            if taint.bits != 0 {
                report(step, taint, lanes, consequence, findings);
            }
        };
        match facts.transfer.rule {
            Rule::Alu(_) if facts.transfer.cancels => self.set_all(Taint::default()),
            Rule::Alu(DataFlow::Move) if is_scalar => self.set_scalar(instruction.dst, self.bits(instruction.src[0])),
            Rule::Alu(_) if instruction.info().dst == Some(Type::F32x2) && instruction.op.is_packed() => self.pairs(),
            Rule::Alu(DataFlow::Move) => {
                let dword = |index: u8| self.union(0..1, |register| register.dword(index.min(register.count - 1)));
                let halves = [dword(0), dword(1)];
                self.set_all(halves[0]);
                self.set_dword(1, halves[1]);
            }
            Rule::Alu(DataFlow::Bitwise(logic)) if is_scalar => self.bitwise(logic),
            Rule::Alu(DataFlow::Whole | DataFlow::Bitwise(_)) => self.set_all(self.any()),
            Rule::Alu(DataFlow::ByDword) => {
                let dword = |index: u8| self.union(0..3, |register| register.dword(index.min(register.count - 1)));
                let halves = [dword(0).computed(), dword(1).computed()];
                self.set_all(halves[0]);
                self.set_dword(1, halves[1]);
            }
            Rule::Alu(DataFlow::Blend(count)) => {
                let count = usize::from(count);
                let dwords = instruction.src[..count].iter().flat_map(|source| match source.register() {
                    Some(register) => register.dwords().map(|dword| self.lanes(dword)).collect(),
                    None => vec![Taint::default()],
                });
                let common = dwords.reduce(|common, next| common.within(next.bits)).unwrap_or_default();
                self.set_all(common.or(self.union(count..3, |register| register)));
            }
            Rule::Alu(DataFlow::Select) if is_scalar => {
                let chosen = instruction.src[usize::from(!step.view.wave.scc)];
                let condition = self.registers.read(SCC, facts.pc);
                self.set_scalar(instruction.dst, condition.spread(u64::MAX).or(self.bits(chosen)));
            }
            Rule::Alu(DataFlow::Select) => {
                let mask = self.value(2);
                let side = |place| self.union(place..place + 1, |register| register);
                self.set_all(self.bits(instruction.src[2]).or(side(1).within(mask)).or(side(0).within(!mask)));
            }
            Rule::Alu(DataFlow::ReadLane) => {
                let lane =
                    if instruction.op == Op::VReadlaneB32 { self.value(1) } else { exec.trailing_zeros().into() } % 64;
                let value = match instruction.src[0].register() {
                    Some(source) if source.is_vector() => {
                        self.registers.reload(self.number(source), lane as u8, facts.pc)
                    }
                    _ => self.bits(instruction.src[0]),
                };
                self.set_scalar(instruction.dst, self.bits(instruction.src[1]).spread(DWORD).or(value));
            }
            Rule::Alu(DataFlow::WriteLane) => {
                let scalar = self.bits(instruction.src[0]);
                let lane = (self.value(1) % 64) as u8;
                for &number in &facts.outputs {
                    self.registers.spill(number, lane, scalar);
                }
            }
            Rule::Shuffle => self.shuffle(),
            Rule::SwapLanes => {
                let (distance, upper) = semantics::swapped_lanes(instruction.op);
                let [first, second] = [0, 1].map(|place| self.registers.read(facts.outputs[place], facts.pc));
                self.registers.write(facts.outputs[0], exec & upper, second.with(second.bits << distance));
                self.registers.write(facts.outputs[1], exec & !upper, first.with(first.bits >> distance));
            }
            Rule::Matrix => {
                if let Some(product) = instruction.product(self.cpu) {
                    super::matrix::multiply(step, product, self.registers);
                }
            }
            Rule::Memory => {
                let is_vector = instruction.info().format() != Format::Smem;
                let holds_data = |place| facts.holds_data(place);
                let places = (0..4).filter(|&place| !holds_data(place));
                let address =
                    places.fold(self.m0(), |all, place| all.or(self.union(place..place + 1, |register| register)));
                let address = if is_vector { address.within(exec) } else { address };
                sink(address, is_vector.then_some(address.bits), "is part of an address");
                let data =
                    (0..4).filter(|&place| holds_data(place)).filter_map(|place| instruction.src[place].register());
                transit.carry(data.flat_map(Register::dwords).map(|dword| self.lanes(dword)));
                self.set_all(Taint::default());
            }
            Rule::Export => {
                let taint = self.any().within(exec);
                sink(taint, Some(taint.bits), "is exported");
            }
            Rule::Branch => {
                let taint = match instruction.op {
                    Op::SCbranchVccz | Op::SCbranchVccnz => {
                        is_zero(self.registers.read_pair(VCC, facts.pc), step.view.wave.vcc())
                    }
                    _ => self.any(),
                };
                sink(taint, None, "decides a branch");
                self.set_all(Taint::default());
            }
        }
    }

    /// Each dword of the result comes from the dwords that `op_sel` picks.
    fn pairs(&mut self) {
        let Instruction { op, modifiers, .. } = self.step.facts.instruction;
        let picked =
            |place: usize, mask: u8| self.union(place..place + 1, |register| register.dword((mask >> place) & 1));
        let halves = [(0, modifiers.op_sel), (1, modifiers.op_sel_hi)].map(|(half, mask)| match op {
            Op::VPkMovB32 => picked(half, modifiers.op_sel),
            _ => picked(0, mask).or(picked(1, mask)).or(picked(2, mask)).computed(),
        });
        self.set_dword(0, halves[0]);
        self.set_dword(1, halves[1]);
    }

    fn shuffle(&mut self) {
        let Execution { view, facts, exec, .. } = *self.step;
        let place = usize::from(matches!(facts.instruction.op, Op::DsPermuteB32 | Op::DsBpermuteB32));
        let moved = self.union(place..place + 1, |register| register);
        let semantics::Shuffled { receivers, written } =
            semantics::shuffled(view.wave, view.decoded, self.cpu, moved.bits);
        let others = self.union(0..place, |register| register).or(self.union(place + 1..4, |register| register));
        let is_move =
            facts.instruction.info().data_flow == DataFlow::Move || facts.instruction.info().is(Traits::CROSS_LANE);
        let mut taint = moved.with(receivers).or(others.or(self.accumulator()).within(exec));
        if !is_move {
            taint = taint.computed();
        }
        self.set_lanes(written, taint);
    }

    fn bitwise(&mut self, logic: Logic) {
        let combine = |a, b| logic.apply(a, b);
        let facts = self.step.facts;
        let instruction = &self.step.facts.instruction;
        let saves_exec = instruction.info().writes.contains(Implicit::EXEC);
        let first = self.bits(instruction.src[0]);
        let second = self.bits(instruction.src[1]);
        let a = self.value(0) & !first.bits;
        let b = if saves_exec { self.step.exec } else { self.value(1) & !second.bits };
        let result = combine(a, b);
        let others = [(first.bits, 0), (0, second.bits), (first.bits, second.bits)];
        let unknown =
            first.or(second).with(others.iter().fold(0, |unknown, (x, y)| unknown | combine(a | x, b | y) ^ result));
        let width = if instruction.dst.register().is_some_and(|dst| dst.count == 1) { DWORD } else { u64::MAX };
        self.set_scalar(instruction.dst, if saves_exec { Taint::default() } else { unknown });
        if saves_exec {
            self.registers.write_pair(EXEC, unknown);
        }
        if facts.writes.has(SCC) {
            self.registers.write(SCC, 0, is_zero(unknown, result & width));
        }
    }

    fn number(&self, register: Register) -> u16 {
        register.number(self.cpu).unwrap_or(SCC)
    }

    /// The lanes for which any dword of a register is spoilt.
    fn lanes(&self, register: Register) -> Taint {
        let first = self.number(register);
        (first..first + u16::from(register.count))
            .fold(Taint::default(), |all, number| all.or(self.lanes_of_dword(number)))
    }

    fn lanes_of_dword(&self, number: u16) -> Taint {
        let facts = self.step.facts;
        if number < FIRST_VGPR {
            let taint = self.registers.read(number, facts.pc);
            return if taint.bits != DWORD && facts.transfer.picks_bytes {
                Taint::default()
            } else {
                taint.spread(u64::MAX)
            };
        }
        // What an idle lane holds must not pass for the origin of what an active one does.
        let lanes = if facts.crosses_lanes { u64::MAX } else { self.step.exec };
        let taint = self.registers.read_lanes(number, lanes, facts.pc);
        if taint.is_partial() && facts.transfer.picks_bytes {
            taint.picking(picked_bytes(&facts.instruction, Register::vgpr(number - FIRST_VGPR)).unwrap_or(0))
        } else {
            taint
        }
    }

    /// The bits of a scalar operand that are spoilt.
    fn bits(&self, operand: Operand) -> Taint {
        match operand.register() {
            Some(register) if register.count == 1 => self.registers.read(self.number(register), self.step.facts.pc),
            Some(register) => self.registers.read_pair(self.number(register), self.step.facts.pc),
            None => Taint::default(),
        }
    }

    fn value(&self, place: usize) -> u64 {
        let instruction = &self.step.facts.instruction;
        let sgprs = self.step.view.wave.sgprs();
        let dword =
            |register: Register| sgprs.get(usize::from(self.number(register))).map_or(0, |&value| u64::from(value));
        match instruction.src[place].register() {
            Some(register) => register.dwords().take(2).zip([0, 32]).map(|(part, shift)| dword(part) << shift).sum(),
            None => instruction.constant(place).unwrap_or(0),
        }
    }

    /// The lanes that `part` of any of these sources spoils. A lane mask spoils each lane by its own bit.
    fn union(&self, places: std::ops::Range<usize>, part: impl Fn(Register) -> Register) -> Taint {
        let instruction = &self.step.facts.instruction;
        places.fold(Taint::default(), |all, place| {
            match (instruction.src[place].register(), instruction.info().src[place]) {
                (Some(_), Some(Type::Mask)) => all.or(self.bits(instruction.src[place])),
                (Some(register), _) => all.or(self.lanes(part(register))),
                (None, _) => all,
            }
        })
    }

    fn m0(&self) -> Taint {
        let m0 = self.number(Register::M0);
        // M0 matters to a flat access only where it reaches LDS, and there a wrong one shows as out of bounds.
        let is_flat = self.step.facts.instruction.info().format() == Format::Flat;
        if !is_flat && self.step.facts.inputs.contains(&m0) { self.lanes_of_dword(m0) } else { Taint::default() }
    }

    fn any(&self) -> Taint {
        let facts = self.step.facts;
        let scc = if facts.inputs.contains(&SCC) { self.lanes_of_dword(SCC) } else { Taint::default() };
        self.union(0..4, |register| register).or(scc).or(self.accumulator()).computed()
    }

    fn accumulator(&self) -> Taint {
        let facts = self.step.facts;
        match facts.instruction.dst.register() {
            Some(dst) if facts.transfer.accumulates => self.lanes(dst),
            _ => Taint::default(),
        }
    }

    /// Gives every output the lanes of `taint`.
    fn set_all(&mut self, taint: Taint) {
        self.set_lanes(self.step.exec, taint);
    }

    fn set_lanes(&mut self, lanes: u64, taint: Taint) {
        let facts = self.step.facts;
        facts.outputs.iter().for_each(|&number| self.registers.write(number, lanes, taint));
        if facts.format.is_valu() {
            self.set_scalar(facts.instruction.sdst, taint.within(lanes));
            if facts.writes.has(EXEC) {
                self.registers.write_pair(EXEC, taint.within(lanes));
            }
        }
    }

    fn set_dword(&mut self, index: usize, taint: Taint) {
        if let Some(&number) = numbers(self.cpu, self.step.facts.instruction.dst.register()).get(index) {
            self.registers.write(number, self.step.exec, taint);
        }
    }

    fn set_scalar(&mut self, operand: Operand, taint: Taint) {
        match operand.register() {
            Some(register) if register.count == 1 => self.registers.write(self.number(register), 0, taint),
            Some(register) => self.registers.write_pair(self.number(register), taint),
            None => {}
        }
    }
}

/// Whether a value is zero is in doubt only if none of its known bits is set.
fn is_zero(taint: Taint, value: u64) -> Taint {
    if value & !taint.bits == 0 { taint.spread(DWORD) } else { Taint::default() }
}
