"""The corrections that this process holds in memory."""

from threading import Lock
from typing import NamedTuple

from sqlalchemy import func, select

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
    labels: int
    last_id: int


_NOTHING = _Held(None, Corrections(), 0, 0)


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
                held = self._held[catalog] = self._load(catalog, revision, held or _NOTHING)
            if len(self._held) > MAX_CATALOGS:
                del self._held[next(filter(None, self._held))]
            return held

    def _load(self, catalog: str | None, revision: int | None, held: _Held) -> _Held:
        """Ids only rise, so unless a label has been withdrawn, the new ones are all it takes."""
        in_scope = feedback_labels.c.catalog.is_(None) | (feedback_labels.c.catalog == catalog)
        is_known = feedback_labels.c.id <= held.last_id
        with self._database.read() as connection:
            if connection.scalar(select(func.count()).where(in_scope, is_known)) != held.labels:
                held = _NOTHING
            new = find_labels(connection, in_scope & (feedback_labels.c.id > held.last_id))
        last_id = new[-1].id if new else held.last_id
        return _Held(revision, held.corrections.extended(new), held.labels + len(new), last_id)
