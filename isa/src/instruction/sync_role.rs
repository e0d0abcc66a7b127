//! The part that an instruction can play when one workgroup waits for another. Every scheduler goes by it.

use crate::{Action, Flags, Instruction, Op};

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
    pub fn sync_role(&self) -> Option<SyncRole> {
        match self.op {
            Op::SSleep => Some(SyncRole::Sleep),
            Op::BufferWbinvl1 | Op::BufferWbinvl1Vol | Op::SDcacheInv | Op::SDcacheInvVol => Some(SyncRole::Listen),
            _ if self.has(Flags::GDS) => Some(SyncRole::Listen),
            _ if !self.has(Flags::GLC) => None,
            _ => match self.info().access?.action {
                Action::Load | Action::Atomic(_) => Some(SyncRole::Listen),
                Action::Store => Some(SyncRole::Publish),
            },
        }
    }
}
