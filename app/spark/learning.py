"""Learning from the tables and ranking each offer's candidates: `resolve_offers` on Spark.

The driver learns from the local engine's samples, which take labelled offers first and the rest by
a hash of the id. What it learns is broadcast, and the executors screen and score.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from typing import NamedTuple
from zlib import crc32

import numpy as np
from pyspark import RDD, Broadcast

from app.spark.reading import NumberedListing
from app.spark.retrieval import BroadcastTermCounts, RetrievedCandidates, retrieve_candidates_rdd
from app.spark.work import SparkRunContext, collect_by_keys, persist_to_disk, take_smallest
from models.batches import batched
from models.columns import objects
from models.context.candidates import Shortlists
from models.context.competition import CLAIMS_KEPT, Claimants, ClaimIndex, Claims
from models.context.habits import CatalogueParameters
from models.context.profile import CatalogueProfile
from models.resolution import runs
from models.resolution.policy import Hit
from models.resolution.resolver import Resolver
from models.resolution.runs import OFFERS_IN_A_PART, ResolutionRun, calibrate, sample_of
from models.resolution.screening import sampling_order
from models.retrieval.placeholders import FEWEST_NAMES, codes_of, is_placeholder_code

# One code may sit on millions of rows, so it is judged by this many names, chosen by their hash.
# For a very common code, this is not the local engine's sample.
MAX_NAMES_PER_CODE = 1000

# An offer, and its scored candidates.
Ranked = tuple[NumberedListing, list[Hit]]
HashedNames = list[tuple[int, str]]


class NumberedShortlists(NamedTuple):
    """The shortlists of some offers, with the number of each one's row."""

    numbers: list[int]
    shortlists: Shortlists


class Claim(NamedTuple):
    """One row of `Claims` with its claimant, as it is shuffled. The greater is the stronger."""

    strength: float
    offer: str
    product: str
    screened: float
    source: str | None
    twin_key: int
    triples: bytes


class ProductClaims(NamedTuple):
    """The `strongest` claims on a product, and among peers those that it `made` itself."""

    strongest: list[Claim]
    made: list[Claim]


class ResolverFactory(NamedTuple):
    """What a task needs to build its resolver.

    `learnt` holds the catalogue's profile and cross-fitted scorer, once they are calibrated.
    """

    ctx: SparkRunContext
    term_counts: BroadcastTermCounts
    peers: bool
    learnt: Broadcast | None = None

    def resolver(self, rare: dict[str, int] | None = None) -> Resolver:
        """Build a resolver. Only screening reads term counts, so only it passes `rare` ones."""
        statistics = self.term_counts.statistics({} if rare is None else rare)
        profile = self.learnt.value[0] if self.learnt else CatalogueProfile()
        resolver = replace(self.ctx.resolver, profile=profile)
        return resolver.with_statistics(
            statistics, self.ctx.classifier.is_placeholder, peers=self.peers
        )

    def rank(self, parts: Iterable[NumberedShortlists], *, blind: bool) -> Iterator[Ranked]:
        """Score shortlists. If `blind`, barcodes are hidden."""
        resolver, refit = self.resolver(), self.learnt.value[1] if self.learnt else None
        for numbers, shortlists in parts:
            ranked = ResolutionRun.of(resolver, shortlists, refit).ranked(blind=blind)
            for number, (offer, hits) in zip(numbers, ranked, strict=True):
                yield NumberedListing(number, offer), hits


class SparkRun(NamedTuple):
    """Every offer's shortlist, ready to be ranked.

    `shortlists` holds `NumberedShortlists`, each keyed by the id of its first offer. `sample` is
    on the driver: the run of the offers that it was calibrated on.
    """

    factory: ResolverFactory
    shortlists: RDD
    sample: ResolutionRun

    def ranked(self, *, blind: bool = False) -> RDD:
        """Score each offer's shortlist into a `Ranked`. If `blind`, barcodes are hidden."""
        return self.shortlists.values().mapPartitions(partial(self.factory.rank, blind=blind))


def run_offers_rdd(
    offers: RDD, catalogue: RDD, ctx: SparkRunContext, *, peers: bool = False
) -> SparkRun:
    """Retrieve, screen and calibrate, as `resolve_offers` does.

    Both tables hold `NumberedListing`, keyed by id. With `peers` they are one table.
    """
    broadcast = offers.context.broadcast
    placeholders = _find_placeholders([catalogue] if peers else [offers, catalogue], ctx)
    ctx = replace(ctx, placeholders=broadcast(placeholders))
    retrieved, term_counts = retrieve_candidates_rdd(offers, catalogue, ctx, peers=peers)
    factory, sampled = ResolverFactory(ctx, term_counts, peers), _sample_ids(offers, ctx)
    retrieved = persist_to_disk(retrieved)
    parameters = _learn_parameters(retrieved, sampled[: runs.LEARNING_OFFERS], factory)
    screened = retrieved.values().mapPartitions(partial(_screen, factory, broadcast(parameters)))
    shortlists = persist_to_disk(_add_competition(persist_to_disk(screened), ctx, peers=peers))
    ids = sampled[: runs.CALIBRATING_OFFERS]
    found = shortlists.values().mapPartitions(partial(_sampled, ids)).collect()
    sample = calibrate(factory.resolver(), parameters, sample_of(found, ids))
    learnt = broadcast((sample.resolver.profile, sample.refit))
    return SparkRun(factory._replace(learnt=learnt), shortlists, sample)


def _find_placeholders(tables: Sequence[RDD], ctx: SparkRunContext) -> frozenset[str]:
    """Find the codes that sit on many unlike names in any one table.

    This is `placeholders_among` on Spark. Names are shuffled to their barcodes and part numbers.
    The tables hold `NumberedListing`.
    """
    coded = [
        table.values().flatMap(lambda entry, at=at: _names_by_code(at, entry))
        for at, table in enumerate(tables)
    ]
    names = tables[0].context.union(coded).reduceByKey(_merge_names, ctx.partitions)
    many = names.filter(lambda row: len(row[1]) >= FEWEST_NAMES)
    unlike = many.filter(lambda row: is_placeholder_code(row[0][1], (name for _, name in row[1])))
    return frozenset(code for _, code in unlike.keys().collect())


def _names_by_code(
    table: int, entry: NumberedListing
) -> Iterator[tuple[tuple[int, str], HashedNames]]:
    product = entry.listing.product
    for code in codes_of(product):
        yield (table, code), [(crc32(product.name.encode()), product.name)]


def _merge_names(some: HashedNames, more: HashedNames) -> HashedNames:
    """Merge two sorted samples of names, keeping those with the lowest hashes."""
    if len(some) == MAX_NAMES_PER_CODE and more[0] >= some[-1]:
        return some
    return sorted({*some, *more})[:MAX_NAMES_PER_CODE]


def _sample_ids(offers: RDD, ctx: SparkRunContext) -> list[str]:
    """Fetch the ids of the first offers in the sampling order, enough for both samples."""
    keys = offers.map(
        lambda row: (sampling_order(row[1].listing, ctx.resolver.classifier.labels), row[0])
    )
    count = max(runs.LEARNING_OFFERS, runs.CALIBRATING_OFFERS)
    return [id for _, id in take_smallest(keys, count)]


def _learn_parameters(
    retrieved: RDD, ids: Sequence[str], factory: ResolverFactory
) -> CatalogueParameters:
    """Learn the catalogue's parameters on the driver, from these offers and their candidates."""
    found = collect_by_keys(retrieved, ids)
    screener = factory.resolver(_rare_counts(found.values())).screener
    return screener.learn_habits([found[id].search for id in ids])


def _screen(
    factory: ResolverFactory, parameters: Broadcast, retrieved: Iterable[RetrievedCandidates]
) -> Iterator[tuple[str, NumberedShortlists]]:
    """Cut each offer's candidates to a shortlist, `OFFERS_IN_A_PART` offers at a time."""
    rare: dict[str, int] = {}  # Refilled for each batch, so one screener keeps its cache.
    screener = factory.resolver(rare).screener
    for batch in batched(retrieved, OFFERS_IN_A_PART):
        rare.clear()
        rare.update(_rare_counts(batch))
        shortlists = screener.shortlists([each.search for each in batch], parameters.value)
        yield (
            batch[0].search.offer.id,
            NumberedShortlists([each.number for each in batch], shortlists),
        )


def _sampled(ids: Sequence[str], parts: Iterable[NumberedShortlists]) -> list[Shortlists]:
    return [sample_of((part.shortlists for part in parts), ids)]


def _rare_counts(retrieved: Iterable[RetrievedCandidates]) -> dict[str, int]:
    return {term: count for each in retrieved for term, count in each.rare.items()}


def _add_competition(shortlists: RDD, ctx: SparkRunContext, *, peers: bool) -> RDD:
    """Give each candidate its `competition`, as `with_competition` does.

    Claims are shuffled to their product, and the strongest back to each part that claims it. The
    rows are keyed `NumberedShortlists`.
    """
    made = shortlists.flatMap(lambda row: _claims_by_product(row[1].shortlists, peers))
    claims = made.reduceByKey(_merge_claims, ctx.partitions)
    claimants = shortlists.flatMap(
        lambda row: {(each.id, row[0]) for each in row[1].shortlists.candidates.listing}
    )
    received = ctx.cogroup_sorted(claims, claimants, _send_to_claimants)
    return ctx.cogroup_sorted(shortlists, received, partial(_set_competition, peers))


def _claims_of(shortlists: Shortlists) -> Iterator[Claim]:
    claimants, products, strengths, screened = Claims.of(shortlists)
    for (id, source, twin_key, triples, _), span in zip(
        zip(*claimants, strict=True), shortlists.spans(), strict=True
    ):
        own = zip(strengths[span].tolist(), products[span], screened[span].tolist(), strict=True)
        identity = source, int(twin_key), triples.tobytes()
        for strength, product, log_odds in own:
            yield Claim(strength, id, product, log_odds, *identity)


def _as_columns(claims: Sequence[Claim]) -> Claims:
    strengths, offers, products, screened, sources, twin_keys, triples = zip(*claims, strict=True)
    bits = np.frombuffer(b"".join(triples), "<u8").reshape(len(claims), -1)
    claimants = objects(offers), objects(sources), np.array(twin_keys), bits
    return Claims(
        Claimants(*claimants, claims=np.ones(len(claims), int)),
        objects(products),
        np.array(strengths, np.float32),
        np.array(screened, np.float32),
    )


def _claims_by_product(shortlists: Shortlists, peers: bool) -> Iterator[tuple[str, ProductClaims]]:
    for claim in _claims_of(shortlists):
        yield claim.product, ProductClaims([claim], [])
        if peers:
            yield claim.offer, ProductClaims([], [claim])


def _merge_claims(one: ProductClaims, other: ProductClaims) -> ProductClaims:
    strongest = nlargest(CLAIMS_KEPT, one.strongest + other.strongest)
    return ProductClaims(strongest, one.made + other.made)


def _send_to_claimants(
    product: str, held: list[ProductClaims], parts: Iterable[str]
) -> Iterator[tuple[str, ProductClaims]]:
    return ((part, held[0]) for part in parts)


def _set_competition(
    peers: bool, key: str, held: list[NumberedShortlists], received: Iterable[ProductClaims]
) -> Iterator[tuple[str, NumberedShortlists]]:
    numbers, shortlists = held[0]
    if claims := {claim for each in received for claim in each.strongest + each.made}:
        own = Claims.of(shortlists)
        index = ClaimIndex(_as_columns(list(claims)), own.product.tolist() if peers else ())
        shortlists = shortlists._replace(competition=index.competition(own))
    yield key, NumberedShortlists(numbers, shortlists)
