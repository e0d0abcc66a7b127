//! An input of any kind, loaded: LLVM IR that is still to be compiled, or machine code.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use gcnsim_ir::lds::Layout;
use gcnsim_ir::{self as ir, Module, Op, Target};
use gcnsim_isa::{CodeObject, Diagnostic, Kernel, Processor, SourceLine, Triple, find_kernel};
use gcnsim_lower::{Compiled, Strategy};
use gcnsim_reference::{self as reference, Interpreter, Mode};

use crate::error::{Error, Result, Source};
use crate::launch::{Origin, Plan};
use crate::{files, toolchain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    OpenCl,
    Ir,
    Bitcode,
    Assembly,
    CodeObject,
    RawWords,
}

impl Language {
    fn of(path: &Path, bytes: &[u8]) -> Result<Self> {
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_ascii_lowercase());
        Ok(match extension.as_deref() {
            _ if bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") => {
                Language::CodeObject
            }
            _ if bytes.starts_with(b"BC\xc0\xde") => Language::Bitcode,
            Some("cl") => Language::OpenCl,
            Some("ll") => Language::Ir,
            Some("bc") => Language::Bitcode,
            Some("s" | "asm") => Language::Assembly,
            Some("hsaco" | "co" | "o" | "so" | "elf") => Language::CodeObject,
            Some("bin") => Language::RawWords,
            _ if path == "-" || path.starts_with("/dev") => Language::of_text(&String::from_utf8_lossy(bytes)),
            _ => {
                let error = Error::new(format!("cannot tell what {} holds from its name", path.display()));
                return Err(error.help("the inputs are .ll, .bc, .cl, .s, .hsaco, .co, .o, .bin and .toml"));
            }
        })
    }

    /// For a stream, which has no name to go by.
    fn of_text(text: &str) -> Self {
        let starts = |words: &[&str]| {
            text.lines().any(|line| {
                line.split([' ', '\t']).find(|word| !word.is_empty()).is_some_and(|word| words.contains(&word))
            })
        };
        if starts(&["define", "declare", "target", "source_filename"]) {
            Language::Ir
        } else if starts(&["kernel", "__kernel"]) || text.contains("kernel void") {
            Language::OpenCl
        } else {
            Language::Assembly
        }
    }
}

/// A clone shares the work of compiling.
#[derive(Clone)]
pub(crate) struct Loaded {
    /// The IR or assembly. Its text is empty for a binary.
    pub source: Source,
    /// Texts that source lines may name and that are not files: an example's, or standard input.
    texts: Vec<Source>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Ir(Arc<Ir>),
    Code { object: Arc<CodeObject>, bytes: Arc<[u8]> },
}

pub(crate) struct Ir {
    pub module: Module,
    pub target: Target,
    pub strategy: Strategy,
    kernels: Vec<Kernel>,
    code: OnceLock<gcnsim_isa::Result<Arc<CodeObject>>>,
}

impl Loaded {
    pub fn open(plan: &Plan) -> Result<Self> {
        let Origin::Example(example) = &plan.origin else { return Loaded::open_file(&plan.program, plan) };
        let name = plan.program.to_string_lossy();
        let text = example.file(&name).ok_or_else(|| Error::new(format!("the example has no file {name}")))?;
        let loaded = Loaded::new(&plan.program, Language::of(&plan.program, &[])?, text.as_bytes(), plan)?;
        Ok(Loaded { texts: example.files.iter().map(|(name, text)| Source::new(name, text)).collect(), ..loaded })
    }

    /// `plan` gives the target and the compiler's options.
    pub fn open_file(path: &Path, plan: &Plan) -> Result<Self> {
        let bytes = files::read(path)?;
        Loaded::new(path, Language::of(path, &bytes)?, &bytes, plan)
    }

    pub fn new(path: &Path, language: Language, bytes: &[u8], plan: &Plan) -> Result<Self> {
        let name = if path == "-" { "<stdin>".into() } else { path.to_string_lossy() };
        let named = plan.mcpu.as_deref().map(Processor::from_name).transpose()?;
        let triple = plan.mtriple.as_deref().map(|text| Triple::parse(text, named)).transpose()?;
        let processor = named.or(triple.and_then(|triple| triple.processor));
        let code = |source: Source, bytes: &[u8], object: gcnsim_isa::Result<CodeObject>| {
            let object = Arc::new(object.map_err(|error| source.blame(error))?);
            Ok(Loaded { source, texts: Vec::new(), form: Form::Code { object, bytes: bytes.into() } })
        };
        match language {
            Language::Ir => Loaded::from_ir(Source::from_utf8(&name, bytes)?, plan),
            Language::Bitcode => {
                let text = toolchain::disassemble_bitcode(&name, bytes)?;
                Loaded::from_ir(Source::from_utf8(&format!("{name} (as text)"), &text)?, plan)
            }
            Language::OpenCl => {
                let text = toolchain::compile_opencl(path, bytes, processor.unwrap_or_default(), &plan.clang)?;
                let loaded = Loaded::from_ir(Source::from_utf8(&format!("{name} (as IR)"), text.as_bytes())?, plan)?;
                Ok(Loaded { texts: vec![Source::new(&name, &String::from_utf8_lossy(bytes))], ..loaded })
            }
            Language::Assembly => {
                let source = Source::from_utf8(&name, bytes)?;
                let elf = gcnsim_isa::assemble_file(Path::new(&*name), &source.text, processor, triple)
                    .map_err(|error| source.blame(error))?;
                code(source, &elf, CodeObject::parse(&elf, None))
            }
            Language::CodeObject => code(Source::new(&name, ""), bytes, CodeObject::parse(bytes, processor)),
            Language::RawWords => {
                let unknown =
                    || Diagnostic::new("raw words do not say which processor they are for").help("give --mcpu");
                code(
                    Source::new(&name, ""),
                    bytes,
                    processor.ok_or_else(unknown).and_then(|cpu| CodeObject::fragment(cpu, bytes)),
                )
            }
        }
    }

    pub fn from_ir(source: Source, plan: &Plan) -> Result<Self> {
        let processor = plan.mcpu.as_deref().map(Processor::from_name).transpose()?;
        let strategy = plan.lds_strategy.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        let load = || {
            let mut module = ir::parse(&source.text)?;
            default_to_own_lines(&mut module, &source.name);
            let target = Target::resolve(&module, processor, plan.mtriple.as_deref())?;
            Ok(Ir {
                kernels: gcnsim_lower::entry_points(&module, &target)?,
                module,
                target,
                strategy,
                code: OnceLock::new(),
            })
        };
        let form = Form::Ir(Arc::new(load().map_err(|error| source.blame(error))?));
        Ok(Loaded { source, texts: Vec::new(), form })
    }

    pub fn processor(&self) -> Processor {
        match &self.form {
            Form::Ir(ir) => ir.target.processor,
            Form::Code { object, .. } => object.processor,
        }
    }

    /// For IR, only the signatures.
    fn kernels(&self) -> &[Kernel] {
        match &self.form {
            Form::Ir(ir) => &ir.kernels,
            Form::Code { object, .. } => &object.kernels,
        }
    }

    pub fn entry_point(&self, name: Option<&str>) -> Result<&Kernel> {
        let kernels = self.kernels();
        let names = || kernels.iter().take(20).map(|kernel| kernel.name.as_str()).collect::<Vec<_>>().join(", ");
        let found =
            match (name, kernels) {
                (_, []) => Err(Diagnostic::new("it has no kernel or shader")),
                (Some(name), _) => find_kernel(kernels, name),
                (None, [only]) => Ok(only),
                (None, _) => Err(Diagnostic::new(format!("it has several entry points: {}", names()))
                    .help("choose one with --kernel")),
            };
        found.map_err(|error| self.source.blame(error))
    }

    pub fn as_ir(&self) -> Option<&Ir> {
        match &self.form {
            Form::Ir(ir) => Some(ir),
            Form::Code { .. } => None,
        }
    }

    /// `user` is what needs the IR, for the message.
    pub fn ir(&self, user: &str) -> Result<&Ir> {
        self.as_ir().ok_or_else(|| {
            self.source.blame(Diagnostic::new(format!("{user} needs LLVM IR, and this is machine code")))
        })
    }

    pub fn interpreter(&self, user: &str, mode: Mode) -> Result<Interpreter<'_>> {
        let ir = self.ir(user)?;
        // Where our compiler refuses the module, that is for it to say: the IR may still have a meaning.
        let layout = (mode != Mode::VerifyForeign).then(|| ir.lay_out().ok()).flatten().map(|(_, layout)| layout);
        let options = reference::Options { target: ir.target, layout, mode, file: self.source.name.to_string() };
        Ok(Interpreter::new(&ir.module, options))
    }

    /// IR goes through our compiler and comes back from the bytes of a code object.
    pub fn code(&self) -> Result<Arc<CodeObject>> {
        match &self.form {
            Form::Code { object, .. } => Ok(object.clone()),
            Form::Ir(ir) => ir.code().map_err(|error| self.source.blame(error)),
        }
    }

    pub fn object_bytes(&self) -> Result<Vec<u8>> {
        match &self.form {
            Form::Code { bytes, .. } => Ok(bytes.to_vec()),
            Form::Ir(ir) => {
                ir.compile().and_then(|compiled| compiled.unit.to_object()).map_err(|error| self.source.blame(error))
            }
        }
    }

    /// The text of a file that a [`SourceLine`] names, if it can be had.
    pub fn source_text(&self, file: &str) -> Option<Arc<str>> {
        let own =
            self.texts.iter().chain([&self.source]).find(|source| *source.name == *file && !source.text.is_empty());
        own.map(|source| source.text.clone()).or_else(|| {
            let compiled_in =
                self.code().ok().and_then(|object| Some(Path::new(object.source_directory()?).join(file)));
            let beside = files::folder_of(Path::new(&*self.source.name)).join(file);
            let path = compiled_in.into_iter().chain([file.into(), beside]).find(|path| path.is_file())?;
            Some(String::from_utf8_lossy(&files::read(&path).ok()?).into())
        })
    }
}

impl Ir {
    pub fn lay_out(&self) -> gcnsim_isa::Result<(Module, Layout)> {
        gcnsim_lower::run_through_lds_layout(&self.module, &self.target, self.strategy)
    }

    pub fn compile(&self) -> gcnsim_isa::Result<Compiled> {
        gcnsim_lower::compile(&self.module, &self.target, self.strategy)
    }

    pub fn code(&self) -> gcnsim_isa::Result<Arc<CodeObject>> {
        self.code.get_or_init(|| CodeObject::parse(&self.compile()?.unit.to_object()?, None).map(Arc::new)).clone()
    }

    pub fn atomic_lines(&self) -> BTreeSet<SourceLine> {
        let is_atomic = |op: &Op| {
            matches!(
                op,
                Op::Load { atomic: Some(_), .. }
                    | Op::Store { atomic: Some(_), .. }
                    | Op::AtomicRmw { .. }
                    | Op::CmpXchg { .. }
            )
        };
        let instructions = self.module.functions.values().flat_map(|function| function.insts.values());
        instructions
            .filter(|inst| is_atomic(&inst.op))
            .filter_map(|inst| self.module.source_line(inst.origin))
            .collect()
    }
}

/// IR without debug information is its own source.
fn default_to_own_lines(module: &mut Module, name: &str) {
    if module.files.is_empty() {
        let file = module.files.push(name.into());
        for inst in module.functions.values_mut().flat_map(|function| function.insts.values_mut()) {
            inst.origin.source = (inst.origin.line != 0).then_some((file, inst.origin.line));
        }
    }
}
