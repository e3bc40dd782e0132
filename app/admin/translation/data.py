"""The uploaded dictionaries that a translation learns from."""

from collections.abc import Iterable, Iterator

from app.admin.datasets.uploads import Dataset, choose_datasets, open_dataset
from app.admin.orders import TrainingOrder
from app.services import Services
from app.translation import choose_tables
from models.errors import InvalidInputError
from models.kinds import family_settings
from models.translation.figures import WordPair
from models.translation.settings import TranslationSettings


def choose_dictionaries(services: Services, order: TrainingOrder) -> list[Dataset]:
    with services.database.read() as connection:
        datasets = choose_datasets(connection, order.datasets, "dictionary")
    if datasets and order.catalog is None:
        return datasets
    raise InvalidInputError(
        "A translation learns from dictionaries alone. Upload one to /v1/admin/datasets, with a "
        "word and its translation in each row, and leave `catalog` out.",
        code="no_pairs",
    )


def check_translation(services: Services, order: TrainingOrder) -> None:
    choose_dictionaries(services, order)
    settings = family_settings(TranslationSettings, order.kind, order.settings)
    choose_tables(services, order.name, settings)


def word_pairs(services: Services, dictionaries: Iterable[Dataset]) -> Iterator[WordPair]:
    for dataset in dictionaries:
        with open_dataset(services, dataset) as file:
            yield from file.dictionary()
