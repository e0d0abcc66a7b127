//! Device, pinned, managed and registered memory.

use super::copies::{Extent, PitchedPointer};
use super::device::{check_device, major_version};
use super::errors::{HipError, Result, Status, call, give, require, synchronize};
use super::streams::check_stream;
use crate::c::{Bytes, Ptr};
use crate::gpu::{Backing, MEMORY_BYTES, Place, gpu};

const PITCH_ALIGN: usize = 256;

#[derive(Clone, Copy)]
#[repr(C)]
struct PointerAttributes {
    memory_type: u32,
    device: i32,
    device_pointer: u64,
    host_pointer: usize,
    is_managed: i32,
    flags: u32,
}

pub fn allocate(bytes: usize, backing: Backing) -> Result<u64> {
    if bytes == 0 { Ok(0) } else { gpu().allocate(bytes, backing).ok_or(HipError::OutOfMemory) }
}

fn allocate_into(out: Ptr<u64>, bytes: usize, backing: Backing) -> Status {
    out.set(0);
    give(out, || allocate(bytes, backing))
}

fn free(function: &str, address: u64) -> Result {
    require(address == 0 || gpu().free(function, address))
}

/// Where kernels see a pointer of the program's.
fn device_address(pointer: Bytes) -> Option<u64> {
    if let Place::Device(address) = Place::of(pointer) { Some(address) } else { gpu().lent(pointer.address()) }
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(out: Ptr<u64>, bytes: usize) -> Status {
    allocate_into(out, bytes, Backing::Device)
}

#[unsafe(no_mangle)]
extern "C" fn hipExtMallocWithFlags(out: Ptr<u64>, bytes: usize, flags: u32) -> Status {
    allocate_into(out, bytes, if flags == 0 { Backing::Device } else { Backing::Pinned })
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocAsync(out: Ptr<u64>, bytes: usize, stream: usize) -> Status {
    give(out, || check_stream(stream).and_then(|()| allocate(bytes, Backing::Device)))
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(out: Ptr<u64>, bytes: usize) -> Status {
    allocate_into(out, bytes, Backing::Managed)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(out: Ptr<u64>, bytes: usize) -> Status {
    allocate_into(out, bytes, Backing::Pinned)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostAlloc(out: Ptr<u64>, bytes: usize) -> Status {
    hipHostMalloc(out, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocHost(out: Ptr<u64>, bytes: usize) -> Status {
    hipHostMalloc(out, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMemAllocHost(out: Ptr<u64>, bytes: usize) -> Status {
    hipHostMalloc(out, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn hipMallocPitch(out: Ptr<u64>, pitch: Ptr<usize>, width: usize, height: usize) -> Status {
    give(out, || {
        require(!pitch.is_null())?;
        let row = width.checked_next_multiple_of(PITCH_ALIGN).ok_or(HipError::OutOfMemory)?;
        pitch.set(row);
        allocate(row.saturating_mul(height), Backing::Device)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemAllocPitch(out: Ptr<u64>, pitch: Ptr<usize>, width: usize, height: usize) -> Status {
    hipMallocPitch(out, pitch, width, height)
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc3D(out: Ptr<PitchedPointer>, Extent([width, height, depth]): Extent) -> Status {
    let fields = out.cast::<usize>();
    fields.at(2).write(&[width, height]);
    hipMallocPitch(out.cast(), fields.at(1), width, height.saturating_mul(depth))
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> Status {
    call(|| free("hipFree", address).and_then(|()| synchronize()))
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeAsync(address: u64, stream: usize) -> Status {
    call(|| check_stream(stream).and_then(|()| free("hipFreeAsync", address)))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: u64) -> Status {
    call(|| free("hipHostFree", address))
}

#[unsafe(no_mangle)]
extern "C" fn hipFreeHost(address: u64) -> Status {
    hipHostFree(address)
}

#[unsafe(no_mangle)]
extern "C" fn hipHostRegister(host: Bytes, bytes: usize) -> Status {
    call(|| {
        require(!host.is_null() && bytes > 0)?;
        if device_address(host).is_some() {
            return Err(HipError::HostMemoryAlreadyRegistered);
        }
        allocate(bytes, Backing::Lent(host)).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostUnregister(host: Bytes) -> Status {
    call(|| {
        let address = gpu().lent(host.address());
        free("hipHostUnregister", address.ok_or(HipError::HostMemoryNotRegistered)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetDevicePointer(out: Ptr<u64>, host: Bytes) -> Status {
    give(out, || device_address(host).ok_or(HipError::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostGetFlags(out: Ptr<u32>, host: Bytes) -> Status {
    const PORTABLE_AND_MAPPED: u32 = 3;
    give(out, || device_address(host).map(|_| PORTABLE_AND_MAPPED).ok_or(HipError::InvalidValue))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Ptr<u64>, total: Ptr<u64>) -> Status {
    call(|| {
        free.set(gpu().free_bytes());
        total.set(MEMORY_BYTES);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetAddressRange(base: Ptr<u64>, size: Ptr<usize>, address: u64) -> Status {
    call(|| {
        let gpu = gpu();
        let found = gpu.allocation_at(address).filter(|(_, offset, allocation)| *offset < allocation.bytes);
        let (id, _, allocation) = found.ok_or(HipError::NotFound)?;
        base.set(id.address());
        size.set(allocation.bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemPtrGetInfo(address: u64, size: Ptr<usize>) -> Status {
    hipMemGetAddressRange(Ptr::NULL, size, address)
}

#[unsafe(no_mangle)]
extern "C" fn hipPointerGetAttributes(out: Ptr<PointerAttributes>, pointer: Bytes) -> Status {
    give(out, || {
        let is_old = major_version() < 6;
        let address = device_address(pointer).unwrap_or(0);
        let gpu = gpu();
        let found = gpu.allocation_at(address).filter(|(_, offset, allocation)| *offset < allocation.bytes);
        require(found.is_some() || !is_old)?;
        // HIP 6 numbers the types of memory anew.
        let (old_type, new_type, host) = match found.map(|(_, offset, it)| (it.backing, it.host.at(offset).address())) {
            None => (0, 0, 0),
            Some((Backing::Device, _)) => (1, 2, 0),
            Some((Backing::Managed, host)) => (1, 3, host),
            Some((Backing::Pinned | Backing::Lent(_), host)) => (0, 1, host),
        };
        Ok(PointerAttributes {
            memory_type: if is_old { old_type } else { new_type },
            device: 0,
            device_pointer: if found.is_some() { address } else { 0 },
            host_pointer: host,
            is_managed: (new_type == 3).into(),
            flags: 0,
        })
    })
}

/// All memory is as near as any other, so advice changes nothing.
#[unsafe(no_mangle)]
extern "C" fn hipMemAdvise(pointer: Bytes, _: usize, _: u32, device: i32) -> Status {
    call(|| require(!pointer.is_null()).and(check_device(device.max(0))))
}

#[unsafe(no_mangle)]
extern "C" fn hipMemPrefetchAsync(pointer: Bytes, _: usize, device: i32, stream: usize) -> Status {
    call(|| require(!pointer.is_null()).and(check_device(device.max(0))).and(check_stream(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamAttachMemAsync(stream: usize, pointer: Bytes) -> Status {
    call(|| check_stream(stream).and(require(!pointer.is_null())))
}
