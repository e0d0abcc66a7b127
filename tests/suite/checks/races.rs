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
fn lanes_race_across_instructions_only_on_request() {
    let exchange = "ds_write_b32 v1, v0|v_xor_b32 v1, 4, v1|ds_read_b32 v4, v1";
    assert_eq!(two_waves(exchange, ""), NONE);
    assert_eq!(two_waves(exchange, "--strict-lanes"), ["lds-race"]);
    assert_eq!(two_waves("ds_write_b32 v1, v0|ds_read_b32 v4, v1", "--strict-lanes"), NONE);
    assert_eq!(fragment_kinds("gfx900", "ds_write_b32 v4, v0", "--strict-lanes"), ["lds-race"]);
    assert_eq!(fragment_kinds("gfx900", "ds_write_b32 v4, v5", "--strict-lanes"), NONE);
}

#[test]
fn lanes_that_store_different_values_at_once_race() {
    let one_wave = |code: &str| fragment_kinds("gfx900", code, "");
    assert_eq!(one_wave("ds_write_b32 v4, v0"), ["lds-race"]);
    assert_eq!(one_wave("ds_write_b32 v4, v5"), NONE);
    assert_eq!(one_wave("v_min_u32 v1, 248, v1|global_store_dword v1, v0, s[8:9]"), ["global-race"]);
    assert_eq!(one_wave("v_xor_b32 v1, 84, v1|global_store_dword v1, v0, s[8:9]"), NONE);
    assert_eq!(one_wave("v_mov_b32 v4, v0|v_add_u32 v5, 1, v0|ds_write_b64 v1, v[4:5]"), NONE);
    assert_eq!(one_wave("v_mov_b32 v4, v0|v_mov_b32 v5, v0|ds_write_b64 v1, v[4:5]"), ["lds-race"]);
}

/// Lane 0 of each of two workgroups runs `code`, with `v4` zero, `v5` one, and `v6` and `s20` the workgroup's number.
#[track_caller]
fn two_groups(code: &str) -> Vec<String> {
    let start = "s_mov_b64 exec, 1|v_mov_b32 v5, 1|global_atomic_add v6, v4, v5, s[8:9] offset:400 glc|s_waitcnt 0|\
        v_readfirstlane_b32 s20, v6|s_cmp_eq_u32 s20, 0";
    fragment_kinds("gfx900", &format!("{start}|{code}|end:"), "--groups 2 --local 64")
}

#[test]
fn an_atomic_orders_only_what_depends_on_it_through_the_same_word() {
    let ticket = "global_atomic_add v7, v4, v5, s[8:9] offset:WORD glc|s_waitcnt 0|buffer_wbinvl1_vol";
    let code = format!(
        "s_cbranch_scc0 consume|global_store_dword v4, v5, s[8:9]|DRAIN|{}|s_branch end|consume:|{ticket}|DECIDE|\
        global_load_dword v8, v4, s[8:9]",
        ticket.replace("WORD", "8")
    );
    let with = |drain: &str, word: &str, decide: &str| {
        two_groups(&code.replace("DRAIN", drain).replace("WORD", word).replace("DECIDE", decide))
    };
    let branch = "v_cmp_eq_u32 vcc, 0, v7|s_cbranch_vccnz end";
    assert_eq!(with("s_waitcnt vmcnt(0)", "8", branch), NONE);
    assert_eq!(with("s_waitcnt vmcnt(0)", "8", "v_subrev_u32 v4, 1, v7"), NONE);
    assert_eq!(with("s_waitcnt vmcnt(0)", "8", "s_nop 0"), ["global-race"]);
    // The second of these would share a component of the clock with the right word, were it hashed.
    for other_word in ["12", "252"] {
        assert_eq!(with("s_waitcnt vmcnt(0)", other_word, &branch.replace("0, v7", "9, v7")), ["global-race"]);
    }
    assert_eq!(with("s_nop 0", "8", branch), ["global-race"]);
}

#[test]
fn a_reset_races_with_atomics_unless_it_follows_them_all() {
    let reset = "global_store_dword v4, v4, s[8:9]";
    for atomic in ["global_atomic_add v7, v4, v5, s[8:9] glc", "global_atomic_cmpswap v7, v4, v[5:6], s[8:9] glc"] {
        assert_eq!(two_groups(&format!("s_cbranch_scc0 count|{reset}|count:|{atomic}")), ["global-race"]);
    }
    let last_resets =
        format!("global_atomic_add v7, v4, v5, s[8:9] glc|s_waitcnt 0|v_cmpx_eq_u32 vcc, 1, v7|s_nop 4|{reset}");
    assert_eq!(two_groups(&last_resets), NONE);
}

#[test]
fn only_the_read_that_seeds_a_compare_and_swap_is_excused() {
    let add = "global_load_dword v9, v4, s[8:9]|s_waitcnt 0|again:|v_add_u32 v8, 1, v9|\
        global_atomic_cmpswap v7, v4, v[8:9], s[8:9] glc|s_waitcnt 0|v_cmp_ne_u32 vcc, v7, v9|v_mov_b32 v9, v7|s_cbranch_vccnz again";
    assert_eq!(two_groups(add), NONE);
    assert_eq!(two_groups(&format!("{add}|global_load_dword v9, v4, s[8:9]")), ["global-race"]);
    assert_eq!(two_groups(&format!("global_load_dword v10, v4, s[8:9]|{add}")), ["global-race"]);
}

#[test]
fn a_plain_store_gives_a_lock_back() {
    let code = "v_mov_b32 v8, 1|retry:|global_atomic_cmpswap v7, v4, v[8:9], s[8:9] glc|s_waitcnt 0|buffer_wbinvl1_vol|\
        v_cmp_ne_u32 vcc, 0, v7|s_cbranch_vccnz missed|global_store_dword v4, v6, s[8:9] offset:4|s_waitcnt 0|\
        global_store_dword v4, v4, s[8:9]|missed:|s_cbranch_vccnz retry";
    assert_eq!(two_groups(code), NONE);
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

/// Each work-item adds one to its own word. The last one also reads a word of a far page, if `%other` names one.
const INCREMENT: &str = "
define amdgpu_kernel void @k(ptr addrspace(1) %words, i32 %other) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %group, 64
  %id = add i32 %first, %lane
  %is_last = icmp eq i32 %id, 32767
  %index = select i1 %is_last, i32 %other, i32 %id
  %from = getelementptr i32, ptr addrspace(1) %words, i32 %index
  %to = getelementptr i32, ptr addrspace(1) %words, i32 %id
  %old = load i32, ptr addrspace(1) %from
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %to
  ret void
}";

#[test]
fn a_launch_that_is_run_again_to_name_a_race_takes_effect_once_on_any_number_of_threads() {
    let sandbox = Sandbox::with("k.ll", INCREMENT);
    sandbox.run("lower k.ll --emit obj -o k.hsaco").exits(0);
    for (file, (other, races)) in
        ["k.ll", "k.hsaco"].into_iter().flat_map(|file| [(file, (32767, 0)), (file, (2000, 1))])
    {
        let [alone, shared] = [1, 4].map(|threads| {
            let launch =
                format!("--global 32768 --local 64 --arg u32[32768]=iota --arg u32:{other} --threads {threads}");
            let mut findings =
                sandbox.run(&format!("check {file} {launch} --save 0=out.bin --json")).json()["findings"].clone();
            let expected: Vec<u8> = (1..32768u32).flat_map(u32::to_le_bytes).collect();
            assert!(sandbox.read("out.bin").starts_with(&expected));
            findings.as_array_mut().unwrap().iter_mut().for_each(|finding| drop(finding["debug"].take()));
            findings
        });
        assert_eq!(alone.as_array().unwrap().len(), races, "{alone}");
        assert_eq!(alone, shared);
    }
}
