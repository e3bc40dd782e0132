"""Bringing an index, or an overlay on it, up to a catalogue's revision."""

from contextlib import closing
from itertools import islice

from sqlalchemy import Connection

from app.catalog.catalogs import Catalog, refresh_catalog
from app.catalog.index_folder import IndexFolder
from app.catalog.products import changes_since
from app.catalog.writes import revision_of
from models.search.index import Change, ProductIndex
from models.search.terms import TERMS_VERSION


def catch_up(connection: Connection, folder: IndexFolder, catalog: Catalog) -> ProductIndex:
    """Apply the writes that the index lacks, or build it anew if it has another history."""
    # It may have moved on during the wait for the lock: one pass then serves all who wait.
    catalog = refresh_catalog(connection, catalog)
    index = folder.open()
    reached = revision_reached(connection, catalog, index.snapshot().mark) if index else None
    if index is None or reached is None:
        index = folder.create()
    if reached is None or reached < catalog.revision:
        index.apply(changes_since(connection, catalog, reached or 0), mark(catalog))
    return index


def few_changes(
    connection: Connection, catalog: Catalog, since: str | None, limit: int
) -> list[Change] | None:
    """Those after the mark `since`. `None` if there are too many, or it is of another history."""
    if (reached := revision_reached(connection, catalog, since)) is None:
        return None
    with closing(changes_since(connection, catalog, reached)) as changes:
        first = list(islice(changes, limit + 1))
    return first if len(first) <= limit else None


def mark(catalog: Catalog) -> str:
    """Names the last write, and not its revision, which a restored database would use again."""
    return f"{TERMS_VERSION}:{catalog.last_write}"


def revision_reached(connection: Connection, catalog: Catalog, found: str | None) -> int | None:
    version, _, write_id = (found or "").partition(":")
    if version != str(TERMS_VERSION) or not write_id.isdecimal():
        return None
    return revision_of(connection, catalog, int(write_id))
