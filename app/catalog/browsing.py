"""Read a master catalogue: find products and clusters, describe one, and compare prices."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.extraction import default_extractor
from app.services import Services
from app.storage.catalogs import Catalog, find_catalog, read_catalog
from app.storage.cluster_lists import cluster_metadata_sizes, current_cluster_id, load_clusters
from app.storage.clusters import StoredCluster
from app.storage.index_folder import index_watermark
from app.storage.products import check_answer_size, find_members, find_products, ids_with_code
from models.errors import NotFoundError
from models.product import Listing
from models.resolution.prices import Position, PriceGroup, price_groups, price_positions
from models.resolution.records import GoldenRecord, golden_record
from models.resolution.variants import Difference, candidate_clusters, find_variants
from models.retrieval.lookup import Lookup

MAX_FOUND = 1000


class Found(NamedTuple):
    """The ids of the products that a lookup found. The first `by_code` have the text as a code."""

    catalog: Catalog
    ids: list[str]
    by_code: int


class Variant(NamedTuple):
    cluster: int
    name: str
    differences: list[Difference]


class ClusterDetails(NamedTuple):
    cluster: StoredCluster
    record: GoldenRecord | None
    prices: list[PriceGroup]
    variants: list[Variant]


def look_up(services: Services, name: str, text: str, source: str | None) -> Found:
    """Find products by id, SKU, part number or barcode, and after those by their words."""
    catalog = read_catalog(services.database, name)
    lookup = _lookup(services, catalog, source)
    with services.database.read() as connection:
        by_id = ids_with_code(connection, catalog, text, source, MAX_FOUND)
    by_code = dict.fromkeys([*by_id, *lookup.with_code(text, MAX_FOUND)])
    ids = dict.fromkeys([*by_code, *lookup.with_words(text, MAX_FOUND)])
    return Found(catalog, list(ids)[:MAX_FOUND], len(by_code))


def look_up_clusters(services: Services, name: str, text: str, source: str | None) -> list[int]:
    """Find clusters by their products, or by their own id, the best first.

    The source's own products are searched as well, lest the others take every place.
    """
    catalog, ids, by_code = look_up(services, name, text, None)
    if source is not None and len(ids) == MAX_FOUND:
        ids += look_up(services, name, text, source).ids
    with services.database.read() as connection:
        listings = find_products(connection, catalog, ids, metadata=False)
        found = [int(listings[id].cluster or 0) if id in listings else 0 for id in ids]
        if text.isdecimal():
            with suppress(NotFoundError):
                found.insert(by_code, current_cluster_id(connection, catalog, int(text)))
    return list(dict.fromkeys(filter(None, found)))


def count_sources(services: Services, name: str) -> dict[str | None, int]:
    return _lookup(services, read_catalog(services.database, name), None).source_counts()


def _lookup(services: Services, catalog: Catalog, source: str | None) -> Lookup:
    """Open the index with every write in its files. The first call bounds the wait for a build."""
    snapshot = services.indexes.retriever(catalog).snapshot
    if snapshot.mark != index_watermark(catalog):
        snapshot = services.indexes.retriever(catalog, patient=True).snapshot
    return Lookup(snapshot, source)


def describe_cluster(services: Services, name: str, cluster_id: int) -> ClusterDetails:
    """Describe a cluster, or the one that it was merged into."""
    with services.database.read() as connection:
        catalog = find_catalog(connection, name)
        ids = [current_cluster_id(connection, catalog, cluster_id)]
        check_answer_size(*cluster_metadata_sizes(connection, catalog, ids))
        [cluster] = load_clusters(connection, catalog, ids)
    listings = cluster.listings
    extractor = default_extractor(services)
    record = golden_record(listings, catalog.source_ranking, extractor) if listings else None
    variants = _variants(services, catalog, listings)
    return ClusterDetails(cluster, record, price_groups(listings), variants)


def _variants(services: Services, catalog: Catalog, listings: Sequence[Listing]) -> list[Variant]:
    ids = candidate_clusters(listings, services.indexes.retriever(catalog))
    with services.database.read() as connection:
        candidates = find_members(connection, catalog, ids, metadata=False)
    present = {id: others for id, others in candidates.items() if others}
    return [
        Variant(id, golden_record(present[id], catalog.source_ranking).name.value, differences)
        for id, differences in find_variants(listings, present).items()
    ]


def compare_prices(
    connection: Connection, catalog: Catalog, ids: Sequence[str]
) -> list[tuple[Listing, Position | None]]:
    """Give each of these products with its position among its cluster's current prices."""
    listings = find_products(connection, catalog, ids, metadata=False)
    priced = {
        int(each.cluster) for each in listings.values() if each.cluster and each.product.price
    }
    positions: dict[str, Position] = {}
    for members in find_members(connection, catalog, priced, metadata=False).values():
        positions |= price_positions(members)
    return [(listings[id], positions.get(id)) for id in ids if id in listings]
