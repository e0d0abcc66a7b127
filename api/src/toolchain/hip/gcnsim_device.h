// Barriers, atomics, lanes, and the C library on the device.
#pragma once

__GCNSIM_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__GCNSIM_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__GCNSIM_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

// OpenCL's, by which `check` knows a barrier that every thread must reach.
__device__ __attribute__((convergent)) void __gcnsim_barrier(unsigned spaces) __asm("_Z7barrierj");
__device__ __attribute__((convergent)) int __gcnsim_group_sum(int) __asm("_Z21work_group_reduce_addi");
__GCNSIM_DEVICE void __syncthreads() { __gcnsim_barrier(3); }
__GCNSIM_DEVICE int __syncthreads_count(int predicate) { return __syncthreads(), __gcnsim_group_sum(predicate != 0); }
__GCNSIM_DEVICE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__GCNSIM_DEVICE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__GCNSIM_DEVICE void __syncwarp(unsigned long long = ~0ull)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T> struct __gcnsim_same { typedef T type; };
template <class To, class From> __GCNSIM_DEVICE To __gcnsim_bits(From value) { return __builtin_bit_cast(To, value); }

#define __GCNSIM_ATOMIC(NAME, BUILTIN, SCOPE) \
    template <class T> __GCNSIM_DEVICE T NAME(T *at, typename __gcnsim_same<T>::type value) { return BUILTIN(at, value, __ATOMIC_RELAXED, SCOPE); }
#define __GCNSIM_ATOMICS(SUFFIX, SCOPE) \
    __GCNSIM_ATOMIC(atomicAdd##SUFFIX, __hip_atomic_fetch_add, SCOPE) \
    __GCNSIM_ATOMIC(atomicExch##SUFFIX, __hip_atomic_exchange, SCOPE) \
    __GCNSIM_ATOMIC(atomicMin##SUFFIX, __hip_atomic_fetch_min, SCOPE) \
    __GCNSIM_ATOMIC(atomicMax##SUFFIX, __hip_atomic_fetch_max, SCOPE) \
    __GCNSIM_ATOMIC(atomicAnd##SUFFIX, __hip_atomic_fetch_and, SCOPE) \
    __GCNSIM_ATOMIC(atomicOr##SUFFIX, __hip_atomic_fetch_or, SCOPE) \
    __GCNSIM_ATOMIC(atomicXor##SUFFIX, __hip_atomic_fetch_xor, SCOPE) \
    template <class T> __GCNSIM_DEVICE T atomicSub##SUFFIX(T *at, typename __gcnsim_same<T>::type value) { return atomicAdd##SUFFIX(at, -value); } \
    template <class T> __GCNSIM_DEVICE T atomicCAS##SUFFIX(T *at, typename __gcnsim_same<T>::type expected, typename __gcnsim_same<T>::type value) \
    { \
        __hip_atomic_compare_exchange_strong(at, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, SCOPE); \
        return expected; \
    }
__GCNSIM_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
__GCNSIM_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP)
__GCNSIM_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)
__GCNSIM_ATOMIC(unsafeAtomicAdd, __hip_atomic_fetch_add, __HIP_MEMORY_SCOPE_AGENT)
__GCNSIM_DEVICE unsigned atomicInc(unsigned *at, unsigned last) { return __builtin_amdgcn_atomic_inc32(at, last, __ATOMIC_RELAXED, "agent"); }
__GCNSIM_DEVICE unsigned atomicDec(unsigned *at, unsigned last) { return __builtin_amdgcn_atomic_dec32(at, last, __ATOMIC_RELAXED, "agent"); }

__GCNSIM_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
__GCNSIM_DEVICE unsigned long long __ballot(int predicate) { return __builtin_amdgcn_uicmp(predicate, 0, 33); }
__GCNSIM_DEVICE unsigned long long __activemask() { return __ballot(1); }
__GCNSIM_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__GCNSIM_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }
__GCNSIM_DEVICE unsigned long long __ballot_sync(unsigned long long mask, int predicate) { return __ballot(predicate) & mask; }
__GCNSIM_DEVICE int __any_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
__GCNSIM_DEVICE int __all_sync(unsigned long long mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }

__GCNSIM_DEVICE int __gcnsim_from_lane(int value, int lane)
{
#ifdef __GFX7__
    int result = 0;
    for (unsigned long long left = __ballot(1); left; left &= left - 1) {
        int other = __builtin_amdgcn_readlane(value, __builtin_ctzll(left));
        result = __builtin_ctzll(left) == (lane & 63) ? other : result;
    }
    return result;
#else
    return __builtin_amdgcn_ds_bpermute(lane << 2, value);
#endif
}

template <class T> __GCNSIM_DEVICE T __gcnsim_shuffle(T value, int lane)
{
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (int &word : words)
        word = __gcnsim_from_lane(word, lane);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

#define __GCNSIM_SHUFFLE(NAME, SOURCE) \
    template <class T> __GCNSIM_DEVICE T NAME(T value, int n, int width = warpSize) \
    { \
        int self = __lane_id(), first = self & -width; \
        return __gcnsim_shuffle(value, SOURCE); \
    } \
    template <class T> __GCNSIM_DEVICE T NAME##_sync(unsigned long long, T value, int n, int width = warpSize) { return NAME(value, n, width); }
__GCNSIM_SHUFFLE(__shfl, first + (n & (width - 1)))
__GCNSIM_SHUFFLE(__shfl_up, self - n < first ? self : self - n)
__GCNSIM_SHUFFLE(__shfl_down, self + n >= first + width ? self : self + n)
__GCNSIM_SHUFFLE(__shfl_xor, (self ^ n) >= first + width ? self : self ^ n)

template <class T> __GCNSIM_DEVICE T __ldg(const T *at) { return *at; }
__GCNSIM_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__GCNSIM_DEVICE long long wall_clock64() { return __builtin_readcyclecounter(); }
__GCNSIM_DEVICE long long clock() { return clock64(); }

extern "C" __device__ int printf(const char *format, ...);
__GCNSIM_DEVICE void abort() { __builtin_trap(); }
__GCNSIM_DEVICE void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__GCNSIM_DEVICE void *memset(void *to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

extern "C" __device__ inline __attribute__((always_inline, nodebug, noreturn)) void
__assert_fail(const char *condition, const char *file, unsigned line, const char *function)
{
    printf("%s:%u: %s: Device-side assertion `%s' failed.\n", file, line, function, condition);
    __builtin_trap();
}

// The heap has 64 MiB, which follow 128 KiB of books. The word before those counts what is taken. A block's size is a
// power of two, and its first 16 bytes say which. Freed blocks lie on a stack for each size, with a tag against reuse.
// Their links are read and written by atomics that machine code shows to be such, so that `check` sees no race there.
__GCNSIM_DEVICE unsigned long long *__gcnsim_books() { return (unsigned long long *)__GCNSIM_HIDDEN(unsigned long long, 96); }
__GCNSIM_DEVICE unsigned *__gcnsim_block(unsigned offset) { return (unsigned *)((char *)__gcnsim_books() + (128 << 10) + offset - 16); }

__GCNSIM_DEVICE bool __gcnsim_replace(unsigned long long *top, unsigned long long *old, unsigned offset)
{
    unsigned long long next = ((*old >> 32) + 1) << 32 | offset;
    if (__hip_atomic_compare_exchange_strong(top, old, next, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT))
        return true;
    __builtin_amdgcn_s_sleep(1);
    return false;
}

extern "C" __device__ inline __attribute__((nodebug)) void *malloc(size_t bytes)
{
    const unsigned long long limit = 64 << 20;
    if (bytes > limit - 16)
        return nullptr;
    unsigned order = 64 - __builtin_clzll(bytes + 15);
    unsigned long long *top = __gcnsim_books() + order;
    unsigned long long old = __hip_atomic_load(top, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
    while (unsigned offset = old)
        if (__gcnsim_replace(top, &old, atomicOr(__gcnsim_block(offset) + 1, 0u)))
            return __gcnsim_block(offset) + 4;
    unsigned long long start = atomicAdd(__gcnsim_books() - 1, 1ull << order);
    if (start + (1ull << order) > limit)
        return nullptr;
    __gcnsim_block(start + 16)[0] = order;
    return __gcnsim_block(start + 16) + 4;
}

extern "C" __device__ inline __attribute__((nodebug)) void free(void *pointer)
{
    if (!pointer)
        return;
    unsigned offset = (char *)pointer - (char *)__gcnsim_block(16);
    unsigned long long *top = __gcnsim_books() + __gcnsim_block(offset)[0];
    unsigned long long old = __hip_atomic_load(top, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    do
        atomicExch(__gcnsim_block(offset) + 1, (unsigned)old);
    while (!__gcnsim_replace(top, &old, offset));
}

#include <new>

__device__ inline void *operator new(size_t bytes) { return malloc(bytes); }
__device__ inline void *operator new[](size_t bytes) { return malloc(bytes); }
__device__ inline void *operator new(size_t, void *place) noexcept { return place; }
__device__ inline void *operator new[](size_t, void *place) noexcept { return place; }
__device__ inline void operator delete(void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer) noexcept { free(pointer); }
__device__ inline void operator delete(void *pointer, size_t) noexcept { free(pointer); }
__device__ inline void operator delete[](void *pointer, size_t) noexcept { free(pointer); }
