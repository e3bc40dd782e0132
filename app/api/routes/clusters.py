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
from app.api.downloads import download_table
from app.api.lists import (
    OR_TABLE,
    ListFormat,
    LookupText,
    key_after,
    offset_after,
    paginate_by_key,
    paginate_by_offset,
)
from app.api.routing import json_response, make_router
from app.api.schemas.clusters import (
    ClusterBody,
    ClusterDetailsBody,
    DecisionBody,
    cluster_body,
    cluster_details_body,
    decision_body,
)
from app.api.schemas.products import ProductBody, product_body
from app.catalog import browsing
from app.catalog.reasons import MembershipReason, NearCluster, ReasonKind, explain_cluster
from app.options import Text
from app.storage import cluster_lists
from app.storage.catalogs import Catalog, find_catalog, read_catalog
from app.storage.cluster_lists import ClusterFilter, ClusterOrder, SortKey
from app.storage.price_lists import complete_members
from models.matching.verdict import Decision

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
ClusterId = Annotated[int, Path(examples=[1])]


class ClusterSummaryBody(TypedDict):
    clusters: int
    products: int
    with_duplicates: int


class ReasonBody(TypedDict):
    """What ties a product to its cluster today. `partner` is the member that it is tied to.

    With the `kind` `score`, the `verdict` may have fallen below `match` since it joined. `none`
    says that no member is among its candidates, and `unchecked` that the cluster is too large.
    """

    product: str
    kind: ReasonKind
    partner: str | None
    score: float | None
    verdict: Decision | None
    decision: DecisionBody | None


class NearClusterBody(TypedDict):
    """A product of another cluster that may be the same item."""

    cluster: int
    product: ProductBody
    score: float
    verdict: Decision


class ClusterReasonsBody(TypedDict):
    cluster: int
    reasons: list[ReasonBody]
    near: list[NearClusterBody]


class ClusterList(TypedDict):
    clusters: list[ClusterBody]
    revision: int
    next: str | None


@router.get("/{catalog}/clusters", response_model=ClusterList, responses=OR_TABLE)
def list_clusters(
    services: ServicesDep,
    catalog: CatalogName,
    page: PageDep,
    changed_since: Since = None,
    min_size: Annotated[int, Query(ge=0, lt=2**31, description="2 gives only duplicates.")] = 0,
    q: LookupText = "",
    source: Annotated[str | None, Query(description="Only those with a product of it.")] = None,
    sort: Annotated[ClusterOrder | None, Query(description=_SORTS)] = None,
    format: ListFormat = None,
) -> Response:
    """List the clusters, oldest first. A product with no duplicate is a cluster of one.

    A file has a row for each product, with those of one cluster together.
    """
    ids = browsing.look_up_clusters(services, catalog, q, source) if q else None
    wanted = ClusterFilter(max(min_size, int(changed_since is None)), changed_since, source, ids)
    if source is not None:
        complete_members(services.database, catalog)
    if format and format != "json":
        current = read_catalog(services.database, catalog)
        rows = cluster_lists.cluster_table(services.database, current, wanted, sort or "id")
        return download_table("clusters", cluster_lists.TABLE_COLUMNS, rows, format)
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


@router.get("/{catalog}/clusters/summary")
def get_cluster_summary(services: ServicesDep, catalog: CatalogName) -> ClusterSummaryBody:
    """Count the stored clusters, their products, and those that have more than one."""
    with services.database.read() as connection:
        counts = cluster_lists.count_clusters(connection, find_catalog(connection, catalog))
    return {
        "clusters": counts.clusters,
        "products": counts.products,
        "with_duplicates": counts.with_duplicates,
    }


@router.get("/{catalog}/clusters/{id}", response_model=ClusterDetailsBody)
def get_cluster(services: ServicesDep, catalog: CatalogName, id: ClusterId) -> Response:
    """One cluster, with its record, its prices and its variants.

    An id that was merged away gives its successor, under the successor's `id`.
    """
    return json_response(cluster_details_body(browsing.describe_cluster(services, catalog, id)))


@router.get("/{catalog}/clusters/{id}/reasons")
def get_cluster_reasons(
    services: ServicesDep, catalog: CatalogName, id: ClusterId
) -> ClusterReasonsBody:
    """Say why each product is in the cluster, and which other clusters may be the same item."""
    cluster, reasons, near = explain_cluster(services, catalog, id)
    return {
        "cluster": cluster,
        "reasons": list(map(_reason_body, reasons)),
        "near": list(map(_near_body, near)),
    }


def _reason_body(reason: MembershipReason) -> ReasonBody:
    return {
        "product": reason.product,
        "kind": reason.kind,
        "partner": reason.partner,
        "score": reason.edge.score if reason.edge else None,
        "verdict": reason.edge.decision if reason.edge else None,
        "decision": decision_body(reason.decision) if reason.decision else None,
    }


def _near_body(near: NearCluster) -> NearClusterBody:
    return {
        "cluster": int(near.listing.cluster or 0),
        "product": product_body(near.listing),
        "score": near.edge.score,
        "verdict": near.edge.decision,
    }
