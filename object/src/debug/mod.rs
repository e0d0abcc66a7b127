//! The source's scopes, variables and types, and where each variable is at each instruction.
//!
//! LLVM's code has them as DWARF. Our compiler hands them over beside its code object.

mod dwarf;
mod locations;
mod types;

use std::ops::Range;

use gcnsim_isa::{Register, SourceLine};

pub(crate) use self::dwarf::Sections;
pub use self::types::{Member, PointerSpace, RawKind, RawType, Type, TypeKind, Types};
use crate::demangle;

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    pub types: Types,
    /// A parent comes before its children.
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    /// Why some of it is missing.
    pub damage: Option<String>,
}

/// A block or a function, once for each place where it has been inlined.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub parent: Option<usize>,
    pub function: Option<String>,
    /// Of an inlined function.
    pub call: Option<SourceLine>,
    pub pcs: Vec<Range<u64>>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// None outside any function.
    pub scope: Option<usize>,
    pub ty: usize,
    pub line: u32,
    /// The arguments sort by it.
    pub argument: Option<u32>,
    /// It may be in LDS or global memory, where only its name finds it.
    pub may_be_static: bool,
    pub locations: Vec<(Range<u64>, Vec<Piece>)>,
}

/// Some of a variable's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub offset: u32,
    pub bytes: u32,
    pub home: Home,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// One dword, plus a number.
    Register(Register, i64),
    Constant(u64),
    /// In private memory, from where a register says that the frame starts, or else from 0.
    Frame(Option<Register>, i64),
}

/// One function of a backtrace, and the scopes in it, the innermost first.
pub struct Frame<'a> {
    pub function: &'a str,
    pub scopes: Vec<usize>,
    /// The line that it has called the function before it from.
    pub line: Option<&'a SourceLine>,
}

impl DebugInfo {
    /// The function at `pc`, then those that it is inlined in.
    pub fn frames(&self, pc: u64) -> Vec<Frame<'_>> {
        let innermost = self.scopes.iter().rposition(|scope| scope.pcs.iter().any(|range| range.contains(&pc)));
        let mut frames = Vec::new();
        let mut scopes = Vec::new();
        let mut line = None;
        for index in std::iter::successors(innermost, |&index| self.scopes[index].parent) {
            scopes.push(index);
            if let Scope { function: Some(function), call, .. } = &self.scopes[index] {
                frames.push(Frame { function, scopes: std::mem::take(&mut scopes), line });
                line = call.as_ref();
            }
        }
        frames
    }
}

impl Variable {
    pub fn pieces_at(&self, pc: u64) -> &[Piece] {
        self.locations.iter().find(|(pcs, _)| pcs.contains(&pc)).map_or(&[], |(_, pieces)| pieces)
    }
}

/// What the source calls a variable in LDS or global memory. clang puts its function's name first, and may number it.
pub fn source_name(symbol: &str) -> String {
    let name = demangle(symbol);
    let is_name = |part: &&str| part.starts_with(|first: char| !first.is_ascii_digit());
    name.rsplit(['.', ':']).find(is_name).unwrap_or(&name).into()
}
