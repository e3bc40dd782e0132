"""Runs the Dockerfile's instructions without an engine, in a folder that stands for `/`.

This Python stands for the base image. The stages share the folder, so they must be built in order.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template

from app.processes import PACKAGE_ROOT as ROOT

DOCKERFILE = ROOT / "docker/Dockerfile"

_IMAGE_PATH = re.compile(r"(?<![\w/.])(?=/(opt/samesku|source|data|secrets)\b)")
_CHANGES_THE_HOST = re.compile(r"apt-get|useradd")


@dataclass(frozen=True)
class Stage:
    env: dict
    folder: Path
    commands: dict = field(default_factory=dict)

    @property
    def start(self):
        return self.commands["ENTRYPOINT"] + self.commands["CMD"]

    def is_healthy(self, **env):
        check = self.commands["HEALTHCHECK"]
        return not subprocess.call(check, cwd=self.folder, env=self.env | env)


def context_entries():
    """What .dockerignore lets through, after excluding everything."""
    return re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)


def build(root):
    """Yield each stage's name and state, once its instructions have run."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("SAMESKU_")}
    env |= {"PATH": f"{sys.base_prefix}/bin:/usr/bin:/bin", "PYTHONPATH": ""}
    stages = {"${BASE_IMAGE}": Stage(env, root)}
    text = re.sub(r"^#.*|\\\n", "", DOCKERFILE.read_text(), flags=re.MULTILINE)
    for block in _IMAGE_PATH.sub(str(root), text).split("\nFROM ")[1:]:
        heading, *lines = filter(None, block.splitlines())
        parent, name = heading.split(" AS ")
        stages[name] = stages[parent]
        for line in lines:
            stages[name] = _apply(stages[name], *line.split(maxsplit=1))
        yield name, stages[name]


def _apply(stage, instruction, rest):
    match instruction:
        case "ARG" | "ENV":
            values = shlex.split(Template(rest).substitute(stage.env))
            return replace(stage, env=stage.env | dict(each.split("=", 1) for each in values))
        case "WORKDIR":
            Path(rest).mkdir(exist_ok=True)
            return replace(stage, folder=Path(rest))
        case "ENTRYPOINT" | "CMD" | "HEALTHCHECK":
            command = json.loads(rest[rest.index("[") :])
            return replace(stage, commands=stage.commands | {instruction: command})
        case "RUN" if not _CHANGES_THE_HOST.search(rest):
            script = re.sub(r"^--mount=\S+", "", rest)
            subprocess.run(script, shell=True, cwd=stage.folder, env=stage.env, check=True)
        case "COPY" if not rest.startswith("--from"):
            _copy(*rest.split(), stage.folder)
    return stage


def _copy(source, target, folder):
    if source != ".":
        assert source in context_entries()
        shutil.copy(ROOT / source, folder / target)
        return
    for entry in context_entries():
        (copy := folder / target / entry).parent.mkdir(exist_ok=True)
        if (ROOT / entry).is_dir():
            shutil.copytree(ROOT / entry, copy, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / entry, copy)
