//! What the scheduler tells of its work. Every cycle of a wavefront's life lies in exactly one [`Span`].

use serde::Serialize;

use crate::banks::{self, Access};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Executing,
    /// Ready, while other wavefronts have the unit that it needs.
    UnitBusy,
    /// Waiting for a condition code or a scalar result.
    Dependency,
    Lds,
    ScalarMemory,
    VectorMemory,
    Export,
    Barrier,
}

impl Activity {
    pub const ALL: [Activity; 8] = {
        use Activity::*;
        [Executing, UnitBusy, Dependency, Lds, ScalarMemory, VectorMemory, Export, Barrier]
    };

    pub fn name(self) -> &'static str {
        ["executing", "unit busy", "dependency", "LDS", "scalar memory", "vector memory", "export", "barrier"]
            [self as usize]
    }
}

/// Cycles that one wavefront spent on one thing. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The wavefront's place on its compute unit; its SIMD is this modulo 4.
    pub slot: u8,
    pub group: u32,
    pub wave: u8,
    /// An index in the program.
    pub instruction: u32,
    pub activity: Activity,
    /// For a wait, the instruction that it waited for last.
    pub cause: Option<u32>,
    pub start: u64,
    pub end: u64,
}

/// Each wavefront's spans come in order. `()` records nothing, and costs nothing.
pub trait Recorder {
    /// If not, the scheduler may leave spans out.
    const WANTS_SPANS: bool = true;

    /// What follows happens on this compute unit.
    fn enter_unit(&mut self, _unit: u32) {}

    fn span(&mut self, _span: Span) {}

    /// One part of an LDS instruction.
    fn lds(&mut self, _instruction: u32, _access: &Access, _cost: banks::Cost) {}
}

impl Recorder for () {
    const WANTS_SPANS: bool = false;
}

impl<A: Recorder, B: Recorder> Recorder for (A, Option<B>) {
    fn enter_unit(&mut self, unit: u32) {
        self.0.enter_unit(unit);
        self.1.iter_mut().for_each(|second| second.enter_unit(unit));
    }

    #[inline]
    fn span(&mut self, span: Span) {
        self.0.span(span);
        self.1.iter_mut().for_each(|second| second.span(span));
    }

    fn lds(&mut self, instruction: u32, access: &Access, cost: banks::Cost) {
        self.0.lds(instruction, access, cost);
        self.1.iter_mut().for_each(|second| second.lds(instruction, access, cost));
    }
}

/// The spans of the first compute unit, up to a limit. Neighbours that differ only in their instruction are joined, unless
/// they wait for memory.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub spans: Vec<Span>,
    /// The first cycle that did not fit.
    pub cut_at: Option<u64>,
    limit: usize,
    unit: u32,
    /// For each slot, its last span.
    open: Vec<Option<usize>>,
}

impl Timeline {
    pub fn with_limit(spans: usize) -> Self {
        Timeline { limit: spans, ..Timeline::default() }
    }
}

impl Recorder for Timeline {
    fn enter_unit(&mut self, unit: u32) {
        self.unit = unit;
    }

    fn span(&mut self, span: Span) {
        if self.unit != 0 || self.cut_at.is_some() {
            return;
        }
        let slot = usize::from(span.slot);
        self.open.resize(self.open.len().max(slot + 1), None);
        let is_full = self.spans.len() >= self.limit;
        let continues = |last: &&mut Span| {
            (last.group, last.activity, last.cause, last.end) == (span.group, span.activity, span.cause, span.start)
        };
        match self.open[slot].map(|last| &mut self.spans[last]).filter(continues) {
            Some(last) => last.end = span.end,
            None if is_full => self.cut_at = Some(span.start),
            None => {
                self.open[slot] = Some(self.spans.len());
                self.spans.push(span);
            }
        }
    }
}
