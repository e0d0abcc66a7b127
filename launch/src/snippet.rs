//! A few instructions with the registers that they work on: what the reference hands the simulator to run.

use gcnsim_isa::{Instruction, Processor, Register, WAVE_LANES};

#[derive(Debug)]
pub struct Snippet<'a> {
    pub processor: Processor,
    pub mode: u32,
    /// They access no memory.
    pub code: &'a [Instruction],
    /// Single registers, EXEC among them, before the run and after it. A scalar one has the same value in each lane.
    pub registers: Vec<(Register, [u32; WAVE_LANES])>,
}
