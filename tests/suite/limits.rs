//! Input past a limit is refused by name, and large input within the limits runs, all under caps on memory and time.

use crate::support::{Ran, Sandbox};

/// 2 GiB of address space, and enough processor time for all but a hang.
const CAPS: &str = "ulimit -v 2097152 && ulimit -t 60 && exec \"$@\"";
const ENGINES: [&str; 2] = ["fast", "reference"];

fn capped(sandbox: &Sandbox, line: &str) -> Ran {
    let mut shell = assert_cmd::Command::new("sh");
    shell.current_dir(sandbox.path("")).args(["-c", CAPS, "sh", env!("CARGO_BIN_EXE_gcnsim")]);
    // Each thread reserves address space of its own.
    Ran::of(shell.args(line.split_whitespace()).args(["--threads", "2"]))
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| line(index, index + 1) + "\n").collect()
}

fn kernel(body: &str, rest: &str) -> Sandbox {
    let start = "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n%v0 = load i32, ptr addrspace(1) %out";
    Sandbox::with("k.ll", format!("{start}\n{body}\nret void\n}}\n{rest}"))
}

fn run(kernel: &Sandbox, engine: &str) -> Ran {
    capped(kernel, &format!("run k.ll --engine {engine} --local 1 --arg u32[1]=1 --save 0=out.bin"))
}

#[track_caller]
fn assert_gives(kernel: &Sandbox, expected: usize) {
    for engine in ENGINES {
        run(kernel, engine).exits(0);
        assert_eq!(kernel.words("out.bin"), [expected as u32], "{engine}");
    }
}

fn copy_of(ty: &str) -> String {
    format!("%x = load {ty}, ptr addrspace(1) %out\nstore volatile {ty} %x, ptr addrspace(1) %out")
}

#[test]
fn deep_ir_is_refused() {
    const DEEP: usize = 5000;
    let named = lines(DEEP, |this, next| format!("%t{this} = type {{ %t{next} }}"));
    let aliases = lines(DEEP, |this, next| format!("@a{this} = alias i8, ptr @a{next}"));
    for deep in [
        kernel(&copy_of(&format!("{}i8{}", "[1 x ".repeat(DEEP), "]".repeat(DEEP))), ""),
        kernel(&format!("store i32 {}1{}", "add (i32 ".repeat(DEEP), ", i32 1)".repeat(DEEP)), ""),
        kernel("", &named),
        kernel("%x = load i8, ptr @a0", &aliases),
    ] {
        run(&deep, "fast").refuses("nesting exceeds limit 64");
    }
}

#[test]
fn huge_values_and_variables_are_refused() {
    let doubling = lines(28, |this, next| format!("%t{next} = type {{ %t{this}, %t{this} }}"));
    let variable = "@g = addrspace(1) global [2000000000 x i8] zeroinitializer";
    let splats = lines(70, |_, _| "store <65536 x i8> splat (i8 1), ptr addrspace(1) %out".into());
    for (huge, cause) in [
        (kernel(&copy_of("[1000000000 x i32]"), ""), "members"),
        (kernel(&copy_of("[1000000000000 x {}]"), ""), "members"),
        (kernel(&copy_of("%t28"), &format!("%t0 = type {{}}\n{doubling}")), "members"),
        (kernel(&copy_of("<65537 x i8>"), ""), "from 1 to 65536"),
        (kernel(&copy_of("i8388608"), ""), "`i8388608`"),
        (kernel("store i8 1, ptr addrspace(1) @g", variable), "exceeds limit"),
    ] {
        for engine in ENGINES {
            run(&huge, engine).refuses(cause);
        }
    }
    run(&kernel(&splats, ""), "fast").refuses("all splats exceeds limit");
    let stores = lines(300, |_, _| "store volatile <4096 x i8> zeroinitializer, ptr addrspace(1) %out".into());
    run(&kernel(&stores, ""), "fast").refuses("more than 1048576 members in all");
    let alloca = "%a = alloca [1000000000 x i32], addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %a";
    run(&kernel(alloca, ""), "fast").refuses("private memory of `k` exceeds limit");
}

#[test]
fn long_chains_of_operands_blocks_and_calls_run() {
    const LONG: usize = 3000;
    let store = format!("store i32 %v{LONG}, ptr addrspace(1) %out");
    let sums = lines(LONG, |this, next| format!("%v{next} = add i32 %v{this}, %v0"));
    assert_gives(&kernel(&(sums + &store), ""), LONG + 1);

    let blocks = lines(LONG, |this, next| format!("br label %b{next}\nb{next}:\n%v{next} = add i32 %v{this}, 2"));
    assert_gives(&kernel(&(blocks + &store), ""), 2 * LONG + 1);

    const CALLS: usize = 500;
    let functions = lines(CALLS, |this, next| {
        format!("define i32 @f{this}(i32 %x) {{\n%y = add i32 %x, 3\n%z = call i32 @f{next}(i32 %y)\nret i32 %z\n}}")
    });
    let last = format!("define i32 @f{CALLS}(i32 %x) {{ ret i32 %x }}");
    let call = "%r = call i32 @f0(i32 %v0)\nstore i32 %r, ptr addrspace(1) %out";
    assert_gives(&kernel(call, &(functions + &last)), 3 * CALLS + 1);
}

#[test]
fn endless_recursion_is_a_finding() {
    let endless = "define void @f() {\ncall void @f()\nstore volatile i32 1, ptr addrspace(1) null\nret void\n}";
    for engine in ENGINES {
        run(&kernel("call void @f()", endless), engine).exits(1).prints("1 finding");
    }
}

#[test]
fn assembly_past_a_limit_is_refused() {
    // Lines count as they are expanded, so those after `.exitm` reach the limit without being assembled.
    let leaf = format!(".macro m0\n.exitm\n{}.endm\n", "s_nop 0\n".repeat(1000));
    let doubling = lines(60, |this, next| format!(".macro m{next}\nm{this}\nm{this}\n.endm"));
    for (text, cause) in [
        (format!("{leaf}{doubling}m60"), "expanded lines exceeds limit"),
        (".rept 1000000000000\ns_nop 0\n.endr".into(), "expanded lines exceeds limit"),
        (format!(".macro m a\nm {}\n.endm\nm {}", "\\a".repeat(10_000), "x".repeat(10_000)), "expanded text exceeds"),
        (".macro m\nm\n.endm\nm".into(), "nesting of macros"),
        (".include \"k.s\"".into(), "nesting of macros"),
        (format!("s_mov_b32 s0, {}", "(".repeat(20_000)), "depth exceeds limit"),
        (format!(".amdgpu_metadata\n{}\n.end_amdgpu_metadata", "- ".repeat(20_000)), "nesting exceeds limit"),
        (".space 1 << 40".into(), "all sections exceeds limit"),
        (".space 9 << 20".into(), "code exceeds limit 8 MiB"),
        ("v_mov_b32 v256, 0".into(), "v256"),
    ] {
        capped(&Sandbox::with("k.s", text), "run k.s").refuses(cause);
    }
}

#[test]
fn launches_past_a_limit_are_refused() {
    let sandbox = kernel("", "");
    sandbox.write("header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff");
    let shape = b"{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}";
    sandbox.write("shape.npy", [b"\x93NUMPY\x01\x00", &[shape.len() as u8, 0][..], shape].concat());
    sandbox.write("deep.toml", format!("a = {}", "[".repeat(20_000)));
    for (name, bytes) in [("large.ll", 1 << 40), ("large.bin", 9 << 20), ("large.toml", 9 << 20)] {
        std::fs::File::create(sandbox.path(name)).unwrap().set_len(bytes).unwrap();
    }
    for (line, cause) in [
        ("run large.ll", "exceeds limit 64 MiB"),
        ("run large.bin --mcpu gfx900", "code exceeds limit 8 MiB"),
        ("run large.toml", "exceeds limit 8 MiB"),
        ("run deep.toml", "recursion"),
        ("run k.ll --arg u32[1099511627776]", "exceeds limit"),
        ("run k.ll --arg u32[1073741824]", "no memory"),
        ("verify k.ll --arg u32[268435456]", "no memory"),
        ("run k.ll --arg file:header.npy", "its header exceeds limit"),
        ("run k.ll --arg file:shape.npy", "but 0 follow"),
        ("run k.ll --arg u32[1] --local 1025", "exceeds limit 1024"),
        ("run k.ll --arg u32[1] --groups 65536,65536,65536", "exceeds limit"),
        ("run k.ll --arg u32[1] --dynamic-lds 4294967295", "exceeds limit"),
    ] {
        capped(&sandbox, line).refuses(cause);
    }
}

#[test]
fn a_comment_ends_at_any_line_ending() {
    for ending in ["\r", "\r\n", "\n"] {
        let sandbox = kernel("; a comment\nstore i32 7, ptr addrspace(1) %out", "");
        sandbox.write("k.ll", String::from_utf8(sandbox.read("k.ll")).unwrap().replace('\n', ending));
        assert_gives(&sandbox, 7);

        sandbox.write("k.s", "\u{feff}; a comment\n.include \"more.s\"\ns_add_u32 s0, s0, 1".replace('\n', ending));
        sandbox.write("more.s", "// another\ns_mov_b32 s0, 6".replace('\n', ending));
        assert_eq!(sandbox.run("run k.s --dump s0 --json").exits(0).json()["registers"]["s0"], 7);
    }
}
