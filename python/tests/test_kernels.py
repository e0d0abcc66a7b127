import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gcnsim
import numpy as np
import pytest

SOURCE = """
kernel void saxpy(global float *y, global const float *x, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}
kernel void put(global int *out, int at) { out[at] = 7; }
kernel void spin(global volatile int *flag) { flag[1] = 1; while (!flag[0]) {} }
typedef struct { int count; float scale; } Settings;
kernel void mixed(global float2 *out, float2 v, Settings s, local float *spare, global int *absent) {
    spare[0] = s.count * s.scale;
    *out = v * spare[0] + (absent ? 1 : 0);
    printf("%d\\n", s.count);
}
kernel void pick(read_only image2d_t image, sampler_t sampler, global float4 *out) {
    *out = read_imagef(image, sampler, (int2)(1, 2));
}
"""
COUNTER = """
@count = addrspace(1) global i32 0
define amdgpu_kernel void @tick(ptr addrspace(1) %out, i32 %step) {
  %old = atomicrmw add ptr addrspace(1) @count, i32 %step monotonic
  store i32 %old, ptr addrspace(1) %out
  ret void
}
"""
MODES = ["run", "check", "verify", "profile"]


@pytest.fixture(scope="module")
def program():
    return gcnsim.load(SOURCE, mcpu="gfx900")


def ramp(n=100):
    return np.arange(n, dtype="f4")


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_works_in_place(program, mode):
    y, x = ramp(), read_only(ramp())
    report = getattr(program["saxpy"], mode)(y, x, np.float32(2), np.uint32(100), global_size=128, local_size=64)
    assert report and report.findings == [] and report.wave_instructions > 0
    np.testing.assert_array_equal(y, 3 * ramp())


def test_reports_are_typed(program):
    verified = program["saxpy"].verify(ramp(), ramp(), 2.0, 100, global_size=100, against="llc")
    assert (verified.verdict, verified.bytes_checked) == ("match", 400) and str(verified).startswith("match: ")
    idle = program["saxpy"].verify(ramp(), ramp(), 2, 0)
    assert idle.verdict == "inconclusive" and not idle


def test_inputs_of_every_kind(tmp_path):
    (tmp_path / "k.ll").write_text(COUNTER)
    (tmp_path / "k.toml").write_text('schema = 1\nprogram = "k.ll"\nmcpu = "gfx803"\n')
    command = Path(sys.executable).with_name("gcnsim")
    subprocess.run([command, "lower", "k.ll", "--emit", "obj", "-o", "k.hsaco"], cwd=tmp_path, check=True)
    for source in [COUNTER, str(tmp_path / "k.ll"), tmp_path / "k.toml", (tmp_path / "k.hsaco").read_bytes()]:
        loaded, out = gcnsim.load(source), np.zeros(1, "i4")
        for _ in range(3):
            loaded["tick"].run(out, np.int32(5), local_size=1)
        assert (list(loaded), out[0]) == (["tick"], 10)
    assert gcnsim.load(tmp_path / "k.toml").mcpu == "gfx803"


def test_hip_text_and_build_options():
    text = "#include <hip/hip_runtime.h>\n__global__ void fill(int *out) { out[threadIdx.x] = VALUE; }"
    out = np.zeros(64, "i4")
    gcnsim.load(text, "gfx90a", options="-DVALUE=9")["fill"].run(out)
    assert (out == 9).all()


def test_vectors_structs_lds_null_and_printf(program):
    out = np.zeros(2, "f4")
    settings = np.array((3, 0.5), [("count", "i4"), ("scale", "f4")])
    report = program["mixed"].check(out, np.array([2, 4], "f4"), settings, gcnsim.LocalMemory(4), None, local_size=1)
    assert report and report.printed == "3\n" and out.tolist() == [3, 6]


def test_images(program):
    texels, out = ramp(3 * 2 * 4).reshape(3, 2, 4), np.zeros(4, "f4")
    program["pick"].run(gcnsim.Image(texels), gcnsim.Sampler("nearest"), out, local_size=1)
    np.testing.assert_array_equal(out, texels[2, 1])


def test_a_finding_reads_as_the_command_words_it():
    report = gcnsim.load("example:race")["reverse"].check(np.arange(256, dtype="u4"), global_size=256)
    race = next(finding for finding in report.findings if finding.kind == "lds-race")
    assert {site.line for site in race.sites} == {10, 11} and race.file.endswith("race.cl")
    command = subprocess.run([Path(sys.executable).with_name("gcnsim"), "check", "example:race"], check=False, capture_output=True, text=True)
    assert repr(race) in command.stdout and repr(race) in str(report) and not report
    with pytest.raises(gcnsim.KernelFault, match="lds-race"):
        report.raise_for_findings()


def test_pytest_shows_a_finding_in_full(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import gcnsim, numpy\ndef test():\n"
        "    assert not gcnsim.load('example:race')['reverse'].check(numpy.arange(128, dtype='u4')).findings\n"
    )
    shown = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, check=False, capture_output=True, text=True).stdout
    report = gcnsim.load("example:race")["reverse"].check(np.arange(128, dtype="u4"))
    assert "1 failed" in shown and repr(report.findings[0]) in shown


def test_a_notebook_gets_text_as_text(tmp_path):
    path = tmp_path / "<b>.cl"
    path.write_text("kernel void k(global int *out) { out[9] = 1; }")
    page = gcnsim.load(path)["k"].check(np.zeros(1, "i4"), local_size=1)._repr_html_()
    assert "&lt;b&gt;.cl" in page and "<b>" not in page


@pytest.mark.parametrize("at", [-1, -4, 4, 1 << 28])
@pytest.mark.parametrize("start", [4, 5])
def test_a_write_outside_a_view_is_a_finding_and_harms_nothing(program, start, at):
    storage = np.zeros(16, "i4")
    with pytest.warns(RuntimeWarning, match="memory-fault"):
        report = program["put"].run(storage[start : start + 4], at, local_size=1)
    assert [finding.kind for finding in report.findings] == ["memory-fault"] and not storage.any()


def test_one_array_may_be_passed_twice(program):
    y = ramp(101)[1:]
    assert program["saxpy"].verify(y, y, 1.0, 100, global_size=100)
    np.testing.assert_array_equal(y, 2 * ramp(101)[1:])


@pytest.mark.parametrize("mode", MODES)
def test_a_read_only_array_is_never_written(program, mode):
    y = np.frombuffer(bytes(400), "f4")
    with pytest.raises(gcnsim.Error, match="writes `y`, which is a read-only array"):
        getattr(program["saxpy"], mode)(y, ramp(), 2.0, 100, global_size=100)
    assert not y.any()


@pytest.mark.parametrize(
    "arguments, keywords, words",
    [
        ((ramp().astype("f8"), ramp(), 2.0, 1), {}, "`y` .* takes f32, but is given f64"),
        ((ramp(), np.zeros(400, "u1"), 2.0, 1), {}, "`x` .* takes f32, but is given u8"),
        ((ramp(), ramp().astype(">f4"), 2.0, 1), {}, "`x` has the dtype >f4"),
        ((ramp(), np.array([None]), 2.0, 1), {}, "`x` has the dtype object"),
        ((ramp()[::2], ramp(), 2.0, 1), {}, "`y` .* strided view"),
        ((ramp().reshape(10, 10).T, ramp(), 2.0, 1), {}, "`y` .* strided view"),
        (([1.0], ramp(), 2.0, 1), {}, "`y` .* is given a list"),
        ((1, ramp(), 2.0, 1), {}, "`y` .* cannot take a plain number"),
        ((ramp(), ramp(), np.float64(2), 1), {}, "`a` .* takes f32, but is given f64"),
        ((ramp(), ramp(), 1e60, 1), {}, "`a` .* cannot hold"),
        ((ramp(), ramp(), 2.0, -1), {}, "`n` .* cannot hold -1"),
        ((ramp(), ramp(), 2.0, 1.5), {}, "`n` .* is given the float"),
        ((ramp(), ramp(), 2.0), {}, "takes 4 arguments, but is given 3; `n`"),
        ((ramp(), ramp(), 2.0, 1), {"global_size": -1}, "`global_size` must be"),
        ((ramp(), ramp(), 2.0, 1), {"global_size": 0}, "is zero"),
        ((ramp(), ramp(), 2.0, 1), {"grid": 1}, "no keyword `grid`"),
        ((ramp(), ramp(), 2.0, 1), {"allow": ["rase"]}, "rase"),
    ],
)
def test_a_wrong_call_names_its_parameter(program, arguments, keywords, words):
    with pytest.raises(gcnsim.Error, match=words):
        program["saxpy"].check(*arguments, **keywords)


@pytest.mark.parametrize(
    "source, words", [("none.cl", "none.cl"), ("kernel void k() { oops; }", "oops"), (b"\x7fELF", "<bytes>"), (3, "`source`")]
)
def test_an_unusable_input_raises(source, words):
    with pytest.raises(gcnsim.Error, match=words):
        gcnsim.load(source)


def test_an_unknown_kernel_gets_a_suggestion(program):
    with pytest.raises(gcnsim.Error, match="saxpy"):
        program["saxpi"]


@pytest.mark.parametrize("mode", MODES)
def test_ctrl_c_stops_a_run_during_which_python_goes_on(program, mode):
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        getattr(program["spin"], mode)(np.zeros(2, "i4"), local_size=1, max_steps=0)
    out = np.zeros(1, "i4")
    assert program["put"].run(out, 0) and out[0] == 7


def doubled(_):
    y = ramp(1 << 15)
    gcnsim.load(SOURCE)["saxpy"].run(y, y, 1.0, y.size, global_size=y.size, threads=2)
    return float(y[-1])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_threads_and_forked_children():
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(doubled, range(2))) == [65534] * 2
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(doubled, [0]).get(120) == 65534


def test_the_command_stands_before_a_program():
    command = shutil.which("gcnsim", path=Path(sys.executable).parent)
    script = "import pyopencl; print(pyopencl.get_platforms()[0].name)"
    assert "gcnsim" in subprocess.run([command, "run", "--", sys.executable, "-c", script], check=False, capture_output=True, text=True).stdout
