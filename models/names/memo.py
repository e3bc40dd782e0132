"""A cache for work done on single words, where `lru_cache` would spend as much on its order."""

from collections.abc import Callable
from typing import Final, Generic, TypeVar, final

Value = TypeVar("Value")

_LONGEST_KEPT: Final = 100  # The capacity counts entries, so none may be large.


@final
class Memo(Generic[Value]):
    """It forgets everything when it is full. The common words are soon back."""

    def __init__(self, work: Callable[[str], Value], capacity: int) -> None:
        self._work: Final = work
        self._capacity: Final = capacity
        self._known: Final[dict[str, Value]] = {}

    def of(self, text: str) -> Value:
        known = self._known.get(text)
        if known is not None:
            return known
        if len(self._known) >= self._capacity:
            self._known.clear()
        value = self._work(text)
        if len(text) <= _LONGEST_KEPT:
            self._known[text] = value
        return value
