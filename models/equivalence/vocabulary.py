"""What a version knows of words: which have a row, how rare each is, and their letter triples."""

from collections.abc import Sequence
from typing import Final, final
from zlib import crc32

import numpy as np
from librt.strings import BytesWriter, write_i32_le
from mypy_extensions import mypyc_attr

from models.names.tokens import Token
from models.version import Floats, Integers

GRAMS_PER_WORD: Final = 10

# A triple's checksum is that of its three letters, each among zeros, combined by exclusive or.
_CHECKSUMS: Final = [
    crc32(bytes(at) + bytes([code]) + bytes(2 - at)) for code in range(128) for at in range(3)
]


@final
@mypyc_attr(acyclic=True)
class Word:
    """`rarity` runs from 0, for a word in every name, to 1, for one that was never seen."""

    def __init__(self, row: int, rarity: float, stamp: object) -> None:
        self.row: Final = row
        self.rarity: Final = rarity
        self.stamp: Final = stamp  # Tells whose word it is, without keeping the vocabulary alive.


@final
class Vocabulary:
    def __init__(self, words: Sequence[str], rarities: Floats, buckets: int) -> None:
        self.words: Final = tuple(words)
        self.rarities: Final = rarities
        self.buckets: Final = buckets
        stamp, listed = object(), rarities.tolist()
        self._known: Final = {word: Word(row, listed[row], stamp) for row, word in enumerate(words)}
        self._stranger: Final = Word(-1, 1.0, stamp)

    def word_of(self, token: Token) -> Word:
        """The dictionary is too large for the processor's cache, so a token keeps its answer."""
        word = token.note
        if not (isinstance(word, Word) and word.stamp is self._stranger.stamp):
            token.note = word = self._look_up(token.text)
        return word

    def rows(self, texts: Sequence[str]) -> Integers:
        """-1 for a word that has no row."""
        return np.array([self._look_up(text).row for text in texts], np.int32)

    def rarity(self, texts: Sequence[str]) -> Floats:
        return np.array([self._look_up(text).rarity for text in texts], np.float32)

    def grams(self, texts: Sequence[str]) -> Integers:
        """Shaped (text, GRAMS_PER_WORD): the buckets of each word's letter triples."""
        rows = BytesWriter()
        for text in texts:
            hashes = _gram_hashes(text)
            for at in range(GRAMS_PER_WORD):  # A short word repeats its triples.
                write_i32_le(rows, hashes[at % len(hashes)] % self.buckets)
        return np.frombuffer(rows.getvalue(), "<i4").reshape(-1, GRAMS_PER_WORD)

    def _look_up(self, text: str) -> Word:
        return self._known.get(text, self._stranger)


def _gram_hashes(word: str) -> list[int]:
    """Digits all look alike, so no code is learnt by heart."""
    marked, count = f"<{word}>", max(min(len(word), GRAMS_PER_WORD), 1)
    if word and word.isascii():
        return [_ascii_hash(marked, start) for start in range(count)]
    shape = "".join(["0" if sign.isdecimal() else sign for sign in marked])
    return [crc32(shape[start : start + 3].encode("utf-8", "replace")) for start in range(count)]


def _ascii_hash(text: str, start: int) -> int:
    checksum = 0
    for place in range(3):
        code = ord(text[start + place])
        checksum ^= _CHECKSUMS[3 * (ord("0") if ord("0") <= code <= ord("9") else code) + place]
    return checksum
