use super::{NONE, fragment_kinds};

/// `code` is sound with `good` in place of `WAIT`, and not with `bad`.
#[track_caller]
fn needs(cpu: &str, code: &str, good: &str, bad: &str) {
    let with = |wait: &str| {
        fragment_kinds(cpu, &code.replace("WAIT", &format!("s_waitcnt {wait}")), "--global 128 --local 128")
    };
    assert_eq!(with(good), NONE, "{good}");
    assert_eq!(with(bad), ["missing-waitcnt"], "{bad}");
}

#[test]
fn loads_and_stores_finish_in_order() {
    let code =
        "buffer_load_dword v4, v1, s[0:3], 0 offen|buffer_store_dword v0, v1, s[0:3], 0 offen|WAIT|v_mov_b32 v5, v4";
    needs("gfx803", code, "vmcnt(1)", "vmcnt(2)");
}

#[test]
fn scalar_loads_finish_in_any_order() {
    needs(
        "gfx900",
        "s_load_dword s10, s[8:9], 0|s_load_dword s11, s[8:9], 4|WAIT|s_mov_b32 s12, s10",
        "lgkmcnt(0)",
        "lgkmcnt(1)",
    );
}

#[test]
fn a_scalar_load_proves_nothing_about_lds() {
    needs("gfx900", "ds_read_b32 v4, v1|s_load_dword s10, s[8:9], 0|WAIT|v_mov_b32 v5, v4", "lgkmcnt(0)", "lgkmcnt(1)");
    needs(
        "gfx900",
        "ds_read_b32 v4, v1|s_load_dword s10, s[8:9], 0|ds_read_b32 v6, v1|WAIT|v_mov_b32 v5, v4",
        "lgkmcnt(1)",
        "lgkmcnt(2)",
    );
}

#[test]
fn a_flat_load_needs_the_counter_of_the_memory_that_it_reaches() {
    needs("gfx900", "flat_load_dword v4, v[2:3]|WAIT|v_mov_b32 v5, v4", "vmcnt(0)", "lgkmcnt(0)");
    let shared = "s_mov_b64 s[10:11], src_shared_base|v_mov_b32 v2, v1|v_mov_b32 v3, s11|flat_load_dword v4, v[2:3]|WAIT|v_mov_b32 v5, v4";
    needs("gfx900", shared, "vmcnt(0) lgkmcnt(0)", "vmcnt(0)");
    let behind = |count| shared.replace("WAIT", &("flat_store_dword v[2:3], v1|".repeat(count) + "s_waitcnt vmcnt(0)"));
    assert_eq!(fragment_kinds("gfx900", &behind(15), ""), NONE);
    assert_eq!(fragment_kinds("gfx900", &behind(14), ""), ["missing-waitcnt"]);
}

#[test]
fn a_late_load_would_overwrite_a_newer_value() {
    needs("gfx900", "ds_read_b32 v4, v1|WAIT|v_mov_b32 v4, 0", "lgkmcnt(0)", "vmcnt(0)");
    needs("gfx900", "ds_read_b32 v4, v1|WAIT|global_load_dword v4, v[2:3], off", "lgkmcnt(0)", "vmcnt(0)");
    assert_eq!(
        fragment_kinds("gfx900", "global_load_dword v4, v[2:3], off|global_load_dword v4, v[2:3], off", ""),
        NONE
    );
}

#[test]
fn other_lanes_of_a_register_in_flight_are_free() {
    let code = "s_mov_b64 exec, 1|ds_read_b32 v4, v1|s_mov_b64 exec, MASK|v_mov_b32 v4, 0";
    assert_eq!(fragment_kinds("gfx900", &code.replace("MASK", "2"), ""), NONE);
    assert_eq!(fragment_kinds("gfx900", &code.replace("MASK", "3"), ""), ["missing-waitcnt"]);
}

#[test]
fn exports_and_stores_on_gfx6_read_their_data_late() {
    let store = "buffer_store_dword v4, v1, s[0:3], 0 offen|WAIT|v_mov_b32 v4, 1";
    needs("gfx600", store, "expcnt(0)", "lgkmcnt(0)");
    needs("gfx600", store, "vmcnt(0)", "lgkmcnt(0)");
    assert_eq!(fragment_kinds("gfx700", &store.replace("WAIT|", ""), ""), NONE);
    needs("gfx900", "exp mrt0 v4, v4, v4, v4|WAIT|s_mov_b64 exec, 1", "expcnt(0)", "vmcnt(0)");
}

#[test]
fn lds_must_be_written_before_the_barrier_lets_another_wavefront_read_it() {
    let code = "ds_write_b32 v1, v0|WAIT|s_barrier|v_xor_b32 v1, 256, v1|ds_read_b32 v4, v1";
    needs("gfx900", code, "lgkmcnt(0)", "vmcnt(0)");
    assert_eq!(
        fragment_kinds("gfx900", &code.replace("WAIT|", "").replace("256", "4"), "--global 128 --local 128"),
        NONE
    );
}

#[test]
fn an_indexed_operand_is_the_register_that_m0_picks() {
    needs("gfx803", "ds_read_b32 v6, v1|s_mov_b32 m0, 2|WAIT|v_movrels_b32 v7, v4", "lgkmcnt(0)", "vmcnt(0)");
    needs(
        "gfx900",
        "ds_read_b32 v6, v1|s_mov_b32 s10, 2|WAIT|s_set_gpr_idx_on s10, gpr_idx(SRC0)|v_mov_b32 v7, v4|s_set_gpr_idx_off",
        "lgkmcnt(0)",
        "vmcnt(0)",
    );
}
