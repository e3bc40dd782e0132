"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import IO

from models.files.formulas import guard


class CsvWriter:
    """Writes `header` at once. Open a file with `newline=""`, as for any CSV writer."""

    def __init__(self, stream: IO[str], header: Iterable[str]) -> None:
        self._writer = csv.writer(_UnixLines(stream))
        self.write(header)

    def write(self, cells: Iterable[object]) -> None:
        """None is an empty cell, and a truth value is `true` or `false`."""
        self._writer.writerow(map(_as_cell, cells))

    def write_all(self, rows: Iterable[Iterable[object]]) -> None:
        for cells in rows:
            self.write(cells)


class _UnixLines:
    """Ends rows with LF. Asking `csv` for that would stop it quoting a CR before Python 3.13."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, row: str) -> None:
        self._stream.write(row.removesuffix("\r\n") + "\n")


def _as_cell(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else guard(str(value))
