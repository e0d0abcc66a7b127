// Reductions, scans and broadcasts, over a workgroup whose last wavefront is partial.
//
// RUN: check {} --cl-std CL2.0 --mcpu {tahiti,fiji,gfx900} --global 100 --local 100 --arg i32[600]
// NO-FINDINGS
// BUFFER 0: [4950, i // 6 * (i // 6 - 1) // 2, 70, 63 if i < 384 else 99, (i // 6 // 64 * 64 + 3) * 2, 1][i % 6]
// RUN: check {} --cl-std CL2.0 --no-device-libs --global 100 --local 100 --arg i32[600]
// NO-FINDINGS
// BUFFER 0: [4950, i // 6 * (i // 6 - 1) // 2, 70, 63 if i < 384 else 99, (i // 6 // 64 * 64 + 3) * 2, 1][i % 6]

kernel void gather(global int *out)
{
    int i = get_global_id(0);
    out[6 * i] = work_group_reduce_add(i);
    out[6 * i + 1] = work_group_scan_exclusive_add((long)i);
    out[6 * i + 2] = work_group_broadcast((float)i, 70);
    out[6 * i + 3] = sub_group_reduce_max((double)i);
    out[6 * i + 4] = sub_group_broadcast(2 * i, 3);
    out[6 * i + 5] = !!work_group_any(i == 99) + 2 * !!work_group_all(i != 64);
}
