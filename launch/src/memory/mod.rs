//! A device's global memory, which outlives its launches: buffers that come and go, and loaded code objects.
//!
//! Finding the allocation at an address is arithmetic, so a launch costs the same however many there are.

mod buffer;
mod image;
mod shared;
mod storage;

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_object::CodeObject;
use gcnsim_object::address_map::{BUFFERS, IMAGES, MAX_BUFFERS, MAX_IMAGES, SLOT_BYTES};

use self::buffer::State;
pub use self::buffer::{Buffer, BufferId};
pub use self::image::{Image, Words};
pub use self::storage::HostMemory;

/// It is also the slice of its buffers, by [`BufferId`]. A freed one stays there, with no bytes.
#[derive(Debug, Default)]
pub struct AddressSpace {
    buffers: Vec<Buffer>,
    /// Of the buffers that are live.
    addresses: BTreeSet<u64>,
    /// Slots are taken in turn, so that a freed one is the last to be used again.
    next_buffer: usize,
    has_freed: bool,
    images: Vec<Option<Arc<Image>>>,
    next_image: usize,
}

impl AddressSpace {
    /// Gives a buffer its address.
    pub fn allocate(&mut self, buffer: Buffer) -> Result<BufferId> {
        // After a free, the next slot in turn may be close to a buffer that has lasted. At least half are not.
        let slots_apart = if self.has_freed { MAX_BUFFERS / (4 * (self.addresses.len() + 1)) } else { 0 };
        let distance = slots_apart as u64 * SLOT_BYTES;
        let is_clear = |id: &BufferId| {
            let near = id.address().saturating_sub(distance)..=id.address() + distance;
            self.addresses.range(near).next().is_none()
        };
        let mut in_turn = (0..MAX_BUFFERS).map(|turn| BufferId((self.next_buffer + turn) % MAX_BUFFERS));
        let Some(id) = in_turn.find(is_clear) else {
            return Err(Diagnostic::new(format!("the number of buffers exceeds limit {MAX_BUFFERS}")));
        };
        if self.buffers.len() <= id.0 {
            self.buffers.resize_with(id.0 + 1, || Buffer::without_bytes(String::new(), State::Unused));
        }
        self.buffers[id.0] = buffer;
        self.addresses.insert(id.address());
        self.next_buffer = id.0 + 1;
        Ok(id)
    }

    /// The next buffer gets this slot, if that is free.
    pub fn place_next(&mut self, id: BufferId) {
        self.next_buffer = id.0;
    }

    /// An access to it is then a fault that says so, until its slot comes round again.
    pub fn free(&mut self, id: BufferId) -> Result<()> {
        let name = self.buffer(id)?.name.clone();
        if !self.addresses.remove(&id.address()) {
            return Err(Diagnostic::new(format!("`{name}` has been freed already")));
        }
        self.buffers[id.0] = Buffer::without_bytes(name, State::Freed);
        self.has_freed = true;
        Ok(())
    }

    /// Forgets every buffer, as if there had been none. The code objects stay.
    pub fn clear_buffers(&mut self) {
        *self =
            AddressSpace { images: std::mem::take(&mut self.images), next_image: self.next_image, ..Self::default() };
    }

    /// One that is live or has been freed.
    pub fn buffer(&self, id: BufferId) -> Result<&Buffer> {
        let buffer = self.buffers.get(id.0).filter(|buffer| buffer.state != State::Unused);
        buffer.ok_or_else(|| Diagnostic::new(format!("the launch names buffer {}, which does not exist", id.0)))
    }

    /// Gives a code object an address of its own: the one that it has been moved to, if any. The kernels of any other
    /// can then reach its variables.
    pub fn load(&mut self, object: Arc<CodeObject>) -> Result<Arc<Image>> {
        let first = IMAGES.number(object.base).filter(|&number| number != 0).unwrap_or(self.next_image);
        let mut in_turn = (0..MAX_IMAGES).map(|turn| (first + turn) % MAX_IMAGES);
        let Some(number) = in_turn.find(|&number| self.images.get(number).is_none_or(Option::is_none)) else {
            return Err(Diagnostic::new(format!("the number of loaded modules exceeds limit {MAX_IMAGES}")));
        };
        let base = IMAGES.address(number);
        let image = Arc::new(Image::new(if object.base == base { object } else { Arc::new(object.moved_to(base)) }));
        if self.images.len() <= number {
            self.images.resize(number + 1, None);
        }
        self.images[number] = Some(image.clone());
        self.next_image = number + 1;
        Ok(image)
    }

    /// Removes the code object at an address.
    pub fn unload(&mut self, address: u64) {
        if let Some(image) = IMAGES.number(address).and_then(|number| self.images.get_mut(number)) {
            *image = None;
        }
    }

    /// The code object in whose slot an address lies.
    pub fn image(&self, address: u64) -> Option<&Image> {
        self.images.get(IMAGES.number(address)?)?.as_deref()
    }

    /// A copy that shares nothing with it, or an error where `clone` would panic for lack of memory.
    pub fn try_clone(&self) -> Result<AddressSpace> {
        let copy = |image: &Option<Arc<Image>>| image.as_deref().cloned().map(Arc::new);
        Ok(AddressSpace {
            buffers: self.buffers.iter().map(Buffer::try_clone).collect::<Result<_>>()?,
            addresses: self.addresses.clone(),
            images: self.images.iter().map(copy).collect(),
            ..*self
        })
    }

    /// Lends it to the threads of a launch.
    pub fn share(&mut self) -> SharedSpace<'_> {
        SharedSpace { buffers: shared::Shared::new(&mut self.buffers), images: &self.images }
    }
}

impl Clone for AddressSpace {
    fn clone(&self) -> AddressSpace {
        self.try_clone().expect("there is memory for a copy of the buffers")
    }
}

/// By their buffers.
impl PartialEq for AddressSpace {
    fn eq(&self, other: &AddressSpace) -> bool {
        self.buffers == other.buffers
    }
}

impl Deref for AddressSpace {
    type Target = [Buffer];

    fn deref(&self) -> &[Buffer] {
        &self.buffers
    }
}

impl DerefMut for AddressSpace {
    fn deref_mut(&mut self) -> &mut [Buffer] {
        &mut self.buffers
    }
}

/// The buffers are numbered from 0.
impl<const N: usize> From<[Buffer; N]> for AddressSpace {
    fn from(buffers: [Buffer; N]) -> Self {
        const { assert!(N <= MAX_BUFFERS) };
        let addresses = (0..N).map(|number| BUFFERS.address(number)).collect();
        AddressSpace { buffers: buffers.into(), addresses, next_buffer: N, ..AddressSpace::default() }
    }
}

/// An allocation as atomic words, of which the last may reach past its bytes.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub words: &'a [AtomicU64],
    pub bytes: usize,
    /// Where this is false, an image's [writable sections](Image::is_writable) may still be written.
    pub is_writable: bool,
}

/// An address space during a launch.
#[derive(Clone, Copy)]
pub struct SharedSpace<'a> {
    buffers: shared::Shared<'a>,
    images: &'a [Option<Arc<Image>>],
}

impl<'a> SharedSpace<'a> {
    /// The buffer in whose slot an address lies. A freed one has no bytes.
    #[inline(always)]
    pub fn buffer(self, address: u64) -> Option<Region<'a>> {
        self.buffers.region(BUFFERS.number(address)?)
    }

    /// That buffer's name, and whether it has been freed.
    pub fn describe_buffer(self, address: u64) -> Option<(&'a str, bool)> {
        self.buffers.describe(BUFFERS.number(address)?)
    }

    pub fn image(self, address: u64) -> Option<&'a Image> {
        self.images.get(IMAGES.number(address)?)?.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocate(space: &mut AddressSpace) -> Result<BufferId> {
        space.allocate(Buffer::zeroed("b", 4).unwrap())
    }

    #[test]
    fn every_slot_can_be_used_and_used_again() {
        let mut space = AddressSpace::default();
        for number in 0..MAX_BUFFERS {
            assert_eq!(allocate(&mut space), Ok(BufferId(number)));
        }
        assert!(allocate(&mut space).unwrap_err().message.contains("exceeds limit"));
        space.free(BufferId(7)).unwrap();
        assert!(space.free(BufferId(7)).unwrap_err().message.contains("freed already"));
        assert_eq!(allocate(&mut space), Ok(BufferId(7)));
    }

    #[test]
    fn passing_buffers_keep_away_from_a_lasting_one_and_from_those_just_freed() {
        let mut space = AddressSpace::default();
        let lasting = allocate(&mut space).unwrap();
        let mut earlier = Vec::new();
        for _ in 0..2 * MAX_BUFFERS {
            let passing = allocate(&mut space).unwrap();
            assert!(passing.address().abs_diff(lasting.address()) > 2048 << 32);
            assert!(!earlier.iter().rev().take(MAX_BUFFERS / 2).any(|&id| id == passing));
            earlier.push(passing);
            space.free(passing).unwrap();
        }
    }
}
