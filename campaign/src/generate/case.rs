//! A generated program, as text, with its launch.

use std::collections::BTreeMap;

use gcnsim_isa::Processor;

/// A program and all that is needed to run it. Buffers and arguments are spelt as in a launch file.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub ir: String,
    pub processor: Processor,
    pub triple: Option<&'static str>,
    pub strategy: Option<&'static str>,
    pub buffers: BTreeMap<String, String>,
    pub dispatches: Vec<Dispatch>,
    /// Ample for any wavefront, and no more, so that code that hangs is soon stopped.
    pub max_steps: u64,
    /// The construct of each statement.
    pub constructs: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    pub kernel: String,
    pub global: Vec<u32>,
    pub local: Vec<u32>,
    pub dynamic_lds: Option<u32>,
    pub arguments: Vec<String>,
}

impl Case {
    pub fn instructions(&self) -> usize {
        self.ir.lines().filter(|line| line.starts_with("  ")).count()
    }
}
