// Float functions that are exact or a few operations long, and geometry.

// A test gives 1 for a scalar and all ones for an element of a vector.
#define TEST_VECTOR(N, R, F, T) BUILTIN R##N F(T##N a) BY_ELEMENT(N, R, -F(a[i]))
#define TEST(R, F, T, VALUE) BUILTIN int F(T a) { return VALUE; } VECTORS(TEST_VECTOR, R, F, T)
#define SCALAR_WEIGHTS(N, T) \
    BUILTIN T##N mix(T##N a, T##N b, T c) { return mix(a, b, (T##N)c); } \
    BUILTIN T##N step(T a, T##N b) { return step((T##N)a, b); } \
    BUILTIN T##N smoothstep(T a, T b, T##N c) { return smoothstep((T##N)a, (T##N)b, c); }

// X is the suffix of the compiler's built-ins for T, and S the signed integer of its width.
#define FLOATS(T, X, S) \
    UNARY(T, fabs, T, __builtin_fabs##X(a)) \
    UNARY(T, floor, T, __builtin_floor##X(a)) \
    UNARY(T, ceil, T, __builtin_ceil##X(a)) \
    UNARY(T, trunc, T, __builtin_trunc##X(a)) \
    UNARY(T, rint, T, __builtin_rint##X(a)) \
    UNARY(T, round, T, __builtin_round##X(a)) \
    UNARY(T, sqrt, T, __builtin_sqrt##X(a)) \
    BINARY(T, copysign, T, T, __builtin_copysign##X(a, b)) \
    BINARY(T, fmod, T, T, __builtin_fmod##X(a, b)) \
    BINARY(T, fmin, T, T, __builtin_fmin##X(a, b)) VECTORS(SCALAR_SECOND, fmin, T, T) \
    BINARY(T, fmax, T, T, __builtin_fmax##X(a, b)) VECTORS(SCALAR_SECOND, fmax, T, T) \
    BINARY(T, ldexp, T, int, __builtin_amdgcn_ldexp##X(a, b)) VECTORS(SCALAR_SECOND, ldexp, T, int) \
    BINARY(T, fdim, T, T, a <= b ? 0 : a - b) \
    MIN_MAX(T, fmin(a, b), fmax(a, b)) \
    TERNARY(fma, T, __builtin_fma##X(a, b, c)) \
    TERNARY(mad, T, fma(a, b, c)) \
    TERNARY(mix, T, fma(b - a, c, a)) \
    BINARY(T, step, T, T, b < a ? 0 : 1) \
    HELPER T smooth_##T(T t) { return t * t * (3 - 2 * t); } \
    TERNARY(smoothstep, T, smooth_##T(clamp((c - a) / (b - a), (T)0, (T)1))) \
    VECTORS(SCALAR_WEIGHTS, T) \
    UNARY(T, sign, T, a != a ? 0 : a == 0 ? a : copysign((T)1, a)) \
    UNARY(T, degrees, T, a * (T)(180 / M_PI)) \
    UNARY(T, radians, T, a * (T)(M_PI / 180)) \
    TEST(S, isnan, T, a != a) \
    TEST(S, isinf, T, fabs(a) == INFINITY) \
    TEST(S, isfinite, T, fabs(a) < INFINITY) \
    TEST(S, signbit, T, as_##S(a) < 0)
FLOATS(float, f, int)
FLOATS(double, , long)

// The hardware's own instruction flushes denormals, so those are scaled first.
UNARY(float, rsqrt, float, a < FLT_MIN ? __builtin_amdgcn_rsqf(a * 0x1p24f) * 0x1p12f : __builtin_amdgcn_rsqf(a))
UNARY(double, rsqrt, double, 1 / sqrt(a))

BUILTIN float dot(float a, float b) { return a * b; }
BUILTIN double dot(double a, double b) { return a * b; }
#define DOT(N, T) \
    BUILTIN T dot(T##N a, T##N b) { T sum = a[0] * b[0]; for (int i = 1; i < N; i++) sum = fma(a[i], b[i], sum); return sum; }
#define CROSS(T) DOT(2, T) DOT(3, T) DOT(4, T) \
    BUILTIN T##3 cross(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; } \
    BUILTIN T##4 cross(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); }
CROSS(float)
CROSS(double)

OVERLOADED_HELPER double widen(float a) { return a; }
OVERLOADED_HELPER float narrow(double a) { return a; }
#define WIDEN_NARROW(N, WIDE, NARROW) \
    OVERLOADED_HELPER WIDE##N widen(NARROW##N a) { return __builtin_convertvector(a, WIDE##N); } \
    OVERLOADED_HELPER NARROW##N narrow(WIDE##N a) { return __builtin_convertvector(a, NARROW##N); }
VECTORS(WIDEN_NARROW, double, float)

// In double, where the squares of floats neither overflow nor vanish.
#define LENGTHS(N) \
    HELPER double length##N##_wide(float##N a) { return sqrt(dot(widen(a), widen(a))); } \
    BUILTIN float length(float##N a) { return length##N##_wide(a); } \
    BUILTIN float distance(float##N a, float##N b) { return length(a - b); } \
    BUILTIN float##N normalize(float##N a) \
    { \
        if (isinf(length##N##_wide(a))) \
            a = copysign(select((float##N)0, (float##N)1, isinf(a)), a); \
        double size = length##N##_wide(a); \
        return size == 0 ? a : narrow(widen(a) / size); \
    } \
    BUILTIN float fast_length(float##N a) { return sqrt(dot(a, a)); } \
    BUILTIN float fast_distance(float##N a, float##N b) { return fast_length(a - b); } \
    BUILTIN float##N fast_normalize(float##N a) { return dot(a, a) == 0 ? a : a * rsqrt(dot(a, a)); }
LENGTHS() LENGTHS(2) LENGTHS(3) LENGTHS(4)
