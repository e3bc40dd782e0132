"""Show a run's progress on a terminal or in a notebook, and its report in a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from samesku._process import ProgressCallback

# Shorter work shows nothing.
DELAY_SECONDS = 0.5
REFRESH_SECONDS = 0.1


def notebook() -> Any:
    """Give `IPython.display` if this is a notebook's kernel, and otherwise None."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    return sys.modules.get("IPython.display") if getattr(shell, "kernel", None) else None


class _ProgressLine:
    """One line that is written over, which terminals and notebooks both understand."""

    def __init__(self) -> None:
        self._due = time.monotonic() + DELAY_SECONDS
        self._stage, self._width = "", 0

    def update(self, stage: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if now >= self._due or (self._width and stage != self._stage):
            count = f": {done:,} of {total:,}" if total else f": {done:,}" if done else ""
            self._write(f"{stage.capitalize()}{count}")
            self._due, self._stage = now + REFRESH_SECONDS, stage

    def clear(self) -> None:
        if self._width:
            self._write("", end="\r")

    def _write(self, text: str, end: str = "") -> None:
        print(f"\r{text:<{self._width}}", end=end, file=sys.stderr, flush=True)
        self._width = len(text)


@contextmanager
def shown_progress(progress: bool | ProgressCallback) -> Iterator[ProgressCallback]:
    """Yield the caller's own callback, or one that writes only where a person is watching."""
    if callable(progress):
        yield progress
    elif progress and (notebook() or (sys.stderr and sys.stderr.isatty())):
        line = _ProgressLine()
        try:
            yield line.update
        finally:
            line.clear()
    else:
        yield lambda *_: None
