//! What kind of input a file holds.

use std::path::Path;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    OpenCl,
    Hip,
    Ir,
    Bitcode,
    Assembly,
    /// Assembly that goes through the C preprocessor first.
    AssemblyWithCpp,
    CodeObject,
    RawWords,
}

impl Language {
    pub fn of(path: &Path, bytes: &[u8]) -> Result<Self> {
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
        Ok(match extension.as_deref() {
            _ if bytes.starts_with(b"\x7fELF") || gcnsim_object::is_bundle(bytes) => Language::CodeObject,
            _ if bytes.starts_with(b"BC\xc0\xde") => Language::Bitcode,
            Some("cl") => Language::OpenCl,
            Some("hip") => Language::Hip,
            Some("ll") => Language::Ir,
            Some("bc") => Language::Bitcode,
            _ if Language::of_assembly(path) == Language::AssemblyWithCpp => Language::AssemblyWithCpp,
            Some("s" | "asm") => Language::Assembly,
            Some("hsaco" | "co" | "o" | "so" | "elf") => Language::CodeObject,
            Some("bin") => Language::RawWords,
            _ if path == "-" || path.starts_with("/dev") => Language::of_text(&String::from_utf8_lossy(bytes)),
            _ => {
                let error = Error::new(format!("cannot tell what {} holds from its name", path.display()));
                return Err(error.help("the inputs are .ll, .bc, .cl, .hip, .s, .S, .hsaco, .co, .o, .bin and .toml"));
            }
        })
    }

    /// For a file that is known to hold assembly.
    pub fn of_assembly(path: &Path) -> Self {
        if path.extension().is_some_and(|extension| extension == "S") {
            Language::AssemblyWithCpp
        } else {
            Language::Assembly
        }
    }

    /// For a stream, which has no name to go by.
    pub fn of_text(text: &str) -> Self {
        let starts = |words: &[&str]| {
            text.lines().any(|line| {
                line.split([' ', '\t']).find(|word| !word.is_empty()).is_some_and(|word| words.contains(&word))
            })
        };
        if starts(&["define", "declare", "target", "source_filename"]) {
            Language::Ir
        } else if text.contains("__global__") {
            Language::Hip
        } else if starts(&["kernel", "__kernel"]) || text.contains("kernel void") {
            Language::OpenCl
        } else {
            Language::Assembly
        }
    }
}
