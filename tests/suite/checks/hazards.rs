use super::{NONE, fragment_kinds};

const CPUS: [&str; 4] = ["gfx600", "gfx700", "gfx803", "gfx900"];

/// The wait states between two instructions on each generation; none where they do not exist.
const PAIRS: [(&str, &str, [Option<u8>; 4]); 13] = [
    ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s10", "s_getreg_b32 s11, hwreg(HW_REG_MODE)", [Some(2); 4]),
    (
        "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s10",
        "s_setreg_b32 hwreg(HW_REG_MODE, 2, 2), s10",
        [Some(1), Some(1), Some(2), Some(2)],
    ),
    ("v_readfirstlane_b32 s10, v0", "v_readlane_b32 s11, v0, s10", [Some(4); 4]),
    ("v_readfirstlane_b32 s10, v0", "v_readlane_b32 s11, v0, s12", [Some(0); 4]),
    ("v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v4, v5, v6, v7", [Some(4); 4]),
    (
        "v_readfirstlane_b32 s10, v0",
        "buffer_load_dword v4, v1, s[0:3], s10 offen",
        [Some(0), Some(0), Some(5), Some(5)],
    ),
    ("v_readfirstlane_b32 s10, v0", "s_load_dword s11, s[8:9], s10", [Some(4), Some(0), Some(0), Some(0)]),
    ("s_mov_b32 s2, s2", "s_buffer_load_dword s11, s[0:3], 0", [Some(4), Some(0), Some(0), Some(0)]),
    ("flat_store_dwordx4 v[2:3], v[4:7]", "v_mov_b32 v6, 0", [None, Some(1), Some(1), Some(1)]),
    ("v_mov_b32 v4, v0", "v_mov_b32_dpp v5, v4 row_shr:1", [None, None, Some(2), Some(2)]),
    ("v_mov_b32 v5, v0", "v_mac_f32_dpp v5, v4, v4 row_shr:1", [None, None, Some(2), Some(2)]),
    ("v_cmpx_eq_u32 vcc, v0, v0", "v_mov_b32_dpp v5, v4 row_shr:1", [None, None, Some(5), Some(5)]),
    ("s_mov_b32 m0, 0", "s_movrels_b32 s10, s11", [Some(0), Some(0), Some(0), Some(1)]),
];

#[test]
fn each_pair_needs_exactly_its_wait_states() {
    for (first, second, states) in PAIRS {
        for (cpu, needed) in CPUS.into_iter().zip(states).filter_map(|(cpu, states)| Some((cpu, states?))) {
            let with =
                |states: u8| fragment_kinds(cpu, &format!("{first}|{}{second}", "s_nop 0|".repeat(states.into())), "");
            assert_eq!(with(needed), NONE, "{cpu}: {second}");
            assert!(needed == 0 || with(needed - 1) == ["hazard"], "{cpu}: {second}");
        }
    }
}

#[test]
fn each_pair_of_cdna_needs_exactly_its_wait_states() {
    let long = "v_mfma_f32_16x16x4f16 a[0:15], v[2:3], v[4:5], a[0:15]";
    let pairs = [
        (long, "v_accvgpr_read_b32 v6, a3", [10, 11, 11, 12]),
        (long, "v_accvgpr_read_b32 v6, a16", [0; 4]),
        (long, long, [0; 4]),
        (long, "v_mfma_f32_4x4x4f16 a[16:19], a[0:1], v[4:5], a[16:19]", [4, 11, 11, 12]),
        (long, "v_accvgpr_write_b32 a3, v6", [7, 11, 11, 12]),
        ("v_mov_b32 v2, 0", long, [2; 4]),
        ("v_dot2_f32_f16 v6, v2, v2, v2", "v_mov_b32 v7, v6", [0, 3, 3, 3]),
        ("v_exp_f32 v6, v2", "v_mov_b32 v7, v6", [0, 0, 1, 1]),
        ("v_cmp_eq_u32 vcc, 0, v0", "v_cndmask_b32 v6, v2, v3, vcc", [0, 0, 2, 2]),
        ("flat_store_dwordx4 v[2:3], v[4:7]", "v_mov_b32 v6, 0", [1, 1, 2, 2]),
    ];
    for (first, second, states) in pairs {
        for (cpu, needed) in ["gfx908", "gfx90a", "gfx942", "gfx950"].into_iter().zip(states) {
            let with =
                |states: usize| fragment_kinds(cpu, &format!("{first}|{}{second}", "s_nop 0|".repeat(states)), "");
            assert_eq!(with(needed), NONE, "{cpu}: {second}");
            assert!(needed == 0 || with(needed - 1) == ["hazard"], "{cpu}: {second}");
        }
    }
}

#[test]
fn a_scalar_write_of_vcc_has_waited_for_the_vector_one() {
    let code = "v_cmp_eq_u32 vcc, 0, v0|s_mov_b64 vcc, 0|v_div_fmas_f32 v4, v5, v6, v7";
    assert_eq!(fragment_kinds("gfx900", code, ""), NONE);
}

#[test]
fn a_scalar_load_spoils_vccz_before_gfx8() {
    let code = "s_load_dword s10, s[8:9], 0|v_cmp_eq_u32 vcc, 0, v0|s_waitcnt lgkmcnt(0)|MEND|s_cbranch_vccz end|end:";
    assert_eq!(fragment_kinds("gfx700", &code.replace("MEND", "s_nop 0"), ""), ["hazard"]);
    assert_eq!(fragment_kinds("gfx700", &code.replace("MEND", "s_mov_b64 vcc, vcc"), ""), NONE);
    assert_eq!(fragment_kinds("gfx803", &code.replace("MEND", "s_nop 0"), ""), NONE);
}

#[test]
fn a_run_that_xnack_may_replay_keeps_its_operands_once_it_has_a_result() {
    let target = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx900:xnack+""#;
    let with_xnack = |code: &str| fragment_kinds("gfx900", &format!("{target}|{code}"), "");
    let overwrite = "global_load_dword v1, v1, s[8:9]";
    assert_eq!(with_xnack(&format!("global_load_dword v4, v1, s[8:9]|{overwrite}")), ["hazard"]);
    assert_eq!(with_xnack(&format!("global_load_dword v4, v1, s[8:9]|s_nop 0|{overwrite}")), NONE);
    assert_eq!(with_xnack(&format!("global_store_dword v1, v0, s[8:9]|{overwrite}")), NONE);
    let one_more = "global_load_dword v4, v[2:3], off";
    assert_eq!(with_xnack(&format!("global_store_dword v1, v0, s[8:9]|{overwrite}|{one_more}")), ["hazard"]);
    for (between, kinds) in [(4, &["hazard"][..]), (5, &[])] {
        let others: String = (0..between).map(|index| format!("global_load_dword v1{index}, v0, s[8:9]|")).collect();
        let code = format!("global_load_dword v4, v1, s[8:9]|{others}global_load_dword v1, v0, s[8:9]");
        assert_eq!(with_xnack(&code), kinds, "{between}");
    }
}
