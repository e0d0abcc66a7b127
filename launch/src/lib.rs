//! What every engine is given and gives back: memory, a dispatch, the dispatch ABI and findings.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod abi;
mod dispatch;
mod memory;
mod outcome;
mod snippet;

pub use dispatch::*;
pub use memory::*;
pub use outcome::*;
pub use snippet::Snippet;
