//! One instruction to and from LLVM's assembly syntax.

use crate::{Diagnostic, Instruction, Processor, Result, Span};

/// Gives the value of the integer expression at a span of the line, or `None` if only layout or the loader knows it.
pub type Evaluate<'a> = &'a mut dyn FnMut(Span) -> Result<Option<i64>>;

/// An expression whose value was not known, and that stands as 0 in the instruction: in its branch offset if it is a
/// branch, else in its literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unresolved {
    pub span: Span,
}

/// Parses one instruction, without label or comment, whose expressions are plain numbers.
pub fn parse(cpu: Processor, line: &str) -> Result<Instruction> {
    parse_with(cpu, line, &mut |_| Ok(None)).map(|(instruction, _)| instruction)
}

/// Parses one instruction that can be encoded. Spans, of expressions and errors, are offsets in `line`.
pub fn parse_with(_cpu: Processor, _line: &str, _evaluate: Evaluate) -> Result<(Instruction, Option<Unresolved>)> {
    Err(Diagnostic::new("parsing is not implemented yet"))
}

impl Instruction {
    pub fn display(&self, cpu: Processor) -> impl std::fmt::Display {
        self.op.mnemonic(cpu)
    }

    /// The text with `symbol` in place of the branch offset or the literal.
    pub fn display_with(&self, cpu: Processor, symbol: &str) -> impl std::fmt::Display {
        format!("{} {symbol}", self.op.mnemonic(cpu))
    }
}

impl Instruction {
    pub(crate) fn suffix(&self, _cpu: Processor) -> &'static str {
        ""
    }
}

impl std::fmt::Display for crate::Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}
