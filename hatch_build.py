"""Compiles the matcher's hot modules with mypyc, for `models/compiled.py` to import.

Where that fails, as it does without a C compiler, the install goes on as plain Python. A wheel
also gets `samesku/_fallback.py` as a module of its own, which Python loads when it starts.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
HOT_MODULES = {
    "names": "barcodes knowledge lexicon measures parsed parser quantities segmentation text "
    "tokeniser tokens",
    "matching": "aligner alignment conflicts decision identity",
    "equivalence": "comparison features sides vocabulary",
    "retrieval": "terms",
    "context": "words",
}

_LOADER = run_path(str(ROOT / "models/compiled.py"))
PACKAGE = _LOADER["PACKAGE"]
_IMPORT = re.compile(r"^from (models[\w.]+) import", re.MULTILINE)
# Libraries go untyped, so that the result is the same whichever are installed.
_SETUP = f"""
import sys
from mypyc.build import mypycify
from setuptools import setup

options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
group = "{PACKAGE}.matcher"
modules = mypycify(options + sys.argv[1:], opt_level="2", debug_level="0", group_name=group)
setup(ext_modules=modules, packages=[], script_args=["-q", "build_ext", "--build-lib", "built"])
"""


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        if version != "editable":
            build_data["force_include"] |= fallback_files(Path(self._scratch.name))
        try:
            package = compile_in(Path(self._scratch.name))
        except subprocess.CalledProcessError:
            self.app.display_warning("Compiling failed, so the matcher will run as plain Python.")
            return
        included = "force_include_editable" if version == "editable" else "force_include"
        build_data[included][str(package)] = PACKAGE
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def fallback_files(scratch: Path) -> dict[str, str]:
    """The finder and the `.pth` that adds it. Those run in order of name, and it must come last."""
    starter = scratch / "zz_samesku.pth"
    starter.write_text("import _samesku_fallback; _samesku_fallback.install()\n")
    return {str(starter): starter.name, str(ROOT / "samesku/_fallback.py"): "_samesku_fallback.py"}


def compile_in(scratch: Path) -> Path:
    """The package, built from a copy so that nothing is written into the checkout."""
    shutil.copytree(ROOT / "models", scratch / "models", ignore=shutil.ignore_patterns("*.samesku"))
    hot = [
        Path("models", folder, f"{name}.py")
        for folder, names in HOT_MODULES.items()
        for name in names.split()
    ]
    # Fused multiplication would round otherwise than Python does.
    flags = {"CFLAGS": f"{os.environ.get('CFLAGS', '')} -ffp-contract=off -fno-plt"}
    command = [sys.executable, "-P", "-c", _SETUP, *hot]
    subprocess.run(command, cwd=scratch, env=os.environ | flags, check=True)
    package = scratch / "built" / PACKAGE
    shutil.move(scratch / "built/models", package)
    (package / "__init__.py").touch()
    (package / _LOADER["MANIFEST"]).write_text(json.dumps(_manifest(scratch, hot)))
    return package


def _manifest(root: Path, hot: list[Path]) -> dict[str, Any]:
    """What they import counts as their source too: its constants and fields are compiled in."""
    imported = [name for path in hot for name in _IMPORT.findall((root / path).read_text("utf-8"))]
    sources = {*hot, *(Path(*name.split(".")).with_suffix(".py") for name in imported)}
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    return {
        "python": sys.implementation.cache_tag,
        "sources": {path.as_posix(): _LOADER["digest"](root / path) for path in sorted(sources)},
        "modules": {
            ".".join(path.with_suffix("").parts): path.with_suffix(suffix).as_posix()
            for path in hot
        },
    }
