//! `printf`, images and HIP on the routes that a conformance case cannot take.

use gcnsim::{Device, Launch, Program};

use crate::support::Sandbox;

const GREETING: &str = "kernel void greet(global int *p) { printf(\"%d\\x1b[2J\\n\", p[get_global_id(0)]); }";

#[test]
#[ignore = "needs LLVM"]
fn printed_text_is_inert_and_shows_in_every_command() {
    let sandbox = Sandbox::with("k.cl", GREETING);
    sandbox.write("commands", "continue\ninfo printed\n");
    for command in ["run", "check", "verify", "profile", "debug --script commands"] {
        let ran = sandbox.run(&format!("{command} k.cl --global 2 --arg i32[2]=41,42")).exits(0).prints(r"42\u{1b}[2J");
        assert!(!ran.stdout.contains('\x1b'));
    }
    let report = sandbox.run("run k.cl --global 1 --arg i32[1]=7 --json").json();
    assert_eq!(report["printed"], "7\x1b[2J\n");
}

#[test]
#[ignore = "needs LLVM"]
fn the_library_passes_images_and_gives_printed_text() {
    let source = r#"kernel void look(read_only image2d_t picture, sampler_t sampler) {
        printf("%.2f", read_imagef(picture, sampler, (float2)(1.25f, 0.5f)).x);
    }"#;
    let sandbox = Sandbox::with("k.cl", source);
    let mut device = Device::new(&Program::open(sandbox.path("k.cl"), None).unwrap());
    let texels = device.buffer("texels", &[1.0f32, 2.0]).unwrap();
    let launch = Launch::new("look", &[1], &[1]).image("image2d(2x1,r)", &texels).unwrap();
    assert_eq!(device.run(&launch.sampler("clamp_to_edge,linear").unwrap()).unwrap().printed(), "1.75");
}

#[test]
#[ignore = "needs LLVM"]
fn a_kernel_is_found_in_a_compressed_bundle_and_in_a_host_object() {
    let source = "typedef struct { unsigned x, y, z; } dim3;
        extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
        namespace tools { __attribute__((global)) void mark(int *out) { *out = 77; } }";
    let sandbox = Sandbox::with("k.hip", source);
    let clang = "clang-22 -nogpuinc -nogpulib -O2 --offload-arch=gfx803 --offload-arch=gfx900 -c k.hip";
    for flags in ["", "--offload-compress", "--cuda-device-only --offload-compress"] {
        sandbox.tool(&format!("{clang} {flags} -o k.o"));
        sandbox.run("run k.o --mcpu fiji --kernel tools::mark --global 1 --arg i32[1] --print 0").exits(0).prints("77");
    }
}

const HEAP: &str = r#"
#include <hip/hip_runtime.h>
__global__ void shares(int *out, int has_barrier) {
    __shared__ int *block;
    if (threadIdx.x == 0) block = (int *)malloc(4 * blockDim.x);
    __syncthreads();
    int *cells = block;
    cells[threadIdx.x] = threadIdx.x;
    if (has_barrier) __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = cells[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) free(cells);
}"#;

#[test]
#[ignore = "needs LLVM"]
fn a_race_on_the_heap_is_found_and_a_block_that_is_used_again_is_none() {
    let sandbox = Sandbox::with("k.hip", HEAP);
    for mcpu in ["gfx700", "gfx900", "gfx90a", "gfx942"] {
        for compiler in ["gcnsim", "llvm"] {
            let check = |has_barrier: u32| {
                let launch = format!("--global 1024 --local 128 --arg i32[1024] --arg i32:{has_barrier}");
                sandbox.run(&format!("check k.hip --mcpu {mcpu} --compiler {compiler} {launch}"))
            };
            check(1).exits(0);
            check(0).exits(1).prints("global-race").prints("k.hip:8").prints("k.hip:10").prints("of the heap");
        }
    }
}
