"""Routes that read a catalogue's clusters."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Path, Query, Response
from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from sqlalchemy import Connection
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, Pagination, ServicesDep
from app.api.lists import LookupText, key_after, offset_after, paginate_by_key, paginate_by_offset
from app.api.routing import json_response, make_router
from app.api.schemas.clusters import (
    ClusterBody,
    ClusterDetailsBody,
    cluster_body,
    cluster_details_body,
)
from app.catalog import browsing
from app.options import Text
from app.storage import cluster_lists
from app.storage.catalogs import Catalog, find_catalog
from app.storage.cluster_lists import ClusterFilter, ClusterOrder, SortKey
from app.storage.price_lists import complete_members

router = make_router("/v1/catalogs", tag="Catalogues")

_SORTS = (
    "`id` (oldest first), `newest`, `size` (largest first), `changed` (latest first) or `name`. "
    "The default is `id`, or the best first for `q`."
)
_Number = Annotated[int, Field(ge=0, lt=2**63)]
_NUMBER_KEY = TypeAdapter[SortKey](tuple[_Number, _Number])
_NAME_KEY = TypeAdapter[SortKey](tuple[Text, _Number])


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 9999:
        raise ValueError("The year is out of range")
    return time.replace(tzinfo=time.tzinfo or UTC)


def _with_one_fault(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """Report one fault, where a union would give one for each member, in pydantic's terms."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            "Give an earlier answer's revision, or a time from 1970 on, such as "
            "2026-01-31T09:00:00Z. In a URL, write + as %2B"
        ) from None


Since = Annotated[
    _Number | Annotated[datetime, AfterValidator(_in_utc)] | None,
    WrapValidator(_with_one_fault),
    Query(description="An earlier answer's `revision`, or a time. Ended clusters are listed too."),
]


class ClusterList(TypedDict):
    clusters: list[ClusterBody]
    revision: int
    next: str | None


@router.get("/{catalog}/clusters", response_model=ClusterList)
def list_clusters(
    services: ServicesDep,
    catalog: CatalogName,
    page: PageDep,
    changed_since: Since = None,
    min_size: Annotated[int, Query(ge=0, lt=2**31, description="2 gives only duplicates.")] = 0,
    q: LookupText = "",
    source: Annotated[str | None, Query(description="Only those with a product of it.")] = None,
    sort: Annotated[ClusterOrder | None, Query(description=_SORTS)] = None,
) -> Response:
    """List the clusters, oldest first. A product with no duplicate is a cluster of one."""
    ids = browsing.look_up_clusters(services, catalog, q, source) if q else None
    wanted = ClusterFilter(max(min_size, int(changed_since is None)), changed_since, source, ids)
    if source is not None:
        complete_members(services.database, catalog)
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        if ids is not None and sort is None:
            shown, cursor = _page_by_relevance(connection, current, wanted, page)
        else:
            shown, cursor = _page_in_order(connection, current, wanted, page, sort or "id")
        bodies = list(map(cluster_body, cluster_lists.load_clusters(connection, current, shown)))
    return json_response({"clusters": bodies, "revision": current.cluster_revision, "next": cursor})


def _page_by_relevance(
    connection: Connection, catalog: Catalog, wanted: ClusterFilter, page: Pagination
) -> tuple[list[int], str | None]:
    start = offset_after(page)
    ids = cluster_lists.keep_wanted(connection, catalog, wanted)[start : start + page.limit + 1]
    limit = cluster_lists.cluster_page_length(connection, catalog, ids, page.limit)
    return paginate_by_offset(page, ids, limit)


def _page_in_order(
    connection: Connection,
    catalog: Catalog,
    wanted: ClusterFilter,
    page: Pagination,
    order: ClusterOrder,
) -> tuple[list[int], str | None]:
    after: SortKey | None
    if order in ("id", "newest"):
        after = None if (last := page.after(int)) is None else (last,)
    else:
        after = key_after(page, _NAME_KEY if order == "name" else _NUMBER_KEY)
    keys = cluster_lists.cluster_keys(connection, catalog, wanted, order, page.limit + 1, after)
    ids = [key[-1] for key in keys]
    limit = cluster_lists.cluster_page_length(connection, catalog, ids, page.limit)
    shown, cursor = paginate_by_key(replace(page, limit=limit), keys)
    return ids[: len(shown)], cursor


@router.get("/{catalog}/clusters/{id}", response_model=ClusterDetailsBody)
def get_cluster(
    services: ServicesDep, catalog: CatalogName, id: Annotated[int, Path(examples=[1])]
) -> Response:
    """One cluster, with its record, its prices and its variants.

    An id that was merged away gives its successor, under the successor's `id`.
    """
    return json_response(cluster_details_body(browsing.describe_cluster(services, catalog, id)))
