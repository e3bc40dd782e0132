"""An n-gram model in back-off form, as sorted arrays.

A sequence's key is the position of its context in the level below, times the size of the
vocabulary, plus its last word. The first level is the vocabulary itself.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.language.predictor import Predictor
from models.language.words import END
from models.version import Floats, Integers

MISSING = -1


class Level(NamedTuple):
    """The sequences of one length. `backoffs` has a logarithm for each context, a level below."""

    keys: Integers
    log_probabilities: Floats
    backoffs: Floats


class Ngram(Predictor):
    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels = levels
        self._size = len(levels[0].keys)

    def log_probabilities(self, tokens: Integers, at: Integers) -> Floats:
        found = self.levels[0].log_probabilities[tokens[at]].astype(np.float64)
        for level, contexts in self._contexts(tokens, at):
            seen = contexts != MISSING
            found[seen] += level.backoffs[contexts[seen]]
            places = locate(level.keys, contexts * self._size + tokens[at])
            found[places != MISSING] = level.log_probabilities[places[places != MISSING]]
        return found

    def distributions(self, tokens: Integers, at: Integers) -> Floats:
        found = np.tile(self.levels[0].log_probabilities.astype(np.float32), (len(at), 1))
        for level, contexts in self._contexts(tokens, at):
            for row in np.flatnonzero(contexts != MISSING):
                found[row] += level.backoffs[contexts[row]]
                seen = slice(*level.keys.searchsorted((contexts[row] + [0, 1]) * self._size))
                found[row, level.keys[seen] % self._size] = level.log_probabilities[seen]
        return found

    def _contexts(self, tokens: Integers, at: Integers) -> Iterator[tuple[Level, Integers]]:
        walked = walk(tokens, [level.keys for level in self.levels[1:-1]], self._size)
        return ((level, found[at]) for level, found in zip(self.levels[1:], walked, strict=False))


def walk(tokens: Integers, keys: Iterable[Integers], size: int) -> Iterator[Integers]:
    """For each token, the position of its context of one word, then of two, and so on."""
    contexts = np.append(END, tokens[:-1]).astype(np.int64)
    yield contexts
    for level in keys:
        places = np.where(tokens == END, MISSING, locate(level, contexts * size + tokens))
        contexts = np.append(MISSING, places[:-1])
        yield contexts


def locate(keys: Integers, wanted: Integers) -> Integers:
    if not len(keys):
        return np.full(len(wanted), MISSING)
    places = keys.searchsorted(wanted)
    return np.where(keys.take(places, mode="clip") == wanted, places, MISSING)


def pack(levels: Sequence[Level]) -> dict[str, NDArray[Any]]:
    """The gaps between keys are small, so they take less room than the keys."""
    arrays: dict[str, NDArray[Any]] = {}
    for length, level in enumerate(levels, start=1):
        gaps = np.diff(level.keys, prepend=0)
        arrays[f"{length}/gaps"] = gaps.astype(np.min_scalar_type(gaps.max(initial=0)))
        arrays[f"{length}/log_probabilities"] = level.log_probabilities.astype(np.float16)
        arrays[f"{length}/backoffs"] = level.backoffs.astype(np.float16)
    return arrays


def unpack(arrays: Mapping[str, NDArray[Any]], order: int) -> list[Level]:
    return [
        Level(
            arrays[f"{length}/gaps"].cumsum(dtype=np.int64),
            arrays[f"{length}/log_probabilities"],
            arrays[f"{length}/backoffs"],
        )
        for length in range(1, order + 1)
    ]
