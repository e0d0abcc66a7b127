//! Every operation that the compiler expands, on every kind of type, against the reference at the edges of its range.
//!
//! An operation is a line of IR, or several joined by `;`, from `%a`, `%b` and `%c` of type `T` to a result that the last
//! one gives. It is followed by `=> TYPE` where that is not `T`.

use std::fmt::Write;

use gcnsim::{Device, Launch, Program};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// The oldest lacks halves and double rounding, and the newest has everything.
const PROCESSORS: [&str; 2] = ["gfx600", "gfx900"];
const RANDOM_CASES: usize = 64;
/// Each operand and each result has this many bytes.
const SLOT: usize = 16;

fn kernel(ty: &str, operations: &[String], attributes: &str) -> String {
    let mut text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {attributes} {{
           %own = alloca [32 x i8], align 16, addrspace(5)
           %id = call i32 @llvm.amdgcn.workgroup.id.x()
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           %first = mul i32 %id, 64
           %case = add i32 %first, %lane\n"
    );
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        writeln!(text, "%p{name} = getelementptr [3 x [{SLOT} x i8]], ptr addrspace(1) %in, i32 %case, i32 {index}")
            .unwrap();
        writeln!(text, "%{name} = load {ty}, ptr addrspace(1) %p{name}, align {SLOT}").unwrap();
    }
    for (index, operation) in operations.iter().enumerate() {
        let operation = operation.replace('T', ty).replace('$', &format!("%t{index}."));
        let (lines, result) = operation.split_once("=>").unwrap_or((&operation, ty));
        let (steps, last) = lines.rsplit_once(';').unwrap_or(("", lines));
        let row = format!("[{} x [{SLOT} x i8]]", operations.len());
        writeln!(text, "%p{index} = getelementptr {row}, ptr addrspace(1) %out, i32 %case, i32 {index}").unwrap();
        let steps = steps.replace(';', "\n").replace("%slot", &format!("%p{index}"));
        let last = last.replace("%slot", &format!("%p{index}"));
        writeln!(
            text,
            "{steps}\n%r{index} = {last}\nstore {result} %r{index}, ptr addrspace(1) %p{index}, align {SLOT}"
        )
        .unwrap();
    }
    text + "ret void\n}"
}

/// Every pair of `edges`, then numbers of random lengths and random bits.
fn cases(edges: &[u128]) -> Vec<[u128; 3]> {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut bits = || u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64());
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    let mut cases: Vec<_> = pairs.map(|(a, b)| [a, b, edges[(bits() % edges.len() as u128) as usize]]).collect();
    cases.extend((0..RANDOM_CASES).map(|index| [(); 3].map(|()| bits() >> (bits() % 128 * (index as u128 % 2)))));
    cases
}

fn verify(ty: &str, operations: &[String], edges: &[u128], attributes: &str) {
    let (text, cases) = (kernel(ty, operations, attributes), cases(edges));
    let bytes: Vec<u8> = cases.iter().flatten().flat_map(|number| number.to_le_bytes()).collect();
    for processor in PROCESSORS {
        let mut device =
            Device::new(&Program::from_ir(&text, Some(processor)).unwrap_or_else(|error| panic!("{error}")));
        let input = device.buffer("in", &bytes).unwrap();
        let output = device.buffer("out", &vec![0u8; cases.len() * operations.len() * SLOT]).unwrap();
        let launch = Launch::new("k", &[cases.len() as u32], &[64]).buffer(&input).buffer(&output);
        let report = device.verify(&launch).unwrap_or_else(|error| panic!("{ty} on {processor}: {error}"));
        let Some(finding) = report.findings().first() else { continue };
        if let [operation] = operations {
            panic!("`{operation}` for {ty} on {processor} {attributes}: {}", finding.message());
        }
        operations.chunks(1).for_each(|one| verify(ty, one, edges, attributes));
        panic!("{ty} on {processor} {attributes}: {}", finding.message());
    }
}

fn each(names: &str, template: &str) -> Vec<String> {
    names.split(' ').map(|name| template.replace('?', name)).collect()
}

fn integer_edges(bits: u32) -> Vec<u128> {
    let (all, top) = (u128::MAX >> (128 - bits), 1 << (bits - 1));
    let edges = [
        0,
        1,
        7,
        u128::from(bits) - 1,
        top - 1,
        top,
        all - 1,
        all,
        all >> (bits / 2),
        (top >> (bits / 2)) + 1,
        all / 3,
    ];
    edges.map(|edge| edge & all).to_vec()
}

fn integer_operations(bits: u32) -> Vec<String> {
    let defined = "$z = icmp eq T %b, 0; $m = icmp eq T %b, -1; $bad = or i1 $z, $m; $b = select i1 $bad, T 3, T %b;";
    let amount = format!("$b = urem T %b, {};", if bits == 1 { 1 } else { bits });
    let flagged =
        |member| format!("$r = call {{T, i1}} @llvm.?.with.overflow(T %a, T %b); extractvalue {{T, i1}} $r, {member}");
    let other_widths = [1, 8, 13, 32, 48, 64, 100, 128].into_iter().filter(|&other| other != bits);
    let resizes = other_widths
        .flat_map(|to| each(if to < bits { "trunc" } else { "zext sext" }, &format!("? T %a to i{to} => i{to}")));
    let mut operations = [
        each("add sub mul and or xor", "? T %a, %b"),
        each("shl lshr ashr", &format!("{amount} ? T %a, $b")),
        each("sshl ushl", &format!("{amount} call T @llvm.?.sat(T %a, T $b)")),
        each("eq ne ugt uge ult ule sgt sge slt sle", "icmp ? T %a, %b => i1"),
        each("smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat", "call T @llvm.?(T %a, T %b)"),
        each("scmp ucmp", "call i8 @llvm.?(T %a, T %b) => i8"),
        each("abs ctlz cttz", "call T @llvm.?(T %a, i1 false)"),
        each(
            if bits.is_multiple_of(16) { "ctpop bitreverse bswap" } else { "ctpop bitreverse" },
            "call T @llvm.?(T %a)",
        ),
        each("fshl fshr", "call T @llvm.?(T %a, T %b, T %c)"),
        each("sadd uadd ssub usub smul umul", &(flagged(1) + " => i1")),
        each("sadd usub smul", &flagged(0)),
        each("half float double", "uitofp T %a to ? => ?"),
        each("half float double", "sitofp T %a to ? => ?"),
        resizes.collect(),
    ]
    .concat();
    if bits > 4 {
        operations.extend(each("udiv sdiv urem srem", &format!("{defined} ? T %a, $b")));
        operations.extend(each("fshl fshr", "call T @llvm.?(T %a, T %b, T 5)"));
        let divisors: &[i32] = if bits > 64 { &[-8] } else { &[7, 10, -3, 4, -8] };
        operations
            .extend(divisors.iter().flat_map(|divisor| each("udiv sdiv urem srem", &format!("? T %a, {divisor}"))));
    }
    operations
}

fn verify_integers(widths: &[u32]) {
    widths.iter().for_each(|&bits| verify(&format!("i{bits}"), &integer_operations(bits), &integer_edges(bits), ""));
}

#[test]
fn narrow_integers() {
    verify_integers(&[1, 8, 16, 23, 32]);
}

#[test]
fn wide_integers() {
    verify_integers(&[48, 64, 65, 128]);
}

fn float_edges(bits: u32, fraction: u32) -> Vec<u128> {
    let (sign, unit) = (1u128 << (bits - 1), 1u128 << fraction);
    let (infinity, one) = (sign - unit, (sign >> 1) - unit);
    let numbers = [
        0,
        1,
        unit + 1,
        one - unit - 1,
        one - unit,
        one + unit + unit / 4,
        one + u128::from(fraction) * unit - 1,
        infinity - 1,
        infinity,
    ];
    let mut edges: Vec<_> = numbers.into_iter().flat_map(|edge| [edge, edge | sign]).collect();
    edges.extend([infinity + 1, sign | infinity | unit >> 1]);
    edges
}

fn float_operations(ty: &str) -> Vec<String> {
    let member = |call: &str, second: &str| {
        let take = |member, ty| {
            format!("$r = call {{T, {second}}} @llvm.{call}(T %a); extractvalue {{T, {second}}} $r, {member} => {ty}")
        };
        vec![take(0, "T"), take(1, second)]
    };
    let integers = "i1 i8 i32 i40 i64 i128";
    let converted = match ty {
        "half" => each("float double", "fpext T %a to ? => ?"),
        "float" => vec!["fptrunc T %a to half => half".into(), "fpext T %a to double => double".into()],
        _ => each("half float", "fptrunc T %a to ? => ?"),
    };
    [
        each("fadd fsub fmul fdiv frem", "? T %a, %b"),
        each("fneg", "? T %a"),
        each("oeq ogt one ord ult uge", "fcmp ? T %a, %b => i1"),
        each("fabs canonicalize sqrt floor ceil trunc rint nearbyint round roundeven", "call T @llvm.?(T %a)"),
        each("copysign minnum maxnum minimum maximum minimumnum maximumnum", "call T @llvm.?(T %a, T %b)"),
        each("fma fmuladd", "call T @llvm.?(T %a, T %b, T %c)"),
        each("i8 i32", "$n = load ?, ptr addrspace(1) %pb; call T @llvm.ldexp(T %a, ? $n)"),
        each("1 2 12 48 64 408 519", "call i1 @llvm.is.fpclass(T %a, i32 ?) => i1"),
        each("lround lrint", "call i32 @llvm.?(T %a) => i32"),
        each(integers, "fptosi T %a to ? => ?"),
        each(integers, "fptoui T %a to ? => ?"),
        each(integers, "call ? @llvm.fptosi.sat(T %a) => ?"),
        each(integers, "call ? @llvm.fptoui.sat(T %a) => ?"),
        member("frexp", "i32"),
        member("modf", "T"),
        converted,
    ]
    .concat()
}

#[test]
fn floats() {
    for (ty, bits, fraction) in [("half", 16, 10), ("float", 32, 23), ("double", 64, 52)] {
        verify(ty, &float_operations(ty), &float_edges(bits, fraction), "");
    }
}

#[test]
fn floats_with_denormals_flushed() {
    verify("float", &float_operations("float"), &float_edges(32, 23), r#""denormal-fp-math-f32"="preserve-sign""#);
}

#[test]
fn vectors() {
    for (len, bits) in [(16, 8), (3, 16), (8, 1), (5, 13), (3, 32), (2, 64)] {
        let (element, whole) = (format!("i{bits}"), format!("i{}", len * bits));
        let index = format!("$n = load i32, ptr addrspace(1) %pc; $i = urem i32 $n, {len};");
        let operations = [
            each("add mul", "? T %a, %b"),
            each("umin sadd.sat", "call T @llvm.?(T %a, T %b)"),
            each("add mul and or xor smax umin", &format!("call {element} @llvm.vector.reduce.?(T %a) => {element}")),
            each("1 2 4", "load T, ptr addrspace(1) %pb, align ?"),
            each("1 2 4", "store T %b, ptr addrspace(1) %slot, align ?; load T, ptr addrspace(1) %slot"),
            vec![
                format!("bitcast T %a to {whole} => {whole}"),
                format!("$w = load {whole}, ptr addrspace(1) %pa; bitcast {whole} $w to T"),
                format!("$less = icmp slt T %a, %b; select <{len} x i1> $less, T %b, T %c"),
                format!("{index} extractelement T %a, i32 $i => {element}"),
                format!("{index} insertelement T %a, {element} 1, i32 $i"),
                format!("shufflevector T %a, T %b, <2 x i32> <i32 {len}, i32 1> => <2 x {element}>"),
                format!(
                    "$r = call {{T, <{len} x i1>}} @llvm.uadd.with.overflow(T %a, T %b); extractvalue {{T, <{len} x i1>}} $r, 0"
                ),
            ],
        ];
        verify(&format!("<{len} x {element}>"), &operations.concat(), &[0, u128::MAX], "");
    }
}

#[test]
fn atomics() {
    let after = |atomic: &str| {
        let update = format!(
            "store i128 -2, ptr addrspace(1) %slot; $p = getelementptr T, ptr addrspace(1) %slot, i32 1; store T %a, ptr addrspace(1) $p; $old = {atomic};"
        );
        format!("{update} store T $old, ptr addrspace(1) %slot; load i128, ptr addrspace(1) %slot => i128")
    };
    let update = after("atomicrmw ? ptr addrspace(1) $p, T %b monotonic");
    let exchange =
        after("cmpxchg ptr addrspace(1) $p, T %b, T %c monotonic monotonic; $was = extractvalue {T, i1} $old, 0");
    for bits in [8, 16, 32, 64] {
        let mut operations =
            each("xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat", &update);
        operations.push(exchange.replace("store T $old", "store T $was"));
        verify(&format!("i{bits}"), &operations, &integer_edges(bits)[..6], "");
    }
    for (ty, bits, fraction) in [("half", 16, 10), ("float", 32, 23), ("double", 64, 52)] {
        verify(ty, &each("xchg fadd fsub fmax fmin fmaximum", &update), &float_edges(bits, fraction)[12..], "");
    }
}

#[test]
fn private_arrays_and_block_moves() {
    let fill = "store i128 %a, ptr addrspace(5) %own; $up = getelementptr i8, ptr addrspace(5) %own, i32 16; store i128 %b, ptr addrspace(5) $up; $n = trunc T %c to i32;";
    let read = "$mid = getelementptr i8, ptr addrspace(5) %own, i32 8; load i128, ptr addrspace(5) $mid, align 8";
    let element = "$i = urem i32 $n, 3; $p = getelementptr ?, ptr addrspace(5) $up, i32 $i; $q = getelementptr ?, ptr addrspace(5) $p, i32 -2;";
    let types = "i8 i16 half i32 i64";
    let indexed = [
        each(types, &format!("{fill} {element} load ?, ptr addrspace(5) $q => ?")),
        each(types, &format!("{fill} {element} store ? zeroinitializer, ptr addrspace(5) $q; {read}")),
    ];
    verify("i128", &indexed.concat(), &[0, u128::MAX], "");
    let ends = "$len = urem i32 $n, 22; $m = lshr i32 $n, 8; $k = and i32 $m, 8; $l = sub i32 4, $k; $to = getelementptr i8, ptr addrspace(5) %own, i32 $k; $from = getelementptr i8, ptr addrspace(5) $to, i32 $l;";
    let moved = |align| {
        format!(
            "{fill} {ends} call void @llvm.memmove(ptr addrspace(5) align {align} $to, ptr addrspace(5) align {align} $from, i32 ?, i1 false); {read}"
        )
    };
    let set = |align| {
        format!(
            "{fill} {ends} call void @llvm.memset(ptr addrspace(5) align {align} $to, i8 90, i32 ?, i1 false); {read}"
        )
    };
    let moves = [moved(1), moved(4), set(1), set(4)].map(|template| each("$len 0 7 21", &template));
    verify("i128", &moves.concat(), &[0, u128::MAX], "");
}

#[test]
fn neighbouring_accesses() {
    let steps = "$1 = getelementptr i32, ptr addrspace(1) %slot, i32 1; $2 = getelementptr i32, ptr addrspace(1) %slot, i32 2;
        $n = and i32 %c, 3; $any = getelementptr i32, ptr addrspace(1) %slot, i32 $n; store i128 7, ptr addrspace(1) %slot";
    let between = [
        "$x = add T %c, 1",
        "$x = load T, ptr addrspace(1) $any",
        "$x = add T %c, 1; store T $x, ptr addrspace(1) $any",
    ];
    let stores = |between| {
        format!(
            "{steps}; store T %a, ptr addrspace(1) $1; {between}; store T %b, ptr addrspace(1) %slot; store T $x, ptr addrspace(1) $2;
             load i128, ptr addrspace(1) %slot => i128"
        )
    };
    let loads = |between| {
        format!(
            "{steps}; $p = load T, ptr addrspace(1) $1; {between}; $q = load T, ptr addrspace(1) %slot; $s = sub T $q, $p; xor T $s, $x"
        )
    };
    verify("i32", &[between.map(stores), between.map(loads)].concat(), &[0, 1], "");
}

#[test]
fn across_lanes() {
    let reductions = each("umin umax min max add and or xor", "call T @llvm.amdgcn.wave.reduce.?(T %a, i32 0)");
    verify("i64", &reductions, &integer_edges(64), "");
    for ty in ["i16", "half", "double", "i128", "<3 x i8>"] {
        let moves = [
            "call T @llvm.amdgcn.readfirstlane(T %b)",
            "call T @llvm.amdgcn.writelane(T zeroinitializer, i32 1, T %a)",
        ];
        verify(ty, &moves.map(String::from), &[1, u128::MAX], "");
    }
}

#[test]
fn a_virtual_table_may_have_a_pure_slot() {
    let text = "@table = internal addrspace(1) constant [2 x ptr] [ptr @seven, ptr @__cxa_pure_virtual]
        declare void @__cxa_pure_virtual()
        define internal i32 @seven() { ret i32 7 }
        define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %index) {
          %slot = getelementptr ptr, ptr addrspace(1) @table, i32 %index
          %method = load ptr, ptr addrspace(1) %slot
          %result = call i32 %method()
          store i32 %result, ptr addrspace(1) %out
          ret void
        }";
    let mut device = Device::new(&Program::from_ir(text, None).unwrap());
    let out = device.buffer("out", &[0u32]).unwrap();
    let mut call = |index: u32| device.run(&Launch::new("k", &[1], &[1]).buffer(&out).value(index)).unwrap();
    assert!(call(0).findings().is_empty());
    assert_eq!(call(1).findings()[0].kind(), "trap");
    assert_eq!(device.read(&out).unwrap(), [7]);
}
