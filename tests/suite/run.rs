//! `gcnsim run`, `info` and `lower`: launches, results and the answers to mistakes.

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

/// `data[i] *= factor`.
pub const SCALE: &str = "\
define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr float, ptr addrspace(1) %data, i32 %id
  %old = load float, ptr addrspace(1) %slot
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %slot
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
";

const LAUNCH: &str = "--global 4 --arg f32[4]=iota --arg f32:1.5";

fn scale() -> Sandbox {
    Sandbox::with("k.ll", SCALE)
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn every_form_of_a_program_gives_the_same_result() {
    let sandbox = scale();
    for step in [
        "lower k.ll -o k.s",
        "lower k.ll --emit obj -o k.o",
        "lower k.ll --emit ir -o laid.ll",
        "asm k.s -o k.co",
        "disasm k.o -o listed.s",
    ] {
        sandbox.run(step).exits(0);
    }
    for input in ["k.ll", "k.ll --engine timed", "k.ll --engine reference", "k.s", "k.o", "laid.ll", "k.co", "listed.s"]
    {
        let report = sandbox.run(&format!("run {input} {LAUNCH} --print 0 --json")).exits(0).json();
        assert_eq!(report["buffers"]["0"], json!([0.0, 1.5, 3.0, 4.5]), "{input}");
    }
    for input in ["k.ll", "k.s", "k.o"] {
        let line = format!("run - {LAUNCH} --print 0");
        Ran::of(sandbox.command().args(line.split(' ')).write_stdin(sandbox.read(input))).prints("3.0 4.5").exits(0);
    }
}

#[test]
fn dispatches_share_named_buffers() {
    let sandbox = Sandbox::new();
    sandbox.run("run example:scan --save data=out.bin").exits(0);
    assert_eq!(sandbox.words("out.bin"), Vec::from_iter((0..1024).map(|last| last * (last + 1) / 2)));
    sandbox.run("run example:scan --global 64").refuses("2 dispatches");
    sandbox.run("run example:scan --print totls").refuses("did you mean `totals`?");
}

#[test]
fn paths_in_a_launch_file_start_at_its_folder_and_flags_override_it() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("sub")).unwrap();
    sandbox.write("sub/k.ll", SCALE);
    sandbox.write("sub/in.bin", floats(&[1.0, 2.0]));
    sandbox.write("sub/k.toml", "schema = 1\nprogram = 'k.ll'\n[buffers]\nx = 'file:in.bin'\n[[dispatch]]\nglobal = [2]\nargs = ['@x', 'f32:3']");
    sandbox.run("run sub/k.toml --global 1 --save x=out.bin").exits(0);
    assert_eq!((sandbox.read("out.bin"), sandbox.read("sub/in.bin")), (floats(&[3.0, 2.0]), floats(&[1.0, 2.0])));
    for input in ["sub/in.bin", "sub/k.ll", "sub/k.toml"] {
        sandbox.run(&format!("run sub/k.toml --save x={input}")).refuses("inputs are never written");
    }
}

#[test]
fn expectations_are_exact_unless_given_ulp() {
    let sandbox = scale();
    sandbox.write("want.bin", floats(&[0.0, 1.5, 3.0f32.next_up(), 4.5]));
    sandbox
        .run(&format!("run k.ll {LAUNCH} --expect 0=want.bin"))
        .prints("index 2: the run gives 3.0 (0x40400000)")
        .exits(1);
    sandbox.run(&format!("run k.ll {LAUNCH} --expect 0=want.bin --ulp 1")).exits(0);
    sandbox.run(&format!("run k.ll {LAUNCH} --expect 1=want.bin")).refuses("argument 1 is not a buffer");
}

#[test]
fn a_wrong_argument_list_gets_a_command_that_works() {
    let sandbox = scale();
    for wrong in
        ["", "--arg f32[4]", "--arg f32:1 --arg f32:1", "--arg f32[4] --arg f64:1", "--arg f32[4] --arg f32[4]"]
    {
        let ran = sandbox.run(&format!("run k.ll {wrong}")).refuses("the kernel is scale(");
        let advice = ran.stderr.split_once("this would work: gcnsim ").unwrap().1;
        sandbox.run(&advice.replace('\'', "")).exits(0);
    }
}

#[test]
fn the_starter_launch_file_runs() {
    let sandbox = scale();
    sandbox.write("k.toml", sandbox.run("info k.ll --starter").exits(0).stdout);
    sandbox.run("verify k.toml --print data").prints("match").exits(0);
    let kernel = &sandbox.run("info example:reduce --json").exits(0).json()["kernels"][0];
    assert_eq!(
        (&kernel["name"], &kernel["lds_bytes"], &kernel["occupancy"]),
        (&json!("reduce"), &json!(1024), &json!(10))
    );
}

#[test]
fn a_kernel_of_the_runtime_gets_a_starter_if_it_is_asked_for() {
    let sandbox = Sandbox::with("k.ll", "define amdgpu_kernel void @amdgcn.device.init() { ret void }");
    sandbox.run("info k.ll --kernel amdgcn.device.init --starter").exits(0).prints("amdgcn.device.init");
}

#[test]
fn mistakes_are_named() {
    let sandbox = scale();
    sandbox.write("bad.ll", SCALE.replace("fmul", "fmull"));
    sandbox.write("words.bin", [0; 4]);
    for (line, cause) in [
        ("run k.ll --kernel scael", "did you mean `scale`?"),
        ("run k.ll --mcpu fijii", "fiji"),
        ("run k.ll --mcpu gfx1100", "gfx1100"),
        ("run bad.ll", "bad.ll:5:"),
        ("run missing.ll", "cannot read missing.ll"),
        ("run words.bin", "--mcpu"),
        ("verify words.bin --mcpu fiji", "needs LLVM IR"),
        ("run k.ll --global 0", "zero"),
        ("run k.ll --local 2048", "exceeds limit 1024"),
        ("run k.ll --arg f32[99999999999999] --arg f32:1", "exceeds limit"),
        ("run k.ll --global 4294967295,4294967295 --local 1", "exceeds limit"),
        ("run example:reduce --save 0=nowhere/out.bin", "cannot write nowhere/out.bin"),
    ] {
        sandbox.run(line).refuses(cause);
    }
}

#[test]
fn a_trace_has_a_line_for_each_instruction_with_what_it_wrote() {
    let sandbox = Sandbox::with("k.s", "v_add_u32 v1, s4, v0\nds_write_b8 v0, v1\n");
    sandbox.run("run k.s --set s4=u32:5 --dynamic-lds 64 --trace t.jsonl").exits(0);
    let lines: Vec<Value> =
        serde_json::Deserializer::from_slice(&sandbox.read("t.jsonl")).into_iter().map(Result::unwrap).collect();
    assert_eq!((lines.len(), &lines[0]["writes"]["v1"][2], &lines[1]["pc"]), (2, &json!(7), &json!(4)));
    assert_eq!(lines[1]["stores"][3], json!({"space": "lds", "kind": "write", "lane": 3, "address": 3, "data": "08"}));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gcnsim"));
    let output = command.args(["run", "example:reduce", "--print", "input"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn colour_follows_the_conventions() {
    let is_coloured = |variables: &[(&str, &str)]| {
        Ran::of(Sandbox::new().command().args(["verify", "example:reduce"]).envs(variables.iter().copied()))
            .stdout
            .contains('\u{1b}')
    };
    assert!(!is_coloured(&[]) && is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let sandbox = scale();
    let assembly = sandbox.run("lower k.ll").stdout;
    let launch = "schema = 1\nprogram = 'k.ll'\n";
    for (extension, comment, text) in [("ll", ";", SCALE), ("s", ";", &assembly), ("toml", "#", launch)] {
        let name = format!("größe-ü.{extension}");
        sandbox.write(
            &name,
            format!(
                "\u{feff}{comment} \"größe\" 漢字\n{}",
                text.replace("  %", "\t%").replace(", v", ",\tv").replace(" = ", "\t=\t")
            )
            .replace('\n', " \r\n")
            .trim_end(),
        );
        sandbox.run(&format!("run {name} {LAUNCH} --print 0")).prints("3.0 4.5").exits(0);
    }
}
