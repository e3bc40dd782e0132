"""The text that a language model learns from: uploaded datasets, and a catalogue's names."""

from collections.abc import Iterator
from typing import NamedTuple

from app.admin.datasets.contents import Contents
from app.admin.datasets.uploads import Dataset, choose_datasets, open_dataset
from app.admin.orders import TrainingOrder
from app.catalog.catalogs import Catalog, find_catalog
from app.catalog.pages import product_names
from app.catalog.products import list_products
from app.jobs.records import Json
from app.services import Services
from models.errors import InvalidInputError


class Texts(NamedTuple):
    datasets: list[Dataset]
    catalog: Catalog | None

    def lines(self, services: Services) -> Iterator[str]:
        for dataset in self.datasets:
            with open_dataset(services, dataset) as file:
                yield from file.lines()
        if self.catalog:
            yield from product_names(services.database, self.catalog)

    def sources(self, *first: Dataset) -> Json:
        ids = [dataset.id for dataset in (*first, *self.datasets)]
        return {"datasets": ids, "catalog": self.catalog.name if self.catalog else None}


def choose_texts(services: Services, order: TrainingOrder, *also: Contents) -> Texts:
    """With neither datasets nor a catalogue named, every dataset. A kind may `also` use others."""
    with services.database.read() as connection:
        found = None if order.catalog is None else find_catalog(connection, order.catalog)
        ids = (order.datasets or ()) if found else order.datasets
        datasets = choose_datasets(connection, ids, "text", "pairs", "offers", *also)
        if datasets or (found and list_products(connection, found, limit=1)):
            return Texts(datasets, found)
    raise InvalidInputError(
        "The corpus is empty. Upload a .txt file to /v1/admin/datasets, or name a `catalog` that "
        "holds products.",
        code="empty_corpus",
    )
