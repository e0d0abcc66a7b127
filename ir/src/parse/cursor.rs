//! Moving over the tokens.

use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Result, Span};

use super::lexer::{Kind, Token, unescape_text};
use super::{MAX_NESTING, Parser};
use crate::Origin;

impl<'t> Parser<'t> {
    pub(super) fn token_at(&self, position: usize) -> Token {
        self.tokens[position.min(self.tokens.len() - 1)]
    }

    pub(super) fn text_at(&self, position: usize) -> &'t str {
        &self.text[self.token_at(position).span.range()]
    }

    pub(super) fn kind(&self) -> Kind {
        self.token_at(self.position).kind
    }

    pub(super) fn peek(&self) -> &'t str {
        self.text_at(self.position)
    }

    pub(super) fn peek_second(&self) -> &'t str {
        self.text_at(self.position + 1)
    }

    pub(super) fn advance(&mut self) -> &'t str {
        self.position += 1;
        self.text_at(self.position - 1)
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.position += usize::from(found);
        found
    }

    /// Takes the next token if `read` makes something of it.
    pub(super) fn eat_with<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.position += 1)
    }

    pub(super) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub(super) fn expect_with<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        self.eat_with(read).ok_or_else(|| self.expected(what))
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<&'t str> {
        if self.kind() == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub(super) fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.expect_with(what, |text| text.parse().ok())
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.expect_kind(Kind::String, "a string").map(unescape_text)
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            _ => format!("`{}`", self.peek().chars().take_while(|c| !c.is_control()).take(40).collect::<String>()),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    /// An error at the next token.
    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.token_at(self.position).span, message)
    }

    /// From the token at `start` to the last one taken.
    pub(super) fn span_from(&self, start: usize) -> Span {
        let last = self.position.saturating_sub(1).max(start);
        Span { start: self.token_at(start).span.start, end: self.token_at(last).span.end }
    }

    pub(super) fn error_from(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.span_from(start), message)
    }

    pub(super) fn origin_from(&self, start: usize) -> Origin {
        Origin { span: self.span_from(start), line: self.token_at(start).line, source: None, point: None }
    }

    /// Items separated by commas, up to and including `close`.
    pub(super) fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let result = inner(self)?;
        self.expect(")")?;
        Ok(result)
    }

    /// Skips one token, or a bracket with all that it holds.
    pub(super) fn skip_tree(&mut self) -> Result<()> {
        let start = self.token_at(self.position).span;
        let mut depth = 0usize;
        loop {
            match self.kind() {
                Kind::Open => depth += 1,
                Kind::Close => depth = depth.saturating_sub(1),
                Kind::End if depth > 0 => return Err(Diagnostic::at(start, "this bracket is never closed")),
                Kind::End => return Err(self.expected("more")),
                _ => {}
            }
            self.position += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Skips `(...)`, if that comes next.
    pub(super) fn skip_arguments(&mut self) -> Result<()> {
        if self.peek() == "(" { self.skip_tree() } else { Ok(()) }
    }

    /// Every recursion of the parser goes through here.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("nesting exceeds limit {MAX_NESTING}, or a definition contains itself")));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Reads something elsewhere in the text, and comes back.
    pub(super) fn detour<T>(&mut self, position: usize, inner: impl FnOnce(&mut Self) -> T) -> T {
        let back = std::mem::replace(&mut self.position, position);
        let result = inner(self);
        self.position = back;
        result
    }
}
