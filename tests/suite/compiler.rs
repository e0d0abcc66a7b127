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
