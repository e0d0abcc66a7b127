//! C's integer expressions, for address patterns and the debugger's conditions.
//!
//! Values are 64-bit signed integers that wrap. A name means whatever the caller's lookup says, and may be indexed:
//! `v1[lane]`. Every error carries the span of its cause. Depth is limited, so no text can exhaust the stack.

use std::ops::Range;

use crate::{Diagnostic, Result};

/// How deeply operators, parentheses and indices may nest. A chain such as `a + b + c` nests once per operator.
pub const MAX_DEPTH: usize = 200;

/// A name in an expression, with its index if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub name: &'a str,
    pub index: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    node: Node,
    span: Range<usize>,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Number(i64),
    /// As its bits. It, members, further indices, `*` and `&` have a meaning only where values have types.
    Float(u64),
    Member(Box<Expr>, String),
    Index(Box<[Expr; 2]>),
    Name(String, Option<Box<Expr>>),
    Unary(char, Box<Expr>),
    Binary(&'static str, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
}

/// Binary operators and how tightly they bind. One that starts with another comes before it.
#[rustfmt::skip]
const BINARY: [(&str, u8); 18] = [
    ("||", 1), ("&&", 2), ("==", 6), ("!=", 6), ("<<", 8), (">>", 8), ("<=", 7), (">=", 7), ("<", 7), (">", 7),
    ("|", 3), ("^", 4), ("&", 5), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

impl Expr {
    pub fn parse(text: &str) -> Result<Expr> {
        Expr::parse_part(text, 0..text.len())
    }

    /// Parses `text[part]`, with spans that count from the start of `text`.
    pub fn parse_part(text: &str, part: Range<usize>) -> Result<Expr> {
        let mut parser = Parser { text: &text[..part.end], at: part.start, nesting: 0 };
        let expr = parser.conditional()?;
        if parser.rest().is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Every use of a name, with its span, including those that `&&`, `||` and `?:` might skip.
    pub fn names(&self) -> Vec<(&str, Range<usize>)> {
        let mut names: Vec<_> = self.node.children().iter().flat_map(Expr::names).collect();
        if let Node::Name(name, _) = &self.node {
            names.insert(0, (name, self.span()));
        }
        names
    }

    /// Evaluates with plain variables. Any other name is an error, even where it would be skipped.
    pub fn evaluate_with(&self, variables: &[(&str, i64)]) -> Result<i64> {
        let value_of = |name: &str| {
            let known = variables.iter().map(|&(name, _)| name);
            variables.iter().find(|variable| variable.0 == name).map(|variable| variable.1).ok_or_else(|| {
                let list: Vec<_> = known.clone().map(|name| format!("`{name}`")).collect();
                let help =
                    format!("the names here are: {}", if list.is_empty() { "none".into() } else { list.join(", ") });
                Diagnostic::new(format!("unknown name `{name}`")).help(help).suggest(name, known)
            })
        };
        for (name, span) in self.names() {
            value_of(name).map_err(|error| error.or_at(span))?;
        }
        self.evaluate(&mut |Name { name, index }| match index {
            None => value_of(name),
            Some(_) => Err(Diagnostic::new(format!("`{name}` takes no index"))),
        })
    }

    /// Evaluates, asking `lookup` for each name. An error of `lookup` is given the name's span.
    pub fn evaluate(&self, lookup: &mut dyn FnMut(Name) -> Result<i64>) -> Result<i64> {
        match &self.node {
            Node::Number(value) => Ok(*value),
            Node::Float(_) | Node::Member(..) | Node::Index(_) | Node::Unary('*' | '&', _) => {
                Err(Diagnostic::at(self.span(), "only whole numbers, names and C's arithmetic have a meaning here"))
            }
            Node::Name(name, index) => {
                let index = index.as_ref().map(|index| index.evaluate(lookup)).transpose()?;
                lookup(Name { name, index }).map_err(|error| error.or_at(self.span()))
            }
            Node::Unary(operator, operand) => operand.evaluate(lookup).map(|value| match operator {
                '-' => value.wrapping_neg(),
                '~' => !value,
                '!' => (value == 0).into(),
                _ => value,
            }),
            Node::Binary(operator, operands) => match (*operator, operands[0].evaluate(lookup)?) {
                ("&&", 0) => Ok(0),
                ("||", left) if left != 0 => Ok(1),
                (_, left) => apply(operator, left, operands[1].evaluate(lookup)?)
                    .map_err(|error| error.or_at(operands[1].span())),
            },
            Node::Conditional(parts) => parts[if parts[0].evaluate(lookup)? != 0 { 1 } else { 2 }].evaluate(lookup),
        }
    }

    fn new(node: Node, span: Range<usize>) -> Result<Expr> {
        let depth = 1 + node.children().iter().map(|child| child.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH { Err(too_deep(span)) } else { Ok(Expr { node, span, depth }) }
    }
}

impl Node {
    fn children(&self) -> &[Expr] {
        match self {
            Node::Number(_) | Node::Float(_) | Node::Name(_, None) => &[],
            Node::Name(_, Some(child)) | Node::Unary(_, child) | Node::Member(child, _) => std::slice::from_ref(child),
            Node::Binary(_, children) | Node::Index(children) => &children[..],
            Node::Conditional(children) => &children[..],
        }
    }
}

pub fn apply(operator: &str, left: i64, right: i64) -> Result<i64> {
    Ok(match operator {
        "/" | "%" if right == 0 => return Err(Diagnostic::new("division by zero")),
        "<<" | ">>" if !(0..64).contains(&right) => {
            return Err(Diagnostic::new(format!("a shift by {right}, which is outside 0 to 63")));
        }
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.wrapping_div(right),
        "%" => left.wrapping_rem(right),
        "<<" => left << right,
        ">>" => left >> right,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        // `&&` and `||`, whose left side did not decide.
        _ => (right != 0).into(),
    })
}

fn too_deep(span: Range<usize>) -> Diagnostic {
    Diagnostic::at(span, format!("the expression's depth exceeds limit {MAX_DEPTH}"))
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// A decimal or hexadecimal number, with any of C's `u` and `l` suffixes. All 64 bits may be used.
fn number(word: &str) -> Result<i64> {
    let lower = word.to_ascii_lowercase();
    let bare = lower.trim_end_matches(['u', 'l']);
    let (digits, radix) = bare.strip_prefix("0x").map_or((bare, 10), |digits| (digits, 16));
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let error = Diagnostic::new(format!("`{word}` would be octal in C"));
        return Err(error.help("write it in decimal without the leading zero, or in hexadecimal"));
    }
    u64::from_str_radix(digits, radix).map(u64::cast_signed).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => Diagnostic::new(format!("`{word}` does not fit in 64 bits")),
        _ => Diagnostic::new(format!("`{word}` is not a decimal or hexadecimal number")),
    })
}

/// The length and the value of a literal such as `1.5` or `2.0e-3f` at the start of the text.
fn float(text: &str) -> Option<(usize, f64)> {
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end =
        Some(digits(0)).filter(|&end| end > 0 && text[end..].starts_with('.')).map(|point| digits(point + 1))?;
    if text[end..].starts_with(['e', 'E']) {
        end = digits(end + 1 + usize::from(text[end + 1..].starts_with(['-', '+'])));
    }
    let value: f64 = text[..end].parse().ok()?;
    Some(if text[end..].starts_with('f') { (end + 1, (value as f32).into()) } else { (end, value) })
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    /// Skips white space, and gives what is left.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, token: char) -> bool {
        let found = self.rest().starts_with(token);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: char) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|character| !is_word(character)).unwrap_or(rest.len())]
    }

    fn expected(&mut self, what: &str) -> Diagnostic {
        let Some(first) = self.rest().chars().next() else {
            return Diagnostic::at(self.at..self.at, format!("expected {what}, but the expression ends"));
        };
        let span = self.at..self.at + self.word().len().max(first.len_utf8());
        Diagnostic::at(span.clone(), format!("expected {what}, found `{}`", self.text[span].escape_debug()))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.nesting == MAX_DEPTH {
            return Err(too_deep(self.at..self.at));
        }
        self.nesting += 1;
        let expr = parse(self);
        self.nesting -= 1;
        expr
    }

    fn conditional(&mut self) -> Result<Expr> {
        let condition = self.binary(0)?;
        if !self.eat('?') {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(':')?;
        let otherwise = self.nested(Self::conditional)?;
        let span = condition.span.start..otherwise.span.end;
        Expr::new(Node::Conditional(Box::new([condition, then, otherwise])), span)
    }

    /// Parses a run of operators that bind more tightly than `looser`.
    fn binary(&mut self, looser: u8) -> Result<Expr> {
        let mut left = self.operand()?;
        loop {
            let rest = self.rest();
            let next = BINARY.into_iter().find(|(operator, _)| rest.starts_with(operator));
            let Some((operator, binding)) = next.filter(|&(_, binding)| binding > looser) else { return Ok(left) };
            self.at += operator.len();
            let right = self.nested(|parser| parser.binary(binding))?;
            let span = left.span.start..right.span.end;
            left = Expr::new(Node::Binary(operator, Box::new([left, right])), span)?;
        }
    }

    fn operand(&mut self) -> Result<Expr> {
        self.rest();
        let start = self.at;
        if let Some(operator) = ['-', '+', '~', '!', '*', '&'].into_iter().find(|&operator| self.eat(operator)) {
            let operand = self.nested(Self::operand)?;
            let span = start..operand.span.end;
            return Expr::new(Node::Unary(operator, Box::new(operand)), span);
        }
        let primary = self.primary()?;
        self.with_suffixes(primary)
    }

    fn with_suffixes(&mut self, mut expr: Expr) -> Result<Expr> {
        let start = expr.span.start;
        loop {
            let node = if self.eat('[') {
                let index = self.nested(Self::conditional)?;
                self.expect(']')?;
                Node::Index(Box::new([expr, index]))
            } else if let Some(access) = [".", "->"].into_iter().find(|access| self.rest().starts_with(access)) {
                self.at += access.len();
                let member =
                    Some(self.word()).filter(|word| !word.is_empty()).ok_or_else(|| self.expected("a member"))?;
                self.at += member.len();
                Node::Member(Box::new(expr), member.into())
            } else {
                return Ok(expr);
            };
            expr = Expr::new(node, start..self.at)?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.at;
        if !self.eat('(') {
            return self.number_or_name();
        }
        let inner = self.nested(Self::conditional)?;
        self.expect(')')?;
        Ok(Expr { span: start..self.at, ..inner })
    }

    /// A name may start with `::`, which is part of it.
    fn number_or_name(&mut self) -> Result<Expr> {
        let start = self.at;
        if let Some((length, value)) = float(self.rest()) {
            self.at += length;
            return Expr::new(Node::Float(value.to_bits()), start..self.at);
        }
        self.at += if self.rest().starts_with("::") { 2 } else { 0 };
        if self.word().is_empty() {
            return Err(self.expected("a number, a name or `(`"));
        }
        self.at += self.word().len();
        let word = &self.text[start..self.at];
        let span = start..self.at;
        if word.starts_with(|first: char| first.is_ascii_digit()) {
            return Expr::new(Node::Number(number(word).map_err(|error| error.or_at(span.clone()))?), span);
        }
        if !self.eat('[') {
            return Expr::new(Node::Name(word.into(), None), span);
        }
        let index = self.nested(Self::conditional)?;
        self.expect(']')?;
        Expr::new(Node::Name(word.into(), Some(Box::new(index))), start..self.at)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn value(text: &str) -> Result<i64> {
        Expr::parse(text)?.evaluate_with(&[("lane", 5), ("stride", 0)])
    }

    #[test]
    fn follows_the_precedence_and_arithmetic_of_c() {
        let cases = [
            ("1 + 2 * 3", 7),
            ("1 << 2 + 1", 8),
            ("1 | 6 ^ 3 & 2", 5),
            ("lane & 1 == 1", 1),
            ("6 & 2 == 2", 0),
            ("1 < 2 == 2 <= 1 << 1", 1),
            ("20 - 5 - 3", 12),
            ("-7 / 2", -3),
            ("-7 % 4", -3),
            ("-8 >> 1", -4),
            ("~lane & 0XFFu", 250),
            ("!lane + !!lane", 1),
            ("1 || 0 && 0", 1),
            ("2 && 3", 1),
            ("0 ? 1 : lane > 4 ? 2 : 3", 2),
            ("\t( lane\r\n+ 1 )*4", 24),
            ("0xffffffffffffffff", -1),
            ("(1 << 63) / -1", i64::MIN),
        ];
        for (text, expected) in cases {
            assert_eq!(value(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn skips_the_side_that_c_skips() {
        assert_eq!(value("stride && 1 / stride"), Ok(0));
        assert_eq!(value("!stride || 1 / stride"), Ok(1));
        assert_eq!(value("stride ? 1 / stride : 9"), Ok(9));
    }

    #[test]
    fn errors_point_at_their_cause() {
        let cases = [
            ("4 / (lane - 5) + 1", "(lane - 5)", "division by zero"),
            ("lane % stride ", "stride", "division by zero"),
            ("1 << 64", "64", "shift by 64"),
            ("1 >> -lane", "-lane", "shift by -5"),
            ("0 && lan * 4", "lan", "unknown name"),
            ("lane[2] + 1", "lane[2]", "takes no index"),
            ("lane *", "", "the expression ends"),
            ("(lane", "", "expected `)`"),
            ("lane stride", "stride", "expected an operator"),
            ("lane × 4", "×", "expected an operator"),
            ("4lane", "4lane", "not a decimal"),
            ("010", "010", "octal"),
            ("18446744073709551616", "18446744073709551616", "64 bits"),
        ];
        for (text, place, cause) in cases {
            let error = value(text).unwrap_err();
            assert!(error.message.contains(cause), "{text}: {error}");
            assert_eq!(&text[error.span.unwrap().range()], place, "{text}");
        }
    }

    #[test]
    fn indices_reach_the_lookup() {
        let mut lookup = |name: Name| Ok(name.index.map_or(3, |index| index * 10));
        assert_eq!(Expr::parse("lds[v1[lane] + 1]").unwrap().evaluate(&mut lookup), Ok(310));
    }

    #[test]
    fn a_part_keeps_the_spans_of_the_whole() {
        let error = Expr::parse_part("op:1/0:2", 3..6).unwrap().evaluate_with(&[]).unwrap_err();
        assert_eq!(error.span.unwrap().range(), 5..6);
    }

    #[test]
    fn depth_is_limited() {
        for repeated in ["(", "-", "1+", "a[", "1?", "1?1:", "1||1&&1|1^1&1==1<1<<1+1*("] {
            let error = Expr::parse(&(repeated.repeat(100_000) + "1")).unwrap_err();
            assert!(error.message.contains("exceeds limit"), "{repeated}: {error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_gives_a_value_or_an_error_inside_it(text in "(lane|0x|[-+*/%<>&|^~!=?:()\\[\\] 019é]){0,12}") {
            if let Err(error) = value(&text) {
                prop_assert!(text.get(error.span.unwrap().range()).is_some());
            }
        }
    }
}
