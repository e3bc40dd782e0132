"""Reading a dictionary: a word and one of its translations in each row."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from models.errors import InvalidInputError, TooLargeError
from models.files.columns import ColumnFinder, check_named_fields
from models.files.formats.grid import Cells
from models.files.headings import key, names_products
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadRowError, OnProblem, quoted
from models.files.table import naming, open_table
from models.language.line_files import convert_lines, first_lines
from models.language.texts import numbered_lines
from models.translation.figures import WordPair

_FIELDS = ("source", "target")
_DELIMITERS = "\t;,|"
_LONGEST_LINE = 1000


def read_dictionary(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[WordPair]:
    """Any table with the columns `source` and `target`, or lines of two words with no header."""
    if options.columns or _has_header(path, options):
        return _read_table(path, options, on_problem)
    lines = numbered_lines(path, options, on_problem)
    return convert_lines(lines, _pair_in_line, options.display_name or path.name, on_problem)


def holds_dictionary(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """By its header, or by lines of two delimited words. A column of tags repeats itself more."""
    if options.columns:
        return "target" in options.columns
    rows = [_cells(line, otherwise="\t") for line in first_lines(path, options)]
    seconds = {row[1] for row in rows if len(row) == 2 and row[1].isalpha() and row[1].islower()}
    is_bare = 2 * len(seconds) > len(rows) and not names_products(rows[0], {})
    return is_bare or _has_header(path, options)


def _has_header(path: Path, options: ReadOptions) -> bool:
    if not path.is_file():
        return False
    try:
        with open_table(path, _with_headings(options)) as table:
            return set(_FIELDS) <= set(map(key, table.header))
    except (InvalidInputError, TooLargeError):
        return False


def _with_headings(options: ReadOptions) -> ReadOptions:
    return replace(options, columns={field: field for field in _FIELDS} | dict(options.columns))


def _read_table(
    path: Path, options: ReadOptions, on_problem: OnProblem | None
) -> Iterator[WordPair]:
    with open_table(path, _with_headings(options)) as table:
        with naming(table.name):
            check_named_fields(options.columns, _FIELDS)
            finder = ColumnFinder(table.header, table.options.columns)
            columns = [finder.required(field) for field in _FIELDS]
        yield from table.read(lambda _, row: _pair([row[c.index] for c in columns]), on_problem)


def _pair_in_line(line: str) -> WordPair | None:
    cells = _cells(line.strip(), otherwise=" ")
    return _pair(cells) if cells and not line.startswith("#") else None


def _cells(line: str, otherwise: str) -> Cells:
    delimiter = next((each for each in _DELIMITERS if each in line), otherwise)
    (cells,) = csv.reader([line[:_LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True)
    return list(filter(None, map(str.strip, cells)))


def _pair(cells: Cells) -> WordPair:
    if len(cells) != 2 or not all(cells):
        raise BadRowError(
            f"{quoted(' | '.join(cells))} is not a word and its translation. Give each translation "
            "a row of two cells, or head the columns `source` and `target`."
        )
    return cells[0], cells[1]
