//! The libraries of OpenCL built-ins that may be installed: ROCm's from gfx7 on, and libclc for gfx6.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gcnsim_isa::{Features, Processor};

use super::options::{BuildOption, ClangOptions};

/// gfx6 has no HSA ABI, and Mesa's is the other that gives a kernel its dispatch packet.
pub(super) fn uses_mesa(processor: Processor) -> bool {
    !processor.has(Features::FLAT_ADDRESS_SPACE)
}

pub(super) enum DeviceLibrary {
    /// It comes first, and our own built-ins fill its gaps.
    Rocm { opencl: PathBuf, others: Vec<PathBuf> },
    /// It fills the gaps of our own built-ins, as its work-item functions read the wrong arguments.
    Libclc(PathBuf),
}

impl DeviceLibrary {
    pub fn installed(processor: Processor, options: &ClangOptions) -> Option<Self> {
        if uses_mesa(processor) {
            let path = PathBuf::from("/usr/lib/clc/tahiti-amdgcn-mesa-mesa3d.bc");
            return path.exists().then_some(DeviceLibrary::Libclc(path));
        }
        let folder = rocm_folder()?;
        Some(DeviceLibrary::Rocm { opencl: folder.join("opencl.bc"), others: rocm_files(&folder, processor, options) })
    }

    pub fn package(processor: Processor) -> &'static str {
        if uses_mesa(processor) { "libclc" } else { "rocm-device-libs" }
    }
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
fn rocm_files(folder: &Path, processor: Processor, options: &ClangOptions) -> Vec<PathBuf> {
    let is_relaxed = options.has(BuildOption::FastRelaxedMath);
    // As clang decides it for the kernel itself.
    let keeps_denormals = processor.has(Features::FAST_FMA_F32) && processor.has(Features::FAST_DENORMAL_F32);
    let switches = [
        ("daz_opt", !keeps_denormals || options.has(BuildOption::DenormsAreZero)),
        ("unsafe_math", is_relaxed || options.has(BuildOption::UnsafeMathOptimizations)),
        ("finite_only", is_relaxed || options.has(BuildOption::FiniteMathOnly)),
        ("correctly_rounded_sqrt", options.has(BuildOption::CorrectlyRoundedDivideSqrt)),
        ("wavefrontsize64", true),
    ];
    let mut names: Vec<String> = ["ocml", "ockl", "oclc_abi_version_500"].map(Into::into).into();
    let version = format!("oclc_isa_version_{}", processor.name.trim_start_matches("gfx"));
    // Libraries from before gfx942 have its forerunner, which lacks nothing that they use.
    let is_newer = processor.has(gcnsim_isa::Features::GFX940_INSTS) && !folder.join(format!("{version}.bc")).exists();
    names.push(if is_newer { "oclc_isa_version_940".into() } else { version });
    names.extend(switches.map(|(name, is_on)| format!("oclc_{name}_{}", if is_on { "on" } else { "off" })));
    names.iter().map(|name| folder.join(format!("{name}.bc"))).filter(|path| path.exists()).collect()
}
