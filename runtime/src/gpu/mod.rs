//! The one device of a process. Whoever holds it does one piece of work at a time, at once.

mod capture;
mod launch;
mod memory;
mod transfer;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::Instant;

use gcnsim_api::launch::Memory;
use gcnsim_isa::Processor;
use gcnsim_launch::{BufferId, FindingKind};
use gcnsim_sim::timing::{Overrides, Parameters};

pub use self::launch::{Launch, Module, load_options};
pub use self::memory::{Allocation, Backing};
pub use self::transfer::{Place, Span};
use crate::c::lock;
use crate::{Entry, Found, Mode, Settings};

pub const MEMORY_BYTES: u64 = 8 << 30;
/// Assumed. A cycle is then a nanosecond.
pub const MEGAHERTZ: u32 = 1000;

static PROCESSOR: OnceLock<Processor> = OnceLock::new();

/// The one that the user named, or else the first that `preferred` gives.
pub fn choose_processor(preferred: impl FnOnce() -> Option<Processor>) -> Processor {
    let named = || Processor::from_name(Settings::get().mcpu.as_deref()?).ok();
    *PROCESSOR.get_or_init(|| named().or_else(preferred).unwrap_or_default())
}

pub fn processor() -> Processor {
    choose_processor(|| None)
}

pub fn compute_units() -> u32 {
    Parameters::new(processor(), &Overrides::default()).compute_units
}

pub fn name() -> String {
    format!("gcnsim {}", processor())
}

#[derive(Default)]
pub struct Gpu {
    memory: Memory,
    allocations: HashMap<BufferId, Allocation>,
    /// How many there have been.
    allocated: u64,
    used_bytes: u64,
    launches: u64,
}

pub fn gpu() -> MutexGuard<'static, Gpu> {
    static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(Mutex::default);
    lock(&GPU)
}

static SIMULATED_NANOSECONDS: Mutex<u64> = Mutex::new(0);

/// In nanoseconds, and never the same twice. Where cycles are counted, it is the model's time.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let is_simulated = matches!(Settings::get().mode, Mode::Timed | Mode::Profile);
    let mut time = lock(&SIMULATED_NANOSECONDS);
    *time = (*time + 1).max(if is_simulated { 0 } else { START.elapsed().as_nanos() as u64 });
    *time
}

fn pass_time(nanoseconds: u64) {
    if matches!(Settings::get().mode, Mode::Timed | Mode::Profile) {
        *lock(&SIMULATED_NANOSECONDS) += nanoseconds;
    }
}

/// Under `check`, enters what the host program has done wrong. `what` says it without any particulars.
pub fn host_fault(kind: FindingKind, call: &str, what: &str, particulars: String) {
    let settings = Settings::get();
    if settings.mode == Mode::Check && settings.check.seeks(kind) {
        let message = format!("{call}: {what}: {particulars}");
        let text = format!("{kind}: {message}\n");
        Entry::Fault(Found { kind: kind.name().into(), place: format!("{call} {what}"), message, text, count: 1 })
            .record();
    }
}
