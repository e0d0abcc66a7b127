// Partial workgroups in two dimensions and of a required size, whose work-items share a copy among them.
//
// RUN: run {} {-w,--no-device-libs} --mcpu {tahiti,gfx900} --global 20,7 --arg u32[140] --arg u32[64]=iota
// BUFFER 0: 63000 + 600 + (8 if i % 20 < 16 else 4) * (4 if i // 20 < 4 else 3)
// RUN: run {} -cl-uniform-work-group-size --global 20,7 --arg u32[140] --arg u32[64]=iota
// EXIT: 2
// STDERR: whole workgroups

kernel __attribute__((reqd_work_group_size(8, 4, 1))) void copy(global uint *out, global const uint *in)
{
    local uint all[64];
    event_t done = async_work_group_copy(all, in, 64, 0);
    wait_group_events(1, &done);
    uint groups = get_num_groups(0) * get_num_groups(1), items = get_local_size(0) * get_local_size(1);
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 1000 * all[63] + 100 * groups + items;
}
