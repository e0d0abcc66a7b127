#!/usr/bin/env python3
"""Give gcnsim truncated and corrupted inputs of each kind: corrupt.py --gcnsim PATH [--count N] [KIND...]

Every input is one of the project's own cases or examples with a few changes, to bytes or to whole tokens. Any of
gcnsim's four exit statuses passes. A panic, a signal, or running out of memory or time fails, and the input is kept
with its command. The same --seed gives the same inputs.
"""

import argparse
import math
import random
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import cases

ROOT = Path(__file__).resolve().parents[3]
MEMORY_KIB = 2 << 20
CPU_SECONDS = 20
MAX_WORK_ITEMS = 1 << 16
RUNNING = ["--max-steps", "5000", "--threads", "2"]
FOR_CODE = ["run", "run --engine timed", "check", "check", "disasm", "info"]
FOR_IR = ["run", "run --engine reference", "verify", "verify", "check", "lower"]
PROCESSORS = ["gfx600", "gfx700", "gfx803", "gfx900"]

EXTREMES = [0, 1, 2, 3, 7] + [2**bits + d for bits in (5, 6, 7, 8, 12, 16, 24, 28, 31, 32, 63, 64) for d in (-1, 0, 1)]
TYPES = ["i1", "i3", "i8", "i16", "i24", "i32", "i64", "i65", "i128", "i4096", "half", "bfloat", "float", "double"]
TYPES += ["ptr", "ptr addrspace(3)", "ptr addrspace(7)", "<3 x i8>", "<2 x half>", "<5 x i1>", "<300 x i32>", "{}"]
TYPES += ["[0 x i32]", "[3 x i16]", "{ i8, i64 }", "[1000000000 x i32]", "[1000000000 x {}]", "void"]
NUMBER = r"(?<![\w%.!#])(?<!addrspace\()(?:0x[0-9a-fA-F]+|\d+)\b"
TYPE = r"(?<![.%@])\b(?:i\d+|half|float|double)\b"
# A token may stand in for another that the same pattern matches.
ALIKE = [r"(?<=label )%[\w.]+", r"(?<=i32 )%[\w.]+", r"%[\w.]+(?=,|\n)", r"@[\w.]+", r"(?<=addrspace\()\d"]
ALIKE += [r"\b[sv]\d+", r"\b[sv]\[\d+:\d+\]", r"\b[a-z]+_\w+", r"(?<== )[a-z]+", r'"[^"\n]*"', r"\S+"]

SCRIPT = """break 0x10 if v0[1] == 1
continue
step 3
next 2
step-line 1
next-line 1
step-all 4
print /d s4 + v0[3] * 2
watch lds[4]
continue
who lds[4]
x /8 lds[0]
set v1[2] = 7
set s4 = 64
set pc = 8
wave 0.1
lane 5
reverse-step 2
goto 0.0 12
time 9
until 0x20
continue-to-barrier
continue-to-finding
finding 1
continue-to-conflict
info registers
view lds[16]
info memory
format float
delete 1
reverse-continue
dispatch 1
finish
restart
"""


@dataclass(frozen=True)
class Sample:
    """A sound input, and the ways to give it to gcnsim."""

    name: str
    contents: bytes
    commands: list[str]
    launch: list[str]  # the program, and the flags that describe its launch
    beside: dict[str, bytes] = field(default_factory=dict)

    def target(self) -> list[str]:
        return [f"{flag}={value}" for flag in ("--mcpu", "--mtriple") for value in cases.values(self.launch, flag)]

    def words(self, command: str) -> list[str]:
        if command in ("lower", "disasm", "info"):
            return [command, self.launch[0], *self.target()]
        return [*command.split(), *self.launch, *RUNNING]


def case_samples(suffix: str, commands: list[str]) -> Iterator[Sample]:
    """Each case with the launch of each of its plain `run` and `check` lines."""
    name = "input" + suffix
    for path in sorted((ROOT / "tests/conformance/cases").rglob("*" + suffix)):
        runs = [run for block in cases.parse(path) if 2 not in block.statuses() for run in cases.expand(block.run)]
        plain = {re.sub(r"^\w+ \{\}| --engine \w+", "", run) for run in runs if re.match(r"(run|check) [^&]*$", run)}
        contents = re.sub(rb"(?m)^;.*\n", b"", path.read_bytes())
        for flags in sorted(plain):
            if not re.search("--(max-steps|threads|strict|only|allow)", flags):
                yield Sample(name, contents, commands, [name, *shlex.split(flags)])


def example_samples() -> Iterator[Sample]:
    for path in sorted(ROOT.glob("examples/*/*.toml")):
        program = path.with_suffix(".ll")
        for processor in PROCESSORS:
            launch = [path.name, "--mcpu", processor]
            yield Sample(path.name, path.read_bytes(), FOR_IR, launch, {program.name: program.read_bytes()})


def ir_samples() -> Iterator[Sample]:
    yield from case_samples(".ll", FOR_IR)
    for launch in example_samples():
        [(name, contents)] = launch.beside.items()
        yield Sample(name, contents, FOR_IR, launch.launch, {launch.name: launch.contents})


def compiled_samples(gcnsim: str, emit: str, name: str) -> Iterator[Sample]:
    for sample in random.Random(0).sample(list(case_samples(".ll", FOR_IR)), 60):
        words = [gcnsim, "lower", "-", "--emit", emit, *sample.target(), "-o", "/dev/stdout"]
        made = subprocess.run(words, input=sample.contents, capture_output=True, check=True).stdout
        yield Sample(name, made, FOR_CODE, [name, *sample.launch[1:]])


def object_samples(gcnsim: str) -> Iterator[Sample]:
    yield from compiled_samples(gcnsim, "obj", "input.co")
    for path in sorted(ROOT.glob("object/tests/code_objects/data/*.o")):
        yield Sample("input.co", path.read_bytes(), FOR_CODE, ["input.co", "--arg", "u32[64]"])


def word_samples() -> Iterator[Sample]:
    """Short runs of one processor's instructions, of every format."""
    rows = [line.split(" | ") for line in (ROOT / "object/tests/assembly/data/formats.txt").read_text().splitlines()]
    for processor in sorted({row[0] for row in rows}):
        words = [bytes.fromhex(row[-1]) for row in rows if row[0] == processor]
        launch = ["input.bin", "--mcpu", processor, "--dynamic-lds", "512", "--set", "s[4:7]=u32[64]"]
        for start in range(len(words)):
            yield Sample("input.bin", b"".join(words[start : start + 4]), FOR_CODE, launch)


def array_samples() -> Iterator[Sample]:
    launch = ["k.ll", "--arg", "file:input.npy", "--print", "0", "--save", "0=out.npy", "--expect", "0=input.npy"]
    beside = {"k.ll": b"define amdgpu_kernel void @k(ptr addrspace(1) %array) { ret void }"}
    for descr, shape, size in [("<f4", "(4, 8)", 128), ("|u1", "(3,)", 3), ("<i8", "()", 8), ("<f2", "(2, 0, 2)", 0)]:
        header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117).encode() + b"\n"
        for version, length in [(b"\x01\x00", "<H"), (b"\x02\x00", "<I")]:
            contents = b"\x93NUMPY" + version + struct.pack(length, len(header)) + header + bytes(range(size))
            yield Sample("input.npy", contents, ["run", "run --json"], launch, beside)


def script_samples() -> Iterator[Sample]:
    lines = SCRIPT.encode().splitlines(keepends=True)
    for example in ("race", "conflict", "scan"):
        for start in range(len(lines)):
            script = b"".join((lines * 2)[start : start + 10])
            yield Sample("script", script, ["debug --script script"], [f"example:{example}"])


def change_bytes(data: bytes, dice: random.Random) -> bytes:
    at, length = dice.randrange(len(data)), dice.randint(1, 16)
    return dice.choice(
        [
            data[:at],
            data[:at] + data[at + length :],
            data[:at] + dice.randbytes(length) + data[at:],
            data[:at] + dice.randbytes(1) + data[at + 1 :],
        ]
    )


def change_field(data: bytes, dice: random.Random) -> bytes:
    """Flips a bit, or overwrites an aligned field with an extreme value."""
    size = min(dice.choice([1, 1, 2, 4, 8]), len(data))
    at = dice.randrange(len(data) // size) * size
    flipped = int.from_bytes(data[at : at + size], "little") ^ 1 << dice.randrange(8 * size)
    value = dice.choice([flipped, dice.choice(EXTREMES) % 256**size])
    return data[:at] + value.to_bytes(size, "little") + data[at + size :]


def change_token(data: bytes, dice: random.Random) -> bytes:
    """Swaps a token, in one place or in all, so that the text is likely still to parse."""
    text = data.decode("latin-1")
    present = [pattern for pattern in [NUMBER] * 6 + [TYPE] * 4 + ALIKE if re.search(pattern, text)]
    if not present:
        return data
    pattern = dice.choice(present)
    found = list(re.finditer(pattern, text))
    number = dice.choice(["", "", "", "-"]) + str(dice.choice(EXTREMES))
    old, new = dice.choice(found), {NUMBER: number, TYPE: dice.choice(TYPES)}.get(pattern, dice.choice(found)[0])
    if dice.random() < (0.8 if pattern == TYPE else 0.2):
        return re.sub(pattern, lambda token: new if token[0] == old[0] else token[0], text).encode("latin-1")
    return (text[: old.start()] + new + text[old.end() :]).encode("latin-1")


def change_line(data: bytes, dice: random.Random) -> bytes:
    """Drops, copies or moves a line."""
    lines = data.splitlines(keepends=True)
    at = dice.randrange(len(lines))
    line = lines.pop(at) if dice.random() < 0.7 else lines[at]
    if dice.random() < 0.7:
        lines.insert(max(0, at + dice.randint(-4, 4)), line)
    return b"".join(lines)


Change = Callable[[bytes, random.Random], bytes]
IN_TEXT: list[Change] = [change_bytes, change_line, *[change_token] * 5]
IN_BINARY: list[Change] = [change_bytes, *[change_field] * 7]
KINDS: dict[str, tuple[Callable[[str], list[Sample]], list[Change]]] = {
    "ir": (lambda _: [*ir_samples()], IN_TEXT),
    "assembly": (lambda gcnsim: [*case_samples(".s", FOR_CODE), *compiled_samples(gcnsim, "asm", "input.s")], IN_TEXT),
    "object": (lambda gcnsim: [*object_samples(gcnsim)], IN_BINARY),
    "words": (lambda _: [*word_samples()], IN_BINARY),
    "launch": (lambda _: [*example_samples()], IN_TEXT),
    "array": (lambda _: [*array_samples()], [change_bytes, change_field, change_token]),
    "script": (lambda _: [*script_samples()], IN_TEXT),
}


def asks_for_long_run(sample: Sample) -> bool:
    """Whether this is a launch file whose grid is legal and takes long, which is no hang."""
    try:
        grids = tomllib.loads(sample.contents.decode())["dispatch"] if sample.name.endswith(".toml") else []
        items = [math.prod(grid.get("global") or grid["groups"] + grid.get("local", [64])) for grid in grids]
        return any(count > MAX_WORK_ITEMS for count in items)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        return False


def corrupted(kind: str, samples: list[Sample], dice: random.Random) -> Sample:
    sample = dice.choice(samples)
    contents, rounds = sample.contents, dice.choice([1] * 6 + [2, 3])
    while contents and (rounds > 0 or contents == sample.contents):
        contents, rounds = dice.choice(KINDS[kind][1])(contents, dice), rounds - 1
    sample = replace(sample, contents=contents)
    return replace(sample, commands=["info"]) if asks_for_long_run(sample) else sample


def attempt(args: argparse.Namespace, kind: str, samples: list[Sample], index: int) -> str:
    """Gives gcnsim one input, and says how that ended."""
    dice = random.Random(f"{args.seed} {kind} {index}")
    sample = corrupted(kind, samples, dice)
    words = [args.gcnsim, *sample.words(dice.choice(sample.commands))]
    limited = ["sh", "-c", f'ulimit -c 0 && ulimit -v {MEMORY_KIB} && ulimit -t {CPU_SECONDS} && exec "$@"', "sh"]
    with tempfile.TemporaryDirectory() as work:
        for name, contents in {**sample.beside, sample.name: sample.contents}.items():
            Path(work, name).write_bytes(contents)
        try:
            done = subprocess.run(
                limited + words, cwd=work, input=b"", capture_output=True, timeout=30 * CPU_SECONDS, check=False
            )
            if 0 <= done.returncode <= 3 and b"panicked at" not in done.stderr:
                return f"exit {done.returncode}"
            cause = f"status {done.returncode}: {done.stderr.decode(errors='replace').strip()[:300]}"
        except subprocess.TimeoutExpired:
            cause = "it never ended"
        kept = shutil.copytree(work, args.keep / f"{kind}-{args.seed}-{index}", dirs_exist_ok=True)
    print(f"FAIL {cause}\n  cd {shlex.quote(str(kept))} && {shlex.join(words)}", flush=True)
    return "failed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", required=True, type=lambda name: str(Path(shutil.which(name) or name).absolute()))
    parser.add_argument("--count", type=int, default=1000, help="inputs of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, default=ROOT / "target/corrupt", help="where failing inputs go")
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"any of {', '.join(KINDS)}; by default all")
    args = parser.parse_args()
    if unknown := set(args.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(unknown)}")
    passed = True
    with ThreadPoolExecutor(args.jobs) as pool:
        for kind in args.kinds or KINDS:
            ends = Counter(pool.map(partial(attempt, args, kind, KINDS[kind][0](args.gcnsim)), range(args.count)))
            print(f"{kind}: " + ", ".join(f"{count} {end}" for end, count in sorted(ends.items())), flush=True)
            # If nothing gets through, the samples or their commands are at fault, and nothing was tested.
            passed &= not ends["failed"] and ends["exit 0"] > 0
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
