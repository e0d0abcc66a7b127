"""Time Triton kernels in mode `run` on gfx942, beside NumPy and Triton's own interpreter, each on one thread.

It needs the installed wheel and `triton`. Compiling is not timed, and the best of four runs counts.
"""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import triton
import triton.language as tl

TILE = 128
CASES = ("product 512", "product 1024", "softmax 1024")


@triton.jit
def product(a: tl.tensor, b: tl.tensor, out: tl.tensor, N: tl.constexpr, TILE: tl.constexpr) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, N, 64):
        inner = start + tl.arange(0, 64)
        total = tl.dot(tl.load(a + rows * N + inner[None, :]), tl.load(b + inner[:, None] * N + columns), total)
    tl.store(out + rows * N + columns, total)


@triton.jit
def softmax(x: tl.tensor, out: tl.tensor, N: tl.constexpr) -> None:
    at = tl.program_id(0) * N + tl.arange(0, N)
    row = tl.load(x + at)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers))


class Tensor:
    """As much of torch's as the interpreter needs to work on an array in place."""

    def __init__(self, array: np.ndarray) -> None:
        self.dtype, self.address = array.dtype.name, array.ctypes.data

    def data_ptr(self) -> int:
        return self.address

    def itself(self, *_: Any, **__: Any) -> "Tensor":
        return self

    untyped_storage = cpu = new_empty = set_ = copy_ = storage_offset = size = stride = itself


def measure(side: str, case: str) -> float:
    name, n = case.split()[0], int(case.split()[1])
    a, b = np.random.default_rng(0).standard_normal((2, n, n)).astype(np.float16)
    wide_a, wide_b, out = a.astype(np.float32), b.astype(np.float32), np.zeros((n, n), np.float32)
    on_host: Callable[[], Any]
    if name == "product":
        on_host = partial(np.matmul, wide_a, wide_b)
        launch = partial(product[n // TILE, n // TILE], N=n, TILE=TILE)
        arrays = [a, b, out]
    else:
        on_host = lambda: (powers := np.exp(wide_a)) / powers.sum(1, keepdims=True)
        launch = partial(softmax[(n,)], N=n)
        arrays = [wide_a, out]
    if side == "numpy":
        return min(timeit.repeat(on_host, number=1, repeat=4))
    if side == "gcnsim":
        import gcnsim.triton

        gcnsim.triton.activate("gfx942", threads=1)
    given = arrays if side == "gcnsim" else [Tensor(array) for array in arrays]
    seconds = min(timeit.repeat(partial(launch, *given), number=1, repeat=4))
    np.testing.assert_allclose(out, on_host(), rtol=1e-3, atol=1e-3 if name == "product" else 0)
    return seconds


def main() -> None:
    if len(sys.argv) == 3:
        return print(measure(*sys.argv[1:]))
    print(f"{'':14}{'seconds':>9}{'x NumPy':>9}{'x interpreter':>15}")
    for case in CASES:
        seconds = {}
        for side in ("gcnsim", "numpy", "interpreter"):
            # Both libraries read these as they are imported.
            variables = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "TRITON_INTERPRET": str(int(side == "interpreter"))}
            seconds[side] = float(subprocess.check_output([sys.executable, __file__, side, case], env=variables))
        own = seconds["gcnsim"]
        print(f"{case:14}{own:9.3f}{own / seconds['numpy']:9.1f}{own / seconds['interpreter']:15.3f}")


if __name__ == "__main__":
    main()
