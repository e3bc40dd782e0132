"""Starting this same installation of Samesku as a child process."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

PACKAGE_ROOT = Path(__file__).parents[1]


def start_samesku(
    *arguments: str, env: Mapping[str, str] | None = None, **options: Any
) -> "subprocess.Popen[Any]":
    """`env` adds to this process's environment, and `options` go to `Popen`.

    `-P` keeps the working directory off the import path, where a user's own folder named `app`
    or `models` would shadow ours.
    """
    environment = {**os.environ, **(env or {})}
    search_path = filter(None, [str(PACKAGE_ROOT), environment.get("PYTHONPATH")])
    environment["PYTHONPATH"] = os.pathsep.join(search_path)
    command = [sys.executable, "-P", "-m", "app.cli", *arguments]
    return subprocess.Popen(command, env=environment, **options)
