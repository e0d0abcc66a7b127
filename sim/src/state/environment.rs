//! All that the wavefronts of a dispatch share: the program, the launch's values, global memory and GDS.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnsim_isa::{Features, Processor};
use gcnsim_launch::abi::Prepared;
use gcnsim_launch::{Attribute, Dispatch, Grid};

use super::global_share::GlobalShare;
use super::junk::Fill;
use super::memory::Memory;
use super::program::Program;

/// What an instruction, or an observer of it, can reach beyond its workgroup.
pub struct Environment<'a> {
    pub(crate) program: &'a Program,
    pub(crate) prepared: &'a Prepared,
    pub(crate) dispatch: &'a Dispatch,
    pub(crate) memory: Memory<'a>,
    pub(crate) global_share: &'a Mutex<GlobalShare>,
    pub(crate) fill: Fill,
    pub(crate) processor: Processor,
    /// The processor's, one load nearer.
    pub(crate) features: Features,
}

impl<'a> Environment<'a> {
    pub fn program(&self) -> &'a Program {
        self.program
    }

    pub fn prepared(&self) -> &'a Prepared {
        self.prepared
    }

    pub fn dispatch(&self) -> &'a Dispatch {
        self.dispatch
    }

    pub fn grid(&self) -> &'a Grid {
        &self.prepared.grid
    }

    #[inline]
    pub fn memory(&self) -> &Memory<'a> {
        &self.memory
    }

    #[inline(always)]
    pub(crate) fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    pub(crate) fn share(&self) -> MutexGuard<'a, GlobalShare> {
        self.global_share.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// P0, P10 and P20, where the dispatch gives them.
    pub(crate) fn attribute(&self, index: u8, channel: u8) -> Option<[f32; 3]> {
        let is_it = |attribute: &&Attribute| (attribute.index, attribute.channel) == (index, channel);
        self.dispatch.attributes.iter().rfind(is_it).map(|attribute| attribute.parameters)
    }
}
