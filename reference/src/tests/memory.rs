use gcnsim_ir::lds::{Frame, Layout, Variable};

use super::*;

const TWO: &str = "@a = addrspace(3) global [4 x i32] poison|@b = addrspace(3) global [4 x i32] poison";
const ADDRESS_OF_B: &str = "store ptr addrspace(3) @b, ptr addrspace(1) %out|store i32 0, ptr addrspace(3) @a";

fn laid_out(mut case: Case, a: u32, b: u32) -> Case {
    let variables =
        [("a", a), ("b", b)].map(|(name, offset)| Variable { name: name.into(), offset, size: 16, align: 4 });
    case.options.layout =
        Some(Layout { kernels: vec![Frame { name: "k".into(), lds_bytes: 40, variables: variables.into() }] });
    case
}

#[test]
fn an_lds_pointer_cannot_reach_its_neighbour_even_through_memory() {
    let body =
        "%slot = alloca ptr, addrspace(5)|store ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr addrspace(5) %slot
        %p = load ptr, ptr addrspace(5) %slot|%at = getelementptr inbounds i32, ptr %p, i32 %t|store i32 1, ptr %at";
    let case = laid_out(kernel(body, TWO), 0, 16);
    case.clone().grid(1, 4).words();
    for mode in [Mode::Run, Mode::Verify] {
        let finding = case.clone().grid(1, 5).mode(mode).finds(FindingKind::LdsOutOfBounds, "offset 16 of `a`");
        assert_eq!((finding.sites[0].variable.as_deref(), finding.sites[0].lane), (Some("a"), Some(4)));
    }
}

#[test]
fn lds_addresses_come_from_a_layout_that_is_checked() {
    assert_eq!(laid_out(kernel(ADDRESS_OF_B, TWO), 0, 24).words()[0], 24);
    assert_eq!(kernel(ADDRESS_OF_B, TWO).run().inexact, [(0..4, ByteState::Unspecified)]);
    for (b, fault) in [(12, "overlaps"), (18, "not aligned"), (28, "does not fit")] {
        laid_out(kernel(ADDRESS_OF_B, TWO), 0, b).finds(FindingKind::CompilerError, fault);
    }
}

#[test]
fn distances_and_alignment_are_known_where_addresses_are_not() {
    let body =
        "%array = alloca [8 x i32], align 16, addrspace(5)|%p = getelementptr i8, ptr addrspace(5) %array, i32 20
        %start = ptrtoint ptr addrspace(5) %array to i32|%end = ptrtoint ptr addrspace(5) %p to i32
        %distance = sub i32 %end, %start|%low = and i32 %end, 15|%r = add i32 %distance, %low
        %back = inttoptr i32 %end to ptr addrspace(5)|store i32 %r, ptr addrspace(5) %back
        %again = load i32, ptr addrspace(5) %p|store i32 %again, ptr addrspace(1) %own";
    kernel(body, "").gives(|_| 24);
}

#[test]
fn a_bit_field_is_exact_beside_uninitialised_ones() {
    let body = "%word = alloca i32, addrspace(5)|%old = load i32, ptr addrspace(5) %word|%cleared = and i32 %old, -4081
        %new = or i32 %cleared, 80|store i32 %new, ptr addrspace(5) %word|%read = load i32, ptr addrspace(5) %word
        %shifted = lshr i32 %read, 4|store i32 %shifted, ptr addrspace(1) %out";
    let ran = kernel(body, "").run();
    assert_eq!(
        (ran.words[0] & 0xff, ran.inexact),
        (5, vec![(1..3, ByteState::Unspecified), (3..4, ByteState::Bits { unknown: 15 })])
    );
}

#[test]
fn bad_accesses_are_found() {
    let rest = "@fixed = addrspace(1) constant i32 1
        define ptr addrspace(5) @leak() { %p = alloca i32, addrspace(5)  ret ptr addrspace(5) %p }";
    let at = |offset| {
        format!("%p = getelementptr i8, ptr addrspace(1) %out, i32 {offset}|%v = load i32, ptr addrspace(1) %p")
    };
    for (body, cause) in [
        (&*at(1024), "offset 1024 of `out`"),
        (&at(-4), "offset -4 of `out`"),
        ("store i32 0, ptr null", "address 0x0"),
        ("store i32 0, ptr addrspace(1) @fixed", "constant"),
        ("%p = alloca i16, addrspace(5)|store i32 0, ptr addrspace(5) %p, align 2", "`p`, which has 2 bytes"),
        (
            "%p = call ptr addrspace(5) @leak()|%q = alloca i32, addrspace(5)|store i32 0, ptr addrspace(5) %p",
            "returned",
        ),
    ] {
        kernel(body, rest).is_undefined(cause);
        kernel(body, rest).mode(Mode::Run).finds(FindingKind::MemoryFault, cause);
    }
    let copy = |name| {
        format!(
            "%p = getelementptr i8, ptr addrspace(1) %out, i32 1|call void @llvm.{name}.p1.p1.i32(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 3, i1 false)"
        )
    };
    let detour = "%p = getelementptr inbounds i8, ptr addrspace(1) %out, i32 -4|%q = getelementptr i8, ptr addrspace(1) %p, i32 4|store i32 0, ptr addrspace(1) %q";
    for (body, cause) in [(&*at(2), "align 4"), (&copy("memcpy"), "overlap"), (detour, "poison")] {
        kernel(body, "").is_undefined(cause);
        kernel(body, "").mode(Mode::Run).words();
    }
    kernel(&format!("store i32 197121, ptr addrspace(1) %out|{}", copy("memmove")), "").gives(|_| 0x0302_0101);
}

#[test]
fn globals_and_poison_outlive_a_dispatch() {
    let body = "%n = atomicrmw add ptr addrspace(1) @count, i32 1 monotonic|%at = getelementptr i32, ptr addrspace(1) %out, i32 %n
        %before = getelementptr i32, ptr addrspace(1) %at, i32 -1|%v = load i32, ptr addrspace(1) %before
        %r = sub nuw i32 %v, 1|store i32 %r, ptr addrspace(1) %at";
    let case = kernel(body, "@count = addrspace(1) global i32 1");
    let (module, mut buffers) = (parse(&case.text).unwrap(), [Buffer::zeroed("out", 16).unwrap()]);
    let mut interpreter = Interpreter::new(&module, case.options);
    for _ in 0..2 {
        assert_eq!(interpreter.run(&case.dispatch, &mut buffers).unwrap().findings, []);
    }
    assert_eq!(interpreter.buffer(OUT, 16).inexact(), [(4..12, ByteState::Poison)]);
}

#[test]
fn the_driver_describes_the_grid() {
    let body = "%packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()|%size.at = getelementptr i8, ptr addrspace(4) %packet, i32 12
        %size = load i32, ptr addrspace(4) %size.at|%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %groups = load i32, ptr addrspace(4) %hidden|%r = mul i32 %size, %groups|store i32 %r, ptr addrspace(1) %own";
    kernel(body, "").grid(3, 5).gives(|_| 45);
}

#[test]
fn the_lowest_workgroup_s_fault_is_reported_at_any_thread_count() {
    let mut case = kernel(
        "%left = sub i32 5, %g|%clamped = call i32 @llvm.smax.i32(i32 %left, i32 0)|%r = udiv i32 1, %clamped",
        "",
    )
    .grid(200, 1);
    for threads in [1, 4] {
        case.dispatch.threads = threads;
        assert_eq!(case.is_undefined("by zero").sites[0].group, 5);
    }
}

#[test]
fn a_descriptor_bounds_each_dword_in_its_generation_s_way() {
    let store = |processor, stride: u32, call: &str| {
        let body = format!(
            "%d = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 {stride}, i64 12, i32 131072)
             call void @llvm.amdgcn.{call}"
        );
        let mut case = kernel(&body, "");
        case.options.target.processor = gcnsim_isa::Processor::from_name(processor).unwrap();
        case.words().iter().enumerate().filter(|(_, word)| **word != 0).map(|(index, _)| index).collect::<Vec<_>>()
    };
    let raw = "raw.ptr.buffer.store.v4i32(<4 x i32> splat (i32 1), ptr addrspace(8) %d, i32 0, i32 4, i32 0)";
    assert_eq!([store("gfx900", 0, raw), store("kaveri", 0, raw)], [vec![1, 2], vec![1, 2, 3]]);
    let indexed = "struct.ptr.buffer.store.i32(i32 1, ptr addrspace(8) %d, i32 11, i32 4, i32 0, i32 0)";
    assert_eq!([store("gfx900", 8, indexed), store("fiji", 8, indexed)], [vec![23], vec![]]);
}

#[test]
fn a_buffer_given_twice_to_a_noalias_parameter_is_inconclusive() {
    for (attribute, expected) in [("noalias", true), ("", false)] {
        let mut case = kernel("", "");
        case.text = case.text.replacen("%out)", &format!("%out, ptr addrspace(1) {attribute} %again)"), 1);
        case.dispatch.arguments.push(Argument::Buffer(OUT));
        assert_eq!(case.run().is_inconclusive, expected);
    }
}

#[test]
fn huge_values_are_refused() {
    let many: String =
        (0..300).map(|n| format!("%v{n} = insertelement <65536 x i8> zeroinitializer, i8 1, i32 {n}|")).collect();
    for body in [&*many, "%v = load [1000000000 x {}], ptr addrspace(1) %out"] {
        assert!(kernel(body, "").try_run().unwrap_err().message.contains("exceeds limit"));
    }
}
