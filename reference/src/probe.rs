//! What a run touches, for a caller that makes up its input.

use std::collections::BTreeSet;

use gcnsim_ir::{FuncId, InstId};

#[derive(Debug, Default)]
pub struct Probe {
    /// Where loads and atomics of buffers start, each with its instruction.
    pub reads: BTreeSet<(u64, FuncId, InstId)>,
    /// The address and the size of the first access that left its variable.
    pub fault: Option<(u64, u64)>,
    /// The blocks that lanes have branched to, and those that they might have.
    pub entered: BTreeSet<(FuncId, usize)>,
    pub passed_by: BTreeSet<(FuncId, usize)>,
}
