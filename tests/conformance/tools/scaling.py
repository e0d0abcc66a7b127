#!/usr/bin/env python3
"""Measure how gcnsim's time and memory change with the number of threads and the size of the grid.

    scaling.py --gcnsim PATH [--repeat N]

The first table has each engine's speed-up on two threads. The second has the growth of its time when the grid is
ten times as large, and its peak resident size less the buffers. The best of --repeat runs counts: use an idle machine.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import opencl

SUITE = Path(__file__).resolve().parents[3] / "benches/kernels"
MIB = 1 << 20


class Launch(NamedTuple):
    kernel: str
    grid: str
    local: str
    args: list[str]


class Cost(NamedTuple):
    seconds: float
    bytes_beyond_buffers: int


def saxpy(items: int) -> Launch:
    return Launch("saxpy", str(items), "256", [f"f32[{items}]=random"] * 2 + ["f32:2.5", f"u32:{items}"])


def reduce(items: int) -> Launch:
    return Launch("reduce", str(items), "256", [f"u32[{items // 256}]", f"u32[{items}]=random"])


def run(gcnsim: str, engine: str, launch: Launch, threads: int) -> Cost:
    program = opencl.compile_file(SUITE / f"{launch.kernel}.cl", "gfx900")
    file = str(program.ir if engine == "reference" else program.code_object)
    command = [gcnsim, *(["check", file] if engine == "check" else ["run", file, "--engine", engine]), "--json"]
    command += ["--global", launch.grid, "--local", launch.local, "--threads", str(threads)]
    command += [word for spec in launch.args for word in ("--arg", spec)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    buffers = sum(int(bits) // 8 * int(count) for bits, count in re.findall(r"(\d+)\[(\d+)\]", " ".join(launch.args)))
    return Cost(json.loads(report)["seconds"], usage.ru_maxrss * 1024 - buffers)


def best(args: argparse.Namespace, engine: str, runs: list[tuple[Launch, int]]) -> list[Cost]:
    """Taking turns spreads a slow spell of the machine over all the runs."""
    rounds = [[run(args.gcnsim, engine, launch, threads) for launch, threads in runs] for _ in range(args.repeat)]
    return [Cost(min(cost.seconds for cost in costs), max(cost.bytes_beyond_buffers for cost in costs))
            for costs in zip(*rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", metavar="PATH", required=True)
    parser.add_argument("--repeat", type=int, default=3)
    args = parser.parse_args()
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")

    suite = json.loads((SUITE / "launches.json").read_text())
    print(f"{'two threads':12}" + "".join(f"{name:>11}" for name in [*suite, "geomean"]))
    for engine in ["fast", "timed", "reference"]:
        gains = []
        for name, bench in suite.items():
            launch = Launch(name, bench["large"]["global"], bench["local"], bench["large"]["args"])
            one, two = best(args, engine, [(launch, 1), (launch, 2)])
            gains.append(one.seconds / two.seconds)
        print(f"{engine:12}" + "".join(f"{gain:11.2f}" for gain in [*gains, geometric_mean(gains)]), flush=True)

    print(f"\n{'ten times the grid':20}{'time':>6}{'MiB before':>12}{'MiB after':>12}")
    for engine in ["fast", "timed", "check", "reference"]:
        for make, items in [(saxpy, 3_355_648), (reduce, 1_310_720)]:
            small, large = best(args, engine, [(make(items), 1), (make(10 * items), 1)])
            print(f"{engine:10}{make.__name__:10}{large.seconds / small.seconds:6.1f}"
                  f"{small.bytes_beyond_buffers / MIB:12.0f}{large.bytes_beyond_buffers / MIB:12.0f}", flush=True)


if __name__ == "__main__":
    main()
