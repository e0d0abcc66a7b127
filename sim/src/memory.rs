//! Global memory, as every thread of a dispatch sees it.
//!
//! It is all atomic 8-byte words, so a kernel that races gets one of the possible results and the simulator stays
//! sound. An aligned access of up to 8 bytes is never torn. Each allocation has a slot of the address space to
//! itself, so translation is a shift, and a bounds check is exact to the byte.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_launch::Buffer;
use gcnsim_object::address_map::{DRIVER_DATA, FIRST_BUFFER, IMAGE, SLOT_BITS, SLOT_BYTES};
use gcnsim_object::{CodeObject, SectionKind};
use zerocopy::IntoBytes;

use crate::simd::{load_dword, store_part};

/// Bytes that the simulator owns, in the form that threads can share.
#[derive(Debug)]
pub(crate) struct Words(Box<[AtomicU64]>);

impl Words {
    /// Padded with zeros to a multiple of the widest scalar load.
    pub fn new(bytes: &[u8]) -> Words {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let words = bytes.chunks(8).map(word).chain(std::iter::repeat(0));
        Words(words.take(bytes.len().next_multiple_of(64) / 8).map(AtomicU64::new).collect())
    }

    pub fn values(&self) -> Vec<u64> {
        self.0.iter().map(|word| word.load(Ordering::Acquire)).collect()
    }

    pub fn bytes(&self, range: Range<u64>) -> Option<Vec<u8>> {
        let byte = |offset: u64| (self.0[offset as usize / 8].load(Ordering::Acquire) >> (offset % 8 * 8)) as u8;
        (range.end <= 8 * self.0.len() as u64).then(|| range.map(byte).collect())
    }

    pub fn set_values(&self, values: &[u64]) {
        self.0.iter().zip(values).for_each(|(word, &value)| word.store(value, Ordering::Release));
    }
}

impl Clone for Words {
    fn clone(&self) -> Words {
        Words(self.values().into_iter().map(AtomicU64::new).collect())
    }
}

#[derive(Clone, Copy, Default)]
struct Region<'a> {
    words: &'a [AtomicU64],
    bytes: usize,
    /// Where this is false, the image's writable sections may still be written.
    writable: bool,
    name: &'a str,
}

/// Bytes of one allocation that have passed the bounds check.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    words: &'a [AtomicU64],
    offset: usize,
}

pub struct Memory<'a> {
    regions: Vec<Region<'a>>,
    object: &'a CodeObject,
    /// Whether more than one thread may run the dispatch.
    pub(crate) is_shared: bool,
}

fn slot_of(address: u64) -> usize {
    (address >> SLOT_BITS) as usize
}

impl<'a> Memory<'a> {
    pub(crate) fn new(object: &'a CodeObject, image: &'a Words, driver: &'a Words, buffers: &'a mut [Buffer]) -> Self {
        let mut regions = vec![Region::default(); slot_of(FIRST_BUFFER)];
        for (address, Words(words), name) in
            [(IMAGE, image, "the code object"), (DRIVER_DATA, driver, "the launch data")]
        {
            regions[slot_of(address)] = Region { words, bytes: words.len() * 8, writable: false, name };
        }
        regions.extend(buffers.iter_mut().map(|buffer| {
            let bytes = buffer.bytes().len();
            let (name, words) = buffer.name_and_words_mut();
            let words: &mut [AtomicU64] = zerocopy::transmute_mut!(words);
            Region { words, bytes, writable: true, name }
        }));
        Memory { regions, object, is_shared: true }
    }

    #[inline(always)]
    fn locate(&self, address: u64) -> Option<(&Region<'a>, usize)> {
        Some((self.regions.get(slot_of(address))?, (address % SLOT_BYTES) as usize))
    }

    #[inline(always)]
    pub(crate) fn place(&self, address: u64, bytes: usize, writes: bool) -> Option<Place<'a>> {
        let (region, offset) = self.locate(address)?;
        let allowed =
            offset + bytes <= region.bytes && (!writes || region.writable || self.is_variable(address, bytes));
        allowed.then_some(Place { words: region.words, offset })
    }

    #[cold]
    fn is_variable(&self, address: u64, bytes: usize) -> bool {
        let offset = address.wrapping_sub(IMAGE);
        let section = self.object.section_at(offset);
        section
            .is_some_and(|section| section.kind == SectionKind::Writable && offset + bytes as u64 <= section.range.end)
    }

    /// An allocation's words among the addresses whose high half is `page`, and the last low half at which `bytes`
    /// bytes fit there.
    #[inline(always)]
    pub(crate) fn page(&self, page: u32, bytes: u32, writes: bool) -> Option<(&'a [AtomicU64], u32)> {
        let (region, offset) = self.locate(u64::from(page) << 32).filter(|(region, _)| region.writable || !writes)?;
        let last = region.bytes.checked_sub(offset + bytes as usize)?;
        Some((region.words.get(offset / 8..)?, last.min((u32::MAX - bytes) as usize) as u32))
    }

    /// Up to 8 bytes as a little-endian number, if they are all in one allocation.
    #[inline]
    pub fn load(&self, address: u64, bytes: usize) -> Option<u64> {
        self.place(address, bytes, false).filter(|_| (1..=8).contains(&bytes)).map(|place| place.load(0, bytes))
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

    /// The allocation that an address is in or nearest to: its name, the offset from its start, and its size.
    pub fn nearest(&self, address: u64) -> Option<(&'a str, i64, u64)> {
        let (below, above) = (SLOT_BYTES / 4, address.checked_add(SLOT_BYTES / 4)?);
        let region = self.regions.get(slot_of(above)).filter(|region| !region.name.is_empty())?;
        Some((region.name, (above % SLOT_BYTES) as i64 - below as i64, region.bytes as u64))
    }
}

#[inline(always)]
fn low_bytes(bytes: usize) -> u64 {
    u64::MAX >> (64 - 8 * bytes)
}

impl Place<'_> {
    /// 1 to 8 bytes, `skip` bytes in.
    #[inline(always)]
    pub fn load(self, skip: usize, bytes: usize) -> u64 {
        let (index, start) = ((self.offset + skip) / 8, (self.offset + skip) % 8);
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
        let (index, start) = ((self.offset + skip) / 8, (self.offset + skip) % 8);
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
        let (shift, mask) = (self.offset % 8 * 8, low_bytes(bytes));
        let word = &self.words[self.offset / 8];
        let mut old = word.load(Ordering::SeqCst);
        loop {
            let new = old & !(mask << shift) | (change(old >> shift & mask) & mask) << shift;
            if !is_shared {
                word.store(new, Ordering::Relaxed);
            } else if let Err(current) = word.compare_exchange_weak(old, new, Ordering::SeqCst, Ordering::SeqCst) {
                old = current;
                continue;
            }
            return old >> shift & mask;
        }
    }
}
