//! Campaigns, and the failures that earlier ones found.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Ran, Sandbox, project};

fn launch_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect()
}

fn verify(sandbox: &Sandbox, launch: &Path) -> Ran {
    Ran::of(sandbox.command().arg("verify").arg(launch).arg("--json"))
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
fn a_campaign_of_no_cases_is_no_pass_but_a_shard_may_be_empty() {
    let sandbox = Sandbox::new();
    for flags in ["--cases 0", "--time 0"] {
        assert!(sandbox.run(&format!("fuzz {flags}")).exits(2).stderr.contains("compared nothing"));
    }
    for index in 1..=2 {
        let shard = sandbox.run(&format!("fuzz --cases 0 --shard {index}/2 --json")).exits(0);
        sandbox.write(&format!("{index}.json"), shard.stdout);
    }
    sandbox.run("fuzz --merge 1.json 2.json --junit fuzz.xml").exits(2);
    assert!(String::from_utf8(sandbox.read("fuzz.xml")).unwrap().contains("errors=\"1\""));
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

/// Shard 1/2 of `fuzz --cases 4`, as release 0.1.0 wrote it.
fn released_report() -> Value {
    serde_json::from_str(include_str!("../programs/released-shard.json")).unwrap()
}

#[test]
fn stored_reports_merge_but_an_interrupted_one_makes_no_pass() {
    let sandbox = Sandbox::with("1.json", released_report().to_string());
    let merge_with_second = |cases: u64, interrupted: bool| {
        let mut second = released_report();
        second["shards"][0] = "2/2".into();
        second["cases"] = cases.into();
        second["interrupted"] = interrupted.into();
        sandbox.write("2.json", second.to_string());
        sandbox.run("fuzz --merge 1.json 2.json --json --junit fuzz.xml")
    };
    assert_eq!(merge_with_second(2, false).exits(0).json()["cases"], 4);
    // The signal came after the last case.
    merge_with_second(2, true).exits(0);

    let cut_short = merge_with_second(1, true).exits(2);
    assert!(cut_short.stderr.contains("interrupted: 2.json"), "{cut_short:?}");
    assert_eq!(cut_short.json()["cases"], 3);
    assert!(String::from_utf8(sandbox.read("fuzz.xml")).unwrap().contains("<error message=\"interrupted\">"));
    sandbox.write("merged.json", cut_short.stdout);
    sandbox.run("fuzz --merge merged.json").exits(2);
}

#[test]
fn a_fault_of_the_simulator_comes_with_the_command_that_runs_its_case_alone() {
    let sandbox = Sandbox::new();
    let flags = "--seed 3 --mcpu fiji --without half --json";
    let mut report = sandbox.run(&format!("fuzz {flags} --cases 1")).exits(0).json();
    report["groups"] = serde_json::json!([{
        "signature": "replay mismatch", "odd_one_out": "replay", "kind": "mismatch", "muted": false, "count": 1,
        "cases": [2], "message": "", "mcpu": "gfx803", "instructions": 1, "saved": "case.toml",
    }]);
    sandbox.write("report.json", report.to_string());
    let summary = sandbox.run("fuzz --merge report.json").stdout;
    let command = summary.lines().find_map(|line| line.trim().strip_prefix("gcnsim ")).unwrap();
    let alone = sandbox.run(&format!("{command} --json")).exits(0).json();
    let third = sandbox.run(&format!("fuzz {flags} --cases 4 --shard 2/4")).exits(0).json();
    assert_eq!(alone["cases"], 1);
    assert_eq!(alone["reached"], third["reached"]);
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
    use crate::support::llc;

    const CRASHES: &str = "echo 'LLVM ERROR: Cannot select: 0x1234: <a & b>' >&2; exit 1";
    const CAMPAIGN: &str = "fuzz --against llc --llc ./llc --out found --json";

    /// Runs the command that the summary gives for the first group.
    fn shown_again(sandbox: &Sandbox, report: &Value) -> Value {
        sandbox.write("report.json", report.to_string());
        let summary = sandbox.run("fuzz --merge report.json").stdout;
        let command = summary.lines().find_map(|line| line.trim().strip_prefix("gcnsim ")).unwrap();
        sandbox.run(&format!("{command} --json")).exits(1).json()
    }

    #[test]
    fn crashes_are_grouped_saved_replayed_and_written_as_junit() {
        let sandbox = llc(CRASHES);
        let report = sandbox.run(&format!("{CAMPAIGN} --cases 4 --junit found/fuzz.xml")).exits(1).json();
        assert_eq!((&report["failures"], &report["groups"][0]["count"]), (&4.into(), &4.into()));
        assert_eq!(report["groups"][0]["odd_one_out"], "llc");
        let [launch] = &launch_files(&sandbox.path("found"))[..] else { panic!("{report}") };
        assert!(launch.ends_with("llc-compiler-error-0-0.toml"));
        assert_eq!(shown_again(&sandbox, &report)["findings"][0]["kind"], "compiler-error");
        let xml = String::from_utf8(sandbox.read("found/fuzz.xml")).unwrap();
        assert!(xml.contains("failures=\"1\"") && xml.contains("&lt;a &amp; b&gt;"), "{xml}");
    }

    #[test]
    fn a_saved_failure_replaces_no_file() {
        let sandbox = llc(CRASHES);
        let saved = || sandbox.run(&format!("{CAMPAIGN} --cases 1")).exits(1).json()["groups"][0]["saved"].take();
        assert_eq!([saved(), saved()], ["found/llc-compiler-error-0-0.toml"; 2]);
        sandbox.write("found/llc-compiler-error-0-0.ll", "; reduced by hand");
        assert_eq!(saved(), "found/llc-compiler-error-0-0-2.toml");
        assert_eq!(sandbox.read("found/llc-compiler-error-0-0.ll"), b"; reduced by hand");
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
        // Judging the first case takes at most two calls, beside those for its batch.
        let count = "touch calls; grep -q '[.]case[0-9]' || echo >> calls";
        let sandbox = llc(&format!("{count}; [ $(wc -l < calls) -eq 3 ] && kill -INT $PPID; {CRASHES}"));
        let report = sandbox.run(&format!("{CAMPAIGN} --time 600 --threads 1")).exits(1).json();
        assert_eq!(report["interrupted"], true);
        assert_eq!(launch_files(&sandbox.path("found")).len(), 1);
    }

    #[test]
    fn an_interrupted_run_is_no_pass_and_an_llc_that_the_signal_ends_is_not_blamed() {
        let sandbox = llc("(mkdir once && sleep 0.2 && kill -TERM $PPID) >/dev/null 2>&1 & kill -TERM $$");
        let report = sandbox.run(&format!("{CAMPAIGN} --cases 5 --threads 1")).exits(2).json();
        assert!(report["interrupted"] == true && report["failures"] == 0, "{report}");
    }

    fn is_caught_and_shrunk(edit: &str) -> Value {
        let sandbox = llc(&format!("sed '{edit}' | llc-22 \"$@\""));
        let flags = "--cases 2000 --fail-fast --threads 1 --mcpu kaveri";
        let report = sandbox.run(&format!("{CAMPAIGN} {flags}")).exits(1).json();
        let group = &report["groups"][0];
        assert!(group["odd_one_out"] == "llc" && group["instructions"].as_u64() <= Some(30), "{group}");
        shown_again(&sandbox, &report);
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
