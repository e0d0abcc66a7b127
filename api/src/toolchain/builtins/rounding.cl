// A number as any other type, in any rounding mode. builtins.rs writes a CONVERSIONS line for each name that is needed.

// The first is the default: towards zero for an integer, and to nearest for a float.
enum rounding { ROUND, ROUND_rte, ROUND_rtz, ROUND_rtp, ROUND_rtn };

// The same value as a long, a ulong, a float or a double.
#define PROMOTED(A, R) OVERLOADED_HELPER R promoted(A a) { return a; }
PROMOTED(char, long) PROMOTED(short, long) PROMOTED(int, long) PROMOTED(long, long)
PROMOTED(uchar, ulong) PROMOTED(ushort, ulong) PROMOTED(uint, ulong) PROMOTED(ulong, ulong)
PROMOTED(half, float) PROMOTED(float, float) PROMOTED(double, double)

// What is left to round, a cast rounds towards zero.
#define WHOLE(T, X) \
    OVERLOADED_HELPER T whole(T a, enum rounding mode) \
    { \
        return mode == ROUND_rte ? __builtin_rint##X(a) \
            : mode == ROUND_rtp ? __builtin_ceil##X(a) \
            : mode == ROUND_rtn ? __builtin_floor##X(a) : a; \
    }
WHOLE(float, f) WHOLE(double, )
OVERLOADED_HELPER long whole(long a, enum rounding mode) { return a; }
OVERLOADED_HELPER ulong whole(ulong a, enum rounding mode) { return a; }

// As a float, MOST is exact or the power of two above it.
#define SATURATED_FLOAT(R, A, LEAST, MOST) \
    OVERLOADED_HELPER R saturated_##R(A a) { return a != a ? 0 : a <= (A)LEAST ? LEAST : a >= (A)MOST ? MOST : (R)a; }
#define TO_INTEGER(R, LEAST, MOST) \
    SATURATED_FLOAT(R, float, LEAST, MOST) SATURATED_FLOAT(R, double, LEAST, MOST) \
    OVERLOADED_HELPER R saturated_##R(ulong a) { return a > MOST ? MOST : a; } \
    OVERLOADED_HELPER R saturated_##R(long a) { return a >= 0 ? saturated_##R((ulong)a) : a < LEAST ? LEAST : a; }
TO_INTEGER(char, CHAR_MIN, CHAR_MAX) TO_INTEGER(uchar, 0, UCHAR_MAX)
TO_INTEGER(short, SHRT_MIN, SHRT_MAX) TO_INTEGER(ushort, 0, USHRT_MAX)
TO_INTEGER(int, INT_MIN, INT_MAX) TO_INTEGER(uint, 0, UINT_MAX)
TO_INTEGER(long, LONG_MIN, LONG_MAX) TO_INTEGER(ulong, 0, ULONG_MAX)

// The sign of nearest - a, exactly; 0 for a NaN. A double holds each half of an integer, and each difference.
OVERLOADED_HELPER int excess(float nearest, float a) { return (nearest > a) - (nearest < a); }
OVERLOADED_HELPER int excess(double nearest, double a) { return (nearest > a) - (nearest < a); }
OVERLOADED_HELPER int excess(float nearest, double a) { return excess((double)nearest, a); }
OVERLOADED_HELPER int excess(double nearest, float a) { return 0; }
#define EXCESS(F, A) \
    OVERLOADED_HELPER int excess(F nearest, A a) { return excess(nearest - (double)(a >> 32) * 0x1p32, (double)(uint)a); }
EXCESS(float, long) EXCESS(float, ulong) EXCESS(double, long) EXCESS(double, ulong)

// The nearest float, or its neighbour, whose bits are one more or less. A denormal that was flushed stays zero.
#define DIRECTED(A, R, S, LEAST_DENORMAL) \
    OVERLOADED_HELPER R rounded_##R(A a, enum rounding mode) \
    { \
        R nearest = (R)a; \
        if (mode == ROUND || mode == ROUND_rte || (nearest == 0 && __builtin_fabs((double)a) >= LEAST_DENORMAL)) \
            return nearest; \
        S bits = as_##S(nearest); \
        int sign = excess(promoted(nearest), promoted(a)), too_large = bits < 0 ? -sign : sign; \
        bool away_from_zero = mode == (bits < 0 ? ROUND_rtn : ROUND_rtp); \
        return as_##R((S)(away_from_zero ? bits + (too_large < 0) : bits - (too_large > 0))); \
    }
NUMBERS(DIRECTED, half, short, 0x1p-24)
NUMBERS(DIRECTED, float, int, 0x1p-149)
NUMBERS(DIRECTED, double, long, 0x1p-1074)

#define CAST(R, a, MODE) (R)whole(promoted(a), MODE)
#define SATURATE(R, a, MODE) saturated_##R(whole(promoted(a), MODE))
#define ROUND_FLOAT(R, a, MODE) rounded_##R(a, MODE)
#define CONVERT_SCALAR(A, NAME, R, N, HOW, MODE) BUILTIN R NAME(A a) { return HOW(R, a, MODE); }
#define CONVERT_VECTOR(A, NAME, R, N, HOW, MODE) BUILTIN R##N NAME(A##N a) BY_ELEMENT(N, R, HOW(R, a[i], MODE))
#define CONVERSIONS(SHAPE, NAME, R, N, HOW, MODE) NUMBERS(CONVERT_##SHAPE, NAME, R, N, HOW, MODE)
