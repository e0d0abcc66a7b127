// One byte in and one out for each work-item: the least that a kernel can do.
__kernel void brighten(__global uchar *out, __global const uchar *in)
{
    uint i = get_global_id(0);
    out[i] = min(255, in[i] * 3 / 2 + 7);
}
