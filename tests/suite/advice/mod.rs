//! The advice of `profile`, pasted as it is printed, and the choice of whose code runs.

use serde_json::Value;

use crate::support::Sandbox;

const SOURCE: &str = include_str!("conflicts.cl");

fn launch(kernel: &str, element: &str) -> String {
    format!("k.cl --kernel {kernel} --groups 16 --local 256 --arg {element}[65536] --arg {element}[65536]=random")
}

fn pasted(report: &str) -> String {
    let mut lines: Vec<&str> = SOURCE.lines().collect();
    for (number, text) in report.lines().filter_map(|line| line.split_once(" | ")) {
        number.trim().parse::<usize>().into_iter().for_each(|number| lines[number - 1] = text);
    }
    lines.join("\n")
}

fn conflicts(report: &Value) -> u64 {
    report["lds"]["conflict_cycles"].as_u64().unwrap()
}

#[test]
#[ignore = "needs LLVM"]
fn the_printed_edits_keep_the_results_and_remove_the_conflicts() {
    for kernel in ["transpose", "reduction", "scan", "product", "fft", "doubles", "vectors"] {
        let sandbox = Sandbox::with("k.cl", SOURCE);
        let launch = launch(kernel, if kernel == "doubles" { "f64" } else { "f32" });
        let before = sandbox.run(&format!("profile {launch} --what-if 0 --json --save 0=before.bin")).json();
        let report = sandbox.run(&format!("profile {launch} --what-if 1")).exits(0).stdout;
        assert_eq!(sandbox.read("k.cl"), SOURCE.as_bytes());
        sandbox.write("k.cl", pasted(&report));
        let after = sandbox.run(&format!("profile {launch} --what-if 0 --json --expect 0=before.bin")).exits(0).json();
        assert!(after["cycles"].as_u64() <= before["cycles"].as_u64(), "{report}");
        let is_cured = 10 * conflicts(&after) <= conflicts(&before);
        assert!(
            conflicts(&before) > 0 && (is_cured || kernel == "fft" && report.contains("the best layout leaves")),
            "{report}"
        );
        assert!(report.contains(&format!("the same results in {} cycles", after["cycles"])), "{report}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn where_no_layout_helps_the_report_says_why() {
    Sandbox::with("k.cl", SOURCE)
        .run(&format!("profile {}", launch("counter", "f32")))
        .prints("lanes update the same elements");
}

#[test]
#[ignore = "needs LLVM"]
fn a_profile_of_source_is_of_llvms_code_unless_its_baseline_is_not() {
    let sandbox = Sandbox::with("k.cl", SOURCE);
    let launch = launch("product", "f32");
    let profile = |flags: &str| sandbox.run(&format!("profile {launch} --what-if 0 --json{flags}")).json();
    let shipped = profile("");
    let names: Vec<_> = shipped["variables"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect();
    assert_eq!((&shipped["compiler"], names), (&"llvm".into(), vec!["product.b".into(), "product.a".into()]));
    let mut ours = profile(" --compiler gcnsim");
    assert_eq!(ours.as_object_mut().unwrap().remove("compiler").unwrap(), "gcnsim");
    sandbox.write("old.json", ours.to_string());
    assert_eq!(profile(" --baseline old.json")["compiler"], "gcnsim");
    sandbox.run(&format!("run {launch}")).exits(0).prints("gcnsim's code: ");
    sandbox.run(&format!("check {launch} --compiler llvm")).exits(0).prints("LLVM's code: ");
}

#[test]
fn machine_code_has_no_compiler_to_choose() {
    Sandbox::with("k.s", "s_endpgm").run("run k.s --compiler llvm").refuses("this is machine code");
}
