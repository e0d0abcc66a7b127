//! The CDNA chips from end to end. `sim/tests/semantics/cases/cdna.txt` has single instructions.

use crate::support::{Ran, Sandbox};

const CHIPS: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];

const IDS: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %cell = getelementptr [3 x [5 x [3 x i32]]], ptr addrspace(1) %out, i32 %z, i32 %y, i32 %x
  %first = insertelement <3 x i32> poison, i32 %x, i32 0
  %second = insertelement <3 x i32> %first, i32 %y, i32 1
  %all = insertelement <3 x i32> %second, i32 %z, i32 2
  store <3 x i32> %all, ptr addrspace(1) %cell, align 4
  ret void
}";

/// Each lane's four halves are its number, so row `r` of A and column `r` of B hold `r`, `r + 16`, `r + 32` and `r + 48`.
const PRODUCT: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %lanes) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = uitofp i32 %id to half
  %one = insertelement <4 x half> poison, half %number, i32 0
  %a = shufflevector <4 x half> %one, <4 x half> poison, <4 x i32> zeroinitializer
  %takes = icmp ult i32 %id, %lanes
  br i1 %takes, label %multiply, label %store
multiply:
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> splat (float 0.5), i32 0, i32 0, i32 0)
  br label %store
store:
  %result = phi <4 x float> [ %d, %multiply ], [ splat (float 9.0), %0 ]
  %cell = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %result, ptr addrspace(1) %cell
  ret void
}";

const TRANSPOSE: &str = "@tile = internal addrspace(3) global [64 x <4 x i32>] poison, align 16
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %sums) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %id
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) @tile, i32 16, i32 0, i32 0)
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  %cell = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %id
  %bytes = call <2 x i32> @llvm.amdgcn.ds.read.tr8.b64.v2i32(ptr addrspace(3) %cell)
  %shorts = call <4 x i16> @llvm.amdgcn.ds.read.tr16.b64.v4i16(ptr addrspace(3) %cell)
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %bytes, ptr addrspace(1) %to
  %second = getelementptr <2 x i32>, ptr addrspace(1) %to, i32 64
  store <4 x i16> %shorts, ptr addrspace(1) %second
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %sums, i16 0, i64 256, i32 159744)
  %offset = shl i32 %id, 2
  %old = call <2 x half> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2f16(<2 x half> <half 1.0, half 2.0>, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}";
const TRANSPOSE_LAUNCH: &str =
    "k.ll --mcpu gfx950 --global 64 --arg u32[256] --arg u32[256]=random --arg f16[128]=iota";

#[test]
fn packed_ids_come_apart() {
    let sandbox = Sandbox::with("k.ll", IDS);
    let expected: Vec<u32> = (0..105).flat_map(|item| [item % 5, item / 5 % 3, item / 15]).collect();
    for cpu in CHIPS {
        sandbox
            .run(&format!("run k.ll --mcpu {cpu} --global 5,3,7 --local 5,3,7 --arg u32[315] --save 0=out.bin"))
            .exits(0);
        assert_eq!(sandbox.words("out.bin"), expected, "{cpu}");
    }
}

#[test]
fn a_product_is_right_and_leaves_the_lanes_that_are_elsewhere() {
    let sandbox = Sandbox::with("k.ll", PRODUCT);
    for cpu in CHIPS {
        let launch = |lanes| format!("k.ll --mcpu {cpu} --global 64 --arg f32[256] --arg u32:{lanes}");
        sandbox.run(&format!("check {} --save 0=out.bin", launch(64))).exits(0);
        for (index, bits) in (0..).zip(sandbox.words("out.bin")) {
            let [row, column] = [index / 64 * 4 + index % 4, index / 4 % 16];
            let sum: u32 = (0..64).step_by(16).map(|step| 4 * (row + step) * (column + step)).sum();
            assert_eq!(f32::from_bits(bits), sum as f32 + 0.5, "{cpu}");
        }
        sandbox.run(&format!("verify {}", launch(64))).exits(0).prints("1024 bytes");
        sandbox.run(&format!("run {} --save 0=out.bin", launch(40))).exits(0);
        assert_eq!(sandbox.words("out.bin")[160..], [9f32.to_bits(); 96], "{cpu}");
    }
    sandbox.run("run k.ll --mcpu gfx906 --global 64 --arg f32[256] --arg u32:64").refuses("gfx906 has no `v_mfma");
}

#[test]
fn transposing_reads_loads_to_lds_and_packed_atomics_agree_with_the_reference() {
    Sandbox::with("k.ll", TRANSPOSE).run(&format!("verify {TRANSPOSE_LAUNCH}")).exits(0).prints("1280 bytes");
}

#[test]
#[ignore = "needs LLVM"]
fn llvms_code_agrees_too() {
    let llc = "--against llc --llc llc-22";
    Sandbox::with("k.ll", TRANSPOSE).run(&format!("verify {TRANSPOSE_LAUNCH} {llc}")).exits(0);
    for cpu in CHIPS {
        Sandbox::with("k.ll", IDS)
            .run(&format!("verify k.ll --mcpu {cpu} --global 5,3,7 --local 5,3,7 --arg u32[315] {llc}"))
            .exits(0);
        Sandbox::with("k.ll", PRODUCT)
            .run(&format!("verify k.ll --mcpu {cpu} --global 64 --arg f32[256] --arg u32:64 {llc}"))
            .exits(0);
    }
}

#[test]
fn generated_programs_with_products_pass() {
    let chips = CHIPS.map(|cpu| format!("--mcpu {cpu}")).join(" ");
    let report = Sandbox::new().run(&format!("fuzz --cases 40 {chips} --json")).exits(0).json();
    assert!(report["reached"]["constructs"]["matrix-product"].as_u64() > Some(0));
}

#[test]
fn what_a_chip_lacks_is_refused_with_its_cause() {
    let refusal = |cpu: &str, code: &str| Sandbox::with("k.s", code).run(&format!("run k.s --mcpu {cpu}"));
    refusal("gfx942", "v_mad_f32 v0, v0, v0, v0").refuses("gfx942");
    refusal("gfx90a", "v_add_f64 v[1:2], v[2:3], v[2:3]").refuses("v[1:2]");
    refusal("gfx950", "ds_read_b64_tr_b4 v[0:1], v0").refuses("ds_read_b64_tr_b4");
    let sandbox = Sandbox::with("k.ll", IDS);
    let lds = |cpu| sandbox.run(&format!("run k.ll --mcpu {cpu} --global 1 --arg u32[3] --dynamic-lds 163840"));
    lds("gfx950").exits(0);
    lds("gfx942").refuses("65536");
    sandbox.run("lower k.ll --mcpu gfx942 --emit obj -o k.hsaco").exits(0);
    sandbox.run("run k.hsaco --mcpu gfx90a --global 1 --arg u32[3]").refuses("gfx942");
}

#[test]
fn a_write_back_on_gfx90a_may_have_the_scope_bits_that_llvm_gives_it() {
    Sandbox::with("k.s", ".long 0xe0a0c000, 0\ns_endpgm").run("check k.s --mcpu gfx90a").exits(0);
}

#[test]
fn buffers_of_narrow_floats_are_made_and_shown() {
    let sandbox = Sandbox::with("k.ll", "define amdgpu_kernel void @k(ptr addrspace(1) %a) {\n ret void\n}");
    for (spec, bytes) in [("bf16[2]=1,-2.5", &[0x80, 0x3f, 0x20, 0xc0][..]), ("f8e4m3fnuz[2]=1,-2.5", &[0x40, 0xca])] {
        sandbox.run(&format!("run k.ll --global 1 --arg {spec} --print 0 --save 0=out.bin")).exits(0).prints("-2.5");
        assert_eq!(sandbox.read("out.bin"), bytes);
    }
}

#[test]
fn the_debugger_shows_accumulators_and_matrices() {
    let sandbox = Sandbox::with(
        "k.s",
        "v_cvt_f32_u32 v1, v0\ns_nop 4\nv_mfma_f32_4x4x1f32 a[0:3], v1, v1, a[0:3]\ns_nop 7\ns_nop 0\n",
    );
    let commands = "step 2\nmatrix a\nstep\nmatrix D\nprint/f a2[7]\nview a2\ninfo vgprs";
    let arguments = "debug k.s --mcpu gfx90a --set v0=lane --script -".split(' ');
    let ran = Ran::of(sandbox.command().args(arguments).write_stdin(commands)).exits(0);
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("block 1 0 0: 4.0 1: 5.0") && words.contains("2: 24.0 30.0 36.0 42.0"), "{}", ran.stdout);
    ran.prints("a2[7] = 42.0").prints("\na2 ");
}

#[test]
fn gfx950_has_twice_the_banks_for_reads_alone() {
    let conflicts = |cpu, op| {
        Sandbox::new().run(&format!("lds --mcpu {cpu} --op {op} --address lane*16 --json")).json()["cycles"].as_u64()
    };
    assert_eq!(["gfx942", "gfx950"].map(|cpu| conflicts(cpu, "ds_read_b128")), [Some(8), Some(4)]);
    assert_eq!(conflicts("gfx942", "ds_write_b128"), conflicts("gfx950", "ds_write_b128"));
}
