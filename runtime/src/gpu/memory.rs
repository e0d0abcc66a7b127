//! Allocations. Each is a buffer of the simulator over memory that the host can reach too.

use std::sync::Arc;

use gcnsim_api::launch::data::Format;
use gcnsim_launch::{Buffer, BufferId, FindingKind};
use gcnsim_sim::checks::WrittenBytes;

use super::{Gpu, MEMORY_BYTES, host_fault};
use crate::c::{Block, Bytes};
use crate::{Entry, Mode, Settings};

#[derive(Clone, Copy)]
pub enum Backing {
    /// It starts with no contents.
    Device,
    /// The host finds it at its device address.
    Pinned,
    Managed,
    /// The program's own memory.
    Lent(Bytes),
}

pub struct Allocation {
    pub backing: Backing,
    pub bytes: usize,
    /// Where the host reads and writes it.
    pub host: Bytes,
    /// The simulator's memory, unless it works on the program's own. With lent memory that is not aligned, it has both.
    block: Option<Block>,
}

impl Gpu {
    /// None for lack of memory.
    pub fn allocate(&mut self, bytes: usize, backing: Backing) -> Option<u64> {
        self.used_bytes.checked_add(bytes as u64).filter(|&total| total <= MEMORY_BYTES)?;
        let name = format!("allocation {}", self.allocated);
        let id = self.memory.push(Buffer::zeroed(&name, 0).ok()?, Format::raw(bytes as u64));
        let id = id.map_err(|error| Entry::Error(error.to_string()).record()).ok()?;
        let Some((buffer, allocation)) = back(id, name, bytes, backing) else {
            self.memory.buffers.free(id).ok()?;
            return None;
        };
        self.memory.buffers[id.0] = buffer;
        if matches!(backing, Backing::Device) && Settings::get().mode == Mode::Check {
            Arc::make_mut(&mut self.memory.fresh)
                .extend(WrittenBytes::none_of(bytes).map(|written| (id, Arc::new(written))));
        }
        self.allocations.insert(id, allocation);
        self.allocated += 1;
        self.used_bytes += bytes as u64;
        Some(id.address())
    }

    /// Says whether an allocation started there.
    pub fn free(&mut self, call: &str, address: u64) -> bool {
        let Some((id, 0, _)) = self.allocation_at(address) else {
            match BufferId::at(address).and_then(|(id, _)| self.memory.buffers.buffer(id).ok()) {
                Some(buffer) if buffer.is_freed() => {
                    host_fault(FindingKind::MemoryFault, call, "double free", buffer.name.clone())
                }
                _ => host_fault(
                    FindingKind::MemoryFault,
                    call,
                    "no allocation starts at this address",
                    format!("{address:#x}"),
                ),
            }
            return false;
        };
        let is_freed = self.memory.buffers.free(id).is_ok();
        self.used_bytes -= self.allocations.remove(&id).map_or(0, |allocation| allocation.bytes as u64);
        self.forget_contents(id);
        is_freed
    }

    pub fn free_bytes(&self) -> u64 {
        MEMORY_BYTES - self.used_bytes
    }

    /// The allocation in whose slot an address lies, and the offset from its start.
    pub fn allocation_at(&self, address: u64) -> Option<(BufferId, usize, &Allocation)> {
        let (id, offset) = BufferId::at(address)?;
        Some((id, offset as usize, self.allocations.get(&id)?))
    }

    /// The device address of the program's own memory, if it has lent that.
    pub fn lent(&self, host: usize) -> Option<u64> {
        let holds =
            |it: &Allocation| matches!(it.backing, Backing::Lent(_)) && host.wrapping_sub(it.host.address()) < it.bytes;
        let (id, allocation) = self.allocations.iter().find(|(_, allocation)| holds(allocation))?;
        Some(id.address() + (host - allocation.host.address()) as u64)
    }

    /// From now on all of it counts as written.
    pub(super) fn forget_contents(&mut self, id: BufferId) {
        if self.memory.fresh.contains_key(&id) {
            Arc::make_mut(&mut self.memory.fresh).remove(&id);
        }
    }

    /// For what the host writes through a mapping.
    pub fn note_written(&self, address: u64, bytes: usize) {
        if let Some((id, offset)) = BufferId::at(address)
            && let Some(written) = self.memory.fresh.get(&id)
        {
            written.set(offset as usize..offset as usize + bytes, true);
        }
    }

    /// The two copies of each of these buffers that has two: the program's, the simulator's, and their size.
    pub(super) fn mirrors(&self, ids: impl Iterator<Item = BufferId>) -> Vec<(Bytes, Bytes, usize)> {
        let lent = ids.filter_map(|id| self.allocations.get(&id)).filter(|it| matches!(it.backing, Backing::Lent(_)));
        lent.filter_map(|it| Some((it.host, it.block.as_ref()?.start(), it.bytes))).collect()
    }
}

fn back(id: BufferId, name: String, bytes: usize, backing: Backing) -> Option<(Buffer, Allocation)> {
    let block = match backing {
        Backing::Lent(host) if host.lend(bytes).is_some() => None,
        Backing::Device | Backing::Lent(_) => Some(Block::new(bytes)?),
        Backing::Pinned | Backing::Managed => Some(Block::at(id.address(), bytes)?),
    };
    let own = block.as_ref().map(Block::start);
    let host = if let Backing::Lent(host) = backing { host } else { own? };
    Some((Buffer::mapping(name, own.unwrap_or(host).lend(bytes)?).ok()?, Allocation { backing, bytes, host, block }))
}
