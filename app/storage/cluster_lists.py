"""Read a catalogue's clusters: one by its id, or those that a filter keeps."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from tempfile import TemporaryFile
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Connection, Select, case, func, select, true, tuple_

from app.storage.catalogs import Catalog
from app.storage.clusters import StoredCluster
from app.storage.price_lists import source_key
from app.storage.products import IDS_AT_ONCE, count_fitting_page, find_members, metadata_sizes
from app.storage.tables import HAS_PRODUCTS, HAS_REVISION, clusters, in_catalog, members
from models.errors import NotFoundError
from models.store.database import Database

# A filter that keeps up to this many clusters is answered from its own index. One that keeps more
# is tested on each cluster in the list's order, which then fills a page soon.
FEW_CLUSTERS = 2000

TABLE_COLUMNS = (
    *("cluster", "cluster_name", "cluster_size"),
    *("source", "id", "name", "price", "currency"),
    *("brand", "mpn", "gtin"),
)

ClusterOrder = Literal["id", "newest", "size", "changed", "name"]
# The values that a list is sorted by. The last is the cluster's id.
SortKey = tuple[Any, ...]


class ClusterFilter(NamedTuple):
    """Which clusters to list. `changed_since` is a cluster revision, or a time."""

    min_size: int
    changed_since: int | datetime | None = None
    source: str | None = None
    ids: Sequence[int] | None = None


class ClusterCounts(NamedTuple):
    """A catalogue's clusters, the products in them, and the clusters that have several."""

    clusters: int
    products: int
    with_duplicates: int


def count_clusters(connection: Connection, catalog: Catalog) -> ClusterCounts:
    size = clusters.c.size
    query = select(func.count(), func.coalesce(func.sum(size), 0), func.count(case((size > 1, 1))))
    counts = connection.execute(query.where(in_catalog(clusters, catalog.id), HAS_PRODUCTS)).one()
    return ClusterCounts(*map(int, counts))


def current_cluster_id(connection: Connection, catalog: Catalog, cluster_id: int) -> int:
    """Follow an id through any merges, to the cluster that has its products now."""
    query = select(*clusters.c["size", "merged_into"]).where(in_catalog(clusters, catalog.id))
    current, seen = cluster_id, set()
    while 0 < current <= catalog.last_cluster and current not in seen:
        seen.add(current)
        row = connection.execute(query.where(clusters.c.id == current)).first()
        if row and row.size:
            return current
        if row and not row.merged_into:
            raise NotFoundError(
                f"Cluster {cluster_id} of the catalogue {catalog.name!r} has ended: its products "
                "were deleted or changed.",
                code="unknown_cluster",
            )
        current = row.merged_into if row else 0
    raise NotFoundError(
        f"The catalogue {catalog.name!r} has no cluster with the id {cluster_id}.",
        code="unknown_cluster",
    )


def load_clusters(
    connection: Connection, catalog: Catalog, ids: Sequence[int], *, metadata: bool = True
) -> list[StoredCluster]:
    """Read these clusters with their products, in the order given."""
    query = select(*clusters.c["id", "name", "merged_into"]).where(in_catalog(clusters, catalog.id))
    listings = find_members(connection, catalog, ids, metadata=metadata)
    found = {
        id: StoredCluster(id, name, listings[id], merged_into)
        for id, name, merged_into in connection.execute(query.where(clusters.c.id.in_(ids)))
    }
    return [found[id] for id in ids]


def cluster_metadata_sizes(
    connection: Connection, catalog: Catalog, ids: Sequence[int]
) -> list[int]:
    """Measure each cluster's metadata in characters, without loading it."""
    sizes = dict.fromkeys(ids, 0)
    query = select(*members.c["product_id", "cluster_id"]).where(members.c.cluster_id.in_(ids))
    rows = connection.execute(query.where(in_catalog(members, catalog.id)))
    cluster_of = {row.product_id: row.cluster_id for row in rows}
    for id, size in metadata_sizes(connection, catalog, cluster_of).items():
        sizes[cluster_of[id]] += size
    return list(sizes.values())


def cluster_page_length(
    connection: Connection, catalog: Catalog, ids: Sequence[int], limit: int
) -> int:
    """Count how many of these clusters fit a page, up to `limit`."""
    return count_fitting_page(cluster_metadata_sizes(connection, catalog, ids[:limit]), limit)


def keep_wanted(connection: Connection, catalog: Catalog, wanted: ClusterFilter) -> list[int]:
    """List those of the filter's `ids` that meet the rest of it, in their order."""
    query = select(clusters.c.id).where(*_conditions(connection, catalog, wanted))
    kept = set(connection.scalars(query))
    return [id for id in wanted.ids or () if id in kept]


def cluster_keys(
    connection: Connection,
    catalog: Catalog,
    wanted: ClusterFilter,
    order: ClusterOrder,
    limit: int,
    after: SortKey | None,
) -> list[SortKey]:
    """List the sort keys of the clusters that follow the key `after`."""
    columns, is_rising = _sort_columns(connection, order), order in ("id", "name")
    query = select(*columns).where(*_conditions(connection, catalog, wanted)).limit(limit)
    if order == "changed":
        query = query.where(HAS_REVISION)
    if order == "size" and wanted.min_size:
        query = query.where(HAS_PRODUCTS)
    if after:
        key = tuple_(*columns)
        query = query.where(key > after if is_rising else key < after)
    query = query.order_by(*(each if is_rising else each.desc() for each in columns))
    return list(map(tuple, connection.execute(query)))


def cluster_table(
    database: Database, catalog: Catalog, wanted: ClusterFilter, order: ClusterOrder
) -> Iterator[list[object]]:
    """Yield the `TABLE_COLUMNS` of each product of the clusters that a filter keeps.

    One snapshot is read, or a merge could move a product to a page that has been sent. The rows
    wait in a file, so that a slow download holds no connection.
    """
    with TemporaryFile() as spool:
        with database.read() as connection:
            after = None
            while keys := cluster_keys(connection, catalog, wanted, order, IDS_AT_ONCE, after):
                ids, after = [key[-1] for key in keys], keys[-1]
                page = load_clusters(connection, catalog, ids, metadata=False)
                spool.write(to_json([row for each in page for row in _table_rows(each)]) + b"\n")
        spool.seek(0)
        for line in spool:
            yield from from_json(line)


def _table_rows(cluster: StoredCluster) -> Iterator[list[object]]:
    for listing in cluster.listings:
        product = listing.product
        yield [
            *(cluster.id, cluster.name, len(cluster.listings)),
            *(listing.source, listing.id, product.name, product.price, product.currency),
            *(product.brand, product.mpn, " ".join(product.gtins)),
        ]


def _sort_columns(connection: Connection, order: ClusterOrder) -> list[ColumnElement[Any]]:
    if order == "name":
        # Byte by byte, and folding only ASCII, so that both databases page in the same order.
        collation = "C" if connection.dialect.name == "postgresql" else "BINARY"
        return [func.lower(func.coalesce(clusters.c.name, "").collate(collation)), clusters.c.id]
    first = {"size": [clusters.c.size], "changed": [clusters.c.revision]}
    return [*first.get(order, ()), clusters.c.id]


def _conditions(
    connection: Connection, catalog: Catalog, wanted: ClusterFilter
) -> Iterator[ColumnElement[bool]]:
    ours = in_catalog(clusters, catalog.id)
    yield ours
    yield clusters.c.size + 0 >= wanted.min_size  # The sum keeps it from choosing the index.
    if wanted.min_size > 1:
        is_large = clusters.c.size >= wanted.min_size
        yield _among(connection, select(clusters.c.id).where(ours, is_large, HAS_PRODUCTS), true())
    if wanted.ids is not None:
        yield clusters.c.id.in_(wanted.ids)
    if (since := wanted.changed_since) is not None:
        column = clusters.c.changed_at if isinstance(since, datetime) else clusters.c.revision
        has_changed = column >= since if isinstance(since, datetime) else column > since
        changed = select(clusters.c.id).where(ours, has_changed, HAS_REVISION).order_by(column)
        yield _among(connection, changed, otherwise=has_changed)
    if wanted.source is not None:
        of_source = select(members.c.cluster_id).where(
            members.c.source_key == source_key(catalog, wanted.source)
        )
        member = of_source.where(members.c.cluster_id == clusters.c.id).limit(1).scalar_subquery()
        yield _among(connection, of_source, otherwise=member.is_not(None))


def _among(
    connection: Connection, ids: Select[Any], otherwise: ColumnElement[bool]
) -> ColumnElement[bool]:
    """Match the clusters that the query finds if they are few, or else use the condition."""
    found = connection.scalars(ids.limit(FEW_CLUSTERS + 1)).all()
    return clusters.c.id.in_(found) if len(found) <= FEW_CLUSTERS else otherwise
