//! Reads the words, numbers and strings of one statement. Spaces between them never matter.

use std::ops::Range;

use crate::{Diagnostic, Result};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a str,
    /// Never at a space.
    at: usize,
    /// Where the last thing that was read ends.
    end: usize,
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        let mut cursor = Cursor { text, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn at(&self) -> usize {
        self.at
    }

    /// The place of all that was read from `start` on.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest().split_at(bytes);
        self.end = self.at + bytes;
        self.at = self.text.len() - rest.trim_ascii_start().len();
        taken
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.advance(self.rest().trim_ascii_end().len())
    }

    pub fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.sees(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// The name or number that comes next; empty if something else does.
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !is_word_character(byte.into())).unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        self.advance(self.peek_word().len())
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Reads `name(`, or nothing.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat_word(name) && ahead.eat("(");
        if found {
            *self = ahead;
        }
        found
    }

    /// Reads one of `names` if it comes next, and gives its place among them.
    pub fn eat_one_of(&mut self, names: &[&str]) -> Option<usize> {
        names.iter().position(|name| !name.is_empty() && self.eat_word(name))
    }

    pub fn one_of(&mut self, names: &[&str]) -> Result<usize> {
        self.eat_one_of(names).ok_or_else(|| self.expected(&format!("one of {}", names.join(", "))))
    }

    /// A number with a point or an exponent, and its sign, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let mut ahead = *self;
        let sign = if ahead.eat("-") { -1.0 } else { 1.0 };
        let rest = ahead.rest();
        let word = ahead.peek_word();
        if !word.starts_with(|first: char| first.is_ascii_digit() || first == '.') || !word.contains(['.', 'e', 'E']) {
            return None;
        }
        let exponent = if word.ends_with(['e', 'E']) { rest[word.len()..].strip_prefix(['+', '-']) } else { None };
        let length =
            word.len() + exponent.map_or(0, |digits| 1 + digits.bytes().take_while(u8::is_ascii_digit).count());
        let value: f64 = ahead.advance(length).parse().ok()?;
        *self = ahead;
        Some(sign * value)
    }

    /// A string in double quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let Some(mut rest) = self.rest().as_bytes().strip_prefix(b"\"") else {
            return Err(self.expected("a string in double quotes"));
        };
        let place = self.at..self.text.len();
        let mut bytes = Vec::new();
        loop {
            let (byte, after) = match rest {
                [] | [b'\\'] => return Err(Diagnostic::at(place, "the string has no closing quote")),
                [b'"', after @ ..] => {
                    self.advance(self.rest().len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', escape @ ..] => {
                    unescape(escape).ok_or_else(|| Diagnostic::at(place.clone(), "unknown escape"))?
                }
                [byte, after @ ..] => (*byte, after),
            };
            bytes.push(byte);
            rest = after;
        }
    }

    /// A symbol's name, bare or in quotes.
    pub fn name(&mut self) -> Result<String> {
        let start = self.at;
        if self.sees("\"") {
            return String::from_utf8(self.string()?)
                .map_err(|_| Diagnostic::at(self.since(start), "the name is not UTF-8"));
        }
        if self.peek_word().starts_with(|first: char| !first.is_ascii_digit()) {
            return Ok(self.word().into());
        }
        Err(self.expected("a name"))
    }

    /// A character in single quotes, if one comes next.
    pub fn character(&mut self) -> Option<u8> {
        let (byte, after) = match self.rest().as_bytes() {
            [b'\'', b'\\', escape @ ..] => unescape(escape)?,
            [b'\'', byte, after @ ..] => (*byte, after),
            _ => return None,
        };
        self.advance(self.rest().len() - after.strip_prefix(b"'")?.len());
        Some(byte)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let Some(first) = self.rest().chars().next() else {
            return Diagnostic::at(self.end..self.end, format!("expected {what}, but the line ends"));
        };
        let found = &self.rest()[..self.peek_word().len().max(first.len_utf8())];
        Diagnostic::at(self.at..self.at + found.len(), format!("expected {what}, found `{}`", found.escape_debug()))
    }
}

/// The byte that the text after a backslash stands for, and what follows it.
fn unescape(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, radix, most) = match text {
        [b'x' | b'X', digits @ ..] => (digits, 16, usize::MAX),
        [b'0'..=b'7', ..] => (text, 8, 3),
        [letter, after @ ..] => {
            return Some((b"\x08\x0c\n\r\t\"'\\"[b"bfnrt\"'\\".iter().position(|known| known == letter)?], after));
        }
        [] => return None,
    };
    let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
    let (count, value) = values.fold((0, 0u32), |(count, value), digit| (count + 1, value.wrapping_mul(radix) | digit));
    (count > 0).then(|| (value as u8, &digits[count..]))
}
