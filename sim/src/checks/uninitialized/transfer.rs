//! How an instruction passes on what is uninitialised in its sources.
//!
//! By default any such input spoils the whole result. The exceptions are the ways in which compilers leave part of a
//! value undefined on purpose: the idle bits of a lane mask, half of a pair, the side of a select that is not taken.

use gcnsim_isa::{Encoding, Flow, Format, Instruction, Op, Operand, Processor, Register, Traits, Type};

use super::memory::Transit;
use super::registers::{DWORD, Registers, Taint};
use super::report;
use crate::checks::Step;
use crate::checks::findings::Findings;
use crate::numbering::{EXEC, FIRST_VGPR, SCC, VCC, numbers};

#[derive(Clone, Copy)]
enum Rule {
    Any,
    /// A dword of the result depends on the same dword of wide sources.
    ByDword,
    /// It picks bytes of its first `n` sources, perhaps none of one.
    Blend(usize),
    /// Each bit depends on the same bit of two scalar sources, the second of which may be EXEC.
    Bitwise(fn(u64, u64) -> u64),
    ScalarSelect,
    LaneSelect,
    ReadLane,
    WriteLane,
    /// Lanes take values from other lanes.
    Shuffle,
    Memory,
    Export,
    Branch,
}

#[derive(Clone, Copy)]
pub(in crate::checks) struct Transfer {
    rule: Rule,
    /// The old value of `dst` is an operand.
    accumulates: bool,
    /// It may ignore some bytes of a source.
    picks_bytes: bool,
}

impl Transfer {
    pub fn of(instruction: &Instruction) -> Self {
        let row = instruction.info();
        let stem = row.name.split('_').nth(1).unwrap_or_default();
        let is_narrow =
            row.src.iter().flatten().any(|ty| ty.bits() == 16 || matches!(ty, Type::B16x2 | Type::F16x2 | Type::Mix));
        let picks_bytes = is_narrow
            || matches!(instruction.encoding, Encoding::Sdwa(_))
            || ["and", "or", "bfe", "lsh", "ashr", "cvt", "sad", "dot"].iter().any(|start| stem.starts_with(start))
            || row.name.contains("24");
        let accumulates = row.is(Traits::READS_DST) && ["mac", "fmac", "addk", "mulk"].contains(&stem);
        Transfer { rule: rule(instruction, stem), accumulates, picks_bytes }
    }
}

fn rule(instruction: &Instruction, stem: &str) -> Rule {
    let row = instruction.info();
    match (row.format(), stem) {
        _ if row.access.is_some() => Rule::Memory,
        _ if row.is(Traits::CROSS_LANE) || matches!(instruction.encoding, Encoding::Dpp(_)) => Rule::Shuffle,
        _ if row.flow != Flow::Next => Rule::Branch,
        (Format::Exp, _) => Rule::Export,
        (format, _) if format.is_salu() => match stem {
            _ if row.name.ends_with("wrexec_b64") => Rule::Any,
            "mov" | "movrels" | "movreld" => Rule::Bitwise(|a, _| a),
            "not" => Rule::Bitwise(|a, _| !a),
            "and" => Rule::Bitwise(|a, b| a & b),
            "or" => Rule::Bitwise(|a, b| a | b),
            "xor" => Rule::Bitwise(|a, b| a ^ b),
            "andn1" => Rule::Bitwise(|a, b| !a & b),
            "andn2" => Rule::Bitwise(|a, b| a & !b),
            "orn1" => Rule::Bitwise(|a, b| !a | b),
            "orn2" => Rule::Bitwise(|a, b| a | !b),
            "nand" => Rule::Bitwise(|a, b| !(a & b)),
            "nor" => Rule::Bitwise(|a, b| !(a | b)),
            "xnor" => Rule::Bitwise(|a, b| !(a ^ b)),
            "cselect" => Rule::ScalarSelect,
            "lshl" | "lshr" | "ashr" => Rule::ByDword,
            "bfe" => Rule::Blend(1),
            "pack" => Rule::Blend(2),
            _ => Rule::Any,
        },
        (_, "cndmask") => Rule::LaneSelect,
        (_, "readlane" | "readfirstlane") => Rule::ReadLane,
        (_, "writelane") => Rule::WriteLane,
        (_, "alignbit" | "alignbyte" | "perm" | "pack") => Rule::Blend(2),
        (_, "bfi") => Rule::Blend(3),
        (_, "cvt") if row.name.starts_with("v_cvt_pk") => Rule::Blend(2),
        (_, "lshl" | "lshr" | "ashr" | "lshlrev" | "lshrrev" | "ashrrev") => Rule::ByDword,
        _ if matches!(instruction.op, Op::VMadU64U32 | Op::VMadI64I32) => Rule::ByDword,
        _ => Rule::Any,
    }
}

/// One instruction's view of its operands.
struct Operands<'a> {
    step: &'a Step<'a>,
    registers: &'a mut Registers,
    cpu: Processor,
}

#[inline]
pub(super) fn apply(step: &Step, registers: &mut Registers, transit: &mut Transit, findings: &mut Findings) {
    let facts = step.facts;
    let is_clean = |&number: &u16| {
        let lanes = if number >= FIRST_VGPR && !facts.crosses_lanes { step.exec } else { u64::MAX };
        !registers.tainted().has(number) || registers.read(number, 0).bits & lanes == 0
    };
    if facts.inputs.iter().all(is_clean) && !facts.transfer.accumulates && !facts.crosses_lanes {
        return facts.outputs.iter().for_each(|&number| registers.write(number, step.exec, Taint::default()));
    }
    let mut operands = Operands { step, registers, cpu: step.view.machine.program().processor() };
    operands.propagate(transit, findings);
    let exec = registers.read_pair(EXEC, facts.pc);
    if exec.bits != 0 {
        report(step, exec, Some(exec.bits), "decides which lanes run", findings);
        registers.write_pair(EXEC, Taint::default());
    }
}

impl Operands<'_> {
    fn propagate(&mut self, transit: &mut Transit, findings: &mut Findings) {
        let (step, facts, exec) = (self.step, self.step.facts, self.step.exec);
        let instruction = &facts.instruction;
        let mut sink = |taint: Taint, lanes: Option<u64>, consequence| {
            if taint.bits != 0 {
                report(step, taint, lanes, consequence, findings);
            }
        };
        match facts.transfer.rule {
            // Such as `x ^ x`, which is a way to write zero.
            _ if instruction.src[0] == instruction.src[1]
                && instruction.src[2].is_none()
                && cancels(instruction.op) =>
            {
                self.set_all(Taint::default())
            }
            Rule::Any => self.set_all(self.any()),
            Rule::ByDword => {
                let dword = |index: u8| self.union(0..3, |register| register.dword(index.min(register.count - 1)));
                let halves = [dword(0), dword(1)];
                self.set_all(halves[0]);
                self.set_dword(1, halves[1]);
            }
            Rule::Blend(count) => {
                let dwords = instruction.src[..count].iter().flat_map(|source| match source.register() {
                    Some(register) => register.dwords().map(|dword| self.lanes(dword)).collect(),
                    None => vec![Taint::default()],
                });
                let common = dwords.reduce(|common, next| common.within(next.bits)).unwrap_or_default();
                self.set_all(common.or(self.union(count..3, |register| register)));
            }
            Rule::Bitwise(combine) => self.bitwise(combine),
            Rule::ScalarSelect => {
                let (chosen, condition) =
                    (instruction.src[usize::from(!step.view.wave.scc)], self.registers.read(SCC, facts.pc));
                self.set_scalar(instruction.dst, condition.spread(u64::MAX).or(self.bits(chosen)));
            }
            Rule::LaneSelect => {
                let (mask, side) = (self.value(2), |place| self.union(place..place + 1, |register| register));
                self.set_all(self.bits(instruction.src[2]).or(side(1).within(mask)).or(side(0).within(!mask)));
            }
            Rule::ReadLane => {
                let lane =
                    if instruction.op == Op::VReadlaneB32 { self.value(1) } else { exec.trailing_zeros().into() } % 64;
                let source = instruction.src[0]
                    .register()
                    .map(|register| self.lanes(register))
                    .filter(|taint| !taint.is_partial);
                let taint = source.unwrap_or_default().within(1 << lane).or(self.bits(instruction.src[1]));
                self.set_scalar(instruction.dst, taint.spread(DWORD));
            }
            Rule::WriteLane => {
                // A spilled lane mask with idle bits must come back no worse.
                let (source, lane) = (self.bits(instruction.src[0]), 1 << (self.value(1) % 64));
                let taint = source.with(if source.bits == DWORD { lane } else { 0 });
                facts.outputs.iter().for_each(|&number| self.registers.write(number, lane, taint));
            }
            Rule::Shuffle => {
                let place = usize::from(matches!(instruction.op, Op::DsPermuteB32 | Op::DsBpermuteB32));
                let moved = self.union(place..place + 1, |register| register);
                self.set_all(moved.with(if moved.bits & exec == exec { exec } else { 0 }));
            }
            Rule::Memory => {
                let is_vector = instruction.info().format() != Format::Smem;
                let holds_data = |place| {
                    place == Instruction::DATA
                        || place == Instruction::DATA2 && instruction.info().format() == Format::Ds
                };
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

    fn bitwise(&mut self, combine: fn(u64, u64) -> u64) {
        let (facts, instruction) = (self.step.facts, &self.step.facts.instruction);
        let saves_exec = instruction.info().name.ends_with("saveexec_b64");
        let (first, second) = (self.bits(instruction.src[0]), self.bits(instruction.src[1]));
        let (a, b) =
            (self.value(0) & !first.bits, if saves_exec { self.step.exec } else { self.value(1) & !second.bits });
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
        let taint = self.registers.read(number, self.step.facts.pc);
        match number >= FIRST_VGPR {
            true if taint.is_partial && self.step.facts.transfer.picks_bytes => Taint::default(),
            true => taint,
            false if taint.bits != DWORD && self.step.facts.transfer.picks_bytes => Taint::default(),
            false => taint.spread(u64::MAX),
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
        let (instruction, sgprs) = (&self.step.facts.instruction, self.step.view.wave.sgprs());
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
        let old = facts.instruction.dst.register().filter(|_| facts.transfer.accumulates).map(|dst| self.lanes(dst));
        let all = self.union(0..4, |register| register).or(scc).or(old.unwrap_or_default());
        Taint { is_partial: all.is_partial && facts.instruction.op == Op::VMovB32, ..all }
    }

    /// Gives every output the lanes of `taint`.
    fn set_all(&mut self, taint: Taint) {
        let (facts, exec) = (self.step.facts, self.step.exec);
        facts.outputs.iter().for_each(|&number| self.registers.write(number, exec, taint));
        if facts.instruction.info().format().is_valu() {
            self.set_scalar(facts.instruction.sdst, taint.within(exec));
            if facts.writes.has(EXEC) {
                self.registers.write_pair(EXEC, taint.within(exec));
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

fn cancels(op: Op) -> bool {
    let stem = op.info().name.split('_').nth(1);
    matches!(stem, Some("xor" | "xnor" | "sub" | "subrev" | "andn2")) && !op.info().dst.is_some_and(Type::is_float)
}
