"""The best sequence of tags for a whole sentence."""

import numpy as np

from models.version import Flags, Floats


class Decoder:
    """`transitions[a, b]` is the score of tag b after tag a. `allowed` comes from `may_follow`."""

    def __init__(self, transitions: Floats, allowed: Flags) -> None:
        barred = np.where(allowed, 0, -np.inf).astype(np.float32)
        self._into = np.ascontiguousarray((transitions + barred[:-1]).T)
        self._first = barred[-1]

    def best_path(self, scores: Floats) -> list[int]:
        """Viterbi's algorithm. `scores` has a row for each token and a column for each tag."""
        totals = [self._first + scores[0]]
        for row in scores[1:]:
            totals.append((self._into + totals[-1]).max(axis=1) + row)
        path = [int(totals.pop().argmax())]
        for total in reversed(totals):
            path.append(int((self._into[path[-1]] + total).argmax()))
        return path[::-1]
