//! A compiler's output before it has addresses: functions, their instructions and data.
//!
//! It has two forms, an ELF code object and assembly text, and assembling the text gives the same code bytes.

use crate::{Diagnostic, Instruction, Kernel, Os, Processor, Result};

/// The undefined symbols whose values are the first two words of the scratch descriptor.
pub const SCRATCH_RSRC_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

#[derive(Clone, Debug)]
pub struct Unit {
    pub processor: Processor,
    pub os: Os,
    /// The code object version, 4 to 6, which under HSA picks the layout of the hidden arguments.
    pub version: u8,
    /// The source files that [`Item::Line`] counts from 0.
    pub files: Vec<String>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// Makes it an entry point. Its `name`, `entry`, `end` and `hidden` are not read. The usual block of hidden
    /// arguments follows the explicit ones, where `descriptor.kernarg_bytes` has room for it.
    pub entry: Option<Kernel>,
    pub body: Vec<Item>,
}

/// A place in a function. Numbers need be unique only within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub enum Item {
    Label(Label),
    Instruction(Instruction),
    /// `s_branch` or `s_cbranch_*`, whose own offset is not read.
    Branch(Instruction, Label),
    /// An instruction with a 32-bit literal, whose own value is not read.
    Relocated(Instruction, Reference),
    /// The source of the instructions that follow; line 0 for none.
    Line {
        file: u32,
        line: u32,
    },
    Comment(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A function, a variable or one of [`SCRATCH_RSRC_SYMBOLS`].
    Symbol(String),
    Label(Label),
}

/// Half of the address `target + addend`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub target: Target,
    pub part: Part,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Low,
    High,
    /// Less the address of the literal itself: after `s_getpc_b64`, the addends are 4 and 12, as in LLVM's code.
    RelativeLow,
    RelativeHigh,
}

/// A global variable or constant.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: String,
    pub align: u32,
    pub writable: bool,
    pub size: u64,
    /// The start of its value; the rest is zeros.
    pub bytes: Vec<u8>,
    pub pointers: Vec<Pointer>,
}

/// The 64-bit address `symbol + addend`, at `offset` in a variable.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub offset: u64,
    pub symbol: String,
    pub addend: i64,
}

impl Unit {
    pub fn new(processor: Processor, os: Os) -> Self {
        Unit { processor, os, version: 5, files: Vec::new(), functions: Vec::new(), variables: Vec::new() }
    }

    /// A relocatable ELF code object. It fails on an instruction that cannot be encoded or a branch out of reach.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        Err(Diagnostic::new("writing code objects is not implemented yet"))
    }

    pub fn to_text(&self) -> Result<String> {
        Err(Diagnostic::new("writing assembly is not implemented yet"))
    }
}
