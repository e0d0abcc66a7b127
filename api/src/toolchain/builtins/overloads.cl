// Macros that define a built-in for every vector width from its scalar form.
// The files that a kernel needs are compiled as one, as OpenCL C 2.0 and in the order of builtins.rs, and linked into it.
// copies.cl is compiled apart, in any version.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#pragma OPENCL FP_CONTRACT OFF

#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER static __attribute__((always_inline))
#define OVERLOADED_HELPER static BUILTIN

// gfx6 has no generic address space.
#ifdef __opencl_c_generic_address_space
#define IF_GENERIC(...) __VA_ARGS__
#else
#define IF_GENERIC(...)
#endif
#define WRITABLE_SPACES(M, ...) M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(private, __VA_ARGS__) IF_GENERIC(M(generic, __VA_ARGS__))
#define NUMBERS(M, ...) \
    M(char, __VA_ARGS__) M(uchar, __VA_ARGS__) M(short, __VA_ARGS__) M(ushort, __VA_ARGS__) M(int, __VA_ARGS__) M(uint, __VA_ARGS__) \
    M(long, __VA_ARGS__) M(ulong, __VA_ARGS__) M(half, __VA_ARGS__) M(float, __VA_ARGS__) M(double, __VA_ARGS__)

#define VECTORS(M, ...) M(2, __VA_ARGS__) M(3, __VA_ARGS__) M(4, __VA_ARGS__) M(8, __VA_ARGS__) M(16, __VA_ARGS__)
#define WIDTHS(M, ...) M(, __VA_ARGS__) VECTORS(M, __VA_ARGS__)
#define BY_ELEMENT(N, R, VALUE) { R##N r; _Pragma("unroll") for (int i = 0; i < N; i++) r[i] = VALUE; return r; }

#define LIFT1(N, R, F, A) BUILTIN R##N F(A##N a) BY_ELEMENT(N, R, F(a[i]))
#define LIFT2(N, R, F, A, B) BUILTIN R##N F(A##N a, B##N b) BY_ELEMENT(N, R, F(a[i], b[i]))
#define LIFT3(N, F, A) BUILTIN A##N F(A##N a, A##N b, A##N c) BY_ELEMENT(N, A, F(a[i], b[i], c[i]))

// Each takes the scalar result as an expression in a, b and c.
#define UNARY(R, F, A, VALUE) BUILTIN R F(A a) { return VALUE; } VECTORS(LIFT1, R, F, A)
#define BINARY(R, F, A, B, VALUE) BUILTIN R F(A a, B b) { return VALUE; } VECTORS(LIFT2, R, F, A, B)
#define TERNARY(F, A, VALUE) BUILTIN A F(A a, A b, A c) { return VALUE; } VECTORS(LIFT3, F, A)

#define SCALAR_SECOND(N, F, T, S) BUILTIN T##N F(T##N a, S b) { return F(a, (S##N)b); }
#define SCALAR_BOUNDS(N, T) BUILTIN T##N clamp(T##N a, T b, T c) { return clamp(a, (T##N)b, (T##N)c); }
#define MIN_MAX(T, MIN, MAX) \
    BINARY(T, min, T, T, MIN) VECTORS(SCALAR_SECOND, min, T, T) \
    BINARY(T, max, T, T, MAX) VECTORS(SCALAR_SECOND, max, T, T) \
    TERNARY(clamp, T, min(max(a, b), c)) VECTORS(SCALAR_BOUNDS, T)

// Four sums of 16 bits, each over the bytes of `a` from one further on.
#define QUAD_SAD(SUM) \
    { \
        ushort4 all = as_ushort4(sums); \
        _Pragma("unroll") for (int i = 0; i < 4; i++) all[i] = SUM((uint)(a >> (8 * i)), b, (uint)all[i]); \
        return as_ulong(all); \
    }
