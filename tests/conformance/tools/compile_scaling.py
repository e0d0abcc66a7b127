#!/usr/bin/env python3
"""Time programs of many shapes at one size and at ten times that size, in the compiler and in `check`.

    compile_scaling.py --gcnsim target/release/gcnsim

Exit status: 0 if no shape takes more than 25 times as long, and otherwise 1.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

LIMIT = 25
COMMANDS = {"lower": "lower --emit obj -o k.o k.ll", "check": "check k.ll --arg u32[65536] --threads 1"}
Lines = Iterable[str]
SHAPES: dict[str, Callable[[int], str]] = {}


def shape(make: Callable[[int], str]) -> Callable[[int], str]:
    SHAPES[make.__name__] = make
    return make


def kernel(body: Lines, result: str, rest: Lines = ()) -> str:
    """The body has `%t`, which differs from lane to lane, and `%u`, which does not. Its first block is `%entry`."""
    return "\n".join([
        *rest,
        "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\nentry:",
        "%t = call i32 @llvm.amdgcn.workitem.id.x()\n%u = call i32 @llvm.amdgcn.workgroup.id.x()",
        "%own = getelementptr i32, ptr addrspace(1) %out, i32 %t",
        *body,
        f"store i32 {result}, ptr addrspace(1) %own\nret void\n}}\n",
    ])


def loads(n: int) -> list[str]:
    return [f"%v{i} = load volatile i32, ptr addrspace(1) %own" for i in range(n)]


def total(n: int) -> list[str]:
    return ["%s0 = add i32 %t, 1", *(f"%s{i + 1} = xor i32 %s{i}, %v{i}" for i in range(n))]


def branch(i: int, on: str, taken: str) -> str:
    return f"%c{i} = icmp ult i32 {on}, {i % 61}\nbr i1 %c{i}, label %a{i}, label %b{i}\na{i}:\n{taken}\nbr label %b{i}\nb{i}:"


def store(value: object) -> str:
    return f"store volatile i32 {value}, ptr addrspace(1) %own"


@shape
def straight(n: int) -> str:
    steps = (f"%m{i} = mul i32 %s{i}, %t\n%s{i + 1} = xor i32 %m{i}, {i}" for i in range(5 * n))
    return kernel(["%s0 = add i32 %t, 1", *steps], f"%s{5 * n}")


@shape
def live_values(n: int) -> str:
    return kernel(loads(n) + total(n), f"%s{n}")


@shape
def live_across_branches(n: int) -> str:
    return kernel([*loads(n), *(branch(i, "%t", store(i)) for i in range(n)), *total(n)], f"%s{n}")


@shape
def live_across_uniform(n: int) -> str:
    return kernel([*loads(n), *(branch(i, "%u", store(i)) for i in range(n)), *total(n)], f"%s{n}")


@shape
def live_phis(n: int) -> str:
    def stage(i: int) -> str:
        return branch(i, "%t", store(i)) + f"\n%v{i} = phi i32 [%t, %a{i}], [{i}, %{f'b{i - 1}' if i else 'entry'}]"

    return kernel([*map(stage, range(n)), *total(n)], f"%s{n}")


@shape
def live_scalars(n: int) -> str:
    values = (f"%v{i} = mul i32 %u, {2 * i + 3}\n{branch(i, '%u', store(f'%v{i}'))}" for i in range(n // 5))
    return kernel([*values, *total(n // 5)], f"%s{n // 5}")


@shape
def nested_branches(size: int) -> str:
    n = size // 10  # Each level keeps a mask, and a function may have only so many.
    inwards = (f"%c{i} = icmp ne i32 %t, {i}\nbr i1 %c{i}, label %a{i}, label %b{i}\na{i}:" for i in range(n))
    return kernel([*inwards, *(f"{store(i)}\nbr label %b{i}\nb{i}:" for i in reversed(range(n)))], "%t")


@shape
def early_exits(n: int) -> str:
    exits = (f"%c{i} = icmp ne i32 %t, {i}\nbr i1 %c{i}, label %a{i}, label %end\na{i}:\n{store(i)}" for i in range(n))
    phi = ", ".join(["[0, %entry]", *(f"[{i}, %a{i}]" for i in range(n))])
    return kernel([*exits, f"br label %end\nend:\n%r = phi i32 {phi}"], "%r")


@shape
def switch(n: int) -> str:
    cases = " ".join(f"i32 {3 * i}, label %a{i}" for i in range(n))
    phi = ", ".join(["[0, %entry]", *(f"[{i}, %a{i}]" for i in range(n))])
    arms = (f"a{i}:\n{store(i)}\nbr label %end" for i in range(n))
    return kernel([f"switch i32 %t, label %end [{cases}]", *arms, f"end:\n%r = phi i32 {phi}"], "%r")


def latch(i: int) -> str:
    return f"%w{i} = load volatile i32, ptr addrspace(1) %own\n%c{i} = icmp eq i32 %w{i}, 77\nbr i1 %c{i}, label %h{i}, label %e{i}\ne{i}:"


@shape
def loops(n: int) -> str:
    return kernel((f"br label %h{i}\nh{i}:\n{latch(i)}" for i in range(n)), "%t")


@shape
def nested_loops(n: int) -> str:
    return kernel([*(f"br label %h{i}\nh{i}:" for i in range(n // 10)), *map(latch, reversed(range(n // 10)))], "%t")


@shape
def variables(n: int) -> str:
    made = (f"%p{i} = alloca i32, addrspace(5)\nstore i32 {i}, ptr addrspace(5) %p{i}" for i in range(n))
    changed = (branch(i, "%t", f"store i32 %t, ptr addrspace(5) %p{i}") for i in range(n))
    read = (f"%v{i} = load i32, ptr addrspace(5) %p{i}" for i in range(n))
    return kernel([*made, *changed, *read, *total(n)], f"%s{n}")


@shape
def accesses(n: int) -> str:
    def copy(i: int) -> str:
        at = f"%p{i} = getelementptr i32, ptr addrspace(1) %own, i32 {64 * (i % 1000)}"
        return f"{at}\n%v{i} = load i32, ptr addrspace(1) %p{i}\n%w{i} = add i32 %v{i}, %t\nstore i32 %w{i}, ptr addrspace(1) %p{i}"

    return kernel(map(copy, range(n)), "%t")


@shape
def lds_variables(n: int) -> str:
    uses = (f"store i32 %u, ptr addrspace(3) @g{i}\n%v{i} = load volatile i32, ptr addrspace(3) @g{i}" for i in range(n))
    return kernel([*uses, *total(n)], f"%s{n}", (f"@g{i} = addrspace(3) global i32 poison" for i in range(n)))


@shape
def globals_and_types(n: int) -> str:
    rest = (f"%T{i} = type {{ i32, [{i % 7} x i8] }}\n@g{i} = addrspace(1) global %T{i} zeroinitializer" for i in range(n))
    uses = (f"%v{i} = load volatile i32, ptr addrspace(1) @g{i}\n{store(f'%v{i}')}" for i in range(n))
    return kernel(uses, "%t", rest)


def functions(n: int, attribute: str, are_nested: bool) -> str:
    def function(i: int) -> str:
        inner = f"call i32 @f{i - 1}(i32 %x)" if i and are_nested else "add i32 %x, 1"
        return f"define internal i32 @f{i}(i32 %x) {attribute} {{\n%y = {inner}\n%z = mul i32 %y, %x\nret i32 %z\n}}"

    called = [n - 1] if are_nested else range(n)
    return kernel((f"%v{i} = call i32 @f{i}(i32 %t)\n{store(f'%v{i}')}" for i in called), "%t", map(function, range(n)))


for title, word in {"calls": "noinline", "inlined_calls": ""}.items():
    SHAPES[title] = partial(functions, attribute=word, are_nested=False)
    SHAPES[f"nested_{title}"] = partial(functions, attribute=word, are_nested=True)


def seconds(gcnsim: Path, command: str, text: str) -> float:
    """The processor's time for the whole process, which other work on the machine disturbs least."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.ll").write_text(text)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([gcnsim, *command.split()], cwd=folder, check=False, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"`{command}` failed: {(done.stderr or done.stdout)[:500]}")
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    worst = 0.0
    for name in options.only:
        row = f"{name:22}"
        for title, command in COMMANDS.items():
            texts = SHAPES[name](options.size), SHAPES[name](10 * options.size)
            small, large = (min(seconds(options.gcnsim, command, text) for _ in range(3)) for text in texts)
            worst = max(worst, large / small)
            row += f"  {title} {large:7.2f} s {large / small:6.1f} times"
        print(row, flush=True)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
