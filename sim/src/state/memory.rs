//! Global memory, as every thread of a dispatch sees it.
//!
//! It is all atomic 8-byte words, so a kernel that races gets one of the possible results and the simulator stays
//! sound. An aligned access of up to 8 bytes is never torn. Each allocation has a slot of the address space to
//! itself, so translation is a shift, and a bounds check is exact to the byte.

use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_launch::services::is_watched;
use gcnsim_launch::{Image, Region, SharedSpace, Words};
use gcnsim_object::address_map::{DRIVER_DATA, SERVICES, SLOT_BITS, SLOT_BYTES, short_pointer_target};
use zerocopy::IntoBytes;

use super::services::Host;
use crate::host::simd::{load_dword, store_part};

/// Bytes of one allocation that have passed the bounds check.
#[derive(Clone, Copy)]
pub(crate) struct CheckedBytes<'a> {
    words: &'a [AtomicU64],
    offset: usize,
}

pub struct Memory<'a> {
    space: SharedSpace<'a>,
    /// The running program, which need not be loaded in the address space.
    own_image: &'a Image,
    driver_data: Region<'a>,
    pub(crate) host: &'a Host,
    /// Whether more than one thread may run the dispatch.
    pub(crate) is_shared: bool,
    /// Whether the launch passes a 32-bit pointer.
    pub(crate) has_short_pointers: bool,
}

/// The allocation that an address is in or nearest to.
#[derive(Clone, Copy, Debug)]
pub struct Nearest<'a> {
    pub name: &'a str,
    /// From its start.
    pub offset: i64,
    pub bytes: u64,
    pub is_freed: bool,
}

#[inline(always)]
fn share_a_slot(first: u64, second: u64) -> bool {
    first >> SLOT_BITS == second >> SLOT_BITS
}

impl<'a> Memory<'a> {
    pub(crate) fn new(space: SharedSpace<'a>, own_image: &'a Image, driver_data: &'a Words, host: &'a Host) -> Self {
        Memory { space, own_image, driver_data: driver_data.region(), host, is_shared: true, has_short_pointers: false }
    }

    #[inline(always)]
    fn locate(&self, address: u64) -> Option<(Region<'a>, usize)> {
        let region = match self.space.buffer(address) {
            Some(buffer) => buffer,
            None if share_a_slot(address, DRIVER_DATA) => self.driver_data,
            None if share_a_slot(address, SERVICES) => Region { is_writable: true, ..self.host.words.region() },
            None if self.has_short_pointers
                && let Some(target) = short_pointer_target(address) =>
            {
                let buffer = Region { is_writable: false, ..self.space.buffer(target)? };
                return Some((buffer, (target % SLOT_BYTES) as usize));
            }
            None => self.image(address)?.words.region(),
        };
        Some((region, (address % SLOT_BYTES) as usize))
    }

    #[inline(never)]
    fn image(&self, address: u64) -> Option<&'a Image> {
        if share_a_slot(address, self.own_image.object.base) { Some(self.own_image) } else { self.space.image(address) }
    }

    #[inline(always)]
    pub(crate) fn place(&self, address: u64, bytes: usize, writes: bool) -> Option<CheckedBytes<'a>> {
        let (region, offset) = self.locate(address)?;
        let allowed =
            offset + bytes <= region.bytes && (!writes || region.is_writable || self.is_variable(address, bytes));
        allowed.then_some(CheckedBytes { words: region.words, offset })
    }

    #[cold]
    fn is_variable(&self, address: u64, bytes: usize) -> bool {
        self.image(address).is_some_and(|image| image.is_writable(address, bytes))
    }

    /// An allocation's words among the addresses whose high half is `page`, and the last low half at which `bytes`
    /// bytes fit there.
    #[inline(always)]
    pub(crate) fn page(&self, page: u32, bytes: u32, writes: bool) -> Option<(&'a [AtomicU64], u32)> {
        let (region, offset) =
            self.locate(u64::from(page) << 32).filter(|(region, _)| region.is_writable || !writes)?;
        let last = region.bytes.checked_sub(offset + bytes as usize)?;
        Some((region.words.get(offset / 8..)?, last.min((u32::MAX - bytes) as usize) as u32))
    }

    /// Up to 8 bytes as a little-endian number, if they are all in one allocation.
    #[inline]
    pub fn load(&self, address: u64, bytes: usize) -> Option<u64> {
        if !(1..=8).contains(&bytes) {
            return None;
        }
        Some(self.place(address, bytes, false)?.load(0, bytes))
    }

    /// False, with nothing read, unless the bytes are all in one allocation.
    #[must_use]
    pub fn read(&self, address: u64, into: &mut [u8]) -> bool {
        let Some(place) = self.place(address, into.len(), false) else { return false };
        for (index, chunk) in into.chunks_mut(8).enumerate() {
            chunk.copy_from_slice(&place.load(8 * index, chunk.len()).to_le_bytes()[..chunk.len()]);
        }
        true
    }

    /// As [`read`](Self::read). It is for a debugger, and also writes what a kernel may not.
    #[must_use]
    pub fn write(&self, address: u64, from: &[u8]) -> bool {
        let Some(place) = self.place(address, from.len(), false) else { return false };
        from.iter().enumerate().for_each(|(index, &byte)| place.store(index, 1, byte.into()));
        true
    }

    /// False for what no search for races follows, in the memory of printf and the heap.
    #[inline(always)]
    pub(crate) fn is_watched(&self, address: u64, is_atomic: bool) -> bool {
        !share_a_slot(address, SERVICES)
            || self.host.services.sleeps && is_watched(self.host, (address % SLOT_BYTES) as usize, is_atomic)
    }

    pub fn nearest(&self, address: u64) -> Option<Nearest<'a>> {
        const BEFORE_START: u64 = SLOT_BYTES / 4;
        let shifted = address.checked_add(BEFORE_START)?;
        let (region, offset) = self.locate(shifted)?;
        let (name, is_freed) = match self.image(shifted) {
            Some(image) if std::ptr::eq(image, self.own_image) => ("the code object", false),
            Some(_) => ("another code object", false),
            None if share_a_slot(shifted, DRIVER_DATA) => ("the launch data", false),
            None if share_a_slot(shifted, SERVICES) => ("the memory of printf and the heap", false),
            None => self.space.describe_buffer(shifted)?,
        };
        Some(Nearest { name, offset: offset as i64 - BEFORE_START as i64, bytes: region.bytes as u64, is_freed })
    }
}

#[inline(always)]
fn low_bytes(bytes: usize) -> u64 {
    u64::MAX >> (64 - 8 * bytes)
}

impl CheckedBytes<'_> {
    /// 1 to 8 bytes, `skip` bytes in.
    #[inline(always)]
    pub fn load(self, skip: usize, bytes: usize) -> u64 {
        let index = (self.offset + skip) / 8;
        let start = (self.offset + skip) % 8;
        let mut value = self.words[index].load(Ordering::Acquire) >> (8 * start);
        if start + bytes > 8 {
            value |= self.words[index + 1].load(Ordering::Acquire) << (64 - 8 * start);
        }
        value & low_bytes(bytes)
    }

    /// The place must be aligned to a dword.
    #[inline(always)]
    pub fn load_dwords(self, into: &mut [u32]) {
        if self.offset.is_multiple_of(8) && into.len().is_multiple_of(2) {
            // As pairs, so that the host can forward each to an instruction that reads a pair.
            let words = &self.words[self.offset / 8..][..into.len() / 2];
            for (pair, word) in into.as_mut_bytes().as_chunks_mut().0.iter_mut().zip(words) {
                *pair = word.load(Ordering::Acquire).to_le_bytes();
            }
        } else {
            into.iter_mut().zip(self.offset / 4..).for_each(|(dword, index)| *dword = load_dword(self.words, index));
        }
    }

    #[inline(always)]
    pub fn store(self, skip: usize, bytes: usize, value: u64) {
        let index = (self.offset + skip) / 8;
        let start = (self.offset + skip) % 8;
        if start + bytes <= 8 {
            store_part(&self.words[index], start, bytes, value);
        } else {
            store_part(&self.words[index], start, 8 - start, value);
            store_part(&self.words[index + 1], 0, start + bytes - 8, value >> (64 - 8 * start));
        }
    }

    /// Changes 4 or 8 aligned bytes in one step, and gives their old value.
    #[inline(always)]
    pub fn update(self, bytes: usize, is_shared: bool, change: impl Fn(u64) -> u64) -> u64 {
        let shift = self.offset % 8 * 8;
        let mask = low_bytes(bytes);
        let word = &self.words[self.offset / 8];
        let mut old = word.load(Ordering::SeqCst);
        loop {
            let new = old & !(mask << shift) | ((change((old >> shift) & mask) & mask) << shift);
            if !is_shared {
                word.store(new, Ordering::Relaxed);
            } else if let Err(current) = word.compare_exchange_weak(old, new, Ordering::SeqCst, Ordering::SeqCst) {
                old = current;
                continue;
            }
            return (old >> shift) & mask;
        }
    }
}
