use super::{NONE, kinds};

/// A kernel in which only v0, a buffer's address in `s[0:1]` and the lane's offset in v1 are set. It stores v2.
#[track_caller]
fn stored(code: &str) -> Vec<String> {
    let start = "s_load_dwordx2 s[0:1], s[0:1], 0|v_lshlrev_b32 v1, 2, v0|s_waitcnt lgkmcnt(0)";
    let descriptor = ".amdhsa_kernel k|.amdhsa_user_sgpr_kernarg_segment_ptr 1|.amdhsa_kernarg_size 8|.amdhsa_group_segment_fixed_size 1024|\
        .amdhsa_next_free_vgpr 12|.amdhsa_next_free_sgpr 24|.end_amdhsa_kernel";
    let text = format!(
        ".text|.p2align 8|k:|{start}|{code}|s_waitcnt 0|global_store_dword v1, v2, s[0:1]|s_endpgm|.rodata|.p2align 6|{descriptor}\n"
    );
    kinds("k.s", &text.replace('|', "\n"), "--mcpu gfx900 --global 64 --arg u32[64]")
}

const REGISTER: [&str; 1] = ["uninitialized-register"];
const LDS: [&str; 1] = ["lds-uninitialized"];

#[test]
fn a_value_is_followed_to_where_it_matters() {
    assert_eq!(stored("v_mov_b32 v3, v9|v_add_u32 v4, v3, v0|v_mov_b32 v2, 0"), NONE);
    assert_eq!(stored("v_mov_b32 v3, v9|v_add_u32 v2, v3, v0"), REGISTER);
    assert_eq!(stored("v_mov_b32 v2, 0|v_mac_f32 v9, v0, v0|v_mov_b32 v2, v9"), REGISTER);
    assert_eq!(stored("v_mov_b32 v2, 0|s_cmp_eq_u32 s20, 0|s_cbranch_scc1 on|on:"), REGISTER);
    assert_eq!(stored("v_mov_b32 v2, 0|v_cmp_eq_u32 vcc, 0, v9|s_and_saveexec_b64 s[20:21], vcc"), REGISTER);
    assert_eq!(stored("v_mov_b32 v2, 0|v_and_b32 v3, 252, v9|ds_write_b32 v3, v2"), REGISTER);
}

#[test]
fn only_the_chosen_side_of_a_select_matters() {
    assert_eq!(stored("v_cmp_gt_u32 vcc, 64, v0|v_cndmask_b32 v2, v9, v0, vcc"), NONE);
    assert_eq!(stored("v_cmp_gt_u32 vcc, 63, v0|v_cndmask_b32 v2, v9, v0, vcc"), REGISTER);
    assert_eq!(stored("s_cmp_eq_u32 0, 0|s_cselect_b32 s10, 1, s20|v_mov_b32 v2, s10"), NONE);
    assert_eq!(stored("s_cmp_eq_u32 0, 1|s_cselect_b32 s10, 1, s20|v_mov_b32 v2, s10"), REGISTER);
}

#[test]
fn a_lane_mask_is_followed_bit_by_bit() {
    let merge = "s_andn2_b64 s[20:21], s[20:21], MASK|s_or_b64 vcc, s[20:21], 1|v_cndmask_b32 v2, 0, v0, vcc";
    assert_eq!(stored(&merge.replace("MASK", "-2")), NONE);
    assert_eq!(stored(&merge.replace("MASK", "-4")), REGISTER);
}

#[test]
fn a_spilled_lane_mask_comes_back_as_it_went() {
    let spilled = |idle_bits: &str, copy: &str| {
        stored(&format!(
            "s_and_b32 s20, s20, {idle_bits}|v_writelane_b32 v9, s20, 3|v_mov_b32 v10, v9|v_readlane_b32 s21, {copy}, 3|\
             s_or_b32 vcc_lo, s21, 1|s_mov_b32 vcc_hi, 0|v_cndmask_b32 v2, 0, v0, vcc"
        ))
    };
    assert_eq!(spilled("1", "v9"), NONE);
    assert_eq!(spilled("3", "v9"), REGISTER);
    assert_eq!(spilled("1", "v10"), NONE);
}

#[test]
fn idioms_that_ignore_an_input_are_no_fault() {
    assert_eq!(stored("v_xor_b32 v2, v9, v9"), NONE);
    assert_eq!(stored("v_mov_b32 v4, 1|v_mad_u64_u32 v[2:3], vcc, v0, v0, v[4:5]"), NONE);
    assert_eq!(stored("v_writelane_b32 v9, s0, 3|v_readlane_b32 s10, v9, 3|v_mov_b32 v2, s10"), NONE);
    assert_eq!(stored("v_writelane_b32 v9, s0, 3|v_readlane_b32 s10, v9, 4|v_mov_b32 v2, s10"), REGISTER);
}

#[test]
fn lds_that_is_read_and_not_used_is_no_fault() {
    let pair = "ds_write_b32 v1, v0|ds_read2st64_b32 v[RANGE], v1 offset1:1";
    assert_eq!(stored(&pair.replace("RANGE", "2:3")), NONE);
    assert_eq!(stored(&format!("{}|s_waitcnt 0|v_mov_b32 v2, v4", pair.replace("RANGE", "3:4"))), LDS);
}

#[test]
fn lds_is_followed_to_the_byte() {
    assert_eq!(stored("ds_write_b8 v1, v0|ds_read_b32 v2, v1"), LDS);
    assert_eq!(stored("ds_write_b8 v1, v0|ds_read_u8 v2, v1"), NONE);
    assert_eq!(stored("ds_write_b8 v1, v0|ds_read_b32 v2, v1|s_waitcnt 0|v_and_b32 v2, 255, v2"), NONE);
    assert_eq!(stored("ds_write_b8 v1, v0|ds_read_b32 v2, v1|s_waitcnt 0|v_bfe_u32 v2, v2, 8, 8"), LDS);
}

#[test]
fn an_atomic_add_does_not_initialise() {
    assert_eq!(stored("ds_add_u32 v1, v0|ds_read_b32 v2, v1"), LDS);
    assert_eq!(stored("ds_wrxchg_rtn_b32 v3, v1, v0|ds_read_b32 v2, v1"), NONE);
}

#[test]
fn a_shuffle_is_followed_lane_by_lane() {
    let all_but_last = "s_bitset0_b32 exec_hi, 31|v_mov_b32 v9, 1|s_mov_b64 exec, -1|v_mov_b32 v2, 0|s_nop 4";
    assert_eq!(stored(&format!("{all_but_last}|v_mov_b32_dpp v2, v9 row_shr:1")), NONE);
    assert_eq!(stored(&format!("{all_but_last}|v_mov_b32_dpp v2, v9 row_shl:1")), REGISTER);
    assert_eq!(stored(&format!("{all_but_last}|v_and_b32 v3, 248, v1|ds_bpermute_b32 v2, v3, v9")), NONE);
    assert_eq!(stored(&format!("{all_but_last}|v_or_b32 v3, 4, v1|ds_bpermute_b32 v2, v3, v9")), REGISTER);
}

#[test]
fn padding_may_be_copied_but_not_used() {
    // Each lane has 16 bytes, and copies them to where they are.
    let copied = |writes: &str, then: &str| {
        stored(&format!(
            "v_lshlrev_b32 v3, 4, v0|v_mov_b32 v2, 0|{writes}|ds_read_b128 v[4:7], v3|s_waitcnt 0|ds_write_b128 v3, v[4:7]|{then}"
        ))
    };
    let char_and_double = "ds_write_b8 v3, v0|ds_write_b64 v3, v[0:1] offset:8";
    assert_eq!(copied(char_and_double, "s_nop 0"), NONE);
    assert_eq!(copied(char_and_double, "v_add_u32 v2, 1, v5"), LDS);
    assert_eq!(copied("ds_write_b96 v3, v[0:2]", "s_nop 0"), NONE);
    assert_eq!(copied("ds_write_b8 v3, v0|ds_write_b32 v3, v0 offset:8", "s_nop 0"), LDS);
    assert_eq!(stored("v_lshlrev_b32 v8, 4, v0|v_mov_b32 v2, 0|ds_write_b128 v8, v[0:3]"), NONE);
    assert_eq!(
        stored("v_lshlrev_b32 v8, 4, v0|v_mov_b32 v2, 0|v_add_u32 v3, 1, v3|ds_write_b128 v8, v[0:3]"),
        REGISTER
    );
}

#[test]
fn a_hole_in_an_array_is_no_padding() {
    assert_eq!(stored("s_bitset0_b32 exec_hi, 31|ds_write_b32 v1, v0|s_mov_b64 exec, -1|ds_read_b32 v2, v1"), LDS);
}

#[test]
fn a_value_keeps_its_origin_beside_idle_lanes_that_were_never_set() {
    let code =
        "v_mov_b32 v2, 0|s_bitset0_b32 exec_lo, 0|v_mov_b32 v8, 1|ds_read_b32 v9, v1|s_waitcnt 0|v_add_u32 v2, v8, v9";
    assert_eq!(stored(code), LDS);
}
