//! What the machine holds, how it faults, and what an observer sees of it. Nothing here executes an instruction.

pub(crate) mod environment;
pub(crate) mod fault;
pub(crate) mod global_share;
pub(crate) mod junk;
pub(crate) mod memory;
pub(crate) mod numbering;
pub(crate) mod observer;
pub(crate) mod program;
pub(crate) mod services;
pub(crate) mod wave;
pub(crate) mod workgroup;
