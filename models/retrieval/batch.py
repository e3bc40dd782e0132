"""Search a batch of new listings together with a catalogue's index, without writing them to it.

An overlay compares a query with each of its listings, which suits only a few. A batch has up to
thousands, each of which is a query too, so it is held as arrays.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import nlargest

import numpy as np

from models.product import Listing
from models.retrieval.index import KEY_SCORE, IndexSnapshot, QueryTerm, Scope
from models.retrieval.overlay import TYPICAL_LENGTH, Bm25Statistics, idf, length_norm
from models.retrieval.terms import index_keys, weighted_terms
from models.version import Floats, Integers

_Search = tuple[tuple[QueryTerm, ...], tuple[str, ...], int]


class BatchSnapshot(IndexSnapshot):
    """A snapshot with `changes` on top: the listing that each id now has, or None if it is gone.

    It searches the whole catalogue, whatever the scope.
    """

    def __init__(self, base: IndexSnapshot, changes: Mapping[str, Listing | None]) -> None:
        super().__init__(base._searcher)
        self._base, self.changes = base, changes
        self._base_hits: dict[_Search, dict[str, float]] = {}
        products = {id: listing.product for id, listing in changes.items() if listing}
        terms = [weighted_terms(product) for product in products.values()]
        self._ids, self._lengths = list(products), list(map(len, terms))
        keys = map(index_keys, products.values())
        self._postings = {"terms": _postings(terms), "keys": _postings(keys)}

    def with_changes(self, changes: Mapping[str, Listing | None]) -> "BatchSnapshot":
        """Put other changes on the same base, whose answers so far are not sought again."""
        other = BatchSnapshot(self._base, changes)
        other._base_hits = self._base_hits
        return other

    @property
    def size(self) -> int:
        """The number of listings. One that replaces another counts twice, as in the frequencies."""
        return self._base.size + len(self._ids)

    def doc_frequency(self, term: str, field: str = "terms") -> int:
        return self._base.doc_frequency(term, field) + len(self._postings[field].get(term, ()))

    def ids_with_term(self, term: str, field: str, k: int) -> list[str]:
        own = [self._ids[at] for at in self._postings[field].get(term, ())]
        stored = self._base.ids_with_term(term, field, k)
        return [*own, *(id for id in stored if id not in self.changes)][:k]

    def _best(
        self, terms: list[QueryTerm], keys: list[str], k: int, scope: Scope
    ) -> dict[str, float]:
        search = tuple(terms), tuple(keys), k
        if (stored := self._base_hits.get(search)) is None:
            stored = self._base_hits[search] = self._base._best(terms, keys, k, scope)
        if not self.changes:
            return stored
        scores = {id: score for id, score in stored.items() if id not in self.changes}
        scores |= self._best_of_batch(terms, keys, k)
        return {id: scores[id] for id in nlargest(k, scores, key=scores.__getitem__)}

    def _best_of_batch(self, terms: list[QueryTerm], keys: list[str], k: int) -> dict[str, float]:
        postings, scores = self._postings["terms"], np.zeros(len(self._ids))
        for text, weight in self._weights(terms).items():
            if (places := postings.get(text)) is not None:
                scores[places] += weight
        scores *= self._norms
        scores[[at for key in keys for at in self._postings["keys"].get(key, ())]] += KEY_SCORE
        found = scores.nonzero()[0]
        best = found[np.argsort(-scores[found], kind="stable")[:k]]
        return {self._ids[at]: scores.item(at) for at in best.tolist()}

    def _weights(self, terms: Sequence[QueryTerm]) -> dict[str, float]:
        """Weigh terms by their rarity in both together, and scale the sum to that in the index.

        An index that is small beside the batch says little of what is rare.
        """
        postings, listings = self._postings["terms"], self._statistics.listings
        in_both = {
            text: weight * idf(stored + len(postings.get(text, ())), listings + len(self._ids))
            for stored, text, weight in terms
        }
        in_index = sum(term.weight * idf(term.listings, listings) for term in terms)
        scale = in_index / (sum(in_both.values()) or 1)
        return {text: weight * scale for text, weight in in_both.items()}

    @cached_property
    def _statistics(self) -> Bm25Statistics:
        known = (term for term in self._postings["terms"] if self._frequency("terms", term))
        return Bm25Statistics.of(self._searcher, known) or Bm25Statistics(0, TYPICAL_LENGTH)

    @cached_property
    def _norms(self) -> Floats:
        return np.array([length_norm(each, self._statistics.mean_length) for each in self._lengths])


def _postings(documents: Iterable[Iterable[str]]) -> dict[str, Integers]:
    places = defaultdict(list)
    for place, terms in enumerate(documents):
        for term in terms:
            places[term].append(place)
    return {term: np.array(own) for term, own in places.items()}
