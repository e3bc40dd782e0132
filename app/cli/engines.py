"""The choice of engine, for the commands that can run on Spark."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from models.errors import InvalidInputError

Engine = Annotated[
    Literal["local", "spark"], typer.Option("--engine", help="Work in this process, or on Spark.")
]
Master = Annotated[
    str | None,
    typer.Option("--master", metavar="URL", help="Spark's master. By default, local[*]."),
]
# Tables are named by text, since a path would lose a slash of `s3a://`.
Destination = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write here, not to standard output. On Spark, a URL or NAME.parquet gets Parquet.",
    ),
]


def uses_spark(engine: str, master: str | None) -> bool:
    """If so, what Spark needs is known to be installed."""
    from app.spark.session import check_installed

    if engine == "spark":
        check_installed()
    elif master:
        raise InvalidInputError("--master is for Spark. Add --engine spark.")
    return engine == "spark"


def is_url(location: str) -> bool:
    return "://" in location


def local_file(location: str) -> Path:
    if is_url(location) or Path(location).is_dir():
        raise InvalidInputError(
            f"{location} is a folder or a URL. Name a file, or for Parquet add --engine spark."
        )
    return Path(location)


def local_output(location: str | None) -> Path | None:
    if location and Path(location).is_dir():
        raise InvalidInputError(f"{location} is a folder. Name a file to write.")
    return local_file(location) if location else None
