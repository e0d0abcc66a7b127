//! From a job as the user wrote it down ([`JobRequest`]) to one that an engine can run ([`Job`]).

pub mod capture;
mod check_options;
pub mod data;
pub mod element;
mod format;
pub mod image;
mod job;
mod npy;
pub mod parameter_types;
mod request;
mod run;
pub mod spec;
pub mod starter;
mod verify_options;
mod written;

pub use check_options::CheckOptions;
pub use job::{Job, MAX_THREADS, Memory};
pub use request::{DispatchRequest, JobRequest, LoadedImage, Origin};
pub use run::{Maker, Run};
pub use verify_options::{VerifyOptions, first_unknown_flag};
pub use written::Written;
