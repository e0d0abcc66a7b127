// The collectives of sub-groups, which are wavefronts, and of workgroups.

local volatile ulong *__gcnsim_group_scratch(void);

HELPER uint group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
HELPER uint item_at(size_t x, size_t y, size_t z) { return (z * get_local_size(1) + y) * get_local_size(0) + x; }
HELPER uint own_item(void) { return item_at(get_local_id(0), get_local_id(1), get_local_id(2)); }
HELPER ulong votes(int predicate) { return __builtin_amdgcn_uicmp(predicate, 0, 33); }

BUILTIN uint get_max_sub_group_size(void) { return min(64u, (uint)(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2))); }
BUILTIN uint get_num_sub_groups(void) { return (group_items() + 63) / 64; }
BUILTIN uint get_enqueued_num_sub_groups(void) { return (get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2) + 63) / 64; }
BUILTIN uint get_sub_group_id(void) { return own_item() / 64; }
BUILTIN uint get_sub_group_local_id(void) { return own_item() % 64; }
BUILTIN uint get_sub_group_size(void) { return min(64u, group_items() - own_item() / 64 * 64); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

BUILTIN int sub_group_any(int predicate) { return votes(predicate) != 0; }
BUILTIN int sub_group_all(int predicate) { return votes(!predicate) == 0; }

HELPER ulong lane_bits(ulong bits, uint lane)
{
    return (ulong)__builtin_amdgcn_readlane(bits >> 32, lane) << 32 | (uint)__builtin_amdgcn_readlane(bits, lane);
}

// Each wavefront leaves a word. All can read them until the next exchange.
HELPER void exchange(ulong bits, bool gives, uint word)
{
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (gives)
        __gcnsim_group_scratch()[word] = bits;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
}

#define GROUP_SUM(a, b) ((a) + (b))

// `fold` combines the lanes below `end`.
#define GROUP_OPERATION(T, U, NAME, COMBINE, IDENTITY) \
    HELPER T fold_##NAME##_##T(T x, uint end) \
    { \
        T all = IDENTITY; \
        for (uint lane = 0; lane < __builtin_amdgcn_readfirstlane(get_sub_group_size()); lane++) { \
            T other = sub_group_broadcast(x, lane); \
            all = lane >= end ? all : lane == 0 ? other : COMBINE(all, other); \
        } \
        return all; \
    } \
    HELPER T fold_group_##NAME##_##T(T x, uint end) \
    { \
        uint wave = get_sub_group_id(); \
        exchange(as_##U(fold_##NAME##_##T(x, 64)), get_sub_group_local_id() == 0, wave); \
        T all = fold_##NAME##_##T(x, end == UINT_MAX ? 0 : end); \
        for (uint other = 0; other < (end == UINT_MAX ? get_num_sub_groups() : wave); other++) \
            all = COMBINE(all, as_##T((U)__gcnsim_group_scratch()[other])); \
        return all; \
    } \
    BUILTIN T sub_group_reduce_##NAME(T x) { return fold_##NAME##_##T(x, 64); } \
    BUILTIN T sub_group_scan_inclusive_##NAME(T x) { return fold_##NAME##_##T(x, get_sub_group_local_id() + 1); } \
    BUILTIN T sub_group_scan_exclusive_##NAME(T x) { return fold_##NAME##_##T(x, get_sub_group_local_id()); } \
    BUILTIN T work_group_reduce_##NAME(T x) { return fold_group_##NAME##_##T(x, UINT_MAX); } \
    BUILTIN T work_group_scan_inclusive_##NAME(T x) { return fold_group_##NAME##_##T(x, get_sub_group_local_id() + 1); } \
    BUILTIN T work_group_scan_exclusive_##NAME(T x) { return fold_group_##NAME##_##T(x, get_sub_group_local_id()); }

#define GROUP_TYPE(T, U, MIN, MAX, LEAST, MOST) \
    BUILTIN T sub_group_broadcast(T x, uint lane) { return as_##T((U)lane_bits(as_##U(x), lane)); } \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j, size_t k) \
    { \
        exchange(as_##U(x), own_item() == item_at(i, j, k), 0); \
        return as_##T((U)__gcnsim_group_scratch()[0]); \
    } \
    BUILTIN T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, i, j, 0); } \
    BUILTIN T work_group_broadcast(T x, size_t i) { return work_group_broadcast(x, i, 0, 0); } \
    GROUP_OPERATION(T, U, add, GROUP_SUM, 0) \
    GROUP_OPERATION(T, U, min, MIN, MOST) \
    GROUP_OPERATION(T, U, max, MAX, LEAST)

GROUP_TYPE(int, uint, min, max, INT_MIN, INT_MAX)
GROUP_TYPE(uint, uint, min, max, 0, UINT_MAX)
GROUP_TYPE(long, ulong, min, max, LONG_MIN, LONG_MAX)
GROUP_TYPE(ulong, ulong, min, max, 0, ULONG_MAX)
GROUP_TYPE(half, ushort, __builtin_fmin, __builtin_fmax, -INFINITY, INFINITY)
GROUP_TYPE(float, uint, __builtin_fmin, __builtin_fmax, -INFINITY, INFINITY)
GROUP_TYPE(double, ulong, __builtin_fmin, __builtin_fmax, -INFINITY, INFINITY)

BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((uint)(predicate != 0)); }
BUILTIN int work_group_all(int predicate) { return work_group_reduce_min((uint)(predicate != 0)); }
