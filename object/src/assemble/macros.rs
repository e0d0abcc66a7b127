//! Macros, repetitions and included files: the directives that make more lines.

use std::rc::Rc;

use gcnsim_isa::syntax::{Cursor, is_word_character};
use gcnsim_isa::{Diagnostic, Result};
use rustc_hash::FxHashMap;

use super::source::{Line, quoted_length};
use super::{Assembler, name_before, past_limit};

const REPETITIONS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];
const MAX_PARAMETERS: usize = 256;

#[derive(Default)]
pub(super) struct Macros {
    /// Each with the number of its calls so far.
    defined: FxHashMap<String, (Rc<Macro>, usize)>,
    calls: usize,
    /// After `.altmacro`, a parameter needs no backslash, `%` works out an argument and `<>` quotes one.
    is_alternate: bool,
}

struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Line>,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

impl Assembler {
    pub(super) fn macro_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".macro" => self.define_macro(cursor)?,
            ".purgem" => {
                let name = cursor.name()?;
                let missing = || Diagnostic::new(format!("there is no macro `{}`", name.escape_debug()));
                self.macros.defined.remove(&name).ok_or_else(missing)?;
            }
            ".exitm" => {
                let open = self.source.leave_expansion();
                self.conditions.truncate(open.ok_or_else(|| Diagnostic::new("`.exitm` is outside any macro"))?);
            }
            ".altmacro" | ".noaltmacro" => self.macros.is_alternate = name == ".altmacro",
            ".rept" | ".rep" => {
                let count = self.reader(cursor).integer_in(0..=i64::MAX, "the count")?;
                self.repeat("", (0..count as usize).map(|_| ""))?;
            }
            ".irp" | ".irpc" => {
                let parameter = cursor.name()?;
                let mut values = Vec::new();
                cursor.eat(",");
                while !cursor.is_done() {
                    let value = self.macro_argument(cursor)?;
                    self.source.charge(if name == ".irpc" { value.len() + 1 } else { 1 }, 0)?;
                    values.push(value);
                    cursor.eat(",");
                }
                if name == ".irpc" {
                    values = values.concat().chars().map(String::from).collect();
                }
                self.repeat(&parameter, values.iter().map(String::as_str))?;
            }
            ".include" => self.source.include(&cursor.name()?)?,
            ".end" => self.source.stop(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn define_macro(&mut self, cursor: &mut Cursor) -> Result<()> {
        let name = cursor.name()?;
        let mut parameters = Vec::<Parameter>::new();
        cursor.eat(",");
        while !cursor.is_done() {
            let start = cursor.at();
            let name = cursor.name()?;
            if parameters.iter().any(|earlier| earlier.name == name || earlier.takes_rest) {
                return Err(Diagnostic::at(cursor.since(start), "parameters differ, and none follows a `vararg`"));
            }
            if parameters.len() == MAX_PARAMETERS {
                return Err(past_limit("the number of parameters", MAX_PARAMETERS));
            }
            let quality = cursor.eat(":").then(|| cursor.one_of(&["req", "vararg"])).transpose()?;
            let default = if cursor.eat("=") { self.macro_argument(cursor)? } else { String::new() };
            parameters.push(Parameter {
                name,
                default,
                is_required: quality == Some(0),
                takes_rest: quality == Some(1),
            });
            cursor.eat(",");
        }
        let body = self.source.body(&[".macro"], &[".endm", ".endmacro"])?;
        match self.macros.defined.insert(name.clone(), (Rc::new(Macro { parameters, body }), 0)) {
            Some(_) => Err(Diagnostic::new(format!("the macro `{}` is defined already", name.escape_debug()))),
            None => Ok(()),
        }
    }

    fn repeat<'a>(&mut self, parameter: &str, values: impl ExactSizeIterator<Item = &'a str>) -> Result<()> {
        let body = self.source.body(&REPETITIONS, &[".endr"])?;
        let mut lines = Vec::new();
        self.source.charge(values.len().saturating_mul(body.len()), 0)?;
        for (round, value) in values.enumerate().take_while(|_| !body.is_empty()) {
            self.expand(&body, &[(parameter, value)], round, &mut lines)?;
        }
        self.source.enter(lines, false, Some(self.conditions.len()))
    }

    /// Expands the macro that the statement names, if it names one.
    pub(super) fn call_macro(&mut self, cursor: &mut Cursor) -> Result<bool> {
        let Some((called, calls)) = self.macros.defined.get_mut(cursor.peek_word()) else { return Ok(false) };
        let called = called.clone();
        let round = *calls;
        let name = cursor.word();
        *calls += 1;
        let parameters = &called.parameters;
        let mut next = 0;
        let mut values = vec![String::new(); parameters.len()];
        while !cursor.is_done() {
            let start = cursor.at();
            let mut ahead = *cursor;
            if let Some(keyword) = name_before(&mut ahead, "=")
                && !ahead.sees("=")
            {
                *cursor = ahead;
                let missing = format!("`{name}` has no parameter `{}`", keyword.escape_debug());
                let place = parameters.iter().position(|parameter| parameter.name == keyword);
                next = place.ok_or_else(|| Diagnostic::at(cursor.since(start), missing))?;
            }
            let Some(parameter) = parameters.get(next) else {
                cursor.take_rest();
                return Err(Diagnostic::at(cursor.since(start), format!("`{name}` takes {} arguments", values.len())));
            };
            values[next] = if parameter.takes_rest { cursor.take_rest().into() } else { self.macro_argument(cursor)? };
            next += 1;
            cursor.eat(",");
        }
        let mut bindings = Vec::new();
        for (parameter, value) in parameters.iter().zip(&values) {
            if parameter.is_required && value.is_empty() {
                return Err(Diagnostic::new(format!("`{name}` needs a value for `{}`", parameter.name.escape_debug())));
            }
            bindings.push((&parameter.name[..], if value.is_empty() { &parameter.default[..] } else { value }));
        }
        let mut lines = Vec::new();
        self.source.charge(called.body.len(), parameters.len())?;
        self.expand(&called.body, &bindings, round, &mut lines)?;
        self.macros.calls += 1;
        self.source.enter(lines, true, Some(self.conditions.len())).map(|()| true)
    }

    /// An argument ends at a comma or a space, but not inside brackets or beside an operator.
    fn macro_argument(&mut self, cursor: &mut Cursor) -> Result<String> {
        if self.macros.is_alternate && cursor.eat("%") {
            return self.reader(cursor).integer().map(|value| value.to_string());
        }
        let rest = cursor.rest();
        if self.macros.is_alternate && cursor.sees("<") {
            let end = rest.find('>').ok_or_else(|| cursor.expected("an argument that ends with `>`"))?;
            return Ok(cursor.advance(end + 1)[1..end].into());
        }
        let is_operator = |character: char| "+-*/%&|^~!<>=".contains(character);
        let mut value = String::new();
        let mut depth = 0;
        while let Some(first) = cursor.rest().chars().next().filter(|&first| first != ',' || depth > 0) {
            let follows_space = !value.is_empty() && cursor.since(0).end < cursor.at();
            if follows_space && depth == 0 && !is_operator(first) && !value.ends_with(is_operator) {
                break;
            }
            if first == '"' {
                let length = quoted_length(cursor.rest()).ok_or_else(|| cursor.expected("a string with an end"))?;
                value += &cursor.advance(length)[1..length - 1];
                continue;
            }
            depth += i32::from("([".contains(first)) - i32::from(")]".contains(first) && depth > 0);
            value.extend(follows_space.then_some(' '));
            value += cursor.advance(first.len_utf8());
        }
        Ok(value)
    }

    fn expand(&mut self, body: &[Line], bindings: &[(&str, &str)], round: usize, out: &mut Vec<Line>) -> Result<()> {
        for line in body {
            self.source.charge(0, line.text.len())?;
            if !line.text.contains('\\') && !self.macros.is_alternate {
                out.push(line.clone());
                continue;
            }
            let text = self.substitute(&line.text, bindings, round)?;
            if !text.trim_ascii().is_empty() {
                out.push(Line { text: text.into(), is_rewritten: true, ..line.clone() });
            }
        }
        Ok(())
    }

    /// Replaces `\name` by its argument, `\@` by the count of all calls, `\+` by the round, and `\()` by nothing.
    fn substitute(&mut self, mut rest: &str, bindings: &[(&str, &str)], round: usize) -> Result<String> {
        let mut text = String::new();
        let is_alternate = self.macros.is_alternate;
        while let Some(first) = rest.chars().next() {
            let after = rest.strip_prefix('\\').unwrap_or(rest);
            let word = &after[..after.find(|character| !is_word_character(character)).unwrap_or(after.len())];
            let is_parameter = !word.is_empty() && (first == '\\' || is_alternate);
            rest = if let Some((_, value)) = bindings.iter().find(|(name, _)| is_parameter && *name == word) {
                self.source.charge(0, value.len())?;
                text += value;
                let after = &after[word.len()..];
                after.strip_prefix('&').filter(|_| is_alternate).unwrap_or(after)
            } else if let Some(after) = rest.strip_prefix("\\()") {
                after
            } else if let Some(after) = rest.strip_prefix("\\@").or_else(|| rest.strip_prefix("\\+")) {
                text += &if rest.starts_with("\\@") { self.macros.calls } else { round }.to_string();
                after
            } else {
                let (kept, after) = rest.split_at((rest.len() - after.len() + word.len()).max(first.len_utf8()));
                text += kept;
                after
            };
        }
        Ok(text)
    }
}
