//! The texture unit, as functions on one lane: formats, descriptors, addressing and filters.
//!
//! It touches no memory. An engine asks for the [`Footprint`] of an access, fetches those elements in its own way, and
//! hands them back to be filtered.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod footprint;
mod format;
mod image;
mod sampler;
#[cfg(test)]
mod tests;

pub use self::footprint::{Address, Footprint, Request};
pub use self::format::{ElementFormat, Number, Selects};
pub use self::image::Image;
pub use self::sampler::{Filter, Sampler, Wrap};

/// Why an access has no result here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// No manual says what the hardware does.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} are not simulated")]
    Unsupported(&'static str),
}

/// `width` bits of a word, from bit `first` up.
fn field(word: u32, first: u32, width: u32) -> u32 {
    (word >> first) & !u32::MAX.unbounded_shl(width)
}

fn signed_field(word: u32, first: u32, width: u32) -> i32 {
    ((word >> first) << (32 - width)) as i32 >> (32 - width)
}
