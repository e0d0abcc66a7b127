//! `profile`, on kernels whose conflicts are known.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

/// One function reads a column of whichever tile it is given. `narrow` has rows of 16 words, `wide` of 32.
const TWO_TILES: &str = "
@narrow = addrspace(3) global [64 x [16 x i32]] poison
@wide = addrspace(3) global [64 x [32 x i32]] poison
define i32 @column(ptr addrspace(3) %tile, i32 %pitch) noinline {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %index = mul i32 %lane, %pitch
  %at = getelementptr i32, ptr addrspace(3) %tile, i32 %index
  %value = load i32, ptr addrspace(3) %at
  ret i32 %value
}
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %a = call i32 @column(ptr addrspace(3) @narrow, i32 16)
  %b = call i32 @column(ptr addrspace(3) @wide, i32 32)
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}";

/// A fragment that reads a dword at `lane * stride`.
fn strided(stride: u32) -> Sandbox {
    Sandbox::with(
        "k.s",
        format!("v_mul_u32_u24 v1, {stride}, v0\nds_read_b32 v2, v1\ns_waitcnt lgkmcnt(0)\ns_endpgm\n"),
    )
}

const FRAGMENT: &str = "profile k.s --dynamic-lds 16384";

fn sum(rows: &Value, key: &str) -> u64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_u64().unwrap()).sum()
}

#[test]
fn the_conflict_comes_first_with_its_line_and_variable() {
    let profile = Sandbox::new().run("profile example:conflict --json").exits(0).json();
    let worst = &profile["instructions"][0];
    assert!(worst["text"].as_str().unwrap().starts_with("ds_read"), "{worst}");
    assert_eq!(
        (&worst["line"], &worst["variable"], &worst["degree"]),
        (&json!(17), &json!("row_sums.tile"), &json!(32))
    );
    assert_eq!(profile["lds"]["conflict_cycles"], 32 * 62);
    assert_eq!(sum(&profile["instructions"], "conflict_cycles"), 32 * 62);
    assert_eq!(sum(&profile["instructions"], "hits"), profile["wave_instructions"]);
    // With one wavefront, every cycle of the run is a cycle of some instruction.
    assert_eq!(sum(&profile["instructions"], "cycles"), profile["cycles"]);
    assert_eq!(profile["cycles"], Sandbox::new().run("run example:conflict --engine timed --json").json()["cycles"]);
}

#[test]
fn the_saving_is_what_the_mended_kernel_gains() {
    let [slow, quick] = [128, 132].map(|stride| strided(stride).run(&format!("{FRAGMENT} --json")).exits(0).json());
    let gain = slow["cycles"].as_u64().unwrap() - quick["cycles"].as_u64().unwrap();
    assert!(gain >= 60);
    assert_eq!((&slow["saved_cycles"], &slow["instructions"][0]["saved_cycles"]), (&json!(gain), &json!(gain)));
    assert_eq!((&quick["saved_cycles"], &quick["advice"]), (&json!(0), &Value::Null));
    assert_eq!(strided(128).run(&format!("{FRAGMENT} --what-if 0 --json")).json()["saved_cycles"], Value::Null);
    strided(128).run(FRAGMENT).prints("waits for ds_read_b32 at 0x8").prints("32-way");
    strided(132).run(FRAGMENT).prints("no bank conflicts");
}

#[test]
fn one_instruction_is_split_between_the_variables_that_it_reads() {
    let profile = Sandbox::with("k.ll", TWO_TILES).run("profile k.ll --arg u32[1] --json").exits(0).json();
    let variables = profile["variables"].as_array().unwrap();
    let rows: Vec<_> =
        variables.iter().map(|row| json!([row["name"], row["degree"], row["conflict_cycles"]])).collect();
    assert_eq!(rows, [json!(["wide", 32, 62]), json!(["narrow", 16, 30])]);
    assert!(variables[0]["saved_cycles"].as_u64() > variables[1]["saved_cycles"].as_u64());
    assert_eq!(sum(&profile["variables"], "saved_cycles"), profile["saved_cycles"]);
}

#[test]
fn the_command_that_it_points_to_runs_and_agrees() {
    let sandbox = Sandbox::new();
    let advice = sandbox.run("profile example:conflict --json").json()["advice"].take();
    assert_eq!((&advice["rows"], &advice["columns"], &advice["conflict_free"]), (&json!(64), &json!(32), &json!(true)));
    let command = advice["command"].as_str().unwrap().replace("gcnsim ", "").replace('\'', "");
    let best = sandbox.run(&format!("{command} --json")).exits(0).json()["layouts"][0].take();
    assert_eq!((&best["index"], &best["bytes"], &best["conflict_cycles"]), (&advice["index"], &json!(8192), &json!(0)));
}

#[test]
fn thresholds_and_a_baseline_fail_a_slower_kernel() {
    let (slow, quick) = (strided(128), strided(132));
    let before = quick.run(&format!("{FRAGMENT} --json")).stdout;
    let run = |sandbox: &Sandbox, flags: &str| -> Ran {
        sandbox.write("before.json", &before);
        sandbox.run(&format!("{FRAGMENT} {flags}"))
    };
    run(&quick, "--baseline before.json --max-slowdown 0 --max-conflicts 0").exits(0).prints("same");
    run(&slow, "--baseline before.json --max-slowdown 5").exits(1).prints("--max-slowdown allows");
    run(&slow, "--baseline before.json --max-slowdown 200% --max-conflicts 62").exits(0);
    run(&slow, "--max-conflicts 61").exits(1).prints("62 conflict cycles, and --max-conflicts allows 61");
    let report = run(&slow, "--baseline before.json --max-cycles 10 --json").exits(1).json();
    assert_eq!(report["baseline"]["totals"][4], json!({"name": "lds.conflict_cycles", "before": 0, "after": 62}));
    assert_eq!(report["exceeded"].as_array().unwrap().len(), 1);
}

#[test]
fn a_bad_baseline_or_output_is_refused() {
    let sandbox = strided(4);
    sandbox.write("run.json", sandbox.run("run k.s --json").stdout);
    sandbox.write("good.json", sandbox.run("profile k.s --json").stdout);
    sandbox.write("later.json", sandbox.run("profile k.s --json").stdout.replace("\"schema\":1", "\"schema\":2"));
    sandbox.run("profile k.s --baseline run.json").refuses("missing field `cycles`");
    sandbox.run("profile k.s --baseline later.json").refuses("its schema is 2");
    sandbox.run("profile k.s --max-slowdown 2").refuses("--baseline");
    sandbox.run("profile k.s --baseline good.json --max-slowdown nan").refuses("a number from 0 up");
    sandbox.run("profile k.s --timeline k.s").refuses("inputs are never written");
    sandbox.run("profile k.s --baseline good.json --timeline good.json").refuses("inputs are never written");
}

#[test]
fn the_timeline_nests_each_activity_in_its_wavefront() {
    let sandbox = strided(128);
    let cycles =
        sandbox.run(&format!("{FRAGMENT} --local 128 --timeline t.json --json")).exits(0).json()["cycles"].take();
    let trace: Value = serde_json::from_slice(&sandbox.read("t.json")).unwrap();
    let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let (lives, parts): (Vec<_>, Vec<_>) = slices.partition(|slice| slice["args"]["kernel"].is_string());
    let number = |slice: &Value, key: &str| slice[key].as_u64().unwrap();
    assert_eq!(lives.len(), 2);
    for life in &lives {
        let own = parts.iter().filter(|part| part["tid"] == life["tid"]);
        assert_eq!(own.map(|part| number(part, "dur")).sum::<u64>(), number(life, "dur"));
    }
    assert_eq!(number(lives[1], "ts") + number(lives[1], "dur"), cycles);
    assert!(
        parts.iter().any(|part| part["name"] == "LDS" && part["args"]["waits for"] == "0x8 ds_read_b32 v2, v1 (k.s:2)")
    );
}

#[test]
fn a_profile_is_the_same_at_any_thread_count() {
    let profile = |threads| {
        let mut profile =
            Sandbox::new().run(&format!("profile example:scan --json --threads {threads}")).exits(0).json();
        profile["seconds"].take();
        profile
    };
    assert_eq!(profile(1), profile(3));
}

#[test]
fn a_launch_file_overrides_a_parameter() {
    let sandbox = strided(4);
    let launch = |timing: &str, flags: &str| {
        sandbox.write("k.toml", format!("schema = 1\nprogram = \"k.s\"\n[timing]\n{timing}\n[[dispatch]]\n"));
        sandbox.run(&format!("profile k.toml {flags}"))
    };
    let cycles = |timing| launch(timing, "--json").exits(0).json()["cycles"].as_u64().unwrap();
    assert_eq!(cycles("lds_latency = 148") - cycles(""), 100);
    launch("lds_latency = 148", "--parameters").exits(0).prints("148  overridden  lds_latency");
    launch("lds_latency = 0", "").refuses("1 to 100000");
    launch("lds_latence = 1", "").refuses("lds_latence");
}

#[test]
fn a_fault_is_reported_with_the_profile_so_far() {
    let sandbox = Sandbox::with("k.s", "again:\nds_read_b32 v2, v1\ns_branch again\n");
    let report = sandbox.run("profile k.s --max-steps 100 --json").exits(1).json();
    assert_eq!((&report["findings"][0]["kind"], sum(&report["instructions"], "hits")), (&json!("step-limit"), 100));
}

#[test]
#[ignore = "needs LLVM"]
fn llvms_code_object_has_lines_and_no_variables() {
    let sandbox = Sandbox::new();
    sandbox.run("examples conflict -o .").exits(0);
    sandbox.tool("llc-22 -mcpu=gfx900 -filetype=obj conflict.ll -o k.o");
    let profile = sandbox.run("profile k.o --arg u32[64] --arg u32[2048] --json").exits(0).json();
    let worst = &profile["instructions"][0];
    assert_eq!((&worst["line"], &worst["variable"], &worst["degree"]), (&json!(17), &Value::Null, &json!(32)));
    assert_eq!(profile["advice"]["conflict_free"], true);
}
