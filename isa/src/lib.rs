//! The GCN instruction set.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod codec;
mod diagnostic;
pub mod expr;
mod instruction;
mod minifloat;
mod processor;
mod random;
pub mod raw;
pub mod syntax;
mod table;
mod text;

pub use codec::{decode, encode};
pub use diagnostic::{Diagnostic, Hint, Result, SourceLine, Span};
pub use instruction::*;
pub use minifloat::{Minifloat, Rounding, power_of_two};
pub use processor::*;
pub use random::split_mix;
pub use syntax::parse;
pub use table::*;
pub use text::plain_lines;
