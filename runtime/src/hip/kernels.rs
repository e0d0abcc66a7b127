//! Launches, and what can be asked about a kernel.

use std::cell::RefCell;

use gcnsim_isa::{MAX_GROUP_ITEMS, WAVE_LANES};
use gcnsim_launch::{Argument, Dispatch, FindingKind, Grid};
use gcnsim_object::{Kernel, ParameterKind};
use gcnsim_sim::timing::{Occupancy, Resources};

use super::errors::{HipError, Result, Status, call, defer, give, require};
use super::modules::{function, processor};
use super::streams::{check_stream, record};
use crate::c::{Bytes, Ptr};
use crate::gpu::{self, Launch, gpu};

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

#[derive(Clone, Copy)]
struct Configuration {
    groups: Dim3,
    local: Dim3,
    dynamic_lds: usize,
    stream: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Attributes {
    binary_version: u32,
    cache_mode: u32,
    constant_bytes: usize,
    private_bytes: usize,
    max_dynamic_lds: u32,
    max_group_items: u32,
    registers: u32,
    carve_out: u32,
    ptx_version: u32,
    lds_bytes: usize,
}

thread_local! {
    static CONFIGURATIONS: RefCell<Vec<Configuration>> = const { RefCell::new(Vec::new()) };
}

/// The arguments as one block, from the list of keys and values that a module's launch may give.
fn packed_arguments(extra: Ptr<Bytes>) -> Option<Bytes> {
    const BUFFER_POINTER: usize = 1;
    const END: usize = 3;
    let keys = (0..).step_by(2).map_while(|index| Some((extra.at(index).get()?.address(), index)));
    let (_, index) = keys.take_while(|&(key, _)| key != END && key != 0).find(|&(key, _)| key == BUFFER_POINTER)?;
    extra.at(index + 1).get()
}

fn launch(key: usize, configuration: Configuration, pointers: Ptr<Bytes>, extra: Ptr<Bytes>) -> Result {
    let Configuration { groups: Dim3(groups), local: Dim3(local), dynamic_lds, stream } = configuration;
    check_stream(stream)?;
    let symbol = function(key)?;
    let (module, kernel) = symbol.kernel()?;
    let global = [0, 1, 2].map(|axis| groups[axis].checked_mul(local[axis]).unwrap_or(0));
    let grid = Grid::new(&global, &local, &[]).map_err(|_| HipError::InvalidConfiguration)?;
    gcnsim_launch::abi::check_group_size(kernel, &grid).map_err(|_| HipError::InvalidConfiguration)?;
    require(dynamic_lds <= attributes(kernel).max_dynamic_lds as usize)?;
    let mut gpu = gpu();
    let mut arguments = Vec::new();
    for (index, parameter) in kernel.parameters.iter().flatten().enumerate() {
        let offset = if let gcnsim_object::Place::Offset(offset) = parameter.place { offset as usize } else { 0 };
        let value = pointers.at(index).get().or_else(|| Some(packed_arguments(extra)?.at(offset)));
        let argument = value.and_then(|value| match parameter.kind {
            ParameterKind::Global => Some(gpu.pointer_argument(value.cast().get()?)),
            _ => Some(Argument::Value { bytes: value.read(parameter.size as usize)?, align: None }),
        });
        arguments.push(argument.ok_or(HipError::InvalidValue)?);
    }
    let dispatch = Dispatch { dynamic_lds: dynamic_lds as u32, ..Dispatch::new(&kernel.name, grid, arguments) };
    if let Err(fault) = gpu.launch(module, Launch { dispatch, descriptors: Vec::new(), reaches_all: true }) {
        defer(match fault {
            Some(FindingKind::MemoryFault) => HipError::IllegalAddress,
            Some(FindingKind::Trap) => HipError::Assert,
            Some(FindingKind::StepLimit) => HipError::LaunchTimeOut,
            _ => HipError::LaunchFailure,
        });
    }
    Ok(())
}

fn attributes(kernel: &Kernel) -> Attributes {
    let descriptor = &kernel.descriptor;
    let (major, minor, _) = processor().version();
    Attributes {
        binary_version: 10 * major + minor,
        cache_mode: 0,
        constant_bytes: 0,
        private_bytes: descriptor.scratch_bytes as usize,
        max_dynamic_lds: processor().lds_limit().saturating_sub(descriptor.lds_bytes),
        max_group_items: kernel.max_group_items.unwrap_or(MAX_GROUP_ITEMS),
        registers: descriptor.vector_registers(processor()).into(),
        carve_out: 0,
        ptx_version: 10 * major + minor,
        lds_bytes: descriptor.lds_bytes as usize,
    }
}

fn about<T>(key: usize, look: impl FnOnce(&Kernel) -> Result<T>) -> Result<T> {
    look(function(key)?.kernel()?.1)
}

/// That one compute unit holds.
fn resident_groups(kernel: &Kernel, group_items: u32, dynamic_lds: usize) -> u32 {
    let own = attributes(kernel);
    if group_items > own.max_group_items || dynamic_lds > own.max_dynamic_lds as usize {
        return 0;
    }
    let lds_bytes = (own.lds_bytes + dynamic_lds) as u32;
    let resources = Resources { vgprs: own.registers, sgprs: kernel.descriptor.sgprs.into(), lds_bytes, group_items };
    let occupancy = Occupancy::of(processor(), resources);
    if occupancy.fits { occupancy.groups_per_unit } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn __hipPushCallConfiguration(groups: Dim3, local: Dim3, dynamic_lds: usize, stream: usize) -> Status {
    call(|| {
        CONFIGURATIONS.with_borrow_mut(|stack| stack.push(Configuration { groups, local, dynamic_lds, stream }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn __hipPopCallConfiguration(
    groups: Ptr<Dim3>,
    local: Ptr<Dim3>,
    dynamic_lds: Ptr<usize>,
    stream: Ptr<usize>,
) -> Status {
    call(|| {
        let last = CONFIGURATIONS.with_borrow_mut(Vec::pop).ok_or(HipError::MissingConfiguration)?;
        groups.set(last.groups);
        local.set(last.local);
        dynamic_lds.set(last.dynamic_lds);
        stream.set(last.stream);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipLaunchKernel(
    stub: usize,
    groups: Dim3,
    local: Dim3,
    arguments: Ptr<Bytes>,
    dynamic_lds: usize,
    stream: usize,
) -> Status {
    hipExtLaunchKernel(stub, groups, local, arguments, dynamic_lds, stream, 0, 0)
}

#[unsafe(no_mangle)]
extern "C" fn hipExtLaunchKernel(
    stub: usize,
    groups: Dim3,
    local: Dim3,
    arguments: Ptr<Bytes>,
    dynamic_lds: usize,
    stream: usize,
    start: usize,
    stop: usize,
) -> Status {
    let mark = |event: usize| if event == 0 { Ok(()) } else { record(event) };
    call(|| {
        mark(start)?;
        launch(stub, Configuration { groups, local, dynamic_lds, stream }, arguments, Ptr::NULL)?;
        mark(stop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleLaunchKernel(
    handle: usize,
    x: u32,
    y: u32,
    z: u32,
    width: u32,
    height: u32,
    depth: u32,
    dynamic_lds: u32,
    stream: usize,
    arguments: Ptr<Bytes>,
    extra: Ptr<Bytes>,
) -> Status {
    let [groups, local] = [Dim3([x, y, z]), Dim3([width, height, depth])];
    call(|| {
        launch(handle, Configuration { groups, local, dynamic_lds: dynamic_lds as usize, stream }, arguments, extra)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttributes(out: Ptr<Attributes>, key: usize) -> Status {
    give(out, || about(key, |kernel| Ok(attributes(kernel))))
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncGetAttribute(out: Ptr<u32>, attribute: u32, key: usize) -> Status {
    give(out, || {
        let own = about(key, |kernel| Ok(attributes(kernel)))?;
        let [lds, private] = [own.lds_bytes as u32, own.private_bytes as u32];
        let in_order = [
            own.max_group_items,
            lds,
            0,
            private,
            own.registers,
            own.ptx_version,
            own.binary_version,
            0,
            own.max_dynamic_lds,
            0,
        ];
        in_order.get(attribute as usize).copied().ok_or(HipError::InvalidValue)
    })
}

/// A kernel may always have all the LDS that there is.
#[unsafe(no_mangle)]
extern "C" fn hipFuncSetAttribute(key: usize, attribute: u32, value: i32) -> Status {
    const MAX_DYNAMIC_LDS: u32 = 8;
    const CARVE_OUT: u32 = 9;
    let allows = |kernel: &Kernel| {
        attribute == CARVE_OUT || attribute == MAX_DYNAMIC_LDS && value as u32 <= attributes(kernel).max_dynamic_lds
    };
    call(|| about(key, |kernel| require(allows(kernel))))
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncSetCacheConfig(key: usize, choice: u32) -> Status {
    call(|| function(key).and(require(choice < 4)))
}

#[unsafe(no_mangle)]
extern "C" fn hipFuncSetSharedMemConfig(key: usize, choice: u32) -> Status {
    call(|| function(key).and(require(choice < 3)))
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxActiveBlocksPerMultiprocessor(
    out: Ptr<u32>,
    key: usize,
    items: i32,
    dynamic_lds: usize,
) -> Status {
    give(out, || {
        require(items > 0).and_then(|()| about(key, |kernel| Ok(resident_groups(kernel, items as u32, dynamic_lds))))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    out: Ptr<u32>,
    key: usize,
    items: i32,
    dynamic_lds: usize,
) -> Status {
    hipOccupancyMaxActiveBlocksPerMultiprocessor(out, key, items, dynamic_lds)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    out: Ptr<u32>,
    key: usize,
    items: i32,
    dynamic_lds: usize,
) -> Status {
    hipOccupancyMaxActiveBlocksPerMultiprocessor(out, key, items, dynamic_lds)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    out: Ptr<u32>,
    key: usize,
    items: i32,
    dynamic_lds: usize,
) -> Status {
    hipOccupancyMaxActiveBlocksPerMultiprocessor(out, key, items, dynamic_lds)
}

#[unsafe(no_mangle)]
extern "C" fn hipOccupancyMaxPotentialBlockSize(
    groups: Ptr<u32>,
    items: Ptr<u32>,
    key: usize,
    dynamic_lds: usize,
    limit: i32,
) -> Status {
    let best = |kernel: &Kernel| {
        let most = attributes(kernel).max_group_items.min(if limit > 0 { limit as u32 } else { u32::MAX });
        let sizes = (WAVE_LANES as u32..most).step_by(WAVE_LANES).chain([most]);
        let choices = sizes.map(|size| (size, resident_groups(kernel, size, dynamic_lds)));
        choices.max_by_key(|(size, count)| size * count).ok_or(HipError::InvalidValue)
    };
    give(items, || {
        require(!groups.is_null())?;
        let (size, count) = about(key, best)?;
        groups.set(count * gpu::compute_units());
        Ok(size)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxPotentialBlockSize(
    groups: Ptr<u32>,
    items: Ptr<u32>,
    key: usize,
    dynamic_lds: usize,
    limit: i32,
) -> Status {
    hipOccupancyMaxPotentialBlockSize(groups, items, key, dynamic_lds, limit)
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleOccupancyMaxPotentialBlockSizeWithFlags(
    groups: Ptr<u32>,
    items: Ptr<u32>,
    key: usize,
    dynamic_lds: usize,
    limit: i32,
) -> Status {
    hipOccupancyMaxPotentialBlockSize(groups, items, key, dynamic_lds, limit)
}
