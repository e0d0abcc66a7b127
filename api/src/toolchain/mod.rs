//! The outside tools that some inputs need: `clang`, `llc` and `llvm-dis`. Nothing else in gcnsim starts a process.

mod builtins;
mod clang;
mod device_libraries;
mod hip;
mod image_builtins;
mod llc;
mod mend;
mod options;
mod tool;

pub use clang::{CompiledSource, Preprocessed, TranslationUnit};
pub use llc::{Llc, LlcResult};
pub use options::{BuildOption, ClangOptions, OPTIMIZATION_LEVELS};
pub use tool::{Tool, disassemble_bitcode};
