//! What the ICD loader sees: two exported functions, and a table of the rest in the order that `cl_khr_icd` fixes.

use std::sync::LazyLock;

use opencl_sys::{CL_INVALID_OPERATION, cl_int, cl_uint};

use super::handle::{release, retain};
use super::{buffer_commands::*, buffers::*, contexts::*, events::*, image_commands::*, images::*};
use super::{kernels::*, platform::*, programs::*, queues::*, samplers::*};
use crate::Entry;
use crate::c::{Ptr, Text};

/// A function that only names itself. One that gives a handle has a `_` for each parameter before its error code.
macro_rules! lacking {
    ($name:ident) => {{
        extern "C" fn stub() -> cl_int {
            Entry::lacking(stringify!($name));
            CL_INVALID_OPERATION
        }
        stub
    }};
    ($name:ident -> null) => {{
        extern "C" fn stub() -> usize {
            Entry::lacking(stringify!($name));
            0
        }
        stub
    }};
    ($name:ident $($skipped:tt)+) => {{
        extern "C" fn stub($($skipped: usize,)+ error: Ptr<cl_int>) -> usize {
            Entry::lacking(stringify!($name));
            error.set(CL_INVALID_OPERATION);
            0
        }
        stub
    }};
}

macro_rules! addresses {
    ($($function:expr,)*) => { [$($function as *const () as usize),*] };
}

pub fn table() -> &'static [usize; 149] {
    #[rustfmt::skip]
    static TABLE: LazyLock<[usize; 149]> = LazyLock::new(|| addresses![
        clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clGetDeviceInfo, clCreateContext, clCreateContextFromType,
        retain::<Context>, release::<Context>, clGetContextInfo, clCreateCommandQueue, retain::<Queue>,
        release::<Queue>, clGetCommandQueueInfo, lacking!(clSetCommandQueueProperty), clCreateBuffer, clCreateImage2D,
        clCreateImage3D, retain::<Mem>, release::<Mem>, clGetSupportedImageFormats, clGetMemObjectInfo, clGetImageInfo,
        clCreateSampler, retain::<Sampler>, release::<Sampler>, clGetSamplerInfo, clCreateProgramWithSource,
        clCreateProgramWithBinary, retain::<Program>, release::<Program>, clBuildProgram, clUnloadCompiler,
        clGetProgramInfo, clGetProgramBuildInfo, clCreateKernel, clCreateKernelsInProgram, retain::<Kernel>,
        release::<Kernel>, clSetKernelArg, clGetKernelInfo, clGetKernelWorkGroupInfo, clWaitForEvents, clGetEventInfo,
        retain::<Event>, release::<Event>, clGetEventProfilingInfo, clFlush, clFinish, clEnqueueReadBuffer,
        clEnqueueWriteBuffer, clEnqueueCopyBuffer, clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage,
        clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueMapBuffer, clEnqueueMapImage,
        clEnqueueUnmapMemObject, clEnqueueNDRangeKernel, clEnqueueTask, lacking!(clEnqueueNativeKernel),
        clEnqueueMarker, clEnqueueWaitForEvents, clEnqueueBarrier, clGetExtensionFunctionAddress,
        lacking!(clCreateFromGLBuffer _ _ _), lacking!(clCreateFromGLTexture2D _ _ _ _ _),
        lacking!(clCreateFromGLTexture3D _ _ _ _ _), lacking!(clCreateFromGLRenderbuffer _ _ _),
        lacking!(clGetGLObjectInfo), lacking!(clGetGLTextureInfo), lacking!(clEnqueueAcquireGLObjects),
        lacking!(clEnqueueReleaseGLObjects), lacking!(clGetGLContextInfoKHR), lacking!(clGetDeviceIDsFromD3D10KHR),
        lacking!(clCreateFromD3D10BufferKHR _ _ _), lacking!(clCreateFromD3D10Texture2DKHR _ _ _ _),
        lacking!(clCreateFromD3D10Texture3DKHR _ _ _ _), lacking!(clEnqueueAcquireD3D10ObjectsKHR),
        lacking!(clEnqueueReleaseD3D10ObjectsKHR), clSetEventCallback, clCreateSubBuffer,
        clSetMemObjectDestructorCallback, clCreateUserEvent, clSetUserEventStatus, clEnqueueReadBufferRect,
        clEnqueueWriteBufferRect, clEnqueueCopyBufferRect, lacking!(clCreateSubDevicesEXT), lacking!(clRetainDeviceEXT),
        lacking!(clReleaseDeviceEXT), lacking!(clCreateEventFromGLsyncKHR _ _), clCreateSubDevices, clRetainDevice,
        clReleaseDevice, clCreateImage, clCreateProgramWithBuiltInKernels, clCompileProgram, clLinkProgram,
        clUnloadPlatformCompiler, clGetKernelArgInfo, clEnqueueFillBuffer, clEnqueueFillImage,
        clEnqueueMigrateMemObjects, clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList,
        clGetExtensionFunctionAddressForPlatform, lacking!(clCreateFromGLTexture _ _ _ _ _),
        lacking!(clGetDeviceIDsFromD3D11KHR), lacking!(clCreateFromD3D11BufferKHR _ _ _),
        lacking!(clCreateFromD3D11Texture2DKHR _ _ _ _), lacking!(clCreateFromD3D11Texture3DKHR _ _ _ _),
        lacking!(clCreateFromDX9MediaSurfaceKHR _ _ _ _ _), lacking!(clEnqueueAcquireD3D11ObjectsKHR),
        lacking!(clEnqueueReleaseD3D11ObjectsKHR), lacking!(clGetDeviceIDsFromDX9MediaAdapterKHR),
        lacking!(clEnqueueAcquireDX9MediaSurfacesKHR), lacking!(clEnqueueReleaseDX9MediaSurfacesKHR),
        lacking!(clCreateFromEGLImageKHR _ _ _ _ _), lacking!(clEnqueueAcquireEGLObjectsKHR),
        lacking!(clEnqueueReleaseEGLObjectsKHR), lacking!(clCreateEventFromEGLSyncKHR _ _ _),
        clCreateCommandQueueWithProperties, lacking!(clCreatePipe _ _ _ _ _), lacking!(clGetPipeInfo),
        lacking!(clSVMAlloc -> null), lacking!(clSVMFree), lacking!(clEnqueueSVMFree), lacking!(clEnqueueSVMMemcpy),
        lacking!(clEnqueueSVMMemFill), lacking!(clEnqueueSVMMap), lacking!(clEnqueueSVMUnmap),
        lacking!(clCreateSamplerWithProperties _ _), lacking!(clSetKernelArgSVMPointer), lacking!(clSetKernelExecInfo),
        lacking!(clGetKernelSubGroupInfoKHR), lacking!(clCloneKernel _), lacking!(clCreateProgramWithIL _ _ _),
        lacking!(clEnqueueSVMMigrateMem), lacking!(clGetDeviceAndHostTimer), lacking!(clGetHostTimer),
        lacking!(clGetKernelSubGroupInfo), lacking!(clSetDefaultDeviceCommandQueue),
        lacking!(clSetProgramReleaseCallback), lacking!(clSetProgramSpecializationConstant),
        lacking!(clCreateBufferWithProperties _ _ _ _ _), lacking!(clCreateImageWithProperties _ _ _ _ _ _),
        lacking!(clSetContextDestructorCallback),
    ]);
    &TABLE
}

#[allow(unsafe_code, reason = "the loader finds it by name")]
#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(room: cl_uint, out: Ptr<usize>, count: Ptr<cl_uint>) -> cl_int {
    clGetPlatformIDs(room, out, count)
}

#[allow(unsafe_code, reason = "the loader finds it by name")]
#[unsafe(export_name = "clGetExtensionFunctionAddress")]
extern "C" fn exported_address(name: Text) -> *const () {
    clGetExtensionFunctionAddress(name)
}

/// It is not itself exported, or the loader's function of this name would take its place in the table.
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> *const () {
    match name.text().as_deref() {
        Some("clIcdGetPlatformIDsKHR") => clGetPlatformIDs as *const (),
        Some("clGetPlatformInfo") => clGetPlatformInfo as *const (),
        _ => std::ptr::null(),
    }
}

extern "C" fn clGetExtensionFunctionAddressForPlatform(_: usize, name: Text) -> *const () {
    clGetExtensionFunctionAddress(name)
}
