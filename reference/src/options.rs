//! What the reference is asked to do.

use std::sync::{Arc, Mutex};

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{Flags, Target};
use gcnsim_isa::Result;
use gcnsim_launch::{FindingKind, Snippet};

use crate::probe::Probe;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Gives one possible result, and stops only where there is none.
    #[default]
    Run,
    /// Also finds races and all other undefined behaviour. Floats follow our own compiler's policy to the bit.
    Verify,
    /// The same, but whatever the IR leaves to a compiler is bounded or unspecified.
    VerifyForeign,
    /// Finds the faults of a program by the rules of the IR, and goes on after them where it can.
    CheckIr,
    /// The same by the rules of OpenCL C, for IR that no pass has touched.
    CheckSource,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    /// Where the compiler put LDS variables. Without it, their addresses and `groupstaticsize` are unspecified.
    pub layout: Option<Layout>,
    pub mode: Mode,
    /// What findings call the IR's file, for instructions that have no debug location.
    pub file: String,
    /// Fast-math flags that the compiler's options give every operation.
    pub float_flags: Flags,
    /// The compiler's options choose what becomes of denormals, in place of the IR.
    pub denormals_are_open: bool,
    /// Also holds the program to its promises about aliasing, which takes much longer.
    pub audits_aliasing: bool,
    /// The kinds of finding that a check leaves out, and that must then hide no other.
    pub ignored: Vec<FindingKind>,
    /// Only a barrier orders the lanes of a wavefront.
    pub strict_lanes: bool,
    /// Writes of one and the same value race too.
    pub strict_writes: bool,
    /// Runs the arithmetic of inline assembly, which has no meaning but the machine's.
    pub simulator: Option<fn(&mut Snippet) -> Result<()>>,
    pub probe: Option<Arc<Mutex<Probe>>>,
    /// Global variables that earlier launches have changed: the name, the first bytes, and the bytes now.
    pub changed_variables: Vec<(String, Vec<u8>, Vec<u8>)>,
}
