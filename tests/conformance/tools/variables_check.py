"""Hold the debugger's source variables to the reference, on the benchmark kernels.

    variables_check.py --gcnsim target/release/gcnsim

The reference runs the unoptimised IR with a note after each store to a scalar variable and at each new line, in one
work-item. The debugger then steps by lines through the code of both compilers. At -O0, what it shows at a line must be a
state that the work-item has at that line, and the states must come in order. At -O2, where lines are interleaved, each
value must be one that the variable takes. Exit status: 0 all passed, 1 a value is wrong or too few were compared.
"""

import argparse
import json
import math
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opencl import compile_file

BENCHES = Path(__file__).parents[3] / "benches"
LANE = 6
STOPS = 150
NOTES = 8000
SCALARS = {"i8": "b", "i16": "h", "i32": "i", "i64": "q", "float": "f", "double": "d"}
NOTE = f"""
@note.to = internal addrspace(1) global ptr addrspace(1) null
@note.count = internal addrspace(1) global i32 0
define void @note(i64 %what, i64 %bits) {{
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %row = shl i32 %y, 16
  %item = or i32 %x, %row
  %chosen = icmp eq i32 %item, {LANE}
  br i1 %chosen, label %count, label %end
count:
  %old = atomicrmw add ptr addrspace(1) @note.count, i32 1 monotonic
  %early = icmp ult i32 %old, {NOTES}
  br i1 %early, label %print, label %end
print:
  %to = load ptr addrspace(1), ptr addrspace(1) @note.to
  %first = getelementptr [2 x i64], ptr addrspace(1) %to, i32 %old, i32 0
  %second = getelementptr [2 x i64], ptr addrspace(1) %to, i32 %old, i32 1
  store i64 %what, ptr addrspace(1) %first
  store i64 %bits, ptr addrspace(1) %second
  br label %end
end:
  ret void
}}
"""
LINE = -1
ENTRY = -2


@dataclass(frozen=True)
class Variable:
    name: str
    line: int
    function: int  # its first line
    kind: str  # a format of `struct`


State = tuple[int, dict[Variable, float]]


def instrument(ir: str) -> tuple[str, dict[int, Variable]]:
    nodes = dict(re.findall(r"^!(\d+) = (.*)$", ir, re.MULTILINE))
    variables: dict[int, Variable] = {}

    def field(node: str, name: str) -> str:
        found = re.search(rf'\b{name}: "?!?(\w+)', nodes[node])
        return found[1] if found else "0"

    def function(match: re.Match[str]) -> str:
        slots = dict(re.findall(r"#dbg_declare\(ptr addrspace\(5\) (%[\w.]+), !(\d+)", match[0]))
        kinds = dict(re.findall(r"(%[\w.]+) = alloca (\w+),", match[0]))
        start = int(field(re.findall(r"!dbg !(\d+)", match[0])[0], "line"))
        lines = []
        last = None
        for index, text in enumerate(match[0].split("\n")):
            place = re.search(r", !dbg !(\d+)", text)
            last = last if text.startswith("  ") else None
            if place and " phi " not in text and text.startswith("  ") and text[2] not in " ]" and field(place[1], "line") != last:
                last = field(place[1], "line")
                lines.append(f"  call void @note(i64 {LINE}, i64 {last})")
            lines.append(text)
            if index == 0:
                lines.append(f"  call void @note(i64 {ENTRY}, i64 {start})")
            elif last and "call " in text:
                lines.append(f"  call void @note(i64 {LINE}, i64 {last})")
            store = re.match(r"  store (\w+) (?:\S+), ptr addrspace\(5\) (%[\w.]+),", text)
            if store and store[2] in slots and kinds[store[2]] == store[1] and store[1] in SCALARS:
                node = slots[store[2]]
                kind = SCALARS[store[1]]
                variables[int(node)] = Variable(field(node, "name"), int(field(node, "line")), start, kind)
                bits = f"i{8 * struct.calcsize(kind)}"
                lines.append(f"  %note{index} = load {bits}, ptr addrspace(5) {store[2]}")
                lines.append(f"  %wide{index} = {'bitcast' if bits == 'i64' else 'zext'} {bits} %note{index} to i64")
                lines.append(f"  call void @note(i64 {node}, i64 %wide{index})")
        return "\n".join(lines)

    noted = re.sub(r"^define [^\n]* !dbg .*?^}", function, ir, flags=re.MULTILINE | re.DOTALL)
    keep = "  store ptr addrspace(1) %notes, ptr addrspace(1) @note.to\n"
    header = r"^(define [^\n]*amdgpu_kernel [^\n]*)(\) #[^\n]*\n)"
    noted = re.sub(header, rf"\1, ptr addrspace(1) %notes\2{keep}", noted, flags=re.MULTILINE)
    ids = [f"@llvm.amdgcn.workitem.id.{axis}()" for axis in "xy"]
    return noted + NOTE + "".join(f"declare i32 {name}\n" for name in ids if name not in ir), variables


def reference_states(gcnsim: str, source: Path, launch: list[str]) -> list[State]:
    ir, variables = instrument(compile_file(source, "gfx900", ["-O0", "-g"]).ir.read_text())
    with tempfile.NamedTemporaryFile("w", suffix=".ll") as file:
        file.write(ir)
        file.flush()
        last = str(sum(word.startswith("--arg") for word in launch))
        command = [gcnsim, "run", file.name, "--engine", "reference", *launch, f"--arg=i64[{2 * NOTES}]", "--print", last]
        notes = json.loads(subprocess.check_output([*command, "--json"]))["buffers"][last]
    states: list[State] = [(0, {})]
    for what, bits in zip(notes[::2], notes[1::2]):
        line, values = states[-1]
        if what == LINE:
            states.append((bits, values))
        elif what == ENTRY:
            states.append((bits, {variable: value for variable, value in values.items() if variable.function != bits}))
        elif what:
            value = struct.unpack_from(variables[what].kind, struct.pack("q", bits))[0]
            states.append((line, values | {variables[what]: value}))
    return states


def stops(gcnsim: str, source: Path, flags: list[str]) -> list[tuple[int, dict[str, str]]]:
    """Those at which the lane is on, each with its line and the innermost variable of each name."""
    script = f"lane {LANE}\n" + "step-line\nprint exec\ninfo locals\ninfo args\n" * STOPS
    command = [gcnsim, "debug", str(source), "--script", "-", *flags]
    shown = subprocess.run(command, input=script, check=False, capture_output=True, text=True)
    pattern = rf"\({re.escape(source.name)}:(\d+)\)[^\n]*\nexec = (\w+)\n((?:\w+ = .*\n|no \w+\n)*)"
    found = [stop for stop in re.findall(pattern, shown.stdout) if int(stop[1], 16) >> LANE & 1]
    return [(int(line), dict(reversed(re.findall(r"(\w+) = (.*)", values)))) for line, _, values in found]


def equal(variable: Variable, text: str, value: float) -> bool:
    if variable.kind in "fd":
        # The machine may fuse, and its functions are approximate.
        return math.isclose(float(text), value, rel_tol=1e-3, abs_tol=1e-4)
    number = {"true": 1, "false": 0}.get(text) if text.isalpha() else int(text)
    return number is not None and (number - int(value)) % (1 << 8 * struct.calcsize(variable.kind)) == 0


def agrees(state: State, line: int, texts: dict[Variable, str]) -> bool:
    pairs = [(variable, text, state[1][variable]) for variable, text in texts.items() if variable in state[1]]
    return state[0] == line and all(not text.startswith("<") and equal(it, text, value) for it, text, value in pairs)


def compare(states: list[State], shown: list[tuple[int, dict[str, str]]], in_order: bool, label: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    known = sorted({variable for _, values in states for variable in values}, key=lambda variable: variable.line)
    position = 0
    for line, texts in shown:
        meant = {variable.name: variable for variable in known if variable.line <= line}
        scalars = {meant[name]: text for name, text in texts.items() if name in meant}
        there = {variable: text for variable, text in scalars.items() if not text.startswith("<")}
        # In a prologue, none has its place yet.
        if in_order and there:
            later = range(position, len(states))
            found = next((index for index in later if agrees(states[index], line, scalars)), None)
            position = found or position
            scalars = there = {variable: text for variable, text in scalars.items() if variable in states[position][1]}
            wrong = {} if found else scalars
        else:
            wrong = {it: text for it, text in there.items() if not any(equal(it, text, state[it]) for _, state in states if it in state)}
        if wrong:
            print(f"FAIL {label}:{line}: {', '.join(f'{variable.name} = {text}' for variable, text in wrong.items())}")
        counts.update(asked=len(scalars), shown=len(there), wrong=len(wrong))
    return counts


def check(gcnsim: str, folder: Path, entry: dict[str, Any]) -> dict[str, Counter[str]]:
    source = folder / entry["file"]
    local = entry["local"]
    launch = ["--kernel", entry["kernel"], "--global", local, "--local", local, *(f"--arg={spec}" for spec in entry["small"]["args"])]
    states = reference_states(gcnsim, source, launch)
    builds = [f"--compiler {compiler} {level}" for level in ("-O0", "-O2") for compiler in ("gcnsim", "llvm")]
    return {
        build: compare(states, stops(gcnsim, source, launch + build.split()), "-O0" in build, f"{build} {source.name}")
        for build in builds
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", required=True)
    gcnsim = parser.parse_args().gcnsim
    folders = [BENCHES / "kernels", BENCHES / "wide-kernels"]
    entries = [(folder, entry) for folder in folders for entry in json.loads((folder / "launches.json").read_text()).values()]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda pair: check(gcnsim, *pair), entries))
    passed = True
    for build in results[0]:
        total = sum((result[build] for result in results), Counter[str]())
        print(f"{build}: {total['shown']} of {total['asked']} values are there, {total['wrong']} wrong, in {len(results)} kernels")
        passed &= total["wrong"] == 0 and total["shown"] >= total["asked"] * (0.99 if "-O0" in build else 0.3)
        # LLVM's optimised saxpy has no location for any variable.
        needed = "asked" if build == "--compiler llvm -O2" else "shown"
        passed &= all(result[build][needed] > 0 for result in results)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
