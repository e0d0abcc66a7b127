//! The library behind `gcnsim`, which re-exports the names at this crate's root. Those are stable.
//!
//! The hidden modules serve gcnsim's own front ends, and may change in any release.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod check;
mod device;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod examples;
#[doc(hidden)]
pub mod expect;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod info;
#[doc(hidden)]
pub mod launch;
#[doc(hidden)]
pub mod profile;
#[doc(hidden)]
pub mod program;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod run;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod toolchain;
#[doc(hidden)]
pub mod trace;
#[doc(hidden)]
pub mod verify;

pub use device::{Buffer, Device, Finding, Launch, LineCost, Module, Program, Report, Scalar, VariableCost};
pub use error::Error;
