//! The text of inline assembly, with `$0` and the like in place of operands.

use gcnsim_isa::{Diagnostic, Register, Result};

/// Each line, without its comment.
fn statements(template: &str) -> impl Iterator<Item = &str> {
    template.lines().map(|line| {
        let starts = [";", "//", "${:comment}"].into_iter().filter_map(|start| line.find(start));
        let code = line[..starts.min().unwrap_or(line.len())].trim();
        if code.starts_with('#') { "" } else { code }
    })
}

pub fn is_blank(template: &str) -> bool {
    statements(template).all(str::is_empty)
}

/// The registers that the text names itself.
pub fn named_registers(template: &str) -> Vec<Register> {
    let is_separator = |c: char| !(c.is_ascii_alphanumeric() || "_[:]".contains(c));
    let words = statements(template).flat_map(|line| line.split(is_separator));
    words.filter_map(|word| word.parse().ok().or_else(|| word.trim_matches(['[', ']']).parse().ok())).collect()
}

#[derive(Clone, Copy)]
pub enum Spelling {
    Register(Register),
    Number(i64),
}

pub fn substitute(template: &str, operands: &[Spelling]) -> Result<String> {
    let mut text = String::new();
    for mut rest in statements(template) {
        while let Some((before, after)) = rest.split_once('$') {
            text += before;
            let digits = after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len());
            let reference;
            (reference, rest) = match after.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
                Some(braced) => braced,
                None if after.starts_with('$') => after.split_at(1),
                None => after.split_at(digits),
            };
            let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
            text += &match (number.parse().ok().and_then(|number: usize| operands.get(number)), modifier) {
                _ if reference == "$" => "$".to_owned(),
                (None, "uid") => "0".to_owned(),
                (None, "private") => ".L".to_owned(),
                (Some(Spelling::Register(register)), "" | "r") => register.to_string(),
                (Some(Spelling::Number(number)), "" | "c" | "r") => number.to_string(),
                (Some(Spelling::Number(number)), "n") => number.wrapping_neg().to_string(),
                _ => return Err(Diagnostic::new(format!("inline assembly has no operand `${reference}`"))),
            };
        }
        text = text + rest + "\n";
    }
    Ok(text)
}
