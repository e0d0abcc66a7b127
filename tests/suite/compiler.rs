//! Compiled code against the reference, on what generated programs seldom or never hold.

use crate::support::Sandbox;

const PROCESSORS: [&str; 4] = ["gfx600", "gfx700", "gfx803", "gfx900"];

/// Verifies an entry point whose first argument is a buffer of 64 words, on every generation, and gives the buffer.
fn verified(text: &str, options: &str) -> Vec<u32> {
    let sandbox = Sandbox::with("k.ll", text);
    let launch = format!("k.ll --arg u32[64] {options}");
    for processor in PROCESSORS {
        sandbox.run(&format!("verify {launch} --mcpu {processor}")).exits(0).prints("match");
    }
    sandbox.run(&format!("run {launch} --save 0=out.bin")).exits(0);
    sandbox.words("out.bin")
}

fn kernel(text: &str, name: &str) -> Vec<u32> {
    verified(text, &format!("--kernel {name} --global 64 --local 64"))
}

fn shader(name: &str, lanes: u32) -> Vec<u32> {
    verified(
        include_str!("../programs/shaders.ll"),
        &format!("--arg lane --kernel {name} --global {lanes} --local {lanes}"),
    )
}

const CALLS: &str = include_str!("../programs/calls.ll");

#[test]
fn lanes_call_different_functions() {
    assert_eq!(kernel(CALLS, "divergent_targets")[..6], [0, 1, 77 * 3 + 3, 6, 10, 77 * 6 + 15]);
}

#[test]
fn arguments_and_results_overflow_into_the_frame() {
    assert_eq!(kernel(CALLS, "overflow")[..4], [0, 1001, 4, 3003]);
}

#[test]
fn an_alloca_in_a_loop_makes_a_new_object_each_time() {
    assert_eq!(kernel(CALLS, "list")[..5], [9, 0, 1, 2, 9]);
}

#[test]
fn helper_lanes_compute_and_do_not_store() {
    assert_eq!(shader("derivative", 6)[..8], [9, 8, 5, 0, 33, 24, 0, 0]);
}

#[test]
fn killed_and_ended_lanes_stop_and_the_others_go_on() {
    assert_eq!(shader("kills", 64)[..7], [0, 6, 6, 3, 9, 9, 6]);
    assert_eq!(shader("ends", 64)[..4], [2, 1, 2, 1]);
}

#[test]
fn a_reduction_takes_the_active_lanes() {
    assert_eq!(shader("reductions", 8)[..2], [0, 4000 + 1 + 3 + 5]);
}

#[test]
fn each_lane_may_have_its_own_descriptor() {
    assert_eq!(shader("descriptors", 64)[..3], [0, 28, 92]);
}

/// Holds `count` values across a divergent loop and a call. They are the same in all lanes unless `index` is not.
fn many_live_values(count: usize, index: &str) -> String {
    let each = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let values = each(&|n| format!("%v{} = mul i32 %v{n}, %odd\n", n + 1));
    let sums = each(&|n| format!("%x{n} = xor i32 %s{n}, %v{}\n%s{} = mul i32 %x{n}, 3\n", count - n, n + 1));
    format!(
        "define internal i32 @next(i32 %x) noinline {{
           %y = add i32 %x, 1
           ret i32 %y
         }}
         define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %v0 = add i32 {index}, 12345
           %odd = or i32 %v0, 1
           {values}
           %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
           store i32 %v{count}, ptr addrspace(1) %at
           %rounds = and i32 %id, 3
           br label %loop
         loop:
           %i = phi i32 [ 0, %entry ], [ %s0, %loop ]
           %s0 = call i32 @next(i32 %i)
           %more = icmp ult i32 %i, %rounds
           br i1 %more, label %loop, label %done
         done:
           {sums}
           store i32 %s{count}, ptr addrspace(1) %at
           ret void
         }}"
    )
}

#[test]
fn both_kinds_of_register_spill() {
    for (index, count, spill) in [("%group", 200, "v_writelane_b32"), ("%id", 1100, "buffer_store_dword")] {
        let text = many_live_values(count, index);
        Sandbox::with("k.ll", &text).run("lower k.ll --emit asm").exits(0).prints(spill);
        let values: Vec<u32> =
            std::iter::successors(Some(12345u32), |v| Some(v.wrapping_mul(12345))).take(count + 1).collect();
        let first_lane = values[1..].iter().rev().fold(1u32, |sum, value| (sum ^ value).wrapping_mul(3));
        assert_eq!(kernel(&text, "k")[0], first_lane);
    }
}

#[test]
fn every_triple_runs_calls_and_private_memory() {
    let sandbox = Sandbox::with("k.ll", CALLS);
    for triple in ["amdgcn-amd-amdhsa", "amdgcn-mesa-mesa3d", "amdgcn--amdpal", "amdgcn--"] {
        let launch = "--kernel divergent_targets --global 64 --local 64 --arg u32[64]";
        sandbox.run(&format!("verify k.ll --mcpu gfx803 --mtriple {triple} {launch}")).exits(0).prints("match");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn the_benchmark_kernels_execute_about_as_few_instructions_as_llvms_and_use_no_scratch() {
    let launches: serde_json::Value =
        serde_json::from_str(include_str!("../../benches/kernels/launches.json")).unwrap();
    let mut ratios = Vec::new();
    for (name, launch) in launches.as_object().unwrap() {
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let source = std::fs::read(format!("{}/benches/kernels/{name}.cl", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let sandbox = Sandbox::with("k.cl", source);
        sandbox.run("lower k.cl --emit input -o k.ll").exits(0);
        sandbox.tool("llc-22 -O2 -mcpu=gfx900 -filetype=obj k.ll -o llvm.o");
        let mut options =
            format!("--json --local {} --global {}", text(&launch["local"]), text(&launch["small"]["global"]));
        options.extend(launch["small"]["args"].as_array().unwrap().iter().map(|spec| format!(" --arg {}", text(spec))));
        let executed =
            |file| sandbox.run(&format!("run {file} {options}")).exits(0).json()["wave_instructions"].as_f64().unwrap();
        ratios.push(executed("k.ll") / executed("llvm.o"));
        assert_eq!(sandbox.run("info k.ll --json").exits(0).json()["kernels"][0]["scratch_bytes"], 0, "{name}");
    }
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    assert!(mean <= 1.3, "{mean}: {ratios:?}");
}

#[test]
fn the_code_is_printed_after_the_chosen_passes() {
    let sandbox = Sandbox::with("k.ll", CALLS);
    let plain = sandbox.run("lower k.ll").exits(0).stdout;
    let ran = sandbox.run("lower k.ll --verify-each --print-after=inline,select --print-after regalloc").exits(0);
    assert_eq!(ran.stdout, plain);
    let after = |pass: &str| ran.stderr.split("; *** After ").find(|dump| dump.starts_with(pass)).unwrap_or_default();
    assert!(after("inline").contains("define amdgpu_kernel void @list("), "{ran:?}");
    assert!(after("select").contains(" = COPY %") && !after("regalloc").contains('%'), "{ran:?}");
    assert_eq!(after("frame"), "");
    sandbox.run("lower k.ll --print-after=regaloc").refuses("did you mean `regalloc`?");
    sandbox.run("lower k.ll --print-after-all --emit layout").refuses("only with --emit asm");
}

#[test]
fn every_pass_that_is_listed_prints() {
    let sandbox = Sandbox::with("k.ll", CALLS);
    let listed = sandbox.run("lower --print-passes").exits(0).prints("regalloc").stdout;
    let dumps = sandbox.run("lower k.ll --print-after-all").exits(0).stderr;
    for name in listed.lines().filter_map(|line| line.split(' ').next()) {
        assert!(dumps.contains(&format!("; *** After {name} ***")), "{name}");
    }
}

const INDEXING: &str = include_str!("../programs/indexing.ll");

/// The buffer of a kernel that takes a count of iterations, whose code must also raise no finding.
fn looped(text: &str, name: &str, count: u32) -> Vec<u32> {
    let options = format!("--arg u32:{count} --kernel {name} --global 64 --local 64");
    let sandbox = Sandbox::with("k.ll", text);
    for processor in PROCESSORS.into_iter().chain(["gfx90a", "gfx950"]) {
        sandbox.run(&format!("check k.ll --arg u32[64] {options} --mcpu {processor}")).exits(0);
    }
    verified(text, &options)
}

#[test]
fn a_uniform_index_numbers_a_register() {
    let expected = |id: u32| {
        let mut table = [0; 32];
        table[5] = id;
        (0..40).for_each(|i| table[i % 32] = table[5 * i % 32] + id);
        table[id as usize % 32]
    };
    assert_eq!(looped(INDEXING, "array", 40), Vec::from_iter((0..64).map(expected)));
    assert_eq!(looped(INDEXING, "scalars", 2)[..6], [u32::MAX, 0, -3i32 as u32, 2, -9i32 as u32, 8]);
    let sandbox = Sandbox::with("k.ll", INDEXING);
    sandbox.run("lower k.ll --mcpu gfx700").prints("v_movrels_b32").prints("v_movreld_b32").prints("s_movreld_b32");
    sandbox.run("lower k.ll --mcpu gfx900").prints("gpr_idx(SRC0)").prints("gpr_idx(DST)").prints("s_movrels_b32");
}

#[test]
fn an_array_in_registers_is_not_copied_for_each_access() {
    let sandbox = Sandbox::with("k.ll", INDEXING);
    for (name, processor) in [("array", "gfx700"), ("array", "gfx900"), ("scalars", "gfx900")] {
        let executed = |count: u32| {
            let launch = format!("k.ll --kernel {name} --arg u32[64] --arg u32:{count} --global 64 --mcpu {processor}");
            sandbox.run(&format!("run {launch} --json")).exits(0).json()["wave_instructions"].as_u64().unwrap()
        };
        let each = executed(11) - executed(10);
        assert!(each <= 28, "{name} on {processor} takes {each} instructions an iteration");
    }
}

#[test]
fn an_index_out_of_range_reaches_no_other_register() {
    assert_eq!(looped(INDEXING, "beyond", 40)[..2], [6025, 6025 + 39]);
}

#[test]
fn indexed_arrays_spill() {
    let each = |line: &dyn Fn(usize) -> String| (0..5).map(line).collect::<String>();
    let phis = each(&|n| format!("%t{n} = phi <32 x i32> [ splat (i32 {n}), %entry ], [ %u{n}, %loop ]\n"));
    let steps = each(&|n| {
        format!(
            "%x{n} = extractelement <32 x i32> %t{n}, i32 %read
             %s{} = add i32 %s{n}, %x{n}
             %u{n} = insertelement <32 x i32> %t{n}, i32 %s{}, i32 %written\n",
            n + 1,
            n + 1
        )
    });
    for seed in ["%id", "%n"] {
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
             entry: %id = call i32 @llvm.amdgcn.workitem.id.x()
             br label %loop
             loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
             %s0 = phi i32 [ {seed}, %entry ], [ %s5, %loop ]
             {phis}
             %next = add i32 %i, 1
             %read = and i32 %i, 31
             %written = and i32 %next, 31
             {steps}
             %more = icmp ult i32 %next, %n
             br i1 %more, label %loop, label %done
             done: %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
             store i32 %s5, ptr addrspace(1) %at
             ret void }}"
        );
        assert_ne!(looped(&text, "k", 35)[1], 0);
        Sandbox::with("k.ll", text).run("lower k.ll --print-after=regalloc").notes("SPILL");
    }
}

#[test]
fn pairs_of_16_bits_take_one_instruction_and_stay_packed_round_a_loop() {
    for (element, operation, mnemonic) in [
        ("half", "fadd T %a, %b", "v_pk_add_f16"),
        ("half", "fsub T %a, %b", "v_pk_fma_f16"),
        ("half", "fsub T %a, <half 0xH7E01, half 0xHFE02, half 0xH7C03, half 0.0>", "v_pk_fma_f16"),
        ("half", "fmul T %a, <half 2.0, half 2.0, half 0.5, half -1.0>", "v_pk_mul_f16"),
        ("half", "call T @llvm.fma.v4f16(T %a, T %b, T splat (half 1.0))", "v_pk_fma_f16"),
        ("half", "call T @llvm.minnum.v4f16(T %a, T %b)", "v_pk_min_f16"),
        ("half", "call T @llvm.maxnum.v4f16(T %a, T %b)", "v_pk_max_f16"),
        ("i16", "add T %a, <i16 -1, i16 1, i16 1, i16 0>", "v_pk_add_u16"),
        ("i16", "sub T %a, %b", "v_pk_sub_u16"),
        ("i16", "mul T %a, %b", "v_pk_mul_lo_u16"),
        ("i16", "shl T %a, <i16 1, i16 2, i16 0, i16 3>", "v_pk_lshlrev_b16"),
        ("i16", "lshr T %a, <i16 1, i16 2, i16 0, i16 3>", "v_pk_lshrrev_b16"),
        ("i16", "ashr T %a, <i16 1, i16 2, i16 0, i16 3>", "v_pk_ashrrev_i16"),
        ("i16", "call T @llvm.smin.v4i16(T %a, T %b)", "v_pk_min_i16"),
        ("i16", "call T @llvm.smax.v4i16(T %a, T %b)", "v_pk_max_i16"),
        ("i16", "call T @llvm.umin.v4i16(T %a, T %b)", "v_pk_min_u16"),
        ("i16", "call T @llvm.umax.v4i16(T %a, T %b)", "v_pk_max_u16"),
    ] {
        // No exponent is all ones, so that these are numbers.
        let text = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {{
             entry: %id = call i32 @llvm.amdgcn.workitem.id.x()
             %wide = zext i32 %id to i64
             %mixed = mul i64 %wide, u0x9e3779b97f4a7c15
             %bits = and i64 %mixed, u0xbfffbfffbfffbfff
             %start = bitcast i64 %bits to T
             %b = shufflevector T %start, T poison, <4 x i32> <i32 3, i32 2, i32 0, i32 1>
             br label %loop
             loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
             %a = phi T [ %start, %entry ], [ %c, %loop ]
             %c = {operation}
             %next = add i32 %i, 1
             %more = icmp ult i32 %next, %n
             br i1 %more, label %loop, label %done
             done: %at = getelementptr T, ptr addrspace(1) %out, i32 %id
             store T %c, ptr addrspace(1) %at
             ret void }}"
        );
        let sandbox = Sandbox::with("k.ll", text.replace('T', &format!("<4 x {element}>")));
        let launch = |count: u32| format!("k.ll --mcpu gfx900 --global 64 --arg u64[64] --arg u32:{count}");
        sandbox.run(&format!("verify {}", launch(3))).exits(0).prints("match");
        sandbox.run("lower k.ll --mcpu gfx900").prints(mnemonic);
        let executed =
            |count| sandbox.run(&format!("run {} --json", launch(count))).json()["wave_instructions"].as_u64().unwrap();
        assert!(executed(4) - executed(3) <= 6, "{operation} takes {} instructions", executed(4) - executed(3));
    }
}
