//! A dispatch that has been checked against its kernel and is ready to start. It owns everything but the buffers.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gcnsim_isa::{Diagnostic, Processor, Register, RegisterFile, Result};
use gcnsim_launch::abi::{self, Prepared};
use gcnsim_launch::{AddressSpace, Buffer, Dispatch, Image, Outcome, Words};

use super::executable::Executable;
use super::forced_replay::ForcedReplay;
use crate::state::environment::Environment;
use crate::state::global_share::{GDS_BYTES, GlobalShare};
use crate::state::junk::Fill;
use crate::state::memory::Memory;
use crate::state::program::Program;
use crate::state::services::{Host, HostState};
use crate::state::wave::Wave;

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// A seed for junk in fresh registers, LDS and scratch, which are otherwise zero. Fragments always get zeros.
    pub junk: Option<u64>,
    pub forced_replay: Option<ForcedReplay>,
}

#[derive(Debug)]
pub struct Launch {
    pub(super) executable: Arc<Executable>,
    prepared: Prepared,
    dispatch: Dispatch,
    fill: Fill,
    image: Arc<Image>,
    pub(super) forced_replay: Option<ForcedReplay>,
    driver_data: Words,
    host: Arc<Host>,
    share: Mutex<GlobalShare>,
    dumps: Vec<Register>,
}

/// What a kernel can change outside its workgroups and buffers: global variables, GDS and global wave sync.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedState {
    image: Vec<u64>,
    host: HostState,
    share: GlobalShare,
}

impl SharedState {
    /// The memory that it takes, at most.
    pub fn bytes(&self) -> usize {
        let host: usize = self.host.iter().map(|(_, words)| size_of_val(&words[..])).sum();
        size_of_val(&self.image[..]) + host + if self.share == GlobalShare::default() { 0 } else { GDS_BYTES as usize }
    }
}

impl Launch {
    pub(super) fn new(
        executable: Arc<Executable>,
        image: Arc<Image>,
        host: Arc<Host>,
        dispatch: &Dispatch,
        buffers: &[Buffer],
        options: &RunOptions,
    ) -> Result<Launch> {
        let mut prepared = abi::prepare(executable.program.object(), dispatch, buffers)?;
        let dumps = dumped_registers(executable.program.processor(), dispatch, &prepared)?;
        // Rounding gives most kernels a few AGPRs, and a wavefront that has any holds all 256 VGPRs too.
        let dumps_agprs = dumps.iter().any(|register| register.file == RegisterFile::Agpr);
        if !(executable.program.names_agprs || prepared.zeroed || dumps_agprs) {
            prepared.agprs = 0;
        }
        Ok(Launch {
            dumps,
            executable,
            image,
            driver_data: Words::new(&prepared.driver_data),
            share: Mutex::default(),
            forced_replay: options.forced_replay.clone(),
            fill: Fill(if prepared.zeroed { None } else { options.junk }),
            // Lines then come in the same order every time.
            dispatch: Dispatch {
                threads: if host.services.prints() { 1 } else { dispatch.threads },
                ..dispatch.clone()
            },
            host,
            prepared,
        })
    }

    pub(super) fn environment<'a>(&'a self, buffers: &'a mut AddressSpace) -> Environment<'a> {
        let processor = self.program().processor();
        let mut memory = Memory::new(buffers.share(), &self.image, &self.driver_data, &self.host);
        memory.is_shared = self.dispatch.threads > 1;
        memory.has_short_pointers = self.prepared.has_short_pointers;
        Environment {
            program: self.program(),
            prepared: &self.prepared,
            dispatch: &self.dispatch,
            memory,
            global_share: &self.share,
            fill: self.fill,
            processor,
            features: processor.features,
        }
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.executable.program
    }

    pub fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    pub fn dispatch(&self) -> &Dispatch {
        &self.dispatch
    }

    pub fn snapshot(&self) -> SharedState {
        SharedState { image: self.image.words.values(), host: self.host.state(), share: self.share().clone() }
    }

    pub fn restore(&self, state: &SharedState) {
        self.image.words.set_values(&state.image);
        self.host.restore(&state.host);
        self.share().clone_from(&state.share);
    }

    /// All that the kernel has printed so far.
    pub fn printed(&self) -> Result<String> {
        self.host.services.text(&*self.host)
    }

    /// Makes GDS and global wave sync as they were before the launch ran.
    pub fn clear_gds(&self) {
        *self.share() = GlobalShare::default();
    }

    /// Fills in the registers and exports that are reported of the dispatch's first wavefront.
    pub fn report_first_wave(&self, wave: &Wave, outcome: &mut Outcome) {
        let value =
            |register: &Register| Some((register.to_string(), wave.read(self.program().processor(), *register)?));
        outcome.registers = self.dumps.iter().filter_map(value).collect();
        outcome.exports = wave.exports.clone();
    }

    fn share(&self) -> MutexGuard<'_, GlobalShare> {
        self.share.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The registers to report, in the pieces that [`Wave::read`] gives.
fn dumped_registers(processor: Processor, dispatch: &Dispatch, prepared: &Prepared) -> Result<Vec<Register>> {
    let mut dumps = Vec::new();
    for name in &dispatch.dumps {
        let register: Register = name.parse()?;
        if register != Register::SCC && register.number(processor).is_none() {
            return Err(Diagnostic::new(format!("{processor} has no register {register}")));
        } else if register.file == RegisterFile::Agpr && register.range().end > prepared.agprs.into() {
            return Err(Diagnostic::new(format!("no register {register}: the kernel has {} AGPRs", prepared.agprs)));
        } else if register.file == RegisterFile::Vgpr && register.range().end > prepared.vgprs.max(1).into() {
            return Err(Diagnostic::new(format!("no register {register}: the kernel has {} VGPRs", prepared.vgprs)));
        } else if register.is_vector() || register.count > 2 {
            dumps.extend(register.dwords());
        } else {
            dumps.push(register);
        }
    }
    Ok(dumps)
}
