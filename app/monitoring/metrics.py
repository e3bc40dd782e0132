"""What the processes that answer requests count. A scrape of any one gives the sum of them all."""

import collections
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric
from prometheus_client.metrics import disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

from models.matching.verdict import Verdict

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]  # Several workers have none.
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "samesku_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self.latency = Histogram(
            "samesku_request_duration_seconds",
            "From a request's headers to the end of its answer, with any wait in a queue.",
            ["method", "route"],
            buckets=SECONDS,
            registry=registry,
        )
        self.verdicts = Counter(
            "samesku_verdicts",
            "Pairs judged for requests, the candidates of searches included.",
            ["model", "decision", "reason"],
            registry=registry,
        )
        self.queued = Gauge(
            "samesku_queued_requests",
            "Requests that are waiting for their turn.",
            ["lane"],
            multiprocess_mode="livesum",
            registry=registry,
        )
        self.shed = Counter(
            "samesku_shed_requests",
            "Requests refused as `overloaded`.",
            ["lane"],
            registry=registry,
        )

    def count_verdicts(self, model: str, verdicts: Iterable[Verdict]) -> None:
        outcomes = collections.Counter([(each.decision, each.reason) for each in verdicts])
        for outcome, count in outcomes.items():
            self.verdicts.labels(model, *outcome).inc(count)

    def collect(self) -> Iterable[Metric]:
        if SHARED_FOLDER in os.environ:
            return MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call,no-any-return]
        return self._registry.collect()


@contextmanager
def shared_between_children() -> Iterator[None]:
    """Children started in this block count in files of one folder, which begins empty.

    The files are mapped, so on a full disk a count would crash its process. That is why they are
    not in the data folder, which is the likelier to fill.
    """
    with TemporaryDirectory(prefix="samesku-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        yield
