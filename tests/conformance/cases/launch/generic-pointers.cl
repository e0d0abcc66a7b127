// The built-ins that take a generic pointer, with one into each address space. A check that fails leaves its line.
//
// RUN: run {} -cl-std=CL2.0 {-w,--no-device-libs} --mcpu {hawaii,gfx900} --global 1 --arg u32[1] --arg f32[16] --arg f32:2.75
// BUFFER 0: 0
// RUN: run {} -cl-std=CL2.0 -O0 --no-device-libs --mcpu fiji --global 1 --arg u32[1] --arg f32[16] --arg f32:2.75
// BUFFER 0: 0

#define CHECK(x) if (!(x)) *failed = __LINE__;

__attribute__((noinline)) void use(global uint *failed, float *p, float x, int space)
{
    int *n = (int *)(p + 8);
    CHECK((to_global(p) != 0) == (space == 0) && (to_local(p) != 0) == (space == 1) && (to_private(p) != 0) == (space == 2))
    CHECK(space == 2 || get_fence(p) == (space ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE))
    vstore4((float4)(1, 2, 3, x), 1, p);
    CHECK(all(vload3(2, p).xy == (float2)(3, x)))
    vstore_half_rtp(x + 0x1p-12f, 3, (half *)p);
    CHECK(vload_half(3, (half *)p) == x + 0x1p-9f)
    vstorea_half3((float3)(1, 2, x), 1, (half *)p);
    CHECK(vloada_half3(1, (half *)p).z == x && vload_half2(2, (half *)p).y == 2)
    CHECK(fract(-x, p) == 0.25f && *p == -3)
    CHECK(modf(-x, p) == -0.75f && *p == -2)
    CHECK(frexp(x, n) == 0.6875f && *n == 2)
    CHECK(remquo(-x, 0.5f, n) == 0.25f && *n == -6)
    CHECK(remquo(0x1p80 * x, 7.0, n) == -3)
    CHECK(fabs(sincos(x, p) - 0.38166099f) < 1e-6f && fabs(*p + 0.92430238f) < 1e-6f)
    CHECK(fabs(lgamma_r(x, n) - 0.47521467f) < 1e-6f && *n == 1)
    CHECK(fabs(lgamma_r(-x, n) - 0.0044878975f) < 1e-5f && *n == -1)
    CHECK(all(fract((double2)(x, -x), (double2 *)p) == (double2)(0.75, 0.25)) && ((double *)p)[1] == -3)
    CHECK(all(frexp((float4)(x, 0, INFINITY, -1), (int4 *)n) == (float4)(0.6875f, 0, INFINITY, -0.5f)) && n[3] == 1)
}

kernel void spaces(global uint *failed, global float *far, float x)
{
    local float4 near[4];
    float4 own[4] = {0};
    use(failed, far, x, 0);
    use(failed, (local float *)near, x, 1);
    use(failed, (float *)own, x, 2);
}
