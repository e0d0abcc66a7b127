import importlib.util

import gcnsim
import numpy as np
import pytest
import triton
import triton.language as tl
from gcnsim.triton import activate

HEAD = "import triton\nimport triton.language as tl\n"
LOADS = """
@triton.jit{padding}
def past_the_end(x):
    tl.store(x, tl.load(x + 64))
"""


@triton.jit
def applies(x, function: tl.constexpr):
    function(x)


def calling(function):
    @triton.jit
    def middle(x):
        function(x)

    @triton.jit
    def kernel(x):
        middle(x)

    return kernel


LAUNCHES = {
    "kernel": lambda function, x: function[1,](x),
    "callee": lambda function, x: calling(function)[1,](x),
    "argument": lambda function, x: triton.jit(applies.fn)[1,](x, function),
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    activate("gfx942")
    return tmp_path / "cache"


def place_of_the_fault(launch, path, padding=""):
    path.write_text(HEAD + LOADS.format(padding=padding))
    spec = importlib.util.spec_from_file_location("kernels", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with pytest.raises(gcnsim.KernelFault) as raised:
        LAUNCHES[launch](module.past_the_end, np.zeros(1, "f4"))
    [finding] = raised.value.report.findings
    return finding.file, finding.line


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_copy_of_a_file_has_its_own_findings(tmp_path, launch):
    for path in (tmp_path / "first.py", tmp_path / "second.py"):
        assert place_of_the_fault(launch, path) == (str(path), 6)


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_longer_decorator_moves_the_finding(tmp_path, launch):
    path = tmp_path / "kernels.py"
    assert place_of_the_fault(launch, path) == (str(path), 6)
    assert place_of_the_fault(launch, path, "(\n)") == (str(path), 7)


@pytest.mark.parametrize("launch", LAUNCHES)
def test_an_unchanged_file_is_compiled_once(tmp_path, cache, launch):
    for _ in range(2):
        place_of_the_fault(launch, tmp_path / "kernels.py")
    assert len(list(cache.glob("*/*.hsaco"))) == 1


def test_simulated_cycles_are_not_left_for_a_gpu_to_tune_by(cache):
    @triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=["n"], cache_results=True)
    @triton.jit
    def fill(x, n):
        tl.store(x + tl.arange(0, 256), n)

    fill[1,](np.zeros(256, "i4"), 7)
    assert len(fill.configs_timings) == 2
    assert len(list(cache.glob("*/*.hsaco"))) == 2
    assert not list(cache.glob("*/*.autotune.json"))
