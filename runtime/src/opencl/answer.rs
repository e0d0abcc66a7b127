//! The ways in which a call gives its result.

use opencl_sys::*;
use zerocopy::{Immutable, IntoBytes};

use crate::c::{Bytes, Ptr, guarded};

pub type Result<T = ()> = std::result::Result<T, cl_int>;

pub fn status(work: impl FnOnce() -> Result) -> cl_int {
    guarded(work).unwrap_or(Err(CL_OUT_OF_HOST_MEMORY)).err().unwrap_or(CL_SUCCESS)
}

/// For a call that gives a handle or a pointer.
pub fn create(error: Ptr<cl_int>, work: impl FnOnce() -> Result<usize>) -> usize {
    let mut made = 0;
    error.set(status(|| work().map(|handle| made = handle)));
    made
}

pub fn require(condition: bool, error: cl_int) -> Result {
    if condition { Ok(()) } else { Err(error) }
}

/// A list and its length must both be there, or neither.
pub fn list<T: Copy>(count: cl_uint, items: Ptr<T>, error: cl_int) -> Result<Vec<T>> {
    require((count == 0) == items.is_null(), error)?;
    Ok(items.read(count as usize).unwrap_or_default())
}

pub fn value<T: IntoBytes + Immutable + ?Sized>(value: &T) -> Vec<u8> {
    value.as_bytes().into()
}

pub fn text(text: &str) -> Vec<u8> {
    text.bytes().chain([0]).collect()
}

/// For a `clGet...Info`.
pub fn query(room: usize, out: Bytes, size: Ptr<usize>, work: impl FnOnce() -> Result<Vec<u8>>) -> cl_int {
    status(|| {
        let bytes = work()?;
        require(out.is_null() || room >= bytes.len(), CL_INVALID_VALUE)?;
        out.write(&bytes);
        size.set(bytes.len());
        Ok(())
    })
}
