//! Target triples. Only the operating system matters, as it picks the launch convention.

use std::fmt;
use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Processor, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Os {
    #[default]
    Hsa,
    Mesa,
    /// `amdgcn--`: no operating system.
    Bare,
    Pal,
}

impl Os {
    /// The triple as people write it.
    pub fn triple(self) -> &'static str {
        match self {
            Os::Hsa => "amdgcn-amd-amdhsa",
            Os::Mesa => "amdgcn-mesa-mesa3d",
            Os::Bare => "amdgcn--",
            Os::Pal => "amdgcn--amdpal",
        }
    }

    /// What `.amdgcn_target` holds. LLVM compares it, as a string, with its own normal form of the triple.
    pub fn target_id(self, processor: Processor) -> String {
        let triple = match self {
            Os::Bare => "amdgcn-unknown-unknown",
            Os::Pal => "amdgcn-unknown-amdpal",
            Os::Hsa | Os::Mesa => self.triple(),
        };
        format!("{triple}--{}", processor.name)
    }

    /// Where explicit arguments start in the argument segment.
    pub fn first_argument_offset(self) -> u32 {
        if self == Os::Bare { 36 } else { 0 }
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.triple())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triple {
    pub os: Os,
    /// Named by the spelling `amdgpu9.00-amd-amdhsa`, or by a target id such as `amdgcn-amd-amdhsa--gfx900:xnack-`.
    pub processor: Option<Processor>,
}

impl Triple {
    /// `chosen` beats the processor that the text names, which then need not be one of ours.
    pub fn parse(text: &str, chosen: Option<Processor>) -> Result<Self> {
        let unsupported = || {
            Diagnostic::new(format!("unsupported target triple `{}`", text.escape_debug()))
                .help("the triples are amdgcn-amd-amdhsa, amdgcn-mesa-mesa3d, amdgcn--amdpal and amdgcn--")
        };
        let mut parts = text.split([':', '+']).next().unwrap_or_default().split('-');
        let mut name = match parts.next().unwrap_or_default() {
            "amdgcn" | "amdgpu" => None,
            arch => Some(arch.strip_prefix("amdgpu").and_then(processor_of_version).ok_or_else(unsupported)?),
        };
        let mut os = Os::Bare;
        for part in parts {
            match part {
                "amdhsa" => os = Os::Hsa,
                "mesa3d" => os = Os::Mesa,
                "amdpal" => os = Os::Pal,
                "" | "amd" | "mesa" | "unknown" | "none" | "opencl" | "amdgiz" | "amdgizcl" | "hcc" | "llvm" => {}
                _ if part.starts_with("gfx") => name = Some(part.into()),
                _ => return Err(unsupported()),
            }
        }
        let processor = match chosen {
            Some(_) => chosen,
            None => name.as_deref().map(Processor::from_name).transpose()?,
        };
        Ok(Triple { os, processor })
    }
}

/// For `9.0c`, or for a whole family such as `9` or `9.4`, whose first member stands for it.
fn processor_of_version(version: &str) -> Option<String> {
    let (major, rest) = version.split_once('.').unwrap_or((version, if version == "8" { "01" } else { "00" }));
    let rest = if (major, rest) == ("9", "4") { "42" } else { rest };
    let is_number = major.parse::<u8>().is_ok() && u8::from_str_radix(rest, 16).is_ok();
    is_number.then(|| format!("gfx{major}{rest}"))
}

impl FromStr for Triple {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        Triple::parse(text, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_name_a_system_and_sometimes_a_processor() {
        for (text, os, processor) in [
            ("amdgcn-amd-amdhsa", Os::Hsa, None),
            ("amdgcn--amdhsa", Os::Hsa, None),
            ("amdgcn-amd-amdhsa-opencl", Os::Hsa, None),
            ("amdgcn-mesa-mesa3d", Os::Mesa, None),
            ("amdgcn--amdpal", Os::Pal, None),
            ("amdgcn--", Os::Bare, None),
            ("amdgcn", Os::Bare, None),
            ("amdgpu9.00-amd-amdhsa", Os::Hsa, Some("gfx900")),
            ("amdgpu9-amd-amdhsa", Os::Hsa, Some("gfx900")),
            ("amdgpu9.0c-amd-amdpal", Os::Pal, Some("gfx90c")),
            ("amdgcn-amd-amdhsa--gfx906:sramecc+:xnack-", Os::Hsa, Some("gfx906")),
            ("amdgcn-amd-amdhsa--gfx801+xnack", Os::Hsa, Some("gfx801")),
            ("amdgcn-unknown-unknown--gfx600", Os::Bare, Some("gfx600")),
        ] {
            let triple: Triple = text.parse().unwrap();
            assert_eq!((triple.os, triple.processor.map(|processor| processor.name)), (os, processor), "{text}");
        }
    }

    #[test]
    fn a_chosen_processor_beats_any_that_the_triple_names() {
        for text in ["amdgpu9.0a-amd-amdpal", "amdgpu12-amd-amdpal", "amdgcn-amd-amdpal--gfx1030"] {
            let expected = Triple { os: Os::Pal, processor: Some(Processor::GFX803) };
            assert_eq!(Triple::parse(text, expected.processor), Ok(expected));
        }
    }

    #[test]
    fn other_targets_are_refused() {
        for text in ["", "r600--", "x86_64-pc-linux-gnu", "amdgcn-pc-linux", "amdgpu10.30-amd-amdhsa"] {
            assert!(text.parse::<Triple>().is_err(), "{text}");
        }
    }
}
