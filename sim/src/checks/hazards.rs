//! `hazard`: an instruction follows another more closely than the hardware allows.
//!
//! The hardware does not check these dependencies, so software must put other instructions between. Each rule is a
//! row of the wait-state table in `docs/hardware.md`.

use std::collections::VecDeque;

use gcnsim_isa::{
    Action, Addressing, Encoding, Features, Flags, Format, Hwreg, Instruction, Op, Operand, Processor, Register,
    Special, Traits,
};
use gcnsim_launch::FindingKind;
use smallvec::SmallVec;

use super::Execution;
use super::facts::{InstructionFacts, RegisterSet};
use super::findings::Findings;
use crate::state::workgroup::Workgroup;

/// What an instruction leaves unsettled or needs settled. A hardware register stands as the SGPR of its id.
type Resources = SmallVec<[Register; 4]>;
type Side = fn(&Instruction) -> Resources;

struct Rule {
    /// What a processor must have for the rule to hold there.
    needs: Features,
    wait_states: u8,
    first: Side,
    second: Side,
    what: &'static str,
}

const RULES: [Rule; 18] = [
    Rule {
        needs: Features::empty(),
        wait_states: 2,
        first: set_hwreg,
        second: got_hwreg,
        what: "s_getreg reads what s_setreg wrote",
    },
    Rule {
        needs: Features::SLOW_SETREG,
        wait_states: 2,
        first: set_hwreg,
        second: set_hwreg,
        what: "s_setreg follows another of the same register",
    },
    Rule {
        needs: Features::empty(),
        wait_states: 1,
        first: set_hwreg,
        second: set_hwreg,
        what: "s_setreg follows another of the same register",
    },
    Rule {
        needs: Features::VSKIP_HAZARD,
        wait_states: 2,
        first: |i| hwreg_if(i.op == Op::SSetvskip, Hwreg::MODE),
        second: got_hwreg,
        what: "s_getreg reads MODE after s_setvskip",
    },
    Rule {
        needs: Features::VSKIP_HAZARD,
        wait_states: 2,
        first: set_vskip,
        second: |i| hwreg_if(is_vector(i), Hwreg::MODE),
        what: "a vector instruction follows s_setreg of VSKIP",
    },
    Rule {
        needs: Features::RFE_HAZARD,
        wait_states: 1,
        first: set_hwreg,
        second: |i| hwreg_if(i.op == Op::SRfeB64, Hwreg::TRAPSTS),
        what: "s_rfe follows s_setreg of TRAPSTS",
    },
    Rule {
        needs: Features::READ_ZERO_FLAG_HAZARD,
        wait_states: 5,
        first: valu_writes,
        second: zero_flags,
        what: "VCCZ or EXECZ is read as data after a vector instruction wrote its mask",
    },
    Rule {
        needs: Features::empty(),
        wait_states: 4,
        first: valu_writes,
        second: lane_select,
        what: "a lane is selected by an SGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::empty(),
        wait_states: 4,
        first: valu_writes,
        second: div_fmas_vcc,
        what: "v_div_fmas reads VCC after a vector instruction wrote it",
    },
    Rule {
        needs: Features::VMEM_READ_SGPR_VALU_DEF_HAZARD,
        wait_states: 5,
        first: valu_writes,
        second: vector_memory_sgprs,
        what: "vector memory reads an SGPR or EXEC that a vector instruction wrote",
    },
    Rule {
        needs: Features::SMRD_READ_VALU_DEF_HAZARD,
        wait_states: 4,
        first: valu_writes,
        second: scalar_memory_sgprs,
        what: "a scalar load reads an SGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::SMRD_READ_VALU_DEF_HAZARD,
        wait_states: 4,
        first: salu_writes,
        second: scalar_buffer_sgprs,
        what: "s_buffer_load reads a descriptor or offset that was just written",
    },
    Rule {
        needs: Features::WIDE_STORE_HAZARD,
        wait_states: 1,
        first: wide_store_data,
        second: valu_writes,
        what: "a vector instruction overwrites the data of a store of over 64 bits",
    },
    Rule {
        needs: Features::DPP,
        wait_states: 2,
        first: valu_writes,
        second: dpp_sources,
        what: "DPP reads a VGPR that a vector instruction wrote",
    },
    Rule {
        needs: Features::DPP,
        wait_states: 5,
        first: valu_writes,
        second: dpp_exec,
        what: "DPP follows a vector instruction that wrote EXEC",
    },
    Rule {
        needs: Features::READ_M0_SEND_MSG_HAZARD,
        wait_states: 1,
        first: salu_writes,
        second: message_m0,
        what: "GDS or a message reads M0 after a scalar instruction wrote it",
    },
    Rule {
        needs: Features::READ_M0_MOVREL_INTERP_HAZARD,
        wait_states: 1,
        first: salu_writes,
        second: addressing_m0,
        what: "M0 is used as an address after a scalar instruction wrote it",
    },
    Rule {
        needs: Features::INTERP_READLANE_HAZARD,
        wait_states: 1,
        first: interpolated,
        second: lane_read,
        what: "a lane is read from a VGPR that interpolation wrote",
    },
];

fn format(instruction: &Instruction) -> Format {
    instruction.info().format()
}

fn is_vector(instruction: &Instruction) -> bool {
    !format(instruction).is_salu() && format(instruction) != Format::Smem
}

fn only_if(condition: bool, register: Register) -> Resources {
    condition.then_some(register).into_iter().collect()
}

fn operands_if(condition: bool, operands: &[Operand]) -> Resources {
    if condition { operands.iter().filter_map(|operand| operand.register()).collect() } else { Resources::new() }
}

fn results_if(condition: bool, instruction: &Instruction) -> Resources {
    if condition { instruction.writes().into_iter().collect() } else { Resources::new() }
}

fn hwreg_if(condition: bool, id: u8) -> Resources {
    only_if(condition, Register::sgpr(id.into()))
}

fn set_hwreg(i: &Instruction) -> Resources {
    hwreg_if(matches!(i.op, Op::SSetregB32 | Op::SSetregImm32B32), Hwreg::from_imm(i.imm).id)
}

fn got_hwreg(i: &Instruction) -> Resources {
    hwreg_if(i.op == Op::SGetregB32, Hwreg::from_imm(i.imm).id)
}

fn set_vskip(i: &Instruction) -> Resources {
    const VSKIP_BIT: u8 = 28;
    let Hwreg { offset, size, .. } = Hwreg::from_imm(i.imm);
    if (offset..offset + size).contains(&VSKIP_BIT) { set_hwreg(i) } else { Resources::new() }
}

fn valu_writes(i: &Instruction) -> Resources {
    results_if(format(i).is_valu(), i)
}

fn salu_writes(i: &Instruction) -> Resources {
    results_if(format(i).is_salu(), i)
}

fn zero_flags(i: &Instruction) -> Resources {
    let reads = |flag, mask| only_if(format(i).is_valu() && i.src.contains(&Operand::Special(flag)), mask);
    reads(Special::Vccz, Register::VCC).into_iter().chain(reads(Special::Execz, Register::EXEC)).collect()
}

fn lane_select(i: &Instruction) -> Resources {
    operands_if(matches!(i.op, Op::VReadlaneB32 | Op::VWritelaneB32), &i.src[1..2])
}

fn div_fmas_vcc(i: &Instruction) -> Resources {
    only_if(matches!(i.op, Op::VDivFmasF32 | Op::VDivFmasF64), Register::VCC)
}

fn vector_memory_sgprs(i: &Instruction) -> Resources {
    let accesses = format(i).is_vector_memory() && i.info().access.is_some();
    let named = operands_if(accesses, &i.src).into_iter().filter(|register| !register.is_vector());
    named.chain(only_if(accesses, Register::EXEC)).collect()
}

fn scalar_memory_sgprs(i: &Instruction) -> Resources {
    operands_if(format(i) == Format::Smem, &i.src)
}

fn is_addressed(i: &Instruction, addressing: Addressing) -> bool {
    i.info().access.is_some_and(|access| access.addressing == addressing)
}

fn scalar_buffer_sgprs(i: &Instruction) -> Resources {
    operands_if(is_addressed(i, Addressing::ScalarBuffer), &i.src)
}

fn wide_store_data(i: &Instruction) -> Resources {
    let data = i.src[Instruction::DATA];
    let is_exposed = match format(i) {
        Format::Mubuf | Format::Mtbuf => i.src[Instruction::SOFFSET].register().is_none(),
        other => matches!(other, Format::Flat | Format::Global | Format::Scratch),
    };
    let stores = i.info().access.is_some_and(|access| access.action != Action::Load);
    operands_if(is_exposed && stores && data.register().is_some_and(|data| data.count > 2), &[data])
}

fn dpp_sources(i: &Instruction) -> Resources {
    let accumulator = if i.info().is(Traits::READS_DST) { i.dst } else { Operand::None };
    operands_if(matches!(i.encoding, Encoding::Dpp(_)), &[i.src[0], i.src[1], accumulator])
}

fn dpp_exec(i: &Instruction) -> Resources {
    only_if(matches!(i.encoding, Encoding::Dpp(_)), Register::EXEC)
}

fn message_m0(i: &Instruction) -> Resources {
    only_if(i.has(Flags::GDS) || matches!(i.op, Op::SSendmsg | Op::SSendmsghalt | Op::STtracedata), Register::M0)
}

fn addressing_m0(i: &Instruction) -> Resources {
    let is_relative = format(i).is_salu() && i.info().traits.intersects(Traits::RELATIVE_SRC | Traits::RELATIVE_DST);
    let is_global_fast_path = i.has(Flags::LDS) || i.src.contains(&Operand::Special(Special::LdsDirect));
    only_if(
        is_relative || is_global_fast_path || format(i) == Format::Vintrp || is_addressed(i, Addressing::Lane),
        Register::M0,
    )
}

fn interpolated(i: &Instruction) -> Resources {
    results_if(format(i) == Format::Vintrp, i)
}

fn lane_read(i: &Instruction) -> Resources {
    operands_if(matches!(i.op, Op::VReadlaneB32 | Op::VReadfirstlaneB32), &i.src[..1])
}

/// The rules in which an instruction can be the first, and the second, a bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Roles {
    first: u32,
    second: u32,
    /// What it counts as, for the instructions around it.
    wait_states: u8,
}

impl Roles {
    /// Without `first`, which depends on the rest of the program.
    pub fn of(cpu: Processor, instruction: &Instruction) -> Self {
        let nop_bits = if cpu.has(Features::LONG_NOP) { 15 } else { 7 };
        let extra = if instruction.op == Op::SNop { instruction.imm as u8 & nop_bits } else { 0 };
        let mut roles = Roles { wait_states: 1 + extra, ..Roles::default() };
        for (index, rule) in RULES.iter().enumerate().filter(|(_, rule)| cpu.has(rule.needs)) {
            roles.second |= u32::from(!(rule.second)(instruction).is_empty()) << index;
        }
        roles
    }

    /// An instruction starts a hazard only if another of the program could end it, which keeps most steps cheap.
    pub fn find_firsts<'a>(all: impl IntoIterator<Item = (&'a Instruction, &'a mut Roles)>) {
        let mut all: Vec<_> = all.into_iter().collect();
        for (index, rule) in RULES.iter().enumerate() {
            let seconds = all.iter().filter(|(_, roles)| (roles.second >> index) & 1 != 0);
            let mut needed: Vec<Register> = seconds.flat_map(|(second, _)| (rule.second)(second)).collect();
            needed.sort_unstable();
            needed.dedup();
            for (first, roles) in all.iter_mut().take_while(|_| !needed.is_empty()) {
                roles.first |= u32::from(shared(&(rule.first)(first), &needed).is_some()) << index;
            }
        }
    }
}

fn shared(unsettled: &[Register], needed: &[Register]) -> Option<Register> {
    unsettled.iter().copied().find(|register| needed.iter().any(|other| other.overlaps(*register)))
}

/// No rule asks for more.
const LONGEST: u64 = 5;

/// One wavefront's last few instructions that can start a hazard.
#[derive(Default)]
struct Recent {
    clock: u64,
    /// Each instruction's index, and the clock just after it.
    firsts: Vec<(u32, u64)>,
    clause: Clause,
}

/// The end of a run of memory instructions of one kind. With XNACK on it may be replayed, so it must not overwrite what
/// it reads. LLVM is the only source for this rule, and looks no further back than for any other.
#[derive(Default)]
struct Clause {
    is_scalar: bool,
    members: VecDeque<Member>,
}

struct Member {
    pc: u32,
    reads: RegisterSet,
    writes: RegisterSet,
}

impl Clause {
    fn extend(&mut self, step: &Execution, findings: &mut Findings) {
        let facts = step.facts;
        let format = format(&facts.instruction);
        let is_scalar = format == Format::Smem;
        if !is_scalar && !format.is_vector_memory() {
            return self.members.clear();
        }
        if std::mem::replace(&mut self.is_scalar, is_scalar) != is_scalar {
            self.members.clear();
        }
        let newest = Member { pc: facts.pc, reads: RegisterSet::of(&facts.inputs), writes: facts.writes };
        let mut reads = newest.reads;
        let mut writes = RegisterSet::default();
        for member in &self.members {
            reads.add(&member.reads);
            writes.add(&member.writes);
        }
        // As in LLVM, the run's first result may overwrite anything, if it is also its last.
        let has_results = writes.meets(&RegisterSet::all());
        writes.add(&newest.writes);
        if has_results && reads.meets(&writes) {
            let spots = [step.spot("too soon"), step.spot("after").at(self.members[0].pc)];
            findings.report(FindingKind::Hazard, &spots, || {
                "with XNACK on, a run of memory instructions may be replayed, and this one overwrites what it reads"
                    .into()
            });
            return self.members.clear();
        }
        if self.members.len() as u64 == LONGEST {
            self.members.pop_front();
        }
        self.members.push_back(newest);
    }
}

#[derive(Default)]
pub(super) struct Hazards(Vec<Recent>);

impl Hazards {
    pub fn start(&mut self, group: &Workgroup) {
        self.0.resize_with(group.waves.len(), Recent::default);
        self.0.iter_mut().for_each(|recent| {
            recent.firsts.clear();
            recent.clause.members.clear();
        });
    }

    #[inline]
    pub fn issue(&mut self, step: &Execution, program: &[InstructionFacts], findings: &mut Findings) {
        if step.view.environment.program().object().xnack {
            self.0[step.wave].clause.extend(step, findings);
        }
        let roles = step.facts.hazards;
        let Recent { clock, firsts, .. } = &mut self.0[step.wave];
        if roles.first | roles.second != 0 {
            firsts.retain(|&(_, issued)| *clock - issued < LONGEST);
            for &(first, issued) in firsts.iter() {
                let earlier = &program[first as usize];
                if earlier.hazards.first & roles.second != 0 {
                    judge(step, earlier, *clock - issued, findings);
                }
            }
        }
        *clock += u64::from(roles.wait_states);
        if roles.first != 0 {
            firsts.push((step.view.decoded.index, *clock));
        }
    }
}

fn judge(step: &Execution, earlier: &InstructionFacts, passed: u64, findings: &mut Findings) {
    let cpu = step.view.environment.program().processor();
    let candidates = earlier.hazards.first & step.facts.hazards.second;
    for (_, rule) in RULES.iter().enumerate().filter(|(index, _)| (candidates >> index) & 1 != 0) {
        let needed = u64::from(rule.wait_states);
        if passed < needed
            && shared(&(rule.first)(&earlier.instruction), &(rule.second)(&step.facts.instruction)).is_some()
        {
            let spots = [step.spot("too soon"), step.spot("after").at(earlier.pc)];
            let plural = if needed == 1 { "" } else { "s" };
            findings.report(FindingKind::Hazard, &spots, || {
                format!("{}: {cpu} needs {needed} wait state{plural} between them, and has {passed}", rule.what)
            });
            return;
        }
    }
}
