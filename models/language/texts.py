"""Reading a file as lines of text: plain text as it is, and a table as its product names."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from models.errors import InvalidInputError, TooLargeError
from models.files.lines import read_lines
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.pairs import holds_pairs, open_pair_rows, read_pairs
from models.files.problems import OnProblem
from models.files.products import read_listings
from models.files.table import open_table
from models.files.unpacking import has_suffix

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".xml"}


def read_text(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[str]:
    if holds_text(path, options):
        yield from read_lines(path, options, on_problem)
    elif holds_pairs(path, options):
        with open_pair_rows(path, options, on_problem=on_problem) as pairs:
            for left, right, _ in pairs.rows:
                yield from (left.name, right.name)
    else:
        without_ids = replace(options, columns={"id": "", **options.columns})
        for listing in read_listings(path, without_ids, on_problem=on_problem):
            yield listing.product.name


def holds_text(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """A file is a table by its name, by the options given, or by a header that names products."""
    if options.columns or has_suffix(path, _TABLE_SUFFIXES):
        return False
    return not (path.is_file() and _names_products(path, options))  # A pipe can be read only once.


def _names_products(path: Path, options: ReadOptions) -> bool:
    try:
        with open_table(path, options) as table:
            if len(table.header) < 2:
                return False
        read = read_pairs if holds_pairs(path, options) else read_listings
        next(read(path, options, on_problem=lambda _: None), None)
    except (InvalidInputError, TooLargeError):
        return False
    return True
