"""Triton's caches on disk, which would give a report stale lines, and mix simulated cycles with a GPU's times."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import triton
from triton.compiler import ASTSource
from triton.runtime.jit import DependenciesFinder, JITCallable


class Callees(DependenciesFinder):
    def __init__(self, function: JITCallable) -> None:
        super().__init__(function.__name__, function.__globals__, inspect.getclosurevars(function.fn).nonlocals, function.src)
        self.found: list[JITCallable] = []
        self.visit(function.parse())

    def _update_hash(self, function: JITCallable) -> None:
        self.found.append(function)


def places(source: ASTSource) -> Iterator[tuple[str, int]]:
    """The file and the last line of the kernel, and of every function that it calls or is given."""
    pending = [source.fn, *source.constants.values()]
    seen: dict[int, JITCallable] = {}
    while pending:
        value = pending.pop()
        if isinstance(value, tuple):
            pending += value
        elif isinstance(value, JITCallable) and id(value) not in seen:
            seen[id(value)] = value
            pending += Callees(value).found
            yield value.fn.__code__.co_filename, value.starting_line_number + len(value.raw_src)


def with_places(get_cache_key: Callable[..., str]) -> Callable[..., str]:
    """Triton's key has a function's text and its first decorator's line, but neither its file nor the line of its `def`."""

    def key(source: Any, *others: Any, **keywords: Any) -> str:
        own = list(places(source)) if isinstance(source, ASTSource) else source.path
        # The functions of `triton.language` have lines too, and `Callees` passes over them.
        return f"{get_cache_key(source, *others, **keywords)}-{triton.__file__}-{own}"

    return key


def tune_afresh(_tuner: object, _key: object, _configs: object, benchmark: Callable[[], None]) -> bool:
    """In place of `Autotuner.check_disk_cache`, whose key is the same for a chip and its simulation."""
    benchmark()
    return False
