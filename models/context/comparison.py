"""A batch of offers and candidates as arrays, each word fuzzily matched against the other side.

Arrays are shaped (offer, candidate, word), and padded with zeros. They are in Fortran order, which
NumPy's operations keep: its inner loops then run along the offers, and not along a few words.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rapidfuzz.distance import LCSseq, Prefix
from rapidfuzz.process import cpdist

from models.context.words import SIGNATURE_BITS, WORD_FIELDS, ProductSketch, Signature, WordFlag
from models.product import Listing, Product
from models.version import Flags, Floats, Integers

# Only this many candidates count as rivals. Any more are scored too, but change no other's score.
CONTEXT_CANDIDATES = 14

# How well two words match, from 0 to 1. Below `MATCHED` they count as unmatched.
MATCHED = 0.3
_INSIDE = 0.8
_PREFIX = 0.85
_ABBREVIATION = 0.55
_SAME_STEM = 0.6
_INITIAL = 0.35
_OTHER_UNIT = 0.85
_NEAR_SPELLING = 0.75
_PREFIX_BY_LENGTH = np.array([_INITIAL, _INITIAL, _SAME_STEM, _PREFIX])

_NO_SKETCH = ProductSketch((), b"", bytes(len(Signature) * SIGNATURE_BITS // 8), "", "", "", 0)

T = TypeVar("T", bound=Hashable)


class RetrievalResult(NamedTuple):
    """An offer, and the listings that the index found for it, each with its BM25 score."""

    offer: Listing
    found: Sequence[tuple[Listing, float]]


class CorpusStatistics(NamedTuple):
    """How many listings a catalogue has, and how many of them have a term."""

    size: int
    frequency: Callable[[str], int]


class WordMatches(NamedTuple):
    """One side's words, and how well each matches the other side, from 0 to 1.

    `listings` and `words` are rows of the `WordTable`.
    """

    listings: Integers
    words: Integers
    match: Floats


class WordTable:
    """The distinct listings of a batch, and their distinct words. Row 0 of each is the padding."""

    def __init__(self, sketches: Sequence[ProductSketch], statistics: CorpusStatistics) -> None:
        self.sketches = [_NO_SKETCH, *sketches]
        self._columns = dict(
            zip(ProductSketch._fields, zip(*self.sketches, strict=True), strict=True)
        )
        used = list(chain.from_iterable(self._columns["words"]))
        no_word = bytes(WORD_FIELDS.itemsize)
        fields = np.frombuffer(b"".join([no_word, *self._columns["records"]]), WORD_FIELDS)
        identities = fields["key"].astype(np.uint64) << 32 | fields["form"]
        _, firsts, rows = np.unique(identities, return_index=True, return_inverse=True)
        self.distinct = [used[at] for at in (firsts[1:] - 1).tolist()]
        self.fields = fields.take(firsts)
        self.texts = np.array(["", *[word.text for word in self.distinct]], object)
        self.frequency = np.array([0, *map(statistics.frequency, [w.term for w in self.distinct])])
        self.lengths = np.fromiter(map(len, self._columns["words"]), np.intp)
        self.words = np.zeros((len(self.sketches), max(self.lengths.max(), 1)), np.intp)
        self.words[np.arange(self.words.shape[1]) < self.lengths[:, None]] = rows[1:]
        self.signatures = np.frombuffer(b"".join(self._columns["signatures"]), "<u8").reshape(
            len(self.sketches), len(Signature), -1
        )

    def words_of(self, listings: Integers) -> Integers:
        """Look up the listings' words, padded to the longest of them."""
        return self.words.T[: max(self.lengths[listings].max(), 1)].take(listings.T, axis=1).T

    def column(self, field: str) -> NDArray[Any]:
        """Collect one field of `ProductSketch` from every listing."""
        return np.array(self._columns[field], object)

    def has(self, flags: int) -> Flags:
        """Mark the words that have any of these `WordFlag` bits."""
        has: Flags = self.fields["flags"] & int(flags) > 0
        return has


class CandidateBatch:
    """Offers and their candidates with the words matched, which needs no learnt habits.

    `present` marks the (offer, candidate) cells that are not padding. `found` lists their listings
    in order, and `relevance` holds their BM25 scores.
    """

    def __init__(
        self,
        searches: Sequence[RetrievalResult],
        make_sketch: Callable[[Product], ProductSketch],
        statistics: CorpusStatistics,
    ) -> None:
        self.searches = searches
        self.size = statistics.size
        counts = np.array([len(search.found) for search in searches])
        self.present = np.asfortranarray(np.arange(max(counts.max(), 1)) < counts[:, None])
        self.found = [listing for search in searches for listing, _ in search.found]
        listings = [*(search.offer for search in searches), *self.found]
        self.products, rows = numbered([listing.product for listing in listings])
        self.table = WordTable(list(map(make_sketch, self.products)), statistics)
        relevance = [score for search in searches for _, score in search.found]
        self.relevance = self.to_padded(relevance, np.float32)
        offers, candidates = rows[: len(searches), None] + 1, rows[len(searches) :] + 1
        self.offers, self.candidates = _align(
            self.table, offers, self.to_padded(candidates, np.intp)
        )

    def to_padded(self, values: ArrayLike, dtype: type[Any]) -> NDArray[Any]:
        """Lay out one value for each candidate of each search as an (offer, candidate) array."""
        array = np.zeros(self.present.shape, dtype, "F")
        array[self.present] = values
        return array


def numbered(values: Iterable[T]) -> tuple[list[T], Integers]:
    """List the distinct values in order of appearance, and give each value's place in that list."""
    places: dict[T, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, values), np.intp)
    return list(places), numbers


def flat(array: NDArray[Any]) -> NDArray[Any]:
    """View one of a batch's arrays as a vector, since one index is far quicker than three.

    The place of (offer, candidate, word) is `offer + offers * (candidate + candidates * word)`.
    """
    return array.ravel("F")


def _align(
    table: WordTable, offers: Integers, candidates: Integers
) -> tuple[WordMatches, WordMatches]:
    """Give each word its best match. Only words that begin or end alike are compared in full."""
    ours, theirs = table.words_of(offers), table.words_of(candidates)
    their_places = np.flatnonzero(flat(theirs) > 0)
    their_words, cells = flat(theirs)[their_places], their_places % candidates.size
    offer, our_words = cells % len(offers), ours[:, 0].T
    alike = np.zeros((len(our_words), len(offer)), bool)
    for field in ("key", "start", "end"):
        values = table.fields[field]
        alike |= values[our_words].take(offer, axis=1) == values[their_words]
    position, at = np.divmod(np.flatnonzero(alike), len(offer))
    strength = _similarity(table, our_words[position, offer[at]], their_words[at])
    shape = (*candidates.shape, len(our_words))
    left = WordMatches(offers, ours, np.zeros(shape, np.float32, "F"))
    right = WordMatches(candidates, theirs, np.zeros(theirs.shape, np.float32, "F"))
    np.maximum.at(flat(left.match), cells[at] + candidates.size * position, strength)
    np.maximum.at(flat(right.match), their_places[at], strength)
    _match_inside(table, left, right)
    return left, right


def _similarity(table: WordTable, left: Integers, right: Integers) -> Floats:
    """Score pairs of words. Those that differ are compared once, however often they meet."""
    keys, spellings = table.fields["key"], table.fields["spelling"]
    differ = np.flatnonzero((keys[left] != keys[right]) & (spellings[left] != spellings[right]))
    pairs, inverse = np.unique(left[differ] * len(keys) + right[differ], return_inverse=True)
    one, other = np.divmod(pairs, len(keys))
    a, b = table.fields.take(one), table.fields.take(other)
    texts = (a["flags"] | b["flags"]) & WordFlag.NUMBER.value == 0
    scores = _number_similarity(a, b)
    scores[texts] = _text_similarity(table, one[texts], other[texts])
    strength = np.ones(len(left), np.float32)
    strength[differ] = scores[inverse]
    return strength


def _number_similarity(a: NDArray[Any], b: NDArray[Any]) -> Floats:
    """Score pairs of numbers. Where a unit is unknown or left out, `0.5` may be `500`."""
    both_measured = a["flags"] & b["flags"] & WordFlag.MEASURE.value > 0
    low, high = np.minimum(a["value"], b["value"]), np.maximum(a["value"], b["value"])
    rescaled = (a["amount"] == b["amount"]) | (np.abs(1000 * low - high) <= 1e-5 * high)
    return np.where((low == high) | (rescaled & ~both_measured), _OTHER_UNIT, 0.0)


def _text_similarity(table: WordTable, left: Integers, right: Integers) -> Floats:
    """Score pairs of words that may be truncated, abbreviated, inflected or misspelt.

    A code may only be truncated, and not within a number.
    """
    lengths, is_word = table.fields["length"], ~table.has(WordFlag.CODE)
    texts = table.texts[left].tolist(), table.texts[right].tolist()
    prefix = cpdist(*texts, scorer=Prefix.similarity, dtype=np.int32)
    common = cpdist(*texts, scorer=LCSseq.similarity, dtype=np.int32)
    ours, theirs, are_words = lengths[left], lengths[right], is_word[left] & is_word[right]
    shorter = np.minimum(ours, theirs)
    closeness = 2 * common / np.maximum(ours + theirs, 1)
    in_order = (common == shorter) & (prefix > 0)
    is_start = prefix == shorter
    for at in np.flatnonzero(is_start & ~are_words).tolist():
        is_start[at] = not _splits_a_number(*sorted((each[at] for each in texts), key=len))
    ways = [
        is_start * _PREFIX_BY_LENGTH.take(shorter, mode="clip"),
        are_words * in_order * np.where(shorter > 2, _ABBREVIATION, _INITIAL),
        are_words * (prefix >= 4) * (prefix >= 0.6 * shorter) * _SAME_STEM,
        are_words * (closeness >= _NEAR_SPELLING) * (shorter > 2) * closeness,
    ]
    strength: Floats = np.max(ways, axis=0)
    return strength


def _match_inside(table: WordTable, left: WordMatches, right: WordMatches) -> None:
    """Find words inside the other name with its spaces removed, as `phone` is in `iphone`.

    A word is sought only in a name that has all its pairs of letters, which few do.
    """
    names = table.column("compact")
    letter_pairs = _letter_pairs(names.tolist() + table.texts.tolist())
    in_name, in_word = letter_pairs[: len(names)], letter_pairs[len(names) :]
    long_enough = (table.fields["length"] > 2) & ~table.has(WordFlag.MEASURE)
    is_code = table.has(WordFlag.CODE)
    for side, other in ((left, right), (right, left)):
        sought_in = other.listings[:, :, None]
        possible = in_word[side.words] & ~in_name[sought_in] == 0
        possible &= long_enough[side.words] & (side.match < _INSIDE)
        places = np.flatnonzero(flat(possible))
        words, listings = (flat(each * possible)[places] for each in (side.words, sought_in))
        texts = table.texts[words]
        found = np.fromiter(map(operator.contains, names[listings], texts), bool, len(places))
        for at in np.flatnonzero(found & is_code[words]).tolist():
            theirs = table.sketches[listings[at]].words
            found[at] = not any(_splits_a_number(texts[at], each.text) for each in theirs)
        flat(side.match)[places[found]] = _INSIDE


def _splits_a_number(part: str, whole: str) -> bool:
    """Whether a text is in another only by splitting a number: `hu2253` is not `hu22531`."""
    before, found, after = whole.partition(part)
    edges = before[-1:] + part[:1], part[-1:] + after[:1]
    is_padded = not (before.strip("0") or after)  # A spreadsheet drops leading zeros.
    return (
        bool(found) and not is_padded and any(len(edge) == 2 and edge.isdecimal() for edge in edges)
    )


def _letter_pairs(texts: Sequence[str]) -> NDArray[np.uint64]:
    """Hash each text's pairs of adjacent characters into a set of 64 bits."""
    joined = "\0".join([*texts, "\0"]).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(joined, "<u4")
    first, second = codes[:-1], codes[1:]
    bits = ((first > 0) & (second > 0)).astype(np.uint64) << (11 * first + second & 63)
    spans = np.fromiter(map(len, texts), np.intp) + 1
    return np.bitwise_or.reduceat(bits, spans.cumsum() - spans)
