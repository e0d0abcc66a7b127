"""Unchanged Triton kernels with no GPU: a driver under Triton's own AMD compiler.

    gcnsim.triton.activate("gfx942", mode="check")
    kernel[grid](a, b, out, ...)  # on NumPy arrays or torch CPU tensors
    gcnsim.triton.last_report()
"""

import contextlib
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from .. import _native
from .._launch import checking, profiling
from .._native import Error
from .._reports import Report

TESTED = ("3.8", "3.9")

try:
    import triton
except ImportError as error:
    raise Error("gcnsim.triton needs the package `triton`: pip install 'gcnsim[triton]'") from error

if triton.__version__.rsplit(".", 1)[0] not in TESTED:
    warnings.warn(f"Triton {triton.__version__} is untested with gcnsim; {', '.join(TESTED)} are tested", stacklevel=2)

from . import _arrays, _driver

__all__ = ["TESTED", "activate", "deactivate", "last_report", "reinterpret"]


def activate(
    mcpu: str,
    mode: Literal["run", "check", "profile"] = "run",
    *,
    sample: int | None = None,
    what_if: int = 1,
    allow: Sequence[str] = (),
    max_steps: int | None = None,
    threads: int | None = None,
) -> contextlib.AbstractContextManager[object]:
    """Send every later launch of Triton to a simulated `mcpu`. In a `with` statement, that lasts until its end.

    In any mode a finding raises `gcnsim.KernelFault`; only `check` seeks more than the faults that end a run. A profile,
    and each trial of the autotuner, times only about `sample` workgroups of a larger grid. The other keywords are those
    of `gcnsim.Kernel`'s methods.
    """
    if triton.knobs.runtime.interpret:
        raise Error("TRITON_INTERPRET is set, so Triton would run its own interpreter and no compiled code")
    modes = {"run": "run", "check": checking(allow), "profile": profiling(sample, what_if)}
    if mode not in modes:
        raise Error(f"`mode` is {mode!r}; the modes are {', '.join(modes)}")
    chip = _driver.Chip(*_native.chip(mcpu))
    trial = profiling(sample, 0, is_trial=True)
    limits: Any = {"max_steps": max_steps, "threads": threads}
    restore = contextlib.ExitStack()
    restore.callback(_driver.install, _driver.current())
    _driver.install(_driver.Driver(chip, mode, modes[mode], trial, limits))
    return restore


def deactivate() -> None:
    """Give Triton back the driver that it had."""
    _driver.install(None)


def last_report() -> Any:
    """The `Report` of this thread's last launch, which in mode `profile` is a `Profile`. The autotuner's trials have none."""
    report: Report | None = _driver.state.report
    if report is None:
        raise Error("no Triton kernel has been launched on the simulator, or the last launch was refused")
    return report


def reinterpret(array: np.ndarray[Any, Any], dtype: Any) -> Any:
    """An argument whose elements are the array's bits, for a type that NumPy lacks: `reinterpret(a, tl.bfloat16)`."""
    if not isinstance(array, np.ndarray) or 8 * array.itemsize != dtype.primitive_bitwidth:
        raise Error(f"`array` must be a NumPy array whose elements have the size of {dtype}")
    return _arrays.Reinterpreted(array.view(_arrays.Tensor), dtype)
