//! Breakpoints and watchpoints, and the monitor that looks out for them.

use std::collections::BTreeMap;
use std::fmt;

use gcnsim_isa::expr::Expr;
use gcnsim_sim::{Decoded, Machine, MemoryAccess, View};

use super::names::Names;
use super::place::{Place, register_values};
use super::recording::Monitor;
use super::run_state::{RunState, WaveId};
use super::scope::Scope;

#[derive(Clone, Debug)]
pub enum Trigger {
    /// Before any wavefront executes the instruction at one of these places.
    Break { pcs: Vec<u64>, condition: Option<Expr> },
    /// After any write, even of the value that was there. Registers and LDS belong to one dispatch.
    Watch { place: Place, dispatch: usize },
    /// When an expression of one lane's variables has another value than when it last had one.
    Change { expr: Expr, wave: WaveId, lane: usize, dispatch: usize },
}

impl Trigger {
    pub fn breaks_at(&self, pc: u64) -> bool {
        matches!(self, Trigger::Break { pcs, .. } if pcs.contains(&pc))
    }
}

#[derive(Clone, Debug)]
pub struct Stop {
    pub number: usize,
    /// Where it stops, in words.
    pub text: String,
    pub trigger: Trigger,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if matches!(self.trigger, Trigger::Break { .. }) { "breakpoint" } else { "watchpoint" };
        write!(f, "{kind} {} {}", self.number, self.text)
    }
}

/// An instruction that wrote a watched place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Write {
    pub place: Place,
    pub pc: u64,
    /// Those that wrote memory; none for a register.
    pub lanes: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// With the lane for which the condition holds, or why it cannot be evaluated.
    Break(Result<usize, String>),
    Watch(Write),
    Change {
        old: String,
        new: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub number: usize,
    pub time: u64,
    pub wave: WaveId,
    pub cause: Cause,
}

pub struct StopMonitor<'a> {
    stops: &'a [Stop],
    names: &'a Names,
    lane: usize,
    dispatch: usize,
    /// The watched registers of the wavefront in hand: the stop's number, and the values before its instruction.
    registers: Vec<(usize, Vec<u64>)>,
    written: Option<(usize, Write)>,
    /// What each watched expression was last seen to be, by the stop's number.
    seen: BTreeMap<usize, String>,
    /// The latest.
    pub hit: Option<Hit>,
}

impl<'a> StopMonitor<'a> {
    pub fn new(stops: &'a [Stop], names: &'a Names, lane: usize) -> Self {
        StopMonitor {
            stops,
            names,
            lane,
            dispatch: 0,
            registers: Vec::new(),
            written: None,
            seen: BTreeMap::new(),
            hit: None,
        }
    }

    fn changed(&mut self, scope: Scope) -> Option<Hit> {
        let mut hit = None;
        for stop in self.stops {
            if let Trigger::Change { ref expr, wave, lane, dispatch } = stop.trigger
                && (wave, dispatch) == (WaveId::of(scope.wave), self.dispatch)
                && let scope = (Scope { lane, ..scope })
                && let Some(new) =
                    scope.evaluate(expr).ok().map(|value| scope.text(&value)).filter(|new| !new.contains('<'))
                && let Some(old) = self.seen.insert(stop.number, new.clone()).filter(|old| *old != new)
            {
                hit =
                    Some(Hit { number: stop.number, time: scope.state.time, wave, cause: Cause::Change { old, new } });
            }
        }
        hit
    }

    fn watched(&self) -> impl Iterator<Item = (usize, Place)> + use<'a> {
        let now = self.dispatch;
        self.stops.iter().filter_map(move |stop| match stop.trigger {
            Trigger::Watch { place, dispatch } if dispatch == now || matches!(place, Place::Memory(..)) => {
                Some((stop.number, place))
            }
            _ => None,
        })
    }
}

impl Monitor for StopMonitor<'_> {
    fn before(&mut self, machine: &Machine, state: &RunState) -> bool {
        if self.stops.is_empty() {
            return false;
        }
        let Some(wave) = state.next() else { return false };
        self.dispatch = state.dispatch;
        self.written = None;
        self.registers.clear();
        for (number, place) in self.watched() {
            if place.is_destination(machine, wave) {
                self.written = Some((number, Write { place, pc: wave.pc(), lanes: 0 }));
            } else if matches!(place, Place::Register { wave: id, .. } if id == WaveId::of(wave)) {
                self.registers.extend(place.values(machine, state).ok().map(|values| (number, values)));
            }
        }
        let scope = Scope { machine, state, wave, lane: self.lane, names: self.names };
        let changed = self.changed(scope);
        let hit = self.stops.iter().find_map(|stop| {
            let Trigger::Break { pcs, condition } = &stop.trigger else { return None };
            pcs.binary_search(&wave.pc()).ok()?;
            let lane = condition.as_ref().map_or(Ok(Some(self.lane)), |condition| scope.satisfying_lane(condition));
            let cause = Cause::Break(lane.map_err(|error| error.message).transpose()?);
            Some(Hit { number: stop.number, time: state.time, wave: WaveId::of(wave), cause })
        });
        changed.or(hit).map(|hit| self.hit = Some(hit)).is_some()
    }

    fn access(&mut self, view: &View, access: &MemoryAccess) {
        for (number, place) in self.watched() {
            let lanes = place.writing_lanes(view, access);
            if lanes != 0 {
                self.written = Some((number, Write { place, pc: view.decoded.pc, lanes }));
            }
        }
    }

    fn executed(&mut self, view: &View) {
        for (number, old) in &self.registers {
            if let Some((_, place @ Place::Register { register, lane, .. })) =
                self.watched().find(|(own, _)| own == number)
                && register_values(view.environment.program().processor(), view.wave, register, lane)
                    .is_ok_and(|new| new != *old)
            {
                self.written = Some((*number, Write { place, pc: view.decoded.pc, lanes: 0 }));
            }
        }
    }

    fn after(&mut self, state: &RunState, wave: WaveId, _: &Decoded) -> bool {
        let Some((number, write)) = self.written.take() else { return false };
        self.hit = Some(Hit { number, time: state.time, wave, cause: Cause::Watch(write) });
        true
    }
}
