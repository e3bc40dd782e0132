"""Routes that compare one source's prices with the others'."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Header, Query, Response
from pydantic import FiniteFloat, TypeAdapter
from sqlalchemy import Connection
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, Pagination, ServicesDep
from app.api.downloads import download_table
from app.api.lists import OR_TABLE, ListFormat, LookupText, key_after, paginate_by_key
from app.api.routing import json_response, make_router
from app.catalog import browsing
from app.options import Name, Text
from app.storage.catalogs import Catalog, find_catalog, read_catalog, refresh_catalog
from app.storage.price_lists import (
    BAND_EDGES,
    PriceFilter,
    PriceOrder,
    Standing,
    complete_members,
    price_keys,
    summarise_prices,
)
from app.storage.products import IDS_AT_ONCE, list_ids
from models.product import Listing
from models.resolution.prices import Position
from models.store.database import Database

router = make_router("/v1/catalogs/{catalog}/prices", tag="Catalogues")

Source = Annotated[Name, Query(description="The source to compare.", examples=["own"])]
_GAP_KEY = TypeAdapter[tuple[Any, ...]](tuple[FiniteFloat, Text])


class PriceBody(TypedDict):
    """A product's price beside the cheapest price of each of the `others`, which are sources.

    `difference` is from their `median`, and `gap` is that as a share of it. `rank` 1 is the
    cheapest. Where packs differ, `lowest`, `median` and `difference` are per `unit`.
    """

    id: str
    name: str
    cluster: int | None
    price: float | None
    currency: str | None
    unit: str | None
    unit_price: float | None
    others: int
    lowest: float | None
    lowest_source: str | None
    lowest_product: str | None
    median: float | None
    difference: float | None
    gap: float | None
    rank: int | None
    outlier: bool


class PriceList(TypedDict):
    prices: list[PriceBody]
    next: str | None


class BandBody(TypedDict):
    """The products whose `gap` lies between two bounds. Null is no bound."""

    low: float | None
    high: float | None
    products: int


class PriceSummaryBody(TypedDict):
    """The `compared` products are `cheaper` than the others' median, `level` with it or `dearer`.

    Nobody undercuts those that are `cheapest`.
    """

    source: str
    compared: int
    cheaper: int
    level: int
    dearer: int
    cheapest: int
    outliers: int
    median_gap: float | None
    bands: list[BandBody]


@router.get("", response_model=PriceList, responses=OR_TABLE)
def list_prices(
    services: ServicesDep,
    catalog: CatalogName,
    source: Source,
    page: PageDep,
    standing: Annotated[Standing | None, Query(description="As the summary counts them.")] = None,
    outlier: Annotated[bool | None, Query(description="Only outliers, or none of them.")] = None,
    q: LookupText = "",
    sort: Annotated[PriceOrder, Query(description="By id, or by `gap`.")] = "id",
    format: ListFormat = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """Compare each of a source's products with the other sources' prices in its cluster.

    `standing`, `outlier` and an order by `gap` leave out the products that have no comparison.
    """
    ids = browsing.look_up(services, catalog, q, source).ids if q else None
    current = read_catalog(services.database, catalog)
    table = _PriceTable(
        services.database, current, PriceFilter(source, standing, outlier, ids), sort
    )
    if table.needs_comparisons:
        complete_members(services.database, catalog)
    format = format or ("csv" if accept.startswith("text/csv") else "json")
    if format == "json":
        return json_response(table.page(page))
    return download_table("prices", list(PriceBody.__annotations__), table.rows(), format)


@router.get("/summary")
def get_price_summary(
    services: ServicesDep, catalog: CatalogName, source: Source
) -> PriceSummaryBody:
    """Count where a source is dearer or cheaper than the others, and by how much."""
    complete_members(services.database, catalog)
    with services.database.read() as connection:
        summary = summarise_prices(connection, find_catalog(connection, catalog), source)
    bands = zip([None, *BAND_EDGES], [*BAND_EDGES, None], summary.bands, strict=True)
    return {
        "source": source,
        "compared": summary.standings["compared"],
        "cheaper": summary.standings["cheaper"],
        "level": summary.standings["level"],
        "dearer": summary.standings["dearer"],
        "cheapest": summary.standings["cheapest"],
        "outliers": summary.outliers,
        "median_gap": summary.median_gap,
        "bands": [{"low": low, "high": high, "products": count} for low, high, count in bands],
    }


@dataclass(frozen=True)
class _PriceTable:
    """The rows that a request asks for. Each page is read in a transaction of its own."""

    database: Database
    catalog: Catalog
    wanted: PriceFilter
    order: PriceOrder

    @property
    def needs_comparisons(self) -> bool:
        return self.order != "id" or (self.wanted.standing, self.wanted.outlier) != (None, None)

    def page(self, page: Pagination) -> PriceList:
        with self.database.read() as connection:
            catalog = refresh_catalog(connection, self.catalog)
            shown, cursor = paginate_by_key(page, self._keys(connection, page))
            compared = browsing.compare_prices(connection, catalog, [key[-1] for key in shown])
        return {"prices": [_price_body(*each) for each in compared], "next": cursor}

    def rows(self) -> Iterator[Iterable[object]]:
        cursor = None
        while True:
            page = self.page(Pagination(IDS_AT_ONCE, cursor))
            yield from (row.values() for row in page["prices"])
            if not (cursor := page["next"]):
                return

    def _keys(self, connection: Connection, page: Pagination) -> list[tuple[Any, ...]]:
        catalog, wanted, limit = self.catalog, self.wanted, page.limit + 1
        if self.order != "id":
            after = key_after(page, _GAP_KEY)
            return price_keys(connection, catalog, wanted, self.order, limit, after)
        last = page.after(str) or ""
        if self.needs_comparisons:
            return price_keys(connection, catalog, wanted, "id", limit, (last,))
        if wanted.ids is not None:
            return [(id,) for id in sorted(wanted.ids) if id > last][:limit]
        return [(id,) for id in list_ids(connection, catalog, limit, last, wanted.source)]


def _price_body(listing: Listing, position: Position | None) -> PriceBody:
    lowest = position.others[0] if position else None
    return {
        "id": listing.id,
        "name": listing.product.name,
        "cluster": int(listing.cluster) if listing.cluster else None,
        "price": listing.product.price,
        "currency": listing.product.currency,
        "unit": position.unit if position else None,
        "unit_price": position.offer.amount if position and position.unit else None,
        "others": len(position.others) if position else 0,
        "lowest": lowest.amount if lowest else None,
        "lowest_source": lowest.listing.source if lowest else None,
        "lowest_product": lowest.listing.id if lowest else None,
        "median": position.median if position else None,
        "difference": position.difference if position else None,
        "gap": position.gap if position else None,
        "rank": position.rank if position else None,
        "outlier": position.offer.outlier if position else False,
    }
