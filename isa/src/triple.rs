//! Target triples. Only the operating system matters, as it picks the launch convention.

use std::fmt;
use std::str::FromStr;

use crate::{Diagnostic, Processor, Result};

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

impl FromStr for Triple {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let unsupported = || {
            Diagnostic::new(format!("unsupported target triple `{}`", text.escape_debug()))
                .help("the triples are amdgcn-amd-amdhsa, amdgcn-mesa-mesa3d, amdgcn--amdpal and amdgcn--")
        };
        let mut parts = text.split([':', '+']).next().unwrap_or_default().split('-');
        let mut processor = match parts.next().unwrap_or_default() {
            "amdgcn" | "amdgpu" => None,
            arch => match arch.strip_prefix("amdgpu").ok_or_else(unsupported)?.split_once('.') {
                Some((major, rest)) => Some(Processor::from_name(&format!("gfx{major}{rest}"))?),
                None => return Err(unsupported()),
            },
        };
        let mut os = Os::Bare;
        for part in parts {
            match part {
                "amdhsa" => os = Os::Hsa,
                "mesa3d" => os = Os::Mesa,
                "amdpal" => os = Os::Pal,
                "" | "amd" | "mesa" | "unknown" | "none" | "opencl" | "amdgiz" | "amdgizcl" | "hcc" | "llvm" => {}
                name if name.starts_with("gfx") => processor = Some(Processor::from_name(name)?),
                _ => return Err(unsupported()),
            }
        }
        Ok(Triple { os, processor })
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
    fn other_targets_are_refused() {
        for text in ["", "r600--", "x86_64-pc-linux-gnu", "amdgcn-pc-linux", "amdgpu10.30-amd-amdhsa"] {
            assert!(text.parse::<Triple>().is_err(), "{text}");
        }
    }
}
