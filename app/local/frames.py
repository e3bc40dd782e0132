"""Read a table that the `samesku` package sends: columns of values, or a file's path.

Columns go through the readers of files, so both are understood alike. Their rows count from 0.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field, SkipValidation

from app.options import RequestModel
from models.errors import InvalidInputError
from models.files.columns import Column
from models.files.grid import Cells, RawTable, Row, as_text
from models.files.options import FileLimits, ReadOptions
from models.files.problems import RowProblem
from models.files.products import open_rows, read_listings
from models.files.table import Table
from models.product import Listing

_GENERATED_ID = re.compile(r"[0-9a-f]{16}(-\d+)?")
_PASSED_OVER = "The row is empty or repeats the header, so it is left out."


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
    """A table's listings. For columns of values, `rows` has the position of each.

    `key` says what the caller knows a row by: the column of this number, the `row` itself if the
    table has no ids, or else the listing's id.
    """

    listings: list[Listing] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    key: int | Literal["row"] | None = None
    problems: list[RowProblem] = field(default_factory=list)
    warnings: list[RowProblem] = field(default_factory=list)


def read_table(sent: SentTable, options: ReadOptions) -> ReadTable:
    """Read every good row, and list the bad ones."""
    read = ReadTable()
    if sent.path is not None:
        read.listings += read_listings(
            sent.path, options, on_problem=read.problems.append, on_warning=read.warnings.append
        )
    elif any(sent.values):
        _read_values(sent, options, read)
    return read


def _read_values(sent: SentTable, options: ReadOptions, read: ReadTable) -> None:
    def rows() -> Iterator[Row]:
        return enumerate(list(map(as_text, row)) for row in zip(*sent.values, strict=True))

    table = Table(sent.name, RawTable([each.strip() for each in sent.header], rows), options)
    unseen = set(range(len(sent.values[0])))
    with open_rows(table, read.warnings.append) as (layout, convert):

        def numbered(number: int, cells: Cells) -> tuple[int, Listing] | None:
            unseen.remove(number)
            return (number, listing) if (listing := convert(number, cells)) else None

        for number, listing in table.read(numbered, read.problems.append):
            read.rows.append(number)
            read.listings.append(listing)
    unseen -= {problem.row for problem in read.problems}
    read.warnings += (RowProblem(sent.name, row, None, _PASSED_OVER) for row in sorted(unseen))
    read.key = _key(sent, layout.id, read)


def _key(sent: SentTable, id_column: Column | None, read: ReadTable) -> int | Literal["row"] | None:
    ids = [listing.id for listing in read.listings]
    if id_column and [as_text(sent.values[id_column.index][row]) for row in read.rows] == ids:
        return id_column.index
    return "row" if all(map(_GENERATED_ID.fullmatch, ids)) else None
