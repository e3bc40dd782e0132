"""The models that this process holds in memory."""

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

from models.kinds import Model, load_model
from models.store.database import Database
from models.store.versions import load_version, resolve_version
from models.vectors import WordVectors


@dataclass(frozen=True, slots=True)
class LoadedModel:
    """One version. A request takes one of these and keeps it, so it never mixes two."""

    name: str
    version: int
    kind: str
    model: Model

    @property
    def vectors(self) -> WordVectors:
        return self.model.vectors


class ModelCache:
    """Versions never change, so only the pointer can go stale, and every `get` reads that anew."""

    def __init__(self, database: Database, capacity: int) -> None:
        self._database = database
        self._cached = lru_cache(capacity)(self._load)
        self._locks: dict[tuple[str, int], Lock] = {}

    def get(self, name: str, version: int | None = None) -> LoadedModel:
        """The active version unless one is named."""
        with self._database.read() as connection:
            key = name, resolve_version(connection, name, version)
        # Requests that arrive together share one load, and other versions answer meanwhile.
        with self._locks.setdefault(key, Lock()):
            return self._cached(*key)

    def _load(self, name: str, version: int) -> LoadedModel:
        with self._database.read() as connection:
            trained = load_version(connection, name, version)
        return LoadedModel(name, version, trained.kind, load_model(trained))
