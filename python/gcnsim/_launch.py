"""One launch, from its arguments to its report."""

import ctypes
import json
import operator
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, TypedDict, TypeVar

from . import _native
from ._arguments import Argument, Texels
from ._memory import Region, View, regions_of
from ._native import Error
from ._reports import Report

Extents = int | Sequence[int]
AnyReport = TypeVar("AnyReport", bound=Report)


class Launch(TypedDict, total=False):
    """The keywords that every kind of run takes."""

    global_size: Extents
    """The grid in work-items. By default it is one workgroup."""
    groups: Extents
    """The grid in workgroups."""
    local_size: Extents
    """The workgroup's size. By default it is the kernel's required size, or else 64."""
    global_offset: Extents
    dynamic_lds: int
    """The bytes of `extern __shared__` memory."""
    max_steps: int
    """The instructions that one wavefront may execute: 100 million by default, and 0 for no limit."""
    threads: int
    """Host threads. By default there is one for each core."""


def whole(name: str, value: Any, least: int = 0, bits: int = 32) -> int:
    if not hasattr(value, "__index__") or not least <= operator.index(value) < 1 << bits:
        raise Error(f"`{name}` must be a whole number from {least} to {(1 << bits) - 1}, not {value!r}")
    return operator.index(value)


def settings_of(launch: Launch) -> dict[str, Any]:
    settings: dict[str, Any] = dict.fromkeys(Launch.__annotations__) | {"dynamic_lds": 0}
    for name, value in launch.items():
        if name not in settings:
            raise Error(f"there is no keyword `{name}`; a launch has {', '.join(settings)}")
        bits = 64 if name in ("global_offset", "max_steps") else 32
        if value is None:
            continue
        if name in ("dynamic_lds", "max_steps", "threads"):
            settings[name] = whole(name, value, int(name == "threads"), bits)
        else:
            settings[name] = [whole(name, each, 0, bits) for each in (value if isinstance(value, Sequence) else [value])]
    return settings


def placed(argument: Argument, regions: list[Region]) -> object:
    view = argument.view if isinstance(argument, Texels) else argument
    if not isinstance(view, View):
        return argument
    # An empty tensor has no address.
    if view.address == 0:
        return None
    index = next(index for index, region in enumerate(regions) if any(own is view for own in region.views))
    offset = view.address - regions[index].address
    if not isinstance(argument, Texels):
        return SimpleNamespace(region=index, offset=offset)
    if len(regions[index].views) > 1:
        raise Error(f"the image `{view.name}` shares its memory with another argument")
    return SimpleNamespace(region=index, image=argument.kind)


def carry_out(
    kind: type[AnyReport],
    program: _native.Program,
    kernel: str,
    mode: object,
    arguments: Sequence[Argument],
    launch: Launch,
    *,
    whole_storage: bool = False,
) -> AnyReport:
    """The caller keeps the arrays alive."""
    views = [argument.view if isinstance(argument, Texels) else argument for argument in arguments]
    regions = regions_of([view for view in views if isinstance(view, View) and view.address], whole_storage=whole_storage)
    given = [placed(argument, regions) for argument in arguments]
    request = SimpleNamespace(kernel=kernel, mode=mode, regions=regions, arguments=given, **settings_of(launch))
    leads = [(region, region.lead()) for region in regions if region.is_writable and region.address != region.used.start]
    try:
        text, distinct, summary = program.launch(request)
    finally:
        spoilt = [(region, lead) for region, lead in leads if region.lead() != lead]
        for region, lead in spoilt:
            ctypes.memmove(region.address, lead, len(lead))
    keys = json.loads(text)
    fixed = {region.name for region in regions if not region.is_writable}
    for index, _, words in distinct:
        finding = keys["findings"][index]
        if finding["message"].endswith("read-only there") and finding["sites"][0]["variable"] in fixed:
            raise Error(f"the kernel writes {finding['sites'][0]['variable']}, which is a read-only array\n{words}")
    for region, _ in spoilt:
        message = f"write just before `{region.views[0].name}`, which has been undone"
        distinct.append((len(keys["findings"]), 1, f"memory-fault: {message}"))
        keys["findings"].append({"kind": "memory-fault", "message": message, "pc": None, "count": 1, "sites": []})
    return kind(keys, distinct, summary)


def checking(
    allow: Sequence[str] = (), only: Sequence[str] = (), strict_lanes: bool = False, strict_writes: bool = False
) -> object:
    allow, only = ([kinds] if isinstance(kinds, str) else list(kinds) for kinds in (allow, only))
    return SimpleNamespace(allow=allow, only=only, strict_lanes=bool(strict_lanes), strict_writes=bool(strict_writes))


def profiling(sample: int | None, what_if: int, *, is_trial: bool = False) -> object:
    """A trial runs on copies."""
    sample = None if sample is None else whole("sample", sample, 1)
    return SimpleNamespace(sample=sample, what_if=whole("what_if", what_if), is_trial=is_trial)
