//! LLVM IR, its reference interpreter and its compiler to GCN.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod codegen;
pub mod ir;
pub mod passes;
pub mod reference;
mod target;

pub use codegen::{Compiled, compile, entry_points};
pub use passes::lds::{Layout, Strategy};
pub use target::Target;
