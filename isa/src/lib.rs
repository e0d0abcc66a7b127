//! The GCN instruction set, code objects and dispatch ABI.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod abi;
pub mod address_map;
mod asm;
mod buffer;
mod code_object;
mod codec;
mod descriptor;
mod diagnostic;
mod directives;
mod elf;
pub mod expr;
mod instruction;
mod kernel;
mod launch;
mod outcome;
mod processor;
mod random;
pub mod raw;
mod register_scalar;
mod syntax;
mod table;
mod text;
mod triple;
mod unit;

pub use asm::{Assembled, AssemblyOptions, Defsym, assemble, assemble_file, assembly_processor};
pub use buffer::{Buffer, BufferId};
pub use code_object::*;
pub use codec::{decode, encode};
pub use descriptor::*;
pub use diagnostic::{Diagnostic, Result, Span};
pub use instruction::*;
pub use kernel::*;
pub use launch::*;
pub use outcome::*;
pub use processor::*;
pub use random::split_mix;
pub use register_scalar::{RegisterScalar, Widening};
pub use syntax::parse;
pub use table::*;
pub use text::plain_lines;
pub use triple::*;
pub use unit::*;
