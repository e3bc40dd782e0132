"""Finding, listing and loading the stored versions of models."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, select

from models.errors import NotFoundError
from models.store.checks import is_model_name
from models.store.schema import MAX_INTEGER
from models.store.tables import active_versions, model_names, model_versions
from models.store.weights import read_arrays, read_table
from models.version import TrainedModel

Origin = Literal["starter", "trained", "imported"]


@dataclass(frozen=True, slots=True)
class StoredVersion:
    """All that is known of a version, short of its weights."""

    id: int
    name: str
    version: int
    origin: Origin
    created_at: datetime
    settings: dict[str, Any]
    metrics: dict[str, Any]
    words: int
    dimensions: int
    dtype: str
    kind: str
    active: bool


_IS_ACTIVE = active_versions.c.version_id.is_not(None)
_VERSIONS = (
    select(model_versions, model_names.c.kind, _IS_ACTIVE.label("active"))
    .join_from(model_versions, model_names)
    .outerjoin(active_versions, active_versions.c.version_id == model_versions.c.id)
    .order_by(model_versions.c.name, model_versions.c.version)
)
# Every request asks for one of these, so they are built once.
_OF_NAME = select(model_versions.c.version).where(model_versions.c.name == bindparam("name"))
_ACTIVE = _OF_NAME.join(active_versions, active_versions.c.version_id == model_versions.c.id)
_NUMBERED = _OF_NAME.where(model_versions.c.version == bindparam("version"))


def resolve_version(connection: Connection, name: str, version: int | None = None) -> int:
    """The number of the active version, or `version` if it exists."""
    if is_model_name(name) and 0 <= (version or 0) <= MAX_INTEGER:
        query = _ACTIVE if version is None else _NUMBERED
        if found := connection.scalar(query, {"name": name, "version": version}):
            return int(found)
    raise _not_found(connection, name, version)


def find_version(connection: Connection, name: str, version: int | None = None) -> StoredVersion:
    number = resolve_version(connection, name, version)
    query = _VERSIONS.where(model_versions.c.name == name, model_versions.c.version == number)
    return StoredVersion(**connection.execute(query).mappings().one())


def list_versions(connection: Connection, name: str | None = None) -> list[StoredVersion]:
    """The versions of one model, or of all, oldest first."""
    versions = [StoredVersion(**row) for row in connection.execute(_VERSIONS).mappings()]
    chosen = [stored for stored in versions if name in (None, stored.name)]
    if name is not None and not chosen:
        raise _unknown_model(name, versions)
    return chosen


def list_active(connection: Connection) -> list[StoredVersion]:
    rows = connection.execute(_VERSIONS.where(_IS_ACTIVE)).mappings()
    return [StoredVersion(**row) for row in rows]


def load_version(connection: Connection, name: str, version: int | None = None) -> TrainedModel:
    stored = find_version(connection, name, version)
    table = read_table(connection, stored.id, stored.dimensions, stored.dtype)
    arrays = read_arrays(connection, stored.id)
    return TrainedModel(stored.kind, stored.settings, table, arrays, stored.metrics)


def _not_found(connection: Connection, name: str, version: int | None) -> NotFoundError:
    numbers = ", ".join(str(stored.version) for stored in list_versions(connection, name))
    if version is None:
        return NotFoundError(
            f"The model {name!r} has no active version. Activate or ask for one of: {numbers}.",
            code="no_active_version",
        )
    return NotFoundError(
        f"The model {name!r} has no version {version}. It has: {numbers}.", code="unknown_version"
    )


def _unknown_model(name: str, versions: list[StoredVersion]) -> NotFoundError:
    names = ", ".join(dict.fromkeys(stored.name for stored in versions)) or "none yet"
    return NotFoundError(
        f"There is no model named {name[:80]!r}. The models are: {names}.", code="unknown_model"
    )
