//! AMDGPU code objects: their formats, and how they are loaded, assembled, written and listed.
//!
//! Internal to `gcnsim`: this API may change in any release.

pub mod address_map;
mod assemble;
pub mod debug;
mod format;
mod listing;
mod load;
mod write;

pub use assemble::{Assembled, AssemblyOptions, Defsym, assemble, assemble_file, assembly_processor};
pub use format::bundle::{Bundle, code_objects, is_bundle};
pub use format::descriptor::*;
pub use format::elf::SCRATCH_RSRC_SYMBOLS;
pub use format::hidden::*;
pub use format::kernel::*;
pub use format::register_scalar::{RegisterScalar, Widening};
pub use format::triple::*;
pub use listing::ListedInstruction;
pub use load::*;
pub use write::*;
