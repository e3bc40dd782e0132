"""Training a translation from the command line."""

from pathlib import Path

from app.cli.console import note
from app.cli.training.order import Order
from app.services import Services
from app.translation import choose_tables
from models.kinds import family_settings
from models.translation.dictionaries import read_dictionary
from models.translation.figures import WordPair
from models.translation.settings import TranslationSettings
from models.version import TrainedModel
from training.translation.train import train_translation


def train(services: Services, order: Order) -> TrainedModel:
    order.refuse("catalog", "start_from")
    settings = family_settings(TranslationSettings, order.kind, order.settings)
    options = order.reading.options(services.settings.file_limits)

    def read(path: Path) -> list[WordPair]:
        return list(read_dictionary(path, options, order.reading.on_problem))

    return train_translation(
        *choose_tables(services, order.name, settings),
        [pair for file in order.files for pair in read(file)],
        settings,
        valid=read(order.valid) if order.valid else None,
        on_epoch=note,
    )
