"""A catalogue's habits: its noise words, abbreviations, price levels and sub-word vectors.

The class is `CatalogueParameters`. "Habits" is their name in stored profiles and models.

An offer must never be scored by what was learnt from its own pseudo-label. So pairs are split into
folds, each table is learnt once for each fold from the other folds, and a pair is looked up in the
table that never saw it. `learning` estimates the habits, and `evidence` reads them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import stdev
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.context.comparison import WordTable
from models.context.words import GRAM_BUCKETS, Signature
from models.names.glossary_entries import GlossaryEntries
from models.names.parser import tokenise
from models.product import Listing
from models.version import Flags, Floats, Integers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FOLDS = 3
# The share of its uses in which a word is left out, until the catalogue shows otherwise.
USUAL_OMISSION = 0.15
# How far the prices of one item usually differ, in log ratio.
USUAL_PRICE_SPREAD = 0.25

# How many levels two fields can agree at, and the usual weights that several comparisons share.
AGREEMENT_LEVELS = 5
_BRAND_NAMED = (-0.3, -0.2, 0.0, 0.1, 0.2)
_NUMBERS_NAMED = (-0.3, 0.0, 0.1, 0.2, 0.3)

# The sub-word vectors, and their training.
DIMENSIONS = 64
_EPOCHS = 3
_BATCH_SIZE = 256
_TEMPERATURE = 0.1
_LEARNING_RATE = 0.15


class FieldComparison(NamedTuple):
    """A field of the offer to compare with one of the candidate.

    `usual` is the log-odds that each level of agreement is worth until a catalogue learns its own.
    """

    ours: Signature
    theirs: Signature
    usual: tuple[float, float, float, float, float]


FIELD_COMPARISONS = {
    "brand": FieldComparison(Signature.BRAND, Signature.BRAND, (-1.2, -0.6, 0.0, 0.2, 0.4)),
    "offer_brand_named": FieldComparison(Signature.BRAND, Signature.NAME, _BRAND_NAMED),
    "candidate_brand_named": FieldComparison(Signature.NAME, Signature.BRAND, _BRAND_NAMED),
    "description": FieldComparison(
        Signature.DESCRIPTION, Signature.DESCRIPTION, (-0.4, -0.2, 0.1, 0.4, 0.7)
    ),
    "numbers": FieldComparison(
        Signature.DESCRIPTION_NUMBERS, Signature.DESCRIPTION_NUMBERS, (-0.7, -0.2, 0.1, 0.4, 0.6)
    ),
    "offer_numbers_named": FieldComparison(
        Signature.DESCRIPTION_NUMBERS, Signature.NAME_NUMBERS, _NUMBERS_NAMED
    ),
    "candidate_numbers_named": FieldComparison(
        Signature.NAME_NUMBERS, Signature.DESCRIPTION_NUMBERS, _NUMBERS_NAMED
    ),
    "category": FieldComparison(
        Signature.CATEGORY, Signature.CATEGORY, (-0.2, -0.1, 0.0, 0.1, 0.2)
    ),
}


@dataclass(frozen=True)
class OutOfFoldTable:
    """A value for each key and fold, learnt from the other folds. `keys` are sorted."""

    keys: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    values: Floats = field(default_factory=lambda: np.zeros((0, FOLDS), np.float32))

    def look_up(self, keys: NDArray[Any], default: float) -> Floats:
        """Return the keys' values, shaped (key, fold)."""
        found = np.full((len(keys), FOLDS), default, np.float32)
        if len(self.keys):
            rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            known = self.keys[rows] == keys
            found[known] = self.values[rows[known]]
        return found

    def in_any_pair(self, words: Integers) -> Flags:
        """Mark the words' keys that are part of one of the table's `pair_keys`."""
        return is_among(words, self._words)

    @cached_property
    def _words(self) -> NDArray[np.uint32]:
        return _halves(self.keys)


@dataclass(frozen=True)
class Contrasts:
    """The sorted `keys` of a catalogue's contrasts, and of those that known matches `disproved`.

    `examples` are for people: the words that most often parted a likely match.
    """

    keys: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    disproved: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    examples: tuple[tuple[str, str], ...] = ()

    def __or__(self, other: "Contrasts") -> "Contrasts":
        disproved = np.union1d(self.disproved, other.disproved)
        keys = np.setdiff1d(np.append(self.keys, other.keys), disproved)
        return Contrasts(keys, disproved, self.examples or other.examples)

    @cached_property
    def words(self) -> NDArray[np.uint32]:
        return _halves(self.keys)


@dataclass(frozen=True)
class CatalogueParameters:
    """The habits that a catalogue has learnt from some matching `pairs`. By default, none.

    `omissions` gives a word's chance of being left out by a true match, and `substitutions` the
    chance that one word stands for another. `price_levels` are logarithms, by `price_list`.
    `noise_words` and `abbreviations` are examples to show to people. `contrasts` need no matching
    pairs. The field names are stored.
    """

    pairs: int = 0
    omissions: OutOfFoldTable = field(default_factory=OutOfFoldTable)
    substitutions: OutOfFoldTable = field(default_factory=OutOfFoldTable)
    vectors: Floats | None = None
    price_levels: dict[str, float] = field(default_factory=dict)
    price_spread: float = USUAL_PRICE_SPREAD
    noise_words: tuple[str, ...] = ()
    abbreviations: tuple[tuple[str, str], ...] = ()
    field_weights: dict[str, list[float]] = field(default_factory=dict)
    contrasts: Contrasts = field(default_factory=Contrasts)

    def with_contrasts(self, more: Contrasts) -> "CatalogueParameters":
        return replace(self, contrasts=self.contrasts | more)

    def unknown_level_spread(self) -> float:
        """Estimate the price spread for a list that has no level.

        Such a list may be as far off as the known ones are apart.
        """
        levels = list(self.price_levels.values())
        apart = math.sqrt(2) * stdev(levels) if len(levels) > 1 else math.inf
        return max(self.price_spread, min(math.hypot(self.price_spread, apart), USUAL_PRICE_SPREAD))


def suggest_entries(learnt: Sequence[CatalogueParameters]) -> GlossaryEntries:
    """Offer the abbreviations and noise words of some habits as entries for a glossary.

    A habit is only evidence, but an entry is a rule. So noise is not offered if it is a letter or
    two, a word that the lexicon knows to tell items apart, or one that stands for another.
    """
    same = tuple(pair for habits in learnt for pair in habits.abbreviations if _may_be_same(*pair))
    noise = tuple(
        word
        for habits in learnt
        for word in habits.noise_words
        if not (_is_tiny(word) or _tells_items_apart(word) or any(word in pair for pair in same))
    )
    return GlossaryEntries() | GlossaryEntries(same=same, noise=noise)


def _may_be_same(short: str, long: str) -> bool:
    """Rule out numbers, two known variants, and a tiny word unless it is a plain abbreviation."""
    if short[0].isdecimal() or long[0].isdecimal() or all(map(_tells_items_apart, (short, long))):
        return False
    return not _is_tiny(short) or (len(short) > 1 and short[0] == long[0])


def _is_tiny(word: str) -> bool:
    return len(word) <= (2 if word.isascii() else 1)


def _tells_items_apart(word: str) -> bool:
    return any(token.kind or token.opens_a_clause for token in tokenise(word))


def price_list(listing: Listing, in_catalogue: bool = True) -> str:
    """Name the prices that share a level. Two files that name no source are still two shops."""
    source = listing.source or ("catalogue" if in_catalogue else "offers")
    return f"{source} ({listing.product.currency})" if listing.product.currency else source


def pair_keys(left: Integers, right: Integers) -> NDArray[np.uint64]:
    """Combine two words' keys into one, whatever their order."""
    low, high = np.minimum(left, right), np.maximum(left, right)
    keys: NDArray[np.uint64] = low.astype(np.uint64) << np.uint64(32) | high.astype(np.uint64)
    return keys


def _halves(pairs: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """List the words' keys that some `pair_keys` are made of, sorted."""
    return np.unique(np.concatenate([pairs >> np.uint64(32), pairs]).astype(np.uint32))


def is_among(keys: NDArray[Any], sorted_keys: NDArray[Any]) -> Flags:
    """Do what `np.isin` does, without sorting the same table at each call."""
    if not len(sorted_keys):
        return np.zeros(len(keys), bool)
    found: Flags = sorted_keys.take(sorted_keys.searchsorted(keys), mode="clip") == keys
    return found


class Triplets(NamedTuple):
    """Training examples, as rows of `bags`: an offer, its product, and similar other items."""

    offers: Integers
    products: Integers
    look_alikes: Integers


def bags_of_grams(table: WordTable, weights: Floats) -> tuple["csr_array", "csr_array"]:
    """Build the sparse (listing, word) and (word, bucket) matrices, whose product is the bags.

    A name's vector is the sum of those of its words and their trigrams, by the words' `weights`.
    """
    from scipy.sparse import csr_array  # Slow to import, and a small catalogue has no vectors.

    packed = [b"", *[word.grams for word in table.distinct]]
    sizes = np.fromiter(map(len, packed), np.intp) // 4
    grams = np.frombuffer(b"".join(packed), "<i4")
    shares = np.repeat(weights / np.sqrt(np.maximum(sizes, 1)), sizes).astype(np.float32)
    word_grams = csr_array((shares, grams, _row_offsets(sizes)), shape=(len(sizes), GRAM_BUCKETS))
    words = table.words[table.words > 0]
    listing_words = csr_array(
        (np.ones(len(words), np.float32), words, _row_offsets(table.lengths)),
        shape=(len(table.words), len(sizes)),
    )
    return listing_words, word_grams


def embed(table: WordTable, weights: Floats, vectors: Floats) -> Floats:
    """Embed each listing in each fold's table, which is shaped (bucket, fold, dimension).

    The result is shaped (listing, fold, dimension), and is not normalised.
    """
    listing_words, word_grams = bags_of_grams(table, weights)
    sums: Floats = listing_words @ (word_grams @ vectors.reshape(GRAM_BUCKETS, -1))
    return sums.reshape(len(sums), -1, DIMENSIONS)


def train_vectors(bags: "csr_array", triplets: Triplets) -> Floats:
    """Train sub-word vectors that put an offer nearer its product than its look-alikes.

    The loss is a softmax over all the candidates of a batch, minimised by Adagrad from a fixed
    random start.
    """
    random = np.random.default_rng(0)
    vectors = random.standard_normal((GRAM_BUCKETS, DIMENSIONS), np.float32)
    squares = np.zeros(GRAM_BUCKETS, np.float32)
    count = len(triplets.offers)
    for _ in range(_EPOCHS if count else 0):
        for chosen in np.array_split(random.permutation(count), -(-count // _BATCH_SIZE)):
            gradient = _gradient(bags, Triplets(*(rows[chosen] for rows in triplets)), vectors)
            squares += np.einsum("bd,bd->b", gradient, gradient) / DIMENSIONS
            vectors -= gradient * (_LEARNING_RATE / np.sqrt(squares + 1e-12))[:, None]
    return vectors


def _gradient(bags: "csr_array", batch: Triplets, vectors: Floats) -> Floats:
    count = len(batch.offers)
    candidates, places = np.unique(
        np.concatenate([batch.products, batch.look_alikes.ravel()]), return_inverse=True
    )
    used = bags[np.concatenate([batch.offers, candidates])]
    units, lengths = _normalise(used @ vectors)
    offers, others = units[:count], units[count:]
    errors = np.exp(offers @ others.T / _TEMPERATURE)
    errors[batch.offers[:, None] == candidates] = 0  # An offer can be another's candidate.
    errors /= errors.sum(axis=1, keepdims=True) + 1e-12
    errors[np.arange(count), places[:count]] -= 1
    by_unit = np.concatenate([errors @ others, errors.T @ offers])
    by_sum = (by_unit - units * np.einsum("ld,ld->l", by_unit, units)[:, None]) / lengths
    gradient: Floats = used.T @ by_sum
    return gradient


def _normalise(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the vectors at unit length, and their lengths."""
    lengths = np.sqrt(np.einsum("...d,...d->...", vectors, vectors) + 1e-9)[..., None]
    return vectors / lengths, lengths


def _row_offsets(sizes: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(sizes)])
