"""Read what became of offers, and settle those that are held for review by people's labels.

A held offer has a cluster of its own meanwhile, so every product has one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.deciding import find_contradictions, join_clusters, take_apart
from app.services import Services
from app.storage.catalogs import Catalog, refresh_catalog
from app.storage.clusters import cluster_sizes
from app.storage.corrections import Corrections
from app.storage.decisions import DecidedGroup
from app.storage.labels import FeedbackLabel
from app.storage.placements import (
    HeldKey,
    StoredPlacement,
    find_placements,
    held_page,
    save_placements,
)
from app.storage.products import find_members, find_products
from models.product import Listing
from models.resolution.intake import Outcome


class Candidate(NamedTuple):
    listing: Listing
    score: float


class PlacedOffer(NamedTuple):
    """A product with its outcome, and the best candidate of each cluster in question."""

    offer: Listing
    outcome: Outcome
    candidates: list[Candidate]

    def before_cluster(self, first: int) -> "PlacedOffer":
        """Hide the ids of clusters from `first` on, which a dry run has not really made."""

        def known(listing: Listing) -> Listing:
            return listing if int(listing.cluster or 0) < first else listing._replace(cluster=None)

        candidates = [Candidate(known(listing), score) for listing, score in self.candidates]
        return PlacedOffer(known(self.offer), self.outcome, candidates)


class HeldOffer(NamedTuple):
    """An offer in doubt, with its open candidates. `key` is its place in the queue."""

    offer: Listing
    candidates: list[Candidate]
    key: HeldKey


def describe_placements(
    connection: Connection, catalog: Catalog, ids: Sequence[str]
) -> list[PlacedOffer]:
    """Say where these products stand now, as runs and decisions may have moved them since."""
    offers = find_products(connection, catalog, ids, metadata=False)
    stored = find_placements(connection, catalog, offers.values())
    candidates = _open_candidates(connection, catalog, stored.values(), metadata=False)
    sizes = cluster_sizes(connection, catalog, {int(e.cluster or 0) for e in offers.values()})

    def describe(offer: Listing) -> PlacedOffer:
        near = candidates.get(offer.id, [])
        recorded = stored[offer.id].outcome if offer.id in stored else None
        if joined := [each for each in near if each.listing.cluster == offer.cluster]:
            return PlacedOffer(offer, "attached", joined + [e for e in near if e not in joined])
        if recorded in (None, "attached") and sizes.get(int(offer.cluster or 0), 0) > 1:
            return PlacedOffer(offer, "attached", [])
        return PlacedOffer(offer, "held" if recorded == "held" and near else "created", near)

    return [describe(offers[id]) for id in ids]


def list_held(
    connection: Connection, catalog: Catalog, limit: int, after: HeldKey | None = None
) -> list[HeldOffer]:
    """List the held offers, likeliest first, but for those whose candidates have all gone."""
    found: list[HeldOffer] = []
    while len(found) < limit and (page := held_page(connection, catalog, limit, after)):
        offers = find_products(connection, catalog, [id for _, id in page])
        candidates = _open_candidates(connection, catalog, page.values(), metadata=True)
        found += [
            HeldOffer(offers[id], candidates[id], (priority, id))
            for (priority, id), placement in page.items()
            if placement.is_of(offers.get(id)) and candidates[id]
        ]
        after = next(reversed(page))
    return found[:limit]


def _open_candidates(
    connection: Connection, catalog: Catalog, stored: Iterable[StoredPlacement], *, metadata: bool
) -> dict[str, list[Candidate]]:
    """Load each placement's open candidates, keeping the first of those that share a cluster."""
    wanted = {each.product_id: each.open_candidates for each in stored}
    ids = {each.id for own in wanted.values() for each in own}
    listings = find_products(connection, catalog, ids, metadata=metadata)
    found: dict[str, dict[object, Candidate]] = {id: {} for id in wanted}
    for offer, own in wanted.items():
        for id, score in own:
            if listing := listings.get(id):
                found[offer].setdefault(listing.cluster or (id,), Candidate(listing, score))
    return {offer: list(own.values()) for offer, own in found.items()}


def settle_held(
    services: Services, connection: Connection, locked: Catalog, label: FeedbackLabel
) -> None:
    """Act on a new label, if either of its products is held.

    A match joins the two clusters. An offer whose candidates are all turned down is a new product,
    though a match may still attach it.
    """
    for placement, offer, other in _labelled_placements(connection, locked, label):
        was_turned_down = placement.outcome == "created" and placement.settled_by is not None
        if label.pair.match and (placement.outcome == "held" or was_turned_down):
            groups = _join(services, connection, locked, label, (other, offer))
            outcome: Outcome = "attached" if groups else "created"
            settled = replace(placement, outcome=outcome, settled_by=label.id, left_behind=groups)
            save_placements(connection, locked, [settled])
            return
        if placement.outcome != "held":
            continue
        placement = replace(placement, rejected=sorted({*placement.rejected, other.id}))
        if not _open_candidates(connection, locked, [placement], metadata=False)[offer.id]:
            placement = replace(placement, outcome="created", settled_by=label.id)
        save_placements(connection, locked, [placement])


def _join(
    services: Services,
    connection: Connection,
    locked: Catalog,
    label: FeedbackLabel,
    pair: tuple[Listing, Listing],
) -> list[DecidedGroup]:
    """Merge the second's cluster into the first's, unless people have parted any of their products.

    Return the groups that were joined.
    """
    ids = [int(each.cluster or 0) for each in pair]
    members = find_members(connection, locked, ids, metadata=False)
    parts = [(id, members[id] or [each]) for id, each in zip(ids, pair, strict=True)]
    labels = services.corrections.current(connection, locked.name)
    if ids[0] != ids[1] and find_contradictions(labels, [own for _, own in parts], match=True):
        return []
    join_clusters(connection, locked, parts, label.id)
    return [DecidedGroup(id, [each.id for each in own]) for id, own in parts]


def reopen_held(
    services: Services, connection: Connection, locked: Catalog, label: FeedbackLabel
) -> None:
    """Take back what a label did to a held offer, when it is withdrawn or replaced.

    The offer's other labels, which had come too late to count, then take effect.
    """
    for placement, offer, other in _labelled_placements(connection, locked, label):
        has_settled = placement.settled_by == label.id
        if not (has_settled or other.id in placement.rejected):
            continue
        is_reopened = has_settled or placement.outcome == "created"
        changed = placement.held_again() if is_reopened else placement
        rejected = [id for id in placement.rejected if id != other.id]
        save_placements(connection, locked, [replace(changed, rejected=rejected)])
        labels = services.corrections.current(connection, locked.name)
        if has_settled and placement.left_behind:
            decided = Corrections().with_decisions(labels.decisions, labels.revision)
            take_apart(connection, locked, placement.left_behind, label.id, decided)
        if is_reopened:
            for standing in _standing_labels(connection, locked, offer, placement, labels):
                settle_held(services, connection, refresh_catalog(connection, locked), standing)


def _standing_labels(
    connection: Connection,
    catalog: Catalog,
    offer: Listing,
    placement: StoredPlacement,
    labels: Corrections,
) -> list[FeedbackLabel]:
    """List the labels that hold between an offer and its candidates or matches, oldest first."""
    ids = {each.id for each in placement.candidates}
    ids.update(labels.partner_ids(offer.product, offer.id))
    others = find_products(connection, catalog, ids, metadata=False).values()
    rulings = (labels.ruling(offer.product, each.product, (offer.id, each.id)) for each in others)
    own = (each for each in rulings if isinstance(each, FeedbackLabel) and offer.id in each.ids)
    return sorted(own, key=lambda each: each.id)


def _labelled_placements(
    connection: Connection, locked: Catalog, label: FeedbackLabel
) -> list[tuple[StoredPlacement, Listing, Listing]]:
    """List the placement of each of a label's products, with that product and the other.

    One that has the other for a candidate comes first, as the label answers its doubt.
    """
    pair = find_products(connection, locked, list(filter(None, label.ids)), metadata=False)
    placements = find_placements(connection, locked, pair.values())
    found = [
        (placements[offer.id], offer, other)
        for offer, other in permutations(pair.values(), 2)
        if offer.id in placements
    ]
    return sorted(found, key=lambda each: each[2].id not in dict(each[0].candidates))
