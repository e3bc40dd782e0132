"""The data and the gate of an autoencoder's training job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.datasets import open_dataset
from app.admin.gate import Ruling, higher_wins
from app.admin.orders import TrainingOrder
from app.admin.texts import Texts, catalogue_names, choose_texts
from app.jobs.records import Json
from app.services import Services
from models.autoencoder.examples import Example, line_of
from models.autoencoder.figures import autoencoder_figures
from models.autoencoder.reading import read_paraphrases, read_trees
from models.autoencoder.settings import AutoencoderSettings
from models.kinds import Model, family_settings

FEWEST_HELD_OUT = 5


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
        yield from map(line_of, catalogue_names(services, texts.catalog))


@dataclass(frozen=True)
class PhraseGate:
    """`merit` is the share of words that come back, averaged with any paraphrase accuracy."""

    held_out: Sequence[Example]

    def scores(self, model: Any) -> Json | None:
        if len(self.held_out) < FEWEST_HELD_OUT:
            return None
        figures = autoencoder_figures(model, self.held_out)
        recovered = figures["recovered"]
        merit = (recovered + figures.get("paraphrase_accuracy", recovered)) / 2
        return figures | {"merit": round(merit, 4)}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        return higher_wins("merit", new, active, f"fewer than {FEWEST_HELD_OUT} held-out lines")
