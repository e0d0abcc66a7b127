//! The platform and its device.

use std::sync::LazyLock;

use gcnsim_isa::Features;
use gcnsim_texture::Image;
use opencl_sys::*;

use super::answer::{Result, list, query, require, status, text, value};
use super::handle::new_handle;
use crate::c::{Bytes, Ptr};
use crate::gpu::{self, MEGAHERTZ, MEMORY_BYTES, processor};

pub static PLATFORM: LazyLock<usize> = LazyLock::new(new_handle);
pub static DEVICE: LazyLock<usize> = LazyLock::new(new_handle);

/// What clang compiles a kernel for unless it says otherwise, and what AMD's runtime reports.
pub const MAX_GROUP_ITEMS: usize = 256;
pub const MAX_ALLOCATION_BYTES: u64 = MEMORY_BYTES / 4;
/// In bytes, for a sub-buffer's origin.
pub const BASE_ALIGN: usize = 256;
pub const MAX_IMAGE_BUFFER_TEXELS: usize = 1 << 27;
pub const QUEUE_PROPERTIES: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const VERSION: &str = concat!("OpenCL 1.2 gcnsim ", env!("CARGO_PKG_VERSION"));
const EXTENSIONS: &str = "cl_khr_icd cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_amd_media_ops \
    cl_amd_media_ops2";

pub fn check_platform(platform: usize) -> Result {
    require(platform == 0 || platform == *PLATFORM, CL_INVALID_PLATFORM)
}

pub fn check_device(device: usize) -> Result {
    require(device == *DEVICE, CL_INVALID_DEVICE)
}

pub fn check_devices(count: cl_uint, devices: Ptr<usize>) -> Result {
    list(count, devices, CL_INVALID_VALUE)?.into_iter().try_for_each(check_device)
}

pub fn check_device_type(kinds: u64) -> Result {
    require(kinds == CL_DEVICE_TYPE_ALL || (1..32).contains(&kinds), CL_INVALID_DEVICE_TYPE)?;
    require(kinds & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) != 0, CL_DEVICE_NOT_FOUND)
}

fn give_one(handle: usize, room: cl_uint, out: Ptr<usize>, count: Ptr<cl_uint>, is_there: Result) -> Result {
    require(if out.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    count.set(is_there.is_ok().into());
    is_there.map(|()| out.set(handle))
}

pub extern "C" fn clGetPlatformIDs(room: cl_uint, out: Ptr<usize>, count: Ptr<cl_uint>) -> cl_int {
    status(|| give_one(*PLATFORM, room, out, count, Ok(())))
}

pub extern "C" fn clGetDeviceIDs(
    platform: usize,
    kinds: u64,
    room: cl_uint,
    out: Ptr<usize>,
    count: Ptr<cl_uint>,
) -> cl_int {
    status(|| check_platform(platform).and_then(|()| give_one(*DEVICE, room, out, count, check_device_type(kinds))))
}

pub extern "C" fn clGetPlatformInfo(
    platform: usize,
    name: cl_uint,
    room: usize,
    out: Bytes,
    size: Ptr<usize>,
) -> cl_int {
    query(room, out, size, || {
        check_platform(platform)?;
        Ok(text(match name {
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "gcnsim",
            CL_PLATFORM_EXTENSIONS => "cl_khr_icd",
            CL_PLATFORM_ICD_SUFFIX_KHR => "GCNSIM",
            _ => return Err(CL_INVALID_VALUE),
        }))
    })
}

pub extern "C" fn clGetDeviceInfo(device: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        check_device(device)?;
        let numbers = || device_uint(name).map(|it| value(&it)).or(device_long(name).map(|it| value(&it)));
        Ok(match name {
            CL_DEVICE_NAME => text(&gpu::name()),
            CL_DEVICE_VENDOR => text("gcnsim"),
            CL_DRIVER_VERSION => text(env!("CARGO_PKG_VERSION")),
            CL_DEVICE_PROFILE => text("FULL_PROFILE"),
            CL_DEVICE_VERSION => text(VERSION),
            CL_DEVICE_OPENCL_C_VERSION => text("OpenCL C 1.2 "),
            CL_DEVICE_EXTENSIONS => text(EXTENSIONS),
            CL_DEVICE_BUILT_IN_KERNELS => text(""),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => value(&[MAX_GROUP_ITEMS; 3]),
            CL_DEVICE_PARTITION_TYPE => Vec::new(),
            _ => numbers().ok_or(CL_INVALID_VALUE)?,
        })
    })
}

fn device_uint(name: cl_uint) -> Option<u32> {
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => gpu::compute_units(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => MEGAHERTZ,
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => 4,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => 2,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_REFERENCE_COUNT => 1,
        CL_DEVICE_ADDRESS_BITS | CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => 64,
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => 128,
        CL_DEVICE_MAX_SAMPLERS | CL_DEVICE_MAX_CONSTANT_ARGS => 16,
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => 8 * BASE_ALIGN as u32,
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE,
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL,
        CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => CL_TRUE,
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_HOST_UNIFIED_MEMORY
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => 0,
        _ => return None,
    })
}

/// Sizes, handles and bit fields all have 64 bits.
fn device_long(name: cl_uint) -> Option<u64> {
    const ROUNDING: u64 = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    let keeps_denormals = processor().has(Features::FAST_FMA_F32 | Features::FAST_DENORMAL_F32);
    Some(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU,
        CL_DEVICE_PLATFORM => *PLATFORM as u64,
        CL_DEVICE_MAX_WORK_GROUP_SIZE => MAX_GROUP_ITEMS as u64,
        CL_DEVICE_GLOBAL_MEM_SIZE => MEMORY_BYTES,
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => MAX_ALLOCATION_BYTES,
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => 16 << 10,
        CL_DEVICE_LOCAL_MEM_SIZE => processor().lds_limit().into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH
        | CL_DEVICE_IMAGE2D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT => Image::MAX_EXTENT.into(),
        CL_DEVICE_IMAGE3D_MAX_DEPTH | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Image::MAX_DEPTH.into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => MAX_IMAGE_BUFFER_TEXELS as u64,
        CL_DEVICE_MAX_PARAMETER_SIZE => 4096,
        CL_DEVICE_PRINTF_BUFFER_SIZE => 8 << 20,
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1,
        CL_DEVICE_SINGLE_FP_CONFIG => {
            ROUNDING | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | if keeps_denormals { CL_FP_DENORM } else { 0 }
        }
        CL_DEVICE_DOUBLE_FP_CONFIG | CL_DEVICE_HALF_FP_CONFIG => ROUNDING | CL_FP_DENORM,
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL,
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => QUEUE_PROPERTIES,
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0,
        _ => return None,
    })
}

pub extern "C" fn clRetainDevice(device: usize) -> cl_int {
    status(|| check_device(device))
}

pub extern "C" fn clReleaseDevice(device: usize) -> cl_int {
    clRetainDevice(device)
}

/// The device can be split in no way.
pub extern "C" fn clCreateSubDevices(device: usize) -> cl_int {
    status(|| check_device(device).and(Err(CL_INVALID_VALUE)))
}

/// No compiler stays loaded.
pub extern "C" fn clUnloadPlatformCompiler(platform: usize) -> cl_int {
    status(|| require(platform == *PLATFORM, CL_INVALID_PLATFORM))
}

pub extern "C" fn clUnloadCompiler() -> cl_int {
    CL_SUCCESS
}
