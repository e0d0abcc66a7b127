//! Property-based regression runs: generated programs must give the same buffers compiled as interpreted.
//!
//! `generate` makes a case, and `judge` runs it in the reference and as each compiler's code. `reduce` shrinks a case
//! that fails, and names it. `campaign` does that for many cases on many threads, and keeps the `report`.

mod campaign;
mod generate;
mod judge;
mod junit;
mod mutes;
mod reduce;
mod report;
mod shard;
#[cfg(test)]
mod tests;

pub(crate) use self::campaign::{Campaign, Progress};
pub(crate) use self::generate::{Feature, Features, Programs, construct_names};
pub(crate) use self::judge::Judge;
pub(crate) use self::junit::write_junit;
pub(crate) use self::mutes::Mutes;
pub(crate) use self::report::{Group, Identity, Report};
pub(crate) use self::shard::Shard;
