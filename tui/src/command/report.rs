//! Says where a command has stopped, and why.

use gcnsim_launch::{BufferId, Finding, Site};
use gcnsim_sim::{Fault, WaveState, lanes_of};

use super::Reply;
use super::table::Verb;
use crate::Session;
use crate::model::{Arrival, Cause, Debugger, Found, Hit, Place, WaveId, file_name};
use crate::session::Pane;

/// With the variable or buffer that it lies in.
pub(crate) fn place_name(debugger: &Debugger, place: Place) -> String {
    let holder = match place {
        Place::Lds { address, .. } => debugger.launch().prepared().lds_regions.iter().find_map(|region| {
            Some((&region.name, address.checked_sub(region.offset).filter(|&offset| offset < region.size)?.into()))
        }),
        Place::Memory(address, _) => {
            BufferId::at(address).and_then(|(id, offset)| Some((&debugger.buffers().get(id.0)?.name, offset)))
        }
        _ => None,
    };
    let width = u64::from(place.bits() / 8);
    let element = debugger.names.element_bytes(debugger.launch(), place);
    match holder {
        Some((name, offset)) if Some(width) == element && offset % width == 0 => {
            format!("{place} ({name}[{}])", offset / width)
        }
        Some((name, offset)) => format!("{place} (byte {offset} of {name})"),
        None => place.to_string(),
    }
}

/// Nothing for no lanes.
pub(super) fn lanes_text(lanes: u64) -> String {
    let numbers: Vec<_> = lanes_of(lanes).map(|lane| lane.to_string()).collect();
    match &numbers[..] {
        [] => String::new(),
        [lane] => format!(" lane {lane}"),
        [_, _] | [_, _, _] => format!(" lanes {}", numbers.join(", ")),
        [first, .., last] => format!(" lanes {first} to {last} ({} of them)", numbers.len()),
    }
}

fn site_line(site: &Site) -> String {
    let lane = site.lane.map(|lane| format!(" lane {lane}")).unwrap_or_default();
    let variable =
        site.variable.as_ref().map(|name| format!(", {name}+{:#x}", site.offset.unwrap_or(0))).unwrap_or_default();
    let pc = site.pc.map(|pc| format!("{pc:#x} ")).unwrap_or_default();
    let line = site.source.as_ref().map(|at| format!(" ({}:{})", file_name(&at.file), at.line)).unwrap_or_default();
    format!("  {}: wave {}.{}{lane}{variable}, at {pc}{}{line}", site.role, site.group, site.wave, site.instruction)
}

pub(crate) fn finding_lines(index: usize, finding: &Finding) -> Vec<String> {
    let repeats = if finding.count > 1 { format!(" ({} times)", finding.count) } else { String::new() };
    let heading = format!("finding {}, {}: {}{repeats}", index + 1, finding.kind, finding.message);
    [heading].into_iter().chain(finding.sites.iter().map(site_line)).collect()
}

impl Session {
    /// `known` findings were there before the command.
    pub(super) fn report(&mut self, verb: Verb, arrival: &Arrival, known: &[Found]) -> Reply {
        let findings = self.debugger.findings();
        let time = self.debugger.state().time;
        let shown = match arrival {
            Arrival::Finding(index) => Some(*index),
            Arrival::Fault(Fault::Finding(_)) => findings.len().checked_sub(1),
            _ if verb == Verb::Goto => findings.iter().position(|found| found.time == time),
            _ => None,
        };
        if let Some(index) = shown {
            return Reply::AtFinding(self.show_finding(index, &findings[index].finding));
        }
        let mut lines = match arrival {
            Arrival::Fault(Fault::Error(error)) => vec![format!("the run cannot go on: {error}")],
            Arrival::Hit(hit) => vec![self.show_hit(hit)],
            Arrival::Start if time == 0 => vec!["at the start".into()],
            Arrival::Start => vec!["at the wavefront's start".into()],
            Arrival::End => vec![format!("the run has ended, after {time} instructions")],
            Arrival::Interrupted => vec!["interrupted".into()],
            Arrival::Goal if verb == Verb::ToConflict => self.show_conflict().into_iter().collect(),
            _ => Vec::new(),
        };
        let is_new =
            |found: &&Found| !known.iter().any(|old| (old.time, old.finding.kind) == (found.time, found.finding.kind));
        if let Some(first) = findings.iter().position(|found| is_new(&found)) {
            let kinds: Vec<_> = findings.iter().filter(is_new).take(3).map(|found| found.finding.kind.name()).collect();
            lines.push(format!("found on the way: {}; `finding {}` goes there", kinds.join(", "), first + 1));
        }
        Reply::Moved(lines)
    }

    pub(crate) fn position(&self) -> String {
        let id = self.debugger.selected();
        let wave = self.debugger.wave();
        let next = self.debugger.code.describe(wave.pc());
        match wave.state() {
            WaveState::Running => format!("wave {id} at {next}"),
            WaveState::AtBarrier => format!("wave {id} waits at a barrier, before {next}"),
            WaveState::Ended => format!("wave {id} has ended"),
        }
    }

    fn show_finding(&mut self, index: usize, finding: &Finding) -> Vec<String> {
        let own = |site: &&Site| WaveId { group: site.group, wave: site.wave } == self.debugger.selected();
        if let Some(lane) = finding.sites.iter().find(own).and_then(|site| site.lane) {
            self.debugger.lane = lane as usize;
            self.follow();
        }
        self.pane = Pane::Findings;
        self.cursors.finding = index;
        finding_lines(index, finding)
    }

    fn show_conflict(&mut self) -> Option<String> {
        let cost = self.debugger.lds_access()?.cost;
        self.pane = Pane::Banks;
        Some(format!(
            "a {}-way bank conflict: {} of {} cycles are lost",
            cost.degree, cost.conflict_cycles, cost.cycles
        ))
    }

    fn show_hit(&mut self, hit: &Hit) -> String {
        let number = hit.number;
        match &hit.cause {
            Cause::Break(Ok(_)) => format!("breakpoint {number}"),
            Cause::Break(Err(error)) => format!("breakpoint {number}, whose condition fails: {error}"),
            Cause::Change { old, new } => format!("watchpoint {number}: it was {old}, and is now {new}"),
            Cause::Watch(write) => {
                self.point_at(write.place);
                let now = match self.debugger.values(write.place).as_deref() {
                    Ok([value]) => format!("{value:#x} to "),
                    _ => String::new(),
                };
                let name = place_name(&self.debugger, write.place);
                let instruction = self.debugger.code.describe(write.pc);
                format!(
                    "watchpoint {number}: wave {}{} wrote {now}{name} at {instruction}",
                    hit.wave,
                    lanes_text(write.lanes)
                )
            }
        }
    }
}
