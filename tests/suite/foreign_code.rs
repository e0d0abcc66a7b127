//! Another compiler's code is launched as that compiler meant it, and what `llc` cannot do is no verdict on it.

use crate::support::{Ran, Sandbox};

const TRIPLES: [&str; 3] = ["amdgcn--", "amdgcn-mesa-mesa3d", "amdgcn--amdpal"];
const STORE: &str =
    "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n store i32 1, ptr addrspace(1) %out\n ret void\n}\n";

fn against_llc(ir: &str, flags: &str) -> Ran {
    Sandbox::with("k.ll", ir).run(&format!("verify k.ll --kernel k --against llc --json {flags}"))
}

#[track_caller]
fn matches(ir: &str, flags: &str) {
    let ran = against_llc(ir, flags);
    assert!(ran.status == 0 && ran.json()["verdict"] == "match", "{flags}\n{ir}\n{}{}", ran.stdout, ran.stderr);
}

/// An entry point that stores each of these arguments, 32 bytes apart, and the launch that gives them values.
fn storing(convention: &str, parameters: &[(&str, &str)]) -> (String, String) {
    let pointer = if convention == "amdgpu_kernel" { "ptr addrspace(1)" } else { "ptr addrspace(1) inreg" };
    let mut signature = format!("{pointer} %out");
    let mut body = String::new();
    let mut flags = String::from("--local 1 --arg u8[512]");
    for (index, (parameter, value)) in parameters.iter().enumerate() {
        signature += &format!(", {parameter} %a{index}");
        flags += &format!(" --arg {}", value.trim_start_matches("unused "));
        if !value.starts_with("unused") {
            let ty = parameter.trim_end_matches(" inreg").trim_end_matches(" signext");
            body += &format!(" %p{index} = getelementptr [32 x i8], ptr addrspace(1) %out, i32 {index}\n");
            body += &format!(" store {ty} %a{index}, ptr addrspace(1) %p{index}\n");
        }
    }
    (format!("define {convention} void @k({signature}) #0 {{\n{body} ret void\n}}\n"), flags)
}

const MIXED: [(&str, &str); 8] = [
    ("i8 signext", "i8:-3"),
    ("[2 x i32]", "u32:1,2"),
    ("half", "f16:1.5"),
    ("<3 x i16>", "u16:3,4,5"),
    ("{ i8, i64 }", "u64:6,7"),
    ("<2 x half>", "f16:2,3"),
    ("<4 x i8>", "u8:8,9,10,11"),
    ("double", "f64:0.1"),
];

#[test]
#[ignore = "needs LLVM"]
fn a_kernels_arguments_lie_where_its_signature_says() {
    let (ir, flags) = storing("amdgpu_kernel", &MIXED);
    let declining = [r#""amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id""#, r#""amdgpu-no-dispatch-ptr""#, "nounwind"];
    for triple in TRIPLES {
        for attributes in declining {
            matches(&format!("{ir}attributes #0 = {{ {attributes} }}"), &format!("{flags} --mtriple {triple}"));
        }
    }
    let sandbox = Sandbox::with("k.ll", format!("{ir}attributes #0 = {{ nounwind }}"));
    sandbox.tool("llc-22 k.ll -mtriple=amdgcn-- -mcpu=fiji -filetype=obj -o k.o");
    sandbox.run(&format!("verify k.ll --against k.o {flags}")).exits(0);
}

#[test]
#[ignore = "needs LLVM"]
fn a_shaders_arguments_lie_where_llvm_splits_them() {
    let uniform = MIXED.map(|(parameter, _)| format!("{parameter} inreg"));
    let uniform: Vec<_> =
        uniform.iter().zip(MIXED).map(|(parameter, (_, value))| (parameter.as_str(), value)).collect();
    for parameters in [&MIXED[..], &uniform] {
        let (ir, flags) = storing("amdgpu_vs", parameters);
        let ir = ir + "attributes #0 = { nounwind }";
        for triple in TRIPLES {
            for options in ["--mcpu gfx600", "--mcpu gfx700 --llc-arg=-global-isel", "--mcpu gfx900"] {
                matches(&ir, &format!("{flags} --mtriple {triple} {options}"));
            }
        }
    }
    let lanes = "define amdgpu_cs void @k(ptr addrspace(1) inreg %out, <2 x i8> %bytes, i32 %lane) {
          %slot = getelementptr i16, ptr addrspace(1) %out, i32 %lane
          store <2 x i8> %bytes, ptr addrspace(1) %slot
          ret void
        }";
    matches(lanes, "--local 320 --arg u16[320] --arg lane --arg lane");
}

#[test]
#[ignore = "needs LLVM"]
fn a_pixel_shaders_unused_inputs_have_no_registers() {
    let used = ("float", "f32:1");
    let unused = ("float", "unused f32:2");
    let pair = ("<2 x float>", "f32:3,4");
    let late = [vec![unused; 8], vec![used]].concat();
    let first_and_late = [vec![used], late.clone()].concat();
    for parameters in [&[unused, used, unused, pair][..], &late, &first_and_late] {
        let (ir, flags) = storing("amdgpu_ps", parameters);
        for attribute in ["nounwind", r#""InitialPSInputAddr"="0x21""#] {
            for triple in TRIPLES {
                matches(&format!("{ir}attributes #0 = {{ {attribute} }}"), &format!("{flags} --mtriple {triple}"));
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_shader_finds_its_private_memory_or_is_refused() {
    let ir = |convention: &str| {
        format!(
            "define {convention} void @k(i32 inreg %first, ptr addrspace(1) inreg %out) {{
               %slot = alloca i32, addrspace(5)
               %flat = addrspacecast ptr addrspace(5) %slot to ptr
               store volatile i32 7, ptr %flat
               %x = load volatile i32, ptr addrspace(5) %slot
               store i32 %x, ptr addrspace(1) %out
               ret void
             }}"
        )
    };
    for convention in ["amdgpu_cs", "amdgpu_ps", "amdgpu_gs"] {
        for triple in TRIPLES {
            matches(&ir(convention), &format!("--local 1 --arg u32:0 --arg u32[1] --mtriple {triple}"));
        }
    }
    against_llc(&ir("amdgpu_ps"), "--local 1 --arg u32:4000 --arg u32[1] --mtriple amdgcn--amdpal")
        .refuses("private memory through s0");
}

#[test]
#[ignore = "needs LLVM"]
fn a_launch_may_use_the_rest_of_the_last_granule_of_lds() {
    let ir = "@big = internal addrspace(3) global [32700 x i8] poison, align 4
        @rest = external addrspace(3) global [0 x i32], align 4
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {
          %last = getelementptr i8, ptr addrspace(3) @big, i32 32696
          %end = getelementptr i32, ptr addrspace(3) @rest, i32 16
          store volatile i32 1, ptr addrspace(3) %last
          store volatile i32 2, ptr addrspace(3) @rest
          store volatile i32 3, ptr addrspace(3) %end
          %x = load volatile i32, ptr addrspace(3) %last
          store i32 %x, ptr addrspace(1) %out
          ret void
        }";
    for triple in TRIPLES {
        matches(ir, &format!("--mcpu gfx601 --mtriple {triple} --local 1 --dynamic-lds 68 --arg u32[1]"));
    }
}

#[test]
#[ignore = "needs LLVM"]
fn mcpu_beats_what_the_text_names() {
    let attributes = r#""target-cpu"="gfx90a" "target-features"="+gfx9-insts,+16-bit-insts,+flat-global-insts" {"#;
    for triple in ["amdgcn-amd-amdhsa", "amdgpu9.0a-amd-amdhsa"] {
        let ir = format!("target triple = \"{triple}\"\n{}", STORE.replace('{', attributes));
        matches(&ir, "--mcpu gfx700 --local 1 --arg u32[1]");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_neighbour_stops_nothing() {
    let kernel =
        |body: &str| format!("define amdgpu_kernel void @other(ptr addrspace(1) %p) {{\n{body}\nret void\n}}\n");
    let crash = "%x = load i127, ptr addrspace(1) %p\n %y = call i127 @llvm.fshl.i127(i127 %x, i127 1, i127 %x)
        store i127 %y, ptr addrspace(1) %p";
    for neighbour in [
        kernel(crash),
        kernel("call void @elsewhere()") + "declare void @elsewhere()",
        kernel("store i32 2, ptr addrspace(3) @filled") + "@filled = addrspace(3) global i32 1",
    ] {
        for triple in ["amdgcn-amd-amdhsa", "amdgcn--amdpal"] {
            matches(&format!("{STORE}{neighbour}"), &format!("--local 1 --arg u32[1] --mtriple {triple}"));
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn only_an_undefined_symbol_in_reach_stops_a_code_object() {
    let ir = "declare void @elsewhere()
        @table = internal addrspace(4) constant ptr @calls
        define internal void @calls() noinline {\n call void @elsewhere()\n ret void\n}
        define internal void @harmless() noinline {\n fence seq_cst\n ret void\n}
        define amdgpu_kernel void @plain() {\n call void @harmless()\n ret void\n}
        define amdgpu_kernel void @direct() {\n call void @calls()\n ret void\n}
        define amdgpu_kernel void @indirect() {
          %callee = load volatile ptr, ptr addrspace(4) @table
          call void %callee()
          ret void
        }";
    let sandbox = Sandbox::with("k.ll", ir);
    sandbox.tool("llc-22 k.ll -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj -o k.o");
    sandbox.tool("ld.lld-22 -shared k.o -o k.hsaco");
    for object in ["k.o", "k.hsaco"] {
        sandbox.run(&format!("run {object} --local 1 --kernel plain")).exits(0);
        for kernel in ["direct", "indirect"] {
            sandbox.run(&format!("run {object} --local 1 --kernel {kernel}")).refuses("undefined symbol `elsewhere`");
        }
    }
}

#[test]
#[ignore = "needs LLVM"]
fn what_llc_refuses_is_no_verdict() {
    let with = |text: &str| STORE.replace(" store i32 1,", &format!("{text}\n store i32 %x,"));
    let launch = "--local 1 --arg u32[1]";
    let dot = with("%x = call i32 @llvm.amdgcn.udot4(i32 1, i32 2, i32 3, i1 false)");
    let sine = with(
        "%d = load double, ptr addrspace(1) %out\n %s = call double @llvm.exp.f64(double %d)
        %x = fptosi double %s to i32",
    );
    assert_eq!(against_llc(&dot, &format!("{launch} --mcpu gfx803")).status, 2);
    against_llc(&sine, "--local 1 --arg f64[1]").refuses("does not support this IR");
    for flag in ["-O7", "-regalloc=none", "-mattr=+no-such-feature", "-start-after=nothing", "other.ll"] {
        against_llc(STORE, &format!("{launch} --llc-arg={flag}")).refuses("does not take these flags");
    }
}

#[test]
#[cfg(unix)]
fn how_llc_ends_decides_whether_it_is_blamed() {
    for (script, status, text) in [
        ("echo 'llc: error while loading shared libraries: libLLVM.so' >&2; exit 127", 2, "cannot run ./llc"),
        ("exit 1", 2, "cannot run ./llc"),
        ("exit 0", 2, "cannot load"),
        ("echo 'error: <unknown>:0:0: in function k: intrinsic not supported' >&2; exit 1", 2, "does not support"),
        ("echo 'LLVM ERROR: Unsupported calling convention for call' >&2; kill -ABRT $$", 2, "does not support"),
        ("echo 'error: <unknown>:0:0: in function k: illegal VGPR to SGPR copy' >&2; exit 1", 1, "illegal VGPR"),
        ("echo 'LLVM ERROR: unsupported library call operation' >&2; kill -ABRT $$", 1, "library call"),
        ("kill -SEGV $$", 1, "SIGSEGV"),
    ] {
        let sandbox = Sandbox::with("k.ll", STORE);
        sandbox.write("text", format!("#!/bin/sh\n{script}\n"));
        sandbox.tool("install -m 755 text llc");
        let ran = sandbox.run("verify k.ll --against llc --llc ./llc --local 1 --arg u32[1]").exits(status);
        assert!(format!("{}{}", ran.stdout, ran.stderr).contains(text), "{script}: {ran:?}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llc_is_not_blamed_for_dropping_a_function_of_a_later_processor() {
    let ir = r#"
        define void @later(ptr addrspace(1) %out) "target-features"="+gfx10-insts" {
          store i32 1, ptr addrspace(1) %out
          ret void
        }
        define amdgpu_kernel void @caller(ptr addrspace(1) %out) {
          call void @later(ptr addrspace(1) %out)
          ret void
        }
        define amdgpu_kernel void @neighbour(ptr addrspace(1) %out) {
          store i32 2, ptr addrspace(1) %out
          ret void
        }"#;
    against_llc(&ir.replace("@caller", "@k"), "--local 1 --arg u32[1]").refuses("removing function 'later'");
    matches(&ir.replace("@neighbour", "@k"), "--local 1 --arg u32[1]");
}
