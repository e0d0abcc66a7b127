//! What a build gives, in the form that is both a program's binary and an entry of the cache.

use std::collections::HashMap;
use std::path::Path;

use gcnsim_api::error::Result;
use gcnsim_api::program::{Language, Loaded, is_for_the_runtime};
use gcnsim_api::toolchain::{ClangOptions, CompiledSource, TranslationUnit};
use gcnsim_object::{Kernel, Parameter};
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::gpu::{Module, load_options, processor};
use crate::{Mode, Settings};

const MAGIC: &[u8] = b"gcnsim program 1\n";

#[derive(Default, Serialize, Deserialize)]
pub struct Binary {
    pub binary_type: cl_uint,
    processor: String,
    /// What line tables call the source, and its text.
    pub name: String,
    pub source: String,
    /// As the front end gave it, which is all that an object or a library has.
    pub unoptimised: String,
    ir: String,
    pub kernels: Vec<Signature>,
    /// Empty where some kernel cannot be compiled.
    #[serde(skip)]
    code: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u32; 3]>,
    pub max_group_items: Option<u32>,
    pub needs_whole_groups: bool,
    /// clang's lists about the kernel, such as `kernel_arg_type`.
    pub metadata: HashMap<String, Vec<String>>,
}

/// The lists that are attached to a kernel's definition, with strings unquoted and numbers without their types.
fn metadata(ir: &str, nodes: &HashMap<&str, &str>, kernel: &str) -> HashMap<String, Vec<String>> {
    let head = ir
        .lines()
        .find(|line| line.starts_with("define ") && line.contains(&format!(" @{kernel}(")))
        .unwrap_or_default();
    let words: Vec<&str> = head.split(' ').collect();
    let item = |text: &str| text.trim_start_matches("!\"").trim_start_matches("i32 ").trim_end_matches('"').to_owned();
    let list =
        |pair: &[&str]| Some((pair[0].strip_prefix('!')?.into(), nodes.get(pair[1])?.split(", ").map(item).collect()));
    words.windows(2).filter_map(list).collect()
}

fn signatures(kernels: &[Kernel], ir: &str) -> Vec<Signature> {
    let nodes = ir.lines().filter_map(|line| line.strip_suffix('}')?.split_once(" = !{")).collect();
    let signature = |kernel: &Kernel| Signature {
        name: kernel.name.clone(),
        parameters: kernel.parameters.clone().unwrap_or_default(),
        required_group_size: kernel.required_group_size,
        max_group_items: kernel.max_group_items,
        needs_whole_groups: kernel.needs_whole_groups,
        metadata: metadata(ir, &nodes, &kernel.name),
    };
    kernels.iter().filter(|kernel| !is_for_the_runtime(&kernel.name)).map(signature).collect()
}

impl Binary {
    pub fn unlinked(binary_type: cl_uint, name: &str, source: &str, unoptimised: String) -> Binary {
        Binary {
            binary_type,
            processor: processor().name.into(),
            name: name.into(),
            source: source.into(),
            unoptimised,
            ..Binary::default()
        }
    }

    pub fn executable(name: &str, source: &str, compiled: CompiledSource) -> Result<Binary> {
        let unoptimised = compiled.unoptimised.unwrap_or_else(|| compiled.ir.clone());
        let mut binary = Binary {
            ir: compiled.ir,
            ..Binary::unlinked(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, name, source, unoptimised)
        };
        let program = binary.load_ir()?;
        program.ir("OpenCL")?;
        binary.kernels = signatures(program.kernels(), &binary.ir);
        binary.code = program.object_bytes().unwrap_or_default();
        Ok(binary)
    }

    fn load_ir(&self) -> Result<Loaded> {
        let unit = TranslationUnit {
            path: self.name.clone().into(),
            text: self.source.as_bytes().into(),
            processor: processor(),
            options: ClangOptions::default(),
            is_hip: false,
        };
        let compiled =
            CompiledSource { ir: self.ir.clone(), unoptimised: Some(self.unoptimised.clone()), includes: Vec::new() };
        Loaded::from_compiled(&self.name, unit, compiled, &load_options())
    }

    fn load_code(&self) -> Result<Loaded> {
        Loaded::new(Path::new(&self.name), Language::CodeObject, &self.code, &load_options())
    }

    pub fn load(&self) -> Result<Module> {
        let settings = Settings::get();
        let needs_ir = settings.mode == Mode::Check || settings.capture.is_some() || settings.lds_strategy.is_some();
        let program = match self.code.is_empty() || needs_ir && !self.ir.is_empty() {
            true => self.load_ir()?.without_failing_entry_points(),
            false => self.load_code()?,
        };
        Ok(Module::new(program, (!self.source.is_empty()).then(|| (self.name.clone(), self.source.clone()))))
    }

    /// The magic, a digest of the rest, a line of JSON, and the code object.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = [&serde_json::to_vec(self).unwrap_or_default()[..], b"\n", &self.code].concat();
        [MAGIC, &Sha256::digest(&body), &body].concat()
    }

    /// It also takes any compiler's code object.
    pub fn from_bytes(bytes: &[u8]) -> Option<Binary> {
        let Some(rest) = bytes.strip_prefix(MAGIC) else {
            let mut binary = Binary {
                code: bytes.into(),
                ..Binary::unlinked(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, "a program's binary", "", String::new())
            };
            binary.kernels = signatures(binary.load_code().ok()?.kernels(), "");
            return Some(binary);
        };
        let (digest, body) = rest.split_at_checked(Sha256::output_size())?;
        let (header, code) = body.split_at(body.iter().position(|&byte| byte == b'\n')?);
        let binary: Binary = serde_json::from_slice(header).ok()?;
        (*digest == Sha256::digest(body)[..] && binary.processor == processor().name)
            .then(|| Binary { code: code[1..].into(), ..binary })
    }
}
