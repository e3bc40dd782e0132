"""Run by a serving install's own Python: it is light, and it matches with what it shipped.

It must also work beside a user's own `app` and `models`, and leave those working. The argument says
how the matcher must be running: `compiled` or `plain`.
"""

import json
import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from platform import python_version
from tempfile import TemporaryDirectory
from typing import Any

from app.api.factory import create_app
from app.console.serving import FOLDER
from models import compiled

CHECKOUT = Path(__file__).parents[1]
NAMES = ("app", "models", "training", "migrations")
OWN_IMPORTS = "".join(f"import {name}.own; assert {name}.own.IS_THE_USERS\n" for name in NAMES)
RESULTS = """
assert [row["match_id"] for row in links] == [1, None]
assert len(clusters) == 3 and len({row["cluster"] for row in clusters}) == 2
"""


def matches(left: str, right: str, **options: Any) -> bool:
    command = [Path(sys.executable).with_name("samesku"), "match", left, right]
    return bool(json.loads(subprocess.check_output(command, **options))["match"])


def run_python(program: str, **options: Any) -> None:
    subprocess.run([sys.executable, "-c", program], check=True, **options)


def readme_lines() -> str:
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text("utf-8"), re.S)[0]


@contextmanager
def users_project(place: str, *, has_init: bool) -> Iterator[dict[str, Any]]:
    """Yield the options that run a process with a user's four packages, which are in `place`."""
    editable = Path(sysconfig.get_path("purelib"), "users_project.pth")
    with TemporaryDirectory() as work, TemporaryDirectory() as elsewhere:
        source = Path(work if place == "working directory" else elsewhere)
        for name in NAMES:
            (source / name).mkdir()
            for file in ["own.py", *["__init__.py"] * has_init]:
                (source / name / file).write_text("IS_THE_USERS = True")
        if place == "editable install":
            editable.write_text(f"{source}\n")
        path = {"PYTHONPATH": str(source)} if place == "PYTHONPATH" else {}
        try:
            yield {"cwd": work, "env": os.environ | path}
        finally:
            editable.unlink(missing_ok=True)


heavy = [name for name in ("pytensor", "jax", "numba", "lightgbm") if find_spec(name)]
assert not heavy, f"The serving install holds {heavy}."
assert sys.argv[1] == ("compiled" if compiled.in_use() else "plain")
assert "/v1/match" in create_app().openapi()["paths"]
assert all((FOLDER / name).is_file() for name in ("index.html", "lib/api.js", "styles/theme.css"))
assert not matches("iPhone 5 Black", "iPhone 5 White")

for place in ("working directory", "PYTHONPATH", "editable install"):
    for has_init in (True, False):
        with users_project(place, has_init=has_init) as options:
            run_python(OWN_IMPORTS + readme_lines() + RESULTS, **options)
            assert matches("iPhone 5 Black", "iPhone Five Blk", **options)

# The documented modules are still found, beside folders that are no packages too.
DOCUMENTED = """
from importlib.util import find_spec
assert find_spec("app.spark.engine") and find_spec("training.autoencoder.layer")
import app.spark.session, models.product
"""
run_python(DOCUMENTED)
with users_project("working directory", has_init=False) as options:
    run_python(DOCUMENTED, **options)
print(f"Python {python_version()}: it is light, matches, and keeps out of a user's own packages.")
