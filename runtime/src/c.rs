//! The C boundary. It is unsafe code because a host program hands over bare pointers.
//!
//! A pointer of these types is made only as the parameter of an `extern "C"` function. There the API's contract says
//! that it is null or valid, for as much and as long as the function uses it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gcnsim_launch::HostMemory;

use crate::Entry;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// None after a panic, which must not cross the boundary.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    result.map_err(|_| Entry::Error("gcnsim has met an internal error; please report it".into()).record()).ok()
}

#[repr(transparent)]
pub struct Ptr<T>(*mut T);

// SAFETY: both APIs let any thread use what a call was given.
unsafe impl<T> Send for Ptr<T> {}
unsafe impl<T> Sync for Ptr<T> {}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

pub type Text = Ptr<c_char>;
pub type Bytes = Ptr<u8>;

impl<T: Copy> Ptr<T> {
    pub const NULL: Self = Ptr(ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    pub fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0.cast())
    }

    /// Null stays null.
    pub fn at(self, index: usize) -> Self {
        if self.is_null() { self } else { Ptr(self.0.wrapping_add(index)) }
    }

    pub fn get(self) -> Option<T> {
        // SAFETY: by the contract.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// Does nothing if it is null.
    pub fn set(self, value: T) {
        if !self.is_null() {
            // SAFETY: by the contract.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    pub fn read(self, count: usize) -> Option<Vec<T>> {
        (!self.is_null()).then(|| (0..count).filter_map(|index| self.at(index).get()).collect())
    }

    pub fn write(self, values: &[T]) {
        self.copy_from(Ptr(values.as_ptr().cast_mut()), values.len());
    }

    /// The two may overlap.
    pub fn copy_from(self, source: Self, count: usize) {
        if !self.is_null() && !source.is_null() {
            // SAFETY: by the contract.
            unsafe { ptr::copy(source.0.cast::<u8>(), self.0.cast(), count * size_of::<T>()) }
        }
    }
}

impl Bytes {
    /// For what stays unchanged while the program runs, as a fat binary does.
    pub fn lasting(self, count: usize) -> Option<&'static [u8]> {
        // SAFETY: by the contract.
        (!self.is_null() && count <= isize::MAX as usize).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// None unless it is aligned for the simulator's words.
    pub fn lend(self, count: usize) -> Option<HostMemory> {
        // SAFETY: the program leaves memory alone while a kernel uses it. The rest of the last word is on the same page.
        unsafe { HostMemory::new(NonNull::slice_from_raw_parts(NonNull::new(self.0)?, count)) }
    }
}

impl Text {
    pub fn text(self) -> Option<String> {
        // SAFETY: by the contract.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned())
    }
}

/// Zeroed memory that both the program and the simulator may use. Untouched pages of a large block cost nothing.
pub struct Block {
    start: Bytes,
    /// What `calloc` gave, or null for a mapping.
    allocated: Bytes,
    bytes: usize,
}

impl Block {
    const ALIGN: usize = 256;

    pub fn new(bytes: usize) -> Option<Block> {
        // SAFETY: it has no preconditions.
        let allocated = Ptr(unsafe { libc::calloc(1, bytes.checked_add(2 * Block::ALIGN)?) }.cast::<u8>());
        let start = allocated.at(allocated.address().next_multiple_of(Block::ALIGN) - allocated.address());
        (!start.is_null()).then_some(Block { start, allocated, bytes })
    }

    /// At this address, if nothing lies there yet.
    pub fn at(address: u64, bytes: usize) -> Option<Block> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: it replaces no mapping.
        let start =
            unsafe { libc::mmap(address as *mut c_void, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        let block =
            (start != libc::MAP_FAILED).then(|| Block { start: Ptr(start.cast()), allocated: Ptr::NULL, bytes });
        block.filter(|block| block.start.address() as u64 == address)
    }

    pub fn start(&self) -> Bytes {
        self.start
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it owns the memory, and its buffer has been freed.
        unsafe {
            match self.allocated.is_null() {
                true => _ = libc::munmap(self.start.0.cast(), self.bytes),
                false => libc::free(self.allocated.0.cast()),
            }
        }
    }
}

/// Through C's own stream, so that it keeps its place among what the program prints.
pub fn print(text: &str) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    let is_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout());
    let text = if is_terminal { gcnsim_api::text::printable(text) } else { text.into() };
    // SAFETY: the text is as long as is said, and the stream has a lock of its own.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// The path by which this library was loaded.
pub fn own_path() -> String {
    // SAFETY: zeros are a valid `Dl_info`, and its name lasts as long as the library.
    let mut info: libc::Dl_info = unsafe { std::mem::zeroed() };
    unsafe { libc::dladdr(own_path as *const c_void, &mut info) };
    Ptr(info.dli_fname.cast_mut()).text().unwrap_or_default()
}

/// What a terminal sends has reached the child too, so only what a process sends is passed on. 0 is no child.
pub fn pass_signals_to(child: u32) {
    static CHILD: AtomicI32 = AtomicI32::new(0);
    extern "C" fn pass(signal: c_int, info: Ptr<libc::siginfo_t>, _: *mut c_void) {
        if info.get().is_some_and(|info| info.si_code <= 0) && CHILD.load(Relaxed) > 0 {
            // SAFETY: it may be called in a handler.
            unsafe { libc::kill(CHILD.load(Relaxed), signal) };
        }
    }
    CHILD.store(child as i32, Relaxed);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2] {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the form that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = pass as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}
