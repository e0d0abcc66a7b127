"""The examples of the manual's page, as one script. An `output` block is what the example before it prints."""

import doctest
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
BLOCKS = re.findall(r"^```(python|output)\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)


def test_the_examples_print_what_the_page_says(tmp_path):
    script, expected = ("".join(text for kind, text in BLOCKS if kind == wanted) for wanted in ("python", "output"))
    (tmp_path / "example.py").write_text(script)
    printed = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert expected and doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), printed
