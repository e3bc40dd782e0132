"""Save a catalogue's clusters, keeping their ids stable across merges and splits."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.storage.catalogs import Catalog, update_catalog
from app.storage.placements import settle_joined
from app.storage.price_lists import derived_columns
from app.storage.products import IDS_AT_ONCE, RowValues, listing_fingerprint
from app.storage.tables import clusters, in_catalog, members, sort_name, upsert_in_catalog
from models.batches import batched
from models.product import Listing
from models.resolution.clusters import representative_name
from models.store.tables import now

Groups = Sequence[Sequence[Listing]]


class StoredCluster(NamedTuple):
    """A cluster with its id. One that has ended has no name and no listings."""

    id: int
    name: str | None
    listings: Sequence[Listing]
    merged_into: int | None = None


class Membership(NamedTuple):
    """A product's cluster, and the fingerprint that the product had when it was clustered."""

    cluster: int
    fingerprint: str


def named_cluster(id: int, listings: Sequence[Listing]) -> StoredCluster:
    return StoredCluster(id, representative_name(listings), listings)


def memberships(
    connection: Connection, catalog: Catalog, ids: Collection[str] | None = None
) -> dict[str, Membership]:
    """Read the stored memberships of these products, or of all.

    They include those of products that have since changed or been deleted.
    """
    query = select(*members.c["product_id", "cluster_id", "fingerprint"])
    query = query.where(in_catalog(members, catalog.id))
    some = (query.where(members.c.product_id.in_(own)) for own in batched(ids or (), IDS_AT_ONCE))
    return {
        product_id: Membership(*membership)
        for each in ([query] if ids is None else some)
        for product_id, *membership in connection.execute(each)
    }


def member_ids(connection: Connection, catalog: Catalog, cluster_ids: Iterable[int]) -> list[str]:
    query = select(members.c.product_id).where(in_catalog(members, catalog.id))
    return [
        id
        for batch in batched(cluster_ids, IDS_AT_ONCE)
        for id in connection.scalars(query.where(members.c.cluster_id.in_(batch)))
    ]


def memberships_of(*groups: Iterable[Listing]) -> dict[str, Membership]:
    """Give the memberships of those of these listings that were read with a cluster."""
    return {
        listing.id: Membership(int(listing.cluster), listing_fingerprint(listing))
        for group in groups
        for listing in group
        if listing.cluster
    }


def cluster_sizes(connection: Connection, catalog: Catalog, ids: Iterable[int]) -> dict[int, int]:
    """Count the products of these clusters. One that has ended has 0."""
    query = select(*clusters.c["id", "size"]).where(in_catalog(clusters, catalog.id))
    return {
        id: size
        for batch in batched(ids, IDS_AT_ONCE)
        for id, size in connection.execute(query.where(clusters.c.id.in_(batch)))
    }


def save_clusters(
    connection: Connection, locked: Catalog, changed: Sequence[StoredCluster]
) -> None:
    """Store the changed clusters and their members under a new cluster revision."""
    if not changed:
        return
    revision = locked.cluster_revision + 1
    for batch in batched((cluster.id for cluster in changed), IDS_AT_ONCE):
        ours = members.delete().where(in_catalog(members, locked.id))
        connection.execute(ours.where(members.c.cluster_id.in_(batch)))
    member_rows = [row for each in changed for row in _member_rows(locked, each)]
    upsert_in_catalog(connection, members, locked.id, member_rows)
    upsert_in_catalog(connection, clusters, locked.id, [_cluster_row(c, revision) for c in changed])
    settle_joined(connection, locked, (cluster.listings for cluster in changed))
    last = max(locked.last_cluster, *(cluster.id for cluster in changed))
    update_catalog(connection, locked, cluster_revision=revision, last_cluster=last)


def _cluster_row(cluster: StoredCluster, revision: int) -> RowValues:
    return {
        "id": cluster.id,
        "name": cluster.name,
        "sort_name": sort_name(cluster.name),
        "size": len(cluster.listings),
        "merged_into": cluster.merged_into,
        "revision": revision,
        "changed_at": now(),
    }


def _member_rows(catalog: Catalog, cluster: StoredCluster) -> Iterator[RowValues]:
    derived = derived_columns(catalog, cluster.listings)
    for listing in cluster.listings:
        row = {"product_id": listing.id, "cluster_id": cluster.id, **derived[listing.id]}
        yield row | {"fingerprint": listing_fingerprint(listing)}


def changed_clusters(
    groups: Groups, previous: Mapping[str, Membership], last_id: int
) -> Iterator[StoredCluster]:
    """Give ids to new groups, and yield the clusters that differ from the stored ones or end.

    When clusters merge the older id survives, and when one splits the larger part keeps it. New ids
    follow `last_id`.
    """
    successors = _find_successors(groups, previous)
    oldest = {position: cluster for cluster, position in sorted(successors.items(), reverse=True)}
    new_ids = count(last_id + 1)
    ids = [oldest.get(position) or next(new_ids) for position in range(len(groups))]
    sizes = Counter(membership.cluster for membership in previous.values())
    for cluster, group in zip(ids, groups, strict=True):
        if len(group) != sizes[cluster] or not _were_all_in(cluster, group, previous):
            yield named_cluster(cluster, group)
    for ended in sorted(sizes.keys() - set(ids)):
        yield StoredCluster(
            ended, None, (), ids[successors[ended]] if ended in successors else None
        )


def is_stored_as(groups: Groups, previous: Mapping[str, Membership]) -> bool:
    """Say whether the groups are one cluster, and exactly these memberships are that cluster."""
    if len(groups) != 1 or len(groups[0]) != len(previous):
        return False
    return _were_all_in(next(iter(previous.values())).cluster, groups[0], previous)


def _find_successors(groups: Groups, previous: Mapping[str, Membership]) -> dict[int, int]:
    """Map each previous cluster to the position of the group with most of it (first in a tie)."""
    shares = Counter(
        (previous[listing.id].cluster, position)
        for position, group in enumerate(groups)
        for listing in group
        if _is_unchanged(listing, previous)
    )
    successors: dict[int, int] = {}
    for (cluster, position), _ in shares.most_common():
        successors.setdefault(cluster, position)
    return _with_edited_groups(successors, groups, previous)


def _with_edited_groups(
    successors: dict[int, int], groups: Groups, previous: Mapping[str, Membership]
) -> dict[int, int]:
    """Let edited products pass on their cluster's id, but only to a group that inherits none.

    An edited product may be another item now.
    """
    for position in sorted(set(range(len(groups))).difference(successors.values())):
        for listing in groups[position]:
            if listing.id in previous:
                successors.setdefault(previous[listing.id].cluster, position)
    return successors


def _is_unchanged(listing: Listing, previous: Mapping[str, Membership]) -> bool:
    membership = previous.get(listing.id)
    return membership is not None and membership.fingerprint == listing_fingerprint(listing)


def _were_all_in(
    cluster: int, group: Sequence[Listing], previous: Mapping[str, Membership]
) -> bool:
    return all(
        _is_unchanged(each, previous) and previous[each.id].cluster == cluster for each in group
    )
