// Sixteen bytes for each lane, which must be spread over four registers.
__kernel void add4(__global float4 *out, __global const float4 *a, __global const float4 *b)
{
    size_t i = get_global_id(0);
    out[i] = a[i] + b[i];
}
