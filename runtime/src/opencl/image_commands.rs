//! Reads, writes, copies, fills and maps of images.

use gcnsim_launch::images::ImageType;
use opencl_sys::*;

use super::answer::{Result, create, require, status};
use super::buffer_commands::{Call, Triple, check_apart, check_map_flags, host_view, region_of};
use super::buffers::{Image, Mapping, Mem};
use super::handle::Ref;
use super::queues::WaitList;
use crate::c::{Bytes, Ptr, lock};
use crate::gpu::{Place, Span, gpu};

/// A box of an image's texels, in bytes, rows and slices.
struct Part {
    mem: Ref<Mem>,
    image: Image,
    origin: [usize; 3],
    region: [usize; 3],
}

impl Part {
    fn new(call: &mut Call, handle: usize, origin: Triple, region: Triple) -> Result<Part> {
        let mem = call.object(handle)?;
        let image = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let in_bytes = |[x, y, z]: [usize; 3]| match image.layout.kind {
            ImageType::OneArray => [x.saturating_mul(image.texel_bytes), z, y],
            _ => [x.saturating_mul(image.texel_bytes), y, z],
        };
        let given = [origin.get().ok_or(CL_INVALID_VALUE)?, region_of(region)?];
        let [origin, region] = given.map(in_bytes);
        let is_inside = (0..3).all(|axis| origin[axis].saturating_add(region[axis]) <= image.region()[axis]);
        call.require_inside(is_inside, || {
            format!("the region {:?} at {:?} of an {}", given[1], given[0], image.spelling())
        })?;
        Ok(Part { mem, image, origin, region })
    }

    /// The same box of a whole image that lies there.
    fn of(&self, whole: Span) -> Span {
        let [x, y, z] = self.origin;
        Span { start: whole.start.plus(x + y * whole.row_pitch + z * whole.slice_pitch), ..whole }
    }

    fn span(&self) -> Span {
        self.of(self.image.span(self.mem.place(0)))
    }

    /// Memory that holds only this box. A pitch of zero stands for no gaps.
    fn alone(&self, start: Place, [row, slice]: [usize; 2]) -> Result<Span> {
        let row_pitch = if row == 0 { self.region[0] } else { row };
        let least = row_pitch.saturating_mul(self.region[1]);
        require(row_pitch >= self.region[0] && (slice == 0 || slice >= least), CL_INVALID_VALUE)?;
        Ok(Span { start, row_pitch, slice_pitch: slice.max(least) })
    }

    fn in_buffer(&self, call: &mut Call, handle: usize, offset: usize) -> Result<Span> {
        let buffer = call.buffer(handle)?;
        self.alone(call.range(&buffer, offset, self.region.iter().product())?, [0; 2])
    }
}

pub extern "C" fn clEnqueueReadImage(
    queue: usize,
    image: usize,
    blocks: cl_bool,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueReadImage", CL_COMMAND_READ_IMAGE, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        call.transfer(
            part.span(),
            part.alone(Place::Host(host), [row, slice])?,
            part.region,
            blocks,
            WaitList(count, events),
            event,
        )
    })
}

pub extern "C" fn clEnqueueWriteImage(
    queue: usize,
    image: usize,
    blocks: cl_bool,
    origin: Triple,
    region: Triple,
    row: usize,
    slice: usize,
    host: Bytes,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueWriteImage", CL_COMMAND_WRITE_IMAGE, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        call.transfer(
            part.span(),
            part.alone(Place::Host(host), [row, slice])?,
            part.region,
            blocks,
            WaitList(count, events),
            event,
        )
    })
}

pub extern "C" fn clEnqueueCopyImage(
    queue: usize,
    source: usize,
    target: usize,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueCopyImage", CL_COMMAND_COPY_IMAGE, queue)?;
        let from = Part::new(&mut call, source, source_origin, region)?;
        let to = Part::new(&mut call, target, target_origin, region)?;
        require(from.image.format == to.image.format, CL_IMAGE_FORMAT_MISMATCH)?;
        // The layers of an array of lines are another image's rows.
        let [from_span, to_span] = [&from, &to].map(|part| match part.span() {
            span if part.image.layout.kind == ImageType::OneArray => Span { row_pitch: span.slice_pitch, ..span },
            span => span,
        });
        let [_, rows, slices] = region_of(region)?;
        let region = [from.region[0], rows, slices];
        check_apart(from_span, to_span, region)?;
        call.copy(to_span, from_span, region, CL_FALSE, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: usize,
    image: usize,
    buffer: usize,
    origin: Triple,
    region: Triple,
    offset: usize,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueCopyImageToBuffer", CL_COMMAND_COPY_IMAGE_TO_BUFFER, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        let to = part.in_buffer(&mut call, buffer, offset)?;
        call.copy(to, part.span(), part.region, CL_FALSE, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: usize,
    buffer: usize,
    image: usize,
    offset: usize,
    origin: Triple,
    region: Triple,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueCopyBufferToImage", CL_COMMAND_COPY_BUFFER_TO_IMAGE, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        let from = part.in_buffer(&mut call, buffer, offset)?;
        call.copy(part.span(), from, part.region, CL_FALSE, WaitList(count, events), event)
    })
}

pub extern "C" fn clEnqueueFillImage(
    queue: usize,
    image: usize,
    colour: Ptr<[u32; 4]>,
    origin: Triple,
    region: Triple,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
) -> cl_int {
    status(|| {
        let mut call = Call::new("clEnqueueFillImage", CL_COMMAND_FILL_IMAGE, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        let format = part.image.layout.format().map_err(|_| CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
        let texel = format.encode(colour.get().ok_or(CL_INVALID_VALUE)?.map(Some)).to_le_bytes();
        call.run(CL_FALSE, WaitList(count, events), event, move |name| {
            gpu().fill(name, part.span(), &texel[..part.image.texel_bytes], part.region)
        })
    })
}

pub extern "C" fn clEnqueueMapImage(
    queue: usize,
    image: usize,
    blocks: cl_bool,
    flags: u64,
    origin: Triple,
    region: Triple,
    row: Ptr<usize>,
    slice: Ptr<usize>,
    count: cl_uint,
    events: Ptr<usize>,
    event: Ptr<usize>,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let mut call = Call::new("clEnqueueMapImage", CL_COMMAND_MAP_IMAGE, queue)?;
        let part = Part::new(&mut call, image, origin, region)?;
        let writes = check_map_flags(&part.mem, flags)?;
        require(!(row.is_null() || slice.is_null() && part.image.has_slices()), CL_INVALID_VALUE)?;
        let (own, region) = (part.span(), part.region);
        let is_a_copy = !part.mem.host.is_null() && part.mem.parent.is_none();
        let view = if is_a_copy {
            part.of(part.image.host_span(part.mem.host))
        } else {
            Span { start: Place::Host(host_view(own.start)?), ..own }
        };
        let Place::Host(pointer) = view.start else { return Err(CL_MAP_FAILURE) };
        call.run(blocks, WaitList(count, events), event, move |name| {
            let gpu = gpu();
            if let (true, Place::Device(address)) = (writes, own.start) {
                own.row_starts(region).for_each(|row| gpu.note_written(address + row as u64, region[0]));
            }
            if is_a_copy && flags != CL_MAP_WRITE_INVALIDATE_REGION {
                gpu.copy(name, view, own, region)
            } else {
                Some(())
            }
        })?;
        row.set(view.row_pitch);
        slice.set(if part.image.has_slices() { view.slice_pitch } else { 0 });
        lock(&part.mem.maps)
            .push(Mapping { pointer, write_back: (is_a_copy && writes).then_some((own, view, region)) });
        Ok(pointer.address())
    })
}
