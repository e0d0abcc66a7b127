//! Where a forward command is headed, and the monitor that knows when it has arrived.

use gcnsim_isa::{Flow, SourceLine};
use gcnsim_object::CodeObject;
use gcnsim_sim::{Decoded, Machine, MemoryAccess, View, WaveState};

use super::lds_access;
use super::recording::Monitor;
use super::run_state::{Policy, RunState, WaveId};
use super::stops::StopMonitor;

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// So many instructions of the wavefront.
    Steps {
        count: u64,
        over_calls: bool,
    },
    /// So many changes of its source line.
    Lines {
        count: u64,
        over_calls: bool,
    },
    /// So many instructions of each wavefront in its workgroup.
    Rounds(u64),
    /// Its instruction with this number, which is executed so that the checks see it. The others run as in `check`.
    Instruction(u64),
    /// Its return from the function that it is in.
    Return,
    /// Its arrival at one of these places.
    Places(Vec<u64>),
    /// Its arrival at a barrier.
    Barrier,
    /// Any wavefront's next LDS access with a bank conflict.
    Conflict,
    Finding,
    Dispatch(usize),
    /// Only a breakpoint, a watchpoint or the end.
    Onward,
}

impl Goal {
    pub fn policy(&self, wave: WaveId) -> Policy {
        match self {
            Goal::Steps { .. } | Goal::Lines { .. } => Policy::Only(wave),
            Goal::Rounds(_) => Policy::Together(wave.group),
            Goal::Instruction(_) => Policy::Free(WaveId { wave: 0, ..wave }),
            _ => Policy::Free(wave),
        }
    }

    /// Whether it is about one wavefront, and so out of reach once that has ended.
    pub fn is_personal(&self) -> bool {
        !matches!(self, Goal::Rounds(_) | Goal::Conflict | Goal::Finding | Goal::Dispatch(_) | Goal::Onward)
    }
}

pub struct GoalMonitor<'a> {
    pub goal: Goal,
    pub stop_monitor: StopMonitor<'a>,
    object: &'a CodeObject,
    wave: WaveId,
    /// The wavefront may leave the place where it stands at this time, whatever would stop it there.
    start: u64,
    line: Option<SourceLine>,
    /// Where the calls that it has made since will return to.
    returns: Vec<u64>,
    is_conflict: bool,
    has_moved: bool,
    /// The workgroup of the last instruction.
    pub last_group: u32,
}

impl<'a> GoalMonitor<'a> {
    pub fn new(
        goal: Goal,
        stop_monitor: StopMonitor<'a>,
        object: &'a CodeObject,
        state: &RunState,
        wave: WaveId,
    ) -> Self {
        let line = state.wave(wave).and_then(|wave| object.line_at(wave.pc()));
        let start = state.time;
        GoalMonitor {
            goal,
            stop_monitor,
            object,
            wave,
            start,
            line,
            returns: Vec::new(),
            is_conflict: false,
            has_moved: false,
            last_group: wave.group,
        }
    }

    fn is_leaving(&self, time: u64, wave: WaveId) -> bool {
        (time, wave) == (self.start, self.wave)
    }

    fn has_arrived(&mut self, state: &RunState, id: WaveId, decoded: &Decoded) -> bool {
        let count_down = |count: &mut u64| {
            *count -= 1;
            *count == 0
        };
        match &mut self.goal {
            Goal::Conflict => return std::mem::take(&mut self.is_conflict),
            Goal::Rounds(count) if id.group == self.wave.group => {
                let next = state.next().map(WaveId::of).filter(|next| next.group == id.group);
                return next.is_none_or(|next| next.wave <= id.wave && count_down(count));
            }
            goal if id != self.wave || !goal.is_personal() => return false,
            _ => {}
        }
        let Some(wave) = state.wave(id).filter(|wave| wave.state() != WaveState::Ended) else { return true };
        let pc = wave.pc();
        let flow = decoded.instruction.info().flow;
        let was_outermost = self.returns.is_empty();
        if flow == Flow::Call {
            self.returns.push(decoded.pc + u64::from(decoded.size));
        } else if flow == Flow::Indirect {
            self.returns.pop_if(|address| *address == pc);
        }
        match &mut self.goal {
            Goal::Steps { over_calls: true, .. } | Goal::Lines { over_calls: true, .. } if !self.returns.is_empty() => {
                false
            }
            Goal::Steps { count, .. } => count_down(count),
            Goal::Lines { count, .. } => {
                let line = self.object.line_at(pc).filter(|line| Some(line) != self.line.as_ref());
                line.map(|line| self.line = Some(line)).is_some() && count_down(count)
            }
            // A jump within a function can be indirect too, but it does not land just after a call.
            Goal::Return => flow == Flow::Indirect && was_outermost && self.follows_call(pc),
            Goal::Instruction(number) => wave.steps() > *number,
            Goal::Places(pcs) => pcs.contains(&pc),
            _ => decoded.instruction.op == gcnsim_isa::Op::SBarrier,
        }
    }

    fn follows_call(&self, pc: u64) -> bool {
        let before = gcnsim_isa::decode(self.object.processor, self.object.bytes(&(pc.saturating_sub(4)..pc)));
        before.is_ok_and(|(instruction, _)| instruction.info().flow == Flow::Call)
    }
}

impl Monitor for GoalMonitor<'_> {
    fn before(&mut self, machine: &Machine, state: &RunState) -> bool {
        if matches!(self.goal, Goal::Dispatch(index) if state.dispatch >= index) {
            return true;
        }
        // A wavefront that is stepped from a barrier stands at the instruction after it, and must get past that too.
        let is_first_step = matches!(state.policy, Policy::Only(id) if id == state.turn()) && !self.has_moved;
        if self.stop_monitor.before(machine, state) && (is_first_step || self.is_leaving(state.time, state.turn())) {
            self.stop_monitor.hit = None;
        }
        self.stop_monitor.hit.is_some()
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        self.stop_monitor.access(view, access);
        if self.goal == Goal::Conflict {
            self.is_conflict |= lds_access::of(view, access).is_some_and(|access| access.cost().conflict_cycles > 0);
        }
    }

    fn executed(&mut self, view: &View) {
        self.stop_monitor.executed(view);
    }

    fn after(&mut self, state: &RunState, wave: WaveId, decoded: &Decoded) -> bool {
        self.is_conflict &= !self.is_leaving(state.time - 1, wave);
        self.has_moved |= wave == self.wave;
        self.last_group = wave.group;
        self.has_arrived(state, wave, decoded) | self.stop_monitor.after(state, wave, decoded)
    }
}
