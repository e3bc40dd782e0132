"""A batch of trees of different lengths and shapes, laid out so that every batch looks alike."""

from collections.abc import Mapping

import numpy as np

from models.version import Integers


class Forest:
    """Every batch has the same number of phrases of each length, so nothing is padded.

    The nodes of all its trees share one array: first the words, then each tree's first merge, then
    each second merge, and so on. `rounds` are the slices of those merges.
    """

    def __init__(self, available: Mapping[int, int], batch_size: int) -> None:
        """`available` counts the phrases of each length."""
        share = min(batch_size / sum(available.values()), 1)
        lengths = sorted(available, reverse=True)
        self.quotas = {length: max(round(available[length] * share), 1) for length in lengths}
        # The longest come first, so those with a merge still to make are always a prefix.
        sizes = np.repeat(lengths, list(self.quotas.values()))
        self.words = int(sizes.sum())
        ends = self.words + np.cumsum([0, *((sizes > k).sum() for k in range(1, lengths[0]))])
        self.rounds = [slice(int(ends[k]), int(ends[k + 1])) for k in range(lengths[0] - 1)]
        self.merges = int(ends[-1]) - self.words
        places = [
            [*range(end - size, end), *(ends[: size - 1] + number)]
            for number, (size, end) in enumerate(zip(sizes, sizes.cumsum(), strict=True))
        ]
        self._places = {
            length: np.array([each for each in places if len(each) == 2 * length - 1])
            for length in lengths
        }

    def children(self, merges: Mapping[int, Integers]) -> Integers:
        """The two children of each merge in the shared array, from each length's own merges."""
        children = np.empty((self.merges, 2), np.int32)
        for length, places in self._places.items():
            phrases = np.arange(len(places))[:, None, None]
            children[places[:, length:] - self.words] = places[phrases, merges[length]]
        return children
