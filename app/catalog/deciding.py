"""Merge and split clusters by a person's decision, and undo that.

A decision and the change to the clusters are one transaction, so neither is ever without the other.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, count
from itertools import product as cross
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.learning import count_label_for_learning
from app.services import Services
from app.storage import decisions
from app.storage.catalogs import Catalog, lock_catalog_by_name, read_catalog, refresh_catalog
from app.storage.cluster_lists import current_cluster_id, load_clusters
from app.storage.clusters import StoredCluster, cluster_sizes, named_cluster, save_clusters
from app.storage.corrections import Corrections, Ruling, says_match
from app.storage.decisions import ClusterDecision, DecidedGroup, DecisionKind, Signature
from app.storage.placements import find_placements, save_placements, settle_joined
from app.storage.products import find_members, find_products, unknown_product
from models.errors import ConflictError, InvalidInputError, TooLargeError
from models.files.problems import quoted
from models.product import Listing
from models.retrieval.offers import DisjointSets

# A decision speaks of every pair of its products.
MAX_PRODUCTS = 2000
_CONTRADICTIONS_NAMED = 3

# A cluster's id, and products of it.
Part = tuple[int, Sequence[Listing]]


class Contradiction(NamedTuple):
    """An earlier decision or label, and a pair of which it says the opposite."""

    ruling: Ruling
    one: str
    other: str

    def describe(self) -> str:
        ruling, claim = self.ruling, "one item" if says_match(self.ruling) else "different items"
        name = f"Label {ruling.id}"
        if isinstance(ruling, ClusterDecision):
            by = f" by {quoted(ruling.author)}" if ruling.author else ""
            name = f"Decision {ruling.id}, a {ruling.kind}{by} on {ruling.created_at:%Y-%m-%d},"
        return f"{name} says that {quoted(self.one)} and {quoted(self.other)} are {claim}."


class Decided(NamedTuple):
    """A new decision, the clusters that it leaves, and what it has overruled."""

    decision: ClusterDecision
    clusters: list[StoredCluster]
    overruled: list[Ruling]


def merge_clusters(
    services: Services, name: str, ids: Sequence[int], signature: Signature, *, override: bool
) -> Decided:
    """Merge clusters into the oldest of them. An id that was merged away names its successor."""
    if len(set(ids)) < 2:
        raise InvalidInputError(
            "A merge needs two or more different clusters.", code="nothing_to_merge"
        )
    services.corrections.get(name)  # So that little is left to read under the lock.
    with services.database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        current = sorted({current_cluster_id(connection, locked, id) for id in ids})
        if len(current) == 1:
            raise ConflictError(
                f"These clusters have been merged already, into cluster {current[0]}.",
                code="already_merged",
            )
        parts = _current_parts(connection, locked, current)
        decided = _record(services, connection, locked, "merge", parts, signature, override)
        _settle_merged(connection, locked, parts, decided.decision.id)
        join_clusters(connection, locked, parts, decided.decision.id)
        return decided._replace(clusters=load_clusters(connection, locked, current[:1]))


def _settle_merged(
    connection: Connection, locked: Catalog, parts: Sequence[Part], decision_id: int
) -> None:
    """Attach the held offers that a merge brings in. The largest part keeps its own doubts."""
    held = find_placements(connection, locked, (e for _, own in parts for e in own), held=True)
    ids = [{each.id for each in own} for _, own in parts]
    largest = max(ids, key=lambda own: (len(own), own.isdisjoint(held)))
    brought = (each for id, each in held.items() if id not in largest)
    settled = [replace(each, outcome="attached", settled_by=decision_id) for each in brought]
    save_placements(connection, locked, settled)


def split_cluster(
    services: Services,
    name: str,
    cluster_id: int,
    ids: Sequence[str],
    signature: Signature,
    *,
    override: bool,
) -> Decided:
    """Move products out of a cluster, into one new cluster. The rest keep the id."""
    services.corrections.get(name)
    with services.database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        current = current_cluster_id(connection, locked, cluster_id)
        [(_, members)] = _current_parts(connection, locked, [current])
        leaving = _members_named(connection, locked, current, ids)
        if not (staying := [each for each in members if each.id not in leaving]):
            raise InvalidInputError(
                f"These are all the products of cluster {current}. Leave at least one in it.",
                code="nothing_to_split",
            )
        parts = [(current, staying), (locked.last_cluster + 1, list(leaving.values()))]
        decided = _record(services, connection, locked, "split", parts, signature, override)
        save_clusters(connection, locked, [named_cluster(*part) for part in parts])
        return decided._replace(clusters=load_clusters(connection, locked, [id for id, _ in parts]))


def _current_parts(connection: Connection, locked: Catalog, ids: Sequence[int]) -> list[Part]:
    found = find_members(connection, locked, ids, metadata=False)
    if emptied := [id for id in ids if not found[id]]:
        raise ConflictError(
            f"The products of cluster {emptied[0]} have just changed, and are waiting for a job to "
            "place them again.",
            code="cluster_changed",
        )
    return list(found.items())


def _members_named(
    connection: Connection, locked: Catalog, cluster_id: int, ids: Sequence[str]
) -> dict[str, Listing]:
    found = find_products(connection, locked, ids, metadata=False)
    for id in ids:
        if id not in found:
            raise unknown_product(locked.name, id)
        if (actual := found[id].cluster) != str(cluster_id):
            place = f"cluster {actual}" if actual else "no cluster"
            raise ConflictError(
                f"The product {quoted(id)} is in {place}, and not in cluster {cluster_id}.",
                code="not_in_cluster",
            )
    return dict(sorted(found.items()))


def _record(
    services: Services,
    connection: Connection,
    locked: Catalog,
    kind: DecisionKind,
    parts: Sequence[Part],
    signature: Signature,
    override: bool,
) -> Decided:
    """Store a decision, unless it contradicts an earlier one that it is not to `override`."""
    if (size := sum(len(own) for _, own in parts)) > MAX_PRODUCTS:
        raise TooLargeError(f"This concerns {size:,} products, and the limit is {MAX_PRODUCTS:,}.")
    labels = services.corrections.current(connection, locked.name)
    against = find_contradictions(labels, [own for _, own in parts], match=kind == "merge")
    if against and not override:
        named = " ".join(each.describe() for each in against[:_CONTRADICTIONS_NAMED])
        more = f" So do {rest} more." if (rest := len(against[_CONTRADICTIONS_NAMED:])) else ""
        raise ConflictError(
            f"{named}{more} Undo that, or send `override` to overrule it.",
            code="contradicts_decision",
        )
    groups = [DecidedGroup(id, [each.id for each in own]) for id, own in parts]
    decision = decisions.record_decision(connection, locked.name, kind, groups, signature)
    count_label_for_learning(connection, locked)
    return Decided(decision, [], [each.ruling for each in against])


def find_contradictions(
    labels: Corrections, groups: Iterable[Sequence[Listing]], *, match: bool
) -> list[Contradiction]:
    """Find what speaks against the groups being one item, or different items. Newest first."""
    mentioned = [[each for each in own if labels.mentions(each.product, each.id)] for own in groups]
    found: dict[int, Contradiction] = {}
    for two in combinations(mentioned, 2):
        for one, other in cross(*two):
            ruling = labels.ruling(one.product, other.product, (one.id, other.id))
            if ruling and says_match(ruling) != match:
                found.setdefault(ruling.id, Contradiction(ruling, one.id, other.id))
    return [found[id] for id in sorted(found, reverse=True)]


def join_clusters(
    connection: Connection, locked: Catalog, parts: Sequence[Part], decided_by: int | None = None
) -> None:
    """Merge whole clusters into the first. The id 0 stands for a product that has none yet."""
    survivor, *ended = dict.fromkeys(id for id, _ in parts if id)
    listings = list({each.id: each for _, own in parts for each in own}.values())
    settle_joined(connection, locked, [listings], decided_by)
    merged_away = [StoredCluster(id, None, (), survivor) for id in ended]
    save_clusters(connection, locked, [named_cluster(survivor, listings), *merged_away])


def list_decisions(
    services: Services, name: str, product: str | None, cluster: int | None
) -> list[ClusterDecision]:
    """List all of a catalogue's decisions, or those on a product or on a cluster's products."""
    catalog = read_catalog(services.database, name)
    index = services.corrections.get(name).decisions
    ids = None if product is None else {product}
    if cluster is not None:
        with services.database.read() as connection:
            current = current_cluster_id(connection, refresh_catalog(connection, catalog), cluster)
            members = find_members(connection, catalog, [current], metadata=False)[current]
        ids = {each.id for each in members if ids is None or each.id in ids}
    return list(index.by_id.values()) if ids is None else index.naming(ids)


def undo_decision(services: Services, name: str, id: int) -> None:
    """Delete a decision, and put its products back as far as later decisions allow."""
    services.corrections.get(name)
    with services.database.write() as connection:
        locked = lock_catalog_by_name(connection, name)
        decision = decisions.delete_decision(connection, name, id)
        labels = services.corrections.current(connection, name)
        if decision.match:
            take_apart(connection, locked, decision.groups, id, labels)
        else:
            _rejoin(connection, locked, decision, labels)


def take_apart(
    connection: Connection,
    locked: Catalog,
    groups: Sequence[DecidedGroup],
    joined_by: int,
    labels: Corrections,
) -> None:
    """Part the groups that a decision or label joined, and give them their cluster ids back.

    Groups that a later one of `labels` joins too stay together. Other later merges lose the
    products that leave, or the next run would bring them back.
    """
    group_of = {id: at for at, group in enumerate(groups) for id in group.products}
    clusters = _clusters_of(connection, locked, group_of)
    listings = [each for own in clusters.values() for each in own]
    group_of = _joined_again(group_of, listings, labels, joined_by)
    placed = find_placements(connection, locked, listings)
    reopened = (each.held_again() for each in placed.values() if each.settled_by == joined_by)
    save_placements(connection, locked, reopened)
    attached_to = {id: each.candidates[0].id for id, each in placed.items() if each.candidates}
    sizes = cluster_sizes(connection, locked, [group.cluster for group in groups])
    free, new_ids = {id for id, size in sizes.items() if not size}, count(locked.last_cluster + 1)
    staying, leaving = [], []
    for id, members in clusters.items():
        (_, stays), *others = _partition(members, group_of, attached_to)
        if others:
            staying.append(named_cluster(id, stays))
        else:
            settle_joined(connection, locked, [stays])
        for at, own in others:
            former = groups[at].cluster
            leaving.append(named_cluster(former if former in free else next(new_ids), own))
            free.discard(former)
    save_clusters(connection, locked, [*staying, *leaving])
    moved = {each.id for cluster in leaving for each in cluster.listings}
    for merge in decisions.later_merges(connection, locked.name, joined_by):
        decisions.drop_products(connection, merge, moved)


def _joined_again(
    group_of: Mapping[str, int], listings: Iterable[Listing], labels: Corrections, after: int
) -> dict[str, int]:
    """Give one position, the lowest, to the groups that a ruling `after` that id calls one item."""
    named, same = {each.id: each for each in listings if each.id in group_of}, DisjointSets[int]()
    for one in named.values():
        for id in named.keys() & labels.partner_ids(one.product, one.id):
            ruling = labels.ruling(one.product, named[id].product, (one.id, id))
            if ruling and ruling.id > after:
                same.join(*sorted(same.find(group_of[each]) for each in (one.id, id)))
    return {id: same.find(at) for id, at in group_of.items()}


def _partition(
    members: Sequence[Listing], group_of: Mapping[str, int], attached_to: Mapping[str, str]
) -> list[tuple[int, list[Listing]]]:
    """Sort members by their group. A later one goes with the product that it was attached to."""
    first = min(group_of[each.id] for each in members if each.id in group_of)
    ids, parts = {each.id for each in members}, defaultdict(list)
    for member in members:
        id, unseen = member.id, ids.copy()
        while id not in group_of and attached_to.get(id) in unseen:
            unseen.remove(id := attached_to[id])
        parts[group_of.get(id, first)].append(member)
    return sorted(parts.items())


def _rejoin(
    connection: Connection, locked: Catalog, split: ClusterDecision, labels: Corrections
) -> None:
    """Undo a split, unless the products have been merged elsewhere, or parted again, since."""
    stayed, left = (_clusters_of(connection, locked, group.products) for group in split.groups)
    later = decisions.DecisionIndex(decisions.later_merges(connection, locked.name, split.id))
    parts = [next(iter(stayed.items()))] if stayed else []
    for id, members in left.items() if parts else ():
        has_moved = id in stayed or later.naming(each.id for each in members)
        joined = [each for _, own in parts for each in own]
        if not (has_moved or find_contradictions(labels, [joined, members], match=True)):
            parts.append((id, members))
    if parts[1:]:
        join_clusters(connection, locked, parts)


def _clusters_of(
    connection: Connection, locked: Catalog, ids: Iterable[str]
) -> dict[int, list[Listing]]:
    """Load the clusters that these products are in now, oldest first."""
    found = find_products(connection, locked, list(ids), metadata=False).values()
    clusters = sorted({int(each.cluster) for each in found if each.cluster})
    return find_members(connection, locked, clusters, metadata=False)
