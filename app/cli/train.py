"""`samesku train`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.console import note
from app.cli.files import Columns, Delimiter, Encoding, FileReading, Sheet, SkipBadRows
from models.errors import InvalidInputError, UnavailableError

if TYPE_CHECKING:
    from models.files.options import FileLimits
    from models.product import LabelledPair


def train(
    kind: Annotated[str, typer.Argument(help="equivalence or averaged.")],
    files: Annotated[
        list[Path], typer.Argument(help="Labelled pairs, or offers with a cluster or a GTIN.")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the kind.")] = None,
    valid: Annotated[
        Path | None, typer.Option(help="Labels to validate on. By default, a part of FILES.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="auto|cpu|gpu")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same model.")] = None,
    epochs: Annotated[int | None, typer.Option(help="The most passes over the data.")] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Any other setting. Repeat for more."),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights, not the starter's.")
    ] = False,
    activate: Annotated[bool, typer.Option(help="Serve the new version at once.")] = True,
    columns: Columns = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    delimiter: Delimiter = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Train a model, and store it as the next version of its name."""
    from app.services import open_services
    from models.kinds import family_settings
    from models.matching.settings import TrainingSettings
    from models.store.changes import check_destination, save_version
    from models.store.starters import read_starter

    name = kind if name is None else name
    settings = family_settings(
        TrainingSettings, kind, _values(setting, device=device, seed=seed, epochs=epochs)
    )
    reading = FileReading(columns, sheet, encoding, delimiter, skip_bad_rows)
    _check_installed()
    with open_services() as services:
        with services.database.read() as connection:
            check_destination(connection, name, kind)
        limits = services.settings.file_limits
        pairs = _labels(files, reading, limits)
        held_back = _labels([valid], reading, limits) if valid else None

        from training.matchers import train_matcher

        start = None if from_scratch else read_starter(kind)
        model = train_matcher(kind, pairs, settings, valid=held_back, start=start, on_epoch=note)
        with services.database.write() as connection:
            stored = save_version(connection, name, model, activate=activate)
    outcome = {"name": name, "version": stored.version, "active": stored.active}
    print(json.dumps(outcome | {"metrics": model.metrics}, indent=2))


def _values(assignments: list[str] | None, **named: Any) -> dict[str, Any]:
    values = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InvalidInputError(f"--set takes NAME=VALUE, but was given {assignment!r}.")
        values[key.strip()] = value.strip()
    return values | {key: value for key, value in named.items() if value is not None}


def _check_installed() -> None:
    if not (find_spec("pytensor") and find_spec("jax")):
        raise UnavailableError(
            "Training needs the `training` extra. In Samesku's folder, run "
            "`pip install '.[training]'`.",
            code="training_not_installed",
        )


def _labels(files: list[Path], reading: FileReading, limits: "FileLimits") -> list["LabelledPair"]:
    from models.files.pairs import holds_pairs, read_pairs
    from models.files.products import read_listings
    from models.matching.labels import check_labels, clean_labels
    from training.mining import mine_pairs

    found: list[LabelledPair] = []
    options = reading.options(limits)
    for file in files:
        if holds_pairs(file, options):
            found += read_pairs(file, options, on_problem=reading.on_problem)
        else:
            found += mine_pairs(read_listings(file, options, on_problem=reading.on_problem))
    pairs, contradictions = clean_labels(found)
    for left, right, _ in contradictions:
        note(f"Dropped a pair that is labelled both ways: {left.name!r} and {right.name!r}")
    check_labels(pairs)
    note(f"Read {len(pairs):,} labelled pairs, of which {sum(p.match for p in pairs):,} match.")
    return pairs
