"""Retrieval from the index as it was at one moment.

Queries are built as objects, so no text is ever read as index syntax.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from itertools import accumulate
from typing import NamedTuple

from tantivy import Occur, Query, Searcher

from models.names.reader import read
from models.product import Product
from models.search.schema import MARK_KEY, SCHEMA
from models.search.terms import name_key, weighted_terms

# How many listings a query's rare terms may bring in, which bounds its time at any size.
POSTINGS_BUDGET = 4000
MIN_RARE_TERMS = 3
MAX_TERMS = 128
# Above any sum of BM25 scores.
KEY_SCORE = 1e4

Clause = tuple[Occur, Query]


class Scope(NamedTuple):
    """The listings that may be found. `None` for `sources` means all of them."""

    sources: Collection[str] | None = None
    exclude_ids: Collection[str] = ()


EVERYTHING = Scope()


class Term(NamedTuple):
    listings: int
    text: str
    weight: float


class Snapshot:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    @property
    def size(self) -> int:
        return max(self._searcher.num_docs - 1, 0)

    @property
    def mark(self) -> str | None:
        hits = self._searcher.search(_term("keys", MARK_KEY), 1, count=False).hits
        return self._searcher.doc(hits[0][1]).get_first("mark") if hits else None

    def nearest(
        self, product: Product, k: int, scope: Scope = EVERYTHING, partners: Iterable[Product] = ()
    ) -> dict[str, float]:
        """The ids of up to `k` listings, likeliest first, each with its BM25 score.

        Those that share a barcode with the product, or are named as a partner is, come first.
        """
        rare, common = _term_clauses(self._terms(product))
        keys = _any("keys", [*read(product).gtins, *map(name_key, partners)])
        rare.append((Occur.Should, Query.const_score_query(keys, KEY_SCORE)))
        filters = _filters(scope)
        scores = self._top([(Occur.Must, Query.boolean_query(rare)), *common, *filters], k)
        if len(scores) < k and common:  # The rare terms led to too few, or only out of the scope.
            scores = self._top([(Occur.Must, Query.boolean_query(rare + common)), *filters], k)
        return {id: score % KEY_SCORE for id, score in scores.items()}

    def keyed_like(self, pattern: str, k: int) -> list[str]:
        """The ids of up to `k` listings that have a key which this regular expression matches."""
        return list(self._top([(Occur.Must, Query.regex_query(SCHEMA, "keys", pattern))], k))

    def _terms(self, product: Product) -> list[Term]:
        """Rarest first."""
        weights = weighted_terms(product).items()
        return sorted(Term(self._searcher.doc_freq("terms", t), t, w) for t, w in weights)

    def _top(self, clauses: list[Clause], k: int) -> dict[str, float]:
        hits = self._searcher.search(Query.boolean_query(clauses), k, count=False).hits
        return {self._searcher.doc(address)["id"][0]: score for score, address in hits}


def _term_clauses(terms: Iterable[Term]) -> tuple[list[Clause], list[Clause]]:
    """A candidate must have one of the rare terms. The common ones only add to its score."""
    known = [term for term in terms if term.listings][:MAX_TERMS]
    queries = (Query.boost_query(_term("terms", term.text), term.weight) for term in known)
    clauses = [(Occur.Should, query) for query in queries]
    postings = list(accumulate(term.listings for term in known))
    rare = max(bisect_right(postings, POSTINGS_BUDGET), MIN_RARE_TERMS)
    return clauses[:rare], clauses[rare:]


def _term(field: str, text: str) -> Query:
    return Query.term_query(SCHEMA, field, text, index_option="freq")


def _any(field: str, texts: Iterable[str]) -> Query:
    """A union skips ahead, where a term set would first visit every listing that it matches."""
    return Query.boolean_query([(Occur.Should, _term(field, text)) for text in texts])


def _filters(scope: Scope) -> list[Clause]:
    clauses = []
    if scope.sources is not None:
        clauses.append((Occur.Must, Query.const_score_query(_any("source", scope.sources), 0)))
    if scope.exclude_ids:
        clauses.append((Occur.MustNot, _any("id", scope.exclude_ids)))
    return clauses
