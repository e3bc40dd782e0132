"""Read a table that the `samesku` package sends: columns of values, or a file's path.

Columns go through the readers of files, so both are understood alike. Their rows count from 0.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field, SkipValidation

from app.options import RequestModel
from models.errors import InvalidInputError
from models.files.columns import Column
from models.files.grid import Cells, RawTable, Row, as_text
from models.files.options import FileLimits, ReadOptions
from models.files.problems import RowProblem
from models.files.products import open_rows, row_reader
from models.files.table import Table, open_table
from models.product import Listing

_GENERATED_ID = re.compile(r"[0-9a-f]{16}(-\d+)?")
_PASSED_OVER = "The row is empty or repeats the header, so it is left out."

# Each row's number and cells, and its listing unless it is no product.
_ParsedRows = Iterator[tuple[int, Cells, Listing | None]]


class SentTable(RequestModel):
    """A `path`, or else a `header` with a list of `values` for each heading."""

    name: str
    columns: dict[str, str]
    path: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: list[str] = Field([])
    values: list[SkipValidation[list[Any]]] = Field([])

    def read_options(self, limits: FileLimits, truth: str | None) -> ReadOptions:
        """Give the options. The `truth` column is each row's `cluster`, and no other field."""
        if truth is not None and not truth.strip():
            raise InvalidInputError("`truth` takes the heading of a column, such as ean.")
        columns: Mapping[str, str] = self.columns | ({"cluster": truth} if truth else {})
        return ReadOptions(columns, self.sheet, self.encoding, self.delimiter, limits=limits)


@dataclass
class ReadTable:
    """A table's listings, with each one's place in `rows`: among the values, or else in `cells`.

    `key` says what the caller knows a row by: the column of this number, the `row` itself if the
    table has no ids, or else the listing's id.
    """

    header: Cells
    listings: list[Listing] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    cells: list[Cells] = field(default_factory=list)
    key: int | Literal["row"] | None = None
    problems: list[RowProblem] = field(default_factory=list)
    warnings: list[RowProblem] = field(default_factory=list)

    def add(self, row: int, listing: Listing | None) -> None:
        if listing:
            self.rows.append(row)
            self.listings.append(listing)


def read_table(sent: SentTable, options: ReadOptions, *, keep_cells: bool = False) -> ReadTable:
    """Read every good row, and list the bad ones. `keep_cells` also keeps a file's own cells."""
    if sent.path is None:
        return _read_values(sent, options)
    with open_table(sent.path, options) as table:
        read = ReadTable(table.header)
        with _open_listings(table, read) as (_, rows):
            for _number, cells, listing in rows:
                read.add(len(read.cells), listing)
                read.cells += [cells] * keep_cells
    return read


def _read_values(sent: SentTable, options: ReadOptions) -> ReadTable:
    def raw_rows() -> Iterator[Row]:
        return enumerate(list(map(as_text, row)) for row in zip(*sent.values, strict=True))

    table = Table(sent.name, RawTable([each.strip() for each in sent.header], raw_rows), options)
    if not any(sent.values):
        return ReadTable(sent.header, key=_key_of_empty(table))
    read, unseen = ReadTable(sent.header), set(range(len(sent.values[0])))
    with _open_listings(table, read) as (id_column, rows):
        for number, _cells, listing in rows:
            read.add(number, listing)
            unseen.remove(number)
    unseen -= {problem.row for problem in read.problems}
    read.warnings += (RowProblem(sent.name, row, None, _PASSED_OVER) for row in sorted(unseen))
    read.key = _key(sent, id_column, read)
    return read


@contextmanager
def _open_listings(table: Table, read: ReadTable) -> Iterator[tuple[Column | None, _ParsedRows]]:
    """Yield the column of ids, and the rows. Their problems and warnings go to `read`."""
    with open_rows(table, read.warnings.append) as (layout, convert):
        rows = table.read(lambda at, cells: (at, cells, convert(at, cells)), read.problems.append)
        yield layout.id, rows


def _key_of_empty(table: Table) -> int | Literal["row"]:
    with suppress(InvalidInputError):  # With no rows, it needs no column of names.
        if id_column := row_reader(table, []).layout.id:
            return id_column.index
    return "row"


def _key(sent: SentTable, id_column: Column | None, read: ReadTable) -> int | Literal["row"] | None:
    ids = [listing.id for listing in read.listings]
    if id_column and [as_text(sent.values[id_column.index][row]) for row in read.rows] == ids:
        return id_column.index
    return "row" if all(map(_GENERATED_ID.fullmatch, ids)) else None
