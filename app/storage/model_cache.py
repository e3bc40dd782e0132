"""The models that this process holds in memory."""

import logging
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import TypeVar
from weakref import WeakValueDictionary

from models.errors import InvalidInputError, UnavailableError
from models.kinds import Model, load_model
from models.store.database import Database
from models.store.versions import load_version, resolve_version
from models.vectors import WordVectors

logger = logging.getLogger(__name__)

Family = TypeVar("Family")


@dataclass(frozen=True)
class LoadedModel:
    """One version in memory. A request keeps the one it took, so it never mixes two versions."""

    name: str
    version: int
    kind: str
    model: Model

    @property
    def vectors(self) -> WordVectors:
        """The model's word vectors. A model with no words is refused."""
        if not (vectors := self.model.vectors).table.words:
            raise InvalidInputError(
                f"The model {self.name!r} is of kind {self.kind}, and has no words. Name one that "
                "has, such as equivalence.",
                code="wrong_kind",
            )
        return vectors

    def require(self, family: type[Family], task: str, wanted: str) -> Family:
        """Return the model if it is of the `family`. If not, `task` and `wanted` word the error."""
        if isinstance(self.model, family):
            return self.model
        raise InvalidInputError(
            f"The model {self.name!r} is of kind {self.kind}, which cannot {task}. Name {wanted}.",
            code="wrong_kind",
        )


class ModelCache:
    """An LRU cache of loaded versions.

    Versions never change, so only the active pointer can go stale, and every `get` reads it again.
    During a database outage the version that last answered keeps serving, if it is still in memory.
    The active version of the model named `essential` always is.
    """

    def __init__(self, database: Database, capacity: int, essential: str | None = None) -> None:
        self._database = database
        self._cached = lru_cache(capacity)(self._load)
        self._locks: dict[tuple[str, int], Lock] = {}
        self._served = WeakValueDictionary[tuple[str, int | None], LoadedModel]()
        self._essential = essential
        self._pinned: LoadedModel | None = None
        self._in_outage = False

    def get(self, name: str, version: int | None = None) -> LoadedModel:
        """Return a version of a model: the active one, unless another is named."""
        try:
            loaded = self._current(name, version)
        except UnavailableError as outage:
            return self._from_memory(name, version, outage)
        self._served[name, version] = self._served[name, loaded.version] = loaded
        if (name, version) == (self._essential, None):
            self._pinned = loaded
        if self._in_outage:
            self._in_outage = False
            logger.info("The database is back.")
        return loaded

    def _from_memory(self, name: str, version: int | None, outage: UnavailableError) -> LoadedModel:
        if not (loaded := self._served.get((name, version))):
            raise outage
        if not self._in_outage:
            self._in_outage = True
            logger.warning("Models answer from memory. %s", outage.detail)
        return loaded

    def _current(self, name: str, version: int | None) -> LoadedModel:
        number = self._database.cached_read(resolve_version, name, version)
        key = name, number
        # Requests that arrive together share one load, and other versions answer meanwhile.
        with self._locks.setdefault(key, Lock()):
            return self._cached(*key)

    def _load(self, name: str, version: int) -> LoadedModel:
        with self._database.read() as connection:
            trained = load_version(connection, name, version)
        return LoadedModel(name, version, trained.kind, load_model(trained))
