//! `gcnsim lower`, `asm` and `disasm`: a program from one form to another.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use gcnsim_api::error::{Error, Result};
use gcnsim_api::files;
use gcnsim_api::launch::JobRequest;
use gcnsim_api::program::{EntryPoints, Ir, Language, Loaded};
use gcnsim_api::text::printable;
use gcnsim_isa::{Diagnostic, Processor, raw};
use gcnsim_lower::{Compiled, Instrumentation, PASSES, compile_instrumented};

use super::options::ProgramOptions;
use super::source_flags::{PreprocessorFlags, SymbolFlags};
use super::{Status, output};

const MAX_RAW_LINE_BYTES: u64 = 1 << 16;

#[derive(clap::Args)]
pub(super) struct Destination {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Destination {
    fn write(&self, request: &JobRequest, program: &Loaded, bytes: &[u8], is_text: bool) -> Result<Status> {
        match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) => {
                files::check_output(path, &[request.inputs(), program.includes.clone()].concat())?;
                files::write(path, bytes)
            }
            None if !output::is_terminal() => output::print_bytes(bytes),
            None if is_text => output::print(&String::from_utf8_lossy(bytes)),
            None => Err(Error::new("a code object is not for a terminal").help("name a file with -o")),
        }?;
        Ok(Status::Clean)
    }
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim lower example:reduce --mcpu tahiti
  gcnsim lower k.ll --emit layout --lds-strategy table
  gcnsim lower k.cl --emit obj -o k.o
  gcnsim lower k.ll --print-after=select,regalloc")]
#[command(mut_arg("file", |file| {
    file.required(false).required_unless_present("print_passes").default_value_if("print_passes", "true", "-")
}))]
pub(super) struct Lower {
    #[arg(long, value_enum, default_value_t = Emit::Asm)]
    emit: Emit,
    /// Compile only this entry point, as a launch of it does
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    destination: Destination,
    /// Accepted for habit's sake: the layout is JSON anyway
    #[arg(long, hide = true)]
    json: bool,
    /// Print the IR or the machine IR after these passes, to standard error
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_name)]
    print_after: Vec<&'static str>,
    /// Print it after every pass
    #[arg(long)]
    print_after_all: bool,
    /// List the passes in order, and compile nothing
    #[arg(long)]
    print_passes: bool,
    /// Verify the code after each pass, and prove the register allocation, as `verify` and `fuzz` always do
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// Assembly, in LLVM's syntax
    Asm,
    /// An ELF code object
    Obj,
    /// The IR after LDS layout
    Ir,
    /// Each entry point's LDS variables, as JSON
    Layout,
    /// The IR before any pass: for OpenCL C, what clang made of it
    Input,
}

fn pass_name(typed: &str) -> Result<&'static str, String> {
    let names = || PASSES.iter().map(|pass| pass.name);
    names().find(|name| *name == typed).ok_or_else(|| {
        let suggestion = Diagnostic::new("").suggest(typed, names()).help;
        format!("there is no such pass; {}", suggestion.as_deref().unwrap_or("--print-passes lists them"))
    })
}

/// What the passes print comes out even if a later one fails.
fn compile(ir: &Ir, instrumentation: &Instrumentation) -> gcnsim_isa::Result<Compiled> {
    let mut dumps = String::new();
    let compiled = compile_instrumented(&ir.module, &ir.target, ir.strategy, instrumentation, &mut dumps);
    output::print_note(&dumps);
    Ok(compiled?)
}

impl Lower {
    fn instrumentation(&self) -> Result<Instrumentation> {
        let all = PASSES.iter().map(|pass| pass.name);
        let print_after: Vec<_> = all.filter(|name| self.print_after_all || self.print_after.contains(name)).collect();
        if (self.verify_each || !print_after.is_empty()) && !matches!(self.emit, Emit::Asm | Emit::Obj) {
            return Err(Error::new("passes are printed and verified only with --emit asm or --emit obj"));
        }
        Ok(Instrumentation { verify: self.verify_each || Instrumentation::default().verify, print_after })
    }

    pub fn run(self) -> Result<Status> {
        if self.print_passes {
            output::print(&String::from_iter(PASSES.iter().map(|pass| format!("{:20} {}\n", pass.name, pass.about))))?;
            return Ok(Status::Clean);
        }
        let instrumentation = self.instrumentation()?;
        let request = self.program.request()?;
        let program = request.load(self.kernel.map_or(EntryPoints::All, |name| EntryPoints::Only(vec![Some(name)])))?;
        let ir = program.ir("`lower`")?;
        let blame = |error| program.source.blame(error);
        let bytes = match self.emit {
            Emit::Asm => compile(ir, &instrumentation).and_then(|it| it.unit.to_text()).map_err(blame)?.into(),
            Emit::Obj => compile(ir, &instrumentation).and_then(|it| it.unit.to_object()).map_err(blame)?,
            Emit::Ir => ir.lay_out().map_err(blame)?.0.to_string().into(),
            Emit::Layout => output::json_line(&ir.lay_out().map_err(blame)?.1)?.into(),
            Emit::Input => program.source.text.as_bytes().into(),
        };
        self.destination.write(&request, &program, &bytes, self.emit != Emit::Obj)
    }
}

/// The arguments of `asm` and of `disasm`.
#[derive(clap::Args)]
pub(super) struct Translate {
    /// The input, or - for standard input
    #[arg(required_unless_present = "raw")]
    file: Option<PathBuf>,
    /// One instruction a line, from standard input to standard output, with its bytes in hex: `02 03 00 7e`
    #[arg(long, conflicts_with_all = ["file", "output"])]
    raw: bool,
    /// The processor, such as gfx803 or fiji [default: the file's own, else gfx900]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// The triple [default: the file's own, else amdgcn-amd-amdhsa]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    #[command(flatten)]
    destination: Destination,
}

#[derive(clap::Args)]
pub(super) struct Assemble {
    #[command(flatten)]
    translate: Translate,
    #[command(flatten)]
    symbols: SymbolFlags,
    #[command(flatten)]
    preprocessor: PreprocessorFlags,
}

impl Assemble {
    pub fn run(self) -> Result<Status> {
        let Assemble { translate, symbols, preprocessor } = self;
        let Some(path) = &translate.file else { return translate.each_line(raw::assemble_line) };
        let request =
            JobRequest { clang: preprocessor.into(), assembler: symbols.into(), ..JobRequest::for_program(path) };
        let request = translate.target(request);
        let program = Loaded::new(path, Language::of_assembly(path), &files::read(path)?, &request.load_options())?;
        translate.destination.write(&request, &program, &program.object_bytes()?, false)
    }
}

impl Translate {
    pub fn disassemble(self) -> Result<Status> {
        let Some(path) = &self.file else { return self.each_line(raw::disassemble_line) };
        let request = self.target(gcnsim_api::launch::JobRequest::open(path)?);
        let program = request.load(EntryPoints::All)?;
        self.destination.write(&request, &program, program.code()?.listing().as_bytes(), true)
    }

    fn target(&self, request: JobRequest) -> JobRequest {
        JobRequest {
            mcpu: self.mcpu.clone().or(request.mcpu),
            mtriple: self.mtriple.clone().or(request.mtriple),
            ..request
        }
    }

    /// Answers each line as it comes, so that another program can hold a conversation.
    fn each_line(&self, translate: fn(Processor, &str) -> gcnsim_isa::Result<String>) -> Result<Status> {
        let processor = self.mcpu.as_deref().map(Processor::from_name).transpose()?.unwrap_or_default();
        let mut input = io::stdin().lock();
        let mut line = Vec::new();
        let unreadable = |cause: String| files::cannot("read", Path::new("standard input"), cause);
        while input
            .by_ref()
            .take(MAX_RAW_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(|error| unreadable(error.to_string()))?
            > 0
        {
            if line.len() as u64 == MAX_RAW_LINE_BYTES {
                return Err(unreadable(format!("a line exceeds limit {MAX_RAW_LINE_BYTES} bytes")));
            }
            let text = String::from_utf8_lossy(&line);
            let answer = translate(processor, text.trim_start_matches('\u{feff}').trim());
            let answer = answer.unwrap_or_else(|error| format!("error: {error}").replace('\n', " "));
            if !output::offer(format!("{}\n", printable(&answer)).as_bytes())? {
                break;
            }
            line.clear();
        }
        Ok(Status::Clean)
    }
}
