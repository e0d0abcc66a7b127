// Integer functions and selection.

#define BITS(T) (8 * (int)sizeof(T))

HELPER ulong high_product(ulong a, ulong b)
{
    ulong a0 = (uint)a, a1 = a >> 32, b0 = (uint)b, b1 = b >> 32;
    ulong middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + (a0 * b1 + (uint)middle >> 32);
}

// U is the unsigned type of T's width, and HIGH the upper half of a * b.
#define INTEGER(T, U, HIGH, LEAST, MOST) \
    MIN_MAX(T, b < a ? b : a, a < b ? b : a) \
    UNARY(U, abs, T, a < 0 ? -(U)a : (U)a) \
    BINARY(U, abs_diff, T, T, (U)max(a, b) - (U)min(a, b)) \
    BINARY(T, add_sat, T, T, b > 0 && a > MOST - b ? MOST : b < 0 && a < LEAST - b ? LEAST : a + b) \
    BINARY(T, sub_sat, T, T, b > 0 && a < LEAST + b ? LEAST : b < 0 && a > MOST + b ? MOST : a - b) \
    BINARY(T, hadd, T, T, (a >> 1) + (b >> 1) + (a & b & 1)) \
    BINARY(T, rhadd, T, T, (a >> 1) + (b >> 1) + ((a | b) & 1)) \
    BINARY(T, mul_hi, T, T, HIGH) \
    TERNARY(mad_hi, T, (U)mul_hi(a, b) + (U)c) \
    UNARY(T, clz, T, a ? __builtin_clzl((U)a) - (64 - BITS(T)) : BITS(T)) \
    UNARY(T, ctz, T, a ? __builtin_ctzl((U)a) : BITS(T)) \
    UNARY(T, popcount, T, __builtin_popcountl((U)a)) \
    BINARY(T, rotate, T, T, (U)a << ((U)b & (BITS(T) - 1)) | (U)a >> (-(U)b & (BITS(T) - 1))) \
    TERNARY(bitselect, T, (a & ~c) | (b & c))
INTEGER(char, uchar, a * b >> 8, CHAR_MIN, CHAR_MAX)
INTEGER(uchar, uchar, a * b >> 8, 0, UCHAR_MAX)
INTEGER(short, ushort, a * b >> 16, SHRT_MIN, SHRT_MAX)
INTEGER(ushort, ushort, (uint)a * b >> 16, 0, USHRT_MAX)
INTEGER(int, uint, (long)a * b >> 32, INT_MIN, INT_MAX)
INTEGER(uint, uint, (ulong)a * b >> 32, 0, UINT_MAX)
INTEGER(long, ulong, high_product(a, b) - (a < 0 ? (ulong)b : 0) - (b < 0 ? (ulong)a : 0), LONG_MIN, LONG_MAX)
INTEGER(ulong, ulong, high_product(a, b), 0, ULONG_MAX)

#define MULTIPLY_24(T) \
    BINARY(T, mul24, T, T, (uint)((T)((uint)a << 8) >> 8) * (uint)((T)((uint)b << 8) >> 8)) \
    TERNARY(mad24, T, (uint)mul24(a, b) + (uint)c)
MULTIPLY_24(int)
MULTIPLY_24(uint)

// `?:` already means what `select` does: nonzero for a scalar, the top bit for each element of a vector.
#define SELECT(N, T, S) \
    BUILTIN T##N select(T##N a, T##N b, S##N c) { return c ? b : a; } \
    BUILTIN T##N select(T##N a, T##N b, u##S##N c) { return c ? b : a; }
#define ANY_ALL(N, S) \
    BUILTIN int any(S##N a) { S bits = 0; for (int i = 0; i < N; i++) bits |= a[i]; return bits < 0; } \
    BUILTIN int all(S##N a) { return !any(~a); }
#define SELECTS(S) WIDTHS(SELECT, S, S) WIDTHS(SELECT, u##S, S) VECTORS(ANY_ALL, S)
SELECTS(char) SELECTS(short) SELECTS(int) SELECTS(long)
WIDTHS(SELECT, float, int) WIDTHS(SELECT, double, long)
