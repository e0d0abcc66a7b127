// Every atomic function of OpenCL C 2.0, in each of its forms, on each type and in each address space.
// A check that fails leaves its line in the result.
//
// RUN: run {} -cl-std=CL2.0 --mcpu {tahiti,hawaii,gfx900} --global 1 --arg u32[1] --arg u64[2]
// BUFFER 0: 0
// RUN: run {} -cl-std=CL{2.0,3.0} --no-device-libs --mcpu {tahiti,fiji} --global 1 --arg u32[1] --arg u64[2]
// BUFFER 0: 0

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define CHECK(x) if (!(x)) *failed = __LINE__;

#define PLAIN(F, ...) F(__VA_ARGS__)
#define ORDER(F, ...) F##_explicit(__VA_ARGS__, memory_order_relaxed)
#define SCOPE(F, ...) F##_explicit(__VA_ARGS__, memory_order_seq_cst, memory_scope_work_group)
#define PLAIN2(F, ...) F(__VA_ARGS__)
#define ORDER2(F, ...) F##_explicit(__VA_ARGS__, memory_order_acq_rel, memory_order_acquire)
#define SCOPE2(F, ...) F##_explicit(__VA_ARGS__, memory_order_release, memory_order_relaxed, memory_scope_device)

#define OBJECT(FORM, S, T) { \
    S atomic_##T *p = (S atomic_##T *)S##_words; \
    S T *near = (S T *)(S##_words + 1); \
    T expected = 4; \
    atomic_init(p, (T)3); \
    CHECK(FORM(atomic_exchange, p, (T)5) == 3) \
    CHECK(!FORM##2(atomic_compare_exchange_strong, p, &expected, (T)6) && expected == 5) \
    *near = 5; \
    while (!FORM##2(atomic_compare_exchange_weak, p, near, (T)7)) {} \
    CHECK(FORM(atomic_load, p) == 7) \
    FORM(atomic_store, p, (T)12); \
    CHECK(*(S T *)p == 12) }

#define INTEGER(FORM, S, T) OBJECT(FORM, S, T) { \
    S atomic_##T *p = (S atomic_##T *)S##_words; \
    CHECK(FORM(atomic_fetch_add, p, (T)5) == 12) \
    CHECK(FORM(atomic_fetch_sub, p, (T)3) == 17) \
    CHECK(FORM(atomic_fetch_and, p, (T)7) == 14) \
    CHECK(FORM(atomic_fetch_or, p, (T)3) == 6) \
    CHECK(FORM(atomic_fetch_xor, p, (T)9) == 7) \
    CHECK(FORM(atomic_fetch_max, p, (T)20) == 14) \
    CHECK(FORM(atomic_fetch_min, p, (T)-1) == 20) \
    CHECK(FORM(atomic_load, p) == ((T)-1 < 0 ? (T)-1 : 20)) }

#define ALL(FORM, S) \
    INTEGER(FORM, S, int) INTEGER(FORM, S, uint) INTEGER(FORM, S, long) INTEGER(FORM, S, ulong) \
    OBJECT(FORM, S, float) OBJECT(FORM, S, double) { \
    S atomic_flag *flag = (S atomic_flag *)S##_words; \
    FORM(atomic_flag_clear, flag); \
    CHECK(!FORM(atomic_flag_test_and_set, flag) && FORM(atomic_flag_test_and_set, flag)) \
    S atomic_uintptr_t *address = (S atomic_uintptr_t *)S##_words; \
    atomic_init(address, (uintptr_t)100); \
    CHECK(FORM(atomic_fetch_add, address, (ptrdiff_t)-8) == 100 && FORM(atomic_fetch_sub, address, (ptrdiff_t)2) == 92) }

kernel void forms(global uint *failed, global ulong *global_words)
{
    local ulong local_words[2];
    ALL(PLAIN, global)
    ALL(ORDER, global)
    ALL(SCOPE, global)
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    ALL(PLAIN, local)
    ALL(ORDER, local)
    ALL(SCOPE, local)
}
