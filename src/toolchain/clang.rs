//! Turns OpenCL C into self-contained IR with nothing but a clang.
//!
//! The built-ins come from ROCm's device libraries where those are installed (gfx7 and later), and otherwise from
//! `builtins/`. On gfx6 libclc, if installed, supplies what `builtins/` lacks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gcnsim_isa::{Generation, Processor};
use serde::{Deserialize, Serialize};

use super::Tool;
use crate::error::{Error, Result};
use crate::files::{self, cannot};

const BUILTINS: &str = concat!(
    include_str!("builtins/overloads.cl"),
    include_str!("builtins/work_items.cl"),
    include_str!("builtins/integers.cl"),
    include_str!("builtins/floats.cl"),
    include_str!("builtins/transcendental.cl"),
);

/// The first to know code object version 5, whose hidden arguments the built-ins read.
const OLDEST_CLANG: u32 = 15;

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Deserialize, Serialize)]
#[command(next_help_heading = "OpenCL C input")]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ClangOptions {
    /// The clang to use [default: the newest `clang` or `clang-NN` on PATH]
    #[arg(long = "clang", id = "clang", value_name = "PATH")]
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for includes in this folder
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// The optimisation level [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub optimization: Option<String>,
    /// The language version [default: CL1.2]
    #[arg(long = "cl-std", value_name = "VERSION")]
    pub standard: Option<String>,
    /// Link only gcnsim's own built-ins, even where ROCm's device libraries or libclc are installed
    #[arg(long)]
    pub no_device_libs: bool,
    /// Accepted for habit's sake: line tables are always made
    #[arg(short = 'g', hide = true)]
    #[serde(skip)]
    pub debug: bool,
}

impl ClangOptions {
    pub fn override_with(&mut self, flags: ClangOptions) {
        self.path = flags.path;
        self.defines.extend(flags.defines);
        self.includes.splice(0..0, flags.includes);
        self.optimization = flags.optimization.or(self.optimization.take());
        self.standard = flags.standard.or(self.standard.take());
        self.no_device_libs |= flags.no_device_libs;
    }
}

/// The IR text, with line tables and every built-in linked. `text` is what `source` holds.
pub(crate) fn compile_opencl(
    source: &Path,
    text: &[u8],
    processor: Processor,
    options: &ClangOptions,
) -> Result<String> {
    let clang = Tool::find("clang", options.path.as_deref())?;
    let folder = tempfile::tempdir().map_err(|error| cannot("write", &env::temp_dir(), error))?;
    let mut arguments = target_arguments(processor);
    let compile = |arguments: &mut Vec<OsString>| {
        for library in libraries(&clang, processor, options, folder.path())? {
            arguments.extend(["-Xclang".into(), "-mlink-builtin-bitcode".into(), "-Xclang".into(), library.into()]);
        }
        arguments.extend(source_arguments(source, options));
        clang.output(arguments, text, &format!("compile {}", source.display()))
    };
    let ir = compile(&mut arguments).map_err(|error| match clang.version() {
        Some(version) if version < OLDEST_CLANG => Error::new(format!(
            "{} is too old: it is version {version}, not {OLDEST_CLANG} or later",
            clang.path.display()
        )),
        _ => error,
    })?;
    let ir = without_kernel_twins(&String::from_utf8_lossy(&ir));
    refuse_undefined(&ir, source, processor)?;
    Ok(ir)
}

/// clang makes a callable copy of each kernel. Where nothing calls it, it would only share the kernel's LDS.
fn without_kernel_twins(ir: &str) -> String {
    let is_unused_twin = |paragraph: &str| {
        let header = paragraph.lines().find(|line| line.starts_with("define ")).unwrap_or_default();
        let name = header.find("@__clang_ocl_kern_imp_").and_then(|start| header[start..].split_inclusive('(').next());
        name.is_some_and(|name| ir.matches(name).count() == 1)
    };
    let mut is_skipping = false;
    let keeps = |paragraph: &&str| {
        let is_skipped = is_skipping || is_unused_twin(paragraph);
        is_skipping = is_skipped && !paragraph.trim_end().ends_with("\n}");
        !is_skipped
    };
    ir.split_inclusive("\n\n").filter(keeps).collect()
}

/// gfx6 has no HSA ABI, and Mesa's is the other that gives a kernel its dispatch packet.
fn target_arguments(processor: Processor) -> Vec<OsString> {
    let abi = match processor.generation {
        Generation::Gfx6 => ["--target=amdgcn-mesa-mesa3d", "-DGCNSIM_MESA"],
        _ => ["--target=amdgcn-amd-amdhsa", "-mcode-object-version=5"],
    };
    let cpu = format!("-mcpu={}", processor.name);
    ["-x", "cl", "-nogpulib", "-w", "-emit-llvm", &cpu].into_iter().chain(abi).map(Into::into).collect()
}

fn source_arguments(source: &Path, options: &ClangOptions) -> Vec<OsString> {
    let fixed = ["-S", "-o", "-", "-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names"];
    let mut arguments: Vec<OsString> = fixed.map(Into::into).into();
    arguments.push(format!("-O{}", options.optimization.as_deref().unwrap_or("2")).into());
    arguments.push(format!("-cl-std={}", options.standard.as_deref().unwrap_or("CL1.2")).into());
    // Joined to its flag, and with `./` before a path, no text of the user's can pass for an option or an `@file`.
    arguments.extend(options.defines.iter().filter(|name| !name.is_empty()).map(|name| format!("-D{name}").into()));
    let guarded = |path: &Path| Path::new(".").join(path).into_os_string();
    arguments.extend(options.includes.iter().flat_map(|folder| ["-I".into(), guarded(folder)]));
    let is_plain = source.to_string_lossy().starts_with(char::is_alphanumeric);
    // A stream cannot be read twice, so clang gets its text.
    arguments.push(if !source.is_file() {
        "-".into()
    } else if is_plain {
        source.into()
    } else {
        guarded(source)
    });
    arguments
}

fn libraries(clang: &Tool, processor: Processor, options: &ClangOptions, folder: &Path) -> Result<Vec<PathBuf>> {
    let is_gfx6 = processor.generation == Generation::Gfx6;
    if let Some(rocm) = rocm_folder().filter(|_| !options.no_device_libs && !is_gfx6) {
        return Ok(rocm_libraries(&rocm, processor));
    }
    let mut arguments = target_arguments(processor);
    arguments.extend(["-cl-std=CL1.2", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-o", "-", "-"].map(Into::into));
    let ours = folder.join("builtins.bc");
    files::write(&ours, &clang.output(arguments, BUILTINS.as_bytes(), "compile gcnsim's built-ins")?)?;
    let libclc = Some(PathBuf::from("/usr/lib/clc/tahiti-amdgcn-mesa-mesa3d.bc"));
    Ok([ours].into_iter().chain(libclc.filter(|path| is_gfx6 && !options.no_device_libs && path.exists())).collect())
}

/// ROCm's own place, then those of Linux distributions.
fn rocm_folder() -> Option<PathBuf> {
    let children = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut system: Vec<PathBuf> = children("/usr/lib".into()).collect();
    system.extend(system.clone().into_iter().flat_map(|folder| children(folder.join("lib/clang"))));
    system.sort();
    let roots = env::var_os("ROCM_PATH").map(PathBuf::from).into_iter().chain(["/opt/rocm".into()]).chain(system);
    roots.map(|root| root.join("amdgcn/bitcode")).find(|folder| folder.join("opencl.bc").exists())
}

/// The control libraries come and go between ROCm's releases, so only those present are linked.
fn rocm_libraries(folder: &Path, processor: Processor) -> Vec<PathBuf> {
    let isa = format!("oclc_isa_version_{}", processor.name.trim_start_matches("gfx"));
    let denormals = if processor.generation < Generation::Gfx9 { "oclc_daz_opt_on" } else { "oclc_daz_opt_off" };
    let names = ["opencl", "ocml", "ockl", &isa, denormals, "oclc_abi_version_500", "oclc_wavefrontsize64_on"];
    let switches = ["oclc_unsafe_math_off", "oclc_finite_only_off", "oclc_correctly_rounded_sqrt_off"];
    names
        .into_iter()
        .chain(switches)
        .map(|name| folder.join(format!("{name}.bc")))
        .filter(|path| path.exists())
        .collect()
}

fn refuse_undefined(ir: &str, source: &Path, processor: Processor) -> Result<()> {
    let declared = ir.lines().filter(|line| line.starts_with("declare "));
    let names = declared.filter_map(|line| line.split_once('@')?.1.split('(').next());
    let missing: Vec<&str> = names.filter(|name| !name.starts_with("llvm.")).collect();
    let Some(first) = missing.first() else { return Ok(()) };
    let shown: Vec<String> = missing.iter().map(|name| format!("`{}`", gcnsim_isa::demangle(name))).collect();
    let error = Error::new(format!("{}: nothing defines {}", source.display(), shown.join(", ")));
    let package = if processor.generation == Generation::Gfx6 { "libclc" } else { "rocm-device-libs" };
    let is_overloaded = first.starts_with("_Z");
    Err(if is_overloaded {
        error.help(format!("the package `{package}` has the built-ins that gcnsim lacks"))
    } else {
        error
    })
}
