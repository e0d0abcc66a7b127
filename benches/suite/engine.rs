//! The fast engine: each class of instruction at each level of SIMD, starting wavefronts, loading, and whole kernels.

use criterion::{BenchmarkId, Criterion, Throughput};
use gcnsim_isa::{self as isa, Processor};
use gcnsim_launch::{AddressSpace, Argument, Buffer, BufferId, Dispatch, Grid};
use gcnsim_object::CodeObject;
use gcnsim_sim::{Device, RunOptions, SimdLevel};

const CPU: Processor = Processor::GFX900;
const COPIES: usize = 100;
const ROUNDS: usize = 100;

/// `v1` is four times the lane, `v2` a scattered multiple of four, `v3` zero, and `v4` and `v5` are ordinary floats.
const PRELUDE: &str = "v_lshlrev_b32 v1, 2, v0; v_mul_u32_u24 v2, 0x1f4, v0; v_and_b32 v2, 0xffc, v2; \
                       v_cvt_f32_u32 v4, v0; v_add_f32 v4, 0.5, v4; v_mov_b32 v5, 2.0";

/// A name, what comes before the loop, and the instruction in it.
const CLASSES: [(&str, &str, &str); 24] = [
    ("scalar", "s_nop 0", "s_add_u32 s8, s8, s9"),
    ("scalar load", "s_nop 0", "s_load_dwordx4 s[8:11], s[0:1], 0"),
    ("integer", "s_nop 0", "v_add_u32 v8, v1, v2"),
    ("integer, masked", "s_mov_b32 exec_lo, 0x5555", "v_add_u32 v8, v1, v2"),
    ("carry", "s_nop 0", "v_addc_co_u32 v8, vcc, v1, v2, vcc"),
    ("64-bit shift", "s_nop 0", "v_lshlrev_b64 v[8:9], 2, v[2:3]"),
    ("compare", "s_nop 0", "v_cmp_lt_f32 vcc, v4, v5"),
    ("f32", "s_nop 0", "v_fma_f32 v8, v4, v5, v4"),
    ("f32, flushing", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0", "v_fma_f32 v8, v4, v5, v4"),
    ("f32, with modifiers", "s_nop 0", "v_fma_f32 v8, -v4, v5, v4"),
    ("f64", "s_nop 0", "v_fma_f64 v[8:9], v[4:5], v[4:5], v[4:5]"),
    ("packed f16", "s_nop 0", "v_pk_add_f16 v8, v5, v5"),
    ("reciprocal root", "s_nop 0", "v_rsq_f32 v8, v4"),
    ("exponential", "s_nop 0", "v_exp_f32 v8, v4"),
    ("DPP", "s_nop 0", "v_add_u32_dpp v8, v1, v2 row_shr:1"),
    ("LDS read, consecutive", "s_nop 0", "ds_read_b32 v8, v1"),
    ("LDS read, scattered", "s_nop 0", "ds_read_b32 v8, v2"),
    ("LDS write", "s_nop 0", "ds_write_b32 v1, v4"),
    ("LDS atomic", "s_nop 0", "ds_add_u32 v2, v1"),
    ("global load, consecutive", "s_nop 0", "global_load_dword v8, v1, s[0:1]"),
    ("global load, scattered", "s_nop 0", "global_load_dword v8, v2, s[0:1]"),
    ("global load, bytes", "s_nop 0", "global_load_ubyte v8, v0, s[0:1]"),
    ("global store", "s_nop 0", "global_store_dword v1, v4, s[0:1]"),
    ("buffer load", "s_nop 0", "buffer_load_dword v8, v1, s[0:3], 0 offen"),
];

/// Instructions with `;` between them, as a kernel with 16 VGPRs.
fn fragment(text: &str) -> CodeObject {
    let mut code = Vec::new();
    for line in text.split(';') {
        isa::encode(CPU, &isa::parse(CPU, line.trim()).unwrap(), &mut code).unwrap();
    }
    let mut object = CodeObject::fragment(CPU, &code).unwrap();
    object.kernels[0].descriptor.vgprs = 16;
    object
}

fn run(device: &Device, dispatch: &Dispatch, buffers: &mut AddressSpace) {
    assert_eq!(device.run(dispatch, buffers, &RunOptions::default()).unwrap().findings, []);
}

fn dispatch(global: u32, local: u32) -> Dispatch {
    Dispatch::new(gcnsim_object::FRAGMENT_NAME, Grid::new(&[global], &[local], &[]).unwrap(), Vec::new())
}

pub fn execution(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("execution");
    group.throughput(Throughput::Elements((COPIES * ROUNDS) as u64));
    let mut dispatch = dispatch(64, 64);
    let mut buffers = AddressSpace::from([Buffer::zeroed("data", 4096).unwrap()]);
    (dispatch.dynamic_lds, dispatch.presets) = (4096, vec![("s[0:3]".into(), Argument::Buffer(BufferId(0)))]);
    for (name, setup, instruction) in CLASSES {
        let body =
            format!("{}s_add_u32 s4, s4, 1; s_cmpk_lt_u32 s4, {ROUNDS}", format!("{instruction}; ").repeat(COPIES));
        let back = fragment(&body).image.len() / 4 + 1;
        let object = fragment(&format!("{PRELUDE}; {setup}; {body}; s_cbranch_scc1 -{back}"));
        for simd in SimdLevel::available() {
            let id = BenchmarkId::new(name, format!("{simd:?}"));
            let device = Device::with_simd(object.clone(), simd);
            group.bench_function(id, |bencher| bencher.iter(|| run(&device, &dispatch, &mut buffers)));
        }
    }
    group.finish();
}

pub fn launch(criterion: &mut Criterion) {
    const WAVES: u32 = 4096;
    let mut group = criterion.benchmark_group("launch");
    group.throughput(Throughput::Elements(WAVES.into()));
    for (name, text) in
        [("empty", "s_endpgm"), ("four barriers", "s_barrier; s_barrier; s_barrier; s_barrier; s_endpgm")]
    {
        for local in [64, 256] {
            let device = Device::new(fragment(text));
            let dispatch = dispatch(64 * WAVES, local);
            group.bench_function(BenchmarkId::new(name, local), |bencher| {
                bencher.iter(|| run(&device, &dispatch, &mut AddressSpace::default()))
            });
        }
    }
    group.finish();
}

pub fn loading(criterion: &mut Criterion) {
    let object = fragment(&CLASSES.map(|(_, _, instruction)| instruction).repeat(COPIES).join(";"));
    let mut group = criterion.benchmark_group("loading");
    group.throughput(Throughput::Elements((CLASSES.len() * COPIES) as u64));
    group.bench_function("words to handlers", |bencher| bencher.iter(|| Device::new(object.clone())));
    group.finish();
}

/// The examples, as the built-in compiler lowers them.
pub fn kernels(criterion: &mut Criterion) {
    const SIDE: u32 = 256;
    let mut group = criterion.benchmark_group("kernels");
    for (name, buffers, values, global, local) in [
        ("reduce", 2, 0, &[SIDE * SIDE][..], &[256][..]),
        ("sgemm", 3, 2, &[SIDE, SIDE], &[16, 16]),
        ("transpose", 2, 2, &[SIDE, SIDE / 4], &[32, 8]),
    ] {
        for processor in ["gfx803", "gfx900"] {
            let path = format!("{}/examples/{name}/{name}.ll", env!("CARGO_MANIFEST_DIR"));
            let mut device = gcnsim::Device::new(&gcnsim::Program::open(path, Some(processor)).unwrap());
            let mut launch = gcnsim::Launch::new(name, global, local);
            for index in 0..buffers {
                launch =
                    launch.buffer(&device.buffer(&index.to_string(), &vec![0.5f32; (SIDE * SIDE) as usize]).unwrap());
            }
            let launch = (0..values).fold(launch, |launch, _| launch.value(SIDE));
            group.bench_function(BenchmarkId::new(name, processor), |bencher| {
                bencher.iter(|| assert!(device.run(&launch).unwrap().findings().is_empty()))
            });
        }
    }
    group.finish();
}
