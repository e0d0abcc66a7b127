// Kernels with bank conflicts, one for each usual cause.
#define N 256

kernel void transpose(global float *out, global const float *in)
{
    local float tile[32][32];
    int x = get_local_id(0) % 32, y = get_local_id(0) / 32, base = get_group_id(0) * 1024;
    for (int row = y; row < 32; row += 8)
        tile[row][x] = in[base + row * 32 + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = y; row < 32; row += 8)
        out[base + row * 32 + x] = tile[x][row];
}

kernel void reduction(global float *out, global const float *in)
{
    local float sums[2 * N];
    uint id = get_local_id(0);
    sums[id] = in[2 * N * get_group_id(0) + id];
    sums[id + N] = in[2 * N * get_group_id(0) + id + N];
    for (uint stride = 1; stride <= N; stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint at = 2 * stride * id;
        if (at < 2 * N)
            sums[at] += sums[at + stride];
    }
    if (id == 0)
        out[get_group_id(0)] = sums[0];
}

kernel void scan(global float *out, global const float *in)
{
    local float items[16 * N];
    uint id = get_local_id(0), base = 16 * N * get_group_id(0);
    for (uint i = id; i < 16 * N; i += N)
        items[i] = in[base + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (uint i = 16 * id; i < 16 * id + 16; i++) {
        sum += items[i];
        items[i] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < 16 * N; i += N)
        out[base + i] = items[i];
}

kernel void product(global float *out, global const float *in)
{
    local float a[32][32], b[32][32];
    int x = get_local_id(0) % 32, y = get_local_id(0) / 32, base = get_group_id(0) * 2048;
    for (int row = y; row < 32; row += 8) {
        a[x][row] = in[base + row * 32 + x];
        b[row][x] = in[base + 1024 + row * 32 + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 32; k++)
        sum += a[k][y] * b[x][k];
    out[get_global_id(0)] = sum;
}

kernel void fft(global float2 *out, global const float2 *in)
{
    local float2 points[2 * N];
    uint id = get_local_id(0), base = 2 * N * get_group_id(0);
    for (uint i = id; i < 2 * N; i += N)
        points[__builtin_bitreverse32(i) >> 23] = in[base + i];
    for (uint span = 1; span <= N; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint k = id % span, low = 2 * (id - k) + k, high = low + span;
        float c = native_cos(-M_PI_F * k / span), s = native_sin(-M_PI_F * k / span);
        float2 even = points[low], odd = points[high];
        float2 turned = (float2)(fma(odd.x, c, -odd.y * s), fma(odd.x, s, odd.y * c));
        points[low] = even + turned;
        points[high] = even - turned;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = id; i < 2 * N; i += N)
        out[base + i] = points[i];
}

kernel void doubles(global double *out, global const double *in)
{
    local double square[16][16];
    int x = get_local_id(0) % 16, y = get_local_id(0) / 16;
    square[x][y] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = square[y][x];
}

kernel void vectors(global float4 *out, global const float4 *in)
{
    local float4 quads[16][16];
    int x = get_local_id(0) % 16, y = get_local_id(0) / 16;
    quads[y][x] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = quads[x][y];
}

kernel void counter(global float *out, global const float *in)
{
    local int bins[64];
    if (get_local_id(0) < 64)
        bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&bins[get_local_id(0) % 2]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bins[get_local_id(0) % 64];
}
