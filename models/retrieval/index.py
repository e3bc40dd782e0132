"""A tantivy index of listings, and BM25 search over snapshots of it.

`ProductIndex` writes, an `IndexSnapshot` finds ids, and a `Retriever` turns them into listings.
Queries are built as objects, so no text is ever parsed as query syntax.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Generic, NamedTuple, Protocol

import tantivy
from tantivy import DocAddress, Occur, Query, Searcher
from typing_extensions import TypeVar

from models.product import Listing, Product
from models.retrieval.terms import MARK_KEY, SCHEMA, index_keys, query_keys, weighted_terms

# How many listings a query's rare terms may bring in, which bounds its time at any size.
POSTINGS_BUDGET = 4000
MIN_RARE_TERMS = 3
MAX_TERMS = 128
# Above any sum of BM25 scores.
KEY_SCORE = 1e4
# Searches in a row ask about the same terms, and find the same listings.
_CACHE_SIZE = 1 << 13
WRITER_HEAP_BYTES = 128_000_000

Clause = tuple[Occur, Query]
# The products that labels tie to a product, and that are candidates whatever their terms.
Partners = Callable[[Product], Iterable[Product]]
# The ways in which a listing may word a product.
Wordings = Callable[[Product], Sequence[Product]]
# The ids of the listings that a search found, best first, each with its BM25 score.
Nearest = dict[str, float]


class Scope(NamedTuple):
    """The listings that may be found. `None` for `sources` means all of them."""

    sources: Collection[str] | None = None
    exclude_ids: Collection[str] = ()


FULL_SCOPE = Scope()


class Search(NamedTuple):
    """A product to seek, with the `partners` and `wordings` of `IndexSnapshot.nearest`."""

    product: Product
    partners: Sequence[Product] = ()
    wordings: Sequence[Product] = ()


class TermIndex(Protocol):
    """What scoring asks of an index. `IndexSnapshot` describes each part."""

    @property
    def size(self) -> int: ...

    def doc_frequency(self, term: str, field: str = "terms") -> int: ...

    def ids_with_term(self, term: str, field: str, k: int) -> list[str]: ...

    def nearest_each(self, searches: Sequence[Search], k: int, scope: Scope) -> list[Nearest]: ...


class QueryTerm(NamedTuple):
    """A term of a query, with how many `listings` have it. The rarest sorts first."""

    listings: int
    text: str
    weight: float


class IndexChange(NamedTuple):
    """The listing that now has this id, or `None` if it was deleted."""

    id: str
    listing: Listing | None


class IndexSnapshot:
    """The index as it was at one moment."""

    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher
        self._frequency = lru_cache(_CACHE_SIZE)(searcher.doc_freq)
        self._id_at = lru_cache(_CACHE_SIZE)(partial(_id_at, searcher))

    @property
    def size(self) -> int:
        """The number of listings, which leaves out the document that holds the mark."""
        return max(self._searcher.num_docs - 1, 0)

    @property
    def mark(self) -> str | None:
        """The mark of the last commit. See `ProductIndex.apply`."""
        hits = self._searcher.search(_term("keys", MARK_KEY), 1, count=False).hits
        return self._searcher.doc(hits[0][1]).get_first("mark") if hits else None

    def doc_frequency(self, term: str, field: str = "terms") -> int:
        """Count the listings that have the term. Deleted ones count until a segment merge."""
        return self._frequency(field, term)

    def ids_with_term(self, term: str, field: str, k: int) -> list[str]:
        """Find up to `k` listings that have the term, or the key."""
        return list(self._top([(Occur.Must, Query.const_score_query(_term(field, term), 1))], k))

    def nearest(
        self,
        product: Product,
        k: int,
        scope: Scope = FULL_SCOPE,
        partners: Iterable[Product] = (),
        wordings: Sequence[Product] = (),
    ) -> dict[str, float]:
        """Find the ids of up to `k` listings, best first, each with its BM25 score.

        Those that share a barcode with the product, or have a partner's name, come first. If they
        take every place, the best by terms alone follows them. Any `wordings` give the terms, in
        place of the product's own.
        """
        terms = self._terms(wordings or [product])
        scores = self._best(terms, query_keys(product, partners), k, scope)
        if len(scores) == k and min(scores.values(), default=0) >= KEY_SCORE:
            scores |= self._best(terms, [], 1, scope)
        return {id: score % KEY_SCORE for id, score in scores.items()}

    def nearest_each(self, searches: Sequence[Search], k: int, scope: Scope) -> list[Nearest]:
        return [self.nearest(product, k, scope, *others) for product, *others in searches]

    def ids_with_key_matching(self, pattern: str, k: int) -> list[str]:
        """Find up to `k` listings that have a key which this regular expression matches."""
        return list(self._top([(Occur.Must, Query.regex_query(SCHEMA, "keys", pattern))], k))

    def completions(self, start: str, k: int) -> list[str]:
        """List the `k` commonest terms that have this prefix."""
        return [term for term, _ in self._searcher.terms_with_prefix("terms", start, limit=k)]

    def _best(
        self, terms: list[QueryTerm], keys: list[str], k: int, scope: Scope
    ) -> dict[str, float]:
        rare, common = map(_clauses, rare_and_common(terms))
        rare.append((Occur.Should, Query.const_score_query(_any("keys", keys), KEY_SCORE)))
        filters = _filters(scope)
        scores = self._top([(Occur.Must, Query.boolean_query(rare)), *common, *filters], k)
        if len(scores) < k and common:  # The rare terms led to too few, or only out of the scope.
            scores = self._top([(Occur.Must, Query.boolean_query(rare + common)), *filters], k)
        return scores

    def _holds(self, id: str) -> bool:
        return bool(self._searcher.search(_term("id", id), 1, count=False).hits)

    def _terms(self, wordings: Sequence[Product]) -> list[QueryTerm]:
        weights = pooled_terms(wordings).items()
        return [QueryTerm(self._frequency("terms", t), t, w) for t, w in weights]

    def _top(self, clauses: list[Clause], k: int) -> dict[str, float]:
        hits = self._searcher.search(Query.boolean_query(clauses), k, count=False).hits
        return {self._id_at(at.segment_ord, at.doc): score for score, at in hits}


def _id_at(searcher: Searcher, segment: int, document: int) -> str:
    return str(searcher.doc(DocAddress(segment, document))["id"][0])


def pooled_terms(wordings: Sequence[Product]) -> dict[str, float]:
    """Weigh the terms of all the wordings of one product, each at its highest weight."""
    pooled = weighted_terms(wordings[0])
    for wording in wordings[1:]:
        pooled |= {t: w for t, w in weighted_terms(wording).items() if w > pooled.get(t, 0)}
    return pooled


def rare_and_common(terms: Iterable[QueryTerm]) -> tuple[list[QueryTerm], list[QueryTerm]]:
    """Split a query's terms into the rare ones that fit the postings budget, and the rest.

    A candidate must have one of the rare terms. The common ones only add to its score.
    """
    known = sorted(term for term in terms if term.listings)[:MAX_TERMS]
    postings = list(accumulate(term.listings for term in known))
    rare = max(bisect_right(postings, POSTINGS_BUDGET), MIN_RARE_TERMS)
    return known[:rare], known[rare:]


def _clauses(terms: Iterable[QueryTerm]) -> list[Clause]:
    return [_clause(term.text, term.weight) for term in terms]


@lru_cache(_CACHE_SIZE)
def _clause(text: str, weight: float) -> Clause:
    return Occur.Should, Query.boost_query(_term("terms", text), weight)


def _term(field: str, text: str) -> Query:
    return Query.term_query(SCHEMA, field, text, index_option="freq")


def _any(field: str, texts: Iterable[str]) -> Query:
    """Match any of the texts. A union skips ahead, where a term set would visit every match."""
    return Query.boolean_query([(Occur.Should, _term(field, text)) for text in texts])


def _filters(scope: Scope) -> list[Clause]:
    clauses = []
    if scope.sources is not None:
        clauses.append((Occur.Must, Query.const_score_query(_any("source", scope.sources), 0)))
    if scope.exclude_ids:
        clauses.append((Occur.MustNot, _any("id", scope.exclude_ids)))
    return clauses


class ProductIndex:
    """A writable index of listings, in a folder or else in memory.

    A folder allows one writer at a time. Snapshots may be searched from any thread.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._index = tantivy.Index(SCHEMA, str(folder) if folder else None)
        self._index.config_reader(reload_policy="manual")

    def snapshot(self) -> IndexSnapshot:
        self._index.reload()
        return IndexSnapshot(self._index.searcher())

    def apply(self, changes: Iterable[IndexChange], mark: str = "") -> None:
        """Commit all the changes or none, together with a `mark` that says how far they reach."""
        # A writer holds its deletions in memory, so a first load must not ask for any.
        replacing = self.snapshot().size > 0
        writer = self._index.writer(WRITER_HEAP_BYTES, num_threads=1)
        try:
            # A commit that was cut short has left files under the names that this one will use.
            writer.garbage_collect_files()
            for change in changes:
                if replacing:
                    writer.delete_documents_by_term("id", change.id)
                if change.listing:
                    writer.add_document(_document(change.listing))
            _set_mark(writer, mark)
            writer.commit()
        finally:
            writer.wait_merging_threads()


def _document(listing: Listing) -> tantivy.Document:
    document = tantivy.Document()
    document.add_text("id", listing.id)
    document.add_text("terms", " ".join(weighted_terms(listing.product)))
    for key in index_keys(listing.product):
        document.add_text("keys", key)
    if listing.source is not None:
        document.add_text("source", listing.source)
    return document


def _set_mark(writer: tantivy.IndexWriter, mark: str) -> None:
    writer.delete_documents_by_term("keys", MARK_KEY)
    writer.add_document(tantivy.Document(keys=MARK_KEY, mark=mark))


Index_co = TypeVar("Index_co", bound=TermIndex, covariant=True, default=IndexSnapshot)


@dataclass(frozen=True)
class Retriever(Generic[Index_co]):
    """A snapshot together with its listings: all that search, link and dedupe see of a catalogue.

    `fetch` gives the listings for some ids. It may leave out one that has since been deleted. A
    product is sought in all its `wordings`, so a glossary needs no change to the index.
    """

    snapshot: Index_co
    fetch: Callable[[Collection[str]], Mapping[str, Listing]]
    wordings: Wordings = lambda _: ()

    def candidates(
        self,
        products: Sequence[Product],
        k: int,
        scope: Scope = FULL_SCOPE,
        partners: Partners = lambda _: (),
    ) -> list[list[Listing]]:
        """Find, for each product, up to `k` listings that resemble it or are its `partners`."""
        return [[each for each, _ in found] for found in self.similar(products, k, scope, partners)]

    def similar(
        self, products: Sequence[Product], k: int, scope: Scope, partners: Partners
    ) -> list[list[tuple[Listing, float]]]:
        """Find the same as `candidates`, each with its BM25 score."""
        searches = [Search(each, list(partners(each)), self.wordings(each)) for each in products]
        found = self.snapshot.nearest_each(searches, k, scope)
        listings = self.fetch({id for ids in found for id in ids})
        return [[(listings[id], ids[id]) for id in ids if id in listings] for ids in found]


# A retriever over any kind of index: a catalogue's, or a file's.
AnyRetriever = Retriever[TermIndex]


def build_retriever(listings: Iterable[Listing]) -> Retriever:
    """Index listings in memory."""
    by_id = {listing.id: listing for listing in listings}
    index = ProductIndex()
    index.apply(IndexChange(id, listing) for id, listing in by_id.items())
    return Retriever(index.snapshot(), lambda _: by_id)
