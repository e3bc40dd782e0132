"""Testing a translation on a dictionary."""

from pathlib import Path

from app.cli.files import FileReading
from app.model_cache import LoadedModel
from app.services import Services
from models.errors import InvalidInputError
from models.translation.dictionaries import read_dictionary
from models.translation.figures import translation_figures
from models.translation.model import Translator


def figures(
    services: Services, loaded: LoadedModel, file: Path, reading: FileReading
) -> dict[str, float]:
    assert isinstance(loaded.model, Translator)
    options = reading.options(services.settings.file_limits)
    found = translation_figures(loaded.model, read_dictionary(file, options, reading.on_problem))
    if not found["covered"]:
        raise InvalidInputError(
            f"The model knows both words of no pair in {file.name}. Put the source's words first.",
            code="no_pairs",
        )
    return found
