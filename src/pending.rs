//! The parts that are not built yet. Each stops the run and names itself.

use std::path::Path;

use gcnsim_isa::{Diagnostic, Kernel, Processor, Result, Triple, Unit};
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
