"""Finding each query's candidates on Spark, a block at a time. See `models.retrieval.blocks`.

Each listing is put in a block for each of its terms. A query visits the blocks of its rare terms,
and is ranked there by BM25 with the whole table's statistics. So the work grows with the rows, not
with their square. If the rare terms lead to too few candidates, it tries only the rarest of its
common terms, where the local index tries them all.

Screening needs the number of listings that have each term. The commonest terms' counts are
broadcast, and any others travel with the listings that use them. Every count is thus exact, which
matters: the context score tells a word that the catalogue lacks from one that it has once.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import add
from typing import NamedTuple

from pyspark import RDD, Broadcast

from app.spark.reading import NumberedListing
from app.spark.work import SparkRunContext, persist_to_disk
from models.context.comparison import CONTEXT_CANDIDATES, CorpusStatistics, RetrievalResult
from models.resolution.screening import without_itself
from models.retrieval.blocks import (
    Block,
    BlockDocument,
    BlockHit,
    BlockingPlan,
    assign_blocks,
    is_key,
    plan_search,
    prune_block_hits,
    query_terms,
    top_block_hits,
)
from models.retrieval.index import POSTINGS_BUDGET, QueryTerm

# A block with more listings than this is cut into pieces, and a query visits each of them.
BLOCK_SIZE = POSTINGS_BUDGET
# The counts of at most this many terms are broadcast. Rarer ones are joined to their listings.
MAX_BROADCAST_TERMS = 200_000

# A block's term, and the number of one of its pieces.
Piece = tuple[str, int]


class RetrievedCandidates(NamedTuple):
    """One query's row number and candidates. `rare` holds their terms' counts, if not broadcast."""

    number: int
    search: RetrievalResult
    rare: dict[str, int]


class ListingWithCounts(NamedTuple):
    """A listing, with the counts of those of its terms that were not broadcast."""

    entry: NumberedListing
    rare: dict[str, int]


class BroadcastTermCounts(NamedTuple):
    """The catalogue's size, and in `common` the counts of up to `MAX_BROADCAST_TERMS` terms."""

    listings: int
    common: Broadcast

    def statistics(self, rare: Mapping[str, int]) -> CorpusStatistics:
        """Combine the broadcast counts with a batch's `rare` ones."""
        return CorpusStatistics(self.listings, lambda t: self.common.value.get(t) or rare.get(t, 0))


class TermCounts(NamedTuple):
    """All term counts: those that are broadcast, and in `rare` any that did not fit."""

    broadcast: BroadcastTermCounts
    rare: RDD | None

    def attach(self, entries: RDD, ctx: SparkRunContext) -> RDD:
        """Turn each `NumberedListing` into a `ListingWithCounts`."""
        if self.rare is None:
            return entries.mapValues(lambda entry: ListingWithCounts(entry, {}))
        common = self.broadcast.common

        def used(row: tuple[str, NumberedListing]) -> Iterator[tuple[str, str]]:
            classifier = ctx.classifier
            terms = [word.term for word in classifier.sketch(row[1].listing.product).words]
            stand_ins = classifier.matcher.glossary.stand_ins
            terms += [each for term in terms for own in stand_ins.get(term, ()) for each in own]
            return ((term, row[0]) for term in terms if term not in common.value)

        counts = ctx.cogroup_sorted(self.rare, entries.flatMap(used), _counts_for_listings)
        return ctx.cogroup_sorted(
            entries, counts, lambda id, held, rare: [(id, ListingWithCounts(held[0], dict(rare)))]
        )


def retrieve_candidates_rdd(
    queries: RDD, catalogue: RDD, ctx: SparkRunContext, *, peers: bool
) -> tuple[RDD, BroadcastTermCounts]:
    """Find a `RetrievedCandidates` for each query, and the catalogue's term counts.

    Both tables hold `NumberedListing`. They and the result are keyed by id. With `peers` the two
    tables are one, and no listing finds itself.
    """
    k = CONTEXT_CANDIDATES + peers
    documents = persist_to_disk(
        catalogue.map(lambda row: assign_blocks(row[0], row[1].listing.product))
    )
    listings, length = documents.map(lambda row: (1, len(row[0].terms))).fold((0, 0), _add_pairs)
    size = listings + 1  # The index counts its mark as a listing.
    counts = documents.flatMap(lambda row: ((term, 1) for term in row[1]))
    frequencies = counts.reduceByKey(add, ctx.partitions)
    plans = _plan_searches(queries, frequencies, size, k, ctx)
    pieces = catalogue.context.broadcast(_count_pieces(frequencies, plans))
    assigned = documents.flatMap(partial(_assign_pieces, pieces))
    visits = plans.flatMap(partial(_visit_pieces, pieces))
    found = ctx.cogroup_sorted(assigned, visits, partial(_search_piece, max(length, 1) / size, k))
    best = found.reduceByKey(lambda some, more: prune_block_hits(some + more, k), ctx.partitions)
    terms = _count_terms(frequencies, listings, length)
    counted_queries = terms.attach(queries, ctx)
    counted_catalogue = counted_queries if peers else terms.attach(catalogue, ctx)
    retrieved = _fetch_listings(
        counted_queries, counted_catalogue, best.mapValues(partial(top_block_hits, k=k)), ctx, peers
    )
    return retrieved, terms.broadcast


def _add_pairs(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return one[0] + other[0], one[1] + other[1]


def _plan_searches(queries: RDD, frequencies: RDD, size: int, k: int, ctx: SparkRunContext) -> RDD:
    """Join each query's terms to their counts, and choose the blocks that it visits."""

    def terms_of(row: tuple[str, NumberedListing]) -> Iterator[tuple[str, tuple[str, float]]]:
        classifier = ctx.classifier
        product = classifier.drop_placeholders(row[1].listing.product)
        wordings = classifier.matcher.glossary.wordings(product)
        terms = query_terms(product, classifier.labels.partners(product), wordings)
        return ((text, (row[0], weight)) for text, weight in terms.items())

    def counted(
        text: str, counts: list[int], query_weights: Iterable[tuple[str, float]]
    ) -> Iterator[tuple[str, tuple[int, str, float]]]:
        return ((id, (count, text, weight)) for count in counts for id, weight in query_weights)

    terms = ctx.cogroup_sorted(frequencies, queries.flatMap(terms_of), counted).groupByKey(
        ctx.partitions
    )
    return terms.mapValues(lambda found: plan_search(list(map(QueryTerm._make, found)), size, k))


def _count_pieces(frequencies: RDD, plans: RDD) -> dict[str, int]:
    """Count the pieces of each oversized block. Most get none, since no query visits them."""
    size = BLOCK_SIZE
    large = frequencies.filter(lambda row: row[1] > size).collectAsMap()
    if not large:
        return {}
    terms = plans.context.broadcast(frozenset(large))
    visited = plans.flatMap(lambda row: terms.value.intersection(row[1].blocks))
    wanted = set(visited.distinct().collect())
    return {term: -(-count // size) if term in wanted else 0 for term, count in large.items()}


def _assign_pieces(
    pieces: Broadcast, row: tuple[BlockDocument, set[str]]
) -> Iterator[tuple[Piece, BlockDocument]]:
    """Send a listing to one piece of each of its blocks, by the hash of its id."""
    document, terms = row
    counts: Mapping[str, int] = pieces.value
    id_hash = zlib.crc32(document.id.encode())
    return (((term, id_hash % count), document) for term in terms if (count := counts.get(term, 1)))


def _visit_pieces(
    pieces: Broadcast, row: tuple[str, BlockingPlan]
) -> Iterator[tuple[Piece, object]]:
    """Send a query to every piece of each block in its plan."""
    id, (blocks, weights) = row
    for term in blocks:
        for piece in range(pieces.value.get(term, 1)):
            yield (term, piece), (id, weights)


def _search_piece(
    mean_length: float,
    k: int,
    piece: Piece,
    documents: list[BlockDocument],
    visits: Iterable[tuple[str, dict[str, float]]],
) -> Iterator[tuple[str, list[BlockHit]]]:
    """Rank one piece's listings for each query that visits it."""
    block = None
    for id, weights in visits:
        block = block or Block(piece[0], documents, mean_length)
        yield id, block.nearest(weights, k)


def _fetch_listings(
    queries: RDD, catalogue: RDD, best: RDD, ctx: SparkRunContext, peers: bool
) -> RDD:
    """Join each query's `best` hits to their listings, giving its `RetrievedCandidates`."""

    def attach(
        _: str, held: list[ListingWithCounts], hits: Iterable[tuple[str, BlockHit]]
    ) -> Iterator[tuple[str, tuple[BlockHit, ListingWithCounts]]]:
        return ((id, (candidate, held[0])) for id, candidate in hits)

    def collect(
        id: str,
        held: list[ListingWithCounts],
        attached: Iterable[tuple[BlockHit, ListingWithCounts]],
    ) -> Iterator[tuple[str, RetrievedCandidates]]:
        (number, offer), found = held[0].entry, sorted(attached)
        search = RetrievalResult(
            offer, [(each.entry.listing, hit.relevance) for hit, each in found]
        )
        listings = [*held, *(each for _, each in found)]
        rare = {term: count for each in listings for term, count in each.rare.items()}
        yield id, RetrievedCandidates(number, without_itself(search) if peers else search, rare)

    wanted = best.flatMap(lambda row: ((each.id, (row[0], each)) for each in row[1]))
    return ctx.cogroup_sorted(queries, ctx.cogroup_sorted(catalogue, wanted, attach), collect)


def _count_terms(frequencies: RDD, listings: int, postings: int) -> TermCounts:
    """Broadcast the commonest terms' counts, and leave the rest distributed.

    `frequencies` holds `(term, count)`, and the terms' counts add up to `postings`.
    """
    terms = frequencies.filter(lambda row: not is_key(row[0]))
    floor = postings // MAX_BROADCAST_TERMS if terms.count() > MAX_BROADCAST_TERMS else 0
    common = terms.context.broadcast(terms.filter(lambda row: row[1] > floor).collectAsMap())
    rare = terms.filter(lambda row: row[1] <= floor) if floor else None
    return TermCounts(BroadcastTermCounts(listings, common), rare)


def _counts_for_listings(
    term: str, counts: list[int], users: Iterable[str]
) -> Iterator[tuple[str, tuple[str, int]]]:
    return ((id, (term, count)) for count in counts for id in users)
