"""All the callers at once, and the audit of what they were told."""

import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from random import Random
from threading import Event

import httpx2

from app.jobs.queue import list_jobs
from app.services import open_services
from app.settings import Settings
from app.storage.database import connect
from benchmarks.crashes.activations import Activations
from benchmarks.crashes.index import audit_index
from benchmarks.crashes.jobs import Imports, Trainings
from benchmarks.crashes.promises import PATIENCE_SECONDS, Caller, require
from benchmarks.crashes.writes import Decisions, LabelWrites, ProductWrites

# Callers that never paused would shut the worker out of SQLite, which keeps no queue of writers.
PAUSE_SECONDS = 0.05


class Traffic:
    """All the callers. `refusals` counts the codes of the 503s.

    The auditor connects anew each time, as SQLite recovers its log only if nobody has it open.
    """

    def __init__(self, http: httpx2.Client, settings: Settings, seed: int) -> None:
        self._http = http
        self._settings = settings
        self._stopping = Event()
        self.products = ProductWrites(http, Random(seed))
        self.labels = LabelWrites(http, Random(seed))
        self.decisions = Decisions(http, Random(seed))
        self.activations = Activations(http, Random(seed))
        self.imports = Imports(http, self._stopping)
        self.trainings = Trainings(http, self._stopping)
        self.callers: list[Caller] = [self.products, self.labels, self.activations]
        self.callers += [self.decisions, self.imports, self.trainings]
        self.refusals = Counter[str]()

    @contextmanager
    def flowing(self) -> Iterator[None]:
        """Run each caller until the block ends, or until a request fails."""
        with ThreadPoolExecutor(len(self.callers)) as pool:
            running = [pool.submit(self._call, caller) for caller in self.callers]
            try:
                yield
            finally:
                self._stopping.set()
        self._stopping.clear()
        for each in running:
            each.result()

    def audit(self) -> None:
        with closing(connect(self._settings)) as database, database.read() as connection:
            for caller in self.callers:
                caller.audit(connection)

    def settle(self) -> None:
        """Check that every caller is served again, and that interrupted jobs succeed."""
        for caller in self.callers:
            caller.step()
        self.audit()
        with open_services(self._settings) as services:
            audit_index(self._http, services)

    def time_one_round(self) -> float:
        """Time how long every kind of job takes to go through all its stages, under traffic."""
        started, before = time.monotonic(), (self.imports.finished, self.trainings.finished)
        with self.flowing():
            while self.imports.finished == before[0] or self.trainings.finished == before[1]:
                require(time.monotonic() < started + PATIENCE_SECONDS, "The jobs make no headway.")
                time.sleep(PAUSE_SECONDS)
            return time.monotonic() - started

    def open_requests(self) -> list[str]:
        writers = (self.products, self.labels, self.decisions, self.activations)
        return [f"write of {each.ledger.subject}" for each in writers if each.ledger.is_changing]

    def running_jobs(self) -> list[str]:
        with closing(connect(self._settings)) as database, database.read() as connection:
            running = list_jobs(connection, len(self.callers), state="running")
        return [f"{job.kind} ({job.progress.get('stage', 'starting')})" for job in running]

    def totals(self) -> dict[str, int]:
        return {
            "product writes": self.products.ledger.changes,
            "labels": self.labels.ledger.changes,
            "resolves and decisions": self.decisions.ledger.changes,
            "uploads and activations": self.activations.ledger.changes,
            "imports": self.imports.finished,
            "trainings": self.trainings.finished,
        }

    def _call(self, caller: Caller) -> None:
        try:
            while not self._stopping.wait(PAUSE_SECONDS):
                caller.step()
        except httpx2.TransportError:
            pass
        except httpx2.HTTPStatusError as error:
            answer = error.response
            require(answer.status_code == 503, f"{error.request.url.path} answered {answer.text}")
            self.refusals[answer.json()["code"]] += 1
