//! Turns OpenCL C and HIP into self-contained IR with nothing but a clang, and preprocesses assembly.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use gcnsim_isa::Processor;
use tempfile::TempDir;

use super::builtins;
use super::device_libraries::{DeviceLibrary, uses_mesa};
use super::options::{BuildOption, ClangOptions};
use super::tool::Tool;
use crate::error::{Error, Result};
use crate::files::{self, cannot};

/// The first to know code object version 5, whose hidden arguments the built-ins read.
const OLDEST_CLANG: u32 = 15;
const LIBRARY_STANDARD: &str = "CL2.0";

const IR_AS_TEXT: [&str; 3] = ["-S", "-emit-llvm", "-fno-discard-value-names"];

/// A source file, and how clang is to read it.
#[derive(Clone)]
pub struct TranslationUnit {
    pub path: PathBuf,
    pub text: Arc<[u8]>,
    pub processor: Processor,
    pub options: ClangOptions,
    pub is_hip: bool,
}

pub struct Preprocessed {
    pub text: String,
    /// The files that it is made from, such as those of `#include` and `#embed`.
    pub includes: Vec<PathBuf>,
}

/// IR with line tables, and with every built-in linked that some library has.
pub struct CompiledSource {
    pub ir: String,
    /// What [`TranslationUnit::unoptimised`] gives, where that was made on the way.
    pub unoptimised: Option<String>,
    /// The files that it is made from, such as those of `#include` and `#embed`.
    pub includes: Vec<PathBuf>,
}

impl TranslationUnit {
    /// The front end and the optimiser run apart, so that the promise of whole workgroups can be taken back between.
    pub fn compile(&self) -> Result<CompiledSource> {
        let clang = Clang::new(self)?;
        let level = self.options.level();
        let linked = clang.front_end(level)?;
        let ir = without_kernel_twins(&clang.optimise(&linked, level)?);
        Ok(CompiledSource { ir, unoptimised: (level != "0").then_some(linked), includes: clang.includes() })
    }

    /// The IR as the front end hands it to the optimiser: with lifetime markers, which `-O0` would leave out, and
    /// before any pass has run.
    pub fn unoptimised(&self) -> Result<String> {
        let level = self.options.level();
        Clang::new(self)?.front_end(if level == "0" { "1" } else { level })
    }

    /// LLVM's code object for IR that has been [compiled](Self::compile).
    pub fn generate(&self, ir: &str) -> Result<Vec<u8>> {
        let clang = Clang::new(self)?;
        let mut arguments = clang.target_arguments("ir");
        let level = format!("-O{}", self.options.level());
        arguments.extend(["-c", "-w", &level, "-Xclang", "-disable-llvm-passes", "-"].map(Into::into));
        clang.tool.output(arguments, ir.as_bytes(), &format!("generate code for {}", self.path.display()))
    }

    /// One module from the [unoptimised](Self::unoptimised) IR of several. The unit gives only the options.
    pub fn link(&self, modules: &[&str]) -> Result<CompiledSource> {
        let clang = Clang::new(self)?;
        let plain = |more: &[&str]| {
            let fixed = ["-w", "-Xclang", "-disable-llvm-passes", "-"].iter().chain(more).map(Into::into);
            clang.target_arguments("ir").into_iter().chain(fixed).collect::<Vec<OsString>>()
        };
        let mut arguments = plain(&IR_AS_TEXT);
        for (index, module) in modules.iter().enumerate().skip(1) {
            let path = clang.folder.path().join(format!("{index}.bc"));
            files::write(&path, &clang.tool.output(plain(&["-c", "-emit-llvm"]), module.as_bytes(), "link")?)?;
            arguments.extend(["-Xclang".into(), "-mlink-bitcode-file".into(), "-Xclang".into(), path.into()]);
        }
        let linked = clang.tool.output(arguments, modules.first().unwrap_or(&"").as_bytes(), "link")?;
        let linked = String::from_utf8_lossy(&linked).into_owned();
        let ir = without_kernel_twins(&clang.optimise(&linked, self.options.level())?);
        Ok(CompiledSource { ir, unoptimised: Some(linked), includes: Vec::new() })
    }

    /// All that decides what [`compile`](Self::compile) gives, but for gcnsim itself.
    pub fn fingerprint(&self) -> Result<Vec<u8>> {
        let clang = Clang::new(self)?;
        let libraries = match DeviceLibrary::installed(self.processor, &self.options) {
            Some(DeviceLibrary::Rocm { opencl, others }) => [vec![opencl], others].concat(),
            Some(DeviceLibrary::Libclc(path)) => vec![path],
            None => Vec::new(),
        };
        let tools: Vec<String> = libraries.iter().chain([&clang.tool.path]).map(|path| files::stamp(path)).collect();
        let mut bytes = format!("{} {:?} {tools:?}\n", self.processor, self.options).into_bytes();
        bytes.extend(&*self.text);
        // Only the preprocessor knows which files it finds.
        let text = String::from_utf8_lossy(&bytes).replace("\\\r\n", "").replace("\\\n", "").replace(" includes: ", "");
        if ["include", "import", "embed", "__DATE__", "__TIME"].iter().any(|word| text.contains(word)) {
            let mut arguments = clang.target_arguments("cl");
            arguments.extend(
                clang.language_arguments(self.options.level()).into_iter().chain(["-E".into()]).map(Into::into),
            );
            bytes.extend(clang.read_source(arguments)?.bytes());
        }
        Ok(bytes)
    }

    /// Assembly after the C preprocessor, with the line markers that it leaves.
    pub fn preprocess(&self) -> Result<Preprocessed> {
        let clang = Clang::new(self)?;
        let mut arguments = clang.target_arguments("assembler-with-cpp");
        arguments.extend(["-E", "-w"].map(Into::into));
        Ok(Preprocessed { text: clang.read_source(arguments)?, includes: clang.includes() })
    }

    /// The error for functions that a kernel calls, and that neither the source nor a library defines.
    pub fn undefined(&self, symbols: &[&str]) -> Error {
        let shown: Vec<String> = symbols.iter().map(|name| format!("`{}`", gcnsim_object::demangle(name))).collect();
        let error = Error::new(format!("{}: nothing defines {}", self.path.display(), shown.join(", ")));
        let package = DeviceLibrary::package(self.processor);
        let is_installed = DeviceLibrary::installed(self.processor, &self.options).is_some();
        let is_overloaded = symbols.iter().any(|symbol| symbol.starts_with("_Z"));
        if is_overloaded && !is_installed {
            error.help(format!("the package `{package}` has more built-ins than gcnsim"))
        } else if is_overloaded && self.options.no_device_libs {
            error.help(format!("this build leaves out {package}, which is here and has more built-ins than gcnsim"))
        } else {
            error
        }
    }
}

struct Clang<'a> {
    unit: &'a TranslationUnit,
    tool: Tool,
    folder: TempDir,
}

impl<'a> Clang<'a> {
    fn new(unit: &'a TranslationUnit) -> Result<Self> {
        unit.options.validate()?;
        let tool = Tool::find("clang", unit.options.path.as_deref())?;
        let folder = tempfile::tempdir().map_err(|error| cannot("write", &env::temp_dir(), error))?;
        Ok(Clang { unit, tool, folder })
    }

    fn front_end(&self, level: &str) -> Result<String> {
        let ir = self.link_builtins(level).map_err(|error| match self.tool.version() {
            Some(version) if version < OLDEST_CLANG => Error::new(format!(
                "{} is too old: it is version {version}, not {OLDEST_CLANG} or later",
                self.tool.path.display()
            )),
            _ => error,
        })?;
        let ir = super::mend::mended(&ir);
        Ok(if self.unit.options.has(BuildOption::UniformWorkGroupSize) { ir } else { with_partial_groups(&ir) })
    }

    /// Of two libraries that define a function, the earlier one's is taken. A library's own calls go to later ones.
    fn link_builtins(&self, level: &str) -> Result<String> {
        let TranslationUnit { processor, options, .. } = self.unit;
        let installed = if options.no_device_libs { None } else { DeviceLibrary::installed(*processor, options) };
        if let Some(DeviceLibrary::Rocm { opencl, others }) = installed {
            return self.link_rocm(level, opencl, others);
        }
        let unlinked = self.translate(level, &[])?;
        let mut libraries = Vec::from_iter(self.copies(&unlinked)?);
        libraries.push(self.library("builtins", &builtins::complete(&declared(&unlinked)), LIBRARY_STANDARD)?);
        if let Some(DeviceLibrary::Libclc(libclc)) = installed {
            libraries.push(libclc);
        }
        self.translate(level, &libraries)
    }

    /// Most kernels need nothing of ours, and so take one run.
    fn link_rocm(&self, level: &str, opencl: PathBuf, others: Vec<PathBuf>) -> Result<String> {
        let mut libraries = [vec![opencl], others].concat();
        let ir = self.translate(level, &libraries)?;
        let replacements = builtins::rocm_replacements(&ir);
        let supplement = builtins::rocm_supplement(&ir, &declared(&ir));
        let copies = self.copies(&ir)?;
        if replacements.is_none() && supplement.is_none() && copies.is_none() {
            return Ok(ir);
        }
        if let Some(text) = replacements {
            libraries.insert(1, self.library("replacements", &text, LIBRARY_STANDARD)?);
        }
        if let Some(text) = supplement {
            libraries.insert(0, self.library("builtins", &text, LIBRARY_STANDARD)?);
        }
        libraries.splice(0..0, copies);
        self.translate(level, &libraries)
    }

    /// They are built in the kernel's own version of the language, which decides what type `event_t` is.
    fn copies(&self, ir: &str) -> Result<Option<PathBuf>> {
        let standard = if self.standard().contains("++") { LIBRARY_STANDARD } else { self.standard() };
        builtins::copies(ir).map(|text| self.library("copies", &text, standard)).transpose()
    }

    fn standard(&self) -> &str {
        self.unit.options.standard.as_deref().unwrap_or("CL1.2")
    }

    fn translate(&self, level: &str, libraries: &[PathBuf]) -> Result<String> {
        let mut arguments = if self.unit.is_hip { self.hip_arguments(level)? } else { self.target_arguments("cl") };
        for library in libraries {
            arguments.extend(["-Xclang".into(), "-mlink-builtin-bitcode".into(), "-Xclang".into(), library.into()]);
        }
        let debug = if self.unit.options.with_variables { "-g" } else { "-gline-tables-only" };
        let fixed = ["-Xclang", "-disable-llvm-passes", debug, "-fdebug-compilation-dir=."];
        arguments.extend(fixed.iter().chain(&IR_AS_TEXT).map(Into::into));
        if !self.unit.is_hip {
            arguments.extend(self.language_arguments(level).into_iter().map(Into::into));
        }
        self.read_source(arguments)
    }

    fn optimise(&self, ir: &str, level: &str) -> Result<String> {
        let mut arguments = self.target_arguments("ir");
        arguments.extend(IR_AS_TEXT.into_iter().chain(["-w", &format!("-O{level}"), "-"]).map(Into::into));
        let output = self.tool.output(arguments, ir.as_bytes(), &format!("optimise {}", self.unit.path.display()))?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn hip_arguments(&self, level: &str) -> Result<Vec<OsString>> {
        let TranslationUnit { processor, options, path, .. } = self.unit;
        if uses_mesa(*processor) {
            return Err(Error::new(format!("{}: HIP needs flat addresses, which {processor} lacks", path.display())));
        }
        let fixed =
            ["-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpulib", "-fno-crash-diagnostics", "-w"];
        let abi = ["-mcode-object-version=5", "-mprintf-kind=buffered", "-o", "-"];
        let chosen = [format!("--offload-arch={}", processor.name), format!("-O{level}")];
        let mut arguments: Vec<OsString> =
            fixed.iter().chain(&abi).map(Into::into).chain(chosen.map(Into::into)).collect();
        arguments.extend(options.has(BuildOption::FastRelaxedMath).then(|| "-ffast-math".into()));
        arguments.extend(super::hip::header_arguments(self.folder.path(), !options.no_device_libs)?);
        Ok(arguments)
    }

    fn language_arguments(&self, level: &str) -> Vec<String> {
        let options = &self.unit.options;
        let standard = self.standard();
        let mut arguments = vec![format!("-cl-std={standard}"), format!("-O{level}")];
        // In C99 a function that is only `inline` has its definition in another file, and a kernel has no other.
        if !standard.contains("++") {
            arguments.extend(["-Dinline=", "-D__inline=", "-D__inline__="].map(Into::into));
        }
        if !options.has(BuildOption::WarningsAreErrors) {
            // Kernels in the wild convert pointers freely, which clang has refused only since versions 15 and 22.
            arguments.extend(["-w", "-Wno-int-conversion", "-Wno-incompatible-pointer-types"].map(Into::into));
        }
        // The first is in the level. clang lacks the second, which only waives a promise.
        let withheld = [BuildOption::OptDisable, BuildOption::NoSubgroupIfp];
        let passed = options.options.iter().filter(|option| !withheld.contains(option));
        arguments.extend(passed.map(|option| <&str>::from(option).into()));
        arguments
    }

    /// Compiles built-ins to a file of bitcode, which is optimised only once it is linked.
    fn library(&self, name: &str, text: &str, standard: &str) -> Result<PathBuf> {
        let mut arguments = self.target_arguments("cl");
        let fixed =
            [&format!("-cl-std={standard}"), "-w", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-"];
        arguments.extend(fixed.map(Into::into));
        // Or LLVM would make `sincos` of the `sin` and the `cos` that define it.
        arguments.push("-fno-builtin".into());
        if uses_mesa(self.unit.processor) {
            arguments.push("-DGCNSIM_MESA".into());
        }
        let inherited = [BuildOption::DenormsAreZero, BuildOption::CorrectlyRoundedDivideSqrt];
        let inherited = inherited.into_iter().filter(|&option| self.unit.options.has(option));
        arguments.extend(inherited.map(|option| <&str>::from(option).into()));
        let path = self.folder.path().join(format!("{name}.bc"));
        files::write(&path, &self.tool.output(arguments, text.as_bytes(), "compile gcnsim's built-ins")?)?;
        Ok(path)
    }

    fn target_arguments(&self, language: &str) -> Vec<OsString> {
        let cpu = format!("-mcpu={}", self.unit.processor.name);
        let abi: &[&str] = if uses_mesa(self.unit.processor) {
            &["--target=amdgcn-mesa-mesa3d"]
        } else {
            &["--target=amdgcn-amd-amdhsa", "-mcode-object-version=5"]
        };
        let fixed = ["-x", language, "-nogpulib", "-fno-crash-diagnostics", &cpu, "-o", "-"];
        fixed.iter().chain(abi).map(Into::into).collect()
    }

    /// Runs clang on the user's source. No text of the user's may pass for an option or for an `@file` of options.
    fn read_source(&self, mut arguments: Vec<OsString>) -> Result<String> {
        let TranslationUnit { path, text, options, .. } = self.unit;
        let guarded = |path: &Path| Path::new(".").join(path).into_os_string();
        arguments.extend(options.defines.iter().filter(|name| !name.is_empty()).map(|name| format!("-D{name}").into()));
        arguments.extend(options.includes.iter().flat_map(|folder| ["-I".into(), guarded(folder)]));
        let rule = [
            "-dependency-file".into(),
            self.dependency_file().into(),
            "-MT".into(),
            "_".into(),
            "-sys-header-deps".into(),
        ];
        arguments.extend(rule.into_iter().flat_map(|word: OsString| ["-Xclang".into(), word]));
        // The driver hands the front end the file's name alone, too.
        let is_like_options = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
        if is_like_options {
            arguments.extend(["-iquote".into(), guarded(files::folder_of(path)), "-".into()]);
        } else if !path.is_file() {
            // A stream cannot be read twice, so clang gets its text.
            arguments.push("-".into());
        } else if path.to_string_lossy().starts_with(char::is_alphanumeric) {
            arguments.push(path.into());
        } else {
            arguments.push(guarded(path));
        }
        let output = self.tool.output(arguments, text, &format!("compile {}", path.display()))?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    fn dependency_file(&self) -> PathBuf {
        self.folder.path().join("dependencies")
    }

    fn includes(&self) -> Vec<PathBuf> {
        let rule = fs::read(self.dependency_file()).unwrap_or_default();
        prerequisites(&String::from_utf8_lossy(&rule))
    }
}

/// Of a Makefile's rule, as clang escapes them.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    // No name holds a NUL, so one can stand for an escaped space.
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let names = rule.split([' ', '\r', '\n']).filter(|name| !name.is_empty()).skip(1);
    names.map(|name| name.replace('\0', " ").into()).collect()
}

/// OpenCL C 1.2 has only whole workgroups, so clang lets the optimiser drop what a partial one needs, whatever its flags.
fn with_partial_groups(ir: &str) -> String {
    let edit = |line: &str| {
        if !line.starts_with("attributes #") {
            return line.to_owned();
        }
        // After LLVM 22 the attribute has no value.
        line.replace(r#""uniform-work-group-size"="true""#, r#""uniform-work-group-size"="false""#)
            .replace(r#""uniform-work-group-size" "#, "")
    };
    ir.split_inclusive('\n').map(edit).collect()
}

/// The symbols of the functions that have no body.
fn declared(ir: &str) -> Vec<&str> {
    let declarations = ir.lines().filter(|line| line.starts_with("declare "));
    declarations.filter_map(|line| line.split_once('@')?.1.split('(').next()).collect()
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
