"""Say why each product is in its cluster, and which other clusters came close to joining it.

Pairs are scored again on request, so an answer shows today's evidence, which may have weakened.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from app.inference import catalog_resolver
from app.options import DedupeOptions
from app.services import Services
from app.storage.catalogs import Catalog, find_catalog
from app.storage.cluster_lists import current_cluster_id
from app.storage.corrections import Corrections
from app.storage.decisions import ClusterDecision
from app.storage.products import find_members, find_products
from models.product import Listing
from models.resolution.clusters import Edge
from models.resolution.intake import NewcomerScorer

# These bound the work and the answer for a cluster of any size.
MAX_SCORED = 40
MAX_NEAR = 5

ReasonKind = Literal["decision", "label", "barcode", "score", "none", "unchecked"]

_KINDS: dict[str, ReasonKind] = {"feedback": "label", "gtin": "barcode"}


class MembershipReason(NamedTuple):
    """What ties a product to its cluster: a person's decision, or its best pair with a member."""

    product: str
    kind: ReasonKind
    partner: str | None = None
    edge: Edge | None = None
    decision: ClusterDecision | None = None


class NearCluster(NamedTuple):
    """A product of another cluster, and its best pair with a member."""

    listing: Listing
    edge: Edge


class ClusterReasons(NamedTuple):
    cluster: int
    reasons: list[MembershipReason]
    near: list[NearCluster]


def explain_cluster(services: Services, name: str, cluster_id: int) -> ClusterReasons:
    """Explain a cluster, or the one that it was merged into."""
    with services.database.read() as connection:
        catalog = find_catalog(connection, name)
        cluster = current_cluster_id(connection, catalog, cluster_id)
        listings = find_members(connection, catalog, [cluster], metadata=False)[cluster]
    ids = {listing.id for listing in listings}
    labels = services.corrections.get(name)
    scored = _score_neighbours(services, catalog, listings[:MAX_SCORED])
    edges = [edge for edge in scored if not _is_decided(labels, edge)]
    ties = _best_edges(edge for edge in edges if {edge.one, edge.other} <= ids)
    reasons = [
        _or_merge(_reason(listing.id, ties.get(listing.id), at < MAX_SCORED), labels, ids)
        for at, listing in enumerate(listings)
    ]
    close = _best_edges(edge for edge in edges if edge.decision != "no_match")
    with services.database.read() as connection:
        outside = find_products(connection, catalog, close.keys() - ids, metadata=False)
    near: dict[str, NearCluster] = {}
    for id, edge in close.items():
        if (listing := outside.get(id)) and listing.cluster:
            near.setdefault(listing.cluster, NearCluster(listing, edge))
    return ClusterReasons(cluster, reasons, list(near.values())[:MAX_NEAR])


def _score_neighbours(
    services: Services, catalog: Catalog, listings: Sequence[Listing]
) -> list[Edge]:
    """Score the listings as intake would, and keep the pairs that they are in."""
    options = DedupeOptions.model_validate(catalog.dedupe or {})
    configured = catalog_resolver(services, catalog, options, "peers")
    for_searches = services.profiles.get(catalog, "offers", configured.fingerprint)
    scorer, ids = NewcomerScorer(configured.resolver, for_searches), {each.id for each in listings}
    edges = scorer.score(listings, services.indexes.retriever(catalog)).edges
    return [edge for edge in edges if edge.one in ids or edge.other in ids]


def _is_decided(labels: Corrections, edge: Edge) -> bool:
    """Say whether the verdict only repeats a merge or a split, and so is no evidence of its own."""
    return labels.decisions.between(edge.one, edge.other) is not None


def _or_merge(own: MembershipReason, labels: Corrections, members: set[str]) -> MembershipReason:
    """Name the merge that brought a product in. The largest group keeps its own matches."""
    is_match = own.edge is not None and own.edge.decision == "match"
    for partner, merge in labels.decisions.merged_with(own.product):
        was_there = own.product in max((group.products for group in merge.groups), key=len)
        if partner in members and not (was_there and is_match):
            return MembershipReason(own.product, "decision", partner, decision=merge)
    return own


def _best_edges(edges: Iterable[Edge]) -> dict[str, Edge]:
    """Give each product's strongest edge, the strongest first. Any match outranks any doubt."""
    best: dict[str, Edge] = {}
    for edge in sorted(edges, key=lambda each: (-_strength(each), each)):
        best.setdefault(edge.one, edge)
        best.setdefault(edge.other, edge)
    return best


def _strength(edge: Edge) -> float:
    return 1 + edge.priority if edge.decision == "match" else edge.score


def _reason(product: str, edge: Edge | None, is_scored: bool) -> MembershipReason:
    is_match = edge is not None and edge.decision == "match"
    if not (is_scored or is_match):
        return MembershipReason(product, "unchecked")
    if edge is None:
        return MembershipReason(product, "none")
    kind = _KINDS.get(edge.reason, "score") if is_match else "score"
    return MembershipReason(product, kind, edge.other if edge.one == product else edge.one, edge)
