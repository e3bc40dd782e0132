"""Reading a file as lines of text: plain text as it is, and a table as its product names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from models.errors import InvalidInputError, TooLargeError
from models.files.decoding import UNDECODED, TextFile, find_encoding
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.pairs import holds_pairs, read_pairs
from models.files.problems import BadFileError, OnProblem, RowProblem
from models.files.products import read_listings
from models.files.table import naming, open_table
from models.files.unpacking import open_unpacked

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".xml"}
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19]")


def read_text(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[str]:
    if holds_text(path, options):
        yield from read_lines(path, options, on_problem)
    elif holds_pairs(path, options):
        for left, right, _ in read_pairs(path, options, on_problem=on_problem):
            yield from (left.name, right.name)
    else:
        without_ids = replace(options, columns={"id": "", **options.columns})
        for listing in read_listings(path, without_ids, on_problem=on_problem):
            yield listing.product.name


def holds_text(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """A file is a table by its name, by the options given, or by a header that names products."""
    if options.columns or _TABLE_SUFFIXES.intersection(s.lower() for s in path.suffixes[-2:]):
        return False
    return not (path.is_file() and _names_products(path, options))  # A pipe can be read only once.


def read_lines(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[str]:
    """The lines that are not blank. The file may be compressed, and a line of any length."""
    lines = (line for _, line in numbered_lines(path, options, on_problem))
    return filter(None, (line.strip().strip("\ufeff\x1a") for line in lines))


def numbered_lines(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[tuple[int, str]]:
    """Every line, with its indentation, for readers whose messages name one."""
    name = options.display_name or path.name
    with naming(name), open_unpacked(path, options.limits) as file:
        encoding, longest = find_encoding(file, options.encoding), options.limits.max_row_length
        with TextFile(file, encoding, longest).open() as text:
            for number, line in enumerate(_pieces(text, longest), start=1):
                if not (_NOT_TEXT.search(line) or UNDECODED.search(line)):
                    yield number, line.strip("\ufeff").rstrip().rstrip("\x1a")
                elif on_problem:
                    on_problem(RowProblem(name, number, None, f"It is not {encoding} text."))
                else:
                    raise BadFileError(
                        f"Line {number} is not {encoding} text. Save the file as plain UTF-8 text, "
                        "or name its encoding."
                    )


def _pieces(text: TextIO, longest: int) -> Iterator[str]:
    """Lines, of which one that is too long is cut after a word. text8 is a single line."""
    rest = ""
    while line := rest + text.readline(longest):
        cut = line.rfind(" ") + 1 if len(line) >= longest and line[-1] not in "\r\n" else 0
        line, rest = (line[:cut], line[cut:]) if cut else (line, "")
        yield line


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
