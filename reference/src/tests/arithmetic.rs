use super::*;

pub const FLUSH: &str = r#"attributes #0 = { "denormal-fp-math-f32"="preserve-sign" }"#;

pub fn storing(ty: &str, code: &str, rest: &str) -> Case {
    let (before, last) = code.rsplit_once('|').unwrap_or(("", code));
    kernel(&format!("{before}|%r = {last}|store {ty} %r, ptr addrspace(1) %out"), rest)
}

#[track_caller]
fn bits(ty: &str, code: &str, rest: &str) -> u128 {
    storing(ty, code, rest).words()[..4].iter().rev().fold(0, |bits, &word| bits << 32 | u128::from(word))
}

#[track_caller]
pub fn knowledge(mode: Mode, ty: &str, code: &str, rest: &str) -> Option<ByteState> {
    let ran = storing(ty, code, rest).mode(mode).run();
    assert_eq!(ran.findings, []);
    ran.inexact.first().map(|run| run.1)
}

#[test]
fn integers_of_any_width() {
    for (ty, code, expected) in [
        ("i7", "add i7 100, 100", 72),
        ("i128", "mul i128 18446744073709551617, 18446744073709551615", u128::MAX),
        ("i65", "ashr i65 -4, 1", (1 << 65) - 2),
        ("i33", "sdiv i33 -7, 2", (1 << 33) - 3),
        ("i8", "srem i8 -7, 2", 0xff),
        ("i1", "icmp slt i1 true, false", 1),
        ("i24", "call i24 @llvm.fshl.i24(i24 1, i24 -1, i24 28)", 0x1f),
        ("i24", "call i24 @llvm.fshr.i24(i24 1, i24 5, i24 24)", 5),
        ("i48", "call i48 @llvm.bswap.i48(i48 258)", 0x0201_0000_0000),
        ("i5", "call i5 @llvm.ctlz.i5(i5 0, i1 false)", 5),
        ("i8", "call i8 @llvm.ssub.sat.i8(i8 0, i8 -128)", 127),
        ("i8", "call i8 @llvm.sshl.sat.i8(i8 -65, i8 1)", 128),
        ("i8", "call i8 @llvm.scmp.i8.i32(i32 -1, i32 1)", 0xff),
        ("{ i8, i1 }", "call { i8, i1 } @llvm.smul.with.overflow.i8(i8 -128, i8 -1)", 0x180),
        ("{ i8, i1 }", "call { i8, i1 } @llvm.umul.with.overflow.i8(i8 15, i8 17)", 0xff),
        ("i12", "bitcast <3 x i4> <i4 1, i4 2, i4 3> to i12", 0x321),
        ("<3 x i4>", "add <3 x i4> <i4 1, i4 2, i4 15>, splat (i4 1)", 0x032),
        ("i16", "call i16 @llvm.vector.reduce.smin.v3i16(<3 x i16> <i16 1, i16 -2, i16 3>)", 0xfffe),
        ("i32", "call i32 @llvm.amdgcn.perm(i32 -2147483648, i32 1144201745, i32 185337601)", 0xff00_8022),
        ("i32", "call i32 @llvm.amdgcn.sbfe.i32(i32 240, i32 4, i32 4)", 0xffff_ffff),
    ] {
        assert_eq!(bits(ty, code, ""), expected, "{code}");
    }
}

#[test]
fn floats_follow_the_policy() {
    for (ty, code, expected) in [
        ("float", "fdiv float 0.0, 0.0", 0xffc0_0000),
        ("float", "fadd float 0x7FF0000020000000, 0x7FF8000040000000", 0x7fc0_0002),
        ("float", "fdiv float 0x7FF0000020000000, 0x7FF8000040000000", 0x7fc0_0001),
        ("double", "fsub double 1.0, 0x7FF8000000000001", 0xfff8_0000_0000_0001),
        ("half", "fptrunc double 0x3FF0020000000001 to half", 0x3c01),
        ("half", "fptrunc float 65520.0 to half", 0x7c00),
        ("half", "fmul half 0xH0003, 0xH3800", 2),
        ("float", "uitofp i128 18446745173221179393 to float", 0x5f80_0001),
        ("float", "frem float -7.5, 2.0", 0xbfc0_0000),
        ("float", "call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785408.0)", 0x3f80_0000),
        ("float", "call float @llvm.minnum.f32(float 0.0, float -0.0)", 0x8000_0000),
        ("float", "call float @llvm.maxnum.f32(float 0x7FF8000000000000, float 1.0)", 0x3f80_0000),
        ("float", "call float @llvm.maxnum.f32(float 0x7FF0000020000000, float 1.0)", 0x7fc0_0001),
        ("float", "call float @llvm.ldexp.f32.i64(float 1.0, i64 -4294967296)", 0),
        ("i8", "call i8 @llvm.fptosi.sat.i8.f32(float -300.0)", 0x80),
        ("float", "call float @llvm.amdgcn.fract.f32(float 0xBC00000000000000)", 0x3f7f_ffff),
        ("<2 x half>", "call <2 x half> @llvm.amdgcn.cvt.pkrtz(float 1.0e6, float 2047.5)", 0x67ff_7bff),
        ("double", "call double @llvm.amdgcn.trig.preop.f64(double 1.0, i32 0)", 0x3fe4_5f30_6dc9_c882),
    ] {
        assert_eq!(bits(ty, code, ""), expected, "{code}");
    }
    let tiny = "fmul float 0xB810000000000000, 0.5";
    assert_eq!([bits("float", tiny, ""), bits("float", tiny, FLUSH)], [0x8040_0000, 0x8000_0000]);
}

#[test]
fn poison_arises_exactly_where_a_promise_is_broken() {
    for (ty, broken, kept) in [
        ("i8", "add nsw i8 127, 1", "add nsw i8 -1, -127"),
        ("i8", "sub nuw i8 0, 1", "sub nuw i8 -1, 1"),
        (
            "i128",
            "mul nsw i128 85070591730234615865843651857942052864, 2",
            "mul nsw i128 85070591730234615865843651857942052864, -2",
        ),
        ("i8", "shl nsw i8 64, 1", "shl nsw i8 -64, 1"),
        ("i5", "lshr i5 1, 5", "lshr i5 1, 4"),
        ("i8", "ashr exact i8 6, 2", "ashr exact i8 -4, 2"),
        ("i8", "or disjoint i8 3, 1", "or disjoint i8 2, 1"),
        ("i8", "trunc nsw i32 128 to i8", "trunc nsw i32 -128 to i8"),
        ("i32", "zext nneg i8 -1 to i32", "zext nneg i8 127 to i32"),
        ("i8", "fptoui float -1.0 to i8", "fptoui float -0.5 to i8"),
        ("i8", "fptosi float 128.0 to i8", "fptosi float -128.5 to i8"),
        ("float", "fdiv ninf float 1.0, 0.0", "fdiv nnan float 1.0, 0.0"),
        ("i8", "extractelement <2 x i8> zeroinitializer, i32 2", "extractelement <2 x i8> <i8 1, i8 poison>, i32 %t"),
        ("i8", "select i1 poison, i8 1, i8 1", "select i1 true, i8 1, i8 poison"),
        ("i8", "and i8 poison, 0", "and i8 undef, 0"),
    ] {
        assert_eq!(knowledge(Mode::Verify, ty, broken, ""), Some(ByteState::Poison), "{broken}");
        assert_eq!(knowledge(Mode::Verify, ty, kept, ""), None, "{kept}");
    }
    assert_eq!(knowledge(Mode::Verify, "i8", "freeze i8 poison", ""), Some(ByteState::Unspecified));
}

#[test]
fn a_bad_division_is_undefined() {
    kernel("%r = urem i32 1, %t", "").grid(1, 64).is_undefined("by zero");
    kernel("%r = sdiv i8 -128, -1", "").is_undefined("overflows");
    kernel("%r = udiv i8 1, poison", "").is_undefined("poison");
}

#[test]
fn only_the_raw_significand_has_gfx6_s_fault() {
    let on_gfx6 = |ty, call| {
        let mut case = storing(ty, &format!("call {ty} @llvm.{call}(float 0x7FF0000000000000)"), "");
        case.options.target.processor = gcnsim_isa::Processor::from_name("tahiti").unwrap();
        case.run().words[0]
    };
    assert_eq!(on_gfx6("float", "amdgcn.frexp.mant.f32"), 0xffc0_0000);
    assert_eq!(on_gfx6("{ float, i32 }", "frexp.f32.i32"), 0x7f80_0000);
}

#[test]
fn elements_are_chosen_by_an_index_that_lanes_share_or_not() {
    for kept in [0, 3] {
        let body = format!(
            "%bits = and i32 %t, {kept} | %index = xor i32 %bits, 2
             %changed = insertelement <4 x i32> <i32 100, i32 200, i32 300, i32 400>, i32 %t, i32 %index
             %other = xor i32 %index, 1
             %new = extractelement <4 x i32> %changed, i32 %index | %old = extractelement <4 x i32> %changed, i32 %other
             %sum = add i32 %new, %old | store i32 %sum, ptr addrspace(1) %own"
        );
        kernel(&body, "").grid(1, 70).gives(|t| t + 100 * (((t & kept) ^ 3) + 1));
    }
}
