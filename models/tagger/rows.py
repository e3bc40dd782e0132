"""The lines of a CoNLL file as cells, without comments and other lines that are no token."""

import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mode
from typing import NamedTuple

from models.files.decoding import TextFile
from models.files.formats.delimited import named_delimiter
from models.files.lines import is_text, not_text
from models.files.options import ReadOptions
from models.files.unpacking import open_unpacked

# CoNLL-2003's start of a document, CoNLL-U's `# name = value`, and its ranges and empty nodes.
_NO_TOKEN = re.compile(r"-DOCSTART-|# \w[\w .]* = |\d+[-.]\d+(\t[^\t]+){9}$")
_HEADER = re.compile(
    r'"?(tokens?|words?|form)\W.*\b(?<!-)(tags?|labels?|ner|upos|entity|chunk|role)"?', re.I
)
_TAG_AFTER_MARK = re.compile(r'([,;])"?(?:O|[BIELSU]-[^\s,;]+?)"?\s*$')


class Row(NamedTuple):
    """A blank line has no cells."""

    line: int
    cells: list[str]


def read_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    with open_unpacked(path, options.limits) as file:
        text = TextFile.of(file, options)
        top = [line.rstrip() for line in text.start(2000).splitlines() if line.strip()]
        has_tabs = any("\t" in line for line in top)
        delimiter = named_delimiter(options.delimiter) if options.delimiter else _csv_mark(top)
        for number, raw in enumerate(text.lines(), start=1):
            if not is_text(raw):
                raise not_text(number, text.encoding)
            line = raw.strip("\ufeff\x1a").rstrip()
            if not (_is_comment(line, has_tabs) or (number == 1 and _HEADER.fullmatch(line))):
                yield Row(number, _cells(line, delimiter))


def _is_comment(line: str, has_tabs: bool) -> bool:
    """`#` is also a token, but then a tag follows it."""
    return bool(_NO_TOKEN.match(line)) or (has_tabs and line[:1] == "#" and "\t" not in line)


def _csv_mark(lines: list[str]) -> str | None:
    """The comma or semicolon before most lines' last tag, where a spreadsheet saved the file."""
    filled = [line for line in lines if line.strip(",;")]
    marks = [found[1] for line in filled if (found := _TAG_AFTER_MARK.search(line))]
    return mode(marks) if 2 * len(marks) > len(filled) else None


def _cells(line: str, delimiter: str | None) -> list[str]:
    """A token may hold spaces unless they part the columns."""
    delimiter = delimiter or ("\t" if "\t" in line else None)
    is_quoted = delimiter and delimiter != " " and '"' in line
    parts = _unquoted(line, re.escape(delimiter or "")) if is_quoted else line.split(delimiter)
    cells = [part.strip() for part in parts]
    return cells if any(cells) else []


def _unquoted(line: str, mark: str) -> list[str]:
    """Not by `csv`, since in CoNLL a quotation mark is a token of its own and opens nothing."""
    cells = re.findall(rf'(?:^|{mark})(?:"((?:[^"\t]|"")+)"(?={mark}|$)|([^{mark}]*))', line)
    return [inside.replace('""', '"') or plain for inside, plain in cells]
