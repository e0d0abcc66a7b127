//! Property-based regression runs: generated programs must give the same buffers compiled as interpreted.
//!
//! `generate` makes a case, and `judge` runs it in the reference and as each compiler's code, which `unobserved` runs
//! again on the simulator's fast paths. `reduce` shrinks a case that fails, and names it. `campaign` does that for many
//! cases on many threads, in a `batch` for each run of `llc`, and keeps the `report`. `survey` judges existing programs
//! in place of generated ones, and `bug_report` writes up a failure of either.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod batch;
mod bug_report;
mod campaign;
mod generate;
mod judge;
mod junit;
mod mutes;
mod reduce;
mod report;
mod shard;
mod survey;
#[cfg(test)]
mod tests;
mod unobserved;

pub use self::bug_report::{BugReport, bisect};
pub use self::campaign::{Campaign, Progress};
pub use self::generate::{Feature, Features, Programs, construct_names};
pub use self::judge::Judge;
pub use self::junit::{write_junit, write_survey_junit};
pub use self::mutes::Mutes;
pub use self::report::{Group, Identity, Report};
pub use self::shard::Shard;
pub use self::survey::{Judgement, Row, Survey, SurveyProgress, SurveyReport, ir_files};
