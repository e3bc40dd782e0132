"""`samesku serve` with its default settings, as a process to measure."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

from app.processes import start_samesku
from models import compiled


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    http: httpx2.Client
    seconds_to_ready: float

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        body = {"pairs": [{"left": left, "right": right} for left, right in pairs]}
        answer = self.http.post("/v1/match/batch", json=body).raise_for_status().json()
        return [result["score"] for result in answer["results"]]

    def resident_megabytes(self) -> tuple[float, float]:
        """Of the process that answers requests, and of all its children."""
        children = sum(child.memory_info().rss for child in self.process.children(recursive=True))
        return self.process.memory_info().rss / 1e6, children / 1e6


@contextmanager
def serving(home: Path) -> Iterator[Server]:
    port, log = _free_port(), home / "serve.log"
    # An empty variable counts as unset, so the caller's own database and keys play no part.
    env = {name: "" for name in os.environ if name.startswith("SAMESKU_")}
    env.pop(compiled.SWITCH, None)
    with (
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as http,
        log.open("w") as errors,
    ):
        start = time.perf_counter()
        process = start_samesku(
            "serve", "--port", str(port), env=env | {"SAMESKU_HOME": str(home)}, stderr=errors
        )
        try:
            _wait_until_ready(http, process, log)
            yield Server(psutil.Process(process.pid), http, time.perf_counter() - start)
        finally:
            process.terminate()
            process.wait()


def _wait_until_ready(http: httpx2.Client, process: "subprocess.Popen[bytes]", log: Path) -> None:
    while process.poll() is None:
        with suppress(httpx2.TransportError):
            http.get("/readyz").raise_for_status()
            return
        time.sleep(0.05)
    raise SystemExit(f"The server did not start:\n{log.read_text()}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
