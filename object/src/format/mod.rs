//! What a code object holds, and how each part of it is spelt in bytes.

pub(crate) mod bundle;
pub(crate) mod descriptor;
pub(crate) mod document;
pub(crate) mod elf;
pub(crate) mod hidden;
pub(crate) mod kernel;
pub(crate) mod lines;
pub(crate) mod metadata;
pub(crate) mod note;
pub(crate) mod register_scalar;
pub(crate) mod triple;
