"""The corrections that this process holds in memory."""

from threading import Lock
from typing import NamedTuple

from sqlalchemy import select

from app.feedback.corrections import Corrections
from app.feedback.labels import find_labels
from app.feedback.tables import feedback_labels, feedback_revision
from models.errors import UnavailableError
from models.store.database import Database

MAX_CATALOGS = 64
_REVISION = select(feedback_revision.c.revision)


class _Held(NamedTuple):
    revision: int | None
    corrections: Corrections


class CorrectionCache:
    """Every `get` checks the revision, so a label holds everywhere once it is acknowledged.

    While the database is away, the labels that were last read go on.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: dict[str | None, _Held] = {}
        self._lock = Lock()

    def get(self, catalog: str | None = None) -> Corrections:
        held = self._held.get(catalog)
        try:
            revision = self._database.glance(lambda connection: connection.scalar(_REVISION))
            if not held or held.revision != revision:
                held = self._renew(catalog, revision)
        except UnavailableError:
            if not held:
                raise
        return held.corrections

    def _renew(self, catalog: str | None, revision: int | None) -> _Held:
        with self._lock:  # Requests that arrive together share one load.
            held = self._held.get(catalog)
            if not held or held.revision != revision:
                held = self._held[catalog] = _Held(revision, self._load(catalog))
            if len(self._held) > MAX_CATALOGS:
                del self._held[next(filter(None, self._held))]
            return held

    def _load(self, catalog: str | None) -> Corrections:
        """A catalogue's own label outranks a general one, and then a newer one an older."""
        scope = feedback_labels.c.catalog
        with self._database.read() as connection:
            labels = find_labels(connection, scope.is_(None) | (scope == catalog))
        return Corrections(sorted(labels, key=lambda label: (label.catalog is None, -label.id)))
