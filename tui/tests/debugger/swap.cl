uint bump(uint x) { return x + 1; }

kernel void swap(global uint *data, uint rounds) {
    local uint words[128];
    uint id = get_local_id(0), x = data[get_global_id(0)];
    do {
        words[id] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        x = words[id ^ 64];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[get_global_id(0)] = x = bump(x);
    } while (--rounds);
    if (id % 64 < 16)
        words[id * 8 % 128] = x;
}
