"""The index's search for a whole file, as products of sparse matrices.

A query for each row spends most of its time outside the search itself. Here a batch of queries is
one matrix. Its rare terms find the candidates, and those that its common terms could lift among the
best are scored on all their terms, as in MaxScore (Turtle and Flood 1995).
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.batches import ProgressCallback, batched, ignore_progress
from models.columns import group_of_rows, group_starts, stack_rows
from models.parallel import IN_THREADS, Workers, track_batches
from models.product import Listing
from models.retrieval.blocks import KEY_PREFIX, query_terms
from models.retrieval.index import (
    FULL_SCOPE,
    KEY_SCORE,
    MAX_TERMS,
    MIN_RARE_TERMS,
    Nearest,
    Retriever,
    Scope,
    Search,
)
from models.retrieval.overlay import idf, length_norm
from models.retrieval.terms import name_key
from models.version import Flags, Floats, Integers

# For each listing that is wanted, so many of the best by rare terms set the score to beat.
_PROBED = 2
_RESCORED_AT_ONCE = 20_000
_ROUNDING = 1e-5
# Three times the index's: a posting costs less here, and more rare terms leave fewer to rescore.
POSTINGS_BUDGET = 12_000
# A query visits thousands of listings, so a batch's scores take megabytes.
_QUERIES_AT_ONCE = 100
_INDEXED_AT_ONCE = 2000
_TERMS_CACHED = 1 << 16


class _Terms(NamedTuple):
    """The terms of some products, hashed and end to end. `counts` has a row for each product."""

    counts: Integers
    hashes: Integers
    weights: Floats

    @classmethod
    def of(cls, products: Sequence[dict[str, float]]) -> "_Terms":
        return cls(
            np.fromiter(map(len, products), np.int32),
            np.fromiter(map(hash, chain(*products)), np.int64),
            np.fromiter(chain(*map(dict.values, products)), np.float32),
        )


def _sought_terms(search: Search) -> dict[str, float]:
    """Weigh a search's terms, and its keys above them all."""
    return {text: weight or KEY_SCORE for text, weight in query_terms(*search).items()}


def _filed_terms(listings: Sequence[Listing]) -> _Terms:
    """Hash what listings are filed under: what each would seek, and its name's key, weightless."""
    return _Terms.of(
        [
            _sought_terms(Search(each.product)) | {KEY_PREFIX + name_key(each.product): 0.0}
            for each in listings
        ]
    )


class _Vocabulary(NamedTuple):
    """The sorted `hashes` of all terms, and the column of each."""

    hashes: Integers
    columns: Integers

    def column_of(self, term: str, field: str) -> int:
        text = term if field == "terms" else KEY_PREFIX + term
        return int(self.columns_of(np.array([hash(text)]))[0])

    def columns_of(self, hashes: Integers) -> Integers:
        """Give each term's column, or -1 if no listing has it."""
        if not len(self.hashes):
            return np.full(len(hashes), -1)
        places = self.hashes.searchsorted(hashes) % len(self.hashes)
        return np.where(self.hashes[places] == hashes, self.columns[places], -1)


class TableIndex:
    """A read-only index of listings in memory, where the earlier of two wins a tie.

    Terms are numbered from the rarest up, so a query's rare terms are the start of its row.
    """

    def __init__(self, listings: Sequence[Listing], terms: _Terms) -> None:
        self.size, self._listings = len(listings), listings
        self._row_of = {each.product: row for row, each in enumerate(listings)}
        hashes, first, places, frequency = np.unique(
            terms.hashes, return_index=True, return_inverse=True, return_counts=True
        )
        order = np.lexsort([first, frequency])  # A hash differs from run to run, and breaks no tie.
        self._vocabulary = _Vocabulary(hashes, np.argsort(order).astype(np.int32))
        self._frequency = frequency[order]
        counted = self.size + 1  # The index counts its mark as a listing.
        self._idf = _tabulate(partial(idf, listings=counted), self._frequency)
        self._filed = self._matrix(terms.counts, self._vocabulary.columns[places], terms.weights)
        rows, is_term = group_of_rows(terms.counts), _is_term(self._filed.data)
        lengths = np.bincount(rows[is_term], minlength=self.size)
        norms = _tabulate(
            partial(length_norm, mean_length=max(lengths.sum(), 1) / counted), lengths
        )
        self._norms = norms.astype(np.float32)
        gains = np.where(is_term, self._norms[rows], np.float32(1))
        self._postings = _with_values(self._filed, gains).T.tocsr()
        self._column = lru_cache(_TERMS_CACHED)(self._vocabulary.column_of)

    def doc_frequency(self, term: str, field: str = "terms") -> int:
        column = self._column(term, field)
        return self._frequency.item(column) if column >= 0 else 0

    def ids_with_term(self, term: str, field: str, k: int) -> list[str]:
        column = self._column(term, field)
        rows = self._postings[[column]].indices[:k].tolist() if column >= 0 else []
        return [self._listings[row].id for row in rows]

    def nearest_each(self, searches: Sequence[Search], k: int, scope: Scope) -> list[Nearest]:
        """Find for each search what `IndexSnapshot.nearest` does. There can be no `scope`."""
        if scope != FULL_SCOPE:
            raise ValueError("A file is searched as a whole.")
        return [
            found
            for batch in batched(searches, _QUERIES_AT_ONCE)
            for found in self._nearest(self._queries(batch), k)
        ]

    def _nearest(self, queries: csr_array, k: int) -> Iterator[Nearest]:
        for at, scores in enumerate(self._best(queries, k)):
            if len(scores) == k and min(scores.values()) >= KEY_SCORE:
                query = queries[[at]]
                scores |= next(self._best(_only(query, query.data < KEY_SCORE), 1))
            yield {id: score % KEY_SCORE for id, score in scores.items()}

    def _queries(self, searches: Sequence[Search]) -> csr_array:
        """Weigh the searches' terms by their rarity. One that is filed need not be read again."""
        rows = [self._row_of.get(each.product, -1) for each in searches]
        if min(rows) >= 0 and not any(each.partners or each.wordings for each in searches):
            queries = self._filed[rows]
        else:
            terms = _Terms.of(list(map(_sought_terms, searches)))
            columns = self._vocabulary.columns_of(terms.hashes)
            queries = self._matrix(terms.counts, columns.clip(0), terms.weights * (columns >= 0))
        queries = _only(queries, queries.data > 0)
        rarity = np.where(_is_term(queries.data), self._idf[queries.indices], 1)
        return _with_values(queries, queries.data * rarity)

    def _best(self, queries: csr_array, k: int) -> Iterator[Nearest]:
        rare, weighed = self._rare_and_weighed(queries, k)
        found = _only(queries, rare).astype(np.float32) @ self._postings
        whole, common = _only(queries, weighed), _only(queries, weighed & ~rare).sum(axis=1)
        probed = self._ranked(whole, *_greatest_of_rows(found, _PROBED * k), k)
        to_beat = np.array([scores[-1] if len(scores) == k else 0 for _, scores in probed])
        for rows, scores in self._ranked(whole, *self._contenders(found, common, to_beat), k):
            ids = [self._listings[each].id for each in rows.tolist()]
            yield dict(zip(ids, scores.tolist(), strict=True))

    def _contenders(
        self, found: csr_array, common: Floats, to_beat: Floats
    ) -> tuple[Integers, Integers]:
        """Pair each query with the rows that would reach its score if they had all common terms."""
        sizes = np.diff(found.indptr)
        at_most = found.data + common.astype(np.float32).repeat(sizes) * self._norms[found.indices]
        [kept] = (at_most >= (to_beat * (1 - _ROUNDING)).astype(np.float32).repeat(sizes)).nonzero()
        return found.indptr.searchsorted(kept, "right") - 1, found.indices[kept]

    def _ranked(
        self, queries: csr_array, query: Integers, row: Integers, k: int
    ) -> Iterator[tuple[Integers, Floats]]:
        """Score these pairs on all their terms, and yield each query's best rows and scores."""
        shared = self._shared_weights(queries, query, row)
        by_terms = shared % KEY_SCORE * self._norms[row]
        scores = (by_terms + (shared >= KEY_SCORE) * KEY_SCORE).astype(np.float32)
        sizes = np.bincount(query, minlength=queries.shape[0])
        order = np.lexsort([row, -scores, query])
        for start, size in zip(group_starts(sizes).tolist(), sizes.tolist(), strict=True):
            best = order[start : start + min(size, k)]
            yield row[best], scores[best]

    def _rare_and_weighed(self, queries: csr_array, k: int) -> tuple[Flags, Flags]:
        """Mark the entries that find candidates, as `plan_search` does, and all that count."""
        is_key = queries.data >= KEY_SCORE
        postings = self._frequency[queries.indices] * ~is_key
        visited, rank = (_sums_along_rows(queries, each) for each in (postings, ~is_key))
        after_too_few = _sums_along_rows(queries, postings >= k) <= 1
        rare = (visited <= POSTINGS_BUDGET) | (rank <= MIN_RARE_TERMS) | after_too_few
        weighed = is_key | (rank <= MAX_TERMS)
        return is_key | (rare & weighed), weighed

    def _shared_weights(self, queries: csr_array, query: Integers, row: Integers) -> Floats:
        """For each pair of a query and a listing's row, add the weights of the terms in both."""
        shared = np.empty(len(row))
        for start in range(0, len(row), _RESCORED_AT_ONCE):
            pairs = slice(start, start + _RESCORED_AT_ONCE)
            filed = self._filed[row[pairs]]
            has_terms = _with_values(filed, np.ones(filed.nnz))
            shared[pairs] = queries[query[pairs]].multiply(has_terms).sum(axis=1)
        return shared

    def _matrix(self, counts: Integers, columns: Integers, weights: Floats) -> csr_array:
        starts = np.append(0, np.cumsum(counts)).astype(np.int32)
        matrix = csr_array((weights, columns, starts), (len(counts), len(self._frequency) or 1))
        matrix.sort_indices()
        return matrix


def index_table(
    listings: Sequence[Listing],
    workers: Workers = IN_THREADS,
    report: ProgressCallback = ignore_progress,
) -> Retriever[TableIndex]:
    """Index the listings of a file."""
    batches = list(batched(listings, _INDEXED_AT_ONCE))
    with workers.map(_filed_terms, batches) as hashed:
        terms = stack_rows([_Terms.of([]), *track_batches(hashed, batches, "indexing", report)])
    by_id = {listing.id: listing for listing in listings}
    return Retriever(TableIndex(listings, terms), lambda _: by_id)


def _is_term(weights: Floats) -> Flags:
    is_term: Flags = (weights > 0) & (weights < KEY_SCORE)
    return is_term


def _tabulate(function: Callable[[int], float], counts: Integers) -> Floats:
    """Apply a function to many counts, of which few are distinct."""
    distinct, places = np.unique(counts, return_inverse=True)
    values: Floats = np.array(list(map(function, distinct.tolist())))[places]
    return values


def _with_values(matrix: csr_array, values: Floats) -> csr_array:
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _only(matrix: csr_array, kept: Flags) -> csr_array:
    """Copy a matrix with only some of its entries."""
    starts = np.append(0, np.cumsum(kept)).astype(np.int32)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def _sums_along_rows(matrix: csr_array, values: Integers | Flags) -> Integers:
    """Add up a value for each entry, from the start of its row to itself."""
    sums = np.append(0, np.cumsum(values))
    along: Integers = sums[1:] - np.repeat(sums[matrix.indptr[:-1]], np.diff(matrix.indptr))
    return along


def _greatest_of_rows(scores: csr_array, count: int) -> tuple[Integers, Integers]:
    """Find the rows and columns of each row's `count` greatest scores."""
    best = [
        start + np.argpartition(scores.data[start:end], -count)[-count:]
        if end - start > count
        else np.arange(start, end)
        for start, end in pairwise(scores.indptr.tolist())
    ]
    return group_of_rows(np.array(list(map(len, best)))), scores.indices[np.concatenate(best)]
