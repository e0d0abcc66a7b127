// An inclusive prefix sum in two dispatches: each workgroup scans its own part, then adds the totals before it.
__kernel void scan_groups(__global uint *data, __global uint *totals, __local uint *sums)
{
    uint id = get_local_id(0), size = get_local_size(0);
    uint sum = data[get_global_id(0)];

    for (uint gap = 1; gap < size; gap *= 2) {
        sums[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= gap)
            sum += sums[id - gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[get_global_id(0)] = sum;
    if (id == size - 1)
        totals[get_group_id(0)] = sum;
}

__kernel void add_totals(__global uint *data, __global const uint *totals)
{
    uint before = 0;

    for (uint group = 0; group < get_group_id(0); group++)
        before += totals[group];
    data[get_global_id(0)] += before;
}
