//! Reads, writes, copies, fills and maps of buffers.

use gcnsim_launch::FindingKind;
use opencl_sys::*;

use super::answer::{Result, create, list, require, status};
use super::buffers::{Mapping, Mem, find_mem};
use super::handle::{Ref, find};
use super::queues::{Queue, WaitList};
use crate::c::{Bytes, Ptr, lock};
use crate::gpu::{Place, Span, gpu, host_fault};

pub type Triple = Ptr<[usize; 3]>;

/// A command that is being checked.
pub struct Call {
    pub name: &'static str,
    pub kind: cl_uint,
    pub queue: Ref<Queue>,
    /// They must last until it has run.
    objects: Vec<Ref<Mem>>,
}

impl Call {
    pub fn new(name: &'static str, kind: cl_uint, queue: usize) -> Result<Call> {
        Ok(Call { name, kind, queue: find(queue)?, objects: Vec::new() })
    }

    pub fn object(&mut self, handle: usize) -> Result<Ref<Mem>> {
        let mem = find_mem(self.name, handle)?;
        require(mem.context.handle == self.queue.context.handle, CL_INVALID_CONTEXT)?;
        Ok(self.objects.push_mut(mem).clone())
    }

    pub fn buffer(&mut self, handle: usize) -> Result<Ref<Mem>> {
        self.object(handle).and_then(|mem| require(mem.image.is_none(), CL_INVALID_MEM_OBJECT).map(|()| mem))
    }

    pub fn require_inside(&self, is_inside: bool, particulars: impl FnOnce() -> String) -> Result {
        if !is_inside {
            host_fault(FindingKind::MemoryFault, self.name, "out of bounds", particulars());
        }
        require(is_inside, CL_INVALID_VALUE)
    }

    pub fn range(&self, buffer: &Mem, offset: usize, bytes: usize) -> Result<Place> {
        let particulars = || format!("{bytes} bytes at offset {offset} of a buffer that has {}", buffer.bytes);
        self.require_inside(offset.saturating_add(bytes) <= buffer.bytes, particulars).map(|()| buffer.place(offset))
    }

    fn rectangle(&self, buffer: &Mem, origin: Triple, pitches: [usize; 2], region: [usize; 3]) -> Result<Span> {
        let (offset, span) = rectangle(origin, pitches, region)?;
        Ok(Span { start: self.range(buffer, offset, span.extent(region).ok_or(CL_INVALID_VALUE)?)?, ..span })
    }

    pub fn run(
        self,
        blocks: cl_bool,
        waits: WaitList,
        event: Ptr<usize>,
        work: impl FnOnce(&str) -> Option<()> + Send + 'static,
    ) -> Result {
        let Call { name, kind, queue, objects } = self;
        queue.enqueue(kind, blocks, waits, event, move || {
            let done = work(name).ok_or(CL_INVALID_VALUE);
            drop(objects);
            done
        })
    }

    pub fn copy(
        self,
        to: Span,
        from: Span,
        region: [usize; 3],
        blocks: cl_bool,
        waits: WaitList,
        event: Ptr<usize>,
    ) -> Result {
        self.run(blocks, waits, event, move |name| gpu().copy(name, to, from, region))
    }

    /// Between an object and the host, in the direction that the kind of command says.
    pub fn transfer(
        self,
        device: Span,
        host: Span,
        region: [usize; 3],
        blocks: cl_bool,
        waits: WaitList,
        event: Ptr<usize>,
    ) -> Result {
        let reads = matches!(self.kind, CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE);
        require(!matches!(host.start, Place::Host(pointer) if pointer.is_null()), CL_INVALID_VALUE)?;
        self.objects.iter().try_for_each(|mem| mem.check_host_access(reads, !reads))?;
        let [to, from] = if reads { [host, device] } else { [device, host] };
        self.copy(to, from, region, blocks, waits, event)
    }
}

pub fn region_of(region: Triple) -> Result<[usize; 3]> {
    region.get().filter(|region| !region.contains(&0)).ok_or(CL_INVALID_VALUE)
}

/// The offset of an origin, and the pitches, where zero stands for no gaps.
pub fn rectangle(origin: Triple, [row, slice]: [usize; 2], [width, rows, _]: [usize; 3]) -> Result<(usize, Span)> {
    let [x, y, z] = origin.get().ok_or(CL_INVALID_VALUE)?;
    let row_pitch = if row == 0 { width } else { row };
    let slice_pitch = if slice == 0 { row_pitch.saturating_mul(rows) } else { slice };
    require(row_pitch >= width && slice_pitch >= row_pitch.saturating_mul(rows), CL_INVALID_VALUE)?;
    let offset = x.saturating_add(y.saturating_mul(row_pitch)).saturating_add(z.saturating_mul(slice_pitch));
    Ok((offset, Span { start: Place::Host(Ptr::NULL), row_pitch, slice_pitch }))
}

/// Rows come in rising order on both sides.
pub fn check_apart(one: Span, other: Span, region: [usize; 3]) -> Result {
    let (Place::Device(first), Place::Device(second)) = (one.start, other.start) else { return Ok(()) };
    let mut others = other.row_starts(region).map(|row| second + row as u64).peekable();
    let width = region[0] as u64;
    for start in one.row_starts(region).map(|row| first + row as u64) {
        while others.next_if(|other| other + width <= start).is_some() {}
        require(others.peek().is_none_or(|&other| other >= start + width), CL_MEM_COPY_OVERLAP)?;
    }
    Ok(())
}

/// Says whether the map may be written.
pub fn check_map_flags(mem: &Mem, flags: u64) -> Result<bool> {
    require(flags <= CL_MAP_READ | CL_MAP_WRITE || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE)?;
    mem.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0).map(|()| flags != CL_MAP_READ)
}

/// Where the host reaches a place of an allocation.
pub fn host_view(place: Place) -> Result<Bytes> {
    let Place::Device(address) = place else { return Err(CL_MAP_FAILURE) };
    gpu().allocation_at(address).map(|(_, offset, allocation)| allocation.host.at(offset)).ok_or(CL_MAP_FAILURE)
}

pub extern "C" fn clEnqueueReadBuffer(
    queue: usize,
    buffer: usize,
    blocks: cl_bool,
    offset: usize,
    bytes: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueReadBuffer", CL_COMMAND_READ_BUFFER, queue)?;
        let device = call.buffer(buffer).and_then(|buffer| call.range(&buffer, offset, bytes))?;
        call.transfer(device.into(), Place::Host(host).into(), [bytes, 1, 1], blocks, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueReadBufferRect(
    queue: usize,
    buffer: usize,
    blocks: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueReadBufferRect", CL_COMMAND_READ_BUFFER_RECT, queue)?;
        let region = region_of(region)?;
        let device = call.buffer(buffer).and_then(|buffer| call.rectangle(&buffer, origin, [row, slice], region))?;
        let (offset, span) = rectangle(host_origin, [host_row, host_slice], region)?;
        call.transfer(
            device,
            Span { start: Place::Host(host.at(offset)), ..span },
            region,
            blocks,
            WaitList(count, events),
            event,
        )
    })
}

pub extern "C" fn clEnqueueWriteBuffer(
    queue: usize,
    buffer: usize,
    blocks: cl_bool,
    offset: usize,
    bytes: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueWriteBuffer", CL_COMMAND_WRITE_BUFFER, queue)?;
        let device = call.buffer(buffer).and_then(|buffer| call.range(&buffer, offset, bytes))?;
        call.transfer(device.into(), Place::Host(host).into(), [bytes, 1, 1], blocks, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueWriteBufferRect(
    queue: usize,
    buffer: usize,
    blocks: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueWriteBufferRect", CL_COMMAND_WRITE_BUFFER_RECT, queue)?;
        let region = region_of(region)?;
        let device = call.buffer(buffer).and_then(|buffer| call.rectangle(&buffer, origin, [row, slice], region))?;
        let (offset, span) = rectangle(host_origin, [host_row, host_slice], region)?;
        call.transfer(
            device,
            Span { start: Place::Host(host.at(offset)), ..span },
            region,
            blocks,
            WaitList(count, events),
            event,
        )
    })
}

pub extern "C" fn clEnqueueCopyBuffer(
    queue: usize,
    source: usize,
    target: usize,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueCopyBuffer", CL_COMMAND_COPY_BUFFER, queue)?;
        let [source, target] = [call.buffer(source)?, call.buffer(target)?];
        let [from, to] =
            [call.range(&source, source_offset, bytes)?, call.range(&target, target_offset, bytes)?].map(Span::from);
        require(bytes > 0, CL_INVALID_VALUE).and(check_apart(from, to, [bytes, 1, 1]))?;
        call.copy(to, from, [bytes, 1, 1], CL_FALSE, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueCopyBufferRect(
    queue: usize,
    source: usize,
    target: usize,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row: usize,
    source_slice: usize,
    target_row: usize,
    target_slice: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueCopyBufferRect", CL_COMMAND_COPY_BUFFER_RECT, queue)?;
        let [source, target] = [call.buffer(source)?, call.buffer(target)?];
        let region = region_of(region)?;
        let from = call.rectangle(&source, source_origin, [source_row, source_slice], region)?;
        let to = call.rectangle(&target, target_origin, [target_row, target_slice], region)?;
        check_apart(from, to, region)?;
        call.copy(to, from, region, CL_FALSE, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueFillBuffer(
    queue: usize,
    buffer: usize,
    pattern: Bytes,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueFillBuffer", CL_COMMAND_FILL_BUFFER, queue)?;
        let to = call.buffer(buffer).and_then(|buffer| call.range(&buffer, offset, bytes))?;
        require(
            pattern_bytes.is_power_of_two() && pattern_bytes <= 128 && (offset | bytes).is_multiple_of(pattern_bytes),
            CL_INVALID_VALUE,
        )?;
        let pattern = pattern.read(pattern_bytes).ok_or(CL_INVALID_VALUE)?;
        call.run(CL_FALSE, WaitList(count, events), event, move |name| {
            gpu().fill(name, to.into(), &pattern, [bytes, 1, 1])
        })
    })
}

pub extern "C" fn clEnqueueMapBuffer(
    queue: usize,
    buffer: usize,
    blocks: cl_bool,
    flags: u64,
    offset: usize,
    bytes: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let mut call = Call::new("clEnqueueMapBuffer", CL_COMMAND_MAP_BUFFER, queue)?;
        let buffer = call.buffer(buffer)?;
        let pointer = host_view(call.range(&buffer, offset, bytes)?)?;
        require(bytes > 0, CL_INVALID_VALUE)?;
        let written = if check_map_flags(&buffer, flags)? { bytes } else { 0 };
        let address = buffer.address + offset as u64;
        call.run(blocks, WaitList(count, events), event, move |_| {
            gpu().note_written(address, written);
            Some(())
        })?;
        lock(&buffer.maps).push(Mapping { pointer, write_back: None });
        Ok(pointer.address())
    })
}

pub extern "C" fn clEnqueueUnmapMemObject(
    queue: usize,
    handle: usize,
    pointer: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueUnmapMemObject", CL_COMMAND_UNMAP_MEM_OBJECT, queue)?;
        let mem = call.object(handle)?;
        let is_meant = |map: &Mapping| map.pointer.address() == pointer.address();
        let write_back = lock(&mem.maps).iter().find(|map| is_meant(map)).ok_or(CL_INVALID_VALUE)?.write_back;
        call.run(CL_FALSE, WaitList(count, events), event, move |name| {
            write_back.map_or(Some(()), |(to, from, region)| gpu().copy(name, to, from, region))
        })?;
        lock(&mem.maps).extract_if(.., |map| is_meant(map)).next();
        Ok(())
    })
}

/// There is nowhere else for them to be.
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: usize,
    object_count: cl_uint,
    objects: Ptr<usize>,
    flags: u64,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueMigrateMemObjects", CL_COMMAND_MIGRATE_MEM_OBJECTS, queue)?;
        require(
            object_count > 0 && flags <= CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
            CL_INVALID_VALUE,
        )?;
        list(object_count, objects, CL_INVALID_VALUE)?
            .into_iter()
            .try_for_each(|handle| call.object(handle).map(drop))?;
        call.run(CL_FALSE, WaitList(count, events), event, |_| Some(()))
    })
}
