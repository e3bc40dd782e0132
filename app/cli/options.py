"""Options that several commands share, and their conversion to what the library takes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.console import print_stderr
from app.cli.output import OUTPUT_HELP
from models.errors import InvalidInputError
from models.files.options import FileLimits, ReadOptions
from models.names.kinds import CONFLICT_KINDS
from models.product import Listing

if TYPE_CHECKING:
    from models.files.problems import OnProblem, RowProblem

MAX_SHOWN_WARNINGS = 5

# For commands that give verdicts.
Model = Annotated[
    str | None, typer.Option("--model", help="The matcher to ask. By default, equivalence.")
]
Version = Annotated[
    int | None, typer.Option("--version", min=1, help="A version other than the active one.")
]
Threshold = Annotated[
    float | None,
    typer.Option("--threshold", min=0, max=1, help="The score from which `match` is true."),
]
Explain = Annotated[bool, typer.Option("--explain", help="Also say what moved the score.")]
Ignore = Annotated[
    list[str] | None,
    typer.Option(
        "--ignore",
        metavar="KIND",
        help="A kind of difference that does not count; repeat it for more: "
        f"{', '.join(CONFLICT_KINDS)}.",
    ),
]
GlossaryFile = Annotated[
    Path | None,
    typer.Option(
        "--glossary",
        help="Your own synonyms, words that differ, and noise: JSON, or a table with left, right "
        "and kind.",
    ),
]

# For commands that read a table.
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=HEADING", help="The column that holds a field. Repeat for more."
    ),
]
Sheet = Annotated[str | None, typer.Option("--sheet", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", help="Such as cp1251, if the file is ambiguous or the guess wrong."),
]
Delimiter = Annotated[
    str | None, typer.Option("--delimiter", help="Such as ';' or tab, if the guess is wrong.")
]
SkipBadRows = Annotated[
    bool, typer.Option("--skip-bad-rows", help="List bad rows and go on, instead of stopping.")
]

# For commands that can run on Spark.
Engine = Annotated[
    Literal["local", "spark"], typer.Option("--engine", help="Work in this process, or on Spark.")
]
Master = Annotated[
    str | None,
    typer.Option("--master", metavar="URL", help="Spark's master. By default, local[*]."),
]
# A string, not a Path, which would drop a slash from `s3a://`.
Destination = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help=f"{OUTPUT_HELP} On Spark, a URL or NAME.parquet gets Parquet.",
    ),
]


@dataclass(frozen=True)
class FileOptions:
    """The options for reading one table, as given on the command line."""

    columns: list[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    skip_bad_rows: bool = False

    def read_options(self, limits: FileLimits) -> ReadOptions:
        """Convert to what the readers of `models.files` take."""
        columns = _parse_columns(self.columns or ())
        return ReadOptions(columns, self.sheet, self.encoding, self.delimiter, limits=limits)

    def with_truth(self, heading: str | None) -> "FileOptions":
        """Read the `--truth` column as each row's `cluster`, and as no field of its product."""
        if heading is None:
            return self
        if not heading.strip():
            raise InvalidInputError("--truth takes the heading of a column, such as ean.")
        return replace(self, columns=[*(self.columns or ()), f"cluster={heading}"])

    def listings(self, path: Path, limits: FileLimits) -> Iterator[Listing]:
        """Stream a file's listings, printing its warnings and skipped rows."""
        from models.files.products import read_listings

        options = self.read_options(limits)
        with printed_warnings() as warn:
            yield from read_listings(path, options, on_problem=self.on_problem, on_warning=warn)

    @property
    def on_problem(self) -> "OnProblem | None":
        """The handler that prints a skipped row, or None if a bad row should stop the command."""
        return (lambda problem: print_stderr(f"Skipped {problem}")) if self.skip_bad_rows else None


def _parse_columns(values: Iterable[str]) -> dict[str, str]:
    """Parse `--column FIELD=HEADING` values into headings by field."""
    columns = {}
    for value in values:
        field, equals, heading = value.partition("=")
        if not equals:
            raise InvalidInputError(
                f"--column takes FIELD=HEADING, such as name=Title, but was given {value!r}."
            )
        columns[field.strip().lower()] = heading
    return columns


@contextmanager
def printed_warnings() -> Iterator["OnProblem"]:
    """Yield a handler that prints a file's first few warnings, and at the end count the rest."""
    count, file = 0, ""

    def warn(warning: "RowProblem") -> None:
        nonlocal count, file
        count, file = count + 1, warning.file
        if count <= MAX_SHOWN_WARNINGS:
            print_stderr(f"Warning: {warning}")

    yield warn
    if count > MAX_SHOWN_WARNINGS:
        print_stderr(f"Warning: {file}: {count - MAX_SHOWN_WARNINGS:,} more warnings.")


def uses_spark(engine: str, master: str | None) -> bool:
    """Tell whether Spark was chosen, and if so check that pyspark and Java are installed."""
    from app.spark.session import check_installed

    if engine == "spark":
        check_installed()
    elif master:
        raise InvalidInputError("--master is for Spark. Add --engine spark.")
    return engine == "spark"


def is_url(location: str) -> bool:
    return "://" in location


def local_file(location: str) -> Path:
    """Convert an input's location to a path, refusing the folders and URLs that need Spark."""
    if is_url(location) or Path(location).is_dir():
        raise InvalidInputError(
            f"{location} is a folder or a URL. Name a file, or for Parquet add --engine spark."
        )
    return Path(location)


def local_output(location: str | None) -> Path | None:
    """Convert an output's location to a path, or to None for standard output."""
    if location and Path(location).is_dir():
        raise InvalidInputError(f"{location} is a folder. Name a file to write.")
    return local_file(location) if location else None
