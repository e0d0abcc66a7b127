//! The reference interpreter: what the IR means, worked out with none of the compiler's passes and none of the
//! simulator's arithmetic.
//!
//! A function is first translated into steps on scalars. A wavefront then takes each step for all its lanes at once,
//! and lanes that part ways meet again at the earliest block. Beside its bits every scalar carries what the IR leaves
//! open about them, and every pointer the variable that it came from.

mod arithmetic;
mod audit;
mod bounds;
mod contract;
mod execute;
mod findings;
mod image;
mod interpreter;
mod launch;
mod lds;
mod mark;
mod memory;
mod options;
mod probe;
mod races;
mod reach;
mod report;
mod results;
mod routine;
mod schedule;
mod services;
mod slot;
#[cfg(test)]
mod tests;
mod translate;
mod value;

pub use self::bounds::Bounds;
pub use self::interpreter::Interpreter;
pub use self::mark::ByteState;
pub use self::options::{Mode, Options};
pub use self::probe::Probe;
pub use self::report::{Inconclusive, Output, Sink};
pub use self::results::{Region, Variable};
