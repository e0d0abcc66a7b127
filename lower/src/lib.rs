//! The compiler from LLVM IR to GCN. `pipeline` lists its passes; the other modules are in the order in which they run,
//! and each uses only those above it.
//!
//! Internal to `gcnsim`: this API may change in any release.

mod utils;

mod prepare;

mod lds;

mod legalise;
mod optimise;

mod mir;

mod select;

mod regalloc;

mod finish;

mod pipeline;

mod driver;
#[cfg(test)]
mod tests;

pub use driver::{
    CompileError, Compiled, Instrumentation, compile, compile_instrumented, compile_verified, entry_points,
    run_through_lds_layout,
};
pub use lds::Strategy;
pub use pipeline::{PASSES, Pass};
pub use prepare::prune::retain_entry_points;
