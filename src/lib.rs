//! An instruction-level simulator for AMD's GCN GPUs (gfx6 to gfx9), with its own LLVM IR front end.

mod cli;
mod error;
mod examples;
mod files;
mod fuzz;
mod text;

#[doc(hidden)]
pub use cli::main as command_main;
pub use error::Error;
