"""Change a catalogue's clusters as little as the evidence demands: for new listings, or in a rerun.

Intake is a full run in miniature. It seeks the newcomers' neighbours, and then the neighbours' own,
so that a pair is scored from both sides and against its competition, as it would be in a full run.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from models.batches import ProgressCallback, ignore_progress
from models.context.candidates import Shortlists
from models.context.comparison import RetrievalResult
from models.context.competition import with_competition
from models.context.habits import CatalogueParameters
from models.context.learning import FEWEST_PAIRS_FOR_VECTORS
from models.context.profile import CatalogueProfile
from models.product import Listing
from models.resolution.clusters import (
    MIN_AFFINITY,
    Clustering,
    ClusterMerger,
    Edge,
    PartialCluster,
    edges_of,
    symmetrise_edges,
)
from models.resolution.pairs import LabelLookup
from models.resolution.policy import Hit, contested_matches
from models.resolution.resolver import Resolver
from models.resolution.screening import retrieve_neighbours
from models.retrieval.index import Retriever

# A newcomer's candidate is searched for in turn, if its screening's log-odds are above this.
NEIGHBOUR_LOG_ODDS = -2.0
MAX_CANDIDATES = 5
# The affinity that it takes to join groups which are presumed to be different items.
CLEAR_AFFINITY = 0.9
# A rerun revises its own result until that holds. It seldom takes over two rounds.
MAX_REVISIONS = 10

Outcome = Literal["attached", "created", "held"]
Ranked = Sequence[tuple[Listing, Sequence[Hit]]]


class ScoredId(NamedTuple):
    id: str
    score: float


class Placement(NamedTuple):
    """What became of a newcomer, and the best listing of each cluster that came into question.

    The first is the one that it was attached to. If it is held, they are the ones in doubt.
    """

    outcome: Outcome
    candidates: list[ScoredId]


class Neighbourhood(NamedTuple):
    """The scored pairs around some newcomers. `searched` had their neighbours sought."""

    edges: list[Edge]
    searched: set[str]
    resolver: Resolver

    def near(self, newcomers: Sequence[Listing]) -> set[str]:
        """Find the other listings whose clusters the newcomers may join, or be in doubt about."""
        ids, labels = {each.id for each in newcomers}, self.resolver.classifier.labels
        near = {id for each in newcomers for id in labels.partner_ids(each.product, each.id)}
        for edge in self.edges:
            if edge.decision == "match" or (edge.is_plausible and not ids.isdisjoint(edge[:2])):
                near.update(edge[:2])
        return near - ids


class NewcomerScorer:
    """Scores newcomers. Asked again, it screens only those whose candidates have changed.

    `resolver` has the catalogue's profile for peers, and `search_profile` is the one for searches.
    """

    def __init__(self, resolver: Resolver, search_profile: CatalogueProfile) -> None:
        self._resolver = resolver
        self._search_profile = search_profile
        self._screened: dict[str, tuple[object, Shortlists]] = {}

    def with_labels(self, labels: LabelLookup) -> "NewcomerScorer":
        classifier = replace(self._resolver.classifier, labels=labels)
        return NewcomerScorer(replace(self._resolver, classifier=classifier), self._search_profile)

    def score(self, newcomers: Sequence[Listing], retriever: Retriever) -> Neighbourhood:
        """Score the pairs around the newcomers, which the retriever must hold too."""
        resolver = self._resolver.with_retriever(retriever, peers=True)
        searches = retrieve_neighbours(newcomers, retriever, resolver.classifier)
        # The newcomers may bring a range of variants that the catalogue has not learnt from.
        habits = resolver.profile.habits.with_contrasts(resolver.screener.learn_contrasts(searches))
        own = self._shortlists(searches, resolver, habits)
        further = retrieve_neighbours(_likely_neighbours(own), retriever, resolver.classifier)
        both = Shortlists.joined([own, self._shortlists(further, resolver, habits)])
        [shortlists] = with_competition([both], peers=True)
        offers = shortlists.offers.listing.tolist()
        ranked = list(zip(offers, resolver.rank(shortlists), strict=True))
        doubts = _contested_pairs(ranked, resolver)
        edges = symmetrise_edges((edge for each in ranked for edge in edges_of(*each)), resolver)
        if resolver.profile.habits.pairs < FEWEST_PAIRS_FOR_VECTORS:
            doubts |= self._doubted_by_search(searches, edges, retriever)
        return Neighbourhood(_in_doubt(edges, doubts), {each.id for each in offers}, resolver)

    def _shortlists(
        self, searches: list[RetrievalResult], resolver: Resolver, habits: CatalogueParameters
    ) -> Shortlists:
        keys = {search.offer.id: _compared(search) for search in searches}
        new = [s for s in searches if self._screened.get(s.offer.id, [None])[0] != keys[s.offer.id]]
        screened = resolver.screener.shortlists(new, habits)
        for (offer, _), own in zip(new, screened.by_offer(), strict=True):
            self._screened[offer.id] = keys[offer.id], own
        return Shortlists.joined(self._screened[id][1] for id in keys)

    def _doubted_by_search(
        self, searches: Sequence[RetrievalResult], edges: Iterable[Edge], retriever: Retriever
    ) -> set[tuple[str, str]]:
        """Find the accepted pairs of the newcomers for which a search would accept nothing.

        Until a catalogue has learnt from its duplicates, intake knows no more than a search does.
        """
        accepted = [
            edge[:2] for edge in edges if edge.decision == "match" and edge.reason == "score"
        ]
        ids = {id for pair in accepted for id in pair}
        asked = {
            offer.id: RetrievalResult(Listing("", offer.product), found)
            for offer, found in searches
            if offer.id in ids
        }
        resolver = replace(self._resolver, profile=self._search_profile).with_retriever(retriever)
        answers = resolver.answers(list(asked.values()))
        unsure = {
            id for id, answer in zip(asked, answers, strict=True) if answer.decision != "match"
        }
        return {pair for pair in accepted if not unsure.isdisjoint(pair)}


def _compared(search: RetrievalResult) -> object:
    listings = [search.offer, *(each for each, _ in search.found)]
    return [(each.id, each.product, each.source) for each in listings]


def _likely_neighbours(shortlists: Shortlists) -> list[Listing]:
    """Choose each newcomer's best candidate of each likely cluster. More would add only time."""
    offers, candidates, pairs, _ = shortlists
    rows = (pairs.ruled_in | (candidates.screened > NEIGHBOUR_LOG_ODDS)).nonzero()[0]
    rows = rows[np.argsort(-candidates.screened[rows], kind="stable")]
    best: dict[object, Listing] = {}
    for offer, each in zip(shortlists.offer_rows[rows], candidates.listing[rows], strict=True):
        best.setdefault((offer, each.cluster or (each.id,)), each)
    likely = {listing.id: listing for listing in best.values()}
    return [likely[id] for id in sorted(likely.keys() - {each.id for each in offers.listing})]


def _contested_pairs(ranked: Ranked, resolver: Resolver) -> set[tuple[str, str]]:
    """Find the accepted pairs that tie with another item, as black and white do for `iPhone 5`."""
    listings = {hit.listing.id: hit.listing for _, hits in ranked for hit in hits}

    @cache
    def are_different(one: str, other: str) -> bool:
        pair = listings[one], listings[other]
        if pair[0].cluster and pair[0].cluster == pair[1].cluster:
            return False
        return resolver.classifier.cannot_link(*pair, resolver.profile.calibration.tolerated)

    return {
        _ordered(offer.id, hit.listing.id)
        for offer, hits in ranked
        for hit in contested_matches(hits, lambda a, b: are_different(*_ordered(a.id, b.id)))
    }


def _ordered(one: str, other: str) -> tuple[str, str]:
    return (one, other) if one < other else (other, one)


def _in_doubt(edges: Iterable[Edge], pairs: Collection[tuple[str, str]]) -> list[Edge]:
    """Send those of these pairs to review that a score accepted."""
    return [
        edge._replace(decision="review")
        if edge[:2] in pairs and edge.decision == "match" and edge.reason == "score"
        else edge
        for edge in edges
    ]


def place_newcomers(
    newcomers: Sequence[Listing],
    clusters: Iterable[Sequence[Listing]],
    scored: Neighbourhood,
    one_per_source: bool,
) -> tuple[list[list[Listing]], dict[str, Placement]]:
    """Join newcomers to the clusters around them, or to each other. Return all the groups.

    Two clusters merge only through a newcomer. Of newcomers that are one item, the first is created
    or held, and the rest are attached to it.
    """
    start = [PartialCluster(listings, settled=True) for listings in clusters]
    start += [PartialCluster([listing]) for listing in newcomers]
    merger = ClusterMerger(start, scored.resolver, one_per_source, scored.searched)
    groups = [group.listings for group in merger.merge(scored.edges, needs=_needed_in_intake)]
    return groups, _Placer(newcomers, groups, scored.edges).placements()


def _needed_in_intake(one: PartialCluster, other: PartialCluster) -> float:
    """Ask for clear evidence before a cluster gets a second listing of one source.

    A shop seldom lists an item twice. In a full run, its first listing is there to compete.
    """
    return MIN_AFFINITY if one.sources().isdisjoint(other.sources()) else CLEAR_AFFINITY


class _Placer:
    """Says what became of each newcomer, in terms of the listings that were there before it."""

    def __init__(
        self, newcomers: Sequence[Listing], groups: Sequence[list[Listing]], edges: Iterable[Edge]
    ) -> None:
        self._arrival = {listing.id: at for at, listing in enumerate(newcomers)}
        self._group_of = {each.id: group for group in groups for each in group}
        self._founders = {
            each.id: founder
            for group in groups
            for founder in [min((each.id for each in group), key=self._arrival_of)]
            for each in group
        }
        self._links: dict[str, list[tuple[str, Edge]]] = defaultdict(list)
        for edge in sorted(edges, key=lambda edge: (-edge.priority, edge)):
            self._links[edge.one].append((edge.other, edge))
            self._links[edge.other].append((edge.one, edge))

    def placements(self) -> dict[str, Placement]:
        return {id: self._placement(id) for id in self._arrival}

    def _placement(self, id: str) -> Placement:
        earlier = [link for link in self._links[id] if self._precedes(link[0], id)]
        if (founder := self._founders[id]) != id:
            earlier.sort(key=lambda link: self._founders.get(link[0]) != founder)
            return Placement("attached", self._best_of_each(earlier))
        doubts = [
            (other, edge)
            for member in self._group_of[id]
            for other, edge in self._links[member.id]
            if edge.is_plausible and other in self._founders and self._precedes(other, id)
        ]
        doubts.sort(key=lambda link: -link[1].score)
        return Placement("held" if doubts else "created", self._best_of_each(doubts or earlier))

    def _arrival_of(self, id: str) -> int:
        return self._arrival.get(id, -1)

    def _precedes(self, other: str, id: str) -> bool:
        """Whether the other listing's group was there before this one came."""
        return self._arrival_of(self._founders.get(other, other)) < self._arrival[id]

    def _best_of_each(self, links: Iterable[tuple[str, Edge]]) -> list[ScoredId]:
        best: dict[str, ScoredId] = {}
        for id, edge in links:
            best.setdefault(self._founders.get(id, id), ScoredId(id, edge.score))
        return list(best.values())[:MAX_CANDIDATES]


def revise_clusters(
    clustering: Clustering, stored: Mapping[str, int], report: ProgressCallback = ignore_progress
) -> Clustering:
    """Keep of a full run only what speaks clearly against the `stored` cluster of each listing.

    A cluster holds while plausible pairs connect it and no rule parts them, and two stay apart
    unless their affinity is clear. So a score near the threshold moves no product to and fro. The
    result is revised in turn until it holds, so another run on the same data changes nothing.
    """
    resolver = clustering.run.resolver
    edges = _in_doubt(clustering.edges, _contested_pairs(list(clustering.run.ranked()), resolver))

    def keeps(edge: Edge) -> bool:
        is_scored = edge.is_plausible and edge.reason != "feedback"
        return is_scored and edge.one in stored and stored[edge.one] == stored.get(edge.other)

    groups = clustering.groups
    for _ in range(MAX_REVISIONS):
        start = map(PartialCluster, clustering.exact_duplicates)
        merger = ClusterMerger(start, resolver, clustering.one_per_source)
        groups = merger.merge(edges, report, keeps, partial(_needed_in_rerun, stored))
        revised = cluster_numbers(group.listings for group in groups)
        if revised == stored:
            break
        stored = revised
    return replace(clustering, groups=groups, edges=edges)


def _needed_in_rerun(stored: Mapping[str, int], *groups: PartialCluster) -> float:
    """Ask for clear evidence to join groups that are stored as different clusters."""
    ours, theirs = ({stored[e.id] for e in own.listings if e.id in stored} for own in groups)
    return CLEAR_AFFINITY if ours and theirs and ours.isdisjoint(theirs) else MIN_AFFINITY


def cluster_numbers(clusters: Iterable[Sequence[Listing]]) -> dict[str, int]:
    """Map each listing's id to the position of its cluster."""
    return {listing.id: at for at, own in enumerate(clusters) for listing in own}
