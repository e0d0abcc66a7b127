//! The GCN instruction set, code objects and dispatch ABI.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod address_map;
mod diagnostic;
pub mod expr;
mod launch;
mod outcome;

pub use diagnostic::{Diagnostic, Result, Span};
pub use launch::*;
pub use outcome::*;
