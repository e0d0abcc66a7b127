//! Control flow: from a function's graph to the path of a wavefront through it.

pub mod graph;
pub mod linearise;
pub mod uniformity;
