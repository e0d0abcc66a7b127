//! The few styles of text for a terminal. Whoever prints it removes them where they are not wanted.

use anstyle::{AnsiColor, Style};

use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

pub fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}
