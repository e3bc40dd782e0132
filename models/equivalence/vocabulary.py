"""What a version knows of words: which have a row, how rare each is, and their letter triples."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from zlib import crc32

import numpy as np

from models.version import Floats, Integers

GRAMS_PER_WORD = 10

_DIGIT = re.compile(r"\d")


class Vocabulary:
    """`rarities` run from 0, for a word in every name, to 1, for one that was never seen."""

    def __init__(self, words: Sequence[str], rarities: Floats, buckets: int) -> None:
        self.words = tuple(words)
        self.rarities = rarities
        self.buckets = buckets
        self._rows = {word: row for row, word in enumerate(words)}

    def rows(self, texts: Sequence[str]) -> Integers:
        """-1 for a word that has no row."""
        return np.fromiter(map(self._rows.get, texts, repeat(-1)), np.int32, len(texts))

    def rarity(self, texts: Sequence[str]) -> Floats:
        rows = self.rows(texts)
        return np.where(rows >= 0, self.rarities[rows], 1).astype(np.float32)

    def grams(self, texts: Sequence[str]) -> Integers:
        """Shaped (text, GRAMS_PER_WORD): the buckets of each word's letter triples."""
        hashes = np.array([_gram_hashes(text) for text in texts], np.int64)
        return (hashes.reshape(-1, GRAMS_PER_WORD) % self.buckets).astype(np.int32)


@lru_cache(maxsize=1 << 15)
def _gram_hashes(word: str) -> tuple[int, ...]:
    """A short word repeats its triples. Digits all look alike, so no code is learnt by heart."""
    marked = f"<{_DIGIT.sub('0', word)}>"
    hashes = [
        crc32(marked[start : start + 3].encode(errors="replace"))
        for start in range(max(min(len(marked) - 2, GRAMS_PER_WORD), 1))
    ]
    return tuple((hashes * GRAMS_PER_WORD)[:GRAMS_PER_WORD])
