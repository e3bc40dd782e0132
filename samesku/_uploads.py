"""Send a table to a job, and read the CSV that a link job gives back."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

from samesku._tables import FileTable, Table, heading_text, is_missing, open_table, to_json
from samesku.answers import Link, parse

# The service puts an apostrophe before text that a spreadsheet would run.
_ESCAPE = re.compile(r"^'(?=[' ]*[=+\-@\t\r＝＋－＠])")


@contextmanager
def upload(table: object, options: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a multipart form, as the arguments of a request."""
    opened, fields = open_table(table, "table"), dict(options)
    fields["column"] = [
        f"{field}={'' if heading is None else heading_text(heading)}"
        for field, heading in (fields.pop("columns", None) or {}).items()
    ]
    if isinstance(opened, FileTable):
        name, file = opened.path.name, opened.file
        fields |= {"sheet": file.sheet, "encoding": file.encoding, "delimiter": file.delimiter}
        stream: IO[bytes] = opened.path.open("rb")
    else:
        name, stream = "table.jsonl", _as_json_lines(opened)
    data = {
        field: value if isinstance(value, str) else to_json(value).decode()
        for field, value in fields.items()
        if value is not None
    }
    with stream:
        yield {"data": data, "files": {"file": (name, stream)}}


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
    cells = [{name: _ESCAPE.sub("", cell) for name, cell in row.items() if cell} for row in rows]
    return parse(list[Link], cells)
