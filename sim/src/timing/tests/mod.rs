//! Small kernels on the timed engine: each rule, each published figure, and what must hold of any program.

mod cdna;
mod properties;
mod published;
mod rules;

use gcnsim_isa::{Features, Processor};
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, Grid, Outcome};
use gcnsim_object::CodeObject;

use super::{ComputeUnit, Model, Overrides, Timing};
use crate::engine::device::Device;
use crate::engine::launch::{Launch, RunOptions};

/// A kernel with its workgroup's id in `s0`, its work-item's in `v0`, a buffer's descriptor in `s[4:7]`, its address
/// in `s[8:9]`, 16 VGPRs and 16 KiB of LDS.
#[derive(Clone)]
struct Experiment {
    text: String,
    device: Device,
    dispatch: Dispatch,
    buffers: AddressSpace,
    overrides: Overrides,
}

impl Experiment {
    fn new(cpu: &str, body: &str, groups: u32, waves: u32) -> Experiment {
        Experiment::with_lds(cpu, body, groups, waves, 16384)
    }

    fn with_lds(cpu: &str, body: &str, groups: u32, waves: u32, lds_bytes: u32) -> Experiment {
        let is_unified = Processor::from_name(cpu).unwrap().has(Features::GFX90A_INSTS);
        let accumulators = if is_unified { ".amdhsa_accum_offset 16\n" } else { "" };
        let text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{cpu}\"\n.text\n.globl k\n.p2align 8\n.type k,@function\nk:\n\
             s_mov_b32 m0, -1\n{body}\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n\
             .amdhsa_group_segment_fixed_size {lds_bytes}\n.amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 32\n\
             {accumulators}.end_amdhsa_kernel\n"
        );
        let elf = gcnsim_object::assemble(&text, Processor::from_name(cpu).ok(), None).unwrap();
        let grid = Grid::new(&[groups * waves * 64], &[waves * 64], &[]).unwrap();
        let mut dispatch = Dispatch::new("k", grid, Vec::new());
        dispatch.presets = ["s[4:7]", "s[8:9]"].map(|name| (name.into(), Argument::Buffer(BufferId(0)))).into();
        let device = Device::new(CodeObject::parse(&elf, None).unwrap());
        let buffers = [zeros(1 << 18)].into();
        Experiment { text, device, dispatch, buffers, overrides: Overrides::default() }
    }

    fn launch(&self) -> Launch {
        self.device.launch(&self.dispatch, &self.buffers, &RunOptions::default()).unwrap()
    }

    fn run(&mut self) -> (Outcome, Timing) {
        self.device.run_timed(&self.dispatch, &mut self.buffers, &RunOptions::default(), &self.overrides).unwrap()
    }

    fn cycles(&mut self) -> u64 {
        let (outcome, timing) = self.run();
        assert_eq!(outcome.findings, []);
        timing.cycles
    }
}

impl std::fmt::Debug for Experiment {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}, {:?} units\n{}", self.dispatch.grid, self.overrides.compute_units, self.text)
    }
}

fn zeros(bytes: u64) -> Buffer {
    Buffer::zeroed("data", bytes).unwrap()
}

/// The cycles that one more `step` adds to a long run of them, for each of `waves` wavefronts on one unit.
fn cycles_per_step(cpu: &str, setup: &str, step: &str, waves: u32) -> f64 {
    const STEPS: usize = 48;
    let cycles =
        |steps| Experiment::new(cpu, &format!("{setup}\n{}", format!("{step}\n").repeat(steps)), 1, waves).cycles();
    (cycles(2 * STEPS) - cycles(STEPS)) as f64 / STEPS as f64 / f64::from(waves)
}

/// The cycles of a busy SIMD for one `step` of one wavefront, to a tenth.
fn simd_cycles(cpu: &str, step: &str) -> f64 {
    (40.0 * cycles_per_step(cpu, "", step, 8)).round() / 10.0
}

/// Gives `v1` the lane's number times `stride`.
fn strided(stride: u32) -> String {
    format!("v_and_b32 v1, 63, v0\nv_mul_u32_u24 v1, {stride}, v1")
}
