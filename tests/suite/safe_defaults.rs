//! Under default settings nothing is lost, nothing runs that the user did not name, and no input is misread.

use std::fs::{self, OpenOptions};
use std::process::Command;

use crate::run::SCALE;
use crate::support::{Ran, Sandbox};

const LAUNCH: &str = "--global 4 --arg f32[4]=iota --arg f32:2";

fn scale() -> Sandbox {
    Sandbox::with("k.ll", SCALE)
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8_lossy(&sandbox.read(name)).into_owned()
}

/// Runs a line of the shell, in which `$GCNSIM` is the command.
#[cfg(unix)]
fn shell(sandbox: &Sandbox, line: &str) -> Ran {
    let mut shell = assert_cmd::Command::new("sh");
    Ran::of(shell.current_dir(sandbox.path("")).env("GCNSIM", env!("CARGO_BIN_EXE_gcnsim")).args(["-c", line]))
}

#[test]
#[cfg(unix)]
fn an_output_to_a_descriptor_is_written_where_that_stands() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("/dev/stdout", sandbox.path("link")).unwrap();
    for (output, descriptor) in
        [("/dev/stdout", 1), ("link", 1), ("log", 1), ("-", 1), ("/dev/stderr", 2), ("/dev/fd/5", 5)]
    {
        for redirection in [">>", ">"] {
            let check = format!("$GCNSIM check example:race --sarif {output}");
            let group = format!("{{ echo before >&{descriptor}; {check}; echo after >&{descriptor}; }}");
            shell(&sandbox, &format!("rm -f log; {group} {descriptor}{redirection} log")).exits(0);
            let log = text(&sandbox, "log");
            assert!(
                log.starts_with("before\n{") && log.contains("\"runs\"") && log.ends_with("\nafter\n"),
                "{output}: {log}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn a_pipe_is_fed_and_a_link_is_followed() {
    let sandbox = scale();
    let run = format!("$GCNSIM run k.ll {LAUNCH}").replace('[', "\\[");
    let saves = "--save 0=pipe --save 0=link --save 0=/dev/null --trace /dev/null";
    shell(
        &sandbox,
        &format!("mkfifo pipe; ln -s target link; cat pipe > fed & {run} {saves}; wait; test -p pipe -a -L link"),
    )
    .exits(0);
    assert_eq!(sandbox.read("fed").len(), 16);
    assert_eq!(sandbox.read("fed"), sandbox.read("target"));
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let sandbox = scale();
    for line in
        ["run k.ll --save 0=./out", "run k.ll --trace out", "check k.ll --sarif out", "profile k.ll --timeline out"]
    {
        sandbox.run(&format!("{line} {LAUNCH} --save 0=out")).refuses("another output goes to the same file");
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_run_that_faults_leaves_the_old_output() {
    let sandbox = scale();
    for command in [
        "run",
        "run --engine reference",
        "check",
        "check --allow memory-fault",
        "verify",
        "profile --timeline old.json",
    ] {
        sandbox.write("old.bin", "good");
        sandbox.write("old.json", "good");
        let ran = sandbox.run(&format!("{command} k.ll --global 5 --arg f32[4] --arg f32:2 --save 0=old.bin"));
        assert!(ran.stderr.contains("old.bin is not written"), "{command}: {ran:?}");
        assert_eq!([text(&sandbox, "old.bin"), text(&sandbox, "old.json")], ["good"; 2], "{command}");
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let sandbox = scale();
    sandbox.write("kept.bin", "good");
    let mut permissions = fs::metadata(sandbox.path("kept.bin")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("kept.bin"), permissions).unwrap();
    sandbox.run(&format!("run k.ll {LAUNCH} --save 0=kept.bin")).refuses("read-only");
}

#[test]
fn what_assembly_includes_is_an_input() {
    let sandbox = Sandbox::with("k.s", ".include \"first.inc\"\n.data\n.incbin \"table.bin\"");
    fs::create_dir(sandbox.path("lib")).unwrap();
    sandbox.write("lib/first.inc", "s_mov_b32 s4, N");
    sandbox.write("table.bin", [0; 4]);
    sandbox.run("run k.s -I lib --defsym N=-3 --dump s4").prints("0xfffffffd").exits(0);
    for line in ["asm k.s -o lib/first.inc", "run k.s --trace table.bin"] {
        sandbox.run(&format!("{line} -I lib --defsym N=1")).refuses("inputs are never written");
    }
}

#[test]
#[cfg(unix)]
fn the_file_behind_standard_input_is_an_input() {
    let sandbox = scale();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gcnsim"));
    let input = OpenOptions::new().read(true).open(sandbox.path("k.ll")).unwrap();
    let output =
        command.current_dir(sandbox.path("")).args(["lower", "-", "-o", "k.ll"]).stdin(input).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(text(&sandbox, "k.ll"), SCALE);
}

#[test]
#[ignore = "needs LLVM"]
fn what_the_preprocessor_includes_is_an_input() {
    let sandbox = Sandbox::with("k.cl", "#include \"outer.h\"\nkernel void k(global int *out) { *out = N; }");
    sandbox.write("k.S", "#include \"outer.h\"\ns_mov_b32 s4, N");
    sandbox.write("outer.h", "#include \"größe.h\"");
    sandbox.write("größe.h", "#define N 1");
    for line in ["run k.cl --arg i32[1] --save 0=größe.h", "lower k.cl -o outer.h", "asm k.S -o größe.h"] {
        sandbox.run(line).refuses("inputs are never written");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn what_source_embeds_is_an_input() {
    let source =
        "constant char table[] = {\n#embed \"a #$.bin\"\n};\nkernel void k(global char *out) { *out = *table; }";
    let sandbox = Sandbox::with("k.cl", source);
    sandbox.write("a #$.bin", "good");
    Ran::of(sandbox.command().args(["run", "k.cl", "--arg", "i8[1]", "--save", "0=a #$.bin"]))
        .refuses("inputs are never written");
}

fn launch_file(table: &str) -> String {
    format!("schema = 1\nprogram = 'k.ll'\n{table}\n[[dispatch]]\nglobal = [4]\nargs = ['f32[4]=iota', 'f32:2']")
}

#[test]
#[cfg(unix)]
fn a_launch_file_starts_no_program_of_its_own() {
    let sandbox = scale();
    shell(&sandbox, "printf '#!/bin/sh\\ntouch ran\\n' > llc; chmod +x llc").exits(0);
    for llc in ["./llc", "sh", "llc-22/../llc", sandbox.path("llc").to_str().unwrap()] {
        sandbox.write("k.toml", launch_file(&format!("[verify]\nllc = '{llc}'")));
        sandbox.run("verify k.toml").refuses("if you trust it, give --llc");
        sandbox.run("run k.toml").exits(0);
        assert!(!sandbox.path("ran").exists());
    }
    sandbox.run("verify k.toml --llc ./llc");
    assert!(sandbox.path("ran").exists());
}

#[test]
fn a_launch_file_gives_tools_only_harmless_flags() {
    let sandbox = scale();
    for flag in ["-load=plugin.so", "--load-pass-plugin=plugin.so", "@flags", "-info-output-file=k.ll"] {
        sandbox.write("k.toml", launch_file(&format!("[verify]\nllc_args = ['-O2', '{flag}']")));
        sandbox.run("verify k.toml").refuses("not known to be harmless");
    }
    sandbox.write("k.cl", "kernel void k() {}");
    for (key, cause) in [
        ("defines = ['@flags']", "cannot define"),
        ("optimization = 'bjC'", "not an optimisation level"),
        ("options = ['-fplugin=a.so']", "not one of OpenCL's build options"),
        ("path = './clang'", "unknown key"),
    ] {
        sandbox.write("k.toml", format!("schema = 1\nprogram = 'k.cl'\n[clang]\n{key}\n[[dispatch]]"));
        sandbox.run("run k.toml").refuses(cause);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_stored_launch_file_still_runs_an_llc_on_path() {
    let sandbox = scale();
    let found = shell(&sandbox, "command -v llc-22").stdout;
    for llc in ["llc-22", found.trim()] {
        sandbox.write("k.toml", launch_file(&format!("[verify]\nllc = '{llc}'\nllc_args = ['-O0', '-global-isel']")));
        sandbox.run("verify k.toml").prints("match").exits(0);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_source_file_s_name_is_no_file_of_options() {
    let sandbox = Sandbox::with("@k.cl", "kernel void k(global int *out) { *out = 1; }");
    sandbox.write("k.cl", "name -no-such-option");
    sandbox.run("run @k.cl --global 1 --arg i32[1]").exits(0);
}

#[test]
fn only_check_says_that_there_are_no_findings() {
    let sandbox = Sandbox::new();
    for command in ["run", "run --engine timed", "run --engine reference", "profile"] {
        assert!(!sandbox.run(&format!("{command} example:race")).exits(0).stdout.contains("no findings"), "{command}");
    }
    sandbox.run("check example:reduce").prints("no findings");
}

#[test]
fn numbers_in_another_format_are_not_taken_for_raw_bytes() {
    let sandbox = scale();
    for name in ["x.csv", "x.NPZ", "x.txt"] {
        sandbox.write(name, "1.0,2.0,3.0,4.0\n");
        sandbox.run(&format!("run k.ll --global 4 --arg file:{name} --arg f32:2")).refuses("a .npy file or raw bytes");
        sandbox.run(&format!("run k.ll {LAUNCH} --expect 0={name}")).refuses("a .npy file or raw bytes");
    }
    sandbox.run(&format!("run k.ll {LAUNCH} --save 0=y.csv")).refuses("a .npy file or raw bytes");
    sandbox.write("words.txt", "sixteen letters.");
    sandbox.run("run k.ll --global 4 --arg file:words.txt --arg f32:2 --save 0=y.npy").exits(0);
    sandbox.run(&format!("run k.ll {LAUNCH} --save 0=y.npy")).exits(0);
    sandbox.write("y.dat", sandbox.read("y.npy"));
    sandbox.run("run k.ll --global 4 --arg file:y.dat --arg f32:2 --print 0").prints("f32[4]").prints("8.0 12.0");
}

#[test]
fn thousands_are_not_taken_for_dimensions() {
    for flag in ["--global 1,024", "--groups 1,000,000", "--local 1,024", "--offset 4,096"] {
        scale().run(&format!("run k.ll {flag}")).refuses("not thousands");
    }
}

#[test]
fn a_value_is_held_to_the_type_of_its_parameter() {
    let sandbox = scale();
    sandbox.run("lower k.ll --emit obj -o k.o").exits(0);
    for program in ["k.ll", "k.o"] {
        sandbox
            .run(&format!("run {program} --global 4 --arg f32[4] --arg i32:2"))
            .refuses("takes f32, but the launch gives i32");
        sandbox.run(&format!("run {program} --global 4 --arg u8[16] --arg bytes:00000040")).exits(0);
    }
}

#[test]
fn a_global_offset_is_not_cut_to_32_bits() {
    let sandbox = scale();
    sandbox.run(&format!("run k.ll {LAUNCH} --offset 5000000000")).exits(0);
    sandbox.run(&format!("run k.ll {LAUNCH} --offset 5000000000 --mcpu gfx600")).refuses("exceeds limit 4294967295");
}

#[test]
#[ignore = "needs LLVM"]
fn arguments_that_are_not_described_are_neither_misplaced_nor_left_out() {
    let sandbox = Sandbox::with(
        "k.ll",
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %unused, [2 x i32] %pair) {
           %second = extractvalue [2 x i32] %pair, 1
           store i32 %second, ptr addrspace(1) %out
           ret void
         }",
    );
    sandbox.tool("llc-22 -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 -filetype=obj k.ll -o k.o");
    let run = |rest: &str| sandbox.run(&format!("run k.o --arg u32[1] --arg u32:1 --print 0 {rest}"));
    run("--arg u32:2,3").refuses("give its alignment");
    run("--arg u32@4:2,3").prints("0: 3").exits(0);
    run("").refuses("argument segment");
}

#[test]
#[ignore = "needs LLVM"]
fn a_mesa_header_settles_the_layout_only_where_one_fits_its_size() {
    let run = |ty: &str, attributes: &str, value: &str| {
        let kernel = format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, {ty} %value) {attributes} {{
               store {ty} %value, ptr addrspace(1) %out
               ret void
             }}"
        );
        let sandbox = Sandbox::with("k.ll", kernel);
        sandbox.tool("llc-22 -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx600 -filetype=obj k.ll -o k.o");
        sandbox.run(&format!("run k.o --global 1 --arg u32[8] --arg {value} --print 0"))
    };
    for attributes in ["", r#""amdgpu-no-implicitarg-ptr""#] {
        run("<4 x i32>", attributes, "u32:1,2,3,4").exits(0).prints("1 2 3 4");
        run("[4 x i32]", attributes, "u32:1,2,3,4").refuses("give its alignment");
    }
    // This and its hidden arguments take as much as a vector of eight without them.
    run("[2 x <4 x i32>]", "", "u32:1,2,3,4,5,6,7,8").refuses("give its alignment");
}
