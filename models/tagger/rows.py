"""The lines of a CoNLL file as cells, without comments and other lines that are no token."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from models.files.decoding import TextFile, find_encoding
from models.files.formats.delimited import named_delimiter
from models.files.options import ReadOptions
from models.files.problems import BadFileError
from models.files.unpacking import open_unpacked

_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19\ud800-\udfff]")
# CoNLL-2003's start of a document, CoNLL-U's `# name = value`, and its ranges and empty nodes.
_NO_TOKEN = re.compile(r"-DOCSTART-|# \w[\w .]* = |\d+[-.]\d+(\t[^\t]+){9}$")
_HEADER = re.compile(r"(tokens?|words?|form)\W.*\b(tags?|labels?|ner|upos|entity|chunk|role)", re.I)


class Row(NamedTuple):
    """A blank line has no cells."""

    line: int
    cells: list[str]


def read_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    with open_unpacked(path, options.limits) as file:
        encoding = find_encoding(file, options.encoding)
        text = TextFile(file, encoding, options.limits.max_row_length)
        delimiter = options.delimiter and named_delimiter(options.delimiter)
        has_tabs = "\t" in re.sub(r"(?m)\s+$", "", text.start(2000))
        for number, raw in enumerate(text.lines(), start=1):
            if _NOT_TEXT.search(raw):
                raise BadFileError(
                    f"Line {number} is not {encoding} text. Save the file as plain UTF-8 text, or "
                    "name its encoding."
                )
            line = raw.strip("\ufeff\x1a").rstrip()
            if not (_is_comment(line, has_tabs) or (number == 1 and _HEADER.fullmatch(line))):
                yield Row(number, _cells(line, delimiter))


def _is_comment(line: str, has_tabs: bool) -> bool:
    """`#` is also a token, but then a tag follows it."""
    return bool(_NO_TOKEN.match(line)) or (has_tabs and line[:1] == "#" and "\t" not in line)


def _cells(line: str, delimiter: str | None) -> list[str]:
    """A token may hold spaces only where tabs part the columns."""
    cells = [cell.strip() for cell in line.split(delimiter or ("\t" if "\t" in line else None))]
    return cells if any(cells) else []
