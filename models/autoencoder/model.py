"""The autoencoder that is served: phrase vectors, reconstruction, paraphrase scores and metrics.

Paraphrases are scored as in Socher et al. 2011. The similarities of all words and phrases are
pooled to a fixed number of features, joined by a few about numbers and lengths, and weighed by
logistic regression. Negation, which such features miss, is found by rule.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from models.autoencoder.examples import (
    Example,
    Paraphrase,
    Tree,
    check_phrase_length,
    left_to_right,
    phrases_of,
)
from models.autoencoder.negation import Words, contradict, read_statements
from models.autoencoder.network import Layer, as_leaves, decode_trees, encode_trees, greedy_merges
from models.language.words import MARKERS, UNKNOWN, plain_words, require_words
from models.matching.labels import f1_score
from models.settings import Epochs, LoopSettings
from models.vectors import WordVectors
from models.version import Floats, TrainedModel

Structure = Literal["sequence", "greedy"]

THRESHOLD = 0.5
# The share of its score that a pair keeps when one text denies the other.
_CONTRADICTED = 0.1
# The cosine from which two negated words count as one.
_ALIKE = 0.5
LONGEST_PHRASE = 4
_SIMILARITY_LEVELS = np.array([0.5, 0.7, 0.95])
_POOLED_FEATURES = 2 * (1 + len(_SIMILARITY_LEVELS))
_PLAIN_FEATURES = 5
# The plain features and those of single words come first, and then those of longer phrases.
WORD_FEATURES = _PLAIN_FEATURES + _POOLED_FEATURES


# Each word is compared with the whole table, so this bounds the memory.
_WORDS_AT_ONCE = 256
_LONGEST_TESTED = 8


class AutoencoderSettings(LoopSettings, frozen=True):
    """The training settings of an autoencoder."""

    epochs: Epochs = 6
    dimensions: int = Field(48, ge=2, le=512, description="The length of a word's vector.")
    hidden: int = Field(256, ge=2, le=1024, description="The length of a phrase's vector.")
    longest: int = Field(6, ge=2, le=12, description="The most words of a training phrase.")
    structure: Literal["both", "sequence", "greedy"] = Field(
        "both", description="How text that comes without a tree is bracketed."
    )
    batch_size: int = Field(96, ge=8, le=4096, description="Phrases in each step.")
    table_pace: float = Field(2, ge=0, le=1000, description="The table's share of the rate.")
    min_count: int = Field(2, ge=1, le=10**9, description="A rarer word is unknown.")
    max_words: int = Field(50_000, ge=2, le=1_000_000)
    max_phrases: int = Field(500_000, ge=10, le=10**7, description="Of more, a sample is used.")
    negation: bool = Field(True, description="A negation denies a paraphrase.")
    start_from: str | None = Field(
        None, max_length=64, description="An autoencoder to go on from, or any model's vectors."
    )

    @model_validator(mode="after")
    def _words_fit_in_nodes(self) -> Self:
        if self.hidden < self.dimensions:
            raise ValueError("`hidden` must be at least `dimensions`")
        return self


class Composition(NamedTuple):
    """A phrase's vector, and the words decoded from it.

    `error` is the mean over the merges, and `reconstruction` has one entry for each word.
    """

    tree: Tree
    vector: Floats
    error: float
    reconstruction: list[str]


class Autoencoder:
    """A trained autoencoder. The phrases given to one call must all be of one length."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        self.layer = Layer.of(trained.arrays)
        self.vectors = WordVectors(trained.table, plain_words)
        # A version from before the setting answers as it always did.
        self.reads_negation = bool(dict(trained.settings.get("training", {})).get("negation"))
        self._rows = {word: row for row, word in enumerate(trained.table.words)}

    def unknown(self, words: Sequence[str]) -> list[str]:
        return [word for word in dict.fromkeys(words) if word not in self._rows]

    def are_alike(self, first: str, second: str) -> bool:
        return bool(self._vector(first) @ self._vector(second) >= _ALIKE)

    def leaves(self, phrases: Sequence[Sequence[str]]) -> Floats:
        """Look up the phrases' word vectors, padded to the width of a node."""
        vectors = np.array([[self._vector(word) for word in words] for words in phrases])
        return as_leaves(vectors, len(self.layer.decoder))

    def bracket(self, phrases: Sequence[Sequence[str]], structure: Structure) -> list[Tree]:
        """Build a tree for each phrase: left to right, or greedily by reconstruction error."""
        if structure == "sequence":
            return [Tree(tuple(words), left_to_right(len(words))) for words in phrases]
        merges = greedy_merges(self.layer, self.leaves(phrases)).tolist()
        return [Tree(tuple(w), tuple(map(tuple, m))) for w, m in zip(phrases, merges, strict=True)]

    def compose(self, trees: Sequence[Tree]) -> list[Composition]:
        """Encode each tree to a vector, and decode its words again."""
        leaves = self.leaves([tree.words for tree in trees])
        sequence = left_to_right(leaves.shape[1])
        merges = np.array([tree.merges or sequence for tree in trees], np.int32)
        merges = merges.reshape(len(trees), len(sequence), 2)
        roots, errors = encode_trees(self.layer, leaves, merges)
        words = self._nearest_words(decode_trees(self.layer, roots, merges), leaves)
        means = errors.sum(axis=1) / max(errors.shape[1], 1)
        return [
            Composition(*each) for each in zip(trees, roots, means.tolist(), words, strict=True)
        ]

    def _nearest_words(self, decoded: Floats, leaves: Floats) -> list[list[str]]:
        """Find the table's nearest words, or `<unk>` where a phrase's unknown word is nearer."""
        table, size = self.vectors.directions, self.vectors.directions.shape[1]
        guesses = decoded[..., :size]
        cosines = (guesses.reshape(-1, size) @ table.T).reshape(*guesses.shape[:2], -1)
        own = (guesses @ leaves[..., :size].swapaxes(1, 2)).max(axis=2)
        # The phrase's known words are in the table too, so only an unknown one can beat them all.
        is_unknown = own > cosines.max(axis=2) + 1e-4
        rows, words = np.where(is_unknown, -1, cosines.argmax(axis=2)), self.trained.table.words
        return [[MARKERS[UNKNOWN] if row < 0 else words[row] for row in each] for each in rows]

    def _vector(self, word: str) -> Floats:
        table = self.vectors.directions
        return (
            table[self._rows[word]]
            if word in self._rows
            else hashed_word_vector(word, table.shape[1])
        )


def load_autoencoder(trained: TrainedModel) -> Autoencoder:
    """Load and run a model once, so that mismatched arrays fail here and not in a request."""
    model = Autoencoder(trained)
    model.compose(model.bracket([["a", "b"]], "greedy"))
    paraphrase_score(model, ["a"], ["b"])
    return model


def hashed_word_vector(word: str, size: int) -> Floats:
    """Hash an unknown word to a fixed direction, so that two part numbers still differ."""
    numbers = np.frombuffer(hashlib.shake_128(word.encode()).digest(size), np.uint8) - 127.5
    direction: Floats = (numbers / np.linalg.norm(numbers)).astype(np.float32)
    return direction


def words_of(text: str) -> list[str]:
    """Tokenise a phrase, refusing one that is empty or too long."""
    words = require_words(plain_words(text))
    check_phrase_length(len(words))
    return words


def paraphrase_score(model: Autoencoder, left: Words, right: Words) -> float:
    """Return the probability that two texts mean the same.

    Texts that negate the same things are also compared without their cues, so that `sugar-free`
    meets `without sugar`.
    """
    score = _overlap_score(model, left, right)
    if not model.reads_negation:
        return score
    ours, theirs = read_statements(left, right)
    if contradict(ours, theirs, model.are_alike):
        return score * _CONTRADICTED
    is_rewritten = (ours.words, theirs.words) != ([*left], [*right])
    if is_rewritten and ours.words and theirs.words:
        return max(score, _overlap_score(model, ours.words, theirs.words))
    return score


def _overlap_score(model: Autoencoder, left: Words, right: Words) -> float:
    """Score how well two texts cover each other.

    A model trained without labelled pairs gives the mean similarity of words and of runs of two.
    """
    if [*left] == [*right]:
        return 1.0
    found = paraphrase_features(model, left, right)
    if not is_calibrated(model):
        return float(found[[_PLAIN_FEATURES, WORD_FEATURES]].mean().clip(0, 1))
    return float(probabilities(model.trained.arrays["paraphrase"], found))


def is_calibrated(model: Autoencoder) -> bool:
    """Tell whether the model learnt paraphrase weights from labelled pairs."""
    return "paraphrase" in model.trained.arrays


def probabilities(weights: Floats, found: Floats) -> Floats:
    """Apply logistic regression to features. The last weight is the bias."""
    chances: Floats = (1 + np.tanh((found @ weights[:-1] + weights[-1]) / 2)) / 2
    return chances


def paraphrase_features(model: Autoencoder, left: Words, right: Words) -> Floats:
    """Compute a pair's features, which are the same whichever text comes first."""
    lefts, rights = _phrase_vectors(model, left), _phrase_vectors(model, right)
    pooled = [_pool(ours @ theirs.T) for ours, theirs in zip(lefts, rights, strict=True)]
    return np.concatenate([_plain_features(left, right), *pooled])


def _phrase_vectors(model: Autoencoder, words: Words) -> list[Floats]:
    """Encode all runs of one word, of two, and so on, as unit vectors.

    A text that is shorter than the run repeats its whole.
    """
    leaves = model.leaves([words])[0]
    runs = [leaves]
    for length in range(1, LONGEST_PHRASE):
        longer = np.hstack([runs[-1][:-1], leaves[length:]])
        runs.append(model.layer.encode(longer) if len(longer) else runs[-1])
    return [run / np.linalg.norm(run, axis=1, keepdims=True).clip(1e-9) for run in runs]


def _pool(cosines: Floats) -> Floats:
    """Measure how well each text is covered by the other: the lesser values, then the greater."""
    covers = [
        [nearest.mean(), *(nearest[:, None] > _SIMILARITY_LEVELS).mean(axis=0)]
        for nearest in (cosines.max(axis=0), cosines.max(axis=1))
    ]
    return np.sort(covers, axis=0).ravel()


def _plain_features(left: Words, right: Words) -> list[float]:
    ours, theirs = ({w for w in words if any(map(str.isdigit, w))} for words in (left, right))
    shorter, longer = sorted(map(len, (left, right)))
    numbers = [ours == theirs, bool(ours & theirs), ours <= theirs or theirs <= ours]
    return [*numbers, shorter / longer, np.log(longer)]


class ReconstructionCounts(NamedTuple):
    """How many words were encoded, how many are in the table, and how many came back in place."""

    words: int
    known: int
    recovered: int

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip((0, 0, 0), *parts, strict=True)))

    def metrics(self) -> dict[str, float]:
        """Return the metrics.

        An unknown word cannot come back, so it counts against `recovered`.
        """
        return {
            "words": self.words,
            "unknown": self.words - self.known,
            "recovered": round(self.recovered / max(self.words, 1), 4),
            "recovered_of_known": round(self.recovered / max(self.known, 1), 4),
        }


def autoencoder_metrics(model: Autoencoder, examples: Sequence[Example]) -> dict[str, Any]:
    """Measure reconstruction on phrases of up to eight words, and paraphrases on any pairs."""
    phrases = by_length(each for e in examples for each in phrases_of(e, _LONGEST_TESTED))
    counts = {length: count_reconstructed(model, trees) for length, trees in phrases.items()}
    metrics: dict[str, Any] = ReconstructionCounts.total(counts.values()).metrics()
    metrics["by_length"] = {str(n): c.metrics()["recovered"] for n, c in counts.items()}
    pairs = [example for example in examples if isinstance(example, Paraphrase)]
    return metrics | (paraphrase_metrics(model, pairs) if pairs else {})


def count_reconstructed(
    model: Autoencoder, phrases: Iterable[Tree], structure: Structure | None = None
) -> ReconstructionCounts:
    """Count the words that are decoded in place.

    A `structure` replaces the phrases' own trees. A phrase with neither is merged left to right.
    """
    words = known = recovered = 0
    for trees in _equal_length_batches(phrases):
        shaped = model.bracket([tree.words for tree in trees], structure) if structure else trees
        for tree, _, _, back in model.compose(shaped):
            unknown = model.unknown(tree.words)
            words += len(back)
            known += sum(word not in unknown for word in tree.words)
            recovered += sum(map(str.__eq__, tree.words, back))
    return ReconstructionCounts(words, known, recovered)


def paraphrase_metrics(model: Autoencoder, pairs: Sequence[Paraphrase]) -> dict[str, float]:
    answers = np.array([paraphrase_score(model, *pair[:2]) for pair in pairs]) >= THRESHOLD
    labels = np.array([pair.same for pair in pairs])
    return {
        "pairs": len(pairs),
        "paraphrase_accuracy": round(float(np.mean(answers == labels)), 4),
        "paraphrase_f1": round(float(f1_score(answers, labels)), 4),
    }


def by_length(trees: Iterable[Tree]) -> dict[int, list[Tree]]:
    """Group trees by their number of words, shortest first."""

    def length(tree: Tree) -> int:
        return len(tree.words)

    return {size: list(group) for size, group in groupby(sorted(trees, key=length), length)}


def _equal_length_batches(trees: Iterable[Tree]) -> Iterator[list[Tree]]:
    for length, group in by_length(trees).items():
        size = max(_WORDS_AT_ONCE // length, 1)
        yield from (group[start : start + size] for start in range(0, len(group), size))
