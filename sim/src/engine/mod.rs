//! Running a dispatch: the step function, the fast scheduler, and all that only saves time.
//!
//! A [`Device`](device::Device) is a loaded program, and a [`Launch`](launch::Launch) a dispatch of it that is ready to
//! start. Attached to its buffers, that gives the [`Machine`](machine::Machine) that every scheduler drives.

pub(crate) mod device;
mod executable;
mod fast_path;
mod fast_scheduler;
pub(crate) mod forced_replay;
pub(crate) mod launch;
pub(crate) mod lowest_fault;
pub(crate) mod machine;
mod replay;
pub(crate) mod residency;
pub(crate) mod snippet;
