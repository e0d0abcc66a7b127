#!/usr/bin/env python3
"""Shows that `gcnsim fuzz` can fail: plants the bugs of planted_bugs.toml, one at a time, and expects each caught.

The product is never touched. A copy of the tree is built once, with each bug behind an environment variable.
It is a debug build that starts from the project's own and is kept, so a later run compiles only what has changed.
The campaigns run side by side, one on each core.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SWITCH = """
#[doc(hidden)]
pub fn planted(bug: &str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::env::var("PLANTED_BUG").unwrap_or_default());
    *CHOSEN == bug
}
"""


@dataclass(frozen=True)
class Bug:
    """`code` occurs once in `file`, and the expression between its « and » is what `wrong` replaces.

    The failure's signature must have all the words of `caught_as`.
    """

    name: str
    file: str
    code: str
    wrong: str
    caught_as: str = ""

    def plant(self, text: str) -> str:
        before, right, after = self.code.replace("»", "«").split("«")
        if (count := text.count(before + right + after)) != 1:
            sys.exit(f"{self.name}: its code occurs {count} times in {self.file}; mend planted_bugs.toml")
        switch = f'(if gcnsim_isa::planted("{self.name}") {{ {self.wrong} }} else {{ {right} }})'
        return text.replace(before + right + after, before + switch + after)


def patched_tree(bugs: list[Bug]) -> dict[str, bytes]:
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listed, cwd=ROOT, text=True).split("\0")
    files = {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()}
    files["isa/src/lib.rs"] += SWITCH.encode()
    for bug in bugs:
        files[bug.file] = bug.plant(files[bug.file].decode()).encode()
    return files


def write_tree(files: dict[str, bytes], tree: Path) -> None:
    for path in list(tree.rglob("*.rs")):
        if path.relative_to(tree).as_posix() not in files:
            path.unlink()
    for name, contents in files.items():
        path = tree / name
        # An unchanged file keeps its time, so that Cargo rebuilds only what it must.
        if not path.exists() or path.read_bytes() != contents:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)


def build(files: dict[str, bytes], folder: Path) -> Path:
    tree = folder / "planted-tree"
    target = folder / "target"
    # A copy, as Cargo would take the two trees for one, and leave the bugs in the project's own binary.
    if (ROOT / "target/debug").is_dir() and not target.exists():
        shutil.copytree(ROOT / "target/debug", target / "debug", ignore=shutil.ignore_patterns("incremental"))
    write_tree(files, tree)
    command = ["cargo", "build", "--quiet", "--locked", "--bin", "gcnsim", "--target-dir", str(target)]
    built = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)
    if built.returncode != 0:
        sys.exit(built.stderr)
    return target / "debug/gcnsim"


def campaign(gcnsim: Path, bug: str, seed: int, cases: int, threads: int = 1) -> dict[str, Any]:
    flags = [f"--seed={seed}", f"--cases={cases}", f"--threads={threads}", "--fail-fast", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PLANTED_BUG": bug}
        ran = subprocess.run(
            [str(gcnsim), "fuzz", *flags], cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
    if ran.returncode not in (0, 1):
        sys.exit(f"{bug}: {ran.stderr}")
    report: dict[str, Any] = json.loads(ran.stdout)
    return report


def is_caught(bug: Bug, report: dict[str, Any]) -> bool:
    """Prints the bug's line."""
    if not report["groups"]:
        print(f"{bug.name:36} MISSED", flush=True)
        return False
    group = min(report["groups"], key=lambda group: group["instructions"])
    if not set(bug.caught_as.split()) <= set(group["signature"].split()):
        print(f"{bug.name:36} CAUGHT AS {group['signature']}, and not as {bug.caught_as}", flush=True)
        return False
    size = f"{group['instructions']:3} instructions"
    print(f"{bug.name:36} case {report['cases']:4}  {size}  {group['odd_one_out']} {group['kind']}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the bugs to try; default: all")
    parser.add_argument("--cases", type=int, default=2000, help="within which each must be caught")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, default=ROOT / "target/planted", help="where the copy is built")
    parser.add_argument("--check", action="store_true", help="only check that the bugs still fit the code")
    options = parser.parse_args()

    table = tomllib.loads((ROOT / "scripts/planted_bugs.toml").read_text(encoding="utf-8"))
    bugs = [Bug(name, **fields) for name, fields in table.items()]
    if unknown := set(options.names) - table.keys():
        parser.error(f"no such bug: {', '.join(sorted(unknown))}")
    files = patched_tree(bugs)
    if options.check:
        return 0
    gcnsim = build(files, options.folder.resolve())
    chosen = [bug for bug in bugs if bug.name in options.names or not options.names]
    cores = os.cpu_count() or 1
    caught = 0
    cases_needed = 0
    with ThreadPoolExecutor(cores) as pool:
        reports = pool.map(lambda bug: campaign(gcnsim, bug.name, options.seed, options.cases), chosen)
        for bug, report in zip(chosen, reports, strict=True):
            if is_caught(bug, report):
                caught += 1
                cases_needed = max(cases_needed, report["cases"])
    if groups := campaign(gcnsim, "", options.seed, cases_needed, cores)["groups"]:
        sys.exit(f"the campaign fails with no bug planted, so this proves nothing: {groups[0]['signature']}")
    print(f"{caught} of {len(chosen)} caught within {options.cases} cases")
    return int(caught < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
