//! OpenCL C as input, with gcnsim's own built-ins and with the installed libraries.

use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Sandbox};

const LIBRARIES: [&str; 2] = ["", "--no-device-libs"];

#[test]
#[ignore = "needs LLVM"]
fn the_benchmark_kernels_verify_and_are_clean() {
    let launches = [
        ("saxpy", "--global 256 --local 256 --arg f32[256]=random --arg f32[256]=random --arg f32:2.5 --arg u32:250"),
        (
            "sgemm",
            "--global 16,16 --arg f32[256] --arg f32[256]=random --arg f32[256]=random --arg u32:16 --arg u32:16",
        ),
        ("transpose", "--global 64,8 --arg u32[2048] --arg u32[2048]=random --arg u32:64 --arg u32:32"),
        ("reduce", "--global 512 --arg u32[2] --arg u32[512]=random"),
        ("histogram", "--global 512 --local 256 --arg u32[256] --arg u32[1024]=random --arg u32:1024"),
        ("mandelbrot", "--global 16,16 --local 8,8 --arg u32[256] --arg f32:0.15 --arg u32:32"),
        ("nbody", "--global 64 --arg f32[256] --arg f32[256]=random --arg u32:64 --arg f32:0.01"),
        ("bitonic", "--global 256 --arg u32[512] --arg u32[512]=random"),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/kernels");
    for (name, launch) in launches {
        let sandbox = Sandbox::with("k.cl", std::fs::read(folder.join(format!("{name}.cl"))).unwrap());
        for (cpu, libraries) in
            ["gfx600", "gfx900"].into_iter().flat_map(|cpu| LIBRARIES.map(|libraries| (cpu, libraries)))
        {
            sandbox.run(&format!("lower k.cl --mcpu {cpu} {libraries} --emit input -o k.ll")).exits(0);
            assert_eq!(
                sandbox.run(&format!("verify k.ll {launch} --json")).exits(0).json()["bytes_skipped"],
                0,
                "{name} {cpu}"
            );
            sandbox.run(&format!("check k.ll {launch}")).exits(0);
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn work_item_functions_describe_the_launch() {
    let kernel = "kernel void k(global uint *out) {
        if (get_global_id(0) != 15 || get_global_id(1) != 23) return;
        uint all[] = {get_work_dim(), get_global_size(0), get_global_size(1), get_global_size(2), get_local_size(0), get_local_size(1),
            get_num_groups(0), get_num_groups(1), get_group_id(0), get_group_id(1), get_local_id(0), get_local_id(1), get_global_offset(1)};
        for (int i = 0; i < 13; i++) out[i] = all[i];
    }";
    let sandbox = Sandbox::with("k.cl", kernel);
    for flags in [
        "--mcpu gfx600",
        "--mcpu gfx700 --no-device-libs",
        "--mcpu gfx803",
        "--no-device-libs -O0",
        "--mcpu gfx600 --engine reference",
    ] {
        sandbox
            .run(&format!("run k.cl {flags} --global 12,6 --local 4,2 --offset 10,20 --arg u32[13] --save 0=out.bin"))
            .exits(0);
        assert_eq!(sandbox.words("out.bin"), [2, 12, 6, 1, 4, 2, 3, 3, 1, 1, 1, 1, 20], "{flags}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn our_maths_is_within_two_ulp() {
    type Exact = fn(f64) -> f64;
    let functions: [(&str, Exact); 14] = [
        ("sin(x)", f64::sin),
        ("cos(x)", f64::cos),
        ("tan(x)", f64::tan),
        ("exp(x)", f64::exp),
        ("exp2(x)", f64::exp2),
        ("log(x)", f64::ln),
        ("log2(x)", f64::log2),
        ("log10(x)", f64::log10),
        ("tanh(x)", f64::tanh),
        ("atan(x)", f64::atan),
        ("pow(x, 3.0f)", |x| x.powi(3)),
        ("pow(1.5f, x)", |x| 1.5f64.powf(x)),
        ("rsqrt(x)", |x| 1.0 / x.sqrt()),
        ("round(x)", f64::round),
    ];
    let mut inputs =
        vec![0.0, -0.0, 1.0, 2.5, 1e-10, 1000.0, 12345.678, 1e10, -3e20, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    inputs.extend((0..116).map(|index| (index as f32 - 58.3) * 0.71));
    let stores: String =
        functions.iter().enumerate().map(|(row, (call, _))| format!("out[{row} * 128 + i] = {call};")).collect();
    let sandbox = Sandbox::with(
        "k.cl",
        format!(
            "kernel void k(global float *out, global float *in) {{ int i = get_global_id(0); float x = in[i]; {stores} }}"
        ),
    );
    let bytes = |values: &[f32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    sandbox.write("in.bin", bytes(&inputs));
    sandbox.write(
        "want.bin",
        bytes(&Vec::from_iter(functions.iter().flat_map(|(_, exact)| inputs.iter().map(|&x| exact(x.into()) as f32)))),
    );
    for cpu in ["gfx600", "gfx900"] {
        sandbox.run(&format!("run k.cl --mcpu {cpu} --no-device-libs --global 128 --arg f32[1792] --arg file:in.bin --expect 0=want.bin --ulp 2")).exits(0);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn flags_streams_and_bitcode_reach_the_tools() {
    let kernel = "#include \"base.h\"\nkernel void k(global int *out) { *out = BASE + EXTRA; }";
    let sandbox = Sandbox::with("-k.cl", kernel);
    std::fs::create_dir(sandbox.path("inc")).unwrap();
    sandbox.write("inc/base.h", "#define BASE 40");
    let (flags, launch) = ("-I inc -DEXTRA=2 -O1", "--global 1 --arg i32[1] --print 0 --json");
    let result = |ran: Ran| -> Value { ran.exits(0).json()["buffers"]["0"][0].take() };
    assert_eq!(result(sandbox.run(&format!("run {flags} {launch} -- -k.cl"))), 42);
    assert_eq!(
        result(Ran::of(sandbox.command().args(format!("run - {flags} {launch}").split(' ')).write_stdin(kernel))),
        42
    );
    sandbox.run(&format!("lower {flags} --emit input -o k.ll -- -k.cl")).exits(0);
    sandbox.tool("llvm-as-22 k.ll");
    assert_eq!(result(sandbox.run(&format!("run k.bc {launch}"))), 42);
    sandbox.run("run -- -k.cl").refuses("'base.h' file not found");
}

#[test]
#[ignore = "needs LLVM"]
fn a_pointer_that_older_compilers_converted_is_an_error_only_on_request() {
    let sandbox = Sandbox::with("k.cl", "kernel void k(global int *out) { global int2 *pair = out; *pair = 7; }");
    sandbox.run("run k.cl --global 1 --arg i32[2] --print 0").exits(0).prints("7 7");
    sandbox.run("run k.cl -Werror --global 1 --arg i32[2]").refuses("incompatible pointer types");
}

#[test]
#[ignore = "needs LLVM"]
fn a_missing_built_in_is_named_with_its_package() {
    let sandbox = Sandbox::with("k.cl", "kernel void k(global float *x) { *x = erf(*x); }");
    sandbox.run("run k.cl --no-device-libs --arg f32[1]").refuses("`erf(float)`").refuses("rocm-device-libs");
    sandbox.run("run k.cl --global 1 --arg f32[1]=0 --print 0").prints("0.0").exits(0);

    sandbox.write("k.cl", "__attribute__((overloadable)) int own(int); kernel void k(global int *x) { *x = own(*x); }");
    for flags in ["--mcpu gfx600", "--mcpu gfx900", "--no-device-libs"] {
        let ran = sandbox.run(&format!("run k.cl {flags} --arg i32[1]")).refuses("`own(int)`");
        assert!(!ran.stderr.contains("package"), "the package is installed: {}", ran.stderr);
    }
}

#[test]
fn without_a_clang_the_package_is_named() {
    let sandbox = Sandbox::with("k.cl", "kernel void k() {}");
    Ran::of(sandbox.command().args(["run", "k.cl"]).env("PATH", "")).refuses("install the package `clang`");
}
