//! LLVM IR as data, with its parser, verifier, printer and control-flow analyses.
//!
//! The parser removes history, so that no later stage sees it: pointers are opaque, address spaces have today's
//! numbers, aliases are resolved, intrinsics have today's operands, and the functions that 2016's rules make entry
//! points carry a calling convention. Intrinsics need no declaration. Of metadata, only what changes a result,
//! makes a promise or names a source line is kept.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod builder;
mod cfg;
mod cycles;
mod data;
pub mod lds;
mod parse;
mod print;
mod target;
mod verify;
mod whole_wave;

pub use builder::{Builder, Rewrite};
pub use cfg::{Cfg, Dominators};
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
pub use cycles::{Cycle, CycleId, Cycles};
pub use data::*;
pub use parse::{parse, parse_with_variables};
pub use target::Target;
pub use verify::{verify, verify_function};
pub use whole_wave::WholeWaveSlice;
