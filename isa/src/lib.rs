//! The GCN instruction set, code objects and dispatch ABI.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod address_map;
mod codec;
mod diagnostic;
mod effects;
pub mod expr;
mod generation;
mod instruction;
mod launch;
mod modifiers;
mod op;
mod operand;
mod outcome;
mod processor;
mod register;
mod syntax;
mod table;

pub use codec::{decode, encode};
pub use diagnostic::{Diagnostic, Result, Span};
pub use effects::Registers;
pub use generation::{Features, Generation};
pub use instruction::{Encoding, Instruction};
pub use launch::*;
pub use modifiers::*;
pub use op::Op;
pub use operand::{InlineFloat, Operand, Special};
pub use outcome::*;
pub use processor::{Description, Processor};
pub use register::{Register, RegisterFile};
pub use syntax::{Evaluate, Unresolved, parse, parse_with};
pub use table::*;
