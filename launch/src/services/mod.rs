//! What a kernel asks of its host: `printf`, hostcalls and a heap.
//!
//! All their state lies in one range of device memory, which each engine holds in its own way. So a debugger can step
//! back across a call.

mod format;
mod hostcall;
mod printf;

use std::ops::Range;

use gcnsim_isa::Result;
use gcnsim_object::address_map::SERVICES;

pub use self::format::{BAD_FORMAT, STRING_END};
pub use self::hostcall::serve;

const MIB: usize = 1 << 20;

/// The offsets of the parts.
const PRINTF: Range<usize> = 0..8 * MIB;
const HOSTCALL: usize = PRINTF.end;
const PAYLOADS: usize = HOSTCALL + MIB;
/// The packets of messages, as they were served.
const LOG: Range<usize> = PAYLOADS + 16 * MIB..PAYLOADS + 24 * MIB;
/// The device keeps its books here. The word before them counts the bytes of `HEAP` that are taken.
const BOOKS: Range<usize> = HEAP.start - 128 * 1024..HEAP.start;
const HEAP: Range<usize> = 34 * MIB..98 * MIB;
const HEAP_USED: usize = BOOKS.start - 8;
/// Not zero once ROCm's allocator has asked for a slab. Ours takes from the heap itself.
const HAS_SLABS: usize = HEAP_USED - 8;

pub const PRINTF_ADDRESS: u64 = SERVICES + PRINTF.start as u64;
pub const HOSTCALL_ADDRESS: u64 = SERVICES + HOSTCALL as u64;
pub const HEAP_ADDRESS: u64 = SERVICES + BOOKS.start as u64;

/// What findings call it.
pub const HEAP_NAME: &str = "the heap";

/// Aligned words, by their offsets in bytes.
pub trait ServiceMemory {
    fn load(&self, offset: usize) -> u64;
    fn store(&self, offset: usize, value: u64);
    /// It is atomic with the kernel's own atomics.
    fn swap(&self, offset: usize, value: u64) -> u64;
}

/// Which of them a program may ask for.
#[derive(Clone, Debug, Default)]
pub struct Services {
    /// As the metadata `amdhsa.printf` has them.
    pub formats: Vec<String>,
    /// Whether it sleeps, as it must to wait for a hostcall or for the heap.
    pub sleeps: bool,
}

/// How a failed `assert` starts its condition, in ROCm and in our own header.
const ASSERTION: &str = "Device-side assertion";

impl Services {
    /// The size of their memory, which is zero but for what [`start`](Self::start) writes.
    pub fn bytes(&self) -> usize {
        match self {
            Services { sleeps: true, .. } => HEAP.end,
            _ if self.formats.is_empty() => 0,
            _ => PRINTF.end,
        }
    }

    /// Whether a run that goes well may print.
    pub fn prints(&self) -> bool {
        self.formats.iter().any(|format| !format.contains(ASSERTION))
    }

    pub fn start(&self, memory: &dyn ServiceMemory) {
        if self.bytes() > 0 {
            printf::start(memory);
        }
        if self.sleeps {
            hostcall::start(memory);
        }
    }

    /// Outside these, the memory is zero or means nothing.
    pub fn live_ranges(&self, memory: &dyn ServiceMemory) -> Vec<Range<usize>> {
        let mut ranges = Vec::from_iter((self.bytes() > 0).then(|| printf::live_range(memory)));
        if self.sleeps {
            ranges.extend(hostcall::live_ranges(memory));
            let used = (memory.load(HEAP_USED) as usize).min(HEAP.len());
            ranges.push(HAS_SLABS..HEAP.start + used.next_multiple_of(8));
        }
        ranges
    }

    /// All that has been printed since [`clear_text`](Self::clear_text).
    pub fn text(&self, memory: &dyn ServiceMemory) -> Result<String> {
        let mut text = Vec::new();
        if self.bytes() > 0 {
            printf::decode(memory, &self.formats, &mut text)?;
        }
        if self.sleeps {
            hostcall::decode(memory, &mut text)?;
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub fn clear_text(&self, memory: &dyn ServiceMemory) {
        if self.bytes() > 0 {
            printf::start(memory);
        }
        if self.sleeps {
            hostcall::clear_log(memory);
        }
    }
}

/// Whether the search for races follows an access at this offset: one to a block of our own allocator, or an atomic by
/// which it hands a block on. The host takes part in the rest unseen, and ROCm's allocator mixes its books with its blocks.
pub fn is_watched(memory: &dyn ServiceMemory, offset: usize, is_atomic: bool) -> bool {
    (HEAP.contains(&offset) || is_atomic && BOOKS.contains(&offset)) && memory.load(HAS_SLABS) == 0
}

pub fn offset_in_heap(address: u64) -> Option<u64> {
    address.checked_sub(SERVICES + HEAP.start as u64).filter(|&offset| offset < HEAP.len() as u64)
}

/// Takes the lines of failed assertions out of a text, and gives the first.
pub fn take_assertion(text: &mut String) -> Option<String> {
    let (failures, rest): (Vec<&str>, Vec<&str>) =
        text.split_inclusive('\n').partition(|line| line.contains(ASSERTION));
    let first = failures.first()?.trim_end().to_owned();
    *text = rest.concat();
    Some(first)
}

fn read_bytes(memory: &dyn ServiceMemory, range: Range<usize>) -> Vec<u8> {
    range.clone().step_by(8).flat_map(|offset| memory.load(offset).to_le_bytes()).take(range.len()).collect()
}

const OVERFLOW: &[u8] = b"gcnsim: the launch has printed more than 8 MiB, and the rest is lost\n";
