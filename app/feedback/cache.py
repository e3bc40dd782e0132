"""The corrections that this process holds in memory."""

from functools import lru_cache
from threading import Lock

from sqlalchemy import select

from app.feedback.corrections import Corrections
from app.feedback.labels import find_labels
from app.feedback.tables import feedback_labels, feedback_revision
from models.store.database import Database

MAX_CATALOGS = 64
_REVISION = select(feedback_revision.c.revision)


class CorrectionCache:
    """Every `get` checks the revision, so a label holds everywhere once it is acknowledged."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached = lru_cache(MAX_CATALOGS)(self._load)
        self._revision: int | None = None
        self._lock = Lock()

    def get(self, catalog: str | None = None) -> Corrections:
        with self._database.read() as connection:
            revision = connection.scalar(_REVISION)
        with self._lock:
            if revision != self._revision:
                self._cached.cache_clear()
                self._revision = revision
            return self._cached(catalog)

    def _load(self, catalog: str | None) -> Corrections:
        """A catalogue's own label outranks a general one, and then a newer one an older."""
        scope = feedback_labels.c.catalog
        with self._database.read() as connection:
            labels = find_labels(connection, scope.is_(None) | (scope == catalog))
        return Corrections(sorted(labels, key=lambda label: (label.catalog is None, -label.id)))
