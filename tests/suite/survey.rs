//! `survey`, and the reports of mismatches that it shares with `verify`.

use serde_json::Value;

use crate::support::{Ran, Sandbox, llc, project};

/// Each needs another part of the making of launches. All hang on an `xor`.
const TESTS: &str = r#"; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=fiji < %s | FileCheck %s
declare void @outside(i32)

define amdgpu_kernel void @follows_pointers(ptr addrspace(1) %table, ptr addrspace(1) %out, i32 %key) {
  %far = getelementptr ptr addrspace(1), ptr addrspace(1) %table, i32 9000
  %row = load ptr addrspace(1), ptr addrspace(1) %far
  %x = load i32, ptr addrspace(1) %row
  %y = xor i32 %x, %key
  store i32 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @reads_lds(ptr addrspace(3) %in, ptr addrspace(1) %out, i64 %key) {
  %x = load i64, ptr addrspace(3) %in, align 8
  %y = xor i64 %x, %key
  store i64 %y, ptr addrspace(1) %out
  ret void
}

define i32 @rare_block(i32 %mode, float %scale, i32 %a, i32 %b) {
  %is_mode = icmp eq i32 %mode, 77123
  %is_scale = fcmp oeq float %scale, 37.5
  %both = and i1 %is_mode, %is_scale
  br i1 %both, label %rare, label %usual
rare:
  %y = xor i32 %a, %b
  ret i32 %y
usual:
  ret i32 %a
}

define void @calls_outside(i32 %a, i32 %b) {
  %y = xor i32 %a, %b
  call void @outside(i32 %y)
  ret void
}
"#;

const SHADER: &str = "; RUN: llc -mtriple=amdgcn -mcpu=tahiti < %s
define amdgpu_ps float @shades(i32 inreg %a, i32 %b) {
  %y = xor i32 %a, %b
  %f = bitcast i32 %y to float
  ret float %f
}";

const WRONG_XOR: &str = "sed 's/= xor /= or /' | llc-22 \"$@\"";

fn with_tests(sandbox: Sandbox) -> Sandbox {
    std::fs::create_dir(sandbox.path("tests")).unwrap();
    sandbox.write("tests/a.ll", TESTS);
    sandbox.write("tests/b.ll", SHADER);
    sandbox
}

fn column<'a>(report: &'a Value, key: &str) -> Vec<&'a str> {
    report["functions"].as_array().unwrap().iter().map(|row| row[key].as_str().unwrap_or_default()).collect()
}

#[test]
fn kernels_functions_and_shaders_are_judged_for_the_targets_of_their_lines() {
    let report = with_tests(Sandbox::new()).run("survey tests --json").exits(0).json();
    assert_eq!(column(&report, "verdict"), ["match"; 5]);
    assert_eq!(column(&report, "kind"), ["kernel", "kernel", "function", "function", "shader"]);
    assert_eq!(column(&report, "mcpu")[3..], ["gfx803", "gfx600"]);
}

#[test]
fn a_bad_file_costs_only_itself_and_nothing_checked_is_no_match() {
    let sandbox = Sandbox::with("a.ll", "define void @broken() { nonsense }");
    sandbox.write("b.ll", "define amdgpu_kernel void @empty() { ret void }");
    sandbox.write("c.ll", SHADER);
    let report = sandbox.run("survey . --json").exits(0).json();
    assert_eq!(column(&report, "verdict"), ["refused", "inconclusive", "match"]);
    assert!(column(&report, "cause")[0].contains("does not parse"));
    Sandbox::new().run("survey .").refuses("no .ll file");
}

#[test]
fn a_half_that_is_returned_as_a_float_may_be_quieted() {
    let sandbox =
        Sandbox::with("a.ll", "define amdgpu_ps half @f(i16 %x) {\n %y = bitcast i16 %x to half\n ret half %y\n}");
    sandbox.run("verify a.ll --mcpu tahiti --global 1 --arg u16:0x7c01").exits(0);
}

#[test]
fn shards_merge_into_the_whole() {
    let sandbox = with_tests(Sandbox::new());
    for index in 1..=2 {
        sandbox.write(&format!("{index}.json"), sandbox.run(&format!("survey tests --shard {index}/2 --json")).stdout);
    }
    let merged = sandbox.run("survey --merge 2.json 1.json --junit survey.xml --json").exits(0).json();
    assert_eq!(merged["functions"], sandbox.run("survey tests --json").json()["functions"]);
    assert!(String::from_utf8(sandbox.read("survey.xml")).unwrap().contains("rare_block"));
    sandbox.run("survey --merge 1.json").exits(2);
}

#[test]
#[ignore = "needs LLVM"]
fn a_wrong_llc_is_blamed_and_a_baseline_hides_what_is_known() {
    let sandbox = with_tests(llc(WRONG_XOR));
    let right = sandbox.run("survey tests --llc llc-22 --json").exits(0);
    assert_eq!(column(&right.json(), "verdict"), ["match"; 5]);
    sandbox.write("right.json", right.stdout);
    let wrong = sandbox.run("survey tests --llc ./llc --baseline right.json --json").exits(1);
    assert_eq!(column(&wrong.json(), "verdict"), ["mismatch"; 5]);
    for saved in column(&wrong.json(), "saved") {
        sandbox.run(&format!("verify {saved} --llc ./llc")).exits(1);
        sandbox.run(&format!("verify {saved} --llc llc-22")).exits(0);
    }
    sandbox.write("wrong.json", wrong.stdout);
    sandbox.run("survey tests --llc ./llc --baseline wrong.json").exits(0);
}

#[test]
#[ignore = "needs LLVM"]
fn a_reduced_mismatch_loses_what_it_does_not_need() {
    let sandbox = llc(WRONG_XOR);
    sandbox.write("a.ll", SHADER.replace("  %f =", "  %idle = mul i32 %y, 12345\n  %f ="));
    let report = sandbox.run("survey a.ll --llc ./llc --reduce --bisect --json").exits(1).json();
    let text = String::from_utf8(sandbox.read(&column(&report, "saved")[0].replace(".toml", ".md"))).unwrap();
    assert!(text.contains("= xor") && !text.contains("12345") && text.contains("cannot be skipped"), "{text}");
}

#[test]
#[ignore = "needs LLVM"]
fn a_hang_is_blamed_on_its_function_alone() {
    let script =
        "ir=$(cat); case $ir in *'define i32 @rare_block'*) exec sleep 60;; esac; echo \"$ir\" | llc-22 \"$@\"";
    let report = with_tests(llc(script)).run("survey tests --llc ./llc --llc-timeout 3 --json").exits(1).json();
    assert_eq!(column(&report, "verdict"), ["match", "match", "mismatch", "match", "match"]);
    assert!(column(&report, "cause")[2].contains("did not finish"));
}

#[test]
#[ignore = "needs LLVM"]
fn what_llc_rejects_is_refused() {
    let sandbox = Sandbox::with("a.ll", SHADER.replace("RUN: llc", "RUN: not llc"));
    sandbox.write("b.ll", SHADER.replace("xor i32 %a, %b", "xor i32 %y, %b"));
    let report = sandbox.run("survey . --against llc --json").exits(0).json();
    assert_eq!([column(&report, "verdict"), column(&report, "cause")], [["refused"; 2], ["llc"; 2]]);
}

#[test]
#[ignore = "needs LLVM"]
fn bisection_names_the_pass() {
    let sandbox = Sandbox::new();
    for (bug, culprit) in [
        ("sdwa-extends-the-sign", "si-peephole-sdwa".into()),
        ("vectorizer-merges-distinct-loads", "load-store-vectorizer".into()),
        ("half-not-rounded", Value::Null),
    ] {
        let launch = project(&format!("examples/llvm-bugs/{bug}.toml"));
        let ran = Ran::of(sandbox.command().arg("verify").arg(launch).args(["--bisect", "--json"]));
        assert_eq!(ran.exits(1).json()["culprit"], culprit, "{bug}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llc_is_not_blamed_for_what_a_driver_decides() {
    let sandbox = Sandbox::with(
        "a.ll",
        r#"; RUN: llc -mtriple=amdgcn -mcpu=gfx900
        define amdgpu_ps float @keeps_denormals(float %x) {
          %tiny = fmul float %x, 0x3800000000000000
          ret float %tiny
        }
        define ptr addrspace(4) @has_no_arguments() {
          %p = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
          ret ptr addrspace(4) %p
        }"#,
    );
    let report = sandbox.run("survey a.ll --against llc --json").exits(0).json();
    assert_eq!(column(&report, "verdict"), ["match", "inconclusive"]);
}
