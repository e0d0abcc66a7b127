//! Brings a verified module into the shape that the LDS layout works on: only what runs, with few calls left.

pub mod assembly;
pub mod constant_expressions;
pub mod gds;
pub mod inline;
pub mod prune;
pub mod runtime;
pub mod stack;
pub mod unoptimised;
