"""A cluster in the making."""

from collections.abc import Sequence

from models.listing import Listing
from models.product import Product

# Two groups are scored on this many products of each. Conflicts are sought among all of them.
SAMPLE = 8


class Group:
    """Never changed, so that what was found out about it stays true.

    A `settled` group is a stored cluster: newcomers may join it, but two of them stay apart.
    """

    def __init__(self, listings: Sequence[Listing], *, settled: bool = False) -> None:
        self.listings = listings
        self.settled = settled
        self.products = list(dict.fromkeys(listing.product for listing in listings))

    def __add__(self, other: "Group") -> "Group":
        return Group([*self.listings, *other.listings], settled=self.settled or other.settled)

    def sample(self) -> list[Product]:
        return self.products[:: -(-len(self.products) // SAMPLE)]

    def sources(self) -> set[str]:
        return {listing.source for listing in self.listings if listing.source is not None}
