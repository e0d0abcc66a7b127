//! Runs a line of the command language. A command that is refused has changed nothing.

mod matrix;
mod report;
mod source;
pub(crate) mod table;
mod values;

use gcnsim_isa::expr::Expr;
use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};

pub(crate) use self::report::{finding_lines, place_name};
use self::table::{Verb, choose};
use crate::model::{Arrival, Goal, Listed, OnProgress, Place, Stop, Trigger, WaveId};
use crate::session::Pane;
use crate::{Radix, Session};

/// What a command has to say.
pub(crate) enum Reply {
    Lines(Vec<String>),
    /// The contents of a pane.
    Pane(Pane),
    /// Why the run has stopped where it has, if that needs saying.
    Moved(Vec<String>),
    /// The finding at which the run has stopped.
    AtFinding(Vec<String>),
}

impl Reply {
    const NONE: Reply = Reply::Lines(Vec::new());

    fn line(line: String) -> Reply {
        Reply::Lines(vec![line])
    }
}

impl Session {
    pub(crate) fn run_command(&mut self, line: &str, on_progress: OnProgress) -> Result<Reply> {
        let line = line.split('#').next().unwrap_or_default().trim();
        if line.is_empty() {
            return Ok(Reply::NONE);
        }
        let (word, operands) = line.split_at(line.find(|c: char| c.is_whitespace() || c == '/').unwrap_or(line.len()));
        let command = table::find(word)?;
        let operands = operands.trim();
        let is_needed = !command.operands.is_empty() && !command.operands.ends_with(']');
        if operands.is_empty() && is_needed || command.operands.is_empty() && !operands.is_empty() {
            return Err(Diagnostic::new(format!("usage: {}", command.usage())));
        }
        match command.verb {
            Verb::Break => self.add_breakpoint(operands).map(Reply::line),
            Verb::Watch => self.add_watchpoint(operands).map(Reply::line),
            Verb::Delete => self.delete(operands).map(Reply::line),
            Verb::Print => self.print(operands).map(Reply::Lines),
            Verb::Across => self.across(operands).map(Reply::Lines),
            Verb::Backtrace => Ok(Reply::Lines(self.backtrace())),
            Verb::Examine => self.examine(operands).map(Reply::Lines),
            Verb::Matrix => self.matrix(operands).map(Reply::Lines),
            Verb::Who => self.who(operands, on_progress).map(Reply::line),
            Verb::Set => self.set(operands).map(|()| Reply::NONE),
            Verb::Lane => self.select_lane(operands).map(|()| Reply::NONE),
            Verb::Info => self.info(operands, on_progress),
            Verb::View => self.view(operands).map(|()| Reply::NONE),
            Verb::Format => self.format(operands).map(|()| Reply::NONE),
            Verb::Help => Ok(Reply::Pane(Pane::Help)),
            Verb::Quit => {
                self.has_quit = true;
                Ok(Reply::NONE)
            }
            verb => self.move_and_report(verb, operands, on_progress),
        }
    }

    fn move_and_report(&mut self, verb: Verb, operands: &str, on_progress: OnProgress) -> Result<Reply> {
        let before = self.present();
        let time = self.debugger.state().time;
        let known = self.debugger.findings();
        let printed = self.debugger.launch().printed().unwrap_or_default();
        let arrival = self.motion(verb, operands, on_progress)?;
        if self.debugger.state().time != time {
            self.previous = Some(before);
        }
        self.follow();
        let mut reply = self.report(verb, &arrival, &known);
        if let Reply::Moved(lines) | Reply::AtFinding(lines) = &mut reply
            && let Some(new) = self.debugger.launch().printed().unwrap_or_default().strip_prefix(&printed)
        {
            lines.splice(0..0, new.lines().map(|line| format!("printed: {line}")));
        }
        Ok(reply)
    }

    fn number(&mut self, text: &str) -> Result<u64> {
        let value = self.debugger.evaluate(text)?;
        i64::try_from(value).map(|_| value).map_err(|_| Diagnostic::new(format!("`{text}` is negative")))
    }

    fn motion(&mut self, verb: Verb, operands: &str, on_progress: OnProgress) -> Result<Arrival> {
        let goal = match verb {
            Verb::Step | Verb::Next | Verb::StepLine | Verb::NextLine | Verb::StepAll | Verb::ReverseStep => {
                match (verb, if operands.is_empty() { 1 } else { self.number(operands)? }) {
                    (_, 0) => return Ok(Arrival::Goal),
                    (Verb::Step | Verb::Next, count) => Goal::Steps { count, over_calls: verb == Verb::Next },
                    (Verb::StepAll, count) => Goal::Rounds(count),
                    (Verb::ReverseStep, count) => return Ok(self.debugger.step_back(count, on_progress)),
                    (_, count) => Goal::Lines { count, over_calls: verb == Verb::NextLine },
                }
            }
            Verb::Finish => Goal::Return,
            Verb::Until => Goal::Places(self.debugger.code.locate(operands, self.debugger.wave().pc())?),
            Verb::Barrier => Goal::Barrier,
            Verb::ToFinding => Goal::Finding,
            Verb::ToConflict => Goal::Conflict,
            Verb::Continue | Verb::End => Goal::Onward,
            _ => return self.jump(verb, operands, on_progress),
        };
        self.debugger.run(goal, verb != Verb::End, on_progress)
    }

    /// The motions that no breakpoint holds up, and the one that goes back to a breakpoint.
    fn jump(&mut self, verb: Verb, operands: &str, on_progress: OnProgress) -> Result<Arrival> {
        match verb {
            Verb::ReverseContinue => Ok(self.debugger.run_back(on_progress)),
            Verb::Restart | Verb::Run => {
                self.debugger.restart();
                if verb == Verb::Run { self.debugger.run(Goal::Onward, true, on_progress) } else { Ok(Arrival::Start) }
            }
            Verb::Wave => self.debugger.select(self.wave_id(operands)?, on_progress),
            Verb::Goto => self.goto(operands, on_progress),
            _ => match (verb, self.number(operands)?) {
                (Verb::Dispatch, index) => self.debugger.go_to_dispatch(index as usize, on_progress),
                (Verb::Finding, number) => {
                    let findings = self.debugger.findings();
                    let index = (number as usize).checked_sub(1).filter(|&index| index < findings.len());
                    let index = index.ok_or_else(|| Diagnostic::new(format!("there is no finding {number}")))?;
                    self.debugger.travel(findings[index].time).map(|()| Arrival::Finding(index))
                }
                (_, time) => self.debugger.travel(time).map(|()| Arrival::Goal),
            },
        }
    }

    /// A lone number is a wavefront of the selected workgroup.
    fn wave_id(&self, text: &str) -> Result<WaveId> {
        let (group, wave) = match text.split_once('.') {
            Some((group, wave)) => (group.parse().ok(), wave),
            None => (Some(self.debugger.selected().group), text),
        };
        let id = group.zip(wave.parse().ok()).map(|(group, wave)| WaveId { group, wave });
        id.ok_or_else(|| Diagnostic::new(format!("`{text}` is not a wavefront")).help("write GROUP.WAVE, as in 0.1"))
    }

    fn goto(&mut self, operands: &str, on_progress: OnProgress) -> Result<Arrival> {
        let (wave, step) = match operands.split_once(' ').filter(|(wave, _)| wave.contains('.')) {
            Some((wave, step)) => (self.wave_id(wave)?, self.number(step)?),
            None => (self.debugger.selected(), self.number(operands)?),
        };
        if self.debugger.select(wave, on_progress)? == Arrival::Interrupted {
            return Ok(Arrival::Interrupted);
        }
        match self.debugger.wave().steps().checked_sub(step) {
            Some(back @ 1..) => Ok(self.debugger.step_back(back, on_progress)),
            _ => self.debugger.run(Goal::Instruction(step), false, on_progress),
        }
    }

    fn select_lane(&mut self, text: &str) -> Result<()> {
        let lane = Some(self.number(text)? as usize).filter(|&lane| lane < WAVE_LANES);
        self.debugger.lane =
            lane.ok_or_else(|| Diagnostic::new(format!("there is no lane {text}: they run from 0 to 63")))?;
        self.follow();
        Ok(())
    }

    fn add_breakpoint(&mut self, operands: &str) -> Result<String> {
        let is_word = |&(at, _): &(usize, &str)| {
            let ends = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '(']);
            (at == 0 || operands[..at].ends_with([' ', '\t'])) && ends(&operands[at + 2..])
        };
        let split =
            operands.match_indices("if").find(is_word).map(|(at, _)| (operands[..at].trim(), &operands[at + 2..]));
        let (place, condition) = split.map_or((operands, None), |(place, condition)| (place, Some(condition)));
        let pcs = self.debugger.code.locate(if place.is_empty() { "pc" } else { place }, self.debugger.wave().pc())?;
        let mut text = format!("at {}", self.debugger.code.describe(pcs[0]));
        text.extend((pcs.len() > 1).then(|| format!(" and {} more", pcs.len() - 1)));
        text.extend(condition.map(|condition| format!(" if {}", condition.trim())));
        let condition = condition.map(Expr::parse).transpose()?;
        self.debugger
            .in_scope(|scope| condition.iter().try_for_each(|condition| scope.check_names(condition, &pcs)))?;
        Ok(self.debugger.add_stop(text, Trigger::Break { pcs, condition }).to_string())
    }

    fn add_watchpoint(&mut self, operands: &str) -> Result<String> {
        let dispatch = self.debugger.state().dispatch;
        let place = match (self.debugger.place(operands), Expr::parse(operands)) {
            (Err(_), Ok(expr))
                if self.debugger.in_scope(|scope| scope.names_the_source(&expr) && scope.evaluate(&expr).is_ok()) =>
            {
                let wave = self.debugger.selected();
                let lane = self.debugger.lane;
                let text = format!("on {operands} in wave {wave} lane {lane}");
                return Ok(self.debugger.add_stop(text, Trigger::Change { expr, wave, lane, dispatch }).to_string());
            }
            (place, _) => place?,
        };
        let owner = match place {
            Place::Pc(_) => return Err(Diagnostic::new("every instruction changes pc").help("`break` stops at one")),
            Place::Register { wave, .. } => format!(" of wave {wave}"),
            Place::Lds { group, .. } => format!(" of workgroup {group}"),
            Place::Memory(..) => String::new(),
        };
        let text = format!("on {}{owner}", place_name(&self.debugger, place));
        Ok(self.debugger.add_stop(text, Trigger::Watch { place, dispatch }).to_string())
    }

    fn delete(&mut self, operands: &str) -> Result<String> {
        let number = if operands.is_empty() { None } else { Some(self.number(operands)? as usize) };
        match (self.debugger.delete_stops(|stop| number.is_none_or(|number| stop.number == number)), number) {
            (0, Some(number)) => Err(Diagnostic::new(format!("there is no breakpoint or watchpoint {number}"))),
            (_, Some(number)) => Ok(format!("deleted number {number}")),
            (count, None) => Ok(format!("deleted all {count}")),
        }
    }

    fn info(&mut self, topic: &str, on_progress: OnProgress) -> Result<Reply> {
        #[derive(Clone, Copy)]
        enum Topic {
            Pane(Pane),
            Variables(Listed),
            Stops,
            History,
            Printed,
        }
        let panes = Pane::ALL.map(|pane| (pane.name(), Topic::Pane(pane)));
        let others = [
            ("locals", Topic::Variables(Listed::Locals)),
            ("args", Topic::Variables(Listed::Arguments)),
            ("breakpoints", Topic::Stops),
            ("b", Topic::Stops),
            ("history", Topic::History),
            ("printed", Topic::Printed),
            ("registers", Topic::Pane(Pane::Sgprs)),
        ];
        let debugger = &mut self.debugger;
        Ok(match choose("topic", topic, panes.into_iter().chain(others))? {
            Topic::Variables(listed) => Reply::Lines(self.list_variables(listed)),
            Topic::Stops if debugger.stops().is_empty() => Reply::line("no breakpoints or watchpoints".into()),
            Topic::Stops => Reply::Lines(debugger.stops().iter().map(Stop::to_string).collect()),
            Topic::Printed => Reply::Lines(debugger.launch().printed()?.lines().map(Into::into).collect()),
            Topic::History => {
                let time = debugger.state().time;
                let frontier = debugger.frontier();
                let kib = debugger.history_bytes().div_ceil(1024);
                Reply::line(format!("time {time} of {frontier}; history takes {kib} KiB"))
            }
            Topic::Pane(pane) => {
                let needs_clock = matches!(pane, Pane::Timeline | Pane::InFlight | Pane::Waves);
                while needs_clock && debugger.clocks().is_none() && on_progress(debugger.state().time).is_continue() {
                    debugger.advance_clock();
                }
                Reply::Pane(pane)
            }
        })
    }

    fn view(&mut self, operands: &str) -> Result<()> {
        let pane = choose("pane", operands, Pane::ALL.map(|pane| (pane.name(), pane)).into_iter());
        let place = self
            .debugger
            .place(operands)
            .or_else(|error| self.debugger.place(&format!("{operands}[0]")).or(Err(error)));
        match (pane, place) {
            (Ok(pane), _) => self.pane = pane,
            (_, Ok(place)) => self.point_at(place),
            (_, Err(error)) if operands.contains('[') => return Err(error),
            (Err(error), _) => return Err(error),
        }
        Ok(())
    }

    fn format(&mut self, name: &str) -> Result<()> {
        let known = Radix::ALL.map(|radix| (radix.name(), radix));
        let radix = self.radix_mut();
        *radix = if name.is_empty() { radix.next() } else { choose("format", name, known.into_iter())? };
        Ok(())
    }
}
