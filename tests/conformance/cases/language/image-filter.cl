// Halfway between two texels lies their mean. The texels of the first channel count in fours, and the edge repeats.
//
// RUN: {check,verify} {} --mcpu {tahiti,gfx700,fiji,gfx900} --global 8,2 --local 8,2 --arg image2d(8x2):f32[64]=iota --arg sampler:clamp_to_edge,linear --arg image2d(8x2,r):f32[16]
// BUFFER 2: 4 * i + 2 if i % 8 < 7 else 4 * i
// RUN: verify {} --against llc --no-device-libs --mcpu {tahiti,gfx900} --global 8,2 --local 8,2 --arg image2d(8x2):f32[64]=iota --arg sampler:clamp_to_edge,linear --arg image2d(8x2,r):f32[16]
// BUFFER 2: 4 * i + 2 if i % 8 < 7 else 4 * i
// RUN: check {} --global 8,3 --local 8,1 --arg image2d(8x2):f32[64]=iota --arg sampler --arg image2d(8x2,r):f32[16]
// FINDING: undefined-behavior
// RUN: run {} --global 8,2 --arg image3d(8x2x1):f32[64] --arg sampler --arg image2d(8x2,r):f32[16]
// EXIT: 2
// STDERR: takes an image of that type

kernel void blend(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, sampler, convert_float2(at) + (float2)(1.0f, 0.5f)));
}
