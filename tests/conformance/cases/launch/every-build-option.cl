// Every option of clBuildProgram is taken, and those that fix a result have their effect.
//
// RUN: run {} {-cl-mad-enable,-cl-no-signed-zeros,-cl-unsafe-math-optimizations,-cl-strict-aliasing,-cl-kernel-arg-info,-cl-no-subgroup-ifp,-cl-uniform-work-group-size,-w} --global 1 --arg u32[6] --arg f32:1e-40
// BUFFER 0: [8, 120, 0, 1, None, 0x40000000][i]
// RUN: run {} -cl-single-precision-constant -cl-std=CL2.0 -cl-finite-math-only -cl-opt-disable {-w,--no-device-libs} --global 1 --arg u32[6] --arg f32:1e-40
// BUFFER 0: [4, 200, 1, 0, 2 * 71362, 0x40000000][i]
// RUN: run {} -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt {-w,--no-device-libs} --global 1 --arg u32[6] --arg f32:1e-40
// BUFFER 0: [8, 120, 0, 1, 0, 0x40000000][i]
// RUN: run {} -Werror --global 1 --arg u32[6] --arg f32:1
// EXIT: 2
// STDERR: only a warning

#warning only a warning

kernel void options(global uint *out, float tiny)
{
    out[0] = sizeof(1.0);
    out[1] = __OPENCL_C_VERSION__;
    out[2] = __FINITE_MATH_ONLY__;
#ifdef __OPTIMIZE__
    out[3] = 1;
#endif
    out[4] = as_uint(tiny + tiny);
    out[5] = as_uint(rint(sqrt(4 + tiny)));
}
