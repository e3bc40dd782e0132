"""Send a table to a job, and read the CSV that a link job gives back."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from samesku._tables import FileTable, Table, is_missing, open_table, spelled_headings, to_json
from samesku.answers import Link, parse
from samesku.errors import InvalidInputError

# The service puts an apostrophe before text that a spreadsheet would run.
_ESCAPE = re.compile(r"^'(?=[' ]*[=+\-@\t\r＝＋－＠])")


@contextmanager
def upload(table: object, options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a multipart form, as the arguments of a request."""
    opened, fields = open_table(table, "table"), dict(options)
    headings = spelled_headings(fields.pop("columns", None))
    fields["column"] = [f"{field}={heading}" for field, heading in headings.items()]
    if isinstance(opened, FileTable):
        name, file = opened.path.name, opened.file
        fields |= {"sheet": file.sheet, "encoding": file.encoding, "delimiter": file.delimiter}
        stream: IO[bytes] = _open_file(opened.path)
    elif opened.count_rows():
        name, stream = "table.jsonl", _as_json_lines(opened)
    else:
        raise InvalidInputError("The table has no rows, so no job was started.", "invalid_file")
    data = {
        field: value if isinstance(value, str) else to_json(value).decode()
        for field, value in fields.items()
        if value is not None
    }
    with stream:
        yield {"data": data, "files": {"file": (name, stream)}}


def _open_file(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        detail = f"{path.name}: Cannot open the file: {error.strerror}. Check its path."
        raise InvalidInputError(detail, "invalid_file") from error


def _as_json_lines(table: Table) -> IO[bytes]:
    """Write a line for each row. Of the columns with one heading, the first value counts."""
    stream = io.BytesIO()
    for row in zip(*table.values, strict=True):
        record = dict.fromkeys(table.header)
        for heading, value in zip(table.header, row, strict=True):
            if record[heading] is None and not is_missing(value):
                record[heading] = value
        stream.write(to_json(record) + b"\n")
    return stream


def read_links(text: str) -> list[Link]:
    rows = csv.DictReader(io.StringIO(text, newline=""))
    if "decision" not in (rows.fieldnames or ()):
        raise InvalidInputError(
            "That is no link job. Use `download` for its result.", "invalid_input"
        )
    cells = [{name: _ESCAPE.sub("", cell) for name, cell in row.items() if cell} for row in rows]
    return parse(list[Link], cells)
