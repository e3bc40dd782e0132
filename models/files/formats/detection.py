"""Choosing a reader by the file's content, since an upload's name may say nothing."""

import re
from typing import IO

from models.files.decoding import CONTROL_CHARACTER, TextFile
from models.files.formats.delimited import read_delimited
from models.files.formats.feed import read_feed
from models.files.formats.grid import Grid
from models.files.formats.json_records import read_json
from models.files.formats.parquet import read_parquet
from models.files.formats.workbook import read_workbook
from models.files.options import ReadOptions
from models.files.problems import BadFileError
from models.files.unpacking import GZIP_MAGIC, ZIP_MAGIC, head

_PARQUET_MAGIC = b"PAR1"
_FOREIGN_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"BZh9": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    GZIP_MAGIC: "an archive inside an archive",
}
# JSON has no comments, but a file that opens with some is best refused as JSON.
_JSON = re.compile(r'(?:\s|//.*|/\*(?s:.*?)\*/)*+(\{\s*["\'}]|\[\s*[{\]])')
_XML = re.compile(r"\s*<([?!]|(\w+:)?(rss|feed|RDF|html)\b|\w+>\s*<)", re.IGNORECASE)


def read_grid(file: IO[bytes], options: ReadOptions) -> Grid:
    start = head(file, 8)
    if start.startswith(ZIP_MAGIC):
        return read_workbook(file, options)
    if start.startswith(_PARQUET_MAGIC):
        return read_parquet(file, options)
    for magic, description in _FOREIGN_FORMATS.items():
        if start.startswith(magic):
            raise _unsupported(description)
    return _read_text(TextFile.of(file, options), options)


def _read_text(text: TextFile, options: ReadOptions) -> Grid:
    start = text.start(4096)
    if not start:
        raise BadFileError("The file is empty. Export it again.")
    if len(CONTROL_CHARACTER.findall(start)) > 3 + len(start) / 20:
        raise _unsupported("not text")
    if _JSON.match(start):
        return read_json(text, options)
    return read_feed(text, options) if _XML.match(start) else read_delimited(text, options)


def _unsupported(description: str) -> BadFileError:
    return BadFileError(
        f"The file is {description}. Save it as CSV, xlsx, JSON Lines or Parquet, plain or gzipped."
    )
