//! `gcnsim verify`: it must blame the compiler when it is wrong, and only then.

use serde_json::json;

use crate::run::SCALE;
use crate::support::{Ran, Sandbox};

const LAUNCH: &str = "--global 4 --arg f32[4]=iota --arg f32:1.5";

/// Judges the assembly that our compiler makes of `ir`, after `tamper` has changed it.
fn against(ir: &str, tamper: impl Fn(&str) -> String, flags: &str) -> Ran {
    let sandbox = Sandbox::with("k.ll", SCALE);
    sandbox.write("other.ll", ir);
    sandbox.write("other.s", tamper(&sandbox.run("lower other.ll --mcpu fiji").exits(0).stdout));
    sandbox.run(&format!("verify k.ll --against other.s {flags}"))
}

#[test]
fn the_examples_match_on_every_generation() {
    for (example, bytes) in [("reduce", 4112), ("transpose", 49152), ("sgemm", 27648), ("scan", 4128)] {
        for cpu in ["gfx600", "gfx700", "gfx803", "gfx900"] {
            let report = Sandbox::new().run(&format!("verify example:{example} --mcpu {cpu} --json")).exits(0).json();
            assert_eq!((&report["verdict"], &report["bytes_compared"]), (&json!("match"), &json!(bytes)));
        }
    }
}

#[test]
fn a_code_object_of_altered_ir_is_a_mismatch() {
    let sandbox = Sandbox::with("k.ll", SCALE);
    sandbox.write("altered.ll", SCALE.replace("fmul", "fadd"));
    sandbox.run("lower altered.ll --emit obj -o altered.o").exits(0);
    sandbox.run("lower k.ll --emit obj -o same.o").exits(0);
    sandbox.run(&format!("verify k.ll --against same.o {LAUNCH}")).prints("match").exits(0);
    let report = sandbox
        .run("verify k.ll --against altered.o --global 4 --arg f32[4]=3,3,1,2 --arg f32:1.5 --json")
        .exits(1)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&report["verdict"], &finding["kind"], &finding["count"]),
        (&json!("mismatch"), &json!("mismatch"), &json!(2))
    );
    let message = "argument 0, index 2: the IR gives 1.5 (0x3fc00000), the compiled program 2.5 (0x40200000); work-item 2 wrote it";
    assert_eq!(finding["message"], message);
    assert!(finding["sites"][0]["instruction"].as_str().unwrap().starts_with("global_store_dword"));
}

#[test]
fn right_buffers_do_not_excuse_a_missing_wait() {
    against(SCALE, |text| text.replace("s_waitcnt", ";"), LAUNCH).prints("missing-waitcnt").exits(1);
}

#[test]
fn a_lost_store_and_a_hang_are_the_compilers_fault() {
    against(SCALE, |text| text.replace("flat_store", ";"), LAUNCH).prints("never wrote there").exits(1);
    let hang = |text: &str| text.replace("s_endpgm", "again: s_branch again");
    against(SCALE, hang, &format!("{LAUNCH} --max-steps 1000")).prints("step-limit").exits(1);
    against(SCALE, str::to_owned, &format!("{LAUNCH} --max-steps 8")).exits(0);
}

#[test]
fn a_faulty_input_blames_no_compiler() {
    let verdict =
        |ir: &str, flags: &str| Sandbox::with("k.ll", ir).run(&format!("verify k.ll --json {flags}")).exits(3).json();
    let overrun = verdict(SCALE, "--global 5 --arg f32[4] --arg f32:1");
    assert_eq!(
        (&overrun["verdict"], &overrun["findings"][0]["kind"]),
        (&json!("undefined"), &json!("undefined-behavior"))
    );
    assert_eq!(verdict(SCALE, "--groups 2 --local 4 --arg f32[4]=iota --arg f32:2")["verdict"], "undefined");
    let endless = verdict(
        &SCALE.replace("ret void", "br label %again\nagain:\n br label %again"),
        &format!("{LAUNCH} --max-steps 1000"),
    );
    assert_eq!((&endless["verdict"], &endless["findings"][0]["kind"]), (&json!("inconclusive"), &json!("step-limit")));
}

#[test]
fn what_the_ir_leaves_open_is_skipped_and_not_matched() {
    let counts = |ran: Ran| (ran.json()["bytes_compared"].clone(), ran.json()["bytes_skipped"].clone());
    let poison = Sandbox::with("k.ll", SCALE.replace("store float %new", "store float poison"));
    assert_eq!(
        counts(poison.run("verify k.ll --json --global 3 --arg f32[4] --arg f32:1").exits(3)),
        (json!(4), json!(12))
    );
    let nan = "--json --global 4 --arg f32[4]=1,2,nan,4 --arg f32:1";
    assert_eq!(counts(Sandbox::with("k.ll", SCALE).run(&format!("verify k.ll {nan}")).exits(0)), (json!(16), json!(0)));
    assert_eq!(counts(against(SCALE, str::to_owned, nan).exits(0)), (json!(12), json!(4)));
    against(
        &SCALE.replace("fmul float %old, %factor", "call float @llvm.maxnum.f32(float %old, float %factor)"),
        str::to_owned,
        nan,
    )
    .exits(1);
}

/// Judges `ir` against our code for it after one replacement.
fn against_altered(ir: &str, (from, to): (&str, &str), flags: &str) -> Ran {
    let sandbox = Sandbox::with("k.ll", ir);
    sandbox.write("altered.ll", ir.replace(from, to));
    sandbox.run("lower altered.ll --emit obj -o altered.o").exits(0);
    sandbox.run(&format!("verify k.ll --against altered.o {flags}"))
}

#[test]
fn variables_exports_and_return_values_are_results() {
    const EXPORT: &str = "call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %y, float poison, float poison, float poison, i1 true, i1 true)";
    let shader = |result: &str, end: &str| {
        format!(
            "@v = addrspace(1) global float 0.0\ndefine amdgpu_ps {result} @k(float %x) {{\n%y = fadd float %x, 1.0\n{end}\n}}"
        )
    };
    let exporting = shader("void", &format!("{EXPORT}\nret void"));
    for (ir, subject) in [
        (shader("float", "ret float %y"), "return value 0 of workgroup 0, wavefront 0, lane 0"),
        (shader("i32", "%i = bitcast float %y to i32\nret i32 %i"), "return value 0"),
        (exporting.clone(), "export mrt0.x"),
        (shader("void", "store float %y, ptr addrspace(1) @v\nret void"), "the variable `v`"),
    ] {
        against_altered(&ir, ("fadd", "fadd"), "--local 70 --arg f32:5").prints("match").exits(0);
        against_altered(&ir, ("fadd", "fsub"), "--local 70 --arg f32:5").prints(subject).exits(1);
    }
    against_altered(&exporting, (EXPORT, ""), "--local 1 --arg f32:5").prints("the compiled program does not").exits(1);
    against_altered(
        &exporting,
        ("i32 1, float %y, float poison", "i32 3, float %y, float %y"),
        "--local 1 --arg f32:5",
    )
    .prints("the IR does not")
    .exits(1);
}

#[test]
fn a_bounded_float_is_held_to_its_bounds() {
    let ir = SCALE.replace("fmul float", "fdiv arcp float");
    let launch = "--global 4 --arg f32[4]=1,2,4,5 --arg f32:3";
    against_altered(&ir, ("fdiv", "fdiv"), launch).prints("16 of them within the bounds").exits(0);
    against_altered(&ir, ("%old, %factor", "%old, 0x4008000400000000"), launch).prints("the IR allows 0.333").exits(1);
}

#[test]
fn a_broken_promise_about_aliasing_blames_no_compiler() {
    let ir = SCALE.replace(
        "%old = load float, ptr addrspace(1) %slot",
        "%old = load float, ptr addrspace(1) %slot, !invariant.load !0",
    );
    assert_ne!(ir, SCALE);
    against_altered(&format!("{ir}\n!0 = !{{}}"), ("fmul", "fadd"), LAUNCH).prints("`!invariant.load`").exits(3);
}

#[test]
#[cfg(unix)]
fn an_llc_that_crashes_is_at_fault_and_one_that_is_missing_is_not() {
    let sandbox = Sandbox::with("k.ll", SCALE);
    sandbox.write("text", "#!/bin/sh\necho 'LLVM ERROR: Cannot select' >&2\nkill -ABRT $$\n");
    sandbox.tool("install -m 755 text llc");
    sandbox
        .run(&format!("verify k.ll --against llc --llc ./llc {LAUNCH}"))
        .prints("compiler-error")
        .prints("Cannot select")
        .exits(1);
    sandbox.run(&format!("verify k.ll --against llc --llc ./none {LAUNCH}")).refuses("cannot run ./none");
}

#[test]
#[ignore = "needs LLVM"]
fn llc_is_judged_with_the_flags_given() {
    for flag in ["-O0", "-O2", "-global-isel"] {
        Sandbox::new().run(&format!("verify example:reduce --against llc --llc-arg {flag}")).prints("match").exits(0);
    }
    Sandbox::new()
        .run("verify example:reduce --against llc --llc-arg=--no-such-flag")
        .refuses("does not take these flags");
    let newer = Sandbox::with("k.ll", SCALE.replace("%data, float", "captures(none) %data, float"));
    newer.run(&format!("verify k.ll --against llc --llc llc-19 {LAUNCH}")).refuses("too old");
}
