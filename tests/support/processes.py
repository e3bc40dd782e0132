"""Running the `samesku` command, in this process or as a real one."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from app.cli.main import main
from app.processes import start_samesku
from tests.support.databases import unique_name

PATIENCE_SECONDS = 90


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@dataclass
class Server:
    process: subprocess.Popen
    log_file: Path
    url: str = ""
    http: httpx2.Client | None = None

    def log(self):
        return self.log_file.read_text()


def run_here(arguments, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["samesku", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        main()
    return Outcome(stopped.value.code or 0, *capsys.readouterr())


def run_apart(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    process = start_samesku(*map(str, arguments), **pipes | options)
    out, err = process.communicate(timeout=PATIENCE_SECONDS)
    return Outcome(process.returncode, out, err)


def wait_for(condition, seconds=PATIENCE_SECONDS):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


@contextmanager
def serving(folder, *arguments, **options):
    log_file = folder / f"{unique_name()}.log"
    with log_file.open("w") as log:
        process = start_samesku("serve", "--port", "0", *arguments, stderr=log, **options)
    server = Server(process, log_file)
    try:
        server.url = wait_for(lambda: _address(server))
        with httpx2.Client(base_url=server.url, timeout=PATIENCE_SECONDS, trust_env=False) as http:
            http.get("/healthz").raise_for_status()  # The socket holds this until start-up ends.
            server.http = http
            yield server
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def _address(server):
    assert server.process.poll() is None, server.log()
    found = re.search(r"Listening on (\S+) ", server.log())
    return found and found[1]
