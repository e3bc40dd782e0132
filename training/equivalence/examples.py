"""Labelled pairs turned into the network's inputs, once, by the code that serving uses."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.equivalence.comparison import Features
from models.equivalence.model import CHUNK, Equivalence
from models.equivalence.slots import SLOTS
from models.matching.conventions import Conventions
from models.matching.decision import CONFLICT_DISCOUNT, probability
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
        vectors = model.compose(self.words)
        starts = range(0, len(self.labels), CHUNK)
        log_odds = [model.run(self.select(slice(at, at + CHUNK)), vectors) for at in starts]
        scores = probability(np.concatenate(log_odds, dtype=np.float64))
        return Scored(scores * np.where(self.vetoed, CONFLICT_DISCOUNT, 1), self.labels)

    def _chunks(
        self, pairs: Sequence[LabelledPair], model: Equivalence, conventions: Conventions
    ) -> Iterator[Features]:
        for start in range(0, len(pairs), CHUNK):
            aligned = [conventions.align(*pair[:2]) for pair in pairs[start : start + CHUNK]]
            self.vetoed[start : start + CHUNK] = [bool(conventions.conflicts(p)) for p in aligned]
            batch = model.compare(aligned, SLOTS)
            found = batch.features()
            numbers = [self._numbers.setdefault(word, len(self._numbers)) for word in batch.words]
            words = np.array(numbers, np.int32)[found.words]
            roles, signals = found.roles.astype(np.int8), found.signals.astype(np.float16)
            yield found._replace(words=words, roles=roles, signals=signals)
