//! Unmodified OpenCL and HIP programs, through the wrapper.

use std::fs;

use serde_json::Value;

use crate::support::{Ran, Sandbox};

/// A folder with the program `./app`.
fn opencl() -> Sandbox {
    let sandbox = Sandbox::with("app.c", include_str!("../host/app.c"));
    sandbox.tool("clang-22 app.c -o app -lOpenCL");
    sandbox
}

fn hip() -> Sandbox {
    let sandbox = Sandbox::with("app.hip", include_str!("../host/app.hip"));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gcnsim"), sandbox.path("libamdhip64.so")).unwrap();
    let flags = "-nogpuinc -nogpulib -no-hip-rt -fhip-new-launch-api -O2 -gline-tables-only --offload-arch=gfx906";
    sandbox.tool(&format!("clang-22 {flags} app.hip -o app -L. -lamdhip64"));
    fs::remove_file(sandbox.path("libamdhip64.so")).unwrap();
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) -> assert_cmd::Command {
    let mut command = sandbox.command();
    command.args(["check", "--", "sh", "-c", script]);
    command
}

#[test]
fn a_program_keeps_its_input_its_status_and_its_library_path() {
    let sandbox = Sandbox::new();
    let mut command = shell(&sandbox, "cat; echo $LD_LIBRARY_PATH; exit 7");
    let ran = Ran::of(command.env("LD_LIBRARY_PATH", "/mine").write_stdin("typed\n"));
    ran.exits(7).prints("typed").prints(":/mine").notes("no kernel was checked");
    sandbox.run("run -- ./absent").refuses("cannot run ./absent");
}

#[test]
fn a_signal_is_passed_on_and_nothing_is_left_behind() {
    let sandbox = Sandbox::new();
    let script = "trap 'kill $!; exit 5' TERM; sleep 60 >/dev/null 2>&1 & sleep 0.2; kill -TERM $PPID; wait";
    Ran::of(shell(&sandbox, script).env("TMPDIR", sandbox.path(""))).exits(5);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn opencl_runs_and_gets_the_specifications_error_codes() {
    let sandbox = opencl();
    sandbox.run("run --mcpu fiji -- ./app plain").exits(0).prints("gcnsim gfx803").prints("the last is 2295");
    let codes = "no argument -52\nwrong size -51\nwrong handle -36\npast the end -30\nno kernel -46\nno build -11\n";
    sandbox.run("run -- ./app misuse").exits(0).prints(codes).prints("undeclared identifier 'mistake'");
}

#[test]
#[ignore = "needs LLVM"]
fn check_reports_a_bug_once_even_if_the_program_crashes() {
    let sandbox = opencl();
    sandbox.run("check -- ./app plain").exits(0).notes("checked 2 launches: no findings");
    for (mode, status) in [("race", 1), ("crash", 137)] {
        let ran = sandbox.run(&format!("check -- ./app {mode}")).exits(status).notes("in `mirror`, launch 2");
        assert_eq!(ran.notes(".cl:4").stderr.matches("lds-race").count(), 1);
    }
    sandbox.run("check -- ./app unwritten").exits(1).notes("global-uninitialized");
    sandbox.run("check --kernel scale -- ./app race").exits(0).notes("checked 2 of 5 launches");
    sandbox.run("check --kernel typo -- ./app race").refuses("match none of its 5 launches");
}

#[test]
#[ignore = "needs LLVM"]
fn profile_gives_a_table_a_report_and_simulated_event_times() {
    let sandbox = opencl();
    let ran = sandbox.run("profile --report r.json -- ./app race").exits(0).notes("mirror");
    let report: Value = serde_json::from_slice(&sandbox.read("r.json")).unwrap();
    assert_eq!(report["kernels"]["mirror"]["launches"], 3);
    let took: u64 =
        ran.stdout.lines().find_map(|line| line.strip_prefix("took ")?.split(' ').next()?.parse().ok()).unwrap();
    assert!(took.abs_diff(report["dispatches"][1]["cycles"].as_u64().unwrap()) <= 1, "{took} ns");
}

#[test]
#[ignore = "needs LLVM"]
fn a_launch_can_be_debugged_and_captured() {
    let sandbox = opencl();
    sandbox.write("commands", "info waves\n");
    sandbox.run("debug --launch 1 --script commands -- ./app plain").exits(0).prints("0.3").prints("the last is 2295");
    sandbox.run("run --launch 1 --capture saved -- ./app plain").exits(0);
    sandbox.run("verify saved/1-scale.toml").exits(0).prints("1024 bytes");
    sandbox.run("run saved/1-scale.toml --save 0=out.bin").exits(0);
    assert_eq!(sandbox.words("out.bin")[255], 2295);
}

#[test]
#[ignore = "needs LLVM"]
fn the_cache_follows_included_files() {
    let sandbox = opencl();
    for (factor, last) in [(2, 1020), (2, 1020), (4, 4080)] {
        sandbox.write("factor.h", format!("#define FACTOR {factor}\n"));
        let ran = sandbox.run("run -- ./app plain -I.");
        ran.exits(0).prints(&format!("the last is {last}"));
    }
    assert_ne!(fs::read_dir(sandbox.path("cache")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs LLVM"]
fn hip_runs_and_its_host_faults_are_found() {
    let sandbox = hip();
    sandbox.run("check -- ./app plain").exits(0).prints("the last is 770").notes("checked 1 launch: no findings");
    sandbox.run("check -- ./app freed").exits(8).notes("use after free").notes("app.hip:34");
    sandbox.run("check -- ./app long-copy").exits(1).prints("the copy gives 1\n").notes("hipMemcpy: out of bounds");
    let ran = sandbox.run("run -- ./app graph").prints("a graph gives 801");
    assert_eq!(ran.stderr.matches("`hipGraphCreate` is not supported").count(), 1);
}

#[test]
#[ignore = "needs LLVM"]
fn a_captured_hip_launch_keeps_its_variables_and_the_pointers_in_its_structs() {
    let sandbox = hip();
    sandbox.run("run --capture saved -- ./app plain").exits(0);
    sandbox.run("run saved/0-void_scale_3_.toml --save allocation0=out.bin").exits(0);
    assert_eq!(sandbox.words("out.bin")[255], 770);
}
