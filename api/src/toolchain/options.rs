//! How source is built: the `[clang]` table of a launch file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const OPTIMIZATION_LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClangOptions {
    /// The clang to run. A launch file cannot choose it.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// For the debugger: describe variables as well as lines. The code is the same.
    #[serde(skip)]
    pub with_variables: bool,
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
    pub optimization: Option<String>,
    pub standard: Option<String>,
    pub no_device_libs: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<BuildOption>,
}

/// An option of `clBuildProgram` that takes no value.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Deserialize,
    Serialize,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(try_from = "String", into = "&str")]
pub enum BuildOption {
    /// Read a double constant as a float
    #[strum(serialize = "-cl-single-precision-constant")]
    SinglePrecisionConstant,
    /// Flush denormal floats to zero
    #[strum(serialize = "-cl-denorms-are-zero")]
    DenormsAreZero,
    /// Round the quotients and roots of floats correctly
    #[strum(serialize = "-cl-fp32-correctly-rounded-divide-sqrt")]
    CorrectlyRoundedDivideSqrt,
    /// Do not optimise
    #[strum(serialize = "-cl-opt-disable")]
    OptDisable,
    /// Assume the strictest aliasing rules
    #[strum(serialize = "-cl-strict-aliasing")]
    StrictAliasing,
    /// Promise that every workgroup is whole
    #[strum(serialize = "-cl-uniform-work-group-size")]
    UniformWorkGroupSize,
    /// Do without independent forward progress of sub-groups
    #[strum(serialize = "-cl-no-subgroup-ifp")]
    NoSubgroupIfp,
    /// Let a * b + c be a less accurate mad
    #[strum(serialize = "-cl-mad-enable")]
    MadEnable,
    /// Ignore the sign of zero
    #[strum(serialize = "-cl-no-signed-zeros")]
    NoSignedZeros,
    /// Allow optimisations that break IEEE 754
    #[strum(serialize = "-cl-unsafe-math-optimizations")]
    UnsafeMathOptimizations,
    /// Assume that no value is infinite or a NaN
    #[strum(serialize = "-cl-finite-math-only")]
    FiniteMathOnly,
    /// Both of the last two, and define __FAST_RELAXED_MATH__
    #[strum(serialize = "-cl-fast-relaxed-math")]
    FastRelaxedMath,
    /// Keep the names of a kernel's arguments
    #[strum(serialize = "-cl-kernel-arg-info")]
    KernelArgInfo,
    /// Ignore warnings, also under -Werror
    #[strum(serialize = "-w")]
    NoWarnings,
    /// Make warnings errors
    #[strum(serialize = "-Werror")]
    WarningsAreErrors,
}

impl TryFrom<String> for BuildOption {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|_| format!("`{text}` is not one of OpenCL's build options"))
    }
}

impl ClangOptions {
    /// From build options as OpenCL spells them.
    pub fn parse(text: &str) -> Result<ClangOptions> {
        let mut clang = ClangOptions::default();
        let mut words = shlex::split(text).ok_or_else(|| Error::new("the options have an open quote"))?.into_iter();
        while let Some(word) = words.next() {
            let mut operand = |rest: &str| {
                if rest.is_empty() { words.next() } else { Some(rest.into()) }
                    .ok_or_else(|| Error::new(format!("`{word}` needs a value")))
            };
            match word.as_str() {
                "-g" => {}
                _ if let Ok(option) = word.parse::<BuildOption>() => clang.options.push(option),
                _ if let Some(rest) = word.strip_prefix("-D") => clang.defines.push(operand(rest)?),
                _ if let Some(rest) = word.strip_prefix("-I") => clang.includes.push(operand(rest)?.into()),
                _ if let Some(standard) = word.strip_prefix("-cl-std=") => clang.standard = Some(standard.into()),
                _ if let Some(level) = word.strip_prefix("-O").filter(|level| OPTIMIZATION_LEVELS.contains(level)) => {
                    clang.optimization = Some(level.into())
                }
                _ => return Err(Error::new(format!("`{word}` is not one of OpenCL's build options"))),
            }
        }
        Ok(clang)
    }

    pub fn override_with(&mut self, other: ClangOptions) {
        self.path = other.path;
        self.defines.extend(other.defines);
        self.includes.splice(0..0, other.includes);
        self.optimization = other.optimization.or(self.optimization.take());
        self.standard = other.standard.or(self.standard.take());
        self.no_device_libs |= other.no_device_libs;
        self.options.extend(other.options);
    }

    /// What follows `-O`.
    pub(super) fn level(&self) -> &str {
        if self.has(BuildOption::OptDisable) { "0" } else { self.optimization.as_deref().unwrap_or("2") }
    }

    pub(super) fn has(&self, option: BuildOption) -> bool {
        self.options.contains(&option)
    }

    /// Refuses text that clang would take for something else: `-D@x` reaches its front end as a file of options.
    pub(super) fn validate(&self) -> Result<()> {
        let starts_a_name = |c: char| c.is_alphabetic() || c == '_' || c == '$';
        if let Some(define) =
            self.defines.iter().find(|define| !define.is_empty() && !define.starts_with(starts_a_name))
        {
            return Err(Error::new(format!("cannot define `{define}`: a macro's name starts with a letter or `_`")));
        }
        match &self.optimization {
            Some(level) if !OPTIMIZATION_LEVELS.contains(&level.as_str()) => {
                Err(Error::new(format!("`{level}` is not an optimisation level"))
                    .help(format!("the levels are {}", OPTIMIZATION_LEVELS.join(", "))))
            }
            _ => Ok(()),
        }
    }
}
