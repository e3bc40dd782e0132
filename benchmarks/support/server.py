"""`samesku serve` as a user first starts it: on SQLite, with its own job worker."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import psutil

from benchmarks.support.processes import Process, environment, free_port, local_client, running

IDLE_PERCENT = 10


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    http: httpx2.Client
    seconds_to_ready: float

    def match(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        body = {"pairs": [{"left": left, "right": right} for left, right in pairs]}
        answer = self.http.post("/v1/match/batch", json=body).raise_for_status().json()
        return [result["score"] for result in answer["results"]]

    def finish(self, started: httpx2.Response, poll_seconds: float) -> Any:
        """Wait for the job that a request has `started`, and return its result."""
        job = started.raise_for_status().json()
        while job["state"] in ("queued", "running"):
            time.sleep(poll_seconds)
            job = self.http.get(f"/v1/jobs/{job['id']}").raise_for_status().json()
        if job["state"] != "succeeded":
            raise SystemExit(f"The job did not succeed: {job['error']}")
        return job["result"]

    def wait_until_idle(self) -> None:
        """Wait for the job worker, which is still starting when the server is ready."""
        family = [self.process, *self.process.children(recursive=True)]
        while any(member.cpu_percent(interval=0.5) > IDLE_PERCENT for member in family):
            time.sleep(0.5)

    def resident_megabytes(self) -> tuple[float, float]:
        """Measure the process that answers requests, and all its children together."""
        children = sum(child.memory_info().rss for child in self.process.children(recursive=True))
        return self.process.memory_info().rss / 1e6, children / 1e6


@contextmanager
def serving(home: Path, **settings: object) -> Iterator[Server]:
    port, log = free_port(), home / "serve.log"
    with local_client(port, timeout=300) as http:
        start = time.perf_counter()
        env = environment(home=home, **settings)
        with running(["serve", "--port", str(port)], env, log) as process:
            _wait_until_ready(http, process, log)
            yield Server(psutil.Process(process.pid), http, time.perf_counter() - start)


def _wait_until_ready(http: httpx2.Client, process: Process, log: Path) -> None:
    while process.poll() is None:
        with suppress(httpx2.TransportError):
            http.get("/readyz").raise_for_status()
            return
        time.sleep(0.05)
    raise SystemExit(f"The server did not start:\n{log.read_text()}")
