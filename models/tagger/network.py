"""The tagger's network in numpy. Sentences go through it joined end to end."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.version import Floats, Integers, TrainedModel

WINDOW = (-2, -1, 0, 1, 2)
# A token further from the predicate than this is told only its side.
FARTHEST = 16


class Encoded(NamedTuple):
    """A row for each token. `sentences` numbers them, so that no window crosses into the next."""

    words: Integers
    features: Integers
    sentences: Integers
    to_predicate: Integers


class Network:
    def __init__(self, trained: TrainedModel) -> None:
        self._table = trained.table.vectors.astype(np.float32)
        self.weights = {name: array.astype(np.float32) for name, array in trained.arrays.items()}

    def scores(self, task: str, text: Encoded) -> Floats:
        """For each token and each of the task's tags."""
        weights, head = self.weights, head_of(self.weights, task)
        vectors = np.hstack([self._table[text.words], weights["features"][text.features].sum(1)])
        shared = _convolve(vectors, text.sentences, WINDOW, weights["window"])
        hidden = shared + vectors @ head["direct"]
        if "predicate" in head:
            hidden += shared[np.arange(len(shared)) + text.to_predicate] @ head["predicate"]
            hidden += head["distances"][text.to_predicate.clip(-FARTHEST, FARTHEST) + FARTHEST]
        for offsets, layer in head_layers(head):
            hidden += _convolve(hidden, text.sentences, offsets, layer)
        return _affine(hidden, head["output"])


def head_of(arrays: Mapping[str, Floats], task: str) -> dict[str, Floats]:
    prefix = f"heads/{task}/"
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def head_layers(head: Mapping[str, Floats]) -> list[tuple[Sequence[int], Floats]]:
    """Each with the offsets of the tokens that it reads, twice as far apart as the last one's."""
    count = sum(name.startswith("layers/") for name in head)
    return [((-(2**number), 0, 2**number), head[f"layers/{number}"]) for number in range(count)]


def _convolve(rows: Floats, sentences: Integers, offsets: Sequence[int], layer: Floats) -> Floats:
    places = np.arange(len(rows))[:, None] + offsets
    within = places.clip(0, len(rows) - 1)
    is_seen = (places == within) & (sentences[within] == sentences[:, None])
    windows = (rows[within] * is_seen[..., None]).reshape(len(rows), -1)
    return np.maximum(0, _affine(windows, layer))


def _affine(rows: Floats, layer: Floats) -> Floats:
    """A layer's last row is its bias."""
    result: Floats = rows @ layer[:-1] + layer[-1]
    return result
