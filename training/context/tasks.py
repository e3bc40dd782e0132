"""Simulate users' runs on a shop whose clusters are known, to give the networks' training rows.

Real catalogues lack many of the items that are offered, may have three rows or hold duplicates, and
often give no price, brand or source. A model that never met these would be overconfident on them,
so the tasks vary in all these ways.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from stdnum import ean

from models.context.batch import BatchContext
from models.context.candidates import Shortlists
from models.context.competition import RunStatistics, run_statistics, with_competition
from models.context.habits import CatalogueParameters
from models.context.model import ContextModel
from models.context.rerank import RerankInputs
from models.names.text import normalise_text
from models.product import Listing
from models.resolution.pairs import PairClassifier
from models.resolution.resolver import Resolver
from models.resolution.screening import retrieve_candidates, retrieve_neighbours
from models.retrieval.table import index_table
from models.retrieval.terms import split_alphanumeric
from models.version import Floats

Item = list[Listing]

_SMALL_SIZES = (1, 2, 3, 3, 5, 8, 15, 30, 30, 60, 120, 300)
# The chance that a task goes without each field.
_OPTIONAL_FIELDS = {"price": 0.3, "description": 0.35, "category": 0.4, "brand": 0.25}

# Most candidates are easy negatives. This share of them is kept, and weighted up.
_EASY_SHARE = 0.15
# One offer in this many is also scored as a single search.
_SEARCHED_EVERY = 5


class LinkageTask(NamedTuple):
    """Offers to link to a catalogue or, with `peers`, a catalogue to de-duplicate.

    `truth` gives the item of each listing's id.
    """

    catalogue: list[Listing]
    offers: list[Listing]
    truth: dict[str, str]
    peers: bool = False


def drop_ambiguous_names(listings: Sequence[Listing]) -> list[Listing]:
    """Drop names that several items share, which would teach that equal names prove little."""
    names = [
        frozenset(split_alphanumeric(normalise_text(listing.product.name))) for listing in listings
    ]
    clusters = defaultdict(set)
    for name, listing in zip(names, listings, strict=True):
        clusters[name].add(listing.cluster)
    return [each for name, each in zip(names, listings, strict=True) if len(clusters[name]) == 1]


def make_tasks(listings: Sequence[Listing], offers: int, random: Random) -> Iterator[LinkageTask]:
    """Cut linking and de-duplication tasks of many sizes and shapes from one shop.

    Every listing must have a `cluster`. No task has more than this many `offers`.
    """
    items = _sorted_items(listings)
    truth = {listing.id: listing.cluster or "" for listing in listings}
    splits = [
        _split_for_linking(items, offers, 0.5, random),
        _split_for_linking(
            _adjacent_items(items, len(items) // 2, random), offers // 3, 0.85, random
        ),
        _split_for_linking(items, offers // 3, 0.25, random),
        _between_sources(items, offers // 2, random),
        _split_for_linking(
            _adjacent_items(items, offers // 2, random), offers // 4, 0.6, random, copies=4
        ),
        _split_for_linking(_random_items(items, 1200, random), offers // 5, 0.5, random),
    ]
    for place, split in enumerate(splits):
        yield (
            _drop_fields(LinkageTask(*split, truth), random)
            if place
            else _hide_clusters(LinkageTask(*split, truth))
        )
    coded = _with_barcodes(
        _split_for_linking(_adjacent_items(items, offers // 2, random), offers // 2, 0.5, random),
        random,
    )
    yield _hide_clusters(LinkageTask(*coded, truth))
    for size in _SMALL_SIZES:
        for chosen in (
            _adjacent_items(items, 2 * size, random),
            _random_items(items, 2 * size, random),
        ):
            yield _drop_fields(
                LinkageTask(*_split_for_linking(chosen, 60, 0.5, random), truth), random
            )
    for place, size in enumerate((offers, offers // 3, 200, 60, 20, 8)):
        chosen = _adjacent_items(items, size * len(items) // len(listings) + 2, random)
        rows = [listing for item in chosen for listing in item]
        task = LinkageTask(rows, rows, truth, peers=True)
        yield _drop_fields(task, random) if place else _hide_clusters(task)
    for choose, size, repeated in (
        (_adjacent_items, offers // 2, 0.1),
        (_adjacent_items, offers // 5, 0.7),
        (_random_items, offers // 5, 0.5),
        (_random_items, 40, 0.5),
    ):
        rows = _at_most_twice(choose(items, size, random), repeated, random)
        yield _drop_fields(LinkageTask(rows, rows, truth, peers=True), random)


def _sorted_items(listings: Sequence[Listing]) -> list[Item]:
    """Group listings into items, sorted by brand and name so that adjacent ones look alike."""
    items = defaultdict(list)
    for listing in sorted(listings, key=lambda listing: listing.id):
        items[listing.cluster].append(listing)
    return sorted(
        items.values(),
        key=lambda item: min(
            f"{each.product.brand or '~'} {each.product.name}".lower() for each in item
        ),
    )


def _adjacent_items(items: list[Item], count: int, random: Random) -> list[Item]:
    """Take about `count` items, in up to eight contiguous ranges."""
    stretches = 1 + min(count // 100, 7)
    length, spacing = count // stretches, len(items) // stretches
    start = random.randrange(max(spacing - length, 0) + 1)
    firsts = (start + at * spacing for at in range(stretches))
    return [item for first in firsts for item in items[first : first + min(length, spacing)]]


def _random_items(items: list[Item], count: int, random: Random) -> list[Item]:
    return random.sample(items, min(count, len(items)))


def _split_for_linking(
    items: list[Item], offers: int, stocked: float, random: Random, copies: int = 1
) -> tuple[list[Listing], list[Listing]]:
    """Split items into a catalogue and offers.

    The catalogue has the `stocked` share of the items, each in up to this many `copies`.
    """
    catalogue, sought, unstocked = [], [], []
    for item in items:
        rows = random.sample(item, len(item))
        if random.random() < stocked:
            taken = min(random.randint(1, copies), max(len(rows) - 1, 1))
            catalogue += rows[:taken]
            sought += rows[taken:]
        else:
            unstocked += rows
    # Items with one listing would otherwise swamp the offers that can be found.
    most = round(max(len(sought), 2) * 1.2 * (1 - stocked) / stocked)
    sought += random.sample(unstocked, min(len(unstocked), most))
    return catalogue, random.sample(sought, min(offers, len(sought)))


def _between_sources(
    items: list[Item], offers: int, random: Random
) -> tuple[list[Listing], list[Listing]]:
    """Take one source as the catalogue and another as the offers, if there are two."""
    rows = [listing for item in items for listing in item]
    largest = [source for source, _ in Counter(row.source for row in rows).most_common(4)]
    if len(largest) < 2:
        return _split_for_linking(items, offers, 0.3, random)
    ours, theirs = random.sample(largest, 2)
    sought = [row for row in rows if row.source == theirs]
    start = random.randrange(max(len(sought) - offers, 0) + 1)
    return [row for row in rows if row.source == ours], sought[start : start + offers]


def _at_most_twice(items: list[Item], repeated: float, random: Random) -> list[Listing]:
    """Make a catalogue that lists the `repeated` share of the items twice, and the rest once."""
    return [
        listing
        for item in items
        for listing in random.sample(item, min(1 + (random.random() < repeated), len(item)))
    ]


def _with_barcodes(
    sides: tuple[list[Listing], list[Listing]], random: Random
) -> tuple[list[Listing], list[Listing]]:
    """Give half of the rows a made-up barcode of their item."""

    def coded(listing: Listing) -> Listing:
        digits = f"40{crc32(str(listing.cluster).encode()):010}"
        product = listing.product._replace(gtins=(digits + ean.calc_check_digit(digits),))
        return listing._replace(product=product) if random.random() < 0.5 else listing

    return list(map(coded, sides[0])), list(map(coded, sides[1]))


def _drop_fields(task: LinkageTask, random: Random) -> LinkageTask:
    """Drop some fields at random, from one side or from both."""
    keeps_clusters, sides = random.random() < 0.5, []
    dropped: dict[str, Any] = {
        name: None for name, rate in _OPTIONAL_FIELDS.items() if random.random() < rate
    }
    no_source = random.random() < 0.3
    for listings in (task.catalogue, task.offers):
        own: dict[str, Any] = dropped | ({"brand": None} if random.random() < 0.1 else {})
        sides.append(
            [
                each._replace(
                    product=each.product._replace(**own),
                    source=None if no_source else each.source,
                    cluster=each.cluster if keeps_clusters and not task.peers else None,
                )
                for each in listings
            ]
        )
    return LinkageTask(sides[0], sides[0] if task.peers else sides[1], task.truth, task.peers)


def _hide_clusters(task: LinkageTask) -> LinkageTask:
    catalogue, offers = ([each._replace(cluster=None) for each in side] for side in task[:2])
    return task._replace(catalogue=catalogue, offers=offers)


class TrainingRows(NamedTuple):
    """A network's inputs, with a target and a weight for each row."""

    inputs: Floats
    targets: Floats
    weights: Floats


class SimulatedRun:
    """A task taken through the steps of a user's run, to give training rows for each network.

    Retrieval and word matching do not depend on the weights, so they are done once.
    """

    def __init__(self, task: LinkageTask, classifier: PairClassifier, model: ContextModel) -> None:
        retriever = index_table(task.catalogue)
        resolver = Resolver(classifier, model).with_retriever(retriever, peers=task.peers)
        find = retrieve_neighbours if task.peers else retrieve_candidates
        self.size = len(task.offers)
        self._truth = task.truth
        self._screener = resolver.screener
        self._batch = self._screener.compare(find(task.offers, retriever, resolver.classifier))
        searches = self._batch.searches
        same = [self._same(offer.id, each.id) for offer, found in searches for each, _ in found]
        self._targets = self._batch.to_padded(same, np.float32)

    def cold_start_rows(self, model: ContextModel, random: np.random.Generator) -> TrainingRows:
        """Make screening rows for a catalogue that has learnt no habits."""
        context = BatchContext(self._batch, CatalogueParameters(), self._screener.peers)
        return self._screening_rows(context, model.compute_features(context), random)

    def adapted_rows(self, model: ContextModel, random: np.random.Generator) -> TrainingRows:
        """Make screening rows after learning habits from this model's pseudo-labels."""
        screener = replace(self._screener, model=model)
        return self._screening_rows(*screener.fit_context(self._batch), random)

    def rerank_rows(self, model: ContextModel) -> TrainingRows | None:
        """Make the scorer's rows for a whole run. None if no candidate is shortlisted."""
        screener = replace(self._screener, model=model)
        shortlists = screener.shortlist(*screener.fit_context(self._batch))
        [shortlists] = with_competition([shortlists], screener.peers)
        return self._scorer_rows(model, shortlists, run_statistics(shortlists, screener.peers))

    def single_search_rows(self, model: ContextModel) -> TrainingRows | None:
        """Make the scorer's rows for some offers searched singly, with no habits learnt."""
        screener, searches = replace(self._screener, model=model), self._batch.searches
        shortlists = screener.shortlists(searches[::_SEARCHED_EVERY], CatalogueParameters())
        return self._scorer_rows(model, shortlists, RunStatistics())

    def _scorer_rows(
        self, model: ContextModel, shortlists: Shortlists, run: RunStatistics
    ) -> TrainingRows | None:
        pairs = zip(shortlists.offer_listings, shortlists.candidates.listing, strict=True)
        same = [self._same(offer.id, each.id) for offer, each in pairs]
        if not same:
            return None
        inputs = RerankInputs.of(shortlists, self._screener.classifier.matcher.thresholds, run)
        return TrainingRows(model.inputs(inputs), np.array(same, np.float32), np.ones(len(same)))

    def _screening_rows(
        self, context: BatchContext, evidence: Floats, random: np.random.Generator
    ) -> TrainingRows:
        nearest = context.trigram_similarity.max(axis=1, keepdims=True)
        is_easy = (self._targets == 0) & (context.trigram_similarity < nearest - 0.15)
        kept = self._batch.present & ~(is_easy & (random.random(is_easy.shape) > _EASY_SHARE))
        weights = np.where(is_easy, 1 / _EASY_SHARE, 1)
        return TrainingRows(evidence[:, kept].T, self._targets[kept], weights[kept])

    def _same(self, one: str, other: str) -> bool:
        return self._truth[one] == self._truth[other]
