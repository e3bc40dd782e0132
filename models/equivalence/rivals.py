"""Every unshared token of one side, set against every unshared token of the other."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist

from models.version import Flags, Floats, Integers


class Rivals:
    """Arrays here are shaped (side, meeting): row 0 is the left token's view, row 1 the right's."""

    def __init__(
        self, only: Flags, spellings: NDArray[np.object_], words: Integers, lengths: Floats
    ) -> None:
        pair, left, right = np.nonzero(only[:, 0, :, None] & only[:, 1, None, :])
        width = only.shape[2]
        self._shape = only.shape
        self._slots = np.stack([2 * pair * width + left, (2 * pair + 1) * width + right])
        self._spellings = spellings[self.own(words)].tolist()
        self.length: Floats = self.own(lengths)

    def own(self, slots: NDArray[Any]) -> NDArray[Any]:
        return np.take(slots, self._slots)

    def other(self, slots: NDArray[Any]) -> NDArray[Any]:
        return self.own(slots)[::-1]

    def same(self, slots: NDArray[Any]) -> Flags:
        values = self.own(slots)
        same: Flags = values[0] == values[1]
        return same

    def best(self, values: NDArray[Any]) -> Floats:
        """For each slot, the greatest value among its token's meetings."""
        best = np.zeros(self._shape, np.float32)
        both_views = np.broadcast_to(values, self._slots.shape).astype(np.float32)
        np.maximum.at(best.ravel(), self._slots.ravel(), both_views.ravel())
        return best

    @cached_property
    def common_letters(self) -> Floats:
        """The length of the longest common subsequence."""
        return self._measure(LCSseq.similarity)

    @cached_property
    def common_start(self) -> Floats:
        return self._measure(Prefix.similarity)

    @cached_property
    def similarity(self) -> Floats:
        similarity: Floats = 2 * self.common_letters / np.maximum(self.length.sum(axis=0), 1)
        return similarity

    @cached_property
    def edits(self) -> Floats:
        """Letters to drop or add. Changing one, or swapping two, counts as two."""
        edits: Floats = self.length.sum(axis=0) - 2 * self.common_letters
        return edits

    def _measure(self, scorer: Any) -> Floats:
        return np.asarray(cpdist(*self._spellings, scorer=scorer), np.float32).reshape(-1)
