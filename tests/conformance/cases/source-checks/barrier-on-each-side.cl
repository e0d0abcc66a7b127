// A barrier on each side of a divergent branch is one bug.
//
// RUN: check {} --global 4 --local 4 --arg i32[4]
// FINDING: barrier-divergence
// JSON: len(r["findings"]) == 1

kernel void sides(global int *data)
{
    int id = get_local_id(0);
    if (id == 0) {
        data[0] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[id] = data[0];
    }
}
