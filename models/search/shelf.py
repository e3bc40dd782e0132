"""Listings together with their index: all that searching, linking and clustering look at."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from models.listing import Listing
from models.product import Product
from models.search.index import Change, ProductIndex
from models.search.snapshot import EVERYTHING, Scope, Snapshot

Partners = Callable[[Product], Iterable[Product]]


@dataclass(frozen=True)
class Shelf:
    """`fetch` gives the listings for some ids. It may leave out one that has since been deleted."""

    snapshot: Snapshot
    fetch: Callable[[Collection[str]], Mapping[str, Listing]]

    def candidates(
        self,
        products: Sequence[Product],
        k: int,
        scope: Scope = EVERYTHING,
        partners: Partners = lambda _: (),
    ) -> list[list[Listing]]:
        """For each product, up to `k` listings that resemble it or are its `partners`."""
        return [[each for each, _ in found] for found in self.similar(products, k, scope, partners)]

    def similar(
        self, products: Sequence[Product], k: int, scope: Scope, partners: Partners
    ) -> list[list[tuple[Listing, float]]]:
        """As `candidates`, each with its BM25 score."""
        found = [self.snapshot.nearest(each, k, scope, partners(each)) for each in products]
        listings = self.fetch({id for ids in found for id in ids})
        return [[(listings[id], ids[id]) for id in ids if id in listings] for ids in found]


def shelve(listings: Iterable[Listing]) -> Shelf:
    """Index listings in memory."""
    by_id = {listing.id: listing for listing in listings}
    index = ProductIndex()
    index.apply(Change(id, listing) for id, listing in by_id.items())
    return Shelf(index.snapshot(), lambda _: by_id)
