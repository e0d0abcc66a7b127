//! The stable library. A launch on a device is a [`Job`] of one dispatch, which borrows the device's memory.

mod buffer;
mod host_memory;
mod launch;
mod memory;
mod program;
mod report;

use std::collections::HashMap;
use std::num::NonZero;
use std::{fmt, mem, thread};

use gcnsim_isa::Processor;

pub use self::buffer::{Buffer, Scalar};
pub use self::launch::{Launch, Module};
use self::memory::Allocations;
pub use self::program::Program;
pub use self::report::{Finding, LineCost, Report, VariableCost};
use crate::error::{Error, Result};
use crate::launch::{Job, MAX_THREADS, Memory};
use crate::profile::{self, ProfileRequest};
use crate::verify::{self, Compiler};
use crate::{check, run};

/// A simulated GPU. Its buffers, and the global variables of the programs that it has loaded, outlive a launch.
///
/// A program's global constructors run as the first part of its first launch.
pub struct Device {
    processor: Processor,
    memory: Memory,
    allocations: Allocations,
    modules: HashMap<Module, LoadedModule>,
    /// That of [`Launch::new`].
    default_module: Option<Module>,
    threads: usize,
}

struct LoadedModule {
    /// Between launches its memory is empty.
    job: Job,
    is_constructed: bool,
}

/// Which global variables a launch starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Variables {
    Lasting,
    /// A copy as the program initialises them, which is then dropped.
    Initial,
}

impl Device {
    /// With the program loaded, and no buffers yet.
    pub fn new(program: &Program) -> Self {
        let mut device = Device::of(program.loaded.processor());
        device.default_module = Some(device.add(program));
        device
    }

    /// With no program yet. `processor` is a name such as `gfx803` or `fiji`.
    pub fn for_processor(processor: &str) -> Result<Self, Error> {
        Ok(Device::of(Processor::from_name(processor)?))
    }

    fn of(processor: Processor) -> Self {
        Device {
            processor,
            memory: Memory::default(),
            allocations: Allocations::default(),
            modules: HashMap::new(),
            default_module: None,
            threads: thread::available_parallelism().map_or(1, NonZero::get),
        }
    }

    /// The processor that it simulates, such as `gfx900`.
    pub fn processor(&self) -> &str {
        self.processor.name
    }

    /// Sets how many host threads a launch may use: by default, one for each core. They stand ready between launches.
    pub fn set_threads(&mut self, threads: NonZero<usize>) {
        self.threads = threads.get().min(MAX_THREADS);
    }

    /// Loads a program beside the others. All their kernels share the device's buffers.
    pub fn load(&mut self, program: &Program) -> Result<Module, Error> {
        let theirs = program.loaded.processor();
        if theirs != self.processor {
            return Err(Error::new(format!("the program is for {theirs}, and the device is a {}", self.processor)));
        }
        Ok(self.add(program))
    }

    fn add(&mut self, program: &Program) -> Module {
        let module = Module::unique();
        let job = Job::empty(program.request.clone(), program.loaded.without_failing_entry_points());
        self.modules.insert(module, LoadedModule { job, is_constructed: false });
        module
    }

    /// Removes a module, with its global variables.
    pub fn unload(&mut self, module: Module) -> Result<(), Error> {
        let unloaded = self.modules.remove(&module).ok_or_else(not_loaded)?;
        if let Some(address) = unloaded.job.code_address() {
            self.memory.buffers.unload(address);
        }
        Ok(())
    }

    /// Runs the machine code. Only a fault that ends the run is a finding.
    pub fn run(&mut self, launch: &Launch) -> Result<Report, Error> {
        self.with_job(launch, Variables::Lasting, |job| run::fast(job, None)).map(Report::new)
    }

    /// Runs the machine code on the cycle-approximate model, for [`Report::cycles`].
    pub fn run_timed(&mut self, launch: &Launch) -> Result<Report, Error> {
        let (run, timing) = self.with_job(launch, Variables::Lasting, |job| run::timed(job, None))?;
        Report::timed(run, timing)
    }

    /// As [`run_timed`](Self::run_timed), and gives the cost of each of the [`Report::lines`] and
    /// [`Report::lds_variables`]. To learn what bank conflicts cost, it runs the kernel again on copies of all buffers.
    pub fn profile(&mut self, launch: &Launch) -> Result<Report, Error> {
        let (profile, measurement) =
            self.with_job(launch, Variables::Lasting, |job| profile::profile(job, ProfileRequest::default()))?;
        Report::profiled(measurement.run, &profile)
    }

    /// Runs with every check on: races, bounds, uninitialised values, waits, hazards and barriers.
    pub fn check(&mut self, launch: &Launch) -> Result<Report, Error> {
        self.with_job(launch, Variables::Lasting, check::check).map(|checked| Report::new(checked.run))
    }

    /// Interprets the IR and runs its machine code, both from the program's initial global variables, and compares
    /// the buffers. With no findings they match. A difference that the IR permits, as from the order of atomics, is an
    /// error.
    pub fn verify(&mut self, launch: &Launch) -> Result<Report, Error> {
        let mut verification = self.with_job(launch, Variables::Initial, |job| verify::verify(job, &Compiler::Ours))?;
        // In place, since a buffer may be the host's memory.
        self.memory.buffers.clone_from_slice(&verification.buffers);
        if let Some(doubt) = verification.doubt {
            return Err(Error::new(doubt));
        }
        Report::new(mem::take(&mut verification.run)).with_keys(&verification)
    }

    fn with_job<T>(
        &mut self,
        launch: &Launch,
        variables: Variables,
        work: impl FnOnce(&mut Job) -> Result<T>,
    ) -> Result<T> {
        self.check_pointers(launch)?;
        let no_default = || Error::new("the device was made with no program").help("use `Module::launch`");
        let module = launch.module.or(self.default_module).ok_or_else(no_default)?;
        let LoadedModule { job, is_constructed } = self.modules.get_mut(&module).ok_or_else(not_loaded)?;
        job.request.dispatches = vec![launch.dispatch.clone()];
        job.request.max_steps = launch.max_steps;

        mem::swap(&mut job.memory, &mut self.memory);
        let result = job.resolve_dispatches(self.threads).and_then(|()| {
            if variables == Variables::Initial || !*is_constructed {
                job.construct_first()?;
            }
            work(job)
        });
        if variables == Variables::Lasting && !*is_constructed {
            // A launch can be refused after the constructors have run.
            *is_constructed = result.is_ok() || !job.variables_are_initial();
        }
        mem::swap(&mut job.memory, &mut self.memory);
        result
    }

    fn check_pointers(&self, launch: &Launch) -> Result<()> {
        for (allocation, index) in &launch.pointers {
            self.allocations.recognise(allocation)?;
            if *index > allocation.len {
                let name = &allocation.name;
                let len = allocation.len;
                return Err(Error::new(format!("index {index} is past the end of `{name}`, which has {len} elements")));
            }
        }
        Ok(())
    }
}

fn not_loaded() -> Error {
    Error::new("the module is another device's, or has been unloaded")
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({}, {} buffers)", self.processor, self.live_buffers())
    }
}
