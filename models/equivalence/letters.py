"""How alike two spellings are."""

from typing import Final

from mypy_extensions import i64
from rapidfuzz.distance import LCSseq

_similarity: Final = LCSseq.similarity
# Up to so many pairs of letters, compiled code is done before a call to RapidFuzz has begun.
_FEW: Final = 62


def common_letters(left: str, right: str) -> int:
    """The length of the longest common subsequence."""
    if len(left) * len(right) > _FEW or not right:
        letters: int = _similarity(left, right)
        return letters
    # Hyyrö's bit-parallel method: a bit of `row` is cleared for each letter in common.
    whole: i64 = (i64(1) << i64(len(left))) - 1
    row = whole
    for at in range(i64(len(right))):
        matches = row & _places(ord(right[at]), left)
        row = ((row + matches) | (row - matches)) & whole
    return _ones(whole - row)


def common_start(left: str, right: str) -> int:
    length, most = 0, min(len(left), len(right))
    while length < most and ord(left[length]) == ord(right[length]):
        length += 1
    return length


def _places(letter: i64, word: str) -> i64:
    places: i64 = 0
    for at in range(i64(len(word))):
        places |= i64(ord(word[at]) == letter) << at
    return places


def _ones(bits: i64) -> i64:
    count: i64 = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
