// cl_amd_media_ops and cl_amd_media_ops2. Most are one instruction.

TERNARY(amd_bitalign, uint, (((ulong)a << 32) | b) >> (c & 31))
TERNARY(amd_bytealign, uint, amd_bitalign(a, b, 8 * (c & 3)))
TERNARY(amd_lerp, uint, __builtin_amdgcn_lerp(a, b, c))
TERNARY(amd_sad, uint, __builtin_amdgcn_sad_u8(a, b, c))
TERNARY(amd_sadhi, uint, __builtin_amdgcn_sad_hi_u8(a, b, c))
TERNARY(amd_sadw, uint, __builtin_amdgcn_sad_u16(a, b, c))
TERNARY(amd_sadd, uint, (a > b ? a - b : b - a) + c)
TERNARY(amd_msad, uint, __builtin_amdgcn_msad_u8(a, b, c))
BINARY(uint, amd_bfm, uint, uint, ((1u << (a & 31)) - 1) << (b & 31))
UNARY(float, amd_unpack0, uint, a & 0xff)
UNARY(float, amd_unpack1, uint, (a >> 8) & 0xff)
UNARY(float, amd_unpack2, uint, (a >> 16) & 0xff)
UNARY(float, amd_unpack3, uint, a >> 24)

BUILTIN uint amd_sad4(uint4 a, uint4 b, uint sum)
{
    for (int i = 0; i < 4; i++)
        sum = amd_sad(a[i], b[i], sum);
    return sum;
}

// As AMD's library does it: the instruction rounds and saturates, where the extension's text cuts off.
BUILTIN uint amd_pack(float4 a)
{
    uint packed = 0;
    for (int i = 0; i < 4; i++)
        packed = __builtin_amdgcn_cvt_pk_u8_f32(a[i], i, packed);
    return packed;
}

// F(T, uint, C), for every width.
#define MIXED_VECTOR(N, F, T, C) BUILTIN T##N F(T##N a, uint##N b, C##N c) BY_ELEMENT(N, T, F(a[i], b[i], c[i]))
#define MIXED(F, T, C, VALUE) BUILTIN T F(T a, uint b, C c) { return VALUE; } VECTORS(MIXED_VECTOR, F, T, C)
MIXED(amd_bfe, uint, uint, __builtin_amdgcn_ubfe(a, b & 31, c & 31))
MIXED(amd_bfe, int, uint, __builtin_amdgcn_sbfe(a, b & 31, c & 31))

HELPER ulong quad_sad(ulong a, uint b, ulong sums) QUAD_SAD(amd_sad)
HELPER ulong masked_quad_sad(ulong a, uint b, ulong sums) QUAD_SAD(amd_msad)
MIXED(amd_qsad, ulong, ulong, quad_sad(a, b, c))
MIXED(amd_mqsad, ulong, ulong, masked_quad_sad(a, b, c))

#define OF_THREE(T, MIN, MAX) \
    TERNARY(amd_min3, T, MIN(MIN(a, b), c)) \
    TERNARY(amd_max3, T, MAX(MAX(a, b), c))
OF_THREE(int, min, max) OF_THREE(uint, min, max) OF_THREE(float, fmin, fmax)
TERNARY(amd_median3, int, max(min(a, b), min(max(a, b), c)))
TERNARY(amd_median3, uint, max(min(a, b), min(max(a, b), c)))
TERNARY(amd_median3, float, __builtin_amdgcn_fmed3f(a, b, c))
