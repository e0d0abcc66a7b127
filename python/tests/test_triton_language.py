"""The operations and types of `triton.language`, against NumPy. Each case takes one of the chips, by its name."""

import math
import zlib

import gcnsim.triton
import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl

N = 256
SIGNED = ["int8", "int16", "int32", "int64"]
INTEGERS = SIGNED + ["uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
SOME = ["int8", "int32", "uint32", "int64", *FLOATS]


@pytest.fixture(autouse=True)
def simulator(request):
    gcnsim.triton.activate(("gfx90a", "gfx942", "gfx950")[zlib.crc32(request.node.name.encode()) % 3], mode="check")


def each(rows):
    """`rows` has a name, a Triton function, NumPy's, and types."""
    cases = [pytest.param(ours, theirs, kind, id=f"{name}-{kind}") for name, ours, theirs, kinds in rows for kind in kinds]
    return pytest.mark.parametrize("operation, numpys, kind", cases)


def draw(kind, shape=N, seed=0, low=-4.0, high=4.0):
    rng = np.random.default_rng(seed)
    if kind in INTEGERS:
        return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)
    return rng.integers(0, 2, shape).astype(bool) if kind == "bool" else rng.uniform(low, high, shape).astype(kind)


def agree(got, want, ulps=0):
    want = np.asarray(want).astype(got.dtype)
    if ulps == 0 or got.dtype.kind in "iub":
        np.testing.assert_array_equal(got, want)
    else:
        error = ulps * float(ml_dtypes.finfo(got.dtype).eps)
        np.testing.assert_allclose(got.astype("f8"), want.astype("f8"), rtol=error, atol=error)


def wide(array):
    return array.astype("f8") if array.dtype.name in FLOATS else array


@triton.jit
def elementwise(x, y, out, OP: tl.constexpr, N: tl.constexpr):
    at = tl.arange(0, N)
    a = tl.load(x + at)
    b = tl.load(y + at)
    if OP == "+":
        c = a + b
    elif OP == "-":
        c = a - b
    elif OP == "*":
        c = a * b
    elif OP == "/":
        c = a / b
    elif OP == "//":
        c = a // b
    elif OP == "%":
        c = a % b
    elif OP == "&|^":
        c = (a & b) | (~a ^ b)
    elif OP == "<<":
        c = a << (b & 7)
    elif OP == ">>":
        c = a >> (b & 7)
    elif OP == "<":
        c = a < b
    elif OP == "where":
        c = tl.where(a >= b, a, -b)
    elif OP == "fma":
        c = tl.fma(a, b, a)
    elif OP == "clamp":
        c = tl.clamp(a, -tl.abs(b), tl.abs(b))
    elif OP == "minimum":
        c = tl.minimum(a, b)
    elif OP == "maximum":
        c = tl.maximum(a, b, propagate_nan=tl.PropagateNan.ALL)
    elif OP == "umulhi":
        c = tl.umulhi(a, b)
    elif OP == "div_rn":
        c = tl.div_rn(a, b)
    tl.store(out + at, c)


def high_half(a, b):
    return np.array([int(x) * int(y) >> 8 * a.itemsize for x, y in zip(a, b)], a.dtype)


@each(
    [
        ("add", "+", np.add, INTEGERS + FLOATS),
        ("sub", "-", np.subtract, SOME),
        ("mul", "*", np.multiply, INTEGERS + FLOATS),
        ("div", "/", np.divide, FLOATS),
        ("div_rn", "div_rn", np.divide, ["float32"]),
        ("quotient", "//", lambda a, b: (a - np.fmod(a, b)) // b, INTEGERS),
        ("remainder", "%", np.fmod, INTEGERS),
        ("logic", "&|^", lambda a, b: a & b | ~a ^ b, ["bool", *SIGNED]),
        ("left", "<<", lambda a, b: a << (b & 7), SIGNED),
        ("right", ">>", lambda a, b: a >> (b & 7), INTEGERS),
        ("less", "<", np.less, INTEGERS + FLOATS),
        ("where", "where", lambda a, b: np.where(a >= b, a, -b), SOME),
        ("fma", "fma", lambda a, b: a * b + a, FLOATS),
        ("clamp", "clamp", lambda a, b: np.clip(a, -abs(b), abs(b)), FLOATS),
        ("minimum", "minimum", np.minimum, INTEGERS + FLOATS),
        ("maximum", "maximum", np.maximum, SOME),
        ("umulhi", "umulhi", high_half, ["uint32", "uint64"]),
    ]
)
def test_two_operands(operation, numpys, kind):
    x, y, out = draw(kind), draw(kind, seed=1), np.zeros(N, kind)
    if operation in ("//", "%"):
        y = y >> 4 * y.itemsize | 1
    elementwise[1,](x, y, out, operation, N)
    agree(out, numpys(wide(x), wide(y)), ulps={"/": 2, "fma": 4}.get(operation, 0))


@triton.jit
def mapped(x, out, OP: tl.constexpr, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(out + at, OP(tl.load(x + at)))


WIDE = ["float32", "float64"]
libdevice = tl.extra.hip.libdevice


@each(
    [
        ("abs", tl.abs, np.abs, SIGNED + FLOATS),
        ("exp", tl.exp, np.exp, WIDE),
        ("exp2", tl.exp2, np.exp2, WIDE),
        ("log", tl.log, np.log, WIDE),
        ("log2", tl.log2, np.log2, WIDE),
        ("sin", tl.sin, np.sin, WIDE),
        ("cos", tl.cos, np.cos, WIDE),
        ("sqrt", tl.sqrt, np.sqrt, WIDE),
        ("sqrt_rn", tl.sqrt_rn, np.sqrt, ["float32"]),
        ("rsqrt", tl.rsqrt, lambda x: x**-0.5, WIDE),
        ("erf", tl.erf, np.vectorize(math.erf), WIDE),
        ("floor", tl.floor, np.floor, WIDE),
        ("ceil", tl.ceil, np.ceil, WIDE),
        ("sigmoid", tl.sigmoid, lambda x: 1 / (1 + np.exp(-x)), WIDE),
        ("softmax", tl.softmax, lambda x: np.exp(x) / np.exp(x).sum(), ["float32"]),
        ("tanh", libdevice.tanh, np.tanh, WIDE),
        ("atan", libdevice.atan, np.arctan, WIDE),
        ("log1p", libdevice.log1p, np.log1p, WIDE),
        ("expm1", libdevice.expm1, np.expm1, WIDE),
    ]
)
def test_one_operand(operation, numpys, kind):
    x, out = draw(kind, low=-4 if numpys in (np.abs, np.floor, np.ceil, np.sin) else 0.01), np.zeros(N, kind)
    mapped[1,](x, out, operation, N)
    agree(out, numpys(wide(x)), ulps=4)


@triton.jit
def unchanged(x):
    return x


CAST = ["bool", "int8", "uint16", "int32", "uint64", *FLOATS]


@pytest.mark.parametrize("source, target", [(a, b) for a in CAST for b in CAST if a != b and b != "bool"])
def test_casts(source, target):
    x, out = draw(source, low=0, high=120), np.zeros(N, target)
    if source in INTEGERS and target in FLOATS:
        x >>= max(0, 8 * x.itemsize - 15)
    mapped[1,](x, out, unchanged, N)
    agree(out, wide(x), ulps=int(target == "bfloat16" and source == "float64"))


@pytest.mark.parametrize(
    "mcpu, narrow",
    [("gfx942", "float8_e4m3fnuz"), ("gfx942", "float8_e5m2fnuz"), ("gfx950", "float8_e4m3fn"), ("gfx950", "float8_e5m2")],
)
@pytest.mark.parametrize("other", ["float16", "bfloat16", "float32"])
def test_fp8_there_and_back(mcpu, narrow, other):
    gcnsim.triton.activate(mcpu, mode="check")
    x, small, back = draw(other, low=-30, high=30), np.zeros(N, narrow), np.zeros(N, other)
    mapped[1,](x, small, unchanged, N)
    mapped[1,](small, back, unchanged, N)
    agree(back, wide(x).astype(narrow).astype("f8"))


@triton.jit
def square(ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    return tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def along(x, out, OP: tl.constexpr, AXIS: tl.constexpr):
    result = OP(tl.load(x + square(16, 64)), AXIS)
    tl.store(out + tl.arange(0, result.numel), tl.reshape(result, (result.numel,)))


@pytest.mark.parametrize("axis", [0, 1])
@each(
    [
        ("sum", tl.sum, np.sum, ["int8", "int64", "float32", "float64"]),
        ("max", tl.max, np.max, ["uint8", "int32", "float16", "float64"]),
        ("min", tl.min, np.min, ["int16", "uint64", "bfloat16"]),
        ("argmax", tl.argmax, np.argmax, ["int8", "float32"]),
        ("argmin", tl.argmin, np.argmin, ["uint32", "float16"]),
        ("xor_sum", tl.xor_sum, np.bitwise_xor.reduce, ["int32", "uint64"]),
        ("cumsum", tl.cumsum, np.cumsum, ["int32", "int64", "float32", "float64"]),
        ("cumprod", tl.cumprod, np.cumprod, ["uint32"]),
        ("flip", tl.flip, np.flip, ["int8", "float32"]),
    ]
)
def test_along_an_axis(operation, numpys, kind, axis):
    x = draw(kind, (16, 64))
    want = numpys(wide(x), axis)
    out = np.zeros(want.shape, "i4" if numpys in (np.argmax, np.argmin) else kind)
    along[1,](x, out, operation, axis)
    agree(out, want, ulps=64 * (numpys in (np.sum, np.cumsum)))


@triton.jit
def rearranged(x, out, OP: tl.constexpr):
    a = tl.load(x + square(16, 32))
    if OP == "trans":
        b = tl.trans(a)
    elif OP == "permute":
        b = tl.permute(tl.reshape(a, (4, 8, 16)), (2, 0, 1))
    elif OP == "swap":
        even, odd = tl.split(tl.reshape(a, (256, 2)))
        b = tl.join(odd, even)
    elif OP == "interleave":
        b = tl.interleave(a, a)
    elif OP == "sort":
        b = tl.sort(a)
    elif OP == "gather":
        b = tl.gather(a, square(16, 32) * 7 % 16, 0)
    tl.store(out + tl.arange(0, b.numel), tl.reshape(b, (b.numel,)))


SIZES = ["int8", "float16", "float32", "int64"]


@each(
    [
        ("trans", "trans", np.transpose, SIZES),
        ("permute", "permute", lambda x: x.reshape(4, 8, 16).transpose(2, 0, 1), SIZES),
        ("split-join", "swap", lambda x: x.reshape(256, 2)[:, ::-1], SIZES),
        ("interleave", "interleave", lambda x: x.repeat(2), ["float16", "int32"]),
        ("sort", "sort", np.sort, ["int32", "float16"]),
        ("gather", "gather", lambda x: np.take_along_axis(x, np.arange(512).reshape(16, 32) * 7 % 16, 0), SIZES),
    ]
)
def test_rearrangements(operation, numpys, kind):
    x = draw(kind, (16, 32))
    want = numpys(x).ravel()
    out = np.zeros_like(want)
    rearranged[1,](x, out, operation)
    agree(out, want)


@triton.jit
def atomic(x, cells, OP: tl.constexpr):
    at = tl.program_id(0) * 64 + tl.arange(0, 64)
    OP(cells + at % 8, tl.load(x + at))


@each(
    [
        ("add", tl.atomic_add, np.add, ["int32", "uint64", "float16", "float32", "float64"]),
        ("max", tl.atomic_max, np.maximum, ["int32", "uint32", "int64", "float32"]),
        ("min", tl.atomic_min, np.minimum, ["int32", "uint64", "float64"]),
        ("and", tl.atomic_and, np.bitwise_and, ["int32", "int64"]),
        ("or", tl.atomic_or, np.bitwise_or, ["uint32", "uint64"]),
        ("xor", tl.atomic_xor, np.bitwise_xor, ["int32", "uint64"]),
    ]
)
def test_atomics(operation, numpys, kind):
    x = draw(kind, (32, 8)) if kind in INTEGERS else draw(kind, (32, 8)).round()
    cells = x[0].copy()
    atomic[4,](x, cells, operation)
    agree(cells, numpys(numpys.reduce(x, 0, x.dtype), x[0]))


def test_a_lock_of_compare_and_swap():
    @triton.jit
    def locked(lock, total):
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
        tl.store(total, tl.load(total) + tl.program_id(0))
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)

    total = np.zeros(1, "i4")
    locked[20,](np.zeros(1, "i4"), total, num_warps=1)
    assert total[0] == 190


@triton.jit
def product(a, b, out, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    c = tl.load(out + square(M, N))
    c = tl.dot(tl.load(a + square(M, K)), tl.load(b + square(K, N)), c, input_precision="ieee", out_dtype=c.dtype)
    tl.store(out + square(M, N), c)


@pytest.mark.parametrize("m, n, k", [(16, 16, 32), (32, 64, 32), (64, 32, 64)])
@pytest.mark.parametrize(
    "kind, result", [("int8", "i4"), ("float16", "f4"), ("bfloat16", "f4"), ("float32", "f4"), ("float64", "f8")]
)
def test_dot(kind, result, m, n, k):
    a, b, out = draw(kind, (m, k)), draw(kind, (k, n), seed=1), np.ones((m, n), result)
    product[1,](a, b, out, m, n, k)
    agree(out, a.astype("f8") @ b.astype("f8") + 1, ulps=400)


@pytest.mark.parametrize("mcpu", ["gfx942", "gfx950"])
@pytest.mark.parametrize("side", [16, 32])
@pytest.mark.parametrize("name, kind", [("e2m1", "float4_e2m1fn"), ("e4m3", "float8_e4m3fn"), ("e5m2", "float8_e5m2")])
def test_dot_scaled(mcpu, side, name, kind):
    @triton.jit
    def scaled(a, a_scale, b, b_scale, out, SIDE: tl.constexpr, STORED: tl.constexpr, KIND: tl.constexpr):
        left, right = tl.load(a + square(SIDE, STORED)), tl.load(b + square(STORED, SIDE))
        result = tl.dot_scaled(left, tl.load(a_scale + square(SIDE, 4)), KIND, right, tl.load(b_scale + square(SIDE, 4)), KIND)
        tl.store(out + square(SIDE, SIDE), result)

    values = [draw("float32", (side, 128), seed).astype(kind) for seed in (0, 1)]
    scales = [np.random.default_rng(seed).integers(125, 130, (side, 4), np.uint8) for seed in (0, 1)]
    a, b = (x.view("u1")[:, ::2] | x.view("u1")[:, 1::2] << 4 if name == "e2m1" else x.view("u1") for x in values)
    out = np.zeros((side, side), "f4")
    gcnsim.triton.activate(mcpu, mode="check")
    scaled[1,](a, scales[0], b.T.copy(), scales[1], out, side, a.shape[1], name)
    left, right = (x.astype("f8") * 2.0 ** (scale.repeat(32, 1) - 127.0) for x, scale in zip(values, scales))
    np.testing.assert_allclose(out, left @ right.T, atol=1e-3)


@pytest.mark.parametrize("kind", ["int8", "float16", "int32", "float64"])
@pytest.mark.parametrize("count", [1, 100, 256])
def test_masks_and_loops(kind, count):
    @triton.jit
    def padded(x, out, count):
        for start in tl.range(0, 256, 64):
            at = start + tl.arange(0, 64)
            tl.store(out + at, tl.load(x + at, mask=at < count, other=3))

    x, out = draw(kind, count), np.zeros(N, kind)
    padded[1,](x, out, count)
    agree(out, np.r_[x, np.full(N - count, 3, kind)])


def test_histogram():
    @triton.jit
    def bins(x, out):
        tl.store(out + tl.arange(0, 32), tl.histogram(tl.load(x + tl.arange(0, 256)), 32))

    x, out = draw("int32") & 31, np.zeros(32, "i4")
    bins[1,](x, out)
    agree(out, np.bincount(x, minlength=32))


def test_random_numbers_are_philox():
    @triton.jit
    def random(out, seed):
        tl.store(out + tl.arange(0, 256), tl.randint(seed, tl.arange(0, 256)))

    out = np.zeros(N, "u4")
    random[1,](out, 77)
    low = 0xFFFFFFFF
    words, keys = [np.arange(N, dtype="u8"), *np.zeros((3, N), "u8")], [77, 0]
    for _ in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [second >> 32 ^ words[1] ^ keys[0], second & low, first >> 32 ^ words[3] ^ keys[1], first & low]
        keys = [keys[0] + 0x9E3779B9 & low, keys[1] + 0xBB67AE85 & low]
    agree(out, words[0])
