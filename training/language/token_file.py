"""Lines of row numbers on disk, read back a pool at a time."""

from array import array
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from models.language.words import END
from models.version import Integers

# A pool is what memory holds. Its chunks come from all over the file, which may be sorted.
CHUNK_TOKENS = 4096
POOL_CHUNKS = 256
_TOKEN_BYTES = array("i").itemsize


class TokenFile:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._edges = array("q", [0, 0])

    def __len__(self) -> int:
        return self._edges[-1]

    def extend(self, lines: Iterable[int]) -> None:
        """Add one or more whole lines. All writing comes before any reading."""
        if self._edges[-1] - self._edges[-2] >= CHUNK_TOKENS:
            self._edges.append(self._edges[-1])
        self._edges[-1] += self._file.write(array("i", lines)) // _TOKEN_BYTES

    def pools(self) -> Iterator[Integers]:
        """Whole lines, in the order in which they were written."""
        return self._gather(np.arange(len(self._edges) - 1))

    def shuffled_pools(
        self, random: np.random.Generator
    ) -> Iterator[tuple[float, float, Integers]]:
        """Whole lines in a random order, with the shares of the file read before and after."""
        done = 0
        for pool in self._gather(random.permutation(len(self._edges) - 1)):
            yield done / len(self), (done := done + len(pool)) / len(self), _shuffle(pool, random)

    def _gather(self, chunks: Integers) -> Iterator[Integers]:
        for group in np.array_split(chunks, -(-len(chunks) // POOL_CHUNKS)):
            yield np.frombuffer(b"".join(map(self._read, group)), np.intc)

    def _read(self, chunk: int) -> bytes:
        start, end = self._edges[chunk : chunk + 2]
        self._file.seek(start * _TOKEN_BYTES)
        return self._file.read((end - start) * _TOKEN_BYTES)


def _shuffle(tokens: Integers, random: np.random.Generator) -> Integers:
    ends = np.flatnonzero(tokens == END) + 1
    order = random.permutation(len(ends))
    lengths = np.diff(ends, prepend=0)[order]
    places: Integers = np.arange(len(tokens)) + np.repeat(ends[order] - lengths.cumsum(), lengths)
    return tokens[places]
