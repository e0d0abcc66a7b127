// However a function is marked inline, its definition is the file's.
//
// RUN: run {} -O{0,2} -cl-std=CL{1.2,2.0} --arg i32[64]
// BUFFER 0: i + 15

inline int one(int x) { return x + 1; }
extern inline int two(int x) { return x + 2; }
static inline int four(int x) { return x + 4; }
__inline__ __attribute__((noinline)) int eight(int x) { return x + 8; }

kernel void apply(global int *out) { out[get_global_id(0)] = one(two(four(eight(get_global_id(0))))); }
