//! The timed engine.

mod occupancy;
mod parameters;

pub use occupancy::{Limit, MAX_WAVES_PER_SIMD, Occupancy, Resources, SIMDS};
pub use parameters::{Basis, Overrides, Parameter, Parameters};
