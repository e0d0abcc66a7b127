//! Memory that the host reaches only by copying: a loaded code object, and a launch's driver data.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_object::{CodeObject, SectionKind};

use super::Region;

/// Bytes in the form that threads can share.
#[derive(Debug)]
pub struct Words(Box<[AtomicU64]>);

impl Words {
    /// Padded with zeros to a multiple of the widest scalar load.
    pub fn new(bytes: &[u8]) -> Words {
        let (whole, rest) = bytes.as_chunks();
        let last = rest.iter().rev().fold(0, |word, &byte| (word << 8) | u64::from(byte));
        let words = whole.iter().copied().map(u64::from_le_bytes).chain([last]).chain(std::iter::repeat(0));
        Words(words.take(bytes.len().next_multiple_of(64) / 8).map(AtomicU64::new).collect())
    }

    /// They take no memory until they are written.
    pub fn zeroed(bytes: usize) -> Words {
        Words(zerocopy::FromZeros::new_box_zeroed_with_elems(bytes.div_ceil(8)).unwrap_or_default())
    }

    /// As a kernel sees them, which is read-only.
    #[inline(always)]
    pub fn region(&self) -> Region<'_> {
        Region { words: &self.0, bytes: 8 * self.0.len(), is_writable: false }
    }

    pub fn values(&self) -> Vec<u64> {
        self.0.iter().map(|word| word.load(Ordering::Acquire)).collect()
    }

    pub fn set_values(&self, values: &[u64]) {
        self.0.iter().zip(values).for_each(|(word, &value)| word.store(value, Ordering::Release));
    }

    /// None if the range passes their end.
    pub fn read(&self, range: Range<u64>) -> Option<Vec<u8>> {
        let byte = |offset: u64| (self.0[offset as usize / 8].load(Ordering::Acquire) >> (offset % 8 * 8)) as u8;
        (range.end <= 8 * self.0.len() as u64).then(|| range.map(byte).collect())
    }

    /// The bytes must fit, and no kernel may be running.
    pub fn write(&self, start: u64, bytes: &[u8]) {
        for (offset, &byte) in (start as usize..).zip(bytes) {
            let word = &self.0[offset / 8];
            let mut held = word.load(Ordering::Acquire).to_le_bytes();
            held[offset % 8] = byte;
            word.store(u64::from_le_bytes(held), Ordering::Release);
        }
    }
}

impl Clone for Words {
    fn clone(&self) -> Words {
        Words(self.values().into_iter().map(AtomicU64::new).collect())
    }
}

/// A code object in memory, at its [`base`](CodeObject::base). A clone has its own global variables.
#[derive(Clone, Debug)]
pub struct Image {
    pub object: Arc<CodeObject>,
    pub words: Words,
}

impl Image {
    pub fn new(object: Arc<CodeObject>) -> Image {
        Image { words: Words::new(&object.image), object }
    }

    /// Whether its global variables still have their initial values.
    pub fn is_as_loaded(&self) -> bool {
        self.words.values() == Words::new(&self.object.image).values()
    }

    /// Whether these bytes lie in one of its writable sections.
    pub fn is_writable(&self, address: u64, bytes: usize) -> bool {
        let offset = address.wrapping_sub(self.object.base);
        let section = self.object.section_at(offset);
        section
            .is_some_and(|section| section.kind == SectionKind::Writable && offset + bytes as u64 <= section.range.end)
    }
}
