// The atomics of OpenCL C 2.0. Without an order an operation is sequentially consistent, and its scope is the device.

#define SEQ_CST memory_order_seq_cst
#define DEVICE memory_scope_device
#define UNWRAP(...) __VA_ARGS__

// The three forms of F. BODY may use `order` and `scope`.
#define ORDERED(R, F, PARAMETERS, ARGUMENTS, BODY) \
    BUILTIN R F##_explicit(UNWRAP PARAMETERS, memory_order order, memory_scope scope) { return BODY; } \
    BUILTIN R F##_explicit(UNWRAP PARAMETERS, memory_order order) { return F##_explicit(UNWRAP ARGUMENTS, order, DEVICE); } \
    BUILTIN R F(UNWRAP PARAMETERS) { return F##_explicit(UNWRAP ARGUMENTS, SEQ_CST, DEVICE); }

// `expected` is written only where the comparison fails.
#define COMPARE_EXCHANGE(E, F, P, T) \
    BUILTIN bool F##_explicit(volatile P atomic_##T *p, E T *expected, T v, memory_order order, memory_order failure, memory_scope scope) \
    { \
        T found = *expected; \
        bool is_exchanged = compare_exchange(p, &found, v, order, failure, scope); \
        if (!is_exchanged) \
            *expected = found; \
        return is_exchanged; \
    } \
    BUILTIN bool F##_explicit(volatile P atomic_##T *p, E T *expected, T v, memory_order order, memory_order failure) \
    { return F##_explicit(p, expected, v, order, failure, DEVICE); } \
    BUILTIN bool F(volatile P atomic_##T *p, E T *expected, T v) { return F##_explicit(p, expected, v, SEQ_CST, SEQ_CST, DEVICE); }

#define ATOMIC_OBJECT(P, T) \
    BUILTIN void atomic_init(volatile P atomic_##T *p, T v) { __opencl_atomic_init(p, v); } \
    ORDERED(T, atomic_load, (volatile P atomic_##T *p), (p), __opencl_atomic_load(p, order, scope)) \
    ORDERED(void, atomic_store, (volatile P atomic_##T *p, T v), (p, v), __opencl_atomic_store(p, v, order, scope)) \
    ORDERED(T, atomic_exchange, (volatile P atomic_##T *p, T v), (p, v), __opencl_atomic_exchange(p, v, order, scope)) \
    OVERLOADED_HELPER bool compare_exchange(volatile P atomic_##T *p, private T *found, T v, memory_order order, memory_order failure, memory_scope scope) \
    { return __opencl_atomic_compare_exchange_strong(p, found, v, order, failure, scope); } \
    WRITABLE_SPACES(COMPARE_EXCHANGE, atomic_compare_exchange_strong, P, T) \
    WRITABLE_SPACES(COMPARE_EXCHANGE, atomic_compare_exchange_weak, P, T)

// The operand of an atomic_uintptr_t or atomic_intptr_t may have the other sign.
#define FETCH_AND(OP, P, T, V) \
    ORDERED(T, atomic_fetch_##OP, (volatile P atomic_##T *p, V v), (p, v), __opencl_atomic_fetch_##OP(p, (T)v, order, scope))
#define FETCHES(P, T, V) \
    FETCH_AND(add, P, T, V) FETCH_AND(sub, P, T, V) FETCH_AND(min, P, T, V) FETCH_AND(max, P, T, V) \
    FETCH_AND(and, P, T, V) FETCH_AND(or, P, T, V) FETCH_AND(xor, P, T, V)

#define ATOMIC_OBJECTS_IN(P) \
    ATOMIC_OBJECT(P, int) ATOMIC_OBJECT(P, uint) ATOMIC_OBJECT(P, long) ATOMIC_OBJECT(P, ulong) \
    ATOMIC_OBJECT(P, float) ATOMIC_OBJECT(P, double) \
    FETCHES(P, int, int) FETCHES(P, uint, uint) FETCHES(P, long, long) FETCHES(P, ulong, ulong) \
    FETCHES(P, long, ulong) FETCHES(P, ulong, long) \
    ORDERED(bool, atomic_flag_test_and_set, (volatile P atomic_flag *p), (p), atomic_exchange_explicit(p, 1, order, scope)) \
    ORDERED(void, atomic_flag_clear, (volatile P atomic_flag *p), (p), atomic_store_explicit(p, 0, order, scope))

// clang declares them for generic pointers where there are any, and otherwise for the named spaces.
#ifdef __opencl_c_generic_address_space
ATOMIC_OBJECTS_IN(generic)
#else
ATOMIC_OBJECTS_IN(global)
ATOMIC_OBJECTS_IN(local)
#endif
