"""Clustering listings from nothing, and adding newcomers to clusters that exist."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from models.listing import Listing
from models.product import Product
from models.search.batches import Report, batched, counted, report_nothing
from models.search.clusters.groups import Group
from models.search.clusters.linkage import Linkage
from models.search.clusters.merging import Edge, Merger, find_edges
from models.search.shelf import Shelf, shelve

NEIGHBOURS = 12
LISTINGS_AT_ONCE = 200
COLUMNS = ("id", "name", "cluster")


def cluster_listings(
    listings: Iterable[Listing], linkage: Linkage, report: Report = report_nothing
) -> list[Sequence[Listing]]:
    """The result does not depend on the listings' order."""
    twins = find_twins(listings, linkage)
    # Twins are indexed once, or many copies of one name would be each other's only neighbours.
    distinct = [group.listings[0] for group in twins]
    shelf = shelve(counted(distinct, "indexing", report))
    edges: list[Edge] = []
    for batch in batched(counted(distinct, "comparing", report), LISTINGS_AT_ONCE):
        edges += neighbour_edges(batch, shelf, linkage)
    return Merger(twins, linkage).merge(edges, report)


def add_newcomers(
    clusters: Iterable[Sequence[Listing]],
    newcomers: Iterable[Listing],
    edges: Iterable[Edge],
    linkage: Linkage,
) -> list[Sequence[Listing]]:
    """Newcomers join the clusters or each other. No two of the clusters merge."""
    groups = [Group(listings, settled=True) for listings in clusters]
    groups += [Group([listing]) for listing in newcomers]
    known = {listing.id for group in groups for listing in group.listings}
    return Merger(groups, linkage).merge(edge for edge in edges if edge.other in known)


def neighbour_edges(listings: Sequence[Listing], shelf: Shelf, linkage: Linkage) -> Iterator[Edge]:
    products = [listing.product for listing in listings]
    found = shelf.candidates(products, NEIGHBOURS + 1, partners=linkage.judge.partners)
    return edges_among(zip(listings, found, strict=True), linkage)


def edges_among(
    searches: Iterable[tuple[Listing, Iterable[Listing]]], linkage: Linkage
) -> Iterator[Edge]:
    pairs = [
        (listing, neighbour)
        for listing, neighbours in searches
        for neighbour in neighbours
        if neighbour.id != listing.id
    ]
    return find_edges(pairs, linkage)


def find_twins(listings: Iterable[Listing], linkage: Linkage) -> list[Group]:
    """Listings of the very same product, except those that must stay apart."""
    groups: dict[tuple[Product, int], list[Listing]] = defaultdict(list)
    seen: Counter[tuple[Product, str | None]] = Counter()
    for listing in sorted(listings, key=lambda listing: listing.id):
        product = listing.product
        source = listing.source if linkage.one_per_source else None
        is_loner = linkage.judge.separates(product, product)  # Feedback can part even twins.
        groups[product, len(groups) if is_loner else seen[product, source]].append(listing)
        seen[product, source] += source is not None
    return list(map(Group, groups.values()))
