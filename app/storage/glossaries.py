"""Store and cache each catalogue's glossary, with the suggestions that its users dismissed."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.storage.catalogs import Catalog, lock_catalog_by_name, update_catalog
from app.storage.tables import glossaries
from models.names.glossary import NO_GLOSSARY, Glossary
from models.names.glossary_entries import GlossaryEntries
from models.store.database import Database, upsert

MAX_CACHED = 64


class StoredGlossary(NamedTuple):
    """A catalogue's entries, and the suggestions not to make again."""

    entries: GlossaryEntries
    dismissed: GlossaryEntries


class CheckedGlossary(NamedTuple):
    """A stored glossary, ready to apply."""

    glossary: Glossary = NO_GLOSSARY
    dismissed: GlossaryEntries = GlossaryEntries()


def change_glossary(
    database: Database, name: str, change: Callable[[StoredGlossary], StoredGlossary]
) -> tuple[Catalog, CheckedGlossary]:
    """Change a glossary under its catalogue's lock, so that no other caller's change is lost.

    A result that is not valid changes nothing. Otherwise the revision is raised, which invalidates
    every process's cache.
    """
    with database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        changed = change(_read(connection, locked.id))
        changed.dismissed.check()
        checked = CheckedGlossary(Glossary.checked(changed.entries), changed.dismissed)
        row = {"entries": asdict(changed.entries) | {"dismissed": asdict(changed.dismissed)}}
        new = upsert(connection, glossaries).values(catalog_id=locked.id, **row)
        connection.execute(new.on_conflict_do_update(index_elements=["catalog_id"], set_=row))
        revision = locked.glossary_revision + 1
        return update_catalog(connection, locked, glossary_revision=revision), checked


class GlossaryCache:
    """Glossaries, keyed by the catalogue's `glossary_revision`, so a hit needs no query."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached = lru_cache(MAX_CACHED)(self._load)

    def get(self, catalog: Catalog) -> CheckedGlossary:
        if not catalog.glossary_revision:
            return CheckedGlossary()
        return self._cached(catalog.id, catalog.glossary_revision)

    def _load(self, catalog_id: int, revision: int) -> CheckedGlossary:
        with self._database.read() as connection:
            stored = _read(connection, catalog_id)
        return CheckedGlossary(Glossary(stored.entries), stored.dismissed)


def _read(connection: Connection, catalog_id: int) -> StoredGlossary:
    lists = connection.scalar(select(glossaries.c.entries).filter_by(catalog_id=catalog_id)) or {}
    return StoredGlossary(GlossaryEntries.of(lists), GlossaryEntries.of(lists.get("dismissed", {})))
