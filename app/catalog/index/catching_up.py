"""Bringing an index, or an overlay on it, up to a catalogue's revision."""

from sqlalchemy import Connection

from app.catalog.catalogs import Catalog, refresh_catalog
from app.catalog.index.folder import IndexFolder
from app.catalog.products import changes_by, changes_since
from app.catalog.writes import revision_of, writes_from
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
) -> tuple[list[Change], str] | None:
    """Those after a mark, and the new mark. `None` if they are too many, or of another history."""
    write_ids = writes_from(connection, catalog, _write_of(since), limit + 2)
    if not 0 < len(write_ids) <= limit + 1:
        return None
    changes = changes_by(connection, write_ids[1:], limit + 1)
    return (changes, _mark_of(write_ids[-1])) if len(changes) <= limit else None


def mark(catalog: Catalog) -> str:
    """Names the last write, and not its revision, which a restored database would use again."""
    return _mark_of(catalog.last_write)


def revision_reached(connection: Connection, catalog: Catalog, found: str | None) -> int | None:
    return revision_of(connection, catalog, _write_of(found))


def _mark_of(write_id: int | None) -> str:
    return f"{TERMS_VERSION}:{write_id}"


def _write_of(found: str | None) -> int:
    """0, which no write has, unless it is a mark of this release's terms."""
    version, _, write_id = (found or "").partition(":")
    return int(write_id) if version == str(TERMS_VERSION) and write_id.isdecimal() else 0
