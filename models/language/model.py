"""The models of text that are served: scoring, next words, mixtures and imputation.

Each wraps a stored version. The arithmetic is in `networks`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from models.errors import InvalidInputError
from models.language.networks import (
    FeedForwardPredictor,
    Mixture,
    Ngram,
    Predictor,
    Ranker,
    RecurrentPredictor,
    fit_mixture,
    unpack_ngram_levels,
)
from models.language.spelling import discount_part_numbers
from models.language.words import END, MARKERS, UNKNOWN, Vocabulary, token_stream
from models.vectors import SubwordVectors, WordVectors
from models.version import EmbeddingTable, Flags, Floats, Integers, TrainedModel

# About this much validation text is kept in a model, to fit its weight in a mixture.
MIXING_TOKENS = 2000

# How many of the commonest words a ranking model compares a word with, and tries in a gap.
_REFERENCE_WORDS = 32
_PROPOSABLE_WORDS = 5000

# The longest text to impute a word in.
MAX_IMPUTE_WORDS = 100
# Scoring every word in every gap would take minutes, so the candidates are narrowed twice.
_PROPOSALS = 600
_RESCORED = 30


class ScoredText(NamedTuple):
    """A text's words and their scores.

    `scores` has one for each word and one for the line's end. An unknown word has none, unless
    the model charges for it.
    """

    words: list[str]
    scores: list[float | None]

    @property
    def perplexity(self) -> float:
        """Its perplexity, if the scores are log probabilities."""
        return math.exp(-self.mean)

    @property
    def total(self) -> float:
        return sum(score for score in self.scores if score is not None)

    @property
    def mean(self) -> float:
        return self.total / sum(score is not None for score in self.scores)


class TextModel:
    """A vocabulary with its word vectors, which is all that a `skipgram` model is."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.vocabulary = Vocabulary(trained.table.words, trained.settings["tokeniser"])

    @cached_property
    def vectors(self) -> WordVectors:
        """The word vectors, without the markers' rows. An n-gram model has none."""
        table, first = self.trained.table, len(MARKERS)
        if not table.vectors.shape[1]:
            raise InvalidInputError(
                f"A model of kind {self.trained.kind} counts words and has no vectors. "
                "Ask another, such as products.",
                code="wrong_kind",
            )
        words = EmbeddingTable(table.words[first:], table.vectors[first:])
        kind = SubwordVectors if self.trained.settings.get("subwords") else WordVectors
        return kind(words, self.vocabulary.tokenise)

    def measure(self, tokens: Integers) -> float:
        """Measure the model's quality on a stream of tokens, in a form that can be averaged.

        Here it is how often two adjacent words lie closer than two words of the text paired at
        random.
        """
        rows = tokens[tokens != UNKNOWN]
        at = np.flatnonzero((rows[:-1] != END) & (rows[1:] != END))
        words, following = (self.vectors.directions[rows[n] - len(MARKERS)] for n in (at, at + 1))
        leads = (words * (following - np.random.default_rng(0).permutation(following))).sum(axis=1)
        return float(np.sum(leads > 0) / max(len(at), 1))

    def metrics(self, measure: float) -> dict[str, float]:
        """Turn a `measure`, or the mean of several, into the metrics that are reported."""
        return {"neighbour_accuracy": round(measure, 4)}


class LanguageModel(TextModel, ABC):
    """A model that scores each word in its context.

    If it `charges_unknown`, an unknown word has the score of `<unk>` less the cost of its spelling.
    A version from before that setting leaves such words out, so that its answers stay the same.
    """

    # What one nat of spelling takes from a score. At full cost, a real title with a few new words
    # loses to a jumble of known ones. At much less, a typing error goes unpunished.
    spelling_weight = 0.75

    def __init__(self, trained: TrainedModel) -> None:
        super().__init__(trained)
        self.charges_unknown = bool(trained.settings.get("charge_unknown"))

    @abstractmethod
    def token_scores(self, tokens: Integers, at: Integers) -> Floats:
        """Score the token at each position. Higher is better."""

    @abstractmethod
    def gap_scores(self, rows: Sequence[int]) -> Floats:
        """Estimate quickly how well each of the commonest words would fill each gap in a line."""

    def charging(self, charge_unknown: bool | None) -> Self:
        """Return this model with unknown words charged or left out. None keeps its own way."""
        if charge_unknown is None:
            return self
        changed = copy(self)
        changed.charges_unknown = charge_unknown
        return changed

    def line_scores(self, tokens: Integers) -> Floats:
        """Sum the token scores of each line, without the cost of any spelling."""
        scores = self.token_scores(tokens, np.arange(len(tokens))) * self._is_scored(tokens)
        return np.add.reduceat(scores, np.append(0, np.flatnonzero(tokens == END)[:-1] + 1))

    def score(self, text: str) -> ScoredText:
        words = self.vocabulary.words_of(text)
        tokens = self.vocabulary.encode([words])
        found = self.token_scores(tokens, np.arange(len(tokens))).astype(np.float64)
        found[:-1] -= self.charges(text, self.spelling_costs(words))
        scored = zip(found.tolist(), self._is_scored(tokens), strict=True)
        return ScoredText(words, [score if counts else None for score, counts in scored])

    def spelling_costs(self, words: list[str]) -> dict[str, float]:
        """Give the cost of spelling each word that is charged for."""
        return self.vocabulary.spelling_costs(words) if self.charges_unknown else {}

    def charges(self, text: str, costs: Mapping[str, float]) -> list[float]:
        """Give what each word of the text loses from its score, from their `spelling_costs`."""
        tokenise = self.vocabulary.tokenise
        due = discount_part_numbers(costs, text, tokenise)
        return [self.spelling_weight * due.get(word, 0) for word in tokenise(text)]

    def _is_scored(self, tokens: Integers) -> Flags:
        scored: Flags = (tokens != UNKNOWN) | self.charges_unknown
        return scored


class ProbabilityModel(LanguageModel):
    """A model whose scores are log probabilities: `bengio`, `rnn`, `ngram`, or a mixture."""

    def __init__(self, trained: TrainedModel, predictor: Predictor) -> None:
        super().__init__(trained)
        self.predictor = predictor
        self._weights: WeakKeyDictionary[Predictor, float] = WeakKeyDictionary()

    def token_scores(self, tokens: Integers, at: Integers) -> Floats:
        return self.predictor.log_probabilities(tokens, at)

    def gap_scores(self, rows: Sequence[int]) -> Floats:
        return self.predictor.distributions(token_stream([rows]), np.arange(len(rows) + 1))

    def measure(self, tokens: Integers) -> float:
        return -float(self.predictor.token_log_probabilities(tokens).mean())

    def metrics(self, measure: float) -> dict[str, float]:
        return {"perplexity": round(float(np.exp(min(measure, 50))), 2)}

    def next_word_probabilities(self, text: str) -> Floats:
        """Return the probability of each word of the vocabulary coming next."""
        tokens = self.vocabulary.encode([self.vocabulary.tokenise(text)])
        logs = self.predictor.distributions(tokens, np.array([len(tokens) - 1]))[0]
        probabilities: Floats = np.exp(logs.astype(np.float64))
        return probabilities

    def likeliest_next(self, text: str, count: int) -> tuple[dict[str, float], float]:
        """Return the likeliest next words with their probabilities, and that of the text ending."""
        chances, words = self.next_word_probabilities(text), self.vocabulary.words
        best = np.argsort(-chances[len(MARKERS) :], kind="stable")[:count] + len(MARKERS)
        return {words[row]: float(chances[row]) for row in best}, float(chances[END])

    def mixed_with(self, other: "ProbabilityModel") -> tuple["ProbabilityModel", float]:
        """Return the mixture of two models, and this model's weight in it.

        The weight is fitted on about 2,000 words of validation text that are stored with this
        model.
        """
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
    """The `cw` model, which ranks words and has no probabilities.

    Only differences of the network's output mean anything, so a word is compared with the commonest
    words. Its score is log σ of its lead over the best of them: near zero if it leads, and else
    negative.
    """

    # Its scores are on a narrower scale than log probabilities.
    spelling_weight = 0.2

    def __init__(self, trained: TrainedModel) -> None:
        super().__init__(trained)
        self.ranker = Ranker(trained)
        self._words = np.arange(min(len(self.vocabulary), _PROPOSABLE_WORDS))[None]

    def token_scores(self, tokens: Integers, at: Integers) -> Floats:
        own = self.ranker.scores(tokens, at, tokens[at, None])[:, 0]
        references = self.ranker.scores(tokens, at, self._words[:, :_REFERENCE_WORDS])
        scores: Floats = -np.logaddexp(0, references.max(axis=1) - own)
        return scores

    def gap_scores(self, rows: Sequence[int]) -> Floats:
        gaps = range(len(rows) + 1)
        lines = (
            (token_stream([[*rows[:gap], UNKNOWN, *rows[gap:]]]), np.array([gap])) for gap in gaps
        )
        return np.concatenate([self.ranker.scores(*line, self._words) for line in lines])

    def measure(self, tokens: Integers) -> float:
        """Return the share of words whose window outscores the same with a random middle word."""
        return float(np.mean(self.ranker.leads(tokens)[tokens != END] > 0))

    def metrics(self, measure: float) -> dict[str, float]:
        return {"ranking_accuracy": round(measure, 4)}


def load_bengio(trained: TrainedModel) -> TextModel:
    return _checked(ProbabilityModel(trained, FeedForwardPredictor(trained)))


def load_rnn(trained: TrainedModel) -> TextModel:
    return _checked(ProbabilityModel(trained, RecurrentPredictor(trained)))


def load_ngram(trained: TrainedModel) -> TextModel:
    levels = unpack_ngram_levels(trained.arrays, trained.settings["order"])
    return _checked(ProbabilityModel(trained, Ngram(levels)))


def load_cw(trained: TrainedModel) -> TextModel:
    return _checked(RankingModel(trained))


def _checked(model: LanguageModel) -> LanguageModel:
    """Run the model once, so that mismatched arrays fail on loading and not in a request."""
    model.line_scores(token_stream([[len(model.vocabulary) - 1]]))
    return model


@dataclass(frozen=True, slots=True)
class ImputedWord:
    """A proposed word. `position` counts the words before it, and `score` is the whole text's."""

    position: int
    word: str
    text: str
    score: float


def impute(model: LanguageModel, text: str, k: int) -> list[ImputedWord]:
    """Find the `k` best ways to put back one missing word, whose position is not known.

    About 600 words are tried, shared among the gaps, and the best 30 (or `k`, if that is more) are
    rescored as whole lines.
    """
    given = model.vocabulary.words_of(text)
    rows = model.vocabulary.rows(given)
    if len(rows) > MAX_IMPUTE_WORDS:
        raise InvalidInputError(
            f"The text has {len(rows)} words, and a gap can be sought in at most "
            f"{MAX_IMPUTE_WORDS}. "
            "Send one name or sentence.",
            code="too_long",
        )
    gaps, words = _proposals(model, rows)
    lines = np.array([[*rows[:g], w, *rows[g:]] for g, w in zip(gaps, words, strict=True)])
    shortlist = np.argsort(-_local_gains(model, rows, lines, gaps))[: max(k, _RESCORED)]
    # Doubling a word gives the same line from two gaps.
    shortlist = shortlist[np.unique(lines[shortlist], axis=0, return_index=True)[1]]
    totals, costs = model.line_scores(token_stream(lines[shortlist])), model.spelling_costs(given)
    found = []
    for number, total in zip(shortlist, totals.tolist(), strict=True):
        gap, word = int(gaps[number]), model.vocabulary.words[words[number]]
        whole = _with_word(model, text, gap, word)
        found.append(ImputedWord(gap, word, whole, total - sum(model.charges(whole, costs))))
    return sorted(found, key=lambda each: -each.score)[:k]


def _proposals(model: LanguageModel, rows: list[int]) -> tuple[Integers, Integers]:
    """Return the gaps and the words to try, with equally many for each gap."""
    scores = model.gap_scores(rows)[:, len(MARKERS) :]
    each = min(_PROPOSALS // len(scores), scores.shape[1])
    words = np.argpartition(-scores, each - 1, axis=1)[:, :each] + len(MARKERS)
    return np.repeat(np.arange(len(scores)), each), words.ravel()


def _local_gains(model: LanguageModel, rows: list[int], lines: Integers, gaps: Integers) -> Floats:
    """Estimate what each word gains, from its gap and the place after it."""
    at = np.arange(len(lines)) * (len(rows) + 2) + gaps
    filled = (
        model.token_scores(token_stream(lines), np.append(at, at + 1)).reshape(2, -1).sum(axis=0)
    )
    gains: Floats = (
        filled - model.token_scores(token_stream([rows]), np.arange(len(rows) + 1))[gaps]
    )
    return gains


def _with_word(model: LanguageModel, text: str, gap: int, word: str) -> str:
    """Insert the word into the text as the caller wrote it.

    Only a piece that holds the gap, such as "wi-fi", is rewritten.
    """
    pieces = text.split()
    for number, piece in enumerate(pieces):
        words = model.vocabulary.tokenise(piece)
        if gap < len(words):
            parts = [*words[:gap], word, *words[gap:]] if gap else [word, piece]
            return " ".join([*pieces[:number], *parts, *pieces[number + 1 :]])
        gap -= len(words)
    return " ".join([*pieces, word])
