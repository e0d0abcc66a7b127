"""From Python's values to a kernel's arguments. Nothing is converted but a plain number, and that only if it fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._memory import ALIGNMENT, View, element_of, is_tensor, view_of
from ._native import Error


@dataclass(frozen=True)
class LocalMemory:
    """The argument for a `local` pointer: so many bytes of LDS."""

    nbytes: int


@dataclass(frozen=True)
class Sampler:
    """A sampler, with options as in a launch file: `Sampler("repeat,linear,normalized")`."""

    options: str = ""


@dataclass(frozen=True, eq=False)
class Image:
    """An image whose texels are an array. `kind` is spelt as in a launch file: `image2d(64x32,rgba,float)`."""

    texels: np.ndarray[Any, Any]
    kind: str = "image2d"


@dataclass(frozen=True)
class Value:
    data: bytes


@dataclass(frozen=True)
class Texels:
    view: View
    kind: str


Argument = View | Texels | Value | LocalMemory | Sampler | None


@dataclass(frozen=True)
class Parameter:
    name: str
    text: str = "of no recorded type"
    is_pointer: bool | None = None
    element: str | None = None

    def __str__(self) -> str:
        return f"`{self.name}` ({self.text})"

    def check(self, given: str | None) -> None:
        """The sign is free, and a struct goes with anything."""
        if given and self.element and given.replace("u", "i", 1) != self.element.replace("u", "i", 1):
            raise Error(f"{self} takes {self.element}, but is given {given}")

    def number(self, value: float) -> Value:
        if self.element is None or self.is_pointer:
            raise Error(f"{self} cannot take a plain number: give it an array or a typed scalar, such as np.int32({value})")
        kind, bits = self.element[0], int(self.element[1:])
        if kind != "f" and isinstance(value, float):
            raise Error(f"{self} takes {self.element}, but is given the float {value}")
        try:
            with np.errstate(over="raise"):
                # An integer of the IR has no sign.
                is_signless = kind == "i" and self.text.startswith(self.element)
                typed = np.array(value, f"{'u' if is_signless and value > 0 else kind}{bits // 8}")
            if isinstance(value, float) or typed.item() == value:
                return Value(typed.tobytes())
        except (OverflowError, FloatingPointError):
            pass
        raise Error(f"{self} takes {self.element}, which cannot hold {value}")

    def dense(self, array: object) -> View:
        view = view_of(self.name, array)
        if not view.is_dense:
            raise Error(f"{self} is given a strided view, and needs a dense array in C's order")
        return view

    def bind(self, value: object) -> Argument:
        if isinstance(value, Image):
            view = self.dense(value.texels)
            if view.address % ALIGNMENT:
                raise Error(f"the texels of {self} must start at a multiple of {ALIGNMENT} bytes")
            return Texels(view, value.kind)
        if isinstance(value, np.generic) or isinstance(value, np.ndarray) and self.is_pointer is False:
            self.check(element_of(self.name, value.dtype))
            return Value(value.tobytes())
        if isinstance(value, np.ndarray) or is_tensor(value):
            view = self.dense(value)
            self.check(view.element)
            return view
        if isinstance(value, int | float):
            return self.number(value)
        if isinstance(value, bytes):
            return Value(value)
        if isinstance(value, LocalMemory) and not (isinstance(value.nbytes, int) and 0 <= value.nbytes < 1 << 32):
            raise Error(f"{self} cannot have {value.nbytes!r} bytes of LDS")
        if value is None or isinstance(value, LocalMemory | Sampler):
            return value
        raise Error(f"{self} is given a {type(value).__name__}, which is no array and no scalar")
