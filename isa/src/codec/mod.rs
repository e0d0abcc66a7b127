//! Instructions to and from machine words.

use crate::{Diagnostic, Instruction, Processor, Result};

/// The instruction at the start of `bytes`, and its size in bytes.
pub fn decode(_cpu: Processor, _bytes: &[u8]) -> Result<(Instruction, usize)> {
    Err(Diagnostic::new("decoding is not implemented yet"))
}

/// Appends the instruction's bytes, or says why the processor cannot hold it and appends nothing.
pub fn encode(_cpu: Processor, _instruction: &Instruction, _out: &mut Vec<u8>) -> Result<()> {
    Err(Diagnostic::new("encoding is not implemented yet"))
}

impl Instruction {
    /// The same instruction as E32 if that can hold it, else as E64; other encodings stay. Operands are not swapped.
    pub fn shortest(self, cpu: Processor) -> Result<Instruction> {
        self.size(cpu).map(|_| self)
    }

    /// Its size in bytes, if it can be encoded.
    pub fn size(&self, cpu: Processor) -> Result<usize> {
        encode(cpu, self, &mut Vec::new()).map(|()| 0)
    }
}
