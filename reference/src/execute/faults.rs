//! What happens when a program breaks a rule. A check notes the finding and goes on; any other run stops at it.

use gcnsim_isa::Diagnostic;
use gcnsim_launch::{Finding, FindingKind, Site};

use super::Executor;
use crate::findings::{Key, Origin};
use crate::report::{Inconclusive, Stop};
use crate::routine::{Demand, Operand};
use crate::value::{Cause, Definedness, Place, Scalar, lanes};

/// A variable's name in a message. What has no name goes by a phrase, such as "argument 1".
pub(super) fn quoted(name: &str) -> String {
    if name.contains(' ') { name.to_owned() } else { format!("`{name}`") }
}

impl Executor<'_, '_> {
    pub(super) fn site(&self, role: &str, lane: usize) -> Site {
        self.launch.site(role, self.place, self.group.index, self.item(lane))
    }

    pub(super) fn is_derailed(&self, lane: usize) -> bool {
        (self.wave.state.derailed >> lane) & 1 != 0
    }

    fn derail(&mut self, lane: usize) {
        self.wave.state.derailed |= 1 << lane;
        self.group.is_derailed = true;
        self.group.report.is_partial = true;
    }

    #[cold]
    pub(super) fn report(&mut self, lane: usize, key: Key, finding: impl FnOnce(&Self) -> Finding) -> Result<(), Stop> {
        if !self.launch.checks() {
            return Err(Stop::Finding(Box::new(finding(self))));
        }
        if !self.is_derailed(lane) && !self.group.report.findings.repeat(key) {
            let finding = finding(self);
            self.group.report.findings.add(key, finding);
        }
        Ok(())
    }

    pub(super) fn undefined(&mut self, lane: usize, message: impl FnOnce() -> String) -> Result<(), Stop> {
        let kind = FindingKind::UndefinedBehavior;
        let key = Key::at(kind, self.place);
        self.report(lane, key, |this| Finding::new(kind, message(), vec![this.site("executed", lane)]))
    }

    /// A fault after which no run can go on.
    #[cold]
    pub(super) fn halt(&self, kind: FindingKind, lane: usize, message: String) -> Stop {
        if self.is_derailed(lane) || (kind == FindingKind::StepLimit && self.group.is_derailed) {
            return Stop::Abandon;
        }
        Stop::Finding(Box::new(Finding::new(kind, message, vec![self.site("executed", lane)])))
    }

    pub(super) fn halt_undefined(&self, lane: usize, message: String) -> Stop {
        self.halt(FindingKind::UndefinedBehavior, lane, message)
    }

    pub(super) fn unsupported(&self, message: String) -> Stop {
        let span =
            self.launch.instruction_at(self.place).map(|(func, inst)| self.launch.module[func][inst].origin.span);
        Diagnostic { span, ..Diagnostic::new(message) }.into()
    }

    /// Notes that a difference from this run will prove nothing.
    #[cold]
    pub(super) fn give_up(&mut self, lane: usize, message: impl FnOnce() -> String) {
        if self.launch.verifies() && self.group.report.inconclusive.is_none() {
            self.group.report.inconclusive =
                Some(Inconclusive { message: message(), site: self.site("executed", lane) });
        }
    }

    fn poisoned(&mut self, lane: usize, what: &str, origin: Place) -> Result<(), Stop> {
        let kind = FindingKind::UndefinedBehavior;
        self.report(lane, Key::new(kind, self.place, origin), |this| {
            let mut finding = Finding::new(kind, format!("{what} is poison"), vec![this.site("executed", lane)]);
            if origin == Place::LITERAL {
                finding.message += ", from a `poison` constant or from memory that nothing has written";
            } else {
                finding.sites.push(this.launch.site("made poison", origin, this.group.index, this.item(lane)));
            }
            finding
        })
    }

    /// Remembers the instruction being taken as one that has brought in a value which nothing set.
    pub(super) fn note_origin(&mut self, is_lds: bool, site: impl FnOnce(&Self) -> Site) {
        if self.launch.checks() && !self.group.report.findings.origins.contains_key(&self.place) {
            let site = site(self);
            self.group.report.findings.origins.insert(self.place, Origin { site, is_lds });
        }
    }

    /// A use of a value that nothing set, and that was read at `read`.
    #[cold]
    pub(super) fn unset(&mut self, lane: usize, what: &str, read: Place) -> Result<(), Stop> {
        if !self.launch.checks() {
            return self
                .undefined(lane, || format!("{what} is `undef`, or comes from memory that nothing has written"));
        }
        let origin = self.group.report.findings.origins.get(&read);
        let is_lds = origin.is_some_and(|origin| origin.is_lds);
        let kind = if is_lds { FindingKind::LdsUninitialized } else { FindingKind::UninitializedRegister };
        let key = Key::at(kind, if origin.is_some() { read } else { self.place });
        self.report(lane, key, |this| {
            let used = this.site("used", lane);
            let Some(Origin { site, .. }) = this.group.report.findings.origins.get(&read) else {
                return Finding::new(kind, format!("{what} depends on a value that nothing has set"), vec![used]);
            };
            let name = site.variable.as_deref().map_or("memory".to_owned(), quoted);
            let message = format!("{name} is read before it is written, and {what} depends on it");
            Finding::new(kind, message, vec![site.clone(), used])
        })
    }

    /// The bits of a value that decides what happens next. None if it has no meaning, which a check has then noted.
    #[inline]
    pub(super) fn known(&mut self, value: Scalar, lane: usize, what: &str) -> Result<Option<u128>, Stop> {
        match (value.state, value.state.cause()) {
            (Definedness::Exact, _) => {}
            (Definedness::Poison(origin), _) => return self.poisoned(lane, what, origin).map(|()| None),
            (_, Some(Cause::Undef(read))) if self.launch.is_watching() => {
                return self.unset(lane, what, read).map(|()| None);
            }
            (_, Some(Cause::Fault)) => return Ok(None),
            (_, Some(Cause::Unbounded)) => {
                self.give_up(lane, || format!("{what} depends on bits of a float that the IR leaves to the compiler"));
            }
            _ => self.give_up(lane, || format!("{what} depends on a value that the IR leaves unspecified")),
        }
        Ok(Some(value.bits))
    }

    /// The same, where the lane has to go on with some value all the same.
    pub(super) fn decided(&mut self, value: Scalar, lane: usize, what: &str) -> Result<u128, Stop> {
        if self.known(value, lane, what)?.is_none() {
            self.derail(lane);
        }
        Ok(value.bits)
    }

    pub(super) fn demand(&mut self, operand: Operand, demand: Demand) -> Result<(), Stop> {
        let active = self.frame.active;
        for lane in lanes(active & self.slot(operand).inexact) {
            let value = self.slot(operand).get(lane);
            let is_suspect = matches!(value.state, Definedness::Poison(_) | Definedness::MaybePoison(_))
                || matches!(value.state.cause(), Some(Cause::Undef(_)));
            match demand {
                Demand::Branch if self.fork(lane, value) => {}
                Demand::Branch | Demand::Condition => drop(self.decided(value, lane, "a condition")?),
                Demand::NoUndef if is_suspect => drop(self.known(value, lane, "a value marked `noundef`")?),
                Demand::Printed if is_suspect && value.state.cause() != Some(Cause::Undef(Place::LITERAL)) => {
                    self.known(value, lane, "an argument of `printf`")?;
                }
                Demand::Assumption => drop(self.known(value, lane, "an assumption")?),
                Demand::NoUndef | Demand::Printed | Demand::Returned | Demand::Uniform => {}
            }
        }
        let slot = self.slot(operand);
        let failure = match demand {
            Demand::Assumption => "an assumption is false",
            Demand::Returned => "a function does not return its `returned` parameter",
            Demand::Uniform => {
                let first = slot.get(self.first_lane());
                if let Some(lane) = lanes(active).find(|&lane| slot.get(lane) != first) {
                    self.give_up(lane, || "an `inreg` argument differs between lanes".into());
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let failed = slot.select(active & !slot.inexact, |bits| bits == 0);
        lanes(failed).try_for_each(|lane| self.undefined(lane, || failure.into()))
    }

    #[cold]
    pub(super) fn bad_division(&mut self, lane: usize, dividend: Scalar, divisor: Scalar) -> Result<(), Stop> {
        match (dividend.is_exact(), divisor.is_exact()) {
            (_, false) if self.known(divisor, lane, "a divisor")?.is_none() => Ok(()),
            _ if divisor.bits == 0 => self.undefined(lane, || "a division by zero".into()),
            (false, _) if self.known(dividend, lane, "what is divided by -1")?.is_none() => Ok(()),
            _ => self.undefined(lane, || "a signed division overflows".into()),
        }
    }
}
