#!/usr/bin/env python3
"""Samples images on gcnsim and on PoCL, with every filter and addressing mode, and compares the results."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """kernel void sample(read_only IMAGE image, global const float4 *places, global float4 *out) {
    const sampler_t sampler = SAMPLER;
    out[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)].AXES);
}"""
SHAPES = {"image2d_t": ((5, 4), "xy"), "image3d_t": ((5, 4, 3), "xyzw")}
COUNT = 512
TOLERANCE = {"NEAREST": 0.0, "LINEAR": 1e-6}


def sample(platform_name: str, path: str) -> None:
    platform = next(platform for platform in cl.get_platforms() if platform_name in platform.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context)
    copied = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    results = []
    for kind, filtering, addressing in cases():
        shape, axes = SHAPES[kind]
        random = np.random.default_rng(0)
        image = cl.create_image(context, copied, layout, shape, hostbuf=random.random((*shape[::-1], 4), np.float32))
        places = random.uniform(-1.5, 2.5, (COUNT, 4)).astype(np.float32)
        sampler = f"CLK_NORMALIZED_COORDS_TRUE|CLK_ADDRESS_{addressing}|CLK_FILTER_{filtering}"
        program = cl.Program(context, SOURCE).build([f"-DIMAGE={kind}", f"-DAXES={axes}", f"-DSAMPLER={sampler}"])
        out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, places.nbytes)
        cl.Kernel(program, "sample")(queue, (COUNT,), None, image, cl.Buffer(context, copied, hostbuf=places), out)
        results.append(np.empty_like(places))
        cl.enqueue_copy(queue, results[-1], out)
    np.save(path, np.stack(results))


def cases() -> list[tuple[str, str, str]]:
    return list(itertools.product(SHAPES, TOLERANCE, ["CLAMP", "CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gcnsim", default="gcnsim")
    parser.add_argument("--sample", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.sample:
        sample(*args.sample)
        return 0
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.npy"), Path(folder, "theirs.npy")
        command = [sys.executable, __file__, "--sample"]
        subprocess.run([args.gcnsim, "run", "--", *command, "gcnsim", str(ours)], check=True)
        subprocess.run([*command, "Portable", str(theirs)], check=True)
        differences = np.abs(np.load(ours) - np.load(theirs)).max(axis=(1, 2))
    verdicts = [difference <= TOLERANCE[case[1]] for case, difference in zip(cases(), differences, strict=True)]
    for case, difference, agrees in zip(cases(), differences, verdicts, strict=True):
        print("ok  " if agrees else "FAIL", *case, f"{difference:.2g}")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
