// Exponentials, logarithms and trigonometry. Everything is a plain series in double, so that a float result is
// within an ulp; a kernel's profile is therefore slower than with ROCm's libraries.

#define LN2_LOW 0x1.abc9e3b39803fp-56 // ln 2 - M_LN2

// The sum of x^k / (first + k * stride)! for k below `terms`, times first!.
HELPER double factorial_series(double x, int first, int stride, int terms)
{
    double sum = 1;
#pragma unroll
    for (int k = terms - 1; k > 0; k--) {
        int top = first + k * stride;
        sum = fma(sum * x, 1.0 / (stride == 2 ? top * (top - 1) : top), 1.0);
    }
    return sum;
}

// The sum of x^k / (2k + 1) for k from 1 to 11.
HELPER double odd_series(double x)
{
    double sum = 0;
#pragma unroll
    for (int k = 11; k > 0; k--)
        sum = (sum + 1.0 / (2 * k + 1)) * x;
    return sum;
}

// e^r * 2^n, for |r| up to ln 2 / 2.
HELPER double scaled_exp(double r, double n) { return ldexp(fma(r, factorial_series(r, 1, 1, 14), 1.0), (int)n); }

static double exp_of(double x)
{
    double bounded = clamp(x, -800.0, 800.0), n = rint(bounded * M_LOG2E);
    return x != x ? x : scaled_exp(fma(-n, LN2_LOW, fma(-n, M_LN2, bounded)), n);
}

static double exp2_of(double x)
{
    double bounded = clamp(x, -1100.0, 1100.0), n = rint(bounded);
    return x != x ? x : scaled_exp((bounded - n) * M_LN2, n);
}

HELPER double expm1_of(double x) { return fabs(x) < 0.25 ? x * factorial_series(x, 1, 1, 14) : exp_of(x) - 1; }

// The logarithm to the base in which that of 2 is `of_two` and that of e is `of_e`.
static double log_of(double x, double of_two, double of_e)
{
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : x < 0 ? NAN : x;
    int exponent = __builtin_amdgcn_frexp_exp(x * M_SQRT1_2);
    if (x < 0x1p-1000)
        exponent = __builtin_amdgcn_frexp_exp(x * 0x1p100 * M_SQRT1_2) - 100;
    double f = ldexp(x, -exponent) - 1, s = f / (2 + f);
    // ln(1 + f) = 2 atanh s, and 2s = f - sf keeps the leading term exact.
    return fma((double)exponent, of_two, fma(s, 2 * odd_series(s * s) - f, f) * of_e);
}

HELPER double ln_of(double x) { return log_of(x, M_LN2, 1); }

HELPER double add_keeping_error(double a, double b, private double *error)
{
    double sum = a + b, part = sum - a;
    *error += (a - (sum - part)) + (b - part);
    return sum;
}

// sin(x + quarters * pi / 2). The hardware supplies the bits of 2 / pi that matter for x, 53 at a time.
static double shifted_sin(double x, int quarters)
{
    if (!isfinite(x))
        return NAN;
    double size = fabs(x), scaled = size >= 0x1p945 ? size * 0x1p-128 : size, turn = 0, error = 0;
    int quadrant = 0;
#pragma unroll
    for (int part = 0; part < 3; part++) {
        double factor = __builtin_amdgcn_trig_preop(size, part), high = scaled * factor, low = fma(scaled, factor, -high);
        turn = add_keeping_error(turn, fma(-4.0, rint(high / 4), high), &error);
        turn = add_keeping_error(turn, low, &error);
        quadrant += (int)rint(turn);
        turn -= rint(turn);
    }
    double r = size < M_PI_4 ? size : fma(turn, M_PI_2, error * M_PI_2);
    quadrant = (size < M_PI_4 ? 0 : quadrant) + quarters;
    double y = quadrant & 1 ? factorial_series(-r * r, 0, 2, 10) : r * factorial_series(-r * r, 1, 2, 10);
    return (quadrant >> 1 & 1) != (signbit(x) && quarters == 0) ? -y : y;
}

static double atan2_of(double y, double x)
{
    if (isnan(x) || isnan(y))
        return x + y;
    double low = fmin(fabs(x), fabs(y)), high = fmax(fabs(x), fabs(y)), t = high == 0 ? 0 : low == high ? 1 : low / high;
    for (int halving = 0; halving < 2; halving++)
        t /= 1 + sqrt(fma(t, t, 1.0));
    double angle = 4 * fma(t, odd_series(-t * t), t);
    angle = fabs(y) > fabs(x) ? M_PI_2 - angle : angle;
    return copysign(signbit(x) ? M_PI - angle : angle, y);
}

static double pow_of(double x, double y)
{
    bool whole = rint(y) == y, odd = whole && rint(y / 2) != y / 2;
    if (y == 0 || x == 1 || (x == -1 && isinf(y)))
        return 1;
    if (x < 0 && isfinite(x) && !whole)
        return NAN;
    double size = exp_of(y * ln_of(fabs(x)));
    return odd ? copysign(size, x) : size;
}

#define BOTH(F, VALUE) UNARY(double, F, double, VALUE) UNARY(float, F, float, F((double)a))
BOTH(exp, exp_of(a))
BOTH(exp2, exp2_of(a))
BOTH(log, ln_of(a))
BOTH(log2, log_of(a, 1, M_LOG2E))
BOTH(log10, log_of(a, M_LN2 / M_LN10, M_LOG10E))
BOTH(sin, shifted_sin(a, 0))
BOTH(cos, shifted_sin(a, 1))

// In double these would miss OpenCL's error bounds, so they are float only.
#define FLOAT1(F, VALUE) UNARY(float, F, float, VALUE)
#define FLOAT2(F, VALUE) BINARY(float, F, float, float, VALUE)
FLOAT1(exp10, exp_of(a * M_LN10))
FLOAT1(expm1, expm1_of(a))
FLOAT1(log1p, fabs(a) < 0x1p-26f ? a : ln_of(1.0 + a))
FLOAT1(tan, shifted_sin(a, 0) / shifted_sin(a, 1))
FLOAT1(atan, atan2_of(a, 1))
FLOAT1(asin, atan2_of(a, sqrt(1 - (double)a * a)))
FLOAT1(acos, atan2_of(sqrt(1 - (double)a * a), a))
FLOAT1(sinh, (expm1_of(a) - expm1_of(-a)) / 2)
FLOAT1(cosh, (exp_of(a) + exp_of(-a)) / 2)
FLOAT1(tanh, copysign(1 / (1 + 2 / expm1_of(2 * fabs((double)a))), (double)a))
FLOAT1(cbrt, copysign(exp_of(ln_of(fabs(a)) / 3), (double)a))
FLOAT2(atan2, atan2_of(a, b))
FLOAT2(hypot, isinf(a) || isinf(b) ? INFINITY : sqrt((double)a * a + (double)b * b))
FLOAT2(pow, pow_of(a, b))
FLOAT2(powr, exp_of(b * ln_of(a)))
BINARY(float, pown, float, int, pow_of(a, b))

// The accuracy of `native_` is the implementation's to choose; `half_` asks for 10 bits.
#define FAST(F, NATIVE) FLOAT1(native_##F, NATIVE) FLOAT1(half_##F, F(a))
#define TURNS(a) __builtin_amdgcn_fractf(a * (float)(0.5 / M_PI))
FAST(sqrt, __builtin_amdgcn_sqrtf(a))
FAST(rsqrt, __builtin_amdgcn_rsqf(a))
FAST(exp2, __builtin_exp2f(a))
FAST(exp, native_exp2(a * M_LOG2E_F))
FAST(exp10, native_exp2(a * (float)(M_LN10 / M_LN2)))
FAST(log2, __builtin_log2f(a))
FAST(log, native_log2(a) * M_LN2_F)
FAST(log10, native_log2(a) * (float)(M_LN2 / M_LN10))
FAST(sin, __builtin_amdgcn_sinf(TURNS(a)))
FAST(cos, __builtin_amdgcn_cosf(TURNS(a)))
FAST(tan, native_sin(a) * __builtin_amdgcn_rcpf(native_cos(a)))
FLOAT1(native_recip, __builtin_amdgcn_rcpf(a))
FLOAT1(half_recip, 1 / a)
FLOAT2(native_divide, a * native_recip(b))
FLOAT2(half_divide, a / b)
FLOAT2(native_powr, native_exp2(b * native_log2(a)))
FLOAT2(half_powr, powr(a, b))
