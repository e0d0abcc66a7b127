//! What a run gave, for people and for programs.

mod json;
pub mod page;
pub mod sarif;
pub mod style;
pub mod table;
mod words;

pub use self::json::{BufferReport, RunReport, SCHEMA, TimingReport, Versioned};
pub use self::words::{check_totals, details, distinct, finding_text, totals};
