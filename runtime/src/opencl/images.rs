//! Images and their formats.

use gcnsim_launch::images::{ChannelOrder, ChannelType, ImageLayout, ImageType};
use opencl_sys::*;

use super::answer::{Result, create, query, require, status, value};
use super::buffers::{Image, Mem, check_flags, check_host_pointer, find_mem};
use super::contexts::Context;
use super::handle::{Object, find};
use super::platform::{MAX_ALLOCATION_BYTES, MAX_IMAGE_BUFFER_TEXELS};
use crate::c::{Bytes, Ptr};
use crate::gpu::{Backing, Place, Span, gpu};

type Format = [cl_uint; 2];

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Description {
    object_type: cl_uint,
    size: [usize; 3],
    layers: usize,
    pitches: [usize; 2],
    levels: cl_uint,
    samples: cl_uint,
    buffer: usize,
}

const ORDERS: [(cl_uint, ChannelOrder); 9] = [
    (CL_R, ChannelOrder::R),
    (CL_A, ChannelOrder::A),
    (CL_RG, ChannelOrder::Rg),
    (CL_RA, ChannelOrder::Ra),
    (CL_RGBA, ChannelOrder::Rgba),
    (CL_BGRA, ChannelOrder::Bgra),
    (CL_ARGB, ChannelOrder::Argb),
    (CL_INTENSITY, ChannelOrder::Intensity),
    (CL_LUMINANCE, ChannelOrder::Luminance),
];

const CHANNELS: [(cl_uint, ChannelType); 12] = [
    (CL_SNORM_INT8, ChannelType::SnormInt8),
    (CL_SNORM_INT16, ChannelType::SnormInt16),
    (CL_UNORM_INT8, ChannelType::UnormInt8),
    (CL_UNORM_INT16, ChannelType::UnormInt16),
    (CL_SIGNED_INT8, ChannelType::SignedInt8),
    (CL_SIGNED_INT16, ChannelType::SignedInt16),
    (CL_SIGNED_INT32, ChannelType::SignedInt32),
    (CL_UNSIGNED_INT8, ChannelType::UnsignedInt8),
    (CL_UNSIGNED_INT16, ChannelType::UnsignedInt16),
    (CL_UNSIGNED_INT32, ChannelType::UnsignedInt32),
    (CL_HALF_FLOAT, ChannelType::HalfFloat),
    (CL_FLOAT, ChannelType::Float),
];

const TYPES: [(cl_uint, ImageType); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageType::One),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageType::Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageType::OneArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageType::Two),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageType::TwoArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageType::Three),
];

fn look_up<T: Copy>(table: &[(cl_uint, T)], key: cl_uint) -> Option<T> {
    table.iter().find(|row| row.0 == key).map(|row| row.1)
}

/// Whether OpenCL has this pair at all.
fn is_valid([order, channel]: Format) -> bool {
    let is_packed = (CL_UNORM_SHORT_565..=CL_UNORM_INT_101010).contains(&channel);
    let suits = match order {
        _ if order == CL_RGB || order == CL_RGBx => is_packed,
        CL_BGRA | CL_ARGB => [CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8].contains(&channel),
        CL_INTENSITY | CL_LUMINANCE => !is_packed && !(CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&channel),
        _ => !is_packed,
    };
    suits && (CL_R..=CL_RGBx).contains(&order) && (CL_SNORM_INT8..=CL_FLOAT).contains(&channel)
}

impl Image {
    fn new(format: Ptr<Format>, description: Description) -> Result<Image> {
        let format = format.get().filter(|&format| is_valid(format)).ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
        let Description { object_type, size: [width, height, depth], layers, pitches: [row, slice], .. } = description;
        let kind = look_up(&TYPES, object_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
        let is_plain = description.levels == 0 && description.samples == 0;
        require(is_plain && (description.buffer != 0) == (kind == ImageType::Buffer), CL_INVALID_IMAGE_DESCRIPTOR)?;
        let size = match kind {
            ImageType::One | ImageType::Buffer => [width, 1, 1],
            ImageType::OneArray => [width, 1, layers],
            ImageType::Two => [width, height, 1],
            ImageType::TwoArray => [width, height, layers],
            ImageType::Three | ImageType::Cube => [width, height, depth],
        };
        let [most, deepest] =
            [gcnsim_texture::Image::MAX_EXTENT, gcnsim_texture::Image::MAX_DEPTH].map(|it| it as usize);
        let limits = [if kind == ImageType::Buffer { MAX_IMAGE_BUFFER_TEXELS } else { most }, most, deepest];
        require((0..3).all(|axis| (1..=limits[axis]).contains(&size[axis])), CL_INVALID_IMAGE_SIZE)?;
        let (order, channel) =
            look_up(&ORDERS, format[0]).zip(look_up(&CHANNELS, format[1])).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
        let layout = ImageLayout { kind, order, channel, size: size.map(|it| it as u32), pitch: width as u32 };
        let texel_bytes = layout.format().map_err(|_| CL_IMAGE_FORMAT_NOT_SUPPORTED)?.bytes() as usize;
        let row = if row == 0 { width * texel_bytes } else { row };
        let slice = if slice == 0 || size[2] == 1 { row.saturating_mul(size[1]) } else { slice };
        let are_pitches_valid =
            row >= width * texel_bytes && row.is_multiple_of(texel_bytes) && slice >= row.saturating_mul(size[1]);
        require(are_pitches_valid, CL_INVALID_IMAGE_DESCRIPTOR)?;
        Ok(Image { layout, format, object_type, texel_bytes, host_pitches: [row, slice] })
    }

    /// In bytes, rows and slices.
    pub fn region(&self) -> [usize; 3] {
        let [width, rows, slices] = self.layout.size.map(|it| it as usize);
        [width * self.texel_bytes, rows, slices]
    }

    pub fn span(&self, start: Place) -> Span {
        let [width, rows, _] = self.region();
        Span { start, row_pitch: width, slice_pitch: width * rows }
    }

    pub fn host_span(&self, start: Bytes) -> Span {
        Span { start: Place::Host(start), row_pitch: self.host_pitches[0], slice_pitch: self.host_pitches[1] }
    }

    pub fn has_slices(&self) -> bool {
        matches!(self.layout.kind, ImageType::OneArray | ImageType::TwoArray | ImageType::Three)
    }

    /// As in a launch file.
    pub fn spelling(&self) -> String {
        let ImageLayout { kind, order, channel, size: [width, height, depth], .. } = self.layout;
        let size = if kind == ImageType::OneArray { [width, depth, 1] } else { [width, height, depth] };
        format!("{kind}({},{order},{channel})", size.map(|it| it.to_string())[..kind.rank()].join("x"))
    }
}

fn new(
    context: usize,
    flags: u64,
    format: Ptr<Format>,
    description: Option<Description>,
    host: Bytes,
) -> Result<usize> {
    let context = find::<Context>(context)?;
    check_flags(flags)?;
    require(!format.is_null(), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let description = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let image = Image::new(format, description)?;
    check_host_pointer(flags, host)?;
    require(!host.is_null() || description.pitches == [0; 2], CL_INVALID_IMAGE_DESCRIPTOR)?;
    let bytes = image.region().iter().product();
    let mut mem = if description.buffer == 0 {
        require(bytes as u64 <= MAX_ALLOCATION_BYTES, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        Mem::new(context, flags, bytes, host, Backing::Device)?
    } else {
        let buffer =
            find_mem("clCreateImage", description.buffer).ok().filter(|it| it.image.is_none() && it.bytes >= bytes);
        Mem::within(buffer.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?, flags, 0, bytes)?
    };
    if !host.is_null() {
        gpu().copy("clCreateImage", image.span(mem.place(0)), image.host_span(host), image.region());
    }
    mem.image = Some(image);
    Ok(Object::new(mem).hand_out())
}

pub extern "C" fn clCreateImage(
    context: usize,
    flags: u64,
    format: Ptr<Format>,
    description: Ptr<Description>,
    host: Bytes,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || new(context, flags, format, description.get(), host))
}

pub extern "C" fn clCreateImage2D(
    context: usize,
    flags: u64,
    format: Ptr<Format>,
    width: usize,
    height: usize,
    row: usize,
    host: Bytes,
    error: Ptr<cl_int>,
) -> usize {
    let description = Description {
        object_type: CL_MEM_OBJECT_IMAGE2D,
        size: [width, height, 1],
        pitches: [row, 0],
        ..Description::default()
    };
    create(error, || new(context, flags, format, Some(description), host))
}

pub extern "C" fn clCreateImage3D(
    context: usize,
    flags: u64,
    format: Ptr<Format>,
    width: usize,
    height: usize,
    depth: usize,
    row: usize,
    slice: usize,
    host: Bytes,
    error: Ptr<cl_int>,
) -> usize {
    let description = Description {
        object_type: CL_MEM_OBJECT_IMAGE3D,
        size: [width, height, depth],
        pitches: [row, slice],
        ..Description::default()
    };
    create(error, || new(context, flags, format, Some(description), host))
}

pub extern "C" fn clGetSupportedImageFormats(
    context: usize,
    flags: u64,
    object_type: cl_uint,
    room: cl_uint,
    out: Ptr<Format>,
    count: Ptr<cl_uint>,
) -> cl_int {
    status(|| {
        find::<Context>(context).and(check_flags(flags))?;
        require(look_up(&TYPES, object_type).is_some() && (out.is_null() || room > 0), CL_INVALID_VALUE)?;
        let pairs = ORDERS.iter().flat_map(|order| CHANNELS.map(|channel| [order.0, channel.0]));
        let formats: Vec<Format> = pairs.filter(|&format| is_valid(format)).collect();
        out.write(&formats[..formats.len().min(room as usize)]);
        count.set(formats.len() as cl_uint);
        Ok(())
    })
}

pub extern "C" fn clGetImageInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let mem = find::<Mem>(handle)?;
        let image = mem.image.ok_or(CL_INVALID_MEM_OBJECT)?;
        let kind = image.layout.kind;
        let [width, height, depth] = image.layout.size.map(|it| it as usize);
        let only_if = |applies: bool, number: usize| value(&if applies { number } else { 0 });
        Ok(match name {
            CL_IMAGE_FORMAT => value(&image.format),
            CL_IMAGE_ELEMENT_SIZE => value(&image.texel_bytes),
            CL_IMAGE_ROW_PITCH => value(&image.host_pitches[0]),
            CL_IMAGE_SLICE_PITCH => only_if(image.has_slices(), image.host_pitches[1]),
            CL_IMAGE_WIDTH => value(&width),
            CL_IMAGE_HEIGHT => only_if(matches!(kind, ImageType::Two | ImageType::TwoArray | ImageType::Three), height),
            CL_IMAGE_DEPTH => only_if(kind == ImageType::Three, depth),
            CL_IMAGE_ARRAY_SIZE => only_if(matches!(kind, ImageType::OneArray | ImageType::TwoArray), depth),
            CL_IMAGE_BUFFER => value(&mem.parent.as_ref().map_or(0, |parent| parent.handle)),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => value(&0u32),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
