use super::arithmetic::knowledge;
use super::*;

const SAME: &str = "define i32 @same(i32 %x) { ret i32 %x }|define float @same.f(float %x) { ret float %x }
    define ptr @same.p(ptr %x) { ret ptr %x }|!0 = !{i32 1, i32 4, i32 -1, i32 0}";
const NAN: &str = "0x7FF8000000000000";

#[test]
fn a_value_that_breaks_its_attribute_is_poison() {
    let pointer = |attribute, address| format!("call {attribute} ptr @same.p(ptr inttoptr (i64 {address} to ptr))");
    let loaded = |value| format!("store i32 {value}, ptr addrspace(1) %out|load i32, ptr addrspace(1) %out, !range !0");
    let offset = |flag, by| {
        format!("%p = inttoptr i32 4 to ptr addrspace(3)|getelementptr {flag} i8, ptr addrspace(3) %p, i32 {by}")
    };
    for (ty, broken, kept) in [
        ("i32", "call range(i32 -2, 2) i32 @same(i32 2)".into(), "call range(i32 -2, 2) i32 @same(i32 -2)".into()),
        ("i32", "call i32 @same(i32 range(i32 0, 2) 2)".into(), "call i32 @same(i32 range(i32 0, 2) 1)".into()),
        ("i32", loaded(0), loaded(-1)),
        (
            "float",
            "call nofpclass(nzero) float @same.f(float -0.0)".into(),
            "call nofpclass(nzero) float @same.f(float 0.0)".into(),
        ),
        ("float", format!("call nnan float @same.f(float {NAN})"), format!("call ninf float @same.f(float {NAN})")),
        ("ptr", pointer("nonnull", 0), pointer("nonnull", 1)),
        ("ptr", pointer("align 8", 4), pointer("align 8", 8)),
        ("ptr addrspace(3)", offset("nusw", -5), offset("nusw", -4)),
        ("ptr addrspace(3)", offset("nuw", -1), offset("nuw", 1)),
    ] {
        assert_eq!(knowledge(Mode::Verify, ty, &broken, SAME), Some(ByteState::Poison), "{broken}");
        assert_eq!(knowledge(Mode::Verify, ty, &kept, SAME), None, "{kept}");
    }
}

#[test]
fn a_function_that_breaks_its_attribute_is_undefined() {
    const STORE: &str = "store i32 1, ptr addrspace(1) %p";
    const GLOBAL: &str = "store i32 1, ptr addrspace(1) @g";
    const OWN: &str = "%a = alloca i32, addrspace(5)|store i32 1, ptr addrspace(5) %a";
    let calling = |parameter: &str, attribute: &str, body: &str| {
        let rest = format!(
            "@g = addrspace(1) global i32 0|define void @inner(ptr addrspace(1) %p) {{ {STORE}  ret void }}
             define void @f(ptr addrspace(1) {parameter} %p) {attribute} {{|{body}|ret void }}"
        );
        kernel("call void @f(ptr addrspace(1) %out)", &rest)
    };
    for (parameter, attribute, broken, kept, cause) in [
        ("", "memory(none)", STORE, OWN, "not to write"),
        (
            "",
            "memory(read)",
            "call void @inner(ptr addrspace(1) %p)",
            "%v = load i32, ptr addrspace(1) %p",
            "not to write",
        ),
        ("", "memory(argmem: readwrite)", GLOBAL, STORE, "not to write"),
        ("readonly", "", STORE, GLOBAL, "not to write"),
        ("readnone", "", "%v = load i32, ptr addrspace(1) %p", GLOBAL, "not to read"),
        ("", r#""amdgpu-no-workitem-id-y""#, "%y = call i32 @llvm.amdgcn.workitem.id.y()", "", "workitem-id-y"),
    ] {
        calling(parameter, attribute, broken).is_undefined(cause);
        calling(parameter, attribute, kept).words();
    }
    calling("", "noreturn", "").is_undefined("noreturn");
    calling("", "norecurse", "call void @f(ptr addrspace(1) %p)").is_undefined("norecurse");
    calling("dereferenceable(1025)", "", "").is_undefined("dereferenceable");
    calling("dereferenceable(1024)", "", "").words();
    kernel("%r = call i32 @f(i32 1)", "define i32 @f(i32 returned %x) { ret i32 2 }").is_undefined("returned");
}

#[test]
fn bundles_are_assumptions() {
    let assume = |bundle| kernel(&format!("call void @llvm.assume(i1 true) [ {bundle} ]"), "");
    assume(r#""align"(ptr addrspace(1) %out, i64 16), "dereferenceable"(ptr addrspace(1) %out, i64 8)"#).words();
    assume(r#""align"(ptr addrspace(1) %out, i64 16, i64 4)"#).is_undefined("poison");
    assume(r#""nonnull"(ptr null)"#).is_undefined("poison");
    assume(r#""separate_storage"(ptr addrspace(1) %out, ptr addrspace(1) %own)"#).is_undefined("separate");
    assert!(assume(r#""nofree"(ptr addrspace(1) %out)"#).run().is_inconclusive);
}

#[test]
fn an_alloca_is_dead_outside_its_lifetime() {
    let with = |code: &str| {
        let marker = |name| format!("call void @llvm.lifetime.{name}.p5(ptr addrspace(5) %a)");
        let code = code.replace("START", &marker("start")).replace("END", &marker("end"));
        format!("%a = alloca i32, addrspace(5)|{}", code.replace("STORE", "store i32 1, ptr addrspace(5) %a"))
    };
    kernel(&with("START|STORE|END"), "").words();
    kernel(&with("STORE|START"), "").is_undefined("lifetime");
    kernel(&with("START|END|STORE"), "").is_undefined("lifetime");
    let late = with("START|STORE|END|load i32, ptr addrspace(5) %a");
    assert_eq!(knowledge(Mode::Verify, "i32", &late, ""), Some(ByteState::Poison));
}

#[test]
fn undef_may_be_the_worst_value() {
    kernel("br i1 undef, label %a, label %a|a:", "").is_undefined("undef");
    kernel("%r = udiv i8 1, undef", "").is_undefined("undef");
    kernel("%d = or i8 undef, 1|%r = udiv i8 1, %d", "").words();
}

#[test]
fn an_audit_finds_broken_promises_about_aliasing() {
    const NODES: &str = r#"!0 = !{!"root"}|!1 = !{!"int", !0, i64 0}|!2 = !{!"float", !0, i64 0}
        !3 = !{!1, !1, i64 0}|!4 = !{!2, !2, i64 0}|!5 = !{}|!6 = distinct !{!6}|!7 = distinct !{!7, !6}|!8 = !{!7}
        define void @f(ptr addrspace(1) noalias %p, ptr addrspace(1) %q) {
        store i32 1, ptr addrspace(1) %p|%v = load i32, ptr addrspace(1) %q|ret void }
        define void @g(ptr addrspace(1) initializes((0, 4)) %p) { store i32 1, ptr addrspace(1) %p  ret void }
        define void @h(ptr addrspace(1) initializes((0, 8)) %p) { store i32 1, ptr addrspace(1) %p  ret void }"#;
    let pair =
        |store, load| format!("store i32 1, ptr addrspace(1) %out{store}|%v = load i32, ptr addrspace(1) %own{load}");
    let calling = |offset| {
        format!(
            "%q = getelementptr i32, ptr addrspace(1) %out, i32 {offset}|call void @f(ptr addrspace(1) %out, ptr addrspace(1) %q)"
        )
    };
    for (broken, kept) in [
        (pair(", !tbaa !3", ", !tbaa !4"), pair(", !tbaa !3", ", !tbaa !3")),
        (pair("", ", !invariant.load !5"), pair("", "")),
        (pair(", !alias.scope !8", ", !noalias !8"), pair(", !alias.scope !8", ", !alias.scope !8")),
        (calling(0), calling(1)),
        ("call void @h(ptr addrspace(1) %out)".into(), "call void @g(ptr addrspace(1) %out)".into()),
    ] {
        for (body, expected) in [(broken, true), (kept, false)] {
            let mut case = kernel(&body, NODES);
            case.options.audits_aliasing = true;
            assert_eq!(case.run().is_inconclusive, expected, "{body}");
        }
    }
}

#[test]
fn what_the_kernel_cannot_reach_does_not_stop_it() {
    let rest = "@lds = addrspace(3) global i32 1|@huge = addrspace(1) global [2000000000 x i8] zeroinitializer
        @odd = addrspace(1) global fp128 0xL1|@way = addrspace(1) global ptr addrspace(1) @odd";
    kernel("", rest).words();
    for (name, cause) in [("(3) @lds", "initializer"), ("(1) @huge", "exceeds limit"), ("(1) @way", "fp128")] {
        let error = kernel(&format!("%v = load i8, ptr addrspace{name}"), rest).try_run().unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn graphics_code_has_no_claim_to_a_kernels_inputs() {
    for (convention, is_inconclusive) in [("amdgpu_gfx", true), ("fastcc", false)] {
        let callee =
            format!("define {convention} i32 @f() {{ %id = call i32 @llvm.amdgcn.workgroup.id.y()|ret i32 %id }}");
        let case = kernel(&format!("%id = call {convention} i32 @f()|store i32 %id, ptr addrspace(1) %own"), &callee);
        assert!(!case.run().is_inconclusive);
        assert_eq!(case.mode(Mode::VerifyForeign).run().is_inconclusive, is_inconclusive);
    }
}
