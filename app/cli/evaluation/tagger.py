"""Testing a tagger on a CoNLL file."""

from pathlib import Path
from typing import Any

from app.cli.console import note
from app.cli.files import FileReading
from app.model_cache import LoadedModel
from app.services import Services
from models.errors import InvalidInputError
from models.tagger.conll import read_conll
from models.tagger.model import Tagger
from models.tagger.scoring import score_tasks
from models.tagger.tasks import by_task


def figures(
    services: Services, loaded: LoadedModel, file: Path, reading: FileReading
) -> dict[str, Any]:
    tagger = loaded.model
    assert isinstance(tagger, Tagger)
    options = reading.options(services.settings.file_limits)
    tasks = by_task(read_conll(file, options, reading.on_problem))
    if not tasks:
        raise InvalidInputError(f"Every sentence of {file.name} is bad.", code="no_labels")
    if not (scores := score_tasks(tagger, tasks)):
        tagger.check_tasks(tasks)
    for task in tasks.keys() - scores.keys():
        note(f"Skipped the column of {task}, as the model has no such task.")
    return {"tasks": scores}
