"""An import is indexed in a copy, so that searches go on meanwhile and never wait for it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.catalog.catalogs import Catalog
from app.catalog.index.catching_up import catch_up, mark
from app.catalog.index.folder import IndexFolder
from app.catalog.products import find_products
from app.services import Services
from models.search.index import Change, ProductIndex
from models.store.database import Database


@dataclass(frozen=True)
class Draft:
    database: Database
    folder: IndexFolder
    path: Path

    def apply(self, changes: Iterable[Change]) -> None:
        with self.folder.reporting_faults():
            ProductIndex(self.path).apply(changes)

    def go_live(self, published: Catalog, overtaken: Collection[str]) -> None:
        """Add what others wrote meanwhile, and take the index's place. Hold the folder's lock."""
        with self.database.read() as connection:
            present = find_products(connection, published, overtaken)
        changes = [Change(id, present.get(id)) for id in overtaken]
        ProductIndex(self.path).apply(changes, mark(published))
        self.folder.replace_with(self.path)


@contextmanager
def draft_index(services: Services, start: Catalog) -> Iterator[Draft]:
    folder = services.indexes.folder(start.name)
    with folder.locked(), services.database.read() as connection:
        catch_up(connection, folder, start)
        copy = folder.copy()
    with copy as path:
        yield Draft(services.database, folder, Path(path))
