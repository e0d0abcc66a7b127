//! What a dispatch gives back, on any engine.

use std::fmt;
use std::str::FromStr;

use gcnsim_isa::{Diagnostic, SourceLine};
use serde::{Serialize, Serializer};

macro_rules! finding_kinds {
    ($($variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum FindingKind {
            $($variant,)*
        }

        impl FindingKind {
            pub const ALL: &[FindingKind] = &[$(FindingKind::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(FindingKind::$variant => $name,)*
                }
            }
        }
    };
}

finding_kinds! {
    Mismatch "mismatch",
    CompilerError "compiler-error",
    UndefinedBehavior "undefined-behavior",
    MemoryFault "memory-fault",
    Trap "trap",
    StepLimit "step-limit",
    LdsRace "lds-race",
    GlobalRace "global-race",
    LdsUninitialized "lds-uninitialized",
    GlobalUninitialized "global-uninitialized",
    LdsOutOfBounds "lds-out-of-bounds",
    MissingWaitcnt "missing-waitcnt",
    Hazard "hazard",
    BarrierDivergence "barrier-divergence",
    UninitializedRegister "uninitialized-register",
    RegisterOutOfRange "register-out-of-range",
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for FindingKind {
    type Err = Diagnostic;

    fn from_str(name: &str) -> Result<Self, Diagnostic> {
        let known = FindingKind::ALL.iter().copied();
        known.clone().find(|kind| kind.name() == name).ok_or_else(|| {
            Diagnostic::new(format!("unknown kind of finding `{name}`")).suggest(name, known.map(FindingKind::name))
        })
    }
}

impl Serialize for FindingKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One of the places that a finding involves. A race has two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Site {
    /// What happened there, such as `read`, `write` or `load in flight`.
    pub role: String,
    /// An offset in the code object; none in the reference.
    pub pc: Option<u64>,
    /// The instruction, in assembly or IR.
    pub instruction: String,
    pub source: Option<SourceLine>,
    /// The workgroup's index in the grid.
    pub group: u32,
    pub wave: u32,
    /// How many instructions the wavefront had executed before, where that is known.
    pub step: Option<u64>,
    pub lane: Option<u32>,
    /// The LDS variable or buffer accessed, and the byte offset in it.
    pub variable: Option<String>,
    pub offset: Option<u64>,
}

/// A fault of the program, or of the compiler under test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    pub message: String,
    /// How often it happened.
    pub count: u64,
    /// Where it first happened; the instruction at fault comes first.
    pub sites: Vec<Site>,
}

impl Finding {
    pub fn new(kind: FindingKind, message: impl Into<String>, sites: Vec<Site>) -> Self {
        Finding { kind, message: message.into(), count: 1, sites }
    }

    pub fn pc(&self) -> Option<u64> {
        self.sites.first().and_then(|site| site.pc)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum RegisterValue {
    Scalar(u64),
    /// One value for each lane.
    Vector(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Export {
    /// As in assembly: `mrt0`, `pos0`, `param3`.
    pub target: String,
    pub exec: u64,
    /// 64 values for each channel that is on.
    pub values: [Option<Vec<u32>>; 4],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// None for the reference, which runs no machine code.
    pub wave_instructions: Option<u64>,
    pub findings: Vec<Finding>,
    /// The registers that [`Dispatch::dumps`](crate::Dispatch::dumps) names.
    pub registers: Vec<(String, RegisterValue)>,
    /// The exports of the first wavefront.
    pub exports: Vec<Export>,
    pub printed: String,
}

impl Outcome {
    /// Adds what the kernel has printed. The message of a failed assertion goes to the trap that follows it.
    pub fn add_printed(&mut self, mut text: String) {
        if let Some(trap) = self.findings.iter_mut().find(|finding| finding.kind == FindingKind::Trap)
            && let Some(failure) = crate::services::take_assertion(&mut text)
        {
            trap.message = failure;
        }
        self.printed += &text;
    }
}
