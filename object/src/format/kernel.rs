//! An entry point, and all that a launch must know of it, whichever header or metadata said so.
//!
//! The serialised form of these types is stored in our code objects: add fields with defaults, and rename nothing.

use std::fmt;

use gcnsim_isa::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

use crate::{Descriptor, HiddenSlot, Os, RegisterScalar};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    /// Arguments come in a segment of memory.
    #[default]
    Kernel,
    /// Arguments come in registers.
    Shader,
    /// Bare instructions, with no arguments and no header.
    Fragment,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    /// The symbol, mangled.
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: EntryKind,
    /// The first instruction. The loader sets it.
    #[serde(skip)]
    pub entry: u64,
    /// Where a wavefront ends without `s_endpgm`, as fragments and shaders that return values do. The loader sets it.
    #[serde(skip)]
    pub end: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub descriptor: Descriptor,
    /// The explicit arguments; none where the code object has no argument metadata.
    #[serde(skip_serializing_if = "is_default")]
    pub parameters: Option<Vec<Parameter>>,
    /// Where metadata puts the hidden arguments. With none, the usual block follows the explicit arguments.
    #[serde(skip)]
    pub hidden: Option<Vec<HiddenSlot>>,
    #[serde(skip_serializing_if = "is_default")]
    pub leading_sgprs: Option<LeadingSgprs>,
    /// Known only for code that we compiled, and for LDS symbols that the loader placed.
    #[serde(skip_serializing_if = "is_default")]
    pub lds_variables: Vec<LdsVariable>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_group_items: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub required_group_size: Option<[u32; 3]>,
    /// It was compiled on the promise that no workgroup is partial.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_whole_groups: bool,
    /// The scalars of each argument, for a shader that does not take its arguments as they lie in memory.
    #[serde(skip)]
    pub split_arguments: Option<Vec<Vec<RegisterScalar>>>,
    /// The scalars that a shader returns, in order, where its IR is at hand.
    #[serde(skip)]
    pub results: Vec<RegisterScalar>,
    /// SGPRs, perhaps among its arguments, through which a shader finds its private memory. They must start as zeros.
    #[serde(skip)]
    pub scratch_sgprs: Vec<u16>,
    /// It leaves FLAT_SCRATCH to its driver, as LLVM's code does but for kernels under HSA and Mesa.
    #[serde(skip)]
    pub needs_flat_scratch_set: bool,
}

/// What LLVM's shaders under Mesa take in s[0:1], before their arguments, to find their private memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeadingSgprs {
    /// The first half of the scratch descriptor.
    ScratchDescriptor,
    /// The address of the scratch descriptor.
    ScratchPointer,
}

impl Kernel {
    /// The name for people: a C++ one is demangled.
    pub fn display_name(&self) -> String {
        demangle(&self.name)
    }

    /// Such as `saxpy(global float* y, float a)`; none without argument metadata.
    pub fn signature(&self) -> Option<String> {
        let parameters: Vec<_> = self.parameters.as_ref()?.iter().map(Parameter::to_string).collect();
        Some(format!("{}({})", self.name, parameters.join(", ")))
    }
}

/// The entry point with this name: its symbol, or a C++ one's name with or without its parameters.
pub fn find_kernel<'a>(kernels: &'a [Kernel], name: &str) -> Result<&'a Kernel> {
    if let Some(kernel) = kernels.iter().find(|kernel| kernel.name == name) {
        return Ok(kernel);
    }
    let is_called = |kernel: &&Kernel| {
        let full = kernel.display_name();
        let head = full.split('(').next().unwrap_or_default().trim_start_matches("void ");
        full == name || head == name || head.split('<').next() == Some(name)
    };
    let names = || kernels.iter().map(|kernel| kernel.name.as_str());
    let listed = format!(
        "the entry points are: {}",
        kernels.iter().take(20).map(Kernel::display_name).collect::<Vec<_>>().join(", ")
    );
    match kernels.iter().filter(is_called).collect::<Vec<_>>()[..] {
        [kernel] => Ok(kernel),
        [] => Err(Diagnostic::new(format!("no kernel named `{name}`")).help(listed).suggest(name, names())),
        _ => Err(Diagnostic::new(format!("several kernels are called `{name}`: give the whole name")).help(listed)),
    }
}

pub fn demangle(symbol: &str) -> String {
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle().ok()).unwrap_or_else(|| symbol.to_owned())
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// Empty where unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// In the source language or the IR, for messages; empty where unknown.
    #[serde(default, rename = "type", skip_serializing_if = "is_default")]
    pub type_name: String,
    pub kind: ParameterKind,
    /// In bytes. In registers, a parameter takes a register for every four bytes, rounded up.
    pub size: u32,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ParameterKind {
    /// Anything passed by value. In four SGPRs it also takes a buffer, as a descriptor.
    Value,
    /// A pointer to global, constant or flat memory.
    Global,
    /// A pointer to LDS, with the alignment of what it points to (1 where unknown).
    Local {
        align: u32,
    },
    /// These two are pointers to descriptors.
    Image,
    Sampler,
    /// A pipe or a queue, by that name.
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// Bytes from the start of the argument segment.
    Offset(u32),
    /// The first SGPR of a shader's `inreg` argument.
    Sgpr(u16),
    /// The first VGPR of a shader's per-lane argument.
    Vgpr(u16),
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (space, plain) = match &self.kind {
            ParameterKind::Value => ("", format!("{}-byte value", self.size)),
            ParameterKind::Global => ("global ", "pointer".into()),
            ParameterKind::Local { .. } => ("local ", "pointer".into()),
            ParameterKind::Image => ("", "image".into()),
            ParameterKind::Sampler => ("", "sampler".into()),
            ParameterKind::Unsupported(what) => ("", what.clone()),
        };
        write!(f, "{space}{}", if self.type_name.is_empty() { &plain } else { &self.type_name })?;
        if matches!(self.place, Place::Sgpr(_)) {
            f.write_str(" inreg")?;
        }
        if !self.name.is_empty() {
            write!(f, " {}", self.name)?;
        }
        Ok(())
    }
}

/// A named range of a workgroup's LDS. Size 0 marks dynamic LDS, whose size the launch gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LdsVariable {
    pub name: String,
    pub offset: u32,
    pub size: u32,
}

/// Where the explicit arguments end.
pub fn explicit_end(os: Os, parameters: &[Parameter]) -> u64 {
    let ends = parameters.iter().filter_map(|parameter| match parameter.place {
        Place::Offset(offset) => Some(u64::from(offset) + u64::from(parameter.size)),
        Place::Sgpr(_) | Place::Vgpr(_) => None,
    });
    ends.max().unwrap_or(os.first_argument_offset().into())
}
