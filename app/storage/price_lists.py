"""Each member's source and price position, kept beside its membership.

With them one source's products are sorted, filtered and counted from an index, and no cluster has
to be read. They are derived data: a member that lacks them gets them before the next list is read.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, func, select, tuple_

from app.storage.catalogs import Catalog, find_catalog, lock_catalog
from app.storage.products import RowValues, find_members
from app.storage.tables import in_catalog, members
from models.product import Listing
from models.resolution.prices import price_positions
from models.retrieval.terms import fingerprint
from models.store.database import Database

MEMBERS_AT_ONCE = 1000
# The summary counts gaps in the bands that these bound, and those of exactly 0 in one of their own.
BAND_EDGES = (-0.5, -0.2, -0.1, -0.05, 0.0, 0.0, 0.05, 0.1, 0.2, 0.5)

Standing = Literal["compared", "cheaper", "level", "dearer", "cheapest"]
PriceOrder = Literal["id", "dearest", "cheapest"]

_GAP = members.c.price_gap
_STANDINGS: dict[Standing, ColumnElement[bool]] = {
    "compared": _GAP.is_not(None),
    "cheaper": _GAP < 0,
    "level": _GAP == 0,
    "dearer": _GAP > 0,
    "cheapest": members.c.price_rank == 1,
}
_UPDATE = members.update().where(
    members.c.catalog_id == bindparam("catalog"), members.c.product_id == bindparam("product")
)


class PriceFilter(NamedTuple):
    """Which of a source's compared products to list."""

    source: str
    standing: Standing | None = None
    outlier: bool | None = None
    ids: Collection[str] | None = None


class PriceSummary(NamedTuple):
    """A source's compared products, counted by standing and by band of `BAND_EDGES`."""

    standings: dict[Standing, int]
    outliers: int
    median_gap: float | None
    bands: list[int]


def source_key(catalog: Catalog, source: str | None) -> str:
    """Hash a catalogue's source. Its name may be too long for an index of PostgreSQL's."""
    return fingerprint([catalog.id, source])


def derived_columns(catalog: Catalog, listings: Sequence[Listing]) -> dict[str, RowValues]:
    """Give the derived columns of each member of one cluster, by the product's id."""
    positions = price_positions(listings)
    return {
        listing.id: {
            "source_key": source_key(catalog, listing.source),
            "price_gap": position.gap if (position := positions.get(listing.id)) else None,
            "price_rank": position.rank if position else None,
            "price_outlier": position.offer.outlier if position else None,
        }
        for listing in listings
    }


def refresh_members(connection: Connection, locked: Catalog, cluster_ids: Collection[int]) -> None:
    """Derive the columns of these clusters' members again, from their current products."""
    ours = members.update().where(in_catalog(members, locked.id))
    # A member whose product has changed or gone belongs to no source.
    blank = dict.fromkeys(["price_gap", "price_rank", "price_outlier"]) | {"source_key": ""}
    connection.execute(ours.where(members.c.cluster_id.in_(cluster_ids)), blank)
    rows = [
        {"catalog": locked.id, "product": id, **columns}
        for listings in find_members(connection, locked, cluster_ids, metadata=False).values()
        for id, columns in derived_columns(locked, listings).items()
    ]
    if rows:
        connection.execute(_UPDATE, rows)


def complete_members(database: Database, name: str) -> None:
    """Derive the columns that any members lack, as all do after an upgrade, a batch at a time."""
    while True:
        with database.read() as connection:
            catalog = find_catalog(connection, name)
            query = select(members.c.cluster_id).where(
                in_catalog(members, catalog.id), members.c.source_key.is_(None)
            )
            # The order keeps PostgreSQL from a scan, which would go to the end to find none.
            query = query.order_by(members.c.cluster_id).limit(MEMBERS_AT_ONCE)
            pending = set(connection.scalars(query))
        if not pending:
            return
        with database.write() as connection:
            refresh_members(connection, lock_catalog(connection, catalog), pending)


def price_keys(
    connection: Connection,
    catalog: Catalog,
    wanted: PriceFilter,
    order: PriceOrder,
    limit: int,
    after: tuple[Any, ...] | None,
) -> list[tuple[Any, ...]]:
    """List the sort keys of the compared products that follow `after`. Each ends with the id."""
    columns = [members.c.product_id] if order == "id" else [_GAP, members.c.product_id]
    query = _compared(catalog, wanted.source, *columns).limit(limit)
    if wanted.standing:
        query = query.where(_STANDINGS[wanted.standing])
    if wanted.outlier is not None:
        query = query.where(members.c.price_outlier == wanted.outlier)
    if wanted.ids is not None:
        query = query.where(members.c.product_id.in_(wanted.ids))
    is_rising = order != "dearest"
    if after:
        query = query.where(tuple_(*columns) > after if is_rising else tuple_(*columns) < after)
    query = query.order_by(*(each if is_rising else each.desc() for each in columns))
    return list(map(tuple, connection.execute(query)))


def summarise_prices(connection: Connection, catalog: Catalog, source: str) -> PriceSummary:
    # A gap that lies on an edge belongs to the band that is further from zero.
    gap = members.c.price_gap
    below = [gap <= edge for edge in BAND_EDGES if edge < 0] + [gap < 0, gap <= 0]
    below += [gap < edge for edge in BAND_EDGES if edge > 0]
    tests = [members.c.price_outlier, *_STANDINGS.values(), *below]
    counts = (func.count(case((test, 1))) for test in tests)
    outliers, *totals = map(int, connection.execute(_compared(catalog, source, *counts)).one())
    standings = dict(zip(_STANDINGS, totals, strict=False))
    reached = [0, *totals[len(standings) :], compared := standings["compared"]]
    middle = _compared(catalog, source, _GAP).order_by(_GAP).offset(max(compared - 1, 0) // 2)
    gaps = connection.scalars(middle.limit(2 - compared % 2)).all()
    return PriceSummary(
        standings,
        outliers,
        round(sum(gaps) / len(gaps), 6) if gaps else None,
        [high - low for low, high in pairwise(reached)],
    )


def _compared(catalog: Catalog, source: str, *columns: ColumnElement[Any]) -> Select[Any]:
    of_source = members.c.source_key == source_key(catalog, source)
    return select(*columns).where(of_source, _GAP.is_not(None))
