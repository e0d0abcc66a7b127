// Loads and stores of floats that lie in memory as halves.

// The aligned forms give a vector of three the room of four.
#define ROOM(N) (N == 3 ? 4 : N)

#define LOAD_HALF_VECTOR(N, P) \
    BUILTIN float##N vload_half##N(size_t at, const P half *p) BY_ELEMENT(N, float, p[at * N + i]) \
    BUILTIN float##N vloada_half##N(size_t at, const P half *p) BY_ELEMENT(N, float, p[at * ROOM(N) + i])
#define LOAD_HALF(P, ...) BUILTIN float vload_half(size_t at, const P half *p) { return p[at]; } VECTORS(LOAD_HALF_VECTOR, P)
WRITABLE_SPACES(LOAD_HALF) LOAD_HALF(constant)

#define STORE_HALVES(N, STRIDE, MODE) \
    { _Pragma("unroll") for (int i = 0; i < N; i++) p[at * STRIDE + i] = rounded_half(v[i], MODE); }
#define STORE_HALF_VECTOR(N, P, T, M) \
    BUILTIN void vstore_half##N##M(T##N v, size_t at, P half *p) STORE_HALVES(N, N, ROUND##M) \
    BUILTIN void vstorea_half##N##M(T##N v, size_t at, P half *p) STORE_HALVES(N, ROOM(N), ROUND##M)
#define STORE_HALF(P, T, M) \
    BUILTIN void vstore_half##M(T v, size_t at, P half *p) { p[at] = rounded_half(v, ROUND##M); } \
    VECTORS(STORE_HALF_VECTOR, P, T, M)
#define STORE_HALF_MODES(P, T) STORE_HALF(P, T, ) STORE_HALF(P, T, _rte) STORE_HALF(P, T, _rtz) STORE_HALF(P, T, _rtp) STORE_HALF(P, T, _rtn)
WRITABLE_SPACES(STORE_HALF_MODES, float)
WRITABLE_SPACES(STORE_HALF_MODES, double)
