//! Loads a program, and runs a launch of it as the settings ask.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Mutex;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::{Job, JobRequest, Run};
use gcnsim_api::profile::{self, ProfileRequest};
use gcnsim_api::program::{LoadOptions, Loaded};
use gcnsim_api::report::{RunReport, TimingReport, details};
use gcnsim_api::{check, run};
use gcnsim_launch::{Argument, BufferId, Dispatch, Finding, FindingKind};
use gcnsim_object::{Kernel, SymbolKind, demangle};
use serde::Serialize;
use serde_json::Value;

use super::{Gpu, Place, gpu, pass_time, processor};
use crate::c::{self, Bytes, lock};
use crate::{Cost, Entry, Found, Mode, Settings};

/// A program on the device. It must not be dropped while the device is held.
pub struct Module {
    /// Between launches its memory is empty.
    job: Mutex<Job>,
    /// The name that line tables give a source that is no file, and its text.
    pub(super) source: Option<(String, String)>,
    is_constructed: Mutex<bool>,
}

pub struct Launch {
    pub dispatch: Dispatch,
    /// How a launch file spells each image and sampler among the arguments, up to an image's buffer.
    pub descriptors: Vec<String>,
    /// Whether pointers in memory may lead it to buffers that are no arguments.
    pub reaches_all: bool,
}

/// What a launch gave, whatever the mode.
#[derive(Default)]
struct Ran {
    run: Run,
    suppressed: usize,
    cost: Option<Cost>,
    keys: Option<Value>,
}

pub fn load_options() -> LoadOptions {
    LoadOptions {
        mcpu: Some(processor().name.into()),
        lds_strategy: Settings::get().lds_strategy.clone(),
        ..LoadOptions::default()
    }
}

impl Module {
    pub fn new(program: Loaded, source: Option<(String, String)>) -> Module {
        let request = JobRequest { check: Settings::get().check.clone(), ..JobRequest::default() };
        Module { job: Mutex::new(Job::empty(request, program)), source, is_constructed: false.into() }
    }

    /// With its resources.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let program = &lock(&self.job).program;
        Ok(program.code()?.kernel(&program.entry_point(Some(name))?.name)?.clone())
    }

    fn quote(&self, finding: &Finding) -> String {
        let Some((name, text)) = &self.source else { return String::new() };
        let places =
            finding.sites.iter().filter_map(|site| site.source.as_ref()).filter(|place| place.file.ends_with(name));
        let line = |number: u32| {
            Some(format!("  {number:>5} | {}\n", text.lines().nth((number as usize).checked_sub(1)?)?.trim()))
        };
        places.map(|place| place.line).collect::<BTreeSet<_>>().into_iter().filter_map(line).collect()
    }

    fn found(&self, finding: &Finding) -> Found {
        let place = |site: &gcnsim_launch::Site| {
            site.source.as_ref().map_or_else(|| format!("{:?}", site.pc), ToString::to_string)
        };
        Found {
            kind: finding.kind.name().into(),
            place: finding.sites.iter().map(place).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" "),
            message: finding.message.clone(),
            text: format!("{}: {}{}", finding.kind, details(finding), self.quote(finding)),
            count: finding.count,
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Some(address) = lock(&self.job).code_address() {
            gpu().memory.buffers.unload(address);
        }
    }
}

fn keys(own: &impl Serialize) -> Option<Value> {
    Settings::get().reports.then(|| serde_json::to_value(own).ok()).flatten()
}

fn run_in(mode: Mode, job: &mut Job) -> Result<Ran> {
    Ok(match mode {
        Mode::Run | Mode::Debug => Ran { run: run::fast(job, None)?, ..Ran::default() },
        Mode::Timed => {
            let (run, timing) = run::timed(job, None)?;
            let timing = TimingReport::from(timing);
            let cost = Cost {
                cycles: timing.cycles,
                conflict_cycles: timing.lds.conflict_cycles,
                occupancy: timing.occupancy,
                worst_line: None,
            };
            Ran { run, cost: Some(cost), keys: keys(&timing), suppressed: 0 }
        }
        Mode::Check => check::check(job).map(|it| Ran { run: it.run, suppressed: it.suppressed, ..Ran::default() })?,
        Mode::Profile => {
            let (profile, measurement) =
                profile::profile(job, ProfileRequest { what_if: 0, advises: false, ..ProfileRequest::default() })?;
            let worst_line = profile.lines.first().map(|row| format!("{}:{}", row.file, row.line));
            let cost = Cost {
                cycles: profile.cycles,
                conflict_cycles: profile.lds.conflict_cycles,
                occupancy: profile.occupancy,
                worst_line,
            };
            Ran { run: measurement.run, cost: Some(cost), keys: keys(&profile), suppressed: 0 }
        }
    })
}

impl Gpu {
    fn with_job<T>(&mut self, module: &Module, work: impl FnOnce(&mut Job) -> Result<T>) -> Result<T> {
        let mut job = lock(&module.job);
        mem::swap(&mut job.memory, &mut self.memory);
        let result = c::guarded(|| work(&mut job));
        mem::swap(&mut job.memory, &mut self.memory);
        result.unwrap_or_else(|| Err(Error::new("the launch has been given up")))
    }

    /// The address and the size of a global variable.
    pub fn variable(&mut self, module: &Module, name: &str) -> Option<(u64, usize)> {
        let device = self.with_job(module, Job::device).ok()?;
        let object = device.program().object();
        let symbol = object.symbol(name).filter(|symbol| symbol.kind == SymbolKind::Object)?;
        Some((object.base + symbol.address, symbol.size as usize))
    }

    /// A pointer of the program's as an argument.
    pub fn pointer_argument(&self, pointer: Bytes) -> Argument {
        match Place::of(pointer) {
            _ if pointer.is_null() => Argument::Null,
            Place::Device(address) => Argument::Address(address),
            Place::Host(_) => Argument::Address(self.lent(pointer.address()).unwrap_or(pointer.address() as u64)),
        }
    }

    /// The error is the kind of fault that cut it short, or none if it could not be run.
    pub fn launch(&mut self, module: &Module, mut launch: Launch) -> Result<(), Option<FindingKind>> {
        static CORES: std::sync::LazyLock<usize> =
            std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));
        let settings = Settings::get();
        let number = self.launches;
        self.launches += 1;
        launch.dispatch.threads = settings.threads.unwrap_or(*CORES);
        launch.dispatch.max_steps =
            settings.max_steps.map_or(launch.dispatch.max_steps, |steps| if steps == 0 { u64::MAX } else { steps });
        let mut reached: Vec<BufferId> = match launch.reaches_all {
            true => self.allocations.keys().copied().collect(),
            false => launch.dispatch.arguments.iter().filter_map(Argument::buffer).collect(),
        };
        let mirrors = self.mirrors(reached.iter().copied());
        mirrors.iter().for_each(|&(host, own, bytes)| own.copy_from(host, bytes));
        let mut is_chosen = false;
        let ran = self.with_job(module, |job| {
            is_chosen = settings.chooses(job.program.entry_point(Some(&launch.dispatch.kernel))?, number);
            job.dispatches = vec![launch.dispatch.clone()];
            let is_first = !mem::replace(&mut *lock(&module.is_constructed), true);
            if is_chosen {
                super::capture::as_asked(job, module, &launch, number, &mut reached)?;
            }
            if is_first {
                job.construct_first()?;
            }
            run_in(if is_chosen { settings.mode } else { Mode::Run }, job)
        });
        mirrors.iter().for_each(|&(host, own, bytes)| host.copy_from(own, bytes));
        // Nothing has watched what it wrote.
        if !is_chosen || ran.as_ref().is_ok_and(|ran| ran.run.was_cut_short) {
            reached.into_iter().for_each(|id| self.forget_contents(id));
        }
        let kernel = || demangle(&launch.dispatch.kernel);
        let Ran { run, suppressed, cost, keys } = ran.map_err(|error| {
            Entry::Error(format!("`{}` cannot be run: {error}", kernel())).record();
            None
        })?;
        if !run.outcome.printed.is_empty() {
            c::print(&run.outcome.printed);
        }
        pass_time(cost.as_ref().map_or(0, |cost| cost.cycles));
        let findings = &run.outcome.findings;
        if settings.mode != Mode::Run
            || settings.reports
            || settings.capture.is_some()
            || number == 0
            || !findings.is_empty()
        {
            let report = settings.reports.then(|| serde_json::to_value(RunReport::new(&run, keys)).ok()).flatten();
            let findings = findings.iter().map(|finding| module.found(finding)).collect();
            Entry::Launch { kernel: kernel(), launch: number, is_chosen, findings, suppressed, cost, report }.record();
        }
        if run.was_cut_short { Err(findings.last().map(|finding| finding.kind)) } else { Ok(()) }
    }
}
