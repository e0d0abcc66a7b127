//! Text as editors save it.

/// Without a byte-order mark, and with every line ending in a line feed. Else a comment that ends in a lone carriage
/// return would hide the lines after it.
pub fn plain_lines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
