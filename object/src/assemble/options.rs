//! What the assembler is told besides the text.

use std::path::PathBuf;
use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Processor, Result};

use crate::Triple;

#[derive(Clone, Debug, Default)]
pub struct AssemblyOptions {
    pub processor: Option<Processor>,
    pub triple: Option<Triple>,
    pub symbols: Vec<Defsym>,
    /// Where `.include` and `.incbin` look last.
    pub include_folders: Vec<PathBuf>,
}

/// `NAME=VALUE`: a symbol that has its value before the first line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defsym {
    pub name: String,
    pub value: i64,
}

impl FromStr for Defsym {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (name, value) = text.split_once('=').filter(|(name, _)| !name.trim().is_empty())?;
            Some(Defsym { name: name.trim().into(), value: integer(value.trim())? })
        };
        parse().ok_or_else(|| Diagnostic::new(format!("`{text}` is not NAME=VALUE, with an integer for the value")))
    }
}

/// Decimal, `0x` hex, `0b` binary or `0` octal, as in the text.
fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text).to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0b", 2), ("0o", 8)].into_iter().find(|(prefix, _)| digits.starts_with(prefix));
    let (prefix, radix) = prefixed.unwrap_or(("", if digits.starts_with('0') { 8 } else { 10 }));
    let magnitude = u64::from_str_radix(&digits[prefix.len()..], radix).ok()? as i64;
    Some(if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
}
