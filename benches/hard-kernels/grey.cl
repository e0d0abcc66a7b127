// Bytes within dwords: SDWA, permutes and 16-bit arithmetic.
__kernel void grey(__global uchar *out, __global const uchar4 *in)
{
    uint i = get_global_id(0);
    uchar4 pixel = in[i];
    out[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}
