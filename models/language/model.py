"""The answering objects of the kinds that learn from text."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from models.errors import InvalidInputError
from models.language.predictor import Mixture, Predictor, fit_mixture
from models.language.ranker import Ranker
from models.language.words import END, MARKERS, UNKNOWN, Vocabulary, stream
from models.vectors import WordVectors
from models.version import EmbeddingTable, Floats, Integers, TrainedModel

# About this much validation text is kept in a model, to fit its weight in a mixture.
MIXING_TOKENS = 2000
_RIVALS = 32
_PROPOSABLE = 5000


class Scored(NamedTuple):
    """`scores` has one for each word and one for the line's end. An unknown word has none."""

    words: list[str]
    scores: list[float | None]

    @property
    def total(self) -> float:
        return sum(score for score in self.scores if score is not None)

    @property
    def mean(self) -> float:
        return self.total / sum(score is not None for score in self.scores)


class TextModel:
    """All that `skipgram` is: a vocabulary with its vectors."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.vocabulary = Vocabulary(trained.table.words, trained.settings["tokeniser"])

    @cached_property
    def vectors(self) -> WordVectors:
        table, first = self.trained.table, len(MARKERS)
        if not table.vectors.shape[1]:
            raise InvalidInputError(
                f"A model of kind {self.trained.kind} counts words and has no vectors. "
                "Ask another, such as skipgram.",
                code="wrong_kind",
            )
        words = EmbeddingTable(table.words[first:], table.vectors[first:])
        return WordVectors(words, self.vocabulary.tokenise)

    def measure(self, tokens: Integers) -> float:
        """How often two adjacent words lie closer than two words of the text paired at random."""
        rows = tokens[tokens != UNKNOWN]
        at = np.flatnonzero((rows[:-1] != END) & (rows[1:] != END))
        words, following = (self.vectors.directions[rows[n] - len(MARKERS)] for n in (at, at + 1))
        leads = (words * (following - np.random.default_rng(0).permutation(following))).sum(axis=1)
        return float(np.sum(leads > 0) / max(len(at), 1))

    def figures(self, measure: float) -> dict[str, float]:
        """A `measure`, or the mean of several, as it is reported."""
        return {"neighbour_accuracy": round(measure, 4)}


class LanguageModel(TextModel, ABC):
    @abstractmethod
    def fits(self, tokens: Integers, at: Integers) -> Floats:
        """How well the token at each position belongs there. Higher is better."""

    @abstractmethod
    def gap_fits(self, rows: Sequence[int]) -> Floats:
        """For each gap in a line, a quick guess at how each of the first words would fit it."""

    def total_fits(self, tokens: Integers) -> Floats:
        """The sum for each line, leaving out unknown words."""
        fits = self.fits(tokens, np.arange(len(tokens))) * (tokens != UNKNOWN)
        return np.add.reduceat(fits, np.append(0, np.flatnonzero(tokens == END)[:-1] + 1))

    def score(self, text: str) -> Scored:
        words = self.vocabulary.words_of(text)
        tokens = self.vocabulary.encode([words])
        fits = self.fits(tokens, np.arange(len(tokens))).tolist()
        scores = [None if row == UNKNOWN else fit for row, fit in zip(tokens, fits, strict=True)]
        return Scored(words, scores)


class ProbabilityModel(LanguageModel):
    """`bengio`, `rnn`, `ngram`, or a mixture. A fit is a log probability."""

    def __init__(self, trained: TrainedModel, predictor: Predictor) -> None:
        super().__init__(trained)
        self.predictor = predictor
        self._weights: WeakKeyDictionary[Predictor, float] = WeakKeyDictionary()

    def fits(self, tokens: Integers, at: Integers) -> Floats:
        return self.predictor.log_probabilities(tokens, at)

    def gap_fits(self, rows: Sequence[int]) -> Floats:
        return self.predictor.distributions(stream([rows]), np.arange(len(rows) + 1))

    def measure(self, tokens: Integers) -> float:
        return -float(self.predictor.of_each(tokens).mean())

    def figures(self, measure: float) -> dict[str, float]:
        return {"perplexity": round(float(np.exp(min(measure, 50))), 2)}

    def following(self, text: str) -> Floats:
        """The probability of each word of the vocabulary coming next."""
        tokens = self.vocabulary.encode([self.vocabulary.tokenise(text)])
        logs = self.predictor.distributions(tokens, np.array([len(tokens) - 1]))[0]
        probabilities: Floats = np.exp(logs.astype(np.float64))
        return probabilities

    def mixed_with(self, other: "ProbabilityModel") -> tuple["ProbabilityModel", float]:
        """The mixture, and this model's weight in it."""
        if other.vocabulary.words != self.vocabulary.words:
            raise InvalidInputError(
                "The two models cannot be mixed, as their vocabularies differ. Train both on the "
                "same text, with the same `tokeniser`, `min_count` and `max_words`.",
                code="vocabulary_mismatch",
            )
        mine, theirs = self.predictor, other.predictor
        if theirs not in self._weights:
            valid = self.trained.arrays["held_out"]
            self._weights[theirs] = fit_mixture(mine, theirs, valid).weight
        mixed = copy(self)
        mixed.predictor = Mixture(mine, theirs, self._weights[theirs])
        return mixed, self._weights[theirs]


class RankingModel(LanguageModel):
    """`cw`. Only differences of f mean anything, so a word is set against the commonest words.

    Its fit is log σ of its lead over the best of them: near zero if it leads, and else negative.
    """

    def __init__(self, trained: TrainedModel) -> None:
        super().__init__(trained)
        self.ranker = Ranker(trained)
        self._words = np.arange(min(len(self.vocabulary), _PROPOSABLE))[None]

    def fits(self, tokens: Integers, at: Integers) -> Floats:
        own = self.ranker.scores(tokens, at, tokens[at, None])[:, 0]
        rivals = self.ranker.scores(tokens, at, self._words[:, :_RIVALS])
        fits: Floats = -np.logaddexp(0, rivals.max(axis=1) - own)
        return fits

    def gap_fits(self, rows: Sequence[int]) -> Floats:
        gaps = range(len(rows) + 1)
        lines = ((stream([[*rows[:gap], UNKNOWN, *rows[gap:]]]), np.array([gap])) for gap in gaps)
        return np.concatenate([self.ranker.scores(*line, self._words) for line in lines])

    def measure(self, tokens: Integers) -> float:
        """The share of words whose window outscores the same with a random middle word."""
        return float(np.mean(self.ranker.leads(tokens)[tokens != END] > 0))

    def figures(self, measure: float) -> dict[str, float]:
        return {"ranking_accuracy": round(measure, 4)}
