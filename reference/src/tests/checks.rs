use FindingKind::*;

use super::*;

const TILE: &str = "@tile = addrspace(3) global [128 x i32] undef|declare void @_Z7barrierj(i32)";
const MINE: &str = "%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %t";

#[track_caller]
fn kinds(case: Case) -> Vec<FindingKind> {
    case.mode(Mode::CheckSource).run().findings.iter().map(|finding| finding.kind).collect()
}

#[test]
fn a_check_goes_on_after_a_finding_and_blames_nothing_that_follows_from_it() {
    let body =
        "%q = udiv i32 1, %g|%p = getelementptr i32, ptr addrspace(1) %out, i32 %q|store i32 1, ptr addrspace(1) %p
        %far = getelementptr i32, ptr addrspace(3) @tile, i32 128|%v = load i32, ptr addrspace(3) %far
        store i32 %v, ptr addrspace(1) %own";
    assert_eq!(kinds(kernel(body, TILE).grid(1, 64)), [UndefinedBehavior, LdsOutOfBounds]);
}

#[test]
fn an_unset_value_is_traced_to_its_read() {
    let body = |last| {
        format!("%sum = alloca i32, addrspace(5)|%v = load i32, ptr addrspace(5) %sum|%w = add i32 %v, 1|{last}")
    };
    assert_eq!(kinds(kernel(&body("store i32 %w, ptr addrspace(3) @tile"), TILE)), []);
    for mode in [Mode::CheckSource, Mode::CheckIr] {
        let finding =
            kernel(&body("store i32 %w, ptr addrspace(1) %out"), "").mode(mode).finds(UninitializedRegister, "`sum`");
        assert!(finding.sites[0].instruction.starts_with("%v = load") && finding.sites[1].role == "used");
    }
}

#[test]
fn a_barrier_orders_only_what_its_flags_name_and_needs_every_work_item() {
    let exchange = |between: &str| {
        let body = format!(
            "{MINE}|store i32 %t, ptr addrspace(3) %mine|{between}|%v = load i32, ptr addrspace(3) @tile
             store i32 %v, ptr addrspace(1) %own"
        );
        kinds(kernel(&body, TILE).grid(1, 128))
    };
    let under = |limit| {
        format!(
            "%c = icmp ult i32 %t, {limit}|br i1 %c, label %a, label %b|a:|call void @_Z7barrierj(i32 1)|br label %b|b:"
        )
    };
    assert_eq!(exchange("call void @_Z7barrierj(i32 1)"), []);
    assert_eq!(exchange("call void @_Z7barrierj(i32 2)"), [LdsRace]);
    assert_eq!(exchange(&under(128)), []);
    assert!([3, 64].into_iter().all(|limit| exchange(&under(limit)).contains(&BarrierDivergence)));
}

#[test]
fn atomics_race_outside_their_scope() {
    let count = |scope| {
        kinds(
            kernel(&format!(r#"atomicrmw add ptr addrspace(1) %out, i32 1 syncscope("{scope}") monotonic"#), "")
                .grid(2, 64),
        )
    };
    assert_eq!((count("agent"), count("workgroup")), (vec![], vec![GlobalRace]));
}

#[test]
fn a_release_orders_only_the_acquire_that_reads_its_place() {
    let hand_over = |flag| {
        let body = format!(
            "%data = getelementptr i32, ptr addrspace(1) %out, i32 8|%flag = getelementptr i32, ptr addrspace(1) %out, i32 {flag}
             %first = icmp eq i32 %g, 0|br i1 %first, label %give, label %take
             give:|store i32 5, ptr addrspace(1) %data|store atomic i32 1, ptr addrspace(1) %out release, align 4|ret void
             take:|%f = load atomic i32, ptr addrspace(1) %flag acquire, align 4|%v = load i32, ptr addrspace(1) %data"
        );
        kinds(kernel(&body, "").grid(2, 1))
    };
    assert_eq!((hand_over(0), hand_over(1)), (vec![], vec![GlobalRace]));
}
