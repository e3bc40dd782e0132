"""Feeding the graph with batches, and turning its weights back into a model."""

from collections.abc import Iterator

import numpy as np

from models.equivalence.model import Equivalence
from models.equivalence.vocabulary import GRAMS_PER_WORD
from models.matching.settings import TrainingSettings
from models.version import EmbeddingTable, Floats, Integers, TrainedModel
from training.backend import parameter, value_of
from training.calibration import Scored, validation
from training.equivalence import graph
from training.equivalence.examples import Examples
from training.equivalence.start import random_model, with_words_of
from training.equivalence.triplets import draw_triplets
from training.lessons import Course
from training.loop import Validation, shuffled_batches

# An unknown word has only its letter triples, so known words must sometimes make do with theirs.
ROW_DROPOUT = 0.15
_TRIPLET_POOL = 30_000


class EquivalenceLearner:
    batch_size = graph.PAIRS

    def __init__(
        self, course: Course, settings: TrainingSettings, start: TrainedModel | None
    ) -> None:
        self._random = np.random.default_rng(settings.seed)
        self._start = with_words_of(course.corpus, start or random_model(settings))
        self._conventions, self._regimen = course.conventions, course.regimen
        model = Equivalence(self._start)
        self._vocabulary = model.vocabulary
        self._word_grams = model.vocabulary.grams(model.table.words)
        self._train = Examples(course.pairs, model, course.conventions)
        self._valid = [Examples(pairs, model, course.conventions) for pairs in course.valid]
        self._targets = np.array(course.targets)
        self._chances = np.array(course.weights)
        self._triplets, self._rows = self._number_words()
        self._table = parameter(self._decomposed(model), "table")
        self._weights = {name: parameter(value, name) for name, value in model.weights.items()}
        self._step = graph.compile_training(
            self._table, self._weights, model.layout, self._regimen, settings.device
        )

    def batches(self, random: np.random.Generator) -> Iterator[tuple[float, Integers]]:
        """A pair's weight is its chance to be in an epoch, so light ones take little time."""
        drawn = np.flatnonzero(random.random(len(self._chances)) < self._chances)
        for share, batch in shuffled_batches(len(drawn), self.batch_size, random):
            yield share, drawn[batch]

    def step(self, examples: Integers, rate: float) -> float:
        features = self._train.select(examples)
        triplets = self._triplets[self._random.integers(len(self._triplets), size=graph.TRIPLETS)]
        used = np.concatenate([triplets.T.ravel(), features.words.ravel()])
        distinct, numbers = np.unique(used, return_inverse=True)
        # The rare batch with too many distinct words goes without the vectors of the last.
        fits, numbers = numbers < graph.WORDS, np.minimum(numbers, graph.WORDS - 1)
        slots = features.words.shape
        return self._step(
            *self._composition(distinct[: graph.WORDS]),
            numbers[: triplets.size].reshape(3, -1),
            fits[triplets.size :].reshape(slots) * self._kept(slots),
            numbers[triplets.size :].reshape(slots),
            *features[1:],
            self._targets[examples],
            rate,
        )

    def export(self) -> TrainedModel:
        own, grams = np.split(value_of(self._table), [len(self._vocabulary.words)])
        composed = own + grams[self._word_grams].mean(axis=1)
        halves = {"grams": grams, "rarities": self._vocabulary.rarities}
        arrays = {name: value_of(weights) for name, weights in self._weights.items()}
        with np.errstate(over="ignore"):
            arrays |= {name: array.astype(np.float16) for name, array in halves.items()}
            table = EmbeddingTable(self._vocabulary.words, composed.astype(np.float16))
        settings = {
            "layout": self._start.settings["layout"],
            "conventions": self._conventions.model_dump(mode="json"),
        }
        return TrainedModel("equivalence", settings, table, arrays)

    def validate(self, model: TrainedModel) -> Validation:
        return validation(self.scored(model))

    def scored(self, model: TrainedModel) -> list[Scored]:
        served = Equivalence(model)
        return [examples.scored_by(served) for examples in self._valid]

    def _number_words(self) -> tuple[Integers, Integers]:
        """The triplets as word numbers, and for each number its own row, or -1, and its grams."""
        numbers = {word: number for number, word in enumerate(self._train.words)}
        triplets = [
            [numbers.setdefault(word, len(numbers)) for word in triplet]
            for triplet in draw_triplets(_TRIPLET_POOL, self._random)
        ]
        words = list(numbers)
        grams = self._vocabulary.grams(words) + len(self._vocabulary.words)
        return np.array(triplets), np.column_stack([self._vocabulary.rows(words), grams])

    def _decomposed(self, model: Equivalence) -> Floats:
        own = model.table.vectors - model.grams[self._word_grams].mean(axis=1)
        return np.concatenate([own, model.grams])

    def _composition(self, words: Integers) -> tuple[Integers, Floats]:
        rows = np.zeros((graph.WORDS, 1 + GRAMS_PER_WORD), np.int32)
        rows[: len(words)] = self._rows[words]
        shares = np.full(rows.shape, 1 / GRAMS_PER_WORD)
        shares[:, 0] = (rows[:, 0] >= 0) & (self._random.random(graph.WORDS) >= ROW_DROPOUT)
        return np.maximum(rows, 0), shares

    def _kept(self, slots: tuple[int, ...]) -> Floats:
        tokens = self._random.random(slots) >= self._regimen.token_dropout
        pairs = self._random.random((slots[0], 1, 1)) >= self._regimen.pair_dropout
        return (tokens & pairs).astype(np.float32)
