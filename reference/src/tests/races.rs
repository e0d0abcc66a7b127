use super::*;

const TILE: &str = "@tile = addrspace(3) global [128 x i32] poison";

/// Each work-item writes its own word, and then reads a partner's.
fn exchange(manner: &str, between: &str, distance: u32) -> Case {
    let body = format!(
        "%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %t|store {manner} i32 %t, ptr addrspace(3) %mine|{between}
         %other = xor i32 %t, {distance}|%theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
         %r = load {manner} i32, ptr addrspace(3) %theirs|store i32 %r, ptr addrspace(1) %own"
    );
    kernel(&body, TILE).grid(1, 128)
}

#[test]
fn wavefronts_need_a_barrier() {
    exchange("", BARRIER, 64).gives(|t| t ^ 64);
    let finding = exchange("volatile", "fence seq_cst", 64).is_undefined("another wavefront");
    let sites: Vec<_> =
        finding.sites.iter().map(|site| (&*site.role, site.wave, site.variable.as_deref(), site.offset)).collect();
    assert_eq!(sites, [("write", 1, Some("tile"), Some(256)), ("read", 0, Some("tile"), Some(256))]);
    assert_eq!(exchange("", "", 64).mode(Mode::Run).run().findings, []);
}

#[test]
fn lanes_need_only_what_binds_a_compiler() {
    exchange("", "", 1).is_undefined("another lane");
    exchange("volatile", "", 1).gives(|t| t ^ 1);
    exchange("", "call void @llvm.amdgcn.wave.barrier()", 1).gives(|t| t ^ 1);
    kernel("store volatile i32 %t, ptr addrspace(1) %out", "").grid(1, 2).is_undefined("another lane");
}

#[test]
fn a_write_must_wait_for_all_readers() {
    let body = |between| {
        format!(
            "%seen = load i32, ptr addrspace(1) %out|{between}|%last = icmp eq i32 %t, 127|br i1 %last, label %write, label %done
             write:|store i32 1, ptr addrspace(1) %out|br label %done|done:"
        )
    };
    kernel(&body(BARRIER), "").grid(1, 128).words();
    kernel(&body("fence seq_cst"), "").grid(1, 128).is_undefined("another wavefront");
}

#[test]
fn neighbouring_bytes_and_equal_values_do_not_race() {
    kernel(
        "%p = getelementptr i8, ptr addrspace(1) %out, i32 %g|%b = trunc i32 %g to i8|store i8 %b, ptr addrspace(1) %p",
        "",
    )
    .grid(4, 1)
    .gives(|_| 0x0302_0100);
    kernel(
        "store i32 7, ptr addrspace(1) %out|%r = load i32, ptr addrspace(1) %out|store i32 %r, ptr addrspace(1) %own",
        "",
    )
    .grid(3, 128)
    .gives(|_| 7);
}

#[test]
fn workgroups_race_alike_at_any_thread_count() {
    let mut case = kernel("%half = lshr i32 %g, 1|%p = getelementptr i32, ptr addrspace(1) %out, i32 %half|store i32 %g, ptr addrspace(1) %p", "").grid(64, 1);
    let serial = case.is_undefined("another workgroup");
    case.dispatch.threads = 4;
    assert_eq!(case.is_undefined("another workgroup"), serial);
}

#[test]
fn the_order_of_atomics_matters_only_where_it_can_show() {
    let add = "%old = atomicrmw add ptr addrspace(1) %out, i32 1 monotonic";
    let mut counting = kernel(add, "").grid(20, 70);
    counting.dispatch.threads = 3;
    assert_eq!(counting.words()[0], 1400);
    for body in [&format!("{add}|%used = add i32 %old, 1"), &add.replace(" add ", " xchg ")] {
        let ran = kernel(body, "").grid(1, 2).run();
        assert!(ran.findings.is_empty() && ran.is_inconclusive, "{body}");
    }
    kernel(&format!("{add}|%plain = load i32, ptr addrspace(1) %out"), "").grid(2, 1).is_undefined("race");
}

#[test]
fn release_and_acquire_order_workgroups() {
    let last_one_sums = |ordering| {
        let body = format!(
            "%slot = add i32 %g, 1|%p = getelementptr i32, ptr addrspace(1) %out, i32 %slot|store i32 5, ptr addrspace(1) %p
             %ticket = atomicrmw add ptr addrspace(1) %out, i32 1 {ordering}|%last = icmp eq i32 %ticket, 1
             br i1 %last, label %sum, label %done|sum:|%first = getelementptr i32, ptr addrspace(1) %out, i32 1
             %both = load <2 x i32>, ptr addrspace(1) %first, align 4|br label %done|done:"
        );
        kernel(&body, "").grid(2, 1)
    };
    assert_eq!(last_one_sums("acq_rel").run().findings, []);
    last_one_sums("monotonic").is_undefined("another workgroup");
    last_one_sums(r#"syncscope("workgroup") acq_rel"#).is_undefined("another workgroup");
}
