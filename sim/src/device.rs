//! A loaded program, and a dispatch of it that is ready to start.
//!
//! A [`Launch`] owns everything but the buffers. [`Launch::attach`] borrows those and gives the [`Machine`] that
//! schedulers drive; it is cheap, so a debugger can attach anew for each command.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gcnsim_isa::{Diagnostic, Register, Result};
use gcnsim_launch::abi::{self, Prepared};
use gcnsim_launch::{AddressSpace, Attribute, Buffer, Dispatch, Image, Outcome, Words};
use gcnsim_object::{CodeObject, RegisterScalar, SymbolKind};

use crate::exec::GlobalShare;
use crate::junk::Fill;
use crate::memory::Memory;
use crate::{Machine, Observer, Program, SimdLevel, Wave, fast};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// A seed for junk in fresh registers, LDS and scratch, which are otherwise zero. Fragments always get zeros.
    pub junk: Option<u64>,
    pub forced_replay: Option<crate::ForcedReplay>,
}

/// The decoded program, and its global variables, which outlive a dispatch. A clone has its own copy of those.
#[derive(Debug)]
pub struct Device {
    program: Arc<Program>,
    image: Arc<Image>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalVariable {
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Clone for Device {
    fn clone(&self) -> Device {
        Device { program: self.program.clone(), image: Arc::new(Image::clone(&self.image)) }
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
        Device { program: Arc::new(Program::new(image.object.clone(), simd)), image }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// A global variable as it is now. A `private` one has no symbol in LLVM's code, and an unused one may have none.
    pub fn variable(&self, name: &str) -> Option<GlobalVariable> {
        let symbol = self.program.object().symbol(name).filter(|symbol| symbol.kind == SymbolKind::Object)?;
        let bytes = self.image.words.read(symbol.address..symbol.address.checked_add(symbol.size)?)?;
        Some(GlobalVariable { address: self.image.object.base + symbol.address, bytes })
    }

    /// Runs a dispatch on the fast engine.
    pub fn run(&self, dispatch: &Dispatch, buffers: &mut AddressSpace, options: &RunOptions) -> Result<Outcome> {
        let launch = self.launch(dispatch, buffers, options)?;
        fast::run::<()>(&launch.attach(buffers), &|| None).map(|(outcome, _)| outcome)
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
        fast::run(&launch.attach(buffers), &|| Some(observer()))
    }

    /// Checks a dispatch against its kernel.
    pub fn launch(&self, dispatch: &Dispatch, buffers: &[Buffer], options: &RunOptions) -> Result<Launch> {
        let prepared = abi::prepare(self.program.object(), dispatch, buffers)?;
        Ok(Launch {
            program: self.program.clone(),
            image: self.image.clone(),
            driver_data: Words::new(&prepared.driver_data),
            share: Mutex::default(),
            forced_replay: options.forced_replay.clone(),
            fill: Fill(options.junk.filter(|_| !prepared.zeroed)),
            dumps: self.dumps(dispatch, &prepared)?,
            dispatch: dispatch.clone(),
            prepared,
        })
    }

    /// The registers to report, in the pieces that [`Wave::read`] gives.
    fn dumps(&self, dispatch: &Dispatch, prepared: &Prepared) -> Result<Vec<Register>> {
        let (processor, mut dumps) = (self.program.processor(), Vec::new());
        for name in &dispatch.dumps {
            let register: Register = name.parse()?;
            if register != Register::SCC && register.number(processor).is_none() {
                return Err(Diagnostic::new(format!("{processor} has no register {register}")));
            } else if register.is_vector() && register.range().end > prepared.vgprs.max(1).into() {
                return Err(Diagnostic::new(format!(
                    "no register {register}: the kernel has {} VGPRs",
                    prepared.vgprs
                )));
            } else if register.is_vector() || register.count > 2 {
                dumps.extend(register.dwords());
            } else {
                dumps.push(register);
            }
        }
        Ok(dumps)
    }
}

impl Wave {
    /// One of a shader's [results](gcnsim_object::Kernel::results) in a lane of a wavefront that has ended.
    pub fn result(&self, scalar: &RegisterScalar, lane: usize) -> u128 {
        scalar.read(|register| {
            let index = usize::from(register.first);
            let dword = if register.is_vector() {
                self.vgprs().get(index).map(|row| row[lane])
            } else {
                self.sgprs().get(index).copied()
            };
            dword.unwrap_or_default()
        })
    }
}

#[derive(Debug)]
pub struct Launch {
    pub(crate) program: Arc<Program>,
    pub(crate) prepared: Prepared,
    pub(crate) dispatch: Dispatch,
    pub(crate) fill: Fill,
    image: Arc<Image>,
    pub(crate) forced_replay: Option<crate::ForcedReplay>,
    driver_data: Words,
    share: Mutex<GlobalShare>,
    dumps: Vec<Register>,
}

/// What a kernel can change outside its workgroups and buffers: global variables, GDS and global wave sync.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedState {
    image: Vec<u64>,
    share: GlobalShare,
}

impl SharedState {
    /// The memory that it takes, at most.
    pub fn bytes(&self) -> usize {
        const GDS_BYTES: usize = 64 << 10;
        size_of_val(&self.image[..]) + if self.share == GlobalShare::default() { 0 } else { GDS_BYTES }
    }
}

impl Launch {
    /// `buffers` must be those that the launch was checked with.
    pub fn attach<'a>(&'a self, buffers: &'a mut AddressSpace) -> Machine<'a> {
        Machine::new(self, Memory::new(buffers.share(), &self.image, &self.driver_data))
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    pub fn snapshot(&self) -> SharedState {
        SharedState { image: self.image.words.values(), share: self.share().clone() }
    }

    pub fn restore(&self, state: &SharedState) {
        self.image.words.set_values(&state.image);
        self.share().clone_from(&state.share);
    }

    /// Makes GDS and global wave sync as they were before the launch ran.
    pub fn clear_gds(&self) {
        *self.share() = GlobalShare::default();
    }

    /// Fills in the registers and exports that are reported of the dispatch's first wavefront.
    pub fn report_first_wave(&self, wave: &Wave, outcome: &mut Outcome) {
        let value = |register: &Register| Some((register.to_string(), wave.read(self.program.processor(), *register)?));
        outcome.registers = self.dumps.iter().filter_map(value).collect();
        outcome.exports = wave.exports.clone();
    }

    pub(crate) fn share(&self) -> MutexGuard<'_, GlobalShare> {
        self.share.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// P0, P10 and P20, where the dispatch gives them.
    pub(crate) fn attribute(&self, index: u8, channel: u8) -> Option<[f32; 3]> {
        let is_it = |attribute: &&Attribute| (attribute.index, attribute.channel) == (index, channel);
        self.dispatch.attributes.iter().rfind(is_it).map(|attribute| attribute.parameters)
    }
}
