//! Control flow: from a function's graph to the path of a wavefront through it.

pub mod graph;
pub mod linearise;
#[cfg(test)]
mod tests;
pub mod uniformity;
