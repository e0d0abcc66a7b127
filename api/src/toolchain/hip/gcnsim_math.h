// Mathematics on the device. The functions of floats are OpenCL's, called by their mangled names.
#pragma once

#define __GCNSIM_FROM_OPENCL(LENGTH, NAME, FLOATS, DOUBLES, F, D, ARGUMENTS) \
    __device__ __attribute__((const)) float __gcnsim_##NAME FLOATS __asm("_Z" #LENGTH #NAME F); \
    __device__ __attribute__((const)) double __gcnsim_##NAME DOUBLES __asm("_Z" #LENGTH #NAME D); \
    __GCNSIM_DEVICE float NAME##f FLOATS { return __gcnsim_##NAME ARGUMENTS; } \
    __GCNSIM_DEVICE float NAME FLOATS { return __gcnsim_##NAME ARGUMENTS; } \
    __GCNSIM_DEVICE double NAME DOUBLES { return __gcnsim_##NAME ARGUMENTS; }
#define __GCNSIM_UNARY(LENGTH, NAME) \
    __GCNSIM_FROM_OPENCL(LENGTH, NAME, (float x), (double x), "f", "d", (x)) \
    template <class T, class = decltype(T() % 1)> __GCNSIM_DEVICE double NAME(T x) { return NAME((double)x); }
#define __GCNSIM_BINARY(LENGTH, NAME) \
    __GCNSIM_FROM_OPENCL(LENGTH, NAME, (float x, float y), (double x, double y), "ff", "dd", (x, y)) \
    template <class T, class U, class = decltype(double(T()) + double(U()))> __GCNSIM_DEVICE double NAME(T x, U y) { return NAME((double)x, (double)y); }

__GCNSIM_UNARY(4, acos) __GCNSIM_UNARY(5, acosh) __GCNSIM_UNARY(4, asin) __GCNSIM_UNARY(5, asinh)
__GCNSIM_UNARY(4, atan) __GCNSIM_UNARY(5, atanh) __GCNSIM_UNARY(4, cbrt) __GCNSIM_UNARY(4, ceil)
__GCNSIM_UNARY(3, cos) __GCNSIM_UNARY(4, cosh) __GCNSIM_UNARY(5, cospi) __GCNSIM_UNARY(3, erf)
__GCNSIM_UNARY(4, erfc) __GCNSIM_UNARY(3, exp) __GCNSIM_UNARY(5, exp10) __GCNSIM_UNARY(4, exp2)
__GCNSIM_UNARY(5, expm1) __GCNSIM_UNARY(4, fabs) __GCNSIM_UNARY(5, floor) __GCNSIM_UNARY(6, lgamma)
__GCNSIM_UNARY(3, log) __GCNSIM_UNARY(5, log10) __GCNSIM_UNARY(5, log1p) __GCNSIM_UNARY(4, log2)
__GCNSIM_UNARY(4, logb) __GCNSIM_UNARY(4, rint) __GCNSIM_UNARY(5, round) __GCNSIM_UNARY(5, rsqrt)
__GCNSIM_UNARY(3, sin) __GCNSIM_UNARY(4, sinh) __GCNSIM_UNARY(5, sinpi) __GCNSIM_UNARY(4, sqrt)
__GCNSIM_UNARY(3, tan) __GCNSIM_UNARY(4, tanh) __GCNSIM_UNARY(6, tgamma) __GCNSIM_UNARY(5, trunc)
__GCNSIM_BINARY(5, atan2) __GCNSIM_BINARY(8, copysign) __GCNSIM_BINARY(4, fdim) __GCNSIM_BINARY(4, fmax)
__GCNSIM_BINARY(4, fmin) __GCNSIM_BINARY(4, fmod) __GCNSIM_BINARY(5, hypot) __GCNSIM_BINARY(9, nextafter)
__GCNSIM_BINARY(3, pow) __GCNSIM_BINARY(9, remainder)
__GCNSIM_FROM_OPENCL(3, fma, (float x, float y, float z), (double x, double y, double z), "fff", "ddd", (x, y, z))
__GCNSIM_FROM_OPENCL(5, ldexp, (float x, int n), (double x, int n), "fi", "di", (x, n))

#define __GCNSIM_FLOAT_FUNCTIONS(T, F) \
    __GCNSIM_DEVICE void sincos##F(T x, T *sine, T *cosine) { *sine = sin(x), *cosine = cos(x); } \
    __GCNSIM_DEVICE T modf##F(T x, T *whole) { return *whole = trunc(x), copysign(x == *whole ? 0 : x - *whole, x); } \
    __GCNSIM_DEVICE T frexp##F(T x, int *power) { return *power = __builtin_amdgcn_frexp_exp##F(x), __builtin_amdgcn_frexp_mant##F(x); } \
    __GCNSIM_DEVICE T nearbyint##F(T x) { return rint(x); } \
    __GCNSIM_DEVICE T scalbn##F(T x, int n) { return ldexp(x, n); } \
    __GCNSIM_DEVICE long lrint##F(T x) { return rint(x); } \
    __GCNSIM_DEVICE long lround##F(T x) { return round(x); } \
    __GCNSIM_DEVICE bool isnan(T x) { return x != x; } \
    __GCNSIM_DEVICE bool isinf(T x) { return __builtin_isinf(x); } \
    __GCNSIM_DEVICE bool isfinite(T x) { return __builtin_isfinite(x); } \
    __GCNSIM_DEVICE bool signbit(T x) { return __builtin_signbit(x); } \
    __GCNSIM_DEVICE T abs(T x) { return fabs(x); } \
    __GCNSIM_BOTH T min(T x, T y) { return __builtin_fmin##F(x, y); } \
    __GCNSIM_BOTH T max(T x, T y) { return __builtin_fmax##F(x, y); }
__GCNSIM_FLOAT_FUNCTIONS(float, f)
__GCNSIM_FLOAT_FUNCTIONS(double, )

#define __GCNSIM_EXTREMES(R, T, U) \
    __GCNSIM_BOTH R min(T x, U y) { return (R)x < (R)y ? x : y; } \
    __GCNSIM_BOTH R max(T x, U y) { return (R)x > (R)y ? x : y; }
#define __GCNSIM_INTEGER_FUNCTIONS(T) \
    __GCNSIM_EXTREMES(T, T, T) __GCNSIM_EXTREMES(unsigned T, unsigned T, unsigned T) \
    __GCNSIM_EXTREMES(unsigned T, unsigned T, T) __GCNSIM_EXTREMES(unsigned T, T, unsigned T) \
    __GCNSIM_DEVICE T abs(T x) { return x < 0 ? -x : x; }
__GCNSIM_INTEGER_FUNCTIONS(int)
__GCNSIM_INTEGER_FUNCTIONS(long)
__GCNSIM_INTEGER_FUNCTIONS(long long)
__GCNSIM_EXTREMES(double, float, double)
__GCNSIM_EXTREMES(double, double, float)

__GCNSIM_DEVICE float __expf(float x) { return __builtin_expf(x); }
__GCNSIM_DEVICE float __logf(float x) { return __builtin_logf(x); }
__GCNSIM_DEVICE float __log2f(float x) { return __builtin_log2f(x); }
__GCNSIM_DEVICE float __sinf(float x) { return __builtin_sinf(x); }
__GCNSIM_DEVICE float __cosf(float x) { return __builtin_cosf(x); }
__GCNSIM_DEVICE float __powf(float x, float y) { return powf(x, y); }
__GCNSIM_DEVICE float __fdividef(float x, float y) { return x / y; }
__GCNSIM_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
__GCNSIM_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__GCNSIM_DEVICE float __frcp_rn(float x) { return 1 / x; }
__GCNSIM_DEVICE float __fsqrt_rn(float x) { return __builtin_sqrtf(x); }
__GCNSIM_DEVICE int __float2int_rn(float x) { return rintf(x); }
__GCNSIM_DEVICE int __float2int_rz(float x) { return x; }
__GCNSIM_DEVICE float __int2float_rn(int x) { return x; }

__GCNSIM_DEVICE int __float_as_int(float x) { return __gcnsim_bits<int>(x); }
__GCNSIM_DEVICE unsigned __float_as_uint(float x) { return __gcnsim_bits<unsigned>(x); }
__GCNSIM_DEVICE float __int_as_float(int x) { return __gcnsim_bits<float>(x); }
__GCNSIM_DEVICE float __uint_as_float(unsigned x) { return __gcnsim_bits<float>(x); }
__GCNSIM_DEVICE long long __double_as_longlong(double x) { return __gcnsim_bits<long long>(x); }
__GCNSIM_DEVICE double __longlong_as_double(long long x) { return __gcnsim_bits<double>(x); }

__GCNSIM_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__GCNSIM_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__GCNSIM_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__GCNSIM_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__GCNSIM_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__GCNSIM_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__GCNSIM_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__GCNSIM_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__GCNSIM_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
__GCNSIM_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
__GCNSIM_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return (unsigned __int128)x * y >> 64; }
__GCNSIM_DEVICE int __mul24(int x, int y) { return (unsigned)((int)((unsigned)x << 8) >> 8) * ((int)((unsigned)y << 8) >> 8); }
__GCNSIM_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

// The standard library then brings the device's overloads into `std` beside the host's.
#include <cmath>
