// Vector loads and stores.

#define LOAD(N, P, T) BUILTIN T##N vload##N(size_t at, const P T *p) BY_ELEMENT(N, T, p[at * N + i])
#define STORE(N, P, T) \
    BUILTIN void vstore##N(T##N v, size_t at, P T *p) { _Pragma("unroll") for (int i = 0; i < N; i++) p[at * N + i] = v[i]; }
#define LOADS_STORES_IN(P, T) VECTORS(LOAD, P, T) VECTORS(STORE, P, T)
#define LOADS_STORES(T, ...) WRITABLE_SPACES(LOADS_STORES_IN, T) VECTORS(LOAD, constant, T)
NUMBERS(LOADS_STORES)
