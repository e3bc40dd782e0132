"""CSV and TSV: finding the delimiter and the header."""

import re
from itertools import islice

from models.files.decoding import TextFile
from models.files.formats.grid import HEADER_SEARCH_ROWS, Grid, Header, below, find_header
from models.files.formats.quoting import split_rows
from models.files.options import ReadOptions
from models.files.problems import BadFileError, quoted

_DELIMITERS = ",;\t|"
_SPELLED_OUT = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])', re.IGNORECASE)
# In a file of one column, commas and semicolons are part of the names.
_NO_DELIMITER = "\x1f"


def read_delimited(text: TextFile, options: ReadOptions) -> Grid:
    top = list(islice(text.lines(), HEADER_SEARCH_ROWS))
    headers = {
        delimiter: find_header(split_rows(iter(top), delimiter, text.max_line_length), options)
        for delimiter in _candidates(top[0], options.delimiter)
    }
    delimiter = max(headers, key=lambda candidate: headers[candidate].merit)
    return _grid(text, headers[delimiter], delimiter)


def _grid(text: TextFile, header: Header, delimiter: str) -> Grid:
    width = len(header.cells)
    delimiter = delimiter if width > 1 else _NO_DELIMITER
    return Grid(
        list(header.cells),
        lambda: below(header, split_rows(text.lines(), delimiter, text.max_line_length, width)),
    )


def _candidates(first_line: str, named: str | None) -> str:
    if not named:
        hint = _EXCEL_HINT.match(first_line)
        return hint[1] if hint else _DELIMITERS
    return named_delimiter(named)


def named_delimiter(named: str) -> str:
    delimiter = _SPELLED_OUT.get(named.lower(), named)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise BadFileError(
            f"{quoted(named)} cannot be a delimiter. Give one character, such as ';', or 'tab'."
        )
    return delimiter
