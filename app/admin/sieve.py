"""Setting data aside for the gate by a hash, so that no version has ever learnt from it."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Item = TypeVar("Item")

GATE_EVERY = 20


def is_the_gates(text: str, every: int = GATE_EVERY) -> bool:
    return zlib.crc32(text.encode()) % every == 0


@dataclass
class Sieve(Generic[Item]):
    """For a corpus that is only ever streamed. `room` is in the unit of `size_of`."""

    words_of: Callable[[Item], Iterable[str]]
    size_of: Callable[[Item], int]
    room: int
    held_out: list[Item] = field(default_factory=list)

    def sift(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items to train on. The first of the others go to `held_out`, until it is full."""
        for item in items:
            if not is_the_gates(" ".join(self.words_of(item))):
                yield item
                continue
            self.room -= self.size_of(item)
            if self.room >= 0:
                self.held_out.append(item)
