"""Testing a model on text, analogies or rated word pairs, and drawing a map of its words."""

import re
from pathlib import Path
from typing import Any

from app.cli.console import note
from app.cli.files import FileReading
from app.cli.output import whole_text
from app.language import choose_language_model
from app.model_cache import LoadedModel
from app.services import Services
from models.errors import InvalidInputError
from models.files.lines import first_lines, read_lines
from models.files.options import ReadOptions
from models.language import vector_figures, word_map
from models.language.figures import text_figures
from models.language.model import TextModel
from models.language.texts import read_text

_VECTOR_TESTS = {
    "analogies": vector_figures.analogy_figures,
    "similarity": vector_figures.similarity_figures,
}


def figures_for(
    services: Services,
    loaded: LoadedModel,
    file: Path,
    reading: FileReading,
    task: str,
    mix: str | None,
) -> dict[str, Any]:
    options = reading.options(services.settings.file_limits)
    if test := _VECTOR_TESTS.get(_task_of(file, options) if task == "auto" else task):
        if mix:
            raise InvalidInputError(
                f"{file.name} tests word vectors, which cannot be mixed. Leave out --mix."
            )
        return test(loaded.vectors, read_lines(file, options, reading.on_problem))
    lines = read_text(file, options, reading.on_problem)
    if isinstance(loaded.model, TextModel) and mix is None:
        return text_figures(loaded.model, lines)
    chosen = choose_language_model(services, loaded.name, loaded.version, mix)
    return text_figures(chosen.model, lines) | {"mix_weight": round(chosen.weight, 4)}


def draw_map(loaded: LoadedModel, words: str | None, path: Path) -> None:
    if path.suffix.lower() != ".svg":
        raise InvalidInputError(f"The map is an SVG picture. Name it {path.stem}.svg.")
    if not words:
        raise InvalidInputError("Choose the map's words, as in --words black,blk,white.")
    chosen = list(dict.fromkeys(filter(None, re.split(r"\s*,\s*", words.strip()))))
    points = word_map.project(loaded.vectors, chosen)
    with whole_text(path) as file:
        file.write(word_map.draw(chosen, points, loaded.name))
    note(f"Drew {len(chosen)} words in {path}.")


def _task_of(file: Path, options: ReadOptions) -> str:
    """A pipe cannot be read twice, and a workbook has no lines: both are taken for text."""
    start = first_lines(file, options)
    if vector_figures.holds_analogies(start):
        return "analogies"
    return "similarity" if vector_figures.holds_ratings(start) else "text"
