"""What the commands that rebuild the starters have in common."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from models.store.bundle import write_bundle
from models.version import TrainedModel


def _create_folder(folder: Path) -> Path:
    """Create the output folder at once, so that a bad path wastes no training."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder


Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False)]
Output = Annotated[Path, typer.Option(callback=_create_folder, help="The folder for the bundles.")]
Shops = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="Also learn from these shops.")
]
Kinds = Annotated[list[str] | None, typer.Option(help="Only this kind.")]


def print_to_stderr(report: object) -> None:
    print(report, file=sys.stderr)


def write_starter(model: TrainedModel, output: Path, name: str | None = None) -> None:
    """Write the model to `output` as a bundle, by default named after its kind."""
    name = name or model.kind
    write_bundle(model, output / f"{name}.samesku")
    print_to_stderr(f"{name}: {model.metrics}")


def with_rounded_table(model: TrainedModel, steps: int) -> TrainedModel:
    """Round the table to about `steps` values a standard deviation, so that it compresses well.

    The step is a power of two, which float16 holds exactly.
    """
    vectors = model.table.vectors.astype(np.float32)
    if not vectors.size:
        return model
    step = 2 ** np.round(np.log2(vectors.std() / steps))
    rounded = np.round(vectors / step).astype(int) * step
    return replace(model, table=replace(model.table, vectors=rounded.astype(np.float16)))
