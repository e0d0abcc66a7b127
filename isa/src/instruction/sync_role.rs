//! The part that an instruction can play when one workgroup waits for another. Every scheduler goes by it.

use crate::{Action, Features, Flags, Instruction, Op, Processor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncRole {
    /// It can see another compute unit's writes, or lets later loads see them. A plain load may hit in its own cache
    /// for ever.
    Listen,
    /// A store past the cache.
    Publish,
    Sleep,
}

impl Instruction {
    /// Whether a load misses the compute unit's cache whatever is there.
    pub fn passes_own_cache(&self, cpu: Processor) -> bool {
        let names_scope = cpu.has(Features::GFX940_INSTS) && self.info().format().is_vector_memory();
        self.has(if names_scope { Flags::SCC } else { Flags::GLC })
    }

    pub fn sync_role(&self) -> Option<SyncRole> {
        match self.op {
            Op::SSleep => Some(SyncRole::Sleep),
            Op::BufferWbinvl1 | Op::BufferWbinvl1Vol | Op::SDcacheInv | Op::SDcacheInvVol => Some(SyncRole::Listen),
            Op::BufferInv | Op::BufferInvl2 => Some(SyncRole::Listen),
            _ if self.has(Flags::GDS) => Some(SyncRole::Listen),
            _ if !self.modifiers.flags.intersects(Flags::GLC | Flags::SCC) => None,
            _ => match self.info().access?.action {
                Action::Load | Action::Atomic(_) => Some(SyncRole::Listen),
                Action::Store => Some(SyncRole::Publish),
            },
        }
    }
}
