//! The compiler from LLVM IR to GCN.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod codegen;
pub mod passes;

pub use codegen::{Compiled, compile, entry_points};
pub use passes::lds::Strategy;
pub use passes::retain_entry_points;
