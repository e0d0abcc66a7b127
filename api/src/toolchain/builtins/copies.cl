// Copies by a whole workgroup. Each work-item does its share at once, so waiting is a barrier.

HELPER size_t item(void) { return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); }
HELPER size_t group_items(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#define COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE) \
    BUILTIN event_t async_work_group_strided_copy(TO T *to, const FROM T *from, size_t count, size_t stride, event_t event) \
    { \
        for (size_t i = item(); i < count; i += group_items()) \
            to[i * TO_STRIDE] = from[i * FROM_STRIDE]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count, event_t event) \
    { return async_work_group_strided_copy(to, from, count, (size_t)1, event); }
#define COPIES_OF_WIDTH(N, T) \
    COPY(T##N, local, global, 1, stride) COPY(T##N, global, local, stride, 1) \
    BUILTIN void prefetch(const global T##N *from, size_t count) {}
#define COPIES(T, ...) WIDTHS(COPIES_OF_WIDTH, T)
NUMBERS(COPIES)

// Some clangs declare the list as a generic pointer even where the language has none.
BUILTIN void wait_group_events(int count, private event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
BUILTIN void wait_group_events(int count, __attribute__((opencl_generic)) event_t *events) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
