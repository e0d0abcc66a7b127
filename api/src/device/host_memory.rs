//! The host's own memory as a buffer. It is unsafe code because a C caller lends that as a bare pointer.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use gcnsim_launch::HostMemory;

use super::Device;
use super::buffer::{Buffer, Scalar};
use crate::error::Error;

impl Device {
    /// As [`buffer`](Self::buffer), but kernels read and write `memory` itself, with no copy. It must start at a
    /// multiple of 8 bytes. [`free`](Self::free) ends the loan.
    ///
    /// # Safety
    ///
    /// `memory`, and the bytes after it up to a multiple of 8, must be initialised and valid for reads and writes until
    /// the buffer is freed or the device dropped. While a method of the device runs, nothing else may access them: no
    /// other thread, no slice that the method is given, and no other mapped buffer.
    pub unsafe fn map<T: Scalar>(&mut self, name: &str, memory: NonNull<[T]>) -> Result<Buffer<T>, Error> {
        let bytes = memory.len().saturating_mul(size_of::<T>());
        self.memory.make_room(name, bytes as u64)?;
        // SAFETY: the caller promises the same, and no borrow of a buffer's bytes outlasts a method of the device.
        let memory = unsafe { HostMemory::new(NonNull::slice_from_raw_parts(memory.cast(), bytes)) };
        let misaligned = || Error::new(format!("{name}: mapped memory must start at a multiple of 8 bytes"));
        self.adopt(gcnsim_launch::Buffer::mapping(name, memory.ok_or_else(misaligned)?)?)
    }
}
