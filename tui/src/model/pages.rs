//! Remembers the buffers page by page, so that a checkpoint costs only what was written since the one before.

use std::sync::Arc;

use gcnsim_launch::{AddressSpace, Buffer, BufferId};
use gcnsim_sim::Memory;
use rustc_hash::{FxHashMap, FxHashSet};

pub const PAGE_BYTES: u64 = 4096;

/// None stands for zeros, which is what most buffers that a kernel writes start as.
pub type Page = Option<Arc<[u8]>>;
/// By address.
pub type Pages = FxHashMap<u64, Page>;

#[derive(Default)]
pub struct Journal {
    /// What each page that was ever written held at the start.
    originals: Pages,
    original_bytes: usize,
    /// The pages written since the last checkpoint that the run has passed.
    pub dirty: FxHashSet<u64>,
    buffer_sizes: Vec<u64>,
}

pub fn bytes_of(pages: &Pages) -> usize {
    pages.capacity() * size_of::<(u64, Page)>() + pages.values().flatten().map(|page| page.len()).sum::<usize>()
}

impl Journal {
    pub fn new(buffers: &[Buffer]) -> Self {
        Journal {
            buffer_sizes: buffers.iter().map(|buffer| buffer.bytes().len() as u64).collect(),
            ..Journal::default()
        }
    }

    /// The size of the page at this address; none outside the buffers.
    fn size_of(&self, page: u64) -> Option<usize> {
        let (id, offset) = BufferId::at(page)?;
        Some(self.buffer_sizes.get(id.0)?.checked_sub(offset)?.min(PAGE_BYTES) as usize)
    }

    fn copy(&self, memory: &Memory, page: u64) -> Page {
        let mut bytes = vec![0; self.size_of(page)?];
        (memory.read(page, &mut bytes) && bytes.iter().any(|&byte| byte != 0)).then(|| bytes.into())
    }

    /// Call it before the page at this address is written.
    pub fn touch(&mut self, memory: &Memory, page: u64) {
        if self.size_of(page).is_some() && self.dirty.insert(page) && !self.originals.contains_key(&page) {
            let original = self.copy(memory, page);
            self.original_bytes += size_of::<(u64, Page)>() + original.as_ref().map_or(0, |bytes| bytes.len());
            self.originals.insert(page, original);
        }
    }

    /// The pages that a checkpoint must hold.
    pub fn take_dirty(&mut self, memory: &Memory) -> Pages {
        std::mem::take(&mut self.dirty).into_iter().map(|page| (page, self.copy(memory, page))).collect()
    }

    /// Gives each dirty page what the first of `latest_first` to have it holds, or else its original.
    pub fn restore<'a>(&mut self, memory: &Memory, latest_first: impl Iterator<Item = &'a Pages>) {
        let mut wanted = std::mem::take(&mut self.dirty);
        let put = |page: u64, content: &Page| {
            let zeros = &[0; PAGE_BYTES as usize][..self.size_of(page).unwrap_or(0)];
            let is_written = memory.write(page, content.as_deref().unwrap_or(zeros));
            debug_assert!(is_written, "only pages of buffers are dirty");
        };
        for pages in latest_first {
            if pages.len() < wanted.len() {
                pages.iter().filter(|(page, _)| wanted.remove(page)).for_each(|(&page, content)| put(page, content));
            } else {
                wanted.retain(|page| pages.get(page).map(|content| put(*page, content)).is_none());
            }
        }
        wanted.into_iter().for_each(|page| put(page, &self.originals[&page]));
    }

    /// The buffers as they were at the start.
    pub fn first_buffers(&self, now: &AddressSpace) -> AddressSpace {
        let mut buffers = now.clone();
        for (&page, content) in &self.originals {
            let Some((id, offset)) = BufferId::at(page) else { continue };
            let bytes = &mut buffers[id.0].bytes_mut()[offset as usize..][..self.size_of(page).unwrap_or(0)];
            match content {
                Some(content) => bytes.copy_from_slice(content),
                None => bytes.fill(0),
            }
        }
        buffers
    }

    /// What history takes however few its checkpoints: each written page as it was, and as it is.
    pub fn least_history_bytes(&self) -> usize {
        self.original_bytes + self.originals.len() * PAGE_BYTES as usize
    }

    pub fn bytes(&self) -> usize {
        self.original_bytes
    }
}
