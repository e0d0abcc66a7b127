#!/usr/bin/env python3
"""Hold the layouts of matrix instructions to AMD's matrix calculator.

For each instruction that the calculator knows, small integers go where it says that the elements lie, under random
broadcasts, and the result must be their product. It needs a checkout of ROCm/amd_matrix_instruction_calculator, and
its `tabulate`.
"""

import argparse
import csv
import json
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

CHIPS = {"cdna1": "gfx908", "cdna2": "gfx90a", "cdna3": "gfx942"}
FIRST = {"A": 0, "B": 8, "k": 16}
CELL = re.compile(r"v\[?(?:\d+:)?(\d+)\]?\{(\d+)\}(?:\.\[\d+:(\d+)\])?")
# A register, a lane and a bit.
Seat = tuple[int, int, int]


def bits_of(kind: str, value: int) -> int:
    single = int.from_bytes(struct.pack("<f", value), "little")
    if kind in ("fp8", "bf8"):
        fraction, bias = (3, 8) if kind == "fp8" else (2, 16)
        size = (single >> 23 - fraction) % (256 << fraction) - (127 - bias << fraction)
        return 0 if value == 0 else size | 128 * (value < 0)
    packed = {"f16": "<e", "f64": "<d", "i8": "<b", "i32": "<i"}.get(kind, "<f")
    return single >> 16 if kind == "bf16" else int.from_bytes(struct.pack(packed, value), "little")


def seats(calculate: list[str], matrix: str) -> list[list[list[Seat]]]:
    """By block, row and column."""
    text = subprocess.check_output([*calculate, f"-{matrix}", "-R", "--csv"], text=True)
    blocks: dict[int, list[list[Seat]]] = {}
    rows: list[list[Seat]] = []
    title = "0"
    for cells in csv.reader(text.splitlines()[2:]):
        if cells[0].startswith("Block"):
            title = ",".join(cells)
        elif not cells[0].isdigit():
            rows = []
            blocks |= {int(number): rows for number in re.findall(r"\d+", title)}
        else:
            found = [match for cell in cells[1:] if (match := CELL.search(cell))]
            rows.append([(int(match[1]), int(match[2]), int(match[3] or 0)) for match in found])
    return [blocks[number] for number in sorted(blocks)]


def check(gcnsim: str, calculator: list[str], chip: str, name: str, rng: random.Random) -> bool:
    calculate = [*calculator, "-a", chip, "-i", name]
    facts = subprocess.check_output([*calculate, "-d"], text=True)
    sizes = {matrix: int(count) for matrix, count in re.findall(r"GPRs required for (\w): (\d+)", facts)}
    result, *kinds = re.findall(r"xf32|bf16|[bf][fp]8|[if]\d+", name.split("_", 2)[2])
    is_sparse = "smfmac" in name
    blocks = int(re.findall(r"blocks: (\d+)", facts)[0])
    cbsz = 0 if result == "f64" else rng.randrange(blocks.bit_length())
    a_fields = {"cbsz": cbsz, "abid": rng.randrange((4 if "16" in kinds[0] else 2) if is_sparse else 1 << cbsz)}
    b_fields = {"blgp": rng.randrange(8)} if "BLGP bits supported: True" in facts and result != "f64" else {}

    def layout(matrix: str, fields: dict[str, int]) -> list[list[list[Seat]]]:
        return seats(calculate + [f"--{field}={value}" for field, value in fields.items() if value], matrix)

    registers = [[0] * 64 for _ in range(17)]
    values: dict[tuple[str, Seat], int] = {}

    def put(matrix: str, seat: Seat, bits: int) -> None:
        for dword in range(2 if bits >> 32 else 1):
            registers[FIRST[matrix] + seat[0] + dword][seat[1]] |= (bits << seat[2] >> 32 * dword) % 2**32

    def value(matrix: str, seat: Seat) -> int:
        if (matrix, seat) not in values:
            values[matrix, seat] = rng.randint(-7, 7)
            put(matrix, seat, bits_of(kinds[0 if matrix == "A" else -1], values[matrix, seat]))
        return values[matrix, seat]

    b = [[[value("B", seat) for seat in row] for row in block] for block in layout("B", b_fields)]
    if is_sparse:
        a = [[[0] * len(b[0]) for _ in b[0][0]]]
        for row, stored, indices in zip(a[0], layout("A", {})[0], layout("k", a_fields)[0], strict=True):
            for first in range(0, len(row), 4):
                low, high = sorted(rng.sample(range(4), 2))
                register, lane, bit = stored[first]
                put("k", indices[first], low | high << 2)
                row[first + low] = value("A", (register, lane, bit))
                row[first + high] = value("A", (register, lane, bit + (16 if "16" in kinds[0] else 8)))
    else:
        a = [[[value("A", seat) for seat in row] for row in block] for block in layout("A", a_fields)]

    def run(file: str, first: int, count: int) -> str:
        return f"{file}[{first}:{first + count - 1}]"

    d = run("a", 0, sizes["D"])
    code = ["v_lshlrev_b32 v17, 2, v0"]
    code += [f"global_load_dword v{row}, v17, s[0:1] offset:{256 * row - 2048}" for row in range(17)]
    fields = " ".join(f"{field}:{number}" for field, number in (a_fields | b_fields).items() if number)
    code += [f"{name} {d}, {run('v', 0, sizes['A'])}, {run('v', 8, sizes['B'])}, {'v16' if is_sparse else d} {fields}"]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "k.s").write_text("\n".join(["s_add_u32 s0, s0, 2048", *code]))
        Path(work, "in.bin").write_bytes(b"".join(struct.pack("<64I", *row) for row in registers))
        launch = ["--mcpu", CHIPS[chip], "--set", "v0=lane", "--set", "s[0:1]=file:in.bin", "--dump", d, "--json"]
        dumped = json.loads(subprocess.check_output([gcnsim, "run", "k.s", *launch], cwd=work))["registers"]
    for left, right, block in zip(a, b, layout("D", {}), strict=True):
        for row, cells in zip(left, block, strict=True):
            for column, (register, lane, _) in enumerate(cells):
                got = sum(dumped[f"a{register + at}"][lane] << 32 * at for at in range(2 if result == "f64" else 1))
                if got != bits_of(result, sum(x * line[column] for x, line in zip(row, right, strict=True))):
                    print(f"FAIL {CHIPS[chip]} {code[-1]}: a{register} of lane {lane}")
                    return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", required=True, type=Path)
    parser.add_argument("--calculator", required=True, help="the path of matrix_calculator.py")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    calculator = [sys.executable, options.calculator]
    rng = random.Random(options.seed)
    results = []
    for chip in CHIPS:
        names = re.findall(r"v_\w+", subprocess.check_output([*calculator, "-a", chip, "-L"], text=True))
        results += [check(str(options.gcnsim.resolve()), calculator, chip, name, rng) for name in names]
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
