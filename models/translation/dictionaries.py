"""Reading a dictionary: a word and one of its translations in each row."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from models.errors import InvalidInputError, TooLargeError
from models.files.columns import ColumnFinder, check_named_fields
from models.files.formats.delimited import named_delimiter
from models.files.formats.grid import HEADER_SEARCH_ROWS, Cells
from models.files.headings import key, names_products
from models.files.lines import convert_lines, first_lines, numbered_lines
from models.files.options import DEFAULT_OPTIONS, ReadOptions
from models.files.problems import BadRowError, OnProblem, quoted
from models.files.table import naming, open_table
from models.translation.figures import WordPair

_FIELDS = ("source", "target")
_DELIMITERS = "\t;,|"
_LONGEST_LINE = 1000
_NEVER_LINES = {".xlsx", ".parquet", ".json", ".jsonl", ".ndjson", ".xml"}


def read_dictionary(
    path: Path, options: ReadOptions = DEFAULT_OPTIONS, on_problem: OnProblem | None = None
) -> Iterator[WordPair]:
    """Any table with the columns `source` and `target`, or lines of two words with no header."""
    if options.columns or path.suffix.lower() in _NEVER_LINES or _has_header(path, options):
        return _read_table(path, options, on_problem)
    return _read_lines(path, options, on_problem)


def holds_dictionary(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    """By its header, or by lines of two delimited words. A column of tags repeats itself more."""
    if options.columns:
        return "target" in options.columns
    lines = first_lines(path, options)
    delimiter = _delimiter(lines, options) or "\t"
    rows = [_cells(line, delimiter) for line in lines]
    seconds = {row[1] for row in rows if len(row) == 2 and _is_word(row[1])}
    is_bare = 2 * len(seconds) > len(rows) and not names_products(rows[0], {})
    return is_bare or _has_header(path, options)


def _is_word(cell: str) -> bool:
    return cell[0].isalpha() and not cell.isupper() and not {" ", "-"} & set(cell)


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


def _read_lines(
    path: Path, options: ReadOptions, on_problem: OnProblem | None
) -> Iterator[WordPair]:
    """Not as a table, whose reader would take a pair such as `title,título` for the header."""
    numbered = numbered_lines(path, options, on_problem)
    lines = ((number, line) for number, line in numbered if not line.startswith("#"))
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    delimiter = _delimiter([line for _, line in top], options) or " "

    def convert(line: str) -> WordPair | None:
        return _pair(cells) if (cells := _cells(line, delimiter)) else None

    return convert_lines(chain(top, lines), convert, options.name_of(path), on_problem)


def _delimiter(lines: list[str], options: ReadOptions) -> str | None:
    """The one that is named, or else that most of the filled lines have."""
    if options.delimiter:
        return named_delimiter(options.delimiter)
    filled = list(filter(None, lines))
    usual = (each for each in _DELIMITERS if 2 * sum(each in line for line in filled) > len(filled))
    return next(usual, None)


def _cells(line: str, delimiter: str) -> Cells:
    (cells,) = csv.reader([line[:_LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True)
    return list(filter(None, map(str.strip, cells)))


def _pair(cells: Cells) -> WordPair:
    if len(cells) != 2 or not all(cells):
        raise BadRowError(
            f"{quoted(' | '.join(cells))} is not a word and its translation. Give each translation "
            "a row of two cells, or head the columns `source` and `target`."
        )
    return cells[0], cells[1]
