"""Page through a catalogue's clusters."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, select

from app.storage.catalogs import Catalog
from app.storage.clusters import StoredCluster
from app.storage.products import (
    count_fitting_page,
    find_members,
    metadata_sizes,
)
from app.storage.tables import clusters, in_catalog, members


class ClusterFilter(NamedTuple):
    """Which clusters to list. `changed_since` is a cluster revision, or a time."""

    min_size: int
    changed_since: int | datetime | None

    def condition(self) -> ColumnElement[bool]:
        large_enough = clusters.c.size >= self.min_size
        if isinstance(self.changed_since, datetime):
            return large_enough & (clusters.c.changed_at >= self.changed_since)
        return large_enough & (clusters.c.revision > (self.changed_since or 0))


def list_clusters(
    connection: Connection, catalog: Catalog, wanted: ClusterFilter, limit: int, after: int | None
) -> list[StoredCluster]:
    rows = connection.execute(_page(catalog, wanted, limit, after)).all()
    listings = find_members(connection, catalog, [row.id for row in rows])
    return [StoredCluster(id, name, listings[id], merged_into) for id, name, merged_into in rows]


def cluster_page_length(
    connection: Connection, catalog: Catalog, wanted: ClusterFilter, limit: int, after: int | None
) -> int:
    """Count the clusters that fit the next page, without loading their products' metadata."""
    sizes = dict.fromkeys(connection.scalars(_page(catalog, wanted, limit, after)), 0)
    query = select(*members.c["product_id", "cluster_id"]).where(members.c.cluster_id.in_(sizes))
    rows = connection.execute(query.where(in_catalog(members, catalog.id)))
    cluster_of = {row.product_id: row.cluster_id for row in rows}
    for id, size in metadata_sizes(connection, catalog, cluster_of).items():
        sizes[cluster_of[id]] += size
    return count_fitting_page(sizes.values(), limit)


def _page(
    catalog: Catalog, wanted: ClusterFilter, limit: int, after: int | None
) -> Select[*tuple[Any, ...]]:
    query = select(*clusters.c["id", "name", "merged_into"]).filter_by(catalog_id=catalog.id)
    query = query.where(clusters.c.id > (after or 0), wanted.condition())
    return query.order_by(clusters.c.id).limit(limit)
