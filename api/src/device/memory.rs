//! A device's buffers, and the host's access to them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use gcnsim_launch::BufferId;
use zerocopy::IntoBytes;

use super::Device;
use super::buffer::{Allocation, Buffer, Scalar, element_of};
use crate::error::{Error, Result};
use crate::launch::data::Format;

/// Which handles are this device's.
#[derive(Default)]
pub(super) struct Allocations {
    /// The last to have each slot, whether or not it has been freed.
    by_slot: HashMap<BufferId, Arc<Allocation>>,
    live_names: HashSet<String>,
}

impl Allocations {
    /// A freed buffer passes for as long as its slot can say so to a kernel.
    pub fn recognise(&self, allocation: &Arc<Allocation>) -> Result<BufferId> {
        if self.by_slot.get(&allocation.id).is_some_and(|own| Arc::ptr_eq(own, allocation)) {
            return Ok(allocation.id);
        }
        Err(Error::new(format!("`{}` is another device's buffer, or was freed long ago", allocation.name)))
    }
}

impl Device {
    /// Makes a buffer that holds `values`. Findings call it `name`, which no other buffer may have.
    pub fn buffer<T: Scalar>(&mut self, name: &str, values: &[T]) -> Result<Buffer<T>, Error> {
        let buffer = self.allocate(name, values.len())?;
        self.write(&buffer, 0, values)?;
        Ok(buffer)
    }

    /// As [`buffer`](Self::buffer), with `len` zeros. A large one takes the host's memory only as it is written.
    pub fn allocate<T: Scalar>(&mut self, name: &str, len: usize) -> Result<Buffer<T>, Error> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        self.memory.make_room(name, bytes)?;
        self.adopt(gcnsim_launch::Buffer::zeroed(name, bytes)?)
    }

    /// Gives a buffer's memory and name back. A kernel that then uses it gets a `memory-fault` that says so.
    pub fn free<T>(&mut self, buffer: &Buffer<T>) -> Result<(), Error> {
        self.memory.buffers.free(self.allocations.recognise(&buffer.allocation)?)?;
        self.allocations.live_names.remove(&buffer.allocation.name);
        Ok(())
    }

    /// The buffer's contents now.
    pub fn read<T: Scalar>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, Error> {
        self.live(buffer)?;
        let no_memory = |_| Error::new(format!("no memory for a copy of `{}`", buffer.allocation.name));
        let mut values = T::new_vec_zeroed(buffer.len()).map_err(no_memory)?;
        self.read_into(buffer, 0, &mut values)?;
        Ok(values)
    }

    /// Fills `values` with the elements from `index` on.
    pub fn read_into<T: Scalar>(&self, buffer: &Buffer<T>, index: usize, values: &mut [T]) -> Result<(), Error> {
        let bytes = self.memory.buffers[self.live(buffer)?.0].bytes();
        let range = byte_range(buffer, index, values.len())?;
        values.as_mut_bytes().copy_from_slice(&bytes[range]);
        Ok(())
    }

    /// Replaces the elements from `index` on.
    pub fn write<T: Scalar>(&mut self, buffer: &Buffer<T>, index: usize, values: &[T]) -> Result<(), Error> {
        let BufferId(slot) = self.live(buffer)?;
        let range = byte_range(buffer, index, values.len())?;
        self.memory.buffers[slot].bytes_mut()[range].copy_from_slice(values.as_bytes());
        Ok(())
    }

    pub(super) fn adopt<T: Scalar>(&mut self, contents: gcnsim_launch::Buffer) -> Result<Buffer<T>> {
        let name = contents.name.clone();
        if self.allocations.live_names.contains(&name) {
            return Err(Error::new(format!("a buffer is already called `{name}`")));
        }
        let len = contents.bytes().len() / size_of::<T>();
        let format = Format { element: element_of::<T>(), shape: vec![len as u64], is_typed: true };
        let id = self.memory.push(contents, format)?;
        self.allocations.live_names.insert(name.clone());
        let allocation = Arc::new(Allocation { name, id, len });
        self.allocations.by_slot.insert(id, allocation.clone());
        Ok(Buffer::new(allocation))
    }

    pub(super) fn live_buffers(&self) -> usize {
        self.allocations.live_names.len()
    }

    fn live<T>(&self, buffer: &Buffer<T>) -> Result<BufferId> {
        let id = self.allocations.recognise(&buffer.allocation)?;
        if self.memory.buffers[id.0].is_freed() {
            return Err(Error::new(format!("`{}` has been freed", buffer.allocation.name)));
        }
        Ok(id)
    }
}

fn byte_range<T>(buffer: &Buffer<T>, index: usize, count: usize) -> Result<std::ops::Range<usize>> {
    let Allocation { name, len, .. } = &*buffer.allocation;
    match index.checked_add(count) {
        Some(end) if end <= *len => Ok(index * size_of::<T>()..end * size_of::<T>()),
        _ => Err(Error::new(format!("{count} elements from index {index} pass the end of `{name}`, which has {len}"))),
    }
}
