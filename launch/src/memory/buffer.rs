//! One allocation of global memory.

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::address_map::{BUFFERS, MAX_BUFFER_BYTES, SLOT_BYTES};

use super::storage::{HostMemory, Storage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It only holds the place of a slot that was passed over.
    Unused,
    Live,
    /// It has no bytes, and keeps its name for findings.
    Freed,
}

#[derive(Debug)]
pub struct Buffer {
    /// What findings call it, such as `argument 0` or a launch file's name for it.
    pub name: String,
    pub(super) storage: Storage,
    pub(super) len: usize,
    pub(super) state: State,
    pub(super) is_writable: bool,
}

fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_BUFFER_BYTES {
        return Err(Diagnostic::new(format!("{name}: {bytes} bytes exceeds limit {MAX_BUFFER_BYTES} of a buffer")));
    }
    Ok(())
}

impl Buffer {
    pub fn zeroed(name: impl Into<String>, bytes: u64) -> Result<Self> {
        let name = name.into();
        check_size(&name, bytes)?;
        let storage = usize::try_from(bytes).ok().and_then(Storage::zeroed);
        let storage = storage.ok_or_else(|| Diagnostic::new(format!("{name}: no memory for {bytes} bytes")))?;
        Ok(Buffer { name, storage, len: bytes as usize, state: State::Live, is_writable: true })
    }

    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let mut buffer = Buffer::zeroed(name, bytes.len() as u64)?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Kernels read and write the host's memory itself.
    pub fn mapping(name: impl Into<String>, memory: HostMemory) -> Result<Self> {
        let name = name.into();
        check_size(&name, memory.len as u64)?;
        Ok(Buffer {
            name,
            storage: memory.storage,
            len: memory.len,
            state: State::Live,
            is_writable: memory.is_writable,
        })
    }

    pub(super) fn without_bytes(name: String, state: State) -> Self {
        Buffer { name, storage: Storage::empty(), len: 0, state, is_writable: true }
    }

    /// A copy in memory of its own, or an error where `clone` would panic for lack of it.
    pub fn try_clone(&self) -> Result<Buffer> {
        Ok(Buffer { state: self.state, is_writable: self.is_writable, ..Buffer::from_bytes(&self.name, self.bytes())? })
    }

    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes(self.len)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        assert!(self.is_writable || !self.storage.is_lent(), "the host's read-only memory is never written");
        self.storage.bytes_mut(self.len)
    }

    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub fn is_freed(&self) -> bool {
        self.state == State::Freed
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Buffer {
        self.try_clone().expect("there is memory for a copy of the buffer")
    }

    /// A buffer of the same size keeps its memory, which may be the host's.
    fn clone_from(&mut self, source: &Buffer) {
        if self.len != source.len {
            *self = source.clone();
            return;
        }
        if self.is_writable {
            self.bytes_mut().copy_from_slice(source.bytes());
        }
        self.name.clone_from(&source.name);
        self.state = source.state;
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Buffer) -> bool {
        self.name == other.name && self.state == other.state && self.bytes() == other.bytes()
    }
}

impl Eq for Buffer {}

/// A buffer's number in its [address space](super::AddressSpace). Until one is freed, they count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub usize);

impl BufferId {
    pub fn address(self) -> u64 {
        BUFFERS.address(self.0)
    }

    /// The buffer in whose slot an address lies, whether or not it exists, and the offset from its start.
    pub fn at(address: u64) -> Option<(BufferId, u64)> {
        Some((BufferId(BUFFERS.number(address)?), address % SLOT_BYTES))
    }

    /// As [`at`](Self::at), but an address a little before a buffer counts as that buffer's.
    pub fn near(address: u64) -> Option<BufferId> {
        BUFFERS.number(address.checked_add(SLOT_BYTES / 4)?).map(BufferId)
    }
}

#[cfg(test)]
mod tests {
    use super::super::storage::HUGE_PAGE_BYTES;
    use super::*;
    use crate::AddressSpace;

    #[test]
    fn a_large_buffer_of_an_odd_size_behaves_as_a_small_one() {
        for bytes in [13, HUGE_PAGE_BYTES + 13] {
            let mut buffer = Buffer::zeroed("b", bytes as u64).unwrap();
            assert_eq!(buffer.bytes(), vec![0; bytes]);
            let before = buffer.clone();
            buffer.bytes_mut()[bytes - 1] = 7;
            assert!(buffer != before && buffer == buffer.clone());
            let mut space = AddressSpace::from([buffer]);
            let words = space.share().buffer(BufferId(0).address()).unwrap().words;
            let last = words[bytes / 8].load(std::sync::atomic::Ordering::Relaxed);
            assert_eq!((words.len(), last.to_ne_bytes()[4]), (bytes.div_ceil(8), 7));
        }
    }
}
