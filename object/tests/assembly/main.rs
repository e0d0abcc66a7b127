//! Instructions as words and as text, and whole assembly files.

mod files;
mod lines;
mod llvm;
mod properties;
