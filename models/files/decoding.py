"""Turning a file's bytes into text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Self, TextIO

from models.errors import TooLargeError
from models.files.encodings import find_encoding
from models.files.options import ReadOptions
from models.files.problems import BadFileError

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")


@dataclass(frozen=True)
class TextFile:
    """Bytes that do not fit the encoding match `UNDECODED`, so that their row can be named."""

    file: IO[bytes]
    encoding: str
    max_line_length: int

    @classmethod
    def of(cls, file: IO[bytes], options: ReadOptions) -> Self:
        return cls(file, find_encoding(file, options.encoding), options.limits.max_row_length)

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """The text from its start, with line ends kept and without a byte-order mark."""
        self.file.seek(0)
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        # A reader of its own, as closing the text would otherwise close the file.
        with open(self.file.fileno(), "rb", closefd=False) as raw:
            raw.seek(0)
            try:
                yield io.TextIOWrapper(raw, encoding, "surrogateescape", newline="")
            except UnicodeError as error:
                raise BadFileError(
                    f"The file is cut short or is not {self.encoding} text. Save it as UTF-8."
                ) from error

    def lines(self) -> Iterator[str]:
        limit = self.max_line_length
        with self.open() as text:
            for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), start=1):
                if len(line) > limit:
                    raise TooLargeError(
                        f"Line {number} is longer than the limit of {limit:,} characters. "
                        "Shorten it, or leave out the long column."
                    )
                yield line

    def start(self, length: int) -> str:
        with self.open() as text:
            return text.read(length)
