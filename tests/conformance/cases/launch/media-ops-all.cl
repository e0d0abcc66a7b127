// Each function of cl_amd_media_ops and cl_amd_media_ops2, against its definition in plain arithmetic.
// A check that fails leaves its line.
//
// RUN: run {} {-w,--no-device-libs} --mcpu {tahiti,hawaii,fiji,gfx900} --arg u32[64] --arg u32[256]=random
// BUFFER 0: 0

#pragma OPENCL EXTENSION cl_amd_media_ops : enable
#pragma OPENCL EXTENSION cl_amd_media_ops2 : enable
#define CHECK(x) if (!(x)) failed[get_global_id(0)] = __LINE__;
#define BYTE(x, k) ((int)((x) >> 8 * (k)) & 255)

uint differences(uint a, uint b, bool masked)
{
    uint sum = 0;
    for (int k = 0; k < 4; k++)
        sum += masked && BYTE(b, k) == 0 ? 0 : abs(BYTE(a, k) - BYTE(b, k));
    return sum;
}

kernel void media(global uint *failed, global const uint4 *in)
{
    uint4 v = in[get_global_id(0)];
    uint a = v.x, b = v.y, c = v.z, holed = b & (v.w & 1 ? 0xff00ff00 : 0x00ffffff);
    ulong both = (ulong)a << 32 | b, sums = (ulong)c << 32 | v.w;
    CHECK(amd_bitalign(a, b, c) == (uint)(both >> (c & 31)))
    CHECK(amd_bytealign(a, b, c) == (uint)(both >> 8 * (c & 3)))
    CHECK(amd_sad(a, b, c) == c + differences(a, b, false))
    CHECK(amd_sadhi(a, b, c) == c + (differences(a, b, false) << 16))
    CHECK(amd_msad(a, holed, c) == c + differences(a, holed, true))
    CHECK(amd_sad4(v, v.yxwz, c) == c + 2 * differences(a, b, false) + 2 * differences(c, v.w, false))
    CHECK(amd_sadw(a, b, c) == c + abs_diff(a & 0xffff, b & 0xffff) + abs_diff(a >> 16, b >> 16))
    CHECK(amd_sadd(a, b, c) == c + abs_diff(a, b))
    CHECK(amd_bfm(a, b) == ((1u << (a & 31)) - 1) << (b & 31))
    float4 bytes = (float4)(amd_unpack0(a), amd_unpack1(a), amd_unpack2(a), amd_unpack3(a));
    CHECK(amd_pack(bytes) == a)
    for (int k = 0; k < 4; k++) {
        CHECK(bytes[k] == BYTE(a, k))
        CHECK(BYTE(amd_lerp(a, b, c), k) == (BYTE(a, k) + BYTE(b, k) + (BYTE(c, k) & 1)) / 2)
        CHECK((ushort)(amd_qsad(both, c, sums) >> 16 * k) == (ushort)((sums >> 16 * k) + differences(both >> 8 * k, c, false)))
        CHECK((ushort)(amd_mqsad(both, holed, sums) >> 16 * k) == (ushort)((sums >> 16 * k) + differences(both >> 8 * k, holed, true)))
    }
    uint offset = b & 31, width = c & 31, above = offset + width < 32 ? 32 - offset - width : 0;
    CHECK(amd_bfe(a, b, c) == (width ? a << above >> (above + offset) : 0))
    CHECK(amd_bfe((int)a, b, c) == (width ? (int)(a << above) >> (above + offset) : 0))
#define OF_THREE(T, x, y, z) \
    CHECK(amd_min3((T)x, (T)y, (T)z) == min(min((T)x, (T)y), (T)z) && amd_max3((T)x, (T)y, (T)z) == max(max((T)x, (T)y), (T)z)) \
    CHECK(amd_median3((T)x, (T)y, (T)z) == clamp((T)z, min((T)x, (T)y), max((T)x, (T)y)))
    OF_THREE(int, a, b, c)
    OF_THREE(uint, a, b, c)
    OF_THREE(float, a, b, c)
    CHECK(amd_bitalign(v.xyz, v.yzw, v.zwx).y == amd_bitalign(b, c, v.w))
    CHECK(amd_bfe(as_int2(v.xy), v.yz, v.zw).y == amd_bfe((int)b, c, v.w))
    CHECK(amd_qsad((ulong2)(0, both), v.xz, (ulong2)sums).y == amd_qsad(both, c, sums))
    CHECK(amd_unpack2((uint16)(v, v, v, v)).sd == BYTE(b, 2))
}
