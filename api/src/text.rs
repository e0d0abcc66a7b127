//! Keeps users' text inert on its way to a terminal or a shell.

use std::borrow::Cow;

/// `text` with its control characters spelt out, but for newlines and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// A line that a POSIX shell splits into these words.
pub fn shell_line<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let words = Vec::from_iter(words);
    let line = shlex::Quoter::new().allow_nul(true).join(words.iter().map(AsRef::as_ref));
    line.expect("only a NUL cannot be quoted")
}

/// `1 byte`, `2 bytes`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_spelt_out() {
        assert_eq!(printable("a\u{1b}[2J\tb\n"), "a\\u{1b}[2J\tb\n");
    }

    #[test]
    fn shell_words_are_quoted_only_where_needed() {
        assert_eq!(shell_line(["--arg", "f32[4]", "it's", "", "$(x)"]), r#"--arg 'f32[4]' "it's" '' '$(x)'"#);
    }
}
