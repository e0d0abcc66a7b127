//! The one error type: a stage's [`Diagnostic`], joined with the file that it is about.

use std::fmt;
use std::sync::Arc;

use gcnsim_isa::{Diagnostic, Hint, Span, plain_lines};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The input or the call is unusable, or needs something that is not implemented.
///
/// What a running kernel does wrong is no error: it is a [`Finding`](crate::Finding).
#[derive(Clone)]
pub struct Error(Box<(Diagnostic, Option<Source>)>);

/// A named input. Its text is empty where it is binary.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Self {
        Source { name: name.into(), text: text.into() }
    }

    pub fn from_utf8(name: &str, bytes: &[u8]) -> Result<Self> {
        match str::from_utf8(bytes) {
            Ok(text) => Ok(Source::new(name, &plain_lines(text))),
            Err(error) => {
                let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                Err(Error::new(format!("{name}:{line}: this is not UTF-8 text")).help("save the file as UTF-8"))
            }
        }
    }

    /// The error for a diagnostic about this input.
    pub fn blame(&self, diagnostic: Diagnostic) -> Error {
        Error(Box::new((diagnostic, Some(self.clone()))))
    }

    /// The span, cut to the text and widened to whole characters.
    pub fn range(&self, span: Span) -> std::ops::Range<usize> {
        let start = self.text.floor_char_boundary(span.start as usize);
        start..self.text.ceil_char_boundary(span.end as usize).max(start)
    }
}

impl Error {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::new(message).into()
    }

    /// Adds a line of advice.
    #[doc(hidden)]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        let earlier = self.0.0.help.take().map(|earlier| earlier + "\n");
        self.0.0.help = Some(earlier.unwrap_or_default() + &help.into());
        self
    }

    /// Whether it blames a program or another input, and not the call or a tool.
    #[doc(hidden)]
    pub fn is_about_an_input(&self) -> bool {
        self.0.1.is_some()
    }

    /// The file, line and column, as far as they are known.
    fn place(&self) -> Option<String> {
        let (diagnostic, source) = &*self.0;
        let source = source.as_ref()?;
        let Some(span) = diagnostic.span.filter(|_| !source.text.is_empty()) else {
            return Some(source.name.to_string());
        };
        let before = &source.text[..source.range(span).start];
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Some(format!("{}:{}:{column}", source.name, before.split('\n').count()))
    }

    /// For a front end that shows the offending line, and words the hint itself.
    #[doc(hidden)]
    pub fn parts(&self) -> (&Diagnostic, Option<&Source>) {
        (&self.0.0, self.0.1.as_ref())
    }
}

fn wording(hint: Hint) -> &'static str {
    match hint {
        Hint::NameProcessor => "name a processor",
        Hint::LeaveProcessorOut => "name no processor",
        Hint::NameKernel => "name one",
        Hint::UseBareTriple => "use the triple `amdgcn--`",
        Hint::GiveAlignment => "give it with `Launch::aligned_values`",
        Hint::GiveAttribute => "give its three parameters in a launch file's `attributes`",
        Hint::SetRegisters => "make it a kernel, with a descriptor",
    }
}

impl From<Diagnostic> for Error {
    #[doc(hidden)]
    fn from(diagnostic: Diagnostic) -> Self {
        Error(Box::new((diagnostic, None)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.0.0.message)?;
        let mut advice = self.0.0.help.as_deref().into_iter().chain(self.0.0.hint.map(wording));
        advice.try_for_each(|advice| write!(f, " ({advice})"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_file_line_and_column() {
        let error = Source::new("k.ll", "one\r\nzwölf x\n").blame(Diagnostic::at(12..13, "bad"));
        assert_eq!(error.to_string(), "k.ll:2:7: bad");
    }

    #[test]
    fn a_hint_names_no_flag() {
        let error = Error::from(Diagnostic::new("bad").hint(Hint::NameProcessor));
        assert_eq!(error.to_string(), "bad (name a processor)");
    }

    #[test]
    fn text_that_is_not_utf8_names_its_line() {
        let error = Source::from_utf8("k.s", b"a\n; caf\xe9\n").unwrap_err();
        assert!(error.to_string().starts_with("k.s:2: this is not UTF-8"));
    }
}
