"""The phrases that an autoencoder learns from."""

from collections.abc import Iterator

from app.admin.datasets.uploads import open_dataset
from app.admin.orders import TrainingOrder
from app.admin.text.data import Texts, choose_texts
from app.catalog.pages import product_names
from app.services import Services
from models.autoencoder.examples import Example, line_of
from models.autoencoder.reading import read_paraphrases, read_trees
from models.autoencoder.settings import AutoencoderSettings
from models.kinds import Model, family_settings


def choose_phrases(services: Services, order: TrainingOrder) -> tuple[Texts, Model | None]:
    """The data, and the model to start from."""
    start_from = family_settings(AutoencoderSettings, order.kind, order.settings).start_from
    texts = choose_texts(services, order, "trees")
    return texts, services.models.get(start_from).model if start_from else None


def examples_of(services: Services, texts: Texts) -> Iterator[Example]:
    for dataset in texts.datasets:
        with open_dataset(services, dataset) as file:
            if dataset.contents == "trees":
                yield from read_trees(file.path, file.options, file.on_problem)
            elif dataset.contents == "pairs":
                yield from read_paraphrases(file.path, file.options, file.on_problem)
            else:
                yield from map(line_of, file.lines())
    if texts.catalog:
        yield from map(line_of, product_names(services.database, texts.catalog))
