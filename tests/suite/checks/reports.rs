use serde_json::{Value, json};

use crate::support::Sandbox;

fn race() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("examples race -o .").exits(0);
    sandbox
}

#[test]
fn a_finding_shows_both_accesses() {
    let report = race().run("check race.toml --json").exits(1).json();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
    let [write, read] = &finding["sites"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        (&finding["kind"], &write["role"], &read["role"]),
        (&json!("lds-race"), &json!("write"), &json!("read"))
    );
    assert_eq!((&write["variable"], &write["offset"]), (&read["variable"], &read["offset"]));
    let item = |site: &Value| 64 * site["wave"].as_u64().unwrap() + site["lane"].as_u64().unwrap();
    assert_eq!((4 * item(write), item(read)), (write["offset"].as_u64().unwrap(), 127 - item(write)));
    assert_eq!(read["source"]["file"], "race.cl");
}

#[test]
fn the_command_given_opens_the_debugger_at_the_instruction() {
    let sandbox = race();
    let report = sandbox.run("check race.ll --global 256 --mcpu fiji --arg u32[256]=iota --allow hazard --json").json();
    let (finding, binary) = (&report["findings"][0], env!("CARGO_BIN_EXE_gcnsim"));
    let command = finding["debug"].as_str().unwrap().replacen("gcnsim", binary, 1);
    sandbox.write("debug.sh", format!("echo 'print pc' | {command} --script -"));
    sandbox.tool("sh debug.sh").prints(&format!("pc = {:#x}", finding["pc"].as_u64().unwrap()));
}

#[test]
fn kinds_can_be_chosen_and_allowed() {
    let sandbox = race();
    sandbox.run("check race.toml --only hazard,global-race").exits(0);
    sandbox.run("check race.toml --allow lds-race").prints("lds-uninitialized").exits(1);
    sandbox.run("check race.toml --allow lds-race,lds-uninitialized").exits(0);
    sandbox.run("check race.toml --only lds-rcae").refuses("did you mean `lds-race`?");
    sandbox.run("check race.toml --only hazard --arg null").prints("memory-fault").exits(1);
}

#[test]
fn a_suppression_covers_only_what_it_names() {
    let sandbox = race();
    let launch = String::from_utf8(sandbox.read("race.toml")).unwrap();
    let line = sandbox.run("check race.toml --json").json()["findings"][0]["sites"][0]["source"]["line"].clone();
    for (keys, status) in
        [(format!("at = 'race.cl:{line}'"), 0), (format!("at = 'ace.cl:{line}'"), 1), ("variable = 'other'".into(), 1)]
    {
        sandbox.write("s.toml", format!("{launch}\n[[check.suppress]]\nkind = 'lds-race'\n{keys}"));
        assert_eq!(sandbox.run("check s.toml --json").exits(status).json()["findings_suppressed"], 1 - status);
    }
}

#[test]
fn sarif_points_at_both_lines() {
    let sandbox = race();
    let report = sandbox.run("check race.toml --json --sarif out.sarif").exits(1).json();
    let log: Value = serde_json::from_slice(&sandbox.read("out.sarif")).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!((&log["version"], &result["ruleId"]), (&json!("2.1.0"), &json!("lds-race")));
    for (index, key) in ["locations", "relatedLocations"].into_iter().enumerate() {
        let place = &result[key][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "race.cl");
        assert_eq!(place["region"]["startLine"], report["findings"][0]["sites"][index]["source"]["line"]);
    }
}

#[test]
fn findings_are_the_same_on_any_number_of_threads() {
    let findings = |threads| {
        race()
            .run(&format!("check race.ll --groups 40 --arg u32[10240] --only lds-race --json --threads {threads}"))
            .json()["findings"][0]
            .take()
    };
    let (mut one, mut several) = (findings(1), findings(3));
    (one["debug"], several["debug"]) = (Value::Null, Value::Null);
    assert_eq!(one, several);
}

#[test]
#[ignore = "needs LLVM"]
fn a_reduction_without_its_barrier_fits_a_screen_and_names_the_lines() {
    let source = include_str!("../../../benches/kernels/reduce.cl");
    let (before, after) = source.rsplit_once("barrier(CLK_LOCAL_MEM_FENCE);").unwrap();
    let ran = Sandbox::with("reduce.cl", format!("{before}{after}"))
        .run("check reduce.cl --global 1024 --arg u32[4] --arg u32[1024]=iota")
        .exits(1);
    assert!(ran.stdout.lines().count() <= 24, "{}", ran.stdout);
    assert_eq!(ran.stdout.lines().take(5).filter(|line| line.contains("reduce.cl:")).count(), 2, "{}", ran.stdout);
}
