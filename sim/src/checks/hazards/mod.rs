//! `hazard`: an instruction follows another more closely than the hardware allows.
//!
//! The hardware does not check these dependencies, so software must put other instructions between.

mod cdna;
mod clause;
mod gcn;

use gcnsim_isa::{Features, Instruction, Op, Processor, Register};
use gcnsim_launch::FindingKind;
use smallvec::SmallVec;

use self::clause::Clause;
use super::Execution;
use super::facts::{InstructionFacts, RegisterSet};
use super::findings::Findings;
use super::stretch::Stretch;
use crate::state::numbering::numbers;
use crate::state::workgroup::Workgroup;

/// What an instruction leaves unsettled or needs settled. A hardware register stands as the SGPR of its id.
type Resources = SmallVec<[Register; 4]>;
type Side = fn(&Instruction) -> Resources;

struct Rule {
    /// What a processor must have for the rule to hold there.
    needs: Features,
    /// Between the first instruction and the second.
    wait_states: fn(Processor, &Instruction, &Instruction) -> u8,
    first: Side,
    second: Side,
    what: &'static str,
}

fn rules() -> impl Iterator<Item = (u64, &'static Rule)> {
    gcn::RULES.iter().chain(&cdna::RULES).enumerate().map(|(index, rule)| (1 << index, rule))
}

/// The bits of CDNA's rules.
const CDNA: u64 = u64::MAX << gcn::RULES.len();

/// The rules in which an instruction can be the first, and the second, a bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct Roles {
    pub first: u64,
    pub second: u64,
    /// What it counts as, for the instructions around it.
    wait_states: u8,
}

impl Roles {
    /// Without `first`, which depends on the rest of the program.
    pub fn of(cpu: Processor, instruction: &Instruction) -> Self {
        let nop_bits = if cpu.has(Features::LONG_NOP) { 15 } else { 7 };
        let extra = if instruction.op == Op::SNop { instruction.imm as u8 & nop_bits } else { 0 };
        let mut roles = Roles { wait_states: 1 + extra, ..Roles::default() };
        for (bit, _) in rules().filter(|(_, rule)| cpu.has(rule.needs) && !(rule.second)(instruction).is_empty()) {
            roles.second |= bit;
        }
        roles
    }

    /// An instruction starts a hazard only if another of the program could end it, which keeps most steps cheap.
    pub fn find_firsts<'a>(cpu: Processor, all: impl IntoIterator<Item = (&'a Instruction, &'a mut Roles)>) {
        let mut all: Vec<_> = all.into_iter().collect();
        for (bit, rule) in rules() {
            let seconds = all.iter().filter(|(_, roles)| roles.second & bit != 0);
            let needed = numbers(cpu, seconds.flat_map(|(second, _)| (rule.second)(second)));
            let set = RegisterSet::of(&needed);
            for (first, roles) in all.iter_mut().take_while(|_| !needed.is_empty()) {
                if numbers(cpu, (rule.first)(first)).into_iter().any(|number| set.has(number)) {
                    roles.first |= bit;
                }
            }
        }
        let started = all.iter().fold(0, |started, (_, roles)| started | roles.first);
        all.iter_mut().for_each(|(_, roles)| roles.second &= started);
    }
}

/// One wavefront's last few instructions that can start a hazard.
#[derive(Default)]
struct Recent {
    clock: u64,
    /// The branches taken, and the instruction that comes next if none is.
    jumps: u64,
    following: u32,
    /// Each instruction's index, and the clock and the jumps just after it.
    firsts: Vec<(u32, u64, u64)>,
    clause: Clause,
}

#[derive(Default)]
pub(super) struct Hazards(Vec<Recent>);

impl Hazards {
    pub fn start(&mut self, group: &Workgroup) {
        self.0.resize_with(group.waves.len(), Recent::default);
        self.0.iter_mut().for_each(|recent| {
            recent.firsts.clear();
            recent.clause.clear();
        });
    }

    /// Whether nothing recent can start a hazard by these rules.
    #[inline]
    pub fn is_clear_of(&self, step: &Execution, program: &[InstructionFacts], seconds: u64) -> bool {
        let Recent { clock, firsts, .. } = &self.0[step.wave];
        let mut recent = firsts.iter().filter(|&&(_, issued, _)| clock - issued < longest(step));
        recent.all(|&(first, ..)| program[first as usize].hazards.first & seconds == 0)
    }

    /// Issues the first instructions of a stretch that [is clear](Self::is_clear_of).
    #[inline]
    pub fn pass(&mut self, step: &Execution, stretch: &Stretch, length: u8) {
        let Recent { clock, jumps, following, firsts, clause } = &mut self.0[step.wave];
        let index = step.view.decoded.index;
        clause.clear();
        *jumps += u64::from(index != *following);
        *following = index + u32::from(length);
        for &place in stretch.firsts.iter().take_while(|&&place| place < length) {
            firsts.push((index + u32::from(place), *clock + u64::from(place) + 1, *jumps));
        }
        *clock += u64::from(length);
        firsts.retain(|&(_, issued, _)| *clock - issued < longest(step));
    }

    #[inline]
    pub fn issue(&mut self, step: &Execution, program: &[InstructionFacts], findings: &mut Findings) {
        if step.view.environment.program().object().xnack {
            self.0[step.wave].clause.extend(step, findings);
        }
        let roles = step.facts.hazards;
        let Recent { clock, jumps, following, firsts, .. } = &mut self.0[step.wave];
        *jumps += u64::from(step.view.decoded.index != *following);
        *following = step.view.decoded.index + 1;
        if roles.first | roles.second != 0 {
            firsts.retain(|&(_, issued, _)| *clock - issued < longest(step));
            let mut open = roles.second;
            for &(first, issued, jumped) in firsts.iter().rev() {
                let earlier = &program[first as usize];
                let mut candidates = earlier.hazards.first & open;
                if candidates & CDNA != 0 && !earlier.uses.meets(&step.facts.uses) {
                    candidates &= !CDNA;
                }
                if candidates != 0 {
                    let passed = [*clock - issued, *clock - issued + cdna::JUMP_STATES * (*jumps - jumped)];
                    // The matrix unit works in order, so only the last instruction to touch a register matters.
                    open &= !(judge(step, earlier, candidates, passed, findings) & (CDNA | gcn::DIV_FMAS));
                }
            }
        }
        *clock += u64::from(roles.wait_states);
        if roles.first != 0 {
            firsts.push((step.view.decoded.index, *clock, *jumps));
        }
    }
}

/// The most wait states that any rule needs.
#[inline]
fn longest(step: &Execution) -> u64 {
    if step.view.environment.has(Features::MAI_INSTS) { cdna::LONGEST } else { gcn::LONGEST }
}

/// Gives the rules among `candidates` that concern the two. CDNA's go by the second count of wait states.
fn judge(
    step: &Execution,
    earlier: &InstructionFacts,
    candidates: u64,
    passed: [u64; 2],
    findings: &mut Findings,
) -> u64 {
    let cpu = step.view.environment.program().processor();
    let [first, second] = [&earlier.instruction, &step.facts.instruction];
    let mut concerned = 0;
    for (bit, rule) in rules().filter(|(bit, _)| candidates & bit != 0) {
        let needs = (rule.second)(second);
        if !(rule.first)(first).iter().any(|register| needs.iter().any(|other| other.overlaps(*register))) {
            continue;
        }
        concerned |= bit;
        let passed = passed[usize::from(bit & CDNA != 0)];
        let needed = u64::from((rule.wait_states)(cpu, first, second));
        if passed < needed {
            let spots = [step.spot("too soon"), step.spot("after").at(earlier.pc)];
            let plural = if needed == 1 { "" } else { "s" };
            findings.report(FindingKind::Hazard, &spots, || {
                format!("{}: {cpu} needs {needed} wait state{plural} between them, and has {passed}", rule.what)
            });
            break;
        }
    }
    concerned
}
