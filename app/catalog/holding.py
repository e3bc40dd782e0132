"""Read what became of offers, and settle those that are held for review by people's labels.

A held offer has a cluster of its own meanwhile, so every product has one.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.deciding import find_contradictions, join_clusters, take_apart
from app.services import Services
from app.storage.catalogs import Catalog
from app.storage.clusters import cluster_sizes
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
    """Say what became of these products. Of one that a full run placed, only its cluster tells."""
    offers = find_products(connection, catalog, ids, metadata=False)
    stored = find_placements(connection, catalog, offers.values())
    candidates = _open_candidates(connection, catalog, stored.values(), metadata=False)
    unrecorded = {int(each.cluster or 0) for id, each in offers.items() if id not in stored}
    sizes = cluster_sizes(connection, catalog, unrecorded)

    def outcome(id: str) -> Outcome:
        if id not in stored:
            return "attached" if sizes[int(offers[id].cluster or 0)] > 1 else "created"
        is_unopposed = stored[id].outcome == "held" and not candidates[id]
        return "created" if is_unopposed else stored[id].outcome

    return [PlacedOffer(offers[id], outcome(id), candidates.get(id, [])) for id in ids]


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

    A match joins the two clusters. An offer whose candidates are all turned down is a new product.
    """
    for placement, offer, other in list(_labelled_placements(connection, locked, label, held=True)):
        if label.pair.match:
            groups = _join(services, connection, locked, label, (other, offer))
            outcome: Outcome = "attached" if groups else "created"
            settled = replace(placement, outcome=outcome, settled_by=label.id, left_behind=groups)
            save_placements(connection, locked, [settled])
            return
        placement = replace(placement, rejected=[*placement.rejected, other.id])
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


def reopen_held(connection: Connection, locked: Catalog, label: FeedbackLabel) -> None:
    """Take back what a label did to a held offer, when it is withdrawn or replaced."""
    for placement, _, other in list(_labelled_placements(connection, locked, label, held=False)):
        if placement.settled_by == label.id and placement.left_behind:
            take_apart(connection, locked, placement.left_behind, label.id)
        was_rejected = other.id in placement.rejected
        if placement.settled_by == label.id or (was_rejected and placement.outcome == "created"):
            placement = placement.held_again()
        rejected = [id for id in placement.rejected if id != other.id]
        save_placements(connection, locked, [replace(placement, rejected=rejected)])


def _labelled_placements(
    connection: Connection, locked: Catalog, label: FeedbackLabel, *, held: bool
) -> Iterator[tuple[StoredPlacement, Listing, Listing]]:
    """Yield the placement of each of a label's products, with that product and the other."""
    pair = find_products(connection, locked, list(filter(None, label.ids)), metadata=False)
    if len(pair) == 2:
        for id, placement in find_placements(connection, locked, pair.values(), held=held).items():
            yield placement, pair[id], next(each for each in pair.values() if each.id != id)
