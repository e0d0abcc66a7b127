//! A launch with its program loaded, its buffers filled and its dispatches checked.

use std::path::PathBuf;
use std::sync::Arc;

use gcnsim_isa::{Diagnostic, Processor};
use gcnsim_launch::images::ImageType;
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, DEFAULT_MAX_STEPS, Dispatch, Image, Outcome};
use gcnsim_object::CodeObject;
use gcnsim_object::debug::DebugInfo;
use gcnsim_sim::Device;
use gcnsim_sim::checks::FreshBuffers;

use super::data::{self, Format};
use super::request::{DispatchRequest, JobRequest, Origin};
use super::run::{Maker, Run};
use super::spec::{BufferSpec, Spec};
use super::written::Written;
use super::{image, parameter_types, starter};
use crate::error::{Error, Result};
use crate::program::Loaded;

/// For all the buffers of a launch together.
const MAX_LAUNCH_BYTES: u64 = 16 << 30;

pub const MAX_THREADS: usize = 1024;

pub struct Job {
    pub request: JobRequest,
    pub program: Loaded,
    pub memory: Memory,
    pub dispatches: Vec<Dispatch>,
    pub maker: Option<Maker>,
    /// In place of the program's own.
    code: Option<Arc<CodeObject>>,
    /// Made when first needed, as that compiles IR.
    device: Option<Arc<Device>>,
}

/// The buffers, with the format of each.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub buffers: AddressSpace,
    pub formats: Vec<Format>,
    /// The files that they were read from.
    pub files: Vec<PathBuf>,
    /// Which bytes have been written, in the buffers that a host program made without contents.
    pub fresh: FreshBuffers,
}

impl Job {
    pub fn open(request: JobRequest, threads: usize) -> Result<Self> {
        let program = request.load(request.load_options().entry_points)?;
        Job::new(request, program, threads)
    }

    pub fn new(request: JobRequest, program: Loaded, threads: usize) -> Result<Self> {
        if request.dispatches.is_empty() {
            return Err(Error::new("the launch has no `[[dispatch]]`"));
        }
        let mut job = Job::empty(request, program);
        for (name, spec) in &job.request.buffers {
            let Spec::Buffer(spec) = &spec.value else {
                return Err(Error::new(format!("buffer `{name}`: `{}` is not a buffer", spec.text)));
            };
            let wanted = job.request.addresses.get(name).copied();
            wanted.and_then(BufferId::at).into_iter().for_each(|(id, _)| job.memory.buffers.place_next(id));
            let id = job.memory.add(name, spec, &job.request)?;
            if let Some(address) = wanted.filter(|&address| address != id.address()) {
                return Err(Error::new(format!("buffer `{name}` cannot lie at {address:#x}")));
            }
        }
        if let Some(image) = &job.request.image {
            job.program = job.program.with_image(image.address, &crate::files::read(&image.file)?)?;
            job.memory.files.push(image.file.clone());
        }
        job.resolve_dispatches(threads)?;
        job.construct_first()?;
        make_resident(&mut job.memory.buffers);
        Ok(job)
    }

    /// The same launch of another program.
    pub fn with_program(&self, program: Loaded) -> Result<Self> {
        let Memory { buffers, formats, files, .. } = &self.memory;
        let memory = Memory {
            buffers: buffers.try_clone()?,
            formats: formats.clone(),
            files: files.clone(),
            ..Memory::default()
        };
        Ok(Job { memory, dispatches: self.dispatches.clone(), ..Job::empty(self.request.clone(), program) })
    }

    /// With no buffers and no dispatches.
    pub fn empty(request: JobRequest, program: Loaded) -> Self {
        let maker = program.as_ir().map(|_| Maker::Gcnsim);
        Job { request, program, memory: Memory::default(), dispatches: Vec::new(), maker, code: None, device: None }
    }

    /// The same launch of the same code, on copies.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Job { maker: self.maker, code: self.code.clone(), ..self.with_program(self.program.clone())? })
    }

    /// What another compiler has made of its program.
    pub fn run_code(&mut self, code: Arc<CodeObject>, maker: Option<Maker>) {
        self.code = Some(code);
        self.maker = maker;
        self.device = None;
    }

    pub fn code(&self) -> Result<Arc<CodeObject>> {
        self.code.clone().map_or_else(|| self.program.code(), Ok)
    }

    /// The source's variables, and where its code has them.
    pub fn debug_info(&self) -> Result<DebugInfo> {
        let code = self.code()?;
        match self.program.as_ir().filter(|_| self.code.is_none()) {
            Some(ir) => Ok(ir.compile()?.debug_info(&code)),
            None => Ok(code.read_debug_info()),
        }
    }

    pub fn resolve_dispatches(&mut self, threads: usize) -> Result<()> {
        let Job { request, program, memory, .. } = self;
        self.dispatches = request
            .dispatches
            .iter()
            .map(|written| resolve(written, request, program, memory, threads))
            .collect::<Result<_>>()?;
        Ok(())
    }

    /// Puts the program's global constructors before the dispatches, unless the launch runs them itself.
    pub fn construct_first(&mut self) -> Result<()> {
        if let Some(constructors) = self.program.constructors()?
            && self.dispatches.iter().all(|dispatch| dispatch.kernel != constructors.kernel)
        {
            let max_steps = self.dispatches.first().map_or(DEFAULT_MAX_STEPS, |first| first.max_steps);
            self.dispatches.insert(0, Dispatch { max_steps, ..constructors });
        }
        Ok(())
    }

    /// The simulator, with the program's code loaded in the job's memory.
    pub fn device(&mut self) -> Result<Arc<Device>> {
        if let Some(device) = &self.device {
            return Ok(device.clone());
        }
        let device = Device::load(self.code()?, &mut self.memory.buffers)?;
        Ok(self.device.insert(Arc::new(device)).clone())
    }

    /// Where the code is, once it is loaded.
    pub fn code_address(&self) -> Option<u64> {
        Some(self.device.as_ref()?.program().object().base)
    }

    /// Whether no launch has changed a global variable. The reference always starts from their initial values.
    pub fn variables_are_initial(&self) -> bool {
        self.code_address().and_then(|address| self.memory.buffers.image(address)).is_none_or(Image::is_as_loaded)
    }

    /// A buffer's name, and for a named one also its place among the arguments of the last dispatch that has it.
    pub fn describe(&self, id: BufferId) -> String {
        let name = &self.memory.buffers[id.0].name;
        let place = |dispatch: &Dispatch| dispatch.arguments.iter().position(|argument| argument.buffer() == Some(id));
        match self.dispatches.iter().rev().find_map(place).map(|index| format!("argument {index}")) {
            Some(argument) if argument != *name => format!("{argument} ({name})"),
            _ => name.clone(),
        }
    }

    /// The files that no output may replace.
    pub fn inputs(&self) -> Vec<PathBuf> {
        [self.memory.files.clone(), self.request.inputs(), self.program.includes.clone()].concat()
    }

    /// The buffer that `--save` and its kin mean: an argument of the last dispatch by number, or a name.
    pub fn buffer(&self, name: &str) -> Result<BufferId> {
        let arguments = self.dispatches.last().map_or(&[][..], |dispatch| &dispatch.arguments);
        match name.parse::<usize>().map(|index| arguments.get(index)) {
            Ok(Some(argument @ (Argument::Buffer(_) | Argument::Descriptor(_) | Argument::LocalCopy(..))))
                if let Some(id) = argument.buffer() =>
            {
                Ok(id)
            }
            Ok(Some(_)) => Err(Error::new(format!("argument {name} is not a buffer"))),
            Ok(None) => Err(Error::new(format!("there is no argument {name}")).help("arguments count from 0")),
            Err(_) => self.memory.named(name.trim_start_matches('@')),
        }
    }

    /// Runs the dispatches in order, up to the first that a fault cuts short.
    pub fn run(
        &mut self,
        mut engine: impl FnMut(&Dispatch, &mut AddressSpace) -> gcnsim_isa::Result<Outcome>,
    ) -> Result<Run> {
        let run = Run::of(&self.dispatches, &mut self.memory.buffers, |dispatch, buffers| {
            let outcome = engine(dispatch, buffers)?;
            if let Some(device) = &self.device { device.collect_printed(outcome) } else { Ok(outcome) }
        });
        run.map(|run| Run { maker: self.maker, ..run }).map_err(|error| self.program.blame(error))
    }
}

/// Finishes making a job's buffers: the system clears a page when it is first written, which is no part of a
/// dispatch's time. Large buffers are left alone, as a kernel may touch only a little of them.
fn make_resident(buffers: &mut [Buffer]) {
    const PAGE_BYTES: usize = 4096;
    const MAX_BUFFER_BYTES: usize = 128 << 20;
    const MAX_TOTAL_BYTES: usize = 512 << 20;
    let mut total = 0;
    for bytes in buffers.iter_mut().map(Buffer::bytes_mut).filter(|bytes| bytes.len() <= MAX_BUFFER_BYTES) {
        total += bytes.len();
        if total > MAX_TOTAL_BYTES {
            return;
        }
        bytes.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = std::hint::black_box(*byte));
    }
}

impl Memory {
    fn add(&mut self, name: &str, spec: &BufferSpec, request: &JobRequest) -> Result<BufferId> {
        self.make_room(name, spec.bytes())?;
        let (buffer, format) = data::create(name, spec, request.seed.unwrap_or(0), self.buffers.len() as u64)?;
        if let BufferSpec::File(path) = spec {
            self.files.push(path.clone());
        }
        self.push(buffer, format)
    }

    /// Refuses a buffer that would pass a limit, before it is made.
    pub fn make_room(&self, name: &str, bytes: u64) -> Result<()> {
        let taken: u64 = self.buffers.iter().map(|buffer| buffer.bytes().len() as u64).sum();
        if bytes.saturating_add(taken) > MAX_LAUNCH_BYTES {
            return Err(Error::new(format!(
                "{name}: the size of all buffers exceeds limit {} GiB",
                MAX_LAUNCH_BYTES >> 30
            )));
        }
        Ok(())
    }

    pub fn push(&mut self, buffer: Buffer, format: Format) -> Result<BufferId> {
        let id = self.buffers.allocate(buffer)?;
        self.formats.resize(self.buffers.len(), format.clone());
        self.formats[id.0] = format;
        Ok(id)
    }

    pub fn named(&self, name: &str) -> Result<BufferId> {
        let names = self.buffers.iter().map(|buffer| buffer.name.as_str());
        let unknown = || Diagnostic::new(format!("no buffer is called `{name}`")).suggest(name, names.clone()).into();
        names.clone().position(|known| known == name).map(BufferId).ok_or_else(unknown)
    }

    fn bind(&mut self, name: &str, spec: &Spec, request: &JobRequest, cpu: Processor) -> Result<Argument> {
        match spec {
            Spec::Plain(argument) => Ok(argument.clone()),
            Spec::Value { bytes, align, .. } => Ok(Argument::Value { bytes: bytes.clone(), align: *align }),
            Spec::Buffer(spec) => self.add(name, spec, request).map(Argument::Buffer),
            Spec::Named(name) => self.named(name).map(Argument::Buffer).or_else(|unknown| {
                let split = name.rsplit_once('+').and_then(|(name, bytes)| Some((name, bytes.parse().ok()?)));
                let (name, bytes) = split.ok_or(unknown)?;
                Ok(Argument::Address(self.named(name)?.address().wrapping_add_signed(bytes)))
            }),
            Spec::LocalCopy(buffer) => match self.bind(name, buffer, request, cpu)? {
                Argument::Buffer(id) => {
                    Ok(Argument::LocalCopy(id, self.buffers[id.0].bytes().len().try_into().unwrap_or(u32::MAX)))
                }
                _ => Err(Error::new(format!("{name}: LDS can be a copy only of a whole buffer"))),
            },
            Spec::Image(image, texels) => {
                let id = match &**texels {
                    Spec::Buffer(BufferSpec::File(path)) if data::has_extension(path, &["png"]) => {
                        let (buffer, format) = image::read_png(name, path)?;
                        self.files.push(path.clone());
                        self.push(buffer, format)?
                    }
                    Spec::Buffer(spec) => self.add(name, spec, request)?,
                    _ => self
                        .bind(name, texels, request, cpu)?
                        .buffer()
                        .ok_or_else(|| Error::new("an image needs a buffer"))?,
                };
                let with_name =
                    |error: Diagnostic| Diagnostic { message: format!("{name}: {}", error.message), ..error };
                let format = &mut self.formats[id.0];
                let layout = image.layout(format).map_err(with_name)?;
                let [width, height, _] = layout.size.map(u64::from);
                let shaped = Format { shape: vec![height, width, layout.order.channels() as u64], ..format.clone() };
                if format.shape.len() == 1 && layout.kind == ImageType::Two && shaped.bytes() == format.bytes() {
                    *format = shaped;
                }
                Ok(layout.argument(id.address(), cpu).map_err(with_name)?)
            }
        }
    }
}

fn resolve(
    written: &DispatchRequest,
    request: &JobRequest,
    program: &Loaded,
    memory: &mut Memory,
    threads: usize,
) -> Result<Dispatch> {
    let kernel = program.entry_point(written.kernel.as_deref())?;
    let grid = written.grid(kernel)?;
    gcnsim_launch::abi::check_offset(program.os(), &grid)?;
    let arguments = written
        .args
        .iter()
        .enumerate()
        .map(|(index, spec)| memory.bind(&format!("argument {index}"), &spec.value, request, program.processor()));
    let mut dispatch = Dispatch::new(&kernel.name, grid, arguments.collect::<Result<_>>()?);
    if grid.group_count() > 1 && dispatch.arguments.iter().any(|it| matches!(it, Argument::LocalCopy(..))) {
        return Err(Error::new("LDS can be a copy of a buffer only in a grid of one workgroup"));
    }
    let element = |(spec, argument): (&Written<Spec>, &Argument)| match (&spec.value, argument) {
        (Spec::Value { element, .. }, _) => Some(*element),
        (Spec::Image(..), _) => None,
        _ => memory.formats.get(argument.buffer()?.0)?.element_type(),
    };
    let given: Vec<_> = written.args.iter().zip(&dispatch.arguments).map(element).collect();
    let fits = gcnsim_launch::abi::check_arguments(kernel, &dispatch.arguments);
    if let Err(mut error) = fits.and_then(|()| parameter_types::check(program, kernel, &given, &request.origin)) {
        error.help = Some(format!("the kernel is {}", kernel.signature().unwrap_or_else(|| kernel.name.clone())));
        let error = program.source.blame(error);
        return Err(match request.origin {
            Origin::Flags => {
                error.help(format!("this would work: {}", starter::command_line(request, program, kernel)))
            }
            Origin::Library => error,
            _ => error.help(format!("this would work: {}", starter::args_line(program, kernel))),
        });
    }
    if program.as_ir().is_none() {
        let element_bytes: Vec<_> = given.iter().map(|element| element.map(|it| it.bytes as u32)).collect();
        gcnsim_launch::abi::check_layout_is_certain(program.os(), kernel, &dispatch.arguments, &element_bytes)
            .map_err(|error| program.source.blame(error))?;
    }
    for preset in written.set.iter().map(|preset| &preset.value) {
        dispatch.presets.push((
            preset.register.clone(),
            memory.bind(&preset.register, &preset.spec, request, program.processor())?,
        ));
    }
    dispatch.attributes = written.attributes.iter().map(|attribute| attribute.value.0).collect();
    dispatch.dynamic_lds = written.dynamic_lds.unwrap_or(0);
    dispatch.max_steps =
        Some(request.max_steps.unwrap_or(DEFAULT_MAX_STEPS)).filter(|&steps| steps != 0).unwrap_or(u64::MAX);
    dispatch.threads = threads;
    Ok(dispatch)
}
