//! The terminal debugger: a [`model`] that knows no terminal, commands on it, and views of it.
//!
//! Keys, typed lines and scripts all end in [`Session::execute`].
//!
//! Internal to `gcnsim`: this API may change in any release.

mod command;
mod keys;
pub mod model;
mod radix;
mod session;
mod terminal;
mod view;

pub use keys::Interface;
pub use radix::Radix;
pub use session::Session;
pub use terminal::interact;
