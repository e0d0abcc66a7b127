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
    let counts = |ran: Ran| (ran.json()["bytes_compared"].clone(), ran.exits(0).json()["bytes_skipped"].clone());
    let poison = Sandbox::with("k.ll", SCALE.replace("store float %new", "store float poison"));
    assert_eq!(counts(poison.run("verify k.ll --json --global 3 --arg f32[4] --arg f32:1")), (json!(4), json!(12)));
    let nan = "--json --global 4 --arg f32[4]=1,2,nan,4 --arg f32:1";
    assert_eq!(counts(Sandbox::with("k.ll", SCALE).run(&format!("verify k.ll {nan}"))), (json!(16), json!(0)));
    assert_eq!(counts(against(SCALE, str::to_owned, nan)), (json!(12), json!(4)));
    against(
        &SCALE.replace("fmul float %old, %factor", "call float @llvm.maxnum.f32(float %old, float %factor)"),
        str::to_owned,
        nan,
    )
    .exits(1);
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
