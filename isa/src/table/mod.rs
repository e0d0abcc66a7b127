//! The opcode table: its [`rows`], and [`Op`], which names one and finds it.

mod op;
mod rows;

pub use op::Op;
pub use rows::*;
