"""How alike two spellings are."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr
from rapidfuzz.distance import LCSseq

_similarity: Final = LCSseq.similarity
_ASCII: Final = 128
_LONGEST_MAPPED: Final = 62  # A bit for each letter, with room for a carry and the sign.


def common_letters(left: str, right: str) -> int:
    """The length of the longest common subsequence."""
    letters: int = _similarity(left, right)
    return letters


@final
@mypyc_attr(acyclic=True)
class Spelling:
    """One word to set against several, each in less time than it takes to call RapidFuzz."""

    def __init__(self, word: str) -> None:
        self._word: Final = word
        self._is_mapped: Final = len(word) <= _LONGEST_MAPPED and word.isascii()
        self._places: Final = vec[i64]([0] * _ASCII)
        if self._is_mapped:
            for at in range(i64(len(word))):
                self._places[ord(word[at])] |= i64(1) << at

    def common_letters(self, other: str) -> int:
        if not self._is_mapped:
            return common_letters(self._word, other)
        # Hyyrö's bit-parallel method: a bit of `row` is cleared for each letter in common.
        whole: i64 = (i64(1) << i64(len(self._word))) - 1
        row = whole
        for at in range(i64(len(other))):
            letter: i64 = ord(other[at])
            if letter < _ASCII:
                matches = row & self._places[letter]
                row = ((row + matches) | (row - matches)) & whole
        return _ones(whole - row)


def common_start(left: str, right: str) -> int:
    length, most = 0, min(len(left), len(right))
    while length < most and ord(left[length]) == ord(right[length]):
        length += 1
    return length


def _ones(bits: i64) -> i64:
    count: i64 = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
