"""Metrics that are read from the database at each scrape, so any process gives the same."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection, func, select

from app.catalog.catalogs import list_catalogs
from app.catalog.index.indexes import MAX_OPEN_INDEXES, Indexes
from app.jobs.clock import database_time
from app.jobs.tables import jobs, workers
from app.services import Services
from models.errors import UnavailableError
from models.store.schema import now
from models.store.versions import list_active


def read_state(services: Services) -> list[GaugeMetricFamily]:
    """While the database is away this says so, and nothing else."""
    try:
        with services.database.read() as connection:
            state = [_versions(connection), _lags(connection, services.indexes), *_jobs(connection)]
    except UnavailableError:
        state = []
    return [_gauge("database_up", "1 if the database answers.", [], [[bool(state)]]), *state]


def _versions(connection: Connection) -> GaugeMetricFamily:
    rows = [(stored.name, stored.kind, stored.version) for stored in list_active(connection)]
    return _gauge("active_version", "The live version of each model.", ["model", "kind"], rows)


def _lags(connection: Connection, indexes: Indexes) -> GaugeMetricFamily:
    catalogs = list_catalogs(connection, MAX_OPEN_INDEXES)
    here = [catalog for catalog in catalogs if indexes.folder(catalog.name).path.exists()]
    rows = [(catalog.name, indexes.lag(connection, catalog)) for catalog in here]
    return _gauge("index_lag_writes", "Writes that this host's index lacks.", ["catalog"], rows)


def _jobs(connection: Connection) -> Iterator[GaugeMetricFamily]:
    in_state = select(func.count()).select_from(jobs)
    rows = [(s, connection.scalar(in_state.filter_by(state=s))) for s in ("queued", "running")]
    yield _gauge("jobs", "Jobs that have not ended.", ["state"], rows)

    oldest = connection.scalar(select(func.min(jobs.c.created_at)).filter_by(state="queued"))
    waited = max((now() - oldest).total_seconds(), 0) if oldest else 0
    yield _gauge("oldest_queued_job_seconds", "The age of the oldest queued job.", [], [[waited]])

    live = select(func.count()).where(workers.c.expires_at > database_time(connection))
    yield _gauge("job_workers", "Live job workers.", [], [[connection.scalar(live)]])


def _gauge(
    name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]
) -> GaugeMetricFamily:
    """A row holds the labels' values, and then the gauge's."""
    gauge = GaugeMetricFamily(f"samesku_{name}", meaning, labels=labels)
    for *values, value in rows:
        gauge.add_metric(values, float(value))
    return gauge
