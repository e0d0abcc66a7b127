// Images, as ROCm's library lays them out: the descriptor, then the channel type, the order and the width.
// OpenCL C cannot look into an image, so each function is defined under its mangled name, with a pointer in its place.

typedef constant uint *Descriptor;

#define INTRINSIC(NAME) __asm("llvm.amdgcn." NAME)
#define IMAGE_INTRINSICS(D, DIM, FLOATS, INTS) \
    float4 sample_##D(uint, FLOATS, uint8, uint4, bool, uint, uint) INTRINSIC("image.sample.lz." DIM ".v4f32.f32"); \
    float4 load_##D(uint, INTS, uint8, uint, uint) INTRINSIC("image.load." DIM ".v4f32.i32"); \
    void store_##D(float4, uint, INTS, uint8, uint, uint) INTRINSIC("image.store." DIM ".v4f32.i32");
#define TWO(T) T, T
#define THREE(T) T, T, T
IMAGE_INTRINSICS(1d, "1d", float, int)
IMAGE_INTRINSICS(1d_array, "1darray", TWO(float), TWO(int))
IMAGE_INTRINSICS(2d, "2d", TWO(float), TWO(int))
IMAGE_INTRINSICS(2d_array, "2darray", THREE(float), THREE(int))
IMAGE_INTRINSICS(3d, "3d", THREE(float), THREE(int))
float4 load_buffer(uint4, int, int, int, int) INTRINSIC("struct.buffer.load.format.v4f32");
void store_buffer(float4, uint4, int, int, int, int) INTRINSIC("struct.buffer.store.format.v4f32");

#define WORDS(N, OBJECT) (*(constant uint##N *)(OBJECT))
HELPER int width_of(Descriptor image) { return image[10]; }
HELPER int height_of(Descriptor image) { return (image[2] >> 14 & 0x3fff) + 1; }
HELPER int depth_of(Descriptor image) { return (image[4] & 0x1fff) + 1; }

HELPER int data_type_of(Descriptor image)
{
    const uchar from_first[] = {0, 1, 2, 3, 15, 5, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14};
    return CLK_SNORM_INT8 + from_first[image[8] & 15];
}

HELPER int order_of(Descriptor image)
{
    const uchar from_first[] = {1, 0, 10, 2, 11, 3, 4, 12, 5, 6, 7, 19, 15, 16, 17, 18, 8, 9, 13};
    return CLK_R + from_first[min(image[9], 18u)];
}

// The hardware first rounds a coordinate to a 256th of a texel, so the nearest texel is found here.
HELPER float snapped(Descriptor sampler, float x, int size)
{
    float scale = sampler[0] >> 15 & 1 ? 1 : size;
    return sampler[2] >> 20 & 1 ? x : (__builtin_floorf(x * scale) + 0.5f) / scale;
}

#define PLAIN_1d(c) c
#define PLAIN_1d_array(c) c.x, c.y
#define PLAIN_2d(c) c.x, c.y
#define PLAIN_2d_array(c) c.x, c.y, c.z
#define PLAIN_3d(c) c.x, c.y, c.z
#define SNAPPED_1d(c) snapped(s, c, width_of(i))
#define SNAPPED_1d_array(c) SNAPPED_1d(c.x), c.y
#define SNAPPED_2d(c) SNAPPED_1d(c.x), snapped(s, c.y, height_of(i))
#define SNAPPED_2d_array(c) SNAPPED_2d(c), c.z
#define SNAPPED_3d(c) SNAPPED_2d(c), snapped(s, c.z, depth_of(i))

// The letter that ends a function's name says what its texels are. `d` is that of a depth image.
#define TEXEL_f float4
#define TEXEL_i int4
#define TEXEL_ui uint4
#define TEXEL_h half4
#define TEXEL_d float
#define FROM_f(x) (x)
#define FROM_i(x) as_int4(x)
#define FROM_ui(x) as_uint4(x)
#define FROM_h(x) __builtin_convertvector(x, half4)
#define FROM_d(texel) (texel).x
#define TO_f(x) (x)
#define TO_i(x) as_float4(x)
#define TO_ui(x) as_float4(x)
#define TO_h(x) __builtin_convertvector(x, float4)
#define TO_d(x) (float4)(x)

#define NAMED(R, SYMBOL, ...) R f##SYMBOL(__VA_ARGS__) __asm(#SYMBOL); __attribute__((always_inline)) R f##SYMBOL(__VA_ARGS__)
#define SAMPLE(SYMBOL, K, D, C) NAMED(TEXEL_##K, SYMBOL, Descriptor i, Descriptor s, C c) \
    { return FROM_##K(sample_##D(15, SNAPPED_##D(c), WORDS(8, i), WORDS(4, s), false, 0, 0)); }
#define READ(SYMBOL, K, D, C) NAMED(TEXEL_##K, SYMBOL, Descriptor i, C c) { return FROM_##K(load_##D(15, PLAIN_##D(c), WORDS(8, i), 0, 0)); }
#define WRITE(SYMBOL, K, D, C) NAMED(void, SYMBOL, Descriptor i, C c, TEXEL_##K x) { store_##D(TO_##K(x), 15, PLAIN_##D(c), WORDS(8, i), 0, 0); }
#define READ_BUFFER(SYMBOL, K, D, C) NAMED(TEXEL_##K, SYMBOL, Descriptor i, C c) { return FROM_##K(load_buffer(WORDS(4, i), c, 0, 0, 0)); }
#define WRITE_BUFFER(SYMBOL, K, D, C) NAMED(void, SYMBOL, Descriptor i, C c, TEXEL_##K x) { store_buffer(TO_##K(x), WORDS(4, i), c, 0, 0, 0); }
#define QUERY(SYMBOL, R, VALUE) NAMED(R, SYMBOL, Descriptor i) { return VALUE; }

// A sampler in the source is a number: normalised coordinates in bit 0, the addressing above it, and the filter.
#define SAMPLER_WORDS(WRAP, NORMALIZED, LINEAR) (uint4)(WRAP * 0111 | !NORMALIZED << 15 | 1 << 28, 0xfff000, LINEAR * 5 << 20, 0)
#define SAMPLER_PAIR(WRAP, LINEAR) SAMPLER_WORDS(WRAP, 0, LINEAR), SAMPLER_WORDS(WRAP, 1, LINEAR)
#define SAMPLER_ROW(LINEAR) SAMPLER_PAIR(6, LINEAR), SAMPLER_PAIR(2, LINEAR), SAMPLER_PAIR(6, LINEAR), SAMPLER_PAIR(0, LINEAR), SAMPLER_PAIR(1, LINEAR)
static constant uint4 samplers[2][10] = {{SAMPLER_ROW(0)}, {SAMPLER_ROW(1)}};

NAMED(Descriptor, __translate_sampler_initializer, int options)
{
    return (Descriptor)&samplers[(options & CLK_FILTER_LINEAR) != 0][min(options & 15, 9)];
}
