"""Where arrays lie in the host's memory, and which of them become one buffer of the GPU."""

import ctypes
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._native import Error

# A buffer starts at a multiple of this, so that a pointer into it is as aligned as the host's, as far as any load cares.
ALIGNMENT = 16

ELEMENTS = {
    "bool": "u8",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "complex64": "f32",
    "complex128": "f64",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
    "float8_e4m3fnuz": "f8e4m3fnuz",
    "float8_e5m2fnuz": "f8e5m2fnuz",
}


@dataclass(frozen=True)
class View:
    """An array or a tensor. `reach` has the bytes of its elements, and `storage` all those that it is a view of."""

    name: str
    address: int
    reach: range
    storage: range
    element: str | None  # None for a struct
    shape: tuple[int, ...]
    is_writable: bool
    is_dense: bool


@dataclass(eq=False)
class Region:
    """One buffer. `used` is what the kernel may touch; it starts a few bytes earlier where that is misaligned."""

    used: range
    is_writable: bool
    views: list[View] = field(default_factory=list)

    @property
    def address(self) -> int:
        return self.used.start - self.used.start % ALIGNMENT

    @property
    def size(self) -> int:
        return self.used.stop - self.address

    @property
    def name(self) -> str:
        names = " and ".join(dict.fromkeys(f"`{view.name}`" for view in self.views))
        lead = min(view.address for view in self.views) - self.address
        return f"{names} (counted from {lead} bytes before it)" if lead else names

    @property
    def element(self) -> str | None:
        kinds = {view.element for view in self.views}
        return kinds.pop() if len(kinds) == 1 else None

    @property
    def shape(self) -> tuple[int, ...]:
        first = self.views[0]
        is_whole = len(self.views) == 1 and first.is_dense and first.reach == range(self.address, self.used.stop)
        return first.shape if is_whole else (self.size,)

    def lead(self) -> bytes:
        """The bytes before it, which are not the kernel's."""
        return ctypes.string_at(self.address, self.used.start - self.address)


def element_of(name: str, dtype: Any) -> str | None:
    """The command's name for a NumPy or torch type."""
    known = ELEMENTS.get(str(dtype).removeprefix("torch."))
    is_struct = isinstance(dtype, np.dtype) and dtype.kind == "V" and not dtype.hasobject and dtype.isnative
    if known is None and not is_struct:
        raise Error(f"`{name}` has the dtype {dtype}, which no kernel can take")
    return known


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def reach(address: int, shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> range:
    if 0 in shape:
        return range(address, address)
    steps = [(count - 1) * stride for count, stride in zip(shape, strides)]
    return range(address + sum(min(step, 0) for step in steps), address + sum(max(step, 0) for step in steps) + itemsize)


def array_reach(array: np.ndarray[Any, Any]) -> range:
    return reach(array.ctypes.data, array.shape, array.strides, array.itemsize)


def hull(first: range, second: range) -> range:
    return range(min(first.start, second.start), max(first.stop, second.stop))


def view_of(name: str, value: Any) -> View:
    """Of a NumPy array or a torch tensor."""
    element = element_of(name, value.dtype)
    if isinstance(value, np.ndarray):
        own = storage = array_reach(value)
        base = value.base
        while base is not None:
            if isinstance(base, np.ndarray) and base.flags.writeable >= value.flags.writeable:
                storage = hull(storage, array_reach(base))
            base = getattr(base, "base", None)
        flags = value.flags
        return View(name, value.ctypes.data, own, storage, element, value.shape, flags.writeable, flags.c_contiguous)
    if value.device.type != "cpu" or str(value.layout) != "torch.strided" or value.is_conj() or value.is_neg():
        raise Error(f"`{name}` must be a plain tensor on the CPU")
    size = value.element_size()
    own = reach(value.data_ptr(), tuple(value.shape), tuple(size * stride for stride in value.stride()), size)
    whole = value.untyped_storage()
    storage = range(whole.data_ptr(), whole.data_ptr() + whole.nbytes())
    if own and hull(own, storage) != storage:
        raise Error(f"`{name}` reaches past its storage")
    return View(name, value.data_ptr(), own, storage, element, tuple(value.shape), True, value.is_contiguous())


def overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def belong_together(first: Region, second: Region) -> bool:
    if first.is_writable and second.is_writable:
        padded = [range(region.address, region.used.stop) for region in (first, second)]
        return overlap(*padded) or any(overlap(a.storage, b.storage) for a in first.views for b in second.views)
    return overlap(first.used, second.used)


def regions_of(views: list[View], *, whole_storage: bool) -> list[Region]:
    """Views of one storage become one buffer: all of the storage, or as much of it as lies between them."""
    regions: list[Region] = []
    for view in views:
        new = Region(view.storage if whole_storage and view.is_writable else view.reach, view.is_writable, [view])
        while old := next((region for region in regions if belong_together(region, new)), None):
            regions.remove(old)
            new = Region(hull(old.used, new.used), old.is_writable or new.is_writable, old.views + new.views)
        regions.append(new)
    for region in regions:
        if region.is_writable and (fixed := [view.name for view in region.views if not view.is_writable]):
            raise Error(f"`{fixed[0]}` is read-only, and shares its memory with an argument that is not")
    return regions
