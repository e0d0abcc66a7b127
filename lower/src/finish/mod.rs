//! From allocated machine IR to the items of a code object.

pub mod assembly;
pub mod data;
pub mod emit;
pub mod frame;
pub mod hazards;
pub mod indexing;
pub mod jumps;
pub mod products;
pub mod resources;
pub mod variables;
pub mod waits;
