//! The device and its properties.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use gcnsim_isa::Processor;
use gcnsim_launch::abi::DEFAULT_STACK_BYTES;

use super::errors::{HipError, Result, Status, call, give, require, synchronize};
use super::modules::processor;
use crate::c::{self, Bytes, Ptr};
use crate::gpu::{self, MEGAHERTZ, MEMORY_BYTES};

/// The one context is the device's primary one.
const CONTEXT: usize = 1;

/// The two forms of `hipDeviceProp_t`: before HIP 6, and from then on.
const STRUCT_BYTES: [usize; 2] = [792, 1472];
const ARCH_NAME_OFFSETS: [usize; 2] = [396, 1160];
const FEATURE_OFFSETS: [usize; 2] = [356, 1428];
/// Its bits for atomics, doubles, votes, shuffles, fences and grids of three dimensions.
const FEATURES: u32 = 0b0_1011_0111_1111_1111;

/// The attribute, its offset in each form of the struct or 0, its size there, and its value. All others are zero.
fn properties(cpu: Processor) -> Vec<(i32, [usize; 2], usize, u64)> {
    let (major, minor, _) = cpu.version();
    let memory = MEMORY_BYTES;
    let lds = cpu.lds_limit().into();
    let unit_lds = cpu.lds.bytes_per_unit.into();
    let registers = 4 * 64 * u64::from(cpu.registers.vgprs_per_simd);
    let waves = 4 * u64::from(cpu.registers.waves_per_simd);
    let most = i32::MAX as u64;
    let kilohertz = u64::from(MEGAHERTZ) * 1000;
    let units = gpu::compute_units().into();
    vec![
        (84, [256, 288], 8, memory),        // totalGlobalMem
        (74, [264, 296], 8, lds),           // sharedMemPerBlock
        (75, [0, 696], 8, lds),             // sharedMemPerBlockOptin
        (76, [0, 640], 8, unit_lds),        // sharedMemPerMultiprocessor
        (10002, [376, 1416], 8, unit_lds),  // maxSharedMemoryPerMultiProcessor
        (71, [272, 304], 4, registers),     // regsPerBlock
        (72, [0, 648], 4, registers),       // regsPerMultiprocessor
        (87, [276, 308], 4, 64),            // warpSize
        (58, [712, 312], 8, most),          // memPitch
        (56, [280, 320], 4, 1024),          // maxThreadsPerBlock
        (26, [284, 324], 4, 1024),          // maxThreadsDim[0]
        (27, [288, 328], 4, 1024),          // maxThreadsDim[1]
        (28, [292, 332], 4, 1024),          // maxThreadsDim[2]
        (29, [296, 336], 4, most),          // maxGridSize[0]
        (30, [300, 340], 4, 65536),         // maxGridSize[1]
        (31, [304, 344], 4, 65536),         // maxGridSize[2]
        (57, [344, 624], 4, 64 * waves),    // maxThreadsPerMultiProcessor
        (25, [0, 712], 4, waves),           // maxBlocksPerMultiProcessor
        (5, [308, 348], 4, kilohertz),      // clockRate
        (10000, [352, 1424], 4, kilohertz), // clockInstructionRate
        (60, [312, 608], 4, kilohertz),     // memoryClockRate
        (59, [316, 612], 4, 2048),          // memoryBusWidth
        (19, [340, 616], 4, 4 << 20),       // l2CacheSize
        (83, [320, 352], 8, most),          // totalConstMem
        (23, [328, 360], 4, major.into()),  // major
        (61, [332, 364], 4, minor.into()),  // minor
        (63, [336, 388], 4, units),         // multiProcessorCount
        (81, [720, 368], 8, 256),           // textureAlignment
        (82, [728, 376], 8, 256),           // texturePitchAlignment
        (3, [388, 400], 4, 1),              // canMapHostMemory
        (8, [360, 576], 4, 1),              // concurrentKernels
        (24, [772, 652], 4, 1),             // managedMemory
        (9, [780, 676], 4, 1),              // concurrentManagedAccess
        (13, [776, 708], 4, 1),             // directManagedMemAccessFromHost
        (85, [0, 604], 4, 1),               // unifiedAddressing
        (90, [0, 728], 4, 1),               // hostRegisterSupported
        (78, [0, 628], 4, 1),               // streamPrioritiesSupported
        (14, [0, 632], 4, 1),               // globalL1CacheSupported
        (20, [0, 636], 4, 1),               // localL1CacheSupported
        (10015, [0, 0], 4, units),          // the physical ones
        (10017, [0, 0], 4, kilohertz),      // the wall clock
    ]
}

/// The major version that the program was built for, by the name under which it loaded us.
pub fn major_version() -> i32 {
    c::own_path().rsplit_once(".so.").and_then(|(_, version)| version.parse().ok()).unwrap_or(6)
}

pub fn check_device(device: i32) -> Result {
    if device == 0 { Ok(()) } else { Err(HipError::InvalidDevice) }
}

fn describe(out: Bytes, device: i32, form: usize) -> Status {
    call(|| {
        require(!out.is_null())?;
        check_device(device)?;
        let cpu = processor();
        out.write(&vec![0; STRUCT_BYTES[form]]);
        out.write(gpu::name().as_bytes());
        out.at(ARCH_NAME_OFFSETS[form]).write(cpu.name.as_bytes());
        out.at(FEATURE_OFFSETS[form]).cast().set(FEATURES);
        for (_, offsets, size, value) in properties(cpu).into_iter().filter(|row| row.1[form] != 0) {
            out.at(offsets[form]).write(&value.to_le_bytes()[..size]);
        }
        Ok(())
    })
}

fn write_text(out: Bytes, room: i32, device: i32, text: impl FnOnce() -> String) -> Status {
    call(|| {
        require(!out.is_null() && room > 0)?;
        check_device(device)?;
        processor();
        out.write(&Vec::from_iter(text().bytes().take(room as usize - 1).chain([0])));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceProperties(out: Bytes, device: i32) -> Status {
    describe(out, device, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0000(out: Bytes, device: i32) -> Status {
    describe(out, device, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(out: Bytes, device: i32) -> Status {
    describe(out, device, 1)
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(out: Ptr<i32>, attribute: i32, device: i32) -> Status {
    give(out, || {
        check_device(device)?;
        require((0..=91).contains(&attribute) || (10000..=10020).contains(&attribute))?;
        let row = properties(processor()).into_iter().find(|row| row.0 == attribute);
        Ok(row.map_or(0, |row| row.3.try_into().unwrap_or(i32::MAX)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetName(out: Bytes, room: i32, device: i32) -> Status {
    write_text(out, room, device, gpu::name)
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetPCIBusId(out: Bytes, room: i32, device: i32) -> Status {
    write_text(out, room, device, || "0000:00:00.0".into())
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetUuid(out: Ptr<[u8; 16]>, device: i32) -> Status {
    give(out, || check_device(device).map(|()| *b"gcnsim-device-00"))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceComputeCapability(major: Ptr<u32>, minor: Ptr<u32>, device: i32) -> Status {
    give(major, || {
        check_device(device)?;
        minor.set(processor().version().1);
        Ok(processor().version().0)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceTotalMem(out: Ptr<u64>, device: i32) -> Status {
    give(out, || check_device(device).map(|()| MEMORY_BYTES))
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(out: Ptr<i32>) -> Status {
    give(out, || Ok(major_version() * 10_000_000))
}

#[unsafe(no_mangle)]
extern "C" fn hipDriverGetVersion(out: Ptr<i32>) -> Status {
    hipRuntimeGetVersion(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipInit(flags: u32) -> Status {
    call(|| require(flags == 0))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(out: Ptr<i32>) -> Status {
    give(out, || Ok(1))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(out: Ptr<i32>) -> Status {
    give(out, || Ok(0))
}

#[unsafe(no_mangle)]
extern "C" fn hipChooseDevice(out: Ptr<i32>) -> Status {
    hipGetDevice(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipChooseDeviceR0600(out: Ptr<i32>) -> Status {
    hipGetDevice(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxGetDevice(out: Ptr<i32>) -> Status {
    hipGetDevice(out)
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGet(out: Ptr<i32>, device: i32) -> Status {
    give(out, || check_device(device).map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(device: i32) -> Status {
    call(|| check_device(device))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceCanAccessPeer(out: Ptr<i32>, device: i32, peer: i32) -> Status {
    give(out, || check_device(device | peer).map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSynchronize() -> Status {
    call(synchronize)
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxSynchronize() -> Status {
    call(synchronize)
}

/// It forgets a kernel's failure, and frees nothing.
#[unsafe(no_mangle)]
extern "C" fn hipDeviceReset() -> Status {
    call(|| synchronize().or(Ok(())))
}

static DEVICE_FLAGS: AtomicU32 = AtomicU32::new(0);

#[unsafe(no_mangle)]
extern "C" fn hipSetDeviceFlags(flags: u32) -> Status {
    call(|| require(flags < 32).map(|()| DEVICE_FLAGS.store(flags, Relaxed)))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceFlags(out: Ptr<u32>) -> Status {
    give(out, || Ok(DEVICE_FLAGS.load(Relaxed)))
}

/// The stack, the buffer of `printf` and the heap.
const LIMITS: [usize; 3] = [DEFAULT_STACK_BYTES as usize, 8 << 20, 64 << 20];

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetLimit(out: Ptr<usize>, limit: u32) -> Status {
    give(out, || LIMITS.get(limit as usize).copied().ok_or(HipError::UnsupportedLimit))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetLimit(limit: u32, bytes: usize) -> Status {
    call(|| require(bytes <= *LIMITS.get(limit as usize).ok_or(HipError::UnsupportedLimit)?))
}

/// These chips have no such choice, and AMD's runtime ignores it too.
#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetCacheConfig(choice: u32) -> Status {
    call(|| require(choice < 4))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSetSharedMemConfig(choice: u32) -> Status {
    call(|| require(choice < 3))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetCacheConfig(out: Ptr<u32>) -> Status {
    give(out, || Ok(0))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetSharedMemConfig(out: Ptr<u32>) -> Status {
    give(out, || Ok(1))
}

static CURRENT_CONTEXT: AtomicUsize = AtomicUsize::new(CONTEXT);

#[unsafe(no_mangle)]
extern "C" fn hipCtxCreate(out: Ptr<usize>, _: u32, device: i32) -> Status {
    hipDevicePrimaryCtxRetain(out, device)
}

#[unsafe(no_mangle)]
extern "C" fn hipDevicePrimaryCtxRetain(out: Ptr<usize>, device: i32) -> Status {
    give(out, || check_device(device).map(|()| CONTEXT))
}

#[unsafe(no_mangle)]
extern "C" fn hipDevicePrimaryCtxRelease(device: i32) -> Status {
    hipSetDevice(device)
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxDestroy(context: usize) -> Status {
    call(|| require(context == CONTEXT))
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxSetCurrent(context: usize) -> Status {
    call(|| require(context <= CONTEXT).map(|()| CURRENT_CONTEXT.store(context, Relaxed)))
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxGetCurrent(out: Ptr<usize>) -> Status {
    give(out, || Ok(CURRENT_CONTEXT.load(Relaxed)))
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxPushCurrent(context: usize) -> Status {
    hipCtxSetCurrent(context)
}

#[unsafe(no_mangle)]
extern "C" fn hipCtxPopCurrent(out: Ptr<usize>) -> Status {
    out.set(CONTEXT);
    0
}
