"""Labelled pairs turned into the network's inputs, once, by the code that serving uses."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.equivalence.comparison import SLOTS, Comparison
from models.equivalence.features import Features
from models.equivalence.model import Equivalence
from models.matching.conventions import Conventions
from models.matching.decision import CONFLICT_DISCOUNT, probability
from models.matching.matcher import CHUNK
from models.product import LabelledPair
from models.version import Integers
from training.calibration import Scored


class Examples:
    """`features.words` index `words`. `vetoed` marks the pairs that a conflict denies."""

    def __init__(
        self, pairs: Sequence[LabelledPair], model: Equivalence, conventions: Conventions
    ) -> None:
        self.labels = np.array([pair.match for pair in pairs])
        self.vetoed = np.zeros(len(pairs), bool)
        self._numbers: dict[str, int] = {}
        chunks = self._chunks(pairs, model, conventions)
        self.features = Features._make(map(np.concatenate, zip(*chunks, strict=True)))
        self.words = list(self._numbers)

    def select(self, examples: Integers | slice) -> Features:
        return Features._make(part[examples] for part in self.features)

    def scored_by(self, model: Equivalence) -> Scored:
        vectors = model.compose(self.words).astype(np.float64)
        starts = range(0, len(self.labels), CHUNK)
        log_odds = [model.run(self.select(slice(at, at + CHUNK)), vectors) for at in starts]
        scores = probability(np.concatenate(log_odds))
        return Scored(scores * np.where(self.vetoed, CONFLICT_DISCOUNT, 1), self.labels)

    def _chunks(
        self, pairs: Sequence[LabelledPair], model: Equivalence, conventions: Conventions
    ) -> Iterator[Features]:
        for start in range(0, len(pairs), CHUNK):
            aligned = [conventions.align(*pair[:2]) for pair in pairs[start : start + CHUNK]]
            self.vetoed[start : start + CHUNK] = [bool(conventions.conflicts(p)) for p in aligned]
            batch = Comparison(aligned, model.vocabulary)
            found = model.layout.features(batch)
            numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in batch.words]
            yield Features(
                _padded(np.array(numbers)[found.words], np.int32),
                _padded(found.roles, np.int8),
                _padded(found.signals, np.float16),
                _padded(found.only, bool),
                _padded(found.shared, bool),
                found.evidence.astype(np.float32),
            )


def _padded(slots: NDArray[Any], dtype: type) -> NDArray[Any]:
    padded: NDArray[Any] = np.zeros((*slots.shape[:2], SLOTS, *slots.shape[3:]), dtype)
    padded[:, :, : slots.shape[2]] = slots
    return padded
