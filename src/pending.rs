//! The parts that are not built yet. Each stops the run and names itself.

use std::path::Path;

use gcnsim_isa::{Diagnostic, Processor, Result, Triple};

pub fn assemble_file(_: &Path, _: &str, _: Option<Processor>, _: Option<Triple>) -> Result<Vec<u8>> {
    Err(Diagnostic::new("the assembler is not implemented yet"))
}
