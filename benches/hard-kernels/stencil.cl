// A five-point stencil in square workgroups: six accesses of four rows each, and a border.
__kernel void stencil(__global float *out, __global const float *in, uint width)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x > 0 && y > 0 && x < width - 1 && y < width - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}
