"""What a launch gives back."""

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ._native import Error


@dataclass(frozen=True)
class Site:
    """One of the places that a finding involves. A race has two."""

    role: str
    file: str | None
    line: int | None
    pc: int | None
    instruction: str
    group: int
    wave: int
    lane: int | None
    variable: str | None

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> "Site":
        source = keys["source"] or {}
        rest = (keys[key] for key in ("pc", "instruction", "group", "wave", "lane", "variable"))
        return cls(keys["role"], source.get("file"), source.get("line"), *rest)


@dataclass(frozen=True, repr=False)
class Finding:
    """A fault of the kernel or of its compiler. It prints as the command words it."""

    kind: str
    """Such as `lds-race`, `memory-fault` or `mismatch`."""
    message: str
    count: int
    sites: tuple[Site, ...]
    text: str

    @property
    def file(self) -> str | None:
        """The source file of the instruction at fault."""
        return self.sites[0].file if self.sites else None

    @property
    def line(self) -> int | None:
        """Its line there."""
        return self.sites[0].line if self.sites else None

    def __repr__(self) -> str:
        return self.text


class Report:
    """What a launch gave, besides the contents of its arrays. It is true if all is well, so `assert report` works."""

    findings: list[Finding]
    """Those of the same kind and source lines are one."""
    printed: str
    """What the kernel's `printf` calls gave."""
    wave_instructions: int
    json: dict[str, Any]
    """With the keys of the command's `--json`."""

    _listeners: ClassVar[list[Callable[["Report"], None]]] = []

    def __init__(self, keys: dict[str, Any], distinct: list[tuple[int, int, str]], summary: str) -> None:
        self.json = keys
        self.findings = []
        for index, count, text in distinct:
            finding = keys["findings"][index]
            sites = tuple(map(Site.of, finding["sites"]))
            self.findings.append(Finding(finding["kind"], finding["message"], count, sites, text))
        self.printed = keys.get("printed", "")
        self.wave_instructions = keys.get("wave_instructions", 0)
        self._summary = summary
        for listener in self._listeners:
            listener(self)

    def __bool__(self) -> bool:
        return not self.findings

    def raise_for_findings(self) -> None:
        """Raise `KernelFault` unless all is well."""
        if not self:
            raise KernelFault(self)

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.findings), self._summary])

    def _repr_html_(self) -> str:
        border = "#c62828" if not self else "#2e7d32"
        return f'<pre style="border-left: 4px solid {border}; padding-left: 1em">{html.escape(repr(self))}</pre>'


class Verification(Report):
    """What `verify` gave. It is true only for a match."""

    @property
    def verdict(self) -> str:
        """`match`, `mismatch`, `undefined` or `inconclusive`."""
        return str(self.json["verdict"])

    @property
    def bytes_checked(self) -> int:
        """How many bytes of results were compared."""
        return int(self.json["bytes_checked"])

    def __bool__(self) -> bool:
        return self.verdict == "match"


class LineCost(NamedTuple):
    """Cycles are summed over all wavefronts."""

    file: str
    line: int
    cycles: int
    conflict_cycles: int


class VariableCost(NamedTuple):
    """`saved_cycles` is by how much the launch would be shorter without its conflicts, where that was measured."""

    name: str | None
    conflict_cycles: int
    saved_cycles: int | None


class Sample(NamedTuple):
    """How many workgroups were timed, and how many the grid has."""

    groups: int
    of: int


class Profile(Report):
    """What `profile` gave."""

    @property
    def cycles(self) -> int:
        """Shader clocks until the last wavefront ended."""
        return int(self.json["cycles"])

    @property
    def conflict_cycles(self) -> int:
        """The LDS cycles that bank conflicts added."""
        return int(self.json["lds"]["conflict_cycles"])

    @property
    def occupancy(self) -> int:
        """Wavefronts on each SIMD."""
        return int(self.json["occupancy"])

    @property
    def lines(self) -> list[LineCost]:
        """The most conflict cycles first, then the most cycles."""
        return [LineCost(*(row[key] for key in LineCost._fields)) for row in self.json["lines"]]

    @property
    def variables(self) -> list[VariableCost]:
        """The LDS variables, with the most conflict cycles first."""
        return [VariableCost(*(row[key] for key in VariableCost._fields)) for row in self.json["variables"]]

    @property
    def sample(self) -> Sample | None:
        """Where it is not None, every count is an estimate."""
        keys = self.json["dispatches"][-1].get("sample")
        return Sample(**keys) if keys else None


class KernelFault(Error):
    """A launch had findings. `report` has them."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
