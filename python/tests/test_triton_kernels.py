"""Whole kernels through the driver, with the checks on."""

import gcnsim.triton
import numpy as np
import pytest
import triton
import triton.language as tl
from triton_kernels import CASES, NATIVE, Tensor, decode

CHIPS = ("gfx90a", "gfx942", "gfx950")


def passed(argument):
    if not isinstance(argument, Tensor):
        return argument
    return argument.stored if argument.kind in NATIVE else gcnsim.triton.reinterpret(argument.stored, tl.dtype(argument.kind))


@pytest.mark.parametrize(
    "case, mcpu",
    [pytest.param(case, mcpu, id=f"{case.name}-{mcpu}") for case in CASES for mcpu in CHIPS if mcpu in (case.mcpus or CHIPS)],
)
def test_gives_numpys_results(case, mcpu):
    launch = case.launch(np.random.default_rng(0))
    with gcnsim.triton.activate(mcpu, mode="check"), triton.knobs.amd.scope():
        triton.knobs.amd.use_buffer_ops = launch.buffer_ops
        launch.kernel[launch.grid](*map(passed, launch.args), **launch.keywords)
    outputs = [tensor for tensor in launch.args if isinstance(tensor, Tensor) and tensor.want is not None]
    assert outputs
    for tensor in outputs:
        np.testing.assert_allclose(decode(tensor.kind, tensor.stored), tensor.want, rtol=tensor.rtol, atol=tensor.atol)
