//! The library: a thin, stable face on what the command does.

use std::marker::PhantomData;
use std::num::NonZero;
use std::path::Path;
use std::{fmt, thread};

use gcnsim_launch::{Argument, BufferId};
use gcnsim_sim::RunOptions;

use crate::error::{Error, Result};
use crate::launch::data::Format;
use crate::launch::spec::Spec;
use crate::launch::{DispatchRequest, Job, JobRequest, Run, Written};
use crate::program::{EntryPoints, Language, LoadOptions, Loaded};
use crate::verify::{self, Compiler};
use crate::{check, report};

/// A program for one processor. Cloning it is cheap.
///
/// `processor` is a name such as `gfx803` or `fiji`. With `None` it is the program's own, or else `gfx900`.
#[derive(Clone)]
pub struct Program {
    request: JobRequest,
    loaded: Loaded,
}

impl Program {
    /// Reads LLVM IR (`.ll`), assembly (`.s`), a code object or raw words (`.bin`). OpenCL C (`.cl`) needs a `clang`
    /// on `PATH`, and bitcode (`.bc`) an `llvm-dis`.
    pub fn open(path: impl AsRef<Path>, processor: Option<&str>) -> Result<Self, Error> {
        let request = request_for(path.as_ref(), processor);
        Ok(Program { loaded: request.load(EntryPoints::All)?, request })
    }

    /// From the text of LLVM IR.
    ///
    /// ```
    /// let error = gcnsim::Program::from_ir("define amdgpu_kernel void @k() {\n  ret i32\n}", None).unwrap_err();
    /// assert!(error.to_string().starts_with("<ir>:"));
    /// ```
    pub fn from_ir(text: &str, processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<ir>", Language::Ir, text.as_bytes(), processor)
    }

    /// From assembly in LLVM's syntax.
    pub fn from_assembly(text: &str, processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<assembly>", Language::Assembly, text.as_bytes(), processor)
    }

    /// From the bytes of an ELF code object or of an offload bundle.
    pub fn from_code_object(bytes: &[u8], processor: Option<&str>) -> Result<Self, Error> {
        Program::from_memory("<code object>", Language::CodeObject, bytes, processor)
    }

    /// The processor that it is for, such as `gfx900`.
    pub fn processor(&self) -> &str {
        self.loaded.processor().name
    }

    fn from_memory(name: &str, language: Language, bytes: &[u8], processor: Option<&str>) -> Result<Self> {
        let request = request_for(Path::new(name), processor);
        let options = LoadOptions { entry_points: EntryPoints::All, ..request.load_options() };
        Ok(Program { loaded: Loaded::new(&request.program, language, bytes, &options)?, request })
    }
}

fn request_for(path: &Path, processor: Option<&str>) -> JobRequest {
    JobRequest {
        mcpu: processor.map(Into::into),
        origin: crate::launch::Origin::Library,
        ..JobRequest::for_program(path)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Program({:?}, {})", self.loaded.source.name, self.processor())
    }
}

/// An integer of 8 to 64 bits, `f32` or `f64`. Pass halves as `u16` and structs as `u8`.
pub trait Scalar: sealed::Scalar {}

mod sealed {
    pub trait Scalar: Copy {
        const NAME: &str;
        fn to_bits(self) -> u64;
        fn from_bits(bits: u64) -> Self;
    }
}

macro_rules! scalars {
    ($($type:ident $bits:ident),*) => {$(
        impl Scalar for $type {}

        impl sealed::Scalar for $type {
            const NAME: &str = stringify!($type);

            fn to_bits(self) -> u64 {
                $bits::from_le_bytes(self.to_le_bytes()).into()
            }

            fn from_bits(bits: u64) -> Self {
                $type::from_le_bytes((bits as $bits).to_le_bytes())
            }
        }
    )*};
}

scalars!(i8 u8, i16 u16, i32 u32, i64 u64, u8 u8, u16 u16, u32 u32, u64 u64, f32 u32, f64 u64);

fn bytes_of<T: Scalar>(values: &[T]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_bits().to_le_bytes().into_iter().take(size_of::<T>())).collect()
}

/// Names a buffer in the global memory of the [`Device`] that made it.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    name: String,
    element: PhantomData<T>,
}

/// A kernel, a grid and the arguments, in order.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    dispatch: DispatchRequest,
    max_steps: Option<u64>,
}

impl Launch {
    /// `global` is the grid in work-items and `local` the workgroup size, each in one to three dimensions.
    pub fn new(kernel: &str, global: &[u32], local: &[u32]) -> Self {
        let (kernel, global, local) = (Some(kernel.into()), Some(global.into()), Some(local.into()));
        Launch { dispatch: DispatchRequest { kernel, global, local, ..DispatchRequest::default() }, max_steps: None }
    }

    /// Adds a pointer to a buffer.
    pub fn buffer<T>(self, buffer: &Buffer<T>) -> Self {
        self.argument(Spec::Named(buffer.name.clone()))
    }

    /// Adds a scalar.
    pub fn value<T: Scalar>(self, value: T) -> Self {
        self.values(&[value])
    }

    /// Adds a vector or a struct, by value.
    pub fn values<T: Scalar>(self, values: &[T]) -> Self {
        self.argument(Spec::Plain(Argument::Value { bytes: bytes_of(values), align: None }))
    }

    /// Adds a pointer to this many bytes of LDS.
    pub fn local_memory(self, bytes: u32) -> Self {
        self.argument(Spec::Plain(Argument::Local(bytes)))
    }

    /// Sets the size of `extern __shared__` memory.
    pub fn dynamic_lds(mut self, bytes: u32) -> Self {
        self.dispatch.dynamic_lds = Some(bytes);
        self
    }

    /// Sets how many instructions one wavefront may execute: 100 million by default, and 0 for no limit.
    pub fn max_steps(self, steps: u64) -> Self {
        Launch { max_steps: Some(steps), ..self }
    }

    fn argument(mut self, value: Spec) -> Self {
        self.dispatch.args.push(Written { text: String::new(), value });
        self
    }
}

/// A simulated GPU with a program loaded. Its buffers, and the program's global variables, outlive a launch.
pub struct Device(Job);

impl Device {
    /// With no buffers yet.
    pub fn new(program: &Program) -> Self {
        Device(Job::empty(program.request.clone(), program.loaded.without_failing_entry_points()))
    }

    /// Makes a buffer that holds `values`. Findings call it `name`, which must be new.
    pub fn buffer<T: Scalar>(&mut self, name: &str, values: &[T]) -> Result<Buffer<T>, Error> {
        if self.0.memory.named(name).is_ok() {
            return Err(Error::new(format!("a buffer is already called `{name}`")));
        }
        let format = Format { element: T::NAME.parse()?, shape: vec![values.len() as u64], is_typed: true };
        self.0.memory.make_room(name, size_of_val(values) as u64)?;
        self.0.memory.push(gcnsim_launch::Buffer::from_bytes(name, &bytes_of(values))?, format)?;
        Ok(Buffer { name: name.into(), element: PhantomData })
    }

    /// The buffer's contents now.
    pub fn read<T: Scalar>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        let (BufferId(index), element) =
            (self.0.memory.named(&buffer.name)?, T::NAME.parse::<crate::launch::element::Element>()?);
        Ok(element.values(self.0.memory.buffers[index].bytes()).map(T::from_bits).collect())
    }

    /// Runs the machine code. Only a fault that ends the run is a finding.
    pub fn run(&mut self, launch: &Launch) -> Result<Report, Error> {
        let device = self.prepare(launch)?.device()?;
        self.0.run(|dispatch, buffers| device.run(dispatch, buffers, &RunOptions::default())).map(Report::new)
    }

    /// Runs the machine code on the cycle-approximate model, for [`Report::cycles`].
    pub fn run_timed(&mut self, launch: &Launch) -> Result<Report, Error> {
        let (device, mut timed) = (self.prepare(launch)?.device()?, None);
        let run = self.0.run(|dispatch, buffers| {
            let (outcome, timing) = device.run_timed(dispatch, buffers, &RunOptions::default(), &Default::default())?;
            timed = Some((timing.cycles, timing.lds.conflict_cycles));
            Ok(outcome)
        })?;
        Ok(Report { timed, ..Report::new(run) })
    }

    /// Runs with every check on: races, bounds, uninitialised values, waits, hazards and barriers.
    pub fn check(&mut self, launch: &Launch) -> Result<Report, Error> {
        check::check(self.prepare(launch)?).map(|checked| Report::new(checked.run))
    }

    /// Interprets the IR and runs its machine code, both from the program's initial global variables, and compares
    /// the buffers. With no findings they match. A difference that the IR permits, as from the order of atomics, is an
    /// error.
    pub fn verify(&mut self, launch: &Launch) -> Result<Report, Error> {
        let verification = verify::verify(self.prepare(launch)?, &Compiler::Ours)?;
        self.0.memory.buffers = verification.buffers;
        if let Some(doubt) = verification.doubt {
            return Err(Error::new(doubt));
        }
        Ok(Report::new(verification.run))
    }

    fn prepare(&mut self, launch: &Launch) -> Result<&mut Job> {
        (self.0.request.dispatches, self.0.request.max_steps) = (vec![launch.dispatch.clone()], launch.max_steps);
        self.0.resolve_dispatches(thread::available_parallelism().map_or(1, NonZero::get))?;
        Ok(&mut self.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({}, {} buffers)", self.0.program.processor(), self.0.memory.buffers.len())
    }
}

/// What a launch gave, besides the contents of its buffers.
#[derive(Clone, Debug)]
pub struct Report {
    findings: Vec<Finding>,
    wave_instructions: u64,
    timed: Option<(u64, u64)>,
}

impl Report {
    fn new(run: Run) -> Self {
        let findings = run.outcome.findings.into_iter().map(Finding).collect();
        Report { findings, wave_instructions: run.outcome.wave_instructions.unwrap_or(0), timed: None }
    }

    /// Empty where all is well.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The instructions that all wavefronts executed.
    pub fn wave_instructions(&self) -> u64 {
        self.wave_instructions
    }

    /// Shader clocks until the last wavefront ended, for a timed run. They may change between releases.
    pub fn cycles(&self) -> Option<u64> {
        self.timed.map(|(cycles, _)| cycles)
    }

    /// The LDS cycles that bank conflicts added, for a timed run.
    pub fn lds_conflict_cycles(&self) -> Option<u64> {
        self.timed.map(|(_, conflicts)| conflicts)
    }
}

/// A fault of the program or of its compiler. It displays as the command prints it, with the places involved.
#[derive(Clone, Debug)]
pub struct Finding(gcnsim_launch::Finding);

impl Finding {
    /// As the command spells it: `lds-race`, `memory-fault`, `mismatch` and so on. Later releases may add kinds.
    pub fn kind(&self) -> &str {
        self.0.kind.name()
    }

    /// One sentence, for people.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The offset in the code object of the instruction at fault.
    pub fn pc(&self) -> Option<u64> {
        self.0.pc()
    }

    /// How often it happened.
    pub fn count(&self) -> u64 {
        self.0.count
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), report::details(&self.0).trim_end())
    }
}
