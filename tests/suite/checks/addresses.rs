use super::{NONE, fragment_kinds};

const FAULT: [&str; 1] = ["memory-fault"];

#[test]
fn a_misaligned_access_is_a_fault_where_the_hardware_drops_address_bits() {
    let scalar = "s_mov_b32 s10, 1|s_load_dword s11, s[8:9], s10";
    let lds = "ds_read_b32 v4, v1 offset:2";
    let buffer = "buffer_load_dword v4, v1, s[0:3], 0 offen offset:1";
    for (cpu, in_lds, in_buffer) in [("gfx600", true, true), ("gfx803", true, false), ("gfx900", false, false)] {
        assert_eq!(fragment_kinds(cpu, scalar, ""), FAULT);
        assert_eq!(fragment_kinds(cpu, lds, "") == FAULT, in_lds);
        assert_eq!(fragment_kinds(cpu, buffer, "") == FAULT, in_buffer);
        assert_eq!(fragment_kinds(cpu, "v_or_b32 v1, 2, v1|ds_read_b32 v4, v1 offset:2", ""), NONE);
    }
}
