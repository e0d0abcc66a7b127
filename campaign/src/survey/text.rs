//! Pieces of IR text, for what a survey adds to a module.

use std::fmt::Write;

use gcnsim_ir::{Module, ParamAttrs};

pub(super) fn symbol(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-$._".contains(c);
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    if is_number || name.chars().all(is_plain) && !name.starts_with(|c: char| c.is_ascii_digit()) {
        return format!("@{name}");
    }
    let escaped: String = name
        .bytes()
        .map(|byte| if is_plain(byte.into()) { char::from(byte).into() } else { format!("\\{byte:02X}") })
        .collect();
    format!("@\"{escaped}\"")
}

/// Those that decide how a value is passed, each with a space after it.
pub(super) fn passing(module: &Module, attrs: ParamAttrs) -> String {
    let mut text = String::new();
    for (is_on, word) in [(attrs.inreg, "inreg "), (attrs.zeroext, "zeroext "), (attrs.signext, "signext ")] {
        text += if is_on { word } else { "" };
    }
    for (ty, word) in [(attrs.byval, "byval"), (attrs.byref, "byref"), (attrs.sret, "sret")] {
        if let Some(ty) = ty {
            let align = attrs.align.map(|align| format!("align {align} ")).unwrap_or_default();
            let _ = write!(text, "{word}({}) {align}", module.types.display(ty));
        }
    }
    text
}

/// The items of a list, up to the bracket that closes it.
pub(super) fn items(list: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, c) in list.char_indices() {
        match c {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                found.push(list[start..at].trim());
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    found.retain(|item| !item.is_empty());
    found
}
