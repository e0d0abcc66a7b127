// LLVM knows these functions, and must not turn the calls that define one of ours into a call of itself.
//
// RUN: run {} --no-device-libs --mcpu {gfx600,gfx900} -O{0,2} --global 4 --arg f32[24] --arg f32[4]=0.25,0.5,1,2
// ASSERT 0: all(abs(b[6 * i] ** 2 + b[6 * i + 1] ** 2 - 1) < 1e-6 and b[6 * i] == b[6 * i + 2] for i in range(4))
// ASSERT 0: all(abs(b[6 * i + k] / (2.0 ** (i - 2)) ** 3 - 1) < 1e-6 for i in range(4) for k in (3, 4, 5))

kernel void kin(global float *out, global const float *in)
{
    float x = in[get_global_id(0)], cosine;
    out += 6 * get_global_id(0);
    out[0] = sincos(x, &cosine);
    out[1] = cosine;
    out[2] = sin(x) + 0 * cos(x);
    out[3] = pown(x, 3);
    out[4] = pow(x, 3.0f);
    out[5] = powr(x, 3.0f);
}
