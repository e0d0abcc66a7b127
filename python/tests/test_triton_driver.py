import inspect
import subprocess
import sys

import gcnsim
import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from gcnsim.triton import activate, last_report
from triton_kernels import add, matmul


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(index for index, line in enumerate(lines) if text in line)


@triton.jit
def unmasked(x, out, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    value = tl.load(x + at)
    tl.store(out + at, value, mask=at < n)


@triton.jit
def shifted(x, out, BY: tl.constexpr):
    at = tl.arange(0, 64)
    tl.store(out + at, tl.load(x + BY + at))


@triton.jit
def count(total, BLOCK: tl.constexpr):
    tl.atomic_add(total + tl.arange(0, BLOCK) % 4, 1)


@pytest.mark.parametrize("mcpu", ["gfx90a", "gfx942", "gfx950"])
@pytest.mark.parametrize("mode", ["run", "check", "profile"])
def test_a_missing_mask_raises_with_its_line(mcpu, mode):
    activate(mcpu, mode=mode)
    with pytest.raises(gcnsim.KernelFault, match="memory-fault: read of .* `x`") as raised:
        unmasked[1,](np.ones(1000, "f4"), np.zeros(1000, "f4"), 1000, BLOCK=1024)
    [finding] = raised.value.report.findings
    assert (finding.file, finding.line) == (__file__, line_of(unmasked, "tl.load"))
    assert last_report() is raised.value.report


def test_a_race_between_programs_is_found_only_by_check():
    @triton.jit
    def racy(out):
        tl.store(out, tl.program_id(0))

    with activate("gfx942"):
        racy[4,](np.zeros(1, "i4"))
    with activate("gfx942", mode="check"), pytest.raises(gcnsim.KernelFault, match="global-race"):
        racy[4,](np.zeros(1, "i4"))
    with activate("gfx942", mode="check", allow=["global-race"]):
        racy[4,](np.zeros(1, "i4"))


@pytest.mark.parametrize("mode", ["run", "check"])
@pytest.mark.parametrize("start", [0, 1, 2, 4])
def test_views_of_one_storage_are_one_buffer_at_their_alignment(mode, start):
    storage = np.arange(4096, dtype="f4")
    x, out = storage[start : start + 1024], storage[2048 + start : 3072 + start]
    want = storage.copy()
    want[2048 + start : 3072 + start] = 2 * x
    activate("gfx942", mode=mode)
    compiled = add[1,](x, x, out, 1024, BLOCK=1024)
    np.testing.assert_array_equal(storage, want)
    assert ("%x: !tt.ptr<f32> {tt.divisibility = 16" in compiled.asm["ttir"]) == (x.ctypes.data % 16 == 0)


def test_a_run_reaches_the_whole_storage_and_a_check_only_the_view():
    storage, out = np.arange(256, dtype="f4"), np.zeros(64, "f4")
    with activate("gfx942"):
        shifted[1,](storage[:64], out, BY=32)
    np.testing.assert_array_equal(out, storage[32:96])
    with activate("gfx942", mode="check"), pytest.raises(gcnsim.KernelFault, match="memory-fault"):
        shifted[1,](storage[:64], out, BY=32)


@pytest.mark.parametrize("step", [3, -2])
def test_a_strided_view_goes_with_its_stride(step):
    @triton.jit
    def gather(x, stride, out):
        tl.store(out + tl.arange(0, 64), tl.load(x + tl.arange(0, 64) * stride))

    x, out = np.arange(256, dtype="i4")[::step][:64], np.zeros(64, "i4")
    activate("gfx942", mode="check")
    gather[1,](x, step, out)
    np.testing.assert_array_equal(out, x)


@pytest.mark.parametrize(
    "mcpu, dtype",
    [("gfx90a", "bfloat16"), ("gfx942", "float8_e4m3fnuz"), ("gfx950", "float8_e4m3fn"), ("gfx950", "float8_e5m2")],
)
def test_narrow_floats_need_no_wrapper(mcpu, dtype):
    x, out = np.linspace(-4, 4, 64).astype(getattr(ml_dtypes, dtype)), np.zeros(64, "f4")
    activate(mcpu)
    shifted[1,](x, out, BY=0)
    np.testing.assert_array_equal(out, x.astype("f4"))


def test_the_autotuner_takes_the_tile_that_profile_finds_fastest():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 128, 128)).astype("f2")
    out = np.zeros((128, 128), "f4")
    tiles = [{"BM": side, "BN": side, "BK": depth} for side, depth in [(128, 16), (32, 64), (16, 16), (64, 32)]]

    def grid(meta):
        return 128 // meta["BM"], 128 // meta["BN"]

    cycles = []
    activate("gfx942", mode="profile")
    for tile in tiles:
        matmul[grid](a, b, out, 128, 128, 128, PRECISION="ieee", num_stages=2, **tile)
        cycles.append(last_report().cycles)
    tuned = triton.autotune([triton.Config(tile, num_stages=2) for tile in tiles], key=["m"])(matmul)
    out[:] = 0
    activate("gfx942")
    tuned[grid](a, b, out, 128, 128, 128, PRECISION="ieee")
    assert [times[0] for times in tuned.configs_timings.values()] == cycles and len(set(cycles)) == 4
    assert tuned.best_config.kwargs == tiles[np.argmin(cycles)]
    np.testing.assert_allclose(out, a.astype("f4") @ b.astype("f4"), atol=1e-4)


@pytest.mark.parametrize("hooks", [{}, {"reset_to_zero": ["total"]}, {"restore_value": ["total"]}])
def test_trials_leave_the_arrays_alone(hooks):
    tuned = triton.autotune([triton.Config({"BLOCK": 256}, num_warps=warps) for warps in (1, 4)], key=[], **hooks)(count)
    total = np.zeros(4, "i4")
    activate("gfx942")
    tuned[3,](total)
    assert total.tolist() == [192] * 4


def test_conflicts_are_on_the_line_of_the_python_file():
    @triton.jit
    def gather(x, out):
        at = tl.arange(0, 2048)
        table = tl.load(x + at)
        picked = tl.gather(table, at * 128 % 2048, 0)
        tl.store(out + at, picked)

    activate("gfx942", mode="profile")
    gather[1,](np.arange(2048, dtype="f4"), np.zeros(2048, "f4"))
    report = last_report()
    assert report.lines[0][:2] == (__file__, line_of(gather, "picked = "))
    assert report.lines[0].conflict_cycles == report.conflict_cycles > 0
    assert "picked = tl.gather" in str(report)


def test_a_sample_says_so_and_still_runs_the_whole_grid():
    n = 4096 * 256
    x, out = np.arange(n, dtype="f4"), np.zeros(n, "f4")
    reports = []
    for sample in (None, 128):
        out[:] = 0
        with activate("gfx90a", mode="profile", sample=sample):
            add[4096,](x, x, out, n, BLOCK=256)
            reports.append(last_report())
        np.testing.assert_array_equal(out, 2 * x)
    whole, part = reports
    assert whole.sample is None and part.sample.groups <= 128 and part.sample.of == 4096
    assert f"a sample of {part.sample.groups} of its 4096 workgroups" in str(part)
    assert part.cycles == pytest.approx(whole.cycles, rel=0.25)


def test_tuples_none_and_descriptors_are_passed():
    @triton.jit
    def copy(pair, absent, source, flag):
        tl.static_assert(absent is None)
        at = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
        tl.store(pair[0] + at, tl.where(flag, source.load([8, 16]) * pair[1], 0))

    from triton.tools.tensor_descriptor import TensorDescriptor

    x, out = np.arange(512, dtype="f4").reshape(16, 32), np.zeros((8, 16), "f4")
    activate("gfx942", mode="check")
    source = TensorDescriptor(gcnsim.triton.reinterpret(x, tl.float32), [16, 32], [32, 1], [8, 16])
    copy[1,]((out, 0.5), None, source, True)
    np.testing.assert_array_equal(out, x[8:, 16:] / 2)


def test_printing_and_assertions(capsys):
    @triton.jit(debug=True)
    def talk(x):
        value = tl.load(x)
        tl.device_print("value", value)
        tl.device_assert(value < 10, "too large")

    activate("gfx942")
    talk[1,](np.array([7], "i4"), num_warps=1)
    assert "value: 7" in capsys.readouterr().out
    with pytest.raises(gcnsim.KernelFault, match="trap"):
        talk[1,](np.array([17], "i4"), num_warps=1)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "arguments, words",
    [
        ((np.ones(64, "f4"), read_only(np.ones(64, "f4"))), "writes `out`, which is a read-only"),
        ((np.ones(64, "c8"), np.ones(64, "f4")), "`x` has the dtype complex64"),
        ((np.ones(64, ">f4"), np.ones(64, "f4")), "`x` has the dtype >f4"),
        (([1.0], np.ones(64, "f4")), "`x` is a list"),
        ((np.ones(64, "f4"),), "shifted.* missing .* 'out'"),
    ],
)
def test_a_wrong_argument_is_named(arguments, words):
    activate("gfx942")
    with pytest.raises(gcnsim.Error, match=words):
        shifted[1,](*arguments, BY=0)


def test_a_wrong_mode_or_chip_is_refused():
    with pytest.raises(gcnsim.Error, match="the modes are run, check, profile"):
        activate("gfx942", mode="fast")
    with pytest.raises(gcnsim.Error, match="gfx1100"):
        activate("gfx1100")


def test_an_untested_version_names_the_tested():
    script = "import triton; triton.__version__ = '4.0.0'; import gcnsim.triton"
    words = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert f"Triton 4.0.0 is untested with gcnsim; {', '.join(gcnsim.triton.TESTED)} are tested" in words
