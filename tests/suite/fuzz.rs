//! Campaigns, and the failures that earlier ones found.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Ran, Sandbox};

fn launch_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect()
}

fn verify(sandbox: &Sandbox, launch: &Path) -> Ran {
    Ran::of(sandbox.command().arg("verify").arg(launch).arg("--json"))
}

fn project(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

#[test]
fn every_regression_verifies() {
    let launches = launch_files(&project("tests/regressions"));
    assert!(!launches.is_empty());
    for launch in launches {
        let ran = verify(&Sandbox::new(), &launch);
        assert!(ran.status == 0 && ran.json()["bytes_compared"] != 0, "{}: {ran:?}", launch.display());
    }
}

#[test]
#[ignore = "needs LLVM"]
fn each_of_llvms_bugs_still_shows() {
    for launch in launch_files(&project("examples/llvm-bugs")) {
        verify(&Sandbox::new(), &launch).exits(1);
    }
}

#[test]
fn aligning_a_64_bit_buffer_address_on_gfx6_borrows_from_its_high_half() {
    let sandbox = Sandbox::with("k.s", "buffer_load_dword v1, v[2:3], s[0:3], 0 addr64 offset:5\ns_waitcnt vmcnt(0)\n");
    let ran = sandbox.run("run k.s --mcpu tahiti --set s[0:3]=u32[2]=7,9 --dump v1 --json").exits(0);
    assert_eq!(ran.json()["registers"]["v1"][0], 9);
}

#[test]
fn a_clean_run_sums_up_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("fuzz --cases 5 --mcpu fiji").exits(0).prints("5 cases in").prints("no failure").prints("1 processor");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn a_time_budget_alone_ends_the_run() {
    let report = Sandbox::new().run("fuzz --time 0.2 --json").exits(0).json();
    assert!(report["campaign"]["cases"].is_null() && report["seconds"].as_f64() >= Some(0.2));
}

#[test]
fn shards_merge_into_the_report_of_the_whole() {
    let sandbox = Sandbox::new();
    let campaign = |flags: &str| sandbox.run(&format!("fuzz --seed 7 --cases 11 --json {flags}")).exits(0);
    for index in 0..3 {
        sandbox.write(&format!("{index}.json"), campaign(&format!("--shard {index}/3")).stdout);
    }
    let (whole, merged) =
        (campaign("--threads 2").json(), sandbox.run("fuzz --json --merge 2.json 0.json 1.json").json());
    for key in ["cases", "failures", "bytes_compared", "reached", "campaign"] {
        assert_eq!(merged[key], whole[key], "{key}");
    }
    sandbox.run("fuzz --merge 0.json 1.json").refuses("shard 2/3 is missing");
    sandbox.run("fuzz --merge 0.json 1.json 1.json").refuses("repeats shard 1/3");
    sandbox.write("other.json", sandbox.run("fuzz --seed 8 --cases 0 --shard 2/3 --json").stdout);
    sandbox.run("fuzz --merge 0.json 1.json other.json").refuses("different campaigns");
    sandbox.run("fuzz --merge 0.json 1.json 2.json --junit 1.json").refuses("inputs are never written");
}

#[test]
fn unusable_calls_are_refused_before_the_run() {
    let sandbox = Sandbox::with("file", "{}");
    for (flags, cause) in [
        ("--shard 4/3", "a shard is I/N"),
        ("--shard 0/0", "a shard is I/N"),
        ("--time nan", "--time"),
        ("--mcpu gfx1030", "gfx1030"),
        ("--llc llc-22", "--against"),
        ("--against llc --llc ./none", "cannot run ./none"),
        ("--out file/below", "cannot create"),
        ("--junit none/report.xml", "cannot write"),
        ("--merge file", "cannot merge file"),
        ("--merge file --seed 1", "cannot be used with"),
    ] {
        sandbox.run(&format!("fuzz {flags}")).refuses(cause);
    }
}

#[cfg(unix)]
mod with_a_faulty_llc {
    use super::*;

    /// A folder in which `./llc` is this shell script.
    fn llc(script: &str) -> Sandbox {
        let sandbox = Sandbox::with("script", format!("#!/bin/sh\n{script}\n"));
        // A file that this process has had open for writing may be busy when it is run.
        sandbox.tool("install script llc");
        sandbox
    }

    const CRASHES: &str = "echo 'LLVM ERROR: Cannot select: 0x1234: <a & b>' >&2; exit 1";
    const CAMPAIGN: &str = "fuzz --against llc --llc ./llc --out found --json";

    #[test]
    fn crashes_are_grouped_saved_replayed_and_written_as_junit() {
        let sandbox = llc(CRASHES);
        let report = sandbox.run(&format!("{CAMPAIGN} --cases 4 --junit found/fuzz.xml")).exits(1).json();
        assert_eq!((&report["failures"], &report["groups"][0]["count"]), (&4.into(), &4.into()));
        assert_eq!(report["groups"][0]["odd_one_out"], "llc");
        let [launch] = &launch_files(&sandbox.path("found"))[..] else { panic!("{report}") };
        assert!(launch.ends_with("llc-compiler-error-0-0.toml"));
        assert_eq!(verify(&Sandbox::new(), launch).exits(1).json()["findings"][0]["kind"], "compiler-error");
        let xml = String::from_utf8(sandbox.read("found/fuzz.xml")).unwrap();
        assert!(xml.contains("failures=\"1\"") && xml.contains("&lt;a &amp; b&gt;"), "{xml}");
    }

    #[test]
    fn a_muted_failure_is_counted_but_neither_saved_nor_failed_on() {
        let sandbox = llc(CRASHES);
        sandbox.write("known", "# reported\r\nllc Cannot select\r\n");
        let report = sandbox.run(&format!("{CAMPAIGN} --cases 3 --mute-file known")).exits(0).json();
        assert_eq!((&report["failures"], &report["muted"]), (&0.into(), &3.into()));
        assert!(!sandbox.path("found").exists());
    }

    #[test]
    fn an_interrupt_keeps_what_was_found() {
        let sandbox = llc(&format!("[ -e first ] && mkdir second 2>&- && kill -INT $PPID; touch first; {CRASHES}"));
        let report = sandbox.run(&format!("{CAMPAIGN} --time 600 --threads 1")).exits(1).json();
        assert_eq!(report["interrupted"], true);
        assert_eq!(launch_files(&sandbox.path("found")).len(), 1);
    }

    fn is_caught_and_shrunk(edit: &str) -> Value {
        let sandbox = llc(&format!("sed '{edit}' | llc-22 \"$@\""));
        let flags = "--cases 2000 --fail-fast --threads 1 --mcpu kaveri";
        let group = sandbox.run(&format!("{CAMPAIGN} {flags}")).exits(1).json()["groups"][0].take();
        assert!(group["odd_one_out"] == "llc" && group["instructions"].as_u64() <= Some(30), "{group}");
        verify(&sandbox, Path::new(group["saved"].as_str().unwrap())).exits(1);
        group["signature"].clone()
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn an_altered_instruction_is_caught_and_shrunk() {
        assert!(is_caught_and_shrunk("s/= ashr /= lshr /").as_str().unwrap().contains("ashr"));
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn dropped_barriers_are_caught_and_shrunk() {
        assert!(is_caught_and_shrunk("/call void @llvm.amdgcn.s.barrier/d").as_str().unwrap().contains("s.barrier"));
    }
}
