"""A snapshot together with a few later changes, held in memory.

Committing even one change to an index takes as long as several searches, and at times a merge makes
it far longer. With an overlay a search sees the change without waiting for that. The changed
listings are scored by a copy of tantivy's BM25, in which a term occurs at most once.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from heapq import nlargest
from itertools import chain
from typing import Any, NamedTuple

from tantivy import Query, Searcher

from models.retrieval.index import KEY_SCORE, IndexChange, IndexSnapshot, QueryTerm, Scope
from models.retrieval.terms import SCHEMA, index_keys, weighted_terms

K1, B = 1.2, 0.75
TYPICAL_LENGTH = 30
# Tantivy keeps a length in one byte: exactly up to this, and of the excess four binary digits.
EXACT_LENGTHS = 24


class _Entry(NamedTuple):
    terms: frozenset[str]
    keys: frozenset[str]
    source: str | None


class Bm25Statistics(NamedTuple):
    """The number of listings and their mean length, as tantivy's BM25 uses them."""

    listings: float
    mean_length: float

    @classmethod
    def of(cls, searcher: Searcher, terms: Iterable[str]) -> "Bm25Statistics | None":
        """Read them from the explanation of a hit, the only place where tantivy gives them.

        None if none of the terms has a hit.
        """
        for term in terms:
            query = Query.term_query(SCHEMA, "terms", term, index_option="freq")
            for _, address in searcher.search(query, 1, count=False).hits:
                values = dict(_named_values(json.loads(query.explain(searcher, address).to_json())))
                return cls(values["N"], values["avgdl"])
        return None


def _named_values(explanation: dict[str, Any]) -> Iterator[tuple[str, float]]:
    yield explanation["description"].partition(",")[0], explanation["value"]
    for detail in explanation.get("details") or ():
        yield from _named_values(detail)


class OverlaySnapshot(IndexSnapshot):
    """A snapshot with some listings added (`entries`) and some of its own `hidden`.

    Added listings are scored by the statistics of `base`, so the two rank on one scale.
    """

    def __init__(
        self, base: IndexSnapshot, entries: Mapping[str, _Entry], hidden: frozenset[str]
    ) -> None:
        super().__init__(base._searcher)
        self._entries = entries
        self._hidden = hidden
        self._statistics: Bm25Statistics | None = None

    @classmethod
    def over(cls, base: IndexSnapshot) -> "OverlaySnapshot":
        return cls(base, {}, frozenset())

    def changed(self, changes: Iterable[IndexChange]) -> "OverlaySnapshot":
        """Return a new overlay with these changes. Searches of this one go on undisturbed."""
        entries, hidden = dict(self._entries), set(self._hidden)
        for id, listing in changes:
            entries.pop(id, None)
            if self._holds(id):
                hidden.add(id)
            if listing:
                terms, keys = weighted_terms(listing.product), index_keys(listing.product)
                entries[id] = _Entry(frozenset(terms), frozenset(keys), listing.source)
        later = OverlaySnapshot(self, entries, frozenset(hidden))
        later._statistics = self._statistics
        return later

    @property
    def changes(self) -> int:
        """The number of listings that differ from the base."""
        return len(self._hidden.union(self._entries))

    @property
    def size(self) -> int:
        return super().size - len(self._hidden) + len(self._entries)

    def doc_frequency(self, term: str, field: str = "terms") -> int:
        return self._frequency(field, term) + self._added[field].get(term, 0)

    def ids_with_term(self, term: str, field: str, k: int) -> list[str]:
        recent = [id for id, entry in self._entries.items() if term in getattr(entry, field)]
        stored = super().ids_with_term(term, field, k + len(self._hidden))
        return [*recent, *(id for id in stored if id not in self._hidden)][:k]

    def ids_with_key_matching(self, pattern: str, k: int) -> list[str]:
        fits = re.compile(pattern).fullmatch
        recent = [id for id, entry in self._entries.items() if any(map(fits, entry.keys))]
        stored = super().ids_with_key_matching(pattern, k + len(self._hidden))
        return [*recent, *(id for id in stored if id not in self._hidden)][:k]

    def completions(self, start: str, k: int) -> list[str]:
        terms = (term for entry in self._entries.values() for term in entry.terms)
        recent = sorted(term for term in terms if term.startswith(start))
        return list(dict.fromkeys([*super().completions(start, k), *recent]))[:k]

    @cached_property
    def _added(self) -> dict[str, Counter[str]]:
        """The document frequencies that new listings add, by field.

        A listing that replaces another was counted already, with much the same terms.
        """
        new = [entry for id, entry in self._entries.items() if id not in self._hidden]
        terms, keys = (entry.terms for entry in new), (entry.keys for entry in new)
        return {"terms": Counter(chain(*terms)), "keys": Counter(chain(*keys))}

    def _best(
        self, terms: list[QueryTerm], keys: list[str], k: int, scope: Scope
    ) -> dict[str, float]:
        stored = super()._best(terms, keys, k, scope)
        if not self._hidden.isdisjoint(stored):  # Seldom so, and excluding them all is slow.
            narrower = scope._replace(exclude_ids=self._hidden.union(scope.exclude_ids))
            stored = super()._best(terms, keys, k, narrower)
        if not self._entries:
            return stored
        scores = stored | dict(self._score_entries(terms, keys, scope))
        return {id: scores[id] for id in nlargest(k, scores, key=scores.__getitem__)}

    def _score_entries(
        self, terms: list[QueryTerm], keys: list[str], scope: Scope
    ) -> Iterator[tuple[str, float]]:
        listings, mean_length = self._base_statistics(term.text for term in terms if term.listings)
        weights = {term.text: term.weight * idf(term.listings, listings) for term in terms}
        wanted, excluded = frozenset(weights), frozenset(scope.exclude_ids)
        for id, entry in self._entries.items():
            shared, has_key = wanted & entry.terms, not entry.keys.isdisjoint(keys)
            is_in_scope = scope.sources is None or entry.source in scope.sources
            if (shared or has_key) and is_in_scope and id not in excluded:
                score = math.fsum(map(weights.__getitem__, shared))
                yield id, score * length_norm(len(entry.terms), mean_length) + has_key * KEY_SCORE

    def _base_statistics(self, known_terms: Iterable[str]) -> Bm25Statistics:
        """Read the base's statistics once. If it has no hit, no score needs to agree with it."""
        self._statistics = self._statistics or Bm25Statistics.of(self._searcher, known_terms)
        return self._statistics or Bm25Statistics(self._searcher.num_docs, TYPICAL_LENGTH)


def idf(frequency: int, listings: float) -> float:
    """Compute BM25's inverse document frequency of a term."""
    return math.log1p((max(listings - frequency, 0) + 0.5) / (frequency + 0.5))


def length_norm(length: int, mean_length: float) -> float:
    """Compute BM25's factor for a term that occurs once in a listing of this length."""
    return (K1 + 1) / (1 + K1 * (1 - B + B * _as_stored(length) / mean_length))


def _as_stored(length: int) -> int:
    """Round a length down as tantivy does."""
    excess = max(length - EXACT_LENGTHS, 0)
    return length - excess % (1 << max(excess.bit_length() - 4, 0))
