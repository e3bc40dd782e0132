"""The everyday words of many languages, in a Bloom filter.

In a language that the tagger has not learnt, this is what tells `šampon` from `Cedevita`. A list of
a million words would be ten times the size, and the tagger learns to allow for the false positives.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np

_BYTES = 1 << 20
_FOUR_NUMBERS = struct.Struct("<4I")


@dataclass(frozen=True)
class EverydayWords:
    """A word's level is 0 if it is unknown, 1 if it is in use, and 2 if it is frequent."""

    bits: bytes = b"\0"

    @classmethod
    def of(cls, in_use: Iterable[str], frequent: Iterable[str]) -> Self:
        """Build the filter from keys. A frequent word must also be among those in use."""
        flags = np.zeros(8 * _BYTES, bool)
        for level, keys in enumerate((in_use, frequent), start=1):
            digests = b"".join(_digest(key, level) for key in keys)
            flags[np.frombuffer(digests, "<u4") % len(flags)] = True
        return cls(np.packbits(flags, bitorder="little").tobytes())

    def level(self, key: str) -> int:
        return 0 if not self._has(key, 1) else 2 if self._has(key, 2) else 1

    def _has(self, key: str, level: int) -> bool:
        numbers = _FOUR_NUMBERS.unpack(_digest(key, level))
        return all(self.bits[number // 8 % len(self.bits)] >> number % 8 & 1 for number in numbers)


def _digest(key: str, level: int) -> bytes:
    return blake2b(f"{level}{key}".encode(), digest_size=_FOUR_NUMBERS.size).digest()
