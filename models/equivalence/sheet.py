"""A table of named measurements, filled a cell at a time and handed to NumPy whole."""

from typing import Final, final

import numpy as np
from librt.strings import BytesWriter, write_f32_le
from mypy_extensions import i64

from models.version import Floats


@final
class Sheet:
    """Every row must give its cells in the same order. With no `columns`, it only lists `headings`.

    A table of functions would be plainer, but compiled code calls those at Python's speed.
    """

    def __init__(self, columns: int = 0) -> None:
        self.headings: Final[list[str]] = []
        self._columns: Final = columns
        self._cells: Final = BytesWriter()
        self._ended: i64 = 0  # In bytes.

    def number(self, heading: str, value: float) -> None:
        if self._columns:
            write_f32_le(self._cells, value)
        else:
            self.headings.append(heading)

    def flag(self, heading: str, value: bool) -> None:
        self.number(heading, 1.0 if value else 0.0)

    def end_row(self) -> None:
        """The cells that it has not given are zero."""
        self._ended += 4 * self._columns
        while len(self._cells) < self._ended:
            write_f32_le(self._cells, 0.0)

    def columns(self, chosen: list[int]) -> Floats:
        cells = np.frombuffer(self._cells.getvalue(), "<f4").reshape(-1, self._columns)
        return cells if chosen == list(range(self._columns)) else cells.take(chosen, axis=1)
