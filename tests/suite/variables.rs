//! The source's variables in the debugger, in our code and LLVM's.

use crate::support::{Ran, Sandbox};

const SOURCE: &str = "\
typedef struct { int count; float pair[2]; } Pack;
constant short WEIGHTS[2] = {3, -4};
static int twice(int v) {
    int w = v * 2 * (int)get_num_groups(0);
    return w;
}
kernel void k(global float *out, global const double *in, int n) {
    local float tile[4][16];
    int lane = get_local_id(0) + 100, l = get_local_id(0);
    Pack p = { l, {1.5f, 2.5f} };
    float4 v = (float4)(l, 1, 2, 3);
    local float *row = tile[l / 16];
    row[l % 16] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += tile[i & 3][twice(l) & 15];
    out[l] = sum + p.pair[n & 1] + v.x + WEIGHTS[n & 1] + lane;
}
";

fn debug(flags: &str, script: &str) -> Ran {
    debug_source(SOURCE, flags, script)
}

fn debug_source(source: &str, flags: &str, script: &str) -> Ran {
    let sandbox = Sandbox::with("k.cl", source);
    sandbox.write("script", script.replace("; ", "\n"));
    sandbox.run(&format!("debug k.cl --arg f32[64] --arg f64[64]=iota --arg i32:3 --script script {flags}"))
}

#[test]
#[ignore = "needs LLVM"]
fn every_kind_of_value_is_shown_in_its_type() {
    for flags in
        ["-O0", "-O0 --compiler llvm", "-O0 --mcpu gfx942", "-O0 --compiler llvm --mcpu gfx942", "-O0 --mcpu gfx600"]
    {
        let script = "break k.cl:18; continue; lane 5; p lane; p ::lane; p p; p p.pair[1] * 2; p v; p v.y; p in[l + 1]; \
                      p *row; p tile[1][2]; p WEIGHTS; p/x l; p arg1[1]; p/f lds[tile + 4*2]; across l / 32; info args; info locals";
        let shown = debug(flags, script).exits(0).stdout;
        for line in [
            "lane = 0x5",
            "::lane = 105",
            "p = {count = 5, pair = {1.5, 2.5}}",
            "p.pair[1] * 2 = 5.0",
            "v = {5.0, 1.0, 2.0, 3.0}",
            "v.y = 1.0",
            "in[l + 1] = 6.0",
            "*row = 0.0",
            "tile[1][2] = 18.0",
            "WEIGHTS = {3, -4}",
            "l = 0x5",
            "arg1[1] = 0x3ff0000000000000",
            "lds[tile + 4*2] = 2.0",
            "lanes 32-63: l / 32 = 1",
            "n = 3",
            "sum = 78.0",
        ] {
            assert!(shown.lines().any(|own| own == line), "{flags}: no `{line}` in\n{shown}");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn conditions_watchpoints_and_backtraces_use_the_sources_names() {
    for flags in ["-O0", "-O0 --compiler llvm"] {
        let script = "break k.cl:17 if i == 2 && sum > 20.5; continue; p sum; delete; watch sum; continue; \
                      restart; delete; break k.cl:5; continue; backtrace";
        let ran = debug(flags, script).exits(0).prints("sum = 24.0").prints("it was 24.0, and is now 60.0");
        ran.prints("#0  twice (v=").prints("#1  k (...) at k.cl:17");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn optimised_code_keeps_lds_and_inlined_calls_and_admits_what_is_gone() {
    // The line must keep instructions of its own.
    let source = SOURCE.replace("v * 2 *", "1000 / (v + 1) +").replace("twice(l)", "twice(l ^ i)");
    for flags in ["--compiler gcnsim", "--compiler llvm"] {
        let script = "break k.cl:4; continue; backtrace; delete; until k.cl:18; p tile[3][15]; p v";
        let ran = debug_source(&source, flags, script).exits(0);
        ran.prints("at k.cl:4, inlined")
            .prints("(...) at k.cl:17")
            .prints("tile[3][15] = 63.0")
            .prints("v = <optimized out>");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn describing_variables_changes_no_instruction() {
    let sandbox = Sandbox::with("k.cl", SOURCE);
    for flags in ["-O0", "-O2", "-O2 --compiler llvm"] {
        let launch = format!("k.cl --arg f32[64] --arg f64[64] --arg i32:3 {flags}");
        let steps = sandbox.run(&format!("run {launch} --json")).json()["wave_instructions"].clone();
        sandbox.write("script", "end\nprint/d steps");
        sandbox.run(&format!("debug {launch} --script script")).prints(&format!("steps = {steps}\n"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn damaged_debug_information_loses_only_the_names() {
    let sandbox = Sandbox::with("k.cl", "kernel void k(global int *out) { int x = 7; *out = x; }");
    sandbox.tool("clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -g -O0 -c k.cl -o k.o").exits(0);
    let mut bytes = sandbox.read("k.o");
    // The unit's version and type, its address size, and the offset of its abbreviations.
    let header = bytes.windows(8).position(|it| it == [5, 0, 1, 8, 0, 0, 0, 0]).unwrap();
    bytes[header] = 99;
    sandbox.write("k.o", bytes);
    sandbox.write("script", "info locals\nend\nprint arg0[0]");
    sandbox.run("debug k.o --arg i32[1] --script script").exits(0).prints("is damaged").prints("arg0[0] = 0x7");
}

#[test]
fn a_mismatch_gives_the_command_that_shows_the_wrong_store() {
    let kernel = |factor| {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
               %id = call i32 @llvm.amdgcn.workitem.id.x()
               %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
               %value = mul i32 %id, {factor}
               store i32 %value, ptr addrspace(1) %at
               ret void
             }}
             declare i32 @llvm.amdgcn.workitem.id.x()"
        )
    };
    let sandbox = Sandbox::with("k.ll", kernel(3));
    sandbox.write("wrong.ll", kernel(5));
    sandbox.run("lower wrong.ll -o wrong.s").exits(0);
    let report = sandbox.run("verify k.ll --against wrong.s --arg u32[64] --json").exits(1).json();
    sandbox.write("script", "print lane");
    let command = format!("{} --script script", report["findings"][0]["debug"].as_str().unwrap());
    let words = shlex::split(&command).unwrap();
    Ran::of(sandbox.command().args(&words[1..])).exits(0).prints("global_store_dword").prints("lane = 0x1");
}
