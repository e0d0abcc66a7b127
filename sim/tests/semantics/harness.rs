//! Runs a few instructions as one wavefront.

use gcnsim_isa::{self as isa, Instruction, Processor};
use gcnsim_launch::{AddressSpace, Argument, Attribute, Buffer, BufferId, Dispatch, Grid};
use gcnsim_object::CodeObject;
use gcnsim_sim::{Device, Fault, MaybeObserver, RunOptions, SimdLevel, Step, Workgroup};

const BUFFER_BYTES: usize = 2048;
const LDS_BYTES: u32 = 2048;
const SCRATCH_BYTES: u32 = 64;

#[derive(Debug, PartialEq)]
pub struct Finished {
    pub group: Workgroup,
    pub buffer: Buffer,
    pub fault: Option<Box<Fault>>,
}

/// A pseudo-random dword.
pub fn mix(seed: u64, index: usize) -> u32 {
    let product = (seed ^ index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((product ^ product >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// Instructions with `;` between them.
pub fn parse(processor: Processor, text: &str) -> Vec<Instruction> {
    let parse = |line: &str| isa::parse(processor, line.trim()).unwrap_or_else(|error| panic!("`{line}`: {error}"));
    text.split(';').map(parse).collect()
}

pub fn fragment(processor: Processor, program: &[Instruction]) -> CodeObject {
    let mut code = Vec::new();
    program.iter().for_each(|instruction| isa::encode(processor, instruction, &mut code).unwrap());
    let mut object = CodeObject::fragment(processor, &code).unwrap();
    object.kernels[0].descriptor.scratch_bytes = SCRATCH_BYTES;
    object.kernels[0].descriptor.vgprs = 32;
    object
}

pub fn device(processor: Processor, simd: SimdLevel, program: &[Instruction]) -> Device {
    Device::with_simd(fragment(processor, program), simd)
}

/// Byte `n` of the buffer is `n % 256`. It has its descriptor in `s[40:43]`, and attribute 1.y is (1, 2, 4).
pub fn launch() -> (Dispatch, AddressSpace) {
    let bytes: Vec<u8> = (0..BUFFER_BYTES).map(|index| index as u8).collect();
    let buffers = AddressSpace::from([Buffer::from_bytes("the buffer", &bytes).unwrap()]);
    let mut dispatch = Dispatch::new(gcnsim_object::FRAGMENT_NAME, Grid::new(&[64], &[64], &[]).unwrap(), Vec::new());
    dispatch.presets.push(("s[40:43]".into(), Argument::Buffer(BufferId(0))));
    dispatch.attributes.push(Attribute { index: 1, channel: 1, parameters: [1.0, 2.0, 4.0] });
    dispatch.dynamic_lds = LDS_BYTES;
    dispatch.max_steps = 1000;
    (dispatch, buffers)
}

/// Runs the [`launch`], where private memory has a descriptor in `s[44:47]` and M0 is -1.
pub fn run(device: &Device, prepare: impl FnOnce(&mut Workgroup), observer: MaybeObserver) -> Finished {
    let (dispatch, mut buffers) = launch();
    let launch = device.launch(&dispatch, &buffers, &RunOptions::default()).unwrap();
    let machine = launch.attach(&mut buffers);
    let mut group = machine.start_group(0, None);
    let scalars = group.waves[0].sgprs_mut();
    scalars[44..48].copy_from_slice(&gcnsim_object::scratch_descriptor(device.program().processor(), 4));
    scalars[124] = u32::MAX;
    prepare(&mut group);
    let fault = match machine.run_wave(&mut group, 0, u64::MAX, observer) {
        Step::Fault(fault) => Some(fault),
        _ => None,
    };
    let buffer = buffers[0].clone();
    Finished { group, buffer, fault }
}
