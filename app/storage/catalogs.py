"""Finding, locking and creating catalogues."""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, select

from app.storage.tables import catalogs
from models.errors import NotFoundError
from models.names.kinds import ConflictKind
from models.store.database import Database, upsert


@dataclass(frozen=True, slots=True)
class Catalog:
    """A catalogue's row at one moment.

    `revision` counts its writes, and `cluster_revision` the changes to its clusters. `dedupe` holds
    the options of the last full run, and `clustered_with` a digest of those that were in force.
    Clusters account for writes up to `clustered_to`. It last learnt from `learnt_size` products,
    and `unlearnt` have changed since.

    Throughout `app`, a catalogue named `locked` is one whose row this transaction has locked.
    """

    id: int
    name: str
    revision: int
    last_write: int | None
    model: str | None
    ignore: list[ConflictKind]
    dedupe: dict[str, Any] | None
    clustered_to: int
    cluster_revision: int
    last_cluster: int
    precision: float | None
    profile_revision: int
    learnt_size: int
    unlearnt: int
    glossary_revision: int
    source_ranking: list[str]
    clustered_with: str | None


_VISIBLE = select(catalogs).where(catalogs.c.revision > 0, catalogs.c.name.is_not(None))
_NAMED = _VISIBLE.where(catalogs.c.name == bindparam("name"))
# Every write runs these, and building a statement costs more than running it.
_LOCKED = select(catalogs).where(catalogs.c.name == bindparam("name")).with_for_update()
_UPDATE = catalogs.update().where(catalogs.c.id == bindparam("catalog")).returning(catalogs)


def find_catalog(connection: Connection, name: str) -> Catalog:
    if row := connection.execute(_NAMED, {"name": name}).first():
        return Catalog(*row)
    raise NotFoundError(
        f"There is no catalogue named {name!r}. Adding or importing products creates one.",
        code="unknown_catalog",
    )


def read_catalog(database: Database, name: str) -> Catalog:
    """Find a catalogue in one round trip, outside any transaction."""
    return database.cached_read(find_catalog, name)


def list_catalogs(connection: Connection, limit: int, after: str | None = None) -> list[Catalog]:
    query = _VISIBLE.where(catalogs.c.name > (after or "")).order_by(catalogs.c.name)
    return [Catalog(*row) for row in connection.execute(query.limit(limit))]


def lock_catalog(connection: Connection, catalog: Catalog) -> Catalog:
    """Lock the catalogue's row and read it again. Other writers wait for this transaction."""
    return refresh_catalog(connection, catalog, lock=True)


def lock_catalog_by_name(connection: Connection, name: str) -> Catalog:
    return lock_catalog(connection, find_catalog(connection, name))


def refresh_catalog(connection: Connection, catalog: Catalog, *, lock: bool = False) -> Catalog:
    """Read the catalogue's row again. This fails if it was deleted, even if its name is reused."""
    query = select(catalogs).filter_by(id=catalog.id, name=catalog.name)
    if row := connection.execute(query.with_for_update() if lock else query).first():
        return Catalog(*row)
    raise NotFoundError(
        f"The catalogue {catalog.name!r} was deleted meanwhile.", code="unknown_catalog"
    )


def lock_or_create(connection: Connection, name: str) -> Catalog:
    """Lock the catalogue's row, creating it if need be. It is hidden until its first write."""
    if row := connection.execute(_LOCKED, {"name": name}).first():
        return Catalog(*row)
    counters = dict.fromkeys(["revision", "clustered_to", "cluster_revision", "last_cluster"], 0)
    new = upsert(connection, catalogs).values(id=random_id(), name=name, ignore=[], **counters)
    # If another has just made the row, updating it is what locks it.
    locked = new.on_conflict_do_update(index_elements=["name"], set_={"name": name})
    return Catalog(**connection.execute(locked.returning(catalogs)).mappings().one())


def update_catalog(connection: Connection, catalog: Catalog, **values: Any) -> Catalog:
    """Set columns of the catalogue's row, and return the result."""
    updated = connection.execute(_UPDATE, {"catalog": catalog.id, **values})
    return Catalog(**updated.mappings().one())


def random_id() -> int:
    """Draw an id for a catalogue or a write. It is never 0, and no other database will have it."""
    return secrets.randbits(62) + 1


def job_subject(name: str) -> str:
    """Name the subject of a catalogue's jobs, which makes them run one at a time and in order."""
    return f"catalog:{name}"
