"""Type the docs' examples as a reader would, in a folder of sample files and at a real server."""

import contextlib
import io
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.docs.examples import agrees
from tests.support.processes import PATIENCE_SECONDS, wait_for

ADDRESS = "localhost:8000"
_DEFINITION = re.compile(r"\w+\(\) *\{|(export )?\w+=\S+$")
_NEEDS_SHELL = re.compile(r"[|<>$&;*]")


class Reader:
    """`run` is the fixture that runs a command in this process, which saves starting one."""

    def __init__(self, server, home, run):
        self.server, self.home, self.run = server, home, run
        self.address = server.url.removeprefix("http://")
        self.job_id = ""
        self.starters = self._active_versions()
        self.turn_page()
        # Whatever address an example names, curl connects to this server alone.
        options = ["silent", "show-error", "fail-with-body", "noproxy = *"]
        (home / ".curlrc").write_text("\n".join([*options, f'connect-to = "::{self.address}"']))

    def turn_page(self):
        """Forget the last page's shell functions and variables, and serve the starters again."""
        self.definitions, self.variables = [], {}
        for name, version in self.starters - self._active_versions():
            self.shell(f"samesku models activate {name} {version}")

    def follow(self, example, descriptions):
        """Run an example, which must succeed and give what the page shows or describes."""
        runner = {"sh": self.shell, "python": self.python, "sql": self.sql}[example.language]
        output = runner(example.text)
        for comment in example.comments:
            pattern = descriptions.get(comment, re.escape(comment))
            assert re.search(pattern, output), f"{comment}\nis not in\n{output}"
        if example.answer and example.answer.language == "json":
            assert_shows(example.answer.text, json.loads(output))
        elif example.answer:
            shown, given = (" ".join(each.split()) for each in (example.answer.text, output))
            assert shown in given, f"{shown}\nis not in\n{given}"

    def shell(self, command):
        command = command.replace(".venv/bin/", "").replace("JOB_ID", self.job_id)
        if _DEFINITION.match(command):
            self.definitions.append(command)
            return ""
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        if program == "samesku" and not _NEEDS_SHELL.search(command):
            outcome = self.run(*arguments)
            assert outcome.code == 0, outcome.err
            return outcome.out
        if program == "sqlite3" and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        output = self._bash(command)
        self._finish_job(output)
        return output

    def python(self, code):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code.replace(ADDRESS, self.address), self.variables)
        return printed.getvalue()

    def sql(self, query):
        with contextlib.closing(sqlite3.connect(self.home / "samesku.db")) as connection:
            rows = connection.execute(query).fetchall()
        assert rows, "The query finds nothing."
        return str(rows)

    def _active_versions(self):
        models = self.server.http.get("/v1/models").raise_for_status().json()["models"]
        return {(model["name"], model["version"]) for model in models}

    def _bash(self, command):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", "\n".join([*self.definitions, command])],
            env=os.environ | {"PATH": path, "CURL_HOME": str(self.home)},
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _finish_job(self, output):
        """If the answer is a job, wait for its success. It is the next example's JOB_ID."""
        if re.search(r'"state": ?"(queued|running)"', output):
            self.job_id = json.loads(output)["id"]
            job = wait_for(self._ended_job, 5 * PATIENCE_SECONDS)
            assert job["state"] == "succeeded", job

    def _ended_job(self):
        job = self.server.http.get(f"/v1/jobs/{self.job_id}").raise_for_status().json()
        return job["state"] not in ("queued", "running") and job


def assert_shows(text, given):
    assert agrees(json.loads(text, parse_float=Decimal), given), f"{text}\nis not\n{given}"
