"""What a version knows of words: which have a row, how rare each is, and their letter triples."""

from collections.abc import Sequence
from typing import Final, final
from zlib import crc32

import numpy as np
from mypy_extensions import mypyc_attr

from models.names.memo import Memo
from models.version import Floats, Integers

GRAMS_PER_WORD: Final = 10


@final
@mypyc_attr(acyclic=True)
class Word:
    """`rarity` runs from 0, for a word in every name, to 1, for one that was never seen."""

    def __init__(self, row: int, rarity: float) -> None:
        self.row: Final = row
        self.rarity: Final = rarity


_STRANGER: Final = Word(-1, 1.0)


@final
class Vocabulary:
    def __init__(self, words: Sequence[str], rarities: Floats, buckets: int) -> None:
        self.words: Final = tuple(words)
        self.rarities: Final = rarities
        self.buckets: Final = buckets
        known: list[float] = rarities.tolist()
        self._known: Final = {word: Word(row, known[row]) for row, word in enumerate(words)}

    def look_up(self, text: str) -> Word:
        return self._known.get(text, _STRANGER)

    def rows(self, texts: Sequence[str]) -> Integers:
        """-1 for a word that has no row."""
        return np.array([self.look_up(text).row for text in texts], np.int32)

    def rarity(self, texts: Sequence[str]) -> Floats:
        return np.array([self.look_up(text).rarity for text in texts], np.float32)

    def grams(self, texts: Sequence[str]) -> Integers:
        """Shaped (text, GRAMS_PER_WORD): the buckets of each word's letter triples."""
        hashes = np.frombuffer(b"".join([_GRAM_HASHES.of(_shape(text)) for text in texts]), "<u4")
        return (hashes.reshape(-1, GRAMS_PER_WORD) % self.buckets).astype(np.int32)


def _shape(word: str) -> str:
    """Digits all look alike, so no code is learnt by heart."""
    return word if word.isalpha() else "".join(["0" if c.isdecimal() else c for c in word])


def _gram_hashes(word: str) -> bytes:
    """A short word repeats its triples."""
    marked = f"<{word}>"
    count = max(min(len(word), GRAMS_PER_WORD), 1)
    hashes = b"".join([_TRIPLE_HASHES.of(marked[start : start + 3]) for start in range(count)])
    return (hashes * GRAMS_PER_WORD)[: 4 * GRAMS_PER_WORD]


def _triple_hash(triple: str) -> bytes:
    return crc32(triple.encode(errors="replace")).to_bytes(4, "little")


_GRAM_HASHES: Final = Memo(_gram_hashes, capacity=1 << 15)
_TRIPLE_HASHES: Final = Memo(_triple_hash, capacity=1 << 15)
