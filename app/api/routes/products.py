"""Routes that put, list and delete the products of a catalogue."""

from dataclasses import replace
from typing import Annotated

from fastapi import Path, Response
from pydantic import TypeAdapter
from starlette.convertors import PathConvertor, register_url_convertor

from app.api.dependencies import CatalogName, PageDep, Pagination, ServicesDep
from app.api.lists import LookupText, offset_after, paginate_by_offset
from app.api.routing import json_response, make_router
from app.api.schemas.products import (
    DeleteAnswer,
    DeleteRequest,
    ProductBody,
    ProductId,
    ProductList,
    PutAnswer,
    PutRequest,
    product_body,
)
from app.api.schemas.validation import check_batch_size, check_items
from app.catalog import browsing, operations
from app.services import Services
from app.storage import products
from app.storage.catalogs import find_catalog


class _AnyTextConvertor(PathConvertor):
    """A path parameter of any text. `path` would take "a\\n" for the product "a"."""

    regex = "(?s:.+)"


register_url_convertor("text", _AnyTextConvertor())
router = make_router("/v1/catalogs/{catalog}/products", tag="Catalogues")
IdInPath = Annotated[str, Path(description="It may hold slashes.", examples=["p1"])]
_ID: TypeAdapter[str] = TypeAdapter(ProductId)


@router.put("", response_model=PutAnswer)
def put_products(services: ServicesDep, catalog: CatalogName, request: PutRequest) -> Response:
    """Add products, or replace those with the same ids. This creates the catalogue if need be."""
    check_batch_size(request.products, "products", services.settings.max_batch_products)
    checked = request.check(services.settings.max_metadata_bytes)
    plan = operations.put_products(services, catalog, checked.write)
    return json_response({**plan.counts(), **checked.failures_and_warnings(plan.takeovers)})


@router.get("", response_model=ProductList)
def list_products(
    services: ServicesDep,
    catalog: CatalogName,
    page: PageDep,
    source: str | None = None,
    q: LookupText = "",
) -> Response:
    """List products in order of id, or the best first for `q`.

    A page of large products may end before its `limit`.
    """
    if q:
        return _found_products(services, catalog, page, q, source)
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        after = page.after(str)
        page = replace(
            page, limit=products.product_page_length(connection, current, page.limit, after, source)
        )
        found = products.list_products(connection, current, page.limit + 1, after, source)
    shown, cursor = page.paginate(found, lambda listing: listing.id)
    return json_response({"products": list(map(product_body, shown)), "next": cursor})


def _found_products(
    services: Services, catalog: str, page: Pagination, q: str, source: str | None
) -> Response:
    start = offset_after(page)
    found = browsing.look_up(services, catalog, q, source)
    ids = found.ids[start : start + page.limit + 1]
    with services.database.read() as connection:
        sizes = products.metadata_sizes(connection, found.catalog, ids)
        limit = products.count_fitting_page((sizes.get(id, 0) for id in ids), page.limit)
        shown, cursor = paginate_by_offset(page, ids, limit)
        listings = products.find_products(connection, found.catalog, shown)
    bodies = [product_body(listings[id]) for id in shown if id in listings]
    return json_response({"products": bodies, "next": cursor})


@router.post("/delete")
def delete_products(
    services: ServicesDep, catalog: CatalogName, request: DeleteRequest
) -> DeleteAnswer:
    """Delete many products. Ids that the catalogue lacks are listed in `missing`."""
    check_batch_size(request.ids, "ids", services.settings.max_batch_products)
    ids, _ = check_items(_ID, request.ids, "ids", "refuse")
    deleted = operations.delete_products(services, catalog, ids)
    return {"deleted": len(deleted), "missing": [id for id in ids if id not in deleted]}


@router.get("/{id:text}", response_model=ProductBody)
def get_product(services: ServicesDep, catalog: CatalogName, id: IdInPath) -> Response:
    """One product, with its cluster."""
    with services.database.read() as connection:
        listing = products.find_product(connection, find_catalog(connection, catalog), id)
    return json_response(product_body(listing))


@router.delete("/{id:text}", status_code=204)
def delete_product(services: ServicesDep, catalog: CatalogName, id: IdInPath) -> None:
    """Delete one product."""
    if not operations.delete_products(services, catalog, [id]):
        raise products.unknown_product(catalog, id)
