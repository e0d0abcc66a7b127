//! The terminal debugger: a [`model`] that knows no terminal, commands on it, and views of it.
//!
//! Keys, typed lines and scripts all end in the same commands, whose replies a view words.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod command;
pub mod model;
mod radix;
mod session;
mod view;

pub use radix::Radix;
pub use session::Session;
pub use view::{Interface, interact};
