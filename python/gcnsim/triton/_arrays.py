"""NumPy arrays as Triton needs to see them."""

from typing import Any

import numpy as np
import triton.language as tl
from triton._utils import canonicalize_dtype
from triton.runtime.jit import TensorWrapper

from .._memory import element_of, view_of
from .._native import Error


class Tensor(np.ndarray[Any, Any]):
    """A view with the methods of a torch tensor that Triton and its autotuner call."""

    def data_ptr(self) -> int:
        return self.ctypes.data

    def ptr_range(self) -> int:
        """Under 2 GiB, Triton uses buffer instructions, whose offsets cannot be negative."""
        return 1 << 31 if min(self.strides, default=0) < 0 else len(view_of("", self).storage)

    def stride(self, axis: int | None = None) -> Any:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]

    def element_size(self) -> int:
        return self.itemsize

    def zero_(self) -> None:
        self[...] = 0

    def clone(self) -> "Tensor":
        return self.copy()

    def copy_(self, other: "Tensor") -> None:
        self[...] = other


class Reinterpreted(TensorWrapper):
    def __init__(self, base: Tensor, dtype: Any) -> None:
        self.base = base
        self.dtype = dtype
        self.shape = base.shape

    def ptr_range(self) -> int:
        return self.base.ptr_range()

    def zero_(self) -> None:
        self.base.zero_()

    def clone(self) -> "Reinterpreted":
        return Reinterpreted(self.base.clone(), self.dtype)


def dressed(name: str, value: Any) -> Any:
    """The value, with every array in it as a `Tensor`."""
    if isinstance(value, np.ndarray):
        if element_of(name, value.dtype) is None or value.dtype.kind == "c":
            raise Error(f"`{name}` has the dtype {value.dtype}, which Triton lacks")
        tensor = value.view(Tensor)
        # Triton knows a type by its hash, and those of `ml_dtypes` share theirs.
        return Reinterpreted(tensor, tl.dtype(canonicalize_dtype(value.dtype))) if value.dtype.isbuiltin == 2 else tensor
    if isinstance(value, tuple):
        parts = [dressed(name, part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value
