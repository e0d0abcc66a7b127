"""Programs and their kernels."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Unpack

from . import _native
from ._arguments import Parameter
from ._launch import AnyReport, Launch, carry_out, checking, profiling
from ._native import Error
from ._reports import Profile, Report, Verification

__all__ = ["Kernel", "Launch", "Program", "load"]


def load(
    source: str | bytes | os.PathLike[str], mcpu: str | None = None, *, options: str = "", compiler: str | None = None
) -> "Program":
    """Load any input of the command.

    `source` is a path, `example:NAME`, the text of OpenCL C, HIP, LLVM IR or assembly, or the bytes of a code object.
    A string is text if it has a line break or a brace. `mcpu` is by default the program's own, or else `gfx900`.
    `options` are build options as OpenCL spells them: `-DTILE=16 -O0 -cl-fast-relaxed-math`.
    `compiler` is `gcnsim` or `llvm`. By default a profile of source times LLVM's code, and all else runs gcnsim's.
    """
    if not isinstance(source, str | bytes | os.PathLike):
        raise Error(f"`source` is a {type(source).__name__}, and no path, text or bytes")
    if not isinstance(mcpu, str | None) or not isinstance(compiler, str | None) or not isinstance(options, str):
        raise Error("`mcpu`, `options` and `compiler` must be strings")
    is_text = isinstance(source, str) and ("\n" in source or "{" in source and not os.path.isfile(source))
    given = source if isinstance(source, bytes) else str(source) if is_text else Path(source)
    return Program(_native.Program(given, SimpleNamespace(mcpu=mcpu, build_options=options, compiler=compiler)))


class Program:
    """A loaded program: `program["name"]` is a kernel. Its global variables outlive a launch."""

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    @property
    def mcpu(self) -> str:
        """The processor that it is for."""
        return self._native.mcpu

    def __getitem__(self, name: str) -> "Kernel":
        return Kernel(self._native, name)

    def __iter__(self) -> Iterator[str]:
        """The names of its kernels."""
        return iter(self._native.kernels())

    def __repr__(self) -> str:
        return f"<gcnsim.Program for {self.mcpu}: {', '.join(self)}>"


class Kernel:
    """Each method takes the kernel's arguments, and the keywords of `Launch`.

    A pointer takes a dense NumPy array or torch CPU tensor, which is used in place; `None`; or `LocalMemory`. A scalar
    takes a NumPy scalar of its type, or a plain number that fits it. A vector or struct takes an array or bytes.
    """

    def __init__(self, program: _native.Program, name: str) -> None:
        self.name = name
        self._program = program
        described = program.parameters(name)
        self._parameters = None if described is None else [
            Parameter(own or f"argument {index}", text, is_pointer, element) for index, (own, text, is_pointer, element) in enumerate(described)
        ]

    def run(self, *arguments: object, **launch: Unpack[Launch]) -> Report:
        """Run the machine code. Only a fault that ends the run is a finding, and that also gives a warning."""
        report = self._launch(Report, "run", arguments, launch)
        if not report:
            warnings.warn(f"`{self.name}` did not reach its end\n{report.findings[0]}", RuntimeWarning, stacklevel=2)
        return report

    def check(
        self,
        *arguments: object,
        allow: Sequence[str] = (),
        only: Sequence[str] = (),
        strict_lanes: bool = False,
        strict_writes: bool = False,
        **launch: Unpack[Launch],
    ) -> Report:
        """Run with the checks on: races, bounds, uninitialised values, waits, hazards and barriers.

        `allow` and `only` are kinds of finding. The four are the flags of `gcnsim check`.
        """
        return self._launch(Report, checking(allow, only, strict_lanes, strict_writes), arguments, launch)

    def verify(
        self,
        *arguments: object,
        against: str | os.PathLike[str] | None = None,
        llc_args: Sequence[str] = (),
        **launch: Unpack[Launch],
    ) -> Verification:
        """Interpret the IR and run its machine code, both from the initial global variables, and compare the results.

        The compiler is gcnsim's, unless `against` is `"llc"` or the path of what another made of this program.
        """
        return self._launch(Verification, SimpleNamespace(against=against, llc_args=list(llc_args)), arguments, launch)

    def profile(self, *arguments: object, sample: int | None = None, what_if: int = 3, **launch: Unpack[Launch]) -> Profile:
        """Count cycles and bank conflicts, by source line and LDS variable.

        Of a larger grid only about `sample` workgroups are timed; all are run. To learn what conflicts cost, it runs again
        on copies without those of the `what_if` worst variables, lines and instructions.
        """
        return self._launch(Profile, profiling(sample, what_if), arguments, launch)

    def _launch(self, kind: type[AnyReport], mode: object, values: Sequence[object], launch: Launch) -> AnyReport:
        parameters = self._parameters
        if parameters is None:
            parameters = [Parameter(f"argument {index}") for index in range(len(values))]
        if len(values) != len(parameters):
            lacking = f"; {parameters[len(values)]} has none" if len(values) < len(parameters) else ""
            raise Error(f"{self._signature()} takes {len(parameters)} arguments, but is given {len(values)}{lacking}")
        arguments = [parameter.bind(value) for parameter, value in zip(parameters, values)]
        return carry_out(kind, self._program, self.name, mode, arguments, launch)

    def _signature(self) -> str:
        return f"{self.name}({', '.join(parameter.text for parameter in self._parameters or [])})"

    def __repr__(self) -> str:
        return f"<gcnsim.Kernel {self._signature()}>"
