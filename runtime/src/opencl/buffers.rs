//! Memory objects: buffers and sub-buffers, and what images share with them.

use std::sync::Mutex;

use gcnsim_launch::FindingKind;
use gcnsim_launch::images::ImageLayout;
use opencl_sys::*;

use super::answer::{Result, create, query, require, status, value};
use super::contexts::Context;
use super::handle::{Kind, Object, Ref, find};
use super::platform::{BASE_ALIGN, MAX_ALLOCATION_BYTES};
use crate::c::{Bytes, Ptr, lock};
use crate::gpu::{Backing, Place, Span, gpu, host_fault};

pub const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
pub const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

type Destructor = (extern "C" fn(usize, usize), usize, usize);

pub struct Mem {
    pub context: Ref<Context>,
    pub flags: u64,
    pub address: u64,
    pub bytes: usize,
    /// Null without `CL_MEM_USE_HOST_PTR`.
    pub host: Bytes,
    /// The buffer whose memory it is.
    pub parent: Option<Ref<Mem>>,
    pub image: Option<Image>,
    pub maps: Mutex<Vec<Mapping>>,
    destructors: Mutex<Vec<Destructor>>,
}

/// Its texels lie with no gaps, whatever the pitches of the program's own copy.
#[derive(Clone, Copy)]
pub struct Image {
    pub layout: ImageLayout,
    pub format: [cl_uint; 2],
    pub object_type: cl_uint,
    pub texel_bytes: usize,
    pub host_pitches: [usize; 2],
}

pub struct Mapping {
    pub pointer: Bytes,
    /// For an image in the program's memory that is mapped for writing: the copy that its end needs.
    pub write_back: Option<(Span, Span, [usize; 3])>,
}

impl Kind for Mem {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Drop for Mem {
    fn drop(&mut self) {
        if self.parent.is_none() {
            gpu().free("clReleaseMemObject", self.address);
        }
        std::mem::take(&mut *lock(&self.destructors))
            .into_iter()
            .rev()
            .for_each(|(call, handle, data)| call(handle, data));
    }
}

pub fn check_flags(flags: u64) -> Result {
    let are_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0;
    let uses_only = flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR;
    require(
        are_known && uses_only && (flags & KERNEL_ACCESS).count_ones() <= 1 && (flags & HOST_ACCESS).count_ones() <= 1,
        CL_INVALID_VALUE,
    )
}

pub fn check_host_pointer(flags: u64, host: Bytes) -> Result {
    require(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)
}

/// As [`find`], and takes a handle that leads nowhere for a use after free.
pub fn find_mem(call: &str, handle: usize) -> Result<Ref<Mem>> {
    let found = find::<Mem>(handle);
    if found.is_err() && handle != 0 {
        host_fault(
            FindingKind::MemoryFault,
            call,
            "use after free",
            "the memory object has been released, or is none".into(),
        );
    }
    found
}

impl Mem {
    /// With an allocation of its own.
    pub fn new(context: Ref<Context>, flags: u64, bytes: usize, host: Bytes, backing: Backing) -> Result<Mem> {
        let address = gpu().allocate(bytes, backing).ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        let host = if flags & CL_MEM_USE_HOST_PTR != 0 { host } else { Ptr::NULL };
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        Ok(Mem {
            context,
            flags,
            address,
            bytes,
            host,
            parent: None,
            image: None,
            maps: Mutex::default(),
            destructors: Mutex::default(),
        })
    }

    /// A part of a buffer, which may allow no more than that does.
    pub fn within(parent: Ref<Mem>, flags: u64, origin: usize, bytes: usize) -> Result<Mem> {
        check_flags(flags)?;
        let inherit = |group: u64, is_narrower: bool| match (flags & group, parent.flags & group) {
            (0, inherited) => Ok(inherited),
            (own, inherited) => {
                require(own == inherited || inherited == 0 || is_narrower, CL_INVALID_VALUE).map(|()| own)
            }
        };
        require(flags & HOST_POINTER == 0, CL_INVALID_VALUE)?;
        let flags = inherit(KERNEL_ACCESS, parent.flags & CL_MEM_READ_WRITE != 0)?
            | inherit(HOST_ACCESS, flags & CL_MEM_HOST_NO_ACCESS != 0)?
            | (parent.flags & HOST_POINTER);
        Ok(Mem {
            context: parent.context.clone(),
            flags,
            address: parent.address + origin as u64,
            bytes,
            host: parent.host.at(origin),
            parent: Some(parent),
            image: None,
            maps: Mutex::default(),
            destructors: Mutex::default(),
        })
    }

    pub fn place(&self, offset: usize) -> Place {
        Place::Device(self.address).plus(offset)
    }

    pub fn check_host_access(&self, reads: bool, writes: bool) -> Result {
        let against_reads = if reads { CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS } else { 0 };
        let against_writes = if writes { CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS } else { 0 };
        require(self.flags & (against_reads | against_writes) == 0, CL_INVALID_OPERATION)
    }
}

pub extern "C" fn clCreateBuffer(context: usize, flags: u64, bytes: usize, host: Bytes, error: Ptr<cl_int>) -> usize {
    create(error, || {
        let context = find(context)?;
        check_flags(flags)?;
        require((1..=MAX_ALLOCATION_BYTES).contains(&(bytes as u64)), CL_INVALID_BUFFER_SIZE)?;
        check_host_pointer(flags, host)?;
        let backing = if flags & CL_MEM_USE_HOST_PTR != 0 { Backing::Lent(host) } else { Backing::Device };
        let buffer = Mem::new(context, flags, bytes, host, backing)?;
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            gpu().copy("clCreateBuffer", buffer.place(0).into(), Place::Host(host).into(), [bytes, 1, 1]);
        }
        Ok(Object::new(buffer).hand_out())
    })
}

pub extern "C" fn clCreateSubBuffer(
    parent: usize,
    flags: u64,
    kind: cl_uint,
    region: Ptr<[usize; 2]>,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let parent = find_mem("clCreateSubBuffer", parent)?;
        require(parent.parent.is_none() && parent.image.is_none(), CL_INVALID_MEM_OBJECT)?;
        let [origin, bytes] = region.get().filter(|_| kind == CL_BUFFER_CREATE_TYPE_REGION).ok_or(CL_INVALID_VALUE)?;
        require(bytes > 0, CL_INVALID_BUFFER_SIZE)?;
        require(origin.saturating_add(bytes) <= parent.bytes, CL_INVALID_VALUE)?;
        require(origin.is_multiple_of(BASE_ALIGN), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        Ok(Object::new(Mem::within(parent, flags, origin, bytes)?).hand_out())
    })
}

pub extern "C" fn clSetMemObjectDestructorCallback(
    handle: usize,
    callback: Option<extern "C" fn(usize, usize)>,
    data: usize,
) -> cl_int {
    status(|| {
        let mem = find::<Mem>(handle)?;
        lock(&mem.destructors).push((callback.ok_or(CL_INVALID_VALUE)?, handle, data));
        Ok(())
    })
}

pub extern "C" fn clGetMemObjectInfo(
    handle: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        let mem = find::<Mem>(handle)?;
        Ok(match name {
            CL_MEM_TYPE => value(&mem.image.map_or(CL_MEM_OBJECT_BUFFER, |image| image.object_type)),
            CL_MEM_FLAGS => value(&mem.flags),
            CL_MEM_SIZE => value(&mem.bytes),
            CL_MEM_HOST_PTR => value(&mem.host.address()),
            CL_MEM_MAP_COUNT => value(&(lock(&mem.maps).len() as u32)),
            CL_MEM_REFERENCE_COUNT => value(&mem.references()),
            CL_MEM_CONTEXT => value(&mem.context.handle),
            CL_MEM_ASSOCIATED_MEMOBJECT => value(&mem.parent.as_ref().map_or(0, |parent| parent.handle)),
            CL_MEM_OFFSET => value(&mem.parent.as_ref().map_or(0, |parent| mem.address - parent.address)),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
