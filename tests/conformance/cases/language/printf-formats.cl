// Every kind of conversion, from our code and LLVM's, with and without a device library.
//
// RUN: {run,check,verify} {} --mcpu {tahiti,fiji,gfx900} --global 2 --local 2 --arg f32[2]=1.5,-2.25
// STDOUT: item 1: -002.250 text   |A 0xff -5 18446744073709551615
// STDOUT: 1.5,3.0,4.5 01,fe 100%
// RUN: verify {} --against llc --no-device-libs --mcpu {tahiti,gfx900} --global 2 --local 2 --arg f32[2]=1.5,-2.25
// STDOUT: item 0: 0001.500 text   |A 0xff -5 18446744073709551615
// RUN: run {} -O0 --engine {reference,timed} --global 2 --local 2 --arg f32[2]=1.5,-2.25
// STDOUT: 1.5,3.0,4.5 01,fe 100%

kernel void show(global const float *in)
{
    int i = get_global_id(0);
    printf("item %d: %08.3f %-7s|%c %#x %hhd %lu\n", i, in[i], "text", 'A', 255, (char)-5, ~0ul);
    if (i == 0)
        printf("%.1v3hlf %02v2hhx 100%%\n", in[0] * (float3)(1, 2, 3), (uchar2)(1, 0xfe));
}
