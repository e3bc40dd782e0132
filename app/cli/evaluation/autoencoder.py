"""Testing an autoencoder on trees, text or labelled pairs."""

from pathlib import Path
from typing import Any

from app.cli.files import FileReading
from app.model_cache import LoadedModel
from app.services import Services
from models.autoencoder.figures import autoencoder_figures
from models.autoencoder.model import Autoencoder
from models.autoencoder.reading import read_examples
from models.errors import InvalidInputError


def figures(
    services: Services, loaded: LoadedModel, file: Path, reading: FileReading
) -> dict[str, Any]:
    assert isinstance(loaded.model, Autoencoder)
    options = reading.options(services.settings.file_limits)
    found = autoencoder_figures(loaded.model, [*read_examples(file, options, reading.on_problem)])
    if not (found["words"] or "pairs" in found):
        raise InvalidInputError(
            f"{file.name} holds no phrase of two words or more.", code="empty_corpus"
        )
    return found
