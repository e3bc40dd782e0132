"""Finding a mapped word's translations, by cosine or by CSLS (Conneau et al. 2018)."""

from collections.abc import Iterator

import numpy as np

from models.version import Floats, Integers

NEIGHBOURS = 10
_CELLS_AT_ONCE = 1 << 22


def unit(vectors: Floats) -> Floats:
    directions: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return directions


def centred(directions: Floats) -> Floats:
    """Without the direction that all of a table's words share, which tells nothing of any."""
    return unit(directions - directions.mean(axis=0))


def crowding(words: Floats, others: Floats) -> Floats:
    """Each word's mean cosine with its nearest of the other language. A hub's is high."""
    count = min(NEIGHBOURS, len(others))
    nearest = (np.partition(part, -count)[:, -count:] for part in _cosines(words, others))
    return np.concatenate([part.mean(axis=1) for part in nearest])


def best_rows(words: Floats, others: Floats, handicaps: Floats, k: int) -> Integers:
    """For each word, the `k` others with the highest cosine less handicap, best first."""
    k, found = min(k, len(others)), [np.empty((0, min(k, len(others))), np.int64)]
    for cosines in _cosines(words, others):
        costs = handicaps - cosines
        best = np.argpartition(costs, k - 1)[:, :k]
        found.append(np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(), 1))
    return np.concatenate(found)


def _cosines(words: Floats, others: Floats) -> Iterator[Floats]:
    size = max(_CELLS_AT_ONCE // len(others), 1)
    return (words[start : start + size] @ others.T for start in range(0, len(words), size))
