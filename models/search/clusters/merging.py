"""Average linkage over a sparse graph, best merges first."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from models.listing import Listing
from models.matching.verdict import Reason
from models.search.batches import Report, report_nothing
from models.search.clusters.groups import Group
from models.search.clusters.linkage import Linkage

# Pairs that are certain are joined before any score is looked at.
_PRECEDENCE: dict[Reason, int] = {"feedback": 2, "gtin": 1}


class Edge(NamedTuple):
    """A pair of listings, by id, whose groups are worth comparing."""

    one: str
    other: str
    score: float
    reason: Reason

    @property
    def priority(self) -> float:
        return self.score + _PRECEDENCE.get(self.reason, 0)


def find_edges(neighbours: Sequence[tuple[Listing, Listing]], linkage: Linkage) -> Iterator[Edge]:
    verdicts = linkage.verdicts((one.product, other.product) for one, other in neighbours)
    for (one, other), verdict in zip(neighbours, verdicts, strict=True):
        if verdict.score >= linkage.threshold and (verdict.match or verdict.reason == "score"):
            yield Edge(one.id, other.id, verdict.score, verdict.reason)


class Merger:
    """Only groups that an edge joins are ever compared, and only when that edge comes up.

    An edge is first queued by its own score. Between larger groups it goes back into the queue
    with their affinity, and they merge if neither has changed when it comes up again.
    """

    def __init__(self, groups: Iterable[Group], linkage: Linkage) -> None:
        self._linkage = linkage
        self._group_of = {listing.id: group for group in groups for listing in group.listings}
        self._queue: list[tuple[float, int, Edge, frozenset[Group] | None]] = []
        self._order = count()
        self._rated: set[frozenset[Group]] = set()

    def merge(
        self, edges: Iterable[Edge], report: Report = report_nothing
    ) -> list[Sequence[Listing]]:
        for edge in edges:
            self._push(edge.priority, edge, None)
        for done in count():
            if not self._queue:
                break
            report("merging", done, done + len(self._queue))
            self._consider(*heapq.heappop(self._queue)[2:])
        return [group.listings for group in dict.fromkeys(self._group_of.values())]

    def _consider(self, edge: Edge, rated: frozenset[Group] | None) -> None:
        one, other = self._group_of[edge.one], self._group_of[edge.other]
        both = frozenset([one, other])
        if one is other:
            return
        if both == rated or edge.reason in _PRECEDENCE:
            if self._linkage.allows(one, other, edge.reason):
                self._join(one + other)
        elif both not in self._rated:
            self._rated.add(both)
            if (affinity := self._linkage.affinity(one, other)) >= self._linkage.threshold:
                self._push(affinity, edge, both)

    def _push(self, priority: float, edge: Edge, rated: frozenset[Group] | None) -> None:
        heapq.heappush(self._queue, (-priority, next(self._order), edge, rated))

    def _join(self, group: Group) -> None:
        self._group_of.update((listing.id, group) for listing in group.listings)
