"""Send a table as a file: CSV for programs, and CSV or xlsx for spreadsheets."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import Literal

from fastapi.responses import StreamingResponse

from app.api.routing import download_response
from app.jobs.files import chunks_of
from models.batches import batched
from models.files.writing import CsvWriter, ExcelCsvWriter, write_workbook

TableFormat = Literal["csv", "excel_csv", "xlsx"]
Rows = Iterable[Iterable[object]]

FORMAT_HELP = (
    "`csv` is for programs. `excel_csv` opens in Excel with its accents, and `xlsx` also keeps "
    "the leading zeros of ids."
)
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TABLE_TYPES = ("text/csv", XLSX_TYPE)

_ROWS_AT_ONCE = 1000


def download_table(
    stem: str, header: Sequence[str], rows: Rows, format: TableFormat
) -> StreamingResponse:
    """Stream rows as the file `stem`.csv or `stem`.xlsx. They are read as the answer is sent.

    Give ids as text and amounts as numbers: xlsx keeps the difference.
    """
    suffix, encode = _ENCODERS[format]
    response = download_response(stem + suffix, encode(header, rows))
    if format == "xlsx":
        response.headers["Content-Type"] = XLSX_TYPE  # Not every system's `mimetypes` knows it.
    return response


def _csv_chunks(writer_type: type[CsvWriter], header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    text = io.StringIO(newline="")
    writer = writer_type(text, header)
    for batch in batched(rows, _ROWS_AT_ONCE):
        writer.write_all(batch)
        yield text.getvalue().encode()
        text.seek(0)
        text.truncate()
    yield text.getvalue().encode()


def _xlsx_chunks(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    with TemporaryFile() as file:
        write_workbook(file, header, rows)
        yield from chunks_of(file)


_ENCODERS = {
    "csv": (".csv", partial(_csv_chunks, CsvWriter)),
    "excel_csv": (".csv", partial(_csv_chunks, ExcelCsvWriter)),
    "xlsx": (".xlsx", partial(_xlsx_chunks)),
}
