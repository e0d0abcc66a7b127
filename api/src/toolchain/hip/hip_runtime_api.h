// The host's calls, so that a whole program can be read for its kernels. They are declared, and never run.
#pragma once

#include "hip_runtime.h"

typedef enum hipError_t { hipSuccess = 0, hipErrorInvalidValue = 1, hipErrorOutOfMemory = 2, hipErrorNoDevice = 100, hipErrorInvalidDevice = 101, hipErrorNotReady = 600, hipErrorUnknown = 999 } hipError_t;
typedef enum hipMemcpyKind { hipMemcpyHostToHost, hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault } hipMemcpyKind;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef void *hipDeviceptr_t;
enum { hipStreamDefault = 0, hipStreamNonBlocking = 1, hipEventDefault = 0, hipEventDisableTiming = 2, hipHostMallocDefault = 0, hipHostMallocMapped = 2, hipHostRegisterDefault = 0, hipMemAttachGlobal = 1 };

struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, sharedMemPerBlock, totalConstMem, maxSharedMemoryPerMultiProcessor;
    int regsPerBlock, warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], clockRate, memoryClockRate, memoryBusWidth;
    int major, minor, multiProcessorCount, l2CacheSize, maxThreadsPerMultiProcessor, managedMemory, concurrentKernels;
};

extern "C" hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared = 0, hipStream_t stream = 0);
extern "C" hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, hipStream_t stream = 0);
const char *hipGetErrorString(hipError_t error);
const char *hipGetErrorName(hipError_t error);

#define HIP_SYMBOL(name) name
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) (kernel)<<<grid, block, shared, stream>>>(__VA_ARGS__)

#define __GCNSIM_CALL(NAME) template <class... Arguments> hipError_t hip##NAME(Arguments &&...);
__GCNSIM_CALL(Init) __GCNSIM_CALL(GetLastError) __GCNSIM_CALL(PeekAtLastError)
__GCNSIM_CALL(GetDeviceCount) __GCNSIM_CALL(GetDevice) __GCNSIM_CALL(SetDevice)
__GCNSIM_CALL(SetDeviceFlags) __GCNSIM_CALL(GetDeviceProperties) __GCNSIM_CALL(DeviceSynchronize)
__GCNSIM_CALL(DeviceReset) __GCNSIM_CALL(DeviceSetLimit) __GCNSIM_CALL(DriverGetVersion)
__GCNSIM_CALL(RuntimeGetVersion) __GCNSIM_CALL(MemGetInfo) __GCNSIM_CALL(Malloc)
__GCNSIM_CALL(MallocManaged) __GCNSIM_CALL(MallocPitch) __GCNSIM_CALL(MallocAsync)
__GCNSIM_CALL(Free) __GCNSIM_CALL(FreeAsync) __GCNSIM_CALL(HostMalloc)
__GCNSIM_CALL(HostFree) __GCNSIM_CALL(HostRegister) __GCNSIM_CALL(HostUnregister)
__GCNSIM_CALL(HostGetDevicePointer) __GCNSIM_CALL(Memcpy) __GCNSIM_CALL(MemcpyAsync)
__GCNSIM_CALL(Memcpy2D) __GCNSIM_CALL(Memcpy2DAsync) __GCNSIM_CALL(MemcpyHtoD)
__GCNSIM_CALL(MemcpyDtoH) __GCNSIM_CALL(MemcpyDtoD) __GCNSIM_CALL(MemcpyToSymbol)
__GCNSIM_CALL(MemcpyFromSymbol) __GCNSIM_CALL(MemcpyToSymbolAsync) __GCNSIM_CALL(MemcpyFromSymbolAsync)
__GCNSIM_CALL(GetSymbolAddress) __GCNSIM_CALL(GetSymbolSize) __GCNSIM_CALL(Memset)
__GCNSIM_CALL(MemsetAsync) __GCNSIM_CALL(Memset2D) __GCNSIM_CALL(MemPrefetchAsync)
__GCNSIM_CALL(StreamCreate) __GCNSIM_CALL(StreamCreateWithFlags) __GCNSIM_CALL(StreamDestroy)
__GCNSIM_CALL(StreamSynchronize) __GCNSIM_CALL(StreamQuery) __GCNSIM_CALL(StreamWaitEvent)
__GCNSIM_CALL(StreamAddCallback) __GCNSIM_CALL(EventCreate) __GCNSIM_CALL(EventCreateWithFlags)
__GCNSIM_CALL(EventDestroy) __GCNSIM_CALL(EventRecord) __GCNSIM_CALL(EventSynchronize)
__GCNSIM_CALL(EventQuery) __GCNSIM_CALL(EventElapsedTime) __GCNSIM_CALL(OccupancyMaxPotentialBlockSize)
__GCNSIM_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)
