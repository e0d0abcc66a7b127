//! What a run gave, for people and for programs.

mod json;
pub mod sarif;
mod words;

pub use self::json::{BufferReport, RunReport, SCHEMA, TimingReport, Versioned};
pub use self::words::details;
