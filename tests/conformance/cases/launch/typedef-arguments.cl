// A typedef, a vector and an atomic go by their element. A struct and void take anything.
//
// RUN: run {} -cl-std=CL2.0 --global 1 --arg f32[4] --arg i32[1] --arg f64[1] --arg u8[1] --arg u16:1,2
// RUN: run {} -cl-std=CL2.0 --global 1 --arg i32[4] --arg i32[1] --arg f64[1] --arg u8[1] --arg u16:1,2
// EXIT: 2
// STDERR: takes f32, but the launch gives i32
// RUN: run {} -cl-std=CL2.0 --global 1 --arg f32[4] --arg u64[1] --arg f64[1] --arg u8[1] --arg u16:1,2
// EXIT: 2
// RUN: run {} -cl-std=CL2.0 --global 1 --arg f32[4] --arg i32[1] --arg f64[1] --arg u8[1] --arg u32:1
// EXIT: 2

typedef float4 colour;
typedef struct { int first, second; } int_pair;

kernel void types(global colour *c, global atomic_uint *count, global int_pair *pair, global void *any, short2 s) {}
