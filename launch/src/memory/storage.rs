//! The host memory behind a buffer.
//!
//! It is unsafe code because a host program lends its memory as a bare pointer.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use memmap2::MmapMut;
use zerocopy::FromZeros;

/// From this size on, memory is mapped, so that a page that nothing touches costs nothing.
const MAPPED_BYTES: usize = 128 << 10;
pub(super) const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Whole, aligned 8-byte words.
#[derive(Debug)]
pub(super) struct Storage {
    pub words: NonNull<[AtomicU64]>,
    owner: Owner,
}

/// Keeps the words alive. Nothing goes through it to them.
#[derive(Debug)]
enum Owner {
    Heap { _words: Vec<u64> },
    Mapping { _pages: MmapMut },
    Host,
}

// SAFETY: it stands for a `Box<[u64]>`. Only `Shared` writes through a shared reference, and that is by atomics.
unsafe impl Send for Storage {}
unsafe impl Sync for Storage {}

impl Storage {
    pub fn empty() -> Storage {
        Storage::on_heap(Vec::new())
    }

    pub fn zeroed(bytes: usize) -> Option<Storage> {
        let count = bytes.div_ceil(8);
        if bytes < MAPPED_BYTES {
            return u64::new_vec_zeroed(count).ok().map(Storage::on_heap);
        }
        let mut pages = MmapMut::map_anon(count.checked_mul(8)?).ok()?;
        // With small pages, a kernel that streams memory spends most of its time on page faults and TLB misses. It is
        // only a hint, which a system may refuse.
        #[cfg(target_os = "linux")]
        if bytes >= HUGE_PAGE_BYTES {
            pages.advise(memmap2::Advice::HugePage).ok();
        }
        let words = NonNull::slice_from_raw_parts(NonNull::new(pages.as_mut_ptr())?.cast(), count);
        Some(Storage { words, owner: Owner::Mapping { _pages: pages } })
    }

    fn on_heap(mut owned: Vec<u64>) -> Storage {
        let start = NonNull::new(owned.as_mut_ptr()).expect("a vector's pointer is never null");
        let words = NonNull::slice_from_raw_parts(start.cast(), owned.len());
        Storage { words, owner: Owner::Heap { _words: owned } }
    }

    pub fn is_lent(&self) -> bool {
        matches!(self.owner, Owner::Host)
    }

    /// The first `len` bytes.
    pub fn bytes(&self, len: usize) -> &[u8] {
        assert!(len <= 8 * self.words.len());
        // SAFETY: they are in bounds and initialised, and no `Shared` exists while `self` can be reached.
        unsafe { std::slice::from_raw_parts(self.words.cast().as_ptr(), len) }
    }

    pub fn bytes_mut(&mut self, len: usize) -> &mut [u8] {
        assert!(len <= 8 * self.words.len());
        // SAFETY: as in `bytes`, and the reference is unique.
        unsafe { std::slice::from_raw_parts_mut(self.words.cast().as_ptr(), len) }
    }
}

/// Memory of the host program, which a buffer uses in place.
#[derive(Debug)]
pub struct HostMemory {
    pub(super) storage: Storage,
    pub(super) len: usize,
    pub(super) is_writable: bool,
}

impl HostMemory {
    /// None unless it starts at a multiple of 8.
    ///
    /// # Safety
    ///
    /// The bytes, and those up to the next multiple of 8, must be initialised and valid for reads, and for writes
    /// unless it is made [read-only](Self::read_only), until the buffer is freed or dropped. Nothing else may access them
    /// while a method of the buffer or of its address space
    /// runs, or a borrow from one lasts.
    pub unsafe fn new(bytes: NonNull<[u8]>) -> Option<HostMemory> {
        let start = Some(bytes.cast::<AtomicU64>()).filter(|start| start.is_aligned())?;
        let words = NonNull::slice_from_raw_parts(start, bytes.len().div_ceil(8));
        Some(HostMemory { storage: Storage { words, owner: Owner::Host }, len: bytes.len(), is_writable: true })
    }

    /// A kernel that writes it gets a fault.
    #[must_use]
    pub fn read_only(self) -> HostMemory {
        HostMemory { is_writable: false, ..self }
    }
}
