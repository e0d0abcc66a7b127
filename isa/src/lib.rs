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
mod effects;
mod elf;
pub mod expr;
mod generation;
mod instruction;
mod kernel;
mod launch;
mod modifiers;
mod op;
mod operand;
mod outcome;
mod processor;
pub mod raw;
mod register;
mod syntax;
mod table;
mod text;
mod triple;
mod unit;

pub use asm::{assemble, assemble_file};
pub use buffer::{Buffer, BufferId};
pub use code_object::*;
pub use codec::{decode, encode};
pub use descriptor::*;
pub use diagnostic::{Diagnostic, Result, Span};
pub use effects::Registers;
pub use generation::{Features, Generation};
pub use instruction::{Encoding, Instruction};
pub use kernel::*;
pub use launch::*;
pub use modifiers::*;
pub use op::Op;
pub use operand::{InlineFloat, Operand, Special};
pub use outcome::*;
pub use processor::{Description, Processor};
pub use register::{Register, RegisterFile};
pub use syntax::parse;
pub use table::*;
pub use text::plain_lines;
pub use triple::*;
pub use unit::*;
