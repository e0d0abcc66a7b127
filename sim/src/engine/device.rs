//! A loaded program, on which dispatches run.

use std::sync::Arc;

use gcnsim_isa::Result;
use gcnsim_launch::{AddressSpace, Buffer, Dispatch, Image, Outcome};
use gcnsim_object::{CodeObject, SymbolKind};

use super::executable::Executable;
use super::fast_scheduler;
use super::launch::{Launch, RunOptions};
use crate::host::simd::SimdLevel;
use crate::state::observer::Observer;
use crate::state::program::Program;
use crate::state::services::Host;

/// The decoded program, and its global variables, which outlive a dispatch. A clone has its own copy of those.
#[derive(Debug)]
pub struct Device {
    executable: Arc<Executable>,
    image: Arc<Image>,
    host: Arc<Host>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalVariable {
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Clone for Device {
    fn clone(&self) -> Device {
        let host = Host::new(self.program());
        host.restore(&self.host.state());
        Device { executable: self.executable.clone(), image: Arc::new(Image::clone(&self.image)), host: Arc::new(host) }
    }
}

impl Device {
    /// A program that belongs to no address space, and so can run on any.
    pub fn new(object: impl Into<Arc<CodeObject>>) -> Device {
        Device::with_simd(object, SimdLevel::best())
    }

    pub fn with_simd(object: impl Into<Arc<CodeObject>>, simd: SimdLevel) -> Device {
        Device::of(Arc::new(Image::new(object.into())), simd)
    }

    /// A program beside the others of an address space, whose kernels can reach its global variables.
    pub fn load(object: Arc<CodeObject>, space: &mut AddressSpace) -> Result<Device> {
        Ok(Device::of(space.load(object)?, SimdLevel::best()))
    }

    fn of(image: Arc<Image>, simd: SimdLevel) -> Device {
        let executable = Arc::new(Executable::new(image.object.clone(), simd));
        Device { host: Arc::new(Host::new(&executable.program)), executable, image }
    }

    /// Moves what has been printed since the last time into the outcome of a dispatch.
    pub fn collect_printed(&self, mut outcome: Outcome) -> Result<Outcome> {
        outcome.add_printed(self.host.take_text()?);
        Ok(outcome)
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.executable.program
    }

    /// A global variable as it is now. A `private` one has no symbol in LLVM's code, and an unused one may have none.
    pub fn variable(&self, name: &str) -> Option<GlobalVariable> {
        let symbol = self.program().object().symbol(name).filter(|symbol| symbol.kind == SymbolKind::Object)?;
        let bytes = self.image.words.read(symbol.address..symbol.address.checked_add(symbol.size)?)?;
        Some(GlobalVariable { address: self.image.object.base + symbol.address, bytes })
    }

    /// Runs a dispatch on the fast engine.
    pub fn run(&self, dispatch: &Dispatch, buffers: &mut AddressSpace, options: &RunOptions) -> Result<Outcome> {
        let launch = self.launch(dispatch, buffers, options)?;
        fast_scheduler::run::<()>(&launch.attach(buffers), &|| None).map(|(outcome, _)| outcome)
    }

    /// As [`run`](Self::run), and gives back the observers that it made: one for each workgroup in flight at once.
    pub fn run_observed<O: Observer + Send>(
        &self,
        dispatch: &Dispatch,
        buffers: &mut AddressSpace,
        options: &RunOptions,
        observer: impl Fn() -> O + Sync,
    ) -> Result<(Outcome, Vec<O>)> {
        let launch = self.launch(dispatch, buffers, options)?;
        fast_scheduler::run(&launch.attach(buffers), &|| Some(observer()))
    }

    /// Checks a dispatch against its kernel.
    pub fn launch(&self, dispatch: &Dispatch, buffers: &[Buffer], options: &RunOptions) -> Result<Launch> {
        Launch::new(self.executable.clone(), self.image.clone(), self.host.clone(), dispatch, buffers, options)
    }
}
