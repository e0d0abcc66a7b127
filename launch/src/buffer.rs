//! Global memory that outlives a dispatch.

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::address_map::{FIRST_BUFFER, MAX_BUFFER_BYTES, SLOT_BYTES};
use memmap2::MmapMut;
use zerocopy::{FromBytes, FromZeros, IntoBytes};

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Whole, aligned 8-byte words, so that an engine can view them as atomics.
#[derive(Debug)]
enum Storage {
    Heap(Vec<u64>),
    /// With small pages, a kernel that streams memory spends most of its time on page faults and TLB misses.
    HugePages(MmapMut),
}

impl Storage {
    fn zeroed(bytes: usize) -> Option<Storage> {
        if bytes < HUGE_PAGE_BYTES {
            return u64::new_vec_zeroed(bytes.div_ceil(8)).ok().map(Storage::Heap);
        }
        let map = MmapMut::map_anon(bytes.checked_next_multiple_of(8)?).ok()?;
        // Only a hint, which a system may refuse.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Some(Storage::HugePages(map))
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Storage::Heap(words) => words.as_bytes(),
            Storage::HugePages(map) => map,
        }
    }

    fn words_mut(&mut self) -> &mut [u64] {
        match self {
            Storage::Heap(words) => words,
            Storage::HugePages(map) => <[u64]>::mut_from_bytes(map).expect("a mapping is aligned, and whole words"),
        }
    }
}

impl Clone for Storage {
    fn clone(&self) -> Storage {
        Storage::Heap(self.bytes().as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Buffer {
    /// What findings call it, such as `argument 0` or a launch file's name for it.
    pub name: String,
    storage: Storage,
    len: usize,
}

impl Buffer {
    pub fn zeroed(name: impl Into<String>, bytes: u64) -> Result<Self> {
        let name = name.into();
        if bytes > MAX_BUFFER_BYTES {
            return Err(Diagnostic::new(format!("{name}: {bytes} bytes exceeds limit {MAX_BUFFER_BYTES} of a buffer")));
        }
        let storage = usize::try_from(bytes).ok().and_then(Storage::zeroed);
        let storage = storage.ok_or_else(|| Diagnostic::new(format!("{name}: no memory for {bytes} bytes")))?;
        Ok(Buffer { name, storage, len: bytes as usize })
    }

    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let mut buffer = Buffer::zeroed(name, bytes.len() as u64)?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Copies of them all, or an error where `clone` would end the process for lack of memory.
    pub fn copies(buffers: &[Buffer]) -> Result<Vec<Buffer>> {
        buffers.iter().map(|buffer| Buffer::from_bytes(&buffer.name, buffer.bytes())).collect()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[..self.len]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage.words_mut().as_mut_bytes()[..self.len]
    }

    /// The last word may reach past the end of [`bytes`](Self::bytes).
    pub fn name_and_words_mut(&mut self) -> (&str, &mut [u64]) {
        (&self.name, self.storage.words_mut())
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Buffer) -> bool {
        (&self.name, self.bytes()) == (&other.name, other.bytes())
    }
}

impl Eq for Buffer {}

/// An index into the buffers that a dispatch is run with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub usize);

impl BufferId {
    pub fn address(self) -> u64 {
        FIRST_BUFFER + self.0 as u64 * SLOT_BYTES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_buffer_of_an_odd_size_behaves_as_a_small_one() {
        for bytes in [13, HUGE_PAGE_BYTES + 13] {
            let mut buffer = Buffer::zeroed("b", bytes as u64).unwrap();
            assert_eq!(buffer.bytes(), vec![0; bytes]);
            let before = buffer.clone();
            buffer.bytes_mut()[bytes - 1] = 7;
            assert!(buffer != before && buffer == buffer.clone());
            let words = buffer.name_and_words_mut().1;
            assert_eq!((words.len(), words[bytes / 8].to_ne_bytes()[4]), (bytes.div_ceil(8), 7));
        }
    }
}
