//! The module's global variables, and what else lasts from one dispatch to the next.

use std::sync::OnceLock;

use gcnsim_ir::{EntitySet, GlobalId, Module, SecondaryMap, Space};
use gcnsim_isa::{Diagnostic, Result};

use crate::memory::Storage;
use crate::services::Host;

/// Of all global variables together.
const MAX_IMAGE_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct Image {
    pub storage: Storage,
    pub host: Host,
    pub offsets: SecondaryMap<GlobalId, Option<u64>>,
    /// Why a variable cannot be used. That stops only a launch that can reach it.
    pub faults: SecondaryMap<GlobalId, OnceLock<Diagnostic>>,
}

impl Image {
    pub fn new(module: &Module) -> Result<Image> {
        let mut offsets = SecondaryMap::new();
        let mut faults = SecondaryMap::new();
        let mut end = 0u64;
        for (id, global) in module.live_globals() {
            faults[id] = OnceLock::new();
            if !matches!(global.space, Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::REGION) {
                continue;
            }
            let offset = end.next_multiple_of(module.global_align(id));
            // The gap keeps the end of one variable from being the start of the next.
            let next = offset.saturating_add(module.types.size(global.ty)).saturating_add(1);
            if next > MAX_IMAGE_BYTES {
                let message = format!("the size of global variables exceeds limit {MAX_IMAGE_BYTES}");
                faults[id] = Diagnostic::at(global.origin.span, message).into();
                continue;
            }
            offsets[id] = Some(offset);
            end = next;
        }
        Ok(Image { host: Host::new(module)?, storage: Storage::zeroed(end as usize)?, offsets, faults })
    }

    pub fn refuse_unusable(&self, reached: &EntitySet<GlobalId>) -> Result<()> {
        reached.iter().find_map(|id| self.faults[id].get()).map_or(Ok(()), |fault| Err(fault.clone()))
    }
}
