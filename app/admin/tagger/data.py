"""The uploaded CoNLL files that a tagger learns from."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from app.admin.datasets.uploads import Dataset, choose_datasets, open_dataset
from app.admin.orders import TrainingOrder
from app.admin.text.data import Texts
from app.catalog.catalogs import find_catalog
from app.services import Services
from models.errors import InvalidInputError
from models.tagger.tasks import Sentence, Sentences, by_task


class Tagged(NamedTuple):
    """`texts` are for the ranking loss."""

    datasets: list[Dataset]
    texts: Texts

    def sentences(self, services: Services) -> Sentences:
        return by_task(chain.from_iterable(_read(services, each) for each in self.datasets))


def choose_tagged(services: Services, order: TrainingOrder) -> Tagged:
    """The datasets named, or else all of tags and of text."""
    with services.database.read() as connection:
        catalog = None if order.catalog is None else find_catalog(connection, order.catalog)
        datasets = choose_datasets(connection, order.datasets, "tags", "text")
    if tagged := [dataset for dataset in datasets if dataset.contents == "tags"]:
        return Tagged(tagged, Texts([each for each in datasets if each not in tagged], catalog))
    raise InvalidInputError(
        "A tagger learns from tagged sentences. Upload a CoNLL file to /v1/admin/datasets.",
        code="no_labels",
    )


def _read(services: Services, dataset: Dataset) -> Iterable[tuple[str, Sentence]]:
    with open_dataset(services, dataset) as file:
        return file.tagged()
