"""Run, check, verify and profile kernels for AMD's GCN and CDNA GPUs on NumPy arrays, with no GPU.

    program = gcnsim.load("saxpy.cl", mcpu="gfx900")
    report = program["saxpy"].check(y, x, np.float32(2), np.uint32(n), global_size=n, local_size=64)
    assert not report.findings

`gcnsim.triton` runs unchanged Triton kernels.
"""

from . import _native
from ._arguments import Image, LocalMemory, Sampler
from ._native import Error
from ._program import Kernel, Launch, Program, load
from ._reports import Finding, KernelFault, LineCost, Profile, Report, Sample, Site, VariableCost, Verification

__version__ = _native.VERSION
__all__ = [
    "Error",
    "Finding",
    "Image",
    "Kernel",
    "KernelFault",
    "Launch",
    "LineCost",
    "LocalMemory",
    "Profile",
    "Program",
    "Report",
    "Sample",
    "Sampler",
    "Site",
    "VariableCost",
    "Verification",
    "load",
]
