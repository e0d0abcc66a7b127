//! The reference interpreter: what the IR means, worked out with none of the compiler's passes and none of the
//! simulator's arithmetic.
//!
//! A function is first translated into steps on scalars. A wavefront then takes each step for all its lanes at once,
//! and lanes that part ways meet again at the earliest block. Beside its bits every scalar carries what the IR leaves
//! open about them, and every pointer the variable that it came from.

mod arithmetic;
mod execute;
mod launch;
mod lds;
mod memory;
mod races;
mod routine;
mod schedule;
#[cfg(test)]
mod tests;
mod translate;
mod value;

use std::ops::Range;

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{Module, Target};
use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::{Buffer, BufferId, Dispatch, Finding, Outcome, Site};

use self::launch::{Image, Launch};
use self::memory::Marks;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Gives one possible result, and stops only where there is none.
    #[default]
    Run,
    /// Also finds races and all other undefined behaviour. Floats follow our own compiler's policy to the bit.
    Verify,
    /// The same, but whatever the IR leaves to a compiler is unspecified.
    VerifyForeign,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    /// Where the compiler put LDS variables. Without it, their addresses and `groupstaticsize` are unspecified.
    pub layout: Option<Layout>,
    pub mode: Mode,
    /// What findings call the IR's file, for instructions that have no debug location.
    pub file: String,
}

/// What is known of bytes that are not exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knowledge {
    /// One float, which is a NaN of any sign and payload.
    AnyNan,
    Unspecified,
    Poison,
}

/// Why a correct compiler may give other bytes than the reference did, even where those count as exact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inconclusive {
    pub message: String,
    pub site: Site,
}

/// Why a dispatch ends early.
#[derive(Debug)]
enum Stop {
    Finding(Box<Finding>),
    /// A finding that depends on which workgroup came first.
    Race(Box<Finding>),
    Error(Box<Diagnostic>),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Self {
        Stop::Error(Box::new(error))
    }
}

/// Global variables, and what is known of each buffer's bytes, last from one dispatch to the next.
pub struct Interpreter<'m> {
    module: &'m Module,
    options: Options,
    image: Option<Image>,
    buffer_marks: Vec<Marks>,
    inconclusive: Option<Inconclusive>,
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module, options: Options) -> Self {
        Interpreter { module, options, image: None, buffer_marks: Vec::new(), inconclusive: None }
    }

    /// Runs to the end or to the first finding. `buffers` must be the same ones each time; more may follow them.
    pub fn run(&mut self, dispatch: &Dispatch, buffers: &mut [Buffer]) -> Result<Outcome> {
        self.buffer_marks.resize_with(buffers.len(), Marks::default);
        let is_parallel = dispatch.threads > 1 && dispatch.grid.group_count() > 1;
        let before = (is_parallel && self.options.mode != Mode::Run)
            .then(|| (buffers.to_vec(), self.buffer_marks.clone(), self.image.clone()));
        let mut ending = self.attempt(dispatch, buffers);
        // Threads meet a race in any order, so one thread looks for it again, to report the same one every time.
        if let (Err(Stop::Race(_)), Some((contents, marks, image))) = (&ending, before) {
            buffers.clone_from_slice(&contents);
            (self.buffer_marks, self.image) = (marks, image);
            let serial = Dispatch { threads: 1, progress: <_>::default(), ..dispatch.clone() };
            ending = self.attempt(&serial, buffers).and(ending);
        }
        let mut marked = buffers.iter().zip(&self.buffer_marks);
        if let Some((buffer, _)) = marked.find(|(_, marks)| marks.are_lost() && self.options.mode != Mode::Run) {
            return Err(Diagnostic::new(format!("{}: no memory to note which of its bytes are open", buffer.name)));
        }
        match ending {
            Ok(outcome) => Ok(outcome),
            Err(Stop::Finding(finding) | Stop::Race(finding)) => {
                Ok(Outcome { findings: vec![*finding], ..Outcome::default() })
            }
            Err(Stop::Error(error)) => Err(*error),
        }
    }

    fn attempt(&mut self, dispatch: &Dispatch, buffers: &mut [Buffer]) -> Result<Outcome, Stop> {
        let is_first = self.image.is_none();
        let image = self.image.take().map_or_else(|| Image::new(self.module), Ok)?;
        let launch =
            Launch::new(self.module, &self.options, dispatch, &image, buffers, &self.buffer_marks).and_then(|launch| {
                if is_first { Ok(translate::initialize_globals(&launch).map(|()| launch)?) } else { Ok(launch) }
            });
        let is_initialized = launch.is_ok() || !is_first;
        let report = launch.map(|launch| schedule::run(&launch));
        self.image = is_initialized.then_some(image);
        let report = report?;
        self.inconclusive = self.inconclusive.take().or(report.inconclusive);
        report.stop.map_or(Ok(Outcome { exports: report.exports, ..Outcome::default() }), Err)
    }

    /// The bytes of a buffer that are not exact, in order. It costs nothing where there never were any.
    pub fn inexact(&self, buffer: BufferId) -> Vec<(Range<usize>, Knowledge)> {
        self.buffer_marks.get(buffer.0).map(Marks::inexact).unwrap_or_default()
    }

    /// Makes a buffer exact again, after the host has overwritten it.
    pub fn forget(&mut self, buffer: BufferId) {
        self.buffer_marks.get_mut(buffer.0).map(std::mem::take);
    }

    /// The first reason, in any dispatch so far, why a difference from these results would prove nothing.
    pub fn inconclusive(&self) -> Option<&Inconclusive> {
        self.inconclusive.as_ref()
    }
}
