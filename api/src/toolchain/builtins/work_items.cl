// Ids and sizes, barriers, fences, and the atomics of OpenCL 1.x.

#define BY_AXIS(d, F) (d == 0 ? F##x() : d == 1 ? F##y() : d == 2 ? F##z() : 0)
#define PACKET(T) ((constant T *)__builtin_amdgcn_dispatch_ptr())

BUILTIN uint get_work_dim(void) { return PACKET(ushort)[1] & 3; }
BUILTIN size_t get_local_id(uint d) { return BY_AXIS(d, __builtin_amdgcn_workitem_id_); }
BUILTIN size_t get_group_id(uint d) { return BY_AXIS(d, __builtin_amdgcn_workgroup_id_); }
BUILTIN size_t get_global_size(uint d) { return d < 3 ? PACKET(uint)[3 + d] : 1; }
BUILTIN size_t get_enqueued_local_size(uint d) { return d < 3 ? PACKET(ushort)[2 + d] : 1; }
BUILTIN size_t get_num_groups(uint d) { return ((uint)get_global_size(d) - 1) / (uint)get_enqueued_local_size(d) + 1; }

BUILTIN size_t get_local_size(uint d)
{
    uint full = get_enqueued_local_size(d), left = (uint)get_global_size(d) - (uint)get_group_id(d) * full;
    return left < full ? left : full;
}

// Mesa keeps the global offset as three dwords at byte 4 of the hidden arguments, HSA as three qwords at byte 40.
BUILTIN size_t get_global_offset(uint d)
{
#ifdef GCNSIM_MESA
    return d < 3 ? ((constant uint *)__builtin_amdgcn_implicitarg_ptr())[1 + d] : 0;
#else
    return d < 3 ? ((constant ulong *)__builtin_amdgcn_implicitarg_ptr())[5 + d] : 0;
#endif
}

HELPER uint grid_index(uint d) { return (uint)get_group_id(d) * (uint)get_enqueued_local_size(d) + (uint)get_local_id(d); }
BUILTIN size_t get_global_id(uint d) { return grid_index(d) + get_global_offset(d); }

BUILTIN size_t get_global_linear_id(void)
{
    return (grid_index(2) * get_global_size(1) + grid_index(1)) * get_global_size(0) + grid_index(0);
}

BUILTIN size_t get_local_linear_id(void)
{
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN void mem_fence(uint flags) { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup"); }
BUILTIN void read_mem_fence(uint flags) { __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); }
BUILTIN void write_mem_fence(uint flags) { __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); }

BUILTIN void barrier(uint flags)
{
    write_mem_fence(flags);
    __builtin_amdgcn_s_barrier();
    read_mem_fence(flags);
}

#define FENCE(SCOPE) \
    if (order == memory_order_acquire) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, SCOPE); \
    if (order == memory_order_release) __builtin_amdgcn_fence(__ATOMIC_RELEASE, SCOPE); \
    if (order == memory_order_acq_rel) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, SCOPE); \
    if (order == memory_order_seq_cst) __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, SCOPE);

BUILTIN void atomic_work_item_fence(uint flags, memory_order order, memory_scope scope)
{
    if (scope == memory_scope_sub_group) { FENCE("wavefront") }
    if (scope == memory_scope_work_group) { FENCE("workgroup") }
    if (scope == memory_scope_device) { FENCE("agent") }
    if (scope == memory_scope_all_svm_devices) { FENCE("") }
}

BUILTIN void work_group_barrier(uint flags) { barrier(flags); }

BUILTIN void work_group_barrier(uint flags, memory_scope scope)
{
    atomic_work_item_fence(flags, memory_order_release, scope);
    __builtin_amdgcn_s_barrier();
    atomic_work_item_fence(flags, memory_order_acquire, scope);
}

#define FETCH(F, P, T, OP) BUILTIN T F(volatile P T *p, T v) { return OP(p, v, __ATOMIC_RELAXED); }
#define ATOMICS(PREFIX, P, T) \
    FETCH(PREFIX##add, P, T, __atomic_fetch_add) FETCH(PREFIX##sub, P, T, __atomic_fetch_sub) \
    FETCH(PREFIX##min, P, T, __atomic_fetch_min) FETCH(PREFIX##max, P, T, __atomic_fetch_max) \
    FETCH(PREFIX##and, P, T, __atomic_fetch_and) FETCH(PREFIX##or, P, T, __atomic_fetch_or) \
    FETCH(PREFIX##xor, P, T, __atomic_fetch_xor) FETCH(PREFIX##xchg, P, T, __atomic_exchange_n) \
    BUILTIN T PREFIX##inc(volatile P T *p) { return PREFIX##add(p, (T)1); } \
    BUILTIN T PREFIX##dec(volatile P T *p) { return PREFIX##sub(p, (T)1); } \
    BUILTIN T PREFIX##cmpxchg(volatile P T *p, T old, T v) \
    { __atomic_compare_exchange_n(p, &old, v, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); return old; }
#define ATOMICS_IN(P) \
    ATOMICS(atomic_, P, int) ATOMICS(atomic_, P, uint) \
    ATOMICS(atom_, P, int) ATOMICS(atom_, P, uint) ATOMICS(atom_, P, long) ATOMICS(atom_, P, ulong) \
    BUILTIN float atomic_xchg(volatile P float *p, float v) { return as_float(atomic_xchg((volatile P int *)p, as_int(v))); }
ATOMICS_IN(global)
ATOMICS_IN(local)
IF_GENERIC(ATOMICS_IN(generic))
