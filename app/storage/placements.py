"""What intake did with each product: attached it, created a cluster for it, or held it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, true, tuple_

from app.storage.catalogs import Catalog
from app.storage.decisions import DecidedGroup
from app.storage.products import IDS_AT_ONCE, RowValues, listing_fingerprint
from app.storage.tables import in_catalog, placements, upsert_in_catalog
from models.batches import batched
from models.product import Listing
from models.resolution.intake import Outcome, ScoredId

# A held product's priority and id, by which the queue is sorted.
HeldKey = tuple[float, str]

_IS_HELD = placements.c.priority.is_not(None)


@dataclass(frozen=True, slots=True)
class StoredPlacement:
    """A placement, which holds while its product has this fingerprint.

    If the product was held, `rejected` are the candidates that labels have turned down, and
    `settled_by` is the label or decision that ended the hold. A label that joined two clusters has
    `left_behind` the groups that they were.
    """

    product_id: str
    fingerprint: str
    outcome: Outcome
    candidates: Sequence[ScoredId]
    rejected: Sequence[str] = ()
    settled_by: int | None = None
    left_behind: Sequence[DecidedGroup] = ()

    @property
    def open_candidates(self) -> list[ScoredId]:
        return [each for each in self.candidates if each.id not in self.rejected]

    def is_of(self, listing: Listing | None) -> bool:
        """Say whether this is still the listing that was placed."""
        return listing is not None and listing_fingerprint(listing) == self.fingerprint

    def held_again(self) -> "StoredPlacement":
        return replace(self, outcome="held", settled_by=None, left_behind=())

    def to_row(self) -> RowValues:
        return {name: getattr(self, name) for name in self.__slots__}

    @classmethod
    def from_row(cls, row: Mapping[Any, Any]) -> "StoredPlacement":
        values = {name: row[name] for name in cls.__slots__}
        values["candidates"] = list(map(ScoredId._make, row["candidates"]))
        values["left_behind"] = list(map(DecidedGroup._make, row["left_behind"]))
        return cls(**values)


def save_placements(
    connection: Connection, locked: Catalog, changed: Iterable[StoredPlacement]
) -> None:
    rows = [
        each.to_row() | {"priority": each.candidates[0].score if each.outcome == "held" else None}
        for each in changed
    ]
    upsert_in_catalog(connection, placements, locked.id, rows)


def delete_placements(connection: Connection, locked: Catalog, ids: Collection[str]) -> None:
    for batch in batched(ids, IDS_AT_ONCE):
        ours = placements.delete().where(in_catalog(placements, locked.id))
        connection.execute(ours.where(placements.c.product_id.in_(batch)))


def find_placements(
    connection: Connection, catalog: Catalog, listings: Iterable[Listing], *, held: bool = False
) -> dict[str, StoredPlacement]:
    """Find the placements that hold for these listings, or only those that are `held`."""
    by_id = {listing.id: listing for listing in listings}
    found = read_placements(connection, catalog.id, by_id, held=held)
    return {each.product_id: each for each in found if each.is_of(by_id[each.product_id])}


def read_placements(
    connection: Connection, catalog_id: int, ids: Iterable[str], *, held: bool
) -> list[StoredPlacement]:
    """Read the placements of these products, even if they have changed since."""
    # Testing the outcome, not the priority, keeps the planner from reading the whole queue.
    wanted: ColumnElement[bool] = placements.c.outcome == "held" if held else true()
    query = select(placements).where(in_catalog(placements, catalog_id), wanted)
    return [
        StoredPlacement.from_row(row)
        for batch in batched(ids, IDS_AT_ONCE)
        for row in connection.execute(query.where(placements.c.product_id.in_(batch))).mappings()
    ]


def held_page(
    connection: Connection, catalog: Catalog, limit: int, after: HeldKey | None
) -> dict[HeldKey, StoredPlacement]:
    """Read a page of the held placements, likeliest first."""
    key = placements.c["priority", "product_id"]
    query = select(placements).where(in_catalog(placements, catalog.id), _IS_HELD).limit(limit)
    query = query.where(tuple_(*key) < after) if after else query
    rows = connection.execute(query.order_by(*(column.desc() for column in key))).mappings()
    return {(row["priority"], row["product_id"]): StoredPlacement.from_row(row) for row in rows}


def settle_joined(
    connection: Connection,
    locked: Catalog,
    clusters: Iterable[Sequence[Listing]],
    settled_by: int | None = None,
) -> None:
    """End the hold of each product that now shares one of these clusters with a candidate."""
    shared = [own for own in clusters if own[1:]]
    cluster_of: Mapping[str, int] = {each.id: at for at, own in enumerate(shared) for each in own}
    held = find_placements(connection, locked, (each for own in shared for each in own), held=True)
    joined = [
        replace(placement, outcome="attached", settled_by=settled_by)
        for id, placement in held.items()
        if any(cluster_of.get(each.id) == cluster_of[id] for each in placement.candidates)
    ]
    save_placements(connection, locked, joined)
