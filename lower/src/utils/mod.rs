//! What several groups of IR passes share.

pub mod bits;
pub mod call_graph;
pub mod emit;
mod function_pointers;
pub mod indexing;
