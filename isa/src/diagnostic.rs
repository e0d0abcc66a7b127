//! The error of every stage: a cause, and where the input is text, the place in it.
//!
//! A [`Diagnostic`] means that the input or the call is unusable. What a running program does wrong is a
//! finding instead.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// A range of bytes in the text that a stage was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { start: narrow(range.start), end: narrow(range.end) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    /// What the user can do about it.
    pub help: Option<String>,
    pub hint: Option<Hint>,
}

/// Advice about the call. Each front end words it, as only that knows how its calls are spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    NameProcessor,
    LeaveProcessorOut,
    NameKernel,
    UseBareTriple,
    GiveAlignment,
    SetRegisters,
    GiveAttribute,
}

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), span: None, help: None, hint: None }
    }

    pub fn at(span: impl Into<Span>, message: impl Into<String>) -> Self {
        Diagnostic::new(message).or_at(span)
    }

    /// Gives the error a place, unless it has one already.
    #[must_use]
    pub fn or_at(mut self, span: impl Into<Span>) -> Self {
        self.span.get_or_insert(span.into());
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn hint(mut self, hint: Hint) -> Self {
        self.hint = Some(hint);
        self
    }

    /// Offers the name among `known` that `typed` most resembles, if any does.
    #[must_use]
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        // Comparing takes quadratic time, and nobody types more.
        const MAX_TYPED_BYTES: usize = 1024;
        if typed.len() > MAX_TYPED_BYTES {
            return self;
        }
        let scored = known.into_iter().map(|name| (strsim::jaro_winkler(typed, name), name));
        match scored.filter(|(score, _)| *score > 0.8).min_by(|a, b| b.0.total_cmp(&a.0)) {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
