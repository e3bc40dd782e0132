"""`python -m training.starter DATA_FOLDER`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import models
from models.store.bundle import write_bundle
from training.loop import EpochReport
from training.matchers import teach
from training.starter.course import SETTINGS, Syllabus, starter_settings

SHIPPED = Path(models.__file__).parent / "starter"


def rebuild(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind.")] = None,
    without: Annotated[list[str] | None, typer.Option(help="Leave this pair set out.")] = None,
    output: Annotated[Path, typer.Option(help="The folder for the bundles.")] = SHIPPED,
    seed: int = 0,
) -> None:
    """Train the starter matchers on the public product data in FOLDER."""
    syllabus = Syllabus(folder, seed)
    output.mkdir(parents=True, exist_ok=True)
    for name in kind or SETTINGS:
        plan = syllabus.course if name == "equivalence" else syllabus.labelled_course
        course, settings = plan(without or ()), starter_settings(name, seed)
        print(f"Training {name} on {len(course.pairs):,} pairs.", file=sys.stderr)
        write_bundle(teach(name, course, settings, on_epoch=_show), output / f"{name}.samesku")


def _show(report: EpochReport) -> None:
    print(report, file=sys.stderr)


if __name__ == "__main__":
    typer.run(rebuild)
