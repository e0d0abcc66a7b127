use super::*;

const STORE: &str = "store i32 %r, ptr addrspace(1) %own";

#[test]
fn phis_change_all_at_once_and_keep_the_values_of_lanes_that_left() {
    let body =
        "br label %loop|loop:|%a = phi i32 [ 1, %entry ], [ %b, %loop ]|%b = phi i32 [ 2, %entry ], [ %a, %loop ]
        %n = phi i32 [ 0, %entry ], [ %next, %loop ]|%next = add i32 %n, 1|%more = icmp ult i32 %n, %t
        br i1 %more, label %loop, label %done|done:|%tens = mul i32 %n, 10|%r = add i32 %tens, %a";
    kernel(&format!("{body}|{STORE}"), "").grid(1, 70).gives(|t| 10 * t + 1 + t % 2);
}

#[test]
fn lanes_meet_again_after_an_irreducible_cycle() {
    let body = "%odd = trunc i32 %t to i1|br i1 %odd, label %a, label %b
        a:|%x = phi i32 [ %t, %entry ], [ %y1, %b ]|%x1 = add i32 %x, 3|br label %b
        b:|%y = phi i32 [ %t, %entry ], [ %x1, %a ]|%y1 = shl i32 %y, 1|%more = icmp ult i32 %y1, 40
        br i1 %more, label %a, label %done
        done:|%all = call i64 @llvm.amdgcn.ballot.i64(i1 true)|%mask = trunc i64 %all to i32|%r = add i32 %y1, %mask";
    let last = |t: u32| std::iter::successors(Some(2 * (t + t % 2 * 3)), |y| Some(2 * (y + 3))).find(|&y| y >= 40);
    kernel(&format!("{body}|{STORE}"), "").grid(1, 12).gives(|t| last(t).unwrap() + 0xfff);
}

#[test]
fn each_lane_calls_its_own_target_to_its_own_depth() {
    let body = "%odd = trunc i32 %t to i1|%f = select i1 %odd, ptr @sum, ptr @negate|%r = call i32 %f(i32 %t)";
    let rest = "define i32 @negate(i32 %n) { %r = sub i32 0, %n  ret i32 %r }
        define i32 @sum(i32 %n) {|%keep = alloca i32, addrspace(5)|store i32 %n, ptr addrspace(5) %keep
        switch i32 %n, label %more [ i32 0, label %none ]|none:|ret i32 0
        more:|%less = sub i32 %n, 1|%rest = call i32 @sum(i32 %less)|%kept = load i32, ptr addrspace(5) %keep
        %r = add i32 %rest, %kept|ret i32 %r }";
    let expected = |t: u32| if t % 2 == 1 { t * (t + 1) / 2 } else { t.wrapping_neg() };
    kernel(&format!("{body}|{STORE}"), rest).grid(1, 9).gives(expected);
}

#[test]
fn cross_lane_intrinsics_read_the_right_lanes() {
    type Expected = fn(u32) -> u32;
    let cases: [(&str, Expected); 8] = [
        ("update.dpp.i32(i32 99, i32 %t, i32 258, i32 7, i32 15, i1 false)", |t| {
            if t % 16 < 14 && t < 48 { t + 2 } else { 99 }
        }),
        ("update.dpp.i32(i32 99, i32 %t, i32 312, i32 15, i32 15, i1 true)", |t| t.saturating_sub(1)),
        ("update.dpp.i32(i32 99, i32 %t, i32 289, i32 15, i32 15, i1 true)", |t| t & !15 | (t + 15) & 15),
        ("ds.swizzle(i32 %t, i32 4127)", |t| t ^ 4),
        ("ds.swizzle(i32 %t, i32 32795)", |t| t ^ 3),
        ("ds.permute(i32 %t, i32 %t)", |t| if t < 16 { 4 * t + 3 } else { 0 }),
        ("writelane.i32(i32 7, i32 65, i32 %t)", |t| if t == 1 { 7 } else { t }),
        ("wave.reduce.add.i32(i32 %t, i32 0)", |_| 2016),
    ];
    for (call, expected) in cases {
        kernel(&format!("%r = call i32 @llvm.amdgcn.{call}|{STORE}"), "").grid(1, 64).gives(expected);
    }
}

#[test]
fn a_kill_in_a_callee_ends_the_lane() {
    let rest = "define void @f(i32 %t) { %odd = trunc i32 %t to i1  call void @llvm.amdgcn.kill(i1 %odd)  ret void }";
    let case = kernel(&format!("call void @f(i32 %t)|%r = add i32 %t, 1|{STORE}"), rest);
    case.clone().grid(1, 8).gives(|t| t % 2 * (t + 1));
    case.gives(|_| 0);
}

#[test]
fn a_wavefront_that_spins_lets_the_others_run() {
    let body = "%first = icmp eq i32 %t, 0|%last = icmp eq i32 %t, 64|br i1 %first, label %spin, label %other
        spin:|%flag = load atomic i32, ptr addrspace(1) %out acquire, align 4|%set = trunc i32 %flag to i1
        br i1 %set, label %done, label %spin
        other:|br i1 %last, label %signal, label %done
        signal:|store atomic i32 1, ptr addrspace(1) %out release, align 4|br label %done|done:";
    assert_eq!(kernel(body, "").grid(1, 65).run().findings, []);
    kernel(body, "").grid(1, 1).finds(FindingKind::StepLimit, "100000");
}

#[test]
fn a_branch_on_poison_names_where_it_was_made() {
    let body = "%big = shl i32 1, %t|%odd = trunc i32 %big to i1|br i1 %odd, label %a, label %a|a:";
    let finding = kernel(body, "").grid(1, 40).mode(Mode::Run).is_undefined("poison");
    let places: Vec<_> =
        finding.sites.iter().map(|site| (site.source.as_ref().unwrap().to_string(), site.lane)).collect();
    assert_eq!(places, [("k.ll:6".into(), Some(32)), ("k.ll:4".into(), Some(32))]);
    assert_eq!(finding.sites[1].instruction, "%big = shl i32 1, %t");
}

#[test]
fn a_branch_on_an_unspecified_value_is_inconclusive() {
    let ran = kernel("%c = freeze i1 poison|br i1 %c, label %a, label %a|a:", "").run();
    assert!(ran.findings.is_empty() && ran.is_inconclusive);
}

#[test]
fn other_undefined_control_is_found() {
    let rest = "define void @f(i32 %x) { call void @f(i32 %x)  ret void }";
    kernel("unreachable|next:", "").is_undefined("unreachable");
    kernel("call void @llvm.assume(i1 false)", "").is_undefined("assumption");
    kernel("call void null()", "").is_undefined("no function");
    kernel("call void @f(i64 1)", rest).is_undefined("does not fit");
    kernel("call void @f(i32 noundef poison)", rest).is_undefined("noundef");
    kernel("call void @f(i32 1)", rest).mode(Mode::Run).finds(FindingKind::MemoryFault, "stack overflows");
    let skip = format!("%odd = trunc i32 %t to i1|br i1 %odd, label %a, label %b|a:|{BARRIER}|br label %b|b:");
    kernel(&skip, "").grid(1, 2).words();
    kernel(&format!("{skip}|{BARRIER}"), "").grid(1, 2).is_undefined("different barriers");
}

#[test]
fn what_is_not_implemented_names_itself_when_it_is_reached() {
    for (code, name) in [("call void @elsewhere()", "elsewhere"), (r#"call void asm "v_nop", ""()"#, "inline assembly")]
    {
        let case = kernel(
            &format!("%odd = trunc i32 %t to i1|br i1 %odd, label %a, label %b|a:|{code}|br label %b|b:"),
            "declare void @elsewhere()",
        );
        case.words();
        let error = case.grid(1, 2).try_run().unwrap_err();
        assert!(error.message.contains(name) && error.span.is_some(), "{error}");
    }
    assert!(kernel("%x = fneg fp128 poison", "").try_run().unwrap_err().message.contains("fp128"));
}
