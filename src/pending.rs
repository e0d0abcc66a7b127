//! The parts that are not built yet. Each stops the run and names itself.

use std::path::Path;

use gcnsim_isa::{Buffer, BufferId, Diagnostic, Dispatch, Kernel, Outcome, Processor, Result, Triple, Unit};
use gcnsim_lower::ir::Module;
use gcnsim_lower::{Strategy, Target};

pub struct Compiled {
    pub unit: Unit,
}

pub fn compile(_: &Module, _: &Target, _: Strategy) -> Result<Compiled> {
    Err(Diagnostic::new("the compiler is not implemented yet"))
}

pub fn entry_points(_: &Module, _: &Target) -> Result<Vec<Kernel>> {
    Err(Diagnostic::new("the compiler is not implemented yet"))
}

pub fn assemble_file(_: &Path, _: &str, _: Option<Processor>, _: Option<Triple>) -> Result<Vec<u8>> {
    Err(Diagnostic::new("the assembler is not implemented yet"))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Run,
    Verify,
    VerifyForeign,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Knowledge {
    Exact,
    AnyNan,
    Unspecified,
    Poison,
}

pub struct Interpreter<'a>(&'a Module);

impl Interpreter<'_> {
    pub fn run(&mut self, _: &Dispatch, _: &mut [Buffer]) -> Result<Outcome> {
        Err(Diagnostic::new("the reference is not implemented yet"))
    }

    pub fn inexact(&self, _: BufferId) -> Vec<(std::ops::Range<usize>, Knowledge)> {
        Vec::new()
    }

    pub fn inconclusive(&self) -> Option<&Inconclusive> {
        None
    }
}

pub struct Inconclusive {
    pub message: String,
    pub site: gcnsim_isa::Site,
}
