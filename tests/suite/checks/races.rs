use super::{NONE, fragment_kinds, kinds};
use crate::support::Sandbox;

#[track_caller]
fn two_waves(code: &str, flags: &str) -> Vec<String> {
    fragment_kinds("gfx900", code, &format!("--global 128 --local 128 {flags}"))
}

#[test]
fn neighbouring_bytes_do_not_race() {
    let interleaved = "v_lshrrev_b32 v4, 6, v0|v_and_b32 v1, 252, v1|v_or_b32 v1, v1, v4";
    assert_eq!(two_waves(&format!("{interleaved}|ds_write_b8 v1, v0"), ""), NONE);
    assert_eq!(two_waves(&format!("{interleaved}|ds_write_b8 v1, v0|ds_read_u8 v5, v1 offset:1"), ""), ["lds-race"]);
}

#[test]
fn writes_of_one_value_race_only_on_request() {
    for (store, kind) in
        [("ds_write_b32 v4, VALUE", "lds-race"), ("global_store_dword v4, VALUE, s[8:9]", "global-race")]
    {
        let (same, differing) =
            (format!("v_mov_b32 v5, 7|{}", store.replace("VALUE", "v5")), store.replace("VALUE", "v0"));
        assert_eq!(two_waves(&same, ""), NONE);
        assert_eq!(two_waves(&same, "--strict-writes"), [kind]);
        assert_eq!(two_waves(&differing, ""), [kind]);
    }
}

#[test]
fn lanes_race_only_on_request() {
    let exchange = "ds_write_b32 v1, v0|v_xor_b32 v1, 4, v1|ds_read_b32 v4, v1";
    assert_eq!(two_waves(exchange, ""), NONE);
    assert_eq!(two_waves(exchange, "--strict-lanes"), ["lds-race"]);
    assert_eq!(two_waves("ds_write_b32 v1, v0|ds_read_b32 v4, v1", "--strict-lanes"), NONE);
    assert_eq!(fragment_kinds("gfx900", "ds_write_b32 v4, v0", "--strict-lanes"), ["lds-race"]);
    assert_eq!(fragment_kinds("gfx900", "ds_write_b32 v4, v5", "--strict-lanes"), NONE);
}

#[test]
fn a_barrier_orders_global_memory_within_a_workgroup_only() {
    let code = "global_store_dword v1, v0, s[8:9]|s_waitcnt vmcnt(0)|s_barrier|v_xor_b32 v1, 256, v1|global_load_dword v4, v1, s[8:9]";
    assert_eq!(two_waves(code, ""), NONE);
    assert_eq!(two_waves(&code.replace("s_barrier|", ""), ""), ["global-race"]);
    assert_eq!(fragment_kinds("gfx900", code, "--groups 2 --local 128"), ["global-race"]);
}

#[test]
fn a_write_races_with_any_of_many_readers() {
    let last_writes = "ds_read_b32 v5, v4|v_cmpx_eq_u32 vcc, 0xff, v0|ds_write_b32 v4, v0";
    assert_eq!(fragment_kinds("gfx900", last_writes, "--global 256 --local 256"), ["lds-race"]);
}

/// The first wavefront of the producer hands a word to the other wavefront or workgroup.
const HAND_OVER: &str = r#"
@lds = addrspace(3) global [2 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %global, ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %data = getelementptr i32, ptr addrspace(SPACE) BASE, i32 0
  %flag = getelementptr i32, ptr addrspace(SPACE) BASE, i32 1
  PREPARE
  %id = add i32 %item, %group
  %is_producer = icmp ult i32 %id, CONSUMER
  br i1 %is_producer, label %produce, label %poll
produce:
  EARLY store i32 42, ptr addrspace(SPACE) %data
  PUBLISH
  LATE store i32 42, ptr addrspace(SPACE) %data
  ret void
poll:
  %seen = load atomic i32, ptr addrspace(SPACE) %flag syncscope("SCOPE") acquire, align 4
  %ready = icmp ne i32 %seen, 0
  br i1 %ready, label %consume, label %poll
consume:
  %value = load i32, ptr addrspace(SPACE) %data
  store i32 %value, ptr addrspace(1) %out
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()
"#;

fn hand_overs() -> Vec<(String, &'static str, Vec<&'static str>)> {
    let clear = "store i32 0, ptr addrspace(3) %flag\n fence syncscope(\"workgroup\") release\n call void @llvm.amdgcn.s.barrier()";
    let store = r#"store atomic i32 1, ptr addrspace(SPACE) %flag syncscope("SCOPE") release, align 4"#;
    let add = r#"%old = atomicrmw add ptr addrspace(SPACE) %flag, i32 1 syncscope("SCOPE") release"#;
    let mut all = Vec::new();
    for (words, launch, race) in [
        (["3", "@lds", clear, "64", "workgroup"], "--global 128 --local 128", "lds-race"),
        (["1", "%global", "", "1", "agent"], "--groups 2 --local 1", "global-race"),
    ] {
        for (publish, is_late) in [(store, false), (store, true), (add, false), (add, true)] {
            let (early, late) = if is_late { (";", "") } else { ("", ";") };
            let text = HAND_OVER.replace("PUBLISH", publish).replace("EARLY", early).replace("LATE", late);
            let names = ["SPACE", "BASE", "PREPARE", "CONSUMER", "SCOPE"];
            let text = names.into_iter().zip(words).fold(text, |text, (name, word)| text.replace(name, word));
            all.push((text, launch, Vec::from_iter(is_late.then_some(race))));
        }
    }
    all
}

#[test]
fn release_and_acquire_order_what_comes_before_the_release() {
    for (text, launch, expected) in hand_overs() {
        assert_eq!(kinds("k.ll", &text, &format!("{launch} --arg u32[2] --arg u32[1]")), expected, "{text}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn release_and_acquire_are_recognised_in_llvms_code() {
    for (text, launch, expected) in hand_overs() {
        for cpu in ["gfx700", "gfx803", "gfx900"] {
            let assembly = Sandbox::with("k.ll", &text)
                .tool(&format!("llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} k.ll -o -"))
                .stdout;
            assert_eq!(kinds("k.s", &assembly, &format!("{launch} --arg u32[2] --arg u32[1]")), expected, "{assembly}");
        }
    }
}
