// Division of doubles, which takes eleven instructions.
__kernel void series(__global double *out, __global const float *in, uint terms)
{
    uint i = get_global_id(0);
    double x = in[i], sum = 0;
    for (uint k = 1; k < terms; k++)
        sum = sum * x - 1.0 / (k + x);
    out[i] = sum;
}
