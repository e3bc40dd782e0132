"""The candidates of a whole run's offers, held compactly, and an order to screen them in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.columns import Objects, group_of_rows, group_starts, objects, rows_of_groups
from models.context.comparison import RetrievalResult
from models.version import Floats, Integers

# An offer is put beside only so many of its candidates, the likest.
_CLOSEST = 4


class Neighbours(NamedTuple):
    """A row for each offer with the `counts` of its candidates, and a row for each of those."""

    offer: Objects
    counts: Integers
    listing: Objects
    relevance: Floats

    @classmethod
    def of(cls, searches: Sequence[RetrievalResult]) -> "Neighbours":
        found = [each for search in searches for each in search.found]
        return cls(
            objects([search.offer for search in searches]),
            np.array([len(search.found) for search in searches], int),
            objects([listing for listing, _ in found]),
            np.array([relevance for _, relevance in found], np.float32),
        )

    def searches(self, offers: Integers) -> list[RetrievalResult]:
        """Give the searches of the offers in these rows."""
        counts = self.counts[offers]
        rows = rows_of_groups(group_starts(self.counts)[offers], counts)
        found = list(zip(self.listing[rows].tolist(), self.relevance[rows].tolist(), strict=True))
        ends = np.cumsum(counts).tolist()
        spans = map(slice, [0, *ends], ends)
        return list(map(RetrievalResult, self.offer[offers], map(found.__getitem__, spans)))

    def parts(self, size: int) -> list[Integers]:
        """Split the offers' rows into parts of about this size, each of offers that are alike.

        Those have the same candidates, which a part then reads only once, and among peers they
        find each other.
        """
        parts = -(-len(self.offer) // size)
        return np.array_split(
            self._by_likeness() if parts > 1 else np.arange(len(self.offer)), parts or 1
        )

    def _by_likeness(self) -> Integers:
        """Order the offers by a walk along a spanning tree of their closest candidates."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import depth_first_order, minimum_spanning_tree

        offers, counts = len(self.offer), np.minimum(self.counts, _CLOSEST)
        rows = rows_of_groups(group_starts(self.counts), counts)
        nodes = {each.id: node for node, each in enumerate(self.offer)}
        found = [nodes.setdefault(each.id, len(nodes)) for each in self.listing[rows]]
        # One more node joins all the offers, at a higher cost than any candidate does.
        root, everyone = len(nodes), np.arange(offers)
        costs = np.append(1 / (2 + self.relevance[rows]), np.ones(offers))
        ends = np.append(group_of_rows(counts), everyone), np.append(found, np.full(offers, root))
        tree = minimum_spanning_tree(coo_array((costs, ends), (root + 1, root + 1)))
        walk: Integers = depth_first_order(tree, root, directed=False, return_predecessors=False)
        return walk[walk < offers]
