"""Delete catalogues, expired undo journals and unpublished or superseded rows.

The work is split into small transactions, so that other writers are not held up.
"""

import time
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, select

from app.jobs.queue import end_jobs
from app.jobs.tables import database_time, jobs
from app.storage.catalogs import Catalog, find_catalog, lock_catalog, lock_or_create, update_catalog
from app.storage.decisions import delete_catalog_decisions
from app.storage.labels import delete_catalog_labels
from app.storage.tables import (
    catalogs,
    clusters,
    former_clusters,
    former_products,
    glossaries,
    imports,
    in_catalog,
    in_write,
    members,
    placements,
    products,
    profiles,
    writes,
)
from app.storage.writes import CatalogWrite, drop_superseded
from models.store.database import Database

ROWS_AT_ONCE = 2000


def delete_catalog(database: Database, name: str) -> None:
    """Delete a catalogue at once, then its rows and those of any deletion that was cut short.

    Its jobs fail in the same transaction, so none can reach a later catalogue of that name. A
    catalogue that its first import has yet to create can be deleted too.
    """
    with database.write() as connection:
        locked = lock_or_create(connection, name)
        if not _fail_jobs(connection, name):
            find_catalog(connection, name)
        update_catalog(connection, locked, name=None)
        delete_catalog_labels(connection, name)
        delete_catalog_decisions(connection, name)
        deleted_ids = connection.scalars(select(catalogs.c.id).filter_by(name=None)).all()
    for catalog_id in deleted_ids:
        _delete_imports(database, imports.c.catalog_id == catalog_id)
        with database.read() as connection:
            unpublished = unpublished_writes(connection, catalog_id)
        for write in unpublished:
            _delete_journal(database, write.id)
        for key in (
            products.c.id,
            members.c.product_id,
            clusters.c.id,
            placements.c.product_id,
            profiles.c.task,
            glossaries.c.catalog_id,
            writes.c.id,
        ):
            _delete_rows(database, key, in_catalog(key.table, catalog_id))
        with database.write() as connection:
            connection.execute(catalogs.delete().filter_by(id=catalog_id))


def delete_expired_imports(database: Database) -> None:
    """Delete the records and journals of imports that are too old to undo."""
    with database.read() as connection:
        expired = imports.c.expires_at < database_time(connection)
    _delete_imports(database, expired)


def unpublished_writes(connection: Connection, catalog_id: int) -> list[CatalogWrite]:
    query = select(writes.c.id).filter_by(catalog_id=catalog_id, revision=None)
    return [CatalogWrite(catalog_id, write_id) for write_id in connection.scalars(query)]


def discard_unless_published(database: Database, write: CatalogWrite) -> None:
    """Delete a write with its rows and its journal, unless it has been published."""
    unpublished = select(writes.c.id).filter_by(id=write.id, revision=None)
    with database.read() as connection:
        if connection.scalar(unpublished) is None:
            return
    _delete_journal(database, write.id)
    for page in write.pages(database):
        with database.write() as connection:
            write.drop(connection, [change.id for change in page])
    with database.write() as connection:
        connection.execute(writes.delete().filter_by(id=write.id))


def drop_all_superseded(database: Database, published: Catalog, write: CatalogWrite) -> None:
    """Delete the product versions that a published write replaced, a page at a time."""
    for page in write.pages(database):
        with database.write() as connection:
            lock_catalog(connection, published)
            drop_superseded(connection, published, [change.id for change in page])


def _fail_jobs(connection: Connection, name: str) -> int:
    error = {
        "code": "unknown_catalog",
        "detail": f"The catalogue {name!r} was deleted before this job ended, so the job was "
        "stopped. To use a new catalogue of that name, start another job.",
    }
    ours = jobs.c.parameters["catalog"].as_string() == name
    return end_jobs(connection, ours, "failed", error=error, lease=None)


def _delete_imports(database: Database, condition: ColumnElement[bool]) -> None:
    with database.read() as connection:
        found = connection.execute(select(imports.c.id, imports.c.write_id).where(condition)).all()
    for import_id, write_id in found:
        _delete_journal(database, write_id)
        with database.write() as connection:
            connection.execute(imports.delete().filter_by(id=import_id))


def _delete_journal(database: Database, write_id: int) -> None:
    for table in (former_products, former_clusters):
        _delete_rows(database, table.c.id, in_write(table, write_id))


def _delete_rows(database: Database, key: Column[Any], condition: ColumnElement[bool]) -> None:
    batch = select(key).where(condition).limit(ROWS_AT_ONCE)
    while True:
        started = time.monotonic()
        with database.write() as connection:
            keys = connection.scalars(batch).all()
            connection.execute(key.table.delete().where(condition, key.in_(keys)))
        if len(keys) < ROWS_AT_ONCE:
            return
        # SQLite keeps no queue of writers: one that never pauses would shut the others out.
        time.sleep((time.monotonic() - started) / 2)
