//! Property-based regression runs: generated programs must give the same buffers compiled as interpreted.
//!
//! `generate` makes a case, and `trial` runs it in the reference and as each compiler's code. `failure` shrinks a case
//! that fails, first as a recipe and then through `trim`, and names it. `campaign` does that for many cases on many
//! threads, and keeps the `report`.

mod campaign;
mod failure;
mod generate;
mod junit;
mod report;
mod shard;
#[cfg(test)]
mod tests;
mod trial;
mod trim;

pub(crate) use self::campaign::{Campaign, Progress};
pub(crate) use self::failure::Mutes;
pub(crate) use self::generate::{Feature, Features, Programs, construct_names};
pub(crate) use self::junit::write_junit;
pub(crate) use self::report::{Group, Identity, Report};
pub(crate) use self::shard::Shard;
pub(crate) use self::trial::Judge;
