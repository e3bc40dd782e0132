"""Write CSV and xlsx in which a spreadsheet will run no text as a formula."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

MAX_SHEET_ROWS = 1_048_576
_MEASURED_ROWS = 100
_MAX_COLUMN_WIDTH = 60

# Text that already starts with apostrophes is escaped too, so that unescaping is exact.
_FORMULA = re.compile(r"[' ]*[=+\-@\t\r＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_DIGITS_AS_FORMULA = re.compile(r'="([0-9]+)"')
_FORMULA_AFTER_SEPARATOR = re.compile(r'(?<=[;\t\r\n])(?=[" ]*[=+\-@＝＋－＠])')
# What XML cannot hold, and text that would be read as the escape for it.
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class CsvWriter:
    """A CSV writer that escapes formulas.

    Writes `header` at once. Open a file with `newline=""`, as for any CSV writer.
    """

    def __init__(self, stream: IO[str], header: Iterable[str]) -> None:
        self._writer = csv.writer(_UnixLines(stream))
        self.write(header)

    def write(self, cells: Iterable[object]) -> None:
        """Write one row. None is an empty cell, and a truth value is `true` or `false`."""
        self._writer.writerow(map(_as_cell, cells))

    def write_all(self, rows: Iterable[Iterable[object]]) -> None:
        for cells in rows:
            self.write(cells)


class ExcelCsvWriter(CsvWriter):
    """CSV to open by a double click, rather than to read with a program.

    Without a byte order mark, Excel would read it in the system's code page. Where the list
    separator is a semicolon, Excel splits inside our cells, so formulas are escaped there too.
    """

    def __init__(self, stream: IO[str], header: Iterable[str]) -> None:
        stream.write("\ufeff")
        super().__init__(stream, header)

    def write(self, cells: Iterable[object]) -> None:
        self._writer.writerow(_FORMULA_AFTER_SEPARATOR.sub("'", _as_cell(each)) for each in cells)


class _UnixLines:
    """A stream that ends rows with LF.

    Asking `csv` for that would stop it quoting a CR before Python 3.13.
    """

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream

    def write(self, row: str) -> None:
        self._stream.write(row.removesuffix("\r\n") + "\n")


def _as_cell(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else escape_formula(str(value))


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, except a plain number."""
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`, and unwrap the `="00123"` with which exporters protect zeros."""
    if cell.startswith("'"):
        return cell[1:] if _FORMULA.match(cell, 1) else cell
    digits = _DIGITS_AS_FORMULA.fullmatch(cell)
    return digits[1] if digits else cell


def with_numbers(
    header: Sequence[str], rows: Iterable[Iterable[object]], numbers: Collection[str]
) -> Iterator[list[object]]:
    """Turn the text under the headings `numbers` into numbers, which print as they were written."""

    def typed(heading: str, cell: object) -> object:
        if cell == "":
            return None
        return Decimal(cell) if heading in numbers and isinstance(cell, str) else cell

    return ([typed(*each) for each in zip(header, row, strict=True)] for row in rows)


def write_workbook(
    stream: IO[bytes], header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write xlsx, in which text stays text and so an id keeps its zeros.

    Rows that one sheet cannot hold go on in the next. Memory stays flat.
    """
    from openpyxl import Workbook

    book, rest = Workbook(write_only=True), map(list, rows)
    while (first := list(islice(rest, _MEASURED_ROWS))) or not book.sheetnames:
        sheet = book.create_sheet()
        _fit_columns(sheet, [header, *first])
        for cells in islice(chain([header], first, rest), MAX_SHEET_ROWS):
            sheet.append([_as_sheet_cell(sheet, each) for each in cells])
    book.save(stream)


def _fit_columns(sheet: Any, rows: Sequence[Sequence[object]]) -> None:
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    for number, cells in enumerate(zip(*rows, strict=True), 1):
        width = min(max(len(str(each)) for each in cells) + 2, _MAX_COLUMN_WIDTH)
        sheet.column_dimensions[get_column_letter(number)].width = width


def _as_sheet_cell(sheet: Any, value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _NEEDS_XLSX_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if not text.startswith(("=", "#")):
        return text
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl took it for a formula or an error.
    return cell
