//! LDS layout: random call graphs under every strategy, and our frames beside LLVM's.

use std::collections::BTreeSet;
use std::fmt::Write;

use gcnsim::{Device, Launch, Program};
use gcnsim_ir::lds::Layout;
use gcnsim_ir::{self as ir, Target};
use gcnsim_isa::Processor;
use gcnsim_lower::{Strategy as Lds, compile, run_through_lds_layout};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::Sandbox;

const VARIABLES: usize = 7;
const FUNCTIONS: usize = 5;
const DYNAMIC_BYTES: u32 = 8;

#[derive(Clone, Debug)]
struct Variable {
    /// 0 makes it dynamic.
    size: u32,
    align: u32,
}

#[derive(Clone, Debug)]
struct Body {
    uses: Vec<usize>,
    /// Two different functions make an indirect call to one of them.
    calls: Vec<(usize, usize)>,
    /// An entry point is then a shader, and a function may be inlined.
    variant: bool,
}

#[derive(Clone, Debug)]
struct Graph {
    variables: Vec<Variable>,
    functions: Vec<Body>,
    entries: Vec<Body>,
}

fn graphs() -> impl Strategy<Value = Graph> {
    let size = prop_oneof![1 => Just(0), 6 => 1..40u32, 3 => 40..600u32];
    let variable = (size, 0..8u32).prop_map(|(size, log)| Variable { size, align: 1 << log });
    let call = prop_oneof![3 => (0..FUNCTIONS).prop_map(|callee| (callee, callee)), 1 => (0..FUNCTIONS, 0..FUNCTIONS)];
    let body = (vec(0..VARIABLES, 0..3), vec(call, 0..3), prop::bool::weighted(0.3))
        .prop_map(|(uses, calls, variant)| Body { uses, calls, variant });
    (vec(variable, VARIABLES), vec(body.clone(), FUNCTIONS), vec(body, 1..4))
        .prop_map(|(variables, functions, entries)| Graph { variables, functions, entries })
}

impl Graph {
    /// An entry point walks its calls twice: with `%keep` 0 to clear the first and last byte of each variable, then with
    /// 1 to add to them and hash what it finds. So an overlap shows, and so do two addresses for one variable.
    fn text(&self) -> String {
        let mut text = String::new();
        for (index, &Variable { size, align }) in self.variables.iter().enumerate() {
            let (linkage, value) = if size == 0 { ("external", "") } else { ("internal", " poison") };
            writeln!(text, "@v{index} = {linkage} addrspace(3) global [{size} x i8]{value}, align {align}").unwrap();
        }
        for (index, body) in self.functions.iter().enumerate() {
            let (attribute, work) =
                (if body.variant { "" } else { "noinline" }, self.work(body, "h", "%keep", "%less"));
            let text = &mut text;
            writeln!(text, "define internal i32 @f{index}(i32 %h.0, i8 %keep, i32 %depth) {attribute} {{").unwrap();
            writeln!(text, "%less = sub i32 %depth, 1\n%deep = icmp eq i32 %depth, 0").unwrap();
            writeln!(text, "br i1 %deep, label %out, label %in\nout:\nret i32 %h.0\nin:\n{work}ret i32 %h\n}}")
                .unwrap();
        }
        for (index, body) in self.entries.iter().enumerate() {
            let (convention, inreg) = if body.variant { ("amdgpu_cs", "inreg") } else { ("amdgpu_kernel", "") };
            let text = &mut text;
            writeln!(text, "define {convention} void @e{index}(ptr addrspace(1) {inreg} %out) {{").unwrap();
            writeln!(text, "%depth = load i32, ptr addrspace(1) %out\n%c.0 = add i32 0, 0\n%h.0 = add i32 0, 1")
                .unwrap();
            let (clear, work) = (self.work(body, "c", "0", "%depth"), self.work(body, "h", "1", "%depth"));
            writeln!(text, "{clear}{work}store i32 %h, ptr addrspace(1) %out\nret void\n}}").unwrap();
        }
        text
    }

    /// Takes the hash from `%{h}.0` to `%{h}`.
    fn work(&self, body: &Body, h: &str, keep: &str, depth: &str) -> String {
        let (mut text, mut step) = (String::new(), 0);
        for &variable in &body.uses {
            for offset in [0, self.variables[variable].size.saturating_sub(1)] {
                let (at, tag) = (format!("%{h}.{step}"), 2 * variable + 1);
                step += 1;
                let pointer =
                    format!("ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @v{variable}, i32 {offset})");
                text += &format!(
                    "{at}.old = load i8, {pointer}
                     {at}.sum = add i8 {at}.old, {tag}
                     {at}.on = trunc i8 {keep} to i1
                     {at}.new = select i1 {at}.on, i8 {at}.sum, i8 0
                     store i8 {at}.new, {pointer}
                     {at}.wide = zext i8 {at}.new to i32
                     {at}.mixed = mul i32 {at}, 31
                     %{h}.{step} = add i32 {at}.mixed, {at}.wide\n"
                );
            }
        }
        for &(first, second) in &body.calls {
            let at = format!("%{h}.{step}");
            step += 1;
            let mut callee = format!("@f{first}");
            if first != second {
                text += &format!(
                    "{at}.odd = trunc i32 {depth} to i1\n{at}.f = select i1 {at}.odd, ptr @f{first}, ptr @f{second}\n"
                );
                callee = format!("{at}.f");
            }
            text += &format!("%{h}.{step} = call i32 {callee}(i32 {at}, i8 {keep}, i32 {depth})\n");
        }
        text + &format!("%{h} = add i32 %{h}.{step}, 0\n")
    }

    fn reached_by(&self, entry: &Body) -> BTreeSet<String> {
        let (mut work, mut seen, mut names) = (vec![entry], BTreeSet::new(), BTreeSet::new());
        while let Some(body) = work.pop() {
            names.extend(body.uses.iter().map(|variable| format!("v{variable}")));
            let callees = body.calls.iter().flat_map(|&(first, second)| [first, second]);
            work.extend(callees.filter(|&callee| seen.insert(callee)).map(|callee| &self.functions[callee]));
        }
        names
    }

    fn check(&self, layout: &Layout, strategy: Lds) {
        for (frame, entry) in layout.kernels.iter().zip(&self.entries) {
            let mut end = 0;
            for placed in &frame.variables {
                let declared = &self.variables[placed.name[1..].parse::<usize>().unwrap()];
                assert!(placed.offset >= end && placed.offset % declared.align == 0, "{strategy}: {frame:?}");
                assert!(declared.size > 0 || placed.offset == frame.lds_bytes, "{strategy}: {frame:?}");
                end = placed.offset + declared.size;
            }
            assert!(end <= frame.lds_bytes, "{strategy}: {frame:?}");
            let (held, reached) =
                (frame.variables.iter().map(|placed| placed.name.clone()).collect(), self.reached_by(entry));
            assert!(reached == held || strategy == Lds::Module && reached.is_subset(&held), "{strategy}: {frame:?}");
        }
    }
}

fn hash_of(
    program: &Program,
    entry: usize,
    run: fn(&mut Device, &Launch) -> Result<gcnsim::Report, gcnsim::Error>,
) -> u32 {
    let mut device = Device::new(program);
    let out = device.buffer("out", &[3u32]).unwrap();
    let launch = Launch::new(&format!("e{entry}"), &[1], &[1]).buffer(&out).dynamic_lds(DYNAMIC_BYTES);
    let report = run(&mut device, &launch).unwrap();
    assert!(report.findings().is_empty(), "{:?}", report.findings());
    device.read(&out).unwrap()[0]
}

fn frame_bytes(text: &str, strategy: Lds) -> Vec<u32> {
    let module = ir::parse(text).unwrap();
    let (_, layout) =
        run_through_lds_layout(&module, &Target::resolve(&module, None, None).unwrap(), strategy).unwrap();
    layout.kernels.iter().map(|frame| frame.lds_bytes).collect()
}

fn llvm_frame_bytes(text: &str, strategy: Lds) -> Vec<u32> {
    let flags = format!("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-lower-module-lds-strategy={strategy}");
    let assembly = Sandbox::with("k.ll", text).tool(&format!("llc-22 {flags} k.ll -o -")).stdout;
    let sizes = assembly.lines().filter_map(|line| line.trim().strip_prefix(".amdhsa_group_segment_fixed_size "));
    sizes.map(|size| size.parse().unwrap()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(10))]

    #[test]
    fn all_strategies_give_the_same_results(graph in graphs(), cpu in prop::sample::select(&["gfx600", "gfx803", "gfx900"])) {
        let text = graph.text();
        let source = Program::from_ir(&text, Some(cpu)).unwrap();
        let expected: Vec<_> = (0..graph.entries.len()).map(|entry| hash_of(&source, entry, Device::verify)).collect();
        let module = ir::parse(&text).unwrap();
        let target = Target::resolve(&module, Some(Processor::from_name(cpu).unwrap()), None).unwrap();
        for strategy in Lds::ALL {
            let compiled = match compile(&module, &target, strategy) {
                Err(error) if strategy == Lds::Kernel && error.to_string().contains("multiple kernels") => continue,
                compiled => compiled.unwrap(),
            };
            graph.check(&compiled.layout, strategy);
            let program = Program::from_code_object(&compiled.unit.to_object().unwrap(), None).unwrap();
            for (entry, &expected) in expected.iter().enumerate() {
                assert_eq!(hash_of(&program, entry, Device::check), expected, "{strategy}, e{entry}:\n{text}");
            }
        }
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn no_frame_is_larger_than_llvms(mut graph in graphs()) {
        graph.entries.iter_mut().chain(&mut graph.functions).for_each(|body| body.variant = false);
        let text = graph.text();
        for strategy in [Lds::Hybrid, Lds::Module, Lds::Table] {
            let (ours, theirs) = (frame_bytes(&text, strategy), llvm_frame_bytes(&text, strategy));
            assert!(ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(a, b)| a <= b), "{strategy}: {ours:?} {theirs:?}\n{text}");
        }
    }

    #[test]
    #[ignore = "needs LLVM"]
    fn llvm_accepts_the_laid_out_module(graph in graphs(), strategy in prop::sample::select(&["hybrid", "module", "table"])) {
        let sandbox = Sandbox::with("k.ll", graph.text());
        sandbox.run(&format!("lower k.ll --lds-strategy {strategy} --emit ir -o laid.ll")).exits(0);
        sandbox.tool("opt-22 -passes=verify -disable-output laid.ll");
    }
}

/// Modules in which LLVM wastes LDS, with the bytes of each kernel: ours, then LLVM's.
fn wasteful() -> [(String, Vec<u32>, Vec<u32>); 4] {
    let variable =
        |name: &str, ty: &str, align| format!("@{name} = internal addrspace(3) global {ty} poison, align {align}\n");
    let touch = |name: &str| format!("store volatile i8 0, ptr addrspace(3) @{name}\n");
    let kernel = |name: &str, body: &str| format!("define amdgpu_kernel void @{name}(i1 %c) {{\n{body}ret void\n}}\n");
    let function = |name: &str, body: &str| format!("define internal void @{name}() noinline {{\n{body}ret void\n}}\n");
    let many = |count: u32, ty: &str, align| {
        let names: Vec<_> = (0..count).map(|index| format!("v{index}")).collect();
        let body: String = names.iter().map(|name| touch(name)).collect();
        names.iter().map(|name| variable(name, ty, align)).collect::<String>() + &kernel("k", &body)
    };
    let apart = [
        variable("flag", "i32", 4),
        variable("page", "[1024 x i8]", 1024),
        function("f", &touch("flag")),
        kernel("k", &(touch("page") + "call void @f()\n")),
        kernel("other", "call void @f()\n"),
    ];
    let indirect = [("small", 4096), ("large", 16384)].map(|(name, bytes)| {
        let call = format!("%f = select i1 %c, ptr @use_{name}, ptr @skip_{name}\ncall void %f()\n");
        let functions = function(&format!("use_{name}"), &touch(name)) + &function(&format!("skip_{name}"), "");
        variable(name, &format!("[{bytes} x i8]"), 4) + &functions + &kernel(&format!("k_{name}"), &call)
    });
    [
        (many(100, "[5 x i32]", 4), vec![2000], vec![3188]),
        (many(4, "[9 x i8]", 1), vec![36], vec![57]),
        (apart.concat(), vec![1028, 4], vec![2048, 4]),
        (indirect.concat(), vec![4096, 16384], vec![20480, 20480]),
    ]
}

#[test]
fn frames_have_no_needless_bytes() {
    for (text, ours, _) in wasteful() {
        assert_eq!(frame_bytes(&text, Lds::Hybrid), ours, "{text}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_needs_the_bytes_that_the_manual_says() {
    for (text, _, theirs) in wasteful() {
        assert_eq!(llvm_frame_bytes(&text, Lds::Hybrid), theirs, "{text}");
    }
}

/// A kernel for 256 work-items with `static_bytes` of LDS, which indexes a 16-byte private struct at run time.
fn with_private_struct(static_bytes: u32) -> String {
    format!(
        r#"@fixed = internal addrspace(3) global [{static_bytes} x i8] poison
        define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,256" {{
          %own = alloca {{ i32, [3 x float] }}, addrspace(5)
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          %row = mul i32 %y, 16
          %id = add i32 %row, %x
          store volatile i8 0, ptr addrspace(3) @fixed
          store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr addrspace(5) %own, align 4
          %index = and i32 %id, 3
          %cell = getelementptr inbounds i32, ptr addrspace(5) %own, i32 %index
          store i32 %id, ptr addrspace(5) %cell
          %first = load i32, ptr addrspace(5) %own
          %slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
          store i32 %first, ptr addrspace(1) %slot
          ret void
        }}"#
    )
}

#[test]
fn an_alloca_moves_to_lds_only_within_the_occupancy() {
    for (static_bytes, frame) in [(2000, 2000 + 16 * 256), (2600, 2600)] {
        let text = with_private_struct(static_bytes);
        assert_eq!(frame_bytes(&text, Lds::Hybrid), [frame]);
        let mut device = Device::new(&Program::from_ir(&text, None).unwrap());
        let out = device.buffer("out", &[0u32; 256]).unwrap();
        assert!(device.run(&Launch::new("k", &[16, 16], &[16, 16]).buffer(&out)).unwrap().findings().is_empty());
        assert_eq!(device.read(&out).unwrap(), Vec::from_iter((0..256).map(|id| if id % 4 == 0 { id } else { 1 })));
    }
}
