"""Add, replace and delete products within one transaction, and guard against harmful writes.

Two kinds of write are refused unless the caller allows them, here and in imports: a takeover of
another source's id, and the removal of a large share of a source.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from app.catalog.learning import queue_learning
from app.storage.catalogs import Catalog
from app.storage.products import (
    RowValues,
    find_products,
    listing_content,
    listing_fingerprint,
    listing_row,
    tombstone_row,
)
from app.storage.writes import CatalogWrite, drop_superseded
from models.errors import ConflictError
from models.files.problems import quoted
from models.product import Listing

# Always allowed: too few to tell a truncated file from a small shop's ordinary changes.
FEW_REMOVALS = 5

_OTHER_ID = "give it another id, such as one that starts with its source"


class SourceConflictError(ConflictError):
    """A refused takeover. `position` is the product's index, if it came in a list."""

    code = "source_conflict"
    position: int | None = None


class SourceTakeover(NamedTuple):
    """A write that would replace another source's product of the same id."""

    id: str
    owner: str | None
    writer: str | None

    def refusal(self, count: int = 1, ids_remedy: str = _OTHER_ID) -> SourceConflictError:
        """Build the error for `count` takeovers. `ids_remedy` says how to keep the ids apart."""
        others = f" So it is with {count:,} ids in all." if count > 1 else ""
        same = "If it is the same shop, give its `source`. " if self.writer is None else ""
        return SourceConflictError(
            f"The id {quoted(self.id)} belongs to a product of {_describe_source(self.owner)}, "
            f"which one of {_describe_source(self.writer)} would replace.{others} {same}"
            f"To keep both, {ids_remedy}. To replace it, send `allow_takeover`."
        )


class ProductWrite(NamedTuple):
    """A request's products, whose ids are distinct. `positions` gives each id's place in it.

    A takeover that is not allowed is left out, or with `all_or_nothing` refuses the whole write.
    """

    listings: Sequence[Listing]
    positions: Mapping[str, int]
    allow_takeover: bool
    all_or_nothing: bool


class PutPlan(NamedTuple):
    """What a write does to the products that are `stored` now. Unchanged ones are left alone.

    `accepted` has each product as it will be, in the request's order.
    """

    accepted: list[Listing]
    changed: list[Listing]
    stored: Mapping[str, Listing]
    takeovers: list[SourceTakeover]

    def counts(self) -> dict[str, int]:
        replaced = sum(listing.id in self.stored for listing in self.changed)
        unchanged = len(self.accepted) - len(self.changed)
        return {"added": len(self.changed) - replaced, "replaced": replaced, "unchanged": unchanged}

    def unclustered(self) -> list[Listing]:
        """List the products that will have no cluster, being new, edited or not yet placed."""
        clustered = {id: listing_fingerprint(e) for id, e in self.stored.items() if e.cluster}
        return [
            each
            for each in self.accepted
            if each.id not in clustered or clustered[each.id] != listing_fingerprint(each)
        ]

    def publish(self, connection: Connection, locked: Catalog) -> Catalog:
        return write_and_publish(connection, locked, list(map(listing_row, self.changed)))


def plan_put(connection: Connection, catalog: Catalog, write: ProductWrite) -> PutPlan:
    """Compare a write with what is stored. Without `allow_takeover`, products keep their source."""
    stored = find_products(connection, catalog, [listing.id for listing in write.listings])
    plan = PutPlan([], [], stored, [])
    for listing in write.listings:
        if (present := stored.get(listing.id)) and not write.allow_takeover:
            if takeover := find_takeover(present, listing):
                plan.takeovers.append(takeover)
                continue
            listing = listing._replace(source=listing.source or present.source)
        plan.accepted.append(listing)
        if not (present and listing_content(present) == listing_content(listing)):
            plan.changed.append(listing)
    if plan.takeovers and write.all_or_nothing:
        error = plan.takeovers[0].refusal(len(plan.takeovers))
        error.position = write.positions[plan.takeovers[0].id]
        raise error
    return plan


def delete_products(connection: Connection, locked: Catalog, ids: Collection[str]) -> set[str]:
    """Delete products, and return the ids that existed."""
    found = find_products(connection, locked, ids)
    write_and_publish(connection, locked, list(map(tombstone_row, found)))
    return set(found)


def write_and_publish(
    connection: Connection, locked: Catalog, rows: Sequence[RowValues]
) -> Catalog:
    """Publish the rows as one write, which raises the locked catalogue's revision.

    No rows make no write, except for a catalogue's first: that one makes it visible.
    """
    if locked.revision and not rows:
        return locked
    write = CatalogWrite(locked.id).begin(connection)
    write.add(connection, rows)
    published = write.publish(connection, locked, len(rows))
    drop_superseded(connection, published, [row["id"] for row in rows])
    queue_learning(connection, published)
    return published


def find_takeover(stored: Listing, new: Listing) -> SourceTakeover | None:
    """Detect whether `new` would replace a product of another source.

    Where only one of them has a source, the same name shows that they are one product.
    """
    if stored.source == new.source:
        return None
    if None in (stored.source, new.source) and _name_words(stored) == _name_words(new):
        return None
    return SourceTakeover(new.id, stored.source, new.source)


def shrink_refusal(
    removed: Mapping[str | None, int], stored: Mapping[str | None, int], largest_share: float
) -> ConflictError | None:
    """Return an error if any source would lose more than `largest_share` of its products.

    Each source is checked alone, or a large one would hide the loss of a small one.
    """
    losses = [
        f"{count:,} of the {max(stored[source], count):,} products of {_describe_source(source)}"
        for source, count in removed.items()
        if count > max(FEW_REMOVALS, largest_share * max(stored[source], count))
    ]
    if not losses:
        return None
    more = f", and much of {len(losses) - 3:,} more sources" if losses[3:] else ""
    return ConflictError(
        f"The import would remove {', and '.join(losses[:3])}{more}. The file may have been cut "
        "off. If it is whole, send it again with `allow_shrink`.",
        code="shrink_refused",
    )


def _describe_source(source: str | None) -> str:
    return "no source" if source is None else f"the source {quoted(source)}"


def _name_words(listing: Listing) -> list[str]:
    return listing.product.name.casefold().split()
