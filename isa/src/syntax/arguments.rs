//! Reads what stands between an instruction's commas, before it is known which operand each one is.

use std::ops::Range;

use super::{Cursor, Expression, Reader, constants::Number};
use crate::{Diagnostic, Immediate, Operand, Processor, Register, RegisterFile, Result, Special};

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// A register or the like, or `off`.
    Operand(Operand),
    Number(Number),
    /// An expression that has no value yet.
    Later(Expression),
}

#[derive(Clone, Debug)]
pub(super) struct Argument {
    pub value: Value,
    pub place: Range<usize>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    /// `lit(..)`: a literal even where an inline constant would do.
    pub lit: bool,
}

impl Argument {
    pub fn plain(value: Value, place: Range<usize>) -> Argument {
        Argument { value, place, neg: false, abs: false, sext: false, lit: false }
    }
}

fn special(word: &str) -> Option<Special> {
    let word = word.strip_prefix("src_").unwrap_or(word);
    Special::ALL.into_iter().find(|special| &special.name()["src_".len()..] == word)
}

/// The file of a word such as `v7`, or of `v` before a bracket, and the digits.
fn numbered<'a>(cursor: &Cursor<'a>) -> Option<(RegisterFile, &'a str)> {
    let mut ahead = *cursor;
    let word = ahead.word();
    let (prefix, digits) = word.split_at(word.trim_end_matches(|last: char| last.is_ascii_digit()).len());
    let file = RegisterFile::numbered(prefix)?;
    (!digits.is_empty() || ahead.sees("[")).then_some((file, digits))
}

fn sees_register(cursor: &Cursor) -> bool {
    let word = cursor.peek_word();
    numbered(cursor).is_some() || special(word).is_some() || Register::named(word).is_some()
}

impl Reader<'_, '_> {
    pub(super) fn argument(&mut self, cpu: Processor, kind: Immediate) -> Result<Argument> {
        let start = self.at();
        if let Some(imm) = self.named_immediate(cpu, kind)? {
            return Ok(Argument::plain(Value::Number(Number::Integer(imm.into())), self.since(start)));
        }
        if kind == Immediate::Branch && self.peek_word().len() == self.rest().trim_end().len() {
            // A label may have a register's name.
            return Ok(Argument::plain(self.number(false)?, self.since(start)));
        }
        let mut ahead = *self.cursor;
        let has_minus = ahead.eat("-")
            && (sees_register(&ahead) || ahead.sees("|") || ahead.eat_call("abs") || ahead.eat_call("sext"))
            && self.eat("-");
        let [neg, abs] = ["neg", "abs"].map(|name| self.eat_call(name));
        let has_bars = !abs && self.eat("|");
        let [sext, lit] = ["sext", "lit"].map(|name| self.eat_call(name));
        let value = match self.register()? {
            Some(operand) if !lit => Value::Operand(operand),
            Some(_) => return Err(Diagnostic::at(self.since(start), "`lit` takes a number")),
            None if self.eat_word("off") => Value::Operand(Operand::None),
            None => self.number(has_bars && !sext && !lit)?,
        };
        for (is_open, closing) in [(lit, ")"), (sext, ")"), (has_bars, "|"), (abs, ")"), (neg, ")")] {
            if is_open {
                self.expect(closing)?;
            }
        }
        Ok(Argument { value, place: self.since(start), neg: neg || has_minus, abs: abs || has_bars, sext, lit })
    }

    fn number(&mut self, is_between_bars: bool) -> Result<Value> {
        if let Some(value) = self.float() {
            return Ok(Value::Number(Number::Float(value)));
        }
        let start = self.at();
        let expression = if is_between_bars { self.primary_expression() } else { self.expression() }?;
        let value = self.scope.operand(&expression).map_err(|error| error.or_at(self.since(start)))?;
        Ok(value.map_or(Value::Later(expression), |value| Value::Number(Number::Integer(value))))
    }

    /// A register, a list of them in brackets, or a special value, if one comes next.
    fn register(&mut self) -> Result<Option<Operand>> {
        let start = self.at();
        let mut ahead = *self.cursor;
        if let Some(special) = special(self.peek_word()) {
            self.word();
            return Ok(Some(special.into()));
        }
        if !(ahead.eat("[") && sees_register(&ahead) && self.eat("[")) {
            return Ok(self.one_register()?.map(Operand::Register));
        }
        let mut all = self.one_register()?.ok_or_else(|| self.expected("a register"))?;
        while self.eat(",") {
            if self.one_register()? != Some(all.dword(all.count)) || all.count == u8::MAX {
                return Err(Diagnostic::at(self.since(start), "the registers of a list follow one another"));
            }
            all.count += 1;
        }
        self.expect("]").map(|()| Some(all.into()))
    }

    fn one_register(&mut self) -> Result<Option<Register>> {
        let start = self.at();
        let Some((file, digits)) = numbered(self) else {
            return Ok(Register::named(self.peek_word()).inspect(|_| _ = self.word()));
        };
        self.word();
        let (first, last) = if digits.is_empty() {
            self.expect("[")?;
            let first = self.integer()?;
            let last = if self.eat(":") { self.integer()? } else { first };
            self.expect("]").map(|()| (first, last))?
        } else {
            digits.parse().map_or((i64::MAX, i64::MAX), |number| (number, number))
        };
        Register::spanning(file, first, last).map(Some).map_err(|error| error.or_at(self.since(start)))
    }
}
