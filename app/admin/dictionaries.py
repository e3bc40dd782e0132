"""The data and the gate of a translation's training job."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.admin.datasets import Dataset, choose_datasets
from app.admin.gate import Ruling, higher_wins
from app.admin.orders import TrainingOrder
from app.jobs.records import Json
from app.services import Services
from app.translation import choose_tables
from models.errors import InvalidInputError
from models.kinds import family_settings
from models.translation.figures import WordPair, translation_figures
from models.translation.settings import TranslationSettings

FEWEST_HELD_OUT = 5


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


@dataclass(frozen=True)
class TranslationGate:
    """`merit` is the precision at 1 over all the words, as versions may differ in coverage."""

    held_out: Sequence[WordPair]

    def scores(self, model: Any) -> Json | None:
        figures = translation_figures(model, self.held_out)
        if figures["words"] < FEWEST_HELD_OUT:
            return None
        merit = figures["precision_at_1"] * figures["covered"] / figures["words"]
        return {**figures, "merit": round(merit, 4)}

    def compare(self, new: Json | None, active: Json | None) -> Ruling:
        return higher_wins("merit", new, active, f"fewer than {FEWEST_HELD_OUT} held-out words")
