//! What every engine is given and gives back: memory, a dispatch, the dispatch ABI and findings.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod abi;
mod dispatch;
pub mod host;
pub mod images;
mod memory;
mod outcome;
pub mod services;
pub mod sieve;
mod snippet;

pub use dispatch::*;
pub use memory::*;
pub use outcome::*;
pub use snippet::Snippet;
