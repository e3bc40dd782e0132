"""The records of imports that can still be undone, and the journal of what each replaced."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Select, Table, select

from app.jobs.queue import Json
from app.jobs.tables import database_time
from app.storage.catalogs import Catalog
from app.storage.placements import StoredPlacement, read_placements
from app.storage.products import IDS_AT_ONCE, RowValues, encode_listing, to_listing
from app.storage.tables import (
    former_clusters,
    former_products,
    imports,
    in_catalog,
    in_write,
    members,
)
from app.storage.writes import CatalogWrite
from models.errors import ConflictError, NotFoundError
from models.product import Listing
from models.store.database import Database

_PREVIOUS = select(*former_products.c["id", "origin", "content"])


@dataclass(frozen=True, slots=True)
class ImportRecord:
    """A published import.

    `summary` has its file, source, mode and counts. `app.storage.tables.imports` explains the rest.
    """

    id: str
    catalog_id: int
    write_id: int
    revision: int
    summary: Json
    dedupe: Json | None
    created_at: datetime
    expires_at: datetime
    undone_at: datetime | None = None
    kept: int | None = None
    regrouped_to: int | None = None


def record_import(connection: Connection, record: ImportRecord) -> None:
    connection.execute(imports.insert().values(asdict(record)))


def update_import(connection: Connection, record: ImportRecord, **values: Any) -> None:
    connection.execute(imports.update().filter_by(id=record.id).values(values))


def list_imports(
    connection: Connection, catalog: Catalog, limit: int, before: int | None = None
) -> list[ImportRecord]:
    """List the unexpired imports, newest first. `before` is a revision."""
    query = _unexpired(connection, catalog).order_by(imports.c.revision.desc()).limit(limit)
    if before is not None:
        query = query.where(imports.c.revision < before)
    return [ImportRecord(*row) for row in connection.execute(query)]


def find_undoable(connection: Connection, catalog: Catalog, import_id: str) -> ImportRecord:
    """Find an import to undo. One whose undo kept some products can be undone again, for those."""
    row = connection.execute(_unexpired(connection, catalog).filter_by(id=import_id)).first()
    if row is None:
        raise NotFoundError(
            f"The catalogue {catalog.name!r} has no import {import_id[:80]!r} to undo. Its "
            "/imports lists those that have succeeded within SAMESKU_UNDO_DAYS.",
            code="unknown_import",
        )
    if row.undone_at and not row.kept:
        raise ConflictError(
            "The import has been undone already. To have it back, import its file again.",
            code="already_undone",
        )
    return ImportRecord(*row)


def next_cluster_restore(connection: Connection, catalog: Catalog) -> ImportRecord | None:
    """Find the earliest undone import that still has clusters to restore."""
    query = _unexpired(connection, catalog).where(imports.c.regrouped_to.is_not(None))
    row = connection.execute(query.order_by(imports.c.undone_at).limit(1)).first()
    return ImportRecord(*row) if row else None


def _unexpired(connection: Connection, catalog: Catalog) -> Select[*tuple[Any, ...]]:
    ours = select(imports).filter_by(catalog_id=catalog.id)
    return ours.where(imports.c.expires_at > database_time(connection))


class PreviousProduct(NamedTuple):
    """A product as it was before an import. With no `listing`, it did not exist.

    `origin` is the write that had made this version.
    """

    id: str
    origin: int
    listing: Listing | None


class FormerCluster(NamedTuple):
    """A cluster before an import: its members' fingerprints, and the offers `held` among them."""

    members: dict[str, str]
    held: list[StoredPlacement]


@dataclass(frozen=True)
class UndoJournal:
    """What one import replaced: each product that it changed, and each cluster that lost one."""

    write: CatalogWrite

    def record_products(self, connection: Connection, previous: Sequence[PreviousProduct]) -> None:
        rows = [
            {
                "write_id": self.write.id,
                "id": id,
                "origin": origin,
                "content": listing and json.dumps(encode_listing(listing), ensure_ascii=False),
            }
            for id, origin, listing in previous
        ]
        if rows:
            connection.execute(former_products.insert(), rows)

    def record_clusters(self, connection: Connection, ids: set[int]) -> None:
        """Record clusters with their current members. One recorded already stays as it was."""
        if not ids:
            return
        recorded = select(former_clusters.c.id).where(_rows_for(former_clusters, self.write, ids))
        new = ids.difference(connection.scalars(recorded))
        query = select(*members.c["cluster_id", "product_id", "fingerprint"]).where(
            in_catalog(members, self.write.catalog_id), members.c.cluster_id.in_(new)
        )
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for cluster, product, fingerprint in connection.execute(query):
            found[cluster][product] = fingerprint
        cluster_of = {product: id for id, own in found.items() for product in own}
        held: dict[int, list[RowValues]] = defaultdict(list)
        for each in read_placements(connection, self.write.catalog_id, cluster_of, held=True):
            held[cluster_of[each.product_id]].append(each.to_row())
        rows = [
            {"write_id": self.write.id, "id": id, "members": own, "held": held.get(id)}
            for id, own in found.items()
        ]
        if rows:
            connection.execute(former_clusters.insert(), rows)

    def find_previous(
        self, connection: Connection, ids: Collection[str]
    ) -> dict[str, PreviousProduct]:
        rows = connection.execute(_PREVIOUS.where(_rows_for(former_products, self.write, ids)))
        return {row.id: _to_previous(row) for row in rows}

    def drop(self, connection: Connection, ids: Collection[str]) -> None:
        """Delete the entries for these products."""
        condition = _rows_for(former_products, self.write, ids)
        connection.execute(former_products.delete().where(condition))

    def pages(self, database: Database) -> Iterator[list[PreviousProduct]]:
        """Yield the recorded products, with no transaction open between pages."""
        query = _PREVIOUS.filter_by(write_id=self.write.id).order_by(former_products.c.id)
        after = ""
        while True:
            with database.read() as connection:
                rest = query.where(former_products.c.id > after)
                page = list(map(_to_previous, connection.execute(rest.limit(IDS_AT_ONCE))))
            if not page:
                return
            yield page
            after = page[-1].id

    def clusters(self, connection: Connection, after: int, limit: int) -> dict[int, FormerCluster]:
        """Read a page of recorded clusters in order of id."""
        query = select(former_clusters).filter_by(write_id=self.write.id)
        query = query.where(former_clusters.c.id > after).order_by(former_clusters.c.id)
        return {
            row.id: FormerCluster(row.members, list(map(StoredPlacement.from_row, row.held or ())))
            for row in connection.execute(query.limit(limit))
        }


def _rows_for(table: Table, write: CatalogWrite, ids: Collection[str | int]) -> ColumnElement[bool]:
    return in_write(table, write.id) & table.c.id.in_(ids)


def _to_previous(row: Row[Any]) -> PreviousProduct:
    listing = to_listing(json.loads(row.content)) if row.content else None
    return PreviousProduct(row.id, row.origin, listing)
