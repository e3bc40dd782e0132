"""Indexes that catch up with the database before they answer."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.catalogs import Catalog, refresh_catalog
from app.catalog.index_folder import IndexFolder
from app.catalog.products import changes_since, find_products
from app.catalog.writes import revision_of
from models.errors import UnavailableError
from models.listing import Listing
from models.search.index import ProductIndex
from models.search.integrity import FileState, file_states
from models.search.shelf import Shelf
from models.search.snapshot import Snapshot
from models.search.terms import TERMS_VERSION
from models.store.database import Database

MAX_OPEN_INDEXES = 256


class _Opened(NamedTuple):
    snapshot: Snapshot
    mark: str | None
    files: frozenset[FileState]


class Indexes:
    """The indexes that this process has open. `timeout` bounds the wait for another's build."""

    def __init__(self, database: Database, root: Path, timeout: float) -> None:
        self._database = database
        self._root = root
        self._timeout = timeout
        self._opened: dict[str, _Opened] = {}

    def folder(self, name: str) -> IndexFolder:
        return IndexFolder(self._root, name)

    def shelf(self, catalog: Catalog, *, patient: bool = False) -> Shelf:
        """Sees every write up to the catalogue's revision. A `patient` caller never times out."""
        folder = self.folder(catalog.name)
        opened = self._opened.get(catalog.name)
        if not opened or (opened.mark, opened.files) != (mark(catalog), file_states(folder.path)):
            with folder.locked(-1 if patient else self._timeout):
                opened = self._open(folder, catalog)

        def fetch(ids: Collection[str]) -> dict[str, Listing]:
            with self._database.read() as connection:
                return find_products(connection, catalog, ids)

        return Shelf(opened.snapshot, fetch)

    def remove(self, name: str) -> None:
        self._opened.pop(name, None)
        folder = self.folder(name)
        with suppress(UnavailableError), folder.locked(self._timeout):
            folder.remove()

    def _open(self, folder: IndexFolder, catalog: Catalog) -> _Opened:
        with self._database.read() as connection:
            snapshot = catch_up(connection, folder, catalog).snapshot()
        if len(self._opened) >= MAX_OPEN_INDEXES:
            self._opened.clear()
        opened = _Opened(snapshot, snapshot.mark, file_states(folder.path))
        self._opened[catalog.name] = opened
        return opened


def catch_up(connection: Connection, folder: IndexFolder, catalog: Catalog) -> ProductIndex:
    """Apply the writes that the index lacks, or build it anew if it has another history."""
    # It may have moved on during the wait for the lock: one pass then serves all who wait.
    catalog = refresh_catalog(connection, catalog)
    index = folder.open()
    reached = _revision_reached(connection, catalog, index.snapshot().mark) if index else None
    if index is None or reached is None:
        index = folder.create()
    if reached is None or reached < catalog.revision:
        index.apply(changes_since(connection, catalog, reached or 0), mark(catalog))
    return index


def mark(catalog: Catalog) -> str:
    """Names the last write, and not its revision, which a restored database would use again."""
    return f"{TERMS_VERSION}:{catalog.last_write}"


def _revision_reached(connection: Connection, catalog: Catalog, found: str | None) -> int | None:
    version, _, write_id = (found or "").partition(":")
    if version != str(TERMS_VERSION) or not write_id.isdecimal():
        return None
    return revision_of(connection, catalog, int(write_id))
