//! The dispatch ABI: from a code object and a launch to the memory and registers that a wavefront starts with.
//!
//! Triples, code object versions, shaders and fragments all end here. What leaves is [`Prepared`], in which an
//! engine sees only bytes and register values.
//!
//! Every wavefront sees its own private memory at [`SCRATCH`](gcnsim_object::address_map::SCRATCH), so its wave offset is 0. Lanes are interleaved as on
//! hardware: byte `n` of lane `l` lies at `n / 4 * 256 + l * 4 + n % 4`.

mod arguments;
mod driver;
mod entry_registers;
mod lds;
mod presets;
mod start;

pub use arguments::{address_bytes, check_arguments, check_layout_is_certain, descriptor_bytes, short_address_bytes};
pub use driver::*;
pub use entry_registers::EntryRegisters;
pub use lds::{LaunchLds, LdsCopy};
pub use start::{EXEC_LO, FirstRegisters};

use gcnsim_isa::{Diagnostic, Result, WAVE_LANES};
use gcnsim_object::address_map::DRIVER_DATA;
use gcnsim_object::{
    CodeObject, EntryKind, Kernel, LdsVariable, Os, PRELOAD_SKIP, ParameterKind, demangle, scratch_descriptor,
};

use self::start::Recipe;
use crate::{Buffer, Dispatch, Grid};

/// The stack that each work-item of a kernel marked `uses_dynamic_stack` gets, beyond its fixed private memory.
pub const DEFAULT_STACK_BYTES: u32 = 16 * 1024;
/// The hardware counts a wavefront's scratch in 13 bits of kibibytes.
pub const MAX_SCRATCH_BYTES: u32 = 8191 * 1024 / WAVE_LANES as u32;
pub const MAX_KERNARG_BYTES: u32 = 1 << 20;
/// Compilers widen scalar loads, up to this many bytes, trusting that the argument segment is padded.
const KERNARG_PADDING: usize = 64;

/// A launch that has been checked against its kernel.
#[derive(Clone, Debug)]
pub struct Prepared {
    pub entry: u64,
    /// A wavefront that runs on to this `pc` or branches to it has ended. One that calls it has not.
    pub end: Option<u64>,
    pub grid: Grid,
    /// The read-only memory at [`DRIVER_DATA`].
    pub driver_data: Vec<u8>,
    /// A workgroup's LDS to the declared byte: static, dynamic and `local:` arguments.
    pub lds_bytes: u32,
    /// The variables, where the code object names them, then dynamic LDS and the `local:` arguments.
    pub lds_regions: Vec<LdsVariable>,
    pub lds_copies: Vec<LdsCopy>,
    /// Private memory of one work-item, a multiple of 16. A wavefront has 64 times as much, most of it often unused.
    pub scratch_bytes: u32,
    /// The allocation that the kernel declares.
    pub vgprs: u16,
    pub agprs: u16,
    /// What the two take of a SIMD.
    pub vector_registers: u16,
    pub sgprs: u16,
    pub mode: u32,
    /// The unit in which the lanes' private memories are interleaved.
    pub private_element_bytes: u8,
    /// A fragment's registers and LDS start as zeros, and count as initialised.
    pub zeroed: bool,
    /// Whether an argument is a 32-bit constant pointer.
    pub has_short_pointers: bool,
    recipe: Recipe,
}

pub fn prepare(object: &CodeObject, dispatch: &Dispatch, buffers: &[Buffer]) -> Result<Prepared> {
    let kernel = object.kernel(&dispatch.kernel)?;
    check_defined(object, kernel)?;
    let descriptor = &kernel.descriptor;
    let grid = dispatch.grid;
    check_group_size(kernel, &grid)?;
    let mut lds = LaunchLds::new(descriptor.lds_bytes, dispatch.dynamic_lds);
    let mut bound = arguments::bind(object, kernel, &dispatch.arguments, buffers, &mut lds)?;
    let lds_bytes = lds.total_bytes(object.processor)?;
    let scratch_bytes = scratch_bytes(kernel)?;
    let driver = Driver { grid, lds_bytes, dynamic_lds: lds_bytes - descriptor.lds_bytes, scratch_bytes };

    let kernel = Kernel { parameters: Some(bound.parameters), ..kernel.clone() };
    let has_descriptors = bound.values.iter().any(|value| matches!(value, arguments::Value::Descriptor(_)));
    let mut table = Vec::new();
    if has_descriptors {
        table = vec![0; driver_data(object, &kernel, &driver, &bound.values)?.len()];
        place_descriptors(&mut bound.values, &mut table);
    }
    let mut driver_data = driver_data(object, &kernel, &driver, &bound.values)?;
    driver_data.extend(table.iter().skip(driver_data.len()));
    let mut recipe = Recipe::new(object, &kernel, &driver, &driver_data[(KERNARG_ADDRESS - DRIVER_DATA) as usize..])?;
    for (index, (parameter, value)) in kernel.parameters.iter().flatten().zip(&bound.values).enumerate() {
        match &kernel.split_arguments {
            Some(split) => recipe.set_split_argument(&split[index], value),
            None => recipe.set_argument(parameter, value),
        }
    }
    for &sgpr in &kernel.scratch_sgprs {
        recipe.set_scratch_sgpr(&kernel, sgpr)?;
    }
    let mut mode = descriptor.mode;
    for (name, argument) in &dispatch.presets {
        if name.eq_ignore_ascii_case("mode") {
            mode = presets::mode(&kernel, argument)?;
        } else {
            presets::apply(&mut recipe, object.processor, name, argument, buffers)?;
        }
    }
    Ok(Prepared {
        entry: kernel.entry + if descriptor.preloaded.is_empty() { 0 } else { PRELOAD_SKIP },
        end: kernel.end,
        grid,
        driver_data,
        lds_bytes,
        lds_regions: lds_regions(&kernel, dispatch.dynamic_lds, lds.regions),
        lds_copies: lds.copies,
        scratch_bytes,
        vgprs: descriptor.vgprs,
        agprs: descriptor.agprs,
        vector_registers: descriptor.vector_registers(object.processor),
        sgprs: descriptor.sgprs,
        mode,
        private_element_bytes: descriptor.private_element_bytes.unwrap_or(4),
        zeroed: kernel.kind == EntryKind::Fragment,
        has_short_pointers: kernel
            .parameters
            .iter()
            .flatten()
            .any(|it| it.kind == ParameterKind::Global && it.size == 4),
        recipe,
    })
}

impl Prepared {
    /// The VGPRs and AGPRs of a wavefront, where the AGPRs start at 256.
    pub fn vector_rows(&self) -> u16 {
        if self.agprs > 0 { 256 + self.agprs.min(256) } else { self.vgprs.clamp(1, 256) }
    }

    #[inline]
    pub fn waves_in_group(&self, group_id: [u32; 3]) -> u32 {
        self.grid.group_size(group_id).iter().product::<u32>().div_ceil(WAVE_LANES as u32)
    }

    /// Sets every register that the launch initialises, EXEC included, and no other. It allocates nothing.
    #[inline(always)]
    pub fn start_wave(&self, group_id: [u32; 3], wave: u32, registers: &mut impl FirstRegisters) {
        self.recipe.start(&self.grid, group_id, wave, registers);
    }

    /// The axis whose workgroup id a scalar register starts with. No other differs between workgroups of one size.
    pub fn group_id_axis(&self, code: u16) -> Option<usize> {
        self.recipe.group_id_axis(code)
    }
}

fn check_defined(object: &CodeObject, kernel: &Kernel) -> Result<()> {
    let names: Vec<_> =
        object.undefined_in_reach(kernel).iter().take(10).map(|name| format!("`{}`", demangle(name))).collect();
    if names.is_empty() {
        return Ok(());
    }
    let error =
        Diagnostic::new(format!("undefined symbol{} {}", if names.len() > 1 { "s" } else { "" }, names.join(", ")));
    Err(error.help("link the code object with the library that defines it"))
}

pub fn check_group_size(kernel: &Kernel, grid: &Grid) -> Result<()> {
    let name = &kernel.name;
    let spell = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    if let Some(required) = kernel.required_group_size.filter(|&required| required != grid.local) {
        let required = spell(required);
        let given = spell(grid.local);
        let message = format!("`{name}` requires a workgroup size of {required} (reqd_work_group_size), not {given}");
        return Err(Diagnostic::new(message));
    }
    match kernel.max_group_items {
        Some(limit) if grid.group_items() > limit => Err(Diagnostic::new(format!(
            "a workgroup of {} work-items exceeds limit {limit}, for which `{name}` was compiled",
            grid.group_items()
        ))
        .help("raise the limit with reqd_work_group_size or amdgpu_flat_work_group_size")),
        _ => Ok(()),
    }
}

/// Only HSA's hidden arguments have room for more than 32 bits of it.
pub fn check_offset(os: Os, grid: &Grid) -> Result<()> {
    match grid.offset.into_iter().find(|&offset| offset > u32::MAX.into()) {
        Some(offset) if os != Os::Hsa => {
            Err(Diagnostic::new(format!("a global offset of {offset} exceeds limit {} of {os}", u32::MAX)))
        }
        _ => Ok(()),
    }
}

fn scratch_bytes(kernel: &Kernel) -> Result<u32> {
    let fixed = kernel.descriptor.scratch_bytes;
    if fixed > MAX_SCRATCH_BYTES {
        let name = &kernel.name;
        return Err(Diagnostic::new(format!(
            "private memory of `{name}` ({fixed} bytes a work-item) exceeds limit ({MAX_SCRATCH_BYTES})"
        )));
    }
    let stack = if kernel.descriptor.dynamic_stack { DEFAULT_STACK_BYTES } else { 0 };
    Ok((fixed + stack).next_multiple_of(16).min(MAX_SCRATCH_BYTES))
}

/// Appends each descriptor to the driver's data, and leaves its address in its place.
fn place_descriptors(values: &mut [arguments::Value], data: &mut Vec<u8>) {
    for value in values {
        if let arguments::Value::Descriptor(bytes) = value {
            let start = data.len().next_multiple_of(crate::images::Descriptor::BYTES);
            data.resize(start, 0);
            data.append(bytes);
            data.resize(start + crate::images::Descriptor::BYTES, 0);
            *value = arguments::Value::Bytes((DRIVER_DATA + start as u64).to_le_bytes().into());
        }
    }
}

fn driver_data(object: &CodeObject, kernel: &Kernel, driver: &Driver, values: &[arguments::Value]) -> Result<Vec<u8>> {
    let mut data = driver.dispatch_packet().to_vec();
    data.extend(scratch_descriptor(object.processor, 4).into_iter().flat_map(u32::to_le_bytes));
    data.resize((QUEUE_ADDRESS - DRIVER_DATA) as usize, 0);
    data.extend(driver.queue());
    data.resize((KERNARG_ADDRESS - DRIVER_DATA) as usize, 0);
    if kernel.kind == EntryKind::Kernel {
        data.extend(arguments::segment(object, kernel, driver, values)?);
    }
    data.resize((data.len() + KERNARG_PADDING).next_multiple_of(KERNARG_PADDING), 0);
    Ok(data)
}

fn lds_regions(kernel: &Kernel, dynamic_bytes: u32, arguments: Vec<LdsVariable>) -> Vec<LdsVariable> {
    let (dynamic, mut regions): (Vec<_>, Vec<_>) = kernel.lds_variables.iter().cloned().partition(|v| v.size == 0);
    if dynamic_bytes > 0 {
        let name = dynamic.into_iter().next().map_or_else(|| "dynamic LDS".into(), |variable| variable.name);
        regions.push(LdsVariable { name, offset: kernel.descriptor.lds_bytes, size: dynamic_bytes });
    }
    regions.extend(arguments);
    regions
}

/// The descriptor of a buffer argument: stride 0, so that its size in bytes is the range, and 32-bit float elements.
pub fn buffer_descriptor(address: u64, bytes: u64) -> [u32; 4] {
    const SELECT_XYZW: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
    const FORMAT_32_FLOAT: u32 = 7 << 12 | 4 << 15;
    [address as u32, (address >> 32) as u32, u32::try_from(bytes).unwrap_or(u32::MAX), SELECT_XYZW | FORMAT_32_FLOAT]
}
