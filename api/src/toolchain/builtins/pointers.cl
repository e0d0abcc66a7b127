// Float functions that give a second result through a pointer, and the address space of a generic pointer.

// Each `_with` function returns the first result, and sets the second.
#define FLOAT_PARTS(T, X, BELOW_ONE) \
    OVERLOADED_HELPER T fract_with(T a, private T *below) \
    { \
        *below = floor(a); \
        return a != a || a == 0 ? a : isinf(a) ? copysign((T)0, a) : fmin(a - *below, BELOW_ONE); \
    } \
    OVERLOADED_HELPER T modf_with(T a, private T *whole) \
    { \
        *whole = trunc(a); \
        return copysign(isinf(a) ? 0 : a - *whole, a); \
    } \
    OVERLOADED_HELPER T frexp_with(T a, private int *exponent) \
    { \
        *exponent = isfinite(a) ? __builtin_amdgcn_frexp_exp##X(a) : 0; \
        return isfinite(a) ? __builtin_amdgcn_frexp_mant##X(a) : a; \
    } \
    OVERLOADED_HELPER T sincos_with(T a, private T *cosine) \
    { \
        *cosine = cos(a); \
        return sin(a); \
    }
FLOAT_PARTS(float, f, 0x1.fffffep-1f)
FLOAT_PARTS(double, , 0x1.fffffffffffffp-1)

#define THROUGH_FLOAT(F, FIRST) \
    OVERLOADED_HELPER half F(half a, private half *second) \
    { \
        float wide, first = F((float)a, &wide); \
        *second = wide; \
        return FIRST; \
    }
THROUGH_FLOAT(fract_with, first > 0x1.ffcp-1f ? 0x1.ffcp-1f : first)
THROUGH_FLOAT(modf_with, first)
THROUGH_FLOAT(sincos_with, first)
OVERLOADED_HELPER half frexp_with(half a, private int *exponent) { return frexp_with((float)a, exponent); }

// Long division, in which every step is exact. The quotient keeps its sign and seven bits.
static double remquo_with(double a, double b, private int *quotient)
{
    *quotient = 0;
    if (!isfinite(a) || b != b || b == 0)
        return NAN;
    if (isinf(b))
        return a;
    double left = fabs(a), divisor = fabs(b);
    uint bits = 0;
    for (int shift = __builtin_amdgcn_frexp_exp(left) - __builtin_amdgcn_frexp_exp(divisor); shift >= 0; shift--) {
        double part = ldexp(divisor, shift);
        bits = 2 * bits + (left >= part);
        left -= left >= part ? part : 0;
    }
    double to_next = divisor - left;
    if (left > to_next || (left == to_next && (bits & 1))) {
        left = -to_next;
        bits++;
    }
    *quotient = signbit(a) != signbit(b) ? -(int)(bits & 127) : (int)(bits & 127);
    return signbit(a) ? -left : left;
}

// Stirling's series, after the recurrence has raised the argument to where six terms suffice.
static double lgamma_of_positive(double x)
{
    if (x == 1 || x == 2)
        return 0;
    double product = 1;
    for (; x < 16; x++)
        product *= x;
    double r = 1 / (x * x);
    double series = 1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r * (1.0 / 1188 - r * (691.0 / 360360)))));
    return (x - 0.5) * (log(x) - 1) + (log(2 * M_PI) / 2 - 0.5 + series / x - log(product));
}

// Below zero, gamma(a) * gamma(-a) = -pi / (a * sin(pi * a)).
static double lgamma_r_with(double a, private int *sign)
{
    bool is_pole = a <= 0 && a == rint(a);
    *sign = a != a || is_pole ? 0 : a > 0 || rint(floor(a) / 2) == floor(a) / 2 ? 1 : -1;
    if (is_pole || !isfinite(a))
        return a != a ? a : INFINITY;
    double size = lgamma_of_positive(fabs(a));
    return a > 0 ? size : log(M_PI) - log(-a) - log(fabs(sin(M_PI * (a - rint(a))))) - size;
}

// S is the type of the second result. OTHERS are the parameters between, and ELEMENTS their element i.
#define SECOND_SCALAR(P, F, T, S, OTHERS, ELEMENTS) \
    BUILTIN T F(T a, OTHERS(T) P S *p) \
    { \
        S second; \
        T first = F##_with(a, ELEMENTS() &second); \
        *p = second; \
        return first; \
    }
#define SECOND_VECTOR(N, P, F, T, S, OTHERS, ELEMENTS) \
    BUILTIN T##N F(T##N a, OTHERS(T##N) P S##N *p) \
    { \
        T##N first; \
        S##N all; \
        _Pragma("unroll") for (int i = 0; i < N; i++) { \
            S second; \
            first[i] = F##_with(a[i], ELEMENTS([i]) &second); \
            all[i] = second; \
        } \
        *p = all; \
        return first; \
    }
#define SECOND_RESULT(...) SECOND_SCALAR(__VA_ARGS__) VECTORS(SECOND_VECTOR, __VA_ARGS__)
#define NONE(...)
#define DIVISOR(T) T b,
#define DIVISOR_AT(INDEX) b INDEX,
#define SECOND_RESULTS_IN(P, T) \
    SECOND_RESULT(P, fract, T, T, NONE, NONE) SECOND_RESULT(P, modf, T, T, NONE, NONE) \
    SECOND_RESULT(P, sincos, T, T, NONE, NONE) SECOND_RESULT(P, frexp, T, int, NONE, NONE) \
    SECOND_RESULT(P, lgamma_r, T, int, NONE, NONE) SECOND_RESULT(P, remquo, T, int, DIVISOR, DIVISOR_AT)
#define SECOND_RESULTS(T) WRITABLE_SPACES(SECOND_RESULTS_IN, T) \
    HELPER T lgamma_##T(T a) { int sign; return lgamma_r_with(a, &sign); } \
    HELPER T remainder_##T(T a, T b) { int quotient; return remquo_with(a, b, &quotient); } \
    UNARY(T, lgamma, T, lgamma_##T(a)) \
    BINARY(T, remainder, T, T, remainder_##T(a, b))
SECOND_RESULTS(half) SECOND_RESULTS(float) SECOND_RESULTS(double)

#ifdef __opencl_c_generic_address_space
// clang turns to_global and its kin into calls of these.
#define CAST_TO(P, IS_THERE) __attribute__((always_inline)) P void *__to_##P(void *p) { return IS_THERE ? (P void *)p : (P void *)0; }
CAST_TO(local, __builtin_amdgcn_is_shared(p))
CAST_TO(private, __builtin_amdgcn_is_private(p))
CAST_TO(global, !__builtin_amdgcn_is_shared(p) && !__builtin_amdgcn_is_private(p))

BUILTIN uint get_fence(const void *p) { return __builtin_amdgcn_is_shared(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE; }
BUILTIN uint get_fence(void *p) { return get_fence((const void *)p); }
#endif
