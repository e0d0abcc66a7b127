"""Triton's driver interface, which is internal to it. `TESTED` has the versions that this is held to."""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import triton
import triton.testing
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.compiler import compiler
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import JITFunction, TensorWrapper

from .. import _native
from .._arguments import Argument, Value
from .._launch import Launch, carry_out
from .._memory import is_tensor, view_of
from .._native import Error
from .._reports import Profile, Report
from ._arrays import dressed
from ._caches import tune_afresh, with_places

WAVE_LANES = 64
CYCLES_PER_MILLISECOND = 1e6  # The nominal clock that host programs get too.


class Chip(NamedTuple):
    name: str
    compute_units: int
    lds_bytes: int


class State(threading.local):
    report: Report | None = None
    # The cycles of each launch, while a benchmark runs.
    trials: list[int] | None = None


state = State()


def scalar(name: str, kind: str, value: Any) -> Value:
    """As Triton's own launcher packs it."""
    try:
        if kind == "bf16":
            return Value(np.float32(value).tobytes()[2:])
        if kind.startswith("f"):
            return Value(np.array(value, f"f{int(kind.lstrip('fp')) // 8}").tobytes())
        return Value(int(value).to_bytes(math.ceil(int(kind[1:]) / 8), "little", signed=kind[0] == "i" and kind != "i1"))
    except (OverflowError, TypeError, ValueError) as error:
        raise Error(f"`{name}` takes {kind}, which cannot hold {value!r}") from error


def flatten(name: str, kind: Any, value: Any) -> Iterator[Argument]:
    """The kernel's arguments for one of the Python function's."""
    if isinstance(kind, tuple):
        for index, (own, part) in enumerate(zip(kind, value)):
            yield from flatten(f"{name}[{index}]", own, part)
    elif kind.startswith("tensordesc"):
        yield from flatten(name, "*", value.base)
        extents = [scalar(name, "i64", extent) for extent in (*value.shape, *value.strides)]
        flags = [value.padding == "nan", *([value.round_f32_to_tf32] if hasattr(value, "round_f32_to_tf32") else [])]
        yield from (*extents, *(scalar(name, "u1", flag) for flag in flags))
        yield from (*(scalar(name, "i32", extent) for extent in value.shape), *extents[len(value.shape) :])
    elif kind.startswith("*"):
        array = value.base if isinstance(value, TensorWrapper) else value
        if not (array is None or isinstance(array, np.ndarray) or is_tensor(array)):
            raise Error(f"`{name}` is a {type(array).__name__}, and no NumPy array or torch tensor")
        yield None if array is None else view_of(name, array)
    elif kind != "constexpr":
        yield scalar(name, kind, value)


class Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = source.signature
        self.metadata = metadata

    def __call__(
        self, x: int, y: int, z: int, _stream: int, program: Any, _packed: Any, about: Any, enter: Any, leave: Any, *values: Any
    ) -> None:
        driver = current()
        if driver is None:
            raise Error("this kernel was compiled for the simulator, which is no longer active")
        if state.trials is None:
            state.report = None
        if len(values) != len(self.signature):
            raise Error(f"`{self.metadata.name}` takes {', '.join(map(str, self.signature))}, but is given {len(values)} arguments")
        if x * y * z == 0:
            return
        arguments = [each for (name, kind), value in zip(self.signature.items(), values) for each in flatten(name, kind, value)]
        sizes = {name: getattr(self.metadata, f"{name}_size", 0) for name in ("global_scratch", "profile_scratch")}
        scratch = {name: np.zeros(size * x * y * z, np.uint8) for name, size in sizes.items()}
        arguments += [view_of(name, array) if array.size else None for name, array in scratch.items()]
        local = (WAVE_LANES * self.metadata.num_warps, 1, 1)
        launch: Launch = {**driver.limits, "groups": (x, y, z), "local_size": local, "dynamic_lds": self.metadata.shared}
        if enter is not None:
            enter(about)
        driver.launch(program, self.metadata.name, arguments, launch)
        if leave is not None:
            leave(about)


def cycles_of(call: Callable[[], object]) -> int:
    """Those of the kernels that it launches, which run on copies."""
    outer = state.trials
    state.trials = []
    try:
        call()
        return sum(state.trials)
    finally:
        state.trials = outer


def benchmark(call: Callable[[], object], quantiles: Sequence[float] | None = None, **_: Any) -> Any:
    cycles = cycles_of(call)
    return cycles if quantiles is None else [cycles] * len(quantiles)


def do_bench(
    call: Callable[[], object], *_: Any, quantiles: Sequence[float] | None = None, return_mode: str = "mean", **__: Any
) -> Any:
    """In place of `triton.testing.do_bench`, in milliseconds."""
    time = cycles_of(call) / CYCLES_PER_MILLISECOND
    if quantiles is not None and len(quantiles) > 1:
        return [time] * len(quantiles)
    return [time] if return_mode == "all" else time


class Driver(DriverBase):
    launcher_cls = Launcher

    def __init__(self, chip: Chip, mode_name: str, mode: object, trial: object, limits: Launch) -> None:
        self.chip = chip
        self.mode_name = mode_name
        self.mode = mode
        self.trial = trial
        self.limits = limits
        self.utils = self

    def launch(self, program: _native.Program, kernel: str, arguments: list[Argument], launch: Launch) -> None:
        if state.trials is not None:
            trial = carry_out(Profile, program, kernel, self.trial, arguments, launch, whole_storage=True)
            trial.raise_for_findings()
            state.trials.append(trial.cycles)
            return
        # A GPU lets a kernel reach all of a storage. A check holds it to the views that it was given.
        kind = Profile if self.mode_name == "profile" else Report
        state.report = carry_out(kind, program, kernel, self.mode, arguments, launch, whole_storage=self.mode_name != "check")
        if state.report.printed:
            print("".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in state.report.printed), end="")
        state.report.raise_for_findings()

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(ty_to_cpp(kind))

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.chip.name, WAVE_LANES)

    def get_current_device(self) -> str:
        """It keys Triton's caches of compiled kernels."""
        return self.chip.name

    def set_current_device(self, _: object) -> None:
        """There is one."""

    def get_current_stream(self, _: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Any:
        return benchmark

    def get_device_interface(self) -> Any:
        raise Error("the simulator has no device events: call `triton.testing.do_bench` by that name, after `activate`")

    def get_device_properties(self, _: object) -> dict[str, Any]:
        return {
            "arch": self.chip.name,
            "warpSize": WAVE_LANES,
            "max_shared_mem": self.chip.lds_bytes,
            "multiprocessor_count": self.chip.compute_units,
            "max_num_regs": 65536,
            "max_threads_per_sm": 2048,
            "cooperativeLaunch": True,
        }

    def load_binary(self, name: str, code: bytes, _lds: int, _device: object) -> tuple[Any, ...]:
        program = _native.Program(code, SimpleNamespace(mcpu=self.chip.name, build_options="", compiler=None))
        registers, private_bytes, most_items = program.resources(name)
        # With no module, Triton asks no later driver to unload it.
        return None, program, registers, private_bytes // 4, most_items or 1024


def taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def dressing(kernel: Any, *values: Any, **keywords: Any) -> Any:
        names = [*kernel.arg_names, *["an extra argument"] * len(values)]
        try:
            given = {name: dressed(name, value) for name, value in keywords.items()}
            return run(kernel, *map(dressed, names, values), **given)
        except TypeError as error:
            if str(error).startswith("dynamic_func()"):
                raise Error(f"{kernel.__name__}{str(error).removeprefix('dynamic_func')}") from None
            kind = str(error).removeprefix("failed to specialize argument of type: ").rpartition(".")[2]
            for name, value in (*zip(names, values), *keywords.items()):
                if type(value).__name__ == kind:
                    raise Error(f"`{name}` is a {kind}, which Triton cannot pass: give an array or a plain number") from None
            raise

    return dressing


patches = contextlib.ExitStack()


def current() -> Driver | None:
    active = triton.runtime.driver._active
    return active if isinstance(active, Driver) else None


def install(driver: Driver | None) -> None:
    """None leaves Triton as it was."""
    patches.close()
    if driver is None:
        return
    state.report = None
    for owner, name, value in [
        (triton.runtime.driver, "_active", driver),
        (JITFunction, "run", taking_arrays(JITFunction.run)),
        (Autotuner, "run", taking_arrays(Autotuner.run)),
        (Autotuner, "check_disk_cache", tune_afresh),
        (compiler, "get_cache_key", with_places(compiler.get_cache_key)),
        (triton.testing, "do_bench", do_bench),
    ]:
        patches.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)
