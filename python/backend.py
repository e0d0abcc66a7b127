"""maturin's build backend, with one step more: maturin builds only the module, and the wheel has the command too."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (  # noqa: F401
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

SCRIPTS = Path(__file__).parent / "wheel" / "scripts"


def build_wheel(folder: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None) -> str:
    """`GCNSIM_PROFILE` chooses cargo's profile."""
    profile = ["--profile", os.environ.get("GCNSIM_PROFILE", "release")]
    both = ["-p", "gcnsim", "-p", "gcnsim-python", "--features", "gcnsim-python/beside-command"]
    build = ["cargo", "build", "--locked", "--message-format", "json-render-diagnostics", "--bin", "gcnsim", *both, *profile]
    messages = map(json.loads, subprocess.check_output(build, text=True).splitlines())
    command = next(message["executable"] for message in messages if message.get("executable"))
    shutil.copy(command, SCRIPTS)
    try:
        settings = {"maturin.build-args": profile, **(config_settings or {})}
        return str(maturin.build_wheel(folder, settings, metadata_directory))
    finally:
        (SCRIPTS / "gcnsim").unlink()
