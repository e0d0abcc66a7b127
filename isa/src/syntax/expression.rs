//! The assembler's expressions. Their precedence is GNU's, not C's: `&`, `|` and `^` bind more tightly than `+`.
//!
//! An expression is kept in postfix order with its symbols already looked up, so it can be worked out later, when
//! labels have addresses, and means the same then even if a name has been set anew.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::Cursor;
use crate::{Diagnostic, Processor, Result, expr::MAX_DEPTH};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

/// The symbols that a statement sees.
pub trait Scope {
    /// Also takes `.`, and `1b` or `1f` for a numeric label.
    fn refer(&mut self, name: &str) -> Result<SymbolId>;

    /// Its value, or `None` if only layout or the loader knows it.
    fn constant(&mut self, expression: &Expression) -> Result<Option<i64>>;

    /// The same for an operand. As in LLVM, a distance between labels stays a literal even where it is known.
    fn operand(&mut self, expression: &Expression) -> Result<Option<i64>> {
        self.constant(expression)
    }
}

#[derive(Clone, Debug)]
pub struct Expression(pub SmallVec<[Term; 1]>);

#[derive(Clone, Copy, Debug)]
pub enum Term {
    Number(i64),
    /// With the place of its modifier in [`MODIFIERS`].
    Symbol(SymbolId, Option<usize>),
    /// Takes so many of the values before it.
    Apply(&'static str, usize),
}

const MAX_TERMS: usize = 100_000;

/// What may follow a symbol. One that starts with another comes before it.
pub const MODIFIERS: [&str; 8] =
    ["@gotpcrel32@lo", "@gotpcrel32@hi", "@gotpcrel", "@rel32@lo", "@rel32@hi", "@rel64", "@abs32@lo", "@abs32@hi"];

/// Binary operators and how tightly they bind. One that starts with another comes before it.
#[rustfmt::skip]
const BINARY: [(&str, u8); 20] = [
    ("||", 1), ("&&", 2), ("==", 3), ("!=", 3), ("<>", 3), ("<<", 6), (">>", 6), ("<=", 3), (">=", 3), ("<", 3),
    (">", 3), ("+", 4), ("-", 4), ("|", 5), ("^", 5), ("&", 5), ("!", 5), ("*", 6), ("/", 6), ("%", 6),
];

/// What LLVM writes to add up the resources of a kernel and its callees.
const FUNCTIONS: [&str; 6] = ["max", "or", "alignto", "extrasgprs", "totalnumvgprs", "occupancy"];

impl Expression {
    pub fn number(value: i64) -> Expression {
        Expression([Term::Number(value)].into())
    }

    /// Its value, or `None` if it has a symbol.
    pub fn without_symbols(&self, cpu: Processor) -> Result<Option<i64>> {
        let mut values: SmallVec<[i64; 8]> = SmallVec::new();
        for term in &self.0 {
            let value = match *term {
                Term::Number(value) => value,
                Term::Symbol(..) => return Ok(None),
                Term::Apply(operator, count) => {
                    let arguments: SmallVec<[i64; 8]> = values.drain(values.len() - count..).collect();
                    apply(cpu, operator, &arguments)?
                }
            };
            values.push(value);
        }
        Ok(values.pop())
    }
}

pub fn apply(cpu: Processor, operator: &str, arguments: &[i64]) -> Result<i64> {
    let truth = |holds: bool| -i64::from(holds);
    Ok(match (operator, arguments) {
        ("-", &[value]) => value.wrapping_neg(),
        ("+", &[value]) => value,
        ("~", &[value]) => !value,
        ("!", &[value]) => (value == 0).into(),
        ("/" | "%" | "alignto", &[_, 0]) => return Err(Diagnostic::new("division by zero")),
        ("<<" | ">>", &[_, count @ (..0 | 64..)]) => {
            return Err(Diagnostic::new(format!("a shift by {count}, which is outside 0 to 63")));
        }
        ("+", &[a, b]) => a.wrapping_add(b),
        ("-", &[a, b]) => a.wrapping_sub(b),
        ("*", &[a, b]) => a.wrapping_mul(b),
        ("/", &[a, b]) => a.wrapping_div(b),
        ("%", &[a, b]) => a.wrapping_rem(b),
        ("<<", &[a, b]) => a << b,
        (">>", &[a, b]) => (a as u64 >> b) as i64,
        ("&", &[a, b]) => a & b,
        ("^", &[a, b]) => a ^ b,
        ("!", &[a, b]) => a | !b,
        ("|" | "or", _) => arguments.iter().fold(0, |all, value| all | value),
        ("&&", &[a, b]) => (a != 0 && b != 0).into(),
        ("||", &[a, b]) => (a != 0 || b != 0).into(),
        ("==", &[a, b]) => truth(a == b),
        ("!=" | "<>", &[a, b]) => truth(a != b),
        ("<", &[a, b]) => truth(a < b),
        ("<=", &[a, b]) => truth(a <= b),
        (">", &[a, b]) => truth(a > b),
        (">=", &[a, b]) => truth(a >= b),
        ("max", _) => arguments.iter().copied().max().unwrap_or_default(),
        ("alignto", &[value, step]) => (value as u64).div_ceil(step as u64).wrapping_mul(step as u64) as i64,
        ("totalnumvgprs", &[accumulators, vgprs]) => accumulators.max(vgprs),
        ("extrasgprs", &[vcc, flat_scratch, xnack]) => {
            cpu.reserved_sgprs(vcc != 0, flat_scratch != 0, xnack != 0).into()
        }
        _ => return Err(Diagnostic::new(format!("`{operator}` with {} arguments has no value", arguments.len()))),
    })
}

/// A cursor that can read expressions.
pub struct Reader<'a, 'b> {
    pub cursor: &'b mut Cursor<'a>,
    pub scope: &'b mut dyn Scope,
}

impl<'a> std::ops::Deref for Reader<'a, '_> {
    type Target = Cursor<'a>;

    fn deref(&self) -> &Cursor<'a> {
        self.cursor
    }
}

impl<'a> std::ops::DerefMut for Reader<'a, '_> {
    fn deref_mut(&mut self) -> &mut Cursor<'a> {
        self.cursor
    }
}

impl Reader<'_, '_> {
    pub fn expression(&mut self) -> Result<Expression> {
        let mut expression = Expression(SmallVec::new());
        self.binary(0, 0, &mut expression).map(|()| expression)
    }

    /// An expression with no binary operator outside parentheses, as between the bars of `|x|`.
    pub fn primary_expression(&mut self) -> Result<Expression> {
        let mut expression = Expression(SmallVec::new());
        self.primary(0, &mut expression).map(|()| expression)
    }

    /// An expression whose value is known at this line.
    pub fn integer(&mut self) -> Result<i64> {
        let start = self.at();
        let expression = self.expression()?;
        let value = self.scope.constant(&expression).map_err(|error| error.or_at(self.since(start)))?;
        value.ok_or_else(|| {
            let error = Diagnostic::at(self.since(start), "this must be a number that is known at this line");
            error.help("it uses an address, or a symbol that has no value yet")
        })
    }

    pub fn integer_in(&mut self, range: RangeInclusive<i64>, what: &str) -> Result<i64> {
        let start = self.at();
        within(self.integer()?, range, what).map_err(|error| error.or_at(self.since(start)))
    }

    fn binary(&mut self, looser: u8, depth: usize, out: &mut Expression) -> Result<()> {
        self.primary(depth, out)?;
        while let Some((operator, binding)) = BINARY.into_iter().find(|(operator, _)| self.sees(operator))
            && binding > looser
        {
            self.eat(operator);
            self.binary(binding, depth + 1, out)?;
            out.0.push(Term::Apply(operator, 2));
        }
        Ok(())
    }

    fn primary(&mut self, depth: usize, out: &mut Expression) -> Result<()> {
        let start = self.at();
        let word = self.peek_word();
        if depth > MAX_DEPTH {
            return Err(Diagnostic::at(start..start, format!("the expression's depth exceeds limit {MAX_DEPTH}")));
        }
        if out.0.len() > MAX_TERMS {
            return Err(Diagnostic::at(start..start, format!("the expression's length exceeds limit {MAX_TERMS}")));
        }
        let is_numeric_label = word.strip_suffix(['b', 'f']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        let term = if word.starts_with(|first: char| first.is_ascii_digit()) && !is_numeric_label {
            Term::Number(number(self.word()).map_err(|error| error.or_at(self.since(start)))?)
        } else if let Some(operator) = ["-", "+", "~", "!"].into_iter().find(|operator| self.eat(operator)) {
            self.primary(depth + 1, out)?;
            Term::Apply(operator, 1)
        } else if let Some((_, close)) = [("(", ")"), ("[", "]")].into_iter().find(|(open, _)| self.eat(open)) {
            self.binary(0, depth + 1, out)?;
            return self.expect(close);
        } else if let Some(function) = FUNCTIONS.into_iter().find(|function| self.eat_call(function)) {
            let mut count = 0;
            while count == 0 || self.eat(",") {
                self.binary(0, depth + 1, out)?;
                count += 1;
            }
            self.expect(")")?;
            Term::Apply(function, count)
        } else if let Some(character) = self.character() {
            Term::Number(character.into())
        } else if !word.is_empty() || self.sees("\"") {
            let name = if word.is_empty() { self.name()? } else { self.word().into() };
            let symbol = self.scope.refer(&name).map_err(|error| error.or_at(self.since(start)))?;
            Term::Symbol(symbol, self.modifier()?)
        } else {
            return Err(self.expected("a number, a name or `(`"));
        };
        out.0.push(term);
        Ok(())
    }

    fn modifier(&mut self) -> Result<Option<usize>> {
        let rest = self.rest();
        let starts = |known: &str| rest.get(..known.len()).is_some_and(|start| start.eq_ignore_ascii_case(known));
        match MODIFIERS.into_iter().position(starts) {
            Some(index) => {
                self.advance(MODIFIERS[index].len());
                Ok(Some(index))
            }
            None if self.sees("@") => Err(self.expected(&format!("one of {}", MODIFIERS.join(", ")))),
            None => Ok(None),
        }
    }
}

pub fn within(value: i64, range: RangeInclusive<i64>, what: &str) -> Result<i64> {
    if range.contains(&value) {
        return Ok(value);
    }
    Err(Diagnostic::new(format!("{what} must be from {} to {}, not {value}", range.start(), range.end())))
}

/// The values that so many bits hold, read as signed or as unsigned.
pub fn either_sign(bits: u32) -> RangeInclusive<i64> {
    if bits < 64 { -1 << (bits - 1)..=(1 << bits) - 1 } else { i64::MIN..=i64::MAX }
}

fn number(word: &str) -> Result<i64> {
    let bare = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match bare.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&bare[2..], 16),
        [b'0', b'b' | b'B', ..] => (&bare[2..], 2),
        [b'0', ..] => (bare, 8),
        _ => (bare, 10),
    };
    u64::from_str_radix(digits, radix).map(u64::cast_signed).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => Diagnostic::new(format!("`{word}` does not fit in 64 bits")),
        _ => Diagnostic::new(format!("`{word}` is not an integer")),
    })
}
