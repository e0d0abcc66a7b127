//! From a launch as the user wrote it ([`Plan`]) to one that an engine can run ([`Job`]).

pub mod data;
pub mod element;
mod job;
mod npy;
mod parameter_types;
mod plan;
pub mod spec;
pub mod starter;
mod verify_options;

pub use job::{Job, Run};
pub use plan::{DispatchPlan, Origin, Plan, Written};
pub use verify_options::VerifyPlan;
