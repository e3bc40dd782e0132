"""De-duplicate listings into clusters, and name and tabulate them.

Each listing is scored against its nearest neighbours. Groups are then merged along the accepted
pairs, strongest first, as long as the two groups agree as a whole.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, starmap
from itertools import product as cross
from typing import NamedTuple

import numpy as np

from models.batches import ProgressCallback, ignore_progress, track_progress
from models.columns import objects
from models.context.candidates import Shortlists
from models.errors import InvalidInputError
from models.matching.verdict import Decision, Reason
from models.names.parser import parse_product
from models.parallel import IN_THREADS, Workers
from models.product import Listing
from models.resolution.pairs import PairClassifier
from models.resolution.policy import Hit
from models.resolution.resolver import Judgements, Resolver
from models.resolution.runs import ResolutionRun, hide_barcodes, resolve_offers

# An accepted pair joins two groups only if the mean score between them is at least this.
MIN_AFFINITY = 0.6
# Only nearest neighbours are scored, so in large groups most pairs have no edge. Each member of
# the smaller group is expected to have this many edges to the other.
_EXPECTED_EDGES = 3
# In a larger group, unscored pairs that share a barcode are not compared: there are too many.
_LARGE_GROUP = 50
# Pairs that are certain are joined before any score is looked at.
_PRECEDENCE: dict[Reason, int] = {"feedback": 2, "gtin": 1}

COLUMNS = ("id", "name", "cluster")
UNCERTAIN_PAIR_COLUMNS = ("left_id", "left", "right_id", "right", "score")


class Edge(NamedTuple):
    """A scored pair of listings, by id. `one` is the lower."""

    one: str
    other: str
    score: float
    decision: Decision
    reason: Reason

    @property
    def priority(self) -> float:
        """The order of merging: labels first, then barcodes, then by score."""
        return self.score + _PRECEDENCE.get(self.reason, 0)

    @property
    def is_plausible(self) -> bool:
        """Whether the pair is accepted or in doubt."""
        return self.decision != "no_match"


def edges_of(offer: Listing, hits: Iterable[Hit]) -> Iterator[Edge]:
    for listing, verdict, _ in hits:
        one, other = sorted([offer.id, listing.id])
        yield Edge(one, other, verdict.score, verdict.decision, verdict.reason)


def symmetrise_edge(edge: Edge, reverse: Edge, resolver: Resolver) -> Edge:
    """Combine a pair's edges from both directions: a rule wins, and two scores are averaged."""
    if edge.reason != "score" or reverse.reason != "score":
        return min(edge, reverse, key=lambda each: (each.reason == "score", each))
    score = round((edge.score + reverse.score) / 2, 4)
    decision = resolver.policy.decision_for(score)
    if decision == "match" and "match" not in (edge.decision, reverse.decision):
        decision = "review"
    return Edge(edge.one, edge.other, score, decision, "score")


def symmetrise_edges(directed: Iterable[Edge], resolver: Resolver) -> list[Edge]:
    """Keep one edge for each pair of listings, of the one or two that their searches gave."""
    both: list[Edge] = []
    one_way: dict[tuple[str, str], Edge] = {}
    for edge in directed:
        if reverse := one_way.pop(pair := edge[:2], None):
            both.append(symmetrise_edge(reverse, edge, resolver))
        else:
            one_way[pair] = edge
    return [*both, *one_way.values()]


def find_edges(run: ResolutionRun, *, blind: bool = False) -> list[Edge]:
    """Score a run of peers, into one edge for each pair of listings."""
    directed = chain.from_iterable(starmap(_judged_edges, run.judged(blind=blind)))
    return symmetrise_edges(directed, run.resolver)


def _judged_edges(shortlists: Shortlists, judged: Judgements) -> Iterator[Edge]:
    ours = objects([each.id for each in shortlists.offers.listing])[shortlists.offer_rows]
    theirs, verdicts = objects([each.id for each in shortlists.candidates.listing]), judged.verdicts
    ends = np.minimum(ours, theirs), np.maximum(ours, theirs)
    columns = *ends, verdicts.score, verdicts.decision, verdicts.reason
    return map(Edge._make, zip(*(each.tolist() for each in columns), strict=True))


class PartialCluster:
    """A cluster in the making. Of its listings, the `scored` ones have edges of their own.

    A `settled` group is a stored cluster that has gained nothing, and two of those stay apart.
    `expected` is how many of its pairs are right, by the scores that joined them.
    """

    def __init__(self, listings: Sequence[Listing], *, settled: bool = False) -> None:
        self.listings = list(listings)
        self.settled = settled
        self.scored = list(listings if settled else listings[:1])
        self.expected = len(listings) * (len(listings) - 1) / 2

    def absorb(self, other: "PartialCluster", chance: float) -> None:
        self.expected += other.expected + chance * len(self.listings) * len(other.listings)
        self.listings += other.listings
        self.scored += other.scored
        self.settled &= other.settled

    def sources(self) -> set[str]:
        return {listing.source for listing in self.listings if listing.source is not None}


class ClusterMerger:
    """Greedy agglomerative clustering, which changes the given groups in place.

    Only groups that an accepted pair joins are ever compared. `searched` are the listings whose
    neighbours were sought, if not all were.
    """

    def __init__(
        self,
        groups: Iterable[PartialCluster],
        resolver: Resolver,
        one_per_source: bool,
        searched: Container[str] | None = None,
    ) -> None:
        self._resolver = resolver
        self._one_per_source = one_per_source
        self._group_of = {listing.id: group for group in groups for listing in group.listings}
        self._searched = self._group_of if searched is None else searched
        self._edges: dict[str, dict[str, Edge]] = {id: {} for id in self._group_of}
        labels, groups = resolver.classifier.labels, dict.fromkeys(self._group_of.values())
        # The listings that people have spoken of, each with the ids that they have joined it to.
        self._partners = {
            each.id: set(labels.partner_ids(each.product, each.id)) if each.stored else set()
            for group in groups
            for each in group.scored
            if labels.mentions(each.product, each.stored_id)
        }

    def merge(
        self,
        edges: Iterable[Edge],
        report: ProgressCallback = ignore_progress,
        keeps: Callable[[Edge], bool] = lambda _: False,
        needs: Callable[[PartialCluster, PartialCluster], float] = lambda *_: MIN_AFFINITY,
    ) -> list[PartialCluster]:
        """Merge what people have joined, and then along the accepted edges, strongest first.

        `needs` gives the affinity that two groups must have. First of all come the edges that it
        `keeps`, which need none. An edge to a listing that is in no group is ignored.
        """
        known = [each for each in edges if each.one in self._edges and each.other in self._edges]
        for edge in known:
            self._edges[edge.one][edge.other] = self._edges[edge.other][edge.one] = edge
        for edge in _strongest_first(filter(keeps, known)):
            self._try_merge(edge)
        for id, partners in sorted(self._partners.items()):
            for partner in sorted(partners & self._group_of.keys()):
                self._try_merge(Edge(id, partner, 1.0, "match", "feedback"), by_id=True)
        accepted = _strongest_first(edge for edge in known if edge.decision == "match")
        for edge in track_progress(accepted, "merging", report):
            self._try_merge(edge, needs(self._group_of[edge.one], self._group_of[edge.other]))
        return list(dict.fromkeys(self._group_of.values()))

    def _try_merge(self, edge: Edge, min_affinity: float = 0, *, by_id: bool = False) -> None:
        """Join an edge's two groups if all agrees. People who joined them `by_id` overrule most."""
        ends = sorted(edge[:2], key=lambda id: len(self._group_of[id].listings))
        small, large = (self._group_of[id] for id in ends)
        if small is large or (small.settled and large.settled):
            return
        ours, theirs = map(self._speakers, ends)
        chance = 1.0 if edge.reason in _PRECEDENCE else self._affinity(ours, theirs)
        if chance < min_affinity or self._are_labelled_apart(small, large):
            return
        if self._one_per_source and not (by_id or small.sources().isdisjoint(large.sources())):
            return
        is_large = len(ours) + len(theirs) > _LARGE_GROUP
        if edge.reason == "feedback" or not any(
            self._are_apart(*pair, is_large) for pair in cross(ours, theirs)
        ):
            large.absorb(small, chance)
            self._group_of.update((listing.id, large) for listing in small.listings)

    def _speakers(self, id: str) -> list[Listing]:
        """List the members that speak for a listing's group: as a rule, all that were scored.

        People may have joined unlike names, and no newcomer could agree with them all. There only
        the listing and those that resemble it count.
        """
        group, own = self._group_of[id], self._edges[id]
        partners = (p for each in group.scored for p in self._partners.get(each.id, ()))
        if not (self._partners and any(self._group_of.get(p) is group for p in partners)):
            return group.scored
        alike = {to for to, edge in own.items() if edge.is_plausible and edge.reason != "feedback"}
        return [each for each in group.scored if each.id == id or each.id in alike]

    def _affinity(self, ours: Sequence[Listing], theirs: Sequence[Listing]) -> float:
        """Average the scores between two groups. An expected edge that is missing counts 0."""
        ids = {listing.id for listing in theirs}
        scores = [e.score for each in ours for id, e in self._edges[each.id].items() if id in ids]
        few, many = sorted(sum(e.id in self._searched for e in own) or 1 for own in (ours, theirs))
        return sum(scores) / max(len(scores), few * min(many, _EXPECTED_EDGES))

    def _are_labelled_apart(self, *groups: PartialCluster) -> bool:
        labelled = ([each for each in own.scored if each.id in self._partners] for own in groups)
        return any(self._resolver.classifier.label_of(*pair) is False for pair in cross(*labelled))

    def _are_apart(self, one: Listing, other: Listing, is_large: bool) -> bool:
        if edge := self._edges[one.id].get(other.id):
            return edge.reason != "score" and edge.decision != "match"
        classifier = self._resolver.classifier
        if is_large and classifier.known_match(one, other):
            return False
        return classifier.cannot_link(one, other, self._resolver.profile.calibration.tolerated)


def _strongest_first(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (-edge.priority, edge.one, edge.other))


@dataclass(frozen=True)
class Clustering:
    """The result of de-duplication.

    `exact_duplicates` are the groups that it started from, and `edges` join the first of each.
    """

    groups: list[PartialCluster]
    edges: list[Edge]
    exact_duplicates: list[list[Listing]]
    run: ResolutionRun
    one_per_source: bool

    @cached_property
    def clusters(self) -> list[list[Listing]]:
        return [group.listings for group in self.groups]

    @cached_property
    def uncertain_pairs(self) -> list[tuple[Listing, Listing, Edge]]:
        """List, for each two clusters that a pair nearly joined, the likeliest such pair."""
        listings = {each.id: (each, at) for at, own in enumerate(self.clusters) for each in own}
        plausible = (edge for edge in self.edges if edge.is_plausible)
        across = (edge for edge in plausible if listings[edge.one][1] != listings[edge.other][1])
        uncertain: dict[frozenset[int], tuple[Listing, Listing, Edge]] = {}
        for edge in sorted(across, key=lambda edge: (-edge.score, edge)):
            (one, here), (other, there) = listings[edge.one], listings[edge.other]
            uncertain.setdefault(frozenset([here, there]), (one, other, edge))
        return list(uncertain.values())

    def blind(self) -> "Clustering":
        """Cluster again with the barcodes hidden, so that they can serve as the truth."""
        duplicates = [list(map(hide_barcodes, own)) for own in self.exact_duplicates]
        edges = find_edges(self.run, blind=True)
        groups = ClusterMerger(
            map(PartialCluster, duplicates), self.run.resolver, self.one_per_source
        ).merge(edges)
        return replace(self, groups=groups, edges=edges, exact_duplicates=duplicates)


def cluster_listings(
    listings: Iterable[Listing],
    resolver: Resolver,
    *,
    one_per_source: bool = False,
    report: ProgressCallback = ignore_progress,
    workers: Workers = IN_THREADS,
) -> Clustering:
    """De-duplicate listings. The result does not depend on their order.

    With `one_per_source`, no cluster holds two listings of one source.
    """
    from models.retrieval.table import index_table  # It loads SciPy, which a server seldom needs.

    duplicates = group_exact_duplicates(listings, resolver.classifier, one_per_source)
    # Exact duplicates are indexed once, or they would be each other's only neighbours.
    distinct = [own[0] for own in duplicates]
    retriever, workers = index_table(distinct, workers, report), workers.sharing(distinct)
    resolver = resolver.with_retriever(retriever, peers=True)
    run = resolve_offers(distinct, retriever, resolver, report=report, workers=workers)
    edges = find_edges(run)
    groups = ClusterMerger(map(PartialCluster, duplicates), run.resolver, one_per_source).merge(
        edges, report
    )
    return Clustering(groups, edges, duplicates, run, one_per_source)


def group_exact_duplicates(
    listings: Iterable[Listing], classifier: PairClassifier, one_per_source: bool
) -> list[list[Listing]]:
    """Group the listings of the very same product in order of id, unless they must stay apart."""
    groups: dict[tuple[Hashable, int], list[Listing]] = defaultdict(list)
    seen: Counter[tuple[Hashable, str | None]] = Counter()
    for listing in sorted(listings, key=lambda listing: listing.id):
        key, source = exact_duplicate_key(listing), listing.source if one_per_source else None
        stays_alone = classifier.label_of(listing, listing) is False or classifier.labels.binds(
            listing.stored_id or ""
        )
        groups[key, -1 - len(groups) if stays_alone else seen[key, source]].append(listing)
        seen[key, source] += source is not None
    return list(groups.values())


def exact_duplicate_key(listing: Listing) -> Hashable:
    """Key a listing by its product and description, as only that may tell two editions apart."""
    return listing.product.identity(), listing.product.description


def representative_name(listings: Sequence[Listing]) -> str:
    """Choose the name with most of the words that the others share, and fewest of its own."""
    if len(listings) == 1:
        return listings[0].product.name
    named = [
        (listing.product.name, parse_product(listing.product).meanings) for listing in listings
    ]
    uses = Counter(meaning for _, meanings in named for meaning in meanings)
    spellings = Counter(name for name, _ in named)
    agreement = {name: sum(2 * uses[m] - len(named) for m in meanings) for name, meanings in named}
    return min(agreement, key=lambda name: (-agreement[name], -spellings[name], len(name), name))


def stable_cluster_id(listings: Sequence[Listing]) -> str:
    """Name a cluster by its lowest id, for runs that keep no state.

    That id outlasts sorting, and rows that are added later.
    """
    return min((listing.id for listing in listings), key=lambda id: (len(id), id))


def cluster_columns(names: bool) -> tuple[str, ...]:
    return (*COLUMNS, "cluster_name") if names else COLUMNS


def cluster_rows(cluster: Sequence[Listing], names: bool) -> Iterator[list[str]]:
    """Make a row for each listing. With `names`, it ends with the cluster's name."""
    labels = [stable_cluster_id(cluster), *([representative_name(cluster)] if names else [])]
    return ([listing.id, listing.product.name, *labels] for listing in cluster)


def uncertain_pair_row(one: Listing, other: Listing, edge: Edge) -> list[str]:
    """Make a pair's row. With a column `label` added, these rows are a file to train on."""
    return [one.id, one.product.name, other.id, other.product.name, f"{edge.score:.4f}"]


def missing_sources_error() -> InvalidInputError:
    return InvalidInputError(
        "--one-per-source needs each offer's source. Name it with --column source=HEADING."
    )
