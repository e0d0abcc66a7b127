//! Inline assembly: from a template and its constraints to machine instructions on fixed registers.
//!
//! Each operand gets registers that no other has, unless it is tied. The compiler copies values in and out of them,
//! and the reference follows the instructions one by one.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod block;
mod constraints;
mod rules;
mod template;

pub use self::block::{Block, Input, Output, forwarded};
