//! What every engine is given and gives back: memory, a dispatch, the dispatch ABI and findings.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod abi;
mod buffer;
mod dispatch;
mod outcome;

pub use buffer::{Buffer, BufferId};
pub use dispatch::*;
pub use outcome::*;
