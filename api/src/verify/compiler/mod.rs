//! The compiler under test, and its code, made ready to be launched as that compiler meant it.

mod built;
mod entry_point;
pub mod ir_text;
mod llvm;
mod registers;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use gcnsim_ir::{Convention, TypeKind};
use gcnsim_isa::{Diagnostic, Features, Hint};
use gcnsim_launch::{AddressSpace, Dispatch, Grid, RegisterValue};
use gcnsim_lower::CompileError;
use gcnsim_object::{CodeObject, Kernel, Os, Triple};
use gcnsim_sim::{Device, RunOptions};

pub use self::built::Built;
use self::entry_point::Signature;
pub use self::llvm::{choose_maker, run_code_of};
use self::registers::Halves;
use crate::error::{Error, Result};
use crate::launch::{Job, JobRequest};
use crate::program::{Ir, Loaded};
use crate::toolchain::{Llc, LlcResult};

#[derive(Clone)]
pub enum Compiler {
    Ours,
    Llc(Llc),
    /// Whatever made this code.
    Unknown(Loaded),
    Built(Arc<Built>),
    /// Whatever turned the IR into this IR, which is interpreted too.
    Optimiser(Loaded),
}

impl Compiler {
    /// The one that the request names. Given code, the request takes over its processor.
    pub fn of(request: &mut JobRequest) -> Result<Self> {
        let has_llc_options = request.verify.llc.is_some() || !request.verify.llc_args.is_empty();
        match request.verify.against.as_deref().or(has_llc_options.then_some(Path::new("llc"))) {
            None => Ok(Compiler::Ours),
            Some(name) if name == "llc" => {
                Llc::find(request.verify.llc.as_deref(), &request.verify.llc_args).map(Compiler::Llc)
            }
            Some(path) => {
                let code = Loaded::open(path, &request.load_options())?;
                if code.as_ir().is_some() {
                    return Ok(Compiler::Optimiser(code));
                }
                request.mcpu = Some(code.processor().name.into());
                Ok(Compiler::Unknown(code))
            }
        }
    }

    /// The code, in which each shader that the job launches has its [`Kernel::results`]. The inner error is the
    /// compiler's own failure.
    pub(super) fn compile(&self, job: &Job) -> Result<Result<Device, String>> {
        let object = match self {
            Compiler::Ours => match through_ours(&job.program)? {
                Ok(object) => Arc::new(object),
                Err(cause) => return Ok(Err(cause)),
            },
            Compiler::Unknown(code) | Compiler::Optimiser(code) => code.code()?,
            Compiler::Built(built) => return built.device(job).map(Ok),
            Compiler::Llc(llc) => match through_llc(llc, job)? {
                Ok(bytes) => Arc::new(load_from_llc(llc, &bytes)?),
                Err(cause) => return Ok(Err(cause)),
            },
        };
        let mut kernels = Vec::new();
        let describer = Describer::new(if let Compiler::Llc(llc) = self { Some(llc) } else { None });
        for name in launched(job) {
            kernels.push(describer.describe(&job.program, &job.dispatches, &object, name)?);
        }
        // LLVM records them only for HSA.
        let formats = &job.program.ir("`verify`")?.module.printf_formats;
        if kernels.iter().all(|kernel| object.kernels.contains(kernel)) && object.printf_formats.len() >= formats.len()
        {
            return Ok(Ok(Device::new(object)));
        }
        let mut object = Arc::unwrap_or_clone(object);
        if object.printf_formats.is_empty() {
            object.printf_formats.clone_from(formats);
        }
        kernels.into_iter().for_each(|kernel| object.redescribe(kernel));
        Ok(Ok(Device::new(object)))
    }
}

/// Completes what a code object says of its entry points.
struct Describer<'a> {
    llc: Option<&'a Llc>,
    halves: OnceCell<Result<Halves>>,
}

impl<'a> Describer<'a> {
    fn new(llc: Option<&'a Llc>) -> Self {
        Describer { llc, halves: OnceCell::new() }
    }

    fn describe(&self, program: &Loaded, dispatches: &[Dispatch], object: &CodeObject, name: &str) -> Result<Kernel> {
        let ir = program.ir("`verify`")?;
        let blame = |error| program.source.blame(error);
        let mut kernel = object.kernel(name).map_err(blame)?.clone();
        let signature = Signature {
            module: &ir.module,
            text: &program.source.text,
            func: &ir.module[ir.module.find_entry(name).map_err(blame)?],
            parameters: program.entry_point(Some(name))?.parameters.as_deref().unwrap_or_default(),
            os: ir.target.os,
        };
        if signature.func.convention.is_kernel() {
            signature.complete_kernel(object, &mut kernel, dispatches).map_err(blame)?;
            return Ok(kernel);
        }
        let span = signature.func.origin.span;
        let has_flat_scratch = |features: &str| features.contains("+enable-flat-scratch");
        let uses_flat_scratch = self.llc.is_some_and(|llc| llc.arguments.iter().any(|it| has_flat_scratch(it)))
            || signature.func.attributes.get("target-features").is_some_and(has_flat_scratch);
        if uses_flat_scratch && object.os != Os::Pal {
            return Err(blame(signature.unsupported("outside PAL, a shader with flat scratch")));
        }
        let types = &ir.module.types;
        let is_aggregate = |ty| matches!(types[ty], TypeKind::Struct { .. } | TypeKind::Array { .. });
        let has_aggregates = signature.func.params.iter().any(|param| !param.attrs.inreg && is_aggregate(param.ty));
        if has_aggregates && signature.func.attributes.has("InitialPSInputAddr") {
            return Err(blame(signature.unsupported("a pixel shader that chooses among inputs which are aggregates")));
        }
        let passes_halves = registers::passes_halves(&ir.module.types, signature.func);
        let passes_halves = passes_halves.map_err(|error| blame(error.or_at(span)))?;
        // Only our own code describes a shader's parameters.
        let is_ours = kernel.parameters.is_some();
        let halves = match self.llc {
            _ if object.processor.has(Features::INSTS_16_BIT) => Halves::Packed,
            _ if is_ours || !passes_halves => Halves::AsFloats,
            Some(llc) => self.halves.get_or_init(|| halves_of(llc, ir)).clone()?,
            None => {
                let message = format!(
                    "on {}, compilers differ in how a shader gets or returns 16-bit values, and the code does not say",
                    object.processor
                );
                return Err(blame(Diagnostic::at(span, message).help("use --against llc")));
            }
        };
        signature.complete_shader(object, &mut kernel, halves, dispatches).map_err(blame)?;
        Ok(kernel)
    }
}

/// The names of the job's entry points, each once: all of them, while it has no dispatch.
fn launched(job: &Job) -> Vec<&str> {
    let mut names: Vec<_> = job.dispatches.iter().map(|dispatch| dispatch.kernel.as_str()).collect();
    if names.is_empty() {
        names.extend(job.program.kernels().iter().map(|kernel| kernel.name.as_str()));
    }
    names.sort_unstable();
    names.dedup();
    names
}

/// With the compiler's checks of its own work on, whose complaint is the inner error.
fn through_ours(program: &Loaded) -> Result<Result<CodeObject, String>> {
    let ir = program.ir("`verify`")?;
    let object = match gcnsim_lower::compile_verified(&ir.module, &ir.target, ir.strategy) {
        Ok(compiled) => compiled.unit.to_object().and_then(|bytes| CodeObject::parse(&bytes, None)),
        Err(CompileError::Refused(refusal)) => Err(refusal),
        Err(bug @ CompileError::Bug { .. }) => return Ok(Err(bug.to_string())),
    };
    object.map(Ok).map_err(|error| program.source.blame(error))
}

/// A program's text as `llc` must get it, to compile for the program's processor.
pub fn text_for_llc(program: &Loaded) -> Result<Cow<'_, str>> {
    let ir = program.ir("llc")?;
    let processor = ir.target.processor;
    let names_another = |triple: &str| match triple.parse::<Triple>() {
        Ok(triple) => triple.processor.is_some_and(|named| named != processor),
        Err(_) => true,
    };
    Ok(ir_text::for_processor(&program.source.text, processor, ir.module.triple.as_deref().is_some_and(names_another)))
}

/// `llc` first gets the whole module, as one kernel's code can depend on its neighbours. If it fails, the verdict is
/// on what the launch can reach. Gives the text that counts, and what came of it.
pub(super) fn ask_llc(llc: &Llc, job: &Job) -> Result<(String, LlcResult)> {
    let source = &job.program.source;
    let ir = job.program.ir("llc")?;
    let processor = ir.target.processor;
    let whole = text_for_llc(&job.program)?;
    let entry_points = launched(job);
    let alone = ir_text::without_neighbours(&whole, &entry_points);
    let compile = |text: &str| Ok((text.into(), llc.compile(text, processor.name, ir.target.os.triple())?));
    // PAL's metadata merges the registers of all entry points of one stage.
    if ir.target.os == Os::Pal {
        check_one_for_each_stage(ir, &entry_points).map_err(|error| source.blame(error))?;
        return compile(&alone);
    }
    let result = compile(&whole);
    if matches!(result, Ok((_, LlcResult::Object(_)))) || alone == whole { result } else { compile(&alone) }
}

fn through_llc(llc: &Llc, job: &Job) -> Result<Result<Vec<u8>, String>> {
    let source = &job.program.source;
    let ir = job.program.ir("llc")?;
    let processor = ir.target.processor;
    let refusal = |cause: &str| {
        let message = format!("{} does not support this IR on {processor}: {cause}", llc.tool.path.display());
        source.blame(Diagnostic::new(message))
    };
    match ask_llc(llc, job)?.1 {
        LlcResult::Object(bytes) => Ok(Ok(bytes)),
        LlcResult::Unsupported(cause) => Err(refusal(&cause)),
        // This is also how LLVM meets most intrinsics that the processor lacks, which our compiler refuses.
        LlcResult::NotSelected { cause, .. } if ir.code().is_err() => Err(refusal(&cause)),
        LlcResult::NotSelected { report, .. } | LlcResult::Failed(report) | LlcResult::Hung(report) => Ok(Err(report)),
    }
}

fn check_one_for_each_stage(ir: &Ir, entry_points: &[&str]) -> gcnsim_isa::Result<()> {
    let mut stages = BTreeMap::new();
    for &name in entry_points {
        let convention = ir.module[ir.module.find_entry(name)?].convention;
        let stage = if convention.is_kernel() { Convention::Cs } else { convention };
        if let Some(other) = stages.insert(stage, name) {
            let message = format!("under PAL, LLVM cannot describe both `{other}` and `{name}` in one code object");
            return Err(Diagnostic::new(message).hint(Hint::UseBareTriple));
        }
    }
    Ok(())
}

fn load_from_llc(llc: &Llc, bytes: &[u8]) -> Result<CodeObject> {
    let unusable = |error| Error::new(format!("cannot load what {} wrote: {error}", llc.tool.path.display()));
    CodeObject::parse(bytes, None).map_err(unusable)
}

/// Asks the compiler itself, with its flags, to return two halves.
fn halves_of(llc: &Llc, ir: &Ir) -> Result<Halves> {
    const PROBE: &str = "define amdgpu_vs <2 x half> @probe() {\n  ret <2 x half> <half 1.0, half 2.0>\n}\n";
    let unknown = || Error::new(format!("cannot tell how {} passes halves to a shader", llc.tool.path.display()));
    let LlcResult::Object(bytes) = llc.compile(PROBE, ir.target.processor.name, ir.target.os.triple())? else {
        return Err(unknown());
    };
    let dispatch = Dispatch { dumps: vec!["v0".into()], ..Dispatch::new("probe", Grid::new(&[1], &[1], &[])?, vec![]) };
    let outcome = Device::new(load_from_llc(llc, &bytes)?).run(
        &dispatch,
        &mut AddressSpace::default(),
        &RunOptions::default(),
    )?;
    let [(_, RegisterValue::Vector(lanes))] = &outcome.registers[..] else { return Err(unknown()) };
    match lanes[0] {
        0x4000_3c00 => Ok(Halves::Packed),
        0x3c00 => Ok(Halves::Apart),
        0x3f80_0000 => Ok(Halves::AsFloats),
        _ => Err(unknown()),
    }
}
