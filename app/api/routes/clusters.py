"""Routes that read a catalogue's clusters."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Query, Response
from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from typing_extensions import TypedDict

from app.api.dependencies import CatalogName, PageDep, ServicesDep
from app.api.routing import json_response, make_router
from app.api.schemas.clusters import ClusterBody, cluster_body
from app.storage import cluster_lists
from app.storage.catalogs import (
    find_catalog,
)

router = make_router("/v1/catalogs", tag="Catalogues")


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
    Annotated[int, Field(ge=0, lt=2**63)] | Annotated[datetime, AfterValidator(_in_utc)] | None,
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
) -> Response:
    """List the clusters, oldest first. A product with no duplicate is a cluster of one."""
    selection = cluster_lists.ClusterFilter(
        max(min_size, int(changed_since is None)), changed_since
    )
    with services.database.read() as connection:
        current = find_catalog(connection, catalog)
        after = page.after(int)
        limit = cluster_lists.cluster_page_length(connection, current, selection, page.limit, after)
        found = cluster_lists.list_clusters(connection, current, selection, limit + 1, after)
    shown, cursor = replace(page, limit=limit).paginate(found, lambda cluster: cluster.id)
    bodies = list(map(cluster_body, shown))
    return json_response({"clusters": bodies, "revision": current.cluster_revision, "next": cursor})
