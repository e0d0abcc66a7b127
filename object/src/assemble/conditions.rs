//! `.if` and its family.

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Result};

use super::{Assembler, source::Site};

pub(super) struct Condition {
    opening: Site,
    is_skipping: bool,
    /// An arm was taken, or the whole lies in a part that is skipped.
    is_settled: bool,
    has_else: bool,
}

impl Assembler {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| condition.is_skipping)
    }

    /// Follows the statement if it is one of the family, even in a part that is skipped.
    pub(super) fn condition(&mut self, cursor: &mut Cursor) -> Result<bool> {
        #[rustfmt::skip]
        const FAMILY: [&str; 19] = [
            ".if", ".ifne", ".ifeq", ".ifgt", ".ifge", ".iflt", ".ifle", ".ifdef", ".ifndef", ".ifnotdef", ".ifb",
            ".ifnb", ".ifc", ".ifnc", ".ifeqs", ".ifnes", ".elseif", ".else", ".endif",
        ];
        let word = cursor.peek_word();
        let Some(name) = FAMILY.into_iter().find(|name| name.eq_ignore_ascii_case(word)) else { return Ok(false) };
        cursor.word();
        let mut condition = if name.starts_with(".if") {
            Condition { opening: self.site(), is_skipping: true, is_settled: self.is_skipping(), has_else: false }
        } else {
            self.conditions.pop().ok_or_else(|| Diagnostic::new(format!("`{name}` has no `.if`")))?
        };
        if name == ".endif" {
            return cursor.expect_end().map(|()| true);
        }
        if condition.has_else {
            return Err(Diagnostic::new(format!("`{name}` comes after `.else`")));
        }
        let is_taken = !condition.is_settled && self.holds(name, cursor)?;
        (condition.is_skipping, condition.has_else) = (!is_taken, name == ".else");
        condition.is_settled |= is_taken;
        self.conditions.push(condition);
        Ok(true)
    }

    fn holds(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let holds = match name {
            ".else" => true,
            ".ifdef" | ".ifndef" | ".ifnotdef" => self.symbols.is_defined(&cursor.name()?) == (name == ".ifdef"),
            ".ifb" | ".ifnb" => cursor.take_rest().is_empty() == (name == ".ifb"),
            ".ifc" | ".ifnc" => {
                let texts = cursor.take_rest().split_once(',');
                let (left, right) = texts.ok_or_else(|| cursor.expected("two texts with a comma between"))?;
                (left.trim() == right.trim()) == (name == ".ifc")
            }
            ".ifeqs" | ".ifnes" => {
                let left = cursor.string()?;
                cursor.expect(",")?;
                (left == cursor.string()?) == (name == ".ifeqs")
            }
            _ => match (name, self.reader(cursor).integer()?) {
                (".ifeq", value) => value == 0,
                (".ifgt", value) => value > 0,
                (".ifge", value) => value >= 0,
                (".iflt", value) => value < 0,
                (".ifle", value) => value <= 0,
                (_, value) => value != 0,
            },
        };
        cursor.expect_end().map(|()| holds)
    }

    pub(super) fn refuse_open_conditions(&self) -> Result<()> {
        let error = |open: &Condition| self.source.locate(&open.opening, Diagnostic::new("the block has no `.endif`"));
        self.conditions.last().map(error).map_or(Ok(()), Err)
    }
}
