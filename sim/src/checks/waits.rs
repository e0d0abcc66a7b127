//! `missing-waitcnt`: a register or LDS is used while an operation on it may still be in flight.
//!
//! Operations of one queue finish in order, and queues overtake each other. So waiting until a counter is at most `n`
//! proves an operation done exactly when `n` later ones are in its own queue. In an unordered queue only 0 does.

use gcnsim_isa::{Counters, Features, Flags, Format, Instruction, Op, Processor, Waitcnt};
use gcnsim_launch::FindingKind;

use super::Execution;
use super::facts::{RegisterSet, register};
use super::findings::{Address, Findings, Spot};
use crate::host::lanes::{Lanes, lanes_of};
use crate::state::environment::Environment;
use crate::state::numbering::{EXEC, FIRST_VGPR, VCC, numbers};
use crate::state::observer::{AccessKind, MemoryAccess, Space};
use crate::state::wave::WaveState;
use crate::state::workgroup::Workgroup;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Queue {
    VectorMemory,
    Lds,
    Gds,
    Scalar,
    /// Flat operations that turn out to reach LDS.
    FlatLds,
    /// These five hold on to their sources.
    StoreData,
    GdsData,
    PixelExport,
    PositionExport,
    ParameterExport,
}

const QUEUES: [Queue; 10] = {
    use Queue::*;
    [VectorMemory, Lds, Gds, Scalar, FlatLds, StoreData, GdsData, PixelExport, PositionExport, ParameterExport]
};

const MOST_LGKM: u64 = 15;

impl Queue {
    fn is_ordered(self) -> bool {
        !matches!(self, Queue::Scalar | Queue::FlatLds)
    }

    fn counter(self, counts: Waitcnt) -> (&'static str, u64) {
        match self {
            Queue::VectorMemory => ("vmcnt", counts.vm.into()),
            Queue::Lds | Queue::Gds | Queue::Scalar | Queue::FlatLds => ("lgkmcnt", counts.lgkm.into()),
            _ => ("expcnt", counts.exp.into()),
        }
    }
}

/// The queue that delivers an instruction's results, and the one that reads its sources late, with those sources.
#[derive(Clone, Default)]
pub(super) struct Queues {
    result: Option<Queue>,
    late: Option<Box<(Queue, RegisterSet)>>,
}

impl Queues {
    pub fn of(cpu: Processor, instruction: &Instruction) -> Self {
        let format = instruction.info().format();
        let counters = instruction.counters(cpu);
        let result = match format {
            Format::Smem => Some(Queue::Scalar),
            Format::Ds => Some(if instruction.has(Flags::GDS) { Queue::Gds } else { Queue::Lds }),
            _ => counters.contains(Counters::VM).then_some(Queue::VectorMemory),
        };
        let (queue, sources) = match (format, instruction.imm) {
            (Format::Exp, 12..=15) => (Queue::PositionExport, &instruction.src[..]),
            (Format::Exp, 32..) => (Queue::ParameterExport, &instruction.src[..]),
            (Format::Exp, _) => (Queue::PixelExport, &instruction.src[..]),
            (Format::Ds, _) => (Queue::GdsData, &instruction.src[..]),
            _ => (Queue::StoreData, &instruction.src[Instruction::DATA..=Instruction::DATA]),
        };
        let late = counters.contains(Counters::EXP).then(|| {
            let mut held = numbers(cpu, sources.iter().filter_map(|source| source.register()));
            if queue != Queue::StoreData {
                held.extend([EXEC, EXEC + 1]);
            }
            Box::new((queue, RegisterSet::of(&held)))
        });
        Queues { result, late }
    }
}

/// An operation's place in its queue, from 1.
#[derive(Clone, Copy)]
struct Ticket(Queue, u64);

#[derive(Clone, Copy)]
struct Pending {
    ticket: Ticket,
    /// For one that holds its sources: the delivery of its results, which shows that it has read them.
    implied_by: Option<Ticket>,
    registers: RegisterSet,
    lanes: u64,
    pc: u32,
}

#[derive(Clone)]
struct LdsAccess {
    ticket: Ticket,
    pc: u32,
    kind: AccessKind,
    lanes: u64,
    bytes: u32,
    addresses: Lanes,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    issued: [u64; QUEUES.len()],
    done: [u64; QUEUES.len()],
}

impl Progress {
    fn issue(&mut self, queue: Queue) -> Ticket {
        self.issued[queue as usize] += 1;
        Ticket(queue, self.issued[queue as usize])
    }

    fn wait(&mut self, counts: Waitcnt) {
        for queue in QUEUES {
            let left = queue.counter(counts).1;
            let done = &mut self.done[queue as usize];
            // A full counter has let the oldest go, or no more could have been issued.
            if left == 0 || queue.is_ordered() || queue == Queue::FlatLds && left == MOST_LGKM {
                *done = self.issued[queue as usize].saturating_sub(left).max(*done);
            }
        }
    }

    fn has_done(&self, Ticket(queue, place): Ticket) -> bool {
        place <= self.done[queue as usize]
    }

    /// The weakest wait that would do.
    fn needed(&self, Ticket(queue, place): Ticket, counts: Waitcnt) -> String {
        let later = if queue.is_ordered() { self.issued[queue as usize] - place } else { 0 };
        format!("s_waitcnt {}({later})", queue.counter(counts).0)
    }
}

#[derive(Default)]
struct InFlight {
    progress: Progress,
    pending: Vec<Pending>,
    /// All the registers of `pending`.
    busy: RegisterSet,
    lds: Vec<LdsAccess>,
    /// Whether any of them, so far, has been a transfer between LDS and memory.
    has_transfers: bool,
    /// On gfx6 and gfx7, the scalar load that may have corrupted VCCZ.
    vccz_spoiler: Option<u32>,
}

/// More than this many are in flight only in unordered queues, whose oldest are then forgotten.
const TRACKED: usize = 256;

impl InFlight {
    fn wait(&mut self, counts: Waitcnt) {
        self.progress.wait(counts);
        let progress = &self.progress;
        self.pending.retain(|pending| {
            !progress.has_done(pending.ticket) && !pending.implied_by.is_some_and(|ticket| progress.has_done(ticket))
        });
        self.lds.retain(|access| !progress.has_done(access.ticket));
        self.busy = RegisterSet::default();
        self.pending.iter().for_each(|pending| self.busy.add(&pending.registers));
    }

    fn hold(&mut self, step: &Execution, ticket: Ticket, implied_by: Option<Ticket>, registers: RegisterSet) {
        self.busy.add(&registers);
        self.pending.push(Pending { ticket, implied_by, registers, lanes: step.exec, pc: step.facts.pc });
    }

    fn judge(&self, step: &Execution, largest: Waitcnt, findings: &mut Findings) {
        let facts = step.facts;
        for pending in &self.pending {
            let shares_lanes = facts.crosses_lanes || pending.lanes & step.exec != 0;
            let clashes = |number: &&u16| pending.registers.has(**number) && (shares_lanes || **number < FIRST_VGPR);
            let queue = pending.ticket.0;
            let holds_sources = pending.ticket.0 as u8 >= Queue::StoreData as u8;
            let lands_in_order = queue.is_ordered() && facts.queues.result == Some(queue);
            let read = if holds_sources { None } else { facts.inputs.iter().find(clashes) };
            let written = if lands_in_order { None } else { facts.outputs.iter().find(clashes) };
            let Some(&number) = read.or(written) else {
                continue;
            };
            let is_read = read.is_some() || facts.instruction.reads_dst() && !holds_sources;
            let (verb, role) = if is_read { ("read", "reads") } else { ("overwritten", "writes") };
            let spots = [step.spot(role), step.spot("in flight").at(pending.pc)];
            findings.report(FindingKind::MissingWaitcnt, &spots, || {
                let name = register(step.view.environment.program().processor(), number);
                let danger = if holds_sources {
                    "an earlier instruction may yet read it"
                } else {
                    "a load into it may be in flight"
                };
                format!(
                    "{name} is {verb} while {danger}; `{}` is missing",
                    self.progress.needed(pending.ticket, largest)
                )
            });
        }
    }

    /// A transfer between LDS and memory does not keep its place among the wavefront's other LDS accesses.
    #[cold]
    fn guard_transfers(&self, step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
        let transfers = self.lds.iter().filter(|earlier| earlier.ticket.0 == Queue::VectorMemory);
        for earlier in transfers {
            let Some((lane, other_lane, address)) = earlier.conflict(access) else { continue };
            let spot = step.spot(access.kind.name()).in_lane(lane).touching(Address::Lds(address));
            let before = Spot { role: "in flight", ..spot.at(earlier.pc).in_lane(other_lane) };
            findings.report(FindingKind::MissingWaitcnt, &[spot, before], || {
                let wait = self.progress.needed(earlier.ticket, Waitcnt::none(step.view.environment.processor));
                format!("a transfer between memory and these bytes of LDS may be in flight; `{wait}` is missing")
            });
        }
    }

    fn guard_vccz(&mut self, step: &Execution, findings: &mut Findings) {
        let facts = step.facts;
        let scalar = Queue::Scalar as usize;
        if facts.queues.result == Some(Queue::Scalar) && !facts.outputs.is_empty() {
            self.vccz_spoiler = Some(facts.pc);
        } else if facts.writes.has(VCC) && self.progress.done[scalar] == self.progress.issued[scalar] {
            self.vccz_spoiler = None;
        } else if let (Some(load), Op::SCbranchVccz | Op::SCbranchVccnz) = (self.vccz_spoiler, facts.instruction.op) {
            findings.report(FindingKind::Hazard, &[step.spot("branches"), step.spot("after").at(load)], || {
                "on gfx6 and gfx7 a scalar load can corrupt VCCZ: wait for it and write VCC again before the branch"
                    .into()
            });
        }
    }
}

#[derive(Default)]
pub(super) struct Waits {
    waves: Vec<InFlight>,
    /// LDS accesses that were in flight when the last barrier let the wavefronts go.
    unsettled: Vec<(usize, LdsAccess)>,
    has_vccz_bug: bool,
}

impl Waits {
    pub fn start(&mut self, environment: &Environment, group: &Workgroup) {
        self.has_vccz_bug = environment.has(Features::READ_VCCZ_BUG);
        self.unsettled.clear();
        self.waves.resize_with(group.waves.len(), InFlight::default);
        for wave in &mut self.waves {
            wave.wait(Waitcnt { vm: 0, exp: 0, lgkm: 0 });
            wave.vccz_spoiler = None;
        }
    }

    /// Whether it need not see instructions that compute with these registers.
    #[inline]
    pub fn is_clear_of(&self, wave: usize, registers: &RegisterSet) -> bool {
        let wave = &self.waves[wave];
        (wave.pending.is_empty() || !registers.meets(&wave.busy))
            && (wave.vccz_spoiler.is_none() || !registers.has(VCC))
    }

    #[inline]
    pub fn issue(&mut self, step: &Execution, findings: &mut Findings) {
        let facts = step.facts;
        let wave = &mut self.waves[step.wave];
        let cpu = step.view.environment.program().processor();
        if facts.instruction.op == Op::SWaitcnt {
            return wave.wait(Waitcnt::from_imm(cpu, facts.instruction.imm));
        }
        if !wave.pending.is_empty() && facts.uses.meets(&wave.busy) {
            // A full counter holds up the next operation, which is as good as a wait.
            wave.wait(Waitcnt::none(cpu));
            wave.judge(step, Waitcnt::none(cpu), findings);
        }
        if self.has_vccz_bug {
            wave.guard_vccz(step, findings);
        }
        let ticket = facts.queues.result.map(|queue| wave.progress.issue(queue));
        if !facts.outputs.is_empty()
            && let Some(ticket) = ticket
        {
            wave.hold(step, ticket, None, facts.writes);
        }
        if let Some(&(queue, sources)) = facts.queues.late.as_deref() {
            let own = wave.progress.issue(queue);
            wave.hold(step, own, ticket, sources);
        }
        if wave.pending.len().max(wave.lds.len()) > TRACKED {
            wave.wait(Waitcnt::none(cpu));
            wave.pending.drain(..wave.pending.len().saturating_sub(TRACKED / 2));
            wave.lds.drain(..wave.lds.len().saturating_sub(TRACKED / 2));
        }
    }

    #[inline(always)]
    pub fn access(&mut self, step: &Execution, access: &MemoryAccess, findings: &mut Findings) {
        if access.space != Space::Lds {
            return;
        }
        let wave = &mut self.waves[step.wave];
        if step.facts.instruction.has(Flags::LDS) {
            wave.has_transfers = true;
        } else if wave.has_transfers {
            wave.guard_transfers(step, access, findings);
        }
        let Some(queue) = step.facts.queues.result else { return };
        let mut ticket = Ticket(queue, wave.progress.issued[queue as usize]);
        if step.facts.format == Format::Flat {
            let in_memory = ticket.1;
            ticket = wave.progress.issue(Queue::FlatLds);
            // With no lane in memory, it neither waits behind the others there nor shows that they are done.
            if access.lanes | access.out_of_range == step.exec {
                wave.pending.retain(
                    |pending| !matches!(pending.ticket, Ticket(Queue::VectorMemory, place) if place == in_memory),
                );
                wave.progress.issued[queue as usize] -= 1;
            }
            wave.hold(step, ticket, None, step.facts.writes);
        }
        let kind = access.kind;
        let lanes = access.lanes;
        let bytes = access.bytes;
        let own = LdsAccess { ticket, pc: step.facts.pc, kind, lanes, bytes, addresses: *access.low };
        for (other, earlier) in self.unsettled.iter().filter(|(other, _)| *other != step.wave) {
            let Some((lane, other_lane, address)) = earlier.conflict(access) else { continue };
            let spot = step.spot(kind.name()).in_lane(lane).touching(Address::Lds(address));
            let before = Spot { role: "in flight", wave: *other as u32, ..spot.at(earlier.pc).in_lane(other_lane) };
            findings.report(FindingKind::MissingWaitcnt, &[spot, before], || {
                let counter = earlier.ticket.0.counter(Waitcnt::none(step.view.environment.program().processor())).0;
                let verb = earlier.kind.name();
                format!("another wavefront's LDS {verb} may still be in flight; `s_waitcnt {counter}(0)` is missing before the barrier")
            });
        }
        wave.lds.push(own);
    }

    pub fn release_barrier(&mut self, group: &Workgroup) {
        self.unsettled.clear();
        for (index, wave) in
            self.waves.iter().enumerate().filter(|(index, _)| group.waves[*index].state() != WaveState::Ended)
        {
            self.unsettled.extend(wave.lds.iter().map(|access| (index, access.clone())));
        }
    }
}

impl LdsAccess {
    /// A lane of a later access, one of this, and a byte that both touch, where their order matters.
    fn conflict(&self, later: &MemoryAccess) -> Option<(usize, usize, u32)> {
        if self.kind == later.kind && self.kind != AccessKind::Write {
            return None;
        }
        let mut pairs = lanes_of(later.lanes).flat_map(|theirs| lanes_of(self.lanes).map(move |own| (theirs, own)));
        pairs.find_map(|(theirs, own)| {
            let first = later.low[theirs].max(self.addresses[own]);
            let overlap = first - later.low[theirs] < later.bytes && first - self.addresses[own] < self.bytes;
            overlap.then_some((theirs, own, first))
        })
    }
}
