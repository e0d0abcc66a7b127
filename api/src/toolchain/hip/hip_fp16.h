// `__half`, as the compiler's own type of 16 bits.
#pragma once

#include "hip_runtime.h"

typedef _Float16 __half, half;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __half2 half2;

__GCNSIM_BOTH __half __float2half(float x) { return x; }
__GCNSIM_BOTH __half __float2half_rn(float x) { return x; }
__GCNSIM_BOTH float __half2float(__half x) { return x; }
__GCNSIM_BOTH __half2 __halves2half2(__half x, __half y) { return __half2{x, y}; }
__GCNSIM_BOTH __half2 __floats2half2_rn(float x, float y) { return __halves2half2(x, y); }
__GCNSIM_BOTH __half2 __float2half2_rn(float x) { return __halves2half2(x, x); }
__GCNSIM_BOTH float2 __half22float2(__half2 x) { return {(float)x.x, (float)x.y}; }
__GCNSIM_BOTH float __low2float(__half2 x) { return x.x; }
__GCNSIM_BOTH float __high2float(__half2 x) { return x.y; }

#define __GCNSIM_HALF(NAME, OP) \
    __GCNSIM_BOTH __half NAME(__half x, __half y) { return x OP y; } \
    __GCNSIM_BOTH __half2 NAME##2(__half2 x, __half2 y) { return x OP y; }
__GCNSIM_HALF(__hadd, +)
__GCNSIM_HALF(__hsub, -)
__GCNSIM_HALF(__hmul, *)
__GCNSIM_DEVICE __half __hdiv(__half x, __half y) { return x / y; }
__GCNSIM_DEVICE __half __hfma(__half x, __half y, __half z) { return __builtin_fmaf16(x, y, z); }
__GCNSIM_DEVICE __half2 __hfma2(__half2 x, __half2 y, __half2 z) { return __half2{__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)}; }
