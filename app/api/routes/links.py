"""Routes that list a catalogue's link runs, and settle their doubtful rows."""

from datetime import datetime
from typing import Annotated

from fastapi import Path, Query
from pydantic import ConfigDict
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep
from app.api.routing import make_router
from app.api.schemas.products import ProductBody, product_body
from app.catalog import settling
from app.catalog.settling import Candidate, DoubtfulRow, LinkRun
from app.inference import ConfiguredMatcher, catalog_resolver
from app.options import Author, CatalogOptions, Name, RequestModel
from app.services import Services
from app.storage.catalogs import find_catalog, read_catalog
from models.matching.explanation import NamePiece, as_read, mark_differences
from models.product import Product

router = make_router("/v1/catalogs/{catalog}/links", tag="Catalogues")

LinkId = Annotated[str, Path(description="The id of the link's job.")]
RowNumber = Annotated[int, Path(ge=1, lt=2**31, examples=[1])]
_MAX_ROW = 2**31 - 1


class LinkBody(TypedDict):
    """The counts are those of its download, in which `settled` rows have left `review`."""

    id: str
    file: str
    offers: int
    match: int
    review: int
    no_match: int
    settled: int
    finished_at: datetime


class LinkList(TypedDict):
    links: list[LinkBody]
    next: str | None


class LinkCandidateBody(TypedDict):
    """`name` is the product's, cut where it differs from the offer."""

    product: ProductBody
    name: list[NamePiece]
    score: float


class SettlementBody(TypedDict):
    """`match_id` is null for no match."""

    match_id: str | None
    by: str | None
    created_at: datetime


class LinkRowBody(TypedDict):
    number: int
    offer: ProductBody
    candidates: list[LinkCandidateBody]
    settlement: SettlementBody | None


class LinkRowList(TypedDict):
    rows: list[LinkRowBody]
    next: str | None


class SettleRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"match_id": "p1"}]})

    match_id: Name | None
    """Any product of the catalogue, or null if none of the candidates is the offer's."""
    by: Author | None = None
    """Who says so."""


@router.get("")
def list_links(services: ServicesDep, catalog: CatalogName, page: PageDep) -> LinkList:
    """List the link jobs that have succeeded and are still kept, newest first."""
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        found = settling.list_runs(connection, current, page.limit + 1, page.after(int))
    shown, cursor = page.paginate(found, lambda run: run.number)
    return {"links": list(map(_link_body, shown)), "next": cursor}


@router.get("/{link_id}")
def get_link(services: ServicesDep, catalog: CatalogName, link_id: LinkId) -> LinkBody:
    """Count a link's rows as they stand. Its job has the report and the download."""
    with services.database.read() as connection:
        return _link_body(settling.find_run(connection, find_catalog(connection, catalog), link_id))


@router.get("/{link_id}/rows")
def list_link_rows(
    services: ServicesDep,
    catalog: CatalogName,
    link_id: LinkId,
    page: PageDep,
    settled: Annotated[bool | None, Query(description="Only settled rows, or only open.")] = None,
) -> LinkRowList:
    """List the rows that a link left for review, the likeliest match first."""
    after = max(0, min(page.after(int) or 0, _MAX_ROW))
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        run = settling.find_run(connection, current, link_id)
        found = settling.list_rows(
            connection, current, run, settled=settled, limit=page.limit + 1, after=after
        )
    shown, cursor = page.paginate(found, lambda row: row.number)
    matcher = _matcher(services, catalog)
    return {"rows": [_row_body(row, matcher) for row in shown], "next": cursor}


@router.put("/{link_id}/rows/{number}/settlement")
def settle_link_row(
    services: ServicesDep,
    catalog: CatalogName,
    link_id: LinkId,
    number: RowNumber,
    request: SettleRequest,
) -> LinkRowBody:
    """Settle a doubtful row. The job's result has it from now on, and labels keep it for later."""
    matcher = _matcher(services, catalog)
    row = settling.settle_row(
        services.database, catalog, link_id, number, match_id=request.match_id, author=request.by
    )
    return _row_body(row, matcher)


@router.delete("/{link_id}/rows/{number}/settlement")
def reopen_link_row(
    services: ServicesDep, catalog: CatalogName, link_id: LinkId, number: RowNumber
) -> LinkRowBody:
    """Leave a row for review again, and withdraw what settling it said of its pairs."""
    matcher = _matcher(services, catalog)
    return _row_body(settling.reopen_row(services.database, catalog, link_id, number), matcher)


def _matcher(services: Services, name: str) -> ConfiguredMatcher:
    catalog = read_catalog(services.database, name)
    return catalog_resolver(services, catalog, CatalogOptions()).configured_matcher


def _link_body(run: LinkRun) -> LinkBody:
    result, settled = run.result, run.matched + run.unmatched
    return {
        "id": run.id,
        "file": result["file"],
        "offers": result["offers"],
        "match": result["match"] + run.matched,
        "review": result["review"] - settled,
        "no_match": result["no_match"] + run.unmatched,
        "settled": settled,
        "finished_at": run.finished_at,
    }


def _row_body(row: DoubtfulRow, matcher: ConfiguredMatcher) -> LinkRowBody:
    settlement: SettlementBody | None = None
    if row.settled_at:
        settlement = {"match_id": row.match_id, "by": row.author, "created_at": row.settled_at}
    return {
        "number": row.number,
        "offer": product_body(row.offer),
        "candidates": [_candidate_body(row.offer.product, c, matcher) for c in row.candidates],
        "settlement": settlement,
    }


def _candidate_body(
    offer: Product, candidate: Candidate, matcher: ConfiguredMatcher
) -> LinkCandidateBody:
    listing, score = candidate
    pair = as_read(matcher.matcher.align(offer, listing.product, matcher.options.ignore))
    name = mark_differences(listing.product.name, pair.right)
    return {"product": product_body(listing), "name": name, "score": score}
