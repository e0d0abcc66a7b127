//! Splits the text into tokens, each with its place.

use gcnsim_isa::{Diagnostic, Result, Span};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\u{feff}]+")]
#[logos(skip(r";[^\n]*", allow_greedy = true))]
pub enum Kind {
    #[token("\n")]
    Newline,
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")]
    Comment,
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_]*")]
    Word,
    /// A block's label, or a field's name in metadata, with its colon.
    #[regex(r#"([-a-zA-Z$._0-9]+|"[^"]*"):"#)]
    Label,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    #[regex(r#"\$([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Comdat,
    #[regex(r"![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*")]
    MetaName,
    #[regex(r"![0-9]+")]
    MetaId,
    #[regex(r"#[0-9]+")]
    Group,
    #[regex(r"#dbg_[a-z_]+")]
    DebugRecord,
    #[regex(r"\^[0-9]+")]
    Summary,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"-?[0-9]+")]
    Int,
    #[regex(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")]
    #[regex(r"0x[KLMHR]?[0-9A-Fa-f]+")]
    #[regex(r"f0x[0-9A-Fa-f]+", priority = 20)]
    #[regex(r"[-+]?0x[0-9A-Fa-f]+\.[0-9A-Fa-f]*[pP][-+]?[0-9]+")]
    #[regex(r"[-+](inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))")]
    Float,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[=,*!|:]|\.\.\.")]
    Punct,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub line: u32,
}

/// The last token is [`Kind::End`].
pub fn tokenize(text: &str) -> Result<Vec<Token>> {
    let mut tokens = Vec::with_capacity(text.len() / 5);
    let mut line = 1;
    for (kind, range) in Kind::lexer(text).spanned() {
        let Ok(kind) = kind else {
            let first = text.get(range.start..).and_then(|rest| rest.chars().next()).unwrap_or_default();
            let span = range.start..range.start + first.len_utf8();
            return Err(Diagnostic::at(
                span,
                match first {
                    '"' => "this string has no closing quote".to_owned(),
                    _ => format!("unexpected character `{}`", first.escape_debug()),
                },
            ));
        };
        if !matches!(kind, Kind::Newline | Kind::Comment) {
            tokens.push(Token { kind, span: range.clone().into(), line });
        }
        if matches!(kind, Kind::Newline | Kind::Comment | Kind::String) {
            line += text[range].bytes().filter(|&byte| byte == b'\n').count() as u32;
        }
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { start: end, end }, line });
    Ok(tokens)
}

/// The bytes that a string or a name stands for, with or without its quotes.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut rest = text.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        let (byte, used) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => digit(high).zip(digit(low)).map_or((b'\\', 1), |(h, l)| ((h * 16 + l) as u8, 3)),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
}

pub fn unescape_text(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}
