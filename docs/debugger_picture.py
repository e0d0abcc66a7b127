#!/usr/bin/env python3
"""Make docs/debugger.svg: run the debugger in tmux, type some keys, and draw what its screen shows.

The options are for other pictures, such as docs/variables.svg.
"""

import argparse
import html
import re
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8, 16, 10
BACKGROUND, FOREGROUND = "#1b1e24", "#d4d8e0"
COLOURS = ["#1b1e24", "#f07178", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#d4d8e0"]
PATIENCE_SECONDS = 60
UNPADDED_TRANSPOSE = (
    "examples/transpose/transpose.cl -DPAD=0 --global 64,16 --arg u32[4096] --arg u32[4096]=iota --arg u32:64 --arg u32:64"
)


@dataclass(frozen=True)
class Look:
    colour: str = FOREGROUND
    bold: bool = False
    dim: bool = False
    reverse: bool = False

    def after(self, parameters: str) -> "Look":
        """The look that an SGR sequence leaves."""
        look = self
        for code in map(int, re.sub(r"38;5;(\d)\b", r"3\1", parameters or "0").split(";")):
            if code == 0:
                look = Look()
            elif code in (1, 2, 22):
                look = replace(look, bold=code == 1 or (code == 2 and look.bold), dim=code == 2 or (code == 1 and look.dim))
            elif code in (7, 27):
                look = replace(look, reverse=code == 7)
            elif 30 <= code <= 39:
                look = replace(look, colour=COLOURS[code - 30] if code < 38 else FOREGROUND)
        return look


def capture(command: list[str], keys: list[str], columns: int, rows: int) -> str:
    """The screen with its escape sequences, once it has come to rest after the keys."""
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*arguments: str) -> str:
            line = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *arguments]
            return subprocess.run(line, check=True, capture_output=True, text=True).stdout

        def settled() -> str:
            deadline, last = time.monotonic() + PATIENCE_SECONDS, ""
            while time.monotonic() < deadline:
                time.sleep(0.5)
                screen = tmux("capture-pane", "-p", "-e", "-N")
                if screen == last and " quit" in screen:
                    return screen
                last = screen
            raise SystemExit(f"the screen did not come to rest:\n{last}")

        tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), shlex.join(["env", "-u", "NO_COLOR", *command]))
        try:
            settled()
            tmux("send-keys", *keys)
            return settled()
        finally:
            tmux("kill-server")


def draw(text: str, column: int, row: int, look: Look) -> str:
    left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
    box = f'<rect x="{left}" y="{top}" width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{look.colour}"/>'
    # Each run has its own place and length, so that columns line up in any font.
    shown, start = text.strip(), left + (len(text) - len(text.lstrip())) * CELL_WIDTH
    place = f'x="{start}" y="{top + 12}" textLength="{len(shown) * CELL_WIDTH}"'
    letters = html.escape(shown).replace(" ", "\N{NO-BREAK SPACE}")
    style = f'fill="{BACKGROUND if look.reverse else look.colour}"'
    style += ' font-weight="bold"' * look.bold + ' opacity=".55"' * look.dim
    return box * look.reverse + f"<text {place} {style}>{letters}</text>" * bool(shown)


def svg(screen: str, columns: int, rows: int) -> str:
    width, height = columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    font = 'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="13.3"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}>',
        f'<rect width="{width}" height="{height}" rx="6" fill="{BACKGROUND}"/>',
    ]
    look = Look()
    for row, line in enumerate(screen.splitlines()):
        column, drawn = 0, ""
        for index, piece in enumerate(re.split(r"\x1b\[([0-9;]*)m", line)):
            if index % 2:
                look = look.after(piece)
            elif piece:
                drawn += draw(piece, column, row, look)
                column += len(piece)
        parts.append(drawn)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gcnsim", default="target/release/gcnsim")
    parser.add_argument("--launch", default=UNPADDED_TRANSPOSE, help="what follows `gcnsim debug`")
    parser.add_argument("--keys", default="x S s", help="as tmux names them")
    parser.add_argument("--size", type=int, nargs=2, default=[150, 36], metavar=("COLUMNS", "ROWS"))
    parser.add_argument("-o", "--output", type=Path, default=Path(__file__).with_name("debugger.svg"))
    options = parser.parse_args()
    screen = capture([options.gcnsim, "debug", *shlex.split(options.launch)], options.keys.split(), *options.size)
    options.output.write_text(svg(screen, *options.size), encoding="utf-8")


if __name__ == "__main__":
    main()
