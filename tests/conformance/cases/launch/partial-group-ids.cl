// The linear ids of a partial workgroup have no gaps.
//
// RUN: run {} -cl-std=CL2.0 {-w,--no-device-libs} --mcpu {tahiti,fiji} --global 20,7 --local 8,4 --arg u32[140]
// BUFFER 0: i // 20 % 4 * (8 if i % 20 < 16 else 4) + i % 20 % 8

kernel void ids(global uint *out) { out[get_global_linear_id()] = get_local_linear_id(); }
