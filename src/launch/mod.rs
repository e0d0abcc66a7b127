//! From a launch as the user wrote it ([`Plan`]) to one that an engine can run ([`Job`]).

pub(crate) mod data;
pub(crate) mod element;
mod job;
mod npy;
mod parameter_types;
mod plan;
pub(crate) mod spec;
pub(crate) mod starter;
mod verify_options;

pub(crate) use job::{Job, Run};
pub(crate) use plan::{DispatchPlan, Origin, Plan, Written};
pub(crate) use verify_options::VerifyPlan;
