// The vector types, and where a thread is in its launch.
#pragma once

// Operators are templates, so that a program's own, as CUDA needs them, come first.
template <class V> struct __gcnsim_vector;

#define __GCNSIM_VECTOR(V, T, N, ALIGN, PARAMETERS, ...) \
    struct __align__(ALIGN) V { T __VA_ARGS__; }; \
    template <> struct __gcnsim_vector<V> { typedef V type; typedef T element; enum { length = N }; }; \
    __GCNSIM_BOTH V make_##V PARAMETERS { return {__VA_ARGS__}; }
#define __GCNSIM_VECTORS(NAME, T) \
    __GCNSIM_VECTOR(NAME##1, T, 1, sizeof(T), (T x), x) \
    __GCNSIM_VECTOR(NAME##2, T, 2, 2 * sizeof(T), (T x, T y), x, y) \
    __GCNSIM_VECTOR(NAME##3, T, 3, sizeof(T), (T x, T y, T z), x, y, z) \
    __GCNSIM_VECTOR(NAME##4, T, 4, 4 * sizeof(T), (T x, T y, T z, T w), x, y, z, w)
__GCNSIM_VECTORS(char, signed char)
__GCNSIM_VECTORS(uchar, unsigned char)
__GCNSIM_VECTORS(short, short)
__GCNSIM_VECTORS(ushort, unsigned short)
__GCNSIM_VECTORS(int, int)
__GCNSIM_VECTORS(uint, unsigned)
__GCNSIM_VECTORS(long, long)
__GCNSIM_VECTORS(ulong, unsigned long)
__GCNSIM_VECTORS(longlong, long long)
__GCNSIM_VECTORS(ulonglong, unsigned long long)
__GCNSIM_VECTORS(float, float)
__GCNSIM_VECTORS(double, double)

#define __GCNSIM_OPERATOR(OP, FIRST, SECOND, LEFT, RIGHT) \
    template <class V, class E = typename __gcnsim_vector<V>::element> __GCNSIM_BOTH V operator OP(FIRST a, SECOND b) \
    { \
        V result; \
        for (int i = 0; i < __gcnsim_vector<V>::length; i++) \
            reinterpret_cast<E *>(&result)[i] = LEFT OP RIGHT; \
        return result; \
    }
#define __GCNSIM_AT(v) reinterpret_cast<const E *>(&v)[i]
#define __GCNSIM_OPERATORS(OP) \
    __GCNSIM_OPERATOR(OP, const V &, const V &, __GCNSIM_AT(a), __GCNSIM_AT(b)) \
    __GCNSIM_OPERATOR(OP, const V &, typename __gcnsim_vector<V>::element, __GCNSIM_AT(a), b) \
    __GCNSIM_OPERATOR(OP, typename __gcnsim_vector<V>::element, const V &, a, __GCNSIM_AT(b)) \
    template <class V, class U> __GCNSIM_BOTH typename __gcnsim_vector<V>::type &operator OP##=(V &a, const U &b) { return a = a OP b; }
__GCNSIM_OPERATORS(+)
__GCNSIM_OPERATORS(-)
__GCNSIM_OPERATORS(*)
__GCNSIM_OPERATORS(/)

struct dim3 {
    unsigned x, y, z;
    __GCNSIM_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

#define __GCNSIM_AXIS(AXIS, VALUE) \
    __GCNSIM_DEVICE unsigned get_##AXIS() { return VALUE; } \
    __declspec(property(get = get_##AXIS)) unsigned AXIS;
#define __GCNSIM_COORDINATES(NAME, X, Y, Z) \
    struct __gcnsim_##NAME { \
        __GCNSIM_AXIS(x, X) __GCNSIM_AXIS(y, Y) __GCNSIM_AXIS(z, Z) \
        __device__ operator dim3() const { return dim3(x, y, z); } \
    }; \
    static constexpr __device__ __gcnsim_##NAME NAME {};
#define __GCNSIM_HIDDEN(T, OFFSET) (*(const __attribute__((address_space(4))) T *)((const __attribute__((address_space(4))) char *)__builtin_amdgcn_implicitarg_ptr() + OFFSET))
#define __GCNSIM_GROUPS(AXIS) (__GCNSIM_HIDDEN(unsigned, 4 * AXIS) + (__GCNSIM_HIDDEN(unsigned short, 18 + 2 * AXIS) != 0))
__GCNSIM_COORDINATES(threadIdx, __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z())
__GCNSIM_COORDINATES(blockIdx, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z())
__GCNSIM_COORDINATES(blockDim, __GCNSIM_HIDDEN(unsigned short, 12), __GCNSIM_HIDDEN(unsigned short, 14), __GCNSIM_HIDDEN(unsigned short, 16))
__GCNSIM_COORDINATES(gridDim, __GCNSIM_GROUPS(0), __GCNSIM_GROUPS(1), __GCNSIM_GROUPS(2))

static constexpr int warpSize = 64;

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
