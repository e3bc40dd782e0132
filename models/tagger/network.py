"""The tagger's input features, its network in numpy, and Viterbi decoding.

A token's input is its word vector beside a spelling vector, which is the sum of hashed rows for its
shape, two prefixes and four suffixes, and for a title's hints. Sentences go through the network
joined end to end.
"""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from models.version import Flags, Floats, Integers, TrainedModel

# The features are the shape, the first one and three characters, and the last one to four.
LONG_AFFIXES = np.array([False, False, True, False, True, True, True])
FEATURES_PER_TOKEN = len(LONG_AFFIXES)

WINDOW = (-2, -1, 0, 1, 2)
# A token further from the predicate than this is told only its side.
MAX_PREDICATE_DISTANCE = 16

_DIGIT = re.compile(r"\d")
_LONG_RUN = re.compile(r"(.)\1{2,}")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufeff]")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


def normalise_token(token: str) -> str:
    """Normalise a token to its word in the table: in lower case, with every digit read as 0.

    Case is a feature of its own, and one number is as good as another of its length.
    """
    folded = unicodedata.normalize("NFKC", _visible_form(token)).lower()
    return _DIGIT.sub("0", folded.translate(_PLAIN_QUOTES))


def feature_rows(tokens: Sequence[str], buckets: int) -> Integers:
    """Hash each token's shape and affixes to `FEATURES_PER_TOKEN` rows below `buckets`."""
    hashes = np.array([_hashes(token[:100]) for token in tokens], np.int64)
    return (hashes.reshape(-1, FEATURES_PER_TOKEN) % buckets).astype(np.int32)


def hint_rows(hints: Sequence[str], buckets: int) -> Integers:
    """Hash each token's hints to as many rows below `buckets`."""
    return (np.array(list(map(_hint_hashes, hints)), np.int64) % buckets).astype(np.int32)


def shape_of(token: str) -> str:
    """Reduce a token to its classes of character: `iPhone5` is `xXxx0`."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else c for c in _DIGIT.sub("0", token))
    return _LONG_RUN.sub(r"\1\1", "".join(kinds))[:8]


def _visible_form(token: str) -> str:
    """Drop invisible characters and compose accents, so that look-alike tokens are read alike."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", token).strip()) or token


@lru_cache(50_000)
def _hashes(token: str) -> tuple[int, ...]:
    token, word = _visible_form(token), normalise_token(token)
    features = (shape_of(token), token[0], word[:3], word[-1:], word[-2:], word[-3:], word[-4:])
    return tuple(zlib.crc32(f"{kind} {value}".encode()) for kind, value in enumerate(features))


@lru_cache(10_000)
def _hint_hashes(hints: str) -> tuple[int, ...]:
    return tuple(zlib.crc32(f"hint {at} {hint}".encode()) for at, hint in enumerate(hints.split()))


class EncodedSentences(NamedTuple):
    """The network's input, with a row for each token.

    `sentences` numbers each token's sentence, so that no window crosses into the next.
    """

    words: Integers
    features: Integers
    sentences: Integers
    to_predicate: Integers


class TaggerNetwork:
    """A convolution that all tasks share, and a head of dilated convolutions for each task."""

    def __init__(self, trained: TrainedModel) -> None:
        self._table = trained.table.vectors.astype(np.float32)
        self.weights = {
            name: array.astype(np.float32) for name, array in weights_of(trained).items()
        }

    def scores(self, task: str, text: EncodedSentences) -> Floats:
        """Score each of the task's tags for each token."""
        weights, head = self.weights, head_of(self.weights, task)
        vectors = np.hstack([self._table[text.words], weights["features"][text.features].sum(1)])
        shared = _convolve(vectors, text.sentences, WINDOW, weights["window"])
        hidden = shared + vectors @ head["direct"]
        if "predicate" in head:
            hidden += shared[np.arange(len(shared)) + text.to_predicate] @ head["predicate"]
            hidden += head["distances"][
                text.to_predicate.clip(-MAX_PREDICATE_DISTANCE, MAX_PREDICATE_DISTANCE)
                + MAX_PREDICATE_DISTANCE
            ]
        for offsets, layer in head_layers(head):
            hidden += _convolve(hidden, text.sentences, offsets, layer)
        return _affine(hidden, head["output"])


def weights_of(trained: TrainedModel) -> dict[str, Floats]:
    """Select the network's arrays, without a gazetteer's bytes."""
    return {name: array for name, array in trained.arrays.items() if array.dtype != np.uint8}


def head_of(arrays: Mapping[str, Floats], task: str) -> dict[str, Floats]:
    """Select the arrays of one task's head, without their prefix."""
    prefix = f"heads/{task}/"
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def head_layers(head: Mapping[str, Floats]) -> list[tuple[Sequence[int], Floats]]:
    """List a head's layers, each with the offsets that it reads. These double at each layer."""
    count = sum(name.startswith("layers/") for name in head)
    return [((-(2**number), 0, 2**number), head[f"layers/{number}"]) for number in range(count)]


def _convolve(rows: Floats, sentences: Integers, offsets: Sequence[int], layer: Floats) -> Floats:
    places = np.arange(len(rows))[:, None] + offsets
    within = places.clip(0, len(rows) - 1)
    is_seen = (places == within) & (sentences[within] == sentences[:, None])
    windows = (rows[within] * is_seen[..., None]).reshape(len(rows), -1)
    return np.maximum(0, _affine(windows, layer))


def _affine(rows: Floats, layer: Floats) -> Floats:
    """Apply a layer, whose last row is its bias."""
    result: Floats = rows @ layer[:-1] + layer[-1]
    return result


class Decoder:
    """A Viterbi decoder for one task.

    `transitions[a, b]` is the score of tag b after tag a. `allowed` is from `allowed_transitions`.
    """

    def __init__(self, transitions: Floats, allowed: Flags) -> None:
        barred = np.where(allowed, 0, -np.inf).astype(np.float32)
        self._into = np.ascontiguousarray((transitions + barred[:-1]).T)
        self._first = barred[-1]

    def best_path(self, scores: Floats) -> list[int]:
        """Find the best sequence of tags. `scores` has a row per token and a column per tag."""
        totals = [self._first + scores[0]]
        for row in scores[1:]:
            totals.append((self._into + totals[-1]).max(axis=1) + row)
        path = [int(totals.pop().argmax())]
        for total in reversed(totals):
            path.append(int((self._into[path[-1]] + total).argmax()))
        return path[::-1]
