//! An input of any kind, loaded: LLVM IR that is still to be compiled, or machine code.

mod assembly;
mod constructors;
mod entry_points;
mod ir;
mod language;
mod options;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gcnsim_isa::{Diagnostic, Hint, Processor, Span};
use gcnsim_launch::{Dispatch, Grid};
use gcnsim_object::address_map::IMAGES;
use gcnsim_object::{CodeObject, Kernel, Os};
use gcnsim_reference::{self as reference, Interpreter, Mode};

pub use self::constructors::is_for_the_runtime;
pub use self::entry_points::EntryPoints;
pub use self::ir::Ir;
pub use self::language::Language;
pub use self::options::{AssemblerOptions, LoadOptions};
use crate::error::{Error, Result, Source};
use crate::examples::Example;
use crate::files;
use crate::toolchain::{self, CompiledSource, TranslationUnit};

/// A clone shares the work of compiling.
#[derive(Clone)]
pub struct Loaded {
    /// The IR or assembly. Its text is empty for a binary.
    pub source: Source,
    /// The files that it includes.
    pub includes: Vec<PathBuf>,
    /// Texts that source lines may name and that are not files: an example's, or standard input.
    texts: Vec<Source>,
    form: Form,
    written: Option<Arc<FromSource>>,
    /// Entry points that were left out, and why.
    refused: Vec<(Kernel, Error)>,
}

#[derive(Clone)]
enum Form {
    Ir(Arc<Ir>),
    Code { object: Arc<CodeObject>, bytes: Arc<[u8]> },
}

/// The OpenCL C or HIP that the IR was made from.
struct FromSource {
    unit: TranslationUnit,
    options: LoadOptions,
    unoptimised_text: Option<String>,
    unoptimised: OnceLock<Result<Loaded>>,
}

impl Loaded {
    pub fn open(path: &Path, options: &LoadOptions) -> Result<Self> {
        let bytes = files::read(path)?;
        Loaded::new(path, Language::of(path, &bytes)?, &bytes, options)
    }

    pub fn open_example(example: &Example, path: &Path, options: &LoadOptions) -> Result<Self> {
        let name = path.to_string_lossy();
        let text = example.file(&name).ok_or_else(|| Error::new(format!("the example has no file {name}")))?;
        let loaded = Loaded::new(path, Language::of(path, &[])?, text.as_bytes(), options)?;
        Ok(Loaded { texts: example.files.iter().map(|(name, text)| Source::new(name, text)).collect(), ..loaded })
    }

    pub fn new(path: &Path, language: Language, bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        let name = if path == "-" { "<stdin>".into() } else { path.to_string_lossy() };
        let processor = options.processor()?;
        let unit = || TranslationUnit {
            path: path.into(),
            text: bytes.into(),
            processor: processor.unwrap_or_default(),
            options: options.clang.clone(),
            is_hip: language == Language::Hip,
        };
        let texts = || vec![Source::new(&name, &String::from_utf8_lossy(bytes))];
        match language {
            Language::Ir => Loaded::from_ir(Source::from_utf8(&name, bytes)?, options),
            Language::Bitcode => {
                let text = toolchain::disassemble_bitcode(&name, bytes)?;
                Loaded::from_ir(Source::from_utf8(&format!("{name} (as text)"), &text)?, options)
            }
            Language::OpenCl | Language::Hip => {
                let unit = unit();
                let compiled = unit.compile()?;
                Loaded::from_compiled(&name, unit, compiled, options)
            }
            Language::Assembly => Loaded::assemble(Source::from_utf8(&name, bytes)?, path, options),
            Language::AssemblyWithCpp => {
                let preprocessed = assembly::preprocess(unit(), options)?;
                let source = Source::from_utf8(&format!("{name} (preprocessed)"), preprocessed.text.as_bytes())?;
                let mut loaded = Loaded::assemble(source, path, options)?;
                loaded.includes.extend(preprocessed.includes);
                Ok(Loaded { texts: texts(), ..loaded })
            }
            Language::CodeObject => {
                let source = Source::new(&name, "");
                let chosen = entry_points::code_object(bytes, processor, &options.entry_points)
                    .map_err(|error| source.blame(error))?;
                Loaded::from_code(source, &chosen, CodeObject::parse(&chosen, processor))
            }
            Language::RawWords => {
                let unknown =
                    || Diagnostic::new("raw words do not say which processor they are for").hint(Hint::NameProcessor);
                let object = processor.ok_or_else(unknown).and_then(|cpu| CodeObject::fragment(cpu, bytes));
                Loaded::from_code(Source::new(&name, ""), bytes, object)
            }
        }
    }

    /// `name` is what the IR's line tables call the source.
    pub fn from_compiled(
        name: &str,
        unit: TranslationUnit,
        compiled: CompiledSource,
        options: &LoadOptions,
    ) -> Result<Self> {
        let loaded = Loaded::from_ir(Source::new(&format!("{name} (as IR)"), &compiled.ir), options)?;
        let texts = vec![Source::new(name, &String::from_utf8_lossy(&unit.text))];
        let written = FromSource {
            unit,
            options: options.clone(),
            unoptimised_text: compiled.unoptimised,
            unoptimised: OnceLock::new(),
        };
        Ok(Loaded { includes: compiled.includes, texts, written: Some(Arc::new(written)), ..loaded })
    }

    /// None unless it is OpenCL C or HIP.
    pub fn translation_unit(&self) -> Option<&TranslationUnit> {
        self.written.as_ref().map(|written| &written.unit)
    }

    /// Whether a source line's file is the one that was compiled, and no header.
    pub fn is_main_source(&self, file: &str) -> bool {
        let is_it = |unit: &TranslationUnit| {
            self.source_text(file).is_some_and(|text| *text == String::from_utf8_lossy(&unit.text))
        };
        self.translation_unit().is_some_and(is_it)
    }

    /// The same source with another text. No file is written.
    pub fn edited(&self, text: &str) -> Result<Self> {
        let written = self.written.as_ref().ok_or_else(|| Error::new("only source can be edited"))?;
        // clang is given the text of a file whose name starts so, and looks for its headers in the same folder.
        let path = files::folder_of(&written.unit.path).join("@edited");
        let unit = TranslationUnit { path, text: text.as_bytes().into(), ..written.unit.clone() };
        let compiled = unit.compile()?;
        Loaded::from_compiled("<stdin>", unit, compiled, &written.options)
    }

    /// The same machine code at this address, with these bytes as its memory.
    pub fn with_image(&self, address: u64, image: &[u8]) -> Result<Self> {
        let is_slot = IMAGES.number(address).is_some_and(|number| IMAGES.address(number) == address);
        match &self.form {
            Form::Code { object, bytes } if is_slot && object.image.len() == image.len() => {
                let mut object = object.moved_to(address);
                object.image.copy_from_slice(image);
                Ok(Loaded { form: Form::Code { object: Arc::new(object), bytes: bytes.clone() }, ..self.clone() })
            }
            _ => Err(Error::new(format!("the launch file's `[image]` is not that of {}", self.source.name))),
        }
    }

    pub fn from_ir(source: Source, options: &LoadOptions) -> Result<Self> {
        options.processor()?;
        let ir = Ir::parse(&source, options).map_err(|error| source.blame(error))?;
        Ok(Loaded::with_form(source, Form::Ir(Arc::new(ir))))
    }

    fn assemble(source: Source, path: &Path, options: &LoadOptions) -> Result<Self> {
        let path = if path == "-" { Path::new(&*source.name) } else { path };
        let assembled = gcnsim_object::assemble_file(path, &source.text, &options.for_assembler()?);
        let assembled = assembled.map_err(|error| source.blame(error))?;
        let loaded = Loaded::from_code(source, &assembled.object, CodeObject::parse(&assembled.object, None))?;
        Ok(Loaded { includes: assembled.includes, ..loaded })
    }

    fn from_code(source: Source, bytes: &[u8], object: gcnsim_isa::Result<CodeObject>) -> Result<Self> {
        let object = Arc::new(object.map_err(|error| source.blame(error))?);
        Ok(Loaded::with_form(source, Form::Code { object, bytes: bytes.into() }))
    }

    fn with_form(source: Source, form: Form) -> Self {
        Loaded { source, includes: Vec::new(), texts: Vec::new(), form, written: None, refused: Vec::new() }
    }

    /// The IR by which to judge what the author wrote; none for machine code.
    ///
    /// IR is itself. For source it is the front end's, before any pass has used an undefined behaviour, with the same
    /// options and entry points. The built-ins in it have no line tables, so their faults are the calling line's.
    pub fn source_ir(&self) -> Result<Option<&Loaded>> {
        let Some(written) = &self.written else { return Ok(self.as_ir().is_some().then_some(self)) };
        self.refuse_missing_builtins()?;
        let compile = || {
            let text = written.unoptimised_text.clone().map_or_else(|| written.unit.unoptimised(), Ok)?;
            let source = Source::new(&format!("{} (as unoptimised IR)", written.unit.path.display()), &text);
            Ok(Loaded { texts: self.texts.clone(), ..Loaded::from_ir(source, &written.options)? })
        };
        written.unoptimised.get_or_init(compile).as_ref().map(Some).map_err(Error::clone)
    }

    /// For a module whose launches are not known yet: an entry point that cannot be compiled is left out, and its
    /// error is kept for whoever asks for it.
    pub fn without_failing_entry_points(&self) -> Self {
        let Form::Ir(ir) = &self.form else { return self.clone() };
        if self.code().is_ok() {
            return self.clone();
        }
        let mut usable = Vec::new();
        let mut refused = Vec::new();
        for kernel in &ir.kernels {
            match self.part(&[&kernel.name]).and_then(|alone| alone.code()) {
                Ok(_) => usable.push(kernel.name.as_str()),
                Err(error) => refused.push((kernel.clone(), error)),
            }
        }
        self.part(&usable).map_or_else(|_| self.clone(), |rest| Loaded { refused, ..rest })
    }

    /// For IR, the part that these entry points can reach.
    pub fn part(&self, entry_points: &[&str]) -> Result<Self> {
        let Form::Ir(ir) = &self.form else { return Ok(self.clone()) };
        let part = ir.part(entry_points).map_err(|error| self.source.blame(error))?;
        Ok(Loaded { form: Form::Ir(Arc::new(part)), ..self.clone() })
    }

    pub fn processor(&self) -> Processor {
        match &self.form {
            Form::Ir(ir) => ir.target.processor,
            Form::Code { object, .. } => object.processor,
        }
    }

    pub fn os(&self) -> Os {
        match &self.form {
            Form::Ir(ir) => ir.target.os,
            Form::Code { object, .. } => object.os,
        }
    }

    /// For IR, only the signatures.
    pub fn kernels(&self) -> &[Kernel] {
        match &self.form {
            Form::Ir(ir) => &ir.kernels,
            Form::Code { object, .. } => &object.kernels,
        }
    }

    /// With no name, the only one.
    pub fn entry_point(&self, name: Option<&str>) -> Result<&Kernel> {
        let is_meant = |kernel: &Kernel| entry_points::choose(std::slice::from_ref(kernel), name).is_ok();
        entry_points::choose(self.kernels(), name).map_err(|unknown| {
            let refused = self.refused.iter().find(|(kernel, _)| is_meant(kernel));
            refused.map_or_else(|| self.source.blame(unknown), |(_, error)| error.clone())
        })
    }

    /// The dispatch that runs the global constructors, if there are any. It must come before every other.
    pub fn constructors(&self) -> Result<Option<Dispatch>> {
        if !self.kernels().iter().any(|kernel| kernel.name == constructors::KERNEL) {
            return Ok(None);
        }
        Ok(Some(Dispatch::new(constructors::KERNEL, Grid::new(&[1], &[1], &[])?, Vec::new())))
    }

    pub fn as_ir(&self) -> Option<&Ir> {
        match &self.form {
            Form::Ir(ir) => Some(ir),
            Form::Code { .. } => None,
        }
    }

    /// `user` is what needs the IR, for the message.
    pub fn ir(&self, user: &str) -> Result<&Ir> {
        self.refuse_missing_builtins()?;
        self.as_ir().ok_or_else(|| {
            self.source.blame(Diagnostic::new(format!("{user} needs LLVM IR, and this is machine code")))
        })
    }

    fn refuse_missing_builtins(&self) -> Result<()> {
        let (Some(written), Some(ir)) = (&self.written, self.as_ir()) else { return Ok(()) };
        let undefined = ir.undefined_functions();
        if undefined.is_empty() { Ok(()) } else { Err(written.unit.undefined(&undefined)) }
    }

    /// It adds to `options` what the program itself decides.
    pub fn interpreter(&self, user: &str, options: reference::Options) -> Result<Interpreter<'_>> {
        let ir = self.ir(user)?;
        let is_ours = !matches!(options.mode, Mode::VerifyForeign | Mode::CheckSource);
        // Where our compiler refuses the module, that is for it to say: the IR may still have a meaning.
        let layout = is_ours.then(|| ir.lay_out().ok()).flatten().map(|(_, layout)| layout);
        let file = self.source.name.to_string();
        let options =
            reference::Options { target: ir.target, layout, file, simulator: Some(gcnsim_sim::run_snippet), ..options };
        Ok(Interpreter::new(&ir.module, options))
    }

    /// IR goes through our compiler and comes back from the bytes of a code object.
    pub fn code(&self) -> Result<Arc<CodeObject>> {
        self.refuse_missing_builtins()?;
        match &self.form {
            Form::Code { object, .. } => Ok(object.clone()),
            Form::Ir(ir) => ir.code().map_err(|error| self.source.blame(error)),
        }
    }

    pub fn object_bytes(&self) -> Result<Vec<u8>> {
        self.refuse_missing_builtins()?;
        match &self.form {
            Form::Code { bytes, .. } => Ok(bytes.to_vec()),
            Form::Ir(ir) => {
                ir.compile().and_then(|compiled| compiled.unit.to_object()).map_err(|error| self.source.blame(error))
            }
        }
    }

    /// For an error of a run. A wrong format of `printf` is laid at the line that has it.
    pub fn blame(&self, error: Diagnostic) -> Error {
        let format =
            error.message.strip_prefix(gcnsim_launch::services::BAD_FORMAT).and_then(|rest| rest.rsplit_once("\": "));
        let literal = format.map(|(quoted, _)| format!("{quoted}\""));
        let found = literal.and_then(|literal| {
            let includes = self
                .includes
                .iter()
                .filter_map(|path| Source::from_utf8(&path.to_string_lossy(), &files::read(path).ok()?).ok());
            let mut texts = self.texts.iter().cloned().chain(includes);
            texts.find_map(|text| {
                Some((Span::from(text.text.find(&literal).map(|start| start..start + literal.len())?), text))
            })
        });
        match found {
            Some((span, text)) => text.blame(error.or_at(span)),
            None => self.source.blame(error),
        }
    }

    /// The text of a file that a source line names, if it can be had.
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
