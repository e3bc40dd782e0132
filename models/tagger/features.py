"""What the network is told of a token: its word in the table, and how it is spelt."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.version import Integers

# The features are the shape, the first one and three characters, and the last one to four.
LONG_AFFIXES = np.array([False, False, True, False, True, True, True])
FEATURES_PER_TOKEN = len(LONG_AFFIXES)

_DIGIT = re.compile(r"\d")
_LONG_RUN = re.compile(r"(.)\1{2,}")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def word_of(token: str) -> str:
    """Case is a feature of its own, and one number is as good as another of its length."""
    folded = unicodedata.normalize("NFKC", _as_seen(token)).lower()
    return _DIGIT.sub("0", folded.translate(_PLAIN_QUOTES))


def feature_rows(tokens: Sequence[str], buckets: int) -> Integers:
    """One row of `FEATURES_PER_TOKEN` numbers below `buckets` for each token."""
    hashes = np.array([_hashes(token[:100]) for token in tokens], np.int64)
    return (hashes.reshape(-1, FEATURES_PER_TOKEN) % buckets).astype(np.int32)


def shape_of(token: str) -> str:
    """`iPhone5` is `xXxx0`."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else c for c in _DIGIT.sub("0", token))
    return _LONG_RUN.sub(r"\1\1", "".join(kinds))[:8]


def _as_seen(token: str) -> str:
    """Tokens that look alike are read alike."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", token).strip()) or token


@lru_cache(50_000)
def _hashes(token: str) -> tuple[int, ...]:
    token, word = _as_seen(token), word_of(token)
    features = (shape_of(token), token[0], word[:3], word[-1:], word[-2:], word[-3:], word[-4:])
    return tuple(zlib.crc32(f"{kind} {value}".encode()) for kind, value in enumerate(features))
