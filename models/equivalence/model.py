"""A trained equivalence network, ready to score."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from models.equivalence import network
from models.equivalence.comparison import Comparison
from models.equivalence.features import Features, Layout
from models.equivalence.vocabulary import Vocabulary
from models.matching.alignment import Alignment
from models.names.reader import words
from models.vectors import WordVectors
from models.version import Floats, TrainedModel


class Equivalence:
    """A listed word has its row of the table. Any other is the mean of its triples' `grams`."""

    def __init__(self, trained: TrainedModel) -> None:
        self.layout = Layout.model_validate(trained.settings["layout"])
        self.table = trained.table
        self.grams = trained.arrays["grams"].astype(np.float32)
        self.vocabulary = Vocabulary(self.table.words, trained.arrays["rarities"], len(self.grams))
        # In double precision no rounding that depends on the batch can reach a score's digits.
        self.weights = {
            name: trained.arrays[name].astype(np.float64) for name in self._shapes(trained)
        }
        self._check(trained)

    @cached_property
    def vectors(self) -> WordVectors:
        return WordVectors(self.table, words, self.compose)

    def log_odds(self, pairs: Sequence[Alignment]) -> Floats:
        batch = Comparison(pairs, self.vocabulary)
        return self.run(self.layout.features(batch), self.compose(batch.words))

    def run(self, features: Features, word_vectors: Floats) -> Floats:
        inputs = network.Inputs(
            word_vectors.astype(np.float64)[features.words],
            features.roles,
            *(part.astype(np.float64) for part in features[2:]),
        )
        log_odds: Floats = network.log_odds(np, self.weights, inputs)
        return log_odds

    def compose(self, texts: list[str]) -> Floats:
        rows = self.vocabulary.rows(texts)
        vectors = self.table.vectors[rows].astype(np.float32)
        strangers = np.flatnonzero(rows < 0)
        buckets = self.vocabulary.grams([texts[number] for number in strangers])
        vectors[strangers] = self.grams[buckets].mean(axis=1)
        return vectors

    def _shapes(self, trained: TrainedModel) -> dict[str, tuple[int, ...]]:
        layout = self.layout
        sizes = (trained.arrays["role"].shape[1], len(trained.arrays["output"]))
        counts = (len(layout.roles), len(layout.signals), len(layout.evidence))
        return network.weight_shapes(self.table.vectors.shape[1], *counts, *sizes)

    def _check(self, trained: TrainedModel) -> None:
        count, dimensions = self.table.vectors.shape
        expected = self._shapes(trained) | {
            "rarities": (max(count, 1),),
            "grams": (max(len(self.grams), 1), dimensions),
        }
        for name, shape in expected.items():
            if trained.arrays[name].shape != shape:
                raise ValueError(f"its array {name!r} is not shaped {shape}")
